//! How a running editor makes itself known.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::home::{Home, write_private};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct EditorRecord {
    pub pid: u32,
    /// The project's canonical path.
    pub project: PathBuf,
    /// Estragon's release inside that editor.
    pub release: String,
    /// Godot's executable and its full version.
    pub godot: PathBuf,
    pub godot_version: String,
    pub headless: bool,
    /// A headless editor that Estragon started, which leaves when it is idle or the person opens the project.
    pub managed: bool,
    /// Of the editors that have one project open, one takes writes.
    pub writer: bool,
    /// Milliseconds since the Unix epoch.
    pub started: u64,
    /// Where it listens, and what a client must say first. [`crate::Server::start`] fills in both, with `pid` and `started`.
    pub socket: PathBuf,
    pub token: String,
}

impl Home {
    /// The editors that are running: those that take writes first, then the newest.
    pub fn editors(&self) -> Vec<EditorRecord> {
        let files = fs::read_dir(self.editors_dir()).into_iter().flatten().flatten().map(|entry| entry.path());
        let records = files.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        let mut editors: Vec<_> = records.filter_map(|path| read_if_alive(&path)).collect();
        editors.sort_by_key(|editor| std::cmp::Reverse((editor.writer, editor.started)));
        editors
    }

    pub(crate) fn editors_dir(&self) -> PathBuf {
        self.dir().join("editors")
    }
}

impl EditorRecord {
    pub(crate) fn write(&self, path: &Path) -> io::Result<()> {
        write_private(path, &serde_json::to_vec_pretty(self)?)
    }

    /// Removes the record at `path`, its lock file and its socket.
    pub(crate) fn withdraw(&self, path: &Path) {
        let _ = fs::remove_file(path);
        let _ = fs::remove_file(path.with_extension("lock"));
        if cfg!(unix) {
            let _ = fs::remove_file(&self.socket);
            let _ = self.socket.parent().map(fs::remove_dir);
        }
    }
}

/// An editor holds the lock beside its record for as long as it lives, however it ends.
fn read_if_alive(path: &Path) -> Option<EditorRecord> {
    let record: EditorRecord = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let is_held = |lock: fs::File| matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
    if fs::File::open(path.with_extension("lock")).is_ok_and(is_held) {
        return Some(record);
    }
    record.withdraw(path);
    None
}
