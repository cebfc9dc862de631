//! A file that a batch wrote.

use std::path::PathBuf;
use std::time::SystemTime;

use catalog::{Result, bail, list_some};
use project::{ResPath, references};

use super::load;
use super::refresh::refresh;
use crate::engine::buffers;
use crate::journal::walk::Direction;
use crate::scenes::{self, tabs};
use crate::session::{check_writable, session};

pub struct FileChange {
    pub path: ResPath,
    /// Nothing if the batch made the file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
    modified_before: Option<SystemTime>,
    made_folders: Vec<PathBuf>,
    /// What Godot put beside a new file, kept while it is undone so that redo gives the same uid.
    companions: Vec<(ResPath, Vec<u8>)>,
    pub is_rollback: bool,
}

impl FileChange {
    /// Writes the file, and returns the checkpoint of what it held.
    pub fn make(path: &ResPath, after: Vec<u8>) -> Result<(Self, Option<String>)> {
        check_writable(path)?;
        let before = path.read_if_exists()?;
        let checkpoint = before.as_ref().map(|bytes| session().checkpoints.keep(path.as_str(), bytes)).transpose()?;
        let (modified_before, made_folders) = (path.stamp().map(|stamp| stamp.modified), path.missing_folders());
        path.write(&after, None)?;
        let mut change = Self {
            path: path.clone(),
            before,
            after,
            modified_before,
            made_folders,
            companions: Vec::new(),
            is_rollback: true,
        };
        if let Err(error) = refresh(std::slice::from_ref(path)) {
            let _ = change.replay(Direction::Undo);
            return Err(error);
        }
        change.is_rollback = false;
        // An import writes its settings again in its own way.
        if path.is_companion() {
            change.after = path.read()?;
        }
        Ok((change, checkpoint))
    }

    /// For a new file that Godot has written on the batch's behalf.
    pub fn adopt(path: &ResPath) -> Result<Self> {
        let (made_folders, companions) = (Vec::new(), Vec::new());
        Ok(Self {
            path: path.clone(),
            before: None,
            after: path.read()?,
            modified_before: None,
            made_folders,
            companions,
            is_rollback: false,
        })
    }

    /// Removes the file, and returns its making as undone.
    pub fn unmake(path: &ResPath) -> Result<Self> {
        check_writable(path)?;
        let mut change = Self { is_rollback: true, ..Self::adopt(path)? };
        session().checkpoints.keep(path.as_str(), &change.after)?;
        change.take_back()?;
        change.is_rollback = false;
        Ok(change)
    }

    /// Leaves the file alone, and says why, if that would lose or break something.
    pub fn replay(&mut self, direction: Direction) -> Result<()> {
        let path = self.path.clone();
        let (from, to) = direction.ends(self.before.as_ref(), Some(&self.after));
        let current = path.read_if_exists()?;
        if current.as_ref() == to {
            return Ok(());
        }
        if current.as_ref() != from
            || buffers::require_saved(&path).is_err()
            || scenes::has_unsaved(&path)? && !self.is_rollback
        {
            bail!(UnsavedChanges, "{path} has been changed since, so it stays as it is.");
        }
        match to {
            Some(bytes) => {
                if matches!(path.extension().as_str(), "tscn" | "tres") && !self.is_rollback {
                    load::from_bytes(&path, bytes).map_err(|error| error.at(format!("{path} stays as it is")))?;
                }
                for (companion, bytes) in self.companions.drain(..) {
                    companion.write(&bytes, None)?;
                }
                path.write(bytes, self.modified_before.filter(|_| self.is_rollback))?;
            }
            None => self.take_back()?,
        }
        refresh(&[path])
    }

    fn take_back(&mut self) -> Result<()> {
        let path = &self.path;
        if !self.is_rollback {
            let saved = references::referrers(&session().project, path, load::uid_of(path).as_deref());
            // The settings in memory are what counts; their file is written once the whole step is undone.
            let saved = saved.iter().filter(|file| !file.is_companion() && file.relative() != "project.godot");
            let saved = saved.map(ToString::to_string);
            let settings = super::settings::naming(path).into_iter().filter(|name| !super::settings::is_default(name));
            let settings = settings.map(|name| format!("the setting {name}"));
            let users: std::collections::BTreeSet<_> =
                saved.chain(settings).chain(scenes::open_users_of(path)).collect();
            if !users.is_empty() {
                bail!(Exists, "{path} stays, since it is used by {}.", list_some(users, 4));
            }
            if tabs::is_open(path.as_str()) {
                bail!(Exists, "{path} stays, since it is open.");
            }
            session().checkpoints.keep(path.as_str(), &self.after)?;
        }
        for companion in ["uid", "import"].map(|extension| path.companion(extension)) {
            self.companions.extend(companion.read_if_exists()?.map(|bytes| (companion.clone(), bytes)));
        }
        path.remove(&[])?;
        // Godot deletes what it imported, which it finds through the companion.
        refresh(std::slice::from_ref(path))?;
        self.companions.iter().try_for_each(|(companion, _)| companion.remove(&[]))?;
        path.remove(&self.made_folders)
    }
}
