//! Which scene a call means, and bringing it to the front for as long as the call needs it there.

use catalog::{Result, bail, error};
use godot::classes::packed_scene::GenEditState;
use godot::prelude::*;

use super::{Scene, disk};
use crate::engine::{self, editor, internals, log};
use crate::files::load;
use crate::person;
use crate::serve::tasks;
use crate::session::{note, state};

/// Tells a tab again later. A scene can get another path, and it can get another root, but not both at once.
#[derive(Clone)]
struct Tab {
    label: String,
    root: InstanceId,
}

impl Tab {
    fn in_front() -> Option<Self> {
        current().map(|scene| Self { label: scene.label(), root: scene.root.instance_id() })
    }

    fn shows(&self, scene: &Scene) -> bool {
        self.root == scene.root.instance_id() || self.label == scene.label()
    }
}

#[derive(Default)]
struct Tabs {
    /// The scene that was in front when a client last heard of it.
    last_seen: Option<Tab>,
    /// The frame of the last switch. Godot ignores requests to open or reload until it has finished one.
    switched: Option<u64>,
    /// The root that it went to.
    switched_to: Option<InstanceId>,
}

pub fn open() -> Vec<Scene> {
    editor().get_open_scene_roots().iter_shared().map(|root| Scene { root }).collect()
}

pub fn current() -> Option<Scene> {
    editor().get_edited_scene_root().map(|root| Scene { root })
}

pub fn find(path: &str) -> Option<Scene> {
    open().into_iter().find(|scene| scene.path() == path)
}

/// Like [`find`], and also for a scene that has no file.
pub fn labelled(label: &str) -> Option<Scene> {
    open().into_iter().find(|scene| scene.label() == label)
}

pub fn is_open(path: &str) -> bool {
    find(path).is_some()
}

pub fn dirty() -> Result<Vec<Scene>> {
    let tabs = internals::scene_tabs()?;
    Ok(open()
        .into_iter()
        .zip(tabs)
        .filter(|(scene, (_, dirty))| *dirty || scene.path().is_empty())
        .map(|(scene, _)| scene)
        .collect())
}

pub fn is_dirty(scene: &Scene) -> Result<bool> {
    Ok(dirty()?.contains(scene))
}

/// Records that the client knows which scene is in front.
pub fn mark_seen() {
    state(|tabs: &mut Tabs| tabs.last_seen = Tab::in_front());
}

/// The scene in front. A change is refused if the person has switched tabs since the client last looked.
fn default_scene(is_change: bool) -> Result<Scene> {
    let scene = current()
        .ok_or_else(|| error!(NotFound, "no scene is open; pass \"scene\", or call editor open or editor new"))?;
    let label = scene.label();
    let last_seen = state(|tabs: &mut Tabs| tabs.last_seen.clone());
    match last_seen.filter(|last| !last.shows(&scene)).map(|last| last.label) {
        Some(last) if is_change => {
            bail!(
                BadRequest,
                "the person has switched from {last} to {label} since your last call; pass \"scene\" to say which you mean"
            )
        }
        Some(last) => note(format!("The person has switched from {last} to {label}.")),
        None => {}
    }
    mark_seen();
    Ok(scene)
}

/// The open scene that a call's `scene` names, or else the path of a closed one.
fn named(given: Option<&str>, is_change: bool) -> Result<std::result::Result<Scene, String>> {
    let scene = match given.filter(|given| !given.is_empty()) {
        None => default_scene(is_change)?,
        Some(given) => match labelled(given) {
            Some(scene) => scene,
            None => {
                let path = load::existing(given)?.to_string();
                let Some(scene) = find(&path) else { return Ok(Err(path)) };
                scene
            }
        },
    };
    disk::require_in_step(&scene)?;
    Ok(Ok(scene))
}

/// The scene in front, if it is the one that a change with this `scene` would go to.
pub fn meant_in_front(given: Option<&str>) -> Option<Scene> {
    named(given, true).ok()?.ok().filter(|scene| current().as_ref() == Some(scene))
}

/// A scene to read. One that is not open is loaded for the occasion, without a tab.
pub struct Reading {
    pub scene: Scene,
    pub is_open: bool,
}

impl Drop for Reading {
    fn drop(&mut self) {
        if !self.is_open {
            self.scene.root.clone().free();
        }
    }
}

pub fn read(given: Option<&str>) -> Result<Reading> {
    Ok(match named(given, false)? {
        Ok(scene) => Reading { scene, is_open: true },
        Err(path) => Reading {
            scene: Scene { root: instantiate(&load::scene(&path)?, GenEditState::DISABLED)? },
            is_open: false,
        },
    })
}

pub fn instantiate(packed: &Gd<godot::classes::PackedScene>, edit_state: GenEditState) -> Result<Gd<Node>> {
    let cursor = log::cursor();
    let root = packed.instantiate_ex().edit_state(edit_state).done();
    root.ok_or_else(|| error!(BadRequest, "{} cannot be instantiated{}", packed.get_path(), log::said_since(cursor)))
}

/// While it lives, another tab may be in front. Dropping it brings back the person's.
pub struct Visit {
    return_to: Option<Tab>,
}

impl Visit {
    pub fn begin() -> Self {
        Self { return_to: Tab::in_front() }
    }

    /// Whether the person's tab is the one in front.
    fn is_at_home(&self) -> bool {
        self.return_to.as_ref().zip(current()).is_some_and(|(tab, scene)| tab.shows(&scene))
    }

    /// Leaves the visited tab in front.
    pub fn stay(mut self) {
        self.return_to = None;
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let away = !self.is_at_home();
        let Some(tab) = self.return_to.take() else { return mark_seen() };
        let home = away.then(|| open().into_iter().find(|scene| tab.shows(scene))).flatten();
        if let Some(Err(error)) = home.map(|scene| switch_to(&scene)) {
            note(error.message);
        }
    }
}

/// Brings a scene to the front, opening it if need be.
pub async fn visit(given: Option<&str>, is_change: bool) -> Result<(Scene, Visit)> {
    let mut target = named(given, is_change)?;
    if (is_change || target.as_ref().ok() != current().as_ref()) && person::busy().is_some() {
        person::make_way().await?;
        target = named(given, is_change)?;
    }
    if target.is_err() {
        settle().await;
    }
    let visit = Visit::begin();
    let scene = match target {
        Ok(scene) => switch_to(&scene)?,
        Err(path) => open_tab(&path)?,
    };
    Ok((scene, visit))
}

/// Brings a scene that must be open to the front; without one, stays where the person is.
pub fn visit_open(given: Option<&str>) -> Result<Visit> {
    let visit = Visit::begin();
    if given.is_some() {
        let scene = named(given, true)?.map_err(|path| error!(NotFound, "{path} is not open"))?;
        if let Some(doing) = person::busy().filter(|_| current().as_ref() != Some(&scene)) {
            return Err(person::gate::refusal(&doing));
        }
        switch_to(&scene)?;
    }
    Ok(visit)
}

/// Waits until Godot will open, reload or close a scene again.
pub async fn settle() {
    if state(|tabs: &mut Tabs| tabs.switched) == Some(tasks::frame_number()) {
        tasks::next_frame().await;
    }
}

/// Call it after anything that changes which scene is in front.
pub fn mark_switched() {
    let root = current().map(|scene| scene.root).inspect(engine::draw_polygons_once);
    let (frame, root) = (tasks::frame_number(), root.map(|root| root.instance_id()));
    state(|tabs: &mut Tabs| (tabs.switched, tabs.switched_to) = (Some(frame), root));
}

/// Call it at the end of each frame. Godot never finishes a switch to a scene whose root is replaced within the
/// same frame, and would then ignore every request to open one. Going away and back gives it one that it can finish.
pub fn complete_switch() {
    let Some(root) = state(|tabs: &mut Tabs| tabs.switched_to.take()) else { return };
    let Some(front) = current().filter(|front| front.root.instance_id() != root) else { return };
    if let Some(other) = open().into_iter().find(|scene| *scene != front) {
        let _visit = Visit::begin();
        let _ = switch_to(&other);
    }
}

fn open_tab(path: &str) -> Result<Scene> {
    if !load::existing(path)?.is_scene() {
        load::scene(path)?;
        bail!(BadRequest, "{path} is imported and cannot be edited; instance it, or inherit it with editor new");
    }
    // Godot would report a broken scene in a dialog.
    load::scene(path)?;
    let cursor = log::cursor();
    editor().open_scene_from_path(path);
    mark_switched();
    disk::track_open_scenes();
    current().filter(|scene| scene.path() == path).ok_or_else(|| {
        let said =
            engine::dialogs::dismiss().map_or_else(|| log::said_since(cursor), |text| format!(" (Godot: {text})"));
        error!(BadRequest, "Godot did not open {path}{said}")
    })
}

/// Returns the scene, which has a new root if Godot rebuilt it on the way.
pub fn switch_to(scene: &Scene) -> Result<Scene> {
    if current().as_ref() == Some(scene) {
        return Ok(scene.clone());
    }
    let label = scene.label();
    let tab =
        open().iter().position(|open| open == scene).and_then(|at| internals::scene_tabs().ok()?.get(at).copied());
    let (index, was_dirty) = tab.ok_or_else(|| error!(Internal, "{label} has no tab"))?;
    internals::switch_scene_tab(index)?;
    mark_switched();
    let now = current()
        .filter(|now| now.label() == label)
        .ok_or_else(|| error!(EditorBusy, "Godot did not switch to {label}; call again"))?;
    if !scene.root.is_instance_valid() {
        note(super::rebuild::history_gone(&label));
        // Godot takes the rebuilt scene for saved.
        if was_dirty {
            editor().mark_scene_as_unsaved();
        }
    }
    Ok(now)
}
