//! The `graph` op.
//!
//! All links are taken away while nodes change and put back afterwards, so that undo restores them in their order
//! and none outlives its port.

use catalog::value::{Compound, brief, same_name};
use catalog::{Result, bail, count, error, list_some, ops};
use geometry::Point;
use godot::classes::{AnimationTree, ClassDb, Resource, VisualShader};
use godot::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::graph::{self, Form, Graph, Item, Link};
use super::{links, ports, read, shader, users};
use crate::engine::classes::Class;
use crate::files::load;
use crate::ops::held::{self, Held, Place, properties_of};
use crate::ops::{Batch, build};
use crate::values::kind::Kind;
use crate::values::{self, Reader};

pub type Edited<'a> = Held<'a, Resource>;

const MOST_NODES: usize = 500;
const OWN_KEYS: [&str; 10] =
    ["type", "at", "path", "nodes", "links", "unlink", "arrange", "inputs", "input_ports", "output_ports"];

/// What a call wants of one graph.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Wanted {
    nodes: Map<String, Value>,
    links: Vec<Value>,
    unlink: Vec<String>,
    arrange: bool,
}

/// Where a node keeps its graph, unless a call says otherwise.
pub fn usual_property(node: &Gd<Node>) -> &'static str {
    let has_own_shader = |name: &str| values::nested::get_if_there(&node.clone().upcast(), name).is_some();
    match () {
        () if node.is_class("AnimationTree") => "tree_root",
        () if !node.is_class("GeometryInstance3D") => "material:shader",
        () => [
            "material_override:shader",
            "surface_material_override/0:shader",
            "mesh:material:shader",
            "material:shader",
        ]
        .into_iter()
        .find(|name| has_own_shader(name))
        .unwrap_or("material_override:shader"),
    }
}

pub fn graph(batch: &mut Batch, op: &ops::Graph) -> Result<()> {
    let node = held::node(batch, op.node.as_deref(), "Node")?;
    let property = op.property.as_deref().or(node.as_ref().map(usual_property)).unwrap_or_default();
    let is_shader = property.ends_with("shader");
    if let Some((node, material)) = node.as_ref().zip(property.strip_suffix(":shader")) {
        match crate::engine::object::<Resource>(
            &values::nested::get(&node.clone().upcast(), &node.get_name().to_string(), material)?.0,
        ) {
            None => build::put(batch, node, &json!({material: {"new": "ShaderMaterial"}}))?,
            Some(held) if held.is_class("ShaderMaterial") => {}
            Some(held) => bail!(
                BadRequest,
                "its {material} is a {}, which takes no shader; set that to null first",
                held.get_class()
            ),
        }
    }
    let is_flat = node.as_ref().is_some_and(|node| node.is_class("CanvasItem") && property == "material:shader");
    let class = op.r#type.as_deref().map(|name| {
        if same_name(name, "VisualShader") {
            Class::named("VisualShader", "Resource")
        } else {
            class("AnimationNode", name)
        }
    });
    let class = class.transpose()?;
    let make = || -> Result<Gd<Resource>> {
        match &class {
            Some(class) if class.native != "VisualShader" => class.make(),
            None if !is_shader => bail!(
                BadRequest,
                "a new graph needs \"type\": StateMachine, BlendTree, BlendSpace1D, BlendSpace2D or VisualShader"
            ),
            _ => {
                let mut shader = VisualShader::new_gd();
                shader.set("mode", &i32::from(is_flat).to_variant());
                Ok(shader.upcast())
            }
        }
    };
    let place = Place { node: node.clone(), property, path: op.path.as_deref() };
    let (name, summary) = place.change(batch, make, |edited: &mut Edited| {
        let found = edited.resource.get_class();
        if class.as_ref().is_some_and(|class| found != class.native.to_string().as_str()) {
            bail!(Exists, "there is a {found} already; to start anew, set the property that holds it to null");
        }
        users::keeping(edited, |edited| change_top(edited, op))
    })?;
    let tree = node.and_then(|node| node.try_cast::<AnimationTree>().ok());
    if let Some(tree) = &tree {
        let root = tree.get_tree_root().map(Gd::upcast);
        let mut missing =
            root.iter().flat_map(read::animations).filter(|name| !tree.has_animation(name)).collect::<Vec<_>>();
        missing.dedup();
        if !missing.is_empty() {
            batch.warn(format!(
                "{} has no animation {}; its \"anim_player\" names the player that has them",
                tree.get_name(),
                list_some(missing, 8)
            ));
        }
    }
    batch.say(|| format!("{name} has {summary}{}", tree.map(|tree| read::parameters(&tree)).unwrap_or_default()));
    Ok(())
}

fn change_top(edited: &mut Edited, op: &ops::Graph) -> Result<String> {
    let resource = edited.resource.clone();
    let mut graph = Graph::of(&resource).ok_or_else(|| error!(BadRequest, "a {} is no graph", resource.get_class()))?;
    set_own(edited, &graph, &op.props)?;
    if let Form::Shader(_) = graph.form {
        graph.form = Form::Shader(shader::stage(&resource, op.stage.as_deref())?);
        for (name, json) in op.varyings.iter() {
            shader::set_varying(edited.assigner.journal, &resource, name, json)
                .map_err(|error| error.at("varyings"))?;
        }
    } else if op.stage.is_some() || !op.varyings.is_empty() {
        bail!(BadRequest, "\"stage\" and \"varyings\" are for a VisualShader");
    }
    change(
        edited,
        &graph,
        &Wanted { nodes: op.nodes.0.clone(), links: op.links.clone(), unlink: op.unlink.clone(), arrange: op.arrange },
    )?;
    if let Ok(shader) = resource.try_cast::<VisualShader>() {
        // Writes and compiles its code now, for the ops that follow and for errors to reach the reply.
        drop((shader.get_code(), shader.get_rid()));
    }
    let (items, links) = (graph.items(), graph.links());
    let linked =
        if let Form::Space(_) = graph.form { String::new() } else { format!(" and {}", count(links.len(), "link")) };
    Ok(format!("{} ({}){linked}", count(items.len(), "node"), list_some(items.iter().map(|item| &item.name), 12)))
}

/// Sets a graph's own properties.
fn set_own(edited: &mut Edited, graph: &Graph, props: &Map<String, Value>) -> Result<()> {
    let (resource, mut props) = (&graph.resource, props.clone());
    if let Some(name) = props.keys().find(|name| read::is_structure(name)) {
        bail!(BadRequest, "\"{name}\" is changed through \"nodes\", \"links\" and \"varyings\"");
    }
    if let Some((_, mode)) = props.shift_remove_entry("mode").filter(|_| matches!(graph.form, Form::Shader(_))) {
        let kind = values::properties::find(&resource.clone().upcast(), "mode").map_or(Kind::Int, |it| it.kind.clone());
        if Reader::default().read(&mode, &kind, &Variant::nil())? != resource.get("mode") {
            let is_used =
                |(_, stage): (&str, _)| Graph { form: Form::Shader(stage), ..graph.clone() }.items().len() > 1;
            if shader::stages(resource).into_iter().any(is_used) {
                bail!(BadRequest, "another mode would drop the links of its inputs and outputs; make a new shader");
            }
            edited.set(resource, "the shader", &Map::from_iter([("mode".into(), mode)]))?;
        }
    }
    edited.set(resource, "the graph", &props)
}

/// A class by its name with or without `prefix`, in any case.
fn class(prefix: &str, name: &str) -> Result<Class> {
    let heirs = ClassDb::singleton().get_inheriters_from_class(prefix).to_vec().into_iter().map(String::from);
    let short = heirs.filter_map(|heir| heir.strip_prefix(prefix).map(String::from)).collect::<Vec<_>>();
    match short.iter().find(|known| same_name(known, name)) {
        Some(known) => Class::named(&format!("{prefix}{known}"), prefix),
        None => Class::named(name, prefix).map_err(|error| match error.code {
            catalog::Code::NotFound => error!(
                NotFound,
                "no type \"{name}\"; catalog class {prefix} lists them{}",
                catalog::suggest(name, &short)
            ),
            _ => error,
        }),
    }
}

fn change(edited: &mut Edited, graph: &Graph, wanted: &Wanted) -> Result<()> {
    let (before, mut links) = (graph.items(), graph.links());
    if wanted.nodes.len().max(wanted.links.len() / 4) > MOST_NODES {
        bail!(TooLarge, "one op takes {MOST_NODES} nodes and {} links", 4 * MOST_NODES);
    }
    links.iter().rev().for_each(|link| graph.set_linked(edited.assigner.journal, link, false));
    for text in &wanted.unlink {
        links::remove(graph, &before, &mut links, text).map_err(|error| error.at(format!("unlink \"{text}\"")))?;
    }
    let (mut unplaced, mut changed, mut gone) = (Vec::new(), Vec::new(), Vec::new());
    for (name, json) in &wanted.nodes {
        let known = graph::find(&before, name);
        let result = match json {
            Value::Null => graph::require(&before, name).map(|item| gone.push(item.node.clone())),
            _ => put(edited, graph, known, name, json).map(|key| {
                unplaced.extend((known.is_none() && json.get("at").is_none()).then(|| key.clone()));
                changed.push(key);
            }),
        };
        result.map_err(|error| error.at(format!("node \"{name}\"")))?;
    }
    // Last, since it renumbers a blend space's points.
    for node in gone {
        if let Some(item) = graph.items().iter().find(|item| item.node == node) {
            graph.remove(edited.assigner.journal, item)?;
            links.retain(|link| link.from != item.key && link.to != item.key);
        }
    }
    let items = graph.items();
    for json in &wanted.links {
        links::add(edited, graph, &items, &mut links, json)
            .map_err(|error| error.at(format!("link {}", brief(json))))?;
    }
    for link in &links {
        if let [(from, to)] = links::between(&items, std::slice::from_ref(link))[..]
            && graph.form != Form::Machine
            && (changed.contains(&link.from) || changed.contains(&link.to))
        {
            let (from, to) = (&items[from], &items[to]);
            links::check_ports(graph, from, to, link)
                .map_err(|error| error.at(format!("unlink \"{} -> {}\" first", from.name, to.name)))?;
            if link.output > 0 && ports::outputs(graph, from).1 {
                crate::engine::graph_editors::expand_output(edited.assigner.journal, &from.node, true)?;
            }
        }
        graph.set_linked(edited.assigner.journal, link, true);
    }
    match graph.form {
        Form::Space(axes) => widen(edited, graph, &items, axes),
        _ => {
            let is_all_new =
                items.iter().all(|item| item.is_fixed() || unplaced.contains(&item.key)) && !unplaced.is_empty();
            lay_out(edited, graph, items, links, (!wanted.arrange && !is_all_new).then_some(&unplaced));
        }
    }
    Ok(())
}

/// Makes or changes one node, and returns its key.
fn put(edited: &mut Edited, graph: &Graph, known: Option<&Item>, name: &str, json: &Value) -> Result<Variant> {
    let is_shader = matches!(graph.form, Form::Shader(_));
    let spec = match json {
        Value::Object(spec) => spec.clone(),
        Value::String(text) => {
            Map::from_iter([(if is_shader { "type" } else { "animation" }.into(), text.as_str().into())])
        }
        _ => bail!(BadRequest, "{} is not null, text or an object", brief(json)),
    };
    let (mut props, text) = (properties_of(&spec, &OWN_KEYS), |key: &str| spec.get(key).and_then(Value::as_str));
    let class = match text("type") {
        None if known.is_some() || spec.contains_key("path") => None,
        None if is_shader => bail!(BadRequest, "it is new, so it needs \"type\", such as Input, FloatOp or Texture"),
        given => Some(class(graph.prefix(), given.unwrap_or("Animation"))?),
    };
    let is_it = |class: &Class| {
        known.is_some_and(|it| {
            it.node.get_class() == class.native.to_string().as_str() && it.node.get_script() == class.script
        })
    };
    let new = match (text("path"), class.filter(|class| !is_it(class))) {
        (Some(path), _) => Some(load::resource(path)?).filter(|node| known.is_none_or(|item| item.node != *node)),
        (None, Some(class)) => {
            let mut node: Gd<Resource> = class.make()?;
            edited.assigner.journal.mark_fresh(node.instance_id());
            if node.is_class("AnimationNodeAnimation") {
                props.entry("animation").or_insert(name.into());
            } else if is_shader && name.parse::<i64>().is_err() {
                node.set_name(name);
                for (class, key) in
                    [("VisualShaderNodeParameter", "parameter_name"), ("VisualShaderNodeInput", "input_name")]
                {
                    node.is_class(class).then(|| props.entry(key).or_insert(name.into()));
                }
            }
            Some(node)
        }
        (None, None) => None,
    };
    let base = if matches!(graph.form, Form::Machine | Form::Space(_)) { "AnimationRootNode" } else { graph.prefix() };
    let is_fixed = |node: &Gd<Resource>| {
        Item { name: String::new(), key: Variant::nil(), node: node.clone(), at: Vector2::ZERO }.is_fixed()
    };
    if let Some(node) = new.as_ref().filter(|node| !node.is_class(base) || is_fixed(node) || **node == edited.resource)
    {
        bail!(
            BadRequest,
            "this graph cannot hold a {}; blending nodes go into a BlendTree within it",
            node.get_class()
        );
    }
    if let Some((node, file)) = new.as_ref().zip(edited.file.as_ref()) {
        load::require_no_cycle(node, &file.get_path().to_string())?;
    }
    let at = match (spec.get("at"), graph.form) {
        (Some(Value::Number(x)), Form::Space(1)) => Some(Vector2::new(x.as_f64().unwrap_or_default() as f32, 0.0)),
        (Some(_), Form::Space(1)) => bail!(BadRequest, "\"at\" is one number in a BlendSpace1D"),
        (Some(json), _) => Some(Compound::Vector2.read(json).map(|at| Vector2::new(at[0] as f32, at[1] as f32))?),
        (None, Form::Space(_)) if known.is_none() => {
            bail!(BadRequest, "a new point needs \"at\", the value at which it plays alone")
        }
        (None, _) => None,
    };
    if at.is_some_and(|at| at.length() > 1e6 || !at.is_finite()) {
        bail!(BadRequest, "\"at\" is too far out");
    }
    let journal = &mut *edited.assigner.journal;
    let mut item = match (known, new) {
        (Some(item), Some(node)) => graph.replace(journal, item, node)?,
        (Some(item), None) => item.clone(),
        (None, node) => {
            let node = node.ok_or_else(|| error!(BadRequest, "\"path\" is the path of a resource file"))?;
            let item = Item { name: name.into(), key: graph.key_for(name)?, node, at: at.unwrap_or_default() };
            graph.set_present(journal, &item, true);
            item
        }
    };
    at.inspect(|at| graph.move_to(edited.assigner.journal, &item, *at));
    item.at = at.unwrap_or(item.at);
    if props.is_empty() && OWN_KEYS[3..].iter().all(|key| !spec.contains_key(*key)) {
        return Ok(item.key);
    }
    let (own, file) = edited.own(&item.node, name)?;
    if own != item.node {
        item = graph.replace(edited.assigner.journal, &item, own)?;
    }
    let outer = std::mem::replace(&mut edited.file, file);
    let result = fill(edited, graph, &item, &spec, &props);
    edited.file = outer;
    result.map(|()| item.key)
}

fn fill(
    edited: &mut Edited,
    graph: &Graph,
    item: &Item,
    spec: &Map<String, Value>,
    props: &Map<String, Value>,
) -> Result<()> {
    let is_shader = matches!(graph.form, Form::Shader(_));
    let misplaced = match Graph::of(&item.node) {
        Some(inner) => {
            set_own(edited, &inner, props)?;
            change(
                edited,
                &inner,
                &Wanted::deserialize(&Value::from(spec.clone())).map_err(|cause| error!(BadRequest, "{cause}"))?,
            )?;
            &OWN_KEYS[7..]
        }
        None => {
            edited.set(&item.node, &item.name, props)?;
            if is_shader { &OWN_KEYS[3..7] } else { &OWN_KEYS[3..] }
        }
    };
    if let Some(key) = misplaced.iter().find(|key| spec.contains_key(**key)) {
        bail!(BadRequest, "a {} takes no \"{key}\"", item.node.get_class());
    }
    if is_shader { shader::finish(edited.assigner.journal, graph, item, spec) } else { Ok(()) }
}

/// Makes a blend space reach all its points.
fn widen(edited: &mut Edited, graph: &Graph, items: &[Item], axes: usize) {
    for (name, extreme) in [("min_space", Vector2::coord_min as fn(_, _) -> _), ("max_space", Vector2::coord_max)] {
        let old = graph.resource.get(name);
        let limit = items
            .iter()
            .map(|item| item.at)
            .fold(old.try_to().unwrap_or_else(|_| Vector2::new(old.to(), 0.0)), extreme);
        let new = if axes == 1 { limit.x.to_variant() } else { limit.to_variant() };
        if new != old {
            edited.assigner.journal.set(&graph.resource.clone().upcast(), &name.into(), &new);
        }
    }
}

/// About what the editor draws; it measures a node only while it shows it.
fn size(graph: &Graph, item: &Item) -> Point {
    let title = 60.0 + 9.0 * item.name.chars().count() as f32;
    let rows = || ports::inputs(graph, item).len() as f32;
    let is = |part: &str| item.node.get_class().contains(part);
    match graph.form {
        Form::Shader(_) if item.is_fixed() => [240.0, 60.0 + 30.0 * rows()],
        Form::Shader(_) if is("Expression") => [420.0, 380.0 + 40.0 * rows()],
        Form::Shader(_) if is("Texture") || is("Curve") => [320.0, 300.0 + 35.0 * rows()],
        Form::Shader(_) if is("Parameter") => [300.0, 340.0],
        Form::Shader(_) => [280.0, 130.0 + 35.0 * rows()],
        Form::Tree => [title.max(220.0), 150.0 + 40.0 * rows()],
        _ => [title.max(120.0), 70.0],
    }
}

/// Places the `unplaced` nodes, or else all. Frames follow the nodes in them.
fn lay_out(
    edited: &mut Edited,
    graph: &Graph,
    mut items: Vec<Item>,
    mut links: Vec<Link>,
    unplaced: Option<&Vec<Variant>>,
) {
    if unplaced.is_some_and(Vec::is_empty) {
        return;
    }
    items.retain(|item| {
        !item.node.is_class("VisualShaderNodeFrame") || unplaced.is_some_and(|keys| keys.contains(&item.key))
    });
    // An End that nothing leads to is placed last, out of the way.
    items.sort_by_key(|item| item.is_fixed() && item.name == "End");
    links.sort_by_key(|link| link.input);
    let (sizes, between): (Vec<_>, _) =
        (items.iter().map(|item| size(graph, item)).collect(), links::between(&items, &links));
    let is_flow = graph.form != Form::Machine;
    // A state's place is its middle.
    let corner = |size: &Point| if is_flow { Vector2::ZERO } else { Vector2::from_array(*size) / 2.0 };
    let places = match unplaced {
        Some(unplaced) => {
            let known = items
                .iter()
                .zip(&sizes)
                .map(|(item, size)| (!unplaced.contains(&item.key)).then(|| (item.at - corner(size)).to_array()));
            geometry::graph::place(&sizes, &between, known.collect(), is_flow)
        }
        None => {
            geometry::graph::arrange(&sizes, &between, is_flow).into_iter().map(|[x, y]| [x + 40.0, y + 60.0]).collect()
        }
    };
    for ((item, size), place) in items
        .iter()
        .zip(&sizes)
        .zip(places)
        .filter(|((item, _), _)| unplaced.is_none_or(|keys| keys.contains(&item.key)))
    {
        graph.move_to(edited.assigner.journal, item, (Vector2::from_array(place) + corner(size)).round());
    }
}
