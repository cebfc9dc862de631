//! The client, as JSON-RPC reaches it.

use std::collections::HashMap;
use std::sync::Mutex;

use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::{locked, random_id};

pub struct Peer {
    output: Box<dyn Fn(Value) + Send + Sync>,
    waiting: Mutex<HashMap<String, oneshot::Sender<Value>>>,
}

/// Why a request failed. `message` is for the person, and says what to do.
#[derive(Clone, Debug)]
pub struct Fault {
    pub code: i32,
    /// A word for the client to act on.
    pub reason: String,
    pub message: String,
}

impl Fault {
    pub const INVALID_REQUEST: i32 = -32600;
    pub const NO_SUCH_METHOD: i32 = -32601;
    const INVALID_PARAMS: i32 = -32602;
    const INTERNAL: i32 = -32603;
    const NOT_FOUND: i32 = -32002;

    pub fn new(reason: impl Serialize, message: impl Into<String>) -> Self {
        let reason = json!(reason).as_str().unwrap_or_default().to_owned();
        Self { code: Self::INTERNAL, reason, message: message.into() }
    }
}

impl From<catalog::Error> for Fault {
    fn from(error: catalog::Error) -> Self {
        let code = match error.code {
            catalog::Code::BadRequest | catalog::Code::TooLarge => Self::INVALID_PARAMS,
            catalog::Code::NotFound => Self::NOT_FOUND,
            _ => Self::INTERNAL,
        };
        Self { code, ..Self::new(error.code, error.message) }
    }
}

impl Peer {
    pub fn new(output: impl Fn(Value) + Send + Sync + 'static) -> Self {
        Self { output: Box::new(output), waiting: Mutex::default() }
    }

    pub fn respond(&self, id: &Value, outcome: Result<Value, Fault>) {
        (self.output)(match outcome {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(Fault { code, reason, message }) => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message, "data": {"reason": reason}}})
            }
        });
    }

    pub fn notify(&self, method: &str, params: Value) {
        (self.output)(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    pub fn update(&self, session: &str, update: Value) {
        self.notify("session/update", json!({"sessionId": session, "update": update}));
    }

    /// The client's result, which is null if it answered with an error.
    pub fn request(&self, method: &str, params: Value) -> oneshot::Receiver<Value> {
        let (id, (sender, result)) = (random_id(), oneshot::channel());
        locked(&self.waiting).insert(id.clone(), sender);
        (self.output)(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        result
    }

    /// Takes the client's response to a [`Self::request`].
    pub fn settle(&self, response: &Value) {
        let waiter = response["id"].as_str().and_then(|id| locked(&self.waiting).remove(id));
        waiter.map(|waiter| waiter.send(response["result"].clone()));
    }
}
