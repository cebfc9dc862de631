//! Which resource files the AI has changed in the editor and not yet saved.

use std::collections::HashMap;

use godot::classes::Resource;
use godot::prelude::*;

use super::walk::Direction;
use crate::engine::editor;
use crate::session::state;

/// Each change gives a resource a new version, and its undo the old one back.
struct Versions {
    resource: Gd<Resource>,
    current: u64,
    saved: u64,
}

#[derive(Default)]
struct Tracked {
    resources: HashMap<InstanceId, Versions>,
    last_version: u64,
}

pub struct Touch {
    pub resource: Gd<Resource>,
    before: u64,
    after: u64,
    was_flagged: bool,
    pub is_rollback: bool,
}

impl Touch {
    /// Call it before the change.
    pub fn new(resource: &Gd<Resource>) -> Self {
        crate::game::live::touch_resource(resource);
        let (before, after) = state(|tracked: &mut Tracked| {
            tracked.last_version += 1;
            let new = || Versions { resource: resource.clone(), current: 0, saved: 0 };
            let versions = tracked.resources.entry(resource.instance_id()).or_insert_with(new);
            (std::mem::replace(&mut versions.current, tracked.last_version), tracked.last_version)
        });
        let touch =
            Self { resource: resource.clone(), before, after, was_flagged: is_flagged(resource), is_rollback: false };
        flag(resource);
        touch
    }

    pub(super) fn replay(&self, direction: Direction) {
        crate::game::live::touch_resource(&self.resource);
        let version = direction.ends(self.before, self.after).1;
        state(|tracked: &mut Tracked| {
            tracked.resources.get_mut(&self.resource.instance_id()).map(|it| it.current = version)
        });
        match self.is_rollback && !self.was_flagged {
            true => unflag(&self.resource),
            false => flag(&self.resource),
        }
    }
}

/// Makes the person's next save write it.
pub fn flag(resource: &Gd<Resource>) {
    // Any property that is set by name raises the engine's flag.
    resource.clone().set("resource_local_to_scene", &resource.is_local_to_scene().to_variant());
}

/// Godot 4.5 has no way to, and then saves it needlessly.
pub fn unflag(resource: &Gd<Resource>) {
    let _ = editor().try_call("set_object_edited", vslice![resource.clone(), false]);
}

/// Whether anyone has changed it since it was loaded or saved. Godot 4.5 cannot tell.
pub fn is_flagged(resource: &Gd<Resource>) -> bool {
    editor().try_call("is_object_edited", &[resource.to_variant()]).is_ok_and(|edited| edited.booleanize())
}

/// In the order of their paths. One whose file an undo has taken away is left out.
pub fn resources() -> Vec<Gd<Resource>> {
    let mut unsaved: Vec<_> = state(|tracked: &mut Tracked| {
        tracked.resources.values().filter(|it| it.current != it.saved).map(|it| it.resource.clone()).collect()
    });
    unsaved.retain(|resource| godot::classes::FileAccess::file_exists(&resource.get_path()));
    unsaved.sort_by_key(|resource| resource.get_path().to_string());
    unsaved
}

pub fn paths() -> Vec<String> {
    resources().iter().map(|resource| resource.get_path().into()).collect()
}

/// Records that the file at `path` and the editor agree.
pub fn mark_saved(path: &str) {
    state(|tracked: &mut Tracked| {
        for versions in tracked.resources.values_mut().filter(|it| it.resource.get_path() == path) {
            versions.saved = versions.current;
        }
    });
}
