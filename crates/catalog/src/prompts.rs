//! Ready-made tasks, which a client offers to the person as commands.

use serde_json::{Map, Value};

use crate::{Result, bail, error, suggest};

#[derive(Debug)]
pub struct Prompt {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub blanks: &'static [Blank],
    /// `{name}` stands for a blank.
    text: &'static str,
}

/// An argument of a prompt.
#[derive(Debug)]
pub struct Blank {
    pub name: &'static str,
    pub about: &'static str,
    /// What stands in the text if it is left out. Without one it is required.
    pub default: Option<&'static str>,
}

const SCENE: Blank =
    Blank { name: "scene", about: "The scene's path. Default: the open scene", default: Some("the open scene") };

pub const PROMPTS: &[Prompt] = &[Prompt {
    name: "playtest",
    title: "Playtest this scene",
    about: "Play a scene with scripted input, and report what works and what does not",
    blanks: &[
        SCENE,
        Blank {
            name: "focus",
            about: "What to test. Default: everything that a player can do",
            default: Some("everything that a player can do there"),
        },
    ],
    text: include_str!("prompts/playtest.md"),
}];

impl Prompt {
    pub fn named(name: &str) -> Result<&'static Self> {
        let hint = || suggest(name, PROMPTS.iter().map(|prompt| prompt.name));
        PROMPTS.iter().find(|it| it.name == name).ok_or_else(|| error!(NotFound, "no prompt \"{name}\"{}", hint()))
    }

    /// Its text with the blanks filled. Braces in what is given stay as they are.
    pub fn fill(&self, given: &Map<String, Value>) -> Result<String> {
        if let Some(unknown) = given.keys().find(|key| self.blanks.iter().all(|blank| blank.name != *key)) {
            let hint = suggest(unknown, self.blanks.iter().map(|blank| blank.name));
            bail!(BadRequest, "the prompt {} takes no \"{unknown}\"{hint}", self.name);
        }
        let mut pieces = self.text.trim_end().split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest) = piece.split_once('}').unwrap_or_default();
            let Some(blank) = self.blanks.iter().find(|blank| blank.name == name) else {
                text.extend(["{", piece]);
                continue;
            };
            let value = given.get(name).and_then(Value::as_str).filter(|value| !value.trim().is_empty());
            let missing = || error!(BadRequest, "the prompt {} needs \"{name}\": {}", self.name, blank.about);
            text.extend([value.or(blank.default).ok_or_else(missing)?, rest]);
        }
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_blank_stands_in_its_text_and_what_is_given_stays_text() {
        for prompt in PROMPTS {
            let given = prompt.blanks.iter().map(|blank| (blank.name.into(), format!("<{{{}}}>", blank.name).into()));
            let text = prompt.fill(&given.collect()).unwrap();
            for blank in prompt.blanks {
                assert!(text.contains(&format!("<{{{}}}>", blank.name)) && !text.contains("<<"), "{text}");
            }
        }
    }
}
