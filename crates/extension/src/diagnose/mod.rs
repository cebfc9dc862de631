//! What is wrong with a project: told unasked after an edit ([`news`]), and in full by `inspect check`.
//!
//! A false alarm costs a model more than a missed fault, so each rule stays silent where a script could make up for
//! what it found.

mod check;
pub mod news;
mod scenes;
mod sources;
mod tool_code;
mod uses;

use std::fmt;

pub use check::check;
pub use uses::uses;

use crate::engine::log::Level;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    level: Level,
    /// A file, or a scene and a node.
    place: String,
    /// Its number and its text.
    line: Option<(usize, String)>,
    message: String,
}

impl Finding {
    fn error(place: impl fmt::Display, message: impl Into<String>) -> Self {
        Self { level: Level::Error, place: place.to_string(), line: None, message: message.into() }
    }

    fn warning(place: impl fmt::Display, message: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::error(place, message) }
    }

    /// Puts it at a line of `source`, counted from 1.
    fn at(self, number: usize, source: &str) -> Self {
        Self { line: Some((number, quote(source.lines().nth(number.saturating_sub(1)).unwrap_or_default()))), ..self }
    }

    fn is_error(&self) -> bool {
        self.level == Level::Error
    }

    /// Whether it is the same fault, though lines may have moved. Some messages hold a line's number.
    fn is_like(&self, other: &Self) -> bool {
        let words = |finding: &Self| finding.message.replace(|letter: char| letter.is_ascii_digit(), "");
        let text = |finding: &Self| finding.line.as_ref().map(|(_, text)| text.clone());
        self.place == other.place && text(self) == text(other) && words(self) == words(other)
    }
}

fn quote(line: &str) -> String {
    catalog::value::shorten(line.trim().to_owned(), 160)
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", if self.is_error() { "error" } else { "warning" }, self.place)?;
        match &self.line {
            Some((number, text)) if text.is_empty() => write!(out, ":{number}: {}", self.message),
            Some((number, text)) => write!(out, ":{number}: {}\n    {text}", self.message),
            None => write!(out, ": {}", self.message),
        }
    }
}
