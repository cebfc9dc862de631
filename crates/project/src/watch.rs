//! Which files have changed, without a scan.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::{Project, ResPath};

pub struct Watcher {
    changed: Arc<Mutex<BTreeSet<ResPath>>>,
    _watcher: RecommendedWatcher,
}

impl Watcher {
    pub fn start(project: &Project) -> notify::Result<Self> {
        let changed = Arc::new(Mutex::new(BTreeSet::new()));
        let (seen, watched) = (Arc::clone(&changed), project.clone());
        let on_event = move |event: notify::Result<Event>| {
            let paths = match event {
                Ok(event) if event.need_rescan() => vec![watched.root().to_owned()],
                Ok(Event { kind: EventKind::Access(access), .. }) if access != AccessKind::Close(AccessMode::Write) => {
                    return;
                }
                Ok(event) => event.paths,
                Err(_) => return,
            };
            let paths = paths.into_iter().filter_map(|path| watched.adopt(path));
            let visible = paths.filter(|path| !path.relative().split('/').any(|name| name.starts_with('.')));
            seen.lock().unwrap_or_else(PoisonError::into_inner).extend(visible);
        };
        let mut watcher = RecommendedWatcher::new(on_event, notify::Config::default().with_follow_symlinks(false))?;
        watcher.watch(project.root(), RecursiveMode::Recursive)?;
        Ok(Self { changed, _watcher: watcher })
    }

    /// The files and folders that were made, changed or removed since the last call. A folder stands for
    /// all that is in it, since what was put there before it was watched gave no event.
    pub fn take(&self) -> BTreeSet<ResPath> {
        std::mem::take(&mut self.changed.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
