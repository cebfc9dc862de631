//! Reading and writing files so that none is ever half written.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use catalog::{Error, Result, bail, limits};

use crate::{ResPath, memory};

/// What `expected_hash` holds, and what a checkpoint is called.
pub fn hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..12].to_owned()
}

/// Enough to tell that a file has changed without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub modified: SystemTime,
    size: u64,
}

impl Stamp {
    pub fn of(file: &Path) -> Option<Self> {
        let metadata = fs::metadata(file).ok()?;
        Some(Self { modified: metadata.modified().ok()?, size: metadata.len() })
    }
}

/// Puts `bytes` at `file` in one step, keeping its permissions. `modified` backdates it.
pub fn replace_file(file: &Path, bytes: &[u8], modified: Option<SystemTime>) -> io::Result<()> {
    let dir = file.parent().unwrap_or(file);
    fs::create_dir_all(dir)?;
    // Made like any other file, since a temporary file's own permissions are private.
    let mut new = tempfile::Builder::new().prefix(".estragon-").make_in(dir, |path| fs::File::create_new(path))?;
    if let Ok(old) = fs::metadata(file) {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(bytes)?;
    if let Some(modified) = modified {
        new.as_file().set_modified(modified)?;
    }
    new.as_file().sync_data()?;
    new.persist(file)?;
    Ok(())
}

impl ResPath {
    pub fn stamp(&self) -> Option<Stamp> {
        Stamp::of(self.file())
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        fs::read(self.file()).map_err(|cause| Error::io(self, &cause))
    }

    /// Its content, or nothing if there is no such file.
    pub fn read_if_exists(&self) -> Result<Option<Vec<u8>>> {
        self.exists().then(|| self.read()).transpose()
    }

    /// Like [`Self::read`], for a file that will be treated as text.
    pub fn read_bounded(&self) -> Result<Vec<u8>> {
        if self.stamp().is_some_and(|stamp| stamp.size > limits::TEXT_FILE_BYTES) {
            bail!(TooLarge, "{self} is larger than {} MB", limits::TEXT_FILE_BYTES >> 20);
        }
        self.read()
    }

    /// Replacing a file by renaming would get round its read-only mark, so that is checked here.
    pub fn check_writable(&self) -> Result<()> {
        if fs::metadata(self.file()).is_ok_and(|metadata| metadata.permissions().readonly()) {
            bail!(Forbidden, "{self} is read-only; the person can make it writable");
        }
        memory::check_write(self, None)
    }

    pub fn write(&self, bytes: &[u8], modified: Option<SystemTime>) -> Result<()> {
        self.check_writable()?;
        memory::check_write(self, Some(bytes.len()))?;
        replace_file(self.file(), bytes, modified).map_err(|cause| Error::io(self, &cause))
    }

    /// The folders that writing it would make, innermost first.
    pub fn missing_folders(&self) -> Vec<PathBuf> {
        self.file().ancestors().skip(1).take_while(|dir| !dir.exists()).map(Path::to_owned).collect()
    }

    /// Removes it if it exists, and those of `folders` that this leaves empty.
    pub fn remove(&self, folders: &[PathBuf]) -> Result<()> {
        if self.exists() {
            fs::remove_file(self.file()).map_err(|cause| Error::io(self, &cause))?;
        }
        for folder in folders {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}
