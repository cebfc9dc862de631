//! The properties that an object has.

use std::collections::HashMap;
use std::rc::Rc;

use catalog::{Error, error, suggest};
use godot::classes::{ClassDb, Resource};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags as Usage;

use super::kind::Kind;
use crate::engine::{self, classes};
use crate::session::state;

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub key: StringName,
    pub kind: Kind,
    usage: u64,
}

/// The keys of the engine's property descriptions, made once for a whole list.
struct Keys([Variant; 5]);

impl Keys {
    fn new() -> Self {
        Self(["name", "usage", "type", "hint", "hint_string"].map(|key| key.to_variant()))
    }

    fn get(&self, info: &VarDictionary, index: usize) -> Variant {
        info.get(&self.0[index]).unwrap_or_default()
    }

    fn usage(&self, info: &VarDictionary) -> u64 {
        self.get(info, 1).try_to::<i64>().unwrap_or_default() as u64
    }

    /// Nothing for a heading of the inspector.
    fn property(&self, info: &VarDictionary) -> Option<Property> {
        let usage = self.usage(info);
        if usage & (Usage::CATEGORY | Usage::GROUP | Usage::SUBGROUP).ord() != 0 {
            return None;
        }
        let name = self.get(info, 0).to_string();
        let variant_type = VariantType::try_from_ord(self.get(info, 2).try_to().ok()?)?;
        let kind = match name.starts_with("metadata/") {
            true => Kind::Any,
            false => Kind::declared(variant_type, self.get(info, 3).try_to().ok()?, &self.get(info, 4).to_string()),
        };
        Some(Property { key: name.as_str().into(), name, kind, usage })
    }
}

impl Property {
    /// The engine declares some of its internal lists and dictionaries as something else.
    pub fn holding(self: Rc<Self>, value: &Variant) -> Rc<Self> {
        let is_misdeclared = matches!(
            (&self.kind, value.get_type()),
            (Kind::Int, VariantType::ARRAY) | (Kind::Int | Kind::List(..), VariantType::DICTIONARY)
        );
        if is_misdeclared { Rc::new(Self { kind: Kind::Any, ..(*self).clone() }) } else { self }
    }

    /// Whether a scene or resource file keeps it.
    pub fn is_stored(&self) -> bool {
        self.usage & Usage::STORAGE.ord() != 0
    }

    /// Whether the inspector shows it.
    pub fn is_shown(&self) -> bool {
        self.usage & Usage::EDITOR.ord() != 0
    }
}

/// Whether a name is that of a list's item, such as `tracks/0/path` or `sources/1`.
pub fn is_of_item(name: &str) -> bool {
    name.contains('/')
        && !name.starts_with("metadata/")
        && name.split('/').any(|part| part.ends_with(|c: char| c.is_ascii_digit()))
}

pub fn from_list(list: &Array<VarDictionary>) -> Vec<Property> {
    let keys = Keys::new();
    list.iter_shared().filter_map(|info| keys.property(&info)).collect()
}

/// All that `object` has at this moment.
pub fn all(object: &Gd<Object>) -> Vec<Property> {
    from_list(&object.get_property_list())
}

#[derive(Default)]
struct ByClass(HashMap<String, Rc<HashMap<String, Rc<Property>>>>);

/// Those that every object of its native class has. Asking an object takes a hundred times as long.
pub fn of_class(object: &Gd<Object>) -> Rc<HashMap<String, Rc<Property>>> {
    let class = object.get_class().to_string();
    state(|known: &mut ByClass| {
        Rc::clone(known.0.entry(class).or_insert_with_key(|class| {
            let list = from_list(&ClassDb::singleton().class_get_property_list(class));
            Rc::new(list.into_iter().map(|property| (property.name.clone(), Rc::new(property))).collect())
        }))
    })
}

pub fn find(object: &Gd<Object>, name: &str) -> Option<Rc<Property>> {
    if let Some(property) = of_class(object).get(name) {
        return Some(Rc::clone(property));
    }
    let stored =
        |kind| Some(Rc::new(Property { name: name.into(), key: name.into(), kind, usage: Usage::DEFAULT.ord() }));
    match name {
        "script" => stored(Kind::Resource(vec!["Script".into()])),
        _ if name.starts_with("metadata/") => stored(Kind::Any),
        _ => {
            let (keys, wanted) = (Keys::new(), name.to_variant());
            let list = object.get_property_list();
            list.iter_shared()
                .filter(|info| keys.get(info, 0) == wanted)
                .find_map(|info| keys.property(&info))
                .map(Rc::new)
        }
    }
}

/// The error for a property that `object`, known to the caller as `label`, does not have.
pub fn missing(object: &Gd<Object>, label: &str, name: &str) -> Error {
    let own = all(object);
    let inner = own.iter().find(|outer| {
        matches!(outer.kind, Kind::Resource(_))
            && outer.name != "script"
            && engine::object::<Resource>(&object.get(&outer.key)).is_some_and(|it| find(&it.upcast(), name).is_some())
    });
    let is_unexported = || {
        classes::scripts_of(object)
            .any(|script| from_list(&script.get_script_property_list()).iter().any(|it| it.name == name))
    };
    let nested = name.replacen(['.', '/'], ":", 1);
    let hint = match inner {
        Some(outer) => format!("; did you mean \"{}:{name}\"?", outer.name),
        None if is_unexported() => "; its script has it, but only an @export variable is stored in a scene".into(),
        None if own.iter().any(|it| nested.split_once(':').is_some_and(|(outer, _)| it.name == outer)) => {
            format!("; did you mean \"{nested}\"?")
        }
        None => suggest(name, own.iter().map(|property| &property.name)),
    };
    error!(NotFound, "no property \"{name}\" on {label} ({}){hint}", classes::name_of(object))
}

/// Like `Object.set`, which would keep metadata that is set to nil.
pub fn put(object: &Gd<Object>, name: &StringName, value: &Variant) {
    match value.is_nil().then(|| name.to_string()).as_deref().and_then(|name| name.strip_prefix("metadata/")) {
        Some(key) => object.clone().remove_meta(key),
        None => object.clone().set(name, value),
    }
}

/// The value that a new object of its class and script would have.
pub fn default_of(object: &Gd<Object>, property: &Property) -> Variant {
    if of_class(object).contains_key(&property.name) {
        return ClassDb::singleton()
            .class_get_property_default_value(&StringName::from(&object.get_class()), &property.key);
    }
    match object.get_script().map(|script| script.get_property_default_value(&property.key)) {
        Some(default) if !default.is_nil() => default,
        _ if object.property_can_revert(&property.key) => object.property_get_revert(&property.key),
        _ => Variant::nil(),
    }
}

pub type Snapshot = Vec<(StringName, Variant)>;

/// The values that a file would keep of `object`, default or not.
pub fn snapshot(object: &Gd<Object>) -> Snapshot {
    let keys = Keys::new();
    let list = object.get_property_list();
    let stored = list.iter_shared().filter(|info| keys.usage(info) & Usage::STORAGE.ord() != 0);
    let names = stored.filter_map(|info| keys.get(&info, 0).try_to_relaxed::<StringName>().ok());
    names.map(|name| (name.clone(), super::detached(object.get(&name)))).collect()
}

/// Gives `to` the stored values of `from`, with nothing left of its own.
pub fn copy(from: &Gd<Resource>, to: &Gd<Resource>) {
    restore(&to.clone().upcast(), &snapshot(&from.clone().upcast()));
}

/// Makes `object` hold a [`snapshot`]. Lists, such as an animation's tracks, shrink only by a reset.
pub fn restore(object: &Gd<Object>, values: &[(StringName, Variant)]) {
    if let Ok(mut resource) = object.clone().try_cast::<Resource>() {
        resource.reset_state();
    }
    let is_kept = |name: &StringName| values.iter().any(|(kept, _)| kept == name);
    let removable =
        |name: &StringName| ["metadata/", "theme_override_"].iter().any(|start| name.to_string().starts_with(start));
    for (name, _) in snapshot(object).iter().filter(|(name, _)| removable(name) && !is_kept(name)) {
        put(object, name, &Variant::nil());
    }
    let is_resource = object.is_class("Resource");
    for (name, value) in values.iter().filter(|(name, value)| is_resource || object.get(name) != *value) {
        put(object, name, &super::detached(value.clone()));
    }
}

/// The properties that `wanted` picks and whose values are not their defaults.
pub fn changed(object: &Gd<Object>, wanted: impl Fn(&Property) -> bool) -> Vec<(Property, Variant)> {
    let with_values = all(object).into_iter().filter(wanted).map(|property| {
        let value = object.get(&property.key);
        (property, value)
    });
    with_values
        .filter(|(property, value)| !super::is_null(value) && !super::same(value, &default_of(object, property)))
        .collect()
}
