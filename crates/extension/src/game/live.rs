//! The live link: what the AI changes, and the undoing of it, reaches the running game.
//!
//! Nothing here knows an op. The journal only says what it is about to touch, and the game is sent how that
//! stood before and how it stands now.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use catalog::{Error, Reply, Result, list_some};
use godot::classes::{ProjectSettings, Resource};
use godot::prelude::*;
use project::ResPath;
use tempfile::TempDir;

use super::overlay::{self, Overlay};
use super::running::Game;
use super::wire::{Changes, Order, SceneChange};
use super::{options, running};
use crate::engine;
use crate::files::refresh::is_imported;
use crate::scenes::{Scene, tabs};
use crate::serve::tasks;
use crate::session::{session, state};

const PATIENCE: Duration = Duration::from_secs(5);

struct Snapshot {
    bytes: Vec<u8>,
    /// Each node's path and class.
    nodes: HashMap<InstanceId, (String, String)>,
}

#[derive(Default)]
struct Touched {
    scenes: BTreeMap<String, Result<Snapshot>>,
    resources: Vec<Gd<Resource>>,
    files: Vec<ResPath>,
    settings: BTreeSet<String>,
}

#[derive(Default)]
struct Link {
    touched: Option<Touched>,
    /// Orders that the game has not answered.
    sent: Vec<u64>,
    /// What did not reach it, or nothing if no change has been sent since the last reply.
    missed: Option<Vec<String>>,
    /// The game reads these files for as long as it runs.
    scratch: Option<TempDir>,
}

fn is_on() -> bool {
    engine::is_editor() && running().is_some() && options::load().is_ok_and(|options| options.live_link)
}

fn touch(record: impl FnOnce(&mut Touched)) {
    if is_on() {
        state(|link: &mut Link| record(link.touched.get_or_insert_default()));
    }
}

/// Call it before the scene in front changes.
pub fn before_scene() {
    let Some(scene) = is_on().then(tabs::current).flatten() else { return };
    let label = scene.label();
    if !state(|link: &mut Link| link.touched.as_ref().is_some_and(|it| it.scenes.contains_key(&label))) {
        let before = Snapshot::of(&scene);
        touch(|touched| drop(touched.scenes.insert(label, before)));
    }
}

pub fn touch_resource(resource: &Gd<Resource>) {
    touch(|touched| touched.resources.extend((!touched.resources.contains(resource)).then(|| resource.clone())));
}

pub fn touch_file(path: &ResPath) {
    touch(|touched| touched.files.extend((!touched.files.contains(path)).then(|| path.clone())));
}

pub fn touch_setting(name: &str) {
    touch(|touched| touched.settings.extend([name.to_owned()]));
}

/// A new game starts from how things stand.
pub fn reset() {
    state(std::mem::take::<Link>);
}

impl Snapshot {
    fn of(scene: &Scene) -> Result<Self> {
        let describe = |node: Gd<Node>| (node.instance_id(), (scene.path_of(&node), node.get_class().to_string()));
        Ok(Self {
            bytes: overlay::scene_bytes(scene)?,
            nodes: engine::branch(&scene.root).into_iter().map(describe).collect(),
        })
    }

    /// The old and the new path of each node that both have. Godot makes all nodes anew when it rebuilds a scene.
    fn kept(&self, now: &Self) -> Vec<(String, String)> {
        let new: HashSet<_> =
            now.nodes.iter().filter(|(id, _)| !self.nodes.contains_key(id)).map(|(_, it)| it).collect();
        let successor = |(id, old)| Some((old, now.nodes.get(id).or_else(|| new.get(old).copied())?));
        self.nodes
            .iter()
            .filter_map(successor)
            .map(|(old, new): (&(String, String), _)| (old.0.clone(), new.0.clone()))
            .collect()
    }
}

/// Sends what has been touched, and takes in the game's answers. Called each frame.
pub fn tend(game: &Game) {
    let mut missed = Vec::new();
    let sent = state(|link: &mut Link| link.touched.take()).and_then(|touched| {
        let changes = gather(touched).inspect_err(|error| missed.push(error.message.clone())).ok()?;
        (changes != Changes::default()).then(|| game.send(Order::Change(changes)))
    });
    state(|link: &mut Link| {
        link.sent.extend(sent);
        link.sent.retain(|id| {
            let answer = game.take_answer(*id).map(|answer| answer.map_or_else(|it| it.message, |it| it.text));
            missed.extend(answer.iter().flat_map(|text| text.lines()).map(String::from));
            answer.is_none()
        });
        if sent.is_some() || !missed.is_empty() {
            link.missed.get_or_insert_default().extend(missed);
        }
    });
}

fn gather(touched: Touched) -> Result<Changes> {
    let io = |cause| Error::io("the live link's files", &cause);
    let dir = state(|link: &mut Link| {
        if link.scratch.is_none() {
            link.scratch = Some(tempfile::Builder::new().prefix("estragon-live-").tempdir()?);
        }
        Ok(link.scratch.as_ref().map(|dir| dir.path().to_owned()).unwrap_or_default())
    });
    let dir = dir.map_err(io)?;
    let store = |like: &str, bytes: &[u8]| -> Result<PathBuf> {
        let suffix = format!(".{}", like.rsplit('.').next().unwrap_or_default());
        let file = tempfile::Builder::new().suffix(&suffix).disable_cleanup(true).tempfile_in(&dir).map_err(io)?;
        std::fs::write(&file, bytes).map(|()| file.path().to_owned()).map_err(io)
    };
    let mut changes = Changes::default();
    for (label, before) in touched.scenes {
        let Some(scene) = tabs::labelled(&label) else { continue };
        let (before, now, path) = (before?, Snapshot::of(&scene)?, overlay::path_of(&scene));
        if before.bytes != now.bytes {
            let [old, new] = [store(&path, &before.bytes)?, store(&path, &now.bytes)?];
            changes.scenes.push(SceneChange { path, old, new, kept: before.kept(&now) });
        }
    }
    for resource in touched.resources.iter().filter(|resource| !resource.is_built_in()) {
        let path = session().project.resolve(&resource.get_path().to_string())?;
        changes.resources.push((path.to_string(), store(path.as_str(), &overlay::bytes_of(resource, &path)?)?));
    }
    let files = touched.files.iter().filter(|path| path.exists() && !path.is_companion());
    changes.files = files.clone().map(ToString::to_string).collect();
    let native = files.filter(|path| !is_imported(path)).map(|path| Ok((path.to_string(), path.read()?)));
    changes.pack = Overlay(native.collect::<Result<_>>()?).write(&dir)?;
    for name in touched.settings {
        let bytes = godot::global::var_to_bytes_with_objects(&ProjectSettings::singleton().get_setting(&name));
        changes.settings.push((name, BASE64_STANDARD.encode(bytes.as_slice())));
    }
    Ok(changes)
}

/// Adds to the reply of a change what became of it in the running game.
pub async fn told(mut reply: Reply) -> Reply {
    let Some(game) = running() else { return reply };
    let is_settled = || state(|link: &mut Link| link.sent.is_empty());
    let settled = tasks::until(PATIENCE, || {
        tend(&game);
        is_settled() || game.is_halted() || game.ending().is_some()
    });
    tasks::aside(settled).await;
    reply.text += &match state(|link: &mut Link| link.missed.take()) {
        None if is_on() => return reply,
        None => "\nNot in the running game: the live link is off.".into(),
        Some(_) if !is_settled() => format!("\nNot yet in the running game ({}).", game.status()),
        Some(missed) if missed.is_empty() => "\nThe running game has it too.".into(),
        Some(missed) => format!("\nNot all of it reached the running game, so run it again: {}.", list_some(missed, 5)),
    };
    reply.text += &game.news();
    reply
}
