//! The list of conversations: resume, rename, delete.

use chat::{Chat, Conversation};
use godot::classes::control::SizeFlags;
use godot::classes::node::AutoTranslateMode;
use godot::classes::tree::SelectMode;
use godot::classes::{Button, HBoxContainer, Label, LineEdit, MarginContainer, Time, Tree, VBoxContainer};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use super::{Panel, does, later, look};
use crate::dock::widgets::{self, add, button, on, paragraph, scaled, wide};

pub struct Conversations {
    page: Gd<VBoxContainer>,
    tree: Gd<Tree>,
    note: Gd<Label>,
    title: Gd<LineEdit>,
    resume: Gd<Button>,
    rename: Gd<Button>,
    delete: Gd<Button>,
    shown: Option<Vec<Conversation>>,
    /// What a second press of Delete deletes.
    doomed: Option<String>,
}

impl Conversations {
    pub fn new(parent: &Gd<MarginContainer>) -> Self {
        let page = add(parent, VBoxContainer::new_alloc());
        let note = add(&page, look::small(paragraph("")));
        let mut tree = add(&page, Tree::new_alloc());
        tree.set_name("Conversations");
        tree.set_auto_translate_mode(AutoTranslateMode::DISABLED);
        tree.set_v_size_flags(SizeFlags::EXPAND_FILL);
        tree.set_theme_type_variation("TreeSecondary");
        tree.set_hide_root(true);
        tree.set_hide_folding(true);
        tree.set_select_mode(SelectMode::ROW);
        tree.set_columns(2);
        tree.set_column_clip_content(0, true);
        tree.set_column_expand(1, false);
        tree.set_column_custom_minimum_width(1, scaled(64.0) as i32);
        let resume =
            |panel: &mut Panel| panel.conversations.selected().into_iter().for_each(|it| panel.open(Some(it.id)));
        on(&tree, "item_activated", move |_| later(resume));
        on(&tree, "item_selected", |_| later(|panel| panel.conversations.leave_off()));

        let mut title = add(&page, LineEdit::new_alloc());
        title.set_name("NewTitle");
        title.hide();
        on(&title, "text_submitted", |_| later(rename));
        let row = add(&page, HBoxContainer::new_alloc());
        let resume = add(&row, wide(button("Resume", "", does(resume))));
        let rename = add(&row, wide(button("Rename", "", does(rename))));
        let mut delete = add(&row, wide(button("Delete", "Press it twice. This cannot be undone.", does(delete))));
        delete.set_name("Delete");
        Self { page, tree, note, title, resume, rename, delete, shown: None, doomed: None }
    }

    fn selected(&self) -> Option<Conversation> {
        self.shown.as_ref()?.get(self.tree.get_selected()?.get_index() as usize).cloned()
    }

    fn leave_off(&mut self) {
        self.doomed = None;
        self.title.hide();
    }

    pub fn show(&mut self, chat: &Chat, is_shown: bool) {
        self.page.set_visible(is_shown);
        if !is_shown {
            return self.leave_off();
        }
        if self.shown.as_ref() != Some(&chat.conversations) {
            let selected = self.selected().map(|it| it.id).or_else(|| chat.session.clone());
            self.tree.clear();
            let mut root = self.tree.create_item().expect("a tree that is not being drawn takes items");
            for conversation in &chat.conversations {
                let Some(mut item) = root.create_child() else { continue };
                item.set_text(0, &conversation.title);
                item.set_text(1, &age(&conversation.updated));
                item.set_custom_color(1, widgets::faint());
                item.set_text_alignment(1, HorizontalAlignment::RIGHT);
                if selected.as_ref() == Some(&conversation.id) {
                    item.select(0);
                }
            }
            self.shown = Some(chat.conversations.clone());
        }
        self.note.set_visible(chat.conversations.is_empty());
        self.note.set_text(if chat.can("list") {
            "There are none yet."
        } else {
            "This agent does not list its conversations."
        });
        let has_selection = self.selected().is_some();
        let is_blocked = !has_selection || chat.turn.is_some();
        self.resume.set_disabled(is_blocked);
        self.rename.set_disabled(!has_selection || !chat.is_ours());
        self.delete.set_disabled(is_blocked || !chat.can("delete"));
        self.delete.set_text(if self.doomed.is_some() { "Really?" } else { "Delete" });
    }
}

fn rename(panel: &mut Panel) {
    let Some(selected) = panel.conversations.selected() else { return };
    let title = &mut panel.conversations.title;
    if title.is_visible() {
        panel.chat.rename(&selected.id, &title.get_text().to_string());
        return title.hide();
    }
    title.show();
    title.set_text(&selected.title);
    title.select_all();
    title.grab_focus();
}

fn delete(panel: &mut Panel) {
    let Some(selected) = panel.conversations.selected() else { return };
    match panel.conversations.doomed.take() {
        Some(id) if id == selected.id => panel.chat.delete(&id),
        _ => panel.conversations.doomed = Some(selected.id),
    }
}

/// `5 min`, `3 h` or `2 d`, from a time in UTC.
fn age(updated: &str) -> String {
    let (time, Some(moment)) = (Time::singleton(), updated.get(..19)) else { return String::new() };
    match (time.get_unix_time_from_system() as i64 - time.get_unix_time_from_datetime_string(moment)) / 60 {
        ..1 => "now".into(),
        minutes @ ..60 => format!("{minutes} min"),
        minutes @ ..1440 => format!("{} h", minutes / 60),
        minutes => format!("{} d", minutes / 1440),
    }
}
