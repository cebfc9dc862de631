//! The catalog's answers, and the reference page made of them.

use serde_json::Value;

use crate::entry::Argument;
use crate::ops::Op;
use crate::{Effect, Entry, Result, TOOLS, bail, suggest};

const VALUES: &str = include_str!("values.md");

/// An entry with the tool that it belongs to; `op` for an op.
#[derive(Clone, Copy)]
struct Topic {
    group: &'static str,
    entry: &'static Entry,
}

fn topics() -> impl Iterator<Item = Topic> {
    let groups = TOOLS.iter().map(|tool| (tool.name, tool.actions)).chain([("op", Op::ENTRIES)]);
    groups.flat_map(|(group, entries)| entries.iter().map(move |entry| Topic { group, entry }))
}

impl Topic {
    fn title(self) -> String {
        if self.group == "edit" { "edit".into() } else { format!("{} {}", self.group, self.entry.name) }
    }

    fn example(self) -> String {
        let tag = match self.group {
            "edit" => return self.entry.example.into(),
            "op" => "op",
            _ => "action",
        };
        let rest = &self.entry.example[1..];
        format!("{{\"{tag}\": \"{}\"{}{rest}", self.entry.name, if rest == "}" { "" } else { ", " })
    }

    fn line(self) -> String {
        let names: Vec<_> = self.entry.arguments().into_iter().map(|argument| argument.name).collect();
        format!("{}({}): {}", self.title(), names.join(","), self.entry.summary())
    }

    fn describe(self) -> String {
        let mut lines = vec![format!("{}: {}", self.title(), self.entry.doc().replace('\n', " "))];
        let arguments = self.entry.arguments();
        lines.extend(arguments.iter().map(|arg| format!("- {} ({}): {}", arg.name, type_in_words(arg), arg.doc)));
        lines.push(format!("Example: {}", self.example()));
        lines.join("\n")
    }

    /// How well it answers `words`; a name counts for more than a mention.
    fn score(self, words: &[String]) -> usize {
        let details: Vec<_> =
            self.entry.arguments().into_iter().map(|arg| format!("{} {}", arg.name, arg.doc)).collect();
        let fields = [(self.title(), 6), (self.entry.summary(), 4), (self.entry.doc(), 2), (details.join(" "), 1)];
        let fields = fields.map(|(text, weight)| (stems(&text), weight));
        let best =
            |word: &String| fields.iter().find(|(stems, _)| stems.contains(word)).map_or(0, |(_, weight)| *weight);
        words.iter().map(best).sum()
    }
}

fn type_in_words(argument: &Argument) -> String {
    let kind = match argument.schema.get("enum").and_then(Value::as_array) {
        Some(names) => names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" or "),
        None => argument.kind().unwrap_or("any").to_owned(),
    };
    if argument.required { format!("{kind}, required") } else { kind }
}

fn stems(text: &str) -> Vec<String> {
    const FILLERS: [&str; 14] = ["a", "an", "the", "to", "of", "in", "and", "or", "for", "how", "do", "i", "is", "it"];
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && !FILLERS.contains(word));
    let stem = |word: &str| {
        let short = ["ing", "ed", "es", "s", "e"].iter().find_map(|ending| word.strip_suffix(ending));
        short.filter(|short| short.len() >= 3).unwrap_or(word).to_owned()
    };
    words.map(stem).collect()
}

/// `catalog search`: the best match in full, and a line for each of the next best.
pub fn search(query: &str) -> String {
    let words = stems(query);
    if words.is_empty() {
        return topics()
            .map(|topic| format!("{}: {}", topic.title(), topic.entry.summary()))
            .collect::<Vec<_>>()
            .join("\n");
    }
    let mut found: Vec<_> =
        topics().map(|topic| (topic.score(&words), topic)).filter(|(score, _)| *score > 0).collect();
    found.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    let Some((_, best)) = found.first() else {
        return format!(
            "Nothing matches \"{query}\". A search without a query lists everything; class looks up Godot's API."
        );
    };
    let others = found.iter().skip(1).take(5).map(|(_, topic)| topic.line());
    std::iter::once(best.describe() + "\n").chain(others).collect::<Vec<_>>().join("\n").trim_end().to_owned()
}

/// `catalog describe`.
pub fn describe(names: &str) -> Result<String> {
    Ok(names.split(',').map(describe_one).collect::<Result<Vec<_>>>()?.join("\n\n"))
}

fn describe_one(name: &str) -> Result<String> {
    let name = name.trim().to_lowercase().replace(['.', ':', '/'], " ");
    let name = name.strip_prefix("edit ").map_or(name.clone(), |op| format!("op {op}"));
    match name.as_str() {
        "values" => return Ok(VALUES.trim_end().into()),
        "edit" | "ops" => {
            let page = |topic: Topic| if topic.group == "edit" { topic.describe() } else { topic.line() };
            let of_edit = topics().filter(|topic| matches!(topic.group, "edit" | "op"));
            return Ok(of_edit.map(page).collect::<Vec<_>>().join("\n"));
        }
        _ => {}
    }
    let fits = |topic: &Topic| topic.title() == name || topic.group == name || topic.entry.name == name;
    let pages: Vec<_> = topics().filter(fits).map(Topic::describe).collect();
    if pages.is_empty() {
        let known = topics().flat_map(|topic| [topic.entry.name.to_owned(), topic.title()]);
        bail!(
            NotFound,
            "no tool, action or op \"{name}\" (catalog class looks up Godot's API){}",
            suggest(&name, known)
        );
    }
    Ok(pages.join("\n\n"))
}

/// The text of `docs/tools.md`.
pub fn reference() -> String {
    let mut page = String::from(
        "# Tool reference\n\n<!-- Generated from crates/catalog by `cargo xtask docs`. -->\n\n\
         Every call also takes `limit`, the most bytes of text to return (default 8,192), and `editor`, an id\n\
         from `inspect editors`.\n",
    );
    let mut group = "";
    for topic in topics() {
        if topic.group != group {
            group = topic.group;
            page += &format!("\n## {}\n", if group == "op" { "Ops of edit" } else { group });
        }
        if group != "edit" {
            page += &format!("\n### {}\n", topic.title());
        }
        let permission = match topic.entry.effect {
            Effect::Edit if group != "op" => " Needs the permission to edit.",
            Effect::Run => " Needs the permission to run.",
            _ => "",
        };
        page += &format!("\n{}{permission}\n", topic.entry.doc().replace('\n', " "));
        let arguments = topic.entry.arguments();
        if !arguments.is_empty() {
            page += "\n| Argument | Type | Meaning |\n| --- | --- | --- |\n";
        }
        for argument in &arguments {
            page += &format!("| `{}` | {} | {} |\n", argument.name, type_in_words(argument), argument.doc);
        }
        page += &format!("\n```json\n{}\n```\n", topic.example());
    }
    page + "\n## Values\n\n" + VALUES
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Call;

    #[test]
    fn every_example_decodes_and_every_argument_is_documented() {
        for topic in topics() {
            let example: Value = serde_json::from_str(&topic.example()).unwrap();
            let call = match topic.group {
                "op" => Call::decode("edit", &serde_json::json!({"ops": [example]})),
                tool => Call::decode(tool, &example),
            };
            assert!(call.is_ok(), "{}: {call:?}", topic.title());
            assert!(!topic.entry.summary().is_empty(), "{}", topic.title());
            assert!(topic.entry.arguments().iter().all(|argument| !argument.doc.is_empty()), "{}", topic.title());
        }
    }

    #[test]
    fn search_leads_with_the_entry_for_the_job() {
        for (query, title) in [
            ("input action", "op input"),
            ("connecting a signal", "op connect"),
            ("rename a file", "op move_file"),
            ("keyframes", "op animate"),
            ("sprite sheet animation", "op sprite_frames"),
            ("collision from sprite", "op fit_collision"),
            ("play animation", "editor playhead"),
            ("reparent", "op move"),
            ("tileset", "op tile_set"),
            ("autotile terrain", "op tile_set"),
            ("paint a tilemap", "op paint"),
            ("mesh library", "op mesh_library"),
            ("animation tree state machine", "op graph"),
            ("visual shader", "op graph"),
            ("inherited scene", "editor new"),
        ] {
            assert!(search(query).starts_with(&format!("{title}:")), "{query}: {}", search(query));
        }
    }

    #[test]
    fn describe_takes_a_name_in_any_usual_form() {
        assert_eq!(describe("inspect.status"), describe("status"));
        assert_eq!(describe("edit connect"), describe("connect"));
        assert!(describe("conect").unwrap_err().message.ends_with("did you mean \"connect\"?"));
    }
}
