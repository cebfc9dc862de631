//! Pictures show the scene, and only the scene.

use image::RgbImage;
use serde_json::{Value, json};

use crate::harness::Editor;

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];

/// The colour at a place given as fractions of the width and height.
fn at(picture: &RgbImage, x: f32, y: f32) -> [u8; 3] {
    picture.get_pixel((x * picture.width() as f32) as u32, (y * picture.height() as f32) as u32).0
}

fn colours(picture: &RgbImage) -> usize {
    picture.pixels().map(|pixel| pixel.0).collect::<std::collections::HashSet<_>>().len()
}

#[test]
fn captures_in_2d_and_3d() {
    let editor = Editor::windowed(&[("main.tscn", "[gd_scene format=3]\n[node name=\"Main\" type=\"Node2D\"]\n")]);
    let capture = |mut arguments: Value| {
        arguments["format"] = "png".into();
        editor.capture(arguments)
    };
    let hud = json!({"op": "add", "type": "CanvasLayer", "children": [{"type": "ColorRect", "props": {"color": "blue", "size": [100, 100]}}]});
    editor.edit(json!([
        {"op": "add", "name": "Square", "type": "ColorRect", "props": {"color": "red", "position": [476, 224], "size": [200, 200]}},
        {"op": "add", "name": "Far", "type": "Polygon2D", "props": {"color": [0, 1, 0], "position": [5000, 0], "polygon": [-90, -90, 90, -90, 90, 90, -90, 90]},
         "children": [{"name": "Eye", "type": "Camera2D", "props": {"enabled": false}},
                      {"type": "Area2D", "children": [{"type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D", "radius": 50}}}]}]},
        hud]));
    let view = "return str(EditorInterface.get_editor_viewport_2d().global_canvas_transform)";
    let persons_view = editor.person(view);
    for screen in ["2D", "3D", "Script"] {
        editor.call("editor", json!({"action": "screen", "name": screen}));
        let (text, picture) = capture(json!({}));
        assert!(text.starts_with("res://main.tscn, 768x432, 2D, the game's screen: world rect [0,0,1152,648] (more"));
        assert_eq!((at(&picture, 0.5, 0.5), at(&picture, 0.02, 0.02), colours(&picture)), (RED, BLUE, 3), "{screen}");
    }
    let (_, picture) = capture(json!({"camera": "Far/Eye"}));
    assert_eq!((at(&picture, 0.5, 0.5), at(&picture, 0.02, 0.02), colours(&picture)), (GREEN, BLUE, 3));
    let (_, picture) = capture(json!({"nodes": ["Far"]}));
    assert_eq!((at(&picture, 0.1, 0.1), at(&picture, 0.9, 0.9), colours(&picture)), (GREEN, GREEN, 2));
    let (_, picture) = capture(json!({"rect": [576, 324, 200, 100], "size": [200, 100]}));
    assert!(at(&picture, 0.49, 0.9) == RED && at(&picture, 0.51, 0.9) != RED);
    assert_eq!(editor.person(view), persons_view);

    editor.call("editor", json!({"action": "new", "path": "space.tscn", "type": "Node3D"}));
    let cube = |name: &str, colour: Value, x: i32| {
        let material = json!({"new": "StandardMaterial3D", "shading_mode": "Unshaded", "albedo_color": colour});
        json!({"op": "add", "name": name, "type": "MeshInstance3D", "props": {"mesh": {"new": "BoxMesh"}, "material_override": material, "position:x": x}})
    };
    let environment = json!({"new": "Environment", "background_mode": "Custom Color"});
    editor.edit(json!([cube("Red", json!("red"), 0), cube("Green", json!([0, 1, 0]), 30), hud,
        {"op": "add", "type": "WorldEnvironment", "props": {"environment": environment}},
        {"op": "add", "type": "OmniLight3D", "props": {"position": [1, 0, 0]}},
        {"op": "add", "name": "Eye", "type": "Camera3D", "props": {"position:z": 3}}]));
    editor.call("editor", json!({"action": "select", "nodes": ["Red"]}));
    let (text, picture) = capture(json!({}));
    assert!(text.ends_with("3D, through Eye"), "{text}");
    assert_eq!((at(&picture, 0.5, 0.5), at(&picture, 0.02, 0.02), colours(&picture)), (RED, BLUE, 3));
    editor.edit(json!([{"op": "set", "node": "Eye", "props": {"position:x": 30}}]));
    assert_eq!(at(&capture(json!({"camera": "Eye"})).1, 0.5, 0.5), GREEN);
    editor.call("editor", json!({"action": "open", "path": "main.tscn"}));
    let (_, picture) = capture(json!({"scene": "space.tscn", "nodes": ["Red"], "from": "top"}));
    assert_eq!((at(&picture, 0.5, 0.1), colours(&picture)), (RED, 2));
    assert_eq!(editor.person("return root.name"), "Main");
}
