//! The Settings tab. All of it but the sharing of notes is stored on this device, outside the project.

use std::rc::Rc;

use catalog::{Consent, Permissions, Result};
use godot::classes::control::SizeFlags;
use godot::classes::node::AutoTranslateMode;
use godot::classes::scroll_container::ScrollMode;
use godot::classes::{CheckBox, HBoxContainer, Label, ScrollContainer, SpinBox, TextEdit, VBoxContainer};
use godot::prelude::*;
use link::Settings;
use project::memory::Memory;

use super::widgets::{self, add, button, on, paragraph, scaled, themed, wide};
use crate::activity::clients;
use crate::engine;
use crate::session::{self, session, state};

/// What the tab shows.
#[derive(Clone, Default, PartialEq)]
struct Stored {
    permissions: Permissions,
    settings: Settings,
    has_notes: bool,
    notes_travel: bool,
}

#[derive(Default)]
struct Form {
    stored: Stored,
    /// Each puts one stored value into its control.
    fields: Vec<Field>,
}

type Field = Rc<dyn Fn(&Stored)>;

fn field<T: GodotClass>(control: &Gd<T>, show: impl Fn(&mut Gd<T>, &Stored) + 'static) {
    let control = control.clone();
    state(|form: &mut Form| form.fields.push(Rc::new(move |stored| show(&mut control.clone(), stored))));
}

fn load() -> Result<Stored> {
    let memory = Memory::of(&session().project).ok().filter(|memory| memory.dir().file().is_dir());
    Ok(Stored {
        permissions: session().permissions()?,
        settings: session::reload_settings()?,
        has_notes: memory.is_some(),
        notes_travel: memory.is_some_and(|memory| memory.travels()),
    })
}

/// Shows what is stored, which a command may have changed. What cannot be read allows nothing.
pub fn refresh() {
    let stored = load().unwrap_or_default();
    let fields = state(|form: &mut Form| {
        form.stored = stored.clone();
        form.fields.clone()
    });
    fields.iter().for_each(|show| show(&stored));
}

fn change(edit: impl FnOnce(&mut Stored)) {
    let store = |before: Stored| {
        let (mut after, home) = (before.clone(), &session().project_home);
        edit(&mut after);
        let failed = |cause| catalog::Error::io("storing the settings", &cause);
        if after.permissions != before.permissions {
            home.store("permissions", &after.permissions).map_err(failed)?;
        }
        if after.permissions.connections != before.permissions.connections {
            clients::forget_all();
            state(|activity: &mut crate::activity::Activity| activity.failed = None);
        }
        if after.notes_travel != before.notes_travel {
            Memory::of(&session().project)?.set_travels(after.notes_travel)?;
        }
        if after.settings == before.settings { Ok(()) } else { home.set_settings(&after.settings).map_err(failed) }
    };
    if let Err(error) = load().and_then(store) {
        engine::toast(&error.message);
    }
    refresh();
}

pub fn allows_connections() -> bool {
    state(|form: &mut Form| form.stored.permissions.connections)
}

/// The badge's cross.
pub fn disconnect() {
    change(|stored| stored.permissions.connections = false);
    super::connect::stop();
    engine::toast("AI clients are refused until you allow connections in the Estragon dock.");
}

/// Shown above the activity while the project takes no connections.
pub fn notice() -> Gd<VBoxContainer> {
    let mut notice = VBoxContainer::new_alloc();
    notice.set_name("Notice");
    let text = add(&notice, paragraph("This project takes no AI connections on this device."));
    themed(&text, |text| text.add_theme_color_override("font_color", widgets::color("warning_color")));
    let tip = "Let your AI clients read this project. Edits and runs are allowed apart, under Settings.";
    add(&notice, button("Allow Connections", tip, || change(|stored| stored.permissions.connections = true)));
    field(&notice, |notice, stored| notice.set_visible(!stored.permissions.connections));
    notice
}

pub fn page() -> Gd<ScrollContainer> {
    let mut page = ScrollContainer::new_alloc();
    page.set_horizontal_scroll_mode(ScrollMode::DISABLED);
    page.set_follow_focus(true);
    let rows = add(&page, wide(VBoxContainer::new_alloc()));
    let check = |text, tip, value| check(&rows, text, tip, value);

    heading(&rows, "Allow on This Device");
    check("Connections", "AI clients may connect and read this project.", |it| &mut it.permissions.connections);
    let edits = check("Edits", "They may change scenes, files and settings.", |it| &mut it.permissions.edits);
    let tip = "They may run the game and builds.\nThat is no sandbox: the AI's code runs with your full rights.";
    let runs = check("Runs", tip, |it| &mut it.permissions.runs);
    for check in [edits, runs] {
        field(&check, |check, stored| check.set_disabled(!stored.permissions.connections));
    }

    for consent in Consent::ALL {
        add_consent(&rows, consent);
    }

    heading(&rows, "Protected Paths");
    add(&rows, protected_paths());

    heading(&rows, "Edits");
    let tip = "After each edit, go to its scene and select what it changed.";
    check("Reveal the AI's Edits", tip, |it| &mut it.settings.reveal);
    let tip = "When the AI looks at a moment of an animation, leave the playhead there.";
    check("Playhead Follows the AI", tip, |it| &mut it.settings.playhead_follows);
    let tip = "A scene's first AI edit adds hidden metadata to its root, in the same undo step.\nThe AI can list the \
               marked scenes for a store's disclosure form.";
    check("Mark Scenes as AI-Edited", tip, |it| &mut it.settings.mark_scenes);
    let tip = "Pause after each op of a batch, so that you can watch it.\nA key or click of yours skips the rest.";
    let mut delay = number(
        &rows,
        "Delay per Op",
        tip,
        (0.0, 2000.0, 50.0),
        |it| it.op_delay_ms.into(),
        |it, ms| it.op_delay_ms = ms as u32,
    );
    delay.set_suffix("ms");

    heading(&rows, "Memory");
    let tip = "Let the AI's notes in ai/ travel in version control and in archives of the project.\nAn exported game \
               never has them. It can be set once there are notes.";
    let share = check("Share the AI's Notes", tip, |it| &mut it.notes_travel);
    field(&share, |share, stored| share.set_disabled(!stored.has_notes));

    heading(&rows, "Connect");
    let tip = "The port of the HTTP server, on this computer only.";
    number(
        &rows,
        "HTTP Port",
        tip,
        (1024.0, 65535.0, 1.0),
        |it| it.http_port.into(),
        |it, port| it.http_port = port as u16,
    );
    super::connect::add_to(&rows);

    on(&page, "visibility_changed", |_| refresh());
    on(&page, "mouse_entered", |_| refresh());
    session::subscribe(engine::main_window(), "focus_entered", |_| refresh());
    page
}

fn heading(rows: &Gd<VBoxContainer>, text: &str) {
    let mut label = Label::new_alloc();
    label.set_theme_type_variation("HeaderSmall");
    label.set_text(text);
    if rows.get_child_count() > 0 {
        label.set_custom_minimum_size(Vector2::new(0.0, scaled(34.0)));
        label.set_vertical_alignment(godot::global::VerticalAlignment::BOTTOM);
    }
    add(rows, label);
}

fn check(rows: &Gd<VBoxContainer>, text: &str, tip: &str, value: fn(&mut Stored) -> &mut bool) -> Gd<CheckBox> {
    let mut check = add(rows, CheckBox::new_alloc());
    check.set_text(text);
    check.set_clip_text(true);
    check.set_tooltip_text(tip);
    on(&check, "toggled", move |is_on| change(|stored| *value(stored) = is_on[0].booleanize()));
    field(&check, move |check, stored| check.set_pressed_no_signal(*value(&mut stored.clone())));
    check
}

/// A standing consent shows only while it is given, so that the person can take it back.
fn add_consent(rows: &Gd<VBoxContainer>, consent: Consent) {
    let mut check = add(rows, CheckBox::new_alloc());
    check.set_text(&GString::from(consent.name()).replace("-", " ").capitalize());
    check.set_clip_text(true);
    check.set_tooltip_text(&format!("Without asking, the AI may {}.\nUntick it to be asked again.", consent.about()));
    on(&check, "toggled", move |_| change(|stored| stored.permissions.consents.retain(|given| *given != consent)));
    field(&check, move |check, stored| {
        check.set_pressed_no_signal(true);
        check.set_visible(stored.permissions.consents.contains(&consent));
    });
}

fn number(
    rows: &Gd<VBoxContainer>,
    text: &str,
    tip: &str,
    (least, most, step): (f64, f64, f64),
    get: fn(&Settings) -> f64,
    set: fn(&mut Settings, f64),
) -> Gd<SpinBox> {
    let mut row = add(rows, HBoxContainer::new_alloc());
    row.set_tooltip_text(tip);
    add(&row, wide(Label::new_alloc())).set_text(text);
    let mut number = add(&row, SpinBox::new_alloc());
    number.set_name(&format!("{text} Number"));
    number.set_tooltip_text(tip);
    number.set_custom_minimum_size(Vector2::new(scaled(104.0), 0.0));
    number.set_max(most);
    number.set_min(least);
    number.set_custom_arrow_step(step);
    number.set_select_all_on_focus(true);
    on(&number, "value_changed", move |value| change(|stored| set(&mut stored.settings, value[0].to())));
    field(&number, move |number, stored| number.set_value_no_signal(get(&stored.settings)));
    number
}

fn protected_paths() -> Gd<TextEdit> {
    let rules = |text: &Gd<TextEdit>| -> Vec<String> {
        text.get_text().to_string().lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()
    };
    let mut text = TextEdit::new_alloc();
    text.set_name("Protected Paths Text");
    text.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    text.set_placeholder("One on each line, such as\nres://art or *.blend");
    text.set_tooltip_text("Files, folders and patterns that the AI may read but never write.");
    text.set_custom_minimum_size(Vector2::new(0.0, scaled(64.0)));
    text.set_fit_content_height_enabled(true);
    text.set_tab_input_mode(false);
    text.set_v_size_flags(SizeFlags::SHRINK_BEGIN);
    let own = text.clone();
    on(&text, "text_changed", move |_| change(|stored| stored.permissions.protected = rules(&own)));
    field(&text, move |text, stored| {
        // What the person has just typed is stored a frame later.
        if !text.has_focus() && rules(text) != stored.permissions.protected {
            text.set_text(&stored.permissions.protected.join("\n"));
        }
    });
    text
}
