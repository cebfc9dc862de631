//! The `animate` op.

use catalog::ops::{self, Animate, TrackKind as Kind};
use catalog::value::{brief, same_name};
use catalog::{Result, bail, error, list_some, suggest};
use godot::classes::animation::LoopMode;
use godot::classes::{Animation, AudioStream};
use godot::prelude::*;
use serde_json::Value;

use super::keys::Target;
use super::timeline::{Place, RESET, Timeline, check_name};
use super::track::{self, KINDS, Key, Track};
use super::{describe, markers, reset, slot};
use crate::engine::{self, field};
use crate::ops::Batch;

const MOST_KEYS: usize = 1_000_000;

pub fn animate(batch: &mut Batch, op: &Animate) -> Result<()> {
    let may_add = !op.remove && op.rename.is_none();
    let mut place = Place::find(batch, op.player.as_deref(), op.path.as_deref(), op.animation.as_deref(), may_add)?;
    let has_content = !op.tracks.is_empty()
        || !op.markers.is_empty()
        || op.length.is_some()
        || op.r#loop.is_some()
        || op.step.is_some()
        || op.copy.is_some();
    if op.remove && has_content {
        bail!(BadRequest, "\"remove\" deletes the whole animation; to delete a track, put it into that track");
    }
    if place.name.is_empty() {
        if has_content || op.autoplay.is_some() {
            bail!(BadRequest, "give \"animation\", the name of the animation within the library");
        }
        return library(batch, &place, op);
    }
    if op.remove {
        return remove(batch, &place);
    }
    if let Some(name) = &op.rename {
        place = rename(batch, &place, name)?;
    }
    let like = op.copy.as_deref().map(|name| place.beside(name).require()).transpose()?;
    // Choosing what plays changes only the player, so it works for an imported animation too.
    let timeline = match place.existing().filter(|_| !has_content) {
        Some(animation) => Timeline { place, animation, is_new: false },
        None => place.open(batch, like)?,
    };
    let length = op.length.as_ref().map(|length| timeline.seconds(length));
    // Keys may name the end, and the length a marker of this op.
    length.as_ref().and_then(|length| length.as_ref().ok()).inspect(|length| timeline.set(batch, "length", **length));
    let mut latest = markers::change(&mut batch.journal, &timeline, &op.markers)?;
    let length = op.length.as_ref().map(|length| timeline.seconds(length)).transpose()?;
    length.inspect(|length| timeline.set(batch, "length", *length));
    let mut lines = Vec::new();
    for given in &op.tracks {
        let (line, end) =
            change_track(batch, &timeline, given).map_err(|error| error.at(format!("track \"{}\"", given.path)))?;
        lines.push(line);
        latest = latest.max(end);
    }
    match length {
        Some(length) if latest > length + 0.001 => {
            batch.warn(format!("\"{}\" ends at {length} s, before its keys do ({latest} s)", timeline.place.name))
        }
        Some(_) => {}
        None => timeline.reach(batch, latest),
    }
    op.r#loop.as_ref().map(loop_mode).transpose()?.inspect(|mode| timeline.set(batch, "loop_mode", *mode));
    op.step.inspect(|step| timeline.set(batch, "step", step.max(0.0)));
    op.autoplay.map(|on| timeline.set_autoplay(batch, on)).transpose()?;
    let label = timeline.place.label(batch);
    let tracks = if lines.is_empty() { String::new() } else { format!("; {}", list_some(lines, 8)) };
    batch.say(|| format!("animation {label}: {}{tracks}", describe::summary(&timeline.animation)));
    Ok(())
}

fn loop_mode(json: &Value) -> Result<LoopMode> {
    let modes = [
        ("false", LoopMode::NONE),
        ("none", LoopMode::NONE),
        ("true", LoopMode::LINEAR),
        ("linear", LoopMode::LINEAR),
        ("pingpong", LoopMode::PINGPONG),
    ];
    let text = json.as_str().map_or_else(|| json.to_string(), String::from);
    let found = modes.into_iter().find(|(name, mode)| same_name(name, &text) || *json == mode.ord());
    found
        .map(|(_, mode)| mode)
        .ok_or_else(|| error!(BadRequest, "\"loop\" is true, false or \"pingpong\", not {}", brief(json)))
}

fn library(batch: &mut Batch, place: &Place, op: &Animate) -> Result<()> {
    let label = place.label(batch);
    let old = place.library();
    if op.remove || op.rename.is_some() {
        let (old, player) = old.zip(place.player.clone()).ok_or_else(|| error!(NotFound, "no library {label}"))?;
        let autoplay = player.get("autoplay").to_string();
        let watched = batch.journal.watch(&player.clone().upcast());
        place.put_library(batch, Some(&old), None)?;
        let renamed = op.rename.as_ref().map(|name| format!("{}/", name.trim_end_matches('/')));
        if let Some(new) = renamed.as_ref().map(|name| Place::on(&player, name)) {
            if new.library().is_some() {
                bail!(Exists, "the library {} is there already", new.label(batch));
            }
            new.put_library(batch, None, Some(&old))?;
        }
        if !autoplay.is_empty() && !player.has_animation(&autoplay) {
            let name = autoplay.rsplit('/').next().unwrap_or_default();
            let new = renamed.map(|prefix| Place::on(&player, &(prefix + name)).full_name()).unwrap_or_default();
            batch.journal.set(&player.clone().upcast(), &"autoplay".into(), &new.to_variant());
        }
        batch.journal.keep_side_effects(watched);
        batch.say(|| format!("{} the library {label}", if op.remove { "removed" } else { "renamed" }));
        return Ok(());
    }
    let library = old.map_or_else(|| place.own_library(batch).map(|(library, _)| library), Ok)?;
    batch.say(|| format!("library {label} has [{}]", list_some(library.get_animation_list().iter_shared(), 12)));
    Ok(())
}

fn remove(batch: &mut Batch, place: &Place) -> Result<()> {
    let animation = place.require()?;
    if place.player.is_some() {
        Timeline { place: place.clone(), animation: animation.clone(), is_new: false }.set_autoplay(batch, false)?;
    } else if place.library().is_none() {
        bail!(BadRequest, "no op deletes a file; give \"player\" to take the animation off it");
    }
    place.put_animation(batch, None)?;
    for index in (0..animation.get_track_count()).filter(|_| place.full_name() != RESET) {
        reset::release(batch, place, &animation.track_get_path(index), track::kind_at(&animation, index))?;
    }
    let label = place.label(batch);
    batch.say(|| format!("removed the animation {label}"));
    Ok(())
}

fn rename(batch: &mut Batch, place: &Place, name: &str) -> Result<Place> {
    place.require()?;
    let mut new = place.clone();
    new.name = name.strip_prefix(&format!("{}/", place.prefix)).unwrap_or(name).into();
    check_name(&new.name)?;
    if new.name.is_empty() || new.existing().is_some() {
        bail!(Exists, "\"rename\" needs a name that is free, and {} is not", new.label(batch));
    }
    let (library, _) = place.own_library(batch)?;
    let (old_name, new_name) = (place.name.to_variant(), new.name.to_variant());
    batch.journal.call(
        &library,
        ("rename_animation", &[old_name.clone(), new_name.clone()]),
        ("rename_animation", &[new_name, old_name]),
    );
    batch.warn(format!(
        "scripts and animation trees that name \"{}\" need \"{}\" now",
        place.full_name(),
        new.full_name()
    ));
    Ok(new)
}

/// A track's path as the animation has it, or should have it.
pub fn resolve_path(batch: &Batch, timeline: &Timeline, given: &str) -> Result<NodePath> {
    let (animation, path) = (&timeline.animation, NodePath::from(given));
    let (node, inside) =
        given.split_once(':').map_or((given, String::new()), |(node, inside)| (node, format!(":{inside}")));
    if timeline.place.player.is_none() || KINDS.iter().any(|(kind, ..)| track::find(animation, &path, *kind).is_some())
    {
        return Ok(path);
    }
    let scene = batch.scene()?;
    let base = timeline.place.base().filter(|base| scene.contains(base));
    let base =
        base.ok_or_else(|| error!(BadRequest, "the player's \"root_node\" is not in this scene; set it first"))?;
    let found = scene.descend(&base, if node.is_empty() { "." } else { node }).map_or_else(|| scene.node(node), Ok)?;
    Ok(format!("{}{inside}", base.get_path_to(&found)).as_str().into())
}

fn kind_for(animation: &Gd<Animation>, path: &NodePath, node: Option<Gd<Node>>) -> Result<Kind> {
    let present: Vec<_> = KINDS.iter().filter(|(kind, ..)| track::find(animation, path, *kind).is_some()).collect();
    let class = node.map(|node| node.get_class().to_string()).unwrap_or_default();
    Ok(match present[..] {
        [(kind, ..)] => *kind,
        [_, _, ..] => bail!(BadRequest, "say which \"type\": {}", list_some(present.iter().map(|it| it.2), 9)),
        [] if !slot::inside(path).is_empty() => Kind::Value,
        [] if class.starts_with("AudioStreamPlayer") => Kind::Audio,
        [] if class == "AnimationPlayer" => Kind::Animation,
        [] => Kind::Method,
    })
}

/// When what `key` starts is over.
fn end_of(key: &Key, kind: Kind) -> f32 {
    let clip = || {
        let clip = key.value.try_to::<VarDictionary>().ok().filter(|_| kind == Kind::Audio)?;
        let cut: f64 = ["start_offset", "end_offset"].iter().map(|name| field(&clip, name).to::<f64>()).sum();
        Some((engine::object::<AudioStream>(&field(&clip, "stream"))?.get_length() - cut).max(0.0) as f32)
    };
    key.time + clip().unwrap_or_default()
}

/// Returns its part of the report, and when the given keys end.
fn change_track(batch: &mut Batch, timeline: &Timeline, given: &ops::Track) -> Result<(String, f32)> {
    let (animation, base) = (&timeline.animation, timeline.place.base());
    let path = resolve_path(batch, timeline, &given.path)?;
    let node = base.as_ref().and_then(|base| base.get_node_or_null(&path));
    let kind = given.r#type.map_or_else(|| kind_for(animation, &path, node), Ok)?;
    let old = track::find(animation, &path, kind)
        .map(|index| Track::at(animation, index).map(|old| (index, old)))
        .transpose()?;
    let old = old.as_ref().map(|(index, old)| (*index, old));
    if old.is_none() && (given.remove || given.keys.is_empty()) {
        let known = (0..animation.get_track_count()).map(|index| animation.track_get_path(index).to_string());
        bail!(NotFound, "there is no such track, and a new one needs \"keys\"{}", suggest(&given.path, known));
    }
    if given.remove || (given.replace && given.keys.is_empty()) {
        track::replace(&mut batch.journal, animation, old, None);
        reset::release(batch, &timeline.place, &path, kind)?;
        return Ok((format!("{path} removed"), 0.0));
    }
    let mut new = old.map_or_else(|| Track::new(kind, path.clone()), |(_, old)| old.clone());
    if new.keys.len() + given.keys.len() > MOST_KEYS {
        bail!(TooLarge, "a track holds at most {MOST_KEYS} keys");
    }
    let scene = batch.scene().ok();
    let target = Target::new(scene.as_ref(), base.as_ref(), &new)?;
    let keys = target.read(timeline, given)?;
    let end = keys.iter().map(|key| end_of(key, kind)).fold(0.0, f32::max);
    if old.is_none() {
        new.update = target.default_update(keys.first());
    }
    if given.replace {
        new.keys.clear();
    }
    new.merge(keys);
    new.interpolation = given.interpolation.map_or(new.interpolation, |it| it as i32);
    new.update = given.update.filter(|_| kind == Kind::Value).map_or(new.update, |it| it as i32);
    new.enabled = given.enabled.unwrap_or(new.enabled);
    new.loop_wrap = given.loop_wrap.unwrap_or(new.loop_wrap);
    new.use_blend = given.use_blend.filter(|_| kind == Kind::Audio).unwrap_or(new.use_blend);
    track::replace(&mut batch.journal, animation, old, Some(&new));
    reset::cover(batch, &timeline.place, &new)?;
    let held = track::find(animation, &path, kind).map_or(0, |index| animation.track_get_key_count(index));
    let how = match kind {
        Kind::Value if new.update == Track::DISCRETE => "discrete ".into(),
        Kind::Value => String::new(),
        _ => format!("{} ", KINDS[kind as usize].2),
    };
    Ok((format!("{path} has {}", catalog::count(held as usize, &format!("{how}key"))), end))
}
