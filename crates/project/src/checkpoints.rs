//! Copies of everything that was overwritten, kept outside the project.
//!
//! The store is a folder with one file for each content, named by its hash, and `index.jsonl` with one
//! [`Checkpoint`] a line, oldest first.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use catalog::{Error, Result, bail};
use serde::{Deserialize, Serialize};

use crate::{hash, replace_file};

const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct Checkpoints {
    dir: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    format: u32,
    /// The hash of the content.
    pub id: String,
    /// The `res://` path that had it.
    pub path: String,
    /// Seconds since the Unix epoch.
    pub time: u64,
}

impl Checkpoints {
    /// The store in a project's per-device folder.
    pub fn new(project_home: &Path) -> Self {
        Self { dir: project_home.join("checkpoints") }
    }

    /// Keeps `bytes` as an earlier content of `path`, and returns the checkpoint's id.
    pub fn keep(&self, path: &str, bytes: &[u8]) -> Result<String> {
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let checkpoint = Checkpoint { format: FORMAT, id: hash(bytes), path: path.into(), time };
        self.append(&checkpoint, bytes)
            .map_err(|cause| Error::io(format!("keeping a checkpoint of {path}"), &cause))?;
        Ok(checkpoint.id)
    }

    fn append(&self, checkpoint: &Checkpoint, bytes: &[u8]) -> io::Result<()> {
        let content = self.dir.join(&checkpoint.id);
        if !content.is_file() {
            replace_file(&content, bytes, None)?;
        }
        // The line starts with its line feed, so that one torn by a crash does not spoil the next.
        let line = format!("\n{}", serde_json::to_string(checkpoint)?);
        fs::File::options().create(true).append(true).open(self.dir.join("index.jsonl"))?.write_all(line.as_bytes())
    }

    /// Keeps `bytes` for a backup or a turn, which lists them itself. Thousands of these are not flushed one by one.
    pub fn keep_unlisted(&self, bytes: &[u8]) -> Result<String> {
        let id = hash(bytes);
        let write = || {
            fs::create_dir_all(&self.dir)?;
            let mut file = tempfile::NamedTempFile::new_in(&self.dir)?;
            file.write_all(bytes)?;
            file.persist(self.dir.join(&id))?;
            Ok(())
        };
        if !self.dir.join(&id).is_file() {
            write().map_err(|cause| Error::io("keeping a backup", &cause))?;
        }
        Ok(id)
    }

    /// The content with the hash `id`, which the index or a backup gave.
    pub fn content(&self, id: &str) -> Result<Vec<u8>> {
        let bytes = fs::read(self.dir.join(id)).map_err(|cause| Error::io(format!("checkpoint {id}"), &cause))?;
        if hash(&bytes) != id {
            bail!(Internal, "checkpoint {id} is damaged");
        }
        Ok(bytes)
    }

    /// Newest first.
    pub fn list(&self) -> Vec<Checkpoint> {
        let index = fs::read(self.dir.join("index.jsonl")).unwrap_or_default();
        index.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    /// The content that checkpoint `id` kept of `path`.
    pub fn read(&self, path: &str, id: &str) -> Result<Vec<u8>> {
        let of_path: Vec<_> = self.list().into_iter().filter(|kept| kept.path == path).map(|kept| kept.id).collect();
        if !of_path.iter().any(|kept| kept == id) {
            let known = if of_path.is_empty() { "none".into() } else { catalog::list_some(&of_path, 8) };
            bail!(NotFound, "{path} has no checkpoint \"{id}\"; it has, newest first: {known}");
        }
        self.content(id)
    }
}
