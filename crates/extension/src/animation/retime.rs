//! The `retime` op.

use catalog::ops::Retime;
use catalog::{Result, Time, bail, count};

use super::animate::resolve_path;
use super::timeline::Place;
use super::track::{self, Key, Track, is_same_time};
use super::{describe, lifetimes, markers, reset};
use crate::ops::Batch;

pub fn retime(batch: &mut Batch, op: &Retime) -> Result<()> {
    if op.remove == (op.to.is_some() || op.scale.is_some()) || (op.remove && op.copy) {
        bail!(BadRequest, "retime needs \"to\" or \"scale\", or else \"remove\"");
    }
    let scale = op.scale.unwrap_or(1.0) as f32;
    if !(1e-4..=1e4).contains(&scale) {
        bail!(BadRequest, "\"scale\" is from 0.0001 to 10000, not {scale}");
    }
    let place = Place::find(batch, op.player.as_deref(), op.path.as_deref(), op.animation.as_deref(), false)?;
    place.require()?;
    let timeline = place.open(batch, None)?;
    let (animation, base) = (&timeline.animation, timeline.place.base());
    let seconds = |time: &Option<Time>, default: f32| time.as_ref().map_or(Ok(default), |time| timeline.seconds(time));
    let (start, end) = (seconds(&op.start, 0.0)?, seconds(&op.end, f32::MAX)?);
    if end < start {
        bail!(BadRequest, "\"end\" ({end} s) is before \"start\" ({start} s)");
    }
    let to = seconds(&op.to, start)?;
    let is_within = |time: f32| (start..=end).contains(&time) || is_same_time(time, start) || is_same_time(time, end);
    // Sums of 32-bit times would otherwise end in digits that nobody wrote.
    let shifted = |time: f32| {
        let exact = |number: f32| number.to_string().parse::<f64>().unwrap_or_default();
        ((exact(to) + (exact(time) - exact(start)).max(0.0) * exact(scale)) * 1e6).round() / 1e6
    };
    let wanted = op
        .tracks
        .iter()
        .map(|path| Ok(resolve_path(batch, &timeline, path)?.to_string()))
        .collect::<Result<Vec<_>>>()?;
    let is_wanted = |path: String| {
        wanted.is_empty()
            || wanted
                .iter()
                .any(|it| path.strip_prefix(it).is_some_and(|rest| rest.is_empty() || rest.starts_with(':')))
    };

    let (mut taken, mut overwritten, mut latest) = (0, 0, 0.0_f32);
    for index in
        (0..animation.get_track_count()).rev().filter(|index| is_wanted(animation.track_get_path(*index).to_string()))
    {
        let old = Track::at(animation, index)?;
        let mut new = old.clone();
        // An object is off until its first key, wherever that goes.
        let off = base.as_ref().and_then(|base| lifetimes::off_value(base, &old));
        new.keys.retain(|key| key.time > 0.0 || Some(&key.value) != off.as_ref());
        let moved = |key: &Key| {
            let ([in_x, in_y, out_x, out_y], mode) = key.handles;
            Key {
                time: shifted(key.time) as f32,
                handles: ([in_x * scale, in_y, out_x * scale, out_y], mode),
                ..key.clone()
            }
        };
        let keys: Vec<_> = new.keys.iter().filter(|key| is_within(key.time)).map(moved).collect();
        if keys.is_empty() {
            continue;
        }
        taken += keys.len();
        new.keys.retain(|key| op.copy || !is_within(key.time));
        if !op.remove {
            latest = keys.iter().map(|key| key.time).fold(latest, f32::max);
            overwritten += new.merge(keys);
        }
        if let Some(off) = off.filter(|_| new.keys.first().is_some_and(|first| first.time > 0.0)) {
            new.keys.insert(0, Key::new(0.0, off));
        }
        track::replace(&mut batch.journal, animation, Some((index, &old)), Some(&new).filter(|it| !it.keys.is_empty()));
        if new.keys.is_empty() {
            reset::release(batch, &timeline.place, &old.path, old.kind)?;
        }
    }
    let mut all = markers::all(animation);
    let is_taken = |marker: &markers::Marker| wanted.is_empty() && !op.copy && is_within(marker.time as f32);
    let marked = all.iter().filter(|marker| is_taken(marker)).count();
    all.retain(|marker| !op.remove || !is_taken(marker));
    for marker in all.iter_mut().filter(|marker| is_taken(marker)) {
        marker.time = shifted(marker.time as f32);
        latest = latest.max(marker.time as f32);
    }
    markers::put(&mut batch.journal, animation, &all)?;
    if taken + marked == 0 {
        bail!(NotFound, "{} has no keys there; inspect get lists its tracks", timeline.place.label(batch));
    }
    if f64::from(latest) > Time::LATEST {
        bail!(BadRequest, "keys would land at {latest} s, and an animation lasts at most {} s", Time::LATEST);
    }
    let length = animation.get_length();
    match op.end.is_none() && wanted.is_empty() && !op.remove && !op.copy && start <= length {
        true => {
            let staying = (0..animation.get_track_count()).filter_map(|index| {
                let last = animation.track_get_key_count(index) - 1;
                (last >= 0).then(|| animation.track_get_key_time(index, last) as f32).filter(|time| *time < start)
            });
            timeline.set(batch, "length", staying.fold(shifted(length) as f32, f32::max));
        }
        false => timeline.reach(batch, latest),
    }
    if overwritten > 0 {
        batch.warn(format!("{} where others landed, and gave way", count(overwritten, "key") + " stood"));
    }
    let verb = if op.remove {
        "deleted"
    } else if op.copy {
        "copied"
    } else {
        "moved"
    };
    let (label, markers) = (
        timeline.place.label(batch),
        if marked > 0 { format!(" and {}", count(marked, "marker")) } else { String::new() },
    );
    batch.say(|| format!("{verb} {}{markers} of {label}: {}", count(taken, "key"), describe::summary(animation)));
    Ok(())
}
