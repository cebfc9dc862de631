//! What a turn is told, and how conversations are kept.

use serde_json::json;

use super::{PNG, assert_has};
use crate::harness::Project;
use crate::harness::model::{StandIn, Step, Wire};

#[test]
fn a_turn_starts_with_the_projects_context_and_skills() {
    let project = Project::new(&[
        ("AGENTS.md", "\u{feff}Indent with tabs.\r\n"),
        ("ai/CONTEXT.md", "The hero is a snail."),
        (
            "ai/skills/loot.md",
            "---\r\ndescription: How drops work\r\nkeywords: [treasure, 宝箱]\r\n---\r\nChests hold three gems.",
        ),
        ("ai/skills/bosses/SKILL.md", "---\ndescription: Boss fights\n---\nBosses have two phases."),
        ("héros/my snail.gd", "extends Node # slimy\n"),
        (".env", "TOKEN=hidden-token"),
    ]);
    let model = StandIn::start(Wire::OpenAi);
    model.script(vec![Step::say("Yes."); 3]);
    let mut acp = project.acp(&model.flags());
    acp.prompt("Let the player open 一个宝箱");
    let told = model.last_request();
    assert_has(&told, &["Indent with tabs.", "The hero is a snail.", "res://héros/my snail.gd", "No editor is open"]);
    assert_has(&told, &["move_and_slide", "Chests hold three gems.", "res://ai/skills/bosses/SKILL.md: Boss fights"]);
    assert!(!told.contains("two phases") && !told.contains("shader_type"));

    project.write("ai/CONTEXT.md", "The hero is a slug.");
    let link = |uri: &str| json!({"type": "resource_link", "uri": uri, "name": "x"});
    let file = format!("file://{}", project.path("héros/my snail.gd").display()).replace(' ', "%20");
    acp.prompt(json!([{"type": "text", "text": "And these?"}, link(&file), link("res://.env")]));
    let told = model.last_request();
    assert_has(&told, &["The hero is a slug.", "# slimy", "forbidden"]);
    assert!(!told.contains("hidden-token") && told.matches("Indent with tabs.").count() == 1);

    let untrusted = Project::without_estragon(&[("AGENTS.md", "Private.")]);
    assert_has(untrusted.acp(&model.flags()).prompt("hello"), &["project_not_trusted", "estragon init"]);
    assert_eq!(model.requests().len(), 2);
}

#[test]
fn a_long_conversation_is_trimmed_and_keeps_its_task() {
    let project = Project::new(&[("long.txt", &"a line of some length\n".repeat(300))]);
    let model = StandIn::start(Wire::Anthropic);
    let mut acp = project.acp(&[&model.flags()[..], &["--context-tokens", "20000"]].concat());
    let reading = vec![Step::calling("file", json!({"action": "read", "path": "res://long.txt"})); 20];
    model.script(reading.into_iter().chain([Step::say("Read.")]));
    assert_eq!(acp.prompt("Build a lighthouse"), "end_turn");
    assert_has(acp.text("agent_message_chunk"), &["digest"]);
    for request in model.requests().iter().map(ToString::to_string) {
        assert!(request.len() < 60_000 && request.contains("Build a lighthouse"));
    }

    // The server's context can be smaller than the settings say.
    acp.new_session();
    model.script([Step::say(&"long".repeat(3000)), Step::refuse(400, "prompt is too long"), Step::say("Shorter.")]);
    acp.prompt("Build a pier");
    assert_eq!(acp.prompt("Paint it"), "end_turn");
    assert_has(model.last_request(), &["Build a pier", "Paint it"]);
    assert!(!model.last_request().contains(&"long".repeat(3000)));
}

#[test]
fn conversations_survive_a_crash_and_can_be_listed_renamed_and_deleted() {
    let project = Project::new(&[("coin.gd", "extends Area2D\n")]);
    let model = StandIn::start(Wire::Anthropic);
    let reading = Step::think("Hm.").call("file", json!({"action": "read", "path": "res://coin.gd"}));
    model.script([reading, Step::say("An area."), Step::say("Never finished").hang()]);
    let mut acp = project.acp(&[&model.flags()[..], &["--mode", "ask"]].concat());
    let id = acp.session.clone();
    acp.prompt(
        json!([{"type": "text", "text": "What is the coin?"}, {"type": "image", "mimeType": "image/png", "data": PNG}]),
    );
    let cards = [acp.updates("tool_call"), acp.updates("tool_call_update")];
    acp.begin("And then?");
    acp.wait_for(|message| message["params"]["update"]["content"]["text"] == "finished");
    assert_has(project.estragon(&["chat", "--resume", &id, "me too"]).unwrap_err(), &["a turn is running"]);
    drop(acp);
    let stored = project.home().project(project.root()).dir().join("conversations").join(&id);
    let torn = std::fs::read_to_string(stored.with_extension("jsonl")).unwrap() + "\n{\"answer\": {\"te";
    std::fs::write(stored.with_extension("jsonl"), torn).unwrap();

    let mut acp = project.acp(&[]);
    let listed = acp.request("session/list", json!({}))["sessions"].take();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["title"]), (1, &json!("What is the coin?")));
    acp.session.clone_from(&id);
    assert_eq!(acp.request("session/load", json!({"mcpServers": []}))["modes"]["currentModeId"], "ask");
    assert_eq!(acp.text("user_message_chunk"), "What is the coin?And then?");
    assert_eq!((acp.text("agent_thought_chunk"), acp.text("agent_message_chunk")), ("Hm.".into(), "An area.".into()));
    assert_eq!([acp.updates("tool_call"), acp.updates("tool_call_update")], cards);
    acp.request("_estragon/rename", json!({"title": "Coins\n金"}));

    // Another provider takes over only when the person says so, and is not sent the first one's signatures.
    let other = StandIn::start(Wire::Gemini);
    other.script([Step::say("Still an \u{1b}[2Jarea.")]);
    let said = project.estragon(&[&["chat", "--resume", "last", "Go on"], &other.flags()[..]].concat());
    assert_eq!(said.unwrap(), "Still an \u{fffd}[2Jarea.\n");
    assert_has(other.last_request(), &["What is the coin?", "extends Area2D", "An area."]);
    assert!(!other.last_request().contains("signed-by"));
    assert_has(project.estragon(&["chat", "/list"]).unwrap(), &[&id, "Coins 金"]);
    model.script([Step::say("Me again.")]);
    assert_eq!(acp.prompt("Who is it?"), "end_turn");
    assert_has(acp.text("agent_message_chunk"), &["Now with", &other.endpoint, "Me again."]);

    std::fs::write(stored.with_extension("json"), r#"{"format": 99}"#).unwrap();
    assert_has(acp.prompt("hello"), &["newer Estragon"]);
    assert_has(acp.try_request("session/load", json!({"sessionId": "../permissions"})).unwrap_err(), &["not_found"]);
    acp.request("session/delete", json!({}));
    assert_eq!(std::fs::read_dir(stored.parent().unwrap()).unwrap().count(), 0);
}
