//! The chat's styles, all derived from the editor's theme, and its small controls.

use chat::highlight::Token;
use chat::transcript::Severity;
use godot::builtin::Side;
use godot::classes::control::{FocusMode, MouseFilter, SizeFlags};
use godot::classes::node::AutoTranslateMode;
use godot::classes::text_server::OverrunBehavior;
use godot::classes::{
    Button, DisplayServer, Font, Label, OptionButton, PanelContainer, StyleBoxEmpty, StyleBoxFlat, TextureRect, Theme,
};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use crate::dock::widgets::{self, button, color, faint, on, scaled, text_color, themed, wide};
use crate::engine::editor;

pub const CARD: &str = "ChatCard";
pub const PROMPT: &str = "ChatPrompt";
pub const CODE: &str = "ChatCode";
pub const QUESTION: &str = "ChatQuestion";
pub const DROP_ZONE: &str = "ChatDropZone";
const FAINT: &str = "ChatFaint";
const SLIM: &str = "ChatSlim";

pub fn theme() -> Gd<Theme> {
    let mut theme = Theme::new_gd();
    let filled = |fill: Color, across: f32, down: f32| {
        let mut style = StyleBoxFlat::new_gd();
        style.set_bg_color(fill);
        style.set_corner_radius_all(scaled(4.0) as i32);
        style.set_content_margin_all(scaled(across));
        [Side::TOP, Side::BOTTOM].into_iter().for_each(|side| style.set_content_margin(side, scaled(down)));
        style
    };
    let (accent, warning) = (color("accent_color"), color("warning_color"));
    for (name, fill, border, across, down) in [
        (CARD, text_color().with_alpha(0.05), None, 3.0, 2.0),
        (PROMPT, accent.with_alpha(0.16), None, 8.0, 6.0),
        (CODE, syntax("background_color").with_alpha(1.0).lerp(color("dark_color_2"), 0.5), None, 6.0, 4.0),
        (QUESTION, warning.with_alpha(0.06), Some(warning.with_alpha(0.6)), 8.0, 6.0),
        (DROP_ZONE, color("base_color").with_alpha(0.85), Some(accent), 8.0, 8.0),
    ] {
        let mut style = filled(fill, across, down);
        style.set_border_width_all(border.map_or(0, |_| scaled(1.0).ceil() as i32));
        style.set_border_color(border.unwrap_or(fill));
        theme.set_type_variation(name, "PanelContainer");
        theme.set_stylebox("panel", name, &style);
    }
    theme.set_type_variation(SLIM, "Button");
    for (state, alpha) in
        [("normal", 0.0), ("disabled", 0.0), ("hover", 0.08), ("pressed", 0.12), ("hover_pressed", 0.12)]
    {
        theme.set_stylebox(state, SLIM, &filled(text_color().with_alpha(alpha), 4.0, 3.0));
    }
    theme.set_type_variation(FAINT, "Label");
    theme.set_color("font_color", FAINT, faint());
    theme.set_font_size("font_size", FAINT, font_size() * 9 / 10);
    for (name, class) in [("normal", "RichTextLabel"), ("focus", "RichTextLabel"), ("normal", FAINT)] {
        theme.set_stylebox(name, class, &StyleBoxEmpty::new_gd());
    }
    theme.set_constant("line_spacing", "Label", 0);
    theme.set_constant("paragraph_separation", "RichTextLabel", scaled(5.0) as i32);
    theme.set_constant("table_h_separation", "RichTextLabel", scaled(8.0) as i32);
    theme
}

pub fn font(name: &str) -> Gd<Font> {
    widgets::theme().get_font(name, "EditorFonts").expect("a theme falls back to its default")
}

pub fn font_size() -> i32 {
    widgets::theme().get_font_size("main_size", "EditorFonts")
}

fn syntax(name: &str) -> Color {
    let setting =
        editor().get_editor_settings().map(|it| it.get_setting(&format!("text_editor/theme/highlighting/{name}")));
    setting.and_then(|color| color.try_to().ok()).unwrap_or_else(text_color)
}

/// As in the script editor.
pub fn of_token(token: Token) -> Color {
    syntax(match token {
        Token::Keyword => "keyword_color",
        Token::ControlFlow => "control_flow_keyword_color",
        Token::Type => "engine_type_color",
        Token::Function => "function_color",
        Token::Member => "member_variable_color",
        Token::Annotation => "gdscript/annotation_color",
        Token::NodePath => "gdscript/node_reference_color",
        Token::Number => "number_color",
        Token::String => "string_color",
        Token::Comment => "comment_color",
        Token::Symbol => "symbol_color",
    })
}

pub fn of_severity(severity: Severity) -> (&'static str, Color) {
    match severity {
        Severity::Info => ("NodeInfo", faint()),
        Severity::Success => ("StatusSuccess", color("success_color")),
        Severity::Warning => ("StatusWarning", color("warning_color")),
        Severity::Error => ("StatusError", color("error_color")),
    }
}

pub fn panel(variation: &str) -> Gd<PanelContainer> {
    let mut panel = PanelContainer::new_alloc();
    panel.set_theme_type_variation(variation);
    panel.set_mouse_filter(MouseFilter::PASS);
    panel
}

/// One line that takes the spare width, and never asks for more.
pub fn line(name: &str) -> Gd<Label> {
    let mut label = wide(Label::new_alloc());
    label.set_name(name);
    label.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    label.set_text_overrun_behavior(OverrunBehavior::TRIM_ELLIPSIS);
    label.set_max_lines_visible(1);
    label
}

pub fn small(mut label: Gd<Label>) -> Gd<Label> {
    label.set_theme_type_variation(FAINT);
    label
}

pub fn symbol(icon: &str) -> Gd<TextureRect> {
    let mut symbol = TextureRect::new_alloc();
    symbol.set_texture(&widgets::icon(icon));
    symbol.set_stretch_mode(godot::classes::texture_rect::StretchMode::KEEP_CENTERED);
    symbol.set_custom_minimum_size(Vector2::splat(scaled(18.0)));
    symbol.set_v_size_flags(SizeFlags::SHRINK_BEGIN);
    symbol
}

/// A flat button for a row of the log. Its text is shown as it is.
pub fn slim(icon: &str, text: &str, tip: &str, pressed: impl Fn() + 'static) -> Gd<Button> {
    let mut button = button(text, tip, pressed);
    button.set_theme_type_variation(SLIM);
    button.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    button.set_focus_mode(FocusMode::ACCESSIBILITY);
    if !icon.is_empty() {
        button.set_button_icon(&widgets::icon(icon));
    }
    button
}

/// Makes a button take the spare width, and never ask for more.
pub fn stretched(button: Gd<Button>) -> Gd<Button> {
    let mut button = wide(button);
    button.set_text_alignment(HorizontalAlignment::LEFT);
    button.set_text_overrun_behavior(OverrunBehavior::TRIM_ELLIPSIS);
    button
}

/// A toolbar's button, which lasts as long as the dock.
pub fn lasting_tool(name: &str, icon: &'static str, tip: &str, pressed: impl Fn() + 'static) -> Gd<Button> {
    let mut button = button("", tip, pressed);
    button.set_name(name);
    button.set_accessibility_name(tip);
    button.set_theme_type_variation("FlatMenuButton");
    themed(&button, move |button| button.set_button_icon(&widgets::icon(icon)));
    button
}

pub fn copy_button(text: impl Fn() -> String + 'static) -> Gd<Button> {
    let mut button = slim("ActionCopy", "", "Copy", move || DisplayServer::singleton().clipboard_set(&text()));
    button.set_name("Copy");
    for (signal, icon) in [("pressed", "ImportCheck"), ("mouse_exited", "ActionCopy")] {
        let own = button.clone();
        on(&button, signal, move |_| own.clone().set_button_icon(&widgets::icon(icon)));
    }
    button
}

/// A drop-down that tells `chosen` the place of the person's choice.
pub fn options(name: &str, chosen: fn(&mut super::Panel, usize)) -> Gd<OptionButton> {
    let mut options = OptionButton::new_alloc();
    options.set_name(name);
    options.set_fit_to_longest_item(false);
    options.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    on(&options, "item_selected", move |arguments| {
        let index = arguments[0].to::<i64>() as usize;
        super::later(move |panel| chosen(panel, index));
    });
    options
}

pub fn fill<'a>(options: &mut Gd<OptionButton>, names: impl IntoIterator<Item = &'a str>, selected: Option<usize>) {
    let names: Vec<_> = names.into_iter().collect();
    if !(0..options.get_item_count()).map(|index| options.get_item_text(index).to_string()).eq(names.iter().copied()) {
        options.clear();
        names.into_iter().for_each(|name| options.add_item(name));
    }
    options.select(selected.map_or(-1, |index| index as i32));
}

pub fn fill_choice(options: &mut Gd<OptionButton>, choice: &chat::Choice) {
    let selected = choice.options.iter().position(|(id, _)| *id == choice.current);
    fill(options, choice.options.iter().map(|(_, name)| name.as_str()), selected);
}

pub fn empty(container: &Gd<impl Inherits<Node>>) {
    container.clone().upcast().get_children().iter_shared().for_each(|child| child.free());
}

/// `4 s`, `2 min 5 s`.
pub fn duration(time: std::time::Duration) -> String {
    match time.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}
