//! Batches whose caller pressed Stop while they waited for the editor or for the person.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use catalog::{Reply, Result};

/// Their keys. It is filled on a connection's thread, since the main one may be what they wait for.
static KEYS: Mutex<VecDeque<String>> = Mutex::new(VecDeque::new());

pub fn add(key: String) -> Reply {
    const KEPT: usize = 64;
    let mut keys = KEYS.lock().unwrap_or_else(PoisonError::into_inner);
    keys.truncate(KEPT - 1);
    keys.push_front(key);
    Reply::default()
}

pub fn check(key: Option<&String>) -> Result<()> {
    let is_withdrawn = key.is_some_and(|key| KEYS.lock().unwrap_or_else(PoisonError::into_inner).contains(key));
    if is_withdrawn { Err(catalog::wire::stopped()) } else { Ok(()) }
}
