//! The input, with its attachments, the mode, and Send.

use chat::{Chat, Stage};
use godot::classes::text_edit::LineWrappingMode;
use godot::classes::{
    Button, DisplayServer, HBoxContainer, HFlowContainer, InputEventKey, ItemList, OptionButton, TextEdit,
    VBoxContainer,
};
use godot::global::Key;
use godot::prelude::*;

use super::attachments::{self, Attachment};
use super::{Page, Panel, does, later, look};
use crate::dock::widgets::{self, add, button, on, scaled};
use crate::engine;

const MOST_MENTIONS: usize = 30;
const MOST_ATTACHMENTS: usize = 20;

pub struct Composer {
    column: Gd<VBoxContainer>,
    input: Gd<TextEdit>,
    chips: Gd<HFlowContainer>,
    attached: Vec<Attachment>,
    mentions: Gd<ItemList>,
    /// All that `@` can find, while it is open, and the places of those that are listed.
    candidates: Option<(Vec<String>, Vec<Attachment>)>,
    listed: Vec<usize>,
    mode: Gd<OptionButton>,
    model: Gd<Button>,
    send: Gd<Button>,
    stop: Gd<Button>,
}

impl Composer {
    pub fn new(parent: &Gd<VBoxContainer>) -> Self {
        let column = add(parent, VBoxContainer::new_alloc());
        let mut mentions = add(&column, ItemList::new_alloc());
        mentions.set_name("Mentions");
        mentions.set_auto_translate_mode(godot::classes::node::AutoTranslateMode::DISABLED);
        mentions.set_focus_mode(godot::classes::control::FocusMode::NONE);
        mentions.set_theme_type_variation("ItemListSecondary");
        mentions.hide();
        on(&mentions, "item_clicked", |arguments| {
            if arguments[2].to::<i64>() == 1 {
                later(|panel| panel.composer.pick());
            }
        });
        let mut chips = add(&column, HFlowContainer::new_alloc());
        chips.set_name("Attached");
        chips.hide();

        let mut input = add(&column, TextEdit::new_alloc());
        input.set_name("Prompt");
        input.set_accessibility_name("Message");
        input.set_line_wrapping_mode(LineWrappingMode::BOUNDARY);
        input.set_tab_input_mode(false);
        for signal in ["text_changed", "caret_changed"] {
            on(&input, signal, |_| later(|panel| panel.composer.follow_caret()));
        }
        let (own, list) = (input.clone(), mentions.clone());
        on(&input, "gui_input", move |arguments| {
            let key =
                engine::object::<InputEventKey>(arguments[0]).filter(|key| key.is_pressed() && !own.has_ime_text());
            if key.is_some_and(|key| take_key(&key, &mut own.clone(), &mut list.clone())) {
                own.clone().accept_event();
            }
        });

        let row = add(&column, HBoxContainer::new_alloc());
        let set_mode = |panel: &mut Panel, index: usize| {
            panel.chat.modes.options.get(index).cloned().into_iter().for_each(|(id, _)| panel.chat.set_mode(&id));
        };
        let mode = add(&row, look::options("Mode", set_mode));
        let mut model = add(&row, look::stretched(look::slim("", "", "", does(|panel| panel.go_to(Page::Setup)))));
        model.set_name("Chosen");
        widgets::themed(&model, |model| model.add_theme_color_override("font_color", widgets::faint()));
        let send = add(&row, button("Send", "Enter sends, and Shift+Enter begins a new line.", does(send)));
        let stop =
            add(&row, button("Stop", "End the turn (Esc). What was applied stays.", does(|panel| panel.chat.stop())));
        widgets::themed(&stop, |stop| stop.set_button_icon(&widgets::icon("Stop")));
        let (attached, listed) = (Vec::new(), Vec::new());
        let mut composer =
            Self { column, input, chips, attached, mentions, candidates: None, listed, mode, model, send, stop };
        composer.follow_caret();
        composer
    }

    pub fn focus(&mut self) {
        self.column.show();
        self.input.grab_focus();
    }

    pub fn show(&mut self, chat: &Chat, is_shown: bool) {
        self.column.set_visible(is_shown);
        look::fill_choice(&mut self.mode, &chat.modes);
        self.mode.set_visible(chat.modes.options.len() > 1);
        self.mode.set_tooltip_text(if chat.is_ours() {
            "Ask explains, and can only read.\nAgent edits, checks and playtests."
        } else {
            ""
        });
        let model = match chat.model() {
            "" if chat.host.command.is_some() => chat.host.agent_name(),
            "" if chat.stage == Stage::Ready => "No model",
            model => model,
        };
        self.model.set_text(model);
        self.model.set_tooltip_text(format!("{model}\n{}", chat::text(&chat.settings["endpoint"])).trim());
        let is_asking = chat.is_ours() && chat.modes.current == "ask";
        self.input.set_placeholder(if is_asking { "Ask about the project" } else { "Say what to build or change" });
        self.send.set_visible(chat.turn.is_none());
        self.send.set_disabled(!chat.is_idle());
        self.stop.set_visible(chat.turn.is_some());
    }

    pub fn attach(&mut self, attachments: impl IntoIterator<Item = Attachment>) {
        for attachment in attachments {
            if self.attached.len() == MOST_ATTACHMENTS {
                engine::toast(&format!("A message takes at most {MOST_ATTACHMENTS} attachments; attach their folder."));
                break;
            }
            self.attached.extend((!self.attached.contains(&attachment)).then_some(attachment));
        }
        look::empty(&self.chips);
        self.chips.set_visible(!self.attached.is_empty());
        for attachment in &self.attached {
            let own = attachment.clone();
            let detach = move |panel: &mut Panel| {
                panel.composer.attached.retain(|other| *other != own);
                panel.composer.attach([]);
            };
            let name = catalog::value::shorten(attachment.name.clone(), 20);
            let chip = look::slim(&attachment.icon(), &format!("{name}  ×"), "Take it off the message.", does(detach));
            add(&add(&self.chips, look::panel(look::CARD)), chip);
        }
    }

    /// What is typed after the `@` at the caret.
    fn query(&self) -> Option<String> {
        let line = self.input.get_line(self.input.get_caret_line()).to_string();
        let before: String = line.chars().take(self.input.get_caret_column() as usize).collect();
        chat::mention::query(&before).map(String::from)
    }

    fn follow_caret(&mut self) {
        let height = self.input.get_total_visible_line_count().clamp(2, 8) * self.input.get_line_height();
        self.input.set_custom_minimum_size(Vector2::new(0.0, height as f32 + scaled(14.0)));
        let Some(query) = self.query() else {
            (self.candidates, self.listed) = (None, Vec::new());
            return self.mentions.hide();
        };
        let (names, candidates) = self.candidates.get_or_insert_with(|| attachments::candidates().into_iter().unzip());
        let found = chat::mention::search(&query, names, MOST_MENTIONS);
        if found != self.listed {
            self.mentions.clear();
            for index in &found {
                self.mentions.add_item_ex(&names[*index]).icon(&widgets::icon(&candidates[*index].icon())).done();
            }
            found.first().into_iter().for_each(|_| self.mentions.select(0));
            self.mentions.set_custom_minimum_size(Vector2::new(0.0, scaled(12.0 + 24.0 * found.len().min(6) as f32)));
            self.mentions.set_visible(!found.is_empty());
            self.listed = found;
        }
    }

    fn pick(&mut self) {
        self.follow_caret();
        let selected = self.mentions.get_selected_items().get(0).and_then(|row| self.listed.get(row as usize));
        let picked = selected.and_then(|index| self.candidates.as_ref()?.1.get(*index).cloned());
        let Some((picked, query)) = picked.zip(self.query()) else { return };
        let (line, column) = (self.input.get_caret_line(), self.input.get_caret_column());
        self.input.select(line, column - query.chars().count() as i32, line, column);
        self.input.insert_text_at_caret(&format!("{} ", picked.name));
        self.attach([picked]);
        self.follow_caret();
    }
}

/// Says whether the key was the chat's.
fn take_key(key: &Gd<InputEventKey>, input: &mut Gd<TextEdit>, mentions: &mut Gd<ItemList>) -> bool {
    let (code, is_searching) = (key.get_keycode(), mentions.is_visible());
    match code {
        Key::UP | Key::DOWN if is_searching => {
            let row = mentions.get_selected_items().get(0).unwrap_or(0) + if code == Key::UP { -1 } else { 1 };
            let row = row.rem_euclid(mentions.get_item_count());
            mentions.select(row);
            mentions.ensure_current_is_visible();
        }
        Key::ENTER | Key::KP_ENTER if key.is_shift_pressed() => input.insert_text_at_caret("\n"),
        Key::ENTER | Key::KP_ENTER => later(|panel| {
            // Keys that came within this frame may have opened the search.
            panel.composer.follow_caret();
            if panel.composer.mentions.is_visible() { panel.composer.pick() } else { send(panel) }
        }),
        Key::TAB if is_searching => later(|panel| panel.composer.pick()),
        Key::ESCAPE if is_searching => mentions.hide(),
        Key::ESCAPE if !key.is_echo() => later(|panel| panel.chat.stop()),
        _ if key.is_action("ui_paste") && key.is_command_or_control_pressed() => {
            let display = DisplayServer::singleton();
            let image =
                (!display.clipboard_has() && display.clipboard_has_image()).then(|| display.clipboard_get_image());
            let Some(image) = image.flatten() else { return false };
            later(|panel| attachments::add_picture(panel, "Pasted picture", image));
        }
        _ => return false,
    }
    true
}

fn send(panel: &mut Panel) {
    if panel.chat.settings["model"] == "" {
        return panel.go_to(Page::Setup);
    }
    let composer = &mut panel.composer;
    let blocks: Vec<_> = composer.attached.iter().map(|attachment| attachment.block(panel.chat.is_ours())).collect();
    if !panel.log.is_reverting && panel.chat.prompt(&composer.input.get_text().to_string(), &blocks) {
        // Unlike `clear`, this can be undone, which brings back a prompt that failed.
        composer.input.select_all();
        composer.input.delete_selection();
        composer.attached.clear();
        composer.attach([]);
        panel.log.follow();
    }
}
