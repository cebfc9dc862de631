//! Moving a file with all that refers to it.

use std::path::PathBuf;

use catalog::{Result, bail};
use godot::classes::ResourceUid;
use godot::prelude::*;
use project::{ResPath, references};

use super::load;
use super::refresh::{is_imported, refresh, register};
use crate::engine::{self, buffers};
use crate::journal::walk::Direction;
use crate::scenes::{disk, tabs};
use crate::session::{check_writable, session};

struct Rewrite {
    path: ResPath,
    before: Vec<u8>,
    after: Vec<u8>,
}

/// Scenes may have been saved since the move, so each replay looks for the references anew. Files that have
/// not changed get their exact bytes back.
pub struct Relocation {
    pub from: ResPath,
    pub to: ResPath,
    /// Those of the last move, in whichever direction it went.
    rewrites: Vec<Rewrite>,
    made_folders: Vec<PathBuf>,
}

impl Relocation {
    pub fn make(from: &ResPath, to: &ResPath) -> Result<Self> {
        let mut relocation =
            Self { from: from.clone(), to: to.clone(), rewrites: Vec::new(), made_folders: Vec::new() };
        relocation.replay(Direction::Redo).map(|()| relocation)
    }

    pub fn rewritten(&self) -> Vec<ResPath> {
        let others = self.rewrites.iter().map(|rewrite| rewrite.path.clone());
        others.filter(|path| *path != self.to && !path.is_companion()).collect()
    }

    pub fn replay(&mut self, direction: Direction) -> Result<()> {
        let (from, to) = direction.ends(self.from.clone(), self.to.clone());
        if !from.exists() || to.exists() {
            bail!(Exists, "{from} was not moved to {to}, since one of the two has come or gone.");
        }
        let uid = load::uid_of(&from);
        let (copies, edits) = (self.plan_copies(&from, &to)?, self.plan_edits(&from, &to)?);
        for path in edits.iter().map(|edit| &edit.path).chain([&from, &to]) {
            check_writable(path)?;
            buffers::require_saved(path)?;
        }
        for edit in &edits {
            session().checkpoints.keep(edit.path.as_str(), &edit.before)?;
        }

        // Copy, then rewrite, then remove: every scene loads at every moment. The files keep their times, since
        // what the editor holds of them is changed to match and needs no reload.
        let old_folders = std::mem::replace(&mut self.made_folders, to.missing_folders());
        let modified = |path: &ResPath| path.stamp().map(|stamp| stamp.modified);
        let written = copies
            .iter()
            .try_for_each(|copy| copy.path.write(&copy.after, modified(&from)))
            .and_then(|()| edits.iter().try_for_each(|edit| edit.path.write(&edit.after, modified(&edit.path))));
        if let Err(error) = written {
            edits.iter().for_each(|edit| drop(edit.path.write(&edit.before, modified(&edit.path))));
            copies.iter().for_each(|copy| drop(copy.path.remove(&self.made_folders)));
            return Err(error);
        }
        from.companion("uid").remove(&[])?;
        from.remove(&[])?;
        follow_in_memory(&from, &to, uid.as_deref());
        from.companion("import").remove(&old_folders)?;
        register(&[&from]);

        self.rewrites = copies.into_iter().chain(edits).collect();
        let changed = self.rewrites.iter().filter(|it| !it.path.is_companion());
        let needs_reload = |it: &&Rewrite| {
            is_imported(&it.path) || (it.before != it.after && !matches!(it.path.extension().as_str(), "tscn" | "tres"))
        };
        let (reloaded, followed): (Vec<_>, Vec<_>) = changed.partition(needs_reload);
        let followed: Vec<_> = followed.iter().map(|it| &it.path).collect();
        followed.iter().for_each(|path| disk::mark_in_step(path));
        register(&followed);
        refresh(&reloaded.iter().map(|it| it.path.clone()).collect::<Vec<_>>())
    }

    /// `bytes` as they were before the last move, if they are what that move wrote at `path`.
    fn as_it_was(&self, path: &ResPath, bytes: &[u8]) -> Option<Vec<u8>> {
        self.rewrites.iter().find(|it| it.path == *path && it.after == bytes).map(|it| it.before.clone())
    }

    /// The file and its companions at their new place.
    fn plan_copies(&self, from: &ResPath, to: &ResPath) -> Result<Vec<Rewrite>> {
        let companions = ["uid", "import"].map(|extension| (from.companion(extension), to.companion(extension)));
        let pairs = companions.into_iter().filter(|(old, _)| old.exists()).chain([(from.clone(), to.clone())]);
        let copy = |(old, new): (ResPath, ResPath)| {
            let before = old.read()?;
            let text = str::from_utf8(&before).ok().filter(|_| references::is_text(&old));
            let moved = |text: &str| {
                let anchored = if old.file().parent() == new.file().parent() {
                    text.into()
                } else {
                    references::anchor(text, &old)
                };
                references::retarget(&anchored, &old, from.as_str(), to.as_str()).into_bytes()
            };
            let after = self.as_it_was(&old, &before).or_else(|| text.map(moved)).unwrap_or_else(|| before.clone());
            Ok(Rewrite { path: new, before, after })
        };
        pairs.map(copy).collect()
    }

    fn plan_edits(&self, from: &ResPath, to: &ResPath) -> Result<Vec<Rewrite>> {
        let mut edits = Vec::new();
        // The op changes project.godot through the settings.
        let referrers = references::referrers(&session().project, from, None);
        for path in referrers.into_iter().filter(|path| path.name() != "project.godot") {
            let before = path.read()?;
            let Some(text) = str::from_utf8(&before).ok().filter(|_| references::is_text(&path)) else {
                if load::uid_of(from).is_none() {
                    bail!(
                        BadRequest,
                        "{path} is binary and refers to {from}, which has no uid to be found by; save it as text first"
                    );
                }
                continue;
            };
            let rewritten = || references::retarget(text, &path, from.as_str(), to.as_str()).into_bytes();
            let after = self.as_it_was(&path, &before).unwrap_or_else(rewritten);
            edits.push(Rewrite { path, before, after });
        }
        Ok(edits)
    }
}

fn follow_in_memory(from: &ResPath, to: &ResPath, uid: Option<&str>) {
    if let Some(mut resource) = load::cached(from.as_str()) {
        resource.take_over_path(to.as_str());
    }
    let nodes = tabs::open().into_iter().flat_map(|scene| engine::branch(&scene.root));
    for mut node in nodes.filter(|node| node.get_scene_file_path() == from.as_str()) {
        node.set_scene_file_path(to.as_str());
    }
    register(&[from]);
    if let Some(uid) = uid {
        let mut uids = ResourceUid::singleton();
        let id = uids.text_to_id(uid);
        if uids.has_id(id) { uids.set_id(id, to.as_str()) } else { uids.add_id(id, to.as_str()) }
    }
}
