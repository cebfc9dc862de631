//! What the chat has given up. It is noted on a connection's thread, since the main one may be busy.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use catalog::{Reply, Result};

/// Of the batches that were stopped while they waited for the editor or for the person.
pub static KEYS: Latest = Latest(Mutex::new(VecDeque::new()));
/// Of the turns that are over.
pub static TASKS: Latest = Latest(Mutex::new(VecDeque::new()));

pub struct Latest(Mutex<VecDeque<String>>);

impl Latest {
    pub fn add(&self, name: String) -> Reply {
        const KEPT: usize = 64;
        let mut names = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        names.truncate(KEPT - 1);
        names.push_front(name);
        Reply::default()
    }

    pub fn has(&self, name: &String) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains(name)
    }
}

pub fn check(key: Option<&String>) -> Result<()> {
    if key.is_some_and(|key| KEYS.has(key)) { Err(catalog::wire::stopped()) } else { Ok(()) }
}
