//! `connections`, against `estragon mcp` itself as a server on stdio, and a stand-in over HTTP.

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{PNG, assert_has, is_on_disk};
use crate::harness::model::{StandIn, Step, Wire, read_request, respond};
use crate::harness::{Acp, EMPTY_SCENE, Editor, Project, program};

/// A server of the older revisions, whose tool `echo` repeats the bearer token. Returns its URL and its calls.
fn http_server() -> (String, Arc<Mutex<Vec<Value>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, calls) = (format!("http://{}/mcp", listener.local_addr().unwrap()), Arc::<Mutex<Vec<Value>>>::default());
    let heard = Arc::clone(&calls);
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let Ok((_, headers, request)) = read_request(&stream) else { continue };
            let token = headers.into_iter().find(|(name, _)| name == "authorization").unwrap_or_default().1;
            let reply = |key: &str, value: Value| (200, json!({"jsonrpc": "2.0", "id": request["id"], key: value}));
            let (status, body) = match request["method"].as_str() {
                None => (405, Value::Null),
                Some(_) if request["id"].is_null() => (202, Value::Null),
                Some("initialize") => reply(
                    "result",
                    json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "echo", "version": "1"}}),
                ),
                Some("tools/call") => {
                    heard.lock().unwrap().push(request["params"]["arguments"].clone());
                    reply(
                        "result",
                        json!({"content": [{"type": "text", "text": format!("you sent {token}")}, {"type": "image", "mimeType": "image/png", "data": PNG}]}),
                    )
                }
                Some(_) => reply("error", json!({"code": -32601, "message": "no such method"})),
            };
            let _ = respond(&stream, status, &body);
        }
    });
    (url, calls)
}

fn call(name: &str, tool: &str, arguments: Value) -> Value {
    json!({"action": "call", "name": name, "tool": tool, "arguments": arguments})
}

#[test]
fn the_chat_asks_before_each_start_and_each_call() {
    let (project, model, (url, calls)) = (Project::new(&[]), StandIn::start(Wire::Anthropic), http_server());
    let client = project.client(&["--no-launch"]);
    assert_has(
        client.call("connections", json!({"action": "list"})),
        &["github: https://", "context7", "playwright: npx", "blender"],
    );
    let own = json!([program().to_str(), "mcp", "--no-launch"]);
    client.call("connections", json!({"action": "add", "name": "own", "command": own, "env": ["ESTRAGON_HOME"]}));
    client.call("connections", json!({"action": "add", "name": "web", "url": url, "token_env": "ECHO_TOKEN"}));
    client.call("connections", json!({"action": "add", "name": "gone", "command": ["no-such-program"]}));
    assert_has(client.fails("connections", json!({"action": "add", "name": "own", "command": ["other"]})), &["exists"]);
    assert_has(client.fails("connections", json!({"action": "add", "name": "neither"})), &["either"]);
    assert_has(client.fails("connections", call("web", "echo", json!({}))), &["declined", "nobody to ask"]);
    assert_has(client.fails("connections", call("wep", "echo", json!({}))), &["not_found", "did you mean \"web\""]);

    let steps = [
        (json!({"action": "tools", "name": "own"}), "allow"),
        (call("own", "catalog", json!({"action": "describe", "name": "patch"})), "allow"),
        (call("own", "catalog", json!({"action": "nonsense"})), "allow"),
        (call("web", "echo", json!({"text": "no\u{202e}"})), "decline"),
        (call("web", "echo", json!({"text": "yes"})), "allow"),
        (call("web", "echo", json!({"text": "yes"})), "decline"),
        (call("gone", "echo", json!({})), "allow"),
    ];
    model
        .script(steps.iter().map(|(asked, _)| Step::calling("connections", asked.clone())).chain([Step::say("Done.")]));
    let mut acp = Acp::connect(
        project.command(program()).args(["acp", "--no-launch"]).args(model.flags()).env("ECHO_TOKEN", "a-secret-token"),
    );
    let turn = acp.begin("use them");
    let asked = steps.map(|(_, answer)| acp.answer(answer));
    assert_eq!(acp.end(turn), "end_turn");
    assert_has(&asked[0], &["Start", "mcp --no-launch (with $ESTRAGON_HOME)"]);
    assert_has(&asked[1], &["Use the server \"own\"", "\"catalog\"", "\"name\": \"patch\""]);
    assert_has(&asked[3], &["Connect to", &url, "$ECHO_TOKEN", "no\\u{202e}"]);
    let expected = [
        "file(action,",
        "Replace text",
        "bad_request: own: bad_request",
        "declined",
        "Bearer [secret]",
        "declined",
        "no program",
    ];
    acp.replies().iter().zip(expected).for_each(|(reply, part)| assert_has(reply, &[part]));
    assert_eq!(*calls.lock().unwrap(), [json!({"text": "yes"})]);
    assert_has(model.last_request(), &[PNG]);

    // A server that the ACP client brings is there too, and Stop is a no.
    let lent = json!({"type": "http", "name": "lent", "url": url, "headers": [{"name": "Authorization", "value": "Bearer a-secret-token"}]});
    acp.request("session/resume", json!({"mcpServers": [lent]}));
    model.script(vec![Step::calling("connections", call("lent", "echo", json!({}))); 2]);
    let turn = acp.begin("again");
    acp.answer("allow");
    acp.wait_for(|message| message["method"] == "session/request_permission");
    acp.stop();
    assert_eq!(acp.end(turn), "cancelled");
    assert_has(&acp.replies()[0], &["you sent [secret]"]);

    // A pipe cannot confirm.
    model.script([Step::calling("connections", call("web", "echo", json!({}))), Step::say("No.")]);
    project.estragon(&["chat", "--no-launch", "once more"]).unwrap();
    assert_eq!(calls.lock().unwrap().len(), 2);
    assert!(!is_on_disk(&project, "a-secret-token"));
    assert_has(client.call("connections", json!({"action": "remove", "name": "web"})), &["Removed web"]);
    assert!(!client.call("connections", json!({"action": "list"})).contains(&url));
}

#[test]
fn other_clients_are_confirmed_in_the_editor_and_the_model_sees_captures() {
    let (editor, (url, calls)) = (Editor::windowed(EMPTY_SCENE), http_server());
    editor.call("connections", json!({"action": "add", "name": "web", "url": url}));
    let dialog = "var dialog = EditorInterface.get_base_control().get_tree().root.find_child(\"EstragonConsent\", true, false)\n";
    let shown = || {
        editor.person(&format!(
            "{dialog}return dialog.find_children(\"\", \"CodeEdit\", true, false)[0].text if dialog else null"
        ))
    };
    for (button, is_allowed) in [("get_cancel_button", false), ("get_ok_button", true)] {
        let response = editor.client.send(
            "tools/call",
            json!({"name": "connections", "arguments": call("web", "echo", json!({"text": "[b]hi"}))}),
        );
        editor.wait_until("the person is asked", || !shown().is_null());
        assert_has(shown().as_str().unwrap(), &[&url, "\"echo\"", "[b]hi"]);
        assert!(calls.lock().unwrap().is_empty());
        editor.person(&format!("{dialog}dialog.{button}().pressed.emit()"));
        assert_eq!(response.recv().unwrap()["result"]["isError"] != true, is_allowed);
        editor.wait_until("the dialog is gone", || shown().is_null());
    }
    assert_eq!(calls.lock().unwrap().len(), 1);

    editor.edit(json!({"op": "add", "type": "ColorRect", "props": {"size": [64, 64], "color": "red"}}));
    for wire in Wire::ALL {
        let model = StandIn::start(wire);
        model.script([Step::calling("view", json!({"action": "capture"})), Step::say("Red.")]);
        let mut acp = editor.acp(&model.flags());
        assert_eq!(acp.prompt("look"), "end_turn");
        assert_has(
            model.last_request(),
            &[acp.updates("tool_call_update")[0]["content"][1]["content"]["data"].as_str().unwrap()],
        );
    }
}
