//! Script analysis by this editor's own language server, the one route to warnings and to every syntax error that
//! neither compiles a script nor prints anything.
//!
//! The server answers only over TCP, and its port may belong to another editor. So the work is registered in this
//! process as a method with a unique name, and only that name is sent. No other server can answer to it.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use catalog::{Result, error};
use godot::classes::notify::NodeNotification;
use godot::classes::{EditorSettings, Engine};
use godot::prelude::*;
use serde_json::{Value, json};

use super::internals::{gone, of_class};
use crate::session::state;

const HOST: &str = "network/language_server/remote_host";
const PORT: &str = "network/language_server/remote_port";
const SETTINGS_CHANGED: i32 = 10000;
const GREETING_PATIENCE: Duration = Duration::from_secs(1);
const ANALYSIS_PATIENCE: Duration = Duration::from_secs(20);

static METHOD: LazyLock<String> = LazyLock::new(|| {
    format!("estragon/{}-{}", std::process::id(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos())
});

pub struct Diagnostic {
    pub line: usize,
    pub is_error: bool,
    pub message: String,
}

#[derive(Default)]
struct Server {
    line: Option<Line>,
    /// Another program had the port before this editor could take it.
    was_taken: bool,
}

struct Line {
    stream: TcpStream,
    node: Gd<Node>,
    protocol: Gd<Object>,
}

pub fn start() {
    // The server starts in a later frame, unless this library was loaded into a running editor.
    let was_taken = Engine::singleton().get_process_frames() == 0 && TcpListener::bind(usual_address()).is_err();
    state(|server: &mut Server| server.was_taken = was_taken);
}

/// What is wrong with `text` as the script at `path`. It loads what the script preloads.
pub fn analyse(path: &str, text: &str) -> Result<Vec<Diagnostic>> {
    // The server restarts when its settings change.
    let kept = state(|server: &mut Server| server.line.take());
    let (line, answer) = match kept.and_then(|mut line| line.analyse(path, text).ok().map(|answer| (line, answer))) {
        Some(answered) => answered,
        None => {
            let mut line = connect()?;
            let answer = line.analyse(path, text).map_err(|cause| unreachable_server(&cause))?;
            (line, answer)
        }
    };
    state(|server: &mut Server| server.line = Some(line));
    let read = |found: &Value| Diagnostic {
        line: found["range"]["start"]["line"].as_u64().unwrap_or_default() as usize + 1,
        is_error: found["severity"] == 1,
        message: found["message"].as_str().unwrap_or_default().into(),
    };
    Ok(answer["params"]["diagnostics"].as_array().into_iter().flatten().map(read).collect())
}

fn unreachable_server(cause: &io::Error) -> catalog::Error {
    error!(Internal, "Godot's language server does not answer ({cause}); restart the editor")
}

fn settings() -> Gd<EditorSettings> {
    super::editor().get_editor_settings().expect("every editor has them")
}

fn port_on_command_line() -> Option<u16> {
    let arguments: Vec<_> = std::env::args_os().collect();
    arguments.windows(2).rfind(|pair| pair[0] == "--lsp-port")?[1].to_str()?.parse().ok()
}

fn usual_address() -> SocketAddr {
    let host = settings().get(HOST).to_string().parse().ok().filter(|host: &IpAddr| !host.is_unspecified());
    let port = port_on_command_line().or_else(|| settings().get(PORT).try_to().ok());
    SocketAddr::new(host.unwrap_or(Ipv4Addr::LOCALHOST.into()), port.unwrap_or(6005))
}

fn connect() -> Result<Line> {
    const SINGLETON: &str = "GDScriptLanguageProtocol";
    let mut node: Gd<Node> = of_class("GDScriptLanguageServer")?;
    let protocol = Engine::singleton().get_singleton(SINGLETON).filter(|protocol| protocol.has_method("set_method"));
    let protocol = protocol.ok_or_else(|| gone(SINGLETON))?;
    node.notify(NodeNotification::INTERNAL_PROCESS);
    let was_taken = state(|server: &mut Server| std::mem::take(&mut server.was_taken));
    if !was_taken && let Ok(line) = Line::open(usual_address(), &node, &protocol) {
        return Ok(line);
    }
    let moved = restart_elsewhere(&mut node).and_then(|address| Line::open(address, &node, &protocol));
    moved.map_err(|cause| unreachable_server(&cause))
}

/// Starts a server that could not listen on a free loopback address. The person's settings stay as they were.
fn restart_elsewhere(node: &mut Gd<Node>) -> io::Result<SocketAddr> {
    // A port from the command line cannot be changed, but the host can.
    let port = port_on_command_line().unwrap_or(0);
    let hosts = (1..10).map(|last| Ipv4Addr::new(127, 0, 0, last).into()).chain([Ipv6Addr::LOCALHOST.into()]);
    let candidates: Vec<_> = hosts.map(|host| SocketAddr::new(host, port)).collect();
    let address = TcpListener::bind(&candidates[..])?.local_addr()?;
    let mut settings = settings();
    let usual = [HOST, PORT].map(|name| (name, settings.get(name)));
    settings.set(HOST, &address.ip().to_string().to_variant());
    settings.set(PORT, &address.port().to_variant());
    node.call("notification", vslice![SETTINGS_CHANGED]);
    usual.iter().for_each(|(name, value)| settings.set(*name, value));
    Ok(address)
}

impl Line {
    fn open(address: SocketAddr, node: &Gd<Node>, protocol: &Gd<Object>) -> io::Result<Self> {
        let stream = TcpStream::connect_timeout(&address, GREETING_PATIENCE)?;
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        let mut line = Self { stream, node: node.clone(), protocol: protocol.clone() };
        let answer = line.exchange("", json!({"jsonrpc": "2.0", "id": 1, "method": *METHOD}), GREETING_PATIENCE)?;
        if answer["result"].is_string() { Ok(line) } else { Err(ErrorKind::AddrInUse.into()) }
    }

    fn analyse(&mut self, path: &str, text: &str) -> io::Result<Value> {
        let uri = self.protocol.call("get_workspace", &[]).call("get_file_uri", vslice![path]).to_string();
        let document = json!({"uri": uri, "languageId": "gdscript", "version": 1, "text": text});
        let work = json!([
            {"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": document}},
            {"jsonrpc": "2.0", "method": "textDocument/didClose", "params": {"textDocument": {"uri": uri}}},
        ]);
        // With an id there would be a second message, which TCP holds back for 40 ms.
        self.exchange(&work.to_string(), json!({"jsonrpc": "2.0", "method": *METHOD}), ANALYSIS_PATIENCE)
    }

    /// Has the server do `work` as if this connection had sent it, and returns what it sends for that.
    fn exchange(&mut self, work: &str, trigger: Value, patience: Duration) -> io::Result<Value> {
        let method = self.protocol.callable("process_string").bind(vslice![work]);
        self.protocol.call("set_method", vslice![METHOD.as_str(), method]);
        let trigger = trigger.to_string();
        self.stream.write_all(format!("Content-Length: {}\r\n\r\n{trigger}", trigger.len()).as_bytes())?;
        let (began, mut received) = (Instant::now(), Vec::new());
        loop {
            // The server's turn, without waiting for a frame.
            self.node.notify(NodeNotification::INTERNAL_PROCESS);
            match self.stream.read_to_end(&mut received) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
                Err(cause) => return Err(cause),
                Ok(_) => return Err(ErrorKind::UnexpectedEof.into()),
            }
            while let Some(message) = take_message(&mut received) {
                if message["id"] == 1 || message["method"] == "textDocument/publishDiagnostics" {
                    return Ok(message);
                }
            }
            if began.elapsed() > patience {
                return Err(ErrorKind::TimedOut.into());
            }
            std::thread::sleep(Duration::from_micros(100));
        }
    }
}

fn take_message(received: &mut Vec<u8>) -> Option<Value> {
    let body = received.windows(4).position(|bytes| bytes == b"\r\n\r\n")? + 4;
    let length: usize = str::from_utf8(&received[..body]).ok()?.strip_prefix("Content-Length:")?.trim().parse().ok()?;
    let message = serde_json::from_slice(received.get(body..body.checked_add(length)?)?).unwrap_or_default();
    received.drain(..body + length);
    Some(message)
}
