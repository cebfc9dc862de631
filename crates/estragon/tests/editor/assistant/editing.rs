//! The assistant at work in a real editor.

use serde_json::json;

use super::assert_has;
use crate::harness::model::{StandIn, Step, Wire};
use crate::harness::{EMPTY_SCENE, Editor};

const PLAYER: &str = "extends CharacterBody2D\n\n\nfunc _physics_process(_delta: float) -> void:\n\
                      \tvelocity.x = Input.get_axis(\"ui_left\", \"ui_right\") * 200.0\n\tmove_and_slide()\n";

#[test]
fn a_turn_is_one_undo_step_and_ask_mode_changes_nothing() {
    let editor = Editor::headless(EMPTY_SCENE);
    for wire in Wire::ALL {
        let (model, script) = (StandIn::start(wire), format!("res://{}.gd", wire.name()));
        let player = json!({"op": "add", "name": "Player", "type": "CharacterBody2D", "props": {"script": script}});
        let shape = json!({"op": "add", "parent": "Player", "type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D"}}});
        model.script([
            Step::calling(
                "edit",
                json!({"caption": "Add a player", "ops": [{"op": "write", "path": script, "text": PLAYER}, player]}),
            ),
            Step::calling("edit", json!({"ops": [shape], "task": "the model's own", "save": true})),
            Step::say("There is a player."),
        ]);
        let mut acp = editor.acp(&model.flags());
        assert_eq!(acp.prompt("create a player with movement"), "end_turn");
        assert_has(model.requests()[0].to_string(), &["Godot 4.", "Open scene: res://main.tscn", "Recent errors"]);
        assert_has(&acp.replies()[1], &["within the task's step"]);
        let cards = acp.updates("tool_call_update");
        assert_eq!(cards[0]["_meta"]["estragon"]["files"], json!([{"path": script, "change": "created"}]));
        assert_eq!(cards[1]["_meta"]["estragon"]["files"], json!([{"path": "res://main.tscn", "change": "updated"}]));
        assert_has(cards[1]["content"][1]["newText"].as_str().unwrap(), &["CircleShape2D"]);

        let (tree, files) = (editor.call("inspect", json!({"action": "tree"})), editor.files());
        acp.request("session/set_config_option", json!({"configId": "mode", "value": "ask"}));
        let removal = json!({"ops": [{"op": "remove", "node": "Player"}]});
        let attempts = Step::calling("edit", removal.clone())
            .call("invoke", json!({"tool": "edit", "arguments": removal}))
            .call("editor", json!({"action": "undo"}))
            .call("editor", json!({"action": "open", "path": "res://main.tscn", "keep": "disk"}))
            .call("connections", json!({"action": "tools", "name": "nobody"}));
        model.script([attempts, Step::say("I cannot.")]);
        acp.prompt(json!([{"type": "text", "text": "remove it"}, {"type": "resource_link", "uri": "res://main.tscn#Player", "name": "Player"}]));
        assert_eq!(acp.replies().iter().filter(|reply| reply.starts_with("forbidden: Ask mode")).count(), 5);
        assert_has(model.last_request(), &["Attached by the person: res://main.tscn#Player\\nPlayer"]);
        assert!(editor.call("inspect", json!({"action": "tree"})) == tree && editor.files() == files);

        editor.call("editor", json!({"action": "undo"}));
        assert!(!editor.call("inspect", json!({"action": "tree"})).contains("Player"));
    }
    stop_keeps_what_was_applied_and_withdraws_what_waits(&editor);
}

fn stop_keeps_what_was_applied_and_withdraws_what_waits(editor: &Editor) {
    let model = StandIn::start(Wire::OpenAi);
    let add = |name: &str| json!({"ops": [{"op": "add", "name": name, "type": "Node"}]});
    let mut acp = editor.acp(&model.flags());
    model.script([
        Step::calling("edit", add("Kept")),
        Step::say("Next: ").hold().call("edit", add("Waiting")).call("edit", add("Later")),
    ]);
    let turn = acp.begin("add three nodes");
    acp.wait_for(|message| message["params"]["update"]["status"] == "completed");
    let (frozen, thawed) = (editor.scratch("frozen"), editor.scratch("thawed"));
    let freeze = format!(
        "FileAccess.open({frozen:?}, FileAccess.WRITE).close()\nwhile not FileAccess.file_exists({thawed:?}): OS.delay_msec(5)"
    );
    std::thread::scope(|scope| {
        let godot = &editor.godot;
        scope.spawn(move || godot.person(&freeze));
        editor.wait_until("the editor is frozen", || frozen.exists());
        model.release();
        acp.wait_for(|message| message["params"]["update"]["title"] == "edit: add Waiting");
        acp.stop();
        let ended = acp.end(turn);
        std::fs::write(&thawed, "").unwrap();
        assert_eq!(ended, "cancelled");
    });
    let waiting = acp.updates("tool_call")[1]["toolCallId"].clone();
    acp.wait_for(|message| {
        message["params"]["update"]["toolCallId"] == waiting && message["params"]["update"]["status"] == "failed"
    });
    let tree = editor.call("inspect", json!({"action": "tree"}));
    assert!(tree.contains("Kept") && !tree.contains("Waiting") && !tree.contains("Later"), "{tree}");
    model.script([Step::say("Stopped.")]);
    assert_eq!(acp.prompt("what happened?"), "end_turn");
    assert_has(model.last_request(), &["the person stopped the turn"]);
}
