//! Engine values to JSON that [`super::Reader`] reads back as the same.

use catalog::value::{Compound, write_number};
use godot::classes::{Resource, Script};
use godot::prelude::*;
use serde_json::{Map, Value, json};

use super::kind::{Kind, type_name};
use super::{compound, properties, ramps, read};
use crate::engine::{self, classes};
use crate::scenes::Scene;

/// Inline resources below this depth, which a cycle reaches, are given by their paths.
const DEEPEST: u8 = 8;

#[derive(Clone, Copy, Default)]
pub struct Writer<'a> {
    scene: Option<&'a Scene>,
    depth: u8,
}

impl<'a> Writer<'a> {
    pub fn new(scene: Option<&'a Scene>) -> Self {
        Self { scene, depth: 0 }
    }

    pub fn write(self, value: &Variant, kind: &Kind) -> Value {
        let is_typed = *kind != Kind::Any;
        let tagged =
            |inner: Value| if is_typed { inner } else { json!({"$type": type_name(value.get_type()), "value": inner}) };
        match value.get_type() {
            _ if super::is_null(value) || self.depth > 4 * DEEPEST => Value::Null,
            VariantType::BOOL => value.booleanize().into(),
            VariantType::INT => write_int(value.to(), kind),
            VariantType::FLOAT => match write_number(value.to()) {
                Value::Number(number) if !is_typed => number.as_f64().into(),
                Value::Number(number) => number.into(),
                infinite => tagged(infinite),
            },
            VariantType::STRING if is_typed || read::constructed_kind(&value.to_string()).is_none() => {
                value.to_string().into()
            }
            VariantType::STRING | VariantType::STRING_NAME | VariantType::NODE_PATH => tagged(value.to_string().into()),
            VariantType::OBJECT if let Kind::Resource(wanted) = kind => {
                ramps::as_list(self.object(value, true), wanted)
            }
            VariantType::OBJECT => self.object(value, is_typed),
            VariantType::DICTIONARY => self.dictionary(value, kind),
            variant_type => match (compound::numbers(value), super::items(value)) {
                (Some((compound, numbers)), _) if !is_typed => compound.write_constructor(&numbers).into(),
                (Some((Compound::Color, numbers)), _) => write_color(value.to(), &numbers),
                (Some((compound, numbers)), _) => compound.write(&numbers),
                (_, Some(items)) => {
                    let declared = if is_typed { kind.clone() } else { Kind::of_type(variant_type) };
                    let item = if let Kind::List(_, item) = declared { *item } else { Kind::Any };
                    let list = items.iter().map(|value| self.deeper().write(value, &item)).collect();
                    if variant_type == VariantType::ARRAY { list } else { tagged(list) }
                }
                _ => value.to_string().into(),
            },
        }
    }

    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }

    fn object(self, value: &Variant, is_typed: bool) -> Value {
        let marked = |mark: &str, path: String| if is_typed { path.into() } else { json!({mark: path}) };
        if let (Some(node), Some(scene)) = (engine::object::<Node>(value), self.scene) {
            return if scene.contains(&node) { marked("$entity", scene.path_of(&node)) } else { Value::Null };
        }
        let Some(resource) = engine::object::<Resource>(value) else { return Value::Null };
        if !resource.is_built_in() || self.depth >= DEEPEST || engine::object::<Script>(value).is_some() {
            return marked("$resource", resource.get_path().into());
        }
        let object = resource.upcast::<Object>();
        let class = classes::name_of(&object);
        let has_class_name = object.get_class() != class.as_str();
        let mut map = Map::from_iter([("new".into(), class.into())]);
        let wanted = |it: &properties::Property| it.is_stored() && !(has_class_name && it.name == "script");
        for (property, value) in properties::changed(&object, wanted) {
            // An item may be read back before it exists, and so before its type is declared.
            let kind = if properties::is_of_item(&property.name) && !property.name.starts_with("shader_") {
                &Kind::Any
            } else {
                &property.kind
            };
            map.insert(property.name.clone(), self.deeper().write(&value, kind));
        }
        ramps::abbreviate(&object, &mut map);
        map.into()
    }

    fn dictionary(self, value: &Variant, kind: &Kind) -> Value {
        let (key, item) =
            if let Kind::Dictionary(key, item) = kind { (&**key, &**item) } else { (&Kind::Any, &Kind::Any) };
        let entries = super::entries(value).unwrap_or_default();
        let written = entries.iter().map(|(name, value)| (name, self.deeper().write(value, item)));
        let is_text = |name: &Variant| matches!(name.get_type(), VariantType::STRING | VariantType::STRING_NAME);
        if entries.iter().all(|(name, _)| is_text(name) && !name.to_string().starts_with('$')) {
            let map: Map<_, _> = written.clone().map(|(name, value)| (name.to_string(), value)).collect();
            if !read::is_new(&map) {
                return map.into();
            }
        }
        let pairs: Value = written.map(|(name, value)| json!([self.deeper().write(name, key), value])).collect();
        json!({"$type": "Dictionary", "value": pairs})
    }
}

fn write_int(number: i64, kind: &Kind) -> Value {
    match kind {
        Kind::Enum(names) => {
            names.iter().find(|(_, value)| *value == number).map_or(number.into(), |(name, _)| name.as_str().into())
        }
        Kind::Flags(names) => {
            let set: Vec<_> = names.iter().filter(|(_, bit)| bit.count_ones() == 1 && number & bit != 0).collect();
            let is_complete = set.iter().fold(0, |mask, (_, bit)| mask | bit) == number;
            if is_complete { set.iter().map(|(name, _)| name.as_str()).collect() } else { number.into() }
        }
        Kind::Layers(_) if number.count_ones() <= 8 => {
            (1..=32).filter(|layer| number >> (layer - 1) & 1 == 1).collect()
        }
        _ => number.into(),
    }
}

/// A hex code where that is exact.
fn write_color(color: Color, numbers: &[f64]) -> Value {
    let is_byte =
        |channel: &f64| (0.0..=1.0).contains(channel) && ((channel * 255.0).round() - channel * 255.0).abs() < 1e-3;
    match numbers.iter().all(is_byte) {
        true if color.a == 1.0 => format!("#{}", color.to_html_without_alpha()).into(),
        true => format!("#{}", color.to_html()).into(),
        false => Compound::Color.write(numbers),
    }
}
