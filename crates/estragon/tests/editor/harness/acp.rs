//! An ACP client at the level of the protocol's lines.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::{Owned, PATIENCE, Project, program};

/// Dropping it ends the agent as a crash would.
pub struct Acp {
    /// First, so that it is killed before its input closes.
    _agent: Owned,
    input: ChildStdin,
    output: Receiver<Value>,
    requests: u64,
    pub session: String,
    /// All that the agent has sent since the latest prompt.
    pub heard: Vec<Value>,
}

impl Project {
    /// `estragon acp --no-launch` with `flags`, and a new session.
    pub fn acp(&self, flags: &[&str]) -> Acp {
        Acp::connect(self.command(program()).args(["acp", "--no-launch"]).args(flags))
    }
}

impl Acp {
    pub fn connect(command: &mut Command) -> Self {
        let mut agent = Owned(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
        let (lines, (sender, output)) = (BufReader::new(agent.0.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let input = agent.0.stdin.take().unwrap();
        let mut acp = Self { input, output, requests: 0, session: String::new(), heard: Vec::new(), _agent: agent };
        acp.request("initialize", json!({"protocolVersion": 1, "clientCapabilities": {"_meta": {"estragon": {}}}}));
        acp.new_session();
        acp
    }

    pub fn new_session(&mut self) {
        self.session = self.request("session/new", json!({"mcpServers": []}))["sessionId"].as_str().unwrap().into();
    }

    pub fn write_line(&mut self, line: impl std::fmt::Display) {
        self.input.write_all(format!("{line}\n").as_bytes()).expect("the agent reads");
    }

    /// Adds the session's id unless `params` has one, and returns the request's.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        self.requests += 1;
        params.as_object_mut().unwrap().entry("sessionId").or_insert(self.session.clone().into());
        self.write_line(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}));
        self.requests
    }

    /// The first message since the latest prompt that `fits`.
    #[track_caller]
    pub fn wait_for(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        let mut found = self.heard.iter().find(|message| fits(message)).cloned();
        while found.is_none() {
            let Ok(message) = self.output.recv_timeout(PATIENCE) else {
                panic!("the agent sent only {:#?}", self.heard)
            };
            found = fits(&message).then(|| message.clone());
            self.heard.push(message);
        }
        found.unwrap()
    }

    /// The result, or the error as `reason: message`.
    #[track_caller]
    pub fn response(&mut self, id: u64) -> Result<Value, String> {
        let response = self.wait_for(|message| message["id"] == id);
        let text = |place: &str| response.pointer(place).and_then(Value::as_str).unwrap_or_default();
        response
            .get("result")
            .cloned()
            .ok_or_else(|| format!("{}: {}", text("/error/data/reason"), text("/error/message")))
    }

    #[track_caller]
    pub fn try_request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        let id = self.send(method, params);
        self.response(id)
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.try_request(method, params).expect(method)
    }

    /// Starts a turn with a text, or with a list of content blocks.
    pub fn begin(&mut self, prompt: impl Into<Value>) -> u64 {
        let prompt = prompt.into();
        self.heard.clear();
        self.send(
            "session/prompt",
            json!({"prompt": if prompt.is_string() { json!([{"type": "text", "text": prompt}]) } else { prompt }}),
        )
    }

    /// Why the turn ended, or its error.
    #[track_caller]
    pub fn end(&mut self, turn: u64) -> String {
        self.response(turn).map_or_else(|error| error, |result| result["stopReason"].as_str().unwrap().into())
    }

    #[track_caller]
    pub fn prompt(&mut self, prompt: impl Into<Value>) -> String {
        let turn = self.begin(prompt);
        self.end(turn)
    }

    pub fn stop(&mut self) {
        self.write_line(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": self.session}}));
    }

    /// Answers the next request for permission with this option, and returns what it showed.
    #[track_caller]
    pub fn answer(&mut self, option: &str) -> String {
        let asked = self.wait_for(|message| message["method"] == "session/request_permission");
        self.heard.retain(|message| *message != asked);
        let result = json!({"outcome": {"outcome": "selected", "optionId": option}});
        self.write_line(json!({"jsonrpc": "2.0", "id": asked["id"], "result": result}));
        asked["params"]["toolCall"]["content"][0]["content"]["text"].as_str().unwrap().into()
    }

    /// The session updates of one kind that were heard.
    pub fn updates(&self, kind: &str) -> Vec<Value> {
        let updates = self.heard.iter().map(|message| &message["params"]["update"]);
        updates.filter(|update| update["sessionUpdate"] == kind).cloned().collect()
    }

    /// The chunks of one kind, joined.
    pub fn text(&self, kind: &str) -> String {
        self.updates(kind).iter().filter_map(|update| update["content"]["text"].as_str()).collect()
    }

    /// The text of each call's reply.
    pub fn replies(&self) -> Vec<String> {
        let text = |update: &Value| update["content"][0]["content"]["text"].as_str().unwrap().to_owned();
        self.updates("tool_call_update").iter().map(text).collect()
    }
}
