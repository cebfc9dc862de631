//! `estragon chat`: an ACP client for a terminal, with the agent in the same process.

mod commands;
mod screen;

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, Sender};

use agent::Agent;
use catalog::{Code, Error, Result, bail, error};
use serde_json::{Value, json};

use self::screen::Screen;
use crate::acp::Acp;

#[derive(clap::Args)]
#[command(after_help = commands::HELP)]
pub struct Chat {
    /// One prompt or /command. Without it, each line of standard input is one
    prompt: Option<String>,
    /// Go on with this conversation, or with the latest: --resume last
    #[arg(long, value_name = "ID")]
    resume: Option<String>,
    /// Send a file, a picture or a node (res://main.tscn#Player) with the first prompt
    #[arg(long, value_name = "PATH")]
    attach: Vec<String>,
    #[command(flatten)]
    assistant: Acp,
}

enum Event {
    Agent(Value),
    /// Nothing at the end of the input.
    Line(Option<String>),
    Interrupt,
}

struct Terminal {
    agent: Agent,
    events: Receiver<Event>,
    /// Asks the reading thread for a line. It reads none unasked, so that a key can be read without an echo.
    wants_line: Sender<()>,
    is_reading: bool,
    screen: Screen,
    session: String,
    attachments: Vec<Value>,
    requests: u64,
}

impl Chat {
    pub fn run(self) -> Result<()> {
        let attachments = self.attach.iter().map(|given| attachment(given)).collect::<Result<_>>()?;
        let (sender, events) = mpsc::channel();
        let wants_line = listen(sender.clone())?;
        let agent = self.assistant.start(move |message| drop(sender.send(Event::Agent(message))))?;
        let (screen, session) = (Screen::default(), String::new());
        let mut terminal =
            Terminal { agent, events, wants_line, is_reading: false, screen, session, attachments, requests: 0 };
        terminal
            .request("initialize", json!({"protocolVersion": 1, "clientCapabilities": {"_meta": {"estragon": {}}}}))?;
        terminal.open(self.resume.as_deref(), self.prompt.is_none())?;
        if let Some(prompt) = &self.prompt {
            return terminal.enter(prompt);
        }
        let is_typed = io::stdin().is_terminal();
        if is_typed {
            terminal.enter("/model")?;
            terminal.screen.aside("/help lists the commands. Ctrl+C stops a turn, and Ctrl+D leaves.");
        }
        while let Some(line) = terminal.read_line(if is_typed { "> " } else { "" }).filter(|line| line != "/quit") {
            match terminal.enter(&line) {
                Err(error) if is_typed => terminal.screen.aside(&error.message),
                outcome => outcome?,
            }
        }
        Ok(())
    }
}

impl Terminal {
    fn enter(&mut self, line: &str) -> Result<()> {
        let (word, rest) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        if word.is_empty() {
            return Ok(());
        }
        if let Some(command) = word.strip_prefix('/').filter(|name| name.chars().all(char::is_alphabetic)) {
            return self.command(command, rest.trim());
        }
        let blocks: Vec<_> =
            [json!({"type": "text", "text": line})].into_iter().chain(self.attachments.drain(..)).collect();
        let ended = self.request("session/prompt", json!({"prompt": blocks}));
        self.screen.end_turn();
        match ended?["stopReason"].as_str() {
            Some("end_turn") => Ok(()),
            Some("cancelled") => bail!(Declined, "Stopped. What was applied stays."),
            _ => bail!(Timeout, "The turn ended before the model was done."),
        }
    }

    /// Shows what the agent sends until it has answered.
    fn request(&mut self, method: &str, mut params: Value) -> Result<Value> {
        self.requests += 1;
        if params.get("sessionId").is_none() {
            params["sessionId"] = self.session.clone().into();
        }
        self.agent.send(json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}));
        loop {
            let mut message = match self.events.recv().map_err(|_| error!(Internal, "the assistant has ended"))? {
                Event::Agent(message) => message,
                Event::Interrupt if method != "session/prompt" => bail!(Declined, "Stopped."),
                Event::Interrupt => {
                    self.stop();
                    continue;
                }
                Event::Line(_) => {
                    self.is_reading = false;
                    continue;
                }
            };
            match message["method"].as_str() {
                Some("session/request_permission") => self.confirm(&message),
                Some(_) => self.screen.show(&message),
                None if message["id"] != self.requests => {}
                None if message["error"].is_null() => return Ok(message["result"].take()),
                None => {
                    let code =
                        serde_json::from_value(message["error"]["data"]["reason"].take()).unwrap_or(Code::BadRequest);
                    return Err(Error::new(
                        code,
                        screen::printable(message["error"]["message"].as_str().unwrap_or_default()),
                    ));
                }
            }
        }
    }

    fn stop(&self) {
        self.agent.send(json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": self.session}}));
    }

    /// Only a person at a terminal confirms: a line from a pipe was written before the question was known.
    fn confirm(&mut self, request: &Value) {
        self.screen.question(
            request.pointer("/params/toolCall/content/0/content/text").and_then(Value::as_str).unwrap_or_default(),
        );
        let answer = match io::stdin().is_terminal() {
            true => self.read_line("Allow this once? [y/N] "),
            false => Some(String::new()),
        };
        if answer.is_none() {
            self.stop();
        }
        let option =
            if answer.is_some_and(|word| ["y", "yes"].contains(&&*word.to_lowercase())) { "allow" } else { "decline" };
        let result = json!({"outcome": {"outcome": "selected", "optionId": option}});
        self.agent.send(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    }

    /// Nothing at the end of the input, or on Ctrl+C.
    fn read_line(&mut self, prompt: &str) -> Option<String> {
        eprint!("{prompt}");
        if !std::mem::replace(&mut self.is_reading, true) {
            self.wants_line.send(()).ok()?;
        }
        loop {
            match self.events.recv().ok()? {
                Event::Agent(message) => self.screen.show(&message),
                Event::Interrupt => return None,
                Event::Line(line) => {
                    self.is_reading = false;
                    return line;
                }
            }
        }
    }
}

/// Sends Ctrl+C as an event, and a line for each request on the channel that it returns.
fn listen(events: Sender<Event>) -> Result<Sender<()>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|cause| Error::io("listening for Ctrl+C", &cause))?;
    let interrupts = events.clone();
    std::thread::spawn(move || {
        while runtime.block_on(tokio::signal::ctrl_c()).is_ok() && interrupts.send(Event::Interrupt).is_ok() {}
    });
    let (wants_line, wanted) = mpsc::channel();
    std::thread::spawn(move || {
        for () in wanted {
            let mut bytes = Vec::new();
            let length = io::BufRead::read_until(&mut io::stdin().lock(), b'\n', &mut bytes).unwrap_or(0);
            let line = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').trim().to_owned();
            let _ = events.send(Event::Line((length > 0).then_some(line)));
        }
    });
    Ok(wants_line)
}

/// A picture may lie anywhere, since the person names it. The agent reads anything else, from the project.
fn attachment(given: &str) -> Result<Value> {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let is_picture = [".png", ".jpg", ".jpeg", ".webp"].iter().any(|ending| given.to_lowercase().ends_with(ending));
    if is_picture && !given.starts_with("res://") {
        let bytes = std::fs::read(given).map_err(|cause| Error::io(given, &cause))?;
        return Ok(json!({"type": "image", "mimeType": given, "data": BASE64_STANDARD.encode(bytes)}));
    }
    let place = std::path::absolute(given).ok().filter(|path| path.exists());
    let uri = place.map_or_else(|| given.to_owned(), |path| path.to_string_lossy().into_owned());
    Ok(json!({"type": "resource_link", "uri": uri, "name": given}))
}
