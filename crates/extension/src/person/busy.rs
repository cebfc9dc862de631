//! Whether a change would get in the person's way.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use godot::classes::window::Flags;
use godot::classes::{DisplayServer, Input};
use godot::prelude::*;

use super::gate::BRIEFLY;
use super::input::{seen, within};
use crate::engine::{self, dialogs, internals};
use crate::journal::history;

/// The longest pause between two keys, or two undos, that are one activity.
const PAUSE: Duration = Duration::from_secs(1);
/// A drag whose end the editor never saw is over after this long without input.
const FORGOTTEN: Duration = Duration::from_secs(5);

/// What the person is in the middle of, as the rest of the sentence "the person …".
pub fn busy() -> Option<String> {
    if engine::is_headless() {
        return None;
    }
    let seen = seen();
    if let Some(dialog) = dialogs::in_front() {
        return Some(format!("has the dialog \"{}\" open", dialog.get_title()));
    }
    let is_stirring = within(seen.stirred, FORGOTTEN);
    let doing = if is_menu_open() {
        "has a menu open"
    } else if Input::singleton().get_mouse_button_mask().ord() != 0
        && (is_stirring || DisplayServer::singleton().mouse_get_button_state().ord() != 0)
    {
        internals::describe_drag()
    } else if seen.is_transforming && is_stirring {
        "is transforming nodes in the 3D view"
    } else if within(history::person_walked(), PAUSE) {
        "is undoing or redoing"
    } else if within(seen.typed, PAUSE) {
        "is typing"
    } else {
        return None;
    };
    Some(doing.into())
}

fn is_menu_open() -> bool {
    // In single-window mode a menu is no window of the system's.
    let embedded = engine::main_window().get_embedded_subwindows();
    DisplayServer::singleton().window_get_active_popup() != DisplayServer::INVALID_WINDOW_ID
        || embedded.iter_shared().any(|window| window.get_flag(Flags::POPUP))
}

static IS_SAVING: AtomicBool = AtomicBool::new(false);

/// Whether the editor shows the progress of something that the person began. Any thread may ask.
pub fn is_saving() -> bool {
    IS_SAVING.load(Ordering::Relaxed)
}

/// Called each frame, but for those that a call runs from within.
pub fn note_progress(is_showing: bool) {
    IS_SAVING.store(is_showing && (is_saving() || within(seen().touched, BRIEFLY)), Ordering::Relaxed);
}
