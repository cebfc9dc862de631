//! A stand-in for a model's server, on loopback, in each wire format.
//!
//! ```ignore
//! let model = StandIn::start(Wire::Anthropic);
//! model.script([Step::think("Hm.").call("edit", batch), Step::say("Done.")]);
//! project.estragon(&[&["chat", "add a coin"], &model.flags()[..]].concat());
//! ```

mod wires;

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

/// The model that it has. The name ends like a level of thinking, which a library may be tempted to cut off.
pub const MODEL: &str = "stand-in-max";
/// What it counts for each answer: tokens read, those of them from the cache, and tokens written.
pub const TOKENS: (u64, u64, u64) = (120, 100, 7);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    OpenAi,
    Anthropic,
    Gemini,
}

impl Wire {
    pub const ALL: [Self; 3] = [Self::OpenAi, Self::Anthropic, Self::Gemini];

    pub fn name(self) -> &'static str {
        ["openai", "anthropic", "gemini"][self as usize]
    }
}

/// The reply to one request. Its text and thought are streamed word by word.
#[derive(Clone, Debug, Default)]
pub struct Step {
    thought: String,
    text: String,
    calls: Vec<(String, Value)>,
    refusal: Option<(u16, String)>,
    end: End,
    pause: Duration,
    is_held: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum End {
    #[default]
    Whole,
    OutOfTokens,
    Cut,
    Hang,
}

impl Step {
    pub fn say(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn think(thought: &str) -> Self {
        Self { thought: thought.into(), ..Self::default() }
    }

    pub fn calling(tool: &str, arguments: Value) -> Self {
        Self::default().call(tool, arguments)
    }

    /// An HTTP error, which asks for a retry at once.
    pub fn refuse(status: u16, message: &str) -> Self {
        Self { refusal: Some((status, message.into())), ..Self::default() }
    }

    pub fn and_say(self, text: &str) -> Self {
        Self { text: text.into(), ..self }
    }

    /// Arguments that are a string go out as they are, JSON or not.
    pub fn call(mut self, tool: &str, arguments: Value) -> Self {
        self.calls.push((tool.into(), arguments));
        self
    }

    /// The connection closes before the last event.
    pub fn cut(self) -> Self {
        Self { end: End::Cut, ..self }
    }

    /// The last event never comes.
    pub fn hang(self) -> Self {
        Self { end: End::Hang, ..self }
    }

    pub fn out_of_tokens(self) -> Self {
        Self { end: End::OutOfTokens, ..self }
    }

    /// It starts only after [`StandIn::release`].
    pub fn hold(self) -> Self {
        Self { is_held: true, ..self }
    }

    /// Waits this long before each event.
    pub fn paced(self, pause: Duration) -> Self {
        Self { pause, ..self }
    }
}

#[derive(Default)]
struct State {
    steps: VecDeque<Step>,
    requests: Vec<Value>,
    key: Option<String>,
    is_released: bool,
}

pub struct StandIn {
    pub wire: Wire,
    pub endpoint: String,
    state: Arc<Mutex<State>>,
}

impl StandIn {
    pub fn start(wire: Wire) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}/v1/", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = Arc::clone(&state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&shared);
                std::thread::spawn(move || serve(wire, &stream, &state));
            }
        });
        Self { wire, endpoint, state }
    }

    /// For `estragon chat` and `estragon acp`, which remember them for the project.
    pub fn flags(&self) -> [&str; 6] {
        ["--endpoint", &self.endpoint, "--api", self.wire.name(), "--model", MODEL]
    }

    /// The replies to the next requests, in place of any that are left.
    pub fn script(&self, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().unwrap().steps = steps.into_iter().collect();
    }

    pub fn release(&self) {
        self.state.lock().unwrap().is_released = true;
    }

    /// Any other key is refused, and quoted in the refusal.
    pub fn require_key(&self, key: &str) {
        self.state.lock().unwrap().key = Some(key.into());
    }

    /// The bodies of the requests that got a step.
    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The latest of them, as JSON text.
    pub fn last_request(&self) -> String {
        self.requests().last().expect("the model was asked").to_string()
    }
}

type Headers = Vec<(String, String)>;

/// A request's first line, its headers in lower case, and its JSON body.
pub fn read_request(stream: &TcpStream) -> io::Result<(String, Headers, Value)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let headers = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()));
    let headers: Vec<_> = headers.collect();
    let length =
        headers.iter().find(|(name, _)| name == "content-length").map_or(0, |(_, length)| length.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body)?;
    Ok((head.first().cloned().unwrap_or_default(), headers, serde_json::from_slice(&body).unwrap_or_default()))
}

pub fn respond(mut stream: &TcpStream, status: u16, body: &Value) -> io::Result<()> {
    let body = if body.is_null() { String::new() } else { body.to_string() };
    let headers = format!("content-type: application/json\r\ncontent-length: {}\r\nretry-after: 0", body.len());
    stream.write_all(format!("HTTP/1.1 {status} Stand-in\r\n{headers}\r\nconnection: close\r\n\r\n{body}").as_bytes())
}

fn serve(wire: Wire, mut stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let (line, headers, body) = read_request(stream)?;
    let refuse =
        |status: u16, message: &str| respond(stream, status, &json!({"error": {"code": status, "message": message}}));
    let header = ["authorization", "x-api-key", "x-goog-api-key"][wire as usize];
    let key = headers.iter().find(|(name, _)| name == header).map_or("", |(_, key)| key.trim_start_matches("Bearer "));
    if state.lock().unwrap().key.as_ref().is_some_and(|wanted| wanted != key) {
        return refuse(if wire == Wire::Gemini { 400 } else { 401 }, &format!("API key not valid: {key}"));
    }
    if line.starts_with("GET /v1/models ") {
        let (ids, names) = (
            [MODEL, "other"].map(|id| json!({"id": id})),
            [MODEL, "other"].map(|id| json!({"name": format!("models/{id}")})),
        );
        return respond(
            stream,
            200,
            &if wire == Wire::Gemini { json!({"models": names}) } else { json!({"data": ids}) },
        );
    }
    let path =
        ["chat/completions", "messages", &format!("models/{MODEL}:streamGenerateContent?alt=sse")].map(String::from);
    if !line.starts_with(&format!("POST /v1/{} ", path[wire as usize]))
        || (wire != Wire::Gemini && body["model"] != MODEL)
    {
        return refuse(404, "model not found");
    }
    if let Err(fault) = wires::check(wire, &body) {
        return refuse(400, &fault);
    }
    let (step, number) = {
        let mut state = state.lock().unwrap();
        state.requests.push(body);
        (
            state.steps.pop_front().unwrap_or_else(|| Step::refuse(400, "the stand-in's script has run out")),
            state.requests.len(),
        )
    };
    if step.is_held {
        super::wait_until("the step is released", || std::mem::take(&mut state.lock().unwrap().is_released));
    }
    if let Some((status, message)) = &step.refusal {
        return refuse(*status, message);
    }
    stream.set_nodelay(true)?;
    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
    let (content, ending) = wires::events(wire, &step, number);
    for event in content.into_iter().chain(ending.into_iter().filter(|_| !matches!(step.end, End::Cut | End::Hang))) {
        std::thread::sleep(step.pause);
        let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
        let data = event.as_str().map_or_else(|| event.to_string(), String::from);
        stream.write_all(format!("{name}data: {data}\n\n").as_bytes())?;
    }
    if step.end == End::Hang {
        stream.read_exact(&mut [0])?;
    }
    Ok(())
}
