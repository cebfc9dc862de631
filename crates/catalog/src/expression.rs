//! The text of an expression about a running game, in pieces.

use crate::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    /// `$A/B`, `$"A b"` or `%Unique`.
    Node,
    /// A number or a string.
    Literal,
    Sign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    start: usize,
}

impl<'a> Token<'a> {
    /// The path that a [`Kind::Node`] spells.
    pub fn path(&self) -> &'a str {
        self.text.trim_start_matches('$').trim_matches(['"', '\''])
    }

    fn ends_a_value(&self) -> bool {
        match self.kind {
            Kind::Sign => matches!(self.text, ")" | "]" | "}"),
            _ => !matches!(self.text, "and" | "or" | "not" | "in"),
        }
    }
}

/// A comparison, or with no `right` any other test.
#[derive(Debug, PartialEq, Eq)]
pub struct Clause<'a> {
    pub left: &'a str,
    pub right: Option<(&'a str, &'a str)>,
}

const COMPARISONS: [&str; 6] = ["==", "!=", "<=", ">=", "<", ">"];

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The length of the string that `text` starts with.
fn quoted(text: &str) -> Option<usize> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let mut is_escaped = false;
    let mut closes = |c: char| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    };
    Some(text.char_indices().skip(1).find(|(_, c)| closes(*c)).map_or(text.len(), |(at, _)| at + 1))
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut rest) = (Vec::<Token>::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let run = |belongs: fn(char) -> bool| rest.len() - after.trim_start_matches(belongs).len();
        let follows_value = tokens.last().is_some_and(Token::ends_a_value);
        let (kind, length) = match (first, quoted(rest), quoted(after)) {
            (_, Some(length), _) => (Kind::Literal, length),
            ('&' | '^', _, Some(length)) if !follows_value => (Kind::Literal, length + 1),
            ('$', _, Some(length)) => (Kind::Node, length + 1),
            ('$' | '%', ..) if !follows_value => (Kind::Node, run(|c| is_word(c) || matches!(c, '/' | '%' | '@'))),
            ('0'..='9', ..) => (Kind::Literal, run(|c| is_word(c) || c == '.')),
            _ if is_word(first) => (Kind::Name, run(is_word)),
            _ => {
                let pairs = ["==", "!=", "<=", ">=", "&&", "||", "<<", ">>", "**"];
                (Kind::Sign, if pairs.iter().any(|pair| rest.starts_with(pair)) { 2 } else { first.len_utf8() })
            }
        };
        let token = Token { kind, text: &rest[..length], start: text.len() - rest.len() };
        let is_member = tokens.last().is_some_and(|last| last.text == ".");
        match token.text {
            "=" => bail!(BadRequest, "an expression cannot assign: compare with ==, or change values with set"),
            "is" if !is_member => bail!(BadRequest, "an expression has no \"is\"; use x.is_class(\"Name\")"),
            "if" | "var" | "func" | "for" | "await" | "return" | "as" | ";" if !is_member => {
                bail!(BadRequest, "this is one expression, with no \"{}\"; put statements in a script", token.text)
            }
            _ => tokens.push(token),
        }
        rest = rest[length..].trim_start();
    }
    if tokens.is_empty() {
        bail!(BadRequest, "the expression is empty");
    }
    Ok(tokens)
}

/// `a and b or c` as `[[a, b], [c]]`, so that a test that fails can be told with the values that it met.
pub fn clauses(text: &str) -> Result<Vec<Vec<Clause<'_>>>> {
    let mut depth = 0;
    let mut outermost = tokens(text)?;
    outermost.retain(|token| {
        depth += i32::from(matches!(token.text, "(" | "[" | "{")) - i32::from(matches!(token.text, ")" | "]" | "}"));
        depth == 0
    });
    let (mut either, mut all, mut start, mut signs) = (Vec::new(), Vec::new(), 0, Vec::<Token>::new());
    let last = Token { kind: Kind::Name, text: "or", start: text.len() };
    for token in outermost.into_iter().chain([last]) {
        match token.text {
            "and" | "&&" | "or" | "||" => {
                all.push(match std::mem::take(&mut signs).as_slice() {
                    [sign] if COMPARISONS.contains(&sign.text) => Clause {
                        left: text[start..sign.start].trim(),
                        right: Some((sign.text, text[sign.start + sign.text.len()..token.start].trim())),
                    },
                    _ => Clause { left: text[start..token.start].trim(), right: None },
                });
                start = token.start + token.text.len();
                if matches!(token.text, "or" | "||") {
                    either.push(std::mem::take(&mut all));
                }
            }
            sign if COMPARISONS.contains(&sign) || matches!(sign, "not" | "!" | "in") => signs.push(token),
            _ => {}
        }
    }
    Ok(either)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_paths_are_told_from_remainders_and_strings() {
        let all = tokens(r#"$HUD/Score.text == "a\"$b" % %Gun.n %2 + $"A b".x"#).unwrap();
        let paths: Vec<_> = all.iter().filter(|token| token.kind == Kind::Node).map(Token::path).collect();
        assert_eq!(paths, ["HUD/Score", "%Gun", "A b"]);
        assert!(tokens("score = 1").unwrap_err().message.contains("cannot assign"));
    }

    #[test]
    fn only_outermost_comparisons_are_split() {
        let plain = |left| Clause { left, right: None };
        assert_eq!(
            clauses("f(a > 1 and b) >= 2 && not c == 1 or d").unwrap(),
            [vec![Clause { left: "f(a > 1 and b)", right: Some((">=", "2")) }, plain("not c == 1")], vec![plain("d")]]
        );
    }
}
