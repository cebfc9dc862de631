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
        /// The process that it calls through, which tells apart two clients of one name.
        process: u32,
        tool: String,
        arguments: Value,
        /// A call that has not begun after this long is dropped, so that it is never applied behind the
        /// back of a client that gave up.
        patience_ms: u64,
    },
    /// The person's editor asks a headless one that Estragon started to make way.
    HandOver,
    /// Asks the person whether the program may do exactly this, once. No tool leads to an answer.
    Confirm { client: String, operation: String },
    /// The batch with this `key` is not to be applied if it has not been yet.
    Withdraw { key: String },
    /// The chat's turn is over, so its task no longer keeps other clients waiting.
    EndTask { task: String },
}

/// The answer to a call that its caller gave up.
pub fn stopped() -> crate::Error {
    crate::error!(Declined, "the person stopped the turn; nothing of this call was applied")
}

pub type Response = crate::Result<crate::Reply>;

/// Where the job stands that a call waits for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub message: String,
    /// The part that is done, from 0 to 1, where that is known.
    pub fraction: Option<f64>,
}

/// What the editor sends for a call: any number of `Progress`, and then a [`Response`].
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    Ok(crate::Reply),
    Err(crate::Error),
    Progress(Progress),
}
