//! The person's keys and clicks, seen before the editor acts on them.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use godot::classes::{DisplayServer, InputEvent, InputEventKey, InputEventMouseButton, Window};
use godot::global::{Key, MouseButton};
use godot::prelude::*;

use crate::engine::{self, internals};
use crate::ops::rehearsal;
use crate::serve::pace;
use crate::session::{self, state};

#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    /// Any event, even a move of the mouse.
    pub stirred: Option<Instant>,
    /// A key or a mouse button, outside the dock.
    pub touched: Option<Instant>,
    /// A key that went into a text field.
    pub typed: Option<Instant>,
    /// A key has begun a move, rotation or scaling in the 3D view, which holds no mouse button.
    pub is_transforming: bool,
}

#[derive(Default)]
struct Watched(HashSet<InstanceId>);

pub fn start() {
    if !engine::is_headless() {
        watch(engine::main_window());
        // The editor may ask about changed files when it gets the focus, and save when it loses it.
        session::subscribe(engine::main_window(), "focus_entered", |_| {
            state(|seen: &mut Seen| seen.stirred = Some(Instant::now()));
        });
        session::subscribe(engine::main_window(), "focus_exited", |_| rehearsal::stop());
    }
}

/// A floating dock, a dialog or a menu gets its input through a window of its own.
pub(super) fn watch_new_windows() {
    let display = DisplayServer::singleton();
    let popup = Some(display.window_get_active_popup()).filter(|id| *id != DisplayServer::INVALID_WINDOW_ID);
    let popup = popup.map(|id| display.window_get_attached_instance_id_ex().window_id(id).done() as i64);
    let popup = popup.filter(|id| *id != 0).and_then(|id| Gd::try_from_instance_id(InstanceId::from_i64(id)).ok());
    Window::get_focused_window().into_iter().chain(popup).for_each(watch);
}

fn watch(window: Gd<Window>) {
    if state(|watched: &mut Watched| watched.0.insert(window.instance_id())) {
        session::subscribe(window, "window_input", |arguments| {
            arguments.first().and_then(|event| engine::object(event)).into_iter().for_each(observe);
        });
    }
}

fn observe(event: Gd<InputEvent>) {
    let now = Some(Instant::now());
    state(|seen: &mut Seen| seen.stirred = now);
    pace::lift_hold();
    if !event.is_pressed() {
        return;
    }
    let window = Window::get_focused_window().unwrap_or_else(engine::main_window);
    let key = event.clone().try_cast::<InputEventKey>().ok().map(|key| key.get_keycode());
    let button = event.clone().try_cast::<InputEventMouseButton>().ok().map(|click| click.get_button_index());
    let target = match (key, button) {
        (Some(Key::SHIFT | Key::CTRL | Key::ALT | Key::META), _) | (None, None) => return,
        (Some(_), _) => window.gui_get_focus_owner(),
        (None, Some(_)) => window.gui_get_hovered_control(),
    };
    let is_in_view = target.as_ref().is_some_and(internals::is_scene_view);
    // Panning and zooming are part of watching.
    if !(is_in_view && matches!(button, Some(MouseButton::MIDDLE | MouseButton::WHEEL_UP | MouseButton::WHEEL_DOWN))) {
        rehearsal::stop();
    }
    // Writing to the assistant while it works must not stop it.
    if target.as_ref().is_some_and(|control| crate::dock::holds(&control.clone().upcast())) {
        return;
    }
    let is_text = target.as_ref().is_some_and(|control| control.is_class("LineEdit") || control.is_class("TextEdit"));
    let begins_transform = target.is_some_and(|control| internals::begins_transform(&control, &event));
    let ends_transform = matches!(key, None | Some(Key::ESCAPE | Key::ENTER | Key::KP_ENTER | Key::SPACE));
    state(|seen: &mut Seen| {
        seen.touched = now;
        seen.typed = now.filter(|_| is_text && key.is_some());
        seen.is_transforming = begins_transform || (seen.is_transforming && !ends_transform);
    });
}

pub(super) fn seen() -> Seen {
    state(|seen: &mut Seen| *seen)
}

pub(super) fn within(moment: Option<Instant>, span: Duration) -> bool {
    moment.is_some_and(|moment| moment.elapsed() < span)
}

/// Whether the person has pressed a key or a mouse button in the editor, outside the dock, after `moment`.
pub fn has_touched_since(moment: Instant) -> bool {
    seen().touched.is_some_and(|touched| touched > moment)
}

/// Whether the person has just used the mouse or the keyboard, and so expects the editor to respond.
pub fn is_present() -> bool {
    within(seen().stirred, Duration::from_millis(500))
}
