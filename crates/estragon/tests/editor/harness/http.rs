//! An MCP client over HTTP, at the level of its bytes.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;

use link::{Endpoint, HttpServer};
use serde_json::{Value, json};

use super::{Project, program};

pub fn start(project: &Project, port: u16) -> std::io::Result<HttpServer> {
    HttpServer::start(Path::new(&program()), &project.home(), project.root(), port)
}

fn address(endpoint: &Endpoint) -> &str {
    endpoint.url.split('/').nth(2).unwrap()
}

/// The whole response. `changes` replace the headers of a good request, and an empty one removes its header.
pub fn post(endpoint: &Endpoint, changes: &[(&str, &str)], body: &Value) -> String {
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

pub fn request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

/// The whole response to a call in the stateless revision.
pub fn call(endpoint: &Endpoint, tool: &str, arguments: Value) -> String {
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    let headers = [("MCP-Protocol-Version", "2026-07-28"), ("Mcp-Method", "tools/call"), ("Mcp-Name", tool)];
    post(endpoint, &headers, &request("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta})))
}
