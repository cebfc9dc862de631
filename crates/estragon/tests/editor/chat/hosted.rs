//! Other agents in the dock.

use serde_json::{Value, json};

use super::{HERO, SCENE};
use crate::harness::Project;
use crate::harness::chat::Chat;
use crate::harness::model::{StandIn, Wire};

fn host(chat: &Chat, command: &str) {
    chat.press("Configure");
    chat.choose("AgentChoice", "Other");
    chat.enter("CommandField", command);
}

pub fn a_missing_or_broken_agent_is_explained(chat: &Chat) {
    host(chat, "no-such-agent --acp");
    chat.until_shown("no-such-agent was not found");
    host(chat, &format!("{:?} --no-such-flag", crate::harness::program()));
    chat.until(
        "'has ended' in words.call(page) and '--no-such-flag' in words.call(page) and seen.call('Start Again') != null",
    );
    chat.press("Configure");
    chat.choose("AgentChoice", "Built-in");
    chat.press("Done");
    chat.until_idle();
}

#[test]
#[ignore = "`cargo xtask clients` installs Gemini CLI and runs this"]
fn gemini_cli_edits_through_the_dock() {
    let project = Project::new(&[("main.tscn", SCENE), ("hero.gd", HERO)]);
    let reply = |part: Value| {
        let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
        format!("{}\n", json!({"method": "generateContentStream", "response": [{"candidates": [candidate]}]}))
    };
    let call = |name: &str, args: Value| reply(json!({"functionCall": {"name": name, "args": args}}));
    let responses = [
        call("mcp_estragon_edit", json!({"ops": [{"op": "add", "name": "Hosted", "type": "Node"}]})),
        call("write_file", json!({"file_path": project.path("hero.gd"), "content": "extends Node2D\n"})),
        reply(json!({"text": "It is **done**."})),
    ];
    let settings = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "privacy": {"usageStatisticsEnabled": false},
        "telemetry": {"enabled": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
    });
    std::fs::create_dir_all(project.scratch("user/.gemini")).unwrap();
    std::fs::write(project.scratch("user/.gemini/settings.json"), settings.to_string()).unwrap();
    std::fs::write(project.scratch("responses"), responses.concat()).unwrap();

    // It inherits the editor's empty environment and throwaway home, and its whole way out is this stand-in.
    let wall = StandIn::start(Wire::Gemini);
    let wall = wall.endpoint.trim_end_matches("/v1/");
    let command = format!(
        "env GEMINI_API_KEY=none GOOGLE_GEMINI_BASE_URL={wall} HTTPS_PROXY={wall} HTTP_PROXY={wall} METADATA_SERVER_DETECTION=none \
         node {:?} --acp --model gemini-2.5-flash --fake-responses-non-strict {:?}",
        std::env::var("ESTRAGON_TEST_GEMINI").expect("run `cargo xtask clients`"),
        project.scratch("responses"),
    );
    let chat = Chat::open(project);
    host(&chat, &command);
    chat.send("add a node, and change the hero");
    chat.press("Allow");
    chat.until("root.has_node('Hosted') and seen.call('Question') != null and 'extends Node2D' in words.call(seen.call('Question'))");
    chat.photograph("hosted");
    chat.press("Allow");
    chat.until("'It is done.' in words.call(page) and '2 files changed' in words.call(page)");
    assert!(chat.read("hero.gd").contains("Node2D"));
    chat.press("Revert");
    chat.until("not root.has_node('Hosted') and seen.call('Reapply') != null");
    assert_eq!(chat.read("hero.gd"), HERO);
}
