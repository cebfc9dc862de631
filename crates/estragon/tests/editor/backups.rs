//! `editor backup` and `restore`, and what undo leaves alone.

use serde_json::json;

use crate::harness::Editor;
use crate::level;

fn checkpoint(reply: &str) -> String {
    reply.split_once("checkpoint ").unwrap().1[..12].to_owned()
}

#[test]
fn a_backup_brings_back_files_settings_and_unsaved_scenes_and_restoring_can_be_undone() {
    let editor = Editor::headless(level::FILES);
    editor.edit(json!([{"op": "add", "name": "Kept", "type": "Node"}]));
    let backup = checkpoint(&editor.call("editor", json!({"action": "backup", "name": "before the mess"})));
    assert!(editor.call("inspect", json!({"action": "history"})).contains(&format!("{backup} backup before the mess")));
    let files = editor.files();

    editor.edit(json!([
        {"op": "remove", "node": "Kept"},
        {"op": "add", "name": "Mess", "type": "Node"},
        {"op": "patch", "path": "main.gd", "old": "hide", "new": "free"},
        {"op": "move_file", "path": "main.gd", "to": "res://code/"},
        {"op": "resource", "path": "look.tres", "props": {"blend_mode": 3}},
        {"op": "write", "path": "extra.gd", "text": "extends Node\n"},
        {"op": "setting", "name": "game/speed", "value": 2}]));
    std::fs::remove_file(editor.path("notes.txt")).unwrap();
    let state = "return [root.has_node('Kept'), root.has_node('Mess'), root.get_script().resource_path, load('res://look.tres').blend_mode,
        ProjectSettings.has_setting('game/speed')]";
    let mess = editor.person(state);

    let reply = editor.call("editor", json!({"action": "restore", "checkpoint": backup}));
    assert!(reply.contains("(undo_steps: 2)") && reply.ends_with("left as they are: res://extra.gd"), "{reply}");
    assert_eq!(editor.person(state), json!([true, false, "res://main.gd", 1, false]));
    for name in ["main.gd", "main.gd.uid", "notes.txt", "door.tscn"] {
        assert!(editor.files()[name] == files[name], "{name}");
    }
    editor.call("editor", json!({"action": "undo", "steps": 2}));
    assert_eq!(editor.person(state), mess);
    assert!(editor.read("code/main.gd").contains("free") && !editor.path("notes.txt").exists());

    // One scene, and the checkpoint that a write makes by itself.
    let scene = checkpoint(&editor.call("editor", json!({"action": "backup", "scene": "main.tscn"})));
    editor.call("edit", json!({"save": true, "ops": [{"op": "remove", "node": "Mess"}, {"op": "patch", "path": "extra.gd", "old": "Node", "new": "Timer"}]}));
    editor.call("editor", json!({"action": "restore", "checkpoint": project::hash(b"extends Node\n")}));
    editor.call("editor", json!({"action": "restore", "checkpoint": scene}));
    assert_eq!(
        (editor.read("extra.gd").as_str(), editor.person("return root.has_node('Mess')")),
        ("extends Node\n", json!(true))
    );
    assert!(editor.fails("editor", json!({"action": "restore", "checkpoint": "../../x"})).starts_with("not_found"));

    editor.edit(json!([{"op": "resource", "path": "look.tres", "props": {"blend_mode": 2, "light_mode": 1}}]));
    editor.person("load('res://look.tres').blend_mode = 4");
    assert!(
        editor
            .call("editor", json!({"action": "undo"}))
            .contains("blend_mode of res://look.tres has been changed since")
    );
    assert_eq!(
        editor.person("var look = load('res://look.tres')\nreturn [look.blend_mode, look.light_mode]"),
        json!([4, 0])
    );
}
