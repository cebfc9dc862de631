//! Per-user state, outside every project.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The version of every file that [`ProjectHome::store`] writes.
const FORMAT: u32 = 1;

/// `$ESTRAGON_HOME`, else `estragon` in the system's folder for local application data.
#[derive(Clone, Debug)]
pub struct Home {
    dir: PathBuf,
}

/// One project's folder in the [`Home`].
#[derive(Clone, Debug)]
pub struct ProjectHome {
    pub(crate) dir: PathBuf,
}

/// Held by one process at a time, until it is dropped or that process ends.
#[derive(Debug)]
pub struct Lock(#[expect(dead_code, reason = "closing the file releases the lock")] File);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

impl Home {
    pub fn locate() -> io::Result<Self> {
        let standard = || directories::BaseDirs::new().map(|dirs| dirs.data_local_dir().join("estragon"));
        let dir = std::env::var_os("ESTRAGON_HOME").map(PathBuf::from).or_else(standard);
        Self::at(dir.ok_or_else(|| io::Error::other("this user has no home folder; set ESTRAGON_HOME"))?)
    }

    pub fn at(dir: PathBuf) -> io::Result<Self> {
        create_private_dir(&dir)?;
        Ok(Self { dir: std::path::absolute(dir)? })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The store for what all projects share.
    pub(crate) fn shared(&self) -> ProjectHome {
        ProjectHome { dir: self.dir.clone() }
    }

    /// `root` is the project's canonical path.
    pub fn project(&self, root: &Path) -> ProjectHome {
        let hash = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
        ProjectHome { dir: self.dir.join("projects").join(format!("{name}-{}", &hash[..16])) }
    }
}

impl ProjectHome {
    /// It need not exist yet.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// What was stored under `name`, or the default if nothing was.
    pub fn load<T: DeserializeOwned + Default>(&self, name: &str) -> io::Result<T> {
        let path = self.file(name);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(T::default()),
            other => other?,
        };
        let invalid = |why: String| io::Error::new(io::ErrorKind::InvalidData, format!("{}: {why}", path.display()));
        let stored: Versioned<T> = serde_json::from_slice(&bytes).map_err(|error| invalid(error.to_string()))?;
        if stored.format > FORMAT {
            return Err(invalid("written by a newer Estragon; update this one".into()));
        }
        Ok(stored.content)
    }

    pub fn store(&self, name: &str, content: &impl Serialize) -> io::Result<()> {
        write_private(&self.file(name), &serde_json::to_vec_pretty(&Versioned { format: FORMAT, content })?)
    }

    /// The lock called `name`, unless another process holds it.
    pub fn try_lock(&self, name: &str) -> io::Result<Option<Lock>> {
        let file = self.lock_file(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Waits for the lock called `name`.
    pub fn lock(&self, name: &str) -> io::Result<Lock> {
        let file = self.lock_file(name)?;
        file.lock().map(|()| Lock(file))
    }

    fn lock_file(&self, name: &str) -> io::Result<File> {
        create_private_dir(&self.dir)?;
        File::options().create(true).read(true).append(true).open(self.dir.join(format!("{name}.lock")))
    }

    /// Where an editor that Estragon started writes its output.
    pub fn editor_log(&self) -> PathBuf {
        self.dir.join("editor.log")
    }

    fn file(&self, name: &str) -> PathBuf {
        self.dir.join(format!("{name}.json"))
    }
}

pub(crate) fn create_private_dir(dir: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)
}

/// Replaces a file in one step with one that only this user can read.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    create_private_dir(dir)?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
