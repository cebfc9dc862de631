//! Input events in a few characters: `Space`, `Ctrl+S`, `key:Z`, `mouse:left`, `joy:a`, `joy:left_x-`.

use catalog::value::same_name;
use catalog::{Result, bail, error, list_some};
use godot::classes::{
    InputEvent, InputEventJoypadButton, InputEventJoypadMotion, InputEventKey, InputEventMouseButton,
    InputEventWithModifiers, Os,
};
use godot::global::{JoyAxis, JoyButton, Key, MouseButton};
use godot::obj::EngineEnum;
use godot::prelude::*;
use serde_json::Value;

use super::kind::Kind;
use super::{Reader, Writer};
use crate::engine;

const MODIFIERS: [(&str, &str); 4] =
    [("Ctrl", "ctrl_pressed"), ("Alt", "alt_pressed"), ("Shift", "shift_pressed"), ("Meta", "meta_pressed")];
const ALL_DEVICES: i32 = -1;

fn constants<E: EngineEnum + PartialEq + 'static>() -> impl Iterator<Item = (String, E)> {
    let all = E::all_constants().iter().map(|constant| (constant.rust_name().to_lowercase(), constant.value()));
    all.filter(|(name, _)| !["invalid", "none", "max", "sdl_max"].contains(&name.as_str()))
}

fn named<E: EngineEnum + PartialEq + 'static>(name: &str) -> Option<E> {
    constants::<E>()
        .find(|(known, value)| same_name(known, name) || name.parse() == Ok(value.ord()))
        .map(|(_, value)| value)
}

fn name_of<E: EngineEnum + PartialEq + 'static>(value: E) -> Option<String> {
    constants::<E>().find(|(_, known)| *known == value).map(|(name, _)| name)
}

pub fn read(json: &Value) -> Result<Gd<InputEvent>> {
    let Some(text) = json.as_str().filter(|text| !text.starts_with("{\"")) else {
        let event = Reader::default().read(json, &Kind::Resource(vec!["InputEvent".into()]), &Variant::nil())?;
        return engine::object(&event).ok_or_else(|| error!(BadRequest, "null is not an input event"));
    };
    let (mut rest, mut held) = (text.trim(), Vec::new());
    while let Some((modifier, after)) = rest.split_once('+').filter(|(_, after)| !after.is_empty()) {
        let Some((_, property)) = MODIFIERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(modifier.trim())) else {
            break;
        };
        held.push(*property);
        rest = after.trim();
    }
    let mut event = match rest.split_once(':').filter(|(device, _)| !device.is_empty()) {
        Some(("mouse", name)) => {
            let mut event = InputEventMouseButton::new_gd();
            let known = || list_some(constants::<MouseButton>().map(|(name, _)| name), 12);
            event.set_button_index(
                named(name).ok_or_else(|| error!(BadRequest, "no mouse button \"{name}\" among {}", known()))?,
            );
            event.upcast()
        }
        Some(("joy", name)) => joypad(name)?,
        Some(("key", name)) => key(name, false)?,
        _ => key(rest, true)?,
    };
    for property in held {
        event.set(property, &true.to_variant());
    }
    event.set_device(ALL_DEVICES);
    Ok(event)
}

fn key(name: &str, by_place: bool) -> Result<Gd<InputEvent>> {
    let bare = name.strip_prefix("KEY_").unwrap_or(name).trim_start_matches("Arrow");
    let code =
        Some(Os::singleton().find_keycode_from_string(bare)).filter(|code| *code != Key::NONE && !bare.contains('+'));
    let Some(code) = code.or_else(|| named(bare).filter(|_| bare.parse::<i32>().is_err())) else {
        bail!(
            BadRequest,
            "no key \"{name}\"; events are written like Space, Left, Ctrl+S, mouse:left, joy:a and joy:left_x-"
        );
    };
    let mut event = InputEventKey::new_gd();
    if by_place {
        event.set_physical_keycode(code)
    } else {
        event.set_keycode(code)
    }
    Ok(event.upcast())
}

fn joypad(name: &str) -> Result<Gd<InputEvent>> {
    let signed =
        [('+', 1.0), ('-', -1.0)].into_iter().find_map(|(sign, value)| Some((name.strip_suffix(sign)?, value)));
    let trigger = name.starts_with("trigger").then_some((name, 1.0));
    if let Some((axis, value)) = signed.or(trigger).and_then(|(axis, value)| Some((named::<JoyAxis>(axis)?, value))) {
        let mut event = InputEventJoypadMotion::new_gd();
        event.set_axis(axis);
        event.set_axis_value(value);
        return Ok(event.upcast());
    }
    let Some(button) = named::<JoyButton>(name) else {
        let axes = constants::<JoyAxis>().map(|(axis, _)| axis + "+");
        bail!(
            BadRequest,
            "no gamepad input \"{name}\" among {}",
            list_some(axes.chain(constants::<JoyButton>().map(|(name, _)| name)), 40)
        );
    };
    let mut event = InputEventJoypadButton::new_gd();
    event.set_button_index(button);
    Ok(event.upcast())
}

pub fn write(event: &Variant) -> Value {
    let of_key = |key: Gd<InputEventKey>| match (key.get_physical_keycode(), key.get_keycode()) {
        (Key::NONE, Key::NONE) => None,
        (Key::NONE, code) => Some(format!("key:{}", Os::singleton().get_keycode_string(code))),
        (code, _) => Some(Os::singleton().get_keycode_string(code).into()),
    };
    let of_mouse = |mouse: Gd<InputEventMouseButton>| Some(format!("mouse:{}", name_of(mouse.get_button_index())?));
    let of_button = |joy: Gd<InputEventJoypadButton>| Some(format!("joy:{}", name_of(joy.get_button_index())?));
    let of_axis = |joy: Gd<InputEventJoypadMotion>| {
        Some(format!("joy:{}{}", name_of(joy.get_axis())?, if joy.get_axis_value() < 0.0 { '-' } else { '+' }))
    };
    let short = engine::object(event).and_then(of_key).or_else(|| engine::object(event).and_then(of_mouse));
    let short =
        short.or_else(|| engine::object(event).and_then(of_button)).or_else(|| engine::object(event).and_then(of_axis));
    // An event of a second gamepad would come back as one of any.
    let short = short.filter(|_| {
        engine::object::<InputEvent>(event).is_some_and(|it| it.get_device() <= 0 || !it.get_class().contains("Joypad"))
    });
    let Some(short) = short else { return Writer::default().write(event, &Kind::Resource(Vec::new())) };
    let is_held = |property: &str| {
        engine::object::<InputEventWithModifiers>(event).is_some_and(|it| it.get(property).booleanize())
    };
    let held = MODIFIERS.iter().filter(|(_, property)| is_held(property)).map(|(name, _)| format!("{name}+"));
    (held.collect::<String>() + &short).into()
}

/// An input action's setting as the `input` op would write it.
pub fn write_action(action: &Variant) -> String {
    let action = action.try_to::<VarDictionary>().unwrap_or_default();
    let events: Value = super::items(&engine::field(&action, "events")).unwrap_or_default().iter().map(write).collect();
    match engine::field(&action, "deadzone") {
        usual if super::same(&usual, &DEFAULT_DEADZONE.to_variant()) => events.to_string(),
        deadzone => format!("{events} deadzone {}", Writer::default().write(&deadzone, &Kind::Float)),
    }
}

pub const DEFAULT_DEADZONE: f64 = 0.2;
