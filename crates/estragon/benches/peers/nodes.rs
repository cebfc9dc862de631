//! Many nodes at once.

use std::thread::sleep;
use std::time::Duration;

use crate::harness::Godot;
use crate::report::{Goal, Report, median, milliseconds};
use crate::subject::SUBJECTS;

pub fn measure(report: &mut Report) {
    for (amount, rounds, goal) in [(1000, 9, Goal::TimesLess(2.0)), (10_000, 3, Goal::None)] {
        let figures = SUBJECTS.map(|subject| {
            let editor = subject.open(Godot::headless);
            // The editor reacts to new nodes in the frame that follows. Either server may answer a call before
            // that, so the wait is for the editor itself.
            let settled = || editor.person("await frames()\nreturn root.get_child_count()");
            median((0..rounds).map(|_| {
                assert_eq!(settled(), 1);
                sleep(Duration::from_millis(600));
                let time = milliseconds(|| {
                    subject.add_nodes(&editor, amount);
                    assert_eq!(settled(), amount + 1);
                });
                subject.remove_nodes(&editor);
                time
            }))
        });
        report.compare(&format!("{amount} nodes, until the editor has caught up"), "ms", figures, goal);
    }
}
