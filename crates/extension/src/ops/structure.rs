//! The ops that change where nodes are: `remove`, `move` and `rename`.

use catalog::ops::{Move, Remove, Rename};
use catalog::{Result, bail, count, error};
use godot::prelude::*;

use super::batch::Batch;
use super::links::Links;
use super::{connections, names};
use crate::engine;
use crate::values;

/// An `index` among `places` siblings as the engine wants it.
pub fn place(index: Option<i32>, places: i32) -> Result<Option<i32>> {
    match index {
        Some(index) if !(-places..places).contains(&index) => {
            bail!(BadRequest, "\"index\" {index} is outside 0 to {}", places - 1)
        }
        _ => Ok(index.map(|index| index.rem_euclid(places))),
    }
}

/// A node of the scene's own, other than the root, with its parent.
pub fn below_root(batch: &Batch, path: &str, verb: &str) -> Result<(Gd<Node>, Gd<Node>)> {
    let scene = batch.scene()?;
    let node = scene.own_node(path)?;
    let parent = node
        .get_parent()
        .filter(|_| node != scene.root)
        .ok_or_else(|| error!(BadRequest, "the root cannot be {verb}"))?;
    Ok((node, parent))
}

pub fn remove(batch: &mut Batch, op: &Remove) -> Result<()> {
    let scene = batch.scene()?;
    let (node, _) = below_root(batch, &op.node, "removed")?;
    let (path, links) = (scene.path_of(&node), Links::around(batch, &node)?);
    for connection in connections::crossing(&scene, &node) {
        connection.remove(&mut batch.journal);
    }
    let below = batch.journal.detach(&node).len() - 1;
    batch.journal.discard(&node);
    links.follow(batch, |node| scene.contains(node).then(|| node.clone()))?;
    batch.say(|| {
        if below == 0 {
            format!("removed {path}")
        } else {
            format!("removed {path} and {} under it", count(below, "node"))
        }
    });
    Ok(())
}

pub fn reparent(batch: &mut Batch, op: &Move) -> Result<()> {
    let scene = batch.scene()?;
    let (node, old_parent) = below_root(batch, &op.node, "moved")?;
    if op.parent.is_none() && op.index.is_none() {
        bail!(
            BadRequest,
            "move needs \"parent\" or \"index\"; to change where a node is in the world, set its position"
        );
    }
    let parent = op.parent.as_deref().map_or(Ok(old_parent.clone()), |path| scene.stored_node(path))?;
    if parent == node || node.is_ancestor_of(&parent) {
        bail!(BadRequest, "{} cannot be moved under itself", op.node);
    }
    let old_path = scene.path_of(&node);
    if parent == old_parent {
        let index = place(op.index, parent.get_child_count())?.unwrap_or(-1);
        batch.journal.call(
            &parent,
            ("move_child", vslice![node, index]),
            ("move_child", vslice![node, node.get_index()]),
        );
    } else {
        names::require_free(&parent, &node.get_name().to_string())?;
        let index = place(op.index, parent.get_child_count() + 1)?;
        batch.expose(&parent)?;
        let (object, links) = (node.clone().upcast::<Object>(), Links::around(batch, &node)?);
        let whereabouts =
            StringName::from(if node.is_class("Control") { "global_position" } else { "global_transform" });
        let (watched, global) = (batch.journal.watch(&object), object.get(&whereabouts));
        let owners = batch.journal.detach(&node);
        batch.journal.attach(&node, &parent, index, owners);
        if op.keep_global != Some(false) && !values::same(&object.get(&whereabouts), &global) {
            batch.journal.set(&object, &whereabouts, &global);
        }
        batch.journal.keep_all(watched);
        links.follow(batch, |node| Some(node.clone()))?;
    }
    batch.say(|| {
        let position = super::assign::read_back(&node.clone().upcast(), None, ["position".to_owned()].iter());
        format!("moved {old_path} to {}, index {}{position}", scene.path_of(&node), node.get_index())
    });
    Ok(())
}

pub fn rename(batch: &mut Batch, op: &Rename) -> Result<()> {
    let scene = batch.scene()?;
    let node = scene.own_node(&op.node)?;
    let old_name = node.get_name();
    if old_name != op.name.as_str() {
        names::check(&op.name)?;
        node.get_parent()
            .filter(|_| node != scene.root)
            .map(|parent| names::require_free(&parent, &op.name))
            .transpose()?;
        if node.is_unique_name_in_owner() && scene.root.has_node(&format!("%{}", op.name)) {
            bail!(Exists, "another node already has the unique name %{}", op.name);
        }
        let links = Links::around(batch, &node)?;
        batch.journal.exchange(&node, "set_name", old_name.to_variant(), op.name.to_variant());
        links.follow(batch, |node| Some(node.clone()))?;
    }
    batch.say(|| {
        format!("renamed {old_name} to {}", if node == scene.root { op.name.clone() } else { scene.path_of(&node) })
    });
    Ok(())
}

/// The nodes of `top`'s branch that `owner` owns.
pub fn owned_by(owner: &Gd<Node>, top: &Gd<Node>) -> Vec<Gd<Node>> {
    engine::branch(top).into_iter().filter(|node| node.get_owner().as_ref() == Some(owner)).collect()
}
