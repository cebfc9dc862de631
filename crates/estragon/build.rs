//! Builds the editor library that the program carries, or takes the one that `$ESTRAGON_LIBRARY` names.
//!
//! Stable Cargo cannot depend on another crate's `cdylib`, so this runs Cargo again. That run needs a target
//! folder of its own, since the outer one holds the lock on the usual one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const LIBRARY_CRATES: [&str; 4] = ["extension", "catalog", "link", "project"];

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-env-changed=ESTRAGON_LIBRARY");
    let library = match env::var_os("ESTRAGON_LIBRARY") {
        Some(given) => watched(given.into()),
        None => build(&out),
    };
    let bytes = fs::read(&library).unwrap_or_else(|cause| panic!("{}: {cause}", library.display()));
    println!("cargo::rustc-env=ESTRAGON_LIBRARY_HASH={}", &blake3::hash(&bytes).to_hex()[..12]);
    fs::write(out.join("library"), bytes).expect("OUT_DIR is writable");
}

fn build(out: &Path) -> PathBuf {
    let package = PathBuf::from(variable("CARGO_MANIFEST_DIR"));
    let workspace = package.ancestors().nth(2).expect("this crate is in the workspace's crates folder");
    watched(workspace.join("Cargo.lock"));
    let manifest = watched(workspace.join("Cargo.toml"));
    for name in LIBRARY_CRATES {
        watched(workspace.join("crates").join(name).join("src"));
        watched(workspace.join("crates").join(name).join("Cargo.toml"));
    }

    // OUT_DIR is <target folder>/<profile>/build/<package>/out.
    let mut built = out.ancestors().nth(4).expect("OUT_DIR is in a target folder").join("library");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["build", "--locked", "--package", "estragon-extension", "--manifest-path"]).arg(manifest);
    cargo.arg("--target-dir").arg(&built).env("CARGO_BUILD_BUILD_DIR", &built);
    let (profile, target) = (variable("PROFILE"), variable("TARGET"));
    if profile == "release" {
        cargo.arg("--release");
    }
    if target != variable("HOST") {
        cargo.args(["--target", &target]);
        built.push(&target);
    }
    // Clippy and rust-analyzer put themselves in the compiler's place, and would make every build start over.
    for name in ["RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS"] {
        cargo.env_remove(name);
    }
    // Cargo shows a build script's error output when it fails.
    let status = cargo.stdout(std::io::stderr()).status().expect("Cargo runs");
    if !status.success() {
        eprintln!("The editor library (crates/extension) did not build.");
        std::process::exit(1);
    }
    built.join(profile).join(match variable("CARGO_CFG_TARGET_OS").as_str() {
        "windows" => "estragon_extension.dll",
        "macos" => "libestragon_extension.dylib",
        _ => "libestragon_extension.so",
    })
}

fn watched(path: PathBuf) -> PathBuf {
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}
