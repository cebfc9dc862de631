//! The main job, from `estragon init` on, as the official MCP clients do it.
//!
//! Each client's script makes the calls that it reads from its input, and prints the tools' names and the results.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{EMPTY_SCENE, Editor, program};

#[test]
fn the_python_client_does_it_in_both_eras() {
    let editor = Editor::windowed(EMPTY_SCENE);
    std::fs::write(editor.scratch("client.py"), include_str!("client.py")).unwrap();
    for (mode, revision, coin) in [("legacy", "2025-11-25", "Old"), ("auto", "2026-07-28", "New")] {
        let mut python = editor.command(installed("ESTRAGON_TEST_PYTHON"));
        python.arg(editor.scratch("client.py")).arg(program()).arg(mode);
        assert_eq!(check(&editor, python, coin)["revision"], revision);
    }
}

#[test]
fn the_typescript_client_does_it() {
    let editor = Editor::windowed(EMPTY_SCENE);
    std::fs::write(editor.scratch("client.cjs"), include_str!("client.cjs")).unwrap();
    let mut node = editor.command("node");
    node.env("NODE_PATH", installed("ESTRAGON_TEST_TYPESCRIPT").join("node_modules"));
    node.arg(editor.scratch("client.cjs")).arg(program());
    check(&editor, node, "Coin");
}

fn installed(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect("`cargo xtask test` installs the official clients").into()
}

fn check(editor: &Editor, mut client: Command, coin: &str) -> Value {
    let script = format!("res://{}.gd", coin.to_lowercase());
    let shape = json!({"type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D", "radius": 12}}});
    let calls = json!([
        ["edit", {"caption": "Add a coin", "ops": [
            {"op": "write", "path": script, "text": "extends Area2D\nfunc _on_touched(_area):\n\tqueue_free()\n"},
            {"op": "add", "name": coin, "type": "Area2D", "props": {"position": [96, 40], "script": script}, "children": [shape]},
            {"op": "connect", "node": coin, "signal": "area_entered", "to": coin, "method": "_on_touched"},
        ]}],
        ["editor", {"action": "undo"}],
        ["inspect", {"action": "get", "node": coin}],
        ["editor", {"action": "redo"}],
        ["editor", {"action": "save"}],
        ["view", {"action": "capture"}],
    ]);
    let mut running = client.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    running.stdin.take().unwrap().write_all(calls.to_string().as_bytes()).unwrap();
    let output = running.wait_with_output().unwrap();
    assert!(output.status.success());
    let seen: Value = serde_json::from_slice(&output.stdout).unwrap();

    assert_eq!(seen["tools"], json!(catalog::TOOLS.iter().map(|tool| tool.name).collect::<Vec<_>>()));
    let results = seen["results"].as_array().unwrap();
    let texts: Vec<_> = results.iter().map(|result| result["content"][0]["text"].as_str().unwrap()).collect();
    let failed: Vec<_> = results.iter().map(|result| result["isError"] == true).collect();
    assert_eq!(failed, [false, false, true, false, false, false], "{texts:#?}");
    assert!(texts[2].starts_with("not_found:"));
    assert_eq!(results[5]["content"][1]["mimeType"], "image/jpeg");

    let on_disk = editor.person(&format!(
        "var scene: Node = ResourceLoader.load('res://main.tscn', '', ResourceLoader.CACHE_MODE_IGNORE).instantiate()
        var coin: Area2D = scene.get_node('{coin}')
        var facts := [coin.position.x, coin.get_script().resource_path, coin.get_child(0).shape.radius]
        facts.append(coin.area_entered.get_connections().size())
        scene.free()
        return facts"
    ));
    assert_eq!(on_disk, json!([96.0, script, 12.0, 1]));
    seen
}
