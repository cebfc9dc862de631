//! Markdown as controls. All of it is added as text, never as BBCode, and what streams is appended.

use std::cell::RefCell;
use std::rc::Rc;

use chat::markdown::{self, Block, Look, Piece, Style};
use godot::classes::control::FocusMode;
use godot::classes::node::AutoTranslateMode;
use godot::classes::rich_text_label::{ListType, MetaUnderline};
use godot::classes::{Control, HBoxContainer, HSeparator, Os, RichTextLabel, VBoxContainer};
use godot::prelude::*;

use super::look;
use crate::dock::widgets::{self, add, on, scaled, wide};

/// Text that wraps, is as high as it needs, and can be selected.
pub fn label() -> Gd<RichTextLabel> {
    let mut label = wide(RichTextLabel::new_alloc());
    label.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    label.set_fit_content(true);
    label.set_scroll_active(false);
    label.set_selection_enabled(true);
    label.set_context_menu_enabled(true);
    label.set_focus_mode(FocusMode::CLICK);
    label.set_tab_size(2);
    label
}

pub fn code_label() -> Gd<RichTextLabel> {
    let mut label = label();
    label.add_theme_font_override("normal_font", &look::font("source"));
    label.add_theme_font_size_override("normal_font_size", look::font_size() * 9 / 10);
    label.add_theme_constant_override("paragraph_separation", 0);
    label
}

/// Adds the start of a text whose whole would take long to lay out.
pub fn add_clipped(label: &mut Gd<RichTextLabel>, text: &str) {
    const MOST_BYTES: usize = 16 << 10;
    let (shown, rest) = text.split_at(text.floor_char_boundary(MOST_BYTES));
    label.add_text(&shown.replace("\r\n", "\n"));
    if !rest.is_empty() {
        label.add_text(&format!("\n… and {} more lines", rest.lines().count()));
    }
}

struct Shown {
    control: Gd<Control>,
    label: Option<Gd<RichTextLabel>>,
    block: Block,
    pieces: Vec<Piece>,
    /// What its copy button gives.
    code: Rc<RefCell<String>>,
}

pub struct Document {
    pub column: Gd<VBoxContainer>,
    shown: Vec<Shown>,
    settled: markdown::Settled,
}

impl Document {
    pub fn new() -> Self {
        let mut column = wide(VBoxContainer::new_alloc());
        column.add_theme_constant_override("separation", scaled(6.0) as i32);
        Self { column, shown: Vec::new(), settled: (0, 0) }
    }

    /// Text that streams may only grow.
    pub fn show(&mut self, text: &str, is_streaming: bool) {
        let (start, first) = if is_streaming { self.settled } else { (0, 0) };
        let (mut blocks, more) = markdown::parse(&text[start..]);
        self.settled = (start + more.0, first + more.1);
        // A line changes its colours as it grows, so it is shown once it is whole.
        if let (Some(Block::Code { text, .. }), true) = (blocks.last_mut(), is_streaming) {
            text.truncate(text.rfind('\n').unwrap_or(0));
        }
        let is_alike = |(shown, block): &(&Shown, &Block)| match (&shown.block, block) {
            (Block::Code { language: old, .. }, Block::Code { language, .. }) => old == language,
            (old, new) => std::mem::discriminant(old) == std::mem::discriminant(new),
        };
        let kept = first + self.shown[first..].iter().zip(&blocks).take_while(is_alike).count();
        self.shown.drain(kept..).for_each(|shown| shown.control.free());
        for (index, block) in (first..).zip(blocks) {
            if index >= kept {
                self.shown.push(Shown::new(&block));
                self.column.add_child(&self.shown[index].control);
            }
            if self.shown[index].block != block {
                self.shown[index].change(block);
            }
        }
    }
}

impl Shown {
    fn new(block: &Block) -> Self {
        let code = Rc::<RefCell<String>>::default();
        let (control, label): (Gd<Control>, _) = match block {
            Block::Rule => (HSeparator::new_alloc().upcast(), None),
            Block::Code { language, .. } => {
                let panel = look::panel(look::CODE);
                let mut column = add(&panel, VBoxContainer::new_alloc());
                column.add_theme_constant_override("separation", 0);
                let (head, code) = (add(&column, HBoxContainer::new_alloc()), Rc::clone(&code));
                add(&head, look::small(look::line("Language"))).set_text(language);
                add(&head, look::copy_button(move || code.borrow().clone()));
                (panel.upcast(), Some(add(&column, code_label())))
            }
            Block::Prose(_) | Block::Table { .. } => {
                let label = label();
                on(&label, "meta_clicked", |arguments| follow(&arguments[0].to_string()));
                (label.clone().upcast(), Some(label))
            }
        };
        Self { control, label, block: Block::Rule, pieces: Vec::new(), code }
    }

    fn change(&mut self, block: Block) {
        let Some(label) = &mut self.label else { return };
        let wanted = match &block {
            Block::Prose(pieces) => pieces.clone(),
            Block::Code { language, text } => {
                self.code.replace(text.trim_end_matches('\n').into());
                chat::highlight::pieces(language, &self.code.borrow())
            }
            Block::Table { columns, cells } => {
                write_table(label, *columns, cells);
                Vec::new()
            }
            Block::Rule => Vec::new(),
        };
        match markdown::addition(&self.pieces, &wanted) {
            Some(added) => write(label, &added, self.pieces.is_empty()),
            None => {
                label.clear();
                write(label, &wanted, true);
            }
        }
        (self.block, self.pieces) = (block, wanted);
    }
}

fn write_table(label: &mut Gd<RichTextLabel>, columns: usize, cells: &[Vec<Piece>]) {
    label.clear();
    label.push_table(columns as i32);
    (0..columns as i32).for_each(|column| label.set_table_column_expand(column, true));
    let stripe = widgets::text_color().with_alpha(0.06);
    for cell in cells {
        label.push_cell();
        label.set_cell_row_background_color(stripe, stripe.with_alpha(0.0));
        write(label, cell, true);
        label.pop();
    }
    label.pop();
}

/// A paragraph's tags stay open, for the text that is still to come.
fn write(label: &mut Gd<RichTextLabel>, pieces: &[Piece], is_start: bool) {
    for (index, piece) in pieces.iter().enumerate() {
        match piece {
            Piece::Paragraph(look) => begin_paragraph(label, look, is_start && index == 0),
            Piece::Text(text, style) => write_text(label, text, style),
        }
    }
}

fn begin_paragraph(label: &mut Gd<RichTextLabel>, Look { heading, is_quote, marker }: &Look, is_first: bool) {
    if !is_first {
        label.pop_all();
        label.newline();
    }
    match marker {
        Some(marker) => label.push_list_ex(0, ListType::DOTS, false).bullet(marker).done(),
        None if *is_quote => label.push_indent(2),
        None => {}
    }
    if *is_quote {
        label.push_color(widgets::faint());
    }
    if *heading > 0 {
        let size = look::font_size() + scaled(f32::from(3 - (*heading).min(3)) * 1.5) as i32;
        label.push_font_ex(&look::font("bold")).font_size(size).done();
    }
}

fn write_text(label: &mut Gd<RichTextLabel>, text: &str, style: &Style) {
    let link =
        style.link.as_deref().filter(|link| ["res://", "https://", "http://"].iter().any(|it| link.starts_with(it)));
    let font = [(style.is_code, "source"), (style.is_bold, "bold"), (style.is_italic, "doc_italic")];
    let font = font.into_iter().find_map(|(is_on, name)| is_on.then(|| look::font(name)));
    let color = match (link, style.token) {
        (Some(_), _) => Some(widgets::color("accent_color")),
        (None, Some(token)) => Some(look::of_token(token)),
        (None, None) => style.is_code.then(|| widgets::theme().get_color("code_color", "EditorHelp")),
    };
    let size = if style.is_code { look::font_size() * 19 / 20 } else { 0 };
    let tags = [
        link.map(|link| {
            label.push_meta_ex(&link.to_variant()).underline_mode(MetaUnderline::ON_HOVER).tooltip(link).done()
        }),
        font.map(|font| label.push_font_ex(&font).font_size(size).done()),
        color.map(|color| label.push_color(color)),
        style.is_struck.then(|| label.push_strikethrough()),
    ];
    label.add_text(text);
    tags.iter().flatten().for_each(|()| label.pop());
}

fn follow(link: &str) {
    if link.starts_with("res://") {
        return super::cards::open(link);
    }
    Os::singleton().shell_open(link);
}
