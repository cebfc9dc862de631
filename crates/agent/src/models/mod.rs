//! Asking a model. With `request`, this is the only code that knows the `genai` crate.

mod failure;
pub mod keys;
mod request;
pub mod settings;

use std::sync::Arc;
use std::time::Duration;

use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatStreamEvent, ContentPart, ReasoningEffort, StopReason, StreamEnd};
use genai::resolver::{AuthData, Endpoint, ProviderConfig};
use genai::{ModelIden, ServiceTarget};
use reqwest::Url;
use serde_json::json;
use tokio_stream::StreamExt;

pub use self::failure::{Failure, Reason};
use self::keys::{Key, Keys};
pub use self::request::Request;
use self::settings::{Api, Settings, Thinking, provider_of};
use crate::conversation::{Answer, Call, Memo, Usage};
use crate::peer::Fault;
use crate::{aside, random_id};

/// A model on a processor can take minutes to read a long prompt before its first word.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
const LIST_PATIENCE: Duration = Duration::from_secs(15);

pub struct Model {
    pub settings: Settings,
    url: Url,
    key: Option<Key>,
    keys: Arc<Keys>,
    client: genai::Client,
}

/// A part of an answer, as it arrives.
pub enum Piece<'a> {
    Thought(&'a str),
    Text(&'a str),
    /// The model is writing a call to this tool.
    Call(&'a str),
}

/// Why the model stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Done,
    OutOfTokens,
    Refusal,
}

impl Model {
    pub async fn connect(settings: Settings, keys: Arc<Keys>) -> Result<Self, Fault> {
        let url = settings.url().ok_or_else(|| {
            let advice = "No model is chosen. Choose an endpoint and a model in the chat's settings, or pass --endpoint \
                          and --model, such as --endpoint ollama --model qwen3.";
            Fault::new(Reason::NoModel, advice)
        })?;
        let model = aside(move || {
            let client = genai::Client::builder().with_reqwest(toolbox::web::client(&url)?).build();
            let client = client.map_err(|cause| catalog::error!(Internal, "{cause}"))?;
            Ok(Self { key: keys.find(&url), settings, url, keys, client })
        });
        let model = model.await?;
        if model.key.is_none() && provider_of(&model.url).is_some_and(|provider| provider.key_variable.is_some()) {
            return Err(model.failure(Reason::Key, "").into());
        }
        Ok(model)
    }

    /// What tells this model's answers from another's.
    pub fn name(&self) -> String {
        format!("{} at {}", self.settings.model, self.settings.endpoint)
    }

    pub async fn list(&self) -> Result<Vec<String>, Failure> {
        let ServiceTarget { endpoint, auth, model } = self.target();
        let asked =
            self.client.all_model_names(model.adapter_kind, ProviderConfig::from_endpoint(endpoint).with_auth(auth));
        let answered = tokio::time::timeout(LIST_PATIENCE, asked).await;
        let mut names = answered
            .map_err(|_| self.failure(Reason::Unreachable, "no answer"))?
            .map_err(|error| self.explain(&error))?;
        names.sort_unstable();
        Ok(names)
    }

    /// Fills `answer` as it arrives, so that it holds what was said if this fails or is dropped. It gets its
    /// calls only once it is whole.
    pub async fn ask(
        &self,
        request: &Request<'_>,
        answer: &mut Answer,
        mut show: impl FnMut(Piece),
    ) -> Result<Finish, Failure> {
        if self.settings.model.is_empty() {
            return Err(self.failure(Reason::NoModel, ""));
        }
        let options = self.options();
        let asked = self.client.exec_chat_stream(self.target(), request.encode(self), Some(&options));
        let mut stream = asked.await.map_err(|error| self.explain(&error))?.stream;
        while let Some(event) = stream.next().await {
            match event.map_err(|error| self.explain(&error))? {
                ChatStreamEvent::Chunk(chunk) => {
                    answer.text += &chunk.content;
                    show(Piece::Text(&chunk.content));
                }
                ChatStreamEvent::ReasoningChunk(chunk) => {
                    answer.thought += &chunk.content;
                    show(Piece::Thought(&chunk.content));
                }
                ChatStreamEvent::ToolCallChunk(chunk) => show(Piece::Call(&chunk.tool_call.fn_name)),
                // Gemini's stream has no last event but the one that gives a reason.
                ChatStreamEvent::End(end) if end.captured_stop_reason.is_some() || self.settings.api != Api::Gemini => {
                    return Ok(complete(answer, end));
                }
                _ => {}
            }
        }
        Err(self.failure(Reason::Cut, ""))
    }

    fn target(&self) -> ServiceTarget {
        let kind = match self.settings.api {
            Api::OpenAi => AdapterKind::OpenAI,
            Api::Anthropic => AdapterKind::Anthropic,
            Api::Gemini => AdapterKind::Gemini,
        };
        ServiceTarget {
            endpoint: Endpoint::from_owned(self.settings.endpoint.as_str()),
            // The crate insists on a key, which a local server ignores.
            auth: AuthData::from_single(self.key.as_ref().map_or("none", |key| &key.secret)),
            model: ModelIden::new(kind, self.settings.model.as_str()),
        }
    }

    fn options(&self) -> ChatOptions {
        let Settings { api, model, thinking, .. } = &self.settings;
        let mut options = ChatOptions::default()
            .with_capture_usage(true)
            .with_capture_tool_calls(true)
            .with_capture_reasoning_content(*thinking != Thinking::Off)
            .with_stream_header_timeout(LONGEST_SILENCE)
            .with_stream_read_timeout(LONGEST_SILENCE);
        // Given no effort, the crate takes one from a name such as "qwen-max", and asks for the model "qwen".
        options.reasoning_effort = match thinking {
            // The OpenAI format has no budget, so nothing is sent.
            Thinking::Default if *api == Api::OpenAi => Some(ReasoningEffort::Budget(0)),
            Thinking::Default => ReasoningEffort::from_model_name(model).0,
            Thinking::Off => Some(ReasoningEffort::Zero),
            Thinking::Low => Some(ReasoningEffort::Low),
            Thinking::Medium => Some(ReasoningEffort::Medium),
            Thinking::High => Some(ReasoningEffort::High),
        };
        if *api == Api::Gemini { options } else { options.with_extra_body(json!({"model": model})) }
    }
}

fn complete(answer: &mut Answer, end: StreamEnd) -> Finish {
    let tokens = |count: Option<i32>| count.and_then(|count| count.try_into().ok()).unwrap_or(0);
    answer.usage = end.captured_usage.map(|usage| Usage {
        input: tokens(usage.prompt_tokens),
        output: tokens(usage.completion_tokens),
        cached: tokens(usage.prompt_tokens_details.and_then(|details| details.cached_tokens)),
    });
    let finish = match end.captured_stop_reason {
        Some(StopReason::MaxTokens(_)) => Finish::OutOfTokens,
        Some(StopReason::ContentFilter(_)) => Finish::Refusal,
        Some(StopReason::Other(reason)) if reason == "refusal" => Finish::Refusal,
        _ => Finish::Done,
    };
    // A call at the end of an unfinished answer may lack some of its ops.
    for part in end.captured_content.into_iter().flatten().filter(|_| finish == Finish::Done) {
        match part {
            ContentPart::ToolCall(call) => answer.calls.push(Call {
                id: random_id(),
                model_id: call.call_id,
                tool: call.fn_name,
                arguments: if call.fn_arguments == "" || call.fn_arguments.is_null() {
                    json!({})
                } else {
                    call.fn_arguments
                },
                signatures: call.thought_signatures,
            }),
            ContentPart::ThoughtSignature(signature) => answer.memos.push(Memo::Signature(signature)),
            ContentPart::ReasoningContent(thought) => answer.memos.push(Memo::Thought(thought)),
            ContentPart::Custom(part) => answer.memos.push(Memo::Opaque(part.data)),
            _ => {}
        }
    }
    finish
}
