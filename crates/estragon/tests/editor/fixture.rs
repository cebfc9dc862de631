//! The harness itself: other tests are only as good as its checks.

use serde_json::json;

use crate::harness::{EMPTY_SCENE, Editor};

#[test]
fn the_person_sees_the_open_scene() {
    let editor = Editor::headless(EMPTY_SCENE);
    let seen = editor.person(
        "await frames(2)
        if root:
            return [root.name, root.get_child_count()]",
    );
    assert_eq!(seen, json!(["Main", 0]));
}

#[test]
#[should_panic = "ERROR: out of order"]
fn an_error_in_the_log_fails_the_test() {
    Editor::headless(EMPTY_SCENE).person("push_error('out of order')");
}

#[test]
fn keys_reach_a_window_that_had_lost_the_focus() {
    let editor = Editor::windowed(EMPTY_SCENE);
    editor.person("root.position.x = 7\nEditorInterface.mark_scene_as_unsaved()");
    editor.godot.unfocus();
    editor.xdotool(&["key", "ctrl+s"]);
    editor.wait_until("the scene is saved", || editor.read("main.tscn").contains("Vector2(7, 0)"));
}
