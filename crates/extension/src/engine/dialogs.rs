//! The editor's modal dialogs.

use catalog::value::shorten;
use godot::classes::notify::WindowNotification;
use godot::classes::{AcceptDialog, Control, Window};
use godot::prelude::*;

use super::main_window;

/// The modal dialog in front, if there is one.
pub fn in_front() -> Option<Gd<Window>> {
    let over =
        |window: Gd<Window>| window.get_last_exclusive_window().filter(|last| last.is_exclusive() && last.is_visible());
    // A floating dock has dialogs of its own.
    over(main_window()).or_else(|| over(Window::get_focused_window()?))
}

/// Whether Estragon shows it to ask the person something. The name of such a dialog begins with `Estragon`.
pub fn is_own(dialog: &Gd<Window>) -> bool {
    dialog.get_name().to_string().starts_with("Estragon") || crate::dock::holds(&dialog.clone().upcast())
}

/// Cancels the modal dialog in front, which is the one answer that never acts, and returns what it said.
pub fn dismiss() -> Option<String> {
    let mut dialog = in_front().filter(|dialog| !is_own(dialog))?.try_cast::<AcceptDialog>().ok()?;
    let mut texts = vec![dialog.get_title().to_string()];
    gather_texts(&dialog.clone().upcast(), &mut texts);
    dialog.notify(WindowNotification::WM_CLOSE_REQUEST);
    dialog.hide();
    let texts = texts.iter().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
    Some(shorten(texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" | "), 600))
}

fn gather_texts(node: &Gd<Node>, texts: &mut Vec<String>) {
    let children = node.get_children_ex().include_internal(true).done();
    for mut control in children.iter_shared().filter_map(|child| child.try_cast::<Control>().ok()) {
        match control.get_class().to_string().as_str() {
            _ if !control.is_visible() => {}
            "Label" => texts.push(control.get("text").to_string()),
            "RichTextLabel" => texts.push(control.call("get_parsed_text", &[]).to_string()),
            _ => gather_texts(&control.upcast(), texts),
        }
    }
}
