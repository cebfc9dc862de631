//! Starting a game. Godot's own play button would save everything and stop the person's game.

use std::fs::File;
use std::process::{Command, Stdio};

use catalog::{Error, Result, bail, error};
use godot::classes::{Os, ProjectSettings};
use godot::prelude::*;
use tempfile::TempDir;

use super::debugger::{self, Line};
use super::options::Options;
use super::overlay::{self, Overlay};
use super::running::{Game, Process};
use super::user_data;
use super::wire::{SETUP_VARIABLE, Setup};
use crate::files::load;
use crate::scenes::tabs;
use crate::session::session;

pub const USUAL_SEED: i64 = 1;
/// Where the editor needed one of these to start, the game does too.
const INHERITED: [&str; 4] = ["--rendering-method", "--rendering-driver", "--display-driver", "--audio-driver"];

pub struct Launch {
    pub headless: bool,
    pub seed: Option<i64>,
    pub is_frozen: bool,
    pub is_playtest: bool,
    /// For the game's own scripts.
    pub arguments: Vec<String>,
    pub options: Options,
}

/// All that can be refused has been.
pub struct Prepared {
    launch: Launch,
    scene: String,
    command: Command,
    scratch: TempDir,
    unsaved: Vec<String>,
    name: String,
}

/// A `uid://` says nothing to a reader.
pub fn path_of(text: &str) -> String {
    load::by_uid(text).unwrap_or_else(|| text.to_owned())
}

pub fn main_scene() -> Option<String> {
    let setting = ProjectSettings::singleton().get_setting("application/run/main_scene").to_string();
    Some(path_of(&setting)).filter(|path| !path.is_empty())
}

/// The value that the editor itself was given for a command-line option.
pub fn editors_argument(name: &str) -> Option<String> {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    arguments.take_while(|argument| argument != "--" && argument != "++").skip_while(|argument| argument != name).nth(1)
}

fn scene_named(given: Option<&str>) -> Result<String> {
    let current = || {
        let scene = tabs::current().map(|scene| overlay::path_of(&scene));
        scene.ok_or_else(|| error!(NotFound, "no scene is open; pass a scene's path as \"scene\""))
    };
    let path = match (given.unwrap_or_default(), main_scene()) {
        ("current", _) | ("", None) => return current(),
        ("" | "main", Some(main)) => main,
        ("main", None) => bail!(NotFound, "the project has no main scene; pass a scene's path as \"scene\""),
        (path, _) => path.to_owned(),
    };
    let path = load::existing(&path)?;
    if !path.is_scene() {
        load::scene(path.as_str())?;
    }
    Ok(path.to_string())
}

impl Launch {
    pub fn prepare(self, scene: Option<&str>) -> Result<Prepared> {
        if !self.headless && !link::has_display() {
            bail!(NoDisplay, "there is no display to open the game's window on; leave out \"headless\"");
        }
        let scene = scene_named(scene)?;
        let io = |cause| Error::io("the run's folder", &cause);
        let scratch = tempfile::Builder::new().prefix("estragon-game-").tempdir().map_err(io)?;
        let project = &session().project;
        let files = project.files(&project.top());
        let mut overlay = Overlay::of_unsaved(&files)?;
        let unsaved = overlay.0.keys().cloned().collect();
        if self.seed.is_some() {
            overlay.seed_scripts(&files);
        }
        let setup = Setup {
            name: scratch.path().file_name().unwrap_or_default().to_string_lossy().into(),
            overlay: overlay.write(scratch.path())?,
            seed: self.seed,
            is_frozen: self.is_frozen,
            has_fixed_step: self.is_frozen || self.headless,
            is_playtest: self.is_playtest,
            size: self.options.size.map(|size| size.map(i32::from)),
        };

        let mut command = Command::new(Os::singleton().get_executable_path().to_string());
        command.current_dir(project.root()).arg("--path").arg(project.root()).args(["--scene", &scene]);
        command.args(self.flags(&setup)).env(SETUP_VARIABLE, serde_json::json!(setup).to_string());
        let errors = File::create(scratch.path().join(Process::ERRORS)).map_err(io)?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors);
        user_data::redirect(&mut command, self.options.user_data, scratch.path())?;
        Ok(Prepared { launch: self, scene, command, scratch, unsaved, name: setup.name })
    }

    fn flags(&self, setup: &Setup) -> Vec<String> {
        let options = &self.options;
        let ticks = ProjectSettings::singleton().get_setting("physics/common/physics_ticks_per_second");
        let switches = [
            ("--headless", self.headless),
            ("--disable-vsync", self.is_playtest),
            ("--skip-breakpoints", self.is_playtest),
            ("--ignore-error-breaks", self.is_playtest || !options.halt_on_error),
            ("--windowed", self.is_playtest || options.size.is_some()),
            ("--debug-collisions", options.collisions),
            ("--debug-navigation", options.navigation),
            ("--debug-paths", options.paths),
        ];
        let settings = [
            ("--fixed-fps", setup.has_fixed_step.then(|| ticks.to_string())),
            ("--max-fps", options.max_fps.map(|cap| cap.to_string())),
            ("--resolution", options.size.map(|[width, height]| format!("{width}x{height}"))),
            ("--audio-driver", self.is_playtest.then(|| "Dummy".into())),
        ];
        let inherited = INHERITED.map(|name| (name, editors_argument(name).filter(|_| !self.headless)));
        let valued = inherited.into_iter().chain(settings).filter_map(|(name, value)| Some([name.to_owned(), value?]));
        valued.flatten().chain(switches.into_iter().filter(|(_, on)| *on).map(|(name, _)| name.to_owned())).collect()
    }
}

impl Prepared {
    pub fn start(self) -> Result<Game> {
        let Self { launch, scene, mut command, scratch, unsaved, name } = self;
        let (line, address) = if launch.is_playtest { Line::private()? } else { Line::through_editor()? };
        command.args(["--remote-debug", &address]);
        let breakpoints = debugger::breakpoints();
        if !breakpoints.is_empty() {
            command.arg("--breakpoints").arg(breakpoints.join(",").replace(' ', "%20"));
        }
        command.arg("--").args(&launch.arguments);
        let child = command.spawn().map_err(|cause| Error::io("starting the game", &cause))?;
        Ok(Game::ours(scene, Process { child, scratch, name, unsaved }, line))
    }
}
