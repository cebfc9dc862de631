//! Text files as people save them: with or without a byte order mark, with LF or CRLF.

use std::fmt::Display;

use catalog::{Result, bail, closest, error};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A file's text with plain line feeds, and how to write other text in the same way.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub content: String,
    marked: bool,
    crlf: bool,
}

impl Text {
    pub fn decode(name: impl Display, bytes: &[u8]) -> Result<Self> {
        let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| error!(BadRequest, "{name} is not UTF-8 text ({} bytes)", bytes.len()))?;
        let content = text.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
        let crlf = text.matches("\r\n").count() * 2 > text.matches('\n').count();
        Ok(Self { content, marked: text.starts_with(BYTE_ORDER_MARK), crlf })
    }

    /// `content` with this file's line endings and mark.
    pub fn encode(&self, content: &str) -> Vec<u8> {
        let mut text = if self.crlf { content.replace("\r\n", "\n").replace('\n', "\r\n") } else { content.to_owned() };
        if self.marked && !text.starts_with(BYTE_ORDER_MARK) {
            text.insert(0, BYTE_ORDER_MARK);
        }
        text.into_bytes()
    }

    /// The content with `old` replaced, and the lines where it stood.
    pub fn patched(&self, old: &str, new: &str, all: bool) -> Result<(String, Vec<usize>)> {
        let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
        if old.is_empty() {
            bail!(BadRequest, "\"old\" is empty; to add text, put a neighbouring line in both \"old\" and \"new\"");
        }
        let lines = lines_at(&self.content, self.content.match_indices(&old).map(|(start, _)| start));
        match lines.len() {
            0 => bail!(NotFound, "\"old\" does not occur{}", self.nearest(&old)),
            1 => {}
            _ if all => {}
            _ => bail!(
                BadRequest,
                "\"old\" occurs at lines {}; include more of the text around it, or pass \"all\": true",
                catalog::list_some(&lines, 8)
            ),
        }
        Ok((self.content.replace(&old, &new), lines))
    }

    /// Points at the first line of `old` that the file does not have, and at its nearest likeness.
    fn nearest(&self, old: &str) -> String {
        let missing = old.lines().find(|line| !self.content.contains(line));
        let Some(missing) = missing else { return "; its lines do, but not in this order".into() };
        let likeness = closest(missing.trim(), self.content.lines().map(str::trim));
        let found = likeness.and_then(|like| self.content.lines().zip(1..).find(|(line, _)| line.trim() == like));
        match found {
            Some((line, number)) => format!("; line {number} is {line:?}, not {missing:?}"),
            None => format!("; no line is like {missing:?}"),
        }
    }
}

/// The line numbers, from 1, of ascending byte offsets.
pub(crate) fn lines_at(text: &str, offsets: impl Iterator<Item = usize>) -> Vec<usize> {
    let (mut line, mut counted) = (1, 0);
    offsets
        .map(|offset| {
            line += text.as_bytes()[counted..offset].iter().filter(|byte| **byte == b'\n').count();
            counted = offset;
            line
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_keeps_the_mark_and_line_endings() {
        let text = Text::decode("a.gd", "\u{feff}a\r\nb\r\nc\r\n".as_bytes()).unwrap();
        let (content, lines) = text.patched("b\nc", "b\nx\nc", false).unwrap();
        assert_eq!((text.encode(&content), lines), ("\u{feff}a\r\nb\r\nx\r\nc\r\n".into(), vec![2]));
    }

    #[test]
    fn a_patch_that_misses_shows_the_nearest_line() {
        let text = Text::decode("a.gd", b"func f():\n\tspeed = 4\n\tspeed = 4\n").unwrap();
        let message = |old| text.patched(old, "", false).unwrap_err().message;
        assert_eq!(message("    speed = 4"), r#""old" does not occur; line 2 is "\tspeed = 4", not "    speed = 4""#);
        assert!(message("speed").contains("lines 2, 3"));
    }
}
