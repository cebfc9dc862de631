//! Input as if it came from a device.

use std::cell::Cell;

use catalog::playtest::Place;
use catalog::{Result, bail, error, list_some, suggest};
use godot::classes::{
    CanvasItem, Control, Input, InputEvent, InputEventAction, InputEventKey, InputEventMouseButton,
    InputEventMouseMotion, InputMap, Os,
};
use godot::global::{Key, MouseButtonMask};
use godot::prelude::*;

use super::{nodes, window};
use crate::values::events;

thread_local!(static POINTER: Cell<Vector2> = const { Cell::new(Vector2::ZERO) });

/// Queues it for the start of the next frame. Handed over at once, it would not count as just pressed there.
fn send(event: &Gd<impl Inherits<InputEvent>>) {
    let mut input = Input::singleton();
    let accumulates = input.is_using_accumulated_input();
    input.set_use_accumulated_input(true);
    input.parse_input_event(&event.clone().upcast::<InputEvent>());
    input.set_use_accumulated_input(accumulates);
}

/// An action, a key, a button or a stick's direction.
pub struct Button(String, f32);

impl Button {
    pub fn named(name: &str, strength: Option<f32>) -> Result<Self> {
        let button = Self(name.to_owned(), strength.unwrap_or(1.0));
        button.event(true).map(|_| button)
    }

    pub fn send(&self, is_pressed: bool) {
        self.event(is_pressed).iter().for_each(send);
    }

    fn event(&self, is_pressed: bool) -> Result<Gd<InputEvent>> {
        let Self(name, strength) = self;
        let strength = if is_pressed { *strength } else { 0.0 };
        if InputMap::singleton().has_action(name) {
            let mut event = InputEventAction::new_gd();
            event.set_action(name);
            event.set_pressed(is_pressed);
            event.set_strength(strength);
            return Ok(event.upcast());
        }
        let mut event = events::read(&name.as_str().into())
            .map_err(|error| if name.contains(':') { error } else { unknown(name) })?;
        event.set_device(0);
        event.set("pressed", &is_pressed.to_variant());
        if let Ok(direction) = event.get("axis_value").try_to::<f32>() {
            event.set("axis_value", &(direction * strength).to_variant());
        }
        if let Ok(mut key) = event.clone().try_cast::<InputEventKey>() {
            let code = if key.get_keycode() == Key::NONE { key.get_physical_keycode() } else { key.get_keycode() };
            let is_plain = !key.is_ctrl_pressed() && !key.is_alt_pressed() && !key.is_meta_pressed();
            let typed = u8::try_from(code.ord()).ok().filter(|_| is_plain);
            let typed = typed.map(|it| if key.is_shift_pressed() { it } else { it.to_ascii_lowercase() });
            fill_key(&mut key, code, typed.map_or('\0', char::from));
        }
        if let Ok(mut mouse) = event.clone().try_cast::<InputEventMouseButton>() {
            let (held, bit) =
                (Input::singleton().get_mouse_button_mask().ord(), 1 << (mouse.get_button_index().ord() - 1));
            mouse.set_button_mask(MouseButtonMask::from_ord(if is_pressed { held | bit } else { held & !bit }));
            mouse.set_position(POINTER.get());
            mouse.set_global_position(POINTER.get());
        }
        Ok(event)
    }
}

fn unknown(name: &str) -> catalog::Error {
    let actions: Vec<_> = InputMap::singleton().get_actions().iter_shared().map(|action| action.to_string()).collect();
    let own = list_some(actions.iter().filter(|action| !action.starts_with("ui_")), 20);
    error!(NotFound, "no input action or key \"{name}\"; the project's actions are [{own}]{}", suggest(name, &actions))
}

fn fill_key(event: &mut Gd<InputEventKey>, code: Key, typed: char) {
    event.set_keycode(code);
    event.set_physical_keycode(code);
    event.set_key_label(code);
    event.set_unicode(typed.into());
}

pub fn type_text(text: &str) {
    for (character, is_pressed) in text.chars().flat_map(|character| [(character, true), (character, false)]) {
        let mut event = InputEventKey::new_gd();
        match character {
            '\n' => fill_key(&mut event, Key::ENTER, '\0'),
            '\t' => fill_key(&mut event, Key::TAB, '\0'),
            ' ' => fill_key(&mut event, Key::SPACE, ' '),
            'a'..='z' | 'A'..='Z' | '0'..='9' => {
                fill_key(&mut event, Os::singleton().find_keycode_from_string(&character.to_string()), character);
            }
            _ => fill_key(&mut event, Key::NONE, character),
        }
        event.set_shift_pressed(character.is_uppercase());
        event.set_pressed(is_pressed);
        send(&event);
    }
}

/// By a distance in the window's pixels.
pub fn move_by(distance: Vector2) {
    POINTER.set(POINTER.get() + distance);
    let mut event = InputEventMouseMotion::new_gd();
    event.set_position(POINTER.get());
    event.set_global_position(POINTER.get());
    event.set_relative(distance);
    event.set_screen_relative(distance);
    event.set_button_mask(Input::singleton().get_mouse_button_mask());
    send(&event);
}

/// Returns the control that it was aimed at.
pub fn move_to(place: &Place) -> Result<Option<Gd<Control>>> {
    let (point, node) = match place {
        Place::Point(point) => (Vector2::from_array(*point), None),
        Place::Node(path) => nodes::node(Some(path)).and_then(|node| Ok((middle_of(&node, path)?, Some(node))))?,
    };
    let screen = window().get_visible_rect();
    if !screen.contains_point(point) {
        bail!(BadRequest, "{point} is off the screen, which is {}x{}", screen.size.x, screen.size.y);
    }
    move_by(window().get_final_transform() * point - POINTER.get());
    Ok(node.and_then(|node| node.try_cast().ok()))
}

/// In the root viewport's coordinates.
fn middle_of(node: &Gd<Node>, path: &str) -> Result<Vector2> {
    let local = match (node.clone().try_cast::<CanvasItem>(), node.clone().try_cast::<Node3D>()) {
        (Ok(item), _) if item.is_visible_in_tree() => {
            let size = item.clone().try_cast::<Control>().map_or(Vector2::ZERO, |control| control.get_size());
            item.get_global_transform_with_canvas() * (size / 2.0)
        }
        (_, Ok(spatial)) if spatial.is_visible_in_tree() => {
            let camera = node.get_viewport().and_then(|viewport| viewport.get_camera_3d());
            let camera = camera.filter(|camera| !camera.is_position_behind(spatial.get_global_position()));
            let camera = camera.ok_or_else(|| error!(BadRequest, "no camera sees {path}"))?;
            camera.unproject_position(spatial.get_global_position())
        }
        _ => bail!(BadRequest, "{path} is not visible, so the pointer cannot reach it"),
    };
    Ok(match node.get_viewport().filter(|viewport| *viewport != window().upcast()) {
        Some(inner) => window().get_screen_transform().affine_inverse() * (inner.get_screen_transform() * local),
        None => local,
    })
}

/// Refuses a click that another control would take. Call it a frame after the pointer has moved.
pub fn require_hovered(control: &Gd<Control>) -> Result<()> {
    let hovered = control.is_instance_valid().then(|| control.get_viewport()?.gui_get_hovered_control()).flatten();
    match hovered.filter(|it| it != control && !control.is_ancestor_of(it) && !it.is_ancestor_of(control)) {
        Some(cover) => {
            let [cover, control] = [cover, control.clone()].map(|it| nodes::path_of(&it.upcast()));
            bail!(BadRequest, "{cover} covers {control} and takes its clicks; see its mouse_filter")
        }
        None => Ok(()),
    }
}
