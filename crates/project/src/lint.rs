//! What a script's text declares and takes for granted.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::lines_at;

/// Strings and comments. As the first choices of a pattern, they make it pass over what is inside them.
const NOT_CODE: &str = r#"#[^\n]*|"""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#;

fn in_code(pattern: &str) -> Regex {
    Regex::new(&format!("{NOT_CODE}|{pattern}")).expect("valid")
}

/// The groups of each match, with their lines.
fn groups(pattern: &Regex, source: &str) -> Vec<(usize, String)> {
    let matches: Vec<_> = pattern.captures_iter(source).collect();
    let found: Vec<_> = matches.iter().flat_map(|found| found.iter().skip(1).flatten()).collect();
    let lines = lines_at(source, found.iter().map(|text| text.start()));
    lines.into_iter().zip(found.iter().map(|text| text.as_str().to_owned())).collect()
}

/// The input actions that it names outright.
pub fn input_actions(source: &str) -> Vec<(usize, String)> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        let name = r#"\s*&?["']([^"'\n]+)["']\s*"#;
        let one = r"is_action(?:_just)?(?:_pressed|_released)?|get_action_(?:raw_)?strength|action_(?:press|release)";
        in_code(&format!(
            r"\.(?:{one})\({name}[,)]|Input\.get_axis\({name},{name}\)|Input\.get_vector\({name},{name},{name},{name}[,)]"
        ))
    });
    groups(&CALL, source)
}

/// The files that it loads while it runs.
pub fn loaded_files(source: &str) -> Vec<(usize, String)> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        let path = r#"\(\s*["']((?:res|uid)://[^"'\n]+)["']\s*[,)]"#;
        in_code(&format!(r"(?:[^.\w]load|ResourceLoader\.load|\bload_threaded_request|\bchange_scene_to_file){path}"))
    });
    groups(&CALL, source)
}

/// The files that it loads when it is compiled, as it spells them.
pub fn preloaded_files(source: &str) -> Vec<String> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| in_code(r#"\b(?:preload\(\s*|extends\s+)["']([^"'\n]+)["']"#));
    groups(&CALL, source).into_iter().map(|(_, path)| path).collect()
}

/// Whether `word` stands in `text` on its own.
pub fn has_word(text: &str, word: &str) -> bool {
    let is_part = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(word)
        .any(|(start, _)| !text[..start].ends_with(is_part) && !text[start + word.len()..].starts_with(is_part))
}

/// Whether it gives the variable `name` a value, or allows for its being empty.
pub fn sets_or_tests(source: &str, name: &str) -> bool {
    let name = regex::escape(name);
    let pattern = format!(
        r"(?m)(?:^\s*|\.){name}\s*=[^=]|\b{name}\s*(?:[=!]=|is\b)|is_instance_valid\({name}\)|(?:\b(?:if|elif|and|or|not)\s+|!|assert\(){name}\s*(?:[:,)]|(?:and|or|else)\b|&&|\|\|)"
    );
    Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(source))
}

/// What other scripts can depend on: each declaration's name and text, without the bodies of functions.
fn declarations(source: &str) -> BTreeSet<(String, String)> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = "var|func|signal|const|enum|class|class_name|extends";
        Regex::new(&format!(r"^\s*(?:@\w+(?:\(.*?\))?\s+|static\s+)*({keyword})\b\s*(\w*)")).expect("valid")
    });
    static NOISE: LazyLock<Regex> = LazyLock::new(|| Regex::new(NOT_CODE).expect("valid"));
    let indent = |line: &str| line.len() - line.trim_start().len();
    let depth =
        |line: &str| line.matches(['(', '[', '{']).count() as isize - line.matches([')', ']', '}']).count() as isize;
    let (mut found, mut function) = (BTreeSet::new(), None);
    let mut lines = source.lines();
    while let Some(line) = lines.next() {
        let Some(start) = START.captures(line).filter(|_| function.is_none_or(|outer| indent(line) <= outer)) else {
            continue;
        };
        function = (&start[1] == "func").then(|| indent(line));
        let (mut text, mut open) = (line.trim().to_owned(), depth(&NOISE.replace_all(line, "")));
        while open > 0
            && let Some(more) = lines.next()
        {
            text += more;
            open += depth(&NOISE.replace_all(more, ""));
        }
        if &start[1] == "enum" {
            let members = text.split(['{', ',', '}']).skip(1).filter_map(|member| member.split(['=', '#']).next());
            let members = members.map(str::trim).filter(|member| !member.is_empty());
            found.extend(members.map(|member| (member.to_owned(), start[2].to_owned())));
        }
        found.insert((if &start[1] == "extends" { String::new() } else { start[2].to_owned() }, text));
    }
    found
}

/// How a script's declarations differ between two of its texts.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct InterfaceChange {
    /// Whether they differ at all.
    pub is_changed: bool,
    /// The names that are gone or are declared differently.
    pub altered: BTreeSet<String>,
}

impl InterfaceChange {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (declarations(old), declarations(new));
        let altered = old.difference(&new).map(|(name, _)| name.clone()).filter(|name| !name.is_empty()).collect();
        Self { is_changed: old != new, altered }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(found: Vec<(usize, String)>) -> Vec<String> {
        found.into_iter().map(|(line, text)| format!("{line} {text}")).collect()
    }

    #[test]
    fn only_whole_names_in_code_are_actions_and_files() {
        let source = "Input.get_axis(&\"l\", 'r') # Input.is_action_pressed(\"no\")\n\
                      event.is_action_pressed(\"jump\" + suffix) or Input.is_action_just_pressed(\"fire\")\n\
                      x = load(\"res://a.png\") + load(\"res://%s.png\" % n) + config.load(\"res://b.cfg\")\n";
        assert_eq!(texts(input_actions(source)), ["1 l", "1 r", "2 fire"]);
        assert_eq!(texts(loaded_files(source)), ["3 res://a.png"]);
    }

    #[test]
    fn a_function_body_is_no_part_of_the_interface() {
        let old = "extends Node\nenum { A,\n B }\nfunc f(\n\ta: int\n):\n\tvar x = 1\nvar kept = \"(\"\nsignal s\n";
        let altered = |from, to| Vec::from_iter(InterfaceChange::between(old, &old.replace(from, to)).altered);
        assert!(!InterfaceChange::between(old, &old.replace("var x", "var y")).is_changed);
        assert_eq!(altered("a: int", "a: String"), ["f"]);
        assert_eq!(altered(" B ", " C "), ["B"]);
        assert_eq!(altered("signal s", ""), ["s"]);
        assert!(InterfaceChange::between(old, &old.replace("Node", "Node2D")).is_changed);
    }

    #[test]
    fn a_variable_that_is_tested_may_be_empty() {
        for source in ["if target:", "if not target or x:", "\ttarget = x", "a.target = x", "if target != null:"] {
            assert!(sets_or_tests(source, "target"), "{source}");
        }
        assert!(!sets_or_tests("@export var target: Node\nif target.visible:\n\tmy_target = 1", "target"));
    }
}
