//! What a conversation holds. These types are its stored format.

pub mod history;
mod store;

use std::collections::HashMap;

use catalog::Image;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use store::{About, Conversation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Ask,
    #[default]
    Agent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Prompt(Prompt),
    Answer(Answer),
    Outcome(Outcome),
    Notice(Notice),
}

/// What the person sent, which starts a turn.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Prompt {
    /// The name that the turn's edits carry.
    pub task: String,
    pub text: String,
    /// The client's blocks that name or embed a file or node, as it sent them.
    pub links: Vec<Value>,
    pub pictures: Vec<Image>,
    /// What the model was told about the project, the skills and the links.
    pub context: Vec<Section>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Section {
    pub title: String,
    pub text: String,
}

/// One reply of a model.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    pub model: String,
    pub thought: String,
    pub text: String,
    pub calls: Vec<Call>,
    pub memos: Vec<Memo>,
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// Unique, which the model's own need not be.
    pub id: String,
    pub model_id: String,
    pub tool: String,
    pub arguments: Value,
    pub signatures: Option<Vec<String>>,
}

/// A part of a model's thinking that its provider wants back unchanged.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memo {
    Signature(String),
    Thought(String),
    Opaque(Value),
}

/// In tokens. `cached` is a part of `input`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub input: usize,
    pub output: usize,
    pub cached: usize,
}

/// The reply to a call. After a Stop it can come later than the next prompt.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub call: String,
    pub failed: bool,
    /// Some of the call waits for an editor.
    pub pending: bool,
    pub text: String,
    pub pictures: Vec<Image>,
    pub files: Vec<FileChange>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileChange {
    /// `res://…`
    pub path: String,
    pub change: Change,
    /// Nothing for a file that is binary or large.
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Created,
    Updated,
    Failed,
}

/// Estragon's own word to the person, which no model is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub severity: Severity,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    Error,
}

pub fn answers(entries: &[Entry]) -> impl DoubleEndedIterator<Item = &Answer> {
    entries.iter().filter_map(|entry| if let Entry::Answer(answer) = entry { Some(answer) } else { None })
}

/// By the id of their call.
pub fn outcomes(entries: &[Entry]) -> HashMap<&str, &Outcome> {
    let outcomes =
        entries.iter().filter_map(|entry| if let Entry::Outcome(outcome) = entry { Some(outcome) } else { None });
    outcomes.map(|outcome| (outcome.call.as_str(), outcome)).collect()
}

/// One line of at most about `most` bytes.
pub fn one_line(text: &str, most: usize) -> String {
    let start = &text[..text.floor_char_boundary(4 * most)];
    catalog::value::shorten(start.split_whitespace().collect::<Vec<_>>().join(" "), most)
}
