//! What went wrong with a model, and what the person can do about it.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::{Model, keys};
use crate::peer::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    NoModel,
    Key,
    UnknownModel,
    NoTools,
    NoPictures,
    TooLong,
    RateLimit,
    Quota,
    Overloaded,
    Unreachable,
    Cut,
    Refused,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub reason: Reason,
    pub message: String,
    /// How long the server asked to be left alone.
    pub retry_after: Option<Duration>,
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        Self::new(failure.reason, failure.message)
    }
}

impl Model {
    pub(super) fn explain(&self, error: &genai::Error) -> Failure {
        use genai::{Error, webc};
        // A stream wraps the response that refused it.
        let error = match error {
            Error::WebStream { error: inner, .. } => inner.downcast_ref().unwrap_or(error),
            _ => error,
        };
        let status = error.status().map(|status| status.as_u16());
        let (reason, said) = match error {
            Error::HttpError { body, .. }
            | Error::WebAdapterCall { webc_error: webc::Error::ResponseFailedStatus { body, .. }, .. } => {
                (classify(status, body), format!("{} {}", status.unwrap_or_default(), gist(body)))
            }
            Error::ChatResponse { body, .. } => {
                let (code, body) = (body["code"].as_u64().or(body["error"]["code"].as_u64()), body.to_string());
                (classify(code.and_then(|code| code.try_into().ok()), &body), gist(&body))
            }
            Error::WebAdapterCall { webc_error: webc::Error::Reqwest(cause), .. } => (Reason::Unreachable, root(cause)),
            Error::WebStream { error, .. } => match error.downcast_ref::<reqwest::Error>() {
                Some(cause) if cause.is_connect() || cause.is_builder() => (Reason::Unreachable, root(cause)),
                _ => (Reason::Cut, root(&**error)),
            },
            other => (Reason::Refused, other.to_string()),
        };
        let wait = error.headers().and_then(|headers| headers.get("retry-after")?.to_str().ok()?.parse().ok());
        Failure {
            retry_after: wait.and_then(|wait| Duration::try_from_secs_f64(wait).ok()),
            ..self.failure(reason, &said)
        }
    }

    /// `said` is the server's or the system's own word on it.
    pub fn failure(&self, reason: Reason, said: &str) -> Failure {
        let (endpoint, model) = (&self.settings.endpoint, &self.settings.model);
        let variable = keys::variable_for(&self.url).map(|name| format!(", or set ${name}")).unwrap_or_default();
        let advice = match reason {
            Reason::NoModel => format!("No model is chosen for {endpoint}. Choose one from its model list (--model)."),
            Reason::Key if self.key.is_none() => {
                format!("{endpoint} needs a key. Enter one in the chat's settings (/key in a terminal){variable}.")
            }
            Reason::Key => {
                format!(
                    "{endpoint} refused the key. Enter another in the chat's settings (/key in a terminal){variable}."
                )
            }
            Reason::UnknownModel if model.is_empty() => {
                format!("{endpoint} lists no models. Check the endpoint's URL.")
            }
            Reason::UnknownModel => {
                format!("{endpoint} has no model \"{model}\". Choose one from its model list, or check the URL.")
            }
            Reason::NoTools => {
                format!("\"{model}\" cannot call tools, which Agent mode needs. Choose another model, or use Ask mode.")
            }
            Reason::NoPictures => format!("\"{model}\" cannot see pictures, or not these."),
            Reason::TooLong => format!(
                "The request is too long for \"{model}\", even without the earlier conversation. Send less, give the \
                 server a larger context, or choose another model."
            ),
            Reason::RateLimit => {
                format!("{endpoint} limits the rate of requests. Wait a while, then say \"continue\".")
            }
            Reason::Quota => {
                format!("The account at {endpoint} has no credit left. Add some, or choose another endpoint.")
            }
            Reason::Overloaded => {
                format!("{endpoint} has a fault or is overloaded. Wait a while, then say \"continue\".")
            }
            Reason::Unreachable => {
                format!("{endpoint} cannot be reached. Start the server, or check the URL and network.")
            }
            Reason::Cut => {
                "The reply was cut off, and nothing in it was carried out. Say \"continue\" to go on.".into()
            }
            Reason::Refused => {
                format!("{endpoint} did not take the request. Check the URL, the API format and the model.")
            }
        };
        let said = self.keys.redact(said).split_whitespace().collect::<Vec<_>>().join(" ");
        let said = if said.is_empty() { said } else { format!(" ({})", catalog::value::shorten(said, 400)) };
        Failure { reason, message: advice + &said, retry_after: None }
    }
}

/// Servers agree on little: a wrong key is 400 at Google, and a picture for a blind model 500 at llama.cpp.
fn classify(status: Option<u16>, body: &str) -> Reason {
    let body = body.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| body.contains(phrase));
    let lacks =
        says(&["not support", "unsupported", "no endpoints found", "only supported", "not enabled", "requires --"]);
    match status {
        Some(402) => Reason::Quota,
        _ if says(&["insufficient_quota", "credit balance"]) => Reason::Quota,
        Some(429) => Reason::RateLimit,
        Some(401 | 403) => Reason::Key,
        _ if says(&["api key not valid", "api_key_invalid", "api key expired"]) => Reason::Key,
        Some(413) => Reason::TooLong,
        _ if says(&["context length", "context_length", "context size", "context window", "prompt is too long"]) => {
            Reason::TooLong
        }
        _ if says(&["exceeds the maximum number of tokens"]) => Reason::TooLong,
        _ if lacks && says(&["image", "vision", "multimodal"]) => Reason::NoPictures,
        _ if lacks && says(&["tool", "function call"]) && !says(&["reasoning_effort"]) => Reason::NoTools,
        // One picture that is too large or damaged would otherwise spoil every later turn.
        Some(400) if says(&["image"]) => Reason::NoPictures,
        Some(404) => Reason::UnknownModel,
        _ if says(&["model_not_found", "not a valid model", "invalid model"]) => Reason::UnknownModel,
        Some(408 | 500..) => Reason::Overloaded,
        _ if says(&["overloaded", "api_error", "server_error"]) => Reason::Overloaded,
        _ if says(&["rate_limit"]) => Reason::RateLimit,
        _ => Reason::Refused,
    }
}

/// The sentence inside an error's JSON.
fn gist(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/0/error/message", "/message", "/error", "/detail"];
    places.iter().find_map(|place| json.pointer(place)?.as_str()).unwrap_or(body).to_owned()
}

fn root(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_servers_way_of_refusing_is_understood() {
        for (status, body, reason) in [
            (400, "API key not valid. Please pass a valid API key.", Reason::Key),
            (400, "registry.ollama.ai/library/gemma:2b does not support tools", Reason::NoTools),
            (404, "No endpoints found that support tool use.", Reason::NoTools),
            (500, "tools param requires --jinja flag", Reason::NoTools),
            (500, "image input is not supported - hint: you may need to provide the mmproj", Reason::NoPictures),
            (400, "the request exceeds the available context size, try increasing it", Reason::TooLong),
            (400, "prompt is too long: 210000 tokens > 200000 maximum", Reason::TooLong),
            (429, r#"{"error": {"code": "insufficient_quota"}}"#, Reason::Quota),
            (400, "image dimensions exceed max allowed size: 8000 pixels", Reason::NoPictures),
            (404, "model 'x' not found", Reason::UnknownModel),
            (529, "Overloaded", Reason::Overloaded),
            (400, "something else", Reason::Refused),
        ] {
            assert_eq!(classify(Some(status), body), reason, "{body}");
        }
    }
}
