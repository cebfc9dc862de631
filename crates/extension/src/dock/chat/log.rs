//! The scrolling transcript. Only its latest items have controls, so its length costs nothing.

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;

use chat::transcript::Item;
use chat::{Chat, Stage};
use godot::classes::control::SizeFlags;
use godot::classes::scroll_container::ScrollMode;
use godot::classes::{Button, Label, MarginContainer, ScrollContainer, VBoxContainer};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use super::rows::Row;
use super::undo::Footer;
use super::{Page, does, look};
use crate::dock::widgets::{add, button, on, paragraph, scaled, wide};

/// How many items get controls at a time,
const BATCH: usize = 24;
/// and how many keep them while the log follows its end.
const MOST_ROWS: usize = 3 * BATCH;

pub struct Log {
    pub is_reverting: bool,
    page: Gd<MarginContainer>,
    column: Gd<VBoxContainer>,
    earlier: Gd<Button>,
    latest: Gd<Button>,
    welcome: Gd<VBoxContainer>,
    hint: Gd<Label>,
    choose: Gd<Button>,
    rows: VecDeque<Row>,
    /// The place of the first row's item.
    first: usize,
    edition: Option<u64>,
    scroll: Gd<ScrollContainer>,
    /// The distance from the end that the view keeps while the content changes. With 0 it follows.
    anchor: Rc<Cell<Option<f64>>>,
}

impl Log {
    pub fn new(parent: &Gd<MarginContainer>) -> Self {
        let page = add(parent, MarginContainer::new_alloc());
        let mut scroll = add(&page, ScrollContainer::new_alloc());
        scroll.set_name("Transcript");
        scroll.set_horizontal_scroll_mode(ScrollMode::DISABLED);
        // A bar that comes and goes would wrap all the text anew.
        scroll.set_vertical_scroll_mode(ScrollMode::RESERVE);
        let all = add(&scroll, wide(VBoxContainer::new_alloc()));
        let earlier =
            add(&all, look::slim("", "Show Earlier Messages", "", does(|panel| panel.log.extend(&panel.chat))));
        let mut column = add(&all, VBoxContainer::new_alloc());
        column.set_name("Rows");
        column.add_theme_constant_override("separation", scaled(6.0) as i32);

        let mut latest =
            add(&page, button("Latest", "Go to the end, and follow it.", does(|panel| panel.log.follow())));
        latest.set_h_size_flags(SizeFlags::SHRINK_CENTER);
        latest.set_v_size_flags(SizeFlags::SHRINK_END);
        let mut welcome = add(&page, VBoxContainer::new_alloc());
        welcome.set_v_size_flags(SizeFlags::SHRINK_CENTER);
        let mut hint = add(&welcome, look::small(paragraph("")));
        hint.set_horizontal_alignment(HorizontalAlignment::CENTER);
        let mut choose = add(&welcome, button("Choose a Model", "", does(|panel| panel.go_to(Page::Setup))));
        choose.set_h_size_flags(SizeFlags::SHRINK_CENTER);

        let anchor = Rc::new(Cell::new(Some(0.0)));
        hold(&scroll, &anchor);
        let rows = VecDeque::new();
        Self {
            is_reverting: false,
            page,
            column,
            earlier,
            latest,
            welcome,
            hint,
            choose,
            rows,
            first: 0,
            edition: None,
            scroll,
            anchor,
        }
    }

    pub fn reset(&mut self) {
        self.edition = None;
    }

    pub fn follow(&mut self) {
        self.anchor.set(Some(0.0));
        self.scroll.set_v_scroll(i32::MAX);
    }

    /// What the person has just unfolded stays where it is.
    pub fn stay(&mut self) {
        self.anchor.set(None);
    }

    pub fn footers(&mut self) -> impl Iterator<Item = &mut Footer> {
        self.rows.iter_mut().filter_map(Row::footer)
    }

    fn extend(&mut self, chat: &Chat) {
        if self.edition != Some(chat.transcript.edition) {
            return;
        }
        self.anchor.set(Some(distance(&self.scroll)));
        for (item, _) in chat.transcript.items[..self.first].iter().rev().take(BATCH) {
            let row = Row::new(item);
            self.column.add_child(&row.holder);
            self.column.move_child(&row.holder, 0);
            self.rows.push_front(row);
            self.first -= 1;
        }
    }

    pub fn show(&mut self, chat: &Chat) {
        let items: &[(Item, u64)] = if chat.stage == Stage::Opening { &[] } else { &chat.transcript.items };
        let is_other = self.edition.replace(chat.transcript.edition) != self.edition;
        if is_other || self.first + self.rows.len() > items.len() || items.len() > self.first + self.rows.len() + BATCH
        {
            self.rows.drain(..).for_each(|row| row.holder.free());
            self.first = items.len().saturating_sub(BATCH);
            self.follow();
        }
        for (item, _) in &items[self.first + self.rows.len()..] {
            let row = Row::new(item);
            self.column.add_child(&row.holder);
            self.rows.push_back(row);
            // What is kept for earlier messages would drag the view along with new ones.
            self.anchor.set(self.anchor.get().filter(|distance| *distance == 0.0));
        }
        let is_following = self.anchor.get() == Some(0.0);
        if is_following && self.rows.len() > MOST_ROWS {
            self.rows.drain(..BATCH).for_each(|row| row.holder.free());
            self.first += BATCH;
        }
        let is_idle = chat.turn.is_none() && !self.is_reverting;
        for (row, index) in self.rows.iter_mut().zip(self.first..) {
            row.show(&items[index], chat.turn.is_some() && index + 1 == items.len(), is_idle);
        }
        self.earlier.set_visible(self.first > 0);
        self.latest.set_visible(!is_following && distance(&self.scroll) > f64::from(scaled(40.0)));
        self.welcome.set_visible(items.is_empty() && chat.stage == Stage::Ready);
    }

    pub fn show_page(&mut self, chat: &Chat, is_shown: bool) {
        self.page.set_visible(is_shown);
        let needs_model = chat.settings["model"] == "";
        self.choose.set_visible(needs_model);
        self.hint.set_text(match needs_model {
            true => "The chat needs a model: one on this computer, one that you have a key for, or an agent that you already use.",
            false => "Ask about your project, or say what to build.\nType @ for a file or a node, or drop one here.",
        });
    }
}

/// From the bottom of the view to the end.
fn distance(scroll: &Gd<ScrollContainer>) -> f64 {
    scroll.get_v_scroll_bar().map_or(0.0, |bar| (bar.get_max() - bar.get_page() - bar.get_value()).max(0.0))
}

fn hold(scroll: &Gd<ScrollContainer>, anchor: &Rc<Cell<Option<f64>>>) {
    let bar = scroll.get_v_scroll_bar().expect("every scroll container has one");
    let (own, kept) = (bar.clone(), Rc::clone(anchor));
    on(&bar, "changed", move |_| {
        if let Some(distance) = kept.get() {
            own.clone().set_value(own.get_max() - own.get_page() - distance);
            kept.set(Some(distance));
        }
    });
    let (scroll, kept) = (scroll.clone(), Rc::clone(anchor));
    on(&bar, "value_changed", move |_| kept.set((distance(&scroll) < 4.0).then_some(0.0)));
}
