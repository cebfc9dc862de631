//! Recording what a turn of the chat changes, so that [`revert`] needs neither tabs nor undo histories.
//!
//! Whatever changes a file or a scene first asks whether it is protected, and that is where it is noted.

pub mod revert;

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::pin;

use catalog::tools::editor::Editor;
use catalog::wire::Response;
use catalog::{Action, Error, Result};
use godot::classes::Resource;
use godot::prelude::*;
use project::ResPath;
use project::turns::{Turn, Version, fingerprint};

use crate::engine;
use crate::files::load;
use crate::journal::{Change, unsaved};
use crate::scenes::{self, tabs};
use crate::session::{session, state};

#[derive(Default)]
struct Recorder {
    /// The newest turn. It outlasts its end, since a call that has begun is finished after Stop.
    task: Option<String>,
    /// There while one of the chat's calls is being polled.
    call: Option<Watch>,
    /// The files that a hosted agent is about to write with its own tools.
    announced: BTreeMap<ResPath, Version>,
    revision: u64,
}

#[derive(Default)]
struct Watch {
    before: BTreeMap<ResPath, Version>,
    moves: Vec<(String, String)>,
    has_committed: bool,
}

pub fn begin(task: &str) {
    state(|recorder: &mut Recorder| (recorder.task, recorder.announced) = (Some(task.into()), BTreeMap::new()));
}

/// Grows with each change of any turn's record.
pub fn revision() -> u64 {
    state(|recorder: &mut Recorder| recorder.revision)
}

pub fn load(task: &str) -> Result<Turn> {
    session().project_home.load(&Turn::name(task)).map_err(|cause| Error::io("reading what the turn changed", &cause))
}

fn store(task: &str, turn: &Turn) -> Result<()> {
    state(|recorder: &mut Recorder| recorder.revision += 1);
    session()
        .project_home
        .store(&Turn::name(task), turn)
        .map_err(|cause| Error::io("noting what the turn changed", &cause))
}

fn warn<T>(result: Result<T>) -> Option<T> {
    result.map_err(|error| engine::toast(&format!("This turn cannot be reverted in full: {}", error.message))).ok()
}

/// Whether it changes things without naming them.
pub fn is_walk(action: &Action) -> bool {
    matches!(action, Action::Editor(Editor::Undo(_) | Editor::Redo(_)))
}

/// Runs `call`, as a part of the newest turn if it is the chat's.
pub async fn record(is_chats: bool, is_walk: bool, call: impl Future<Output = Response>) -> Response {
    let Some(task) = is_chats.then(|| state(|recorder: &mut Recorder| recorder.task.clone())).flatten() else {
        return call.await;
    };
    let (mut call, mut watch) = (pin!(call), Watch::default());
    if is_walk {
        let known = load(&task).unwrap_or_default().files.into_keys().chain(tabs::current().map(|scene| scene.path()));
        let paths = known.filter_map(|path| session().project.resolve(&path).ok());
        watch.before = paths.filter_map(|path| Some((path.clone(), version(&path).ok()?))).collect();
    }
    poll_fn(|context| {
        state(|recorder: &mut Recorder| recorder.call = Some(std::mem::take(&mut watch)));
        let polled = call.as_mut().poll(context);
        watch = state(|recorder: &mut Recorder| recorder.call.take()).unwrap_or_default();
        // What comes after the commit may take frames, in which the person can act.
        if polled.is_ready() || watch.has_committed {
            warn(settle(&task, std::mem::take(&mut watch)));
        }
        polled
    })
    .await
}

/// Call it before a file, or the editor's copy of one, is changed.
pub fn before_change_of(path: &ResPath) {
    let is_news =
        state(|recorder: &mut Recorder| recorder.call.as_ref().is_some_and(|call| !call.before.contains_key(path)));
    if let Some(before) = (is_news && !path.file().is_dir()).then(|| warn(version(path))).flatten() {
        state(|recorder: &mut Recorder| recorder.call.as_mut().map(|call| call.before.insert(path.clone(), before)));
    }
}

pub fn before_change_of_scene(scene: &scenes::Scene) {
    if state(|recorder: &mut Recorder| recorder.call.is_some()) {
        session().project.resolve(&scene.path()).iter().for_each(before_change_of);
    }
}

/// Called by the journal for each batch that goes into the history.
pub fn committed(changes: &[Change]) {
    state(|recorder: &mut Recorder| {
        let Some(call) = &mut recorder.call else { return };
        call.has_committed = true;
        for change in changes {
            match change {
                Change::Relocation(moved) => call.moves.push((moved.from.to_string(), moved.to.to_string())),
                // Godot writes what it extracts from an import without asking.
                Change::File(file) if file.before.is_none() => _ = call.before.entry(file.path.clone()).or_default(),
                _ => {}
            }
        }
    });
}

/// A hosted agent says that it will write `path` itself.
pub fn announce(path: &ResPath) {
    if let Ok(before) = version(path) {
        state(|recorder: &mut Recorder| recorder.announced.insert(path.clone(), before));
    }
}

/// It says that it has.
pub fn confirm(path: &ResPath) {
    let known = state(|recorder: &mut Recorder| recorder.task.clone().zip(recorder.announced.remove(path)));
    if let Some((task, before)) = known {
        warn(settle(&task, Watch { before: [(path.clone(), before)].into(), ..Watch::default() }));
    }
}

fn settle(task: &str, watch: Watch) -> Result<()> {
    let mut changed = Vec::new();
    for (path, before) in watch.before {
        let mut after = version(&path)?;
        // A tab shows the old file until it is reloaded.
        if after.unsaved.is_none() && after.disk != before.disk && after.fingerprint.is_some() {
            after.fingerprint = path.read().ok().and_then(|bytes| fingerprint_of(&bytes));
        }
        if after.disk != before.disk || !after.looks_like(&before) {
            changed.push((path, before, after));
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    let mut turn = load(task)?;
    changed.sort_by_key(|(path, ..)| path.is_companion());
    for (path, before, after) in changed {
        // The import settings of a file that the turn made come and go with it.
        let owner = path.as_str().strip_suffix(".import").and_then(|owner| turn.files.get_mut(owner));
        match owner.filter(|owner| owner.before.disk.is_none()) {
            Some(owner) => owner.after.companions.extend(after.disk.map(|hash| ("import".into(), hash))),
            None => turn.record(path.as_str(), before, after),
        }
    }
    turn.moves.extend(watch.moves);
    store(task, &turn)
}

fn is_resource(path: &ResPath) -> bool {
    matches!(path.extension().as_str(), "tres" | "res" | "material" | "theme")
}

/// A name beside `path` under which its content is read and written as text.
fn as_text(path: &ResPath) -> ResPath {
    match path.extension().as_str() {
        "tscn" | "tres" => path.clone(),
        _ => path.companion(if path.is_scene() { "tscn" } else { "tres" }),
    }
}

fn fingerprint_of(bytes: &[u8]) -> Option<String> {
    str::from_utf8(bytes).ok().map(fingerprint)
}

/// The file as it now is, with its contents kept.
fn version(path: &ResPath) -> Result<Version> {
    let keep = |bytes: &[u8]| session().checkpoints.keep_unlisted(bytes);
    let on_disk = path.read_if_exists()?;
    let mut version = Version { disk: on_disk.as_deref().map(keep).transpose()?, ..Version::default() };
    let Some(on_disk) = on_disk else { return Ok(version) };
    for extension in ["uid", "import"] {
        if let Some(bytes) = path.companion(extension).read_if_exists()? {
            version.companions.insert(extension.into(), keep(&bytes)?);
        }
    }
    let cached = is_resource(path).then(|| load::cached(path.as_str())).flatten();
    let held: Option<Gd<Resource>> = match tabs::find(path.as_str()) {
        Some(scene) => Some(load::pack(&scene.root)?.upcast()),
        None => cached.clone(),
    };
    if let Some(held) = held {
        let text = load::to_bytes(&held, &as_text(path))?;
        version.fingerprint = fingerprint_of(&text);
        let is_unsaved = scenes::has_unsaved(path)? || cached.as_ref().is_some_and(unsaved::is_flagged);
        version.unsaved = is_unsaved.then(|| keep(&text)).transpose()?;
    } else if path.is_scene() || is_resource(path) {
        version.fingerprint = fingerprint_of(&on_disk);
    }
    Ok(version)
}
