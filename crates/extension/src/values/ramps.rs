//! Curves and gradients as short lists of points.
//!
//! The engine stores them in several properties that depend on each other. Calls and replies have one, `points`.

use catalog::value::{self, Compound, brief, write_number};
use catalog::{Result, bail, error};
use godot::classes::curve::TangentMode;
use godot::classes::{Curve, Curve2D, Curve3D, Gradient};
use godot::prelude::*;
use serde_json::{Map, Value, json};

use super::kind::Kind;
use super::{Reader, Writer};

const MOST_POINTS: usize = 10_000;

/// Each class that has `points`, with the properties that those stand for.
const STORED: [(&str, &[&str]); 4] = [
    ("Curve", &["_limits", "_data", "point_count"]),
    ("Gradient", &["offsets", "colors"]),
    ("Curve2D", &["_data", "point_count"]),
    ("Curve3D", &["_data", "point_count"]),
];

/// Each texture that a list can stand for, with the property that holds its ramp.
const TEXTURES: [(&str, &str); 3] =
    [("GradientTexture1D", "gradient"), ("CurveTexture", "curve"), ("GradientTexture2D", "gradient")];

fn stored_of(object: &Gd<Object>) -> Option<&'static [&'static str]> {
    let class = object.get_class();
    STORED.iter().find(|(known, _)| class == *known).map(|(_, names)| *names)
}

/// The `{"new": …}` that a list stands for where one of the `wanted` classes fits.
pub fn spell_out(list: &[Value], wanted: &[String]) -> Option<Value> {
    let is_number = |json: &Value| value::number(json).is_some();
    let is_curve = list
        .iter()
        .all(|item| is_number(item) || item.as_array().is_some_and(|it| it.len() == 2 && it.iter().all(is_number)));
    let class = wanted.iter().find_map(|class| match class.as_str() {
        "Texture2D" | "Texture" => Some(TEXTURES[usize::from(is_curve)].0),
        class => {
            STORED.iter().map(|(known, _)| *known).chain(TEXTURES.map(|(known, _)| known)).find(|known| *known == class)
        }
    })?;
    let property = TEXTURES.iter().find(|(known, _)| *known == class).map_or("points", |(_, property)| property);
    Some(json!({"new": class, property: list}))
}

/// If `object` has `points`: the stored values that give it these.
pub fn read(object: &Gd<Object>, json: &Value) -> Option<Result<Vec<(StringName, Variant)>>> {
    let names = stored_of(object)?;
    let filled = |list: &Vec<Value>| match object.get_class().to_string().as_str() {
        _ if list.len() > MOST_POINTS => bail!(TooLarge, "a curve or gradient holds at most {MOST_POINTS} points"),
        "Curve" => curve(&object.clone().cast(), list),
        "Gradient" => gradient(list),
        "Curve2D" => path(Curve2D::new_gd().upcast(), Compound::Vector2, list),
        _ => path(Curve3D::new_gd().upcast(), Compound::Vector3, list),
    };
    let like =
        json.as_array().ok_or_else(|| error!(BadRequest, "{} is not a list of points", brief(json))).and_then(filled);
    // The count follows from the data.
    Some(like.map(|like| {
        names.iter().take_while(|name| **name != "point_count").map(|name| ((*name).into(), like.get(*name))).collect()
    }))
}

/// Where the item at `index` of a list without offsets stands, from 0 to 1.
fn spread(index: usize, list: &[Value]) -> f32 {
    index as f32 / (list.len() - 1).max(1) as f32
}

fn curve(like: &Gd<Curve>, list: &[Value]) -> Result<Gd<Object>> {
    let mut curve = Curve::new_gd();
    curve.set("_limits", &like.get("_limits"));
    let point = |(index, json): (usize, &Value)| {
        let number = |json: &Value| value::number(json).map(|it| it as f32).filter(|it| it.is_finite());
        let numbers = json
            .as_array()
            .map_or_else(|| Some(vec![spread(index, list), number(json)?]), |it| it.iter().map(number).collect());
        numbers.filter(|numbers| matches!(numbers.len(), 2 | 4)).ok_or_else(|| {
            error!(
                BadRequest,
                "{} is not a point of a Curve: y, [x, y] or [x, y, left slope, right slope]",
                brief(json)
            )
        })
    };
    let mut points = list.iter().enumerate().map(point).collect::<Result<Vec<_>>>()?;
    points.sort_by(|a, b| a[0].total_cmp(&b[0]));
    // The engine would clamp a point to the limits.
    for (axis, name) in [(0, "domain"), (1, "value")] {
        for (end, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let limit = format!("{end}_{name}");
            let widened = points.iter().map(|point| point[axis]).fold(curve.get(&limit).to(), pick);
            curve.set(&limit, &widened.to_variant());
        }
    }
    let slope = |from: usize| match (points.get(from), points.get(from.wrapping_add(1))) {
        (Some(a), Some(b)) if b[0] > a[0] => (b[1] - a[1]) / (b[0] - a[0]),
        _ => 0.0,
    };
    let mut data = VarArray::new();
    for (index, point) in points.iter().enumerate() {
        let (left, right, mode) = match point[..] {
            [_, _, left, right] => (left, right, TangentMode::FREE),
            _ => (slope(index.wrapping_sub(1)), slope(index), TangentMode::LINEAR),
        };
        data.extend_array(&varray![Vector2::new(point[0], point[1]), left, right, mode.ord(), mode.ord()]);
    }
    curve.set("_data", &data.to_variant());
    Ok(curve.upcast())
}

fn compound(json: &Value, compound: Compound) -> Result<Variant> {
    Reader::default().read(json, &Kind::Compound(compound), &Variant::nil())
}

fn gradient(list: &[Value]) -> Result<Gd<Object>> {
    let stop = |(index, json): (usize, &Value)| {
        let (offset, color) = match json.as_array().map(Vec::as_slice) {
            Some([offset, color]) => {
                (value::number(offset).filter(|it| (0.0..=1.0).contains(it)).map(|it| it as f32), color)
            }
            _ => (Some(spread(index, list)), json),
        };
        let offset =
            offset.ok_or_else(|| error!(BadRequest, "{}: a gradient's offsets are from 0 to 1", brief(json)))?;
        Ok((offset, compound(color, Compound::Color)?.to::<Color>()))
    };
    let mut stops = list.iter().enumerate().map(stop).collect::<Result<Vec<_>>>()?;
    if stops.is_empty() {
        bail!(BadRequest, "a gradient needs a colour; null removes it");
    }
    stops.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut gradient = Gradient::new_gd();
    gradient.set_offsets(&stops.iter().map(|(offset, _)| *offset).collect());
    gradient.set_colors(&stops.iter().map(|(_, color)| *color).collect());
    Ok(gradient.upcast())
}

/// Each point is a position, or `{"position", "in", "out", "tilt"}`.
fn path(mut curve: Gd<Object>, vector: Compound, list: &[Value]) -> Result<Gd<Object>> {
    for (json, index) in list.iter().zip(0..) {
        curve.call("add_point", &[compound(json.get("position").unwrap_or(json), vector)?]);
        for (name, part) in json.as_object().filter(|map| map.contains_key("position")).into_iter().flatten() {
            let value = match name.as_str() {
                "position" | "in" | "out" => compound(part, vector)?,
                "tilt" if vector == Compound::Vector3 => Reader::default().read(part, &Kind::Float, &Variant::nil())?,
                _ => bail!(BadRequest, "a point has \"position\", \"in\", \"out\" and in 3D \"tilt\", not \"{name}\""),
            };
            curve.call(&format!("set_point_{name}"), &[index.to_variant(), value]);
        }
    }
    Ok(curve)
}

/// The `points` of `object`, if it has them.
pub fn write(object: &Gd<Object>) -> Option<Value> {
    stored_of(object)?;
    let number = |number: f32| write_number(number.into());
    let typed = |value: &Variant| Writer::default().write(value, &Kind::of_type(value.get_type()));
    let indices = 0..object.clone().call("get_point_count", &[]).to::<i32>();
    if let Ok(curve) = object.clone().try_cast::<Curve>() {
        let point = |index| {
            let is_straight =
                [curve.get_point_left_mode(index), curve.get_point_right_mode(index)] == [TangentMode::LINEAR; 2];
            let (at, slopes) = (
                curve.get_point_position(index),
                [curve.get_point_left_tangent(index), curve.get_point_right_tangent(index)],
            );
            [at.x, at.y, slopes[0], slopes[1]]
                .into_iter()
                .take(if is_straight { 2 } else { 4 })
                .map(number)
                .collect::<Value>()
        };
        return Some(indices.map(point).collect());
    }
    if let Ok(gradient) = object.clone().try_cast::<Gradient>() {
        let stops = gradient.get_offsets().to_vec().into_iter().zip(gradient.get_colors().to_vec());
        return Some(stops.map(|(offset, color)| json!([number(offset), typed(&color.to_variant())])).collect());
    }
    let point = |index: i32| {
        let part = |name: &str| object.clone().call(&format!("get_point_{name}"), &[index.to_variant()]);
        let names =
            ["position", "in", "out", "tilt"].into_iter().filter(|name| *name != "tilt" || object.is_class("Curve3D"));
        let parts =
            names.map(|name| (name, part(name))).filter(|(name, value)| *name == "position" || value.booleanize());
        let mut map: Map<_, _> = parts.map(|(name, value)| (name.to_owned(), typed(&value))).collect();
        if map.len() == 1 { map["position"].take() } else { map.into() }
    };
    Some(indices.map(point).collect())
}

/// Puts `points` in place of what they stand for among the written properties of `object`.
pub fn abbreviate(object: &Gd<Object>, written: &mut Map<String, Value>) {
    let Some((names, points)) = stored_of(object).zip(write(object)) else { return };
    let keeps_limits = object.is_class("Curve")
        && read(&Curve::new_gd().upcast(), &points)
            .is_some_and(|fresh| fresh.is_ok_and(|fresh| fresh[0].1 != object.get("_limits")));
    written.retain(|name, _| !names.contains(&name.as_str()) || (name == "_limits" && keeps_limits));
    written.insert("points".into(), points);
}

/// Just the list, where that reads back as the written resource.
pub fn as_list(written: Value, wanted: &[String]) -> Value {
    let list = written.as_object().filter(|map| map.len() == 2).and_then(|map| map.values().find_map(Value::as_array));
    list.filter(|list| spell_out(list, wanted).as_ref() == Some(&written))
        .map_or_else(|| written.clone(), |list| list.clone().into())
}
