//! Who makes a call, and on what terms.

use catalog::tools::editor::Editor;
use catalog::{Action, Effect, Result, bail};
use serde_json::Value;

#[derive(Clone, Copy)]
pub struct Caller<'a> {
    /// The name that it gave itself.
    pub name: &'a str,
    /// It may only read, whatever the project allows.
    pub read_only: bool,
    /// With no editor and launching off, its files are still written, and its other edits kept as pending.
    pub works_alone: bool,
    pub marks: Option<Marks<'a>>,
    /// Once this holds, a call that has changed nothing yet is given up.
    pub is_stopped: &'a (dyn Fn() -> bool + Sync),
    /// Puts a question to the person. Without it, the editor's dialog does.
    pub confirm: Option<&'a dyn Fn(&str) -> bool>,
}

/// What a batch carries in place of its own `task` and `key`.
#[derive(Clone, Copy)]
pub struct Marks<'a> {
    pub task: &'a str,
    pub key: &'a str,
}

impl<'a> Caller<'a> {
    pub fn named(name: &'a str) -> Self {
        Self { name, read_only: false, works_alone: false, marks: None, is_stopped: &|| false, confirm: None }
    }

    pub(crate) fn admit(&self, action: &Action) -> Result<()> {
        self.go_on()?;
        let settles =
            matches!(action, Action::Editor(Editor::Open(open)) if open.keep.is_some() || open.recover.is_some());
        if self.read_only && (action.effect() != Effect::Read || settles) {
            bail!(Forbidden, "Ask mode can only read; explain the change, or ask the person to switch to Agent mode");
        }
        Ok(())
    }

    pub(crate) fn go_on(&self) -> Result<()> {
        if (self.is_stopped)() { Err(catalog::wire::stopped()) } else { Ok(()) }
    }
}

/// One line that tells a person what a call is about, such as `file read res://player.gd`.
pub fn title(tool: &str, arguments: &Value) -> String {
    let word = |key: &str| arguments[key].as_str().filter(|text| !text.trim().is_empty());
    let title = match (word("caption"), arguments["ops"].as_array()) {
        (Some(caption), _) => caption.to_owned(),
        (None, Some(ops)) => {
            let describe = |op: &Value| {
                let subject = ["name", "node", "path"].iter().find_map(|key| op[key].as_str());
                op["op"].as_str().into_iter().chain(subject).collect::<Vec<_>>().join(" ")
            };
            format!("{tool}: {}", catalog::list_some(ops.iter().map(describe), 3))
        }
        (None, None) => {
            let subject = ["path", "node", "query", "name", "scene"].into_iter().find_map(word);
            [Some(tool), word("action"), subject, word("tool")].into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
    };
    catalog::value::shorten(title.split_whitespace().collect::<Vec<_>>().join(" "), 120)
}
