//! What the clients do, kept for the person to see. Recording a call touches no control.

pub mod clients;
pub mod made;
pub mod touched;

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::time::Instant;

use catalog::value::shorten;
use catalog::wire::Response;
use catalog::{Action, Code};
use serde_json::Value;

use self::touched::Touched;
use crate::engine;
use crate::journal::Change;
use crate::scenes::Scene;
use crate::session::state;

const KEPT_ENTRIES: usize = 200;
const KEPT_REPLY_BYTES: usize = 4000;

#[derive(Clone)]
pub struct Entry {
    pub id: u64,
    pub client: String,
    pub caption: String,
    pub is_read: bool,
    pub began: Instant,
    /// Nothing while the call runs.
    pub end: Option<End>,
    /// How many like calls in a row it stands for.
    pub repeats: usize,
    pub touched: Option<Rc<Touched>>,
    /// Grows with each change of the entry.
    pub revision: u64,
}

#[derive(Clone)]
pub struct End {
    pub failure: Option<Code>,
    pub text: String,
}

#[derive(Default)]
pub struct Activity {
    /// Oldest first.
    pub entries: VecDeque<Entry>,
    /// Grows with each change of the entries.
    pub revision: u64,
    /// The caption of the last call that was more than a glance, and when it ended.
    pub worked: Option<(String, Instant)>,
    /// The caption of the call that ended last, and its error, if it failed.
    pub failed: Option<(String, End)>,
    /// What the newest edit changed, until the dock takes it.
    pub unrevealed: Option<Rc<Touched>>,
    /// What the call that is being polled has changed.
    committed: Option<Touched>,
}

/// What a call is called in the badge and the list.
pub fn caption(action: &Action, arguments: &Value) -> String {
    if let Action::Edit(edit) = action {
        return crate::ops::caption(edit) + if edit.batch.dry_run { " (dry run)" } else { "" };
    }
    let (tool, action) = action.names();
    let subject = ["path", "node", "name", "query", "scene"].iter().find_map(|key| arguments.get(key)?.as_str());
    let words = [tool, action].into_iter().chain(subject.unwrap_or_default().split_whitespace().take(20));
    shorten(words.collect::<Vec<_>>().join(" "), 120)
}

/// Called by the journal for each batch that goes into the history.
pub fn committed(changes: &[Change], scene: Option<&Scene>) {
    made::record(changes);
    if !engine::is_headless() {
        let touched = Touched::of(changes, scene);
        state(|activity: &mut Activity| activity.committed = Some(touched));
    }
}

/// Runs `call` as an entry of the list.
pub async fn record(client: &str, caption: String, is_read: bool, call: impl Future<Output = Response>) -> Response {
    if engine::is_headless() {
        return call.await;
    }
    let running = Running(state(|activity: &mut Activity| activity.begin(client, caption, is_read)));
    let (mut call, mut touched, mut polls) = (pin!(call), None, 0);
    let response = poll_fn(|context| {
        polls += 1;
        state(|activity: &mut Activity| activity.committed = None);
        let polled = call.as_mut().poll(context);
        touched = state(|activity: &mut Activity| activity.committed.take()).or(touched.take());
        polled
    })
    .await;
    let clip = |text: &str| text[..text.floor_char_boundary(KEPT_REPLY_BYTES)].to_owned();
    let end = match &response {
        Ok(reply) => End { failure: None, text: clip(&reply.text) },
        Err(error) => End { failure: Some(error.code), text: clip(&error.to_string()) },
    };
    let touched = touched.filter(|_| response.is_ok()).map(Rc::new);
    state(|activity: &mut Activity| activity.end(running.0, end, touched, polls == 1));
    response
}

/// Ends the entry of a call that panicked.
struct Running(u64);

impl Drop for Running {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let end = End { failure: Some(Code::Internal), text: "A fault in Estragon; see the Output panel.".into() };
            state(|activity: &mut Activity| activity.end(self.0, end, None, false));
        }
    }
}

impl Activity {
    fn begin(&mut self, client: &str, caption: String, is_read: bool) -> u64 {
        if self.entries.len() >= KEPT_ENTRIES {
            // Reads make room first, so that they never push the edits out.
            let mut older = self.entries.iter().take(KEPT_ENTRIES * 3 / 4);
            let oldest = older.position(|entry| entry.is_read && entry.end.is_some());
            let oldest = oldest.or_else(|| self.entries.iter().position(|entry| entry.end.is_some()));
            oldest.map(|index| self.entries.remove(index));
        }
        self.revision += 1;
        let (id, client, began) = (self.revision, client.into(), Instant::now());
        let entry = Entry { id, client, caption, is_read, began, end: None, repeats: 1, touched: None, revision: id };
        self.entries.push_back(entry);
        id
    }

    fn end(&mut self, id: u64, end: End, touched: Option<Rc<Touched>>, was_instant: bool) {
        let Some(index) = self.entries.iter().rposition(|entry| entry.id == id) else { return };
        self.revision += 1;
        let entry = &mut self.entries[index];
        self.failed = end.failure.map(|_| (entry.caption.clone(), end.clone()));
        if end.failure.is_none() && !(entry.is_read && was_instant) {
            self.worked = Some((entry.caption.clone(), Instant::now()));
        }
        self.unrevealed = touched.clone().or(self.unrevealed.take());
        (entry.end, entry.touched, entry.revision) = (Some(end), touched, self.revision);
        if index > 0 && self.entries[index].repeats(&self.entries[index - 1]) {
            self.entries[index].repeats += self.entries[index - 1].repeats;
            self.entries.remove(index - 1);
        }
    }

    pub fn clear(&mut self) {
        self.entries.retain(|entry| entry.end.is_none());
        self.failed = None;
        self.revision += 1;
    }
}

impl Entry {
    fn repeats(&self, earlier: &Self) -> bool {
        let failure = |entry: &Self| entry.end.as_ref().map(|end| end.failure);
        (&self.client, &self.caption, failure(self)) == (&earlier.client, &earlier.caption, failure(earlier))
            && self.touched.is_none()
            && earlier.touched.is_none()
    }
}

/// The captions of the calls that are under way, or else the titles of the jobs.
pub fn under_way() -> Vec<String> {
    let calls: Vec<_> = state(|activity: &mut Activity| {
        activity.entries.iter().filter(|entry| entry.end.is_none()).map(|entry| entry.caption.clone()).collect()
    });
    if calls.is_empty() { crate::jobs::running() } else { calls }
}
