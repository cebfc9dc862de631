//! The chat dock without its controls.
//!
//! A [`Chat`] starts an Agent Client Protocol agent as a child process, and turns what it sends into a
//! [`Transcript`]. Nothing here blocks: the dock calls [`Chat::pump`] each frame, and shows what has changed.

mod client;
pub mod highlight;
mod host;
pub mod markdown;
pub mod mention;
mod process;
mod replies;
pub mod transcript;

pub use client::{Chat, Choice, Conversation, Question, Stage, Turn};
pub use host::{AGENTS, Host, Remembered};
pub use transcript::Transcript;

use serde_json::Value;

/// Agents differ in what they leave out, and a missing text is an empty one.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Likewise for a list.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
