//! The person's choice of endpoint and model, kept for each project on this device.

use catalog::{Error, Result, bail, error};
use link::ProjectHome;
use reqwest::Url;
use serde::{Deserialize, Serialize};

const STORE: &str = "assistant";

/// The wire format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    #[default]
    OpenAi,
    Anthropic,
    Gemini,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Thinking {
    /// Whatever the model does when it is not told.
    #[default]
    Default,
    Off,
    Low,
    Medium,
    High,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Provider {
    pub id: &'static str,
    pub name: &'static str,
    pub endpoint: &'static str,
    pub api: Api,
    /// The environment variable for its key, if it needs one.
    pub key_variable: Option<&'static str>,
}

pub const PROVIDERS: &[Provider] = &[
    hosted("openai", "OpenAI", "https://api.openai.com/v1/", Api::OpenAi, "OPENAI_API_KEY"),
    hosted("anthropic", "Anthropic", "https://api.anthropic.com/v1/", Api::Anthropic, "ANTHROPIC_API_KEY"),
    hosted("gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta/", Api::Gemini, "GEMINI_API_KEY"),
    hosted("openrouter", "OpenRouter", "https://openrouter.ai/api/v1/", Api::OpenAi, "OPENROUTER_API_KEY"),
    local("ollama", "Ollama", "http://localhost:11434/v1/"),
    local("lmstudio", "LM Studio", "http://localhost:1234/v1/"),
    local("llamacpp", "llama.cpp", "http://localhost:8080/v1/"),
];

const fn hosted(id: &'static str, name: &'static str, endpoint: &'static str, api: Api, key: &'static str) -> Provider {
    Provider { id, name, endpoint, api, key_variable: Some(key) }
}

const fn local(id: &'static str, name: &'static str, endpoint: &'static str) -> Provider {
    Provider { id, name, endpoint, api: Api::OpenAi, key_variable: None }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// A URL that ends with a slash, or nothing.
    pub endpoint: String,
    pub api: Api,
    pub model: String,
    pub thinking: Thinking,
    context_tokens: Option<usize>,
    max_steps: Option<usize>,
}

/// What is left out stays as it is, except that another endpoint starts with no model.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Change {
    /// A URL, or a provider's id.
    pub endpoint: Option<String>,
    pub api: Option<Api>,
    pub model: Option<String>,
    pub thinking: Option<Thinking>,
    pub context_tokens: Option<usize>,
    pub max_steps: Option<usize>,
}

impl Settings {
    pub fn load(state: &ProjectHome) -> Result<Self> {
        state.load(STORE).map_err(|cause| Error::io("reading the assistant's settings", &cause))
    }

    pub fn store(&self, state: &ProjectHome) -> Result<()> {
        state.store(STORE, self).map_err(|cause| Error::io("storing the assistant's settings", &cause))
    }

    pub fn changed(mut self, change: Change) -> Result<Self> {
        if let Some(endpoint) = change.endpoint {
            let url = parse_endpoint(endpoint.trim())?;
            let api = change.api.or(provider_of(&url).map(|provider| provider.api));
            let endpoint = with_base_path(url.clone(), api.unwrap_or(self.api));
            if endpoint != self.endpoint {
                let api = api.unwrap_or_default();
                self = Self { endpoint: with_base_path(url, api), api, max_steps: self.max_steps, ..Self::default() };
            }
        }
        if change.context_tokens.is_some_and(|tokens| !(2048..=10_000_000).contains(&tokens)) {
            bail!(BadRequest, "the context is from 2048 to 10000000 tokens");
        }
        if change.max_steps.is_some_and(|steps| !(1..=1000).contains(&steps)) {
            bail!(BadRequest, "a turn is from 1 to 1000 steps");
        }
        self.api = change.api.unwrap_or(self.api);
        self.model = change.model.map_or(self.model, |model| model.trim().to_owned());
        self.thinking = change.thinking.unwrap_or(self.thinking);
        self.context_tokens = change.context_tokens.or(self.context_tokens);
        self.max_steps = change.max_steps.or(self.max_steps);
        Ok(self)
    }

    pub fn url(&self) -> Option<Url> {
        Url::parse(&self.endpoint).ok()
    }

    /// How much of a conversation the model is sent.
    pub fn context_tokens(&self) -> usize {
        self.context_tokens.unwrap_or(if self.url().is_some_and(|url| url.scheme() == "https") {
            128_000
        } else {
            32_000
        })
    }

    /// How often the model is asked in one turn.
    pub fn max_steps(&self) -> usize {
        self.max_steps.unwrap_or(50)
    }
}

pub fn provider_of(url: &Url) -> Option<&'static Provider> {
    let is_same = |known: Url| known.origin() == url.origin();
    PROVIDERS.iter().find(|provider| Url::parse(provider.endpoint).is_ok_and(is_same))
}

/// The text is not repeated in an error, since it may hold a key.
fn parse_endpoint(given: &str) -> Result<Url> {
    let named = PROVIDERS.iter().find(|provider| provider.id.eq_ignore_ascii_case(given));
    let url = Url::parse(named.map_or(given, |provider| provider.endpoint)).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        let ids = catalog::list_some(PROVIDERS.iter().map(|provider| provider.id), usize::MAX);
        error!(BadRequest, "an endpoint is a URL, such as http://localhost:11434/v1, or one of {ids}")
    })?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        bail!(BadRequest, "an endpoint's URL holds no password and no query, since it is stored; give the key apart");
    }
    Ok(url)
}

/// People paste a bare host, the base, or the whole URL of the call.
fn with_base_path(mut url: Url, api: Api) -> String {
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").trim_end_matches("/messages");
    let path = match (path, api) {
        ("", Api::Gemini) => "/v1beta/".into(),
        ("", _) => provider_of(&url)
            .and_then(|known| Url::parse(known.endpoint).ok())
            .map_or("/v1/".into(), |known| known.path().into()),
        _ => format!("{path}/"),
    };
    url.set_path(&path);
    url.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(settings: Settings, endpoint: &str) -> Result<Settings> {
        settings.changed(Change { endpoint: Some(endpoint.into()), ..Change::default() })
    }

    #[test]
    fn an_endpoint_is_read_as_people_paste_it() {
        for (given, endpoint, api) in [
            ("Ollama", "http://localhost:11434/v1/", Api::OpenAi),
            ("http://127.0.0.1:9000", "http://127.0.0.1:9000/v1/", Api::OpenAi),
            (" https://example.com/x/v1/chat/completions ", "https://example.com/x/v1/", Api::OpenAi),
            ("https://openrouter.ai", "https://openrouter.ai/api/v1/", Api::OpenAi),
            ("https://api.anthropic.com/v1/messages", "https://api.anthropic.com/v1/", Api::Anthropic),
        ] {
            let settings = at(Settings::default(), given).unwrap();
            assert_eq!((settings.endpoint.as_str(), settings.api), (endpoint, api));
        }
        for wrong in
            ["localhost:11434", "file:///etc", "https://me:secret@example.com", "https://example.com?key=secret"]
        {
            assert!(!at(Settings::default(), wrong).unwrap_err().message.contains("secret"));
        }
    }

    #[test]
    fn a_model_does_not_follow_to_another_endpoint() {
        let chosen = Settings { model: "small".into(), ..at(Settings::default(), "ollama").unwrap() };
        assert_eq!(at(chosen.clone(), "http://localhost:11434").unwrap().model, "small");
        assert_eq!(at(chosen, "openai").unwrap().model, "");
    }
}
