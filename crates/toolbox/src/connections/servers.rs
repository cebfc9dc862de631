//! How external servers are reached: the profiles, and what the project has configured on this device.

use std::collections::BTreeMap;

use catalog::{Error, Result, bail, error};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::Target;

const STORE: &str = "connections";

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Server {
    pub command: Vec<String>,
    pub url: Option<String>,
    pub env: Vec<String>,
    pub token_env: Option<String>,
    /// A command's variables or a URL's headers, from an ACP client. They are neither stored nor shown.
    #[serde(skip)]
    pub secrets: Vec<(String, String)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Configured {
    pub servers: BTreeMap<String, Server>,
}

impl Configured {
    pub fn load(target: &Target) -> Result<Self> {
        target.state.load(STORE).map_err(|cause| Error::io("reading the connections", &cause))
    }

    pub fn store(&self, target: &Target) -> Result<()> {
        target.state.store(STORE, self).map_err(|cause| Error::io("storing the connections", &cause))
    }
}

pub fn profiles() -> BTreeMap<String, Server> {
    let words = |text: &str| text.split_whitespace().map(String::from).collect();
    let local = |command, env| Server { command: words(command), env: words(env), ..Server::default() };
    let remote =
        |url: &str, token: &str| Server { url: Some(url.into()), token_env: Some(token.into()), ..Server::default() };
    BTreeMap::from([
        ("github".into(), remote("https://api.githubcopilot.com/mcp/", "GITHUB_PERSONAL_ACCESS_TOKEN")),
        ("context7".into(), remote("https://mcp.context7.com/mcp", "CONTEXT7_API_KEY")),
        ("playwright".into(), local("npx -y @playwright/mcp@latest --isolated", "")),
        ("blender".into(), local("uvx blender-mcp", "DISABLE_TELEMETRY=true")),
    ])
}

impl Server {
    pub fn check(&self) -> Result<()> {
        match (self.address()?, self.command.is_empty()) {
            (Some(_), false) | (None, true) => bail!(BadRequest, "give either \"command\" or \"url\""),
            (Some(url), _) if self.token_env.is_some() && url.scheme() == "http" && !crate::web::is_loopback(&url) => {
                bail!(BadRequest, "a token does not cross a network in the clear; give an https URL")
            }
            (Some(_), _) if !self.env.is_empty() => {
                bail!(BadRequest, "\"env\" is for a command; a URL takes \"token_env\"")
            }
            (None, _) if self.token_env.is_some() => {
                bail!(BadRequest, "\"token_env\" is for a URL; a command takes \"env\"")
            }
            _ => {}
        }
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let set = self.env.iter().map(|entry| entry.split_once('=').map_or(entry.as_str(), |(name, _)| name));
        if !set.chain(self.token_env.as_deref()).all(is_name) {
            bail!(BadRequest, "a variable's name has only letters, digits and _; give the name, not the secret");
        }
        Ok(())
    }

    pub fn address(&self) -> Result<Option<Url>> {
        let parse = |url: &str| {
            let url =
                Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.password().is_none());
            url.ok_or_else(|| error!(BadRequest, "\"url\" starts with http:// or https://, and holds no password"))
        };
        self.url.as_deref().map(parse).transpose()
    }

    /// All that decides what runs or is reached, with no secret's value.
    pub fn describe(&self) -> String {
        let quoted = |word: &String| match word.chars().all(|c| c.is_ascii_graphic() && c != '"') && !word.is_empty() {
            true => word.clone(),
            false => format!("{word:?}"),
        };
        let place = self.url.iter().chain(&self.command).map(quoted).collect::<Vec<_>>().join(" ");
        let given = self.env.iter().chain(&self.token_env).chain(self.secrets.iter().map(|(name, _)| name));
        let given: Vec<_> =
            given.map(|entry| if entry.contains('=') { quoted(entry) } else { format!("${entry}") }).collect();
        if given.is_empty() { place } else { format!("{place} (with {})", given.join(", ")) }
    }

    /// Hides the secrets that the server was given, should it repeat them.
    pub fn redact(&self, text: &str) -> String {
        let passed = self.env.iter().filter(|entry| !entry.contains('=')).chain(&self.token_env);
        let values = passed
            .filter_map(|name| std::env::var(name).ok())
            .chain(self.secrets.iter().map(|(_, value)| value.clone()));
        values.filter(|value| value.len() >= 8).fold(text.to_owned(), |text, value| text.replace(&value, "[secret]"))
    }
}
