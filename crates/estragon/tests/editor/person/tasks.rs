//! An open task holds off other writers.

use serde_json::json;

use super::{SCENE, adding, assert_has};
use crate::harness::Editor;

#[test]
fn a_task_holds_off_other_writers_until_it_ends_or_lapses() {
    let editor = Editor::headless(&[("main.tscn", SCENE)]);
    let in_task = |name: &str| {
        let mut batch = adding(name);
        batch["task"] = "Level".into();
        batch
    };
    let call_as = |client: &str, batch: serde_json::Value| {
        editor.estragon(&["call", "--client", client, "edit", &batch.to_string()])
    };

    // Both give their name as "test".
    let other = editor.client(&["--no-launch"]);
    editor.call("edit", in_task("A"));
    let refusal = other.fails("edit", adding("Intruder"));
    assert_has(&refusal, "editor_busy: another client, test, is in the middle of the task \"Level\"");
    assert_has(&other.call("inspect", json!({"action": "tree"})), "Mark");
    assert_has(&editor.call("edit", in_task("B")), "within the task's step");
    editor.call("editor", json!({"action": "save"}));
    other.call("edit", adding("C"));

    // Each of these is a new process.
    call_as("one", in_task("D")).unwrap();
    assert_has(&call_as("two", adding("Intruder")).unwrap_err(), "another client, one,");
    assert_has(&call_as("one", in_task("E")).unwrap(), "within the task's step");
    call_as("one", adding("F")).unwrap();
    call_as("two", adding("G")).unwrap();

    editor.person("OS.set_environment('ESTRAGON_TASK_SECONDS', '1')");
    editor.call("edit", in_task("H"));
    other.call("edit", adding("I"));
    assert_eq!(editor.person("return ''.join(root.get_children().map(func(it): return it.name))"), "MarkABCDEFGHI");
}
