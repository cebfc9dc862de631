//! What the agent sends.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::process::Ended;
use crate::transcript::Severity;
use crate::{Chat, Choice, Conversation, Question, Stage, list, text};

const AUTH_REQUIRED: i32 = -32000;
const NO_SUCH_METHOD: i32 = -32601;

fn pairs(values: &Value, id: &str) -> Vec<(String, String)> {
    // A config option's choices may come in groups.
    let flat = list(values).iter().flat_map(|it| it.get("options").map_or(std::slice::from_ref(it), list));
    flat.map(|it| (text(&it[id]).into(), text(&it["name"]).into())).collect()
}

impl Chat {
    /// Takes in what has arrived, for a part of a frame at most.
    pub fn pump(&mut self) {
        let (began, budget) =
            (Instant::now(), Duration::from_millis(if self.stage == Stage::Opening { 30 } else { 1 }));
        while let Some(process) = self.process.as_ref().filter(|_| began.elapsed() < budget) {
            match process.receive() {
                Ok(Some(message)) => self.take(&message),
                Ok(None) => break,
                Err(Ended(said)) => self.ended(format!("has ended.\n{said}").trim_end()),
            }
        }
    }

    fn take(&mut self, message: &Value) {
        let params = &message["params"];
        let is_current = params["sessionId"].as_str() == self.session.as_deref();
        match (message["method"].as_str(), message.get("id")) {
            (None, id) => {
                let Some(method) = id.and_then(|id| self.asked.remove(&id.as_u64()?)) else { return };
                self.revision += 1;
                match message.get("error") {
                    Some(error) => self.failed(method, error),
                    None => self.answered(method, &message["result"]),
                }
            }
            (Some("session/update"), _) if is_current => self.update(&params["update"]),
            (Some("session/request_permission"), Some(id)) => self.request_permission(id, params),
            (Some("_estragon/phase"), _) if is_current => {
                let phase = match text(&params["phase"]) {
                    "loading_context" => "Loading context",
                    "thinking" => "Thinking",
                    "responding" => "Responding",
                    "applying" => "Applying",
                    _ => "Waiting",
                };
                self.set_phase(phase, text(&params["detail"]));
            }
            (Some("_estragon/pending_changed"), _) => self.take_pending(params),
            (Some(method), Some(id)) => {
                self.send(json!({"id": id, "error": {"code": NO_SUCH_METHOD, "message": format!("no {method} here")}}));
            }
            (Some(_), None) => {}
        }
    }

    fn set_phase(&mut self, phase: &'static str, detail: &str) {
        self.turn.iter_mut().for_each(|turn| (turn.phase, turn.detail) = (phase, detail.into()));
    }

    fn update(&mut self, update: &Value) {
        let kind = text(&update["sessionUpdate"]);
        match kind {
            "usage_update" => self.usage = update.clone(),
            "current_mode_update" => self.modes.current = text(&update["currentModeId"]).into(),
            "config_option_update" => self.take_choices(update),
            "session_info_update" => update["title"].as_str().into_iter().for_each(|title| self.title = title.into()),
            // An agent may echo the prompt, which is already there.
            "user_message_chunk" if self.turn.is_some() => return,
            _ => {
                match kind {
                    _ if self.is_ours() => {}
                    "agent_thought_chunk" => self.set_phase("Thinking", ""),
                    "agent_message_chunk" => self.set_phase("Responding", ""),
                    "tool_call" => self.set_phase("Applying", text(&update["title"])),
                    _ => {}
                }
                return self.transcript.update(update, self.turn.is_some());
            }
        }
        self.revision += 1;
    }

    fn request_permission(&mut self, id: &Value, params: &Value) {
        let asked = &params["toolCall"];
        let mut call = self.transcript.call(text(&asked["toolCallId"])).cloned().unwrap_or_default();
        call.merge(asked);
        // Some agents announce a call only by asking about it.
        if !self.is_ours() && asked.is_object() {
            let mut update = asked.clone();
            update["sessionUpdate"] = "tool_call".into();
            self.transcript.update(&update, true);
        }
        let (request, options) = (Some(id.clone()), pairs(&params["options"], "optionId"));
        self.questions.push(Question { request, text: call.operation(), title: call.title, options });
        self.revision += 1;
        if self.turn.as_ref().is_some_and(|turn| turn.stopped.is_some()) {
            self.withdraw_questions();
        }
    }

    fn take_pending(&mut self, holder: &Value) {
        self.pending = list(&holder["pending"]).iter().map(|command| text(&command["title"]).into()).collect();
        self.revision += 1;
    }

    fn take_choices(&mut self, holder: &Value) {
        let own = |state: &Value, current: &str, options: &str, id: &str| {
            let current = state[current].as_str()?.into();
            Some(Choice { current, options: pairs(&state[options], id), option: None })
        };
        let option = |category: &str| {
            let option = list(&holder["configOptions"]).iter().find(|it| it["category"] == category)?;
            Some(Choice {
                option: Some(text(&option["id"]).into()),
                ..own(option, "currentValue", "options", "value")?
            })
        };
        if let Some(modes) = option("mode").or_else(|| own(&holder["modes"], "currentModeId", "availableModes", "id")) {
            self.modes = modes;
        }
        let models = own(&holder["models"], "currentModelId", "availableModels", "modelId");
        if let Some(models) = option("model").or(models) {
            self.models = models;
        }
    }

    fn answered(&mut self, method: &str, result: &Value) {
        match method {
            "initialize" if result["protocolVersion"] != 1 => {
                self.ended("speaks another version of the Agent Client Protocol than 1. Update it, or Estragon.");
            }
            "initialize" => {
                self.greeting = result.clone();
                if self.is_ours() {
                    self.ask("_estragon/settings", json!({}));
                    self.ask("_estragon/pending", json!({}));
                }
                self.open(self.session.clone());
            }
            "authenticate" => self.open(self.session.clone()),
            "session/new" | "session/load" => {
                // Someone who chose Ask must not find themselves in a mode that edits.
                let mode = self.modes.current.clone();
                self.session = result["sessionId"].as_str().map(String::from).or(self.session.take());
                self.stage = Stage::Ready;
                self.transcript.end_replay();
                self.take_choices(result);
                match method {
                    "session/load" => self.list(),
                    _ if self.is_ours() && mode == "ask" => self.set_mode(&mode),
                    _ => {}
                }
            }
            "session/set_config_option" => self.take_choices(result),
            "session/prompt" => {
                match text(&result["stopReason"]) {
                    "cancelled" => self.transcript.conclude(Severity::Info, "Stopped. What was applied stays."),
                    "max_tokens" => self.transcript.conclude(Severity::Warning, "The reply reached its length limit."),
                    "max_turn_requests" => {
                        self.transcript.conclude(Severity::Warning, "The turn reached its last step.")
                    }
                    "refusal" => self.transcript.conclude(Severity::Warning, "The model refused to go on."),
                    _ => {}
                }
                self.end_turn();
            }
            "session/list" => {
                let read = |it: &Value| Conversation {
                    id: text(&it["sessionId"]).into(),
                    title: it["title"].as_str().unwrap_or("Untitled").into(),
                    updated: text(&it["updatedAt"]).into(),
                };
                self.conversations = list(&result["sessions"]).iter().map(read).collect();
                if let Some(current) = self.conversations.iter().find(|it| Some(&it.id) == self.session.as_ref()) {
                    self.title.clone_from(&current.title);
                }
            }
            "_estragon/rename" | "session/delete" => self.list(),
            "_estragon/settings" | "_estragon/set_key" => {
                self.listed_models.retain(|_| result["endpoint"] == self.settings["endpoint"]);
                self.settings = result.clone();
            }
            "_estragon/models" => {
                self.listed_models = list(&result["models"]).iter().map(|name| text(name).into()).collect();
                self.verdict = self.listed_models.is_empty().then(|| (Severity::Warning, "It has no models.".into()));
            }
            "_estragon/test" => self.verdict = Some((Severity::Success, text(&result["message"]).into())),
            "_estragon/run_pending" => {
                for ran in list(&result["results"]) {
                    let status = if ran["failed"] == true { "failed" } else { "completed" };
                    let content = json!([{"content": {"text": ran["text"]}}]);
                    let call = json!({"sessionUpdate": "tool_call", "title": ran["title"], "status": status, "content": content});
                    self.transcript.update(&call, true);
                }
                self.take_pending(result);
                self.end_turn();
            }
            "_estragon/pending" | "_estragon/discard_pending" => self.take_pending(result),
            _ => {}
        }
    }

    fn failed(&mut self, method: &str, error: &Value) {
        let details = error["data"]["details"].as_str().or(error["data"].as_str()).unwrap_or_default();
        let message = format!("{}\n{details}", text(&error["message"])).trim().to_owned();
        match method {
            "initialize" => self.ended(&format!("refused to start: {message}")),
            "session/new" | "session/load" | "authenticate" => {
                self.stage = Stage::Refused;
                let options = pairs(&self.greeting["authMethods"], "id");
                if (error["code"] == AUTH_REQUIRED || method == "authenticate") && !options.is_empty() {
                    let title = format!("{} needs you to sign in", self.host.agent_name());
                    return self.questions.push(Question { request: None, title, text: message, options });
                }
                if method == "session/load" {
                    self.open(None);
                    let why = format!("That conversation could not be opened, so this is a new one. {message}");
                    return self.transcript.notice(Severity::Warning, &why);
                }
                self.transcript.notice(Severity::Error, &message);
            }
            "_estragon/settings" | "_estragon/set_key" | "_estragon/models" | "_estragon/test" => {
                self.verdict = Some((Severity::Error, message));
            }
            "session/prompt" | "_estragon/run_pending" => {
                self.transcript.notice(Severity::Error, &message);
                self.end_turn();
            }
            "session/close" => {}
            _ => self.transcript.notice(Severity::Error, &message),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(chat: &mut Chat, method: &str, mut message: Value) {
        message["id"] = (*chat.asked.iter().find(|(_, asked)| **asked == method).expect(method).0).into();
        chat.take(&message);
    }

    #[test]
    fn an_agent_that_wants_a_sign_in_gets_one_and_a_deaf_one_is_ended() {
        let mut chat = Chat { stage: Stage::Starting, ..Chat::default() };
        chat.ask("initialize", Value::Null);
        let greeting = json!({"protocolVersion": 1, "authMethods": [{"id": "web", "name": "Log in"}]});
        answer(&mut chat, "initialize", json!({"result": greeting}));
        answer(&mut chat, "session/new", json!({"error": {"code": AUTH_REQUIRED, "message": "Who are you?"}}));
        assert!(!chat.prompt("hello", &[]));
        chat.answer(&chat.questions[0].clone(), "web");
        answer(&mut chat, "authenticate", json!({"result": {}}));
        answer(&mut chat, "session/new", json!({"result": {"sessionId": "s"}}));
        assert!(chat.prompt("hello", &[]));

        let call = json!({"toolCallId": "1", "title": "Shell", "rawInput": {"command": "ls"}});
        chat.take(&json!({"id": 7, "method": "session/request_permission", "params": {"toolCall": call}}));
        assert_eq!(chat.questions[0].text, "command: ls");
        chat.stop();
        assert!(chat.questions.is_empty() && chat.turn.is_some());
        chat.turn.as_mut().unwrap().stopped = Instant::now().checked_sub(Duration::from_secs(3));
        chat.stop();
        assert!(chat.stage == Stage::Ended && chat.turn.is_none());
    }
}
