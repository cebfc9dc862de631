//! What each provider streams, and what it refuses.

use serde_json::{Value, json};

use super::{End, Step, TOKENS, Wire};

const SIGNATURE: &str = "signed-by-the-stand-in";

/// The events that carry the answer, and those that end it. `number` makes the calls' ids unique.
pub fn events(wire: Wire, step: &Step, number: usize) -> (Vec<Value>, Vec<Value>) {
    let (input, cached, output) = TOKENS;
    let (thoughts, words) = (step.thought.split_inclusive(' '), step.text.split_inclusive(' '));
    let calls = step.calls.iter().enumerate().map(|(index, (tool, arguments))| {
        let text = arguments.as_str().map_or_else(|| arguments.to_string(), String::from);
        let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
        (index, format!("call_{number}_{index}"), tool, [first.to_owned(), second.to_owned()])
    });
    let reason = |[done, calling, long]: [&'static str; 3]| match step.end {
        End::OutOfTokens => long,
        _ if step.calls.is_empty() => done,
        _ => calling,
    };
    let mut events = Vec::new();
    match wire {
        Wire::OpenAi => {
            let delta = |delta: Value| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]});
            events.extend(thoughts.map(|word| delta(json!({"reasoning_content": word}))));
            events.extend(words.map(|word| delta(json!({"content": word}))));
            for (index, id, tool, [first, second]) in calls {
                let opening = json!({"index": index, "id": id, "type": "function", "function": {"name": tool, "arguments": first}});
                let rest = json!({"index": index, "function": {"arguments": second}});
                events.extend([opening, rest].map(|call| delta(json!({"tool_calls": [call]}))));
            }
            let usage = json!({"prompt_tokens": input, "completion_tokens": output, "prompt_tokens_details": {"cached_tokens": cached}});
            let finish = json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason(["stop", "tool_calls", "length"])}]});
            (events, vec![finish, json!({"choices": [], "usage": usage}), "[DONE]".into()])
        }
        Wire::Anthropic => {
            let usage = json!({"input_tokens": input - cached, "cache_read_input_tokens": cached, "output_tokens": 1});
            events.push(
                json!({"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}),
            );
            let mut blocks = Vec::new();
            if !step.thought.is_empty() {
                let deltas = thoughts.map(|word| json!({"type": "thinking_delta", "thinking": word}));
                let signed = deltas.chain([json!({"type": "signature_delta", "signature": SIGNATURE})]);
                blocks.push((json!({"type": "thinking", "thinking": ""}), signed.collect::<Vec<_>>()));
            }
            if !step.text.is_empty() {
                blocks.push((
                    json!({"type": "text", "text": ""}),
                    words.map(|word| json!({"type": "text_delta", "text": word})).collect(),
                ));
            }
            for (_, id, tool, halves) in calls {
                let deltas = halves.map(|half| json!({"type": "input_json_delta", "partial_json": half}));
                blocks.push((json!({"type": "tool_use", "id": id, "name": tool, "input": {}}), deltas.into()));
            }
            for (index, (block, deltas)) in blocks.into_iter().enumerate() {
                events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
                events.extend(
                    deltas
                        .into_iter()
                        .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})),
                );
                events.push(json!({"type": "content_block_stop", "index": index}));
            }
            let delta = json!({"stop_reason": reason(["end_turn", "tool_use", "max_tokens"])});
            (
                events,
                vec![
                    json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": output}}),
                    json!({"type": "message_stop"}),
                ],
            )
        }
        Wire::Gemini => {
            let part = |part: Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
            events.extend(thoughts.map(|word| part(json!({"text": word, "thought": true}))));
            events.extend(words.map(|word| part(json!({"text": word}))));
            for (index, (tool, arguments)) in step.calls.iter().enumerate() {
                let mut call = json!({"functionCall": {"name": tool, "args": arguments}});
                if index == 0 {
                    call["thoughtSignature"] = SIGNATURE.into();
                }
                events.push(part(call));
            }
            let mut last = part(json!({"text": ""}));
            last["candidates"][0]["finishReason"] = reason(["STOP", "STOP", "MAX_TOKENS"]).into();
            last["usageMetadata"] =
                json!({"promptTokenCount": input, "cachedContentTokenCount": cached, "candidatesTokenCount": output});
            (events, vec![last])
        }
    }
}

/// The providers refuse a history in which a call has no result right after it, or a message is empty.
pub fn check(wire: Wire, body: &Value) -> Result<(), String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let at =
        |items: &[Value], place: &str| items.iter().filter_map(|item| item.pointer(place).cloned()).collect::<Vec<_>>();
    let mut open = Vec::new();
    for message in list(&body[if wire == Wire::Gemini { "contents" } else { "messages" }]) {
        let parts = list(&message[if wire == Wire::Gemini { "parts" } else { "content" }]);
        let (calls, results) = match wire {
            Wire::OpenAi => {
                (at(&list(&message["tool_calls"]), "/id"), at(std::slice::from_ref(&message), "/tool_call_id"))
            }
            Wire::Anthropic => (at(&parts, "/id"), at(&parts, "/tool_use_id")),
            Wire::Gemini => (at(&parts, "/functionCall/name"), at(&parts, "/functionResponse/name")),
        };
        let is_empty = parts.is_empty() && calls.is_empty() && message["content"].as_str().is_none_or(str::is_empty);
        if is_empty || at(&parts, "/input").iter().any(|input| !input.is_object()) {
            return Err(format!("not a valid message: {message}"));
        }
        if !open.starts_with(&results) || (results.is_empty() && !open.is_empty()) {
            return Err(format!("the calls {open:?} are followed by the results {results:?}"));
        }
        open.drain(..results.len());
        open.extend(calls);
    }
    if open.is_empty() { Ok(()) } else { Err(format!("the calls {open:?} have no result")) }
}
