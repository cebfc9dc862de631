//! The person comes first: what they are doing, and making way for it.

mod busy;
pub mod closing;
pub mod gate;
mod input;
pub mod raised;

pub use self::busy::{busy, is_saving, note_progress};
pub use self::gate::{make_way, refusal};
pub use self::input::{has_touched_since, is_present, start};

/// Called at the start of each frame.
pub fn tend() {
    if !crate::engine::is_headless() {
        input::watch_new_windows();
    }
    raised::answer_deferred();
}
