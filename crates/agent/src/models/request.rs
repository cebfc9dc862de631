//! A conversation as a model's API takes it.

use catalog::Image;
use catalog::listing::ListedTool;
use genai::chat::{CacheControl, ChatMessage, ChatRequest, ContentPart, MessageContent, Tool, ToolCall, ToolResponse};
use serde_json::json;

use super::Model;
use super::settings::Api;
use crate::conversation::history::Message;
use crate::conversation::{Answer, Call, Memo, Outcome};

const NO_OUTCOME: &str = "The turn ended before this call had a reply. It was applied wholly or not at all; look \
                          before you repeat it.";

pub struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [ListedTool],
    pub messages: Vec<Message<'a>>,
    pub with_pictures: bool,
}

impl Request<'_> {
    pub(super) fn encode(&self, model: &Model) -> ChatRequest {
        let mut messages = vec![ChatMessage::system(self.system)];
        for message in &self.messages {
            match message {
                Message::Person(text, pictures) => match messages.last_mut() {
                    // Some chat templates refuse two messages in a row from one side.
                    Some(last) if last.role == genai::chat::ChatRole::User => {
                        last.content.extend(self.shown(text, pictures))
                    }
                    _ => messages.push(ChatMessage::user(self.shown(text, pictures))),
                },
                Message::Model(answer, outcomes) => {
                    let is_own = answer.model == model.name();
                    messages.push(ChatMessage::assistant(said(answer, is_own, model.settings.api)));
                    self.add_outcomes(&mut messages, answer, outcomes, is_own);
                }
            }
        }
        // One mark keeps the tools and instructions, and the other the conversation so far. The other APIs cache
        // an unchanged beginning by themselves, and the crate passes marks on only where they are understood.
        for place in [0, messages.len() - 1] {
            messages[place].options = Some(CacheControl::Ephemeral.into());
        }
        let declare = |tool: &ListedTool| {
            Tool::new(tool.name).with_description(&tool.description).with_schema(tool.input_schema.clone().into())
        };
        let mut request = ChatRequest::new(messages);
        request.tools = (!self.tools.is_empty()).then(|| self.tools.iter().map(declare).collect());
        request
    }

    fn shown(&self, text: &str, pictures: &[Image]) -> MessageContent {
        let picture = |image: &Image| match self.with_pictures {
            true => ContentPart::from_binary_base64(&image.mime, image.base64.as_str(), None),
            false => "(A picture is left out, since you cannot see pictures.)".into(),
        };
        MessageContent::from_text(text).extended(pictures.iter().map(picture))
    }

    /// Not every API takes a picture as a tool's result, so those follow as the person's message.
    fn add_outcomes(
        &self,
        messages: &mut Vec<ChatMessage>,
        answer: &Answer,
        outcomes: &[Option<&Outcome>],
        is_own: bool,
    ) {
        let respond = |(call, outcome): (&Call, &Option<&Outcome>)| {
            let text = outcome.map_or(NO_OUTCOME, |outcome| &outcome.text);
            ToolResponse::new(id_of(call, is_own), text).with_fn_name(&call.tool)
        };
        if !outcomes.is_empty() {
            let responses = answer.calls.iter().zip(outcomes).map(respond).collect();
            messages.push(ChatMessage::tool(MessageContent::from_tool_responses(responses)));
        }
        let pictures: Vec<_> = outcomes.iter().flatten().flat_map(|outcome| outcome.pictures.clone()).collect();
        if !pictures.is_empty() {
            messages.push(ChatMessage::user(self.shown("The pictures from those calls:", &pictures)));
        }
    }
}

/// A provider checks its own signatures and ids, and refuses another's.
fn said(answer: &Answer, is_own: bool, api: Api) -> MessageContent {
    let memo = |memo: &Memo| match memo {
        Memo::Signature(signature) => ContentPart::ThoughtSignature(signature.clone()),
        Memo::Thought(thought) => ContentPart::ReasoningContent(thought.clone()),
        Memo::Opaque(data) => ContentPart::from_custom(data.clone(), None),
    };
    let mut parts: Vec<_> = answer.memos.iter().filter(|_| is_own).map(memo).collect();
    if is_own && api == Api::OpenAi && !answer.thought.is_empty() && !answer.calls.is_empty() {
        parts.push(ContentPart::ReasoningContent(answer.thought.clone()));
    }
    parts.extend((!answer.text.trim().is_empty()).then(|| answer.text.as_str().into()));
    parts.extend(answer.calls.iter().map(|call| {
        ContentPart::ToolCall(ToolCall {
            call_id: id_of(call, is_own).into(),
            fn_name: call.tool.clone(),
            // What was not JSON got an error as its reply, and would now get the whole request refused.
            fn_arguments: if call.arguments.is_object() { call.arguments.clone() } else { json!({}) },
            thought_signatures: call.signatures.clone().filter(|_| is_own),
        })
    }));
    MessageContent::from_parts(parts)
}

fn id_of(call: &Call, is_own: bool) -> &str {
    if is_own { &call.model_id } else { &call.id }
}
