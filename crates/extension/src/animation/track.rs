//! A track as plain data, read from an animation and put back whole.
//!
//! Whole tracks pass through the properties that a file stores, so 10,000 keys cost a few calls to the engine.

use catalog::ops::TrackKind as Kind;
use catalog::{Result, bail};
use godot::classes::Animation;
use godot::classes::animation::TrackType;
use godot::prelude::*;

use crate::engine::field;
use crate::journal::Journal;
use crate::values;

/// Each kind with the engine's name for it.
pub const KINDS: [(Kind, TrackType, &str); 9] = [
    (Kind::Value, TrackType::VALUE, "value"),
    (Kind::Bezier, TrackType::BEZIER, "bezier"),
    (Kind::Position, TrackType::POSITION_3D, "position_3d"),
    (Kind::Rotation, TrackType::ROTATION_3D, "rotation_3d"),
    (Kind::Scale, TrackType::SCALE_3D, "scale_3d"),
    (Kind::BlendShape, TrackType::BLEND_SHAPE, "blend_shape"),
    (Kind::Method, TrackType::METHOD, "method"),
    (Kind::Audio, TrackType::AUDIO, "audio"),
    (Kind::Animation, TrackType::ANIMATION, "animation"),
];

pub fn kind_at(animation: &Gd<Animation>, index: i32) -> Kind {
    let own = animation.track_get_type(index);
    KINDS.iter().find(|(_, known, _)| *known == own).map_or(Kind::Value, |(kind, ..)| *kind)
}

pub fn type_of(kind: Kind) -> TrackType {
    KINDS[kind as usize].1
}

pub fn find(animation: &Gd<Animation>, path: &NodePath, kind: Kind) -> Option<i32> {
    Some(animation.find_track(path, type_of(kind))).filter(|index| *index >= 0)
}

/// Whether Godot takes two times for one.
pub fn is_same_time(a: f32, b: f32) -> bool {
    (a - b).abs() <= (a.abs() * 2e-7).max(1e-5)
}

#[derive(Clone, PartialEq)]
pub struct Key {
    pub time: f32,
    pub value: Variant,
    pub transition: f32,
    /// Of a bezier key: the handles before and after it, and how the editor links them.
    pub handles: ([f32; 4], i32),
}

impl Key {
    pub fn new(time: f32, value: Variant) -> Self {
        Self { time, value, transition: 1.0, handles: Default::default() }
    }
}

#[derive(Clone, PartialEq)]
pub struct Track {
    pub kind: Kind,
    pub path: NodePath,
    pub keys: Vec<Key>,
    pub interpolation: i32,
    pub update: i32,
    pub enabled: bool,
    pub loop_wrap: bool,
    pub use_blend: bool,
    imported: bool,
}

impl Track {
    pub const DISCRETE: i32 = 1;

    pub fn new(kind: Kind, path: NodePath) -> Self {
        let keys = Vec::new();
        Self {
            kind,
            path,
            keys,
            interpolation: 1,
            update: 0,
            enabled: true,
            loop_wrap: true,
            use_blend: true,
            imported: false,
        }
    }

    pub fn at(animation: &Gd<Animation>, index: i32) -> Result<Self> {
        let (kind, path) = (kind_at(animation, index), animation.track_get_path(index));
        if animation.track_is_compressed(index) {
            bail!(BadRequest, "the track \"{path}\" is compressed; import its model without animation compression");
        }
        let stored = animation.get(&format!("tracks/{index}/keys"));
        let table = stored.try_to::<VarDictionary>().unwrap_or_default();
        Ok(Self {
            keys: read_keys(kind, &stored, &table),
            interpolation: animation.track_get_interpolation_type(index).ord(),
            update: field(&table, "update").try_to().unwrap_or_default(),
            enabled: animation.track_is_enabled(index),
            loop_wrap: animation.track_get_interpolation_loop_wrap(index),
            use_blend: kind != Kind::Audio || animation.audio_track_is_use_blend(index),
            imported: animation.track_is_imported(index),
            kind,
            path,
        })
    }

    /// Adds `keys`, each in place of any at its time, and returns how many those were.
    pub fn merge(&mut self, keys: Vec<Key>) -> usize {
        let mut all: Vec<_> = std::mem::take(&mut self.keys).into_iter().chain(keys).enumerate().collect();
        let amount = all.len();
        all.sort_by(|a, b| a.1.time.total_cmp(&b.1.time));
        all.dedup_by(|next, kept| {
            let is_same = is_same_time(kept.1.time, next.1.time);
            if is_same && next.0 > kept.0 {
                std::mem::swap(next, kept);
            }
            is_same
        });
        self.keys = all.into_iter().map(|(_, key)| key).collect();
        amount - self.keys.len()
    }

    fn stored_keys(&self) -> Variant {
        let keys = self.keys.iter();
        let numbers = |of: &dyn Fn(&Key, &mut Vec<f32>)| {
            let mut numbers = Vec::new();
            keys.clone().for_each(|key| of(key, &mut numbers));
            PackedFloat32Array::from(numbers.as_slice()).to_variant()
        };
        let values =
            || VarArray::from(keys.clone().map(|key| key.value.clone()).collect::<Vec<_>>().as_slice()).to_variant();
        let mut table = VarDictionary::new();
        match self.kind {
            Kind::Position | Kind::Rotation | Kind::Scale | Kind::BlendShape => {
                return numbers(&|key, all| {
                    all.extend([key.time, key.transition]);
                    match self.kind {
                        Kind::BlendShape => all.push(key.value.to()),
                        Kind::Rotation => {
                            all.extend([key.value.to::<Quaternion>()].iter().flat_map(|it| [it.x, it.y, it.z, it.w]))
                        }
                        _ => all.extend(key.value.to::<Vector3>().to_array()),
                    }
                });
            }
            Kind::Value | Kind::Method => {
                table.set("transitions", &numbers(&|key, all| all.push(key.transition)));
                table.set("values", &values());
                table.set("update", self.update);
            }
            Kind::Bezier => {
                table.set(
                    "points",
                    &numbers(&|key, all| all.extend([key.value.to::<f32>()].iter().chain(&key.handles.0))),
                );
                table.set(
                    "handle_modes",
                    &keys.clone().map(|key| key.handles.1).collect::<PackedInt32Array>().to_variant(),
                );
            }
            Kind::Audio | Kind::Animation => table.set("clips", &values()),
        }
        table.set("times", &numbers(&|key, all| all.push(key.time)));
        table.to_variant()
    }

    /// Records its properties as those of the track at `index`, which gets them whenever it comes into being. Keys
    /// are set in silence, so they stand between two properties that announce a change.
    fn restate(&self, journal: &mut Journal, animation: &Gd<Animation>, index: i32) {
        let blend = (self.kind == Kind::Audio).then(|| ("use_blend", self.use_blend.to_variant()));
        let properties = [
            ("path", self.path.to_variant()),
            ("keys", self.stored_keys()),
            ("interp", self.interpolation.to_variant()),
            ("loop_wrap", self.loop_wrap.to_variant()),
            ("imported", self.imported.to_variant()),
            ("enabled", self.enabled.to_variant()),
        ];
        for (name, value) in properties.into_iter().chain(blend) {
            let arguments = [format!("tracks/{index}/{name}").to_variant(), value];
            journal.call(animation, ("set", &arguments), ("set", &arguments));
        }
    }
}

/// Puts `new` in place of `old`, which is the track at its index. A track without an `old` goes last.
pub fn replace(journal: &mut Journal, animation: &Gd<Animation>, old: Option<(i32, &Track)>, new: Option<&Track>) {
    if old.map(|(_, old)| old) == new {
        return;
    }
    let index = old.map_or_else(|| animation.get_track_count(), |(index, _)| index);
    let adding = |track: &Track| [type_of(track.kind).to_variant(), index.to_variant()];
    if let Some((_, old)) = old {
        old.restate(journal, animation, index);
        journal.call(animation, ("remove_track", vslice![index]), ("add_track", &adding(old)));
    }
    if let Some(new) = new {
        journal.call(animation, ("add_track", &adding(new)), ("remove_track", vslice![index]));
        new.restate(journal, animation, index);
    }
}

/// Gives `animation` this track in place of the one of its path and kind, or takes that away if it has no keys.
pub fn put(journal: &mut Journal, animation: &Gd<Animation>, new: &Track) -> Result<()> {
    let old = find(animation, &new.path, new.kind)
        .map(|index| Track::at(animation, index).map(|old| (index, old)))
        .transpose()?;
    replace(
        journal,
        animation,
        old.as_ref().map(|(index, old)| (*index, old)),
        Some(new).filter(|it| !it.keys.is_empty()),
    );
    Ok(())
}

fn read_keys(kind: Kind, stored: &Variant, table: &VarDictionary) -> Vec<Key> {
    let numbers = |value: &Variant| value.try_to::<PackedFloat32Array>().unwrap_or_default().to_vec();
    let rows = |width: usize, value: fn(&[f32]) -> Variant| {
        let key = |row: &[f32]| Key { transition: row[1], ..Key::new(row[0], value(&row[2..])) };
        numbers(stored).chunks_exact(2 + width).map(key).collect()
    };
    let times = numbers(&field(table, "times")).into_iter();
    let listed = |name: &str| times.clone().zip(values::items(&field(table, name)).unwrap_or_default());
    match kind {
        Kind::Position | Kind::Scale => rows(3, |it| Vector3::new(it[0], it[1], it[2]).to_variant()),
        Kind::Rotation => rows(4, |it| Quaternion::new(it[0], it[1], it[2], it[3]).to_variant()),
        Kind::BlendShape => rows(1, |it| it[0].to_variant()),
        Kind::Value | Kind::Method => {
            let keys = listed("values").zip(numbers(&field(table, "transitions")));
            keys.map(|((time, value), transition)| Key { transition, ..Key::new(time, value) }).collect()
        }
        Kind::Bezier => {
            let modes = field(table, "handle_modes").try_to::<PackedInt32Array>().unwrap_or_default();
            let key = |(index, (time, it)): (usize, (f32, &[f32]))| Key {
                handles: ([it[1], it[2], it[3], it[4]], modes.get(index).unwrap_or_default()),
                ..Key::new(time, it[0].to_variant())
            };
            times.zip(numbers(&field(table, "points")).chunks_exact(5)).enumerate().map(key).collect()
        }
        Kind::Audio | Kind::Animation => listed("clips").map(|(time, clip)| Key::new(time, clip)).collect(),
    }
}
