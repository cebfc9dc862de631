//! The built-in assistant's own share of the waiting, with a model that answers at once.

use serde_json::json;

use crate::harness::model::{StandIn, Step, Wire};
use crate::harness::{EMPTY_SCENE, Editor};
use crate::report::{Goal, Report, median, milliseconds};

pub fn measure(report: &mut Report) {
    let (editor, model) = (Editor::headless(EMPTY_SCENE), StandIn::start(Wire::OpenAi));
    let mut acp = editor.acp(&model.flags());
    let (mut first_words, mut stops) = (Vec::new(), Vec::new());
    for _ in 0..21 {
        model.script([Step::say("Hello").hang()]);
        let mut turn = 0;
        first_words.push(milliseconds(|| {
            turn = acp.begin("hello");
            acp.wait_for(|message| message["params"]["update"]["content"]["text"] == "Hello");
        }));
        stops.push(milliseconds(|| {
            acp.stop();
            acp.end(turn);
        }));
    }
    report.add(
        "Assistant: prompt to first word, with the editor's context",
        "ms",
        median(first_words),
        None,
        Goal::None,
    );
    report.add(
        "Assistant: Stop, the slowest of 21",
        "ms",
        stops.into_iter().fold(0.0, f64::max),
        None,
        Goal::Under(200.0),
    );

    acp.new_session();
    for _ in 0..250 {
        model.script([Step::say(&"A-long-sentence-about-the-game. ".repeat(10))]);
        acp.prompt("Tell me more");
    }
    let load = median((0..11).map(|_| {
        let mut restarted = editor.acp(&[]);
        milliseconds(|| drop(restarted.request("session/load", json!({"sessionId": acp.session, "mcpServers": []}))))
    }));
    report.add("Assistant: replaying 500 messages", "ms", load, None, Goal::Under(300.0));
}
