//! Short guides that are sent along when a prompt is about their subject.
//!
//! A project adds its own as `ai/skills/NAME.md` or `ai/skills/NAME/SKILL.md`, and replaces a built-in one by
//! taking its name.

use std::collections::BTreeMap;

use project::ResPath;
use project::text::Text;

use crate::conversation::{Section, one_line};

const MOST_LOADED: usize = 3;
const MOST_LISTED: usize = 40;
const SKILL_BYTES: usize = 8 * 1024;

macro_rules! built_in {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!($name, ".md")))),+] };
}

const BUILT_IN: &[(&str, &str)] = built_in!(
    "animation",
    "audio",
    "gdscript",
    "movement",
    "navigation",
    "physics",
    "saving",
    "shaders",
    "tiles",
    "ui"
);

#[derive(Debug, Default)]
struct Skill {
    description: String,
    /// In lower case. Each matches the words that begin with it.
    keywords: Vec<String>,
    body: String,
    /// Where a project's own is.
    path: Option<String>,
}

impl Skill {
    fn parse(name: &str, text: &str) -> Self {
        let (head, body) = text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")).unwrap_or(("", text));
        let field =
            |key: &str| head.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(':')).unwrap_or_default();
        let listed = field("keywords").split(',').map(|word| word.trim_matches([' ', '[', ']', '"', '\'']));
        let keywords =
            listed.chain([name]).filter(|word| !word.is_empty()).map(|word| words(word).trim_end().to_owned());
        let body = body.trim();
        Self {
            description: one_line(field("description"), 200),
            keywords: keywords.collect(),
            body: body[..body.floor_char_boundary(SKILL_BYTES)].into(),
            path: None,
        }
    }

    fn score(&self, asked: &str) -> usize {
        // Chinese and Japanese put no space before a word.
        let occurs =
            |keyword: &&String| asked.contains(if keyword.is_ascii() { keyword.as_str() } else { keyword.trim() });
        self.keywords.iter().filter(|keyword| !keyword.is_empty()).filter(occurs).count()
    }
}

/// In lower case, with a space before each word.
fn words(text: &str) -> String {
    let lower = text.to_lowercase();
    lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).flat_map(|word| [" ", word]).collect()
}

/// The skills that `prompt` is about, and a list of the project's own. `notes` is the AI's folder.
pub fn sections(files: &[ResPath], notes: &str, prompt: &str) -> Vec<Section> {
    let own = files.iter().filter_map(|file| {
        let inside =
            ["ai", notes].iter().find_map(|dir| file.relative().strip_prefix(dir)?.strip_prefix("/skills/"))?;
        let name =
            inside.strip_suffix("/SKILL.md").or(inside.strip_suffix(".md")).filter(|name| !name.contains('/'))?;
        let text = Text::decode(file, &file.read_bounded().ok()?).ok()?.content;
        Some((name, Skill { path: Some(file.to_string()), ..Skill::parse(name, &text) }))
    });
    let all: BTreeMap<_, _> =
        BUILT_IN.iter().map(|(name, text)| (*name, Skill::parse(name, text))).chain(own).collect();
    let asked = words(prompt);
    let mut fitting: Vec<_> = all.iter().filter(|(_, skill)| skill.score(&asked) > 0).collect();
    fitting.sort_by_key(|(_, skill)| std::cmp::Reverse((skill.path.is_some(), skill.score(&asked))));
    let loaded = fitting.iter().take(MOST_LOADED);
    let mut sections: Vec<_> =
        loaded.map(|(name, skill)| Section { title: format!("Skill: {name}"), text: skill.body.clone() }).collect();
    let listed = all.values().filter_map(|skill| Some(format!("{}: {}", skill.path.as_ref()?, skill.description)));
    let text = listed.take(MOST_LISTED).collect::<Vec<_>>().join("\n");
    sections.extend(
        (!text.is_empty()).then(|| Section { title: "The project's skills, to read when they apply".into(), text }),
    );
    sections
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_skill_is_loaded_only_for_its_subject() {
        let loaded =
            |prompt| super::sections(&[], "ai", prompt).into_iter().map(|section| section.title).collect::<Vec<_>>();
        assert_eq!(loaded("Create a player with movement"), ["Skill: movement"]);
        assert_eq!(loaded("The pause MENU's buttons overlap"), ["Skill: ui"]);
        assert!(loaded("Remove the guitar, and build it").is_empty());
    }
}
