//! How long a frame waits for calls, and when the editor draws.

use std::time::{Duration, Instant};

use godot::classes::{Os, RenderingServer};
use godot::prelude::*;

use crate::session::state;
use crate::{engine, person};

/// After a call, the next of a burst gets this long to arrive.
const BURST_GAP: Duration = Duration::from_millis(1);
/// A frame is given back at the end of its period or after this long, whichever is later.
const LONGEST_HOLD: Duration = Duration::from_millis(8);
/// Redraws wait until calls have paused for this long,
const QUIET: Duration = Duration::from_millis(30);
/// but never longer than this.
const LONGEST_WITHOUT_DRAW: Duration = Duration::from_millis(500);
/// The editor's sleep, in microseconds, while a handler waits for frames.
const HURRIED_SLEEP: i32 = 499;

#[derive(Clone, Copy)]
pub struct Pace {
    began: Instant,
    /// When the editor would wake from its sleep.
    period_ends: Instant,
    last_ended: Instant,
    last_call: Instant,
    /// The editor's own sleep, while ours is in its place.
    usual_sleep: Option<i32>,
}

/// Since when redraws have been held back.
#[derive(Default)]
struct Hold(Option<Instant>);

fn set_hold(on: bool) {
    if state(|hold: &mut Hold| hold.0.is_some() != on) {
        RenderingServer::singleton().set_render_loop_enabled(!on);
        state(|hold: &mut Hold| hold.0 = on.then(Instant::now));
    }
}

/// Lets the editor draw the frame that is under way.
pub fn lift_hold() {
    set_hold(false);
}

impl Default for Pace {
    fn default() -> Self {
        let now = Instant::now();
        Self { began: now, period_ends: now, last_ended: now, last_call: now, usual_sleep: None }
    }
}

impl Pace {
    pub fn begin_frame() -> Self {
        let mut pace = state(|pace: &mut Self| *pace);
        let mut os = Os::singleton();
        // A change of focus in between has already put the right value there.
        if let Some(usual) =
            pace.usual_sleep.take().filter(|_| os.get_low_processor_usage_mode_sleep_usec() == HURRIED_SLEEP)
        {
            os.set_low_processor_usage_mode_sleep_usec(usual);
        }
        let sleeps = os.is_in_low_processor_usage_mode() || engine::is_headless();
        let period = if sleeps { os.get_low_processor_usage_mode_sleep_usec().max(0) as u64 } else { 0 };
        pace.began = Instant::now();
        pace.period_ends = pace.last_ended + Duration::from_micros(period);
        pace
    }

    /// How long to wait for the next call, or nothing if the frame must be given back.
    pub fn patience(&self, now: Instant) -> Option<Duration> {
        if now > self.period_ends.max(self.began + LONGEST_HOLD) {
            return None;
        }
        Some(self.period_ends.max(self.last_call + BURST_GAP).saturating_duration_since(now))
    }

    pub fn served(&mut self) {
        self.last_call = Instant::now();
    }

    pub fn idle_for(&self) -> Duration {
        self.last_call.elapsed()
    }

    /// `hurry` asks for the next frame soon, which an unfocused editor would put off for 100 ms.
    pub fn end_frame(mut self, hurry: bool) {
        let now = Instant::now();
        let overdue = state(|hold: &mut Hold| hold.0).is_some_and(|since| now - since > LONGEST_WITHOUT_DRAW);
        set_hold(self.idle_for() < QUIET && !overdue && !person::is_present());
        if hurry {
            let mut os = Os::singleton();
            self.usual_sleep = Some(os.get_low_processor_usage_mode_sleep_usec());
            os.set_low_processor_usage_mode_sleep_usec(HURRIED_SLEEP);
        }
        self.last_ended = now;
        state(|pace: &mut Self| *pace = self);
    }
}
