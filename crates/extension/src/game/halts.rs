//! Whether the live game has halted in the editor's debugger, as told by the messages that pass through it.

use std::collections::HashSet;
use std::time::Duration;

use godot::prelude::*;

use super::debugger::{self, Line};
use crate::engine::{self, internals};
use crate::serve::tasks;
use crate::session::{self, state};
use crate::values;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Halt {
    #[default]
    No,
    /// At a breakpoint whose condition has yet to be tried,
    Unscreened,
    /// or is being tried.
    Screening,
    Yes,
}

#[derive(Default)]
struct Halts {
    panels: HashSet<InstanceId>,
    now: Halt,
    /// The next halt was asked for, so no condition applies to it.
    is_awaited: bool,
    /// Stack dumps that have been asked for and have not come.
    dumps_due: usize,
    /// The `self` among the variables that came last before those dumps.
    owner: Option<i64>,
}

/// Called each frame. The editor adds a panel for a game that finds the others in use.
pub fn watch() {
    let (all, is_any_active) = debugger::session_count();
    if !is_any_active {
        return set(Halt::No);
    }
    if state(|halts: &mut Halts| halts.panels.len()) < all {
        for panel in internals::debugger_panels().unwrap_or_default() {
            if state(|halts: &mut Halts| halts.panels.insert(panel.instance_id())) {
                session::subscribe(panel, "debug_data", overhear);
            }
        }
    }
}

fn overhear(arguments: &[&Variant]) {
    let [message, data] = arguments else { return };
    let item = |index: usize| values::items(data).and_then(|items| items.into_iter().nth(index)).unwrap_or_default();
    let has_conditions = super::breakpoints::has_conditions();
    state(|halts: &mut Halts| match message.to_string().as_str() {
        "debug_enter" => {
            let is_plain = !std::mem::take(&mut halts.is_awaited) && item(1).to_string() == "Breakpoint";
            halts.now = if is_plain && has_conditions { Halt::Unscreened } else { Halt::Yes };
            // The editor asks for one by itself.
            halts.dumps_due = 1;
        }
        "debug_exit" => halts.now = Halt::No,
        "stack_dump" => halts.dumps_due = halts.dumps_due.saturating_sub(1),
        "stack_frame_vars" if halts.dumps_due > 0 => halts.owner = None,
        "stack_frame_var" if halts.dumps_due > 0 && item(0).to_string() == "self" => {
            halts.owner = engine::object::<Object>(&item(3)).and_then(|it| it.get("object_id").try_to().ok());
        }
        _ => {}
    });
}

pub fn now() -> Halt {
    state(|halts: &mut Halts| halts.now)
}

pub fn set(now: Halt) {
    state(|halts: &mut Halts| halts.now = now);
}

/// Sends a message that ends the halt, or with `is_awaited` one that brings about the next.
pub fn release(line: &Line, message: &str, is_awaited: bool) {
    state(|halts: &mut Halts| (halts.now, halts.is_awaited) = (Halt::No, is_awaited));
    line.send(message, &VarArray::new());
}

/// The instance id of a call's `self`, which the game cannot read off its own stack.
pub async fn owner_of(line: &Line, frame: usize) -> Option<i64> {
    state(|halts: &mut Halts| (halts.owner, halts.dumps_due) = (None, halts.dumps_due + 1));
    line.send("get_stack_frame_vars", &varray![frame as i64]);
    // Its answer marks the end of the variables, and makes the editor's panel show the innermost call's again.
    line.send("get_stack_dump", &VarArray::new());
    let is_over = || state(|halts: &mut Halts| halts.dumps_due == 0 || halts.now == Halt::No);
    tasks::until(Duration::from_secs(10), is_over).await;
    state(|halts: &mut Halts| halts.owner)
}
