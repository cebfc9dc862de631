//! A conversation as the person sees it, built from the agent's updates.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::{list, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Info,
    Success,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// `pictures` are in base64.
    Prompt {
        text: String,
        attached: Vec<String>,
        pictures: Vec<String>,
    },
    /// A replayed one has no times.
    Thought {
        text: String,
        began: Option<Instant>,
        took: Option<Duration>,
    },
    /// Markdown.
    Reply(String),
    Notice(Severity, String),
    Call(Call),
    /// A task list in Markdown.
    Plan(String),
    End {
        task: String,
        took: Option<Duration>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Running,
    Done,
    Failed,
    /// Its turn ended first.
    Abandoned,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    id: String,
    pub title: String,
    pub status: Status,
    pub text: String,
    pub pictures: Vec<String>,
    pub files: Vec<File>,
    input: Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Absolute, or `res://…`.
    pub path: String,
    pub is_new: bool,
    /// Before and after.
    pub texts: Option<(String, String)>,
}

impl Call {
    /// An update has only the fields that change.
    pub(crate) fn merge(&mut self, update: &Value) {
        update["title"].as_str().into_iter().for_each(|title| self.title = title.into());
        update.get("rawInput").into_iter().for_each(|input| self.input = input.clone());
        self.status = match text(&update["status"]) {
            "completed" => Status::Done,
            "failed" => Status::Failed,
            _ => self.status,
        };
        let Some(content) = update["content"].as_array() else { return };
        let all = |key: &'static str| content.iter().filter_map(move |it| it["content"][key].as_str());
        self.text = all("text").collect::<Vec<_>>().join("\n");
        self.pictures = all("data").map(String::from).collect();
        let diff = |it: &Value| File {
            path: text(&it["path"]).into(),
            is_new: text(&it["oldText"]).is_empty(),
            texts: Some((text(&it["oldText"]).into(), text(&it["newText"]).into())),
        };
        let mut diffs: Vec<_> = content.iter().filter(|it| it["type"] == "diff").map(diff).collect();
        // The built-in assistant also lists the files that have no diff, in the order of its locations.
        if let Some(listed) = update["_meta"]["estragon"]["files"].as_array() {
            let file = |(index, it): (usize, &Value)| {
                let diff = diffs.iter_mut().find(|diff| update["locations"][index]["path"] == diff.path);
                let texts = diff.and_then(|diff| diff.texts.take());
                File { path: text(&it["path"]).into(), is_new: it["change"] == "created", texts }
            };
            self.files = listed.iter().enumerate().map(file).collect();
        } else if !diffs.is_empty() {
            self.files = diffs;
        }
    }

    /// All that is known of what it would do, for the person to confirm.
    pub(crate) fn operation(&self) -> String {
        let write = |file: &File| format!("{}:\n{}", file.path, file.texts.as_ref().map_or("", |(_, after)| after));
        let told: Vec<_> = [self.text.clone()].into_iter().chain(self.files.iter().map(write)).collect();
        let argument = |(name, value): (&String, &Value)| {
            format!("{name}: {}", value.as_str().map_or_else(|| value.to_string(), String::from))
        };
        match (told.join("\n").trim(), self.input.as_object()) {
            ("", Some(input)) => input.iter().map(argument).collect::<Vec<_>>().join("\n"),
            (told, _) => told.into(),
        }
    }
}

#[derive(Default)]
pub struct Transcript {
    /// Each with the revision of its last change.
    pub items: Vec<(Item, u64)>,
    pub revision: u64,
    /// Grows each time that it is emptied.
    pub edition: u64,
    /// The task of the turn that is being replayed.
    replayed: Option<String>,
}

impl Transcript {
    pub(crate) fn clear(&mut self) {
        *self = Self { revision: self.revision + 1, edition: self.edition + 1, ..Self::default() };
    }

    fn change(&mut self, index: usize) -> &mut Item {
        self.revision += 1;
        self.items[index].1 = self.revision;
        &mut self.items[index].0
    }

    fn last(&mut self) -> Option<&mut Item> {
        self.items.len().checked_sub(1).map(|index| self.change(index))
    }

    fn push(&mut self, item: Item) {
        if let Some(Item::Thought { began, took, .. }) = self.last() {
            *took = began.take().map(|began| began.elapsed());
        }
        self.revision += 1;
        self.items.push((item, self.revision));
    }

    pub fn notice(&mut self, severity: Severity, text: &str) {
        self.push(Item::Notice(severity, text.into()));
    }

    /// Says how a turn ended, unless the agent has just done so.
    pub(crate) fn conclude(&mut self, severity: Severity, text: &str) {
        if !matches!(self.items.last(), Some((Item::Notice(..), _))) {
            self.notice(severity, text);
        }
    }

    pub(crate) fn ask(&mut self, blocks: &[Value]) {
        self.push(Item::Prompt { text: String::new(), attached: Vec::new(), pictures: Vec::new() });
        blocks.iter().for_each(|block| self.extend_prompt(block));
    }

    fn extend_prompt(&mut self, block: &Value) {
        let Some(Item::Prompt { text: words, attached, pictures }) = self.last() else { return };
        match text(&block["type"]) {
            "text" => words.push_str(text(&block["text"])),
            "image" => pictures.push(text(&block["data"]).into()),
            _ => attached.push(block["name"].as_str().unwrap_or(text(&block["resource"]["uri"])).into()),
        }
    }

    pub(crate) fn end(&mut self, task: &str, took: Option<Duration>) {
        for index in self.turn() {
            if matches!(&self.items[index].0, Item::Call(call) if call.status == Status::Running)
                && let Item::Call(call) = self.change(index)
            {
                call.status = Status::Abandoned;
            }
        }
        self.push(Item::End { task: task.into(), took });
    }

    pub(crate) fn end_replay(&mut self) {
        if let Some(task) = self.replayed.take() {
            self.end(&task, None);
        }
    }

    /// The places of the items since the last turn's end.
    fn turn(&self) -> std::ops::Range<usize> {
        let ended = self.items.iter().rposition(|(item, _)| matches!(item, Item::End { .. }));
        ended.map_or(0, |index| index + 1)..self.items.len()
    }

    fn place_of(&self, id: &str) -> Option<usize> {
        self.items.iter().rposition(|(item, _)| matches!(item, Item::Call(call) if call.id == id && !id.is_empty()))
    }

    pub(crate) fn call(&self, id: &str) -> Option<&Call> {
        if let Item::Call(call) = &self.items[self.place_of(id)?].0 { Some(call) } else { None }
    }

    pub(crate) fn update(&mut self, update: &Value, is_live: bool) {
        let (piece, ours) = (text(&update["content"]["text"]), &update["_meta"]["estragon"]);
        match text(&update["sessionUpdate"]) {
            "user_message_chunk" => {
                let task = text(&ours["task"]);
                if !matches!(self.items.last(), Some((Item::Prompt { .. }, _)))
                    || self.replayed.as_deref() != Some(task)
                {
                    self.end_replay();
                    self.replayed = Some(task.into());
                    self.ask(&[]);
                }
                self.extend_prompt(&update["content"]);
            }
            "agent_message_chunk" => match (ours["notice"].as_str(), self.last()) {
                (Some("error"), _) => self.notice(Severity::Error, piece.trim()),
                (Some("warning"), _) => self.notice(Severity::Warning, piece.trim()),
                (Some(_), _) => self.notice(Severity::Info, piece.trim()),
                (None, Some(Item::Reply(text))) => text.push_str(piece),
                (None, _) if piece.trim().is_empty() => {}
                (None, _) => self.push(Item::Reply(piece.into())),
            },
            "agent_thought_chunk" => match self.last() {
                Some(Item::Thought { text, .. }) => text.push_str(piece),
                _ => self.push(Item::Thought { text: piece.into(), began: is_live.then(Instant::now), took: None }),
            },
            kind @ ("tool_call" | "tool_call_update") => {
                let id = text(&update["toolCallId"]);
                // A new call may have the id of one in an earlier turn.
                let known = self.place_of(id).filter(|index| kind != "tool_call" || self.turn().contains(index));
                if known.is_none() {
                    self.push(Item::Call(Call { id: id.into(), ..Call::default() }));
                }
                if let Item::Call(call) = self.change(known.unwrap_or(self.items.len() - 1)) {
                    call.merge(update);
                }
            }
            "plan" => {
                let line = |entry: &Value| {
                    format!(
                        "- [{}] {}\n",
                        if entry["status"] == "completed" { 'x' } else { ' ' },
                        text(&entry["content"])
                    )
                };
                let plan = Item::Plan(list(&update["entries"]).iter().map(line).collect());
                match self.turn().find(|index| matches!(self.items[*index].0, Item::Plan(_))) {
                    Some(index) => *self.change(index) = plan,
                    None => self.push(plan),
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_replay_is_cut_into_turns_and_a_late_result_finds_its_call() {
        let mut transcript = Transcript::default();
        let chunk = |kind: &str, words: &str, task: &str| json!({"sessionUpdate": kind, "content": {"type": "text", "text": words}, "_meta": {"estragon": {"task": task}}});
        let diff = json!([{"type": "diff", "path": "/a.gd", "newText": "pass"}]);
        for update in [
            chunk("user_message_chunk", "one", "1"),
            chunk("user_message_chunk", "two", "2"),
            chunk("agent_message_chunk", "Hel", ""),
            chunk("agent_message_chunk", "lo", ""),
            json!({"sessionUpdate": "tool_call", "toolCallId": "c", "title": "Write"}),
        ] {
            transcript.update(&update, false);
        }
        transcript.end_replay();
        assert_eq!(transcript.call("c").unwrap().status, Status::Abandoned);
        let late =
            json!({"sessionUpdate": "tool_call_update", "toolCallId": "c", "status": "completed", "content": diff});
        transcript.update(&late, false);
        let items: Vec<_> = transcript.items.iter().map(|(item, _)| item).collect();
        let [Item::Prompt { .. }, Item::End { task, .. }, Item::Prompt { .. }, Item::Reply(reply), Item::Call(call), _] =
            items[..]
        else {
            panic!("{items:?}")
        };
        assert_eq!((&**task, &**reply, &*call.title, call.status), ("1", "Hello", "Write", Status::Done));
        assert!(call.files[0].is_new);
    }
}
