//! The delay between ops, for a person who wants to watch.
//!
//! A batch must run within one frame. So what they watch is a rehearsal, which is taken back just before the real
//! batch, or before the editor acts on a key or click of theirs. Half a batch is never saved, or built upon.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use catalog::Result;
use catalog::ops::Op;
use catalog::tools::edit::Edit;
use godot::prelude::*;

use super::batch::Batch;
use crate::scenes::{rebuild, tabs};
use crate::serve::tasks;
use crate::session::{self, state};
use crate::{engine, person};

/// A long batch gets shorter pauses.
const LONGEST: Duration = Duration::from_secs(10);

/// The batch so far, and the nodes that were selected before it.
#[derive(Default)]
struct Stage(Option<(Batch, Array<Gd<Node>>)>);

/// Takes the rehearsal back, if there is one.
pub fn stop() {
    if let Some((batch, selected)) = state(|stage: &mut Stage| stage.0.take()) {
        batch.finish(&[], true).0.roll_back();
        rebuild::cancel();
        super::reselect(&selected);
    }
}

pub(super) async fn show(edit: &Edit) -> Result<()> {
    let delay = Duration::from_millis(session::settings().op_delay_ms.into());
    if delay.is_zero() || engine::is_headless() || edit.batch.dry_run || !edit.ops.iter().any(Op::needs_scene) {
        return Ok(());
    }
    let scene = tabs::meant_in_front(edit.batch.scene.as_deref()).filter(|scene| scene.check_unprotected().is_ok());
    let Some(scene) = scene else { return Ok(()) };
    let (began, pause) = (Instant::now(), delay.min(LONGEST / edit.ops.len() as u32));
    let staged = (Batch::new(Some(scene)), engine::selection().get_selected_nodes());
    state(|stage: &mut Stage| stage.0 = Some(staged));
    for (op, number) in edit.ops.iter().zip(1..) {
        let Some((mut batch, selected)) = state(|stage: &mut Stage| stage.0.take()) else { break };
        let applied = catch_unwind(AssertUnwindSafe(|| super::apply(&mut batch, op)));
        state(|stage: &mut Stage| stage.0 = Some((batch, selected)));
        // The real batch reports the error.
        if !matches!(applied, Ok(Ok(()))) {
            break;
        }
        let rest = (pause * number).saturating_sub(began.elapsed());
        tasks::rest_until(rest, || state(|stage: &mut Stage| stage.0.is_none())).await;
    }
    stop();
    person::make_way().await
}
