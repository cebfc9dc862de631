//! The end of a turn, with the button that reverts it.

use std::time::Duration;

use catalog::{count, list_some};
use chat::transcript::Severity;
use godot::classes::{Button, HBoxContainer, Label, MarginContainer, VBoxContainer};
use godot::prelude::*;

use super::{Panel, does, later, look};
use crate::dock::widgets::{add, button, paragraph};
use crate::serve::tasks;
use crate::turns;
use crate::turns::revert::{self, Outcome};

pub struct Footer {
    task: String,
    took: Option<Duration>,
    holder: Gd<MarginContainer>,
    summary: Gd<Label>,
    revert: Gd<Button>,
    report: Gd<Label>,
    rest: Gd<Button>,
    revision: Option<u64>,
}

impl Footer {
    pub fn new(holder: &Gd<MarginContainer>, task: &str, took: Option<Duration>) -> Self {
        let column = add(holder, VBoxContainer::new_alloc());
        let row = add(&column, HBoxContainer::new_alloc());
        let toggles = |is_partial: bool| {
            let task = task.to_owned();
            does(move |panel| toggle(panel, task.clone(), is_partial))
        };
        let summary = add(&row, look::small(look::line("Summary")));
        let revert = add(&row, look::slim("UndoRedo", "", "", toggles(false)));
        let mut report = add(&column, look::small(paragraph("")));
        let mut rest = add(&column, button("", "", toggles(true)));
        report.hide();
        rest.hide();
        Self { task: task.into(), took, holder: holder.clone(), summary, revert, report, rest, revision: None }
    }

    pub fn show(&mut self, is_idle: bool) {
        self.revert.set_disabled(!is_idle);
        self.rest.set_disabled(!is_idle);
        if self.revision.replace(turns::revision()) == self.revision {
            return;
        }
        let turn = turns::load(&self.task).unwrap_or_default();
        let files = (!turn.files.is_empty()).then(|| {
            format!("{} {}", count(turn.files.len(), "file"), if turn.is_reverted { "reverted" } else { "changed" })
        });
        let parts: Vec<_> =
            self.took.filter(|took| took.as_secs() > 0).map(look::duration).into_iter().chain(files).collect();
        self.summary.set_text(&parts.join(" · "));
        self.holder.set_visible(!parts.is_empty());
        let (verb, tip) = match turn.is_reverted {
            true => ("Reapply", "Bring back what this turn did to"),
            false => ("Revert", "Take back all that this turn did to"),
        };
        self.revert.set_visible(!turn.files.is_empty());
        self.revert.set_text(verb);
        self.revert.set_tooltip_text(&format!("{tip}\n{}", list_some(turn.files.keys(), 12).replace(", ", "\n")));
        self.rest.set_text(&format!("{verb} the Rest"));
    }

    fn tell(&mut self, outcome: &catalog::Result<Outcome>) {
        let names = |names: &[String]| list_some(names.iter().map(|name| name.trim_start_matches("res://")), 8);
        let (severity, text) = match outcome {
            Ok(Outcome::Blocked(since)) => (
                Severity::Warning,
                format!("Nothing was done, since that would overwrite other changes to {}.", names(since)),
            ),
            Ok(Outcome::Done { left, .. }) if !left.is_empty() => {
                (Severity::Warning, format!("Changed since or still in use, and so left alone: {}.", names(left)))
            }
            Ok(Outcome::Done { changed, .. }) if changed.is_empty() => {
                (Severity::Info, "It was that way already.".into())
            }
            Ok(Outcome::Done { .. }) => (Severity::Success, String::new()),
            Err(error) => (Severity::Error, format!("It could not be finished: {}", error.message)),
        };
        self.report.set_visible(!text.is_empty());
        self.report.set_text(&text);
        self.report.add_theme_color_override("font_color", look::of_severity(severity).1);
        self.rest.set_visible(matches!(outcome, Ok(Outcome::Blocked(_))));
    }
}

fn toggle(panel: &mut Panel, task: String, is_partial: bool) {
    if panel.chat.turn.is_some() || std::mem::replace(&mut panel.log.is_reverting, true) {
        return;
    }
    tasks::spawn_aside(tasks::in_turn(async move {
        let outcome = revert::toggle(&task, is_partial).await;
        later(move |panel| {
            panel.log.is_reverting = false;
            panel.log.footers().filter(|footer| footer.task == task).for_each(|footer| footer.tell(&outcome));
        });
    }));
}
