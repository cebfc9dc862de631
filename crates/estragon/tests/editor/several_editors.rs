//! `inspect editors`, and calls that name an editor.

use serde_json::json;

use crate::harness::{EMPTY_SCENE, Editor};

#[test]
fn any_call_can_name_the_editor_of_another_project() {
    let editor = Editor::headless(EMPTY_SCENE);
    // The same user's second project.
    let other = editor.scratch("other");
    std::fs::create_dir(&other).unwrap();
    std::fs::write(other.join("main.tscn"), EMPTY_SCENE[0].1.replace("Main", "Other")).unwrap();
    std::fs::write(other.join("project.godot"), "[application]\nrun/main_scene=\"res://main.tscn\"\n").unwrap();
    let folder = other.to_str().unwrap();
    editor.estragon(&["init", folder]).unwrap();
    editor.client(&["--project", folder]).call("editor", json!({"action": "launch"}));
    let id = editor.editors().iter().find(|it| it.project.ends_with("other")).unwrap().pid;

    let listed = editor.call("inspect", json!({"action": "editors"}));
    assert!(listed.lines().any(|line| line.contains("my game") && line.ends_with("(calls go here)")), "{listed}");
    assert!(listed.lines().any(|line| line.starts_with(&format!("{id} ")) && line.ends_with("headless")), "{listed}");

    editor.call("edit", json!({"editor": id, "ops": [{"op": "add", "name": "Coin", "type": "Node"}]}));
    for name in [json!(id), json!(id.to_string()), json!("other"), json!(folder)] {
        assert!(editor.call("inspect", json!({"action": "tree", "editor": name})).contains("Coin"), "{name}");
    }
    assert_eq!(editor.person("return root.get_child_count()"), 0);
    assert!(!editor.call("inspect", json!({"action": "tree", "editor": ""})).contains("Coin"));
    let read = json!({"action": "read", "path": "main.tscn"});
    assert!(editor.call("invoke", json!({"tool": "file", "arguments": read, "editor": id})).contains("Other"));

    editor.estragon(&["init", "--read-only", folder]).unwrap();
    let note = json!({"action": "write", "text": "a", "editor": id});
    assert!(editor.fails("memory", note.clone()).starts_with("project_not_trusted:"));
    editor.kill(editor.editors().iter().find(|it| it.pid == id).unwrap());
    let error = editor.fails("memory", note);
    assert!(error.starts_with("not_found: no open editor") && error.contains("my game"), "{error}");
}
