//! The person comes first: what they are doing, and making way for it.

mod busy;
mod input;

use std::time::{Duration, Instant};

use catalog::{Error, Result, error};

pub use self::busy::busy;
pub use self::input::{has_touched_since, is_present, start, watch_focused_window};
use crate::serve::tasks;

/// How long a change waits for the person before it is refused.
pub const BRIEFLY: Duration = Duration::from_secs(2);

/// Returns in a frame in which the person is not [`busy`], or answers `user_busy`. Other calls run meanwhile.
pub async fn make_way() -> Result<()> {
    let deadline = Instant::now() + BRIEFLY;
    while let Some(doing) = busy() {
        let Some(patience) = deadline.checked_duration_since(Instant::now()) else { return Err(refusal(&doing)) };
        tasks::aside(tasks::rest_until(patience, || busy().is_none())).await;
    }
    Ok(())
}

pub fn refusal(doing: &str) -> Error {
    error!(UserBusy, "the person {doing}; nothing was done. Call again in a moment; reads go on meanwhile")
}
