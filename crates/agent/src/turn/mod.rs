//! One turn: from the person's prompt, through the model's calls, to its last word.

mod asking;
mod calls;
mod changes;
mod context;
mod prompt;

use std::sync::Arc;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use toolbox::Target;

use crate::conversation::{self, Entry, Notice, Prompt, Severity, one_line};
use crate::methods::{Assistant, Session};
use crate::models::{Finish, Model};
use crate::peer::Fault;
use crate::{aside, random_id, updates};

/// The name that the assistant goes by in the editor.
pub const CLIENT: &str = "Estragon chat";

/// What a turn shares with its calls, which may outlive it.
#[derive(Clone)]
struct Scope {
    assistant: Arc<Assistant>,
    session: Arc<Session>,
    target: Target,
    task: String,
    stop: CancellationToken,
}

struct Turn {
    scope: Scope,
    entries: Vec<Entry>,
    limits: asking::Limits,
}

pub async fn run(
    assistant: Arc<Assistant>,
    session: Arc<Session>,
    stop: CancellationToken,
    params: &Value,
) -> Result<Value, Fault> {
    // A stored key can be kept out of the prompt and the title only once it has been read.
    stop.run_until_cancelled(assistant.key_source()).await.transpose()?;
    let mut prompt = prompt::read(&params["prompt"], &assistant.keys)?;
    let target = assistant.target()?;
    target.check(catalog::Effect::Read)?;
    let gist = one_line(if prompt.text.trim().is_empty() { "Chat" } else { &prompt.text }, 60);
    let named = params.pointer("/_meta/estragon/task").and_then(Value::as_str);
    prompt.task = named.map_or_else(|| format!("{gist} ({})", &random_id()[..6]), str::to_owned);

    let is_new = !session.conversation.is_stored();
    session.conversation.describe(|about| {
        about.mode = session.mode();
        if is_new {
            about.title.clone_from(&gist);
        }
    })?;
    let _lock = session.conversation.lock()?;
    let entries = session.conversation.entries()?;
    let scope = Scope { assistant, session, target, task: prompt.task.clone(), stop };
    if is_new {
        scope.update(updates::title(&gist));
    }
    let mut turn = Turn { scope, entries, limits: asking::Limits::default() };
    let ended = turn.take(prompt).await;
    let (toolbox, task) = (Arc::clone(&turn.scope.assistant.options.toolbox), turn.scope.task.clone());
    tokio::task::spawn_blocking(move || toolbox.end_task(&task));
    match ended {
        Ok(reason) => Ok(json!({"stopReason": reason, "_meta": updates::meta(json!({"task": turn.scope.task}))})),
        Err(fault) => {
            // The client shows the fault itself; this is for when the conversation is opened again.
            let _ = turn.record(Entry::Notice(Notice { severity: Severity::Error, text: fault.message.clone() }));
            Err(fault)
        }
    }
}

impl Turn {
    /// Returns ACP's reason for the turn's end.
    async fn take(&mut self, mut prompt: Prompt) -> Result<&'static str, Fault> {
        const STOPPED: &str = "cancelled";
        let Scope { assistant, stop, .. } = self.scope.clone();
        self.scope.phase("loading_context", "");
        let (scope, asked) = (self.scope.clone(), prompt.clone());
        let gathering = aside(move || Ok(context::gather(&scope, asked)));
        let prepared = stop.run_until_cancelled(async { tokio::join!(gathering, assistant.model()) }).await;
        let model = match prepared {
            Some((gathered, model)) => {
                prompt = gathered?;
                Some(model)
            }
            None => None,
        };
        prompt.context.iter_mut().for_each(|section| section.text = assistant.keys.redact(&section.text));
        self.record(Entry::Prompt(prompt))?;
        let Some(model) = model.transpose()? else { return Ok(STOPPED) };
        self.mention_other_model(&model)?;

        for _ in 0..model.settings.max_steps() {
            let Some((answer, finish)) = self.ask(&model).await? else { return Ok(STOPPED) };
            match finish {
                Finish::Done if answer.calls.is_empty() => {
                    if answer.text.trim().is_empty() {
                        self.notice(Severity::Warning, "The model ended its turn without a reply.")?;
                    }
                    return Ok("end_turn");
                }
                Finish::Done => {}
                Finish::OutOfTokens => {
                    self.notice(
                        Severity::Warning,
                        "The reply reached the model's length limit. Say \"continue\" to go on.",
                    )?;
                    return Ok("max_tokens");
                }
                Finish::Refusal => {
                    self.notice(Severity::Warning, "The provider withheld the reply. Put the request another way.")?;
                    return Ok("refusal");
                }
            }
            for call in answer.calls {
                self.entries.extend(calls::make(&self.scope, call).await?.map(Entry::Outcome));
            }
            if stop.is_cancelled() {
                return Ok(STOPPED);
            }
        }
        let steps = catalog::count(model.settings.max_steps(), "step");
        self.notice(Severity::Warning, &format!("The turn has taken its {steps}. Say \"continue\" to go on."))?;
        Ok("max_turn_requests")
    }

    fn mention_other_model(&mut self, model: &Model) -> catalog::Result<()> {
        let earlier = conversation::answers(&self.entries).next_back().map(|answer| answer.model.clone());
        match earlier.filter(|earlier| *earlier != model.name() && !model.settings.model.is_empty()) {
            Some(earlier) => self.notice(Severity::Info, &format!("Now with {}; before, {earlier}.", model.name())),
            None => Ok(()),
        }
    }

    fn record(&mut self, entry: Entry) -> catalog::Result<()> {
        self.scope.session.conversation.append(&entry)?;
        self.entries.push(entry);
        Ok(())
    }

    /// For what holds for the rest of the conversation.
    fn notice_once(&mut self, severity: Severity, text: &str) -> catalog::Result<()> {
        let is_told = self.entries.iter().any(|entry| matches!(entry, Entry::Notice(notice) if notice.text == text));
        if is_told { Ok(()) } else { self.notice(severity, text) }
    }

    fn notice(&mut self, severity: Severity, text: &str) -> catalog::Result<()> {
        let notice = Notice { severity, text: text.into() };
        self.scope.update(updates::notice(&notice));
        self.record(Entry::Notice(notice))
    }
}

impl Scope {
    fn update(&self, update: Value) {
        self.assistant.peer.update(&self.session.conversation.id, update);
    }

    fn phase(&self, phase: &str, detail: &str) {
        let session = &self.session.conversation.id;
        self.assistant.tell(
            "_estragon/phase",
            json!({"sessionId": session, "task": self.task, "phase": phase, "detail": detail}),
        );
    }
}
