//! Dialogs that a call raises, which nobody asked to see.

use std::future::poll_fn;
use std::pin::pin;
use std::time::Instant;

use godot::prelude::*;

use super::input::seen;
use crate::engine::dialogs;
use crate::session::{note, state};

/// The dialog that was in front when a change last ran, and that moment.
#[derive(Default)]
struct LastChange(Option<(Option<InstanceId>, Instant)>);

fn in_front() -> Option<InstanceId> {
    dialogs::in_front().map(|dialog| dialog.instance_id())
}

/// Cancels each dialog that opens while `call` runs. The person cannot act then, so it is not theirs.
pub async fn answering<T>(is_change: bool, call: impl Future<Output = T>) -> T {
    let mut call = pin!(call);
    poll_fn(|context| {
        let before = in_front();
        let polled = call.as_mut().poll(context);
        answer_all_over(before);
        if is_change {
            state(|last: &mut LastChange| last.0 = Some((before, Instant::now())));
        }
        polled
    })
    .await
}

/// A dialog that opens in the frame after a change, with no input in between, came from its deferred work.
pub(super) fn answer_deferred() {
    let Some((before, moment)) = state(|last: &mut LastChange| last.0.take()) else { return };
    if seen().stirred.is_none_or(|stirred| stirred < moment) {
        answer_all_over(before);
    }
}

fn answer_all_over(before: Option<InstanceId>) {
    // One dialog's answer may open the next.
    const MOST: usize = 8;
    let is_still_open = |id| Gd::<godot::classes::Window>::try_from_instance_id(id).is_ok_and(|it| it.is_visible());
    for _ in 0..MOST {
        let Some(dialog) = dialogs::in_front().filter(|dialog| Some(dialog.instance_id()) != before) else { return };
        // If the one that was in front has closed, this is the one that lay under it.
        if dialogs::is_own(&dialog) || before.is_some_and(|id| !is_still_open(id)) {
            return;
        }
        let Some(text) = dialogs::dismiss() else { return };
        note(format!("Godot raised a dialog, which was cancelled: {text}"));
    }
}
