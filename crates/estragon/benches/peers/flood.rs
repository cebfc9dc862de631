//! How long the person's input waits while a client floods the editor with batches.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::Editor;
use crate::report::{Goal, Report};
use crate::subject::SCENE;

const SECONDS: u64 = 8;

/// The editor takes input once a frame, so an event waits at most for one frame. Its draw is left out.
const STOPWATCH: &str = "
    var watch := {'frame': Time.get_ticks_usec(), 'draw': 0, 'drawn': 0, 'waits': []}
    plugin.set_meta('watch', watch)
    plugin.set_meta('keep', self)
    RenderingServer.frame_pre_draw.connect(func(): watch.draw = Time.get_ticks_usec())
    RenderingServer.frame_post_draw.connect(func(): watch.drawn += Time.get_ticks_usec() - watch.draw)
    plugin.get_tree().process_frame.connect(func():
        var now := Time.get_ticks_usec()
        watch.waits.append((now - watch.frame - watch.drawn) / 1000.0)
        watch.frame = now
        watch.drawn = 0)";

pub fn measure(report: &mut Report) {
    let editor = Editor::windowed(&[("main.tscn", SCENE)]);
    let hundred = |op: &dyn Fn(usize) -> Value| Value::from_iter((0..100).map(op));
    let add = hundred(&|n| json!({"op": "add", "name": format!("N{n}"), "type": "Node2D"}));
    let remove = hundred(&|n| json!({"op": "remove", "node": format!("N{n}")}));
    let set = |y| hundred(&|n| json!({"op": "set", "node": "Mark", "props": {"position": [n, y]}}));
    editor.person(STOPWATCH);
    editor.xdotool(&["mousemove", "600", "300"]);
    for (what, batches) in [("no", vec![]), ("set", vec![set(1), set(2)]), ("add and remove", vec![add, remove])] {
        let mut waits = flood(&editor, &batches);
        waits.sort_by(f64::total_cmp);
        let row = |which| format!("Input's {which} wait, flood of {what} ops");
        report.add(&row("median"), "ms", waits[waits.len() / 2], None, Goal::None);
        report.add(&row("longest"), "ms", waits[waits.len() - 1], None, Goal::Under(50.0));
    }
}

/// The waits while the mouse moves and `batches` are sent again and again.
fn flood(editor: &Editor, batches: &[Value]) -> Vec<f64> {
    editor.person("await frames(10)\nplugin.get_meta('watch').waits.clear()");
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !batches.is_empty() && !is_over.load(Ordering::Relaxed) {
                batches.iter().for_each(|ops| drop(editor.edit(ops.clone())));
            }
        });
        let (began, wiggle) = (Instant::now(), "mousemove 600 300 sleep 0.02 mousemove 610 300 sleep 0.02 ".repeat(25));
        while began.elapsed() < Duration::from_secs(SECONDS) {
            editor.godot.display().xdotool(&wiggle.split_whitespace().collect::<Vec<_>>());
        }
        is_over.store(true, Ordering::Relaxed);
    });
    serde_json::from_value(editor.person("return plugin.get_meta('watch').waits")).unwrap()
}
