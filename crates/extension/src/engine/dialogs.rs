//! Dialogs that a call raised.

use godot::classes::AcceptDialog;
use godot::classes::notify::WindowNotification;

use super::editor;

/// Cancels the modal dialog in front, if there is one, and returns what it said.
pub fn dismiss() -> Option<String> {
    let window = editor().get_base_control()?.get_last_exclusive_window()?;
    let mut dialog = window.try_cast::<AcceptDialog>().ok()?;
    let text = dialog.get_text().to_string().replace('\n', " ");
    dialog.notify(WindowNotification::WM_CLOSE_REQUEST);
    dialog.hide();
    Some(text)
}
