//! Objects that live for a while on a timeline.
//!
//! Everything is ordinary scene data, so that the game needs no help and the person can drag the keys: a group, two
//! discrete tracks, and the layer in a property.

use std::collections::HashMap;

use catalog::ops::{Lifetime, Op, TrackKind};
use catalog::value::write_number;
use catalog::{Result, bail, error, list_some};
use godot::classes::Animation;
use godot::classes::node::ProcessMode;
use godot::prelude::*;
use serde_json::{Value, json};

use super::slot::{self, Slot};
use super::timeline::{self, Place};
use super::track::{self, Key, Track};
use crate::ops::{Batch, build};
use crate::scenes::Scene;

const GROUP: &str = "timeline_objects";
const LAYERS: std::ops::RangeInclusive<i32> = -4096..=4096;
const NEVER: f32 = f32::INFINITY;

/// The properties that are keyed, each with its value outside a lifetime.
fn switches() -> [(&'static str, Variant); 2] {
    [("visible", false.to_variant()), ("process_mode", ProcessMode::DISABLED.to_variant())]
}

/// If `track` switches an object on and off, the value that is off.
pub fn off_value(base: &Gd<Node>, track: &Track) -> Option<Variant> {
    let slot = Slot::of(base, &track.path, track.kind).filter(|slot| slot.node.is_in_group(GROUP))?;
    switches().into_iter().find(|(name, _)| *name == slot.property).map(|(_, off)| off)
}

fn layer_property(node: &Gd<Node>) -> &'static str {
    if node.is_class("CanvasItem") { "z_index" } else { "metadata/layer" }
}

pub struct Object {
    pub node: Gd<Node>,
    layer: i32,
    /// From when to when it is live; more than once where its keys were copied.
    pub spans: Vec<[f32; 2]>,
}

impl Object {
    fn at(base: &Gd<Node>, animation: &Gd<Animation>, index: i32) -> Option<Self> {
        let Slot { node, .. } =
            Slot::at(base, animation, index).filter(|it| it.property == "visible" && it.node.is_in_group(GROUP))?;
        let mut spans: Vec<[f32; 2]> = Vec::new();
        for key in Track::at(animation, index).ok()?.keys {
            match (spans.last_mut().filter(|span| span[1] == NEVER), key.value.booleanize()) {
                (None, true) => spans.push([key.time, NEVER]),
                (Some(span), false) => span[1] = key.time,
                _ => {}
            }
        }
        Some(Self { layer: node.get(layer_property(&node)).try_to().unwrap_or_default(), node, spans })
    }

    fn meets(&self, other: &Self) -> bool {
        let before = |start: f32, end: f32| start < end && (end == NEVER || !track::is_same_time(start, end));
        self.spans.iter().any(|a| other.spans.iter().any(|b| before(a[0], b[1]) && before(b[0], a[1])))
    }

    /// The op that would place it, but for its player and animation.
    pub fn describe(&self, scene: &Scene) -> Value {
        let [start, end] = self.spans.first().copied().unwrap_or([0.0; 2]);
        let mut op = json!({"op": "lifetime", "node": scene.path_of(&self.node), "start": write_number(start.into())});
        if end != NEVER {
            op["end"] = write_number(end.into());
        }
        op["layer"] = self.layer.into();
        op
    }
}

/// In the order in which they appear.
pub fn objects(base: &Gd<Node>, animation: &Gd<Animation>) -> Vec<Object> {
    let all = (0..animation.get_track_count()).filter_map(|index| Object::at(base, animation, index));
    let mut all: Vec<_> = all.filter(|object| !object.spans.is_empty()).collect();
    all.sort_by(|a, b| a.spans[0][0].total_cmp(&b.spans[0][0]));
    all
}

pub fn is_object(node: &Gd<Node>) -> bool {
    node.is_in_group(GROUP)
}

/// The nodes that a batch has placed, whose layers are told once they are settled.
#[derive(Default)]
pub struct Placed(Vec<(Gd<Node>, String)>);

fn node_of(batch: &mut Batch, op: &Lifetime) -> Result<Gd<Node>> {
    let scene = batch.scene()?;
    match (&op.node, &op.add) {
        (Some(path), None) => scene.stored_node(path),
        (None, Some(add)) if !op.remove => {
            build::add(batch, add)?;
            let parent = scene.node(add.parent.as_deref().unwrap_or("."))?;
            parent
                .get_child(add.index.unwrap_or(-1))
                .ok_or_else(|| error!(Internal, "the new node is not where it was put"))
        }
        _ => bail!(BadRequest, "lifetime needs either \"node\" or \"add\""),
    }
}

pub fn lifetime(batch: &mut Batch, op: &Lifetime) -> Result<()> {
    let scene = batch.scene()?;
    let player = Place::player(batch, op.player.as_deref(), !op.remove)?;
    let node = node_of(batch, op)?;
    let label = scene.path_of(&node);
    if node.get("visible").is_nil() {
        bail!(
            BadRequest,
            "{label} is a {}, which cannot be hidden; put it under a Node2D or Node3D and place that",
            node.get_class()
        );
    }
    if node.is_ancestor_of(&player) {
        bail!(BadRequest, "{label} holds the player, which would stop with it; use a player outside it");
    }
    let (known, autoplay) = (timeline::names(&player), player.get("autoplay").to_string());
    let is_first = known.is_empty() && !op.remove;
    let name = match op.animation.clone().or(known.contains(&autoplay).then_some(autoplay)) {
        Some(name) => name,
        None if is_first => "timeline".into(),
        None => timeline::choose(None, &known)?,
    };
    let timeline = Place::on(&player, &name).open(batch, None)?;
    let (animation, base) = (&timeline.animation, timeline.place.base().filter(|base| scene.contains(base)));
    let base =
        base.ok_or_else(|| error!(BadRequest, "the player's \"root_node\" is not in this scene; set it first"))?;
    let path = |property: &str| NodePath::from(format!("{}:{property}", base.get_path_to(&node)).as_str());
    let old = track::find(animation, &path("visible"), TrackKind::Value)
        .and_then(|index| Object::at(&base, animation, index));
    batch.expose(&node)?;
    if op.remove {
        if old.is_none() {
            bail!(NotFound, "{label} has no lifetime in {}", timeline.place.label(batch));
        }
        for (property, _) in switches() {
            track::put(&mut batch.journal, animation, &Track::new(TrackKind::Value, path(property)))?;
            super::reset::release(batch, &timeline.place, &path(property), TrackKind::Value)?;
        }
        let is_keyed = |name: &String| {
            player.get_animation(name).is_some_and(|it| track::find(&it, &path("visible"), TrackKind::Value).is_some())
        };
        if !known.iter().any(is_keyed) && scene.source_of_group(&node, GROUP).is_none() {
            batch.journal.call(&node, ("remove_from_group", vslice![GROUP]), ("add_to_group", vslice![GROUP, true]));
        }
        batch.say(|| format!("took {label} off \"{name}\""));
        return Ok(());
    }

    let [start, end] = old.and_then(|old| old.spans.first().copied()).unwrap_or([0.0, NEVER]);
    let start = op.start.as_ref().map_or(Ok(start), |time| timeline.seconds(time))?;
    let end = op.end.as_ref().map_or(Ok(end), |time| timeline.seconds(time))?;
    if end < start + 0.001 {
        bail!(BadRequest, "{label} would end at {end} s, which is not after its start at {start} s");
    }
    let own_mode =
        Some(node.get_process_mode()).filter(|mode| *mode != ProcessMode::DISABLED).unwrap_or(ProcessMode::INHERIT);
    for ((property, off), on) in switches().into_iter().zip([true.to_variant(), own_mode.to_variant()]) {
        let mut switch = Track::new(TrackKind::Value, path(property));
        switch.update = Track::DISCRETE;
        switch.merge(
            [(0.0, &off), (start, &on), (end, &off)]
                .iter()
                .filter(|it| it.0 != NEVER)
                .map(|it| Key::new(it.0, it.1.clone()))
                .collect(),
        );
        track::put(&mut batch.journal, animation, &switch)?;
        super::reset::cover(batch, &timeline.place, &switch)?;
    }
    timeline.reach(batch, if end == NEVER { start } else { end });
    if is_first {
        timeline.set_autoplay(batch, true)?;
    }
    if !is_object(&node) {
        batch.journal.call(&node, ("add_to_group", vslice![GROUP, true]), ("remove_from_group", vslice![GROUP]));
    }
    op.layer.map(|layer| set_layer(batch, &node, layer)).transpose()?;
    let until = if end == NEVER { " on".into() } else { format!(" to {end} s") };
    batch.placed.0.push((node, format!("in \"{name}\" from {start} s{until}")));
    Ok(())
}

fn set_layer(batch: &mut Batch, node: &Gd<Node>, layer: i32) -> Result<()> {
    if !LAYERS.contains(&layer) {
        bail!(
            BadRequest,
            "a layer is from {} to {}, and {} needs {layer}",
            LAYERS.start(),
            LAYERS.end(),
            node.get_name()
        );
    }
    batch.journal.set(&node.clone().upcast(), &layer_property(node).into(), &layer.to_variant());
    Ok(())
}

/// Ends a batch: where its `ops` may have made objects share a layer, the later ones are lifted.
pub fn settle(batch: &mut Batch, ops: &[Op]) -> Result<()> {
    let may_clash = |op: &Op| match op {
        Op::Set(set) => set.props.contains_key("z_index") || set.props.contains_key("metadata/layer"),
        other => matches!(other, Op::Lifetime(_) | Op::Retime(_) | Op::Animate(_)),
    };
    let Some(scene) = batch.scene().ok().filter(|_| ops.iter().any(may_clash)) else { return Ok(()) };
    if scene.root.get_tree().get_node_count_in_group(GROUP) == 0 {
        return Ok(());
    }
    let mut lifts = Vec::new();
    // An object has one layer on all its timelines, so a lift on one can clash on another.
    loop {
        let before = lifts.len();
        for player in timeline::own_players(&scene) {
            let Some(base) = slot::base_of(&player) else { continue };
            for animation in timeline::names(&player).iter().filter_map(|name| player.get_animation(name)) {
                let mut all = objects(&base, &animation);
                all.retain(|object| object.node.get_owner().as_ref() == Some(&scene.root));
                for (lifted, blocker, layer) in untangle(&all) {
                    let (object, blocker) = (&all[lifted], scene.path_of(&all[blocker].node));
                    set_layer(batch, &object.node, layer)?;
                    lifts.push(format!(
                        "{} from layer {} to {layer} ({blocker} is live there)",
                        scene.path_of(&object.node),
                        object.layer
                    ));
                }
            }
        }
        if lifts.len() == before {
            break;
        }
    }
    for (node, when) in std::mem::take(&mut batch.placed.0).into_iter().filter(|(node, _)| scene.contains(node)) {
        let layer = || node.get(layer_property(&node)).try_to::<i32>().unwrap_or_default();
        batch.say(|| format!("placed {} {when}, on layer {}", scene.path_of(&node), layer()));
    }
    if !lifts.is_empty() {
        batch.warn(format!("lifted {}", list_some(lifts, 12)));
    }
    Ok(())
}

/// Each object that meets an earlier one on its layer, that one, and the next layer on which it meets none at all.
fn untangle(objects: &[Object]) -> Vec<(usize, usize, i32)> {
    let mut layers = HashMap::<i32, Vec<usize>>::new();
    objects.iter().enumerate().for_each(|(index, object)| layers.entry(object.layer).or_default().push(index));
    let mut lifts = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        let met = |layer: i32, before: usize| {
            layers.get(&layer)?.iter().copied().find(|other| *other < before && objects[*other].meets(object))
        };
        let Some(blocker) = met(object.layer, index) else { continue };
        let free = (object.layer.saturating_add(1)..i32::MAX)
            .find(|layer| met(*layer, usize::MAX).is_none())
            .unwrap_or(i32::MAX);
        layers.entry(object.layer).or_default().retain(|other| *other != index);
        layers.entry(free).or_default().push(index);
        lifts.push((index, blocker, free));
    }
    lifts
}
