//! `estragon mcp --http`.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;

use link::Endpoint;
use serde_json::{Value, json};

use crate::harness::http::{self, post, request, start};
use crate::harness::{EMPTY_SCENE, Project, wait_until};

fn initialize() -> Value {
    let client = json!({"name": "test", "version": "1"});
    request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))
}

#[test]
fn both_eras_are_served_over_http() {
    let project = Project::new(EMPTY_SCENE);
    let server = start(&project, 0).unwrap();
    let call = json!({"name": "file", "arguments": {"action": "list"}});

    let greeting = post(&server.endpoint, &[], &initialize());
    let session = greeting.lines().find_map(|line| line.strip_prefix("mcp-session-id: ")).expect(&greeting);
    let headers = [("Mcp-Session-Id", session), ("MCP-Protocol-Version", "2025-11-25")];
    post(&server.endpoint, &headers, &json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    assert!(post(&server.endpoint, &headers, &request("tools/call", call)).contains("main.tscn"));

    // Larger than the library's own limit on a body.
    let large = json!({"action": "list", "task_progress": "x".repeat(5 << 20)});
    assert!(http::call(&server.endpoint, "file", large).contains("main.tscn"));
}

#[test]
fn http_needs_the_token_and_a_local_host_and_origin() {
    let project = Project::new(&[]);
    let server = start(&project, 0).unwrap();
    let almost = format!("{}0", server.endpoint.authorization());
    for (header, value, status) in [
        ("Authorization", "", "401"),
        ("Authorization", "Bearer ", "401"),
        ("Authorization", almost.as_str(), "401"),
        ("Host", "rebound.example", "403"),
        ("Origin", "https://page.example", "403"),
        ("Origin", "http://localhost.example", "403"),
        ("Origin", "null", "403"),
        ("Origin", "http://localhost:6274", "200"),
    ] {
        let response = post(&server.endpoint, &[(header, value)], &initialize());
        assert_eq!(response.split(' ').nth(1), Some(status), "{header}: {value}\n{response}");
    }

    let second = start(&project, 0).unwrap();
    assert_eq!(second.endpoint.authorization(), server.endpoint.authorization());
    assert_ne!(Endpoint::new(&Project::new(&[]).home(), 1).unwrap().authorization(), second.endpoint.authorization());
}

#[test]
fn a_port_in_use_is_a_clear_error() {
    let project = Project::new(&[]);
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = holder.local_addr().unwrap().port();
    let error = start(&project, port).unwrap_err().to_string();
    assert!(error.starts_with(&format!("exists: port {port} is in use")), "{error}");
}

#[test]
fn an_attached_server_ends_with_the_program_that_started_it() {
    let project = Project::new(&[]);
    let mut command = project.mcp(&["--http", "--attached", "--port", "0"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(post(&serde_json::from_str(&line).unwrap(), &[], &initialize()).contains("estragon"));
    drop(server.stdin.take());
    wait_until("the server ends", || server.try_wait().unwrap().is_some());
    assert!(server.wait().unwrap().success());
}
