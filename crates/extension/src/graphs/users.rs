//! What depends on a graph and does not follow its changes: AnimationTrees' parameters, and the editor's panels.

use godot::classes::{AnimationTree, Resource};
use godot::prelude::*;

use crate::engine::{field, graph_editors};
use crate::journal::Journal;
use crate::values::properties;

/// The objects that listen to a signal of `graph`.
fn listeners(graph: &Gd<Resource>, signal: &str) -> Vec<Gd<Object>> {
    let connections = if graph.has_signal(signal) { graph.get_signal_connection_list(signal) } else { Array::new() };
    connections.iter_shared().filter_map(|it| field(&it, "callable").try_to::<Callable>().ok()?.object()).collect()
}

fn trees(graph: &Gd<Resource>) -> Vec<Gd<Object>> {
    listeners(graph, "tree_changed").into_iter().filter(|it| it.clone().try_cast::<AnimationTree>().is_ok()).collect()
}

/// An undo step calls it before and after it changes the graph.
#[derive(GodotClass)]
#[class(tool, no_init, internal, base = RefCounted)]
struct EstragonGraphUsers {
    graph: Gd<Resource>,
}

#[godot_api]
impl EstragonGraphUsers {
    #[func]
    fn refresh(&self) {
        // A tree logs an error when a node leaves a graph that it has not listed yet.
        trees(&self.graph).iter().for_each(|tree| drop(tree.get_property_list()));
        graph_editors::redraw(listeners(&self.graph, "changed"));
    }
}

/// Runs `work`, which changes `graph`. A tree forgets the parameters of a node that is taken out, and of all whose
/// names start alike, so those that still exist get their values back.
pub fn keeping<'a, R>(edited: &mut super::edit::Edited<'a>, work: impl FnOnce(&mut super::edit::Edited<'a>) -> R) -> R {
    let graph = edited.resource.clone();
    let users = Gd::from_object(EstragonGraphUsers { graph: graph.clone() });
    let refresh = |journal: &mut Journal| journal.call(&users, ("refresh", &[]), ("refresh", &[]));
    let parameters = |tree: &Gd<Object>| {
        let mut stored = properties::snapshot(tree);
        stored.retain(|(name, _)| name.begins_with("parameters/"));
        stored
    };
    let before: Vec<_> = trees(&graph).into_iter().map(|tree| (parameters(&tree), tree)).collect();
    // Recorded before the work, so that undo puts them back after it.
    for (values, tree) in &before {
        values.iter().for_each(|(name, value)| edited.assigner.journal.set(tree, name, value));
    }
    refresh(edited.assigner.journal);
    let result = work(edited);
    refresh(edited.assigner.journal);
    for (values, tree) in before {
        let now = parameters(&tree);
        let is_lost = |(name, old): &&(StringName, Variant)| {
            now.iter().any(|it| it.0 == *name && it.1 != *old && it.1.get_type() == old.get_type())
        };
        values.iter().filter(is_lost).for_each(|(name, old)| edited.assigner.journal.set(&tree, name, old));
    }
    result
}
