//! A conversation's entries as ACP's session updates, the same when they happen and when they are replayed.

use std::path::Path;

use catalog::{Effect, Image};
use serde_json::{Value, json};

use crate::conversation::{self, Call, Entry, FileChange, Notice, Outcome, Prompt};

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn picture(image: &Image) -> Value {
    json!({"type": "image", "data": image.base64, "mimeType": image.mime})
}

/// Where ACP lets an agent say more.
pub fn meta(ours: Value) -> Value {
    json!({"estragon": ours})
}

pub fn said(piece: &str) -> Value {
    json!({"sessionUpdate": "agent_message_chunk", "content": text(piece)})
}

pub fn thought(piece: &str) -> Value {
    json!({"sessionUpdate": "agent_thought_chunk", "content": text(piece)})
}

/// A client that knows nothing of notices shows it as a paragraph of the reply.
pub fn notice(notice: &Notice) -> Value {
    let mut update = said(&format!("\n\n{}\n\n", notice.text));
    update["_meta"] = meta(json!({"notice": notice.severity}));
    update
}

pub fn title(title: &str) -> Value {
    json!({"sessionUpdate": "session_info_update", "title": title})
}

pub fn call(call: &Call, task: &str) -> Value {
    let effect = catalog::Call::decode(&call.tool, &call.arguments).map(|call| call.action.effect());
    let kind = match (effect, call.tool.as_str()) {
        (_, "connections") => "fetch",
        (Ok(Effect::Read), _) if matches!(call.arguments["action"].as_str(), Some("search" | "find")) => "search",
        (Ok(Effect::Read), _) => "read",
        (Ok(Effect::Edit), _) | (_, "edit") => "edit",
        (Ok(Effect::Run), _) => "execute",
        (Err(_), _) => "other",
    };
    json!({
        "sessionUpdate": "tool_call",
        "toolCallId": call.id,
        "title": toolbox::title(&call.tool, &call.arguments),
        "kind": kind,
        "status": "in_progress",
        "rawInput": call.arguments,
        "_meta": meta(json!({"tool": call.tool, "task": task})),
    })
}

pub fn outcome(outcome: &Outcome, root: &Path) -> Value {
    let place = |file: &FileChange| root.join(file.path.trim_start_matches("res://")).to_string_lossy().into_owned();
    let diff = |file: &FileChange| {
        Some(json!({"type": "diff", "path": place(file), "oldText": file.before, "newText": file.after.as_ref()?}))
    };
    let blocks = std::iter::once(text(&outcome.text)).chain(outcome.pictures.iter().map(picture));
    let content =
        blocks.map(|block| json!({"type": "content", "content": block})).chain(outcome.files.iter().filter_map(diff));
    let files: Vec<_> = outcome.files.iter().map(|file| json!({"path": file.path, "change": file.change})).collect();
    json!({
        "sessionUpdate": "tool_call_update",
        "toolCallId": outcome.call,
        "status": if outcome.failed { "failed" } else { "completed" },
        "content": content.collect::<Vec<_>>(),
        "locations": outcome.files.iter().map(|file| json!({"path": place(file)})).collect::<Vec<_>>(),
        "_meta": meta(json!({"files": files, "pending": outcome.pending})),
    })
}

/// Nothing until a model has counted. `size` is the context's.
pub fn usage(entries: &[Entry], size: usize) -> Option<Value> {
    let counts: Vec<_> = conversation::answers(entries).filter_map(|answer| answer.usage).collect();
    let last = counts.last()?;
    let total = |part: fn(&conversation::Usage) -> usize| counts.iter().map(part).sum::<usize>();
    Some(json!({
        "sessionUpdate": "usage_update",
        "used": last.input + last.output,
        "size": size,
        "_meta": meta(json!({
            "inputTokens": total(|usage| usage.input),
            "outputTokens": total(|usage| usage.output),
            "cachedTokens": total(|usage| usage.cached),
        })),
    }))
}

fn asked(prompt: &Prompt) -> impl Iterator<Item = Value> {
    let words = (!prompt.text.is_empty()).then(|| text(&prompt.text));
    let blocks = words.into_iter().chain(prompt.links.iter().cloned()).chain(prompt.pictures.iter().map(picture));
    blocks.map(|block| json!({"sessionUpdate": "user_message_chunk", "content": block, "_meta": meta(json!({"task": prompt.task}))}))
}

pub fn replay(entries: &[Entry], root: &Path, mut send: impl FnMut(Value)) {
    let (outcomes, mut task) = (conversation::outcomes(entries), "");
    for entry in entries {
        match entry {
            Entry::Prompt(prompt) => {
                task = &prompt.task;
                asked(prompt).for_each(&mut send);
            }
            Entry::Answer(answer) => {
                let words = [
                    (!answer.thought.is_empty()).then(|| thought(&answer.thought)),
                    (!answer.text.is_empty()).then(|| said(&answer.text)),
                ];
                words.into_iter().flatten().for_each(&mut send);
                for made in &answer.calls {
                    send(call(made, task));
                    let text = "The assistant ended before this call had a reply.".into();
                    let lost = Outcome { call: made.id.clone(), failed: true, text, ..Outcome::default() };
                    send(outcome(outcomes.get(made.id.as_str()).copied().unwrap_or(&lost), root));
                }
            }
            Entry::Notice(given) => send(notice(given)),
            Entry::Outcome(_) => {}
        }
    }
}
