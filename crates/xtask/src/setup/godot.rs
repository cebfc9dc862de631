//! Godot: `$GODOT`, else the one on `PATH`, else Debian's build on Debian, else the official release.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha512};

use super::{cached, require};
use crate::{output, run, workspace};

const RELEASE: &str = "4.6.3-stable";
const DOWNLOADS: &str = "https://github.com/godotengine/godot/releases/download";

pub fn find() -> Result<PathBuf> {
    if let Some(given) = std::env::var_os("GODOT").filter(|given| !given.is_empty()) {
        return which::which(&given).with_context(|| format!("$GODOT is {}", given.display()));
    }
    if let Some(found) = ["godot", "godot4"].iter().find_map(|name| which::which(name).ok()) {
        return Ok(found);
    }
    if fs::read_to_string("/etc/os-release").is_ok_and(|system| system.lines().any(|line| line == "ID=debian")) {
        return from_debian();
    }
    let (archive, executable) = official_names()?;
    Ok(cached(&format!("godot-{RELEASE}"), |dir| download(&format!("{DOWNLOADS}/{RELEASE}"), &archive, dir))?
        .join(executable))
}

fn from_debian() -> Result<PathBuf> {
    require(&[("patchelf", "patchelf")])?;
    let script = workspace().join("crates/xtask/src/setup/install-godot-debian.sh");
    Ok(output(Command::new("bash").arg(script))?.into())
}

/// The release's archive for this system, and the executable in it.
fn official_names() -> Result<(String, String)> {
    let platform = match (OS, ARCH) {
        ("linux", "x86_64") => "linux.x86_64",
        ("linux", "aarch64") => "linux.arm64",
        ("windows", "x86_64") => "win64.exe",
        ("windows", "aarch64") => "windows_arm64.exe",
        ("macos", _) => "macos.universal",
        _ => bail!("Godot has no official build for {OS} on {ARCH}; set $GODOT"),
    };
    let name = format!("Godot_v{RELEASE}_{platform}");
    Ok((format!("{name}.zip"), if OS == "macos" { "Godot.app/Contents/MacOS/Godot".into() } else { name }))
}

/// Unpacks `archive` in `dir` if it has the checksum that its release lists.
fn download(release: &str, archive: &str, dir: &Path) -> Result<()> {
    require(&[("curl", "curl")])?;
    let curl = |name: &str| {
        let mut curl = Command::new("curl");
        curl.args(["--fail", "--silent", "--show-error", "--location", "--retry", "3"])
            .arg(format!("{release}/{name}"));
        curl
    };
    let sums = output(&mut curl("SHA512-SUMS.txt"))?;
    let listed = sums.lines().find_map(|line| line.strip_suffix(archive)?.split_whitespace().next());
    let listed = listed.with_context(|| format!("the release lists no checksum of {archive}"))?;
    let file = dir.join(archive);
    run(curl(archive).arg("--output").arg(&file))?;
    let mut hash = Sha512::new();
    std::io::copy(&mut File::open(&file)?, &mut hash)?;
    ensure!(format!("{:x}", hash.finalize()) == listed, "{archive} does not have the checksum that its release lists");

    // The tar of Windows and macOS reads zip files; GNU's does not.
    let (program, flag) = if OS == "linux" { ("unzip", "-q") } else { ("tar", "-xf") };
    require(&[(program, program)])?;
    run(Command::new(program).args([flag, archive]).current_dir(dir))?;
    Ok(fs::remove_file(file)?)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_archive_is_unpacked_only_with_the_listed_checksum() {
        let (release, dir) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(release.path().join("godot"), "engine").unwrap();
        run(Command::new("python3").args(["-m", "zipfile", "-c", "a.zip", "godot"]).current_dir(&release)).unwrap();
        let download_with = |sum: &str| {
            fs::write(release.path().join("SHA512-SUMS.txt"), format!("00  b.zip\n{sum}  a.zip\n")).unwrap();
            download(&format!("file://{}", release.path().display()), "a.zip", dir.path())
        };

        assert!(download_with("00").unwrap_err().to_string().contains("does not have the checksum"));
        assert!(!dir.path().join("godot").exists());
        download_with(&format!("{:x}", Sha512::digest(fs::read(release.path().join("a.zip")).unwrap()))).unwrap();
        assert_eq!(fs::read_to_string(dir.path().join("godot")).unwrap(), "engine");
    }
}
