//! The files of a user who has run Godot before: an editor that finds its class reference cached starts sooner.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use super::project::{files_under, godot};
use super::{Godot, Project, wait_until};

/// They change only how the editor's own text is drawn, which is a good part of its start-up.
const SETTINGS: &str = "
    var settings := EditorInterface.get_editor_settings()
    settings.set_setting('interface/editor/font_hinting', 1)
    settings.set_setting('interface/editor/font_subpixel_positioning', 0)
    plugin.get_tree().quit.call_deferred()";

pub fn copy_to(user: &Path) {
    static PROFILE: OnceLock<BTreeMap<String, Vec<u8>>> = OnceLock::new();
    write_all(user, PROFILE.get_or_init(load));
}

/// It is made once for each version of Godot, and kept in the target folder.
fn load() -> BTreeMap<String, Vec<u8>> {
    let version = Command::new(godot()).args(["--headless", "--version"]).output().expect("$GODOT runs").stdout;
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let kept = cache.join(format!("profile-{}", project::hash(&[&version, SETTINGS.as_bytes()].concat())));
    if !kept.is_dir() {
        let project = Project::empty();
        project.fill(&[]);
        let godot = Godot::headless(&project);
        godot.person(SETTINGS);
        wait_until("the editor has saved its settings", || !godot.is_running());
        let made = tempfile::tempdir_in(cache).unwrap();
        write_all(made.path(), &files_under(&project.scratch("user"), &[]));
        // Another run of the tests may have been quicker.
        let _ = fs::rename(made.path(), &kept);
    }
    files_under(&kept, &[])
}

fn write_all(dir: &Path, files: &BTreeMap<String, Vec<u8>>) {
    for (name, content) in files {
        fs::create_dir_all(dir.join(name).parent().unwrap()).unwrap();
        fs::write(dir.join(name), content).unwrap();
    }
}
