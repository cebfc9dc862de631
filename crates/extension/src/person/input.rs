//! The person's keys and clicks, seen before the editor acts on them.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use godot::classes::{InputEvent, InputEventKey, InputEventMouseButton, Window};
use godot::global::Key;
use godot::prelude::*;

use crate::engine::{self, internals};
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
    }
}

/// Called each frame. A floating dock or script editor gets its input through a window of its own.
pub fn watch_focused_window() {
    if !engine::is_headless() {
        Window::get_focused_window().into_iter().for_each(watch);
    }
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
    let target = match key {
        Some(Key::SHIFT | Key::CTRL | Key::ALT | Key::META) => return,
        Some(_) => window.gui_get_focus_owner(),
        None if event.clone().try_cast::<InputEventMouseButton>().is_ok() => window.gui_get_hovered_control(),
        None => return,
    };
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
