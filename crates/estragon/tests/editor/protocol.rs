//! MCP itself: both eras of the protocol, and a tool list that every client accepts.

use serde_json::{Value, json};

use crate::harness::{Client, EMPTY_SCENE, Project};

#[test]
fn every_revision_with_a_handshake_is_served() {
    let project = Project::new(EMPTY_SCENE);
    for revision in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let client = Client::spawn(project.mcp(&[]));
        let greeting = client.initialize(revision);
        assert_eq!(greeting["protocolVersion"], revision);
        assert!((1..2000).contains(&greeting["instructions"].as_str().unwrap().len()));
        assert_eq!(client.tools().len(), catalog::TOOLS.len());
        assert!(client.call("file", json!({"action": "list"})).contains("main.tscn"));
    }
}

#[test]
fn the_stateless_revision_is_served() {
    let project = Project::new(EMPTY_SCENE);
    let client = Client::spawn(project.mcp(&[]));
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let discovered = client.request("server/discover", json!({"_meta": meta}));
    assert!(discovered["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));
    assert_eq!(discovered["instructions"], catalog::listing::INSTRUCTIONS);
    assert_eq!(client.request("tools/list", json!({"_meta": meta}))["tools"][0]["name"], "catalog");
    let result = client.request("tools/call", json!({"name": "file", "arguments": {"action": "list"}, "_meta": meta}));
    assert!(result["content"][0]["text"].as_str().unwrap().contains("main.tscn"));
    assert!(result.get("structuredContent").is_none());
}

#[test]
fn the_tool_list_keeps_to_what_every_client_accepts() {
    let project = Project::new(&[]);
    for flags in
        [&[][..], &["--objects-as-text"], &["--toolsets", "file"], &["--toolsets", "file", "--objects-as-text"]]
    {
        let tools = project.client(flags).tools();
        let bytes = |value: &Value| value.to_string().len();
        println!(
            "{flags:?}: {:?}",
            tools.iter().map(|tool| format!("{} {}", tool["name"], bytes(tool))).collect::<Vec<_>>()
        );
        assert!(tools.len() < 40 && bytes(&json!(tools)) <= 12 * 1024);
        for tool in &tools {
            let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
            assert!(bytes(tool) <= 4 * 1024 && bytes(schema) < 4000, "{name} has {} bytes", bytes(tool));
            assert!((1..1024).contains(&tool["description"].as_str().unwrap().chars().count()), "{name}");
            assert!(schema["type"] == "object" && schema["properties"].is_object(), "{name}");
            check_schema(name, schema, flags.contains(&"--objects-as-text"));
            for hint in ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"] {
                assert!(tool["annotations"][hint].is_boolean(), "{name} has no {hint}");
            }
            let writes = !["catalog", "inspect", "file", "view"].contains(&name);
            assert_eq!(tool["annotations"]["readOnlyHint"], !writes, "{name}");
        }
    }
}

/// Allowing only these keywords rules out `$ref`, `$defs`, `$schema`, unions, tuples, `const` and
/// `additionalProperties`.
fn check_schema(place: &str, schema: &Value, objects_as_text: bool) {
    let keywords = schema.as_object().unwrap_or_else(|| panic!("{place} is not an object"));
    for keyword in keywords.keys() {
        let allowed = ["type", "description", "enum", "items", "properties", "required"];
        assert!(allowed.contains(&keyword.as_str()), "{place} has {keyword}");
    }
    let kind = schema["type"].as_str().unwrap_or_else(|| panic!("{place} has not exactly one type"));
    if let Some(choices) = schema["enum"].as_array() {
        assert!(kind == "string" && choices.iter().all(Value::is_string), "{place}");
    }
    if kind == "array" {
        check_schema(&format!("{place}[]"), &schema["items"], objects_as_text);
    }
    assert!(!(objects_as_text && kind == "object" && schema["properties"].is_null()), "{place} is free-form");
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        assert!(!name.starts_with('$'), "{place}.{name}");
        check_schema(&format!("{place}.{name}"), property, objects_as_text);
    }
    for name in schema["required"].as_array().into_iter().flatten() {
        assert!(schema["properties"].get(name.as_str().unwrap()).is_some(), "{place} requires the undeclared {name}");
    }
}

#[test]
fn invoke_reaches_the_tools_that_toolsets_hides() {
    let project = Project::new(EMPTY_SCENE);
    let client = project.client(&["--toolsets", "edit,catalog"]);
    let tools = client.tools();
    assert_eq!(tools.iter().map(|tool| &tool["name"]).collect::<Vec<_>>(), ["catalog", "edit", "invoke"]);
    assert_eq!(
        tools[2]["inputSchema"]["properties"]["tool"]["enum"].as_array().unwrap().len(),
        catalog::TOOLS.len() - 2
    );

    for arguments in [json!({"action": "list"}), json!(r#"{"action": "list"}"#)] {
        assert!(client.call("invoke", json!({"tool": "file", "arguments": arguments})).contains("main.tscn"));
    }
    assert!(client.fails("invoke", json!({})).starts_with("bad_request: invoke needs \"tool\""));
    assert!(client.fails("invoke", json!({"tool": "invoke"})).starts_with("bad_request: no tool \"invoke\""));
    assert!(project.estragon(&["mcp", "--toolsets", "edti"]).unwrap_err().contains("did you mean \"edit\"?"));
}

#[test]
fn bad_input_gets_an_error_result_and_the_server_goes_on() {
    let project = Project::new(EMPTY_SCENE);
    let client = project.client(&[]);
    client.write_line("{ not JSON");
    let unknown = client.send("tools/call", json!({"name": "inspcet"})).recv().unwrap()["error"].take();
    assert_eq!(unknown["code"], -32602);
    assert!(unknown["message"].as_str().unwrap().ends_with("did you mean \"inspect\"?"));
    assert!(client.fails("inspect", json!({})).starts_with("bad_request: \"action\" is missing"));
    let huge = json!({"ops": [{"op": "write", "path": "res://a.txt", "text": "x".repeat(33 << 20)}]});
    assert!(client.fails("edit", huge).starts_with("too_large: a call holds at most 32 MB"));
    assert!(client.call("catalog", json!({"action": "describe", "name": "connect"})).starts_with("op connect:"));
    assert_eq!(project.logs(), "", "no editor was started");
}

#[test]
fn prompts_are_listed_and_filled() {
    let project = Project::new(&[]);
    let client = project.client(&[]);
    assert_eq!(client.request("prompts/list", json!({}))["prompts"][0]["title"], "Playtest this scene");
    let text = |arguments: Value| {
        let got = client.request("prompts/get", json!({"name": "playtest", "arguments": arguments}));
        got["messages"][0]["content"]["text"].as_str().unwrap().to_owned()
    };
    assert!(text(json!({})).starts_with("Playtest the open scene in"));
    assert!(text(json!({"scene": "res://{focus}.tscn"})).starts_with("Playtest res://{focus}.tscn in"));
    let error = client.send("prompts/get", json!({"name": "playtset"})).recv().unwrap()["error"].take();
    assert_eq!(error["code"], -32602);
    assert!(error["message"].as_str().unwrap().ends_with("did you mean \"playtest\"?"));
}
