//! The AI-edited mark, and `inspect made`.

use link::Settings;
use serde_json::json;

use super::{SCENE, adding, assert_has};
use crate::harness::{Editor, Godot, Project};

#[test]
fn what_the_ai_made_is_marked_and_listed() {
    let files =
        [("main.tscn", SCENE), ("théirs.tscn", SCENE), ("old.gd", "extends Node\r\n"), ("kept.gd", "extends Node\n")];
    let project = Project::new(&files);
    project.set_settings(Settings::default());
    let editor = Editor::open(project, Godot::headless);
    let is_marked = || editor.person("return '_ai_edited' in root.get_meta_list()") == true;
    let made = || editor.call("inspect", json!({"action": "made"}));
    let undo = || editor.call("editor", json!({"action": "undo"}));
    assert_has(&made(), "Nothing is recorded");

    let add = json!({"op": "add", "name": "A", "type": "Node"});
    editor.call("edit", json!({"ops": [add], "dry_run": true}));
    editor.fails("edit", json!({"ops": [add, {"op": "remove", "node": "Missing"}]}));
    editor.edit(json!({"op": "write", "path": "res://undone.gd", "text": "extends Node\n"}));
    undo();
    assert!(!is_marked());

    assert_has(&editor.call("edit", adding("A")), "undo_steps: 1");
    editor.call("edit", adding("B"));
    assert_has(&made(), "res://main.tscn (edited)");
    undo();
    assert!(is_marked());
    assert_has(&undo(), "is as saved");
    assert!(!is_marked());
    assert_has(&made(), "Nothing is recorded");
    editor.call("editor", json!({"action": "redo"}));
    assert!(is_marked());
    assert!(!editor.call("inspect", json!({"action": "get"})).contains("_ai_edited"));
    editor.call("editor", json!({"action": "save"}));

    // Neither a scene that inherits a marked one nor one that instances it is the AI's, until it edits them.
    let uses_main = "[gd_scene format=3]\n\n[ext_resource type=\"PackedScene\" path=\"res://main.tscn\" id=\"1\"]\n\n";
    editor.write("heir.tscn", format!("{uses_main}[node name=\"Heir\" instance=ExtResource(\"1\")]\n"));
    editor.call("editor", json!({"action": "open", "path": "res://heir.tscn"}));
    assert!(!made().contains("heir"));
    editor.call("edit", json!({"ops": [{"op": "add", "name": "Own", "type": "Node"}], "save": true}));
    editor.call("editor", json!({"action": "close"}));

    let svg = "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"4\" height=\"4\"/>";
    editor.edit(json!([
        {"op": "write", "path": "res://coin.gd", "text": "extends Node\n"},
        {"op": "write", "path": "res://coin.svg", "text": svg},
        {"op": "patch", "path": "res://old.gd", "old": "Node", "new": "Node2D"},
        {"op": "move_file", "path": "res://coin.gd", "to": "res://gem.gd"},
    ]));
    let listed = "Code: 2\n  res://gem.gd (created)\n  res://old.gd (edited)\nImages: 1\n  res://coin.svg (created)\n\
                  Scenes: 2\n  res://heir.tscn (edited)\n  res://main.tscn (edited)\nThis covers";
    assert_has(&made(), listed);
}
