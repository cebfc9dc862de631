//! An animation's named moments.

use catalog::value::Compound;
use catalog::{Props, Result, Time, bail, suggest};
use godot::classes::Animation;
use godot::prelude::*;

use super::timeline::Timeline;
use super::track::is_same_time;
use crate::engine::field;
use crate::journal::Journal;
use crate::values::kind::Kind;
use crate::values::{self, Reader};

#[derive(Clone, PartialEq)]
pub struct Marker {
    pub name: String,
    pub time: f64,
    pub color: Color,
}

/// In the order in which a file stores them.
pub fn all(animation: &Gd<Animation>) -> Vec<Marker> {
    let marker = |stored: Variant| {
        let part = |name: &str| field(&stored.to(), name);
        Marker { name: part("name").to_string(), time: part("time").to(), color: part("color").to() }
    };
    values::items(&animation.get("markers")).unwrap_or_default().into_iter().map(marker).collect()
}

/// Gives `animation` just these.
pub fn put(journal: &mut Journal, animation: &Gd<Animation>, new: &[Marker]) -> Result<()> {
    let mut by_time: Vec<_> = new.iter().collect();
    by_time.sort_by(|a, b| a.time.total_cmp(&b.time));
    // Godot would drop one, and its tolerance grows with the time.
    let is_one = |a: f64, b: f64| is_same_time(a as f32, b as f32) || b - a < a * 1e-5;
    if let Some([a, b]) = by_time.windows(2).find(|pair| is_one(pair[0].time, pair[1].time)) {
        bail!(
            Exists,
            "the markers \"{}\" and \"{}\" cannot both be at {} s; move or delete one",
            a.name,
            b.name,
            a.time as f32
        );
    }
    let old = all(animation);
    if old == new {
        return Ok(());
    }
    let announce = |journal: &mut Journal| journal.call(animation, ("emit_changed", &[]), ("emit_changed", &[]));
    announce(journal);
    for Marker { name, time, color } in old.into_iter().rev() {
        journal.call(animation, ("set_marker_color", vslice![name, color]), ("set_marker_color", vslice![name, color]));
        journal.call(animation, ("remove_marker", vslice![name]), ("add_marker", vslice![name, time]));
    }
    for Marker { name, time, color } in new {
        let (name, time, color) = (name.as_str(), *time, *color);
        journal.call(animation, ("add_marker", vslice![name, time]), ("remove_marker", vslice![name]));
        journal.call(animation, ("set_marker_color", vslice![name, color]), ("set_marker_color", vslice![name, color]));
    }
    announce(journal);
    Ok(())
}

/// Returns the latest time among those given.
pub fn change(journal: &mut Journal, timeline: &Timeline, given: &Props) -> Result<f32> {
    let (mut markers, mut latest) = (all(&timeline.animation), 0.0_f32);
    for (name, json) in given.iter() {
        let index = markers.iter().position(|marker| marker.name == *name);
        if json.is_null() {
            let Some(index) = index else {
                bail!(NotFound, "no marker \"{name}\"{}", suggest(name, markers.iter().map(|marker| &marker.name)))
            };
            markers.remove(index);
            continue;
        }
        if name.trim().is_empty() {
            bail!(BadRequest, "a marker needs a name");
        }
        let time = super::timeline::Clock(Some(&timeline.animation))
            .seconds(&Time::read(json.get("time").unwrap_or(json))?)?;
        let color =
            json.get("color").map(|it| Reader::default().read(it, &Kind::Compound(Compound::Color), &Variant::nil()));
        let color = color.transpose()?.map(|it| it.to()).or(index.map(|index| markers[index].color));
        let marker = Marker { name: name.clone(), time, color: color.unwrap_or(Color::WHITE) };
        match index {
            Some(index) => markers[index] = marker,
            None => markers.push(marker),
        }
        latest = latest.max(time as f32);
    }
    put(journal, &timeline.animation, &markers).map(|()| latest)
}
