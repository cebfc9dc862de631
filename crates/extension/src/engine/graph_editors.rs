//! What Godot does not document of its graph editors.

use catalog::Result;
use godot::classes::Resource;
use godot::prelude::*;

use super::internals::{gone, of_class};
use crate::journal::Journal;

/// Each with the method that redraws it.
const ANIMATION_PANELS: [(&str, &str); 4] = [
    ("AnimationNodeStateMachineEditor", "_update_graph"),
    ("AnimationNodeBlendTreeEditor", "update_graph"),
    ("AnimationNodeBlendSpace1DEditor", "_update_space"),
    ("AnimationNodeBlendSpace2DEditor", "_update_space"),
];

/// They redraw only after their own changes. A shader has a panel of its own, which is among its `listeners`.
pub fn redraw(listeners: Vec<Gd<Object>>) {
    let shown = ANIMATION_PANELS.into_iter().filter_map(|(class, method)| {
        Some((
            of_class::<godot::classes::Control>(class).ok().filter(|panel| panel.is_visible_in_tree())?.upcast(),
            method,
        ))
    });
    let shaders = listeners.into_iter().filter(|listener| listener.is_class("VisualShaderEditor"));
    let shaders = shaders
        .flat_map(|panel| ["_update_nodes", "_update_varyings", "_update_graph"].map(|method| (panel.clone(), method)));
    for (mut panel, method) in shown.chain(shaders).filter(|(panel, method)| panel.has_method(*method)) {
        panel.call_deferred(method, &[]);
    }
}

/// Shows or hides the parts of a shader node's vector as outputs of their own.
pub fn expand_output(journal: &mut Journal, node: &Gd<Resource>, is_expanded: bool) -> Result<()> {
    let method = "_set_output_port_expanded";
    let was =
        node.clone().try_call("_is_output_port_expanded", vslice![0]).map_err(|_| gone("expanding of shader ports"))?;
    if was.booleanize() != is_expanded {
        journal.call(node, (method, vslice![0, is_expanded]), (method, vslice![0, !is_expanded]));
    }
    Ok(())
}
