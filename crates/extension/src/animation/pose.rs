//! Showing a scene as it is at some moment, and putting it back exactly.

use std::collections::HashSet;

use catalog::ops::TrackKind;
use godot::classes::animation::LoopMode;
use godot::classes::{Animation, AnimationPlayer, Resource};
use godot::prelude::*;

use super::slot::{self, Slot};
use super::timeline::RESET;
use super::track;
use crate::engine;
use crate::journal::unsaved;
use crate::values::{self, properties};

/// Players that start each other can do so in a circle.
const DEEPEST: u8 = 8;

type Snapshot = Vec<(StringName, Variant)>;

/// What some nodes held before they were posed.
#[derive(Default)]
pub struct Rest {
    /// Each with whether saving the scene resets it anyway.
    slots: Vec<(Slot, Variant, bool)>,
    /// One property can change others, and a rotation does not come back from its quaternion to the last bit.
    nodes: Vec<(Gd<Node>, Snapshot)>,
    /// Resources that count as changed once a track has set them.
    clean: Vec<Gd<Resource>>,
    known: HashSet<(InstanceId, String)>,
    pub players: Vec<Gd<AnimationPlayer>>,
}

impl Rest {
    pub fn keep_node(&mut self, node: &Gd<Node>) {
        if self.known.insert((node.instance_id(), String::new())) {
            self.nodes.push((node.clone(), properties::snapshot(&node.clone().upcast())));
        }
    }

    fn keep(&mut self, slot: Slot, is_reset: bool) {
        if !self.known.insert((slot.node.instance_id(), slot.property.clone())) {
            return;
        }
        self.keep_node(&slot.node);
        let outer = slot.property.match_indices(':').map(|(end, _)| slot.node.get_indexed(&slot.property[..end]));
        self.clean
            .extend(outer.filter_map(|value| engine::object::<Resource>(&value)).filter(|it| !unsaved::is_flagged(it)));
        self.slots.push((slot.clone(), values::detached(slot.get()), is_reset));
    }

    /// Keeps all that `player`, and those that it starts, can change.
    pub fn keep_player(&mut self, player: &Gd<AnimationPlayer>) {
        let Some(base) = slot::base_of(player).filter(|_| !self.players.contains(player)) else { return };
        self.players.push(player.clone());
        let resets = player.is_reset_on_save_enabled() && player.is_active() && player.has_animation(RESET);
        let reset = resets.then(|| player.get_animation(RESET)).flatten();
        for animation in player
            .get_animation_list()
            .as_slice()
            .iter()
            .filter_map(|name| player.get_animation(&StringName::from(name)))
        {
            for index in 0..animation.get_track_count() {
                let (path, kind) = (animation.track_get_path(index), track::kind_at(&animation, index));
                match (kind, base.get_node_or_null(&path)) {
                    (TrackKind::Animation, Some(node)) => {
                        node.try_cast().into_iter().for_each(|inner| self.keep_player(&inner))
                    }
                    // A player lends it a stream of its own, and leaves it with none.
                    (TrackKind::Audio, Some(node)) => self.keep(Slot { node, property: "stream".into() }, false),
                    _ => {
                        let is_reset = reset.as_ref().is_some_and(|reset| track::find(reset, &path, kind).is_some());
                        Slot::of(&base, &path, kind).into_iter().for_each(|slot| self.keep(slot, is_reset));
                    }
                }
            }
        }
    }

    fn restore_slots(&self, spare_reset: bool) {
        for (slot, value, _) in self
            .slots
            .iter()
            .rev()
            .filter(|(slot, _, is_reset)| slot.node.is_instance_valid() && !(spare_reset && *is_reset))
        {
            if slot.get() != *value {
                slot.set(value);
            }
        }
    }

    pub fn restore(&self) {
        self.restore_slots(false);
        for (node, values) in self.nodes.iter().filter(|(node, _)| node.is_instance_valid()) {
            values
                .iter()
                .filter(|(name, value)| node.get(name) != *value)
                .for_each(|(name, value)| node.clone().set(name, value));
        }
        self.clean.iter().for_each(unsaved::unflag);
    }

    /// Puts back only what saving the scene would store as it is posed.
    pub fn restore_unguarded(&self) {
        self.restore_slots(true);
    }
}

/// Where in `animation` its player is after `seconds`.
pub fn position_after(animation: &Gd<Animation>, seconds: f64) -> f64 {
    let length = f64::from(animation.get_length());
    match animation.get_loop_mode() {
        // The end of a loop is shown as its end, and not as the next start.
        LoopMode::LINEAR if seconds > length + 1e-6 => seconds % length,
        LoopMode::PINGPONG => godot::global::pingpong(seconds, length),
        _ => seconds.min(length),
    }
}

/// A property that a pose has set, and since when its value has held.
pub struct Switch {
    pub node: Gd<Node>,
    pub property: String,
    /// The seconds since each of its keys so far, with the key's value; the latest last.
    pub history: Vec<(f64, Variant)>,
}

/// Gives the nodes the values that `animation` has after `seconds`, without moving the player, calling methods or
/// playing sounds. Returns how the discrete tracks of the `watched` properties came to theirs.
pub fn apply(player: &Gd<AnimationPlayer>, animation: &Gd<Animation>, seconds: f64, watched: &[&str]) -> Vec<Switch> {
    let (mut switches, mut open) = (Vec::new(), vec![(player.clone(), animation.clone(), seconds, 0)]);
    while let Some((player, animation, seconds, depth)) = open.pop() {
        let Some(base) = slot::base_of(&player) else { continue };
        // Keys are 32 bits wide, so one at 0.1 is a little later than 0.1.
        let time = f64::from(position_after(&animation, seconds) as f32);
        for index in (0..animation.get_track_count()).filter(|index| animation.track_is_enabled(*index)) {
            let passed = || {
                (0..animation.track_get_key_count(index))
                    .map(|key| (time - animation.track_get_key_time(index, key), key))
                    .take_while(|(since, _)| *since > -1e-5)
            };
            if let Some(slot) = Slot::at(&base, &animation, index) {
                slot.sample(&animation, index, time).inspect(|value| slot.set(value));
                if watched.contains(&slot.property.as_str()) {
                    let history = passed()
                        .map(|(since, key)| (since.max(0.0), animation.track_get_key_value(index, key)))
                        .collect();
                    switches.push(Switch { node: slot.node, property: slot.property, history });
                }
            } else if track::kind_at(&animation, index) == TrackKind::Animation && depth < DEEPEST {
                let Some(inner) = base.try_get_node_as::<AnimationPlayer>(&animation.track_get_path(index)) else {
                    continue;
                };
                let mut stopped = 0.0;
                for (since, key) in passed().collect::<Vec<_>>().into_iter().rev() {
                    let name = animation.animation_track_get_key_animation(index, key);
                    if let Some(clip) = inner.has_animation(&name).then(|| inner.get_animation(&name)).flatten() {
                        open.push((inner, clip, (since - stopped).max(0.0), depth + 1));
                        break;
                    }
                    stopped = since;
                }
            }
        }
    }
    switches
}
