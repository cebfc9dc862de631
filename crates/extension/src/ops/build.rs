//! The ops that make nodes and fill them in: `add`, `set` and `duplicate`.

use catalog::ops::{Add, Duplicate, Set};
use catalog::{Props, Result, bail, error};
use godot::classes::node::DuplicateFlags;
use godot::classes::packed_scene::GenEditState;
use godot::prelude::*;

use super::assign::{self, Assigner};
use super::batch::Batch;
use super::structure::place;
use crate::engine::classes::{self, Class};
use crate::engine::{self, internals};
use crate::scenes::{Scene, tabs};
use crate::values::properties;

pub fn add(batch: &mut Batch, op: &Add) -> Result<()> {
    let (scene, made) = (batch.scene()?, add_branch(batch, op)?);
    batch.say(|| {
        let line = |(node, spec): &(Gd<Node>, &Add)| {
            format!("added {}{}", describe(&scene, node), held(&scene, node, &spec.props))
        };
        let rest = made
            .len()
            .checked_sub(8)
            .filter(|more| *more > 0)
            .map(|more| format!("added {more} more under {}", scene.path_of(&made[0].0)));
        made.iter().take(8).map(line).chain(rest).collect::<Vec<_>>().join("\n")
    });
    Ok(())
}

/// For an op that expands into many, and words its own line. Returns the top node.
pub fn add_quietly(batch: &mut Batch, op: &Add) -> Result<Gd<Node>> {
    Ok(add_branch(batch, op)?.swap_remove(0).0)
}

fn add_branch<'a>(batch: &mut Batch, op: &'a Add) -> Result<Vec<(Gd<Node>, &'a Add)>> {
    let scene = batch.scene()?;
    let parent = scene.stored_node(op.parent.as_deref().unwrap_or("."))?;
    batch.expose(&parent)?;
    let index = place(op.index, parent.get_child_count() + 1)?;

    // The branch is put together outside the tree, and filled in once its paths lead somewhere.
    let top = make(batch, &parent, op)?;
    batch.journal.adopt(&top);
    if op.instance.is_some() {
        batch.resets.include(&top);
    }
    let mut made = vec![(top.clone(), op)];
    let mut next = 0;
    while let Some((mut node, spec)) = made.get(next).cloned() {
        for child_spec in &spec.children {
            let child =
                make(batch, &node, child_spec).map_err(|error| error.at(format!("under {}", node.get_name())))?;
            node.add_child(&child);
            batch.journal.mark_fresh(child.instance_id());
            made.push((child, child_spec));
        }
        next += 1;
    }
    batch.journal.attach(
        &top,
        &parent,
        index,
        made.iter().map(|(node, _)| (node.clone(), scene.root.clone())).collect(),
    );
    for (node, spec) in &made {
        fill(batch, &scene, node, &spec.props, &spec.groups)?;
    }
    Ok(made)
}

/// For an op that makes a node on its way: an empty one, last under `parent`.
pub fn child(batch: &mut Batch, parent: &Gd<Node>, class: &str) -> Result<Gd<Node>> {
    batch.expose(parent)?;
    let name = batch.names.choose(parent, None, || class.into())?;
    let mut node: Gd<Node> = Class::named(class, "Node")?.make()?;
    node.set_name(&name);
    batch.journal.adopt(&node);
    batch.journal.attach(&node, parent, None, vec![(node.clone(), batch.scene()?.root)]);
    Ok(node)
}

/// Like `set` with the JSON object `props`, for an op that words its own report.
pub fn put(batch: &mut Batch, node: &Gd<Node>, props: &serde_json::Value) -> Result<()> {
    batch.expose(node)?;
    fill(batch, &batch.scene()?, node, &Props(props.as_object().cloned().unwrap_or_default()), &[])
}

/// A node with a name that is free under `parent`.
fn make(batch: &mut Batch, parent: &Gd<Node>, spec: &Add) -> Result<Gd<Node>> {
    let is_scene = |name: &&str| name.ends_with(".tscn") || name.ends_with(".scn");
    let class = spec.r#type.as_deref().filter(|class| !class.is_empty());
    let instance = spec.instance.as_deref().filter(|path| !path.is_empty());
    let mut node = match (class, instance.or(class.filter(is_scene))) {
        (_, Some(path)) => tabs::instantiate(&batch.instanceable(path)?, GenEditState::INSTANCE)?,
        (Some(class), None) => Class::named(class, "Node")?.make()?,
        (None, None) => bail!(BadRequest, "add needs \"type\" (a class) or \"instance\" (a scene's path)"),
    };
    let like = || if node.get_name().is_empty() { classes::name_of(&node) } else { node.get_name().to_string() };
    let named = match (class, instance) {
        (Some(class), Some(path)) if !classes::is_a(&node.clone().upcast(), class) => {
            Err(error!(BadRequest, "{path} is a {}, not a {class}; leave out \"type\"", classes::name_of(&node)))
        }
        _ => batch.names.choose(parent, spec.name.as_deref().filter(|name| !name.is_empty()), like),
    };
    match named {
        Ok(name) => node.set_name(&name),
        Err(error) => {
            node.free();
            return Err(error);
        }
    }
    Ok(node)
}

/// `Pickups/Coin (Area2D)`, with the scene's path in place of the class for an instance.
pub fn describe(scene: &Scene, node: &Gd<Node>) -> String {
    format!("{} ({})", scene.path_of(node), scene.kind_of(node))
}

fn held(scene: &Scene, node: &Gd<Node>, props: &Props) -> String {
    assign::read_back(&node.clone().upcast(), Some(scene), props.keys())
}

fn fill(batch: &mut Batch, scene: &Scene, node: &Gd<Node>, props: &Props, groups: &[String]) -> Result<()> {
    let object = node.clone().upcast();
    // Models often write the groups among the properties.
    let listed =
        props.get("groups").and_then(|it| it.as_array()).filter(|_| properties::find(&object, "groups").is_none());
    if !props.is_empty() {
        let mut assigner = Assigner { journal: &mut batch.journal, scene: Some(scene), warnings: Vec::new() };
        let own = props.iter().filter(|(name, _)| listed.is_none() || *name != "groups");
        assigner.set_all(&object, &node.get_name().to_string(), None, own)?;
        assigner.warnings.into_iter().for_each(|warning| batch.warn(warning));
    }
    batch.links.include(node);
    for group in
        groups.iter().map(String::as_str).chain(listed.into_iter().flatten().filter_map(|group| group.as_str()))
    {
        if group.trim().is_empty() {
            bail!(BadRequest, "a group needs a name");
        }
        if !node.is_in_group(group) {
            batch.journal.call(node, ("add_to_group", vslice![group, true]), ("remove_from_group", vslice![group]));
        }
    }
    Ok(())
}

pub fn set(batch: &mut Batch, op: &Set) -> Result<()> {
    let scene = batch.scene()?;
    let node = scene.stored_node(&op.node)?;
    if op.props.is_empty() && op.groups.is_empty() && op.ungroup.is_empty() {
        bail!(BadRequest, "set needs \"props\", \"groups\" or \"ungroup\"");
    }
    batch.expose(&node)?;
    fill(batch, &scene, &node, &op.props, &op.groups)?;
    for group in op.ungroup.iter().map(String::as_str) {
        if !node.is_in_group(group) {
            bail!(NotFound, "{} is not in the group \"{group}\"; its groups: {:?}", op.node, groups_of(&node));
        }
        if let Some(source) = scene.source_of_group(&node, group) {
            bail!(
                BadRequest,
                "{source} puts {} in the group \"{group}\", so it would be back after reopening; edit that scene",
                op.node
            );
        }
        batch.journal.call(&node, ("remove_from_group", vslice![group]), ("add_to_group", vslice![group, true]));
    }
    batch.say(|| {
        let regrouped = !op.groups.is_empty() || !op.ungroup.is_empty() || op.props.contains_key("groups");
        let groups = if regrouped { format!(" groups {:?}", groups_of(&node)) } else { String::new() };
        format!("set {}{}{groups}", scene.path_of(&node), held(&scene, &node, &op.props))
    });
    Ok(())
}

/// Without the engine's own, whose names start with an underscore.
pub fn groups_of(node: &Gd<Node>) -> Vec<String> {
    let mut groups: Vec<_> =
        node.get_groups().iter_shared().map(|group| group.to_string()).filter(|it| !it.starts_with('_')).collect();
    groups.sort();
    groups
}

pub fn duplicate(batch: &mut Batch, op: &Duplicate) -> Result<()> {
    let scene = batch.scene()?;
    let original = scene.stored_node(&op.node)?;
    let beside = original.get_parent().filter(|_| original != scene.root);
    let beside = beside.ok_or_else(|| {
        error!(BadRequest, "the root cannot be duplicated; editor save with \"path\" copies the scene")
    })?;
    let parent = op.parent.as_deref().map_or(Ok(beside), |path| scene.stored_node(path))?;
    let name = batch.names.choose(&parent, op.name.as_deref(), || original.get_name().to_string())?;
    batch.expose(&parent)?;

    let flags = DuplicateFlags::from_ord(internals::editor_duplicate_flags());
    let mut copy = original
        .duplicate_node_ex()
        .flags(flags)
        .done_or_null()
        .ok_or_else(|| error!(Internal, "Godot could not duplicate {}", op.node))?;
    batch.journal.adopt(&copy);
    copy.set_name(&name);
    let mut owners = Vec::new();
    for node in engine::branch(&original)
        .iter()
        .filter(|node| node.get_owner().is_some_and(|owner| owner.is_ancestor_of(&original)))
    {
        let Some(mut twin) = copy.get_node_or_null(&original.get_path_to(node)) else { continue };
        // Only one node of a scene can answer to %Name.
        if twin.is_unique_name_in_owner() && scene.root.has_node(&format!("%{}", twin.get_name())) {
            twin.set_unique_name_in_owner(false);
        }
        owners.push((twin, scene.root.clone()));
    }
    let copies: Vec<_> = owners.iter().map(|(node, _)| node.clone()).collect();
    batch.journal.attach(&copy, &parent, None, owners);
    copies.iter().for_each(|node| batch.links.include(node));
    fill(batch, &scene, &copy, &op.props, &[])?;
    batch.say(|| format!("added {}{}", describe(&scene, &copy), held(&scene, &copy, &op.props)));
    Ok(())
}
