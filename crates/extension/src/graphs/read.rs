//! Graphs as the ops that would make them, and a scene's signal connections.

use catalog::tools::inspect::Signals;
use catalog::value::write_number;
use catalog::{Reply, Result, count, list_some};
use godot::classes::{AnimationTree, Resource};
use godot::prelude::*;
use serde_json::{Map, Value, json};

use super::graph::{Form, Graph, Item, Link};
use super::{edit, links, shader};
use crate::engine::{self, classes};
use crate::ops::connections;
use crate::scenes::{Scene, tabs};
use crate::values::{Writer, nested, properties};

/// Whether a graph's property stores its nodes or links.
pub fn is_structure(name: &str) -> bool {
    ["states/", "nodes/", "blend_point_", "varyings/", "preview_params/"].iter().any(|start| name.starts_with(start))
        || ["transitions", "node_connections", "triangles", "code", "graph_offset"].contains(&name)
}

/// The graph that `object` is, or that a node keeps in its scene; and the property that holds it.
fn graph_of(object: &Gd<Object>) -> Option<(Graph, &'static str)> {
    let Ok(node) = object.clone().try_cast::<Node>() else {
        return Graph::of(&object.clone().try_cast().ok()?).map(|graph| (graph, ""));
    };
    let property = edit::usual_property(&node);
    let resource = engine::object::<Resource>(&nested::get_if_there(object, property)?.0)?;
    Graph::of(&resource).filter(|_| resource.is_built_in()).map(|graph| (graph, property))
}

/// Whether [`ops`] tells what this property holds.
pub fn covers(object: &Gd<Object>, property: &str) -> bool {
    graph_of(object)
        .is_some_and(|(_, holder)| holder == property || (holder.is_empty() && !property.starts_with("metadata/")))
}

/// `scene` is given if `object` is a node.
pub fn ops(object: &Gd<Object>, scene: Option<&Scene>) -> Vec<String> {
    let Some((graph, _)) = graph_of(object) else { return Vec::new() };
    let mut start = match scene {
        Some(scene) => json!({"op": "graph", "node": scene.path_of(&object.clone().cast())}),
        None => json!({"op": "graph", "path": graph.resource.get_path().to_string()}),
    };
    let mut first = start.clone();
    first["type"] = graph.resource.get_class().trim_prefix("AnimationNode").to_string().into();
    let mut props = changed(&graph.resource);
    let mut stages = vec![("", graph.clone())];
    if let Form::Shader(_) = graph.form {
        props.insert(
            "mode".into(),
            nested::get_if_there(&graph.resource.clone().upcast(), "mode")
                .map(|(mode, kind)| Writer::default().write(&mode, &kind))
                .into(),
        );
        first["varyings"] = shader::describe_varyings(&graph.resource).into();
        stages = shader::stages(&graph.resource)
            .into_iter()
            .map(|(name, stage)| (name, Graph { form: Form::Shader(stage), ..graph.clone() }))
            .collect();
        stages.retain(|(_, graph)| graph.items().len() > 1);
    }
    first["props"] = props.into();
    let mut ops = Vec::new();
    for (stage, graph) in stages {
        let mut op = std::mem::replace(&mut first, start.clone());
        op["stage"] = stage.into();
        describe(&graph).into_iter().for_each(|(key, json)| op[key] = json);
        ops.push(op);
    }
    if ops.is_empty() {
        std::mem::swap(&mut start, &mut first);
        ops.push(start);
    }
    let is_blank = |json: &Value| *json == json!({}) || json == "";
    ops.iter_mut().filter_map(Value::as_object_mut).for_each(|op| op.retain(|_, json| !is_blank(json)));
    ops.iter().map(Value::to_string).collect()
}

/// The properties that are not at their defaults, but for those that the op spells in another way.
fn changed(resource: &Gd<Resource>) -> Map<String, Value> {
    const TOLD: [&str; 6] = [
        "resource_name",
        "default_input_values",
        "expanded_output_ports",
        "linked_parent_graph_frame",
        "attached_nodes",
        "script",
    ];
    let found = properties::changed(&resource.clone().upcast(), |it| {
        it.is_stored() && !is_structure(&it.name) && !TOLD.contains(&it.name.as_str())
    });
    // A shader lists every render mode, and has no defaults for them.
    let is_set = |(property, value): &(properties::Property, Variant)| {
        !resource.is_class("Shader") || (value.booleanize() && !property.name.starts_with("stencil/reference"))
    };
    found
        .into_iter()
        .filter(is_set)
        .map(|(property, value)| (property.name, Writer::default().write(&value, &property.kind)))
        .collect()
}

/// Its `nodes` and `links`.
fn describe(graph: &Graph) -> Map<String, Value> {
    let (items, links) = (graph.items(), graph.links());
    let nodes = items.iter().map(|item| (item.name.clone(), Value::from(describe_item(graph, item, &links))));
    let link = |link: &Link| {
        let mut props = link.transition.as_ref().map(changed).unwrap_or_default();
        let from = items.iter().find(|item| item.key == link.from);
        if from.is_some_and(|from| link.transition.is_some() && links::advances_by_itself(from, &props)) {
            match props.get("advance_mode") {
                Some(mode) if mode == "Auto" => drop(props.shift_remove("advance_mode")),
                Some(_) => {}
                None => drop(props.insert("advance_mode".into(), "Enabled".into())),
            }
        }
        if props.is_empty() {
            return Value::from(links::spell(graph, &items, link));
        }
        let ends = [("from", &link.from), ("to", &link.to)].map(|(key, end)| (key.to_owned(), end.to_string().into()));
        ends.into_iter().chain(props).collect::<Map<_, _>>().into()
    };
    let mut described = Map::from_iter([("nodes".into(), nodes.collect::<Map<_, _>>().into())]);
    described.extend((!links.is_empty()).then(|| ("links".into(), links.iter().map(link).collect())));
    described
}

fn describe_item(graph: &Graph, item: &Item, links: &[Link]) -> Map<String, Value> {
    let (node, mut spec) = (&item.node, Map::new());
    let at = item.at.to_array().map(|number| write_number(number.into()));
    let at = if graph.form == Form::Space(1) { at[0].clone() } else { at.into() };
    if !node.is_built_in() {
        spec.insert("path".into(), node.get_path().to_string().into());
    } else if !item.is_fixed() {
        if node.get_class() != "AnimationNodeAnimation" {
            spec.insert("type".into(), classes::name_of(node).trim_start_matches(graph.prefix()).into());
        }
        spec.extend(changed(node));
        if spec.get("animation").is_some_and(|name| *name == item.name) {
            spec.shift_remove("animation");
        }
        match (graph.form, Graph::of(node)) {
            (Form::Shader(_), _) => spec.extend(shader::describe(graph, item, |port| {
                links.iter().any(|it| it.to == item.key && it.input == port)
            })),
            (_, Some(inner)) => spec.extend(describe(&inner)),
            _ => {}
        }
    }
    spec.insert("at".into(), at);
    spec
}

/// Those that a node or the graphs within it play.
pub fn animations(node: &Gd<Resource>) -> Vec<String> {
    match Graph::of(node) {
        Some(graph) => graph.items().iter().flat_map(|item| animations(&item.node)).collect(),
        None => {
            node.is_class("AnimationNodeAnimation").then(|| node.get("animation").to_string()).into_iter().collect()
        }
    }
}

/// The end of a reply: what a script can set on `tree`.
pub fn parameters(tree: &Gd<AnimationTree>) -> String {
    let is_useful =
        |it: &properties::Property| it.name.starts_with("parameters/") && it.is_shown() && !it.name.ends_with("active");
    let names: Vec<_> =
        properties::all(&tree.clone().upcast()).into_iter().filter(is_useful).map(|it| it.name).collect();
    if names.is_empty() { String::new() } else { format!("; scripts use {}", list_some(names, 12)) }
}

/// `inspect signals`
pub fn signals(request: &Signals) -> Result<Reply> {
    let reading = tabs::read(request.scene.as_deref())?;
    let scene = &reading.scene;
    let top = scene.node(request.node.as_deref().unwrap_or("."))?;
    let (mut seen, mut lines) = (std::collections::HashSet::new(), Vec::new());
    for connection in engine::branch(&top).iter().flat_map(connections::touching) {
        // What an instance connects within itself belongs to its own scene.
        let is_own =
            !connection.is_inherited() || [&connection.source, &connection.target].iter().any(|it| **it == top);
        if is_own && scene.contains(&connection.source) && scene.contains(&connection.target) {
            let line = connection.describe(scene);
            lines.extend(seen.insert(line.clone()).then_some(line));
        }
    }
    lines.sort();
    let heading =
        format!("{} in {}; those that scripts make are not listed", count(lines.len(), "connection"), scene.label());
    Ok(Reply::lines([heading].into_iter().chain(lines)))
}
