//! Changing Estragon's entry in a client's config, and nothing else in it.

use std::fs;
use std::io;
use std::path::PathBuf;

use catalog::{Error, Result, bail, error};
use project::replace_file;
use project::text::Text;
use serde_json::Value;

use super::clients::Client;
use super::{json, toml};

pub const NAME: &str = "estragon";

/// An error's text says what is wrong with the file.
pub type Parsed<T> = std::result::Result<T, String>;

pub struct Config {
    pub file: PathBuf,
    client: Client,
    text: Text,
}

impl Config {
    /// The file need not exist.
    pub fn open(client: Client) -> Result<Self> {
        let file = client.file()?;
        let bytes = match fs::read(&file) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            other => other.map_err(|cause| Error::io(file.display(), &cause))?,
        };
        Ok(Self { text: Text::decode(file.display(), &bytes)?, file, client })
    }

    /// A whole config that holds only `entry`.
    pub fn print(client: Client, entry: &Value) -> String {
        edit(client, "", Some(entry)).expect("an empty file parses")
    }

    /// A file that does not name Estragon is not judged.
    pub fn entry(&self) -> Result<Option<Value>> {
        let read = if self.client == Client::Codex { toml::read } else { json::read };
        if !self.text.content.contains(NAME) {
            return Ok(None);
        }
        read(&self.text.content, self.client.section()).map_err(|why| self.unreadable(&why))
    }

    /// Sets the entry, or removes it. Returns whether that changed the file.
    pub fn set(&self, entry: Option<&Value>) -> Result<bool> {
        let new = edit(self.client, &self.text.content, entry).map_err(|why| self.unreadable(&why))?;
        if new == self.text.content {
            return Ok(false);
        }
        // Many people link their configs into a folder of dotfiles.
        let real = fs::canonicalize(&self.file).unwrap_or_else(|_| self.file.clone());
        if fs::metadata(&real).is_ok_and(|metadata| metadata.permissions().readonly()) {
            bail!(Forbidden, "{} is read-only; make it writable, or edit it by hand (--print)", self.file.display());
        }
        let write = || {
            if real == self.file && new.chars().all(|c| c.is_whitespace() || "{}".contains(c)) {
                return fs::remove_file(&real);
            }
            #[cfg(unix)]
            if entry.is_some_and(|entry| entry.get("command").is_none()) {
                // It is about to hold the token.
                fs::create_dir_all(real.parent().unwrap_or(&real))?;
                let file = fs::File::options().create(true).append(true).open(&real)?;
                file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
            }
            replace_file(&real, &self.text.encode(&new), None)
        };
        write().map(|()| true).map_err(|cause| Error::io(self.file.display(), &cause))
    }

    fn unreadable(&self, why: &str) -> Error {
        error!(BadRequest, "{} was left as it is: {}; mend it, and try again", self.file.display(), why.trim_end())
    }
}

fn edit(client: Client, text: &str, entry: Option<&Value>) -> Parsed<String> {
    (if client == Client::Codex { toml::edit } else { json::edit })(text, client.section(), entry)
}
