//! Each wire format, and each way in which a model fails.

use serde_json::json;

use super::{PNG, assert_has, is_on_disk};
use crate::harness::model::{MODEL, StandIn, Step, TOKENS, Wire};
use crate::harness::{Acp, Project, program};

const SCRIPT: &[(&str, &str)] = &[("coin.gd", "extends Area2D # worth five\n")];

#[test]
fn each_wire_streams_thinking_text_calls_and_pictures() {
    let project = Project::new(SCRIPT);
    for wire in Wire::ALL {
        let model = StandIn::start(wire);
        let mut acp = project.acp(&model.flags());
        let looking = Step::think("It is in the script.").and_say("Let me look. ");
        let looking = looking
            .call("file", json!({"action": "read", "path": "res://coin.gd"}))
            .call("file", json!("{\"action\": "));
        model.script([looking, Step::say("It is worth five, señor 金.")]);
        let picture = json!({"type": "image", "mimeType": "image/png", "data": PNG});
        assert_eq!(acp.prompt(json!([{"type": "text", "text": "What is it worth?"}, picture])), "end_turn", "{wire:?}");

        assert_eq!(acp.text("agent_thought_chunk"), "It is in the script.");
        assert_eq!(acp.text("agent_message_chunk"), "Let me look. It is worth five, señor 金.");
        assert!(acp.updates("agent_message_chunk").len() >= 9, "the reply comes word by word");
        assert_eq!(acp.updates("tool_call")[0]["title"], "file read res://coin.gd");
        assert_has(&acp.replies()[1], &["bad_request: the arguments are not JSON"]);
        let mut phases: Vec<_> = acp.heard.iter().filter_map(|message| message["params"]["phase"].as_str()).collect();
        phases.dedup();
        assert_eq!(phases, ["loading_context", "thinking", "responding", "applying", "thinking", "responding"]);
        let (input, cached, output) = TOKENS;
        let usage = acp.updates("usage_update").pop().unwrap();
        assert_eq!(usage["used"], input + output);
        assert_eq!(
            usage["_meta"]["estragon"],
            json!({"inputTokens": 2 * input, "outputTokens": 2 * output, "cachedTokens": 2 * cached})
        );

        assert_has(model.last_request(), &["# worth five", PNG, "What is it worth?"]);
        match wire {
            Wire::OpenAi => {
                let [first, second] =
                    [0, 1].map(|number| model.requests()[number]["messages"].as_array().unwrap().clone());
                assert!(second.starts_with(&first), "an unchanged beginning is what the server caches");
                assert!(!model.last_request().contains("reasoning_effort"));
            }
            Wire::Anthropic => {
                assert_eq!(model.last_request().matches("cache_control").count(), 2);
                assert_has(
                    model.last_request(),
                    &[r#""thinking":"It is in the script.","signature":"signed-by-the-stand-in""#],
                );
            }
            Wire::Gemini => assert_has(model.last_request(), &[r#""thoughtSignature":"signed-by-the-stand-in""#]),
        }
    }
}

#[test]
fn each_wire_survives_rate_limits_cut_streams_and_stop() {
    let project = Project::new(SCRIPT);
    let write = json!({"ops": [{"op": "write", "path": "res://never.gd", "text": "extends Node\n"}]});
    for wire in Wire::ALL {
        let model = StandIn::start(wire);
        let mut acp = project.acp(&model.flags());
        model.script([Step::refuse(429, "slow down"), Step::refuse(503, "overloaded"), Step::say("Here.")]);
        assert_eq!((acp.prompt("one"), acp.text("agent_message_chunk")), ("end_turn".into(), "Here.".into()));
        assert_eq!(acp.heard.iter().filter(|message| message["params"]["phase"] == "waiting").count(), 2);
        model.script(vec![Step::refuse(429, "slow down"); 6]);
        assert_has(acp.prompt("two"), &["rate_limit: ", "continue", "429 slow down"]);

        model.script([Step::say("I will write").call("edit", write.clone()).cut()]);
        assert_has(acp.prompt("three"), &["cut: The reply was cut off"]);
        model.script([Step::say("Too long").call("edit", write.clone()).out_of_tokens()]);
        assert_eq!(acp.prompt("four"), "max_tokens");

        model.script([Step::say("Stop me").call("edit", write.clone()).hang()]);
        let turn = acp.begin("five");
        acp.wait_for(|message| message["params"]["update"]["content"]["text"] == "me");
        assert_has(
            acp.try_request("session/prompt", json!({"prompt": [{"type": "text", "text": "x"}]})).unwrap_err(),
            &["running"],
        );
        acp.stop();
        assert_eq!(acp.end(turn), "cancelled");
        assert!(!project.path("never.gd").exists());

        model.script([Step::say("Fine.")]);
        assert_eq!(acp.prompt("continue"), "end_turn");
        assert_has(model.last_request(), &["I will write", "Stop me"]);
    }
}

#[test]
fn a_key_goes_to_its_endpoint_and_nowhere_else() {
    let (right, wrong, foreign) = ("sk-the-right-key", "sk-the-wrong-key", "sk-another-providers");
    let project = Project::new(&[("notes.txt", "the key is sk-the-")]);
    for wire in Wire::ALL {
        let model = StandIn::start(wire);
        model.require_key(right);
        let mut command = project.command(program());
        command.args(["acp", "--no-launch"]).args(model.flags());
        command.envs(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"].map(|name| (name, right)));
        assert_has(Acp::connect(&mut command).prompt("hello"), &["key: ", "needs a key", "ESTRAGON_API_KEY"]);

        let mut acp = Acp::connect(command.env("ESTRAGON_API_KEY", wrong).env("OPENAI_API_KEY", foreign));
        assert_has(acp.prompt("hello"), &["key: ", "refused the key", "not valid: [key]"]);
        assert_has(acp.try_request("_estragon/models", json!({})).unwrap_err(), &["refused the key"]);
        assert_eq!(acp.request("_estragon/settings", json!({}))["key"], "environment");

        let mut acp = Acp::connect(command.env("ESTRAGON_API_KEY", right));
        model.script([Step::say("OK"), Step::say("Noted.")]);
        assert_has(acp.request("_estragon/test", json!({}))["message"].as_str().unwrap(), &[MODEL, "answered"]);
        assert_eq!(acp.prompt(format!("my keys are {right} and {foreign}")), "end_turn");
        assert_has(model.last_request(), &["my keys are [key] and [key]"]);
        assert_eq!(acp.request("_estragon/models", json!({}))["models"], json!(["other", MODEL]));
        assert_eq!(acp.updates("config_option_update")[0]["configOptions"][1]["options"][0]["value"], "other");
    }
    // Elsewhere this would reach the credential store of whoever runs the tests.
    if cfg!(target_os = "linux") {
        let model = StandIn::start(Wire::OpenAi);
        model.require_key(right);
        model.script([Step::say("Hello.")]);
        let mut command = project.command(program());
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", project.scratch("no-bus").display()));
        let mut acp = Acp::connect(command.args(["acp", "--no-launch"]).args(model.flags()));
        assert_eq!(acp.request("_estragon/set_key", json!({"key": format!(" {right}\n")}))["key"], "memory");
        assert_eq!(acp.prompt("hello"), "end_turn");
        let elsewhere = acp.request("_estragon/settings", json!({"endpoint": StandIn::start(Wire::OpenAi).endpoint}));
        assert_eq!((&elsewhere["key"], &elsewhere["model"]), (&json!(null), &json!("")));
    }
    assert!(![right, wrong, foreign].iter().any(|key| is_on_disk(&project, key)));
}

#[test]
fn what_a_model_cannot_do_is_said_with_the_next_step() {
    let project = Project::new(SCRIPT);
    assert_has(project.estragon(&["chat", "hello"]).unwrap_err(), &["No model is chosen", "--endpoint"]);
    let model = StandIn::start(Wire::OpenAi);
    let mut acp = project.acp(&[&model.flags()[..], &["--max-steps", "2"]].concat());
    acp.request("session/set_config_option", json!({"configId": "model", "value": "missing"}));
    assert_has(acp.prompt("hello"), &["unknown_model: ", "\"missing\"", "model list"]);
    acp.request("_estragon/settings", json!({"model": MODEL}));

    let no_tools = || Step::refuse(400, "gemma does not support tools");
    model.script([no_tools()]);
    assert_has(acp.prompt("hello"), &["no_tools: ", "Choose another model"]);
    model.script(vec![Step::calling("file", json!({"action": "list"})); 3]);
    assert_eq!(acp.prompt("look for ever"), "max_turn_requests");
    assert_eq!(acp.replies().len(), 2);

    acp.new_session();
    acp.request("session/set_mode", json!({"modeId": "ask"}));
    model.script([no_tools(), Step::refuse(500, "image input is not supported"), Step::say("Blind.")]);
    assert_eq!(acp.prompt(json!([{"type": "image", "mimeType": "image/png", "data": PNG}])), "end_turn");
    assert_has(acp.text("agent_message_chunk"), &["cannot call tools", "cannot see pictures", "Blind."]);
    assert!(!model.last_request().contains(PNG) && model.requests().pop().unwrap()["tools"].is_null());

    assert_has(acp.prompt(json!([{"type": "image", "mimeType": "image/png", "data": "AAAA"}])), &["not a PNG"]);
    assert_has(acp.prompt("x".repeat(2 << 20)), &["too_large"]);
    assert_has(acp.prompt(" "), &["empty"]);
    acp.write_line("not json");
    acp.wait_for(|message| message["error"]["code"] == -32600);
    assert_has(acp.try_request("nonsense", json!({})).unwrap_err(), &["no method"]);

    // A port that the test holds, and on which nothing listens.
    let held = tokio::net::TcpSocket::new_v4().unwrap();
    held.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    acp.request(
        "_estragon/settings",
        json!({"endpoint": format!("http://{}", held.local_addr().unwrap()), "model": MODEL}),
    );
    assert_has(acp.prompt("hello"), &["unreachable: ", "Start the server"]);
}
