//! The ops on timelines, sprites and ramps, in a scene that has what they need.

use serde_json::{Value, json};

use super::{Dice, fail_undo_and_redo};
use crate::harness::Editor;
use crate::level;

const SHEET: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="32" height="16"><circle cx="8" cy="8" r="6"/><rect x="20" y="2" width="8" height="12"/></svg>"#;

fn op(dice: &mut Dice) -> Value {
    let node = dice.pick(&["World/Hero", "World/Door", "World/Door/Shape", "Body", "Outline"]);
    let (animation, number) = (dice.pick(&["walk", "walk", "run", "extra/jump"]), dice.rng.i32(1..9));
    let time = f64::from(number) / 3.0;
    match dice.rng.u32(..16) {
        0..=3 => json!({"op": "animate", "animation": animation, "tracks": [dice.pick(&[
            json!({"path": format!("{node}:position"), "keys": [[0, [0, number], "out_bounce"], [time, [9, 9]]]}),
            json!({"path": format!("{node}:position"), "remove": true}),
            json!({"path": format!("{node}:rotation"), "type": "bezier", "keys": [[time, 1, "in"], [4, 0]], "replace": true}),
            json!({"path": node, "keys": [[time, "hide"]]}),
            json!({"path": "Wall", "type": "rotation_3d", "keys": [[time, [0, number, 0]]]}),
        ])]}),
        4 => {
            json!({"op": "animate", "animation": animation, "loop": true, "autoplay": number > 3, "markers": {dice.pick(&["a", "b", "c"]): time}})
        }
        5 => dice.pick(&[
            json!({"op": "animate", "animation": animation, "remove": true}),
            json!({"op": "animate", "animation": "extra/", "remove": true}),
            json!({"op": "animate", "animation": "walk", "rename": "run"}),
            json!({"op": "animate", "animation": animation, "copy": "walk"}),
        ]),
        6 => {
            json!({"op": "retime", "animation": animation, "start": time - 0.3, "to": 1, "scale": 2, "copy": number > 6})
        }
        7 => json!({"op": "retime", "animation": animation, "end": time, "remove": true}),
        8 | 9 => {
            json!({"op": "lifetime", "node": node, "animation": animation, "start": time, "end": 3, "remove": number == 1})
        }
        10 => {
            json!({"op": "lifetime", "add": {"type": "Node3D"}, "animation": animation, "end": time, "layer": number % 2})
        }
        11 => json!({"op": "sprite_frames", "node": "Body/Sprite", "texture": "sheet.svg",
            "animations": {dice.pick(&["idle", "fly"]): if number > 2 { json!([number % 2, "0-1"]) } else { Value::Null }}}),
        12 => {
            json!({"op": "fit_collision", "node": dice.pick(&["Body", "Wall"]), "shape": dice.pick(&["box", "capsule", "convex", "polygon"])})
        }
        13 => json!({"op": "trace", "node": "Outline", "source": "Body/Sprite", "tolerance": time}),
        14 => {
            json!({"op": "set", "node": "Outline", "props": dice.pick(&[json!({"texture": [0, number]}), json!({"texture:curve:points": [-number, 1, 0]})])})
        }
        _ => json!({"op": "set", "node": node, "props": {"position:x": number, "z_index": number % 2}}),
    }
}

#[test]
fn timelines_and_sprites_leave_no_trace_either() {
    let editor = Editor::headless(&[level::FILES, &[("sheet.svg", SHEET)]].concat());
    editor.edit(json!([
        {"op": "add", "name": "Body", "type": "Area2D", "children": [{"name": "Sprite", "type": "AnimatedSprite2D"}]},
        {"op": "add", "name": "Outline", "type": "Polygon2D"},
        {"op": "add", "name": "Wall", "type": "StaticBody3D", "children": [{"type": "MeshInstance3D", "props": {"mesh": {"new": "PrismMesh"}}}]}]));
    fail_undo_and_redo(&editor, Dice { op, ..Dice::new(3) }, 25);
}
