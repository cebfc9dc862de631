//! A `user://` of the run's own, so that the person's saved games stay as they are.

use std::path::{Path, PathBuf};
use std::process::Command;

use catalog::tools::game::UserData;
use catalog::{Error, Result, bail, error, limits};
use godot::classes::Os;
use godot::prelude::*;

/// The variable from which Godot finds the system's folder for application data, and the way from there.
const DATA_HOME: (&str, &str) = if cfg!(windows) {
    ("APPDATA", "")
} else if cfg!(target_os = "macos") {
    ("HOME", "Library/Application Support")
} else {
    ("XDG_DATA_HOME", "")
};

/// Godot fills these again by itself, and they grow large.
const CACHES: [&str; 3] = ["logs", "vulkan", "objectdb_snapshots"];

pub fn redirect(command: &mut Command, wanted: UserData, scratch: &Path) -> Result<()> {
    if wanted == UserData::Real {
        return Ok(());
    }
    let [real, data] =
        [Os::singleton().get_user_data_dir(), Os::singleton().get_data_dir()].map(|dir| PathBuf::from(dir.to_string()));
    let inner = real.strip_prefix(&data).map_err(|_| error!(Internal, "user:// is not in {}", data.display()))?;
    let home = scratch.join("data");
    let own = home.join(DATA_HOME.1).join(inner);
    std::fs::create_dir_all(&own).map_err(|cause| Error::io("making user://", &cause))?;
    command.env(DATA_HOME.0, &home);
    if wanted == UserData::Copy && real.is_dir() { copy(&real, &own) } else { Ok(()) }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let is_wanted =
        |entry: &walkdir::DirEntry| entry.depth() != 1 || !CACHES.iter().any(|name| entry.file_name() == *name);
    let entries = walkdir::WalkDir::new(from).follow_links(true).min_depth(1).into_iter().filter_entry(is_wanted);
    let entries: Vec<_> = entries.flatten().collect();
    if entries.iter().filter_map(|entry| entry.metadata().ok()).map(|it| it.len()).sum::<u64>()
        > limits::USER_DATA_BYTES
    {
        bail!(
            TooLarge,
            "user:// holds more than the {} MB that are copied for a run; set \"user_data\" to \"empty\" with game options",
            limits::USER_DATA_BYTES >> 20
        );
    }
    for entry in entries {
        let target = to.join(entry.path().strip_prefix(from).expect("found under it"));
        let copied = match entry.file_type() {
            kind if kind.is_dir() => std::fs::create_dir(target),
            kind if kind.is_file() => std::fs::copy(entry.path(), target).map(drop),
            _ => Ok(()),
        };
        copied.map_err(|cause| Error::io(format!("copying {}", entry.path().display()), &cause))?;
    }
    Ok(())
}
