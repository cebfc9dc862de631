//! With no editor, and launching off.

use serde_json::{Value, json};

use super::assert_has;
use crate::harness::model::{StandIn, Step, Wire};
use crate::harness::{EMPTY_SCENE, Editor, Godot, Project};

fn write(path: &str, text: &str) -> Value {
    json!({"op": "write", "path": path, "text": text})
}

#[test]
fn files_are_written_under_the_editors_guards() {
    let project = Project::new(&[("old.gd", "\u{feff}extends Node\r\nvar speed = 4\r\n"), ("levels/one.txt", "one")]);
    let home = project.home().project(project.root());
    home.store(
        "permissions",
        &catalog::Permissions { protected: vec!["levels/".into()], ..home.load("permissions").unwrap() },
    )
    .unwrap();
    let (model, before) = (StandIn::start(Wire::OpenAi), project.files());
    let mut acp = project.acp(&model.flags());
    let patch = json!({"op": "patch", "path": "res://old.gd", "old": "= 4", "new": "= 5"});
    let refused = [
        (write("res://old.gd", "extends Node2D\n"), "exists"),
        (json!({"op": "write", "path": "res://old.gd", "text": "", "expected_hash": "0"}), "stale_hash"),
        (write("res://../outside.gd", ""), "forbidden"),
        (write("res://.git/config", ""), "forbidden"),
        (write("res://levels/two.txt", ""), "forbidden"),
        (write("res://project.godot", ""), "bad_request"),
        (write("res://tool.gd", "@tool\nextends Node\n"), "declined"),
    ];
    let batch =
        |op: &Value| json!({"ops": [write("res://new/a.gd", "extends Node\n"), {"op": "add", "type": "Node"}, op]});
    model.script(refused.iter().map(|(op, _)| Step::calling("edit", batch(op))).chain([Step::say("No.")]));
    let turn = acp.begin("try them");
    assert_has(acp.answer("decline"), &["res://tool.gd is a @tool script", "extends Node"]);
    assert_eq!(acp.end(turn), "end_turn");
    for ((_, code), reply) in refused.iter().zip(acp.replies()) {
        assert!(reply.starts_with(&format!("{code}: op 3")), "{reply}");
    }
    assert_eq!(
        acp.updates("tool_call_update")[0]["_meta"]["estragon"]["files"][0],
        json!({"path": "res://new/a.gd", "change": "failed"})
    );
    assert!(project.files() == before && !project.path("new").exists());
    assert_eq!(acp.request("_estragon/pending", json!({}))["pending"], json!([]));

    let editing = || [Step::calling("edit", json!({"ops": [patch]})), Step::say("Done.")];
    acp.request("session/set_mode", json!({"modeId": "ask"}));
    model.script(editing());
    acp.prompt("faster");
    assert_has(&acp.replies()[0], &["forbidden: Ask mode can only read"]);
    assert!(project.files() == before);

    acp.request("session/set_mode", json!({"modeId": "agent"}));
    model.script(editing());
    acp.prompt("faster");
    assert_eq!(project.read("old.gd"), "\u{feff}extends Node\r\nvar speed = 5\r\n");
    let diff = &acp.updates("tool_call_update")[0]["content"][1];
    assert_eq!((&diff["path"], &diff["newText"]), (&json!(project.path("old.gd")), &json!(project.read("old.gd"))));
    assert_has(diff["oldText"].as_str().unwrap(), &["speed = 4"]);

    model.script([
        Step::calling("memory", json!({"action": "write", "path": "CONTEXT.md", "text": "Fast."})),
        Step::say("Noted."),
    ]);
    acp.prompt("remember it");
    let files = &acp.updates("tool_call_update")[0]["_meta"]["estragon"]["files"];
    assert_eq!(*files, json!([{"path": "res://ai/CONTEXT.md", "change": "created"}]));

    project.estragon(&["init", "--read-only"]).unwrap();
    model.script([Step::calling("edit", json!({"ops": [write("res://b.gd", "")]})), Step::say("No.")]);
    acp.prompt("write");
    assert_has(&acp.replies()[0], &["project_not_trusted"]);
}

#[test]
fn editor_commands_wait_and_run_with_one_action() {
    let (project, model) = (Project::new(EMPTY_SCENE), StandIn::start(Wire::Gemini));
    let coin = json!({"op": "add", "name": "Coin", "type": "Area2D", "props": {"script": "res://coin.gd"}});
    model.script([
        Step::calling(
            "edit",
            json!({"caption": "Add a coin", "save": true, "ops": [write("res://coin.gd", "extends Area2D\n"), coin]}),
        ),
        Step::calling("edit", json!({"ops": [{"op": "remove", "node": "Nobody"}]}))
            .call("inspect", json!({"action": "tree"})),
        Step::calling(
            "edit",
            json!({"ops": [write("res://door.tscn", "[gd_scene format=3]\n\n[node name=\"Door\" type=\"Node\"]\n")]}),
        ),
        Step::say("Open the editor."),
    ]);
    let mut acp = project.acp(&model.flags());
    assert_eq!(acp.prompt("add a coin"), "end_turn");
    assert_has(&acp.replies()[0], &["wrote res://coin.gd", "Not done yet: 1 op for res://main.tscn kept as pending"]);
    assert_has(&acp.replies()[2], &["no_editor"]);
    assert_eq!(
        acp.updates("tool_call_update")[0]["_meta"]["estragon"],
        json!({"files": [{"path": "res://coin.gd", "change": "created"}], "pending": true})
    );
    acp.wait_for(|message| message["method"] == "_estragon/pending_changed");
    assert!(project.path("coin.gd").exists() && !project.path("door.tscn").exists());
    let ran = acp.request("_estragon/run_pending", json!({}));
    assert_eq!((&ran["results"][0]["failed"], ran["pending"].as_array().unwrap().len()), (&json!(true), 3));
    drop(acp);

    let editor = Editor::open(project, Godot::headless);
    let chat = |command: &str| editor.estragon(&["chat", "--no-launch", command]);
    assert_has(chat("/run").unwrap_err(), &["stay pending"]);
    assert_has(editor.read("main.tscn"), &["Coin", "coin.gd"]);
    let left = chat("/pending").unwrap();
    assert_eq!(left.lines().count(), 2, "{left}");
    chat(&format!("/discard {}", left.split(' ').next().unwrap())).unwrap();
    assert_has(chat("/run").unwrap(), &["wrote res://door.tscn"]);
    assert_eq!(chat("/pending").unwrap(), "");
}
