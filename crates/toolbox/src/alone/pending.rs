//! The commands that wait for an editor, in the project's per-device folder.

use std::time::{SystemTime, UNIX_EPOCH};

use catalog::{Error, Result, bail, error};
use link::Lock;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Target;

const STORE: &str = "pending";
const MOST: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pending {
    pub id: String,
    pub tool: String,
    pub arguments: Value,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    commands: Vec<Pending>,
}

pub fn load(target: &Target) -> Result<Vec<Pending>> {
    let stored: Stored = target.state.load(STORE).map_err(|cause| Error::io("reading the pending commands", &cause))?;
    Ok(stored.commands)
}

/// One process at a time has it, and with it the right to write files without an editor.
pub struct Queue<'a> {
    target: &'a Target,
    pub commands: Vec<Pending>,
    _lock: Lock,
}

impl<'a> Queue<'a> {
    pub fn lock(target: &'a Target) -> Result<Self> {
        let lock = target.state.try_lock(STORE).map_err(|cause| Error::io("the lock on pending commands", &cause))?;
        let lock = lock.ok_or_else(|| error!(EditorBusy, "another chat is at the pending commands; try again"))?;
        Ok(Self { target, commands: load(target)?, _lock: lock })
    }

    pub fn push(&mut self, tool: &str, arguments: Value) -> Result<()> {
        if self.commands.len() >= MOST {
            bail!(TooLarge, "{MOST} commands are pending; ask the person to run or discard them");
        }
        let id = format!("{:x}", SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos());
        self.commands.push(Pending { id, tool: tool.into(), arguments });
        self.store()
    }

    pub fn retain(&mut self, stays: impl Fn(&Pending) -> bool) -> Result<()> {
        self.commands.retain(stays);
        self.store()
    }

    /// Whichever scene is open on the day that a command runs is not the one that it meant. That is the one that
    /// the pending commands opened last, else the main scene.
    pub fn with_scene(&self, mut arguments: Value) -> Value {
        if arguments["scene"].as_str().is_some_and(|scene| !scene.is_empty()) {
            return arguments;
        }
        let project = &self.target.project;
        let scene = |given: &str| project.resolve(given).ok().filter(|path| path.is_scene());
        let named =
            |command: &Pending| ["path", "scene"].iter().find_map(|key| scene(command.arguments[key].as_str()?));
        let main = || {
            let settings = String::from_utf8(project.resolve("project.godot").ok()?.read_bounded().ok()?).ok()?;
            scene(settings.lines().find_map(|line| line.strip_prefix("run/main_scene="))?.trim().trim_matches('"'))
        };
        if let Some(meant) = self.commands.iter().rev().find_map(named).or_else(main) {
            arguments["scene"] = meant.as_str().into();
        }
        arguments
    }

    fn store(&self) -> Result<()> {
        let stored = Stored { commands: self.commands.clone() };
        self.target.state.store(STORE, &stored).map_err(|cause| Error::io("storing the pending commands", &cause))
    }
}
