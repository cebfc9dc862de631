//! Edits and their undo reach the running game, and leave the rest of its state.

use serde_json::json;

use super::{CREEPS, eval, game, has};
use crate::harness::Editor;

const REACHED: &[&str] = &["The running game has it too."];

#[test]
fn edits_and_their_undo_reach_the_game() {
    let editor = Editor::headless(CREEPS);
    game(&editor, "run", json!({"frozen": true}));
    game(&editor, "input", json!({"input": "move_right", "ticks": 10}));
    let children = "[get_children(), $Player.get_children(), $Player.position.x, $Player.speed]";
    let before = eval(&editor, children);
    has(&editor.edit(json!([
        {"op": "set", "node": "Player", "props": {"speed": 60}},
        {"op": "set", "node": "Player/Shape", "props": {"shape:radius": 3}},
        {"op": "add", "name": "Bell", "type": "Timer", "props": {"autostart": true, "wait_time": 0.05, "one_shot": true}, "groups": ["loud"]},
        {"op": "connect", "node": "Bell", "signal": "timeout", "to": ".", "method": "add", "binds": [5]},
        {"op": "add", "name": "Box", "type": "Node2D"},
        {"op": "move", "node": "Player/Body", "parent": "Box"},
        {"op": "rename", "node": "HUD", "name": "Screen"},
        {"op": "remove", "node": "Screen/Name"},
        {"op": "patch", "path": "main.gd", "old": "$HUD/Score.text = str(score)", "new": "score *= 2"},
        {"op": "resource", "path": "tint.tres", "props": {"interpolation_mode": 1}},
        {"op": "input", "name": "duck", "events": ["S"]},
    ])), REACHED);
    game(&editor, "input", json!({"input": ["move_right", "duck"], "ticks": 10}));
    let now = "[$Player.position.x, $Player/Shape.shape.radius, score, $Box/Body, $Screen/Name, tint.interpolation_mode, $Bell.is_in_group('loud')]";
    assert_eq!(eval(&editor, now), json!([50, 3, 10, "$Box/Body", null, 1, true]));

    has(&editor.call("editor", json!({"action": "undo"})), REACHED);
    game(&editor, "set", json!({"node": "Player", "props": {"position:x": 40}}));
    assert_eq!(eval(&editor, children), before);
    assert_eq!(
        eval(&editor, "[add(1), score, $HUD/Name, tint.interpolation_mode]"),
        json!([[0, 0], 11, "$HUD/Name", 0])
    );

    editor.edit(json!({"op": "set", "node": "Player", "props": {"speed": 9}}));
    game(&editor, "eval", json!({"expr": "get_tree().reload_current_scene()"}));
    game(&editor, "step", json!({"ticks": 2}));
    assert_eq!(eval(&editor, "[score, $Player.speed]"), json!([0, 9]));
    let setting = json!({"op": "setting", "name": "display/window/size/viewport_width", "value": 500});
    has(&editor.edit(setting), &["Not all of it reached the running game", "viewport_width"]);
    game(&editor, "options", json!({"set": {"live_link": false}}));
    has(&editor.edit(json!({"op": "set", "node": "Player", "props": {"speed": 1}})), &["the live link is off"]);
    assert_eq!(eval(&editor, "$Player.speed"), 9);
}
