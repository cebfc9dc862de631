//! Finding Godot's executable.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use catalog::{Result, bail, error};
use link::EditorRecord;
use project::Stamp;
use serde::{Deserialize, Serialize};

use crate::Target;

const OLDEST: (u32, u32) = (4, 5);
const USUAL_PLACES: [&str; 4] = ["godot", "godot4", "Godot", "/Applications/Godot.app/Contents/MacOS/Godot"];
const HOW_TO_NAME: &str = "name Godot 4.5 or later with --editor PATH or $GODOT";

#[derive(Clone, Debug)]
pub struct Engine {
    pub path: PathBuf,
    pub version: String,
}

impl From<&EditorRecord> for Engine {
    fn from(editor: &EditorRecord) -> Self {
        Self { path: editor.godot.clone(), version: editor.godot_version.clone() }
    }
}

/// The engine that last had a project open. Another version might convert its files.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Remembered {
    godot: Option<PathBuf>,
}

impl Remembered {
    const NAME: &str = "engine";

    fn of(target: &Target) -> Self {
        target.state.load(Self::NAME).unwrap_or_default()
    }
}

pub fn remember(target: &Target, editor: &EditorRecord) {
    let now = Remembered { godot: Some(editor.godot.clone()) };
    if Remembered::of(target) != now {
        // Without the note, the engine is looked for on PATH.
        let _ = target.state.store(Remembered::NAME, &now);
    }
}

pub struct Engines {
    given: Option<PathBuf>,
    /// Asking an executable for its version takes tens of milliseconds.
    asked: Mutex<Option<(Engine, Option<Stamp>)>>,
}

impl Engines {
    pub fn new(given: Option<PathBuf>) -> Self {
        Self { given, asked: Mutex::default() }
    }

    /// The engine that an editor would be started with.
    pub fn find(&self, target: Option<&Target>) -> Result<Engine> {
        let path = self.locate(target)?;
        let stamp = Stamp::of(&path);
        let mut asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((engine, _)) = asked.as_ref().filter(|(engine, then)| engine.path == path && *then == stamp) {
            return Ok(engine.clone());
        }
        let engine = Engine { version: version_of(&path)?, path };
        *asked = Some((engine.clone(), stamp));
        Ok(engine)
    }

    fn locate(&self, target: Option<&Target>) -> Result<PathBuf> {
        if let Some(given) = &self.given {
            let is_bundle = given.extension().is_some_and(|extension| extension == "app") && given.is_dir();
            let found = which::which(if is_bundle { given.join("Contents/MacOS/Godot") } else { given.clone() });
            return found.map_err(|_| error!(NoEditor, "{} is not an executable; {HOW_TO_NAME}", given.display()));
        }
        let remembered = target.and_then(|target| Remembered::of(target).godot);
        let mut places = remembered.into_iter().chain(USUAL_PLACES.map(PathBuf::from));
        places
            .find_map(|place| which::which(place).ok())
            .ok_or_else(|| error!(NoEditor, "Godot is not on PATH; open the project in the editor, or {HOW_TO_NAME}"))
    }
}

fn version_of(godot: &Path) -> Result<String> {
    let name = godot.display();
    let output = Command::new(godot).args(["--headless", "--version"]).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| error!(NoEditor, "{name} does not run ({cause}); {HOW_TO_NAME}"))?;
    let printed = String::from_utf8_lossy(&output.stdout);
    match printed.lines().map(str::trim).find_map(|line| Some((line, release(line)?))) {
        Some((version, release)) if release >= OLDEST => Ok(version.into()),
        Some((version, _)) => bail!(NoEditor, "{name} is Godot {version}, which is too old; {HOW_TO_NAME}"),
        None => bail!(NoEditor, "{name} does not answer --version as Godot does; {HOW_TO_NAME}"),
    }
}

/// `(4, 6)` of `4.6.3.stable.official`.
fn release(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}
