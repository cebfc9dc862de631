//! Showing what a batch changed, in the editor itself.

use std::rc::Rc;

use godot::prelude::*;

use super::activity::Part;
use crate::activity::Activity;
use crate::activity::touched::{How, Touched, TouchedNode};
use crate::engine::{self, editor};
use crate::scenes::{Scene, tabs};
use crate::serve::tasks;
use crate::session::{self, state};
use crate::{files, person};

/// Selects the nodes of `part`, between two calls.
pub fn select(touched: Rc<Touched>, part: Part) {
    tasks::spawn_aside(tasks::in_turn(async move {
        let nodes = match part {
            Part::Whole => &touched.nodes[..],
            Part::Node(index) => touched.nodes.get(index..=index).unwrap_or_default(),
            Part::File(_) => &[],
        };
        let Some(label) = touched.scene.as_deref().filter(|_| !nodes.is_empty()) else { return };
        tabs::settle().await;
        if tabs::labelled(label).is_none() && files::load::scene(label).is_ok() {
            editor().open_scene_from_path(label);
            tabs::mark_switched();
        }
        match tabs::labelled(label).map(|scene| tabs::switch_to(&scene)) {
            Some(Ok(scene)) => select_in(&scene, nodes),
            _ => engine::toast(&format!("{label} cannot be opened.")),
        }
    }));
}

fn select_in(scene: &Scene, nodes: &[TouchedNode]) {
    let find = |node: &TouchedNode| match Gd::<Node>::try_from_instance_id(node.id) {
        Ok(node) => Some(node).filter(|node| scene.contains(node)),
        Err(_) if node.how == How::Removed => None,
        Err(_) => scene.descend(&scene.root, &node.named.as_ref()?.0),
    };
    let found: Vec<_> = nodes.iter().filter_map(find).collect();
    if !found.is_empty() {
        let mut selection = engine::selection();
        selection.clear();
        found.iter().for_each(|node| selection.add_node(node));
    }
}

/// With the setting on, shows the newest edit.
pub fn update() {
    let Some(touched) = state(|activity: &mut Activity| activity.unrevealed.take()) else { return };
    if !session::settings().reveal || person::busy().is_some() {
        return;
    }
    match touched.files.first() {
        Some(file) if touched.nodes.is_empty() => editor().select_file(&file.path),
        _ => select(touched, Part::Whole),
    }
}
