//! Code that would run outside the game needs the person's word, and protected files stay as they are.

use serde_json::{Value, json};

use crate::harness::Editor;
use crate::level;

const TOOL: &str = "@tool\nextends Node\nstatic func _static_init():\n\tEngine.set_meta(\"ran\", true)\n";

fn write(path: &str, text: &str) -> Value {
    json!({"op": "write", "path": path, "text": text})
}

#[test]
fn with_nobody_to_ask_the_answer_names_the_command() {
    let user = ("gizmo.gd", "@tool\nextends Node\nconst HELPER = preload(\"res://helper.gd\")\n");
    let editor =
        Editor::headless(&[level::FILES, &[user, ("helper.gd", "extends Node\n"), ("tasks.json", "{}")]].concat());
    let files = editor.files();
    let embedded = format!(
        "[gd_resource type=\"Resource\" format=3]\n[sub_resource type=\"GDScript\" id=\"a\"]\nscript/source = {TOOL:?}\n[resource]\n"
    );
    for (op, consent) in [
        (write("tool.gd", TOOL), "tool-scripts"),
        (write("embedded.tres", &embedded), "tool-scripts"),
        (json!({"op": "patch", "path": "main.gd", "old": "extends", "new": "@tool\nextends"}), "tool-scripts"),
        (json!({"op": "patch", "path": "helper.gd", "old": "Node", "new": "Node2D"}), "tool-scripts"),
        (json!({"op": "setting", "name": "editor/run/main_run_args", "value": "sh %command%"}), "editor-settings"),
        (json!({"op": "setting", "name": "editor_plugins/enabled", "value": []}), "plugins"),
        (json!({"op": "move_file", "path": "tasks.json", "to": ".vscode/tasks.json"}), "executed-files"),
    ] {
        let refusal = editor.fails("edit", json!({"ops": [op], "dry_run": true}));
        assert!(
            refusal.starts_with("declined") && refusal.contains(&format!("`estragon allow {consent}`")),
            "{op}: {refusal}"
        );
    }
    assert!(editor.files() == files);
    assert_eq!(editor.person("return Engine.has_meta('ran')"), false);

    editor.estragon(&["allow", "tool-scripts"]).unwrap();
    editor.estragon(&["init"]).unwrap();
    editor.edit(json!([write("tool.gd", TOOL)]));
    editor.estragon(&["allow", "--revoke", "tool-scripts"]).unwrap();
    assert!(editor.fails("edit", json!({"ops": [write("second.gd", TOOL)]})).starts_with("declined"));

    let home = editor.home().project(editor.root());
    let protected = ["levels/", "*.tres", "door.tscn", "project.godot"].map(String::from).into();
    home.store("permissions", &catalog::Permissions { protected, ..home.load("permissions").unwrap() }).unwrap();
    for call in [
        json!({"ops": [write("levels/a.gd", "")]}),
        json!({"ops": [{"op": "set", "node": "World/Hero", "props": {"material:blend_mode": 0}}]}),
        json!({"ops": [{"op": "pack", "node": "Button", "path": "levels/button.tscn"}]}),
        json!({"ops": [{"op": "move_file", "path": "notes.txt", "to": "levels/"}]}),
        json!({"ops": [{"op": "input", "name": "jump"}]}),
        json!({"ops": [{"op": "add", "type": "Node"}], "scene": "door.tscn"}),
    ] {
        let refusal = editor.fails("edit", call.clone());
        assert!(refusal.starts_with("forbidden") && refusal.contains("protected"), "{call}: {refusal}");
    }
}

#[test]
fn the_dialog_shows_the_code_and_offers_once_or_always() {
    let editor = Editor::windowed(level::FILES);
    let dialog = "var dialog = plugin.get_last_exclusive_window()";
    let answer = |path: &str, button: &str| {
        let reply =
            editor.client.send("tools/call", json!({"name": "edit", "arguments": {"ops": [write(path, TOOL)]}}));
        editor.wait_until("the person is asked", || {
            editor.person(&format!("{dialog}\nreturn dialog.name")) == "EstragonConsent"
        });
        let shown = format!(
            "{dialog}\nreturn [dialog.find_children('*', 'CodeEdit', true, false)[0].text, dialog.gui_get_focus_owner().text]"
        );
        assert_eq!(editor.person(&shown), json!([TOOL, "Don't Allow"]));
        assert!(!editor.path(path).exists());
        editor.call("inspect", json!({"action": "tree"}));
        if let Ok(picture) = std::env::var("ESTRAGON_CONSENT_PICTURE") {
            editor.person("await frames(30)");
            editor.screenshot(picture);
        }
        editor.person(&format!(
            "{dialog}\ndialog.get_ok_button().get_parent().get_children().filter(func(b): return b is Button and b.text == \"{button}\")[0].pressed.emit()"
        ));
        reply.recv().unwrap().to_string()
    };
    assert!(answer("a.gd", "Don't Allow").contains("the person said no"));
    assert!(answer("a.gd", "Allow Once").contains("wrote res://a.gd"));
    assert!(answer("b.gd", "Always Allow").contains("wrote res://b.gd"));
    editor.edit(json!([write("c.gd", TOOL)]));
    assert!(editor.estragon(&["allow"]).unwrap().contains("tool-scripts     may"));
}
