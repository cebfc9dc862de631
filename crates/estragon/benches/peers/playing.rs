//! From pressing play to the game's first answer, and a minute of play without a window.

use serde_json::json;

use crate::harness::{Editor, Godot};
use crate::report::{Goal, Report, median, milliseconds};
use crate::subject::{SUBJECTS, Subject};

#[path = "../../tests/editor/game/creeps.rs"]
mod creeps;

const RUNS: usize = 5;

pub fn measure(report: &mut Report) {
    let figures = SUBJECTS.map(|subject| {
        let editor = subject.open(Godot::windowed);
        let (tool, ask) = match subject {
            Subject::Estragon => ("game", ("game", json!({"action": "eval", "expr": "6 * 7"}))),
            Subject::Peer => ("godot_editor_edit", ("godot_exec", json!({"action": "run", "source": "return 6 * 7"}))),
        };
        median((0..RUNS).map(|_| {
            let took = milliseconds(|| {
                editor.call(tool, json!({"action": "run"}));
                editor.wait_until("the game answers", || {
                    editor.try_call(ask.0, ask.1.clone()).is_ok_and(|it| it.contains("42"))
                });
            });
            editor.call(tool, json!({"action": "stop"}));
            editor.person("await frames(20)");
            took
        }))
    });
    report.compare("Play to first answer", "ms", figures, Goal::TimesLess(1.0));

    let editor = Editor::headless(creeps::CREEPS);
    let steps =
        json!([{"click": "HUD/Start"}, {"input": "move_right", "seconds": 60}, {"expect": "creeps.size() == 120"}]);
    let play = || assert!(editor.call("game", json!({"action": "playtest", "steps": steps})).starts_with("PASSED"));
    let took = median((0..RUNS).map(|_| milliseconds(play)));
    report.add("60 s playtested headless, start included", "ms", took, None, Goal::Under(1500.0));
}
