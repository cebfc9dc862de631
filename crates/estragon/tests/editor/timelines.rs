//! Animations, objects with lifetimes and the playhead, checked against what Godot's own player does with them.

use serde_json::{Value, json};

use crate::harness::Editor;

const MAIN: &str = r#"[gd_scene format=3]
[ext_resource type="PackedScene" path="res://lamp.tscn" id="1"]
[ext_resource type="Script" path="res://hero.gd" id="2"]
[node name="Main" type="Node2D"]
[node name="Héro" type="Sprite2D" parent="."]
position = Vector2(10, 20)
hframes = 4
script = ExtResource("2")
[node name="Box" type="Node3D" parent="."]
[node name="Bones" type="Skeleton3D" parent="."]
bones/0/name = "hip"
[node name="Sound" type="AudioStreamPlayer" parent="."]
[node name="Lamp" parent="." instance=ExtResource("1")]
"#;

const LAMP: &str = r#"[gd_scene format=3]
[sub_resource type="Animation" id="reset"]
tracks/0/type = "value"
tracks/0/path = NodePath("Bulb:rotation")
tracks/0/keys = {"times": PackedFloat32Array(0), "transitions": PackedFloat32Array(1), "update": 0, "values": [0.0]}
[sub_resource type="Animation" id="swing"]
tracks/0/type = "value"
tracks/0/path = NodePath("Bulb:rotation")
tracks/0/keys = {"times": PackedFloat32Array(0, 1), "transitions": PackedFloat32Array(1, 1), "update": 0, "values": [0.0, 1.0]}
[sub_resource type="AnimationLibrary" id="library"]
_data = {&"RESET": SubResource("reset"), &"swing": SubResource("swing")}
[node name="Lamp" type="Node2D"]
[node name="Bulb" type="Node2D" parent="."]
[node name="Player" type="AnimationPlayer" parent="."]
libraries = {&"": SubResource("library")}
"#;

const FILES: &[(&str, &str)] = &[
    ("main.tscn", MAIN),
    ("lamp.tscn", LAMP),
    ("hero.gd", "extends Sprite2D\nfunc shout(_at: Vector2, _loud := false) -> void:\n\tpass\n"),
    (
        "beep.tres",
        "[gd_resource type=\"AudioStreamWAV\" format=3]\n[resource]\ndata = PackedByteArray(0, 0, 0, 0)\nmix_rate = 2\n",
    ),
];

/// The ops among the lines of `inspect get`.
pub fn printed_ops(editor: &Editor, mut arguments: Value) -> Vec<Value> {
    arguments["action"] = "get".into();
    let text = editor.call("inspect", arguments);
    text.lines().filter(|line| line.starts_with("{\"op\"")).map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text}");
}

#[track_caller]
pub fn assert_refused(editor: &Editor, op: Value, part: &str) {
    assert_has(&editor.fails("edit", json!({"ops": [op]})), part);
}

/// What `expression` gives once Godot's player has played `name` for `seconds`, in a fresh copy of the saved scene.
fn played(editor: &Editor, name: &str, seconds: f64, expression: &str) -> Value {
    editor.person(&format!(
        "var copy = ResourceLoader.load('res://main.tscn', '', ResourceLoader.CACHE_MODE_IGNORE).instantiate()
        plugin.add_child(copy)
        var player = copy.get_node('AnimationPlayer')
        player.play('{name}')
        player.advance(0)
        player.advance({seconds})
        var result = {expression}
        copy.free()
        return result"
    ))
}

#[test]
fn animations_lifetimes_and_the_playhead() {
    let editor = Editor::headless(FILES);
    every_track_type_survives_and_reads_back(&editor);
    ranges_move_scale_and_go(&editor);
    reset_stays_right(&editor);
    the_playhead_leaves_no_trace(&editor);
    libraries(&editor);
    bad_input_is_explained(&editor);
    editor.call("editor", json!({"action": "new", "path": "level.tscn"}));
    objects_never_share_a_layer(&editor);
}

fn every_track_type_survives_and_reads_back(editor: &Editor) {
    let all = json!({"op": "animate", "player": "AnimationPlayer", "animation": "all", "length": 3, "loop": "pingpong",
        "markers": {"hit": 0.5, "rest": {"time": 2, "color": "#ff0000"}}, "tracks": [
        {"path": "Héro:position", "keys": [[0, [0, 0], "in"], [1, [100, 0], "hold"], [2, [0, 50]]]},
        {"path": "Héro:frame", "keys": [[0, 0], [0.1, 3]]},
        {"path": "Héro:modulate", "interpolation": "cubic", "enabled": false, "keys": [[0, "#ff0000", 3]]},
        {"path": "Héro:skew", "type": "bezier", "keys": [[0, 0, [0, 0, 0.5, 0]], [1, 1]]},
        {"path": "Héro", "type": "method", "keys": [[0.5, {"method": "shout", "args": ["Vector2(1, 2)"]}], [1, "hide"]]},
        {"path": "Box", "type": "position_3d", "keys": [[0, [0, 0, 0]], [1, [4, 0, 0]]]},
        {"path": "Box", "type": "scale_3d", "keys": [[0, [2, 2, 2]]]},
        {"path": "Bones:hip", "type": "rotation_3d", "keys": [[0, [0, 1, 0, 0]]]},
        {"path": "Sound", "type": "audio", "keys": [[1, {"stream": "res://beep.tres", "start_offset": 0.5, "end_offset": 0}]]},
        {"path": "Lamp/Player", "type": "animation", "keys": [[0, "swing"], [2, "[stop]"]]}]});
    // As a model would write it: no player, no types that follow from the path, times by name.
    let mut loose = all.clone();
    loose.as_object_mut().unwrap().remove("player");
    [4, 8, 9].into_iter().for_each(|track| drop(loose["tracks"][track].as_object_mut().unwrap().remove("type")));
    loose["tracks"][4]["keys"][0] = json!({"time": "hit", "value": {"method": "shout", "args": [[1, 2]]}});
    loose["tracks"][1]["keys"] = json!([["100ms", 3], [0, "0"]]);
    let reply = editor.edit(json!([loose]));
    assert_has(
        &reply,
        "\"all\" on AnimationPlayer: 3 s, loops, 10 tracks, 17 keys, 2 markers; Héro:position has 3 keys, Héro:frame has 2 discrete keys",
    );
    editor.reopen();
    assert_eq!(printed_ops(editor, json!({"node": "AnimationPlayer"})), std::slice::from_ref(&all));
    assert_has(&editor.edit(json!([all])), "undo_steps: 0");
    let values = "[copy.get_node('Héro').position.x, copy.get_node('Héro').frame, copy.get_node('Box').position.x]";
    assert_eq!(played(editor, "all", 0.5, values), json!([25.0, 3, 2.0]));

    let eased = |ease: &str, kind: &str| {
        let track = json!({"path": "Héro:offset:x", "type": kind, "keys": [[0, 0, ease], [1, 100]]});
        editor.call("edit", json!({"save": true, "ops": [{"op": "animate", "animation": "eased", "tracks": [track]}]}));
        let reached = played(editor, "eased", 0.5, "copy.get_node('Héro').offset.x").as_f64().unwrap().round();
        editor.edit(json!([{"op": "animate", "animation": "eased", "remove": true}]));
        reached
    };
    assert_eq!([eased("out", "value"), eased("easeOutBack", "value"), eased("in", "bezier")], [75.0, 109.0, 25.0]);

    let keys: Vec<_> = (0..10_000).rev().map(|n| json!([f64::from(n) / 50.0, [n, 1]])).collect();
    let reply = editor
        .edit(json!([{"op": "animate", "animation": "long", "tracks": [{"path": "Héro:position", "keys": keys}]}]));
    assert_has(&reply, "199.98 s, 1 track, 10000 keys");
    assert_has(&editor.call("inspect", json!({"action": "get", "node": "AnimationPlayer"})), "long: 199.98 s");
    editor.call("editor", json!({"action": "undo"}));
}

fn ranges_move_scale_and_go(editor: &Editor) {
    let keys = json!([[0, 0], [1, 1], [2, 2], [3, 3]]);
    editor.edit(json!([{"op": "animate", "animation": "steps", "markers": {"one": 1}, "tracks": [{"path": "Héro:rotation", "keys": keys}]}]));
    let after = |mut op: Value| {
        (op["op"], op["animation"]) = ("retime".into(), "steps".into());
        editor.edit(json!([op]));
        let read = printed_ops(editor, json!({"node": "AnimationPlayer", "animation": "steps"})).remove(0);
        editor.call("editor", json!({"action": "undo"}));
        json!([read["tracks"][0]["keys"], read["markers"]["one"], read["length"]])
    };
    assert_eq!(
        after(json!({"start": "one", "end": 2, "to": 3.1})),
        json!([[[0, 0], [3, 3], [3.1, 1], [4.1, 2]], 3.1, 4.1])
    );
    assert_eq!(after(json!({"scale": 0.5})), json!([[[0, 0], [0.5, 1], [1, 2], [1.5, 3]], 0.5, 1.5]));
    assert_eq!(after(json!({"start": 1, "end": 2, "remove": true})), json!([[[0, 0], [3, 3]], null, 3]));
    assert_eq!(
        after(json!({"end": 1, "to": 3, "copy": true, "tracks": ["Héro"]})),
        json!([[[0, 0], [1, 1], [2, 2], [3, 0], [4, 1]], 1, 4])
    );
}

fn reset_stays_right(editor: &Editor) {
    let resting = |path: &str| {
        let reset = printed_ops(editor, json!({"node": "AnimationPlayer", "animation": "RESET"})).remove(0);
        reset["tracks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|track| track["path"] == path)
            .map(|track| track["keys"][0][1].clone())
    };
    assert_eq!((resting("Héro:position"), resting("Héro:rotation")), (Some(json!([10, 20])), Some(json!(0))));
    // Godot applies RESET as it saves, also an instance's.
    editor.edit(json!([{"op": "set", "node": "Héro", "props": {"position:x": 77}}, {"op": "set", "node": "Lamp/Bulb", "props": {"rotation": 0.5}},
        {"op": "animate", "animation": "steps", "remove": true}]));
    editor.reopen();
    assert_eq!(
        editor.person("return [root.get_node('Héro').position.x, root.get_node('Lamp/Bulb').rotation]"),
        json!([77.0, 0.5])
    );
    assert_eq!((resting("Héro:rotation"), editor.read("lamp.tscn").as_str()), (None, LAMP));
}

fn the_playhead_leaves_no_trace(editor: &Editor) {
    editor.call(
        "edit",
        json!({"save": true, "ops": [{"op": "set", "node": "AnimationPlayer", "props": {"reset_on_save": false}}]}),
    );
    let saved = editor.read("main.tscn");
    let playhead = |mut arguments: Value| {
        arguments["action"] = "playhead".into();
        editor.try_call("editor", arguments).unwrap_or_else(|error| error)
    };
    let x = || editor.person("return root.get_node('Héro').position.x");
    assert_eq!(playhead(json!({"time": "hit"})), "AnimationPlayer is paused in \"all\" at 0.5 of 3 s.");
    assert_eq!(x(), 25.0);
    playhead(json!({"state": "stop"}));
    assert_eq!(x(), 77.0);
    assert_has(&playhead(json!({"time": 0.9, "state": "play"})), "plays \"all\"");
    editor.wait_until("it has played on", || x().as_f64().unwrap() > 90.0);
    editor.call("editor", json!({"action": "save"}));
    assert_eq!(editor.read("main.tscn"), saved);
    playhead(json!({"time": 0.5}));
    editor.person("EditorInterface.save_scene_as('res://main.tscn', false)");
    assert_eq!(editor.read("main.tscn"), saved);

    editor.person("root.get_node('Lamp/Player').speed_scale = 0\nroot.get_node('Lamp/Player').play('swing')");
    assert!(playhead(json!({"time": 1})).starts_with("user_busy: the person is playing \"swing\" on Lamp/Player"));
    assert_eq!(editor.person("return root.get_node('Lamp/Player').is_playing()"), true);
    editor.person("root.get_node('Lamp/Player').stop()\nroot.get_node('Lamp/Player').speed_scale = 1");
}

fn libraries(editor: &Editor) {
    let spin = json!([{"path": "Héro:rotation", "keys": [[0, 0], [2, 6]]}]);
    editor.edit(json!([
        {"op": "animate", "player": "AnimationPlayer", "path": "res://moves.tres", "animation": "spin", "tracks": spin, "autoplay": true},
        {"op": "animate", "animation": "extra/twin", "copy": "moves/spin"},
        {"op": "animate", "animation": "moves/spin", "rename": "turn"},
        {"op": "animate", "path": "res://moves.tres", "animation": "turn", "loop": true},
        {"op": "animate", "player": "Lamp/Player", "animation": "swing", "tracks": [{"path": "Lamp/Bulb:rotation", "keys": [[2, 0]]}]}]));
    editor.reopen();
    let held = "var player = root.get_node('AnimationPlayer')
        return [player.get_animation_list(), player.autoplay, root.get_node('Lamp/Player').get_animation('swing').track_get_key_count(0)]";
    assert_eq!(editor.person(held), json!([["RESET", "all", "extra/twin", "moves/turn"], "moves/turn", 3]));
    assert!(editor.read("moves.tres").contains("loop_mode = 1") && editor.read("lamp.tscn") == LAMP);
    assert_eq!(
        printed_ops(editor, json!({"path": "res://moves.tres"}))[0]["tracks"][0]["keys"],
        json!([[0, 0.0], [2, 6.0]])
    );
    editor.edit(json!([{"op": "animate", "animation": "moves/", "remove": true}]));
    assert_eq!(editor.person(held), json!([["RESET", "all", "extra/twin"], "", 3]));
    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(editor.person(held)[1], "moves/turn");
}

fn bad_input_is_explained(editor: &Editor) {
    for (track, part) in [
        (json!({"path": "Hero:position", "keys": [[0, 1]]}), "did you mean \"Héro\""),
        (json!({"path": "Héro:positon", "keys": [[0, 1]]}), "did you mean \"position\""),
        (json!({"path": "Héro:position", "keys": [[0, [1, 2]], [1, "far"]]}), "key 2: \"far\" is not a Vector2"),
        (json!({"path": "Héro:position", "keys": [["hitt", [1, 2]]]}), "did you mean \"hit\""),
        (json!({"path": "Héro:position", "keys": [[-1, [1, 2]]]}), "a time is from 0"),
        (json!({"path": "Héro:position", "keys": [[0, [1, 2], "wobble"]]}), "is not an ease"),
        (json!({"path": "Héro:position", "type": "bezier", "keys": [[0, 1]]}), "a single number"),
        (json!({"path": "Héro", "keys": [[0, "shuot"]]}), "did you mean \"shout\""),
        (json!({"path": "Bones:knee", "type": "position_3d", "keys": [[0, [0, 0, 0]]]}), "a bone that it has"),
        (json!({"path": "Lamp/Player", "keys": [[0, "swng"]]}), "no animation \"swng\""),
        (json!({"path": "Héro:script", "keys": [[0, "res://hero.gd"]]}), "forbidden"),
    ] {
        assert_refused(editor, json!({"op": "animate", "animation": "all", "tracks": [track]}), part);
    }
    assert_refused(editor, json!({"op": "animate", "animation": "a:b"}), "cannot name an animation");
    assert_refused(
        editor,
        json!({"op": "animate", "animation": "all", "markers": {"twin": 0.5}}),
        "cannot both be at 0.5 s",
    );
    assert_refused(editor, json!({"op": "retime", "animation": "all", "start": 50, "to": 0}), "has no keys there");
}

fn objects_never_share_a_layer(editor: &Editor) {
    let place = |name: &str, start: f64, end: f64, layer: i32| json!({"op": "lifetime", "add": {"name": name, "type": "Area2D"}, "start": start, "end": end, "layer": layer});
    let layers = || editor.person("return ['A', 'B', 'C', 'D'].map(func(name): return root.get_node(name).z_index)");
    // C ends as A starts. D starts later than A, and finds B on the next layer.
    let reply = editor.edit(json!([
        place("D", 2.0, 5.0, 0),
        place("A", 1.0, 3.0, 0),
        place("B", 4.0, 6.0, 1),
        place("C", 0.0, 1.0, 0)
    ]));
    assert_has(&reply, "placed D in \"timeline\" from 2 s to 5 s, on layer 2");
    assert_has(&reply, "! lifted D from layer 0 to 2 (A is live there)");
    assert_eq!(layers(), json!([0, 1, 0, 2]));
    assert_has(
        &editor.edit(json!([{"op": "set", "node": "B", "props": {"z_index": 2}}])),
        "lifted B from layer 2 to 3",
    );
    editor.call("editor", json!({"action": "undo"}));
    assert_has(&editor.edit(json!([{"op": "retime", "tracks": ["C"], "to": 1.5}])), "lifted C from layer 0 to 1");
    let reply = editor.edit(json!([{"op": "add", "instance": "res://lamp.tscn"}, {"op": "lifetime", "node": "Lamp/Bulb", "start": 2, "layer": 0}]));
    assert!(!reply.contains("lifted"), "{reply}");

    editor.reopen();
    let placed = json!({"op": "lifetime", "node": "C", "start": 1.5, "end": 2.5, "layer": 1, "player": "AnimationPlayer", "animation": "timeline"});
    assert_eq!(printed_ops(editor, json!({"node": "C"})), [placed]);
    let live = editor.person(
        "var player = root.get_node('AnimationPlayer')
        player.play(player.autoplay)
        player.advance(0)
        var seen = []
        for step in 6:
            player.advance(0.9)
            seen.append(''.join(['A', 'B', 'C', 'D'].filter(func(name): return root.get_node(name).visible or root.get_node(name).can_process())))
        player.stop()
        return seen",
    );
    assert_eq!(live, json!(["", "AC", "AD", "D", "BD", "B"]));
    editor.edit(json!([{"op": "lifetime", "node": "C", "remove": true}]));
    assert!(printed_ops(editor, json!({"node": "C"})).is_empty());
    assert_refused(editor, json!({"op": "lifetime", "node": "A", "start": 9}), "not after its start");
    assert_refused(editor, json!({"op": "lifetime", "node": "."}), "holds the player");
}
