//! An MCP client at the level of the protocol's lines, so that tests see what any client would.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Owned, PATIENCE, wait_until};

/// Who waits for which response.
type Waiting = HashMap<u64, Sender<Value>>;

/// Several threads may call at once.
pub struct Client {
    input: Mutex<ChildStdin>,
    /// Gone once the server's output has ended.
    waiting: Arc<Mutex<Option<Waiting>>>,
    /// What the server has sent unasked.
    pub notifications: Arc<Mutex<Vec<Value>>>,
    next_id: AtomicU64,
    server: Owned,
}

impl Client {
    /// Starts the server and shakes hands.
    pub fn connect(server: Command) -> Self {
        let client = Self::spawn(server);
        client.initialize("2025-11-25");
        client
    }

    pub fn spawn(mut server: Command) -> Self {
        let mut server = Owned(server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let output = BufReader::new(server.0.stdout.take().unwrap());
        let waiting = Arc::new(Mutex::new(Some(Waiting::new())));
        let shared = Arc::clone(&waiting);
        let notifications = Arc::<Mutex<Vec<Value>>>::default();
        let heard = Arc::clone(&notifications);
        std::thread::spawn(move || {
            for message in output.lines().map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok()) {
                heard.lock().unwrap().extend(message["id"].is_null().then(|| message.clone()));
                let waiter = message["id"].as_u64().and_then(|id| shared.lock().unwrap().as_mut()?.remove(&id));
                waiter.map(|waiter| waiter.send(message));
            }
            shared.lock().unwrap().take();
        });
        Self {
            input: Mutex::new(server.0.stdin.take().unwrap()),
            waiting,
            notifications,
            next_id: AtomicU64::new(1),
            server,
        }
    }

    pub fn initialize(&self, revision: &str) -> Value {
        let client = json!({"name": "test", "version": "1"});
        let result =
            self.request("initialize", json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client}));
        self.write_line(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string());
        result
    }

    pub fn write_line(&self, line: &str) {
        self.input.lock().unwrap().write_all(format!("{line}\n").as_bytes()).expect("the server reads");
    }

    /// Sends a request without waiting for its response.
    pub fn send(&self, method: &str, params: Value) -> Receiver<Value> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, response) = mpsc::channel();
        self.waiting.lock().unwrap().as_mut().expect("the server is running").insert(id, sender);
        self.write_line(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string());
        response
    }

    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        let mut response = self.send(method, params).recv_timeout(PATIENCE).expect("the server answers");
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    pub fn tools(&self) -> Vec<Value> {
        serde_json::from_value(self.request("tools/list", json!({}))["tools"].take()).unwrap()
    }

    /// The reply's text, or the error's.
    pub fn try_call(&self, tool: &str, arguments: Value) -> Result<String, String> {
        text_of(&self.request("tools/call", json!({"name": tool, "arguments": arguments})))
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> String {
        match self.try_call(tool, arguments.clone()) {
            Ok(text) => text,
            Err(error) => panic!("{tool} {:.2000}\nfailed: {error}", arguments.to_string()),
        }
    }

    #[track_caller]
    pub fn fails(&self, tool: &str, arguments: Value) -> String {
        match self.try_call(tool, arguments.clone()) {
            Ok(text) => panic!("{tool} {:.2000}\nshould have failed: {text}", arguments.to_string()),
            Err(error) => error,
        }
    }

    /// A batch of a list of ops, or of one op.
    #[track_caller]
    pub fn edit(&self, ops: Value) -> String {
        self.call("edit", json!({"ops": if ops.is_array() { ops } else { json!([ops]) }}))
    }

    /// `view capture`
    #[track_caller]
    pub fn capture(&self, mut arguments: Value) -> (String, image::RgbImage) {
        arguments["action"] = "capture".into();
        self.picture("view", arguments)
    }

    /// The reply of any call that gives a picture.
    #[track_caller]
    pub fn picture(&self, tool: &str, arguments: Value) -> (String, image::RgbImage) {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = text_of(&result).expect("the capture succeeds");
        let picture = &result["content"][1];
        let format = picture["mimeType"].as_str().and_then(image::ImageFormat::from_mime_type).expect("a picture");
        let bytes = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
        (text, image::load_from_memory_with_format(&bytes, format).unwrap().into_rgb8())
    }

    pub fn pid(&self) -> u32 {
        self.server.0.id()
    }

    /// Closes the server's input, with no signal, and waits for it to end.
    pub fn hang_up(self) -> ExitStatus {
        let Self { input, mut server, .. } = self;
        drop(input);
        wait_until("the server ends", || server.0.try_wait().unwrap().is_some());
        server.0.wait().unwrap()
    }
}

fn text_of(result: &Value) -> Result<String, String> {
    let text = result["content"][0]["text"].as_str().expect("a result starts with text").to_owned();
    if result["isError"] == true { Err(text) } else { Ok(text) }
}
