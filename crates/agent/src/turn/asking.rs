//! Getting one answer from the model, in spite of rate limits and of what it cannot take.

use std::time::Duration;

use catalog::listing::{self, FreeForm, ListedTool};
use catalog::{Effect, Tool};

use super::Turn;
use crate::conversation::history::{self, BYTES_PER_TOKEN};
use crate::conversation::{Answer, Entry, Mode, Severity};
use crate::models::{Failure, Finish, Model, Piece, Reason, Request};
use crate::peer::Fault;
use crate::updates;

const RETRIES: u32 = 5;
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// What the turn has learnt about its model.
#[derive(Default)]
pub struct Limits {
    is_blind: bool,
    has_no_tools: bool,
    /// In bytes, where the server takes less than the settings say.
    room: Option<usize>,
    has_told_of_loss: bool,
}

/// The size of a request, in bytes.
#[derive(Clone, Copy)]
struct Sent {
    history: usize,
    all: usize,
    is_cut: bool,
}

impl Turn {
    /// Records the answer, or as much of it as came. Nothing if the turn was stopped.
    pub(super) async fn ask(&mut self, model: &Model) -> Result<Option<(Answer, Finish)>, Fault> {
        let (stop, mut retries) = (self.scope.stop.clone(), 0);
        loop {
            let mut answer = Answer { model: model.name(), ..Answer::default() };
            let attempt = stop.run_until_cancelled(self.attempt(model, &mut answer)).await;
            let has_spoken = !answer.text.is_empty() || !answer.thought.is_empty();
            if has_spoken || matches!(attempt, Some((Ok(_), _))) {
                self.record(Entry::Answer(answer.clone()))?;
            }
            let (failure, sent) = match attempt {
                None => return Ok(None),
                Some((Ok(finish), sent)) => {
                    self.account(model, &answer, sent)?;
                    return Ok(Some((answer, finish)));
                }
                // Another try would say it all again.
                Some((Err(failure), _)) if has_spoken => return Err(failure.into()),
                Some((Err(failure), sent)) => (failure, sent),
            };
            if self.adapt(model, &failure, sent)? {
                continue;
            }
            let wait = back_off(&failure, retries).ok_or_else(|| failure.clone())?;
            retries += 1;
            let why = if failure.reason == Reason::RateLimit { "Rate limit" } else { "No reply" };
            self.scope.phase("waiting", &format!("{why}; trying again in {:.0} s", wait.as_secs_f32()));
            if stop.run_until_cancelled(tokio::time::sleep(wait)).await.is_none() {
                return Ok(None);
            }
        }
    }

    async fn attempt(&self, model: &Model, answer: &mut Answer) -> (Result<Finish, Failure>, Sent) {
        let (scope, mode) = (&self.scope, self.scope.session.mode());
        let role = if mode == Mode::Ask { include_str!("ask.md") } else { include_str!("agent.md") };
        let system = format!("{}\n{role}", include_str!("system.md"));
        let system = if mode == Mode::Ask { system } else { format!("{system}\n{}", listing::INSTRUCTIONS) };
        let tools = if self.limits.has_no_tools { Vec::new() } else { tools_for(mode, &scope.assistant.options.tools) };
        let declared =
            |tool: &ListedTool| tool.description.len() + serde_json::json!(tool.input_schema).to_string().len();
        let fixed = system.len() + tools.iter().map(declared).sum::<usize>();
        // A fifth of the context is left for the answer.
        let room = (model.settings.context_tokens() * BYTES_PER_TOKEN * 4 / 5).saturating_sub(fixed).max(2000);
        let history = history::within(&self.entries, self.limits.room.unwrap_or(room));
        let sent = Sent { history: history.bytes(), all: fixed + history.bytes(), is_cut: history.cut > 0 };
        let request = Request {
            system: &system,
            tools: &tools,
            messages: history.messages,
            with_pictures: !self.limits.is_blind,
        };

        let mut shown = ("thinking", String::new());
        scope.phase(shown.0, "");
        let show = |piece: Piece| {
            let (now, update) = match piece {
                Piece::Thought(text) => (("thinking", String::new()), Some(updates::thought(text))),
                Piece::Text(text) => (("responding", String::new()), Some(updates::said(text))),
                Piece::Call(tool) => (("responding", format!("Writing a call to {tool}")), None),
            };
            if now != shown {
                scope.phase(now.0, &now.1);
                shown = now;
            }
            if let Some(update) = update {
                scope.update(update);
            }
        };
        (model.ask(&request, answer, show).await, sent)
    }

    /// Leaves out what the model cannot take, and says so. False if there is nothing more to leave out.
    fn adapt(&mut self, model: &Model, failure: &Failure, sent: Sent) -> catalog::Result<bool> {
        let name = &model.settings.model;
        match failure.reason {
            Reason::NoPictures if !self.limits.is_blind => {
                self.limits.is_blind = true;
                self.notice_once(Severity::Warning, &format!("{} It is sent none.", failure.message))?;
            }
            Reason::NoTools if !self.limits.has_no_tools && self.scope.session.mode() == Mode::Ask => {
                self.limits.has_no_tools = true;
                self.notice_once(
                    Severity::Warning,
                    &format!("\"{name}\" cannot call tools, so it reads no further files."),
                )?;
            }
            Reason::TooLong => {
                let room = sent.history.min(self.limits.room.unwrap_or(usize::MAX)) / 2;
                self.limits.room = Some(room);
                return Ok(room >= 500 && history::within(&self.entries, room).bytes() < sent.history);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn account(&mut self, model: &Model, answer: &Answer, sent: Sent) -> catalog::Result<()> {
        if let Some(usage) = updates::usage(&self.entries, model.settings.context_tokens()) {
            self.scope.update(usage);
        }
        if sent.is_cut {
            self.notice_once(
                Severity::Info,
                "The conversation is long, so the model now gets a digest of its beginning.",
            )?;
        }
        // Ollama drops what exceeds its context without a word. No text has tokens
        // this long.
        let read = answer.usage.map_or(0, |usage| usage.input);
        if read >= 1024 && read * 6 < sent.all && !std::mem::replace(&mut self.limits.has_told_of_loss, true) {
            let advice = format!(
                "The server read only {read} tokens of about {}. Give it a larger context (for Ollama, \
                 OLLAMA_CONTEXT_LENGTH=32768), or set the chat's context to the server's.",
                sent.all / 4
            );
            self.notice(Severity::Warning, &advice)?;
        }
        Ok(())
    }
}

/// Leaving tools out of Ask mode saves tokens. It is the toolbox that refuses to write.
fn tools_for(mode: Mode, shown: &[&'static Tool]) -> Vec<ListedTool> {
    let is_of_use = |name: &str| {
        let reads = |tool: &Tool| tool.actions.iter().any(|action| action.effect == Effect::Read);
        mode == Mode::Agent || Tool::named(name).map_or(true, reads)
    };
    listing::list(shown, FreeForm::Object).into_iter().filter(|tool| is_of_use(tool.name)).collect()
}

/// How long to wait before another try, if one is worth making.
fn back_off(failure: &Failure, retries: u32) -> Option<Duration> {
    let most = match failure.reason {
        Reason::RateLimit | Reason::Overloaded => RETRIES,
        Reason::Cut => 1,
        _ => 0,
    };
    let jitter = Duration::from_millis((getrandom::u32().unwrap_or(0) % 250).into());
    let wait = failure.retry_after.unwrap_or(Duration::from_secs(1 << retries) + jitter);
    (retries < most && wait <= LONGEST_WAIT).then_some(wait)
}
