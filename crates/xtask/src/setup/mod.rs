//! Installing what the tasks need. Downloads go to the user's cache folder, so that checkouts share them.

pub mod godot;
pub mod packages;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::{output, run};

/// Makes sure of programs, each given with its Debian package.
pub fn require(programs: &[(&str, &str)]) -> Result<()> {
    let missing: Vec<_> = programs.iter().filter(|(program, _)| which::which(program).is_err()).collect();
    install(&missing.iter().map(|(_, package)| *package).collect::<Vec<_>>())
}

fn install(packages: &[&str]) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    if which::which("apt-get").is_err() {
        bail!("install these with your system's package manager, then try again: {}", packages.join(", "));
    }
    eprintln!("Installing {}", packages.join(", "));
    apt(&["update"])?;
    apt(&[&["install", "-y", "--no-install-recommends"], packages].concat())
}

fn apt(arguments: &[&str]) -> Result<()> {
    let is_root = output(Command::new("id").arg("-u"))? == "0";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    run(command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]).args(arguments))
}

/// The cache's folder `name`, which `fill` makes if no earlier run finished it.
fn cached(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = directories::BaseDirs::new().context("this user has no home folder")?.cache_dir().join("estragon-dev");
    fs::create_dir_all(&cache)?;
    let lock = File::create(cache.join("lock"))?;
    lock.lock()?;
    let dir = cache.join(name.replace(['/', '@', '='], "_"));
    let finished = dir.join("finished");
    if !finished.exists() {
        eprintln!("Installing {name} in {}", dir.display());
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        fs::create_dir(&dir)?;
        fill(&dir).with_context(|| format!("installing {name}"))?;
        File::create(finished)?;
    }
    Ok(dir)
}
