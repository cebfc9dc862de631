//! Open scenes whose files change under them.

use std::collections::HashMap;

use catalog::tools::editor::Side;
use catalog::{Result, bail};
use godot::classes::PackedScene;
use godot::prelude::*;
use project::{ResPath, Stamp};

use super::{Scene, rebuild, tabs};
use crate::engine::{editor, internals};
use crate::files::{load, outside, refresh};
use crate::session::{self, note, session, state};

/// An open scene's file, as it was when the tab last agreed with it.
struct Tracked {
    path: ResPath,
    stamp: Option<Stamp>,
    hash: String,
    /// The scene that it inherits.
    base: Option<Option<String>>,
    /// Why calls cannot use the scene until someone chooses a side.
    conflict: Option<catalog::Error>,
}

#[derive(Default)]
struct OpenScenes(HashMap<String, Tracked>);

pub fn start() -> Result<()> {
    session::subscribe(internals::editor_node()?, "scene_changed", |_| track_open_scenes());
    session::subscribe(internals::editor_node()?, "scene_closed", |arguments| {
        state(|open: &mut OpenScenes| arguments.first().and_then(|path| open.0.remove(&path.to_string())));
    });
    Ok(())
}

fn hash_of(path: &ResPath) -> String {
    path.read().map(|bytes| project::hash(&bytes)).unwrap_or_default()
}

/// Starts to follow the files of the tabs that are new.
pub fn track_open_scenes() {
    let paths: Vec<_> = tabs::open().iter().map(Scene::path).collect();
    let new: Vec<_> = state(|open: &mut OpenScenes| {
        open.0.retain(|path, _| paths.contains(path));
        paths.iter().filter(|path| !path.is_empty() && !open.0.contains_key(*path)).collect()
    });
    new.into_iter().filter_map(|path| session().project.resolve(path).ok()).for_each(|path| mark_in_step(&path));
}

/// Records that the tab of `path`, if it has one, has seen the file as it now is.
pub fn mark_in_step(path: &ResPath) {
    if tabs::is_open(path.as_str()) {
        let tracked =
            Tracked { path: path.clone(), stamp: path.stamp(), hash: hash_of(path), base: None, conflict: None };
        state(|open: &mut OpenScenes| open.0.insert(path.to_string(), tracked));
    }
}

/// The path of the scene that `scene` inherits. A node does not tell, so its file has to.
pub fn base_of(scene: &Scene) -> Option<String> {
    let path = scene.path();
    state(|open: &mut OpenScenes| open.0.get(&path)?.base.clone()).unwrap_or_else(|| {
        let base = base_in_file(&path);
        state(|open: &mut OpenScenes| open.0.get_mut(&path).map(|tracked| tracked.base = Some(base.clone())));
        base
    })
}

pub fn base_in_file(path: &str) -> Option<String> {
    let mut loader = godot::classes::ResourceLoader::singleton();
    let scene = loader.exists(path).then(|| loader.load(path))??.try_cast::<PackedScene>().ok()?;
    Some(scene.get_state()?.get_base_scene_state()?.get_path().into())
}

pub fn require_in_step(scene: &Scene) -> Result<()> {
    state(|open: &mut OpenScenes| open.0.get(&scene.path())?.conflict.clone()).map_or(Ok(()), Err)
}

pub fn conflicts() -> Vec<String> {
    state(|open: &mut OpenScenes| {
        open.0.iter().filter(|(_, it)| it.conflict.is_some()).map(|(path, _)| path.clone()).collect()
    })
}

/// Reloads the clean scenes that changed on disk, and marks the others as in conflict.
pub async fn catch_up() -> Result<()> {
    let suspects: Vec<_> = state(|open: &mut OpenScenes| {
        let changed = open.0.values_mut().filter(|it| it.conflict.is_some() || it.stamp != it.path.stamp());
        changed.map(|it| (it.path.clone(), it.hash.clone())).collect()
    });
    for (path, hash) in suspects {
        let Some(scene) = tabs::find(path.as_str()) else { continue };
        if !path.exists() {
            note(format!("{path} is gone from the disk. Its tab is still open, and saving it writes the file again."));
        }
        if !path.exists() || hash_of(&path) == hash {
            mark_in_step(&path);
            continue;
        }
        let conflict = match tabs::is_dirty(&scene)? {
            true => Some(outside::conflict_error(path.as_str())),
            false => load::from_bytes(&path, &path.read()?).err().map(|cause| {
                catalog::error!(UnsavedChanges, "{} after a change on disk; mend the file, or go on with the editor's version: editor open with \"keep\": \"editor\"", cause.message)
            }),
        };
        match conflict {
            Some(conflict) => drop(state(|open: &mut OpenScenes| {
                open.0.get_mut(path.as_str()).map(|it| it.conflict = Some(conflict))
            })),
            None => {
                reload(&path).await?;
                note(format!("{path} changed on disk and was reloaded; its undo history is gone."));
            }
        }
    }
    Ok(())
}

/// Makes the tab show its file, whatever it holds.
pub async fn reload(path: &ResPath) -> Result<()> {
    tabs::settle().await;
    outside::notice(path)?;
    let _visit = tabs::Visit::begin();
    let old = tabs::find(path.as_str());
    editor().reload_scene_from_path(path.as_str());
    tabs::mark_switched();
    if old.is_some_and(|old| old.root.is_instance_valid()) {
        bail!(EditorBusy, "Godot did not reload {path}; call again");
    }
    mark_in_step(path);
    Ok(())
}

/// Settles a scene or resource that changed on both sides, and says where the other side went.
pub async fn settle(path: &ResPath, keep: Side) -> Result<String> {
    let scene = tabs::find(path.as_str());
    if !conflicts().contains(&path.to_string()) && !outside::conflicts().contains(path) {
        bail!(BadRequest, "{path} has not changed on both sides, so there is nothing to choose; leave out \"keep\"");
    }
    let held = match &scene {
        Some(scene) => Some(load::pack(&scene.root)?.upcast()),
        None => load::cached(path.as_str()),
    };
    let (other, bytes) = match (keep, held) {
        (Side::Disk, Some(held)) => ("editor", load::to_bytes(&held, path)?),
        _ => ("disk", path.read()?),
    };
    if keep == Side::Disk {
        load::from_bytes(path, &path.read()?)?;
    }
    let checkpoint = session().checkpoints.keep(path.as_str(), &bytes)?;
    match (keep, scene) {
        (Side::Disk, Some(_)) => reload(path).await?,
        (Side::Disk, None) => refresh::refresh(std::slice::from_ref(path))?,
        (Side::Editor, scene) => {
            outside::mark_known(path);
            mark_in_step(path);
            if let Some(scene) = scene {
                let _visit = tabs::Visit::begin();
                tabs::switch_to(&scene)?;
                editor().mark_scene_as_unsaved();
            }
        }
    }
    rebuild::finish()?;
    Ok(format!("The {other}'s version of {path} is kept as checkpoint {checkpoint}."))
}
