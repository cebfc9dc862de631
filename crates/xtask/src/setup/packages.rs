//! Other people's MCP clients and servers, to test and measure against.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::{cached, install, require};
use crate::run;

pub const PYTHON_CLIENT: &str = "mcp==2.3.0";
pub const TYPESCRIPT_CLIENT: &str = "@modelcontextprotocol/sdk@1.32.3";
pub const PEER: &str = "@satelliteoflove/godot-mcp@4.1.11";

/// A Python interpreter that has `package`.
pub fn python(package: &str) -> Result<PathBuf> {
    let (system, own) = if cfg!(windows) { ("python", "Scripts/python.exe") } else { ("python3", "bin/python") };
    let dir = cached(package, |dir| {
        // Debian leaves virtual environments to a package of their own.
        let check = Command::new(system).args(["-c", "import ensurepip"]).output();
        if !check.is_ok_and(|output| output.status.success()) {
            install(&["python3-venv"])?;
        }
        run(Command::new(system).args(["-m", "venv"]).arg(dir))?;
        run(Command::new(dir.join(own)).args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--disable-pip-version-check",
            package,
        ]))
    })?;
    Ok(dir.join(own))
}

/// A folder whose `node_modules` has `package`.
pub fn npm(package: &str) -> Result<PathBuf> {
    require(&[("node", "nodejs"), ("npm", "npm")])?;
    cached(package, |dir| {
        let mut npm = Command::new(which::which("npm")?);
        npm.args(["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", package, "--prefix"]);
        run(npm.arg(dir))
    })
}

/// An environment that has `package` from conda-forge.
pub fn conda(package: &str) -> Result<PathBuf> {
    let installed = cached(&package.replace('*', ""), |dir| {
        let micromamba = which::which("micromamba").context("install micromamba, then try again")?;
        run(Command::new(micromamba).args(["create", "-qy", "-c", "conda-forge", package, "-p"]).arg(dir.join("env")))
    });
    Ok(installed?.join("env"))
}

/// A folder with the weights and tokenizer of a model from Hugging Face.
pub fn model(name: &str) -> Result<PathBuf> {
    const DOWNLOAD: &str = "import sys, huggingface_hub; huggingface_hub.snapshot_download(sys.argv[1], \
        local_dir=sys.argv[2], allow_patterns=['model.safetensors', 'config.json', '*token*.json'])";
    let python = python("huggingface_hub")?;
    cached(name, |dir| run(Command::new(python).args(["-c", DOWNLOAD, name]).arg(dir)))
}
