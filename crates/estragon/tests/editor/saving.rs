//! Nothing is saved unasked, and nothing unsaved is lost.

use serde_json::json;

use crate::harness::Editor;
use crate::level;

const SHADER: (&str, &str) = ("glow.gdshader", "shader_type canvas_item;\n");
const OTHER: (&str, &str) = ("other.tres", "[gd_resource type=\"CircleShape2D\" format=3]\n\n[resource]\n");
/// Godot's own save would convert its indentation and add a last line feed.
const SPACES: (&str, &str) = ("spaces.gd", "extends Node\nfunc f():\n    pass");

#[test]
fn a_save_leaves_the_persons_other_work_unsaved_and_whole() {
    let editor = Editor::windowed(&[level::FILES, &[SHADER, OTHER, SPACES]].concat());
    editor.person("EditorInterface.edit_resource(load('res://spaces.gd'))");
    editor.person_types("res://main.gd", "# half typed \n");
    editor.person_types("res://glow.gdshader", "// half typed\n");
    editor.person(
        "var shape = load('res://other.tres')
        var undo = EditorInterface.get_editor_undo_redo()
        undo.create_action('Set radius')
        undo.add_do_property(shape, 'radius', 77.0)
        undo.commit_action()",
    );
    let mut expected = editor.files();
    let ops = json!([{"op": "set", "node": "World/Hero", "props": {"material:blend_mode": "Subtract", "z_index": 4}}]);
    let reply = editor.call("edit", json!({"ops": ops, "save": true}));
    assert!(reply.contains("Saved: res://main.tscn, res://look.tres"), "{reply}");
    assert!(editor.read("main.tscn").contains("z_index = 4") && editor.read("look.tres").contains("blend_mode = 2"));
    expected.extend(editor.files().into_iter().filter(|(name, _)| name == "main.tscn" || name == "look.tres"));
    assert!(editor.files() == expected);
    let status = editor.call("inspect", json!({"action": "status"}));
    assert!(status.contains("Unsaved: res://other.tres, res://main.gd, res://glow.gdshader"), "{status}");
    assert_eq!(editor.person("return Engine.get_meta('typedGDScript').get_line(0)"), "# half typed ");

    for path in ["res://main.gd", "res://glow.gdshader", "res://other.tres"] {
        let refusal =
            editor.fails("edit", json!({"ops": [{"op": "patch", "path": path, "old": "e", "new": "E", "all": true}]}));
        assert!(refusal.starts_with("unsaved_changes"), "{refusal}");
    }
    assert!(editor.fails("editor", json!({"action": "quit"})).starts_with("unsaved_changes"));

    // An open script that is clean follows a write, with no question to the person.
    editor.edit(json!([{"op": "patch", "path": "res://spaces.gd", "old": "pass", "new": "print(1)"}]));
    let shown = "plugin.get_tree().root.propagate_notification(Node.NOTIFICATION_APPLICATION_FOCUS_IN)
        await frames(5)
        var tabs = EditorInterface.get_script_editor().get_open_script_editors()
        return [tabs.any(func(tab): return 'print(1)' in tab.get_base_editor().text), plugin.get_last_exclusive_window() == plugin.get_tree().root]";
    assert_eq!(editor.person(shown), json!([true, true]));

    editor.person("EditorInterface.save_scene()");
    editor.wait_until("the person's own save writes the rest", || {
        editor.read("other.tres").contains("77")
            && editor.read("main.gd").contains("half")
            && editor.read("glow.gdshader").contains("half")
    });
}

#[test]
fn edits_reach_the_scene_that_was_meant() {
    let editor = Editor::headless(level::FILES);
    let main = editor.read("main.tscn");
    let add = json!({"ops": [{"op": "add", "type": "Marker2D"}], "save": true});
    editor.call("editor", json!({"action": "new", "path": "res://levels/big level.tscn", "type": "Node3D"}));
    assert!(editor.call("edit", add.clone()).contains("Saved: res://levels/big level.tscn"));
    assert!(editor.read("levels/big level.tscn").contains("[node name=\"BigLevel\" type=\"Node3D\""));

    editor.person("EditorInterface.open_scene_from_path('res://main.tscn')\nawait frames(2)");
    assert!(
        editor
            .fails("edit", add)
            .contains("the person has switched from res://levels/big level.tscn to res://main.tscn")
    );
    editor.call("editor", json!({"action": "select", "nodes": ["World/Hero"]}));
    editor.call("edit", json!({"scene": "res://levels/big level.tscn", "ops": [{"op": "add", "type": "Timer"}]}));
    let status = editor.call("inspect", json!({"action": "status"}));
    assert!(status.contains("Open scene: res://main.tscn") && status.contains("Selected: World/Hero"), "{status}");
    assert_eq!(editor.read("main.tscn"), main);

    let level = json!("res://levels/big level.tscn");
    assert!(editor.fails("editor", json!({"action": "close", "scene": level})).starts_with("unsaved_changes"));
    editor.call("editor", json!({"action": "save", "scene": level, "path": "res://levels/copy.tscn"}));
    assert!(
        editor.read("levels/copy.tscn").contains("Timer") && !editor.read("levels/big level.tscn").contains("Timer")
    );
    assert_eq!(
        editor.call("editor", json!({"action": "close", "scene": "levels/copy.tscn"})),
        "Closed res://levels/copy.tscn. The open scene is res://main.tscn."
    );
    assert!(editor.fails("editor", json!({"action": "new", "path": "res://main.tscn"})).starts_with("exists"));
}

#[test]
fn saving_a_scene_refreshes_its_instances_and_keeps_unsaved_work() {
    let editor = Editor::headless(level::FILES);
    editor.person_moves("World", 7);
    for seconds in [2.0, 3.0] {
        let ops = json!([{"op": "set", "node": "Timer", "props": {"wait_time": seconds}}]);
        let reply = editor.call("edit", json!({"scene": "res://door.tscn", "ops": ops, "save": true}));
        assert!(reply.contains("res://main.tscn was refreshed"), "{reply}");
        assert_eq!(
            editor.person("return [root.get_node('World/Door/Timer').wait_time, root.get_node('World').position.x]"),
            json!([seconds, 7.0])
        );
    }
    assert!(editor.call("inspect", json!({"action": "status"})).contains("Unsaved: res://main.tscn"));
    editor.call("editor", json!({"action": "new", "path": "res://still opens.tscn"}));
}
