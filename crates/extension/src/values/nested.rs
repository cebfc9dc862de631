//! Names that reach inside a value, such as `shape:radius` or `polygon:2:x`.

use catalog::{Result, bail, error};
use godot::prelude::*;

use super::kind::{Kind, type_name};
use super::properties;
use crate::engine;

/// The steps of a nested name. The colon in a tile's coordinates, as in `3:1/0/terrain`, is not between two.
pub fn steps(name: &str) -> Vec<&str> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (mut steps, mut start) = (Vec::new(), 0);
    for (at, _) in name.match_indices(':') {
        if !(is_number(&name[start..at]) && name[at + 1..].split_once('/').is_some_and(|(row, _)| is_number(row))) {
            steps.push(&name[start..at]);
            start = at + 1;
        }
    }
    steps.push(&name[start..]);
    steps
}

/// One step into a list, a dictionary or a vector-like value.
pub struct Part {
    pub value: Variant,
    pub kind: Kind,
    key: Key,
}

enum Key {
    Item(Variant),
    Member(String),
}

impl Part {
    /// `label` names `whole` to the caller.
    pub fn of(whole: &Variant, kind: &Kind, name: &str, label: &str) -> Result<Self> {
        if super::is_null(whole) {
            bail!(
                BadRequest,
                "{label} is empty, so it has no \"{name}\"; set it first, for example to {{\"new\": \"Class\", \"{name}\": …}}"
            );
        }
        let item_kind = || match if *kind == Kind::Any { Kind::of_type(whole.get_type()) } else { kind.clone() } {
            Kind::List(_, item) | Kind::Dictionary(_, item) => *item,
            _ => Kind::Any,
        };
        if let Some(entries) = super::entries(whole) {
            let (key, value) = entries
                .into_iter()
                .find(|(key, _)| key.to_string() == name)
                .unwrap_or((name.to_variant(), Variant::nil()));
            return Ok(Self { value, kind: item_kind(), key: Key::Item(key) });
        }
        if let Some(mut items) = super::items(whole) {
            let index = name.parse::<usize>().ok().filter(|index| *index < items.len());
            let index = index
                .ok_or_else(|| error!(NotFound, "{label} has no item \"{name}\"; it has {}, from 0", items.len()))?;
            return Ok(Self {
                value: items.swap_remove(index),
                kind: item_kind(),
                key: Key::Item((index as i64).to_variant()),
            });
        }
        let value = super::member(whole, name);
        if value.is_nil() {
            bail!(NotFound, "{label} is a {}, which has no \"{name}\"", type_name(whole.get_type()));
        }
        Ok(Self { kind: Kind::of_type(value.get_type()), value, key: Key::Member(name.into()) })
    }

    /// A copy of `whole` with this part replaced.
    pub fn put_into(&self, whole: &Variant, new: Variant) -> Variant {
        match &self.key {
            Key::Member(name) => super::with_member(whole, name, &new),
            Key::Item(key) => {
                let copy = super::detached(whole.clone());
                copy.call("set", &[key.clone(), new]);
                copy
            }
        }
    }
}

/// The value that a nested `name` leads to from `object`, which the caller knows as `label`.
pub fn get(object: &Gd<Object>, label: &str, name: &str) -> Result<(Variant, Kind)> {
    let mut reached = (object.to_variant(), Kind::Any);
    let mut label = label.to_owned();
    for step in steps(name) {
        reached = match engine::object::<Object>(&reached.0) {
            Some(object) => {
                let property =
                    properties::find(&object, step).ok_or_else(|| properties::missing(&object, &label, step))?;
                (object.get(&property.key), property.kind.clone())
            }
            None => Part::of(&reached.0, &reached.1, step, &label).map(|part| (part.value, part.kind))?,
        };
        label = format!("{label}:{step}");
    }
    Ok(reached)
}

/// Like [`get`], without the cost of wording an error for each of many objects.
pub fn get_if_there(object: &Gd<Object>, name: &str) -> Option<(Variant, Kind)> {
    let first = steps(name)[0];
    let is_there = properties::of_class(object).contains_key(first) || first == "script" || !object.get(first).is_nil();
    is_there.then(|| get(object, "", name).ok())?
}
