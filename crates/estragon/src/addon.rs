//! The files that make Godot load the editor library.

use std::env::consts::{ARCH, DLL_EXTENSION, OS};
use std::fs;
use std::io;
use std::path::Path;

use project::{ADDON_DIR, replace_file};

/// Only `install` touches these pages, so no other command has them in memory.
static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library"));
const LIBRARY_PREFIX: &str = "estragon-";

/// Safe under a running editor: a library is never written over, since a new one has another name.
pub fn install(root: &Path) -> io::Result<()> {
    let dir = root.join(ADDON_DIR);
    let library = format!("{LIBRARY_PREFIX}{}.{DLL_EXTENSION}", env!("ESTRAGON_LIBRARY_HASH"));
    update(&dir.join(".gitignore"), b"# Installed for this device by `estragon init`.\n*\n")?;
    update(&dir.join(&library), LIBRARY)?;
    update(&dir.join("estragon.gdextension"), manifest(&library).as_bytes())?;
    list_extension(root)?;

    for old in fs::read_dir(&dir)?.flatten() {
        if old.file_name().to_str().is_some_and(|name| name.starts_with(LIBRARY_PREFIX) && name != library) {
            // Windows keeps a library that an editor has loaded; the next update gets it.
            let _ = fs::remove_file(old.path());
        }
    }
    Ok(())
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

/// Godot would find the extension by itself, but a first `--import` that does so crashes on exit.
fn list_extension(root: &Path) -> io::Result<()> {
    let path = root.join(".godot/extension_list.cfg");
    let ours = format!("res://{ADDON_DIR}/estragon.gdextension");
    let list = match fs::read_to_string(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => String::new(),
        other => other?,
    };
    if list.lines().any(|line| line == ours) {
        return Ok(());
    }
    let lines: Vec<_> = list.lines().chain([ours.as_str(), ""]).collect();
    replace_file(&path, lines.join("\n").as_bytes(), None)
}

/// A file that is already right is left alone, so that an open editor has nothing to react to.
fn update(path: &Path, content: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == content) { Ok(()) } else { replace_file(path, content, None) }
}
