//! The `theme` op, and a Theme's items as properties named `Type/category/item`.

use catalog::ops::{self, Op};
use catalog::{Props, Result, bail, error, list_some, suggest};
use godot::classes::theme::DataType;
use godot::classes::{ClassDb, Theme, ThemeDb};
use godot::prelude::*;
use serde_json::{Map, Value, json};

use crate::files::load;
use crate::ops::apply;
use crate::ops::batch::Batch;
use crate::session::session;
use crate::values::Reader;
use crate::values::kind::Kind;

const CATEGORIES: [(&str, DataType); 6] = [
    ("colors", DataType::COLOR),
    ("constants", DataType::CONSTANT),
    ("fonts", DataType::FONT),
    ("font_sizes", DataType::FONT_SIZE),
    ("icons", DataType::ICON),
    ("styles", DataType::STYLEBOX),
];

/// Each item of the op with its category.
fn items(op: &ops::Theme) -> impl Iterator<Item = (&'static str, &String, &Value)> {
    let lists: [&Props; 6] = [&op.colors, &op.constants, &op.fonts, &op.font_sizes, &op.icons, &op.styles];
    CATEGORIES
        .into_iter()
        .zip(lists)
        .flat_map(|((category, _), items)| items.iter().map(move |(name, json)| (category, name, json)))
}

/// A style box from its short form.
fn spell_out(category: &str, json: &Value) -> Value {
    let given = match json {
        _ if category != "styles" => return json.clone(),
        Value::String(colour) if !colour.contains("://") => Map::from_iter([("bg_color".into(), json.clone())]),
        Value::Object(map) if !map.contains_key("$resource") => map.clone(),
        _ => return json.clone(),
    };
    let mut style = Map::from_iter([("new".into(), "StyleBoxFlat".into())]);
    for (name, value) in given {
        let parts: &[&str] = match name.as_str() {
            "corner_radius" => &["_top_left", "_top_right", "_bottom_right", "_bottom_left"],
            "border_width" | "content_margin" | "expand_margin" | "texture_margin" => {
                &["_left", "_top", "_right", "_bottom"]
            }
            _ => &[""],
        };
        style.extend(parts.iter().map(|part| (format!("{name}{part}"), value.clone())));
    }
    style.into()
}

/// Sets or, with null, clears `Type/category/item`; or makes a variation by `Type/base_type`.
pub fn set(theme: &Gd<Theme>, name: &str, json: &Value) -> Result<()> {
    let parts: Vec<_> = name.split('/').collect();
    let data_type = CATEGORIES.iter().find(|(known, _)| Some(known) == parts.get(1)).map(|(_, data_type)| *data_type);
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match (&parts[..], data_type, json.as_str()) {
        (&[variation, "base_type"], _, Some(base))
            if is_name(variation) && is_name(base) && !ClassDb::singleton().class_exists(variation) =>
        {
            theme.clone().set_type_variation(variation, base);
            Ok(())
        }
        (&[class, category, item], Some(data_type), _) if is_name(class) && is_name(item) => {
            set_item(theme, data_type, [class, category, item], json).map_err(|error| error.at(name))
        }
        _ => bail!(
            BadRequest,
            "a Theme has no \"{name}\"; its items read like Button/colors/font_color, and a variation needs a name that is no class's"
        ),
    }
}

fn set_item(theme: &Gd<Theme>, data_type: DataType, [class, category, item]: [&str; 3], json: &Value) -> Result<()> {
    let kind = match data_type {
        DataType::COLOR => Kind::of_type(VariantType::COLOR),
        DataType::FONT => Kind::Resource(vec!["Font".into()]),
        DataType::ICON => Kind::Resource(vec!["Texture2D".into()]),
        DataType::STYLEBOX => Kind::Resource(vec!["StyleBox".into()]),
        _ => Kind::Int,
    };
    let mut theme = theme.clone();
    if json.is_null() {
        if theme.get_theme_item_list(data_type, class).contains(item) {
            theme.clear_theme_item(data_type, item, class);
        }
        return Ok(());
    }
    require_known(&theme, data_type, class, item)?;
    let value = Reader::default().read(&spell_out(category, json), &kind, &Variant::nil())?;
    theme.set_theme_item(data_type, item, class, &value);
    Ok(())
}

/// An item that its class does not have would do nothing. A type that is no class is the project's own affair.
fn require_known(theme: &Gd<Theme>, data_type: DataType, class: &str, item: &str) -> Result<()> {
    let (db, default) = (ClassDb::singleton(), ThemeDb::singleton().get_default_theme());
    let is_class = |name: &StringName| db.class_exists(name);
    let bases = std::iter::successors(Some(StringName::from(class)), |name| {
        Some(theme.get_type_variation_base(name)).filter(|it| !it.is_empty())
    });
    let Some((native, default)) = bases.take(16).find(is_class).zip(default) else { return Ok(()) };
    let classes = std::iter::successors(Some(native), |name| Some(db.get_parent_class(name)).filter(is_class));
    let known: Vec<_> = classes
        .flat_map(|class| default.get_theme_item_list(data_type, &GString::from(&class)).to_vec())
        .map(String::from)
        .collect();
    if !known.iter().any(|name| name == item) {
        let hint = Some(suggest(item, &known))
            .filter(|hint| !hint.is_empty())
            .unwrap_or_else(|| format!("; it has: {}", list_some(&known, 20)));
        bail!(NotFound, "{class} has no such item{hint}");
    }
    Ok(())
}

pub fn theme(batch: &mut Batch, op: &ops::Theme) -> Result<()> {
    let Some(path) = &op.path else {
        let node = op
            .node
            .as_ref()
            .ok_or_else(|| error!(BadRequest, "theme needs \"node\" for overrides, or \"path\" for a Theme file"))?;
        let props: Map<_, _> = items(op)
            .map(|(category, name, json)| (format!("theme_override_{category}/{name}"), spell_out(category, json)))
            .collect();
        return apply(batch, &Op::from_json(&json!({"op": "set", "node": node, "props": props}))?);
    };
    let mut props = Map::new();
    if let Some((variation, base)) = op.r#type.as_ref().zip(op.base.as_ref()) {
        props.insert(format!("{variation}/base_type"), base.as_str().into());
    }
    for (category, name, json) in items(op) {
        let name = match (&op.r#type, name.as_str()) {
            (Some(class), _) => format!("{class}/{category}/{name}"),
            (None, "font" | "font_size") => format!("default_{name}"),
            (None, _) => bail!(BadRequest, "\"{name}\" needs \"type\", the class that it is for"),
        };
        props.insert(name, json.clone());
    }
    let class = (!session().project.resolve(path)?.exists()).then_some("Theme");
    if class.is_none() && !load::resource(path)?.is_class("Theme") {
        bail!(BadRequest, "{path} is not a Theme");
    }
    apply(batch, &Op::from_json(&json!({"op": "resource", "path": path, "type": class, "props": props}))?)?;
    op.node.iter().try_for_each(|node| {
        apply(batch, &Op::from_json(&json!({"op": "set", "node": node, "props": {"theme": path}}))?)
    })
}
