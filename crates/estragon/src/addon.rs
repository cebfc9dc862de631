//! The files that make Godot load the editor library.

use std::env::consts::{ARCH, DLL_EXTENSION, OS};
use std::fs;
use std::io;
use std::path::Path;

use catalog::bail;
use project::{ADDON_DIR, replace_file};

/// Only `install` touches these pages, so no other command has them in memory.
static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library"));
const LIBRARY_PREFIX: &str = "estragon-";

/// Safe under a running editor: a library is never written over, since a new one has another name.
pub fn install(root: &Path) -> io::Result<()> {
    let dir = root.join(ADDON_DIR);
    let library = library_name();
    update(&dir.join(".gitignore"), b"# Installed for this device by `estragon init`.\n*\n")?;
    update(&dir.join(&library), LIBRARY)?;
    update(&dir.join("estragon.gdextension"), manifest(&library).as_bytes())?;
    // Godot would find the extension by itself, but a first `--import` that does so crashes on exit.
    set_listed(root, true)?;

    for old in fs::read_dir(&dir)?.flatten() {
        if old.file_name().to_str().is_some_and(|name| name.starts_with(LIBRARY_PREFIX) && name != library) {
            // Windows keeps a library that an editor has loaded; the next update gets it.
            let _ = fs::remove_file(old.path());
        }
    }
    Ok(())
}

pub fn check(root: &Path) -> catalog::Result<()> {
    let (dir, library) = (root.join(ADDON_DIR), library_name());
    let Ok(installed) = fs::read_to_string(dir.join("estragon.gdextension")) else {
        bail!(NotFound, "the project has no {ADDON_DIR}; run `estragon init` in it");
    };
    if !installed.contains(&library) || !fs::read(dir.join(&library)).is_ok_and(|bytes| bytes == LIBRARY) {
        bail!(NotFound, "it is damaged or from another build; run `estragon init`, and reload the project in Godot");
    }
    Ok(())
}

pub fn remove(root: &Path) -> io::Result<()> {
    set_listed(root, false)?;
    fs::remove_dir_all(root.join(ADDON_DIR))?;
    // Only if nothing else is in them.
    for dir in ["addons", ".godot"] {
        let _ = fs::remove_dir(root.join(dir));
    }
    Ok(())
}

fn library_name() -> String {
    format!("{LIBRARY_PREFIX}{}.{DLL_EXTENSION}", env!("ESTRAGON_LIBRARY_HASH"))
}

fn manifest(library: &str) -> String {
    let architecture = match ARCH {
        "aarch64" => "arm64",
        "arm" => "arm32",
        "x86" => "x86_32",
        "riscv64" => "rv64",
        same => same,
    };
    format!(
        "[configuration]\n\nentry_symbol = \"estragon_library_init\"\ncompatibility_minimum = \"4.5\"\n\
         reloadable = false\n\n[libraries]\n\n{OS}.{architecture} = \"res://{ADDON_DIR}/{library}\"\n"
    )
}

/// In the list of the extensions that Godot loads at its start.
fn set_listed(root: &Path, is_listed: bool) -> io::Result<()> {
    let path = root.join(".godot/extension_list.cfg");
    let ours = format!("res://{ADDON_DIR}/estragon.gdextension");
    let list = match fs::read_to_string(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => String::new(),
        other => other?,
    };
    if list.lines().any(|line| line == ours) == is_listed {
        return Ok(());
    }
    let lines: Vec<_> = list.lines().filter(|line| *line != ours).chain(is_listed.then_some(ours.as_str())).collect();
    if lines.is_empty() {
        fs::remove_file(path)
    } else {
        replace_file(&path, (lines.join("\n") + "\n").as_bytes(), None)
    }
}

/// A file that is already right is left alone, so that an open editor has nothing to react to.
fn update(path: &Path, content: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) { Ok(()) } else { replace_file(path, content, None) }
}
