//! Pictures at given times, with rulers and points, and of assets; and the playhead beside a person.

use image::RgbImage;
use serde_json::{Value, json};

use crate::harness::{Editor, Godot};
use crate::sprites::{self, get};
use crate::timelines::assert_has;

const RED: [u8; 3] = [255, 0, 0];

/// `[left, top, right, bottom]` around the pixels of a colour.
fn around(picture: &RgbImage, colour: [u8; 3]) -> Option<[u32; 4]> {
    let found =
        picture.enumerate_pixels().filter(|(.., pixel)| pixel.0 == colour).map(|(x, y, _)| [x, y, x + 1, y + 1]);
    found.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])
}

fn look(editor: &Editor, mut arguments: Value) -> (String, RgbImage) {
    arguments["format"] = "png".into();
    editor.capture(arguments)
}

#[test]
fn pictures_at_times_with_marks_and_of_assets() {
    let editor = Editor::open(sprites::project(), Godot::windowed);
    a_time_is_shown_and_put_back(&editor);
    the_person_takes_the_playhead(&editor);
    a_zoomed_capture_gives_positions(&editor);
    particles_are_simulated(&editor);
    a_new_translucent_shape_is_drawn_once(&editor);
    assets(&editor);
}

fn a_time_is_shown_and_put_back(editor: &Editor) {
    editor.call("edit", json!({"save": true, "ops": [
        {"op": "add", "name": "Square", "type": "ColorRect", "props": {"color": "red", "position": [0, 50], "size": [10, 10]}},
        {"op": "add", "name": "Sprite", "type": "AnimatedSprite2D", "props": {"position": [50, 20]}},
        {"op": "sprite_frames", "node": "Sprite", "texture": "héro sheet.png", "animations": {"run": {"frames": "0-3", "fps": 4}}, "autoplay": "run"},
        {"op": "animate", "animation": "slide", "markers": {"half": 0.5}, "tracks": [{"path": "Square:position:x", "keys": [[0, 0], [1, 180]]}]}]}));
    editor.call("editor", json!({"action": "select", "nodes": ["AnimationPlayer"]}));
    editor.person("await frames(2)\nroot.get_node('AnimationPlayer').assigned_animation = 'slide'\nroot.get_node('AnimationPlayer').seek(0.25, true)");
    let state = "return [root.get_node('AnimationPlayer').current_animation_position, root.get_node('Square').position.x, root.get_node('Sprite').frame]";
    let at = |time: Value| look(editor, json!({"time": time, "rect": [0, 0, 200, 100], "size": [200, 100]}));
    let (text, picture) = at(json!("half"));
    assert_has(&text, "1 animated sprite, \"slide\" on AnimationPlayer at 0.5 s");
    assert_eq!((around(&picture, RED), picture.get_pixel(48, 22).0), (Some([90, 50, 100, 60]), [80, 0, 255]));
    let (_, sheet) = at(json!([0, 1]));
    assert_eq!(sheet.pixels().filter(|pixel| pixel.0 == RED).count(), 200);
    // Framed on a node, the picture holds its whole way.
    assert_has(&look(editor, json!({"time": [0, 1], "nodes": ["Square"]})).0, "world rect [-8,");
    assert_eq!(editor.person(state), json!([0.25, 45.0, 0]));
    assert!(!editor.call("inspect", json!({"action": "tree"})).contains("unsaved"));

    let home = editor.home().project(editor.root());
    let follow = |on| home.set_settings(&link::Settings { playhead_follows: on, ..home.settings().unwrap() }).unwrap();
    follow(true);
    assert_has(&at(json!([0, 0.5])).0, "the playhead followed");
    assert_eq!(editor.person(state), json!([0.5, 90.0, 0]));
    follow(false);
    editor.call("editor", json!({"action": "playhead", "state": "stop"}));
    assert_eq!(editor.person(state), json!([0.25, 45.0, 0]));
}

fn the_person_takes_the_playhead(editor: &Editor) {
    editor.edit(json!([{"op": "animate", "loop": true}]));
    let is_playing = || editor.person("return root.get_node('AnimationPlayer').is_playing()") == true;
    editor.call("editor", json!({"action": "playhead", "state": "play"}));
    look(editor, json!({"time": 0, "size": [16, 16]}));
    assert!(is_playing());
    editor.xdotool(&["key", "Insert"]);
    editor.wait_until("the AI lets go", || !is_playing());
    assert_has(&editor.call("editor", json!({"action": "playhead"})), "The person took over the playhead");

    editor.person("root.get_node('AnimationPlayer').play('slide')");
    assert_has(&editor.fails("view", json!({"action": "capture", "time": 0})), "user_busy");
    assert!(is_playing());
    editor.person("root.get_node('AnimationPlayer').stop()");
}

fn a_zoomed_capture_gives_positions(editor: &Editor) {
    editor.edit(json!([{"op": "add", "name": "Turned", "type": "Node2D", "props": {"position": [0, 50], "rotation_degrees": 90},
        "children": [{"name": "Outline", "type": "Polygon2D", "props": {"visible": false}}, {"name": "Pin", "type": "Marker2D"}]}]));
    let marked = json!({"rect": [0, 0, 200, 100], "size": [400, 200], "zoom": 4, "rulers": "Turned", "center": [5, -5], "points": [[10, -20], [900, 0]]});
    let (text, picture) = look(editor, marked);
    assert_has(&text, "world rect [-20,42.5,50,25]; rulers in the coordinates of Turned");
    assert_has(&text, "outside the picture: 1");
    assert_eq!((picture.get_pixel(200, 100).0, picture.get_pixel(320, 140).0), (RED, [255, 0, 255]));
    editor.edit(json!([{"op": "set", "node": "Turned/Pin", "props": {"position": {"$pixels": [320, 140]}}},
        {"op": "trace", "node": "Turned/Outline", "source": "capture", "seed": [200, 100]}]));
    assert_eq!(get(editor, "Turned/Pin", "position"), json!([10, -20]));
    assert_eq!(get(editor, "Turned/Outline", "polygon"), json!([[0, 0], [0, -10], [10, -10], [10, 0]]));
}

fn particles_are_simulated(editor: &Editor) {
    editor.call("editor", json!({"action": "new", "path": "sparks.tscn"}));
    let motion = json!({"direction": [1, 0, 0], "spread": 0, "gravity": [0, 0, 0], "initial_velocity_min": 100, "initial_velocity_max": 100, "scale_min": 8, "scale_max": 8});
    let burst = json!({"one_shot": true, "emitting": false, "explosiveness": 1, "lifetime": 2});
    editor.call("edit", json!({"save": true, "ops": [
        {"op": "add", "name": "Gpu", "type": "GPUParticles2D", "props": burst},
        {"op": "set", "node": "Gpu", "props": {"position:y": 20, "modulate": "red", "process_material": {"new": "ParticleProcessMaterial", "props": motion}}},
        {"op": "add", "name": "Cpu", "type": "CPUParticles2D", "props": burst},
        {"op": "set", "node": "Cpu", "props": {"position:y": 60, "color": "blue", "spread": 0, "gravity": [0, 0], "initial_velocity_min": 100, "initial_velocity_max": 100, "scale_amount_min": 8, "scale_amount_max": 8}}]}));
    let saved = editor.read("sparks.tscn");
    let reached = |time: f64| {
        let (_, picture) = look(editor, json!({"time": time, "rect": [0, 0, 200, 100], "size": [200, 100]}));
        [RED, [0, 0, 255]]
            .map(|colour| around(&picture, colour).map(|[left, _, right, _]| (left + right + 20) / 40 * 20))
    };
    assert_eq!([reached(1.6), reached(0.4), reached(3.0)], [[Some(160); 2], [Some(40); 2], [None; 2]]);
    assert_has(&look(editor, json!({"time": 0.4, "nodes": ["Gpu"], "size": [64, 64]})).0, "framed on all that shows");
    editor.call("editor", json!({"action": "save"}));
    assert_eq!(editor.read("sparks.tscn"), saved);
    editor.edit(json!([{"op": "animate", "animation": "boom", "length": 3, "tracks": [{"path": "Gpu:emitting", "keys": [[0, false], [1, true]]}]},
        {"op": "lifetime", "node": "Cpu", "start": 0.6}]));
    assert_eq!([reached(0.4), reached(1.6)], [[None; 2], [Some(60), Some(100)]]);
}

fn a_new_translucent_shape_is_drawn_once(editor: &Editor) {
    editor.call("editor", json!({"action": "new", "path": "veil.tscn"}));
    let square = json!([[0, 0], [20, 0], [20, 20], [0, 20]]);
    editor.call(
        "edit",
        json!({"scene": "veil.tscn", "save": true, "ops": [
        {"op": "add", "name": "Back", "type": "Polygon2D", "props": {"polygon": square, "color": "black"}},
        {"op": "add", "name": "Area", "type": "Area2D", "children": [
            {"name": "Veil", "type": "Polygon2D", "props": {"polygon": square, "color": [1, 0, 0, 0.5]}}]}]}),
    );
    let is_drawn_once = |when: &str| {
        let red = look(editor, json!({"rect": [0, 0, 20, 20], "size": [64, 64]})).1.get_pixel(32, 32).0[0];
        assert!(red.abs_diff(128) <= 1, "red is {red} after {when}");
    };
    is_drawn_once("adding");
    editor.call("editor", json!({"action": "close"}));
    editor.call("editor", json!({"action": "open", "path": "veil.tscn"}));
    is_drawn_once("opening");
    editor.call("editor", json!({"action": "new", "path": "veiled.tscn"}));
    editor.edit(json!([{"op": "add", "instance": "veil.tscn"}]));
    is_drawn_once("instancing");

    editor.edit(json!([{"op": "add", "type": "Camera2D", "props": {"position": [9000, 0]}}]));
    assert_has(&look(editor, json!({"size": [64, 64]})).0, "more lies outside");
}

fn assets(editor: &Editor) {
    let (_, sheet) = editor.client.picture("view", json!({"action": "asset", "path": "héro sheet.png"}));
    assert_eq!((sheet.dimensions(), around(&sheet, [200, 0, 255])), ((768, 384), Some([216, 240, 312, 384])));
    let material = json!({"new": "StandardMaterial3D", "shading_mode": "Unshaded", "albedo_color": "red"});
    editor.edit(json!([{"op": "resource", "path": "plank.tres", "type": "BoxMesh", "props": {"size": [4, 1, 1], "material": material}}]));
    let (text, turntable) = editor
        .client
        .picture("view", json!({"action": "asset", "path": "plank.tres", "format": "png", "size": [400, 400]}));
    assert_has(&text, "size [4,1,1]");
    // Seen from its end, the plank is as wide as it is high.
    let cell = turntable.width() / 3;
    let [front, side] = [0, 2].map(|column| {
        let view = image::imageops::crop_imm(&turntable, column * cell, 0, cell, turntable.height() / 2).to_image();
        around(&view, RED).map(|[left, top, right, bottom]| (f64::from(right - left) / f64::from(bottom - top)).round())
    });
    assert!(front >= Some(3.0) && side == Some(1.0), "{front:?} {side:?}");
}
