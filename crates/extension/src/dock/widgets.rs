//! Controls in the editor's own look, at its scale and in whichever theme it has.

use std::rc::Rc;

use godot::classes::control::SizeFlags;
use godot::classes::node::AutoTranslateMode;
use godot::classes::text_server::AutowrapMode;
use godot::classes::{Button, Control, Label, Texture2D, Theme};
use godot::prelude::*;

use crate::engine::editor;
use crate::session::{self, state};

#[derive(Default)]
struct Themed(Vec<Rc<dyn Fn()>>);

pub(super) fn start() {
    session::subscribe(editor().get_base_control().expect("every editor has one"), "theme_changed", |_| {
        state(|themed: &mut Themed| themed.0.clone()).iter().for_each(|style| style());
    });
}

/// Runs `style` now and whenever the theme changes. `control` must last as long as the dock.
pub fn themed<T: GodotClass>(control: &Gd<T>, style: impl Fn(&mut Gd<T>) + 'static) {
    let control = control.clone();
    let style = Rc::new(move || style(&mut control.clone()));
    style();
    state(|themed: &mut Themed| themed.0.push(style));
}

pub fn theme() -> Gd<Theme> {
    editor().get_editor_theme().expect("every editor has one")
}

/// One of the editor's icons. Every class has one under its name.
pub fn icon(name: &str) -> Gd<Texture2D> {
    theme().get_icon(name, "EditorIcons").expect("a theme falls back to a placeholder")
}

/// Such as `error_color`, `success_color` or `accent_color`.
pub fn color(name: &str) -> Color {
    theme().get_color(name, "Editor")
}

pub fn text_color() -> Color {
    theme().get_color("font_color", "Label")
}

/// For text that matters less.
pub fn faint() -> Color {
    let color = text_color();
    color.with_alpha(color.a * 0.7)
}

pub fn scaled(pixels: f32) -> f32 {
    pixels * editor().get_editor_scale()
}

/// Connects `handler` for as long as `source` lives.
pub fn on(source: &Gd<impl Inherits<Object>>, signal: &'static str, handler: impl Fn(&[&Variant]) + 'static) {
    source.clone().upcast().call("connect", vslice![signal, Callable::from_fn(signal, handler)]);
}

/// Adds `child` to `parent`, and returns it.
pub fn add<T: Inherits<Node>>(parent: &Gd<impl Inherits<Node>>, child: Gd<T>) -> Gd<T> {
    parent.clone().upcast().add_child(&child.clone().upcast());
    child
}

/// Makes `control` take the spare width of its row.
pub fn wide<T: Inherits<Control>>(control: Gd<T>) -> Gd<T> {
    control.clone().upcast().set_h_size_flags(SizeFlags::EXPAND_FILL);
    control
}

/// Wrapping text, shown as it is.
pub fn paragraph(text: &str) -> Gd<Label> {
    let mut label = wide(Label::new_alloc());
    label.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    label.set_autowrap_mode(AutowrapMode::WORD_SMART);
    label.set_custom_minimum_size(Vector2::new(scaled(100.0), 0.0));
    label.set_text(text);
    label
}

pub fn button(text: &str, tooltip: &str, pressed: impl Fn() + 'static) -> Gd<Button> {
    let mut button = Button::new_alloc();
    button.set_text(text);
    button.set_tooltip_text(tooltip);
    on(&button, "pressed", move |_| pressed());
    button
}
