//! The ops on nodes. What they report survives saving and reopening.

use serde_json::json;

use crate::harness::Editor;
use crate::level;

fn tree(editor: &Editor) -> String {
    editor.call("inspect", json!({"action": "tree"}))
}

#[test]
fn the_example_batch_is_one_step() {
    let editor = Editor::headless(level::FILES);
    let before = (tree(&editor), editor.files());
    let reply = editor.call("edit", json!({"caption": "Add a coin", "ops": [
        {"op": "write", "path": "res://items/coin.gd", "text": "class_name Coin extends Area2D\n@export var worth := 1\nfunc _on_touched(_area):\n\tpass\n"},
        {"op": "add", "name": "Coin", "type": "Coin", "props": {"position": [96, 40], "worth": 3}, "groups": ["pickups"],
         "children": [{"name": "Shape", "type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D", "radius": 12}}}]},
        {"op": "connect", "node": "Coin", "signal": "area_entered", "to": "Coin", "method": "_on_touched"},
        {"op": "pack", "node": "Coin", "path": "res://items/coin.tscn"},
        {"op": "add", "name": "Coin2", "instance": "res://items/coin.tscn"},
        {"op": "set", "node": "Coin2", "props": {"position:x": 160}},
        {"op": "move", "node": "Coin2", "parent": "World"},
        {"op": "remove", "node": "Button"},
        {"op": "setting", "name": "display/window/size/viewport_width", "value": 640}]}));
    assert!(
        reply.starts_with("Applied 9 ops as \"AI: Add a coin\" (undo_steps: 1). Unsaved: res://main.tscn"),
        "{reply}"
    );
    assert!(reply.contains(r#"moved Coin2 to World/Coin2, index 2 {"position":[60,40]}"#), "{reply}");
    let after = editor.files();

    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(tree(&editor), before.0);
    assert!(editor.files() == before.1 && !editor.path("items").exists());
    editor.call("editor", json!({"action": "redo"}));
    assert!(editor.files() == after);

    editor.reopen();
    let coin = "var coin = root.get_node('World/Coin2')
        return [coin.global_position.x, coin.worth, coin.get_node('Shape').shape.radius, coin.is_in_group('pickups'),
            coin.area_entered.get_connections().size(), root.has_node('Button')]";
    assert_eq!(editor.person(coin), json!([160.0, 3, 12.0, true, 1, false]));
}

#[test]
fn paths_tracks_and_references_follow_a_node() {
    let editor = Editor::headless(level::FILES);
    let links = "return [root.hero.name if root.hero else null, str(root.goal), str(root.get_node('Animations').get_animation('walk').track_get_path(0))]";
    let reply = editor.edit(json!([{"op": "rename", "node": "World", "name": "Level"}, {"op": "move", "node": "Level/Hero", "parent": "."}]));
    assert!(reply.contains("! res://main.gd:5 names \"World/Hero\", which is now \"Level/Hero\""), "{reply}");
    editor.reopen();
    assert_eq!(editor.person(links), json!(["Hero", "Level/Door", "Hero:position"]));

    let reply = editor.edit(json!([{"op": "change_type", "node": "Hero", "type": "Marker2D"}, {"op": "change_type", "node": ".", "type": "CanvasGroup"}]));
    assert!(!reply.contains('!'), "{reply}");
    editor.reopen();
    let kept = "var hero = root.hero
        return [root.get_class(), hero.get_class(), hero.position.x, hero.is_in_group('heroes'), hero.material.resource_path,
            root.get_node('Button').pressed.get_connections().size()]";
    assert_eq!(editor.person(kept), json!(["CanvasGroup", "Marker2D", 110.0, true, "res://look.tres", 2]));

    let reply = editor.edit(json!([{"op": "remove", "node": "Hero"}]));
    assert!(
        reply.contains(".:hero pointed at a removed node") && reply.contains("\"Hero:position\" in Animations"),
        "{reply}"
    );
    editor.call("editor", json!({"action": "save"}));
    editor.call("editor", json!({"action": "undo"}));
    editor.reopen();
    assert_eq!(editor.person(links), json!(["Hero", "Level/Door", "Hero:position"]));

    editor.edit(json!([{"op": "pack", "node": "Hero", "path": "hero.tscn"}, {"op": "pack", "node": "Button", "path": "button.scn"}]));
    editor.reopen();
    assert_eq!(editor.person(kept), json!(["CanvasGroup", "Marker2D", 110.0, true, "res://look.tres", 2]));
}

#[test]
fn connections_last() {
    let editor = Editor::headless(level::FILES);
    let toggled = "return root.get_node('Button').toggled.get_connections().map(func(c): return [c.callable.get_method(), c.callable.get_bound_arguments(), c.flags])";
    editor.edit(json!([{"op": "connect", "node": "Button", "signal": "toggled", "to": "World", "method": "set_meta", "binds": [7], "deferred": true}]));
    editor.reopen();
    assert_eq!(editor.person(toggled), json!([["set_meta", [7], 3]]));
    editor.edit(json!([{"op": "disconnect", "node": "Button", "signal": "toggled"}]));
    assert_eq!(editor.person(toggled), json!([]));
    editor.call("editor", json!({"action": "undo"}));
    editor.reopen();
    assert_eq!(editor.person(toggled), json!([["set_meta", [7], 3]]));

    let refused = |op| editor.fails("edit", json!({"ops": [op]}));
    assert!(
        refused(json!({"op": "connect", "node": "Button", "signal": "presed", "to": ".", "method": "a"}))
            .ends_with("did you mean \"pressed\"?")
    );
    assert!(
        refused(json!({"op": "connect", "node": "Button", "signal": "pressed", "to": ".", "method": "_on_pressed"}))
            .starts_with("exists")
    );
    assert!(
        refused(json!({"op": "disconnect", "node": "World/Door/Timer", "signal": "timeout"}))
            .contains("edit that scene")
    );
}

#[test]
fn edits_inside_instances_and_inherited_scenes_last_or_are_refused() {
    let editor = Editor::headless(level::FILES);
    let door = editor.read("door.tscn");
    let reply = editor.edit(json!([
        {"op": "duplicate", "node": "World/Door"},
        {"op": "duplicate", "node": "World/Door", "name": "Local"},
        {"op": "make_local", "node": "World/Local"},
        {"op": "remove", "node": "World/Local/Shape"},
        {"op": "set", "node": "World/Door/Shape", "props": {"shape:radius": 9, "position": [1, 1]}},
        {"op": "add", "parent": "World/Door/Shape", "name": "Knob", "type": "Marker2D"}]));
    assert!(
        reply.contains("World/Door now has editable children") && reply.contains("belonged to res://door.tscn"),
        "{reply}"
    );
    editor.reopen();
    let doors = "var at = func(path): return root.get_node('World/' + path)
        return [at.call('Door/Shape').shape.radius, at.call('Door/Shape/Knob').global_position.x, at.call('Door2/Shape').shape.radius,
            at.call('Door2').scene_file_path, at.call('Local').scene_file_path, at.call('Local/Timer').timeout.get_connections().size()]";
    assert_eq!(editor.person(doors), json!([9.0, 101.0, 5.0, "res://door.tscn", "", 1]));
    assert_eq!(editor.read("door.tscn"), door);
    assert!(!editor.read("main.tscn").contains("name=\"Door2\" type="));

    let refused = |op| editor.fails("edit", json!({"ops": [op]}));
    assert!(refused(json!({"op": "remove", "node": "World/Door/Timer"})).contains("comes from res://door.tscn"));
    assert!(refused(json!({"op": "set", "node": "World/Door", "ungroup": ["doors"]})).contains("res://door.tscn puts"));
    assert!(refused(json!({"op": "add", "instance": "res://main.tscn"})).contains("cannot hold itself"));

    editor.call("editor", json!({"action": "new", "path": "res://gate.tscn", "inherits": "res://door.tscn"}));
    editor.edit(json!([{"op": "set", "node": "Timer", "props": {"wait_time": 3}}, {"op": "add", "type": "Sprite2D"}]));
    assert!(refused(json!({"op": "rename", "node": "Timer", "name": "Clock"})).contains("comes from res://door.tscn"));
    editor.reopen();
    assert!(
        tree(&editor).starts_with("res://gate.tscn, inherits res://door.tscn, 4 nodes\nGate (Area2D)"),
        "{}",
        tree(&editor)
    );
    assert_eq!(editor.person("return root.get_node('Timer').wait_time"), 3.0);
}

#[test]
fn bad_node_ops_name_the_cause() {
    let editor = Editor::headless(level::FILES);
    for (op, error) in [
        (
            json!({"op": "set", "node": "Hero", "props": {"visible": false}}),
            "no node \"Hero\" in res://main.tscn; did you mean \"World/Hero\"?",
        ),
        (json!({"op": "set", "node": "../..", "props": {"visible": false}}), "not_found"),
        (json!({"op": "remove", "node": "/root"}), "the root cannot be removed"),
        (json!({"op": "add", "type": "Sprite"}), "no class \"Sprite\"; did you mean \"Sprite"),
        (json!({"op": "add", "type": "CanvasItem"}), "is abstract"),
        (json!({"op": "add", "type": "EditorPlugin"}), "forbidden"),
        (json!({"op": "add", "type": "BoxMesh"}), "is not a Node"),
        (json!({"op": "add", "type": "Node", "name": "World"}), "exists"),
        (json!({"op": "add", "type": "Node", "name": "a/b"}), "cannot name a node"),
        (
            json!({"op": "add", "type": "Node", "children": [{"type": "Timer", "props": {"wait": 1}}]}),
            "did you mean \"wait_time\"?",
        ),
        (json!({"op": "move", "node": "World", "parent": "World/Hero"}), "under itself"),
        (json!({"op": "move", "node": "World", "index": 9}), "outside 0 to 2"),
    ] {
        let refusal = editor.fails("edit", json!({"ops": [op]}));
        assert!(refusal.contains(error), "{op}: {refusal}");
    }
    let orphans = "return Performance.get_monitor(Performance.OBJECT_ORPHAN_NODE_COUNT)";
    let before = editor.person(orphans);
    editor.fails("edit", json!({"ops": [{"op": "add", "type": "Node", "children": [{"type": "Node"}]}, {"op": "remove", "node": "None"}]}));
    assert_eq!(editor.person(orphans), before);
}
