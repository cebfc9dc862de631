//! The ops on tiles, voxels and graphs, in a scene that has what they need.

use serde_json::{Value, json};

use super::{Dice, fail_undo_and_redo};
use crate::harness::Editor;
use crate::{level, tiles};

fn op(dice: &mut Dice) -> Value {
    let (number, name, other) = (dice.rng.i32(1..9), dice.pick(&["a", "ab", "c"]), dice.pick(&["a", "ab", "c"]));
    let graph = |node: &str, mut op: Value| {
        (op["op"], op["node"]) = ("graph".into(), node.into());
        op
    };
    match dice.rng.u32(..16) {
        0 | 1 => json!({"op": "tile_set", "node": "Ground", "tiles": {dice.pick(&["0-3", "17", "16/1", "*"]): dice.pick(&[
            json!({"collision": "alpha", "data": {name: number}}),
            json!({"collision": "full", "one_way": true, "physics_layer": 1, "z_index": number}),
            json!({"collision": null, "navigation": "full", "occluder": "full"}),
            json!({"terrain": "grass", "joins": ["left"]}),
        ])}}),
        2 => dice.pick(&[
            json!({"op": "tile_set", "node": "Ground", "terrains": {name: {"blocks": [[0, 0, 2, 2]], "set": number % 2}}}),
            json!({"op": "tile_set", "node": "Ground", "terrains": {name: null}}),
            json!({"op": "tile_set", "node": "Ground", "data": {name: null}}),
            json!({"op": "tile_set", "node": "Ground", "tiles": {"18": null}, "scenes": ["door.tscn"]}),
            json!({"op": "tile_set", "node": "Ground", "texture": "atlas.svg", "source_id": number + 4}),
        ]),
        3..=5 => json!({"op": "paint", "node": "Ground", "rect": [number, 0, 3, number], "clear": number == 1,
            "tile": dice.pick(&[json!(16), json!("grass"), Value::Null, json!({"terrain": null})])}),
        6 => json!({"op": "mesh_library", "node": "Grid", "source": "Kit", "collision": "box",
            "items": {name: if number > 3 { json!({"mesh": {"new": "BoxMesh"}}) } else { Value::Null }}}),
        7 => json!({"op": "paint", "node": "Grid", "line": [[0, 0, 0], [number, 1, -2]],
            "tile": dice.pick(&[json!({"tile": "Wall", "turn": 90 * number}), Value::Null])}),
        8 | 9 => graph("Tree", dice.pick(&[
            json!({"nodes": {name: "walk"}, "links": [format!("Start -> {name}")]}),
            json!({"nodes": {name: null}}),
            json!({"links": [{"from": name, "to": other, "advance_condition": name, "xfade_time": number}]}),
            json!({"unlink": [format!("Start -> {name}")], "arrange": true}),
        ])),
        10 => graph("Tree", json!({"nodes": {name: {"type": "BlendSpace2D", "nodes": {
            "0": {"animation": "walk", "at": [number, 0]}, "1": if number > 3 { json!({"at": [0, -number]}) } else { Value::Null }}}}})),
        11 | 12 => graph("Tree", json!({"nodes": {"mix": dice.pick(&[
            json!({"nodes": {name: {"type": "TimeScale"}}, "links": [format!("{name} -> output")]}),
            json!({"nodes": {name: {"type": "Transition", "input_count": number}}, "links": [format!("{other} -> {name}")]}),
            json!({"nodes": {name: null}}),
        ])}})),
        _ => graph("Ground", dice.pick(&[
            // No parameter: a headless editor never forgets a uniform that a shader has had.
            json!({"nodes": {name: {"type": "ColorConstant"}}, "links": [format!("{name}:a -> output:alpha")]}),
            json!({"nodes": {name: {"type": "Mix", "inputs": {"weight": number}}}, "links": [format!("{other} -> {name}")]}),
            json!({"nodes": {name: null}, "arrange": true, "props": {"flags/unshaded": true}}),
            json!({"stage": "vertex", "varyings": {"height": (number > 3).then_some("vec2")}}),
        ])),
    }
}

#[test]
fn tiles_and_graphs_leave_no_trace_either() {
    let editor = Editor::headless(&[level::FILES, &[("atlas.svg", tiles::ATLAS)]].concat());
    editor.edit(json!([
        {"op": "add", "name": "Ground", "type": "TileMapLayer"},
        {"op": "tile_set", "node": "Ground", "texture": "atlas.svg", "cell": [16, 16], "terrains": {"grass": {"blocks": tiles::BLOCKS}}},
        {"op": "add", "name": "Grid", "type": "GridMap"},
        {"op": "add", "name": "Kit", "type": "Node3D", "children": [{"name": "Wall", "type": "MeshInstance3D", "props": {"mesh": {"new": "PrismMesh"}}}]},
        {"op": "add", "name": "Tree", "type": "AnimationTree", "props": {"active": false, "anim_player": "../Animations"}},
        {"op": "graph", "node": "Tree", "type": "StateMachine", "nodes": {"mix": {"type": "BlendTree", "nodes": {"ab": {"type": "TimeScale"}}}}},
        {"op": "set", "node": "Tree", "props": {"parameters/mix/ab/scale": 3}}]));
    fail_undo_and_redo(&editor, Dice { op, ..Dice::new(4) }, 30);
}
