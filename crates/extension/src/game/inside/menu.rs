//! `game menu`: switches, monitors and the commands that nodes offer.

use catalog::tools::game::Menu;
use catalog::value::{number, write_number};
use catalog::{Reply, Result, bail, error, list_some, suggest};
use godot::classes::camera_2d::AnchorMode;
use godot::classes::performance::Monitor;
use godot::classes::{
    Camera2D, Camera3D, CanvasItem, Engine, NavigationServer2D, NavigationServer3D, Performance, RenderingServer,
};
use godot::prelude::*;
use serde_json::{Value, json};

use super::{nodes, tree, window};
use crate::engine::{self, field};
use crate::game::wire::Viewpoint;
use crate::session::state;
use crate::values;

const COMMAND: &str = "debug_";
const SWITCHES: [&str; 6] = ["time_scale", "max_fps", "collisions", "navigation", "paths", "camera"];
const MONITORS: [(&str, Monitor, f64); 10] = [
    ("fps", Monitor::TIME_FPS, 1.0),
    ("process_ms", Monitor::TIME_PROCESS, 1e3),
    ("physics_ms", Monitor::TIME_PHYSICS_PROCESS, 1e3),
    ("memory_mb", Monitor::MEMORY_STATIC, 1e-6),
    ("objects", Monitor::OBJECT_COUNT, 1.0),
    ("nodes", Monitor::OBJECT_NODE_COUNT, 1.0),
    ("orphan_nodes", Monitor::OBJECT_ORPHAN_NODE_COUNT, 1.0),
    ("draw_calls", Monitor::RENDER_TOTAL_DRAW_CALLS_IN_FRAME, 1.0),
    ("active_bodies_2d", Monitor::PHYSICS_2D_ACTIVE_OBJECTS, 1.0),
    ("active_bodies_3d", Monitor::PHYSICS_3D_ACTIVE_OBJECTS, 1.0),
];

pub fn menu(request: &Menu) -> Result<Reply> {
    let mut lines = Vec::new();
    for (name, value) in request.set.iter() {
        lines.extend(switch(name, value).map_err(|error| error.at(name))?);
    }
    if let Some(given) = request.run.as_deref().filter(|name| !name.is_empty()) {
        let all = commands();
        let found: Vec<_> =
            all.iter().filter(|(label, ..)| label == given || label.ends_with(&format!(":{given}"))).collect();
        let [(label, node, method)] = found.as_slice() else {
            bail!(NotFound, "\"{given}\" is not one command among [{}]", list_some(all.iter().map(|it| &it.0), 20));
        };
        lines.push(format!("Ran {label}: {}", nodes::brief(&node.clone().call(method, &[]))));
    }
    let (engine, tree) = (Engine::singleton(), tree());
    let switches = json!({
        "time_scale": write_number(engine.get_time_scale()),
        "max_fps": engine.get_max_fps(),
        "collisions": tree.is_debugging_collisions_hint(),
        "navigation": tree.is_debugging_navigation_hint(),
        "paths": tree.is_debugging_paths_hint(),
        "camera": state(|lens: &mut Lens| lens.0.as_ref().map_or("game", |it| it.view)),
    });
    lines.push(switches.to_string());
    if request.set.is_empty() && request.run.is_none() {
        lines.push(format!("Monitors: {}", monitors()));
        lines.push(format!("Commands: [{}]", list_some(commands().into_iter().map(|(label, ..)| label), 40)));
    }
    Ok(Reply::lines(lines))
}

fn monitors() -> Value {
    let performance = Performance::singleton();
    let rounded = |value: f64| write_number((value * 100.0).round() / 100.0);
    let own =
        MONITORS.map(|(name, monitor, scale)| (name.to_owned(), rounded(performance.get_monitor(monitor) * scale)));
    let names: Vec<_> = performance.get_custom_monitor_names().iter_shared().collect();
    let custom = names
        .iter()
        .map(|name| (name.to_string(), nodes::json(&performance.get_custom_monitor(name), &values::kind::Kind::Any)));
    own.into_iter().chain(custom).collect()
}

/// Each with its label, its node and its method.
fn commands() -> Vec<(String, Gd<Node>, String)> {
    let mut commands = Vec::new();
    for node in engine::branch(&window().upcast()) {
        for method in node.get_script().map(|script| script.get_script_method_list()).unwrap_or_default().iter_shared()
        {
            let (name, length) =
                (field(&method, "name").to_string(), |key| values::items(&field(&method, key)).map(|it| it.len()));
            if let Some(short) = name.strip_prefix(COMMAND).filter(|_| length("args") == length("default_args")) {
                let command = (format!("{}:{short}", nodes::path_of(&node)), node.clone(), name.clone());
                commands.extend((!commands.contains(&command)).then_some(command));
            }
        }
    }
    commands
}

/// Returns what the caller would not expect.
fn switch(name: &str, value: &Value) -> Result<Option<String>> {
    let amount = || {
        number(value)
            .filter(|it| (0.0..=1000.0).contains(it))
            .ok_or_else(|| error!(BadRequest, "{value} is not from 0 to 1000"))
    };
    let is_on = || value.as_bool().ok_or_else(|| error!(BadRequest, "{value} is not true or false"));
    match name {
        "time_scale" => Engine::singleton().set_time_scale(amount()?),
        "max_fps" => Engine::singleton().set_max_fps(amount()? as i32),
        "collisions" => tree().set_debug_collisions_hint(is_on()?),
        "paths" => tree().set_debug_paths_hint(is_on()?),
        "navigation" => {
            tree().set_debug_navigation_hint(is_on()?);
            NavigationServer2D::singleton().set_debug_enabled(is_on()?);
            NavigationServer3D::singleton().set_debug_enabled(is_on()?);
        }
        "camera" => follow(value.as_str().unwrap_or_default())?,
        _ => bail!(BadRequest, "the menu has: {}{}", SWITCHES.join(", "), suggest(name, SWITCHES)),
    }
    if !matches!(name, "collisions" | "paths" | "navigation") {
        return Ok(None);
    }
    let all = engine::branch(&window().upcast());
    all.iter().filter_map(|node| node.clone().try_cast::<CanvasItem>().ok()).for_each(|mut item| item.queue_redraw());
    // A 3D shape is drawn or not as it enters its body.
    for mut shape in all.into_iter().filter(|node| name == "collisions" && node.is_class("CollisionShape3D")) {
        let held = shape.get("shape");
        shape.set("shape", &Variant::nil());
        shape.set("shape", &held);
    }
    let is_partial = name != "collisions" || window().get_camera_3d().is_some();
    Ok(is_partial.then(|| format!("Godot may draw {name} only as they were when a node entered the tree; game options sets it for a whole run.")))
}

/// A camera of ours, in place of the game's.
struct StandIn {
    view: &'static str,
    camera: Gd<Node>,
    /// The 2D camera to go back to. In 3D the game's stays current, and only the renderer uses ours.
    replaced: Option<Gd<Camera2D>>,
}

#[derive(Default)]
struct Lens(Option<StandIn>);

fn follow(view: &str) -> Result<()> {
    let Some(view) = ["game", "2d", "3d"].into_iter().find(|known| known.eq_ignore_ascii_case(view)) else {
        bail!(BadRequest, "it is game, 2d or 3d");
    };
    if let Some(StandIn { camera, replaced, .. }) = state(|lens: &mut Lens| lens.0.take()) {
        camera.free();
        match replaced.filter(|camera| camera.is_instance_valid() && camera.is_inside_tree() && camera.is_enabled()) {
            Some(mut camera) => camera.make_current(),
            None if window().get_camera_2d().is_none() => window().set_canvas_transform(Transform2D::IDENTITY),
            None => {}
        }
        let own = window().get_camera_3d().map_or(Rid::Invalid, |camera| camera.get_camera_rid());
        RenderingServer::singleton().viewport_attach_camera(window().get_viewport_rid(), own);
    }
    let mut camera: Gd<Node> = match view {
        "game" => return Ok(()),
        "2d" => Camera2D::new_alloc().upcast(),
        _ => Camera3D::new_alloc().upcast(),
    };
    let replaced = window().get_camera_2d();
    camera.set_process_mode(godot::classes::node::ProcessMode::ALWAYS);
    camera.set_physics_interpolation_mode(godot::classes::node::PhysicsInterpolationMode::OFF);
    window().add_child_ex(&camera).internal(godot::classes::node::InternalMode::BACK).done();
    state(|lens: &mut Lens| lens.0 = Some(StandIn { view, camera, replaced }));
    Ok(())
}

pub fn look(viewpoint: &Viewpoint) {
    let Some(camera) = state(|lens: &mut Lens| lens.0.as_ref().map(|it| it.camera.clone())) else { return };
    match (viewpoint, camera.clone().try_cast::<Camera2D>(), camera.try_cast::<Camera3D>()) {
        (Viewpoint::Flat { centre, zoom }, Ok(mut camera), _) => {
            camera.set_anchor_mode(AnchorMode::DRAG_CENTER);
            camera.set_zoom(Vector2::splat(*zoom));
            camera.set_position(Vector2::from_array(*centre));
            camera.make_current();
            camera.force_update_scroll();
        }
        (&Viewpoint::Spatial { origin, rotation, fov, size, near, far }, _, Ok(mut camera)) => {
            match size {
                Some(size) => camera.set_orthogonal(size, near, far),
                None => camera.set_perspective(fov, near, far),
            }
            camera.set_position(Vector3::from_array(origin));
            camera.set_rotation(Vector3::from_array(rotation));
            camera.force_update_transform();
            RenderingServer::singleton().viewport_attach_camera(window().get_viewport_rid(), camera.get_camera_rid());
        }
        _ => {}
    }
}
