//! Giving a scene's running instances what differs between two versions of it, and leaving the rest of their state.

use std::collections::HashMap;

use catalog::{Result, bail, error};
use godot::classes::object::ConnectFlags;
use godot::classes::{PackedScene, Resource};
use godot::prelude::*;

use crate::engine::{self, field};
use crate::files::load;
use crate::ops::build::groups_of;
use crate::values::{self, properties};

/// Nodes by their paths in the new version.
type Nodes = HashMap<String, Gd<Node>>;

/// An instance that never enters the tree.
struct Template {
    root: Gd<Node>,
    /// Parents first.
    nodes: Vec<(String, Gd<Node>)>,
    /// The path in the new version of each node that has one.
    paths: HashMap<InstanceId, String>,
}

#[derive(PartialEq)]
struct Wire {
    source: String,
    signal: StringName,
    target: String,
    method: StringName,
    bound: Variant,
    unbound: Variant,
    flags: Variant,
}

impl Drop for Template {
    fn drop(&mut self) {
        self.root.clone().free();
    }
}

impl Template {
    fn new(scene: &Gd<PackedScene>, new_path: impl Fn(String) -> Option<String>) -> Result<Self> {
        let root = scene.instantiate().ok_or_else(|| error!(BadRequest, "it cannot be instantiated"))?;
        let nodes: Vec<_> =
            engine::branch(&root).into_iter().map(|it| (root.get_path_to(&it).to_string(), it)).collect();
        let paths =
            nodes.iter().filter_map(|(path, node)| Some((node.instance_id(), new_path(path.clone())?))).collect();
        Ok(Self { root, nodes, paths })
    }

    fn path(&self, node: Option<Gd<Node>>) -> Option<&String> {
        self.paths.get(&node?.instance_id())
    }

    fn wires(&self) -> Vec<Wire> {
        let incoming =
            self.nodes.iter().flat_map(|(_, it)| it.get_incoming_connections().iter_shared().collect::<Vec<_>>());
        let wire = |connection: VarDictionary| {
            let (signal, callable) =
                (field(&connection, "signal").try_to::<Signal>().ok()?, field(&connection, "callable"));
            let flags = field(&connection, "flags");
            (flags.try_to::<i64>().ok()? as u64 & ConnectFlags::PERSIST.ord() != 0).then_some(())?;
            Some(Wire {
                source: self.path(signal.object()?.try_cast().ok())?.clone(),
                signal: signal.name(),
                target: self.path(engine::object(&callable.call("get_object", &[])))?.clone(),
                method: callable.call("get_method", &[]).try_to().ok()?,
                bound: callable.call("get_bound_arguments", &[]),
                unbound: callable.call("get_unbound_arguments_count", &[]),
                flags,
            })
        };
        incoming.filter_map(wire).collect()
    }

    /// `value` with the running nodes in place of this template's.
    fn translate(&self, value: &Variant, live: &Nodes) -> Variant {
        if let Some(path) = self.path(engine::object(value)) {
            return live.get(path).map(ToGodot::to_variant).unwrap_or_default();
        }
        let parts = match value.get_type() {
            VariantType::ARRAY => {
                (0_i64..).map(|n| n.to_variant()).zip(values::items(value).unwrap_or_default()).collect()
            }
            VariantType::DICTIONARY => values::entries(value).unwrap_or_default(),
            _ => return value.clone(),
        };
        let copy = values::detached(value.clone());
        parts.into_iter().for_each(|(key, item)| drop(copy.call("set", &[key, self.translate(&item, live)])));
        copy
    }
}

impl Wire {
    fn set(&self, live: &Nodes, on: bool) {
        let (Some(mut source), Some(target)) = (live.get(&self.source).cloned(), live.get(&self.target)) else {
            return;
        };
        let mut callable = Callable::from_object_method(target, &self.method).to_variant();
        if self.bound.booleanize() {
            callable = callable.call("bindv", std::slice::from_ref(&self.bound));
        }
        if self.unbound.booleanize() {
            callable = callable.call("unbind", std::slice::from_ref(&self.unbound));
        }
        let arguments = [self.signal.to_variant(), callable, self.flags.clone()];
        match (on, source.call("is_connected", &arguments[..2]).booleanize()) {
            (true, false) => drop(source.call("connect", &arguments)),
            (false, true) => drop(source.call("disconnect", &arguments[..2])),
            _ => {}
        }
    }
}

/// Those of scenes that inherit it too.
pub fn instances_of(path: &str) -> Vec<Gd<Node>> {
    let is_instance = |node: &Gd<Node>| {
        let file = node.get_scene_file_path().to_string();
        let state = || load::cached(&file)?.try_cast::<PackedScene>().ok()?.get_state();
        let mut bases = std::iter::successors((!file.is_empty()).then(state).flatten(), |it| it.get_base_scene_state());
        file == path || bases.any(|base| base.get_path() == path)
    };
    let is_scene = path.ends_with("scn");
    is_scene.then(|| engine::branch(&super::window().upcast())).into_iter().flatten().filter(is_instance).collect()
}

/// Whether two values say the same, each in its own template.
fn alike(old: (&Template, &Variant), new: (&Template, &Variant), depth: u8) -> bool {
    let all = |a: Vec<Variant>, b: Vec<Variant>| {
        a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| depth > 12 || alike((old.0, a), (new.0, b), depth + 1))
    };
    let parts = |value: &Variant| match value.get_type() {
        VariantType::ARRAY => values::items(value),
        VariantType::DICTIONARY => Some(values::entries(value)?.into_iter().flat_map(<[_; 2]>::from).collect()),
        _ => {
            let inline = engine::object::<Resource>(value).filter(|it| it.is_built_in())?;
            let stored = properties::snapshot(&inline.clone().upcast()).into_iter().map(|(_, value)| value);
            Some(stored.chain([inline.get_class().to_variant()]).collect())
        }
    };
    match (new.0.path(engine::object(new.1)), old.1 == new.1) {
        (_, true) => true,
        (Some(path), _) => old.0.path(engine::object(old.1)) == Some(path),
        _ => parts(old.1).zip(parts(new.1)).is_some_and(|(a, b)| all(a, b)),
    }
}

fn sibling_before(node: &Gd<Node>) -> Option<Gd<Node>> {
    node.get_parent().filter(|_| node.get_index() > 0)?.get_child(node.get_index() - 1)
}

/// `kept` gives the old and the new path of each node that both versions have.
pub fn graft(
    instances: &[Gd<Node>],
    old: &Gd<PackedScene>,
    scene: &Gd<PackedScene>,
    kept: &[(String, String)],
) -> Result<()> {
    let successors: HashMap<_, _> = kept.iter().cloned().collect();
    let (old, new) = (Template::new(old, |path| successors.get(&path).cloned())?, Template::new(scene, Some)?);
    let before: Nodes =
        old.nodes.iter().filter_map(|(_, it)| Some((old.path(Some(it.clone()))?.clone(), it.clone()))).collect();
    if !before.contains_key(".") {
        bail!(BadRequest, "its root was replaced");
    }
    let mut changed = Vec::new();
    for (path, node) in new.nodes.iter().filter(|(path, _)| before.contains_key(path)) {
        let mut stored = properties::snapshot(&node.clone().upcast());
        let dropped = before[path].get_meta_list().iter_shared().filter(|key| !node.has_meta(key)).collect::<Vec<_>>();
        stored.extend(dropped.iter().map(|key| (StringName::from(&format!("metadata/{key}")), Variant::nil())));
        stored.retain(|(name, value)| !alike((&old, &before[path].get(name)), (&new, value), 0));
        changed.extend(stored.into_iter().map(|(name, value)| (path, name, value)));
    }
    let (old_wires, new_wires) = (old.wires(), new.wires());

    for root in instances.iter().filter(|root| root.is_instance_valid()) {
        let find = |(path, node): &(String, Gd<Node>)| {
            Some((old.path(Some(node.clone())).cloned(), root.get_node_or_null(path)?))
        };
        let (mut live, mut gone) = (Nodes::new(), Vec::new());
        for (path, node) in old.nodes.iter().filter_map(find) {
            gone.extend(path.is_none().then(|| node.clone()));
            live.extend(path.map(|path| (path, node)));
        }
        let tops: Vec<_> = gone.iter().filter(|it| it.get_parent().is_some_and(|it| !gone.contains(&it))).collect();
        tops.iter().for_each(|node| detach(node));
        if new.nodes.len() > before.len() {
            take_new_nodes(Template::new(scene, Some)?, &before, &mut live);
        }
        old_wires.iter().filter(|wire| !new_wires.contains(wire)).for_each(|wire| wire.set(&live, false));
        new_wires.iter().filter(|wire| !old_wires.contains(wire)).for_each(|wire| wire.set(&live, true));
        for (path, name, value) in &changed {
            live.get(*path).inspect(|it| properties::put(&(*it).clone().upcast(), name, &new.translate(value, &live)));
        }
        arrange(&old, &new, &before, &live);
        tops.into_iter().for_each(|node| node.clone().queue_free());
    }
    match changed.iter().find(|(_, name, _)| *name == "script") {
        Some((path, ..)) => bail!(BadRequest, "{path} has its new script, whose _ready has not run"),
        None => Ok(()),
    }
}

fn detach(node: &Gd<Node>) {
    node.get_parent().inspect(|parent| (*parent).clone().remove_child(node));
}

/// Moves the nodes that only the new version has out of `spare` and into `live`, still outside the tree.
fn take_new_nodes(spare: Template, before: &Nodes, live: &mut Nodes) {
    let is_new = |node: Option<Gd<Node>>| spare.path(node).is_some_and(|path| !before.contains_key(path));
    let new: Vec<_> = spare.nodes.iter().filter(|(path, _)| !before.contains_key(path)).cloned().collect();
    live.extend(new.clone());
    for (_, node) in &new {
        for (name, value) in properties::snapshot(&node.clone().upcast()) {
            let own = spare.translate(&value, live);
            if own != value {
                node.clone().set(&name, &own);
            }
        }
    }
    let borders: Vec<_> =
        spare.nodes.iter().filter(|(_, it)| is_new(Some(it.clone())) != is_new(it.get_parent())).collect();
    borders.iter().for_each(|(_, node)| detach(node));
    borders.iter().filter(|(path, _)| before.contains_key(path)).for_each(|(_, node)| node.clone().free());
}

/// Gives the nodes their names, groups and places. New ones enter the tree last, so that `_ready` finds the rest.
fn arrange(old: &Template, new: &Template, before: &Nodes, live: &Nodes) {
    let twin = |node: Option<Gd<Node>>| live.get(new.path(node)?).filter(|it| it.is_instance_valid()).cloned();
    let (kept, added): (Vec<_>, Vec<_>) = new.nodes.iter().partition(|(path, _)| before.contains_key(path));
    for (path, model) in kept.iter().chain(&added) {
        let (Some(mut node), was) = (twin(Some(model.clone())), before.get(path)) else { continue };
        if let Some(was) = was {
            let (old, new) = (groups_of(was), groups_of(model));
            old.iter().filter(|group| !new.contains(group)).for_each(|group| node.remove_from_group(group));
            new.iter().filter(|group| !old.contains(group)).for_each(|group| node.add_to_group(group));
        }
        let has_moved = was.is_none_or(|was| old.path(was.get_parent()) != new.path(model.get_parent()));
        match twin(model.get_parent()) {
            Some(mut parent) if has_moved && node.get_parent().as_ref() != Some(&parent) => {
                detach(&node);
                node.set_name(&model.get_name());
                parent.add_child(&node);
            }
            // The game has freed its parent.
            None if was.is_none() && node.get_parent().is_none() => node.queue_free(),
            Some(_) if was.is_some_and(|was| was.get_name() != model.get_name()) => node.set_name(&model.get_name()),
            _ => {}
        }
    }
    for (path, model) in &new.nodes {
        let (Some(mut node), Some(mut parent)) = (twin(Some(model.clone())), twin(model.get_parent())) else {
            continue;
        };
        if let Some(owner) = twin(model.get_owner()).filter(|it| node.get_owner().is_none() && it.is_ancestor_of(&node))
        {
            node.set_owner(&owner);
        }
        let ahead = sibling_before(model);
        let is_in_order = before.get(path).is_some_and(|was| old.path(sibling_before(was)) == new.path(ahead.clone()));
        if !is_in_order && node.get_parent().as_ref() == Some(&parent) {
            match twin(ahead.clone()).filter(|it| it.get_parent().as_ref() == Some(&parent)) {
                Some(ahead) => {
                    parent.move_child(&node, ahead.get_index() + i32::from(ahead.get_index() < node.get_index()))
                }
                None if ahead.is_none() => parent.move_child(&node, 0),
                None => {}
            }
        }
    }
}
