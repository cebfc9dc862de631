//! `inspect tree`, `get` and `find`.

use catalog::outline::Outline;
use catalog::tools::inspect::{Find, Get, Tree};
use catalog::{Reply, Result, bail, count, list_some};
use godot::classes::ClassDb;
use godot::prelude::*;
use serde_json::{Map, Value};

use super::authored;
use crate::engine::{self, classes};
use crate::files::load;
use crate::ops::build::{describe, groups_of};
use crate::ops::connections;
use crate::scenes::tabs::{self, Reading};
use crate::scenes::{self, Scene};
use crate::values::properties::{self, Property};
use crate::values::{self, Reader, Writer, nested, ramps};

/// A longer value is only named, unless the call asks for it.
const LONGEST_UNASKED: usize = 600;

fn heading(reading: &Reading) -> Result<String> {
    let state = match reading.is_open {
        true if tabs::is_dirty(&reading.scene)? => " (unsaved)",
        true => "",
        false => " (not open)",
    };
    Ok(format!("{}{state}", reading.scene.label()))
}

pub fn tree(request: &Tree, limit: usize) -> Result<Reply> {
    let reading = tabs::read(request.scene.as_deref())?;
    let scene = &reading.scene;
    let top = scene.node(request.node.as_deref().unwrap_or("."))?;
    let filter = request.filter.as_deref().filter(|text| !text.is_empty()).map(str::to_lowercase);
    let mut heading = heading(&reading)?;
    if let Some(base) = scenes::disk::base_of(scene) {
        heading += &format!(", inherits {base}");
    }
    let Some(mut outline) = outline(scene, &top, &top, filter.as_deref()) else {
        return Ok(Reply::text(format!("{heading}: no node matches")));
    };
    if top != scene.root {
        outline.name = scene.path_of(&top);
    }
    let text = outline.render(request.depth, request.fold != Some(false), limit.saturating_sub(400));
    Ok(Reply::text(format!("{heading}, {}\n{text}", count(outline.size(), "node"))))
}

fn outline(scene: &Scene, top: &Gd<Node>, node: &Gd<Node>, filter: Option<&str>) -> Option<Outline> {
    let is_listed = |child: &Gd<Node>| {
        child.get_owner().is_some_and(|owner| {
            owner == scene.root || owner == *top || owner.is_ancestor_of(top) || scene.root.is_editable_instance(&owner)
        })
    };
    let children = (0..node.get_child_count()).filter_map(|index| node.get_child(index)).filter(is_listed);
    let children: Vec<_> = children.filter_map(|child| outline(scene, top, &child, filter)).collect();
    let (name, kind) = (node.get_name().to_string(), scene.kind_of(node));
    let matches = |text: &str| {
        [&name, &kind, &node.get_class().to_string()].iter().any(|known| known.to_lowercase().contains(text))
    };
    if children.is_empty() && filter.is_some_and(|text| !matches(text)) {
        return None;
    }
    let mut details = format!("({kind})");
    if let Some(script) = node.get_script().filter(|_| !kind.starts_with("res://")) {
        details += &format!(" {}", script.get_path());
    }
    groups_of(node).iter().for_each(|group| details += &format!(" #{group}"));
    if node.is_unique_name_in_owner() {
        details += " %";
    }
    let is_hidden = match node.clone().try_cast::<godot::classes::CanvasItem>() {
        Ok(item) => !item.is_visible(),
        Err(node) => node.try_cast::<Node3D>().is_ok_and(|node| !node.is_visible()),
    };
    if is_hidden {
        details += " hidden";
    }
    Some(Outline { name, details, children })
}

pub fn get(request: &Get) -> Result<Reply> {
    let is_scene = |path: &&str| path.ends_with(".tscn") || path.ends_with(".scn");
    let path = request.path.as_deref().filter(|path| !path.is_empty());
    // A node's path given as `path`, or a scene's, can only mean one thing.
    if let Some(path) = path.filter(|path| !is_scene(path) && path.contains(['.', ':']) && *path != ".") {
        let resource = load::resource(path)?;
        let unsaved = if crate::journal::unsaved::resources().contains(&resource) { ", unsaved" } else { "" };
        let title = format!("{} ({}{unsaved})", resource.get_path(), classes::name_of(&resource));
        let object = resource.upcast();
        let file = load::existing(path).ok().filter(|_| request.props.is_empty());
        let asset = file.map(|file| crate::ops::assets::describe(&file)).unwrap_or_default();
        let lines = [
            vec![title],
            asset,
            values_of(&object, None, path, &request.props)?,
            authored::ops(&object, None, request)?,
        ];
        return Ok(Reply::lines(lines.concat()));
    }
    let reading = tabs::read(request.scene.as_deref().or(path.filter(is_scene)))?;
    let scene = &reading.scene;
    let given = request.node.as_deref().or(path.filter(|path| !is_scene(path))).unwrap_or(".");
    let node = scene.node(given)?;
    let mut lines = vec![describe(scene, &node)];
    lines.extend(values_of(&node.clone().upcast(), Some(scene), &node.get_name().to_string(), &request.props)?);
    lines.extend(authored::ops(&node.clone().upcast(), Some(scene), request)?);
    if request.props.is_empty() {
        lines[0] += &format!(" in {}", heading(&reading)?);
        lines.extend(
            Some(groups_of(&node)).filter(|groups| !groups.is_empty()).map(|groups| format!("groups {groups:?}")),
        );
        let own = connections::touching(&node)
            .into_iter()
            .filter(|it| scene.contains(&it.source) && scene.contains(&it.target));
        lines.extend(own.map(|connection| connection.describe(scene)));
    }
    Ok(Reply::lines(lines))
}

/// The lines that give the named properties, or else those that are not at their defaults.
fn values_of(object: &Gd<Object>, scene: Option<&Scene>, label: &str, names: &[String]) -> Result<Vec<String>> {
    let writer = Writer::new(scene);
    if !names.is_empty() && names != ["*"] {
        let named = names.iter().map(|name| {
            if let Some(points) = (name == "points").then(|| ramps::write(object)).flatten() {
                return Ok((name.clone(), points));
            }
            nested::get(object, label, name).map(|(value, kind)| (name.clone(), writer.write(&value, &kind)))
        });
        return Ok(vec![Value::from(named.collect::<Result<Map<_, _>>>()?).to_string()]);
    }
    // A person thinks in position, rotation and size, which a scene stores as a transform or as offsets.
    let is_3d = object.is_class("Node3D");
    let is_telling = |property: &Property| match property.name.as_str() {
        "position" | "rotation" | "scale" if is_3d => true,
        "transform" if is_3d => false,
        "layout_mode" | "anchors_preset" | "resource_path" => false,
        name => property.is_stored() && !name.starts_with("metadata/_") || (!names.is_empty() && property.is_shown()),
    };
    let found = match names.is_empty() {
        true => properties::changed(object, is_telling),
        false => properties::all(object)
            .into_iter()
            .filter(is_telling)
            .map(|it| (object.get(&it.key), it))
            .map(|(value, it)| (it, value))
            .collect(),
    };
    let written =
        found.into_iter().filter(|(property, _)| !names.is_empty() || !authored::covers(object, &property.name));
    let mut written = written.map(|(property, value)| (property.name, writer.write(&value, &property.kind))).collect();
    ramps::abbreviate(object, &mut written);
    let (short, long): (Map<_, _>, Map<_, _>) =
        written.into_iter().partition(|(_, json)| json.to_string().len() <= LONGEST_UNASKED);
    let mut lines = vec![Value::from(short).to_string()];
    if !long.is_empty() {
        let sizes = long.iter().map(|(name, json)| format!("{name} ({} bytes)", json.to_string().len()));
        lines.push(format!("Long, so given only when named in \"props\": {}", list_some(sizes, 20)));
    }
    Ok(lines)
}

pub fn find(request: &Find, limit: usize) -> Result<Reply> {
    let reading = tabs::read(request.scene.as_deref())?;
    let scene = &reading.scene;
    let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    let pattern = given(&request.name).map(|name| if name.contains(['*', '?']) { name } else { format!("*{name}*") });
    let (class, group) = (given(&request.r#type), given(&request.group));
    if let Some(class) = class.as_ref().filter(|class| !ClassDb::singleton().class_exists(*class))
        && classes::script_named(class)?.is_none()
    {
        return Err(classes::unknown(class, "Node"));
    }
    let script = given(&request.script).map(|path| load::resource(&path)).transpose()?;
    let mut known = vec![false; request.r#where.len()];
    let mut found = Vec::new();
    for node in engine::branch(&scene.node(request.node.as_deref().unwrap_or("."))?) {
        let object = node.clone().upcast::<Object>();
        let mut matches = pattern.as_ref().is_none_or(|pattern| node.get_name().matchn_glob(pattern))
            && class.as_ref().is_none_or(|class| classes::is_a(&object, class))
            && group.as_ref().is_none_or(|group| node.is_in_group(group))
            && script
                .as_ref()
                .is_none_or(|script| classes::scripts_of(&object).any(|own| own.instance_id() == script.instance_id()));
        for ((name, json), known) in request.r#where.iter().zip(&mut known).take_while(|_| matches).collect::<Vec<_>>()
        {
            let wanted = nested::get_if_there(&object, name).and_then(|(value, kind)| {
                Some((Reader { scene: Some(scene), holder: Some(&object) }.read(json, &kind, &value).ok()?, value))
            });
            *known |= wanted.is_some();
            matches &= wanted.is_some_and(|(wanted, value)| values::same(&wanted, &value));
        }
        if matches && (node == scene.root || node.get_owner().is_some()) {
            found.push(node);
        }
    }
    if let (true, Some(((name, json), _))) =
        (found.is_empty(), request.r#where.iter().zip(known).find(|(_, known)| !known))
    {
        bail!(NotFound, "no node that matches the rest has a property \"{name}\" that can hold {json}");
    }
    let mut text = format!("{} in {}", count(found.len(), "node"), heading(&reading)?);
    for node in &found {
        // The program cuts the reply at the limit and counts the lines left out, so those need no values.
        let props = if text.len() < limit { request.props.as_slice() } else { &[] };
        text += &format!(
            "\n{}{}",
            describe(scene, node),
            crate::ops::assign::read_back(&node.clone().upcast(), Some(scene), props.iter())
        );
    }
    Ok(Reply::text(text))
}
