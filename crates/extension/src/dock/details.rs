//! The pane under the activity list: a call's reply and diffs. All of it is added as text, never as BBCode.

use godot::classes::RichTextLabel;
use godot::classes::control::{FocusMode, SizeFlags};
use godot::prelude::*;
use project::diff::{self, Line};

use super::activity::{Part, clock};
use super::widgets;
use crate::activity::Entry;
use crate::activity::touched::TouchedFile;

const MOST_LINES: usize = 1000;

pub fn pane() -> Gd<RichTextLabel> {
    let mut pane = RichTextLabel::new_alloc();
    pane.set_name("Details");
    pane.set_v_size_flags(SizeFlags::EXPAND_FILL);
    pane.set_selection_enabled(true);
    pane.set_context_menu_enabled(true);
    pane.set_focus_mode(FocusMode::CLICK);
    pane.set_tab_size(2);
    pane.hide();
    pane
}

pub fn show(pane: &mut Gd<RichTextLabel>, entry: &Entry, part: Part) {
    pane.clear();
    pane.show();
    let files = entry.touched.as_ref().map_or(&[][..], |touched| &touched.files);
    if let Part::File(index) = part {
        return files.get(index).into_iter().for_each(|file| add_diff(pane, file));
    }
    add_heading(pane, &entry.caption);
    add_line(pane, &format!("{}, {}", entry.client, clock(entry.began.elapsed())), widgets::faint());
    match &entry.end {
        Some(end) if end.failure.is_some() => add_line(pane, &end.text, widgets::color("error_color")),
        Some(end) => add_line(pane, &end.text, widgets::text_color()),
        None => add_line(pane, "Still running.", widgets::faint()),
    }
    for file in files.iter().filter(|file| part == Part::Whole && file.contents.is_some()).take(10) {
        pane.newline();
        add_diff(pane, file);
    }
}

fn add_line(pane: &mut Gd<RichTextLabel>, text: &str, color: Color) {
    pane.push_color(color);
    pane.add_text(text);
    pane.pop();
    pane.newline();
}

fn add_heading(pane: &mut Gd<RichTextLabel>, text: &str) {
    pane.push_font(&widgets::theme().get_font("bold", "EditorFonts").expect("a theme falls back to its default"));
    add_line(pane, text, widgets::text_color());
    pane.pop();
}

pub fn add_diff(pane: &mut Gd<RichTextLabel>, file: &TouchedFile) {
    add_heading(pane, &file.path);
    let Some(lines) = file.contents.as_ref().and_then(|(before, after)| diff::lines(before, after)) else {
        return add_line(pane, "This change has no diff: it is not one of text, or it is too large.", widgets::faint());
    };
    let font = widgets::theme().get_font("source", "EditorFonts").expect("a theme falls back to its default");
    pane.push_font_ex(&font).font_size(widgets::scaled(12.0) as i32).done();
    for line in lines.iter().take(MOST_LINES) {
        match line {
            Line::At(number) => add_line(pane, &format!("Line {number}"), widgets::color("accent_color")),
            Line::Same(text) => add_line(pane, &format!("  {text}"), widgets::faint()),
            Line::Removed(text) => add_line(pane, &format!("- {text}"), widgets::color("error_color")),
            Line::Added(text) => add_line(pane, &format!("+ {text}"), widgets::color("success_color")),
        }
    }
    pane.pop();
    if lines.len() > MOST_LINES {
        add_line(pane, &format!("… and {} more lines", lines.len() - MOST_LINES), widgets::faint());
    }
}
