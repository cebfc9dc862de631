//! Finding, starting and talking to editors, and what this device remembers about projects.
//!
//! An editor runs a [`Server`] on a local socket and publishes an [`EditorRecord`] in the user's [`Home`]. A
//! client reads the record and opens a [`Connection`] with the token in it. Both ends exchange JSON frames
//! whose meaning is not this crate's business.

mod channel;
mod connection;
mod device;
mod frame;
mod home;
mod http;
mod installed;
mod launch;
mod record;
mod server;

pub use channel::{Channel, Outbox, Switchboard};
pub use connection::Connection;
pub use device::Settings;
pub use home::{Home, Lock, ProjectHome};
pub use http::{DEFAULT_HTTP_PORT, Endpoint, HttpServer};
#[cfg(windows)]
pub use launch::CREATE_NO_WINDOW;
pub use launch::{Launch, MANAGED_VARIABLE, has_display};
pub use record::EditorRecord;
pub use server::{Interim, Server};

/// The chat dock gives its agent the editor's process id in this variable.
pub const CHAT_VARIABLE: &str = "ESTRAGON_CHAT";

/// The process that a call says it comes through. All that the dock's agent starts counts as the editor itself,
/// which so knows the calls of its chat.
pub fn calling_process() -> u32 {
    std::env::var(CHAT_VARIABLE).ok().and_then(|id| id.parse().ok()).unwrap_or_else(std::process::id)
}
