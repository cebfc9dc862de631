//! The badge in the editor's title bar. It has no animation, which would make the editor draw all the time.

use std::time::{Duration, Instant};

use catalog::{Code, list_some};
use godot::classes::box_container::AlignmentMode;
use godot::classes::control::{FocusMode, SizeFlags};
use godot::classes::editor_plugin::CustomControlContainer;
use godot::classes::node::AutoTranslateMode;
use godot::classes::text_server::OverrunBehavior;
use godot::classes::{Button, Control, EditorPlugin, HBoxContainer};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use super::widgets::{self, add, button, scaled, themed};
use crate::activity::{self, Activity, clients};
use crate::engine;
use crate::session::{self, state};

/// How long it goes on saying "working" after a call, and the least time that it says "failed".
const LINGER: Duration = Duration::from_millis(1200);
/// The same for every text, so that the buttons beside it stay where the person aims.
const WIDTH: f32 = 150.0;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mood {
    Connected,
    Working,
    Failed,
    Refused,
}

#[derive(Clone, PartialEq, Eq)]
struct Look {
    mood: Mood,
    text: String,
    words: String,
}

#[derive(Clone)]
struct Badge {
    row: Gd<HBoxContainer>,
    face: Gd<Button>,
    cross: Gd<Button>,
    look: Option<Look>,
    since: Instant,
}

#[derive(Default)]
struct Shown(Option<Badge>);

pub fn start(plugin: &mut Gd<EditorPlugin>) {
    let mut row = HBoxContainer::new_alloc();
    row.set_name("EstragonBadge");
    row.set_alignment(AlignmentMode::END);
    row.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    row.add_theme_constant_override("separation", 0);
    row.hide();
    let mut face = add(&row, button("", "", super::bring_to_front));
    face.set_text_overrun_behavior(OverrunBehavior::TRIM_ELLIPSIS);
    face.set_text_alignment(HorizontalAlignment::LEFT);
    let tip = "Disconnect all AI clients, and refuse them until you allow connections again.";
    let mut cross = add(&row, button("", tip, super::settings::disconnect));
    cross.set("accessibility_name", &"Disconnect AI Clients".to_variant());
    for (button, name) in [(&mut face, "Status"), (&mut cross, "Disconnect")] {
        button.set_name(name);
        button.set_theme_type_variation("FlatMenuButton");
        button.set_focus_mode(FocusMode::ACCESSIBILITY);
        button.set_v_size_flags(SizeFlags::SHRINK_CENTER);
    }
    plugin.add_control_to_container(CustomControlContainer::TOOLBAR, &row);
    engine::internals::put_before_run_bar(&row.clone().upcast());
    let badge = Badge { row, face, cross: cross.clone(), look: None, since: Instant::now() };
    state(|shown: &mut Shown| shown.0 = Some(badge));
    themed(&cross, |cross| {
        cross.set_button_icon(&widgets::icon("Close"));
        repaint();
    });
    session::subscribe(engine::main_window(), "size_changed", |_| repaint());
}

fn repaint() {
    state(|shown: &mut Shown| shown.0.clone()).into_iter().for_each(Badge::paint);
}

pub fn stop(plugin: &mut Gd<EditorPlugin>) {
    if let Some(Badge { row, .. }) = state(|shown: &mut Shown| shown.0.take()) {
        plugin.remove_control_from_container(CustomControlContainer::TOOLBAR, &row);
        row.free();
    }
}

fn look() -> Option<Look> {
    let (names, under_way) = (clients::connected(), activity::under_way());
    if names.is_empty() && under_way.is_empty() {
        return None;
    }
    let who = if names.is_empty() { "The AI".into() } else { list_some(&names, 4) };
    let (worked, failed) = state(|activity: &mut Activity| (activity.worked.clone(), activity.failed.clone()));
    let lingering = worked.filter(|(_, ended)| ended.elapsed() < LINGER && failed.is_none());
    let look = |mood, text: &str, words: String| Some(Look { mood, text: text.into(), words });
    match (under_way.into_iter().next_back().or(lingering.map(|(caption, _)| caption)), failed) {
        _ if !super::settings::allows_connections() => look(
            Mood::Refused,
            "AI refused",
            format!("{who} tried to connect, but this project allows no connections.\nClick to change that."),
        ),
        (Some(caption), _) => look(Mood::Working, &caption, format!("Working: {caption}\nConnected: {who}")),
        (None, Some((caption, end))) if end.failure == Some(Code::UserBusy) => {
            look(Mood::Connected, "Waiting for you", format!("\"{caption}\" made way for you.\nConnected: {who}"))
        }
        (None, Some((caption, end))) => {
            let cause = catalog::value::shorten(end.text.lines().next().unwrap_or_default().to_owned(), 140);
            look(Mood::Failed, "Last call failed", format!("Failed: {caption}\n{cause}\nConnected: {who}"))
        }
        (None, None) => {
            let text = if let [only] = names.as_slice() { only.clone() } else { format!("{} clients", names.len()) };
            look(Mood::Connected, &text, format!("Connected: {who}\nClick to see the activity."))
        }
    }
}

pub fn update() {
    let look = look();
    let changed = state(|shown: &mut Shown| {
        let badge = shown.0.as_mut().filter(|badge| badge.look != look)?;
        let is_failure = badge.look.as_ref().is_some_and(|look| look.mood == Mood::Failed);
        if is_failure && look.is_some() && badge.since.elapsed() < LINGER {
            return None;
        }
        (badge.look, badge.since) = (look, Instant::now());
        Some(badge.clone())
    });
    changed.into_iter().for_each(Badge::paint);
}

impl Badge {
    fn paint(mut self) {
        self.row.set_visible(self.look.is_some());
        let Some(Look { mood, text, words }) = self.look else { return };
        let (icon, color) = match mood {
            Mood::Connected => ("StatusSuccess", widgets::text_color()),
            Mood::Working => ("Edit", widgets::color("accent_color")),
            Mood::Failed => ("StatusError", widgets::color("error_color")),
            Mood::Refused => ("StatusWarning", widgets::color("warning_color")),
        };
        let tint = if mood == Mood::Working { color } else { Color::WHITE };
        let face = &mut self.face;
        face.begin_bulk_theme_override();
        face.add_theme_color_override("font_color", color);
        for name in ["icon_normal_color", "icon_hover_color", "icon_pressed_color"] {
            face.add_theme_color_override(name, tint);
        }
        face.end_bulk_theme_override();
        face.set_button_icon(&widgets::icon(icon));
        face.set_text(&text);
        face.set_tooltip_text(&words);
        // In a narrow window the text gives way, down to the icon alone.
        let wanted = |control: Gd<Control>| control.get_combined_minimum_size().x;
        let taken = self.row.get_parent_control().map_or(0.0, wanted) - wanted(self.row.clone().upcast());
        let room = engine::main_window().get_size().x as f32 - taken - scaled(56.0);
        face.set_custom_minimum_size(Vector2::new(room.clamp(0.0, scaled(WIDTH)), 0.0));
        self.cross.set_visible(mood != Mood::Refused);
    }
}
