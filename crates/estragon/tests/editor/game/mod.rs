//! The `game` and `debug` tools.

mod creeps;
mod debugging;
mod live_link;
mod playtest;
mod running;

use serde_json::{Value, json};

pub use self::creeps::CREEPS;
use crate::harness::Editor;

fn with_action(action: &str, mut arguments: Value) -> Value {
    arguments["action"] = action.into();
    arguments
}

#[track_caller]
fn game(editor: &Editor, action: &str, arguments: Value) -> String {
    editor.call("game", with_action(action, arguments))
}

#[track_caller]
fn refused(editor: &Editor, action: &str, arguments: Value) -> String {
    editor.fails("game", with_action(action, arguments))
}

#[track_caller]
fn eval(editor: &Editor, expression: &str) -> Value {
    serde_json::from_str(game(editor, "eval", json!({"expr": expression})).lines().next().unwrap()).unwrap()
}

#[track_caller]
fn has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
