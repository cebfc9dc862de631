//! Taking calls from the socket and running them on the main thread.
//!
//! The frame hook runs after the editor has drawn and before it sleeps. Waiting for calls there, for as long
//! as the editor would sleep, answers them at once at no cost to the person or the CPU.

pub mod life;
pub mod pace;
pub mod tasks;
pub mod withdrawn;

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::{Duration, Instant};

use catalog::wire::{Message, Request, Response};
use catalog::{Call, Result, error};
use link::Interim;

use self::pace::Pace;
use crate::activity::clients::Caller;
use crate::engine::{self, internals};
use crate::files::outside;
use crate::jobs::ProgressSlot;
use crate::person::gate::{self, BRIEFLY, Claim};
use crate::session::{self, state};
use crate::{activity, dispatch, dock, person, scenes};

enum Work {
    /// With its caption.
    Call(Box<Call>, Caller, String, ProgressSlot),
    HandOver,
    Confirm {
        client: String,
        operation: String,
    },
}

struct Queued {
    work: Work,
    reply: SyncSender<Response>,
    /// Set by whichever comes first: the main thread that starts it, or its client's patience running out.
    claimed: Arc<AtomicBool>,
}

#[derive(Default)]
struct Inbox {
    queue: Option<Receiver<Queued>>,
    /// The first scan is over and the scenes of last time are open.
    ready: bool,
}

pub fn start() -> Result<()> {
    let (sender, queue) = mpsc::channel();
    state(|inbox: &mut Inbox| inbox.queue = Some(queue));
    session::subscribe(engine::filesystem(), "sources_changed", |_| {
        state(|inbox: &mut Inbox| inbox.ready = true);
        scenes::disk::track_open_scenes();
    });
    life::start(move |request, interim| enqueue(request, &sender, interim))
}

/// Runs on a connection's thread, which also does the decoding.
fn enqueue(request: Request, queue: &Sender<Queued>, mut interim: Interim) -> Response {
    const CONFIRM_PATIENCE: Duration = Duration::from_secs(10);
    const PROGRESS_PERIOD: Duration = Duration::from_millis(500);
    let progress = ProgressSlot::default();
    let (work, patience) = match request {
        Request::Call { client, process, tool, arguments, patience_ms } => {
            let call = Box::new(Call::decode(&tool, &arguments)?);
            let caption = activity::caption(&call.action, &arguments);
            let work = Work::Call(call, Caller::new(&client, process, interim.line()), caption, progress.clone());
            (work, Duration::from_millis(patience_ms))
        }
        Request::HandOver => (Work::HandOver, life::HAND_OVER_PATIENCE),
        Request::Confirm { client, operation } => (Work::Confirm { client, operation }, CONFIRM_PATIENCE),
        Request::Withdraw { key } => return Ok(withdrawn::KEYS.add(key)),
        Request::EndTask { task } => return Ok(withdrawn::TASKS.add(task)),
    };
    let is_change = matches!(&work, Work::Call(call, ..) if Claim::of(&call.action) != Claim::Nothing);
    let (reply, answer) = mpsc::sync_channel(1);
    let claimed = Arc::new(AtomicBool::new(false));
    let _ = queue.send(Queued { work, reply, claimed: Arc::clone(&claimed) });
    let mut wait = |patience: Duration| {
        let began = Instant::now();
        loop {
            match answer.recv_timeout(patience.saturating_sub(began.elapsed()).min(PROGRESS_PERIOD)) {
                Err(RecvTimeoutError::Timeout) if began.elapsed() < patience => {}
                outcome => return outcome,
            }
            if let Some(progress) = progress.take() {
                interim.send(&Message::Progress(progress));
            }
        }
    };
    let mut waited = wait(patience.min(BRIEFLY));
    if waited == Err(RecvTimeoutError::Timeout) {
        // The main thread takes no calls during a save, so it cannot refuse this one itself.
        if is_change && person::is_saving() && !claimed.swap(true, Ordering::SeqCst) {
            return Err(gate::refusal("is saving, importing or exporting"));
        }
        waited = wait(patience.saturating_sub(BRIEFLY));
    }
    match (waited, claimed.swap(true, Ordering::SeqCst)) {
        (Ok(response), _) => response,
        (Err(RecvTimeoutError::Disconnected), false) => Err(life::closing()),
        (Err(RecvTimeoutError::Timeout), false) => Err(error!(
            EditorBusy,
            "the editor is still starting, importing or saving after {} s; nothing was done, so call again",
            patience.as_secs()
        )),
        (Err(_), true) => {
            wait(Duration::MAX).unwrap_or_else(|_| Err(error!(Internal, "the editor closed during the call")))
        }
    }
}

/// The frame hook.
pub fn frame() {
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });
    // Saving and importing run the main loop again from within, for their progress dialog.
    if !session::is_running() || INSIDE.get() {
        return;
    }
    let is_showing_progress = internals::is_showing_progress();
    person::note_progress(is_showing_progress);
    if is_showing_progress {
        return;
    }
    let Some(queue) = state(|inbox: &mut Inbox| inbox.queue.take_if(|_| inbox.ready)) else { return };
    INSIDE.set(true);
    let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| serve(&queue)));
    INSIDE.set(false);
    state(|inbox: &mut Inbox| inbox.queue = Some(queue));
}

fn serve(queue: &Receiver<Queued>) {
    let mut pace = Pace::begin_frame();
    person::tend();
    crate::animation::playhead::tend();
    outside::note_godots_saves();
    crate::game::tend();
    tasks::resume();
    if tasks::is_turn_free() && outside::has_unfinished_business() {
        tasks::spawn_chore(outside::catch_up());
    }
    while tasks::is_turn_free() && !life::is_closing() {
        let Some(patience) = pace.patience(Instant::now()) else { break };
        let Ok(Queued { work, reply, claimed }) = queue.recv_timeout(patience) else { break };
        if claimed.swap(true, Ordering::SeqCst) {
            continue;
        }
        match work {
            Work::Call(call, caller, caption, progress) => {
                tasks::spawn(progress.follow(dispatch::answer(*call, caller, caption)), reply)
            }
            Work::Confirm { client, operation } => tasks::spawn(crate::consent::confirm(client, operation), reply),
            Work::HandOver => drop(reply.send(life::hand_over())),
        }
        pace.served();
    }
    scenes::tabs::complete_switch();
    person::closing::tend(tasks::is_any_waiting());
    dock::tend();
    life::tend(pace.idle_for());
    pace.end_frame(tasks::wants_frames());
}
