//! The state of the chat, and what the person can do to it.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use crate::process::Process;
use crate::transcript::{Severity, Transcript};
use crate::{Host, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// No agent runs.
    #[default]
    Ended,
    Starting,
    /// A conversation is being made or replayed.
    Opening,
    /// The agent runs, but gave no conversation.
    Refused,
    Ready,
}

pub struct Turn {
    pub task: String,
    pub began: Instant,
    pub phase: &'static str,
    pub detail: String,
    /// When the person pressed Stop.
    pub stopped: Option<Instant>,
}

/// A mode or a model, among those that the agent offers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choice {
    pub current: String,
    /// Each one's id and name.
    pub options: Vec<(String, String)>,
    /// The config option that sets it, unless it has a method of its own.
    pub(crate) option: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conversation {
    pub id: String,
    pub title: String,
    /// In ISO 8601.
    pub updated: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// The agent's request. The question of how to sign in has none.
    pub request: Option<Value>,
    pub title: String,
    pub text: String,
    /// Each one's id and name.
    pub options: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Chat {
    pub host: Host,
    pub stage: Stage,
    pub session: Option<String>,
    pub title: String,
    pub transcript: Transcript,
    pub turn: Option<Turn>,
    pub modes: Choice,
    pub models: Choice,
    pub conversations: Vec<Conversation>,
    pub questions: Vec<Question>,
    /// The titles of the commands that waited for an editor.
    pub pending: Vec<String>,
    /// The last `usage_update`.
    pub usage: Value,
    /// The built-in assistant's `_estragon/settings`.
    pub settings: Value,
    pub listed_models: Vec<String>,
    /// What came of the last change, listing or test of the model.
    pub verdict: Option<(Severity, String)>,
    /// Grows with each change of anything but the transcript and the turn's phase.
    pub revision: u64,
    /// The agent's answer to `initialize`.
    pub(crate) greeting: Value,
    pub(crate) process: Option<Process>,
    /// The method of each request that has no answer yet.
    pub(crate) asked: HashMap<u64, &'static str>,
    pub(crate) requests: u64,
}

impl Chat {
    /// Ends the agent that ran, and goes on with `conversation` where the new one has it.
    pub fn start(&mut self, host: Host, conversation: Option<String>) {
        let (revision, mut transcript) = (self.revision + 1, std::mem::take(&mut self.transcript));
        transcript.clear();
        *self = Self { host, session: conversation, revision, transcript, ..Self::default() };
        let failed = |cause| format!("{} could not be started: {cause}", self.host.agent_name());
        match self.host.command().and_then(|command| Process::start(command).map_err(failed)) {
            Ok(process) => (self.process, self.stage) = (Some(process), Stage::Starting),
            Err(why) => return self.transcript.notice(Severity::Error, &why),
        }
        let client = json!({"name": "estragon", "title": "Estragon", "version": env!("CARGO_PKG_VERSION")});
        let capabilities = json!({"_meta": {"estragon": {}}});
        self.ask("initialize", json!({"protocolVersion": 1, "clientInfo": client, "clientCapabilities": capabilities}));
    }

    pub(crate) fn send(&mut self, message: Value) {
        self.revision += 1;
        self.process.iter().for_each(|process| process.send(message.clone()));
    }

    pub(crate) fn ask(&mut self, method: &'static str, params: Value) {
        self.requests += 1;
        self.asked.insert(self.requests, method);
        self.send(json!({"id": self.requests, "method": method, "params": params}));
    }

    /// Whether the agent has Estragon's own methods.
    pub fn is_ours(&self) -> bool {
        self.greeting["agentCapabilities"]["_meta"]["estragon"].is_object()
    }

    /// `what` is `list`, `delete` or `close`.
    pub fn can(&self, what: &str) -> bool {
        self.greeting["agentCapabilities"]["sessionCapabilities"][what].is_object()
    }

    pub fn takes_pictures(&self) -> bool {
        self.greeting["agentCapabilities"]["promptCapabilities"]["image"] == true
    }

    pub fn is_idle(&self) -> bool {
        self.stage == Stage::Ready && self.turn.is_none()
    }

    /// Resumes a conversation, or begins a new one.
    pub fn open(&mut self, conversation: Option<String>) {
        if self.turn.is_some() || matches!(self.stage, Stage::Ended | Stage::Opening) {
            return;
        }
        if let Some(left) = self.session.take().filter(|_| self.stage == Stage::Ready && self.can("close")) {
            self.ask("session/close", json!({"sessionId": left}));
        }
        self.session = conversation.filter(|_| self.greeting["agentCapabilities"]["loadSession"] == true);
        (self.stage, self.usage, self.title) = (Stage::Opening, Value::Null, String::new());
        self.transcript.clear();
        self.questions.clear();
        let mut params = self.host.session();
        self.session.iter().for_each(|id| params["sessionId"] = id.as_str().into());
        self.ask(if self.session.is_some() { "session/load" } else { "session/new" }, params);
    }

    fn begin_turn(&mut self, words: &str, phase: &'static str) -> String {
        let start: String = words.split_whitespace().take(8).collect::<Vec<_>>().join(" ").chars().take(60).collect();
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let task = format!("{start} #{:x}", now % (1 << 32));
        let began = Instant::now();
        self.turn = Some(Turn { task: task.clone(), began, phase, detail: String::new(), stopped: None });
        task
    }

    /// `attached` are content blocks. Says whether it was sent.
    pub fn prompt(&mut self, words: &str, attached: &[Value]) -> bool {
        let said = (!words.trim().is_empty()).then(|| json!({"type": "text", "text": words.trim()}));
        let blocks: Vec<_> = said.into_iter().chain(attached.iter().cloned()).collect();
        if !self.is_idle() || blocks.is_empty() {
            return false;
        }
        let task = self.begin_turn(words, "Waiting");
        self.transcript.ask(&blocks);
        if self.title.is_empty() {
            self.title = words.trim().lines().next().unwrap_or_default().chars().take(80).collect();
        }
        let meta = json!({"estragon": {"task": task}});
        self.ask("session/prompt", json!({"sessionId": self.session, "prompt": blocks, "_meta": meta}));
        true
    }

    /// A second Stop ends an agent that ignored the first.
    pub fn stop(&mut self) {
        /// A double click is one Stop.
        const PATIENCE: Duration = Duration::from_secs(2);
        let Some(turn) = &mut self.turn else { return };
        if turn.stopped.get_or_insert_with(Instant::now).elapsed() >= PATIENCE {
            return self.ended("was ended, since it did not stop.");
        }
        self.send(json!({"method": "session/cancel", "params": {"sessionId": self.session}}));
        self.withdraw_questions();
    }

    pub(crate) fn withdraw_questions(&mut self) {
        for request in std::mem::take(&mut self.questions).into_iter().filter_map(|question| question.request) {
            self.send(json!({"id": request, "result": {"outcome": {"outcome": "cancelled"}}}));
        }
    }

    pub(crate) fn end_turn(&mut self) {
        self.withdraw_questions();
        if let Some(turn) = self.turn.take() {
            self.transcript.end(&turn.task, Some(turn.began.elapsed()));
        }
    }

    pub(crate) fn ended(&mut self, how: &str) {
        self.transcript.notice(Severity::Error, &format!("{} {how}", self.host.agent_name()));
        self.end_turn();
        (self.process, self.stage) = (None, Stage::Ended);
        self.revision += 1;
    }

    /// `question` is the one that the person saw, which may have been withdrawn since.
    pub fn answer(&mut self, question: &Question, option: &str) {
        let Some(index) = self.questions.iter().position(|open| open == question) else { return };
        match self.questions.remove(index).request {
            Some(id) => {
                self.send(json!({"id": id, "result": {"outcome": {"outcome": "selected", "optionId": option}}}))
            }
            None => self.ask("authenticate", json!({"methodId": option})),
        }
    }

    pub fn set_mode(&mut self, id: &str) {
        self.modes.current = id.into();
        self.choose(self.modes.option.clone(), "session/set_mode", "modeId", id);
    }

    pub fn set_model(&mut self, id: &str) {
        self.models.current = id.into();
        self.choose(self.models.option.clone(), "session/set_model", "modelId", id);
    }

    fn choose(&mut self, option: Option<String>, method: &'static str, key: &str, id: &str) {
        let session = &self.session;
        match option {
            Some(option) => {
                self.ask("session/set_config_option", json!({"sessionId": session, "configId": option, "value": id}));
            }
            None => self.ask(method, json!({"sessionId": session, key: id})),
        }
    }

    pub fn list(&mut self) {
        if self.can("list") {
            self.ask("session/list", json!({"cwd": self.host.project.to_string_lossy()}));
        }
    }

    pub fn rename(&mut self, id: &str, title: &str) {
        self.ask("_estragon/rename", json!({"sessionId": id, "title": title}));
    }

    pub fn delete(&mut self, id: &str) {
        if self.session.as_deref() == Some(id) {
            self.open(None);
        }
        self.ask("session/delete", json!({"sessionId": id}));
    }

    /// `change` has some of the keys of [`Self::settings`].
    pub fn configure(&mut self, change: Value) {
        self.verdict = None;
        self.ask("_estragon/settings", change);
    }

    /// An empty one removes it.
    pub fn set_key(&mut self, key: &str) {
        self.verdict = None;
        self.ask("_estragon/set_key", json!({"key": key}));
    }

    pub fn list_models(&mut self) {
        self.verdict = Some((Severity::Info, "Asking for the models…".into()));
        self.ask("_estragon/models", json!({}));
    }

    pub fn test(&mut self) {
        self.verdict = Some((Severity::Info, "Testing…".into()));
        self.ask("_estragon/test", json!({}));
    }

    /// They make a turn of their own, which can be reverted like any other.
    pub fn run_pending(&mut self) {
        if self.is_idle() {
            self.begin_turn("Pending commands", "Applying");
            self.ask("_estragon/run_pending", json!({}));
        }
    }

    pub fn discard_pending(&mut self) {
        self.ask("_estragon/discard_pending", json!({}));
    }

    /// The model's name, if one is known.
    pub fn model(&self) -> &str {
        let offered = self.models.options.iter().find(|(id, _)| *id == self.models.current);
        if self.is_ours() { text(&self.settings["model"]) } else { offered.map_or("", |(_, name)| name) }
    }
}
