//! The files of a user who has run Godot before. An editor that finds its settings and caches starts sooner.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::project::{Project, files_under, godot};

pub fn copy_to(user: &Path) {
    static PROFILE: OnceLock<PathBuf> = OnceLock::new();
    for (name, content) in files_under(PROFILE.get_or_init(prepare), &[]) {
        fs::create_dir_all(user.join(&name).parent().unwrap()).unwrap();
        fs::write(user.join(name), content).unwrap();
    }
}

fn prepare() -> PathBuf {
    let _ = (Project::empty, godot);
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("profile")
}
