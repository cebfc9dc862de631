//! What Godot's exporter, test runners and the C# compiler read and write.

use std::collections::HashMap;
use std::sync::LazyLock;

use catalog::{Result, error};
use regex::Regex;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Preset {
    pub name: String,
    pub platform: String,
    pub export_path: String,
    /// Whether exporting sends the game to Apple.
    pub notarizes: bool,
}

/// The presets in the text of `export_presets.cfg`. Godot's own reader would construct any object that it names.
pub fn presets(text: &str) -> Vec<Preset> {
    let (mut order, mut values, mut section) = (Vec::new(), HashMap::new(), "");
    for line in text.lines().map(str::trim) {
        if let Some(name) = line.strip_prefix("[preset.").and_then(|rest| rest.strip_suffix(']')) {
            section = name.trim_end_matches(".options");
            order.extend((!order.contains(&section)).then_some(section));
        } else if let Some((key, value)) = line.split_once('=') {
            let value = serde_json::from_str(value).unwrap_or_else(|_| value.trim().to_owned());
            values.insert((section, key.trim()), value);
        }
    }
    let preset = |section| {
        let value = |key| values.get(&(section, key)).cloned().unwrap_or_default();
        Preset {
            name: value("name"),
            platform: value("platform"),
            export_path: value("export_path"),
            notarizes: !matches!(value("notarization/notarization").as_str(), "" | "0"),
        }
    };
    order.into_iter().map(preset).collect()
}

/// Without a terminal's colours.
pub fn plain(output: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("\u{1b}\\[[0-9;]*[A-Za-z]").expect("valid"));
    ESCAPE.replace_all(output, "").into_owned()
}

/// The distinct errors and warnings in what Godot printed, each with its place in the project if it has one.
pub fn engine_errors(output: &str) -> Vec<String> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(?:SCRIPT |SHADER )?(ERROR|WARNING): ((?s:.){1,1500}?)\r?\n\s+at: [^\n]*?(?:\((res://[^\n]+)\))?\r?$").expect("valid")
    });
    let mut entries = Vec::new();
    for found in ENTRY.captures_iter(output) {
        let place = found.get(3).map(|place| format!("{}: ", place.as_str())).unwrap_or_default();
        let entry = format!("{}: {place}{}", found[1].to_lowercase(), one_line(&found[2]));
        // What the engine leaks at its exit is nothing that a caller can mend.
        if !entries.contains(&entry) && !entry.contains(" at exit") && !entry.contains(" leaked") {
            entries.push(entry);
        }
    }
    entries
}

fn one_line(text: &str) -> String {
    catalog::value::shorten(text.split_whitespace().collect::<Vec<_>>().join(" "), 600)
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct TestResults {
    pub passed: usize,
    pub skipped: usize,
    /// A line for each test that failed.
    pub failures: Vec<String>,
}

/// Reads the JUnit XML of GUT or gdUnit4.
pub fn test_results(xml: &str) -> Result<TestResults> {
    static AT_LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\s*at line (\d+)").expect("valid"));
    let document = roxmltree::Document::parse(xml).map_err(|cause| error!(Internal, "the test report: {cause}"))?;
    let mut results = TestResults::default();
    for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let Some(failure) = case.children().find(|it| it.has_tag_name("failure") || it.has_tag_name("error")) else {
            let is_skipped = case.children().any(|it| it.has_tag_name("skipped"));
            *(if is_skipped { &mut results.skipped } else { &mut results.passed }) += 1;
            continue;
        };
        let text = failure.text().unwrap_or_default();
        // gdUnit4 gives the place as the message; GUT gives the script as the class, and the line in the text.
        let place = match failure.attribute("message").and_then(|message| message.split_once("res://")) {
            Some((_, place)) => place.to_owned(),
            None => {
                let class = case.attribute("classname").unwrap_or_default();
                let script = class.split_once(".gd.").map_or(class.to_owned(), |(script, _)| format!("{script}.gd"));
                AT_LINE.captures(text).map_or(script.clone(), |line| format!("{script}:{}", &line[1]))
            }
        };
        let name = case.attribute("name").unwrap_or_default();
        results.failures.push(format!("res://{place}: {name}: {}", one_line(&AT_LINE.replace(text, ""))));
    }
    Ok(results)
}

#[derive(Debug, PartialEq, Eq)]
pub struct CompilerMessage {
    pub is_error: bool,
    /// A file's full path, or the tool that speaks.
    pub origin: String,
    pub line: Option<usize>,
    pub text: String,
}

/// The distinct messages in the output of `dotnet build`, errors first.
pub fn compiler_messages(output: &str) -> Vec<CompilerMessage> {
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^\s*(.+?)(?:\((\d+)[\d,]*\))?\s?: (error|warning) ?:? ?(.*?)(?: \[[^\n]*proj[^\n]*\])?\r?$")
            .expect("valid")
    });
    let mut messages = Vec::new();
    for found in MESSAGE.captures_iter(output) {
        let line = found.get(2).and_then(|line| line.as_str().parse().ok());
        let message = CompilerMessage {
            is_error: &found[3] == "error",
            origin: found[1].into(),
            line,
            text: one_line(&found[4]),
        };
        if !messages.contains(&message) {
            messages.push(message);
        }
    }
    messages.sort_by_key(|message| !message.is_error);
    messages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn presets_are_read_with_their_options() {
        let text = "[preset.0]\r\nname=\"A \\\"b\\\"\"\r\nplatform=\"macOS\"\r\n[preset.0.options]\r\nnotarization/notarization=2\r\n\
                    [preset.1]\nname=\"Web\"\nexport_path=\"../a=b/index.html\"\n";
        let [mac, web] = &presets(text)[..] else { panic!("two presets") };
        assert_eq!((mac.name.as_str(), mac.notarizes), ("A \"b\"", true));
        assert_eq!((web.export_path.as_str(), web.notarizes), ("../a=b/index.html", false));
    }

    #[test]
    fn failures_have_places_with_either_runner() {
        let xml = r#"<testsuites><testsuite>
            <testcase name="ok"/><testcase name="later"><skipped/></testcase>
            <testcase name="test_a" classname="test/a.gd.Inner"><failure message="failed"><![CDATA[[1] is not [2]
                  at line 7]]></failure></testcase>
            <testcase name="test_b" classname="b"><error message="ERROR: res://test/b.gd:9">Too
                slow</error></testcase></testsuite></testsuites>"#;
        let failures =
            vec!["res://test/a.gd:7: test_a: [1] is not [2]".into(), "res://test/b.gd:9: test_b: Too slow".into()];
        assert_eq!(test_results(xml).unwrap(), TestResults { passed: 1, skipped: 1, failures });
    }

    #[test]
    fn compiler_messages_come_once() {
        let line = "C:\\my game (2)\\A.cs(3,17): warning CS0168: 'x' is unused [C:\\my game (2)\\G.csproj]\r\n";
        let found = compiler_messages(&format!("{line}CSC : error CS5001: No Main\n{line}    1 Warning(s)\n"));
        let found: Vec<_> = found.iter().map(|it| (it.origin.as_str(), it.line, it.text.as_str())).collect();
        assert_eq!(
            found,
            [("CSC", None, "CS5001: No Main"), ("C:\\my game (2)\\A.cs", Some(3), "CS0168: 'x' is unused")]
        );
    }

    #[test]
    fn engine_errors_keep_their_place_in_the_project() {
        let output = "SCRIPT ERROR: Parse Error: Oh.\n          at: GDScript::reload (res://a.gd:2)\nhello\n\
                      ERROR: Cannot export:\nNo template.\n\n   at: _fs_changed (editor/editor_node.cpp:1332)\n";
        assert_eq!(
            engine_errors(output),
            ["error: res://a.gd:2: Parse Error: Oh.", "error: Cannot export: No template."]
        );
    }
}
