//! `estragon mcp --http`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;

use link::{Endpoint, HttpServer};
use serde_json::{Value, json};

use crate::harness::{EMPTY_SCENE, Project, program, wait_until};

fn start(project: &Project, port: u16) -> std::io::Result<HttpServer> {
    HttpServer::start(Path::new(&program()), &project.home(), project.root(), port)
}

fn address(endpoint: &Endpoint) -> &str {
    endpoint.url.split('/').nth(2).unwrap()
}

/// The whole response. `changes` replace the headers of a good request, and an empty one removes its header.
fn post(endpoint: &Endpoint, changes: &[(&str, &str)], body: &Value) -> String {
    let (body, authorization) = (body.to_string(), endpoint.authorization());
    let usual = [
        ("Host", address(endpoint)),
        ("Authorization", &authorization),
        ("Content-Type", "application/json"),
        ("Accept", "application/json, text/event-stream"),
    ];
    let headers = usual.iter().filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name)).chain(changes);
    let headers: String =
        headers.filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut stream = TcpStream::connect(address(endpoint)).unwrap();
    let head = format!("POST /mcp HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
    stream.write_all((head + &body).as_bytes()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response
}

fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

fn initialize() -> Value {
    let client = json!({"name": "test", "version": "1"});
    request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}))
}

#[test]
fn both_eras_are_served_over_http() {
    let project = Project::new(EMPTY_SCENE);
    let server = start(&project, 0).unwrap();
    let mut call = json!({"name": "file", "arguments": {"action": "list"}});

    let greeting = post(&server.endpoint, &[], &initialize());
    let session = greeting.lines().find_map(|line| line.strip_prefix("mcp-session-id: ")).expect(&greeting);
    let headers = [("Mcp-Session-Id", session), ("MCP-Protocol-Version", "2025-11-25")];
    post(&server.endpoint, &headers, &json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    assert!(post(&server.endpoint, &headers, &request("tools/call", call.clone())).contains("main.tscn"));

    call["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let headers = [("MCP-Protocol-Version", "2026-07-28"), ("Mcp-Method", "tools/call"), ("Mcp-Name", "file")];
    assert!(post(&server.endpoint, &headers, &request("tools/call", call.clone())).contains("main.tscn"));
    // Larger than the library's own limit on a body.
    call["arguments"] = json!({"action": "list", "task_progress": "x".repeat(5 << 20)});
    assert!(post(&server.endpoint, &headers, &request("tools/call", call)).contains("main.tscn"));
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
