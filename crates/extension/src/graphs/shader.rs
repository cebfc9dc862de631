//! What only a visual shader has: stages, varyings, and the values and declared ports of its nodes.

use catalog::value::same_name;
use catalog::{Result, bail, error, list_some, suggest};
use godot::classes::visual_shader::Type as Stage;
use godot::classes::{Resource, VisualShaderNode};
use godot::prelude::*;
use serde_json::{Map, Value};

use super::graph::{Graph, Item};
use super::ports;
use crate::journal::Journal;
use crate::values::kind::Kind;
use crate::values::{self, Reader, Writer, properties};

/// In the order of `VisualShader.Type`.
const STAGES: [&str; 10] =
    ["vertex", "fragment", "light", "start", "process", "collide", "start_custom", "process_custom", "sky", "fog"];
/// In the order of `VisualShaderNode.PortType`; and, but for the last, of `VisualShader.VaryingType`.
const TYPES: [&str; 9] = ["float", "int", "uint", "vec2", "vec3", "vec4", "bool", "mat4", "sampler2D"];
/// Each key with the methods that hold it.
const DECLARED: [(&str, &str, &str); 2] =
    [("input_ports", "get_inputs", "set_inputs"), ("output_ports", "get_outputs", "set_outputs")];

/// Those of its mode.
pub fn stages(shader: &Gd<Resource>) -> Vec<(&'static str, Stage)> {
    let range = match shader.get("mode").to() {
        2 => 3..8,
        3 => 8..9,
        4 => 9..10,
        _ => 0..3,
    };
    range.map(|index| (STAGES[index], Stage::from_ord(index as i32))).collect()
}

pub fn stage(shader: &Gd<Resource>, name: Option<&str>) -> Result<Stage> {
    let stages = stages(shader);
    let found = stages.iter().find(|(own, _)| same_name(own, name.unwrap_or("fragment")));
    found.or(stages.first().filter(|_| name.is_none())).map(|(_, stage)| *stage).ok_or_else(|| {
        error!(BadRequest, "a shader of this mode has the stages {}", list_some(stages.iter().map(|(name, _)| name), 8))
    })
}

fn type_named(name: &str, types: &[&str]) -> Result<usize> {
    types
        .iter()
        .position(|known| *known == name)
        .ok_or_else(|| error!(BadRequest, "\"{name}\" is not one of {}", types.join(", ")))
}

fn check_identifier(name: &str) -> Result<()> {
    if !name.starts_with(|it: char| it.is_ascii_alphabetic())
        || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
    {
        bail!(BadRequest, "\"{name}\" is no name that shader code can use");
    }
    Ok(())
}

/// Each one's name, mode and type.
fn varyings(shader: &Gd<Resource>) -> Vec<(String, i32, usize)> {
    let parse = |property: properties::Property| {
        let stored = shader.get(&property.key).to_string();
        let (name, (mode, kind)) = property.name.strip_prefix("varyings/").zip(stored.split_once(','))?;
        Some((name.into(), mode.parse().ok()?, kind.parse().ok()?))
    };
    properties::all(&shader.clone().upcast())
        .into_iter()
        .filter(|it| it.name.starts_with("varyings/"))
        .filter_map(parse)
        .collect()
}

pub fn describe_varyings(shader: &Gd<Resource>) -> Map<String, Value> {
    let spell = |mode, kind: usize| format!("{}{}", if mode == 0 { "" } else { "fragment " }, TYPES[kind.min(7)]);
    varyings(shader).into_iter().map(|(name, mode, kind)| (name, spell(mode, kind).into())).collect()
}

pub fn set_varying(journal: &mut Journal, shader: &Gd<Resource>, name: &str, json: &Value) -> Result<()> {
    check_identifier(name)?;
    if let Some((_, mode, kind)) = varyings(shader).into_iter().find(|(known, ..)| known == name) {
        journal.call(shader, ("remove_varying", vslice![name]), ("add_varying", vslice![name, mode, kind as i32]));
    }
    if !json.is_null() {
        let text = json.as_str().unwrap_or_default();
        let (mode, kind) = text.strip_prefix("fragment ").map_or((0, text), |kind| (1, kind));
        journal.call(
            shader,
            ("add_varying", vslice![name, mode, type_named(kind, &TYPES[..8])? as i32]),
            ("remove_varying", vslice![name]),
        );
    }
    Ok(())
}

/// Applies the keys of `spec` that are no properties, once its properties are set.
pub fn finish(journal: &mut Journal, graph: &Graph, item: &Item, spec: &Map<String, Value>) -> Result<()> {
    let mut node = item.node.clone().cast::<VisualShaderNode>();
    for (key, get, set) in DECLARED.into_iter().filter(|(key, ..)| spec.contains_key(*key)) {
        let Some(given) = spec[key].as_object().filter(|_| node.is_class("VisualShaderNodeGroupBase")) else {
            bail!(BadRequest, "\"{key}\" is for an Expression, as {{\"uv\": \"vec2\"}}");
        };
        let mut stored = String::new();
        for (index, (name, kind)) in given.iter().enumerate() {
            check_identifier(name)?;
            stored += &format!("{index},{},{name};", type_named(kind.as_str().unwrap_or_default(), &TYPES)?);
        }
        let old = node.call(get, &[]);
        journal.exchange(&node, set, old, stored.to_variant());
    }
    check_names(graph, item)?;
    let Some(given) = spec.get("inputs") else { return Ok(()) };
    let inputs = ports::inputs(graph, item);
    for (name, json) in
        given.as_object().ok_or_else(|| error!(BadRequest, "\"inputs\" are values by port, as {{\"b\": 2}}"))?
    {
        let port = ports::find(&inputs, name, item, "input")?;
        let old = node.get_input_port_default_value(port);
        if old.is_nil() {
            bail!(BadRequest, "the input \"{name}\" takes no value, only a link");
        }
        let new = input_value(json, &old).map_err(|error| error.at(format!("input \"{name}\"")))?;
        let method = "set_input_port_default_value";
        journal.call(&node, (method, vslice![port, new]), (method, vslice![port, old]));
    }
    Ok(())
}

/// A vector also takes a colour, or one number for all its parts. Godot keeps a vec4 as a quaternion.
fn input_value(json: &Value, old: &Variant) -> Result<Variant> {
    let read = |json: &Value, kind| Reader::default().read(json, &Kind::of_type(kind), &Variant::nil());
    let width = match old.get_type() {
        VariantType::VECTOR2 => 2,
        VariantType::VECTOR3 => 3,
        VariantType::VECTOR4 | VariantType::QUATERNION => 4,
        _ => return read(json, old.get_type()),
    };
    let parts = match json {
        Value::Number(_) => vec![json.clone(); width].into(),
        Value::String(_) => match read(json, VariantType::COLOR).map(|color| color.to::<Color>()) {
            Ok(Color { r, g, b, a }) => [r, g, b, a][..width].into(),
            Err(_) => json.clone(),
        },
        _ => json.clone(),
    };
    read(&parts, old.get_type())
}

/// Godot takes any name here, and then writes code that does nothing or does not compile.
fn check_names(graph: &Graph, item: &Item) -> Result<()> {
    let node = &item.node;
    if node.is_class("VisualShaderNodeInput") {
        let (name, listed) = (node.get("input_name").to_string(), properties::all(&node.clone().upcast()));
        let known = listed.into_iter().find_map(|it| {
            if let ("input_name", Kind::Choice(_, names)) = (it.name.as_str(), it.kind) { Some(names) } else { None }
        });
        if let Some(known) = known.filter(|known| !known.contains(&name)) {
            bail!(
                NotFound,
                "\"input_name\" in this stage is one of {}{}",
                list_some(&known, 60),
                suggest(&name, &known)
            );
        }
    }
    if node.is_class("VisualShaderNodeParameter") {
        let name = node.get("parameter_name");
        check_identifier(&name.to_string()).map_err(|error| error.at("parameter_name"))?;
        let all = stages(&graph.resource)
            .into_iter()
            .flat_map(|(_, stage)| Graph { form: super::graph::Form::Shader(stage), ..graph.clone() }.items());
        if all
            .filter(|other| {
                other.node.is_class("VisualShaderNodeParameter") && other.node.get("parameter_name") == name
            })
            .count()
            > 1
        {
            bail!(Exists, "the shader has another parameter \"{name}\"");
        }
    }
    Ok(())
}

/// The keys that [`finish`] takes.
pub fn describe(graph: &Graph, item: &Item, is_linked: impl Fn(i32) -> bool) -> Map<String, Value> {
    let mut spec = Map::new();
    for (key, get, _) in DECLARED {
        let declared =
            ports::declared(&item.node, get).into_iter().map(|(kind, name)| (name, TYPES[kind.min(8)].into()));
        spec.insert(key.into(), declared.collect::<Map<_, _>>().into());
    }
    let stored = values::items(&item.node.get("default_input_values")).unwrap_or_default();
    let unlinked: Vec<_> = stored
        .chunks_exact(2)
        .map(|pair| (pair[0].to::<i32>(), &pair[1]))
        .filter(|(port, _)| !is_linked(*port))
        .collect();
    let inputs = if unlinked.is_empty() { Vec::new() } else { ports::inputs(graph, item) };
    let written = unlinked.into_iter().filter_map(|(port, value)| {
        Some((
            inputs.get(port as usize)?.name.clone(),
            Writer::default().write(value, &Kind::of_type(value.get_type())),
        ))
    });
    spec.insert("inputs".into(), written.collect::<Map<_, _>>().into());
    spec.retain(|_, json| json.as_object().is_some_and(|map| !map.is_empty()));
    spec
}
