//! The built-in assistant, an Agent Client Protocol (ACP) agent.
//!
//! An [`Agent`] takes and gives JSON-RPC messages, whatever carries them. `methods` answers them. A prompt
//! starts a `turn`, which gathers the project's context, asks a model (`models`), makes the model's calls
//! through the toolbox, and writes all of it to a `conversation`. The protocol is in `docs/acp.md`.

mod conversation;
mod methods;
mod models;
mod peer;
mod skills;
mod turn;
mod updates;

use std::sync::Arc;
use std::thread::JoinHandle;

use catalog::{Error, Result, Tool};
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedSender};
use toolbox::Toolbox;

pub use conversation::Mode;
use methods::Assistant;
pub use models::keys::{remove_key, stored_keys};
pub use models::settings::Change;
use peer::Peer;

pub struct Options {
    pub toolbox: Arc<Toolbox>,
    /// The tools to list for the model.
    pub tools: Vec<&'static Tool>,
    /// Of new conversations, and of resumed ones in place of their own.
    pub mode: Option<Mode>,
    /// Applied to the project's stored choice of model.
    pub change: Change,
}

/// Runs on a thread of its own. Dropping it stops the turns that are running, and waits until they are stored.
pub struct Agent {
    input: Option<UnboundedSender<Value>>,
    thread: Option<JoinHandle<()>>,
}

impl Agent {
    /// `output` gets every message for the client, in order.
    pub fn start(options: Options, output: impl Fn(Value) + Send + Sync + 'static) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| Error::io("starting the assistant", &cause))?;
        let assistant = Arc::new(Assistant::new(options, Peer::new(output)));
        let (input, mut messages) = mpsc::unbounded_channel();
        let thread = std::thread::spawn(move || {
            runtime.block_on(async {
                let mut answering = tokio::task::JoinSet::new();
                while let Some(message) = messages.recv().await {
                    answering.spawn(Arc::clone(&assistant).receive(message));
                    while answering.try_join_next().is_some() {}
                }
                // Lets the last messages begin, so that a prompt among them is stopped too.
                tokio::task::yield_now().await;
                assistant.stop_all();
                while answering.join_next().await.is_some() {}
            });
            // Files that are being written without an editor get the time to be whole.
            runtime.shutdown_timeout(std::time::Duration::from_secs(1));
        });
        Ok(Self { input: Some(input), thread: Some(thread) })
    }

    /// Hands it a message from the client.
    pub fn send(&self, message: Value) {
        self.input.as_ref().map(|input| input.send(message));
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.input.take();
        self.thread.take().map(JoinHandle::join);
    }
}

/// No state here is left half changed by a panic.
fn locked<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs what may block, away from the thread that has to hear a Stop.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| catalog::bail!(Internal, "{panic}"))
}

fn random_id() -> String {
    format!("{:012x}", getrandom::u64().expect("the system has random numbers") >> 16)
}
