//! Keys: from the system's credential store or the environment, and each only for the host that it is for.

use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;

use catalog::{Error, Result, bail};
use reqwest::Url;
use serde::Serialize;

use super::settings::{PROVIDERS, provider_of};
use crate::locked;

const SERVICE: &str = "estragon";
/// The key for an endpoint that is no known provider's.
const VARIABLE: &str = "ESTRAGON_API_KEY";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Store,
    Environment,
    /// The system has no credential store, so the key lasts as long as this process.
    Memory,
}

#[derive(Clone)]
pub struct Key {
    pub secret: String,
    pub source: Source,
}

/// Its methods may block while the system asks the person to unlock the store.
#[derive(Default)]
pub struct Keys {
    by_origin: Mutex<HashMap<String, Key>>,
}

impl Keys {
    pub fn find(&self, endpoint: &Url) -> Option<Key> {
        let origin = endpoint.origin().ascii_serialization();
        if let Some(known) = locked(&self.by_origin).get(&origin) {
            return Some(known.clone());
        }
        // Someone with a local model should never be asked to unlock the store.
        let stored = stored_keys().is_ok_and(|origins| origins.contains(&origin));
        let stored = stored.then(|| keyring::Entry::new(SERVICE, &origin).and_then(|entry| entry.get_password()));
        let key = match stored {
            Some(Ok(secret)) => Key { secret, source: Source::Store },
            _ => Key { secret: from_environment(variable_for(endpoint)?)?, source: Source::Environment },
        };
        locked(&self.by_origin).insert(origin, key.clone());
        Some(key)
    }

    /// An empty key removes the stored one.
    pub fn set(&self, endpoint: &Url, secret: &str) -> Result<()> {
        let (origin, secret) = (endpoint.origin().ascii_serialization(), secret.trim());
        if secret.len() > 8192 || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            bail!(BadRequest, "a key is one word of ASCII characters; copy it again");
        }
        if secret.is_empty() {
            locked(&self.by_origin).remove(&origin);
            return remove_key(&origin);
        }
        let source = match keyring::Entry::new(SERVICE, &origin).and_then(|entry| entry.set_password(secret)) {
            Ok(()) => note(&origin, true).map(|()| Source::Store)?,
            Err(_) => Source::Memory,
        };
        locked(&self.by_origin).insert(origin, Key { secret: secret.into(), source });
        Ok(())
    }

    /// Hides every key that this process knows. Servers quote keys in errors, and a game can print its environment.
    pub fn redact(&self, text: &str) -> String {
        // Local servers take any word as a key, and hiding "ollama" would only garble the text.
        const SHORTEST: usize = 8;
        let variables = PROVIDERS.iter().filter_map(|provider| provider.key_variable).chain([VARIABLE]);
        let held: Vec<_> = locked(&self.by_origin).values().map(|key| key.secret.clone()).collect();
        let secrets = variables.filter_map(from_environment).chain(held).filter(|secret| secret.len() >= SHORTEST);
        secrets.fold(text.to_owned(), |text, secret| text.replace(&secret, "[key]"))
    }
}

/// The origins, such as `https://api.openai.com`, that have a key in the credential store.
pub fn stored_keys() -> Result<BTreeSet<String>> {
    toolbox::home()?.keyed_origins().map_err(|cause| Error::io("the list of stored keys", &cause))
}

pub fn remove_key(origin: &str) -> Result<()> {
    if !stored_keys()?.contains(origin) {
        return Ok(());
    }
    match keyring::Entry::new(SERVICE, origin).and_then(|entry| entry.delete_credential()) {
        Ok(()) | Err(keyring::Error::NoEntry) => note(origin, false),
        Err(cause) => {
            bail!(Internal, "the credential store still has the key for {origin}, under \"{SERVICE}\": {cause}")
        }
    }
}

fn note(origin: &str, is_stored: bool) -> Result<()> {
    toolbox::home()?.note_key(origin, is_stored).map_err(|cause| Error::io("the list of stored keys", &cause))
}

/// A provider's variable goes to that provider alone, and no variable crosses a network in the clear.
pub fn variable_for(endpoint: &Url) -> Option<&'static str> {
    let is_safe = endpoint.scheme() == "https" || toolbox::web::is_loopback(endpoint);
    provider_of(endpoint).and_then(|provider| provider.key_variable).or(is_safe.then_some(VARIABLE))
}

fn from_environment(variable: &str) -> Option<String> {
    std::env::var(variable).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_variable_is_for_one_host() {
        let variable = |url: &str| super::variable_for(&url.parse().unwrap());
        assert_eq!(variable("https://api.openai.com/v1/"), Some("OPENAI_API_KEY"));
        assert_eq!(variable("https://api.openai.com.example.com/v1/"), Some("ESTRAGON_API_KEY"));
        assert_eq!(variable("http://127.0.0.1:8000/v1/"), Some("ESTRAGON_API_KEY"));
        assert_eq!(variable("http://api.openai.com/v1/"), None);
    }
}
