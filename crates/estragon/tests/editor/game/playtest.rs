//! A playtest is one call, tells the truth, and tells it twice alike.

use serde_json::{Value, json};

use super::{CREEPS, eval, game, has, refused, with_action};
use crate::harness::Editor;

fn play(editor: &Editor, steps: Value) -> String {
    game(editor, "playtest", json!({"steps": steps}))
}

#[test]
fn playtests_give_true_and_repeatable_verdicts() {
    let editor = Editor::headless(CREEPS);
    let steps = json!([
        {"watch": ["$Player", "$Player.position.x", "playing"]},
        {"click": "HUD/Name"}, {"text": "Zoë-1"}, {"expect": "$HUD/Name.text == \"Zoë-1\""},
        {"click": "HUD/Start"},
        {"input": "move_right", "ticks": 30}, {"input": "D", "ticks": 10}, {"input": "joy:left_x+", "ticks": 10},
        {"input": "jump"}, {"input": "Space"},
        {"expect": ["round(Player.position.x) == 120", "$Player.jumps == 2 and $Player.drawn_jumps == 2"]},
        {"set": "Player", "props": {"position:x": 0}}, {"input": "move_right", "until": "$Player.position.x > 9"},
        {"wait": "1s"}, {"eval": "[Luck.first, creeps]"}, {"capture": true}]);
    let verdict = play(&editor, steps.clone());
    has(
        &verdict,
        &[
            "PASSED: 4 checks held; 0 errors; res://main.tscn, 130 ticks\n",
            "\n13 ok until $Player.position.x > 9 ($Player.position.x is 10) at tick 69\n",
            "\nsignal $Player.jumped: 2 times, at tick 61 (1), 63 (2)\n",
            "min 0, max 120\nvalue playing: false at tick 0, true at tick 7\n> go\nNo picture",
        ],
    );
    assert_eq!(play(&editor, steps.clone()), verdict);
    assert_ne!(game(&editor, "playtest", json!({"steps": steps, "seed": 2})), verdict);

    let verdict = play(
        &editor,
        json!([{"expect": "score > 0 or $HUD/Score.text == \"7\""}, {"expect": "scor"},
        {"eval": "fail()"}, {"until": "playing", "ticks": 5}, {"wait": 1}]),
    );
    has(
        &verdict,
        &[
            "FAILED: 3 of 3 checks did not hold; 1 step not played; 1 error;",
            "(score is 0, $HUD/Score.text is \"0\") at tick 0",
            "did you mean \"score\"?",
            "4 FAIL until playing (playing is false): not within 5 ticks",
            "error: res://main.gd:27: ",
        ],
    );
    has(&editor.call("inspect", json!({"action": "log"})), &["[game] go", "[game] error: res://main.gd:27"]);
    has(&play(&editor, json!([{"input": "move_rihgt"}])), &["FAILED: step 1: ", "did you mean \"move_right\"?"]);
    has(
        &play(&editor, json!([{"eval": "get_tree().quit(3)"}, {"wait": 9}])),
        &["FAILED: step 2: the game quit", "code 3"],
    );
    has(&play(&editor, json!([{"eval": "crash()"}])), &["FAILED: step 1: the game crashed at res://main.gd:32"]);
    has(&refused(&editor, "playtest", json!({"steps": [{"wait": 1}, {"expct": "a"}]})), &["bad_request: step 2"]);

    editor.write("tests/starts.playtest.json", "\u{feff}{\"format\": 1,\r\n\"steps\": [{\"expect\": \"score == 0\"}]}");
    let in_ci = || {
        let arguments = with_action("playtest", json!({"path": "tests"})).to_string();
        let output = editor.command(crate::harness::program()).args(["call", "game", &arguments]).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(in_ci(), (Some(0), "PASSED: all 1 playtest\nok res://tests/starts.playtest.json\n".into()));
    editor.write("tests/deep/wins.playtest.json", r#"{"steps": [{"expect": "score == 1"}]}"#);
    editor.write("tests/torn.playtest.json", "{");
    let (code, text) = in_ci();
    assert_eq!(code, Some(1));
    has(&text, &["FAILED: 2 of 3 playtests", "(score is 0)", "torn.playtest.json: FAILED: bad_request"]);
}

#[test]
fn a_hang_is_located_while_other_calls_go_on() {
    let editor = Editor::headless(CREEPS);
    let hanging = with_action("playtest", json!({"steps": [{"eval": "spin()"}]}));
    let verdict = editor.client.send("tools/call", json!({"name": "game", "arguments": hanging}));

    editor.write("player.gd", "extends Area2D\nfunc _ready():\n\tvar = 1\n");
    editor.allow_log_error("Parse Error");
    editor.allow_log_error("player.gd");
    editor.write("lost.tscn", "[gd_scene format=3]\n[node name=\"A\" type=\"Node\" parent=\"B\"");
    editor.allow_log_error("lost.tscn");
    editor.allow_log_error("error != OK");
    has(&game(&editor, "run", json!({})), &["with errors", "error: res://player.gd:3: Parse Error"]);
    has(&refused(&editor, "run", json!({"scene": "lost.tscn"})), &["failed to start", "res://lost.tscn:2"]);
    has(&verdict.recv().unwrap().to_string(), &["FAILED: step 1: the game hangs at res://main.gd:", "in spin"]);
}

/// Add a coin scene with a script and a signal, place five, and show by a picture and the score that one was collected.
#[test]
fn the_coin_task_takes_two_calls() {
    let editor = Editor::windowed(CREEPS);
    let script = "extends Area2D\nsignal collected\nfunc _ready():\n\tarea_entered.connect(func(_by): collected.emit(); queue_free())\n";
    let mut ops = vec![
        json!({"op": "write", "path": "res://coin.gd", "text": script}),
        json!({"op": "add", "name": "Coin1", "type": "Area2D", "props": {"script": "res://coin.gd", "position": [100, 120]}, "children": [
            {"type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D", "radius": 8}}},
            {"type": "Polygon2D", "props": {"color": "yellow", "polygon": [-8, -8, 8, -8, 8, 8, -8, 8]}}]}),
        json!({"op": "pack", "node": "Coin1", "path": "res://coin.tscn"}),
    ];
    let place = |n: i32| json!({"op": "add", "name": format!("Coin{n}"), "instance": "res://coin.tscn", "props": {"position": [60 + 40 * n, 120]}});
    let connect = |n| json!({"op": "connect", "node": format!("Coin{n}"), "signal": "collected", "to": ".", "method": "add", "binds": [1]});
    ops.extend((2..=5).map(place).chain((1..=5).map(connect)));
    editor.edit(ops.into());
    let steps = json!([{"watch": "$Coin1.collected"}, {"capture": "before"}, {"input": "move_right", "until": "score > 0"},
        {"expect": "$HUD/Score.text == \"1\" and $Coin1 == null"}, {"capture": "after"}]);
    let (verdict, sheet) = editor.client.picture("game", with_action("playtest", json!({"steps": steps})));
    has(&verdict, &["PASSED: 2 checks held", "signal $Coin1.collected: 1 time", "Played as unsaved: res://main.tscn"]);
    let is_yellow = |pixel: &&image::Rgb<u8>| pixel.0[0] > 200 && pixel.0[1] > 200 && pixel.0[2] < 90;
    assert_eq!((sheet.pixels().filter(is_yellow).count() as f32 / 256.0).round(), 9.0, "five coins, then four");

    // The same editor serves for all else that needs pixels.
    game(&editor, "run", json!({"frozen": true}));
    let shot = || editor.client.picture("game", json!({"action": "capture", "format": "png"})).1;
    assert_eq!(shot().get_pixel(20, 120).0, [255, 0, 0]);
    eval(&editor, "get_window().set_mode(Window.MODE_MINIMIZED)");
    game(&editor, "input", json!({"input": "move_right", "ticks": 20}));
    assert_eq!(shot().get_pixel(60, 120).0, [255, 0, 0]);
    game(&editor, "input", json!({"click": "HUD/Start"}));
    assert_eq!(eval(&editor, "playing"), true);
    has(&game(&editor, "pick", json!({"point": [140, 120]})), &["Coin2/Polygon2D (Polygon2D)\n", "Selected Coin2"]);
    game(&editor, "menu", json!({"set": {"camera": "2d"}}));
    let centre = "var view := EditorInterface.get_editor_viewport_2d()
        return str((view.global_canvas_transform.affine_inverse() * (Vector2(view.size) / 2)).round())";
    assert_eq!(
        eval(&editor, "str(get_viewport().get_camera_2d().get_screen_center_position().round())"),
        editor.person(centre)
    );
    game(&editor, "menu", json!({"set": {"camera": "game"}}));
    assert_eq!(shot().get_pixel(60, 120).0, [255, 0, 0]);
}
