//! The dialog that shows the person exactly what would run.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

use godot::classes::control::SizeFlags;
use godot::classes::node::AutoTranslateMode;
use godot::classes::text_edit::LineWrappingMode;
use godot::classes::text_server::AutowrapMode;
use godot::classes::{CodeEdit, ConfirmationDialog, DisplayServer, Label, VBoxContainer};
use godot::prelude::*;

use crate::engine::editor;
use crate::serve::tasks;

/// The name of the dialog's node.
pub const NAME: &str = "EstragonConsent";

pub struct Question<'a> {
    pub text: &'a str,
    pub code: &'a str,
    /// What "Always Allow" would mean, if it is offered.
    pub always: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    No,
    Once,
    Always,
}

/// Nothing if the person does not answer in time. Other calls go on meanwhile.
pub async fn ask(question: &Question<'_>, deadline: Instant) -> Option<Answer> {
    let answer = Rc::new(Cell::new(None));
    let mut dialog = build(question);
    for (signal, given) in [("confirmed", Answer::Once), ("custom_action", Answer::Always), ("canceled", Answer::No)] {
        let answer = Rc::clone(&answer);
        dialog.call("connect", vslice![signal, Callable::from_fn(signal, move |_| answer.set(Some(given)))]);
    }
    let size = Vector2::new(760.0, 480.0) * editor().get_editor_scale();
    editor().popup_dialog_centered_clamped_ex(&dialog).minsize(size.to_vector2i()).done();
    // Whatever key the person was about to press in another window must not agree to anything.
    dialog.get_cancel_button()?.grab_focus();
    DisplayServer::singleton().window_request_attention();

    let patience = deadline.saturating_duration_since(Instant::now());
    tasks::aside(tasks::rest_until(patience, || answer.get().is_some() || !dialog.is_instance_valid())).await;
    if dialog.is_instance_valid() {
        dialog.hide();
        // The next question can come before this is freed, and needs the name.
        dialog.set_name("Answered");
        dialog.queue_free();
    }
    answer.get()
}

fn build(question: &Question) -> Gd<ConfirmationDialog> {
    let mut dialog = ConfirmationDialog::new_alloc();
    dialog.set_name(NAME);
    dialog.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    dialog.set_title("Estragon: Allow This to Run?");
    dialog.set_ok_button_text("Allow Once");
    dialog.set_cancel_button_text("Don't Allow");
    if let Some(mut button) = question.always.and_then(|_| dialog.add_button_ex("Always Allow").action("always").done())
    {
        button.set_tooltip_text(question.always.unwrap_or_default());
    }

    let mut label = Label::new_alloc();
    label.set_text(question.text);
    label.set_autowrap_mode(AutowrapMode::WORD_SMART);
    label.set_custom_minimum_size(Vector2::new(600.0 * editor().get_editor_scale(), 0.0));

    // Wrapped, and with control characters drawn, so that nothing can hide in it.
    let mut code = CodeEdit::new_alloc();
    code.set_text(question.code);
    code.set_editable(false);
    code.set_line_wrapping_mode(LineWrappingMode::BOUNDARY);
    code.set_draw_control_chars(true);
    code.set_draw_line_numbers(true);
    code.set_v_size_flags(SizeFlags::EXPAND_FILL);
    if let Some(theme) = editor().get_editor_theme() {
        code.add_theme_color_override("font_readonly_color", theme.get_color("font_color", "Label"));
    }

    let mut rows = VBoxContainer::new_alloc();
    rows.add_child(&label);
    rows.add_child(&code);
    dialog.add_child(&rows);
    dialog
}
