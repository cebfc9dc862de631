//! One batch, one step, all or nothing; and whose steps the AI may take back.

use serde_json::{Value, json};

use crate::harness::Editor;
use crate::level;

fn history(editor: &Editor) -> Vec<String> {
    let text = editor.call("inspect", json!({"action": "history"}));
    text.lines().skip(1).take_while(|line| !line.starts_with("Checkpoints")).map(String::from).collect()
}

fn add(name: &str) -> Value {
    json!({"op": "add", "name": name, "type": "Node"})
}

#[test]
fn a_failed_batch_and_a_dry_run_leave_everything_as_it_was() {
    let editor = Editor::headless(level::FILES);
    editor.person_moves("World", 7);
    editor.person("EditorInterface.get_selection().add_node(root.get_node('World/Hero'))");
    let files = editor.files();
    let mut ops = vec![
        json!({"op": "write", "path": "res://new/a.gd", "text": "extends Node\n"}),
        json!({"op": "patch", "path": "res://notes.txt", "old": "two", "new": "2"}),
        add("Fresh"),
        json!({"op": "set", "node": "World/Hero", "props": {"material:blend_mode": "Subtract"}}),
        json!({"op": "remove", "node": "World"}),
        json!({"op": "input", "name": "jump", "events": ["Space"]}),
    ];
    assert!(
        editor
            .call("edit", json!({"ops": ops, "dry_run": true, "save": true}))
            .starts_with("Dry run: 6 ops would apply")
    );
    ops.push(json!({"op": "remove", "node": "Nobody"}));
    assert!(editor.fails("edit", json!({"ops": ops})).starts_with("not_found: op 7: no node \"Nobody\""));

    // Saving counts as part of the batch.
    let mut permissions = std::fs::metadata(editor.path("main.tscn")).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(editor.path("main.tscn"), permissions).unwrap();
    assert!(editor.fails("edit", json!({"ops": ops[..6], "save": true})).contains("res://main.tscn is read-only"));

    let state = "return [root.get_node('World').position.x, root.has_node('Fresh'), root.hero.material.blend_mode,
        ProjectSettings.has_setting('input/jump'), EditorInterface.get_selection().get_selected_nodes().map(func(n): return n.name)]";
    assert_eq!(editor.person(state), json!([7.0, false, 1, false, ["Hero"]]));
    assert!(editor.files() == files);
    assert_eq!(history(&editor), ["Move by hand"]);
    assert!(editor.call("inspect", json!({"action": "status"})).contains("Unsaved: res://main.tscn"));
}

#[test]
fn the_ai_undoes_only_its_own_steps_in_the_order_they_were_made() {
    let editor = Editor::headless(level::FILES);
    editor.call("edit", json!({"caption": "First", "ops": [add("A")]}));
    editor.person_moves("World", 7);
    editor.call(
        "edit",
        json!({"caption": "Notes", "ops": [{"op": "patch", "path": "notes.txt", "old": "one", "new": "1"}]}),
    );
    editor.call("edit", json!({"caption": "Door", "scene": "res://door.tscn", "ops": [add("B")]}));
    assert_eq!(editor.person("return root.name"), "Main");
    assert_eq!(history(&editor), ["AI: Notes (global)", "Move by hand", "AI: First"]);

    let reply = editor.call("editor", json!({"action": "undo", "steps": 4}));
    assert!(reply.contains("Undid \"AI: Door\". res://door.tscn is as saved.\nUndid \"AI: Notes\""), "{reply}");
    assert!(reply.contains("\"Move by hand\", is the person's"), "{reply}");
    assert_eq!(editor.read("notes.txt"), "one\r\ntwo\r\n");
    assert!(editor.fails("editor", json!({"action": "undo"})).starts_with("forbidden"));
    editor.call("editor", json!({"action": "undo", "person_asked": true}));
    assert_eq!(editor.person("return [root.get_node('World').position.x, root.has_node('A')]"), json!([100.0, true]));
}

#[test]
fn a_task_is_one_step_until_something_comes_between_and_a_key_applies_once() {
    let editor = Editor::headless(level::FILES);
    let notes = json!({"op": "patch", "path": "notes.txt", "old": "one", "new": "1"});
    editor.call("edit", json!({"task": "Build", "ops": [add("A")], "save": true}));
    assert!(editor.call("edit", json!({"task": "Build", "ops": [add("B")]})).contains("within the task's step"));
    assert!(editor.call("inspect", json!({"action": "status"})).contains("Unsaved: res://main.tscn"));
    editor.call("edit", json!({"task": "Build", "ops": [notes]}));
    editor.person_moves("World", 7);
    editor.call("edit", json!({"task": "Build", "ops": [add("C")]}));
    assert_eq!(history(&editor), ["AI: Build", "Move by hand", "AI: Build"]);
    editor.call("editor", json!({"action": "undo", "steps": 3, "person_asked": true}));
    assert_eq!(editor.person("return root.get_child_count()"), 3);
    assert_eq!(editor.read("notes.txt"), "one\r\ntwo\r\n");

    let keyed = json!({"key": "k1", "ops": [{"op": "add", "type": "Timer"}]});
    editor.call("edit", keyed.clone());
    assert!(editor.call("edit", keyed).starts_with("Not applied again"));
    assert!(editor.fails("edit", json!({"key": "k1", "ops": [add("D")]})).contains("another batch"));
    assert_eq!(editor.person("return root.get_child_count()"), 4);
}

#[test]
fn undo_leaves_a_file_that_was_changed_or_is_in_use() {
    let editor = Editor::headless(level::FILES);
    let write = |name: &str| json!({"op": "write", "path": name, "text": "extends Node\n"});
    let used = json!({"op": "add", "type": "Node", "props": {"script": "used.gd"}});
    editor.call("edit", json!({"save": true, "ops": [write("changed.gd"), write("used.gd"), write("spare.gd"), used]}));
    editor.write("changed.gd", "extends Node\n# The person's\n");
    let reply = editor.call("editor", json!({"action": "undo"}));
    assert!(reply.contains("res://used.gd stays, since it is used by res://main.tscn"), "{reply}");
    assert!(reply.contains("res://changed.gd has been changed since"), "{reply}");
    assert!(editor.read("changed.gd").contains("person") && editor.path("used.gd").exists());
    assert!(!editor.path("spare.gd").exists() && !editor.path("spare.gd.uid").exists());
}

#[test]
fn ctrl_z_takes_back_a_node_a_resource_a_script_and_a_setting() {
    let editor = Editor::windowed(level::FILES);
    let state =
        "return [root.has_node('A'), root.hero.material.blend_mode, root.get_script().source_code.contains('show'),
        ProjectSettings.get_setting('physics/2d/default_gravity')]";
    let (before, files) = (editor.person(state), editor.files());
    editor.edit(json!([
        add("A"),
        {"op": "resource", "path": "res://look.tres", "props": {"blend_mode": "Subtract"}},
        {"op": "patch", "path": "res://main.gd", "old": "hide", "new": "show"},
        {"op": "setting", "name": "physics/2d/default_gravity", "value": 10}]));
    assert_eq!(editor.person(state), json!([true, 2, true, 10.0]));

    editor.xdotool(&["key", "ctrl+z"]);
    editor.wait_until("the batch is undone", || editor.person(state) == before);
    assert!(editor.files() == files);
    assert!(!editor.call("inspect", json!({"action": "status"})).contains("Unsaved"));
    editor.xdotool(&["key", "ctrl+shift+z"]);
    editor.wait_until("the batch is redone", || editor.person(state) == json!([true, 2, true, 10.0]));

    // The person's own save, with its progress dialog, and then a queue of the AI's.
    editor.xdotool(&["key", "ctrl+s"]);
    editor.wait_until("the resource is saved", || editor.read("look.tres").contains("blend_mode = 2"));
    let queued: Vec<_> = (0..50)
        .map(|n| json!({"name": "edit", "arguments": {"save": true, "ops": [add(&format!("N{n}"))]}}))
        .map(|call| editor.client.send("tools/call", call))
        .collect();
    for reply in queued {
        let reply = reply.recv().unwrap().to_string();
        assert!(reply.contains("Saved: res://main.tscn"), "{reply}");
    }
    assert_eq!(editor.read("main.tscn").matches("[node name=\"N").count(), 50);
    editor.person(
        "plugin.get_tree().root.propagate_notification(Node.NOTIFICATION_APPLICATION_FOCUS_IN)\nawait frames(5)",
    );
    assert_eq!(
        editor.person("return plugin.get_last_exclusive_window() == plugin.get_tree().root"),
        true,
        "no dialog about outside changes"
    );
}
