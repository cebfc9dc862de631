//! Colours for code. Godot's own highlighters need a text editor for each block, which costs too much of a frame.

use crate::markdown::{Piece, Style, push_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Keyword,
    ControlFlow,
    Type,
    Function,
    Member,
    Annotation,
    NodePath,
    Number,
    String,
    Comment,
    Symbol,
}

const CONTROL_FLOW: &str =
    "break case continue default discard do elif else for foreach if match pass return switch when while";
const KEYWORDS: &str = "and as async await bool class class_name const def enum extends false float fn func function \
    import in int is let mat3 mat4 namespace new not null or out override partial preload private protected public \
    render_mode sampler2D self shader_type signal static string struct super this true uniform using var varying \
    vec2 vec3 vec4 void";

pub fn pieces(language: &str, code: &str) -> Vec<Piece> {
    let comment = match language.to_lowercase().as_str() {
        "" | "gd" | "gdscript" | "python" | "py" | "sh" | "bash" | "toml" | "yaml" => "#",
        "ini" | "cfg" | "tscn" | "tres" => ";",
        "text" | "txt" | "plain" | "md" | "markdown" | "log" => {
            return vec![Piece::Text(code.into(), Style::default())];
        }
        _ => "//",
    };
    let (mut pieces, mut rest, mut previous) = (Vec::new(), code, "");
    while !rest.is_empty() {
        let (length, token) = next(rest, comment, previous);
        (previous, rest) = rest.split_at(length);
        push_text(&mut pieces, previous, Style { token, ..Style::default() });
    }
    pieces
}

fn next(code: &str, comment: &str, previous: &str) -> (usize, Option<Token>) {
    let run =
        |from: usize, holds: fn(char) -> bool| code[from..].find(|c| !holds(c)).map_or(code.len(), |at| from + at);
    let through = |from: usize, end: &str| code[from..].find(end).map_or(code.len(), |at| from + at + end.len());
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let first = code.chars().next().unwrap_or_default();
    let (length, token) = match first {
        _ if code.starts_with(comment) => (run(0, |c| c != '\n'), Token::Comment),
        '/' if code.starts_with("/*") && comment == "//" => (through(2, "*/"), Token::Comment),
        '"' if code.starts_with("\"\"\"") => (through(3, "\"\"\""), Token::String),
        '"' | '\'' => {
            let mut is_escaped = false;
            let ends = |c: char| {
                !std::mem::replace(&mut is_escaped, false) && {
                    is_escaped = c == '\\';
                    c == first || c == '\n'
                }
            };
            (code[1..].find(ends).map_or(code.len(), |at| at + 2), Token::String)
        }
        '@' => (run(1, is_word), Token::Annotation),
        '$' => (run(1, |c| c.is_alphanumeric() || "_/%".contains(c)), Token::NodePath),
        '0'..='9' => (run(0, |c| c.is_ascii_alphanumeric() || "_.".contains(c)), Token::Number),
        _ if is_word(first) => {
            let (word, after) = code.split_at(run(0, is_word));
            let among = |words: &str| previous != "." && words.split(' ').any(|known| known == word);
            let token = match () {
                () if among(CONTROL_FLOW) => Token::ControlFlow,
                () if among(KEYWORDS) => Token::Keyword,
                () if first.is_uppercase() && previous != "." && word.contains(char::is_lowercase) => Token::Type,
                () if after.starts_with('(') => Token::Function,
                () if previous == "." => Token::Member,
                () => return (word.len(), None),
            };
            (word.len(), token)
        }
        _ if first.is_ascii_punctuation() => (1, Token::Symbol),
        _ => return (first.len_utf8(), None),
    };
    (length, Some(token))
}

#[cfg(test)]
mod tests {
    use super::Token::*;
    use super::*;

    #[test]
    fn every_character_is_kept_and_gets_its_colour() {
        let code = "@export var é := Vector2(1.5, f(\"a\\\"#\")) # note\nif $A/B.x: 'open";
        let pieces = pieces("GDScript", code);
        let parts = pieces
            .iter()
            .filter_map(|piece| if let Piece::Text(text, style) = piece { Some((&**text, style.token)) } else { None });
        assert_eq!(parts.clone().map(|(text, _)| text).collect::<std::string::String>(), code);
        let tokens: Vec<_> = parts.filter_map(|(_, token)| token.filter(|token| *token != Symbol)).collect();
        assert_eq!(
            tokens,
            [Annotation, Keyword, Type, Number, Function, String, Comment, ControlFlow, NodePath, Member, String]
        );
    }
}
