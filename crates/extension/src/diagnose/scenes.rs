//! What can be wrong with a scene's nodes.

use catalog::{Result, suggest};
use godot::classes::{
    Animation, AnimationMixer, CollisionShape2D, CollisionShape3D, NavigationRegion2D, NavigationRegion3D,
    ProjectSettings, Skeleton3D,
};
use godot::prelude::*;
use project::{gdscript, lint, references};

use super::Finding;
use super::sources::Texts;
use crate::engine::scene_dock::SceneDock;
use crate::engine::{self, classes, field};
use crate::files::load;
use crate::ops::connections;
use crate::scenes::{Scene, tabs};
use crate::session::session;
use crate::values::properties;

pub fn place(scene: &Scene, node: &Gd<Node>) -> String {
    let name = if *node == scene.root { node.get_name().to_string() } else { scene.path_of(node) };
    format!("{} node {name}", scene.label())
}

/// The paths and texts of a node's script and its bases.
pub fn sources_of(node: &Gd<Node>) -> Vec<(String, String)> {
    let scripts = classes::scripts_of(&node.clone().upcast());
    scripts.map(|script| (script.get_path().into(), script.get_source_code().into())).collect()
}

/// Every rule. Godot's own warnings can be had only for an open scene.
pub fn check(scene: &Scene, is_open: bool, scripts: &Texts) -> Result<Vec<Finding>> {
    let nodes = engine::branch(&scene.root);
    let own: Vec<_> =
        nodes.iter().filter(|node| **node == scene.root || node.get_owner().as_ref() == Some(&scene.root)).collect();
    let mut findings: Vec<_> = nodes.iter().flat_map(|node| connections_to(scene, node)).collect();
    findings.extend(script_paths(scene, &own, scripts));
    for node in &own {
        let mut messages = empty_references(scene, node, scripts);
        // An instance's own faults belong to its scene.
        if **node == scene.root || node.get_scene_file_path().is_empty() {
            messages.extend(lost_tracks(scene, node));
            messages.extend(unbaked(node, scripts));
            messages.extend(beyond_renderer(node, is_open));
            messages.extend(shapeless(node, scripts).filter(|_| !is_open));
        }
        findings.extend(messages.into_iter().map(|message| Finding::warning(place(scene, node), message)));
    }
    if is_open {
        let _visit = tabs::Visit::begin();
        tabs::switch_to(scene)?;
        let mut dock = SceneDock::get()?;
        dock.update()?;
        for node in own {
            let warnings = dock.warnings(&scene.root, node).into_iter();
            findings.extend(warnings.map(|warning| Finding::warning(place(scene, node), warning)));
        }
    }
    Ok(findings)
}

/// The saved connections to `node` whose method is missing.
pub fn connections_to(scene: &Scene, node: &Gd<Node>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for connection in connections::incoming(node) {
        let method = connection.method.to_string();
        // A script that does not compile has no methods, and neither has a C# one before it is built.
        let may_have = |(path, source): &(String, String)| {
            path.ends_with(".cs") || source.lines().any(|line| line.contains("func ") && lint::has_word(line, &method))
        };
        if !node.has_method(&connection.method) && !sources_of(node).iter().any(may_have) {
            let message = format!("the connection {} leads to no method", connection.describe(scene));
            findings.push(Finding::error(scene.label(), message));
        }
    }
    findings
}

/// Whether `path` stays within the scene, and finds nothing there that a script might add.
fn leads_nowhere(scene: &Scene, from: &Gd<Node>, path: &str) -> bool {
    let mut node = from.clone();
    for name in path.split('/').take_while(|name| !name.is_empty()) {
        if (name == ".." && node == scene.root) || node.is_class("InstancePlaceholder") {
            return false;
        }
        match node.get_node_or_null(name) {
            Some(next) => node = next,
            None => return node == *from || !sources_of(&node).iter().any(|(_, source)| adds_nodes(source)),
        }
    }
    false
}

fn adds_nodes(source: &str) -> bool {
    source.contains("add_child") || source.contains("AddChild")
}

fn script_paths(scene: &Scene, own: &[&Gd<Node>], scripts: &Texts) -> Vec<Finding> {
    let mut users = std::collections::BTreeMap::<(String, String), Vec<&Gd<Node>>>::new();
    for node in own.iter().filter(|node| ***node == scene.root || node.get_scene_file_path().is_empty()) {
        sources_of(node).into_iter().for_each(|source| users.entry(source).or_default().push(node));
    }
    let mut findings = Vec::new();
    for ((file, source), nodes) in users {
        for (line, path) in gdscript::node_paths(&source) {
            if path.contains(':') || !nodes.iter().all(|node| leads_nowhere(scene, node, &path)) {
                continue;
            }
            let name = path.rsplit('/').next().unwrap_or_default().trim_start_matches('%');
            let is_early = source.lines().nth(line - 1).is_some_and(|text| text.starts_with("@onready"));
            let is_named = |text: &str| path.split('/').any(|name| text.contains(&format!("name = \"{name}\"")));
            let may_come = (adds_nodes(&source) && !is_early) || scripts.any(is_named);
            let is_tested = |text: &str| {
                ["has_node", "get_node_or_null"].iter().any(|call| text.contains(call)) && text.contains(name)
            };
            if may_come || source.lines().any(is_tested) {
                continue;
            }
            let all = engine::branch(&scene.root);
            let namesake = all.iter().find(|node| node.get_name() == name).map(|node| nodes[0].get_path_to(node));
            let hint = match namesake {
                Some(right) => format!("; did you mean \"{right}\"?"),
                None => suggest(&path, all.iter().map(|node| nodes[0].get_path_to(node).to_string())),
            };
            let message = format!("\"{path}\" leads nowhere from {}{hint}", place(scene, nodes[0]));
            findings.push(Finding::error(&file, message).at(line, &source));
        }
    }
    findings
}

fn empty_references(scene: &Scene, node: &Gd<Node>, scripts: &Texts) -> Vec<String> {
    const NODE_TYPE_HINT: i64 = 34;
    let Some(script) = node.get_script() else { return Vec::new() };
    let declared = script.get_script_property_list();
    let references = declared.iter_shared().filter(|info| field(info, "hint") == NODE_TYPE_HINT.to_variant());
    let is_empty = |name: &String| {
        let is_set_outside = |source: &str| source.contains(&format!(".{name} = "));
        let is_seen_to = || {
            sources_of(node).iter().any(|(_, source)| lint::sets_or_tests(source, name))
                || scripts.any(is_set_outside)
                || (*node == scene.root && is_instanced(scene))
        };
        !node.get(name).booleanize() && !is_seen_to()
    };
    let empty = references.map(|info| field(&info, "name").to_string()).filter(is_empty);
    empty.map(|name| format!("the exported node reference \"{name}\" is empty")).collect()
}

/// Whether another scene holds this one, and so can fill in what its root lacks.
fn is_instanced(scene: &Scene) -> bool {
    load::existing(&scene.path()).is_ok_and(|path| {
        references::referrers(&session().project, &path, load::uid_of(&path).as_deref()).iter().any(|it| it.is_scene())
    })
}

/// An animation's track.
pub struct Track {
    pub animation: StringName,
    /// The node that its path starts at.
    pub base: Gd<Node>,
    pub node: String,
    /// The property or bone, if any.
    pub part: Option<String>,
}

pub fn tracks(node: &Gd<Node>) -> Vec<Track> {
    let Ok(mixer) = node.clone().try_cast::<AnimationMixer>() else { return Vec::new() };
    // A tree plays the animations of its player.
    let borrows = node.is_class("AnimationTree") && node.get("anim_player").booleanize();
    let Some(base) = node.get_node_or_null(&mixer.get_root_node()).filter(|_| !borrows) else { return Vec::new() };
    let of_animation = |name: StringName, animation: Gd<Animation>| {
        let enabled = (0..animation.get_track_count()).filter(|track| animation.track_is_enabled(*track));
        let track = |index| {
            let path = animation.track_get_path(index).to_string();
            let mut parts = path.split(':').map(str::to_owned);
            Track {
                animation: name.clone(),
                base: base.clone(),
                node: parts.next().unwrap_or_default(),
                part: parts.next(),
            }
        };
        enabled.map(track).collect::<Vec<_>>()
    };
    let names = mixer.get_animation_list().to_vec().into_iter().map(|name| StringName::from(&name));
    names.filter_map(|name| Some(of_animation(name.clone(), mixer.get_animation(&name)?))).flatten().collect()
}

fn lost_tracks(scene: &Scene, node: &Gd<Node>) -> Vec<String> {
    let (mut seen, mut messages) = (std::collections::HashSet::new(), Vec::new());
    for Track { animation, base, node: path, part } in tracks(node) {
        if !seen.insert((path.clone(), part.clone())) {
            continue;
        }
        let lacks = |target: Gd<Node>, part: &str| {
            let is_bone = target.clone().try_cast::<Skeleton3D>().is_ok_and(|skeleton| skeleton.find_bone(part) >= 0);
            // A mesh's blend shapes are named bare, and a script can have variables that the editor does not see.
            !is_bone
                && target.get(part).is_nil()
                && target.get(&format!("blend_shapes/{part}")).is_nil()
                && properties::find(&target.clone().upcast(), part).is_none()
                && !sources_of(&target)
                    .iter()
                    .any(|(_, source)| lint::has_word(source, part) || source.contains("func _set("))
        };
        let missing = match (scene.descend(&base, if path.is_empty() { "." } else { &path }), part) {
            (None, _) if leads_nowhere(scene, &base, &path) => format!("node \"{path}\""),
            (Some(target), Some(part)) if lacks(target.clone(), &part) => format!("property \"{path}:{part}\""),
            _ => continue,
        };
        let message = format!("the animation \"{animation}\" has a track for the missing {missing}");
        messages.extend((!messages.contains(&message)).then_some(message));
    }
    messages
}

fn unbaked(node: &Gd<Node>, scripts: &Texts) -> Option<String> {
    let polygons = match node.clone().try_cast::<NavigationRegion2D>() {
        Ok(region) => region.get_navigation_polygon()?.get_polygon_count(),
        Err(node) => node.try_cast::<NavigationRegion3D>().ok()?.get_navigation_mesh()?.get_polygon_count(),
    };
    let bakes =
        |source: &str| ["bake_navigation", "bake_from_source", "BakeNavigation"].iter().any(|it| source.contains(it));
    (polygons == 0 && !scripts.any(bakes)).then(|| "its navigation was never baked, so no path leads through it".into())
}

fn beyond_renderer(node: &Gd<Node>, is_open: bool) -> Vec<String> {
    // Each with whether the Mobile renderer has it. Compatibility has none of them.
    const CLASSES: [(&str, bool); 3] = [("Decal", true), ("FogVolume", false), ("VoxelGI", false)];
    const SWITCHES: [(&str, bool); 7] = [
        ("ssr_enabled", false),
        ("ssil_enabled", false),
        ("sdfgi_enabled", false),
        ("volumetric_fog_enabled", false),
        ("auto_exposure_enabled", false),
        ("dof_blur_far_enabled", true),
        ("dof_blur_near_enabled", true),
    ];
    let renderer = ProjectSettings::singleton().get_setting("rendering/renderer/rendering_method").to_string();
    let lacks = |(_, on_mobile): &&(&str, bool)| renderer == "gl_compatibility" || (renderer == "mobile" && !on_mobile);
    // In an open scene Godot warns of the classes itself.
    let classes = CLASSES.iter().filter(lacks).filter(|(class, _)| !is_open && node.is_class(*class));
    let holders = ["environment", "camera_attributes", "attributes"].into_iter();
    let holders = holders.filter(|_| node.is_class("WorldEnvironment") || node.is_class("Camera3D"));
    let held: Vec<_> = holders.filter_map(|name| engine::object::<Object>(&node.get(name))).collect();
    let on_mobile = [("ssao_enabled", false)].iter().filter(|_| renderer == "mobile");
    let switches = SWITCHES.iter().filter(lacks).chain(on_mobile);
    let switches = switches.filter(|(name, _)| held.iter().any(|resource| resource.get(*name).booleanize()));
    classes
        .chain(switches)
        .map(|(name, _)| format!("{name} has no effect with the project's renderer, {renderer}"))
        .collect()
}

/// The commonest of Godot's own warnings, for a closed scene.
fn shapeless(node: &Gd<Node>, scripts: &Texts) -> Option<String> {
    let is_body = |node: &Gd<Node>| node.is_class("CollisionObject2D") || node.is_class("CollisionObject3D");
    let is_shape = |node: &Gd<Node>| {
        ["Shape2D", "Shape3D", "Polygon2D", "Polygon3D"].iter().any(|kind| node.is_class(&format!("Collision{kind}")))
    };
    let is_empty = match node.clone().try_cast::<CollisionShape2D>() {
        Ok(shape) => shape.get_shape().is_none(),
        Err(node) => node.try_cast::<CollisionShape3D>().is_ok_and(|shape| shape.get_shape().is_none()),
    };
    // A root may get its shape where it is instanced.
    let has_no_shape =
        is_body(node) && node.get_parent().is_some() && !node.get_children().iter_shared().any(|it| is_shape(&it));
    if is_shape(node) && node.get_parent().is_some_and(|parent| !is_body(&parent)) {
        Some("its parent is no body or area, so it collides with nothing".into())
    } else if is_empty && !scripts.any(|source| lint::sets_or_tests(source, "shape")) {
        Some("its \"shape\" is empty, so it collides with nothing".into())
    } else if has_no_shape && !scripts.any(|source| source.contains("CollisionShape") && source.contains(".new()")) {
        Some("it has no collision shape, so it collides with nothing".into())
    } else {
        None
    }
}
