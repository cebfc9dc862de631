//! The other ways in, and the memory.

use serde_json::json;

use crate::harness::{EMPTY_SCENE, Editor, http};
use crate::report::{Goal, Report, median, milliseconds};

pub fn measure(report: &mut Report) {
    let editor = Editor::headless(EMPTY_SCENE);
    let server = http::start(&editor, 0).unwrap();
    let mut add = |what: &str, times: usize, work: &dyn Fn()| {
        report.add(what, "ms", median((0..times).map(|_| milliseconds(work))), None, Goal::None);
    };
    add("HTTP server, from spawn to listening", 11, &|| drop(http::start(&editor, 0).unwrap()));
    add("Read over HTTP, a new connection each", 500, &|| {
        assert!(http::call(&server.endpoint, "inspect", json!({"action": "tree"})).contains("Main"));
    });
    add("Read that names its editor", 500, &|| {
        editor.call("inspect", json!({"action": "tree", "editor": editor.godot.pid()}));
    });
    add("Append to a note", 100, &|| {
        editor.call("memory", json!({"action": "write", "text": "A decision.", "append": true}));
    });
}
