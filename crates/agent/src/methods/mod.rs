//! The methods that a client can call.

mod choice;
mod sessions;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use catalog::error;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use toolbox::Target;

use crate::conversation::{Conversation, Mode};
use crate::models::keys::Keys;
use crate::models::settings::Settings;
use crate::peer::{Fault, Peer};
use crate::{Options, aside, locked, updates};

/// The version of the methods and fields that Estragon adds to ACP.
const EXTENSION: u32 = 1;

type Answered = Result<Value, Fault>;

pub struct Assistant {
    pub options: Options,
    pub peer: Peer,
    pub keys: Arc<Keys>,
    /// Whether the client wants Estragon's own notifications.
    is_extended: AtomicBool,
    /// Read once, so that a choice made in another process never changes the model under a person.
    settings: Mutex<Option<Settings>>,
    /// The endpoint's model list, once it has been asked for.
    models: Mutex<Vec<String>>,
    sessions: Mutex<HashMap<String, Arc<Session>>>,
    ending: CancellationToken,
}

/// A conversation that the client has open.
pub struct Session {
    pub conversation: Conversation,
    /// It can change during a turn, and holds from the next call on.
    pub mode: Mutex<Mode>,
    /// Stops the running turn.
    stop: Mutex<Option<CancellationToken>>,
}

impl Assistant {
    pub fn new(options: Options, peer: Peer) -> Self {
        Self {
            options,
            peer,
            keys: Arc::default(),
            is_extended: AtomicBool::new(false),
            settings: Mutex::default(),
            models: Mutex::default(),
            sessions: Mutex::default(),
            ending: CancellationToken::new(),
        }
    }

    pub async fn receive(self: Arc<Self>, mut message: Value) {
        let (id, params) = (message.get("id").cloned(), message.get_mut("params").map(Value::take));
        match (message["method"].as_str(), id) {
            (Some("session/cancel"), None) => self.cancel(&params.unwrap_or_default()),
            (Some(_), None) => {}
            (Some(method), Some(id)) => {
                let (assistant, method) = (Arc::clone(&self), method.to_owned());
                let answered =
                    tokio::spawn(async move { assistant.answer(&method, params.unwrap_or(json!({}))).await });
                self.peer.respond(&id, answered.await.unwrap_or_else(|panic| Err(error!(Internal, "{panic}").into())));
            }
            (None, Some(_)) if message.get("result").or(message.get("error")).is_some() => self.peer.settle(&message),
            (None, id) => {
                let fault = Fault::new("bad_request", "a message is one line of JSON-RPC 2.0, with a \"method\"");
                self.peer.respond(&id.unwrap_or_default(), Err(Fault { code: Fault::INVALID_REQUEST, ..fault }));
            }
        }
    }

    async fn answer(self: &Arc<Self>, method: &str, params: Value) -> Answered {
        match method {
            "initialize" => Ok(self.initialize(&params)),
            "session/new" => self.open(None, &params),
            "session/load" => self.load(&params),
            "session/resume" => self.open(Some(&field::<String>(&params, "sessionId")?), &params),
            "session/close" => self.close(&params),
            "session/list" => self.list(&params),
            "session/delete" => self.delete(&params),
            "session/set_title" | "_estragon/rename" => self.rename(&params),
            "session/set_mode" => self.set_mode(&params),
            "session/set_config_option" => self.set_option(&params),
            "session/prompt" => self.prompt(params).await,
            "_estragon/settings" => self.configure(params).await,
            "_estragon/set_key" => self.set_key(&params).await,
            "_estragon/models" => self.list_models().await,
            "_estragon/test" => self.test().await,
            "_estragon/pending" => self.pending(),
            "_estragon/run_pending" => self.run_pending().await,
            "_estragon/discard_pending" => {
                self.options.toolbox.discard_pending(field::<Option<String>>(&params, "id")?.as_deref())?;
                self.pending()
            }
            _ => Err(Fault {
                code: Fault::NO_SUCH_METHOD,
                ..Fault::new("bad_request", format!("no method \"{method}\""))
            }),
        }
    }

    fn initialize(&self, params: &Value) -> Value {
        self.is_extended.store(params.pointer("/clientCapabilities/_meta/estragon").is_some(), Ordering::Relaxed);
        json!({
            "protocolVersion": 1,
            "agentInfo": {"name": "estragon", "title": "Estragon", "version": env!("CARGO_PKG_VERSION")},
            "agentCapabilities": {
                "loadSession": true,
                "promptCapabilities": {"image": true, "embeddedContext": true},
                "mcpCapabilities": {"http": true},
                "sessionCapabilities": {"list": {}, "resume": {}, "close": {}, "delete": {}, "title": {}},
                "_meta": updates::meta(json!({"version": EXTENSION})),
            },
            "authMethods": [],
        })
    }

    /// A notification that only a client of Estragon's own understands.
    pub fn tell(&self, method: &str, params: Value) {
        if self.is_extended.load(Ordering::Relaxed) {
            self.peer.notify(method, params);
        }
    }

    pub fn stop_all(&self) {
        self.ending.cancel();
    }

    pub fn target(&self) -> catalog::Result<Target> {
        self.options.toolbox.settle_on(None)
    }

    pub fn pending(&self) -> Answered {
        let commands = self.options.toolbox.pending()?;
        let listed = commands.iter().map(|command| {
            let title = toolbox::title(&command.tool, &command.arguments);
            json!({"id": command.id, "title": title, "tool": command.tool, "arguments": command.arguments})
        });
        Ok(json!({"pending": listed.collect::<Vec<_>>()}))
    }

    async fn run_pending(self: &Arc<Self>) -> Answered {
        let assistant = Arc::clone(self);
        let ran = aside(move || assistant.options.toolbox.run_pending(crate::turn::CLIENT)).await?;
        let results = ran.into_iter().map(|(command, outcome)| {
            let (failed, text) = (outcome.is_err(), outcome.map_or_else(|error| error.to_string(), |reply| reply.text));
            json!({"id": command.id, "title": toolbox::title(&command.tool, &command.arguments), "failed": failed, "text": text})
        });
        let mut left = self.pending()?;
        left["results"] = results.collect();
        Ok(left)
    }
}

fn field<T: DeserializeOwned>(params: &Value, name: &str) -> catalog::Result<T> {
    T::deserialize(&params[name]).map_err(|cause| error!(BadRequest, "\"{name}\": {cause}"))
}

impl Session {
    pub fn mode(&self) -> Mode {
        *locked(&self.mode)
    }
}
