//! Where Estragon has been set up on this device, so that it can be removed again.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Home, ProjectHome};

/// What the [`Home`] holds beside the projects' folders.
const FILES: [&str; 4] = ["http.json", "http.lock", "keys.json", "program.json"];
const FOLDERS: [&str; 2] = ["api", "editors"];

#[derive(Default, Serialize, Deserialize)]
struct Place {
    root: Option<PathBuf>,
}

impl ProjectHome {
    pub fn remember_root(&self, root: &Path) -> io::Result<()> {
        self.store("project", &Place { root: Some(root.into()) })
    }
}

impl Home {
    /// The folders of the projects that were set up, whether or not they are still there.
    pub fn projects(&self) -> Vec<PathBuf> {
        let homes = fs::read_dir(self.dir().join("projects")).into_iter().flatten().flatten();
        let root = |home: fs::DirEntry| ProjectHome { dir: home.path() }.load::<Place>("project").ok()?.root;
        let mut roots: Vec<_> = homes.filter_map(root).collect();
        roots.sort();
        roots
    }

    /// Removes what Estragon put there. `$ESTRAGON_HOME` may name a folder that holds other things too.
    pub fn erase(&self) -> io::Result<()> {
        let projects = self.dir().join("projects");
        let homes = fs::read_dir(&projects).into_iter().flatten().flatten().map(|entry| entry.path());
        let folders = homes.filter(|dir| is_project_home(dir)).chain(FOLDERS.map(|name| self.dir().join(name)));
        folders.filter(|dir| dir.is_dir()).try_for_each(fs::remove_dir_all)?;
        FILES.iter().map(|name| self.dir().join(name)).filter(|file| file.is_file()).try_for_each(fs::remove_file)?;
        let _ = fs::remove_dir(projects);
        let _ = fs::remove_dir(self.dir());
        Ok(())
    }
}

fn is_project_home(dir: &Path) -> bool {
    let hash = dir.file_name().and_then(|name| name.to_str()?.rsplit_once('-')).map_or("", |(_, hash)| hash);
    hash.len() == 16 && hash.chars().all(|c| c.is_ascii_hexdigit())
}
