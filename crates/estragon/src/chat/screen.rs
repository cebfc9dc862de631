//! What the agent sends, as text: the reply on standard output, and everything else on standard error.

use std::io::{self, IsTerminal, Write};

use serde_json::Value;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Line {
    #[default]
    Ended,
    Reply,
    Thought,
}

#[derive(Default)]
pub struct Screen {
    line: Line,
    usage: Option<Value>,
}

impl Screen {
    pub fn show(&mut self, message: &Value) {
        let (params, update) = (&message["params"], &message["params"]["update"]);
        let text = |place: &str| update.pointer(place).and_then(Value::as_str).unwrap_or_default();
        match text("/sessionUpdate") {
            "agent_message_chunk" if !text("/_meta/estragon/notice").is_empty() => {
                self.aside(text("/content/text").trim())
            }
            "agent_message_chunk" => self.write(Line::Reply, text("/content/text")),
            "agent_thought_chunk" => self.write(Line::Thought, text("/content/text")),
            "user_message_chunk" => self.aside(&format!("> {}{}", text("/content/text"), text("/content/uri"))),
            "tool_call" => self.aside(&format!("· {}", text("/title"))),
            "tool_call_update" => {
                if update["status"] == "failed" {
                    self.aside(&format!("  {}", text("/content/0/content/text").lines().next().unwrap_or_default()));
                }
                for file in update["_meta"]["estragon"]["files"].as_array().into_iter().flatten() {
                    self.aside(&format!("  {} {}", word(file, "change"), word(file, "path")));
                }
                if update["_meta"]["estragon"]["pending"] == true {
                    self.aside("  pending: type /run once the editor is open");
                }
            }
            "usage_update" => self.usage = Some(update["_meta"]["estragon"].clone()),
            _ if params["phase"] == "waiting" => self.aside(word(params, "detail")),
            _ => {}
        }
    }

    pub fn end_turn(&mut self) {
        self.end_line();
        if let Some(usage) = self.usage.take() {
            let [input, cached, output] = ["inputTokens", "cachedTokens", "outputTokens"].map(|key| &usage[key]);
            self.aside(&format!("Tokens so far: {input} in ({cached} cached), {output} out"));
        }
    }

    /// A line of a command's result.
    pub fn say(&mut self, text: &str) {
        self.end_line();
        self.write(Line::Reply, &format!("{text}\n"));
    }

    pub fn aside(&mut self, text: &str) {
        self.end_line();
        self.write(Line::Thought, &format!("{text}\n"));
    }

    pub fn question(&mut self, text: &str) {
        self.end_line();
        eprintln!("\n{}\n", printable(text));
    }

    fn end_line(&mut self) {
        if self.line != Line::Ended {
            self.write(self.line, "\n");
        }
    }

    fn write(&mut self, kind: Line, text: &str) {
        if self.line != kind {
            self.end_line();
        }
        let text = printable(text);
        let _ = match kind {
            Line::Reply => io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()),
            _ if io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none() => {
                write!(io::stderr(), "\x1b[2m{text}\x1b[0m")
            }
            _ => io::stderr().write_all(text.as_bytes()),
        };
        self.line = if text.ends_with('\n') { Line::Ended } else { kind };
    }
}

/// A model's or a file's text must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}")
}

pub fn word<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default()
}
