//! The `memory` tool.

use project::memory::Memory;
use serde_json::{Value, json};

use crate::harness::{EMPTY_SCENE, Editor, Project};

const OPEN_NOTE_AND_TYPE: &str = r#"var scripts = EditorInterface.get_script_editor()
var menu = scripts.find_children("*", "MenuButton", true, false).filter(func(it): return it.text == "File")[0].get_popup()
menu.id_pressed.emit(menu.get_item_id(range(menu.item_count).filter(func(at): return menu.get_item_text(at) == "Open...")[0]))
var dialog = scripts.find_children("*", "EditorFileDialog", false, false).filter(func(it): return it.visible)[0]
dialog.hide()
dialog.file_selected.emit("res://ai/CONTEXT.md")
scripts.get_current_editor().get_base_editor().insert_text_at_caret("Mine")"#;

fn write(path: &str, text: &str) -> Value {
    json!({"action": "write", "path": path, "text": text})
}

fn with(mut call: Value, key: &str, value: impl Into<Value>) -> Value {
    call[key] = value.into();
    call
}

fn memory(project: &Project) -> Memory {
    Memory::of(&project::Project::open(project.root()).unwrap()).unwrap()
}

/// The files under `ai/` that git would take.
fn for_git(project: &Project) -> Vec<String> {
    assert!(project.command("git").args(["init", "-q"]).status().unwrap().success());
    let listed = project.command("git").args(["ls-files", "--others", "--exclude-standard", "ai"]).output().unwrap();
    String::from_utf8(listed.stdout).unwrap().lines().map(str::to_owned).collect()
}

#[test]
fn notes_are_kept_with_no_editor_and_never_overwritten_unseen() {
    let project = Project::new(EMPTY_SCENE);
    let client = project.client(&[]);
    assert!(client.call("memory", json!({"action": "read"})).starts_with("No notes yet."));
    for (path, text, code) in [
        ("../main.md", "", "forbidden"),
        ("res://main.md", "", "forbidden"),
        ("manifest.json", "{}", "forbidden"),
        ("a/../Manifest.JSON", "{}", "forbidden"),
        ("enemy.gd", "", "bad_request"),
        (".hidden/a.md", "", "bad_request"),
        ("package.json", "{}", "bad_request"),
        ("a.json", "{", "bad_request"),
        ("a.md", &"x".repeat(256 * 1024 + 1), "too_large"),
    ] {
        assert!(client.fails("memory", write(path, text)).starts_with(code), "{path}");
    }
    assert!(!project.path("ai").exists());

    client.call("memory", write("CONTEXT.md", "# Brief"));
    client.call("memory", write("ai/уровни/a b.json", "[1]"));
    assert!(client.fails("memory", write("CONTEXT.md", "new")).starts_with("exists:"));
    assert!(client.fails("memory", write("context.md", "new")).starts_with("exists:"));
    let read = client.call("memory", json!({"action": "read"}));
    assert!(read.contains("уровни/a b.json (1 KB)") && read.ends_with("\n# Brief"), "{read}");
    let replace = with(write("CONTEXT.md", "a\nb"), "expected_hash", project::hash(b"# Brief"));
    project.write("ai/CONTEXT.md", "\u{feff}theirs\r\n");
    assert!(client.fails("memory", replace.clone()).starts_with("stale_hash:"));
    let theirs = project::hash(project.read("ai/CONTEXT.md").as_bytes());
    client.call("memory", with(replace, "expected_hash", theirs.clone()));
    client.call("memory", json!({"action": "write", "text": "c\n", "append": true}));
    assert_eq!(project.read("ai/CONTEXT.md"), "\u{feff}a\r\nb\r\nc\r\n");
    let kept = client.call("file", json!({"action": "read", "path": "ai/CONTEXT.md", "checkpoint": theirs}));
    assert!(kept.ends_with("theirs\n"));

    let full = "x".repeat(256 * 1024);
    for name in ["1.md", "2.md", "3.md"] {
        client.call("memory", write(name, &full));
    }
    assert!(client.fails("memory", write("4.md", &full)).contains("at most 1 MB in all"));
    project.estragon(&["init", "--read-only"]).unwrap();
    assert!(client.fails("memory", write("5.md", "")).starts_with("project_not_trusted:"));
    assert_eq!(project.logs(), "", "no editor was started");
}

#[test]
fn the_manifest_decides_whether_git_takes_the_notes() {
    let project = Project::new(&[]);
    let client = project.client(&[]);
    client.call("memory", write("CONTEXT.md", "a"));
    assert_eq!(for_git(&project), [""; 0]);
    memory(&project).set_travels(true).unwrap();
    client.call("memory", write("b.md", "b"));
    assert_eq!(for_git(&project), ["ai/.gdignore", "ai/CONTEXT.md", "ai/b.md", "ai/manifest.json"]);

    project.write("ai/manifest.json", project.read("ai/manifest.json").replace("true", "false"));
    client.call("memory", write("c.md", "c"));
    assert_eq!(for_git(&project), [""; 0]);
}

#[test]
fn a_games_own_ai_folder_stays_the_games() {
    let project = Project::new(&[("ai/enemy.gd", "extends Node\n"), ("ai/moves.json", "[]")]);
    let client = project.client(&[]);
    assert!(client.call("memory", write("CONTEXT.md", "a")).contains("res://ai/estragon/CONTEXT.md"));
    assert!(client.call("memory", json!({"action": "read"})).ends_with("\na"));
    assert_eq!(for_git(&project), ["ai/enemy.gd", "ai/moves.json"]);
    assert!(!project.path("ai/.gdignore").exists());
}

#[test]
fn status_leads_to_the_notes_and_no_op_changes_the_manifest() {
    let shared = r#"{"kind": "estragon memory", "format": 1, "travels": true}"#;
    let editor = Editor::headless(&[EMPTY_SCENE[0], ("shared.json", shared)]);
    let refused = |op: Value, code: &str| {
        let before = editor.files();
        let error = editor.fails("edit", json!({"ops": [op]}));
        assert!(error.starts_with(code) && editor.files() == before, "{error}");
    };
    let status = || editor.call("inspect", json!({"action": "status"}));
    assert!(!status().contains("memory read"));
    refused(json!({"op": "write", "path": "res://ai/manifest.json", "text": shared}), "forbidden");
    refused(json!({"op": "move_file", "path": "res://shared.json", "to": "res://ai/manifest.json"}), "forbidden");

    editor.call("memory", write("CONTEXT.md", "A platformer"));
    assert!(status().contains("(memory read, before you begin): CONTEXT.md (1 KB)"));
    assert!(editor.call("inspect", json!({"action": "history"})).starts_with("No undo steps"));
    for path in ["res://ai/manifest.json", "res://ai/.gitignore", "res://ai/.gdignore"] {
        let hash = project::hash(editor.read(path).as_bytes());
        refused(json!({"op": "write", "path": path, "text": shared, "expected_hash": hash}), "forbidden");
    }
    refused(json!({"op": "patch", "path": "res://ai/manifest.json", "old": "false", "new": "true"}), "forbidden");
    refused(json!({"op": "move_file", "path": "res://ai/manifest.json", "to": "res://a.json"}), "forbidden");
    refused(json!({"op": "write", "path": "res://ai/enemy.gd", "text": "extends Node\n"}), "forbidden");
    refused(json!({"op": "write", "path": "res://ai/big.md", "text": "x".repeat(300_000)}), "too_large");
    assert!(!memory(&editor).travels());

    let backup = editor.call("editor", json!({"action": "backup"}));
    memory(&editor).set_travels(true).unwrap();
    let checkpoint = backup.trim_end_matches('.').rsplit(' ').next();
    editor.call("editor", json!({"action": "restore", "checkpoint": checkpoint}));
    assert!(memory(&editor).travels());

    editor.person(OPEN_NOTE_AND_TYPE);
    assert!(editor.fails("memory", with(write("CONTEXT.md", "b"), "append", true)).starts_with("unsaved_changes:"));
}
