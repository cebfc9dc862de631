//! Who calls. A client is a name in a process, and may hold several connections or, like `estragon call`, be a
//! new process for each call.

use std::sync::Weak;
use std::time::{Duration, Instant};

use catalog::value::shorten;

use crate::session::state;

/// A client whose process has ended counts as connected for this long after its last call.
const LINGER: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Caller {
    pub name: String,
    process: u32,
    /// Lives as long as the connection.
    line: Weak<()>,
}

impl Caller {
    pub fn new(name: &str, process: u32, line: Weak<()>) -> Self {
        let name = shorten(name.split_whitespace().collect::<Vec<_>>().join(" "), 60);
        Self { name: if name.is_empty() { "MCP client".into() } else { name }, process, line }
    }

    /// Whether this is `earlier` again: the same process, or its successor under the same name.
    pub fn continues(&self, earlier: &Self) -> bool {
        let is_running = |clients: &mut Clients| {
            clients.0.iter().any(|(known, _)| known.process == earlier.process && known.is_connected())
        };
        self.name == earlier.name && (self.process == earlier.process || !state(is_running))
    }

    /// Whether it works for this editor's chat.
    pub fn is_chat(&self) -> bool {
        self.process == std::process::id()
    }

    fn is_connected(&self) -> bool {
        self.line.strong_count() > 0
    }
}

/// Each connection's callers, with the times of their last calls.
#[derive(Default)]
struct Clients(Vec<(Caller, Instant)>);

pub fn greet(caller: &Caller) {
    state(|clients: &mut Clients| {
        let is_replaced =
            |known: &Caller| known.name == caller.name && (known.line.ptr_eq(&caller.line) || !known.is_connected());
        clients.0.retain(|(known, last)| !is_replaced(known) && (known.is_connected() || last.elapsed() < LINGER));
        clients.0.push((caller.clone(), Instant::now()));
    });
}

/// The names of the connected clients, in order.
pub fn connected() -> Vec<String> {
    let mut names: Vec<_> = state(|clients: &mut Clients| {
        let present = clients.0.iter().filter(|(known, last)| known.is_connected() || last.elapsed() < LINGER);
        present.map(|(known, _)| known.name.clone()).collect()
    });
    names.sort_unstable();
    names.dedup();
    names
}

pub fn forget_all() {
    state(|clients: &mut Clients| clients.0.clear());
}
