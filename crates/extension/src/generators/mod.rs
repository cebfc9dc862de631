//! The `generate` op: it plans places, and expands into other ops.

mod expressions;
mod flight;
mod multimesh;
mod places;
mod scripts;

use catalog::ops::{Add, Generate};
use catalog::value::Compound;
use catalog::{Props, Result, bail, count, limits};
use godot::classes::ClassDb;
use godot::prelude::*;
use serde_json::Value;

use self::expressions::Expressions;
use self::places::Item;
use crate::engine::{self, classes::Class};
use crate::files::load;
use crate::ops::batch::Batch;
use crate::ops::build;
use crate::values::Writer;
use crate::values::kind::Kind;

pub fn generate(batch: &mut Batch, op: &Generate) -> Result<()> {
    if let Some(script) = &op.script {
        return scripts::run(batch, script, &op.args);
    }
    let scene = batch.scene()?;
    let parent = scene.stored_node(op.parent.as_deref().unwrap_or("."))?;
    let is_3d = match (&op.item, &op.mesh) {
        (Some(item), None) => is_3d(batch, item)?,
        (None, Some(_)) if op.fly.is_none() => !parent.is_class("CanvasItem"),
        _ => {
            bail!(BadRequest, "generate needs \"item\", or \"mesh\" for a MultiMesh (which cannot fly), or \"script\"")
        }
    };
    let waves = op.fly.as_ref().and_then(|fly| fly.waves).unwrap_or(1);
    let wanted = op.count.iter().chain([&waves]).try_fold(1_u32, |product, factor| product.checked_mul(*factor));
    if wanted.is_none_or(|wanted| wanted as usize > limits::GENERATED_ITEMS) {
        bail!(TooLarge, "generate makes at most {} items at once", limits::GENERATED_ITEMS);
    }
    let items = places::plan(&scene, &parent, op, is_3d)?;
    let each = Expressions::parse(&op.each, op.seed)?;
    let made = match &op.item {
        Some(spec) => nodes(batch, op, &parent, spec, &items, each)?,
        None => multimesh::make(batch, op, &items, each)?,
    };
    batch.say(|| format!("generated {made}"));
    Ok(())
}

fn is_3d(batch: &mut Batch, item: &Add) -> Result<bool> {
    let class = match (&item.instance, &item.r#type) {
        (Some(path), _) => {
            let states =
                std::iter::successors(batch.instanceable(path)?.get_state(), |state| state.get_base_scene_state());
            states.last().map(|state| state.get_node_type(0)).unwrap_or_default()
        }
        (None, Some(class)) => Class::named(class, "Node")?.native,
        (None, None) => bail!(BadRequest, "\"item\" needs \"type\" or \"instance\""),
    };
    let is = |base: &str| ClassDb::singleton().is_parent_class(&class, base);
    if !is("Node3D") && !is("CanvasItem") {
        bail!(BadRequest, "a {class} has no position, so it cannot be put in a pattern");
    }
    Ok(is("Node3D"))
}

/// An `add` op with only these.
fn plain(parent: Option<String>, name: Option<String>, class: &str, props: Props) -> Add {
    Add {
        parent,
        name,
        r#type: Some(class.into()),
        instance: None,
        props,
        groups: Vec::new(),
        children: Vec::new(),
        index: None,
    }
}

fn json(value: &Variant) -> Value {
    Writer::default().write(value, &Kind::Any)
}

/// Returns the words for the reply.
fn nodes(
    batch: &mut Batch,
    op: &Generate,
    parent: &Gd<Node>,
    spec: &Add,
    items: &[Item],
    mut each: Expressions,
) -> Result<String> {
    let scene = batch.scene()?;
    let holder = match &op.name {
        Some(name) => {
            let class = if items[0].is_3d { "Node3D" } else { "Node2D" };
            build::add_quietly(batch, &plain(op.parent.clone(), Some(name.clone()), class, op.props.clone()))?
        }
        None if op.props.is_empty() => parent.clone(),
        None => bail!(BadRequest, "\"props\" are those of the node that \"name\" makes; the items' own go in \"item\""),
    };
    let stem = spec.name.clone().or_else(|| {
        Some(
            GString::from(spec.instance.as_ref()?)
                .get_file()
                .get_basename()
                .to_pascal_case()
                .validate_node_name()
                .into(),
        )
    });
    let stem = stem.or(spec.r#type.clone()).unwrap_or_default();
    let mut spec = spec.clone();
    let mut numbers = (1_u64..).map(|number| format!("{stem}{number}"));
    let (holder_path, mut made) = (scene.path_of(&holder), Vec::with_capacity(items.len()));
    for item in items {
        let mut add = Add {
            parent: Some(holder_path.clone()),
            name: numbers.find(|name| !holder.has_node(name)),
            index: None,
            ..spec.clone()
        };
        add.props.0.insert("position".into(), json(&item.position()));
        add.props.0.extend(op.face.then(|| ("rotation".into(), json(&item.rotation()))));
        add.props.0.extend(each.evaluate(item)?.into_iter().map(|(name, value)| (name, json(&value))));
        made.push(build::add_quietly(batch, &add).map_err(|error| error.at(format!("item {}", item.index)))?);
        if made.len() == 1 {
            share_resources(&mut spec, &made[0], &op.each);
        }
    }
    op.fly.as_ref().map(|fly| flight::key(batch, fly, &made, items)).transpose()?;
    let (first, last) = (&made[0], &made[made.len() - 1]);
    let place = |node: &Gd<Node>| Writer::default().write(&node.get("position"), &Kind::Compound(Compound::Vector2));
    Ok(format!(
        "{} of {} under {holder_path}: {} at {} to {} at {}",
        count(made.len(), "node"),
        scene.kind_of(first),
        first.get_name(),
        place(first),
        last.get_name(),
        place(last)
    ))
}

/// Makes the later items refer to the first one's inline resources, so that a thousand items are not a thousand
/// meshes. One that an expression changes stays each item's own.
fn share_resources(spec: &mut Add, first: &Gd<Node>, each: &Props) {
    for (name, json) in spec.props.0.iter_mut().filter(|(_, json)| json.get("new").is_some()) {
        let is_varied = each.keys().any(|varied| varied.split(':').next() == Some(name));
        if let Some(resource) = engine::object(&first.get(name)).filter(|_| !is_varied) {
            *json = load::lend(&resource);
        }
    }
    let children = first.get_children();
    let own = children.iter_shared().skip(children.len().saturating_sub(spec.children.len()));
    for (child, node) in spec.children.iter_mut().zip(own) {
        share_resources(child, &node, &Props::default());
    }
}
