//! The ops on files and settings.

use serde_json::{Value, json};

use crate::harness::{Editor, Project};
use crate::level;

fn hash(editor: &Editor, name: &str) -> String {
    project::hash(editor.read(name).as_bytes())
}

#[test]
fn writes_need_the_hash_keep_a_checkpoint_and_stay_inside_the_project() {
    let editor = Editor::headless(&[level::FILES, &[(".env", "KEY=1"), (".git/config", "")]].concat());
    let write = |path: &str, text: &str, hash: Value| {
        editor.try_call("edit", json!({"ops": [{"op": "write", "path": path, "text": text, "expected_hash": hash}]}))
    };
    let old = hash(&editor, "notes.txt");
    assert!(write("notes.txt", "x", Value::Null).unwrap_err().starts_with("exists"));
    assert!(write("notes.txt", "x", json!("000000000000")).unwrap_err().starts_with("stale_hash"));
    assert!(write("Notes.txt", "x", Value::Null).unwrap_err().starts_with("exists"));
    let reply = write("notes.txt", "a\nb\n", json!(old)).unwrap();
    assert!(
        reply.ends_with(&format!("Saved.\nwrote res://notes.txt (hash {})", hash(&editor, "notes.txt"))),
        "{reply}"
    );
    assert_eq!(editor.read("notes.txt"), "a\r\nb\r\n");
    assert!(editor.call("file", json!({"action": "read", "path": "notes.txt", "checkpoint": old})).contains("one"));
    assert!(!editor.call("inspect", json!({"action": "status"})).contains("Unsaved"));

    for path in [
        "../out.gd",
        "res://a/../../out.gd",
        ".git/hooks/pre-commit",
        ".GODOT/x",
        ".env",
        "addons/estragon/x.gd",
        "user://x",
    ] {
        assert!(write(path, "x", Value::Null).unwrap_err().starts_with("forbidden"), "{path}");
    }
    editor.allow_log_error("b.tscn");
    editor.allow_log_error("error != OK");
    let scene = "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"res://none.gd\" id=\"1\"]\n[node name=\"A\" type=\"Node\"]\n";
    assert!(write("a.tscn", scene, Value::Null).unwrap_err().contains("refers to res://none.gd, which does not exist"));
    assert!(write("b.tscn", "[gd_scene format=3]\n[node name=", Value::Null).unwrap_err().contains("would not load"));
    assert!(!editor.path("a.tscn").exists() && !editor.path("b.tscn").exists());

    let reply =
        editor.edit(json!([{"op": "patch", "path": "main.tscn", "old": "Vector2(100, 0)", "new": "Vector2(55, 0)"}]));
    assert!(reply.contains("was reloaded"), "{reply}");
    assert_eq!(editor.person("return root.get_node('World').position.x"), 55.0);
    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(editor.person("return root.get_node('World').position.x"), 100.0);
}

#[test]
fn a_patched_script_runs_its_new_body_and_a_new_class_is_known_at_once() {
    let editor = Editor::headless(
        &[level::FILES, &[("answer.gd", "@tool\nextends RefCounted\nfunc get_it():\n\treturn 1\n")]].concat(),
    );
    editor.person("Engine.set_meta('answer', load('res://answer.gd').new())");
    editor.write("answer.gd", editor.read("answer.gd").replace('1', "22"));
    editor.call("inspect", json!({"action": "get", "path": "answer.gd"}));
    assert_eq!(editor.person("return Engine.get_meta('answer').get_it()"), 22);

    editor.edit(json!([
        {"op": "write", "path": "item.gd", "text": "class_name Item extends Resource\n## In coins.\n@export var worth := 1\n"},
        {"op": "write", "path": "bag.gd", "text": "extends Node\n@export var item: Item\n"},
        {"op": "resource", "path": "items/gem.tres", "type": "Item", "props": {"worth": 9}},
        {"op": "add", "type": "Node", "name": "Bag", "props": {"script": "bag.gd", "item": "items/gem.tres"}},
        {"op": "patch", "path": "bag.gd", "old": "Item\n", "new": "Item\n@export var size := 2\n"},
        {"op": "set", "node": "Bag", "props": {"size": 4}}]));
    editor.reopen();
    assert_eq!(editor.person("return [root.get_node('Bag').item.worth, root.get_node('Bag').size]"), json!([9, 4]));
    let class = editor.call("catalog", json!({"action": "class", "name": "Item"}));
    assert!(class.contains("@export var worth: int = 1  # In coins."), "{class}");
}

#[test]
fn a_moved_file_takes_its_references_along_and_comes_back() {
    let user =
        ("ai/user.gd", "extends Node\nconst DOOR = preload(\"../door.tscn\")\nvar look = load(\"res://look.tres\")\n");
    let project = Project::new(&[level::FILES, &[user]].concat());
    image::RgbImage::new(8, 8).save(project.path("hero.png")).unwrap();
    let editor = Editor::open(project, crate::harness::Godot::headless);
    editor.call(
        "edit",
        json!({"save": true, "ops": [{"op": "set", "node": "World/Hero", "props": {"texture": "hero.png"}}]}),
    );
    let before = editor.files();
    let moves: Vec<_> = ["door.tscn", "look.tres", "main.gd", "hero.png", "main.tscn", "ai/user.gd"]
        .map(|path| json!({"op": "move_file", "path": path, "to": "res://game/"}))
        .into();
    editor.edit(moves.into());
    assert!(
        editor
            .read("game/user.gd")
            .contains("preload(\"res://game/door.tscn\")\nvar look = load(\"res://game/look.tres\")")
    );
    assert!(editor.read("project.godot").contains("res://game/main.tscn"));
    assert_eq!(
        editor.files().keys().filter(|name| !name.starts_with("game/")).collect::<Vec<_>>(),
        ["notes.txt", "project.godot"]
    );
    assert_eq!(editor.files()["game/main.gd.uid"], before["main.gd.uid"]);

    editor.call("editor", json!({"action": "undo"}));
    let after = editor.files();
    assert_eq!(before.keys().filter(|name| after.get(*name) != before.get(*name)).collect::<Vec<_>>(), [""; 0]);
    assert!(!editor.path("game").exists());
    editor.call("editor", json!({"action": "redo"}));
    editor.reopen();
    let paths = "return [root.scene_file_path, root.get_script().resource_path, root.hero.texture.resource_path, root.get_node('World/Door').scene_file_path]";
    assert_eq!(
        editor.person(paths),
        json!(["res://game/main.tscn", "res://game/main.gd", "res://game/hero.png", "res://game/door.tscn"])
    );
}

#[test]
fn settings_input_actions_and_autoloads() {
    let editor = Editor::headless(level::FILES);
    editor.write("project.godot", format!("; The person's comment\n{}", editor.read("project.godot")));
    let before = editor.read("project.godot");
    let events = json!(["Space", "Ctrl+S", "key:Z", "mouse:left", "joy:a", "joy:left_x-"]);
    let reply = editor.edit(json!([
        {"op": "setting", "name": "display/window/stretch/mode", "value": "canvas_items"},
        {"op": "setting", "name": "rendering/textures/canvas_textures/default_texture_filter", "value": "Nearest"},
        {"op": "setting", "name": "layer_names/2d_physics/layer_3", "value": "Enemies"},
        {"op": "input", "name": "jump", "events": events},
        {"op": "write", "path": "score.gd", "text": "extends Node\nvar points := 0\n"},
        {"op": "autoload", "name": "Score", "path": "score.gd"},
        {"op": "set", "node": "World/Door", "props": {"collision_mask": [1, "enemies"]}}]));
    assert!(
        reply.contains(&format!("input jump = {events}")) && reply.contains(r#"{"collision_mask":[1,3]}"#),
        "{reply}"
    );
    let on_disk = "var file = ConfigFile.new()
        file.load('res://project.godot')
        var events = file.get_value('input', 'jump').events
        return [events[0].physical_keycode == KEY_SPACE, events[1].ctrl_pressed, events[2].keycode == KEY_Z, events[5].axis_value,
            file.get_value('rendering', 'textures/canvas_textures/default_texture_filter'), file.has_section_key('autoload', 'Score')]";
    assert_eq!(editor.person(on_disk), json!([true, true, true, -1.0, 0, true]));
    let listed = editor.call("inspect", json!({"action": "settings"}));
    assert!(listed.contains("autoload/Score = \"res://score.gd\"") && !listed.contains("ui_accept"), "{listed}");

    for (op, error) in [
        (
            json!({"op": "setting", "name": "display/window/size/viewport_widht", "value": 1}),
            "did you mean \"display/window/size/viewport_width\"?",
        ),
        (
            json!({"op": "setting", "name": "display/window/stretch/mode", "value": "2d"}),
            "one of: disabled, canvas_items, viewport",
        ),
        (json!({"op": "setting", "name": "application/run/main_scene", "value": "res://none.tscn"}), "not_found"),
        (json!({"op": "input", "name": "fire", "events": ["Spacebar"]}), "no key \"Spacebar\""),
        (json!({"op": "autoload", "name": "Input", "path": "score.gd"}), "exists"),
    ] {
        let refusal = editor.fails("edit", json!({"ops": [op]}));
        assert!(refusal.contains(error), "{op}: {refusal}");
    }
    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(editor.read("project.godot"), before);
    assert!(!editor.path("score.gd").exists());
}
