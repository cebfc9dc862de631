//! `estragon init` and `estragon call`.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::harness::{EMPTY_SCENE, Editor, Project, godot, program};

const ADD: &str = r#"{"ops": [{"op": "add", "name": "Coin", "type": "Area2D"}]}"#;

#[test]
fn init_leaves_nothing_in_a_clone() {
    let project = Project::without_estragon(&[EMPTY_SCENE[0], (".gitignore", ".godot/\n")]);
    project.write(".godot/extension_list.cfg", "res://other.gdextension");
    let before = project.files();
    let said = project.estragon(&["init"]).unwrap();
    assert!(said.contains("no sandbox") && said.contains("estragon connect CLIENT"), "{said}");
    project.estragon(&["init"]).unwrap();
    assert_eq!(project.files(), before);
    assert_eq!(
        project.read(".godot/extension_list.cfg"),
        "res://other.gdextension\nres://addons/estragon/estragon.gdextension\n"
    );

    for git in ["init -q", "add -A", "-c user.name=A -c user.email=a@example.com commit -qm A", "clone -q . ../clone"] {
        assert!(project.command("git").args(git.split(' ')).status().unwrap().success());
    }
    assert!(project.scratch("clone/main.tscn").exists() && !project.scratch("clone/addons/estragon").exists());
    let opened = project.command(godot()).args(["--headless", "--import", "--path", "../clone"]).output().unwrap();
    assert_eq!((opened.status.code(), String::from_utf8_lossy(&opened.stderr).as_ref()), (Some(0), ""));
}

#[test]
fn init_under_a_running_editor_replaces_old_libraries() {
    let editor = Editor::headless(EMPTY_SCENE);
    let libraries = || {
        let files = std::fs::read_dir(editor.path("addons/estragon")).unwrap().map(|file| file.unwrap().path());
        files
            .filter(|file| file.extension().is_some_and(|kind| kind == std::env::consts::DLL_EXTENSION))
            .collect::<Vec<_>>()
    };
    let current = libraries();
    let old = editor.path("addons/estragon/estragon-0").with_extension(std::env::consts::DLL_EXTENSION);
    std::fs::rename(&current[0], old).unwrap();
    editor.estragon(&["init"]).unwrap();
    if cfg!(unix) {
        assert_eq!(libraries(), current);
    }
    assert!(editor.estragon(&["call", "edit", ADD]).unwrap().contains("Coin"));
}

#[test]
fn a_project_that_is_not_set_up_says_so_and_starts_nothing() {
    let project = Project::without_estragon(EMPTY_SCENE);
    let status = ["call", "inspect", r#"{"action": "status"}"#];
    for call in [status, ["call", "file", r#"{"action": "list"}"#]] {
        let error = project.estragon(&call).unwrap_err();
        assert!(error.starts_with("project_not_trusted:") && error.contains("estragon init"), "{error}");
    }
    project.estragon(&["init", "--read-only"]).unwrap();
    assert!(project.estragon(&["call", "edit", ADD]).unwrap_err().starts_with("project_not_trusted:"));
    std::fs::remove_dir_all(project.path("addons/estragon")).unwrap();
    assert!(project.estragon(&status).unwrap_err().contains("has no addons/estragon; the person can install it"));
    assert!(project.estragon(&["init", ".."]).unwrap_err().contains("is not a Godot project"));
    assert_eq!(project.logs(), "");
}

#[test]
fn read_only_takes_effect_at_once_in_an_open_editor() {
    let editor = Editor::headless(EMPTY_SCENE);
    editor.estragon(&["init", "--read-only"]).unwrap();
    assert!(editor.call("inspect", json!({"action": "tree"})).contains("Main"));
    assert!(editor.call("file", json!({"action": "read", "path": "main.tscn"})).contains("Main"));
    for (tool, arguments) in [
        ("edit", json!({"ops": [{"op": "write", "path": "res://a.txt", "text": ""}]})),
        ("edit", serde_json::from_str(ADD).unwrap()),
        ("editor", json!({"action": "save"})),
        ("editor", json!({"action": "quit"})),
    ] {
        assert!(editor.fails(tool, arguments).starts_with("project_not_trusted:"));
    }
    assert!(editor.person("return root.get_child_count()") == 0 && !editor.path("a.txt").exists());
    editor.estragon(&["init"]).unwrap();
    editor.estragon(&["call", "edit", ADD]).unwrap();
    assert_eq!(editor.person("return root.get_child_count()"), 1);
}

#[test]
fn call_reads_standard_input_saves_pictures_and_fails_with_the_reply() {
    let editor = Editor::windowed(EMPTY_SCENE);
    let mut call = editor
        .command(program())
        .args(["call", "edit", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    call.stdin.take().unwrap().write_all(ADD.as_bytes()).unwrap();
    assert!(call.wait().unwrap().success());
    assert_eq!(editor.person("return root.has_node('Coin')"), true);

    let said = editor.estragon(&["call", "view", r#"{"action": "capture", "size": [64, 32]}"#]).unwrap();
    assert_eq!(image::image_dimensions(said.lines().last().unwrap()).unwrap(), (64, 32));

    let missing =
        editor.command(program()).args(["call", "inspect", r#"{"action": "get", "node": "Con"}"#]).output().unwrap();
    assert_eq!(missing.status.code(), Some(1));
    assert!(missing.stderr.starts_with(b"not_found:"));
    assert!(editor.estragon(&["call", "inspect", "status"]).unwrap_err().contains("the arguments are not JSON"));
}
