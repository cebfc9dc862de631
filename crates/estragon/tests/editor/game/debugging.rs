//! Breakpoints are the gutter's, and a halted game is reported as halted.

use serde_json::{Value, json};

use super::{CREEPS, eval, game, has, refused, with_action};
use crate::harness::Editor;

#[test]
fn a_game_halts_is_examined_and_goes_on() {
    let editor = Editor::headless(CREEPS);
    let debug = |action: &str, arguments: Value| editor.call("debug", with_action(action, arguments));
    let halted = || {
        editor.wait_until("it halts", || debug("state", json!({})).starts_with("Halted"));
        debug("state", json!({}))
    };
    let set = debug("set", json!({"path": "main.gd", "method": "_ready"}));
    assert_eq!(set, "Breakpoint at res://main.gd:8: randomize()");
    has(&game(&editor, "run", json!({"frozen": true})), &["Halted at res://main.gd:8", "#0 res://main.gd:8 in _ready"]);
    debug("continue", json!({}));

    let condition =
        json!({"path": "player.gd", "line": 8, "condition": "step > 0 and position.x > 23", "node": "Player"});
    debug("set", condition);
    has(
        &game(&editor, "input", json!({"input": "move_right", "ticks": 5})),
        &[
            "Halted at res://player.gd:8: position.x += step * delta\n",
            "\"step\":120}\nself (Player) {\"drawn_jumps\":0,",
            "(halted in the debugger at tick 3)",
        ],
    );
    has(&refused(&editor, "input", json!({"input": "jump"})), &["halted at res://player.gd:8", "debug continue"]);
    has(&debug("evaluate", json!({"expr": "[step / 2, position.x, $Shape.name]"})), &["[60,24,\"Shape\"]"]);
    assert_eq!(eval(&editor, "score"), 0);
    debug("step", json!({}));
    has(&halted(), &["Halted at res://player.gd:9"]);
    debug("set", json!({"path": "player.gd", "line": 8, "node": "HUD"}));
    has(&debug("step", json!({"by": "frame"})), &["(frozen at tick 3)"]);
    assert_eq!(game(&editor, "step", json!({"ticks": 2})), "(frozen at tick 5)");

    let gutter = "EditorInterface.edit_script(load('res://main.gd'))
        await frames(2)
        var code: CodeEdit = EditorInterface.get_script_editor().get_current_editor().get_base_editor()
        var before := Array(code.get_breakpointed_lines())
        code.set_line_as_breakpoint(20, true)
        return before";
    assert_eq!(editor.person(gutter), json!([7]));
    assert_eq!(debug("clear", json!({})), "Removed 2 breakpoints. Breakpoints:\nres://main.gd:21 (the person's)");
    has(&game(&editor, "playtest", json!({"steps": [{"eval": "add(1)"}]})), &["PASSED"]);
    game(&editor, "eval", json!({"expr": "call_deferred('add', 3)"}));
    has(&game(&editor, "step", json!({"ticks": 3})), &["Halted at res://main.gd:21", "\"points\":3"]);
    has(&debug("remove", json!({"path": "main.gd", "line": 21})), &["No breakpoints"]);
    debug("continue", json!({}));
    game(&editor, "step", json!({"frozen": false}));
    debug("pause", json!({}));
    halted();

    game(&editor, "options", json!({"set": {"halt_on_error": true}}));
    game(&editor, "run", json!({"frozen": true}));
    game(&editor, "eval", json!({"expr": "call_deferred('fail')"}));
    has(&game(&editor, "step", json!({"ticks": 3})), &["Halted at res://main.gd:27", "error: res://main.gd:27"]);
}
