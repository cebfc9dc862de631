//! Frames from sheets, shapes from pixels, and curves and gradients as lists.

use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::harness::{EMPTY_SCENE, Editor, Godot, Project};
use crate::timelines::{assert_has, assert_refused, printed_ops};

fn png(size: [u32; 2], paint: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbaImage::from_fn(size[0], size[1], |x, y| Rgba(paint(x, y))).write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

/// `héro sheet.png` has 4 by 2 cells of 16 pixels, all but the last with a bar from (2, 4) to (10, 16) that is redder
/// the higher its number. `map.png` is green, with a blue lake from (10, 20) to (40, 30).
pub fn project() -> Project {
    let project = Project::new(EMPTY_SCENE);
    let bar = |x: u32, y: u32| {
        let cell = y / 16 * 4 + x / 16;
        if (2..10).contains(&(x % 16)) && y % 16 >= 4 && cell < 7 { [cell as u8 * 40, 0, 255, 255] } else { [0; 4] }
    };
    project.write("héro sheet.png", png([64, 32], bar));
    let lake = |x, y| if (10..40).contains(&x) && (20..30).contains(&y) { [0, 0, 255, 255] } else { [0, 160, 0, 255] };
    project.write("map.png", png([100, 50], lake));
    for number in [1, 2, 10] {
        project.write(&format!("run/run_{number}.png"), png([number, 4], |_, _| [255; 4]));
    }
    project
}

pub fn get(editor: &Editor, node: &str, property: &str) -> Value {
    let text = editor.call("inspect", json!({"action": "get", "node": node, "props": [property], "limit": 100_000}));
    serde_json::from_str::<Value>(text.lines().last().unwrap()).unwrap()[property].take()
}

#[test]
fn frames_shapes_outlines_and_ramps() {
    let editor = Editor::open(project(), Godot::headless);
    frames_come_from_sheets_and_files(&editor);
    collision_fits_sprites(&editor);
    collision_fits_meshes(&editor);
    pixels_become_positions(&editor);
    ramps_are_lists(&editor);
}

fn frames_come_from_sheets_and_files(editor: &Editor) {
    let seen = editor.call("view", json!({"action": "asset", "path": "héro sheet.png"}));
    assert_eq!(seen, "res://héro sheet.png, 64x32, shown x12; detected grid [4,2], cell [16,16]; empty: 7");
    editor.edit(json!([{"op": "add", "name": "Hero", "type": "CharacterBody2D", "props": {"position": [100, 100]},
        "children": [{"name": "Sprite", "type": "AnimatedSprite2D", "props": {"scale": [2, 2], "flip_h": true}}]}]));
    let frames = json!({"op": "sprite_frames", "node": "Hero/Sprite", "texture": "res://héro sheet.png", "autoplay": "idle", "animations": {
        "idle": "0-3", "jump": {"frames": [6, "5-4"], "fps": 6, "loop": false, "durations": [1, 2, 1]}, "run": "res://run/run_*.png", "peek": [[1, 2, 3, 4]]}});
    assert_has(
        &editor.edit(json!([frames])),
        "idle (4 frames, 10 fps), jump (3 frames, 6 fps, once), peek (1 frame, 10 fps), run (3 frames, 10 fps); detected",
    );
    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(
        (get(editor, "Hero/Sprite", "sprite_frames"), get(editor, "Hero/Sprite", "animation")),
        (json!(null), json!("default"))
    );
    editor.call("editor", json!({"action": "redo"}));
    editor.reopen();
    let held = "var sprite = root.get_node('Hero/Sprite')
        return [sprite.animation, sprite.autoplay, str(sprite.sprite_frames.get_frame_texture('jump', 0).region)]";
    assert_eq!(editor.person(held), json!(["idle", "idle", "[P: (32.0, 16.0), S: (16.0, 16.0)]"]));
    let mut printed = printed_ops(editor, json!({"node": "Hero/Sprite"})).remove(0);
    assert_eq!(
        printed["animations"]["idle"],
        json!({"texture": "res://héro sheet.png", "cell": [16, 16], "frames": ["0-3"], "fps": 10, "loop": true})
    );
    assert_eq!(
        printed["animations"]["run"]["frames"],
        json!(["res://run/run_1.png", "res://run/run_2.png", "res://run/run_10.png"])
    );

    printed["path"] = "res://hero.tres".into();
    editor.edit(json!([printed]));
    assert_eq!(printed_ops(editor, json!({"path": "res://hero.tres"}))[0]["animations"], printed["animations"]);
    editor.edit(
        json!([{"op": "sprite_frames", "node": "Hero/Sprite", "animations": {"idle": null, "jump": {"fps": 3}}}]),
    );
    editor.reopen();
    assert_eq!(editor.person(held).as_array().unwrap()[..2], [json!("jump"), json!("")]);
    assert!(editor.read("hero.tres").contains("\"speed\": 3.0") && !editor.read("hero.tres").contains("idle"));

    let cut = |texture: &str, frames: Value| json!({"op": "sprite_frames", "node": "Hero/Sprite", "texture": texture, "animations": {"x": frames}});
    assert_refused(editor, cut("héro sheet.png", json!("6-8")), "has cells 0 to 7");
    assert_refused(editor, cut("map.png", json!([0])), "give \"cell\" or \"grid\"");
    assert_refused(editor, cut("map.png", json!("res://../*.png")), "animation \"x\"");
}

fn collision_fits_sprites(editor: &Editor) {
    // The bar is left of the middle in its cell, and the sprite is flipped and doubled.
    assert_has(
        &editor.edit(json!([{"op": "fit_collision", "node": "Hero"}])),
        "covers 100.0% of the region, and 0.0% of it is outside",
    );
    let shape = "Hero/CollisionShape2D";
    assert_eq!((get(editor, shape, "shape:size"), get(editor, shape, "position")), (json!([16, 24]), json!([4, 4])));
    editor.edit(json!([{"op": "fit_collision", "node": shape, "shape": "capsule"}, {"op": "fit_collision", "node": "Hero", "shape": "polygon"}]));
    editor.reopen();
    assert_eq!(get(editor, shape, "shape"), json!({"new": "CapsuleShape2D", "radius": 8, "height": 24}));
    assert_eq!(get(editor, "Hero/CollisionPolygon2D", "polygon"), json!([[12, -8], [-4, -8], [-4, 16], [12, 16]]));
    editor.edit(json!([{"op": "fit_collision", "node": shape, "shape": "convex"}]));
    assert_eq!(get(editor, shape, "shape:points"), json!([[-4, -8], [12, -8], [12, 16], [-4, 16]]));
    assert_refused(editor, json!({"op": "fit_collision", "node": "."}), "is no body or area");
}

fn collision_fits_meshes(editor: &Editor) {
    editor.edit(
        json!([{"op": "add", "name": "Wall", "type": "StaticBody3D", "props": {"position": [9, 0, 0]}, "children": [
        {"type": "MeshInstance3D", "props": {"mesh": {"new": "BoxMesh", "size": [2, 4, 2]}, "position": [0, 2, 0]}},
        {"type": "CSGBox3D", "props": {"position": [2.5, 0.5, 0]}}]}, {"op": "fit_collision", "node": "Wall"}]),
    );
    let shape = "Wall/CollisionShape3D";
    assert_eq!(
        (get(editor, shape, "shape:size"), get(editor, shape, "position")),
        (json!([4, 4, 2]), json!([1, 2, 0]))
    );
    for (kind, property, amount) in [("convex", "points", 8), ("trimesh", "data", 36)] {
        editor.edit(json!([{"op": "fit_collision", "node": shape, "shape": kind, "source": "Wall/MeshInstance3D"}]));
        editor.reopen();
        let held = format!(
            "var points = Array(root.get_node('{shape}').shape.{property})\nreturn [points.size(), roundi(points.max().y)]"
        );
        assert_eq!(editor.person(&held), json!([amount, 4]));
    }
}

fn pixels_become_positions(editor: &Editor) {
    let at = |of: &str, pixels: Value| json!({"$pixels": pixels, "of": of});
    editor.edit(json!([
        {"op": "add", "name": "Map", "type": "Sprite2D", "props": {"texture": "res://map.png", "position": [500, 0], "scale": [2, 2]}},
        {"op": "add", "name": "Pin", "type": "Marker2D", "parent": "Hero", "props": {"position": at("Map", json!([10, 20]))}},
        {"op": "add", "name": "Road", "type": "Path2D", "props": {"position": [400, 0], "curve": at("res://map.png", json!([[0, 0], [50, 25]]))}},
        {"op": "add", "name": "Hand", "type": "Marker2D", "parent": "Hero", "props": {"position": at("Hero/Sprite", json!([18, 20]))}},
        {"op": "add", "name": "Lake", "type": "Polygon2D", "props": {"position": [400, 0]}},
        {"op": "add", "name": "Walk", "type": "NavigationRegion2D"}]));
    assert_eq!(
        (get(editor, "Hero/Pin", "global_position"), get(editor, "Hero/Hand", "position")),
        (json!([420, -10]), json!([12, -8]))
    );
    assert_eq!(get(editor, "Road", "curve"), json!([[0, -50], [100, 0]]));

    let reply = editor.edit(json!([{"op": "trace", "node": "Lake", "source": "Map", "seed": [15, 25]}, {"op": "trace", "node": "Walk", "source": "Map"}]));
    assert_has(
        &reply,
        "traced 300 px like #0000ffff into Lake; the outline covers 100.0% of the region, and 0.0% of it is outside",
    );
    // The grass has the lake as a hole.
    assert_has(
        &editor.edit(json!([{"op": "trace", "node": "Road", "source": "Map", "seed": [0, 0]}])),
        "6.0% of it is outside",
    );
    editor.reopen();
    assert_eq!(get(editor, "Lake", "polygon"), json!([[20, -10], [80, -10], [80, 10], [20, 10]]));
    assert_eq!(editor.person("return root.get_node('Walk').navigation_polygon.get_polygon_count()"), 2);

    assert_has(
        &editor.call("view", json!({"action": "asset", "path": "map.png", "rect": [10, 20, 32, 8], "rulers": true})),
        "shown x24 from [10,20]",
    );
    editor.edit(json!([{"op": "set", "node": "Hero/Pin", "props": {"global_position": {"$pixels": [48, 24]}}}]));
    assert_eq!(get(editor, "Hero/Pin", "global_position"), json!([424, -8]));
    assert_refused(
        editor,
        json!({"op": "trace", "node": "Lake", "source": "Map", "seed": [150, 25]}),
        "is outside what Map shows",
    );
    assert_refused(editor, json!({"op": "trace", "node": "Hero", "source": "Map"}), "holds no outline");
}

fn ramps_are_lists(editor: &Editor) {
    let material = json!({"new": "ParticleProcessMaterial", "scale_curve": [[0, 0], [0.5, 3], [1, 0, -2, 0]], "color_ramp": ["yellow", "red", "#00000000"]});
    editor.edit(
        json!([{"op": "add", "name": "Fire", "type": "GPUParticles2D", "props": {"process_material": material}},
        {"op": "add", "name": "Dust", "type": "CPUParticles2D", "props": {"scale_amount_curve": [1, -1],
         "color_ramp": {"new": "Gradient", "interpolation_mode": "Constant", "points": [[0.5, "blue"], [0, "red"]]}}},
        {"op": "resource", "path": "res://fade.tres", "type": "Curve", "props": {"points": [1, 0]}}]),
    );
    editor.edit(json!([{"op": "set", "node": "Dust", "props": {"scale_amount_curve:points": [0, 5, 9]}}]));
    editor.call("editor", json!({"action": "undo"}));
    editor.reopen();
    let sampled = "var material = root.get_node('Fire').process_material
        var dust = root.get_node('Dust')
        return [material.scale_curve.curve.sample(0.25), material.color_ramp.gradient.sample(0.5).to_html(), dust.scale_amount_curve.sample(0.75),
            dust.scale_amount_curve.max_value, dust.color_ramp.sample(0.4).to_html()]";
    assert_eq!(editor.person(sampled), json!([1.5, "ff0000ff", -0.5, 1.0, "ff0000ff"]));
    assert_eq!(get(editor, "Fire", "process_material:scale_curve"), material["scale_curve"]);
    assert_eq!(
        get(editor, "Fire", "process_material:color_ramp"),
        json!([[0, "#ffff00"], [0.5, "#ff0000"], [1, "#00000000"]])
    );
    assert_has(
        &editor.call("inspect", json!({"action": "get", "path": "res://fade.tres"})),
        r#"{"points":[[0,1],[1,0]]}"#,
    );
    assert_refused(
        editor,
        json!({"op": "set", "node": "Dust", "props": {"color_ramp": [[2, "red"]]}}),
        "offsets are from 0 to 1",
    );
}
