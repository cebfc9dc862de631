//! What the Chat tab costs the editor.

use std::time::Duration;

use crate::harness::chat::{Chat, store_conversation};
use crate::harness::model::{StandIn, Step, Wire};
use crate::harness::{EMPTY_SCENE, Project};
use crate::report::{Goal, Report, median};

const REPLY: &str = "The **player** moves in `_physics_process`, where each tick is as long as the last, so that a jump \
is the same on every machine.\n\n- Read the input\n- Move the body\n\n```gdscript\nfunc _physics_process(_delta: float) -> void:\n\
\tvelocity.x = Input.get_axis(\"left\", \"right\") * 200.0\n\tmove_and_slide()\n```\n\n";

pub fn measure(report: &mut Report) {
    let (project, model) = (Project::new(EMPTY_SCENE), StandIn::start(Wire::OpenAi));
    store_conversation(&project, &model, 500, REPLY);
    let chat = Chat::open(project);
    stop_rendering(&chat);

    let opening = (0..5).map(|_| {
        chat.press("New");
        chat.until_idle();
        chat.press("History");
        chat.select("Question 0");
        let took = chat.run(&[
            "var rows := page.find_child('Rows', true, false)",
            "var resume: Button = seen.call('Resume')",
            "var began := Time.get_ticks_usec()",
            "resume.pressed.emit()",
            "while rows.get_child_count() == 0: await frames()",
            "await frames(2)",
            "return (Time.get_ticks_usec() - began) / 1000.0",
        ]);
        chat.until_shown("Answer 249.");
        took.as_f64().unwrap()
    });
    report.add("Open a conversation of 500 messages", "ms", median(opening), None, Goal::Under(300.0));

    let idle = per_frame(&chat);
    model.script([Step::say(&REPLY.repeat(40)).paced(Duration::from_millis(10))]);
    chat.send("go on");
    chat.until("seen.call('Phase').text.begins_with('Responding')");
    let streaming = per_frame(&chat);
    assert_eq!(chat.ask("seen.call('Stop') != null"), true, "the reply outlasts the measurement");
    report.add("Added to a frame by 100 words a second in the chat", "ms", streaming - idle, None, Goal::Under(2.0));
}

/// Layout, text shaping and the controls' drawing still run. Software rendering would drown them.
/// The next call that reaches the editor starts it again.
fn stop_rendering(chat: &Chat) {
    chat.person("await frames(10)\nRenderingServer.render_loop_enabled = false");
}

/// The main thread's CPU time for each frame, in milliseconds, over some seconds.
fn per_frame(chat: &Chat) -> f64 {
    let sample = || {
        let frames = chat.person("return Engine.get_process_frames()").as_f64().unwrap();
        let statistics = std::fs::read_to_string(format!("/proc/{}/schedstat", chat.godot.pid())).unwrap();
        (statistics.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e6, frames)
    };
    stop_rendering(chat);
    let before = sample();
    std::thread::sleep(Duration::from_secs(6));
    let after = sample();
    assert_eq!(chat.person("return RenderingServer.render_loop_enabled"), false);
    eprintln!("{:.0} ms of CPU in {} frames", after.0 - before.0, after.1 - before.1);
    (after.0 - before.0) / (after.1 - before.1)
}
