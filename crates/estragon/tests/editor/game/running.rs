//! A game that runs on: reading and driving it, and what it leaves untouched.

use serde_json::json;

use super::{CREEPS, eval, game, has, refused};
use crate::harness::Editor;

#[test]
fn a_run_is_read_driven_and_stopped() {
    let editor = Editor::headless(CREEPS);
    has(&refused(&editor, "tree", json!({})), &["not_found: no game is running"]);
    let started = game(&editor, "run", json!({"frozen": true, "args": ["--level", "a b"]}));
    assert_eq!(started, "Started res://main.tscn headless, and ran its first frame.\n(frozen at tick 0)");
    editor.person("await frames(30)");
    assert_eq!(
        eval(&editor, "[Engine.get_physics_frames(), OS.get_cmdline_user_args(), get_viewport_rect().size]"),
        json!([1, ["--level", "a b"], [320, 240]])
    );
    has(&editor.call("inspect", json!({"action": "status"})), &["Game: res://main.tscn, frozen at tick 0"]);
    has(
        &game(&editor, "tree", json!({})),
        &["Luck (Node) res://luck.gd\nMain (Node2D) res://main.gd\n Player (Area2D)"],
    );

    assert_eq!(game(&editor, "input", json!({"input": "D", "ticks": 30})), "(frozen at tick 31)");
    has(&game(&editor, "get", json!({"node": "Player"})), &["\"jumps\":0", "\"position\":[80,120]"]);
    game(&editor, "input", json!({"input": "move_right", "pressed": true, "strength": 0.5}));
    has(&game(&editor, "step", json!({"until": "$Player.position.x >= 90"})), &["is 90) at tick 41"]);
    game(&editor, "input", json!({"input": "move_right", "pressed": false}));
    assert_eq!(game(&editor, "step", json!({"ticks": 8})), "(frozen at tick 50)");
    let set = game(
        &editor,
        "set",
        json!({"node": "Player/Shape", "props": {"shape:radius": "3", "position:y": 4, "modulate": "red"}}),
    );
    has(&set, &[r##"{"shape:radius":3,"position:y":4,"modulate":"#ff0000"}"##]);
    has(&refused(&editor, "set", json!({"props": {"score": 5, "positon": [1, 1]}})), &["did you mean \"position\"?"]);
    has(&game(&editor, "call", json!({"method": "add", "args": [2, [3, 4]]})), &["[6,8]"]);
    has(&refused(&editor, "call", json!({"method": "add"})), &["bad_request: add(points, at)"]);
    assert_eq!(
        eval(&editor, "[score, HUD/Score.text, $Player, Luck, Vector2.UP * 1e-1 * 10, {&\"a\": $Gone}]"),
        json!([2, "2", "$Player", "$/root/Luck", [0, -1], {"a": null}])
    );
    has(&refused(&editor, "eval", json!({"expr": "$Plaeyr.position"})), &["did you mean \"Player\"?"]);
    has(&refused(&editor, "capture", json!({})), &["no_display"]);
    has(&game(&editor, "pick", json!({"point": [90, 120]})), &["Player/Body (Polygon2D)", "Selected Player/Body"]);
    assert_eq!(editor.person("return EditorInterface.get_selection().get_selected_nodes()[0].name"), "Body");

    game(&editor, "eval", json!({"expr": "$HUD/Name.set_position($HUD/Start.position)"}));
    has(&refused(&editor, "input", json!({"click": "HUD/Start"})), &["HUD/Name covers HUD/Start"]);
    has(&game(&editor, "menu", json!({})), &["\"time_scale\":1", "\"nodes\":", "Commands: [.:win]"]);
    has(
        &game(&editor, "menu", json!({"set": {"time_scale": 0.5, "collisions": true}, "run": "win"})),
        &["\"collisions\":true"],
    );
    game(&editor, "input", json!({"input": "move_right", "ticks": 10}));
    assert_eq!(eval(&editor, "[score, $Player.position.x]"), json!([99, 100]));
    has(&game(&editor, "step", json!({"frozen": false})), &["(running at tick"]);
    editor.wait_until("it runs on", || eval(&editor, "Engine.get_physics_frames() > 70") == true);
    has(&game(&editor, "stop", json!({})), &["Stopped res://main.tscn"]);
    has(&refused(&editor, "eval", json!({"expr": "1"})), &["the game was stopped"]);
}

#[test]
fn unsaved_work_is_played_and_nothing_of_the_persons_is_touched() {
    let editor = Editor::headless(CREEPS);
    editor.edit(json!([{"op": "set", "node": "Player", "props": {"speed": 7}}]));
    editor.person(
        "FileAccess.open('user://save.txt', FileAccess.WRITE).store_string('theirs')
        root.tint.set('interpolation_mode', 1)
        EditorInterface.edit_script(load('res://luck.gd'))
        await frames(2)
        var code: CodeEdit = EditorInterface.get_script_editor().get_current_editor().get_base_editor()
        code.insert_text('var typed := true\\n', 1, 0)",
    );
    let files = editor.files();
    has(&game(&editor, "run", json!({})), &["Played as unsaved: res://luck.gd, res://main.tscn, res://tint.tres"]);
    let played = "[$Player.speed, tint.interpolation_mode, Luck.typed, scene_file_path, tint.resource_path, stored()]";
    assert_eq!(eval(&editor, played), json!([7, 1, true, "res://main.tscn", "res://tint.tres", "theirs"]));
    assert_eq!(eval(&editor, "[store('ours'), stored()][1]"), "ours");
    assert_eq!(editor.person("return FileAccess.get_file_as_string('user://save.txt')"), "theirs");
    assert_eq!(editor.files(), files);
    assert_eq!(editor.person("return EditorInterface.is_object_edited(root.tint)"), true);
    has(&editor.call("inspect", json!({"action": "status"})), &["Unsaved: res://main.tscn, res://luck.gd"]);

    has(&refused(&editor, "options", json!({"set": {"user_data": "mine"}})), &["bad_request: user_data"]);
    game(&editor, "options", json!({"set": {"user_data": "empty", "size": [100, 80], "max_fps": 30}}));
    game(&editor, "run", json!({}));
    assert_eq!(eval(&editor, "[stored(), get_window().size, Engine.max_fps]"), json!(["", [100, 80], 30]));

    // Godot's play button saves first, with a thumbnail that a headless editor cannot draw.
    editor.allow_log_error("Parameter \"t\" is null");
    editor.person(
        "ProjectSettings.set_setting('editor/run/main_run_args', '--headless')
        await frames(5)
        EditorInterface.play_main_scene()",
    );
    let is_theirs =
        || editor.try_call("game", json!({"action": "tree"})).is_ok_and(|it| it.contains("the person's game, running"));
    editor.wait_until("the person's game answers", is_theirs);
    assert_eq!(eval(&editor, "stored()"), "theirs");
    for action in ["stop", "run", "step"] {
        has(&refused(&editor, action, json!({})), &["user_busy"]);
    }
    has(&game(&editor, "playtest", json!({"steps": [{"wait": 1}]})), &["PASSED"]);
    assert!(is_theirs());
    editor.person("EditorInterface.stop_playing_scene()");
    editor.wait_until("it has ended", || !is_theirs());
    game(&editor, "run", json!({}));
}
