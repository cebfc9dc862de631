//! State machines, blend trees, blend spaces and visual shaders.

use serde_json::{Value, json};

use crate::harness::Editor;
use crate::level;
use crate::tiles::{assert_reads_back, ops_of};
use crate::timelines::{assert_has, assert_refused};

fn graph(node: &str, mut op: Value) -> Value {
    (op["op"], op["node"]) = ("graph".into(), node.into());
    op
}

#[test]
fn animation_graphs_shaders_and_signals() {
    let editor = Editor::headless(level::FILES);
    a_state_machine_plays(&editor);
    new_nodes_find_a_place(&editor);
    assert_reads_back(&editor, "Tree", "AnimationTree");
    a_shader_compiles(&editor);
    assert_reads_back(&editor, "Glow", "ColorRect");
    what_cannot_be_drawn_is_refused(&editor);
    assert_eq!(
        editor.call("inspect", json!({"action": "signals"})).lines().skip(1).collect::<Vec<_>>(),
        ["Button.pressed -> Main._on_pressed", "Button.pressed -> World/Hero.show"]
    );
}

fn a_state_machine_plays(editor: &Editor) {
    let clip = |name, x| json!({"op": "animate", "animation": name, "loop": true, "tracks": [{"path": "World:rotation", "keys": [[0, x], [1, x]]}]});
    let reply = editor.edit(json!([
        clip("idle", 0.0), clip("slow", 0.2), clip("fast", 0.6),
        {"op": "add", "name": "Tree", "type": "AnimationTree", "props": {"active": false, "anim_player": "../Animations"}},
        graph("Tree", json!({"type": "state_machine",
            "nodes": {
                "idle": {},
                "move": {"type": "BlendSpace1D", "nodes": {"slow": {"at": 0}, "fast": {"at": 4}}},
                "aim": {"type": "BlendSpace2D", "nodes": {"idle": {"at": [0, 0]}, "slow": {"at": [2, 0]}, "fast": {"at": [0, -3]}}},
                "hit": {"type": "BlendTree", "nodes": {"a": "idle", "b": "fly", "shot": {"type": "OneShot", "fadein_time": 0.1}},
                    "links": ["a -> shot", "b -> shot:shot", "shot -> output"]}},
            "links": ["Start -> idle", {"from": "idle", "to": "move", "advance_condition": "moving"}, "move -> idle", "idle -> hit"]})),
        {"op": "set", "node": "Tree", "props": {"parameters/move/blend_position": 2}}]));
    for part in ["has 6 nodes", "4 links", "parameters/conditions/moving", "! Tree has no animation fly"] {
        assert_has(&reply, part);
    }
    editor.reopen();
    let played = editor.person(
        "var copy = ResourceLoader.load('res://main.tscn', '', ResourceLoader.CACHE_MODE_IGNORE).instantiate()
        plugin.add_child(copy)
        var tree = copy.get_node('Tree')
        tree.active = true
        var seen = []
        for moving in [false, true]:
            tree['parameters/conditions/moving'] = moving
            for step in 3:
                tree.advance(0.1)
            seen.append([tree['parameters/playback'].get_current_node(), roundi(copy.get_node('World').rotation * 10)])
        copy.free()
        return seen",
    );
    assert_eq!(played, json!([["idle", 0], ["move", 4]]));
}

fn new_nodes_find_a_place(editor: &Editor) {
    let places = || {
        let nodes = ops_of(editor, "Tree")[0]["nodes"].as_object().unwrap().clone();
        nodes
            .into_iter()
            .map(|(name, node)| (name, serde_json::from_value(node["at"].clone()).unwrap()))
            .collect::<std::collections::BTreeMap<_, [i32; 2]>>()
    };
    let before = places();
    assert!(before["Start"][0] < before["idle"][0] && before["idle"][0] < before["move"][0], "{before:?}");
    editor.edit(graph("Tree", json!({"nodes": {"mo": "fast"}, "links": ["move -> mo"]})));
    let mut after = places();
    let new = after.remove("mo").unwrap();
    assert!(after == before && new[0] > before["move"][0] && new[1] == before["move"][1], "{new:?} in {after:?}");

    // Godot forgets the parameters of every node whose name starts like the deleted one's.
    editor.edit(graph(
        "Tree",
        json!({"nodes": {"mo": null, "idle": {"at": [900, 900]}, "aim": {"nodes": {"idle": null}}}}),
    ));
    assert_eq!(editor.person("return root.get_node('Tree')['parameters/move/blend_position']"), 2.0);
    editor.edit(graph("Tree", json!({"arrange": true})));
    assert_eq!(places(), before);
}

fn a_shader_compiles(editor: &Editor) {
    let reply = editor.edit(json!([
        {"op": "add", "name": "Glow", "type": "ColorRect"},
        graph("Glow", json!({"props": {"flags/unshaded": true}, "varyings": {"height": "float"},
            "nodes": {
                "uv": "Input", "tint": "ColorParameter", "turn": "TransformConstant",
                "wave": {"type": "Expression", "input_ports": {"at": "vec2"}, "output_ports": {"level": "float"}, "expression": "level = at.x;"},
                "mix": {"type": "Mix", "op_type": "Vector3Scalar", "inputs": {"a": "red"}}},
            "links": ["uv -> wave:at", "tint -> mix:b", "wave:level -> mix:weight", "mix -> output:color", "tint:a -> output:alpha"]})),
        {"op": "set", "node": "Glow", "props": {"material:shader_parameter/tint": "blue"}},
        {"op": "graph", "path": "stone.tres", "type": "VisualShader", "nodes": {"rough": "FloatParameter"}, "links": ["rough -> output:roughness"]}]));
    assert!(!reply.contains("\n!"), "{reply}");
    editor.reopen();
    let code = editor.person("return root.get_node('Glow').material.shader.code + load('res://stone.tres').code");
    for part in [
        "shader_type canvas_item",
        "unshaded",
        "varying float var_height",
        "vec3(1.00000, 0.00000, 0.00000)",
        "COLOR.a = n_out3p4",
        "ROUGHNESS = ",
    ] {
        assert_has(code.as_str().unwrap(), part);
    }
    assert_has(&ops_of(editor, "Glow")[0]["links"].to_string(), r#""mix -> output:color","tint:a -> output:alpha""#);
    let reply = editor.edit(graph("Glow", json!({"links": ["wave -> output:alpha"]})));
    assert_has(&reply, "\"tint:a -> output:alpha\" is gone");
}

fn what_cannot_be_drawn_is_refused(editor: &Editor) {
    for (node, op, error) in [
        ("Tree", json!({"links": ["End -> idle"]}), "nothing leads out of End"),
        ("Tree", json!({"links": ["idle -> idle"]}), "cannot lead to itself"),
        ("Tree", json!({"links": ["idel -> move"]}), "did you mean \"idle\"?"),
        ("Tree", json!({"nodes": {"Start": null}}), "cannot be deleted"),
        ("Tree", json!({"nodes": {"a/b": {}}}), "name cannot"),
        ("Tree", json!({"nodes": {"x": {"type": "Blend2"}}}), "go into a BlendTree"),
        ("Tree", json!({"type": "BlendTree"}), "AnimationNodeStateMachine already"),
        ("Tree", json!({"nodes": {"move": {"nodes": {"idle": {}}}}}), "needs \"at\""),
        ("Tree", json!({"nodes": {"hit": {"links": ["a -> output"]}}}), "feeds one input only"),
        ("Tree", json!({"nodes": {"hit": {"links": ["b -> a"]}}}), "a has no input"),
        (
            "Glow",
            json!({"links": ["turn -> output:color"]}),
            "gives a transform, and output:color takes a number or vector",
        ),
        ("Glow", json!({"links": ["mix -> wave:at"]}), "would be a loop"),
        ("Glow", json!({"links": ["mix -> output:albedo"]}), "only color, alpha, normal"),
        ("Glow", json!({"nodes": {"clock": "Input"}}), "\"input_name\" in this stage is one of"),
        ("Glow", json!({"nodes": {"mix": "FloatConstant"}}), "first: mix has no input"),
        ("Glow", json!({"nodes": {"x": "FloatOpp"}}), "did you mean \"FloatOp\"?"),
        ("Glow", json!({"props": {"mode": "Spatial"}}), "another mode"),
        ("World/Hero", json!({}), "takes no shader"),
    ] {
        assert_refused(editor, graph(node, op), error);
    }
}
