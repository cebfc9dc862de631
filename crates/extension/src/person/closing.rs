//! The question before the editor closes during a call or job.

use godot::classes::ConfirmationDialog;
use godot::classes::node::AutoTranslateMode;
use godot::prelude::*;

use crate::dock::widgets::on;
use crate::engine::exits::{self, Exit};
use crate::engine::{self, editor};
use crate::session::state;
use crate::{activity, ops};

#[derive(Default)]
struct WasWorking(bool);

/// Called at the end of each frame. The person can act only between frames, so most calls need no question.
pub fn tend(is_working: bool) {
    let was_working = state(|was: &mut WasWorking| std::mem::replace(&mut was.0, is_working));
    if is_working && !was_working && !engine::is_headless() {
        exits::intercept(ask);
    }
}

fn ask(exit: Exit) {
    ops::rehearsal::stop();
    let work = activity::under_way();
    if work.is_empty() {
        return exit.take();
    }
    let mut dialog = ConfirmationDialog::new_alloc();
    dialog.set_name("EstragonClosing");
    dialog.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    dialog.set_title("The AI Is Still Working");
    let work: String = work.iter().take(5).map(|caption| format!("\n    •  {caption}")).collect();
    dialog.set_text(&format!("Closing the editor stops this work:\n{work}\n\nClose anyway?"));
    dialog.set_ok_button_text("Yes");
    dialog.set_cancel_button_text("No");
    on(&dialog, "confirmed", move |_| exit.take());
    for signal in ["confirmed", "canceled"] {
        let free = Callable::from_object_method(&dialog, "queue_free");
        dialog.call("connect", vslice![signal, free]);
    }
    editor().popup_dialog_centered(&dialog);
    dialog.get_cancel_button().expect("every such dialog has one").grab_focus();
}
