//! Taking in what the live link sends.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use catalog::{Reply, Result, bail, error};
use godot::classes::resource_loader::CacheMode;
use godot::classes::{FileAccess, InputMap, PackedScene, ProjectSettings, Resource, ResourceLoader, Script};
use godot::global::Error as Status;
use godot::prelude::*;

use super::{graft, setup};
use crate::files::load;
use crate::game::wire::{Changes, SceneChange};
use crate::session::state;
use crate::values::properties;

#[derive(Default)]
struct Reloaded {
    /// Newer than their files, so they must stay in the cache.
    held: Vec<Gd<Resource>>,
    has_pack: bool,
}

/// Answers with a line for each thing that the game could not take.
pub fn apply(changes: &Changes) -> Reply {
    let mut missed = Vec::new();
    // An earlier pack hides the files on disk, and only loading one makes a game learn of a new class.
    let is_new_class = |path: &String| {
        path.ends_with(".gd")
            && load::cached(path).is_none()
            && FileAccess::get_file_as_string(path).contains("class_name")
    };
    let has_pack = setup().overlay.is_some() || state(|it: &mut Reloaded| it.has_pack);
    if let Some(pack) = changes.pack.as_ref().filter(|_| has_pack || changes.files.iter().any(is_new_class)) {
        ProjectSettings::singleton().load_resource_pack(&*pack.to_string_lossy());
        state(|it: &mut Reloaded| it.has_pack = true);
    }
    for (name, value) in &changes.settings {
        let value = godot::global::bytes_to_var_with_objects(&BASE64_STANDARD.decode(value).unwrap_or_default().into());
        if ProjectSettings::singleton().get_setting(name) == value {
            continue;
        }
        ProjectSettings::singleton().set_setting(name, &value);
        match name.strip_prefix("input/") {
            Some(action) => remap(action, &value),
            None => missed.push(format!("what has read {name} keeps its old value")),
        }
    }
    let files = changes.files.iter().filter(|path| changes.scenes.iter().all(|scene| scene.path != **path));
    let outcomes: Vec<_> = files
        .map(|path| file(path))
        .chain(changes.resources.iter().map(|(path, file)| fresh(file).map(|fresh| adopt(path, fresh))))
        .chain(changes.scenes.iter().map(scene))
        .collect();
    Reply::lines(missed.into_iter().chain(outcomes.into_iter().filter_map(|it| Some(it.err()?.message))))
}

/// The game's other actions stay as it may have rebound them.
fn remap(action: &str, setting: &Variant) {
    let mut map = InputMap::singleton();
    if map.has_action(action) {
        map.erase_action(action);
    }
    if let Ok(setting) = setting.try_to::<VarDictionary>() {
        let deadzone = crate::engine::field(&setting, "deadzone").try_to().unwrap_or(0.2);
        map.add_action_ex(action).deadzone(deadzone).done();
        let events = crate::values::items(&crate::engine::field(&setting, "events")).unwrap_or_default();
        for event in events.iter().filter_map(crate::engine::object::<godot::classes::InputEvent>) {
            map.action_add_event(action, &event);
        }
    }
}

fn fresh(file: &Path) -> Result<Gd<Resource>> {
    let loaded = ResourceLoader::singleton().load_ex(&*file.to_string_lossy()).cache_mode(CacheMode::IGNORE).done();
    loaded.ok_or_else(|| error!(BadRequest, "a changed file does not load"))
}

/// Makes `fresh` what the game has at `path`.
fn adopt(path: &str, mut fresh: Gd<Resource>) {
    match load::cached(path) {
        Some(mut cached) if cached.is_class("PackedScene") => cached.set("_bundled", &fresh.get("_bundled")),
        Some(cached) => properties::copy(&fresh, &cached),
        None => fresh.take_over_path(path),
    }
    state(|it: &mut Reloaded| it.held.extend(load::cached(path).filter(|now| !it.held.contains(now))));
}

fn file(path: &str) -> Result<()> {
    let cached = load::cached(path);
    if path.ends_with(".cs") {
        bail!(BadRequest, "{path} needs a build");
    }
    match cached.clone().map(Gd::try_cast::<Script>) {
        None => {}
        Some(Ok(mut script)) => {
            let (old, new) = (script.get_source_code(), FileAccess::get_file_as_string(path));
            script.set_source_code(&new);
            if old != new && script.reload_ex().keep_state(true).done() != Status::OK {
                bail!(BadRequest, "{path} has errors");
            }
        }
        Some(Err(mut shader)) if path.contains(".gdshader") => {
            shader.set("code", &FileAccess::get_file_as_string(path).to_variant());
        }
        Some(Err(_)) if FileAccess::file_exists(&format!("{path}.import")) => {
            ResourceLoader::singleton().load_ex(path).cache_mode(CacheMode::REPLACE).done();
        }
        Some(Err(_)) => adopt(path, fresh(Path::new(path))?),
    }
    if !graft::instances_of(path).is_empty() {
        bail!(BadRequest, "the instances of {path} stay as they are");
    }
    Ok(())
}

fn scene(change: &SceneChange) -> Result<()> {
    let new = fresh(&change.new)?;
    let instances = graft::instances_of(&change.path);
    let grafted = match instances.is_empty() {
        true => Ok(()),
        false => {
            graft::graft(&instances, &fresh(&change.old)?.cast::<PackedScene>(), &new.clone().cast(), &change.kept)
        }
    };
    adopt(&change.path, new);
    grafted.map_err(|error| error.at(&change.path))
}
