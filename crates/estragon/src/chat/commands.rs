//! The chat's /commands.

use std::io::{self, IsTerminal};

use catalog::{Error, Result, bail, error};
use serde_json::{Value, json};

use super::Terminal;
use super::screen::word;

pub const HELP: &str = "\
Commands, also as the PROMPT:
  /mode ask|agent   /endpoint URL   /model [NAME]   /models   /test
  /key              store the endpoint's key in the system's credential store; an empty one removes it
  /list   /resume ID|last   /new   /rename TITLE   /delete ID
  /pending   /run   /discard [ID]   the commands that wait for an editor
  /help   /quit";

impl Terminal {
    pub(super) fn command(&mut self, name: &str, rest: &str) -> Result<()> {
        match name {
            "help" => self.screen.say(HELP),
            "mode" => drop(self.request("session/set_mode", json!({"modeId": rest}))?),
            "endpoint" | "model" => {
                let now = self.request("_estragon/settings", json!({name: (!rest.is_empty()).then_some(rest)}))?;
                self.screen.say(&match (word(&now, "endpoint"), word(&now, "model")) {
                    ("", _) => "No endpoint yet. Choose one, such as /endpoint ollama or /endpoint anthropic".into(),
                    (endpoint, "") => format!("No model yet at {endpoint}. See /models, then choose with /model NAME"),
                    (endpoint, model) => format!("{model} at {endpoint}"),
                });
            }
            "models" => {
                for model in items(&self.request("_estragon/models", json!({}))?, "models") {
                    self.screen.say(model.as_str().unwrap_or_default());
                }
            }
            "test" => {
                let tested = self.request("_estragon/test", json!({}))?;
                self.screen.say(word(&tested, "message"));
            }
            "key" if rest.is_empty() => self.store_key()?,
            "key" => bail!(BadRequest, "type /key alone: it asks for the key, and does not show it"),
            "list" => {
                for session in items(&self.request("session/list", json!({}))?, "sessions") {
                    self.screen.say(&["sessionId", "updatedAt", "title"].map(|key| word(session, key)).join("  "));
                }
            }
            "new" => self.open(None, false)?,
            "resume" => self.open(Some(if rest.is_empty() { "last" } else { rest }), true)?,
            "rename" => drop(self.request("_estragon/rename", json!({"title": rest}))?),
            "delete" => {
                self.request("session/resume", json!({"sessionId": rest}))?;
                self.request("session/delete", json!({"sessionId": rest}))?;
                if rest == self.session {
                    self.open(None, false)?;
                }
            }
            "pending" | "discard" => {
                let method = if name == "pending" { "_estragon/pending" } else { "_estragon/discard_pending" };
                let left = self.request(method, json!({"id": (!rest.is_empty()).then_some(rest)}))?;
                for command in items(&left, "pending") {
                    self.screen.say(&format!("{}  {}", word(command, "id"), word(command, "title")));
                }
                self.screen.aside(&format!("{} pending", catalog::count(items(&left, "pending").len(), "command")));
            }
            "run" => {
                let ran = self.request("_estragon/run_pending", json!({}))?;
                for result in items(&ran, "results") {
                    self.screen.say(&format!("{}: {}", word(result, "title"), word(result, "text")));
                }
                if let Some(first) = items(&ran, "pending").first() {
                    bail!(
                        BadRequest,
                        "That command and those after it stay pending; /discard {} drops it",
                        word(first, "id")
                    );
                }
            }
            _ => bail!(BadRequest, "there is no /{name}; /help lists the commands"),
        }
        Ok(())
    }

    /// A new conversation, or a stored one.
    pub(super) fn open(&mut self, id: Option<&str>, shows_it: bool) -> Result<()> {
        let id = match id {
            Some("last") => {
                let listed = self.request("session/list", json!({}))?;
                let last = items(&listed, "sessions")
                    .first()
                    .ok_or_else(|| error!(NotFound, "this project has no conversation yet"))?;
                Some(word(last, "sessionId").to_owned())
            }
            other => other.map(str::to_owned),
        };
        let method = if id.is_none() {
            "session/new"
        } else if shows_it {
            "session/load"
        } else {
            "session/resume"
        };
        self.session = word(&self.request(method, json!({"sessionId": id}))?, "sessionId").into();
        self.screen.end_turn();
        Ok(())
    }

    fn store_key(&mut self) -> Result<()> {
        let key = match io::stdin().is_terminal() {
            true => rpassword::prompt_password("Key: ").map_err(|cause| Error::io("reading the key", &cause))?,
            false => self.read_line("").ok_or_else(|| error!(BadRequest, "/key reads the key from the next line"))?,
        };
        let now = self.request("_estragon/set_key", json!({"key": key}))?;
        self.screen.say(&match (word(&now, "key"), word(&now, "keyVariable")) {
            ("store", _) => "The key is in the system's credential store.".into(),
            ("memory", "") => "There is no credential store here, so the key lasts until this chat ends.".into(),
            ("memory", name) => format!(
                "There is no credential store here, so the key lasts until this chat ends. Set ${name} to keep it."
            ),
            _ => "No key is stored for this endpoint now.".into(),
        });
        Ok(())
    }
}

fn items<'a>(object: &'a Value, key: &str) -> &'a [Value] {
    object[key].as_array().map_or(&[], Vec::as_slice)
}
