//! The ports of a graph's nodes.
//!
//! Godot tells no script the ports of a shader node. Their number and types show in what a spare shader lets connect
//! to them, and the output's names in the code that it writes.

use std::collections::HashMap;

use catalog::value::same_name;
use catalog::{Result, error, list_some};
use godot::classes::visual_shader::Type as Stage;
use godot::classes::{AnimationNode, ClassDb, VisualShader, VisualShaderNode};
use godot::prelude::*;
use regex::Regex;

use super::graph::{Form, Graph, Item};
use crate::session::state;

#[derive(Clone)]
pub struct Port {
    /// Its number, if it has no name.
    pub name: String,
    /// What it carries. Godot converts between numbers and vectors.
    pub carries: &'static str,
}

/// What a port can carry; a node that gives that; and a node that takes it, with its port.
const PROBES: [(&str, &str, &str, i32); 3] = [
    ("a number or vector", "FloatConstant", "FloatFunc", 0),
    ("a transform", "TransformConstant", "TransformFunc", 0),
    ("a sampler", "Texture2DParameter", "Texture", 2),
];

/// Classes, with the names of their inputs.
const INPUTS: [(&str, &str); 23] = [
    (
        "FloatOp IntOp UIntOp VectorOp ColorOp TransformOp TransformVecMult DotProduct VectorDistance Compare",
        "a b tolerance",
    ),
    ("Texture Cubemap", "uv lod sampler"),
    ("Texture3D Texture2DArray", "uvw lod sampler"),
    ("UVFunc", "uv scale offset"),
    ("UVPolarCoord", "uv scale zoom_strength repeat"),
    ("Clamp", "value min max"),
    ("Step", "edge x"),
    ("SmoothStep", "edge0 edge1 x"),
    ("Mix", "a b weight"),
    ("MultiplyAdd", "a b c"),
    ("VectorCompose", "x y z w"),
    ("TransformCompose", "x y z origin"),
    ("If", "a b tolerance equal greater less"),
    ("Switch", "value true false"),
    ("Fresnel", "normal view invert power"),
    ("Remap", "value input_min input_max output_min output_max"),
    ("RandomRange ParticleRandomness", "seed min max"),
    ("DistanceFade", "min max"),
    ("ProximityFade", "distance"),
    ("RotationByAxis", "input angle axis"),
    ("FaceForward", "n i nref"),
    ("VectorRefract", "i n eta"),
    ("TextureParameterTriplanar", "weights pos"),
];
const OUTPUTS: [(&str, &str); 4] = [
    ("VectorDecompose", "x y z w"),
    ("TransformDecompose", "x y z origin"),
    ("TextureParameterTriplanar", "color sampler"),
    ("SDFRaymarch", "distance hit end_pos"),
];
/// The parts of a vector, which follow it as outputs of their own once it is expanded.
const PARTS: [&str; 5] = ["0", "r", "g", "b", "a"];
const MOST_PORTS: i32 = 64;

/// A shader of the same mode that nothing draws.
struct Spare(Gd<VisualShader>, Stage);

impl Spare {
    fn like(graph: &Graph, stage: Stage) -> Self {
        let mut shader = VisualShader::new_gd();
        shader.set("mode", &graph.resource.get("mode"));
        Self(shader, stage)
    }

    fn add(&mut self, node: &Gd<VisualShaderNode>) -> i32 {
        let id = self.0.get_valid_node_id(self.1);
        self.0.add_node(self.1, node, Vector2::ZERO, id);
        id
    }

    fn make(&mut self, class: &str) -> i32 {
        self.add(&ClassDb::singleton().instantiate(&format!("VisualShaderNode{class}")).to())
    }

    /// Each input's index in [`PROBES`].
    fn inputs(&mut self, id: i32) -> Vec<usize> {
        let givers = PROBES.map(|(_, giver, ..)| self.make(giver));
        (0..MOST_PORTS)
            .map_while(|port| givers.iter().position(|giver| self.0.can_connect_nodes(self.1, *giver, 0, id, port)))
            .collect()
    }

    fn outputs(&mut self, id: i32) -> Vec<usize> {
        let takers = PROBES.map(|(.., taker, port)| (self.make(taker), port));
        let taken =
            |port| takers.iter().position(|(taker, input)| self.0.can_connect_nodes(self.1, id, port, *taker, *input));
        (0..MOST_PORTS).map_while(taken).collect()
    }

    fn output_node(mut self) -> Vec<Port> {
        let probes = self.inputs(0);
        let givers: Vec<_> = probes.iter().map(|probe| self.make(PROBES[*probe].1)).collect();
        givers.iter().zip(0..).for_each(|(giver, port)| self.0.connect_nodes_forced(self.1, *giver, 0, 0, port));
        let code = self.0.get_code().to_string();
        let assignment = Regex::new(r"(?m)^\s*([A-Z][\w.]*) = .*?n_out(\d+)p0").expect("the pattern is valid");
        let assigned: Vec<_> = assignment.captures_iter(&code).map(|found| found.extract::<2>().1).collect();
        let name = |giver: &i32| match assigned.iter().find(|[_, id]| *id == giver.to_string()) {
            Some(["COLOR.a", _]) => "alpha".into(),
            Some([target, _]) if target.ends_with(".a") => target.replace(".a", "_alpha").to_lowercase(),
            Some([target, _]) => target.split('.').next().unwrap_or_default().to_lowercase(),
            None => String::new(),
        };
        named(&probes, &givers.iter().map(name).collect::<Vec<_>>())
    }
}

fn named(probes: &[usize], names: &[String]) -> Vec<Port> {
    let name = |index: usize| names.get(index).filter(|name| !name.is_empty() && !names[..index].contains(name));
    let port = |(index, probe): (usize, &usize)| Port {
        name: name(index).cloned().unwrap_or(index.to_string()),
        carries: PROBES[*probe].0,
    };
    probes.iter().enumerate().map(port).collect()
}

/// The types' numbers and the names of an expression's ports, from `get_inputs` or `get_outputs`.
pub fn declared(node: &Gd<Resource>, method: &str) -> Vec<(usize, String)> {
    let stored = if node.is_class("VisualShaderNodeGroupBase") {
        node.clone().call(method, &[]).to_string()
    } else {
        String::new()
    };
    let port = |text: &str| {
        text.split_once(',')?.1.split_once(',').and_then(|(kind, name)| Some((kind.parse().ok()?, name.into())))
    };
    stored.split(';').filter_map(port).collect()
}

fn names(node: &Gd<Resource>, table: &[(&str, &str)], method: &str) -> Vec<String> {
    let class = node.get_class().to_string();
    match table
        .iter()
        .find(|(classes, _)| classes.split(' ').any(|it| Some(it) == class.strip_prefix("VisualShaderNode")))
    {
        Some((_, names)) => names.split(' ').map(String::from).collect(),
        None => declared(node, method).into_iter().map(|(_, name)| name).collect(),
    }
}

/// A copy keeps no ports of an expression, which the shader stores.
fn copy_of(node: &Gd<Resource>) -> Gd<VisualShaderNode> {
    let mut copy = node.duplicate_resource();
    for (get, set) in [("get_inputs", "set_inputs"), ("get_outputs", "set_outputs")]
        .into_iter()
        .filter(|_| node.is_class("VisualShaderNodeGroupBase"))
    {
        copy.call(set, &[node.clone().call(get, &[])]);
    }
    copy.cast()
}

/// By mode and stage.
#[derive(Default)]
struct OutputNodes(HashMap<(i64, i32), Vec<Port>>);

pub fn inputs(graph: &Graph, item: &Item) -> Vec<Port> {
    match (graph.form, item.node.clone().try_cast::<AnimationNode>()) {
        (Form::Shader(stage), _) if item.is_fixed() => {
            let key = (graph.resource.get("mode").to(), stage.ord());
            state(|known: &mut OutputNodes| known.0.get(&key).cloned()).unwrap_or_else(|| {
                let ports = Spare::like(graph, stage).output_node();
                state(|known: &mut OutputNodes| known.0.insert(key, ports.clone()));
                ports
            })
        }
        (Form::Shader(stage), _) => {
            let mut spare = Spare::like(graph, stage);
            let id = spare.add(&copy_of(&item.node));
            named(&spare.inputs(id), &names(&item.node, &INPUTS, "get_inputs"))
        }
        (Form::Tree, Ok(node)) => {
            let names: Vec<_> =
                (0..node.get_input_count()).map(|index| node.get_input_name(index).to_string()).collect();
            named(&vec![0; names.len()], &names)
        }
        _ => named(&[0], &[]),
    }
}

/// With whether those after the first are its parts.
pub fn outputs(graph: &Graph, item: &Item) -> (Vec<Port>, bool) {
    match graph.form {
        Form::Shader(_) | Form::Tree if item.is_fixed() => (Vec::new(), false),
        Form::Shader(stage) => {
            let (mut spare, mut copy) = (Spare::like(graph, stage), copy_of(&item.node));
            let id = spare.add(&copy);
            let _ = crate::engine::graph_editors::expand_output(
                &mut crate::journal::Journal::default(),
                &copy.clone().upcast(),
                false,
            );
            let own = spare.outputs(id);
            copy.set("expanded_output_ports", &varray![0].to_variant());
            match Some(spare.outputs(id)).filter(|expanded| expanded.len() > own.len()) {
                Some(expanded) => (named(&expanded, &PARTS.map(String::from)), true),
                None => (named(&own, &names(&item.node, &OUTPUTS, "get_outputs")), false),
            }
        }
        _ => (named(&[0], &[]), false),
    }
}

/// The index of the port that `given` names or numbers. `side` is `input` or `output`.
pub fn find(ports: &[Port], given: &str, item: &Item, side: &str) -> Result<i32> {
    let by_name = |name: &str| ports.iter().position(|port| same_name(&port.name, name));
    let part = || by_name(PARTS[["x", "y", "z", "w"].iter().position(|axis| *axis == given && side == "output")? + 1]);
    let index = by_name(given).or_else(part).or_else(|| given.parse().ok().filter(|index| *index < ports.len()));
    index.map(|index| index as i32).ok_or_else(|| match ports {
        [] => error!(BadRequest, "{} has no {side}", item.name),
        _ => error!(
            NotFound,
            "{} has no {side} \"{given}\", only {}",
            item.name,
            list_some(ports.iter().map(|port| &port.name), 40)
        ),
    })
}
