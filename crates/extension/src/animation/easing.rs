//! How a value moves from one key to the next.

use catalog::value::{self, brief, write_number};
use catalog::{Result, bail, error};
use godot::classes::Tween;
use godot::classes::tween::{EaseType, TransitionType};
use godot::prelude::*;
use serde_json::Value;

use super::track::Key;

/// The eases that a key's transition number gives exactly.
const TRANSITIONS: [(&str, f32); 5] = [("linear", 1.0), ("hold", 0.0), ("in", 2.0), ("out", 0.5), ("in_out", -2.0)];
const POWERS: [(&str, f32); 4] = [("quad", 2.0), ("cubic", 3.0), ("quart", 4.0), ("quint", 5.0)];
/// With the number of keys that it takes to follow each.
const CURVES: [(&str, TransitionType, u8); 7] = [
    ("sine", TransitionType::SINE, 12),
    ("expo", TransitionType::EXPO, 16),
    ("circ", TransitionType::CIRC, 16),
    ("back", TransitionType::BACK, 16),
    ("bounce", TransitionType::BOUNCE, 22),
    ("elastic", TransitionType::ELASTIC, 40),
    ("spring", TransitionType::SPRING, 32),
];

#[derive(Clone, Copy)]
pub enum Ease {
    Transition(f32),
    /// One that an animation cannot hold, and that is sampled into keys.
    Curve(TransitionType, EaseType, u8),
    Handles([f32; 4]),
}

impl Ease {
    pub fn read(json: &Value) -> Result<Self> {
        let number = |json: &Value| value::number(json).map(|it| it as f32).filter(|it| it.is_finite());
        let handles = || json.as_array()?.iter().map(number).collect::<Option<Vec<_>>>()?.try_into().ok();
        let read = number(json).map(Self::Transition).or_else(|| handles().map(Self::Handles));
        read.or_else(|| Self::named(json.as_str()?)).ok_or_else(|| {
            let curves: Vec<_> = POWERS.iter().map(|it| it.0).chain(CURVES.iter().map(|it| it.0)).collect();
            error!(
                BadRequest,
                "{} is not an ease: linear, hold, in, out, in_out, or such as out_back with {}",
                brief(json),
                curves.join(", ")
            )
        })
    }

    /// Takes `out_back`, `easeOutBack` and `back-out` alike.
    fn named(name: &str) -> Option<Self> {
        if let Some((_, transition)) = TRANSITIONS.iter().find(|(known, _)| *known == name) {
            return Some(Self::Transition(*transition));
        }
        let letters = name.to_lowercase().replace(['_', '-', ' '], "").replace("ease", "");
        let power = POWERS.iter().find(|(known, _)| letters.contains(known));
        let curve = CURVES.iter().find(|(known, ..)| letters.contains(known));
        let side = letters.replacen(power.map(|it| it.0).or(curve.map(|it| it.0)).unwrap_or_default(), "", 1);
        let exponent = power.map_or(2.0, |(_, exponent)| *exponent);
        let (ease, transition) = match side.as_str() {
            "in" => (EaseType::IN, exponent),
            "out" => (EaseType::OUT, 1.0 / exponent),
            "" if curve.is_some() => (EaseType::OUT, 1.0),
            "inout" => (EaseType::IN_OUT, -exponent),
            "outin" => (EaseType::OUT_IN, -1.0 / exponent),
            _ => return None,
        };
        Some(curve.map_or(Self::Transition(transition), |(_, curve, steps)| Self::Curve(*curve, ease, *steps)))
    }

    /// Eases the way from `key` to `next`, and returns the keys that this needs between them.
    pub fn apply(self, key: &mut Key, next: Option<&mut Key>, is_bezier: bool) -> Result<Vec<Key>> {
        match (self, next) {
            (Self::Handles(handles), _) if is_bezier => key.handles.0 = handles,
            (Self::Handles(_), _) => bail!(BadRequest, "handles need \"type\": \"bezier\""),
            (Self::Transition(transition), _) if !is_bezier => key.transition = transition,
            (Self::Transition(0.0), _) => bail!(BadRequest, "a bezier track cannot hold; use a value track"),
            (Self::Transition(transition), Some(next)) if transition != 1.0 => {
                // Each handle follows the ease's slope at its end, which for a power up to 3 is exact.
                let (third, rise) =
                    ((next.time - key.time) / 3.0, (next.value.to::<f32>() - key.value.to::<f32>()) / 3.0);
                let [leaving, arriving] = match transition {
                    1.0.. => [0.0, transition.min(3.0)],
                    0.0.. => [(1.0 / transition).min(3.0), 0.0],
                    ..-1.0 => [0.0; 2],
                    _ => [2.0; 2],
                };
                key.handles.0[2..].copy_from_slice(&[third, rise * leaving]);
                next.handles.0[..2].copy_from_slice(&[-third, -rise * arriving]);
            }
            (Self::Curve(curve, ease, steps), Some(next)) => return sample(key, next, (curve, ease), steps),
            (_, _) => {}
        }
        Ok(Vec::new())
    }
}

fn sample(key: &Key, next: &Key, (curve, ease): (TransitionType, EaseType), steps: u8) -> Result<Vec<Key>> {
    use VariantType as Type;
    if ![Type::FLOAT, Type::VECTOR2, Type::VECTOR3, Type::VECTOR4, Type::COLOR, Type::QUATERNION]
        .contains(&key.value.get_type())
    {
        bail!(BadRequest, "this ease needs numbers, vectors or colours; use in, out or in_out");
    }
    let between = |step: u8| {
        let part = f32::from(step) / f32::from(steps);
        let weight = Tween::interpolate_value(&0.0.to_variant(), &1.0.to_variant(), part.into(), 1.0, curve, ease);
        Key::new(key.time + (next.time - key.time) * part, godot::global::lerp(&key.value, &next.value, &weight))
    };
    Ok((1..steps).map(between).collect())
}

/// Nothing for the ease that a key has by default.
pub fn write(key: &Key, is_bezier: bool) -> Option<Value> {
    if is_bezier {
        return (key.handles.0 != [0.0; 4]).then(|| key.handles.0.map(|number| write_number(number.into())).into());
    }
    let name =
        TRANSITIONS.iter().find(|(_, transition)| *transition == key.transition).map(|(name, _)| Value::from(*name));
    (key.transition != 1.0).then(|| name.unwrap_or_else(|| write_number(key.transition.into())))
}
