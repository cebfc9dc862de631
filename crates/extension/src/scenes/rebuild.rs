//! Open scenes that instance or inherit one that changed.
//!
//! A scene stores only how its instances differ from their files. Once such a file is reloaded, the old
//! values in the open scene would pass for overrides. So the scene is packed first and made anew afterwards.

use catalog::Result;
use godot::classes::PackedScene;
use godot::classes::packed_scene::GenEditState;
use godot::prelude::*;

use super::{Scene, tabs};
use crate::engine::{self, editor, internals};
use crate::files::load;
use crate::journal::history;
use crate::session::{note, state};

#[derive(Default)]
struct Stale(Vec<(Scene, Gd<PackedScene>)>);

pub fn history_gone(scene: &str) -> String {
    format!("{scene} was refreshed, since a scene inside it changed; its undo history is gone.")
}

pub fn has_dependants(path: &str) -> bool {
    tabs::open().iter().any(|scene| scene.depends_on(path))
}

/// Call it before the editor's copy of the scene at `path` changes, and [`finish`] when tabs may be switched.
pub fn before_change_of(path: &str) -> Result<()> {
    for scene in tabs::open().into_iter().filter(|scene| scene.depends_on(path)) {
        if !state(|stale: &mut Stale| stale.0.iter().any(|(known, _)| *known == scene)) {
            let packed = load::pack(&scene.root)?;
            state(|stale: &mut Stale| stale.0.push((scene, packed)));
        }
    }
    Ok(())
}

/// For a change that was rolled back.
pub fn cancel() {
    state(|stale: &mut Stale| stale.0.clear());
}

pub fn finish() -> Result<()> {
    let stale = state(|stale: &mut Stale| std::mem::take(&mut stale.0));
    if stale.is_empty() {
        return Ok(());
    }
    // Switching tabs can make Godot replace a root, so the scenes are told apart by their names.
    let stale: Vec<_> = stale
        .into_iter()
        .filter(|(scene, _)| scene.root.is_instance_valid())
        .map(|(scene, packed)| (scene.label(), packed))
        .collect();
    let _visit = tabs::Visit::begin();
    for (label, packed) in stale {
        let Some(scene) = tabs::labelled(&label) else { continue };
        let was_dirty = tabs::is_dirty(&scene)?;
        replace_content(&tabs::switch_to(&scene)?, &packed, was_dirty)?;
        note(history_gone(&label));
    }
    Ok(())
}

/// Makes the current tab show `packed`, with the same nodes selected and no history.
pub fn replace_content(scene: &Scene, packed: &Gd<PackedScene>, is_unsaved: bool) -> Result<()> {
    let mut root = tabs::instantiate(packed, GenEditState::MAIN)?;
    root.set_scene_file_path(&scene.path());
    let mut selection = engine::selection();
    let selected: Vec<_> = selection
        .get_selected_nodes()
        .iter_shared()
        .filter(|node| scene.contains(node))
        .map(|node| scene.path_of(&node))
        .collect();
    selection.clear();
    let mut manager = history::manager();
    let id = manager.get_object_history_id(&scene.root);
    internals::set_scene_root(&root)?;
    manager.clear_history_ex().id(id).increase_version(false).done();
    // A tab switch may have left deferred work that names it.
    scene.root.clone().queue_free();
    for node in selected.iter().filter_map(|path| root.get_node_or_null(path)) {
        selection.add_node(&node);
    }
    if is_unsaved {
        editor().mark_scene_as_unsaved();
    }
    Ok(())
}
