//! Scenes in the editor: finding their nodes, their tabs, saving them and keeping them in step with the disk.

pub mod actions;
pub mod disk;
pub mod rebuild;
pub mod recovery;
pub mod save;
mod scene;
pub mod shield;
pub mod tabs;

use std::collections::HashSet;

use catalog::{Result, list_some};
use godot::classes::Resource;
use godot::prelude::*;
use project::ResPath;

pub use self::scene::Scene;
use crate::engine::{self, buffers};
use crate::files::load;
use crate::journal::unsaved;
use crate::values::{self, properties};

/// The sentence that ends a reply: what is saved and what is not.
pub fn saved_or_not(scene: Option<&Scene>) -> Result<String> {
    let dirty = scene.map(tabs::is_dirty).transpose()? == Some(true);
    Ok(describe_unsaved(scene, dirty))
}

/// [`saved_or_not`] for a caller that knows whether the scene is dirty.
pub fn describe_unsaved(scene: Option<&Scene>, dirty: bool) -> String {
    let unsaved: Vec<_> = scene.filter(|_| dirty).map(Scene::label).into_iter().chain(unsaved::paths()).collect();
    match (unsaved.is_empty(), scene) {
        (false, _) => format!("Unsaved: {}", list_some(unsaved, 8)),
        (true, Some(scene)) => format!("{} is as saved.", scene.label()),
        (true, None) => "Saved.".into(),
    }
}

/// Everything that closing the editor would lose, as far as it can be known.
pub fn all_unsaved() -> Result<Vec<String>> {
    let scenes = tabs::dirty()?.into_iter().map(|scene| scene.label());
    let texts = buffers::all()?.into_iter().filter(buffers::Buffer::is_unsaved).map(|buffer| buffer.path);
    Ok(scenes.chain(unsaved::paths()).chain(shield::held_back_paths()).chain(texts).collect())
}

/// The files that saving every changed scene, and each resource that the AI changed, would write.
pub fn unsaved_files() -> Result<Vec<(ResPath, Vec<u8>)>> {
    let scenes = tabs::dirty()?.into_iter().filter(|scene| !scene.path().is_empty());
    let scenes = scenes.map(|scene| Ok((scene.path(), load::pack(&scene.root)?.upcast::<Resource>())));
    let resources = unsaved::resources().into_iter().map(|resource| Ok((resource.get_path().to_string(), resource)));
    let as_file = |held: Result<(String, Gd<Resource>)>| {
        let (path, resource) = held?;
        let path = crate::session::session().project.resolve(&path)?;
        Ok((path.clone(), load::to_bytes(&resource, &path)?))
    };
    scenes.chain(resources).map(as_file).collect()
}

/// Whether the editor holds changes to this scene or resource that its file lacks.
pub fn has_unsaved(path: &ResPath) -> Result<bool> {
    let is_dirty_scene = tabs::find(path.as_str()).map(|scene| tabs::is_dirty(&scene)).transpose()? == Some(true);
    Ok(is_dirty_scene
        || unsaved::paths().into_iter().chain(shield::held_back_paths()).any(|unsaved| unsaved == path.as_str()))
}

/// The open scenes and unsaved resources that use `path`, as they stand.
pub fn open_users_of(path: &ResPath) -> Vec<String> {
    let Some(target) = load::cached(path.as_str()) else {
        return tabs::open().iter().filter(|scene| scene.depends_on(path.as_str())).map(Scene::label).collect();
    };
    let scene_uses = |scene: &&Scene| {
        let (nodes, mut seen) = (engine::branch(&scene.root), HashSet::new());
        scene.depends_on(path.as_str()) || nodes.into_iter().any(|node| holds(&node.upcast(), &target, &mut seen))
    };
    let resources = unsaved::resources()
        .into_iter()
        .filter(|it| *it != target && holds(&it.clone().upcast(), &target, &mut HashSet::new()));
    tabs::open().iter().filter(scene_uses).map(Scene::label).chain(resources.map(|it| it.get_path().into())).collect()
}

fn holds(object: &Gd<Object>, target: &Gd<Resource>, seen: &mut HashSet<InstanceId>) -> bool {
    fn leads_to(value: &Variant, target: &Gd<Resource>, seen: &mut HashSet<InstanceId>) -> bool {
        match value.get_type() {
            VariantType::OBJECT => engine::object::<Resource>(value).is_some_and(|resource| {
                resource == *target
                    || (resource.is_built_in()
                        && seen.insert(resource.instance_id())
                        && holds(&resource.upcast(), target, seen))
            }),
            VariantType::ARRAY => {
                values::items(value).unwrap_or_default().iter().any(|item| leads_to(item, target, seen))
            }
            VariantType::DICTIONARY => {
                values::entries(value).unwrap_or_default().iter().any(|(_, item)| leads_to(item, target, seen))
            }
            _ => false,
        }
    }
    if target.is_class("Script")
        && object
            .clone()
            .try_cast::<Node>()
            .is_ok_and(|node| node.get_script().is_none() && node.get_meta_list().is_empty())
    {
        return false;
    }
    properties::snapshot(object).iter().any(|(_, value)| leads_to(value, target, seen))
}
