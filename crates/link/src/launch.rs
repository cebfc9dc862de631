//! Starting an editor that outlives the program which started it.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::home::{ProjectHome, create_private_dir};

/// Set in the environment of a headless editor that Estragon started.
pub const MANAGED_VARIABLE: &str = "ESTRAGON_MANAGED";

#[cfg(windows)]
pub const CREATE_NO_WINDOW: u32 = 0x0800_0000;

#[derive(Debug)]
pub struct Launch<'a> {
    pub godot: &'a Path,
    pub project: &'a Path,
    pub headless: bool,
    pub arguments: &'a [OsString],
}

impl Launch<'_> {
    /// The editor's output goes to [`ProjectHome::editor_log`].
    pub fn spawn(&self, home: &ProjectHome) -> io::Result<Child> {
        create_private_dir(home.dir())?;
        let log = File::create(home.editor_log())?;
        let mut command = Command::new(self.godot);
        command.arg("--editor").arg("--path").arg(self.project).env_remove(MANAGED_VARIABLE);
        if self.headless {
            command.arg("--headless").env(MANAGED_VARIABLE, "1");
        }
        command.args(self.arguments).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        // In a process group of its own, a Ctrl+C meant for the client does not end it with its unsaved work.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
            std::os::windows::process::CommandExt::creation_flags(
                &mut command,
                CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW,
            );
        }
        command.spawn()
    }
}

/// Whether a window could be opened from this process.
pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}
