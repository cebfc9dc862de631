//! What can be read off a script's text.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::lines_at;

/// Comments and strings come first, so that what is inside them is passed over. A `%` after a value is the
/// remainder operator.
static NODE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        \#[^\n]* | """(?s:.*?)""" | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*'
        | \$ (?: "([^"\n]+)" | '([^'\n]+)' | (%?\w+(?:/%?\w+)*) )
        | (?: ^ | [=(\[{,:] | \b(?:return|if|elif|and|or|not|in|await|while) | \n ) [\ \t]* (%[\p{L}_]\w*(?:/%?\w+)*)
        | (?: ^ | [^.\w] | \bself\. ) (?:get_node|GetNode(?:<\w+>)?) \(\s* \^? "([^"\n]+)" \s*\)
    "#;
    Regex::new(pattern).expect("valid")
});

/// The paths that a script gives to `$`, `%` and its own `get_node`, each with its line.
pub fn node_paths(source: &str) -> Vec<(usize, String)> {
    let paths: Vec<_> =
        NODE_PATH.captures_iter(source).filter_map(|found| found.iter().skip(1).flatten().next()).collect();
    let lines = lines_at(source, paths.iter().map(|path| path.start()));
    lines.into_iter().zip(paths.iter().map(|path| path.as_str().to_owned())).collect()
}

/// A comment, a string, or a word, which is captured.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r#"""" (?s: [^\\] | \\. )*? """ | ''' (?s: [^\\] | \\. )*? ''' | " (?s: [^"\\] | \\. )* " | ' (?s: [^'\\] | \\. )* '"#;
    Regex::new(&format!(r"(?x) \#[^\n]* | {strings} | (@?\w+)")).expect("valid")
});

/// The words of a script's code, with the `@` of an annotation. Comments and strings are passed over.
pub fn identifiers(source: &str) -> impl Iterator<Item = &str> {
    WORD.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str()))
}

pub fn has_comment(source: &str) -> bool {
    WORD.find_iter(source).any(|token| token.as_str().starts_with('#'))
}

/// Whether it runs in the editor.
pub fn is_tool(source: &str) -> bool {
    source.contains("@tool") && identifiers(source).any(|word| word == "@tool")
}

pub fn class_name(source: &str) -> Option<&str> {
    source.contains("class_name").then(|| identifiers(source).skip_while(|word| *word != "class_name").nth(1))?
}

/// The `##` comments, each with the member that it documents. The class's own has an empty name.
pub fn doc_comments(source: &str) -> Vec<(String, String)> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:@\w+(?:\(.*?\))?\s+|static\s+)*(?:var|func|signal|const|enum)\s+(\w+)").expect("valid")
    });
    let (mut docs, mut above) = (Vec::new(), Vec::new());
    for line in source.lines() {
        let (code, comment) =
            line.split_once("##").map_or((line, None), |(code, comment)| (code, Some(comment.trim())));
        above.extend(comment);
        let name = DECLARATION.captures(code).map(|found| found[1].to_owned());
        if name.is_none() && (code.starts_with('@') || (code.is_empty() && comment.is_some())) {
            continue;
        }
        if !above.is_empty() && (name.is_some() || docs.is_empty()) {
            docs.push((name.unwrap_or_default(), above.join(" ")));
        }
        above.clear();
    }
    docs
}

/// The script with its own sources of chance tied to the global seed, on the same lines; nothing if it has none.
/// `has_namesake` says that the project declares a `randomize` of its own, whose calls must stay.
pub fn seeded(source: &str, has_namesake: bool) -> Option<String> {
    static CHANCE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?x)
            \#[^\n]* | """(?s:.*?)""" | "(?:[^"\\\n]|\\.)*" | '(?:[^'\\\n]|\\.)*'
            | \.? \b randomize\(\) | \b RandomNumberGenerator\.new\(\)
        "#;
        Regex::new(pattern).expect("valid")
    });
    if !source.contains("randomize()") && !source.contains("RandomNumberGenerator.new()") {
        return None;
    }
    let seeded = CHANCE.replace_all(source, |found: &regex::Captures| match &found[0] {
        "randomize()" if !has_namesake => "seed(randi())".to_owned(),
        ".randomize()" if !has_namesake => ".set_seed(randi())".to_owned(),
        "RandomNumberGenerator.new()" => "([RandomNumberGenerator.new()].map(func(_rng: RandomNumberGenerator) -> \
            RandomNumberGenerator: _rng.set_seed(randi()); return _rng)[0] as RandomNumberGenerator)"
            .to_owned(),
        other => other.to_owned(),
    });
    (seeded != source).then(|| seeded.into_owned())
}

/// The line and the name of each method.
pub fn methods(source: &str) -> Vec<(usize, &str)> {
    static METHOD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*(?:@\w+(?:\(.*?\))?\s+|static\s+)*func\s+(\w+)").expect("valid"));
    source.lines().zip(1..).filter_map(|(text, line)| Some((line, METHOD.captures(text)?.get(1)?.as_str()))).collect()
}

/// The first line at or after `from` on which a statement of a method starts. Only there can a debugger halt.
pub fn statement_from(source: &str, from: usize) -> Option<(usize, &str)> {
    static NOT_CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"#[^\n]*|"""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#).expect("valid")
    });
    let code = NOT_CODE.replace_all(source, |found: &regex::Captures| match found[0].starts_with('#') {
        true => String::new(),
        false => format!("({})", "\n".repeat(found[0].matches('\n').count())),
    });
    let (headers, mut depth, mut method_indent, mut goes_on) = (methods(source), 0, None, false);
    for ((code, text), line) in
        code.lines().zip(source.lines()).zip(1..).filter(|((code, _), _)| !code.trim().is_empty())
    {
        let (indent, starts) = (code.len() - code.trim_start().len(), depth == 0 && !goes_on);
        depth += code.matches(['(', '[', '{']).count() as isize - code.matches([')', ']', '}']).count() as isize;
        goes_on = code.ends_with('\\');
        let is_header = headers.iter().any(|(at, _)| *at == line);
        if starts {
            method_indent = if is_header { Some(indent) } else { method_indent.filter(|outer| indent > *outer) };
        }
        let runs = if is_header { depth == 0 && !code.trim_end().ends_with(':') } else { code.trim() != "else:" };
        if line >= from && starts && runs && method_indent.is_some() {
            return Some((line, text.trim()));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_breakpoint_lands_on_a_statement() {
        let source = "var a = 1\nfunc f(\n\tb\n):\n\t# (\n\tg(\")\",\n\t\t2)\n\treturn\nvar c\nfunc h(): pass\n";
        let lines = [1, 2, 7, 9, 11].map(|from| super::statement_from(source, from).map(|(line, _)| line));
        assert_eq!(lines, [Some(6), Some(6), Some(8), Some(10), None]);
        assert_eq!(super::methods(source), [(2, "f"), (10, "h")]);
    }
    #[test]
    fn chance_is_seeded_outside_comments_and_strings() {
        let source = "randomize() # randomize()\nrng.randomize()\nprint(\"randomize()\", re_randomize())";
        let seeded = "seed(randi()) # randomize()\nrng.set_seed(randi())\nprint(\"randomize()\", re_randomize())";
        assert_eq!(super::seeded(source, false).as_deref(), Some(seeded));
        assert_eq!(super::seeded(source, true), None);
    }

    #[test]
    fn doc_comments_go_with_their_members() {
        let docs = super::doc_comments(
            "extends Node\n## A coin.\n\n## Its worth,\n## in points.\n@export var worth = 1\nsignal taken ## Once.\n",
        );
        let docs: Vec<_> = docs.iter().map(|(name, doc)| (name.as_str(), doc.as_str())).collect();
        assert_eq!(docs, [("", "A coin."), ("worth", "Its worth, in points."), ("taken", "Once.")]);
    }

    #[test]
    fn paths_are_found_outside_comments_and_strings() {
        let source = "@onready var a = $HUD/Score\nfunc f(n):\n\t%Gun.fire($\"A b\") # $Not\n\tvar s = \"$Nor %d\" %n\n\t\
                      get_node(\"../X\").get_node(\"Y\")\n\treturn n %m";
        let found = super::node_paths(source);
        let found: Vec<_> = found.iter().map(|(line, path)| (*line, path.as_str())).collect();
        assert_eq!(found, [(1, "HUD/Score"), (3, "%Gun"), (3, "A b"), (5, "../X")]);
    }
}
