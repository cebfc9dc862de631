//! The round trip of one small call through MCP.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::harness::{Godot, Project};
use crate::report::{Goal, Report, median, milliseconds};
use crate::subject::{SUBJECTS, unfocused};

pub fn measure(report: &mut Report) {
    in_editor(report, "headless", Godot::headless, Goal::TimesLess(10.0));
    in_editor(report, "unfocused", unfocused, Goal::TimesLess(100.0));
}

fn in_editor(report: &mut Report, kind: &str, start: fn(&Project) -> Godot, goal: Goal) {
    let figures = SUBJECTS.map(|subject| {
        let editor = subject.open(start);
        sleep(Duration::from_secs(1));
        let mut x = 0;
        let mut set = || {
            x += 1;
            subject.set(&editor, x);
        };
        let read = || subject.read(&editor);
        let figures = [sample(false, read), sample(false, &mut set), sample(true, read), sample(true, &mut set)];
        assert_eq!(editor.person("return int(root.get_node('Mark').position.x)"), x);
        figures
    });
    let rows = [("Read", goal), ("Set", goal), ("Read after a pause", Goal::None), ("Set after a pause", Goal::None)];
    for (row, (what, goal)) in rows.into_iter().enumerate() {
        report.compare(&format!("{what}, {kind}"), "ms", figures.map(|figures| figures[row]), goal);
    }
}

/// A model's calls come after pauses. These vary, so that they meet every phase of the editor's frame, and
/// are long enough for a window to redraw in.
fn sample(pauses: bool, mut call: impl FnMut()) -> f64 {
    let (began, seconds, most) = (Instant::now(), if pauses { 8 } else { 3 }, 2000);
    median((0..most).take_while(|_| began.elapsed().as_secs() < seconds).map(|n| {
        if pauses {
            sleep(Duration::from_millis(200 + n * 37 % 100));
        }
        milliseconds(&mut call)
    }))
}
