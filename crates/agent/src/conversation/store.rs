//! Conversations on disk, in the project's per-device folder.
//!
//! `conversations/ID.json` has the format's version, the title and the mode. `conversations/ID.jsonl` has one
//! [`Entry`] a line and is only ever added to, so a crash costs at most the line that was being written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use catalog::{Error, Result, bail, error};
use link::{Lock, ProjectHome};
use serde::{Deserialize, Serialize};

use super::{Entry, Mode};

const FOLDER: &str = "conversations";

/// It reaches the disk with its first prompt or title.
#[derive(Clone, Debug)]
pub struct Conversation {
    pub id: String,
    state: ProjectHome,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct About {
    pub title: String,
    pub mode: Mode,
}

impl Conversation {
    pub fn new(state: &ProjectHome) -> Self {
        Self { id: crate::random_id(), state: state.clone() }
    }

    pub fn find(state: &ProjectHome, id: &str) -> Result<Self> {
        let found = Self { id: id.into(), state: state.clone() };
        if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) || id.len() > 32 || !found.is_stored() {
            bail!(
                NotFound,
                "this project has no conversation {:?}; list them to see their ids",
                super::one_line(id, 40)
            );
        }
        Ok(found)
    }

    /// The one that changed last comes first.
    pub fn list(state: &ProjectHome) -> Vec<(Self, SystemTime)> {
        let files = fs::read_dir(state.dir().join(FOLDER)).into_iter().flatten().flatten();
        let read = |file: fs::DirEntry| {
            let found = Self::find(state, file.file_name().to_str()?.strip_suffix(".jsonl")?).ok()?;
            Some((found, file.metadata().ok()?.modified().ok()?))
        };
        let mut all: Vec<_> = files.filter_map(read).collect();
        all.sort_by_key(|(_, changed)| std::cmp::Reverse(*changed));
        all
    }

    pub fn is_stored(&self) -> bool {
        self.file("jsonl").is_file()
    }

    /// Fails for a newer format, so it comes before any reading or writing of entries.
    pub fn about(&self) -> Result<About> {
        self.state.load(&self.name()).map_err(|cause| self.failed(&cause))
    }

    pub fn describe(&self, change: impl FnOnce(&mut About)) -> Result<About> {
        let mut about = self.about()?;
        change(&mut about);
        self.state.store(&self.name(), &about).map_err(|cause| self.failed(&cause))?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true).open(self.file("jsonl")).map_err(|cause| self.failed(&cause))?;
        Ok(about)
    }

    pub fn entries(&self) -> Result<Vec<Entry>> {
        self.about()?;
        let bytes = match fs::read(self.file("jsonl")) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            other => other.map_err(|cause| self.failed(&cause))?,
        };
        Ok(String::from_utf8_lossy(&bytes).lines().filter_map(|line| serde_json::from_str(line).ok()).collect())
    }

    pub fn append(&self, entry: &Entry) -> Result<()> {
        // The line starts with its line feed, so that one torn by a crash does not spoil the next.
        let line = format!("\n{}", serde_json::json!(entry));
        let file = File::options().append(true).open(self.file("jsonl"));
        file.and_then(|mut file| file.write_all(line.as_bytes())).map_err(|cause| self.failed(&cause))
    }

    /// Held during a turn. The conversation must be stored.
    pub fn lock(&self) -> Result<Lock> {
        let lock = self.state.try_lock(&self.name()).map_err(|cause| self.failed(&cause))?;
        lock.ok_or_else(|| error!(UserBusy, "a turn is running in this conversation; stop it, or wait for its end"))
    }

    pub fn delete(&self) -> Result<()> {
        drop(self.lock()?);
        let remove = |extension| match fs::remove_file(self.file(extension)) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(self.failed(&cause)),
            _ => Ok(()),
        };
        ["jsonl", "json", "lock"].into_iter().try_for_each(remove)
    }

    fn name(&self) -> String {
        format!("{FOLDER}/{}", self.id)
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.state.dir().join(self.name()).with_extension(extension)
    }

    fn failed(&self, cause: &io::Error) -> Error {
        Error::io(format!("conversation {}", self.id), cause)
    }
}
