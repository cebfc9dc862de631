//! `cargo xtask install-test`

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{cargo, run, tests, workspace};

pub fn check() -> Result<()> {
    let installed = tempfile::tempdir()?;
    let (by_path, by_git) = (installed.path().join("path"), installed.path().join("git"));

    let checkout = tempfile::Builder::new().prefix("estragon-checkout-").tempdir()?;
    run(Command::new("git").args(["clone", "--quiet"]).arg(workspace()).arg(checkout.path()))?;
    let install = |root: &Path| {
        let mut install = cargo("install");
        // With one target folder for both, the engine's bindings are compiled once.
        install.current_dir(&checkout).args(["--target-dir", "target", "--root"]).arg(root);
        install
    };
    run(install(&by_path).args(["--path", "crates/estragon"]))?;
    // Cargo would take the program that it has just built, and never run the build script from its own clone.
    run(cargo("clean").current_dir(&checkout).args(["--release", "--package", "estragon", "--target-dir", "target"]))?;
    let url = format!("file:///{}", checkout.path().to_string_lossy().replace('\\', "/").trim_start_matches('/'));
    run(install(&by_git).args(["--git", &url, "estragon"]))?;
    remove_cargos_copies(checkout.path())?;
    checkout.close()?;

    for root in [by_path, by_git] {
        let mut main_job = tests()?;
        main_job.env("ESTRAGON_TEST_PROGRAM", root.join(format!("bin/estragon{EXE_SUFFIX}")));
        run(main_job.args(["--test", "editor", "main_job"]))?;
    }
    println!("Both installed programs did the main job with the checkout gone.");
    Ok(())
}

/// Cargo clones a git source into its home, under the repository's name and a hash.
fn remove_cargos_copies(repository: &Path) -> Result<()> {
    let home = PathBuf::from(std::env::var_os("CARGO_HOME").context("Cargo sets CARGO_HOME")?);
    let prefix = format!("{}-", repository.file_name().unwrap_or_default().display()).to_lowercase();
    for copy in fs::read_dir(home.join("git/db"))?.chain(fs::read_dir(home.join("git/checkouts"))?) {
        let copy = copy?;
        if copy.file_name().to_string_lossy().to_lowercase().starts_with(&prefix) {
            fs::remove_dir_all(copy.path())?;
        }
    }
    Ok(())
}
