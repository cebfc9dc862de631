//! Between a branch and a scene of its own: `pack` and `make_local`.

use catalog::ops::{MakeLocal, Pack};
use catalog::{Result, bail, count};
use godot::classes::packed_scene::GenEditState;
use godot::prelude::*;

use super::batch::Batch;
use super::connections;
use super::links::Links;
use super::structure::{below_root, owned_by};
use crate::engine;
use crate::files::load;
use crate::scenes::{Scene, tabs};
use crate::session::session;

pub fn pack(batch: &mut Batch, op: &Pack) -> Result<()> {
    let scene = batch.scene()?;
    let (top, parent) = below_root(batch, &op.node, "packed; editor save with \"path\" copies the scene")?;
    if !top.get_scene_file_path().is_empty() {
        bail!(BadRequest, "{} is already an instance of {}", op.node, top.get_scene_file_path());
    }
    let path = session().project.vacant(&op.path)?;
    if !path.is_scene() {
        bail!(BadRequest, "{path} must end in .tscn or .scn");
    }

    let branch = Scene { root: top.clone() };
    let leaving = engine::branch(&top)
        .into_iter()
        .flat_map(|node| connections::outgoing(&node))
        .filter(|it| !branch.contains(&it.target));
    let crossing: Vec<_> = connections::crossing(&scene, &top).into_iter().chain(leaving).collect();
    crossing.iter().for_each(|connection| connection.remove(&mut batch.journal));
    let links = Links::around(batch, &top)?;
    links.cut_outward(batch, &top);
    let (index, is_unique) = (top.get_index(), top.is_unique_name_in_owner());
    let owned = batch.journal.detach(&top);
    batch.journal.exchange(&top, "set_unique_name_in_owner", is_unique.to_variant(), false.to_variant());
    for (node, _) in owned.iter().filter(|(node, _)| *node != top) {
        batch.journal.exchange(node, "set_owner", Variant::nil(), top.to_variant());
    }
    batch.journal.discard(&top);
    batch.journal.write(&path, load::to_bytes(&load::pack(&top)?.upcast(), &path)?)?;
    batch.forget_files();

    let mut instance = tabs::instantiate(&batch.instanceable(path.as_str())?, GenEditState::INSTANCE)?;
    batch.journal.adopt(&instance);
    instance.set_unique_name_in_owner(is_unique);
    batch.journal.attach(&instance, &parent, Some(index), vec![(instance.clone(), scene.root.clone())]);
    let successor = |node: &Gd<Node>| {
        if branch.contains(node) { instance.get_node_or_null(&top.get_path_to(node)) } else { Some(node.clone()) }
    };
    for connection in crossing.iter().filter_map(|connection| connection.between(successor)) {
        batch.expose(&connection.source)?;
        connection.add(&mut batch.journal);
    }
    engine::branch(&instance).iter().for_each(|node| batch.links.include(node));
    links.follow(batch, successor)?;
    batch.say(|| {
        format!(
            "wrote {path} with {}; {} is now an instance of it",
            count(owned.len(), "node"),
            scene.path_of(&instance)
        )
    });
    Ok(())
}

pub fn make_local(batch: &mut Batch, op: &MakeLocal) -> Result<()> {
    let scene = batch.scene()?;
    let (instance, _) = below_root(batch, &op.node, "made local")?;
    let source = instance.get_scene_file_path();
    if source.is_empty() || instance.get_scene_instance_load_placeholder() {
        bail!(BadRequest, "{} is not an instance, or is one that loads as a placeholder", op.node);
    }
    if scene.root.is_editable_instance(&instance) {
        let arguments = |on: bool| [instance.to_variant(), on.to_variant()];
        batch.journal.call(
            &scene.root,
            ("set_editable_instance", &arguments(false)),
            ("set_editable_instance", &arguments(true)),
        );
    }
    batch.journal.exchange(&instance, "set_scene_file_path", source.to_variant(), "".to_variant());
    let owned = owned_by(&instance, &instance);
    for node in &owned {
        if node.is_unique_name_in_owner() && scene.root.has_node(&format!("%{}", node.get_name())) {
            batch.journal.exchange(node, "set_unique_name_in_owner", true.to_variant(), false.to_variant());
            batch.warn(format!("{} lost its unique name, which this scene already has", scene.path_of(node)));
        }
        batch.journal.exchange(node, "set_owner", instance.to_variant(), scene.root.to_variant());
    }
    // Those within a nested instance still come from that instance.
    let is_nested = |it: &connections::Connection| {
        let within = Scene { root: it.source.clone() };
        !it.source.get_scene_file_path().is_empty() && within.contains(&it.target)
    };
    let inherited = owned
        .iter()
        .chain([&instance])
        .flat_map(connections::outgoing)
        .filter(|it| it.is_inherited() && !is_nested(it));
    for connection in inherited.collect::<Vec<_>>() {
        connection.remove(&mut batch.journal);
        connection.as_own().add(&mut batch.journal);
    }
    batch.say(|| {
        format!("made {} local, with {} from {source}", scene.path_of(&instance), count(owned.len() + 1, "node"))
    });
    Ok(())
}
