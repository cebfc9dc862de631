//! What a successful call returns.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub mime: String,
    pub base64: String,
}

impl Reply {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }

    pub fn lines(lines: impl IntoIterator<Item = String>) -> Self {
        Self::text(lines.into_iter().collect::<Vec<_>>().join("\n"))
    }

    /// Cuts the text to `limit` bytes, at a line's end where there is one near, and says what was left out.
    #[must_use]
    pub fn within(mut self, limit: usize) -> Self {
        const ROOM_FOR_NOTICE: usize = 160;
        let whole = self.text.len();
        if whole <= limit {
            return self;
        }
        let most = self.text.floor_char_boundary(limit.saturating_sub(ROOM_FOR_NOTICE));
        let end = self.text[..most].rfind('\n').filter(|end| *end > most / 2).unwrap_or(most);
        let left_out = count(self.text[end..].trim_start().lines().count(), "more line");
        self.text.truncate(end);
        let larger = whole.min(crate::limits::LARGEST_REPLY_BYTES);
        self.text.push_str(&format!("\n… {left_out} left out; ask for less, or pass \"limit\": {larger}"));
        self
    }
}

/// `1 node`, `3 nodes`.
pub fn count(amount: usize, noun: &str) -> String {
    format!("{amount} {noun}{}", if amount == 1 { "" } else { "s" })
}

/// `a, b and 3 more`
pub fn list_some(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_reply_says_what_was_left_out() {
        let reply = Reply::lines((0..1000).map(|n| format!("línea {n:04}"))).within(1000);
        assert!(reply.text.len() <= 1000);
        assert!(reply.text.ends_with("línea 0069\n… 930 more lines left out; ask for less, or pass \"limit\": 11999"));
    }
}
