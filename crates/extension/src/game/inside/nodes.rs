//! `game tree`, `get`, `set` and `call`.

use catalog::outline::Outline;
use catalog::tools::game::{Call, Get, Tree};
use catalog::value::shorten;
use catalog::{Reply, Result, bail, count, error, suggest};
use godot::classes::{Engine, Resource};
use godot::prelude::*;
use serde_json::{Map, Value};

use super::window;
use crate::engine::{self, classes, field};
use crate::ops::build::groups_of;
use crate::scenes::Scene;
use crate::values::kind::Kind;
use crate::values::nested::{self, Part};
use crate::values::{self, Reader, Writer, properties};

const LONGEST_UNASKED: usize = 300;

/// The current scene, or the whole tree while there is none.
pub fn scene() -> Scene {
    Scene { root: super::tree().get_current_scene().unwrap_or_else(|| window().upcast()) }
}

/// By its path from the current scene's root, or from the tree's.
pub fn node(path: Option<&str>) -> Result<Gd<Node>> {
    let path = path.unwrap_or(".");
    let outside = || window().get_node_or_null(path.trim_start_matches('$'));
    if path == "/root" {
        return Ok(window().upcast());
    }
    scene().node(path).or_else(|error| {
        outside().ok_or(catalog::Error { message: error.message.replace("inspect tree", "game tree"), ..error })
    })
}

pub fn path_of(node: &Gd<Node>) -> String {
    let scene = scene();
    match scene.contains(node) {
        true => scene.path_of(node),
        false if node.is_inside_tree() => node.get_path().to_string(),
        false => format!("{} (outside the tree)", node.get_name()),
    }
}

/// A value as a reply gives it. It may be any object, and hold nodes from anywhere.
pub fn json(value: &Variant, kind: &Kind) -> Value {
    fn write(value: &Variant, kind: &Kind, depth: u8) -> Value {
        let inner = |value: &Variant| if depth > 8 { "…".into() } else { write(value, &Kind::Any, depth + 1) };
        if let Some(node) = engine::object::<Node>(value) {
            return format!("${}", path_of(&node)).into();
        }
        if let Some(object) = engine::object::<Object>(value).filter(|_| engine::object::<Resource>(value).is_none()) {
            let variables = variables(&object).into_iter().filter(|_| depth < 2);
            let members = variables.map(|property| (property.name, inner(&object.get(&property.key))));
            return [("$class".into(), classes::name_of(&object).into())].into_iter().chain(members).collect();
        }
        match (value.get_type(), values::items(value), values::entries(value)) {
            (VariantType::ARRAY, Some(items), _) => items.iter().map(inner).collect(),
            (_, _, Some(entries)) => entries.iter().map(|(key, value)| (key.to_string(), inner(value))).collect(),
            (own, ..) if *kind == Kind::Any => Writer::default().write(value, &Kind::of_type(own)),
            _ => Writer::default().write(value, kind),
        }
    }
    write(value, kind, 0)
}

pub fn brief(value: &Variant) -> String {
    shorten(json(value, &Kind::Any).to_string(), LONGEST_UNASKED)
}

/// Those that its scripts declare.
fn variables(object: &Gd<Object>) -> Vec<properties::Property> {
    object.get_script().map(|script| properties::from_list(&script.get_script_property_list())).unwrap_or_default()
}

/// The scripts that are running, innermost first.
pub fn stack() -> Vec<String> {
    let traces = Engine::singleton().capture_script_backtraces();
    let frames = traces.iter_shared().flat_map(|trace| (0..trace.get_frame_count()).map(move |n| (trace.clone(), n)));
    frames
        .map(|(it, n)| format!("{}:{} in {}", it.get_frame_file(n), it.get_frame_line(n), it.get_frame_function(n)))
        .collect()
}

pub fn tree(request: &Tree, limit: usize) -> Result<Reply> {
    let filter = request.filter.as_deref().filter(|text| !text.is_empty()).map(str::to_lowercase);
    let tops = match request.node.as_deref().filter(|path| !path.is_empty()) {
        Some(path) => vec![node(Some(path))?],
        None => window().get_children().iter_shared().collect(),
    };
    let outlines: Vec<_> = tops.iter().filter_map(|top| outline(top, filter.as_deref())).collect();
    let room = limit.saturating_sub(1000) / outlines.len().clamp(1, 2);
    let size = count(outlines.iter().map(Outline::size).sum(), "node");
    let paused = if super::tree().is_paused() { ", paused by the game" } else { "" };
    let heading = format!("{}, {size}{paused}", scene().label());
    Ok(Reply::lines([heading].into_iter().chain(outlines.iter().map(|it| it.render(request.depth, true, room)))))
}

fn outline(node: &Gd<Node>, filter: Option<&str>) -> Option<Outline> {
    let children: Vec<_> = node.get_children().iter_shared().filter_map(|child| outline(&child, filter)).collect();
    let (name, class) = (node.get_name().to_string(), classes::name_of(node));
    let mut details = format!("({class})");
    details.extend(node.get_script().map(|script| format!(" {}", script.get_path())));
    details.extend(groups_of(node).iter().map(|group| format!(" #{group}")));
    if node.get("visible") == false.to_variant() {
        details += " hidden";
    }
    let is_wanted = filter.is_none_or(|text| format!("{name} {details}").to_lowercase().contains(text));
    (is_wanted || !children.is_empty()).then_some(Outline { name, details, children })
}

fn named<'a>(node: &Gd<Node>, names: impl Iterator<Item = &'a String>) -> Result<Value> {
    let (object, label) = (node.clone().upcast(), node.get_name().to_string());
    names
        .map(|name| nested::get(&object, &label, name).map(|(value, kind)| (name.clone(), json(&value, &kind))))
        .collect()
}

pub fn get(request: &Get) -> Result<Reply> {
    let node = node(request.node.as_deref())?;
    let object = node.clone().upcast::<Object>();
    let values = if request.props.is_empty() {
        let is_telling = |it: &properties::Property| match it.name.as_str() {
            "position" | "rotation" | "scale" | "size" | "velocity" => true,
            "transform" | "layout_mode" | "anchors_preset" => false,
            name => it.is_stored() && !name.starts_with("metadata/_"),
        };
        let own = variables(&object).into_iter().map(|property| (object.get(&property.key), property));
        let changed = properties::changed(&object, is_telling).into_iter().map(|(property, value)| (value, property));
        let short = |json: Value| match json.to_string().len() {
            length if length > LONGEST_UNASKED => format!("({length} bytes; name it in \"props\")").into(),
            _ => json,
        };
        own.chain(changed).map(|(value, property)| (property.name, short(json(&value, &property.kind)))).collect()
    } else {
        named(&node, request.props.iter())?
    };
    Ok(Reply::text(format!("{} ({}) {values}", path_of(&node), classes::name_of(&node))))
}

fn read(json: &Value, kind: &Kind, current: &Variant, holder: &Gd<Object>) -> Result<Variant> {
    let is_object = matches!(kind, Kind::Any | Kind::Node(_) | Kind::Resource(_));
    match json.as_str().and_then(|text| text.strip_prefix('$')).or(json.get("$entity").and_then(Value::as_str)) {
        Some(path) if is_object && (*kind != Kind::Any || !json.is_string()) => Ok(node(Some(path))?.to_variant()),
        _ => Reader { scene: Some(&scene()), holder: Some(holder) }.read(json, kind, current),
    }
}

/// Returns what the node holds afterwards. Every value is read before the first is set.
pub fn set(path: Option<&str>, props: &Map<String, Value>) -> Result<String> {
    let node = node(path)?;
    let (object, label) = (node.clone().upcast::<Object>(), node.get_name().to_string());
    let value = |(name, json): (&String, &Value)| {
        let (current, kind) = nested::get(&object, &label, name)?;
        read(json, &kind, &current, &object).map_err(|error| error.at(name))
    };
    let values: Vec<_> = props.iter().map(value).collect::<Result<_>>()?;
    for (name, value) in props.keys().zip(values) {
        put(&object.to_variant(), &name.split(':').collect::<Vec<_>>(), value)?;
    }
    Ok(format!("{} {}", path_of(&node), named(&node, props.keys())?))
}

/// `whole` with `new` at the end of `names`.
fn put(whole: &Variant, names: &[&str], new: Variant) -> Result<Variant> {
    let Some((name, rest)) = names.split_first() else { return Ok(new) };
    let Some(mut object) = engine::object::<Object>(whole) else {
        let part = Part::of(whole, &Kind::Any, name, name)?;
        return Ok(part.put_into(whole, put(&part.value, rest, new)?));
    };
    let value = put(&object.get(*name), rest, new)?;
    if rest.is_empty() || value.get_type() != VariantType::OBJECT {
        object.set(*name, &value);
    }
    Ok(whole.clone())
}

pub fn call(request: &Call) -> Result<Reply> {
    let node = node(request.node.as_deref())?;
    let (mut object, name) = (node.clone().upcast::<Object>(), request.method.trim_end_matches("()"));
    let methods: Vec<_> = object.get_method_list().iter_shared().collect();
    let Some(method) = methods.iter().find(|method| field(method, "name").to_string() == name) else {
        let names = methods.iter().map(|method| field(method, "name").to_string());
        bail!(
            NotFound,
            "no method \"{name}\" on {} ({}){}",
            path_of(&node),
            classes::name_of(&node),
            suggest(name, names)
        );
    };
    let declared = properties::from_list(&field(method, "args").try_to().unwrap_or_default());
    let argument = |(index, json): (usize, &Value)| {
        let kind = declared.get(index).map_or(&Kind::Any, |argument| &argument.kind);
        read(json, kind, &Variant::nil(), &object).map_err(|error| error.at(format!("argument {}", index + 1)))
    };
    let arguments: Vec<_> = request.args.iter().enumerate().map(argument).collect::<Result<_>>()?;
    let names = || catalog::list_some(declared.iter().map(|argument| &argument.name), 12);
    let result = object.try_call(name, &arguments).map_err(|cause| {
        let cause = cause.to_string();
        error!(BadRequest, "{name}({}): {}", names(), cause.rsplit("Reason: ").next().unwrap_or_default().trim())
    })?;
    Ok(Reply::text(json(&result, &Kind::Any).to_string()))
}
