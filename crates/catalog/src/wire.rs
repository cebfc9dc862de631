//! The messages between the program and the editor.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Both ends must be of the same release.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Call {
        /// The name that the client gave itself.
        client: String,
        tool: String,
        arguments: Value,
        /// A call that has not begun after this long is dropped, so that it is never applied behind the
        /// back of a client that gave up.
        patience_ms: u64,
    },
    /// The person's editor asks a headless one that Estragon started to make way.
    HandOver,
}

pub type Response = crate::Result<crate::Reply>;
