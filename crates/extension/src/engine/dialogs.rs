//! Dialogs that a call raised.

use godot::classes::notify::WindowNotification;
use godot::classes::{AcceptDialog, Window};
use godot::prelude::*;

use super::main_window;

/// The modal dialog in front, if there is one.
pub fn in_front() -> Option<Gd<Window>> {
    let over =
        |window: Gd<Window>| window.get_last_exclusive_window().filter(|last| last.is_exclusive() && last.is_visible());
    // A floating dock has dialogs of its own.
    over(main_window()).or_else(|| over(Window::get_focused_window()?))
}

/// Cancels the modal dialog in front, if there is one, and returns what it said.
pub fn dismiss() -> Option<String> {
    let mut dialog = in_front()?.try_cast::<AcceptDialog>().ok()?;
    let text = dialog.get_text().to_string().replace('\n', " ");
    dialog.notify(WindowNotification::WM_CLOSE_REQUEST);
    dialog.hide();
    Some(text)
}
