//! RESET holds the resting value of each animated property, and Godot applies it whenever it saves the scene.

use std::collections::HashMap;

use catalog::Result;
use catalog::ops::{Set, TrackKind};
use godot::classes::AnimationPlayer;
use godot::prelude::*;

use super::slot::{self, Slot};
use super::timeline::{self, Place, RESET};
use super::track::{self, Key, Track};
use crate::ops::Batch;
use crate::scenes::Scene;
use crate::values;

/// Gives RESET the present value of what `track` drives, unless it has one.
pub fn cover(batch: &mut Batch, place: &Place, track: &Track) -> Result<()> {
    let Some(slot) = place.base().and_then(|base| Slot::of(&base, &track.path, track.kind)) else { return Ok(()) };
    let reset = place.beside(RESET);
    if reset.existing().is_some_and(|reset| track::find(&reset, &track.path, track.kind).is_some()) {
        return Ok(());
    }
    batch.resets.0 = None;
    let reset = reset.open(batch, None)?;
    if reset.is_new {
        reset.set(batch, "length", 0.001_f32);
    }
    let mut resting = Track::new(track.kind, track.path.clone());
    (resting.update, resting.interpolation) = (track.update % 2, track.interpolation);
    resting.keys.push(Key::new(0.0, slot.as_key(track.kind)));
    track::replace(&mut batch.journal, &reset.animation, None, Some(&resting));
    Ok(())
}

/// Takes a track out of RESET once no other animation has it, since it would only hold the property back.
pub fn release(batch: &mut Batch, place: &Place, path: &NodePath, kind: TrackKind) -> Result<()> {
    batch.resets.0 = None;
    let Some(player) = &place.player else { return Ok(()) };
    let has_it = |name: &str| {
        player.has_animation(name)
            && player.get_animation(name).is_some_and(|it| track::find(&it, path, kind).is_some())
    };
    if has_it(RESET) && !timeline::names(player).iter().any(|name| has_it(name)) {
        let reset = place.beside(RESET).open(batch, None)?;
        track::put(&mut batch.journal, &reset.animation, &Track::new(kind, path.clone()))?;
    }
    Ok(())
}

#[derive(Clone)]
struct Held {
    player: Gd<AnimationPlayer>,
    index: i32,
    slot: Slot,
}

/// The RESET tracks of a batch's scene, by the node that they drive.
#[derive(Default)]
pub struct Index(Option<HashMap<InstanceId, Vec<Held>>>);

impl Index {
    /// Call it for a new instance, which may bring players.
    pub fn include(&mut self, top: &Gd<Node>) {
        let Some(all) = &mut self.0 else { return };
        for player in
            timeline::players(&Scene { root: top.clone() }).into_iter().filter(|player| player.has_animation(RESET))
        {
            let Some((reset, base)) = player.get_animation(RESET).zip(slot::base_of(&player)) else { continue };
            for (index, slot) in
                (0..reset.get_track_count()).filter_map(|index| Some((index, Slot::at(&base, &reset, index)?)))
            {
                all.entry(slot.node.instance_id()).or_default().push(Held { player: player.clone(), index, slot });
            }
        }
    }

    fn held_on(&mut self, scene: &Scene, node: &Gd<Node>) -> Vec<Held> {
        if self.0.is_none() {
            self.0 = Some(HashMap::new());
            self.include(&scene.root);
        }
        let held = self.0.iter().filter_map(|all| all.get(&node.instance_id())).flatten();
        held.filter(|held| scene.contains(&held.player.clone().upcast())).cloned().collect()
    }
}

/// Runs a `set`, and gives RESET the new values too. Saving would otherwise bring the old ones back.
pub fn following(batch: &mut Batch, op: &Set, set: fn(&mut Batch, &Set) -> Result<()>) -> Result<()> {
    let scene = batch.scene()?;
    let held = batch.resets.held_on(&scene, &scene.stored_node(&op.node)?);
    let before: Vec<_> = held.iter().map(|held| values::detached(held.slot.get())).collect();
    set(batch, op)?;
    for (Held { player, index, slot }, before) in held.into_iter().zip(before) {
        let is_set = op.props.contains_key(&slot.property) || !values::same(&slot.get(), &before);
        let Some(reset) = player.get_animation(RESET).filter(|it| is_set && index < it.get_track_count()) else {
            continue;
        };
        let mut resting = Track::at(&reset, index)?;
        let value = slot.as_key(resting.kind);
        if resting.keys.first().is_none_or(|key| values::same(&key.value, &value)) {
            continue;
        }
        resting.keys[0].value = value;
        let reset = Place::on(&player, RESET).open(batch, None)?;
        track::put(&mut batch.journal, &reset.animation, &resting)?;
        batch.say(|| format!("RESET follows for {}", resting.path));
    }
    Ok(())
}
