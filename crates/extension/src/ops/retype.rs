//! `change_type`: a node of another class takes a node's place.

use catalog::ops::ChangeType;
use catalog::{Result, bail, list_some};
use godot::classes::Script;
use godot::prelude::*;

use super::batch::Batch;
use super::build::{describe, groups_of};
use super::connections;
use super::links::Links;
use crate::engine::classes::Class;
use crate::engine::{self, classes};
use crate::values::kind::Kind;
use crate::values::{self, properties};

pub fn change_type(batch: &mut Batch, op: &ChangeType) -> Result<()> {
    let scene = batch.scene()?;
    let old = scene.own_node(&op.node)?;
    let is_root = old == scene.root;
    if if is_root { !scene.bases().is_empty() } else { !old.get_scene_file_path().is_empty() } {
        bail!(
            BadRequest,
            "{} takes its type from another scene; change that scene's root, or use make_local first",
            op.node
        );
    }
    let mut new: Gd<Node> = Class::named(&op.r#type, "Node")?.make()?;
    batch.journal.adopt(&new);
    new.set_name(&old.get_name());
    groups_of(&old).iter().for_each(|group| new.add_to_group_ex(group).persistent(true).done());
    let values = properties::changed(&old.clone().upcast(), |property| property.is_stored());

    let (links, connected) = (Links::around(batch, &old)?, connections::touching(&old));
    connected.iter().for_each(|connection| connection.remove(&mut batch.journal));
    let stored = old.get_children().iter_shared().filter(|child| child.get_owner().is_some()).collect::<Vec<_>>();
    // A container lays out its children later, for good.
    for control in stored.iter().filter(|child| child.is_class("Control")) {
        let watched = batch.journal.watch(&control.clone().upcast());
        batch.journal.keep_all(watched);
    }
    let children: Vec<_> = stored.into_iter().rev().map(|child| (batch.journal.detach(&child), child)).collect();
    match old.get_parent().filter(|_| !is_root) {
        Some(parent) => {
            let index = old.get_index();
            batch.journal.detach(&old);
            batch.journal.attach(&new, &parent, Some(index), vec![(new.clone(), scene.root.clone())]);
        }
        None => {
            new.set_scene_file_path(&scene.path());
            batch.replace_root(&new)?;
        }
    }
    batch.journal.discard(&old);
    let successor = |node: &Gd<Node>| Some(if *node == old { new.clone() } else { node.clone() });
    for (owners, child) in children.into_iter().rev() {
        let owners = owners.into_iter().filter_map(|(node, owner)| Some((node, successor(&owner)?))).collect();
        batch.journal.attach(&child, &new, None, owners);
    }

    let scene = batch.scene()?;
    let mut dropped = copy_values(values, &new);
    for connection in connected.iter().filter_map(|connection| connection.between(successor)) {
        match connection.source.has_signal(&connection.signal) {
            true => connection.add(&mut batch.journal),
            false => dropped.push(format!("the connection {}", connection.describe(&scene))),
        }
    }
    batch.links.include(&new);
    links.follow(batch, successor)?;
    batch.say(|| format!("changed {} from {}", describe(&scene, &new), classes::name_of(&old)));
    if !dropped.is_empty() {
        batch.warn(format!("a {} has no place for: {}", op.r#type, list_some(dropped, 12)));
    }
    Ok(())
}

/// Returns the names of those that did not fit.
fn copy_values(mut values: Vec<(properties::Property, Variant)>, new: &Gd<Node>) -> Vec<String> {
    let mut object = new.clone().upcast::<Object>();
    values.sort_by_key(|(property, _)| property.name != "script");
    let mut dropped = Vec::new();
    for (property, value) in values {
        let fits = match engine::object::<Script>(&value).filter(|_| property.name == "script") {
            Some(script) => {
                object.get_script().is_none() && object.is_class(&GString::from(&script.get_instance_base_type()))
            }
            None => properties::find(&object, &property.name).is_some_and(|there| {
                match (&there.kind, engine::object::<Object>(&value)) {
                    (Kind::Resource(wanted), Some(resource)) => {
                        wanted.is_empty() || wanted.iter().any(|class| classes::is_a(&resource, class))
                    }
                    _ => there.kind == property.kind,
                }
            }),
        };
        if fits {
            object.set(&property.key, &values::detached(value));
        } else if property.is_shown() || property.name == "script" {
            dropped.push(property.name);
        }
    }
    dropped
}
