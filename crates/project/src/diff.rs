//! The difference between two contents of a file, for a person to read.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

const CONTEXT_LINES: usize = 2;

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    /// The number, in the new content, of the line that follows.
    At(usize),
    Same(String),
    Removed(String),
    Added(String),
}

/// Nothing if either is not text.
pub fn lines(before: &[u8], after: &[u8]) -> Option<Vec<Line>> {
    let text = |bytes| str::from_utf8(bytes).ok().map(|text| text.trim_start_matches('\u{feff}'));
    // When the time is up, the result is still right but no longer the shortest.
    let diff = TextDiff::configure().timeout(Duration::from_millis(20)).diff_lines(text(before)?, text(after)?);
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        lines.push(Line::At(hunk.first()?.new_range().start + 1));
        lines.extend(hunk.iter().flat_map(|op| diff.iter_changes(op)).map(|change| {
            let text = change.value().trim_end_matches(['\r', '\n']).to_owned();
            match change.tag() {
                ChangeTag::Equal => Line::Same(text),
                ChangeTag::Delete => Line::Removed(text),
                ChangeTag::Insert => Line::Added(text),
            }
        }));
    }
    Some(lines)
}

#[cfg(test)]
mod tests {
    use super::Line::*;

    #[test]
    fn a_change_comes_with_its_place_and_context() {
        let lines = super::lines("\u{feff}a\r\nb\r\nc\r\nd\r\n".as_bytes(), "\u{feff}a\r\nb\r\nc\r\né\r\n".as_bytes());
        assert_eq!(lines.unwrap(), [At(2), Same("b".into()), Same("c".into()), Removed("d".into()), Added("é".into())]);
        assert_eq!(super::lines(b"", b"\x89PNG"), None);
    }
}
