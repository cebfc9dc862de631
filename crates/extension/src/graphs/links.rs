//! A graph's links, from their spelling and back, and why one cannot be drawn.

use catalog::value::brief;
use catalog::{Result, bail, error};
use godot::classes::{AnimationNodeStateMachineTransition, Resource};
use godot::prelude::*;
use serde_json::{Map, Value};

use super::edit::Edited;
use super::graph::{self, Form, Graph, Item, Link};
use super::ports;
use crate::engine::graph_editors;
use crate::ops::held::properties_of;

/// A node, and the port that was named.
type End<'a> = (&'a Item, Option<&'a str>);

fn end<'a>(items: &'a [Item], text: &'a str) -> Result<End<'a>> {
    let text = text.trim();
    match text.rsplit_once(':').filter(|_| graph::find(items, text).is_none()) {
        Some((name, port)) => Ok((graph::require(items, name.trim())?, Some(port.trim()))),
        None => Ok((graph::require(items, text)?, None)),
    }
}

fn ends<'a>(items: &'a [Item], json: &'a Value) -> Result<(End<'a>, End<'a>)> {
    let named = || json["from"].as_str().zip(json["to"].as_str());
    let (from, to) = json
        .as_str()
        .map_or_else(named, |text| text.split_once("->"))
        .ok_or_else(|| error!(BadRequest, "{} is not \"a -> b\" or {{\"from\": \"a\", \"to\": \"b\"}}", brief(json)))?;
    Ok((end(items, from)?, end(items, to)?))
}

/// As the indices of their ends in `items`.
pub fn between(items: &[Item], links: &[Link]) -> Vec<(usize, usize)> {
    let index = |key: &Variant| items.iter().position(|item| item.key == *key);
    links.iter().filter_map(|link| index(&link.from).zip(index(&link.to))).collect()
}

pub fn remove(graph: &Graph, items: &[Item], links: &mut Vec<Link>, text: &str) -> Result<()> {
    let json = Value::from(text);
    let ((from, output), (to, input)) = ends(items, &json)?;
    let output = output.map(|name| ports::find(&ports::outputs(graph, from).0, name, from, "output")).transpose()?;
    let input = input.map(|name| ports::find(&ports::inputs(graph, to), name, to, "input")).transpose()?;
    let is_meant = |link: &mut Link| {
        link.from == from.key
            && link.to == to.key
            && output.is_none_or(|it| it == link.output)
            && input.is_none_or(|it| it == link.input)
    };
    if links.extract_if(.., is_meant).count() == 0 {
        bail!(NotFound, "there is no such link; inspect get lists them");
    }
    Ok(())
}

/// Why ports that a link names no longer take it, after its nodes have changed.
pub fn check_ports(graph: &Graph, from: &Item, to: &Item, link: &Link) -> Result<()> {
    let (outputs, inputs) = (ports::outputs(graph, from).0, ports::inputs(graph, to));
    let output = &outputs[ports::find(&outputs, &link.output.to_string(), from, "output")? as usize];
    let input = &inputs[ports::find(&inputs, &link.input.to_string(), to, "input")? as usize];
    if output.carries != input.carries && ![from, to].iter().any(|item| item.node.is_class("VisualShaderNodeReroute")) {
        bail!(
            BadRequest,
            "{}:{} gives {}, and {}:{} takes {}",
            from.name,
            output.name,
            output.carries,
            to.name,
            input.name,
            input.carries
        );
    }
    Ok(())
}

pub fn add(edited: &mut Edited, graph: &Graph, items: &[Item], links: &mut Vec<Link>, json: &Value) -> Result<()> {
    let ((from, output), (to, input)) = ends(items, json)?;
    let props = json.as_object().map(|spec| properties_of(spec, &["from", "to"])).unwrap_or_default();
    let mut link = Link { from: from.key.clone(), output: 0, to: to.key.clone(), input: 0, transition: None };
    match graph.form {
        Form::Space(_) => bail!(BadRequest, "a blend space has no links; its points blend by their \"at\""),
        _ if from.key == to.key => bail!(BadRequest, "a node cannot lead to itself"),
        Form::Machine if output.or(input).is_some() => bail!(BadRequest, "states have no ports"),
        Form::Machine if from.name == "End" || to.name == "Start" => {
            bail!(BadRequest, "nothing leads out of End, or into Start")
        }
        Form::Machine => return add_transition(edited, links, link, from, props),
        _ if !props.is_empty() => bail!(BadRequest, "only a state machine's links have properties"),
        _ => {}
    }
    let ((outputs, are_parts), inputs) = (ports::outputs(graph, from), ports::inputs(graph, to));
    link.output = ports::find(&outputs, output.unwrap_or("0"), from, "output")?;
    let feeding = |port: i32| links.iter().position(|other| other.to == to.key && other.input == port);
    let fits = |port: &i32| inputs[*port as usize].carries == outputs[link.output as usize].carries;
    let is_there =
        links.iter().find(|other| (&other.from, other.output, &other.to) == (&link.from, link.output, &link.to));
    let free = || (0..inputs.len() as i32).filter(fits).find(|port| feeding(*port).is_none());
    link.input = match (input, is_there.map(|other| other.input).or_else(free)) {
        (None, Some(port)) => port,
        (None, None) if (0..inputs.len() as i32).filter(fits).count() > 1 => {
            bail!(
                BadRequest,
                "every input of {} is taken; name the one to take over, as \"{}:{}\"",
                to.name,
                to.name,
                inputs[0].name
            )
        }
        _ => ports::find(&inputs, input.unwrap_or("0"), to, "input")?,
    };
    check_ports(graph, from, to, &link)?;
    if let Some(old) = feeding(link.input).map(|index| links.remove(index)).filter(|old| *old != link) {
        edited.assigner.warnings.push(format!("an input takes one link, so \"{}\" is gone", spell(graph, items, &old)));
    }
    if let Some(other) = links.iter().find(|other| other.from == link.from && graph.form == Form::Tree) {
        bail!(
            BadRequest,
            "a blend tree's node feeds one input only, and there is \"{}\"; unlink that, or add a second node",
            spell(graph, items, other)
        );
    }
    let (last, first) = between(items, std::slice::from_ref(&link))[0];
    if geometry::graph::leads(&between(items, links), first, last) {
        bail!(BadRequest, "{} already leads to {}, so this would be a loop", to.name, from.name);
    }
    if are_parts && link.output > 0 {
        graph_editors::expand_output(edited.assigner.journal, &from.node, true)?;
    }
    links.push(link);
    Ok(())
}

/// Godot's default is to wait for `travel`, which would leave a machine at its start and a condition unheard.
pub fn advances_by_itself(from: &Item, props: &Map<String, Value>) -> bool {
    let has = |name: &str| props.get(name).and_then(Value::as_str).is_some_and(|text| !text.is_empty());
    from.name == "Start" || has("advance_condition") || has("advance_expression")
}

fn add_transition(
    edited: &mut Edited,
    links: &mut Vec<Link>,
    link: Link,
    from: &Item,
    mut props: Map<String, Value>,
) -> Result<()> {
    let known = links.iter().position(|other| other.from == link.from && other.to == link.to);
    let (transition, file) = match known.and_then(|index| links[index].transition.clone()) {
        Some(transition) => edited.own(&transition, "the transition")?,
        None => {
            let new: Gd<Resource> = AnimationNodeStateMachineTransition::new_gd().upcast();
            edited.assigner.journal.mark_fresh(new.instance_id());
            (new, None)
        }
    };
    if advances_by_itself(from, &props) && (known.is_none() || from.name != "Start") {
        props.entry("advance_mode").or_insert("Auto".into());
    }
    edited.assigner.set_all(&transition.clone().upcast(), "the transition", file, props.iter())?;
    let link = Link { transition: Some(transition), ..link };
    match known {
        Some(index) => links[index] = link,
        None => links.push(link),
    }
    Ok(())
}

/// `a:r -> b:weight`
pub fn spell(graph: &Graph, items: &[Item], link: &Link) -> String {
    let item = |key: &Variant| items.iter().find(|item| item.key == *key);
    let (Some(from), Some(to)) = (item(&link.from), item(&link.to)) else {
        return format!("{} -> {}", link.from, link.to);
    };
    let port = |ports: &[ports::Port], index: i32| {
        format!(":{}", ports.get(index as usize).map_or(index.to_string(), |port| port.name.clone()))
    };
    let output = if link.output == 0 { String::new() } else { port(&ports::outputs(graph, from).0, link.output) };
    let input =
        Some(ports::inputs(graph, to)).filter(|inputs| inputs.len() > 1).map(|inputs| port(&inputs, link.input));
    format!("{}{output} -> {}{}", from.name, to.name, input.unwrap_or_default())
}
