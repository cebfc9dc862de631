//! What the person has set on this device, and where the program is.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Home, ProjectHome};

/// The dock's settings for one project. What the project allows is stored apart, as its permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub http_port: u16,
    /// Select what each edit changed.
    pub reveal: bool,
    /// The pause after each op of a batch, for watching.
    pub op_delay_ms: u32,
    /// Mark a scene as AI-edited with its first AI edit.
    pub mark_scenes: bool,
    /// Leave the playhead at the time that a capture showed.
    pub playhead_follows: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            http_port: crate::DEFAULT_HTTP_PORT,
            reveal: false,
            op_delay_ms: 0,
            mark_scenes: true,
            playhead_follows: false,
        }
    }
}

impl ProjectHome {
    pub fn settings(&self) -> io::Result<Settings> {
        self.load("settings")
    }

    pub fn set_settings(&self, settings: &Settings) -> io::Result<()> {
        self.store("settings", settings)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Program {
    path: PathBuf,
}

impl Home {
    /// The program that last set up a project, if it is still there.
    pub fn program(&self) -> Option<PathBuf> {
        Some(self.shared().load::<Program>("program").ok()?.path).filter(|path| path.is_file())
    }

    /// Records the running program as [`Self::program`].
    pub fn remember_program(&self) -> io::Result<()> {
        self.shared().store("program", &Program { path: std::env::current_exe()? })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Keyed {
    origins: BTreeSet<String>,
}

impl Home {
    /// The hosts that have a key in the system's credential store, which cannot be listed.
    pub fn keyed_origins(&self) -> io::Result<BTreeSet<String>> {
        Ok(self.shared().load::<Keyed>("keys")?.origins)
    }

    pub fn note_key(&self, origin: &str, is_stored: bool) -> io::Result<()> {
        let mut origins = self.keyed_origins()?;
        origins.retain(|known| known != origin);
        origins.extend(is_stored.then(|| origin.to_owned()));
        self.shared().store("keys", &Keyed { origins })
    }
}
