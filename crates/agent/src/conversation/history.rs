//! The part of a conversation that a model is sent.
//!
//! What does not fit is replaced by a digest that keeps the person's requests. The cut moves seldom and far, and
//! a section of context is sent only when it has changed, so that one request begins as the last one did and the
//! provider's cache keeps working.

use std::collections::HashMap;

use catalog::Image;

use super::{Answer, Entry, Outcome, Prompt, one_line};

/// Code and JSON come to about this, and prose to more.
pub const BYTES_PER_TOKEN: usize = 3;
const PICTURE_BYTES: usize = 1500 * BYTES_PER_TOKEN;

pub enum Message<'a> {
    Person(String, &'a [Image]),
    /// With the outcome of each of its calls.
    Model(&'a Answer, Vec<Option<&'a Outcome>>),
}

pub struct History<'a> {
    pub messages: Vec<Message<'a>>,
    /// How many prompts and answers the digest stands for.
    pub cut: usize,
}

#[derive(Clone)]
enum Step<'a> {
    Prompt(&'a Prompt),
    Answer(&'a Answer, Vec<Option<&'a Outcome>>),
}

impl Message<'_> {
    pub fn bytes(&self) -> usize {
        match self {
            Self::Person(text, pictures) => text.len() + pictures.len() * PICTURE_BYTES,
            Self::Model(answer, outcomes) => {
                let calls = answer.calls.iter().map(|call| call.arguments.to_string().len() + answer.thought.len());
                let outcomes = outcomes.iter().flatten().map(|got| got.text.len() + got.pictures.len() * PICTURE_BYTES);
                answer.text.len() + calls.chain(outcomes).sum::<usize>()
            }
        }
    }
}

impl History<'_> {
    pub fn bytes(&self) -> usize {
        self.messages.iter().map(Message::bytes).sum()
    }
}

/// The latest prompt and the latest answer are whole, even where they alone take more than `room` bytes.
pub fn within(entries: &[Entry], room: usize) -> History<'_> {
    let outcomes = super::outcomes(entries);
    let steps = entries.iter().filter_map(|entry| match entry {
        Entry::Prompt(prompt) => Some(Step::Prompt(prompt)),
        Entry::Answer(answer) if !answer.text.trim().is_empty() || !answer.calls.is_empty() => Some(Step::Answer(
            answer,
            answer.calls.iter().map(|call| outcomes.get(call.id.as_str()).copied()).collect(),
        )),
        _ => None,
    });
    let steps: Vec<_> = steps.collect();
    let whole = spell_out(&steps, room);
    let cut = find_cut(&whole.iter().map(Message::bytes).collect::<Vec<_>>(), room);
    if cut == 0 {
        return History { messages: whole, cut };
    }
    // The turn that the cut falls in keeps its prompt.
    let opening = steps[..=cut].iter().rposition(|step| matches!(step, Step::Prompt(_))).filter(|place| *place < cut);
    let kept: Vec<_> = opening.map(|place| &steps[place]).into_iter().chain(&steps[cut..]).cloned().collect();
    let mut messages = spell_out(&kept, room);
    messages.insert(0, Message::Person(digest(&steps[..cut], room / 8), &[]));
    History { messages, cut }
}

/// Replays the conversation's growth: each time that it outgrew its room, it was cut to a third of that.
fn find_cut(sizes: &[usize], room: usize) -> usize {
    let (mut cut, mut held) = (0, 0);
    for (place, size) in sizes.iter().enumerate() {
        held += size;
        // After a cut, the digest and the repeated context need room too.
        if held > if cut == 0 { room } else { room * 5 / 8 } {
            while held > room / 3 && cut < place {
                held -= sizes[cut];
                cut += 1;
            }
        }
    }
    cut
}

fn spell_out<'a>(steps: &[Step<'a>], room: usize) -> Vec<Message<'a>> {
    let mut told = HashMap::new();
    let message = |step: &Step<'a>| match step {
        Step::Answer(answer, outcomes) => Message::Model(answer, outcomes.clone()),
        Step::Prompt(prompt) => {
            let news: Vec<_> = prompt.context.iter().filter(|&new| told.insert(&new.title, new) != Some(new)).collect();
            // A small model gets the beginning of each section.
            let total: usize = news.iter().map(|section| section.text.len()).sum();
            let share = if total > room / 2 { room / 2 / news.len() } else { usize::MAX };
            let news = news.iter().map(|section| {
                let end = section.text.floor_char_boundary(share);
                format!(
                    "## {}\n{}{}\n",
                    section.title,
                    &section.text[..end],
                    if end < section.text.len() { "…" } else { "" }
                )
            });
            let text = match news.collect::<String>() {
                news if news.is_empty() && prompt.text.is_empty() => "(No text.)".into(),
                news if news.is_empty() => prompt.text.clone(),
                news => format!("<context>\n{news}</context>\n\n{}", prompt.text),
            };
            Message::Person(text, &prompt.pictures)
        }
    };
    steps.iter().map(message).collect()
}

/// The first request, then as many as fit of the other requests and of what was done, the latest first.
fn digest(steps: &[Step], mut room: usize) -> String {
    let longest = (room / 2).clamp(200, 4000);
    let line = |step: &Step| match step {
        Step::Prompt(prompt) => format!("The person: {}", one_line(&prompt.text, longest)),
        Step::Answer(answer, outcomes) => {
            let calls = answer.calls.iter().zip(outcomes).map(|(call, outcome)| {
                let reply = outcome.map_or("no reply".into(), |outcome| one_line(&outcome.text, 120));
                format!(" [{}: {reply}]", toolbox::title(&call.tool, &call.arguments))
            });
            format!("You: {}{}", one_line(&answer.text, 240), calls.collect::<String>())
        }
    };
    let mut order: Vec<_> = (0..steps.len()).rev().collect();
    order.sort_by_key(|place| (*place != 0, !matches!(steps[*place], Step::Prompt(_))));
    let mut lines = std::collections::BTreeMap::new();
    for (place, line) in order.into_iter().map(|place| (place, line(&steps[place]))) {
        if place != 0 && line.len() > room {
            break;
        }
        room = room.saturating_sub(line.len());
        lines.insert(place, line);
    }
    let lines: Vec<_> = lines.into_values().collect();
    format!(
        "<earlier>\nThe conversation so far, shortened. Read again what you need.\n{}\n</earlier>",
        lines.join("\n")
    )
}

#[cfg(test)]
mod tests {
    use super::super::{Call, Section};
    use super::*;

    fn prompt(text: &str, files: &str) -> Entry {
        let context = vec![Section { title: "Files".into(), text: files.into() }];
        Entry::Prompt(Prompt { text: text.into(), context, ..Prompt::default() })
    }

    fn step(id: usize) -> [Entry; 2] {
        let (id, arguments) = (id.to_string(), serde_json::json!({"action": "read"}));
        let call = Call { id: id.clone(), model_id: id.clone(), tool: "file".into(), arguments, signatures: None };
        let outcome = Outcome { call: id, text: "x".repeat(1000), ..Outcome::default() };
        [Entry::Answer(Answer { calls: vec![call], ..Answer::default() }), Entry::Outcome(outcome)]
    }

    fn texts(history: &History) -> Vec<String> {
        let text = |message: &Message| if let Message::Person(text, _) = message { Some(text.clone()) } else { None };
        history.messages.iter().filter_map(text).collect()
    }

    #[test]
    fn context_is_sent_again_only_when_it_has_changed() {
        let entries = [prompt("one", "a.gd"), prompt("two", "a.gd"), prompt("three", "b.gd")];
        let sent = texts(&within(&entries, 10_000));
        assert_eq!(
            sent,
            ["<context>\n## Files\na.gd\n</context>\n\none", "two", "<context>\n## Files\nb.gd\n</context>\n\nthree"]
        );
    }

    #[test]
    fn a_long_conversation_keeps_its_task_and_is_cut_seldom() {
        let mut entries = vec![prompt("build a castle", "a.gd"), prompt("with a moat", "a.gd")];
        let mut cuts = Vec::new();
        for id in 0..200 {
            entries.extend(step(id));
            let history = within(&entries, 30_000);
            assert!(history.bytes() <= 30_000);
            let sent = texts(&history).concat();
            assert!(["build a castle", "with a moat", "a.gd"].iter().all(|kept| sent.contains(kept)), "{sent}");
            assert!(matches!(history.messages.last(), Some(Message::Model(_, outcomes)) if outcomes[0].is_some()));
            cuts.push(history.cut);
        }
        cuts.dedup();
        assert!((2..25).contains(&cuts.len()), "{cuts:?}");
    }
}
