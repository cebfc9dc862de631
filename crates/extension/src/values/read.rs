//! JSON to engine values. Nothing here hands text to the engine's own parser, which can make objects.

use catalog::value::{self, Compound, brief, same_name};
use catalog::{Error, Result, bail, error, list_some, presets, suggest};
use godot::classes::{ClassDb, ProjectSettings, Resource};
use godot::global::type_convert;
use godot::prelude::*;
use serde_json::{Map, Value};

use super::kind::{Kind, Names, type_name};
use super::{compound, ramps};
use crate::engine::classes::{self, Class};
use crate::files::load;
use crate::ops::assign;
use crate::scenes::Scene;

/// Reads values for one object.
#[derive(Clone, Copy, Default)]
pub struct Reader<'a> {
    /// Where node paths lead.
    pub scene: Option<&'a Scene>,
    /// What gets the value. Its class has the enums' constants, and a `NodePath` starts from it.
    pub holder: Option<&'a Gd<Object>>,
}

fn misfit(json: &Value, wanted: &str) -> Error {
    error!(BadRequest, "{} is not {wanted}", brief(json))
}

impl Reader<'_> {
    /// `current` is the value to be replaced, which lends a list or dictionary its element types.
    pub fn read(self, json: &Value, kind: &Kind, current: &Variant) -> Result<Variant> {
        if let Some((name, inner)) = json.as_object().and_then(value::tagged) {
            let stated =
                Kind::named(name).ok_or_else(|| error!(BadRequest, "\"$type\": no built-in type \"{name}\""))?;
            match kind {
                Kind::Compound(_) => {}
                Kind::Any if !matches!(stated, Kind::Compound(_)) => return self.read(inner, &stated, &Variant::nil()),
                Kind::Any => return self.read(json, &stated, current),
                _ => return self.read(inner, kind, current),
            }
        }
        Ok(match kind {
            Kind::Any => self.untyped(json, current)?,
            Kind::Bool => match json.as_bool().or_else(|| json.as_str()?.trim().to_lowercase().parse().ok()) {
                Some(on) => on.to_variant(),
                None => match value::whole_number(json) {
                    Some(bit @ (0 | 1)) => (bit == 1).to_variant(),
                    _ => return Err(misfit(json, "true or false")),
                },
            },
            Kind::Int => value::whole_number(json).ok_or_else(|| misfit(json, "a whole number"))?.to_variant(),
            Kind::Enum(names) => self.enum_value(json, names)?.to_variant(),
            Kind::Flags(names) => mask(json, |flag| self.enum_value(flag, names))?.to_variant(),
            Kind::Layers(prefix) => mask(json, |layer| layer_bit(layer, prefix))?.to_variant(),
            Kind::Float => value::number(json).ok_or_else(|| misfit(json, "a number"))?.to_variant(),
            Kind::Text(variant_type) => type_convert(&text(json)?.to_variant(), variant_type.ord().into()),
            Kind::Choice(variant_type, names) => {
                let given = text(json)?;
                let name = names
                    .iter()
                    .find(|name| **name == given)
                    .or_else(|| names.iter().find(|name| same_name(name, &given)));
                let name = name
                    .or(given.is_empty().then_some(&given))
                    .ok_or_else(|| misfit(json, &format!("one of: {}", list_some(names, 24))))?;
                type_convert(&name.to_variant(), variant_type.ord().into())
            }
            Kind::NodePath => self.node_path(json)?.to_variant(),
            Kind::Compound(compound) => read_compound(json, *compound)?,
            Kind::Resource(_) | Kind::Node(_) if json.is_null() => Variant::nil(),
            Kind::Resource(wanted) if let Some(new) = json.as_array().and_then(|it| ramps::spell_out(it, wanted)) => {
                self.resource(&new)?.to_variant()
            }
            Kind::Resource(wanted) => fitting(self.resource(json)?.upcast(), wanted, json)?,
            Kind::Node(wanted) => fitting(self.node(json)?.upcast(), wanted, json)?,
            Kind::List(variant_type, item) => self.list(json, *variant_type, item, current)?,
            Kind::Dictionary(key, item) => self.dictionary(json, key, item, current)?,
            Kind::Transient => bail!(BadRequest, "an RID, Callable or Signal cannot be stored in a file"),
        })
    }

    fn untyped(self, json: &Value, current: &Variant) -> Result<Variant> {
        let kind = match json {
            Value::Null => return Ok(Variant::nil()),
            Value::Bool(_) => Kind::Bool,
            Value::Number(_) if current.get_type() == VariantType::FLOAT => Kind::Float,
            Value::Number(number) if number.is_i64() => Kind::Int,
            Value::Number(_) => Kind::Float,
            Value::String(text) => constructed_kind(text).unwrap_or(Kind::Text(VariantType::STRING)),
            Value::Object(map) if map.contains_key("$entity") => Kind::NodePath,
            Value::Object(map) if map.contains_key("$resource") || is_new(map) => Kind::Resource(Vec::new()),
            _ => match compound::of_type(current.get_type()).filter(|compound| compound.read(json).is_ok()) {
                Some(compound) => Kind::Compound(compound),
                None => Kind::of_type(if json.is_array() { VariantType::ARRAY } else { VariantType::DICTIONARY }),
            },
        };
        self.read(json, &kind, &Variant::nil())
    }

    fn enum_value(self, json: &Value, names: &Names) -> Result<i64> {
        let by_name = || names.iter().find(|(name, _)| json.as_str().is_some_and(|text| same_name(name, text)));
        let constant = || {
            let (class, name) = json.as_str()?.rsplit_once('.').unwrap_or(("", json.as_str()?));
            let db = ClassDb::singleton();
            let class = if db.class_exists(class) { class.into() } else { StringName::from(&self.holder?.get_class()) };
            let own = db.class_has_integer_constant(&class, name).then(|| db.class_get_integer_constant(&class, name));
            // A global constant, such as HORIZONTAL_ALIGNMENT_CENTER, ends in the name that the inspector shows.
            let mut endings = name.match_indices('_').map(|(at, _)| &name[at + 1..]).chain([name]);
            own.or_else(|| endings.find_map(|end| Some(names.iter().find(|(name, _)| same_name(name, end))?.1)))
        };
        let found = by_name().map(|(_, value)| *value).or_else(|| value::whole_number(json)).or_else(constant);
        found.filter(|found| names.is_empty() || names.iter().any(|(_, value)| value == found)).ok_or_else(|| {
            let known = list_some(names.iter().map(|(name, value)| format!("{name} ({value})")), 24);
            misfit(json, &format!("one of: {known}"))
        })
    }

    fn node_path(self, json: &Value) -> Result<NodePath> {
        if json.get("$entity").is_some() {
            let from = self.holder.and_then(|holder| holder.clone().try_cast::<Node>().ok());
            let from = from.ok_or_else(|| error!(BadRequest, "only a node can hold {}", brief(json)))?;
            return Ok(from.get_path_to(&self.node(json)?));
        }
        let given = if json.is_null() { "" } else { json.as_str().ok_or_else(|| misfit(json, "a node path"))? };
        let quoted = value::constructor(given).filter(|(name, _)| *name == "NodePath").map(|(_, inner)| inner);
        let path = quoted.or_else(|| given.strip_prefix('^')).map_or(given, |inner| inner.trim().trim_matches('"'));
        Ok(path.into())
    }

    fn node(self, json: &Value) -> Result<Gd<Node>> {
        let path = json.get("$entity").unwrap_or(json).as_str().ok_or_else(|| misfit(json, "a node's path"))?;
        let scene = self.scene.ok_or_else(|| error!(BadRequest, "only a node of a scene can refer to a node"))?;
        // ".." makes no sense from the root, so it can only be meant as in a .tscn file: from the holder.
        let holder = self.holder.and_then(|holder| holder.clone().try_cast::<Node>().ok());
        let beside = || scene.descend(holder.as_ref()?, path);
        scene.node(path).or_else(|error| beside().ok_or(error))
    }

    fn resource(self, json: &Value) -> Result<Gd<Resource>> {
        match json.get("$resource").unwrap_or(json) {
            Value::String(text) => match serde_json::from_str(text) {
                Ok(inner @ Value::Object(_)) => self.resource(&inner),
                _ if text.starts_with(presets::SCHEME) => {
                    self.new_resource(&Map::from_iter([("new".into(), text.as_str().into())]))
                }
                _ if ClassDb::singleton().class_exists(text) => {
                    bail!(BadRequest, "{text} is a class; for a new one write {{\"new\": \"{text}\"}}")
                }
                _ => {
                    let resource = load::resource(text)?;
                    self.scene.map(|scene| load::require_no_cycle(&resource, &scene.path())).transpose()?;
                    Ok(resource)
                }
            },
            Value::Object(map) if map.contains_key("new") => self.new_resource(map),
            _ => Err(misfit(json, "a resource; give \"res://…\", {\"new\": \"Class\", …} or null")),
        }
    }

    fn new_resource(self, map: &Map<String, Value>) -> Result<Gd<Resource>> {
        let name = map["new"].as_str().ok_or_else(|| misfit(&map["new"], "a class's name"))?;
        if let Some(mut preset) = presets::named(name).transpose()? {
            preset.extend(map.clone().into_iter().filter(|(key, _)| key != "new"));
            return self.new_resource(&preset);
        }
        let class = Class::named(map.get("script").and_then(Value::as_str).unwrap_or(name), "Resource")?;
        if ClassDb::singleton().is_parent_class(&class.native, "Script") || class.native == "PackedScene" {
            bail!(Forbidden, "a value cannot make a {name}; write a file and give its path");
        }
        if class.script.as_ref().is_some_and(|script| script.is_tool()) {
            bail!(
                Forbidden,
                "a value cannot make a {name}, whose script runs in the editor; use the resource op and give its path"
            );
        }
        let resource: Gd<Resource> = class.make()?;
        let nested = map.get("props").and_then(Value::as_object).into_iter().flatten();
        let props = map.iter().filter(|(key, _)| !matches!(key.as_str(), "new" | "script" | "props")).chain(nested);
        assign::fill_new(&resource, self.scene, props)?;
        Ok(resource)
    }

    fn list(self, json: &Value, variant_type: VariantType, item: &Kind, current: &Variant) -> Result<Variant> {
        let parsed = from_text(json);
        let Some(mut given) = parsed.as_ref().unwrap_or(json).as_array().cloned() else {
            return Err(misfit(json, "a list"));
        };
        if let Kind::Compound(compound) = item
            && given.iter().all(|number| value::number(number).is_some())
        {
            given = given.chunks(compound.width()).map(Value::from).collect();
        }
        let array = emptied(current, VariantType::ARRAY).unwrap_or_else(|| VarArray::new().to_variant());
        let range = match variant_type {
            VariantType::PACKED_BYTE_ARRAY => 0..=255,
            VariantType::PACKED_INT32_ARRAY => i64::from(i32::MIN)..=i64::from(i32::MAX),
            _ => i64::MIN..=i64::MAX,
        };
        let mut values = VarArray::new();
        for (index, json) in given.iter().enumerate() {
            let value = self.read(json, item, &Variant::nil()).map_err(|error| error.at(format!("item {index}")))?;
            if *item == Kind::Int && !range.contains(&value.to()) {
                bail!(BadRequest, "item {index}: a {} cannot hold {value}", type_name(variant_type));
            }
            values.push(&value);
        }
        array.call("assign", &[values.to_variant()]);
        if array.call("size", &[]).to::<i64>() != given.len() as i64 {
            return Err(misfit(json, "a list of the type that the property declares"));
        }
        Ok(type_convert(&array, variant_type.ord().into()))
    }

    fn dictionary(self, json: &Value, key: &Kind, item: &Kind, current: &Variant) -> Result<Variant> {
        let parsed = from_text(json);
        let nil = Variant::nil();
        let pairs: Vec<(Variant, &Value)> = match parsed.as_ref().unwrap_or(json) {
            Value::Object(map) => {
                let key = if *key == Kind::Any { &Kind::Text(VariantType::STRING) } else { key };
                map.iter()
                    .map(|(name, value)| Ok((self.read(&name.as_str().into(), key, &nil)?, value)))
                    .collect::<Result<_>>()?
            }
            Value::Array(pairs) if pairs.iter().all(|pair| pair.as_array().is_some_and(|pair| pair.len() == 2)) => {
                pairs.iter().map(|pair| Ok((self.read(&pair[0], key, &nil)?, &pair[1]))).collect::<Result<_>>()?
            }
            _ => return Err(misfit(json, "a dictionary")),
        };
        let dictionary = emptied(current, VariantType::DICTIONARY).unwrap_or_else(|| VarDictionary::new().to_variant());
        for (name, json) in pairs {
            let value = self.read(json, item, &nil).map_err(|error| error.at(format!("key {name}")))?;
            if !dictionary.call("set", &[name.clone(), value]).booleanize() {
                bail!(BadRequest, "key {name}: it does not fit the types that the property declares");
            }
        }
        Ok(dictionary)
    }
}

/// The kind that text stands for where no type is declared, if it is a constructor such as `Vector2(1, 2)`.
pub(super) fn constructed_kind(text: &str) -> Option<Kind> {
    let (name, _) = value::constructor(text)?;
    Kind::named(name).filter(|kind| matches!(kind, Kind::Compound(_) | Kind::NodePath) || name.starts_with("Packed"))
}

/// Where no type is declared, `{"new": …}` is a resource only if it names a class.
pub(super) fn is_new(map: &Map<String, Value>) -> bool {
    map.get("new").and_then(Value::as_str).is_some_and(|name| {
        ClassDb::singleton().class_exists(name) || classes::project_classes().iter().any(|(class, _)| class == name)
    })
}

fn text(json: &Value) -> Result<String> {
    match json {
        Value::String(text) if text.contains('\0') => bail!(BadRequest, "Godot's text cannot hold a NUL character"),
        Value::String(text) => Ok(text.clone()),
        Value::Number(_) | Value::Bool(_) => Ok(json.to_string()),
        _ => Err(misfit(json, "text")),
    }
}

/// A list or dictionary that came as JSON text or as `PackedVector2Array(…)`.
fn from_text(json: &Value) -> Option<Value> {
    let text = json.as_str()?;
    match value::constructor(text) {
        Some((name, inner)) if name.ends_with("Array") => {
            let inner = inner.trim().strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(inner);
            serde_json::from_str(&format!("[{inner}]")).ok().or_else(|| value::split_arguments(inner).map(Value::from))
        }
        _ => serde_json::from_str(text).ok(),
    }
}

/// An empty container with the element types of `current`.
fn emptied(current: &Variant, variant_type: VariantType) -> Option<Variant> {
    let copy = (current.get_type() == variant_type).then(|| current.call("duplicate", &[]))?;
    copy.call("clear", &[]);
    Some(copy)
}

fn read_compound(json: &Value, compound: Compound) -> Result<Variant> {
    let spelt =
        json.as_object().and_then(value::tagged).filter(|(name, _)| *name == "Color").map_or(json, |(_, inner)| inner);
    if let (Compound::Color, Some(text)) = (compound, spelt.as_str()) {
        let inner = value::constructor(text).map_or(text, |(_, inner)| inner);
        let name = inner.trim().trim_matches('"').trim_start_matches("Color.");
        // A bare number such as "255" would pass for a hex code.
        let named =
            Color::from_string(name).filter(|_| name.len() >= 6 || !name.bytes().all(|byte| byte.is_ascii_digit()));
        if let Some(color) = named {
            return Ok(color.to_variant());
        }
    }
    Ok(compound::build(compound, &compound.read(json)?))
}

/// A mask as a number, or the bits of a list or of names joined by bars.
fn mask(json: &Value, bit: impl Fn(&Value) -> Result<i64>) -> Result<i64> {
    if let Some(mask) = value::whole_number(json) {
        return Ok(mask);
    }
    let parts = match from_text(json).as_ref().unwrap_or(json) {
        Value::Array(parts) => parts.clone(),
        Value::String(text) => text.split(['|', ',']).map(|part| part.trim().into()).collect(),
        _ => return Err(misfit(json, "a mask or a list")),
    };
    parts.iter().try_fold(0, |mask, part| Ok(mask | bit(part)?))
}

fn layer_bit(json: &Value, prefix: &str) -> Result<i64> {
    let name = |layer: i64| {
        let setting = ProjectSettings::singleton().get_setting(&format!("layer_names/{prefix}/layer_{layer}"));
        setting.try_to::<String>().unwrap_or_default()
    };
    let named =
        || (1..=32).find(|layer| json.as_str().is_some_and(|text| !text.is_empty() && same_name(&name(*layer), text)));
    match value::whole_number(json).or_else(named) {
        Some(layer @ 1..=32) => Ok(1 << (layer - 1)),
        _ => Err(misfit(
            json,
            &format!(
                "a layer from 1 to 32 or a layer's name{}",
                suggest(json.as_str().unwrap_or("?"), (1..=32).map(name))
            ),
        )),
    }
}

/// `wanted` lists classes, and with a minus those that are excluded.
fn fitting(object: Gd<Object>, wanted: &[String], json: &Value) -> Result<Variant> {
    let (excluded, allowed): (Vec<_>, Vec<_>) = wanted.iter().partition(|class| class.starts_with('-'));
    let fits = allowed.is_empty() || allowed.iter().any(|class| classes::is_a(&object, class));
    if !fits || excluded.iter().any(|class| object.is_class(&class[1..])) {
        let allowed: Vec<_> = allowed.iter().map(|class| class.as_str()).collect();
        bail!(BadRequest, "{} is a {}, not a {}", brief(json), classes::name_of(&object), allowed.join(" or "));
    }
    Ok(object.to_variant())
}
