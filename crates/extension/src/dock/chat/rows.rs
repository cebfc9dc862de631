//! One item of the transcript as controls.

use std::cell::Cell;
use std::rc::Rc;

use chat::transcript::Item;
use godot::classes::{Button, Control, HBoxContainer, MarginContainer, PanelContainer, VBoxContainer};
use godot::prelude::*;

use super::rich::{self, Document};
use super::undo::Footer;
use super::{cards, later, look};
use crate::dock::widgets::{self, add, paragraph};

pub struct Row {
    pub holder: Gd<MarginContainer>,
    /// The item's revision and whether it streamed, when it was last shown.
    shown: Option<(u64, bool)>,
    content: Content,
}

enum Content {
    /// Made anew when it changes.
    Whole(Option<Item>),
    Text(Document),
    Thought {
        head: Gd<Button>,
        is_open: Rc<Cell<bool>>,
        text: Document,
    },
    End(Footer),
}

impl Row {
    pub fn new(item: &Item) -> Self {
        let mut holder = MarginContainer::new_alloc();
        let content = match item {
            Item::Reply(_) | Item::Plan(_) => {
                let text = Document::new();
                holder.add_child(&text.column);
                Content::Text(text)
            }
            Item::Thought { .. } => {
                let (mut column, is_open) = (add(&holder, VBoxContainer::new_alloc()), Rc::new(Cell::new(false)));
                let toggled = Rc::clone(&is_open);
                let toggle = move || {
                    toggled.set(!toggled.get());
                    later(|panel| panel.log.stay());
                };
                let mut head = add(&column, look::stretched(look::slim("GuiTreeArrowRight", "", "", toggle)));
                head.set_name("Thought");
                head.add_theme_color_override("font_color", widgets::faint());
                let mut text = Document::new();
                text.column.set_modulate(Color::WHITE.with_alpha(0.7));
                text.column.hide();
                column.add_child(&text.column);
                Content::Thought { head, is_open, text }
            }
            Item::End { task, took } => Content::End(Footer::new(&holder, task, *took)),
            Item::Prompt { .. } | Item::Notice(..) | Item::Call(_) => Content::Whole(None),
        };
        Self { holder, shown: None, content }
    }

    pub fn footer(&mut self) -> Option<&mut Footer> {
        if let Content::End(footer) = &mut self.content { Some(footer) } else { None }
    }

    pub fn show(&mut self, (item, revision): &(Item, u64), is_streaming: bool, is_idle: bool) {
        let has_changed = self.shown.replace((*revision, is_streaming)) != Some((*revision, is_streaming));
        match (&mut self.content, item) {
            (Content::Text(text), Item::Reply(markdown) | Item::Plan(markdown)) if has_changed => {
                text.show(markdown, is_streaming && matches!(item, Item::Reply(_)));
            }
            (Content::Thought { head, is_open, text }, Item::Thought { text: markdown, began, took }) => {
                head.set_text(&match (began, took) {
                    (Some(began), _) => format!("Thinking… {}", look::duration(began.elapsed())),
                    (_, Some(took)) if took.as_secs() > 0 => format!("Thought for {}", look::duration(*took)),
                    _ => "Thought".into(),
                });
                let was_toggled = text.column.is_visible() != is_open.get();
                if was_toggled {
                    text.column.set_visible(is_open.get());
                    head.set_button_icon(&widgets::icon(if is_open.get() {
                        "GuiTreeArrowDown"
                    } else {
                        "GuiTreeArrowRight"
                    }));
                }
                if is_open.get() && (has_changed || was_toggled) {
                    text.show(markdown, is_streaming);
                }
            }
            (Content::End(footer), _) => footer.show(is_idle),
            (Content::Whole(shown), _) if has_changed && shown.as_ref() != Some(item) => {
                look::empty(&self.holder);
                whole(item).into_iter().for_each(|control| self.holder.add_child(&control));
                *shown = Some(item.clone());
            }
            _ => {}
        }
    }
}

fn whole(item: &Item) -> Option<Gd<Control>> {
    Some(match item {
        Item::Prompt { text, attached, pictures } => prompt(text, attached, pictures).upcast(),
        Item::Call(call) => cards::call(call).upcast(),
        Item::Notice(severity, text) => {
            let (row, (icon, color)) = (HBoxContainer::new_alloc(), look::of_severity(*severity));
            add(&row, look::symbol(icon));
            let mut label = add(&row, rich::label());
            label.push_color(color);
            rich::add_clipped(&mut label, text);
            row.upcast()
        }
        _ => return None,
    })
}

fn prompt(text: &str, attached: &[String], pictures: &[String]) -> Gd<PanelContainer> {
    let panel = look::panel(look::PROMPT);
    let mut column = add(&panel, VBoxContainer::new_alloc());
    if !text.is_empty() {
        let mut label = rich::label();
        label.add_theme_constant_override("paragraph_separation", 0);
        rich::add_clipped(&mut label, text);
        column.add_child(&label);
    }
    if !attached.is_empty() {
        add(&column, look::small(paragraph(&format!("With {}", catalog::list_some(attached, 12)))));
    }
    pictures.iter().filter_map(|data| cards::picture(data)).for_each(|picture| column.add_child(&picture));
    panel
}
