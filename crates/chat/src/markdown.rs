//! Markdown as blocks of styled text. No markup is left in the text, and none is made from it.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::highlight::Token;

/// Prose is cut after this many bytes, at a paragraph's end, since a block that changes is laid out anew.
const PROSE_BYTES: usize = 800;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Style {
    pub is_bold: bool,
    pub is_italic: bool,
    pub is_struck: bool,
    pub is_code: bool,
    pub link: Option<String>,
    pub token: Option<Token>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Look {
    /// 0 for none.
    pub heading: u8,
    pub is_quote: bool,
    /// What stands before an item of a list. Its later paragraphs have a blank one.
    pub marker: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Begins a paragraph.
    Paragraph(Look),
    Text(String, Style),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    Prose(Vec<Piece>),
    Code {
        language: String,
        text: String,
    },
    /// The cells, row by row, with the head first.
    Table {
        columns: usize,
        cells: Vec<Vec<Piece>>,
    },
    Rule,
}

/// What to append to `shown` to get `wanted`, if appending can.
pub fn addition(shown: &[Piece], wanted: &[Piece]) -> Option<Vec<Piece>> {
    let Some((last, earlier)) = shown.split_last() else { return Some(wanted.to_vec()) };
    let (now, later) = wanted.strip_prefix(earlier)?.split_first()?;
    let rest = match (last, now) {
        _ if last == now => None,
        (Piece::Text(was, old), Piece::Text(text, style)) if old == style => {
            Some(Piece::Text(text.strip_prefix(was.as_str())?.into(), style.clone()))
        }
        _ => return None,
    };
    Some(rest.into_iter().chain(later.iter().cloned()).collect())
}

pub(crate) fn push_text(pieces: &mut Vec<Piece>, text: &str, style: Style) {
    match pieces.last_mut() {
        Some(Piece::Text(before, same)) if *same == style => before.push_str(text),
        _ => pieces.push(Piece::Text(text.into(), style)),
    }
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    styles: Vec<Style>,
    /// Each open list's next number.
    lists: Vec<Option<u64>>,
    marker: Option<String>,
    heading: u8,
    quotes: usize,
    /// Whether the last block, or its last paragraph, takes more text.
    is_open: bool,
}

/// A start of the text that more text cannot change: its bytes, and the number of its blocks.
pub type Settled = (usize, usize);

/// While a reply streams, only what follows its settled start needs parsing again.
pub fn parse(markdown: &str) -> (Vec<Block>, Settled) {
    let (mut reader, mut depth, mut starts) = (Reader::default(), 0, [(0, 0); 2]);
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    for (event, place) in Parser::new_ext(markdown, options).into_offset_iter() {
        if depth == 0 && !reader.has_room() {
            let line = markdown[..place.start].rfind('\n').map_or(0, |end| end + 1);
            starts = [starts[1], (line, reader.blocks.len())];
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        reader.take(event);
    }
    (reader.blocks, starts[0])
}

impl Reader {
    fn style(&self) -> Style {
        self.styles.last().cloned().unwrap_or_default()
    }

    /// Whether the last block takes another paragraph.
    fn has_room(&self) -> bool {
        let size = |piece: &Piece| if let Piece::Text(text, _) = piece { text.len() } else { 40 };
        matches!(self.blocks.last(), Some(Block::Prose(pieces)) if pieces.iter().map(size).sum::<usize>() < PROSE_BYTES)
    }

    fn open(&mut self, block: Block) {
        self.blocks.push(block);
        self.is_open = true;
    }

    fn take(&mut self, event: Event) {
        let style = self.style();
        match event {
            Event::Start(Tag::Strong) => self.styles.push(Style { is_bold: true, ..style }),
            Event::Start(Tag::Emphasis) => self.styles.push(Style { is_italic: true, ..style }),
            Event::Start(Tag::Strikethrough) => self.styles.push(Style { is_struck: true, ..style }),
            // A picture is never fetched: its address could carry the conversation away.
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                self.styles.push(Style { link: Some(dest_url.to_string()), ..style });
            }
            Event::End(TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image) => {
                self.styles.pop();
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let info = if let CodeBlockKind::Fenced(info) = &kind { info.split_whitespace().next() } else { None };
                self.open(Block::Code {
                    language: info.unwrap_or_default().chars().take(24).collect(),
                    text: String::new(),
                });
            }
            Event::Start(Tag::Table(columns)) => self.open(Block::Table { columns: columns.len(), cells: Vec::new() }),
            Event::Start(Tag::TableCell) => {
                if let Some(Block::Table { cells, .. }) = self.blocks.last_mut() {
                    cells.push(Vec::new());
                }
            }
            Event::Start(Tag::TableHead) => self.styles.push(Style { is_bold: true, ..style }),
            Event::End(TagEnd::TableHead) => drop(self.styles.pop()),
            Event::Start(Tag::TableRow) | Event::End(TagEnd::TableRow | TagEnd::TableCell) => {}
            Event::Start(tag) => {
                self.is_open = false;
                match tag {
                    Tag::Heading { level, .. } => self.heading = level as u8,
                    Tag::BlockQuote(_) => self.quotes += 1,
                    Tag::List(first) => self.lists.push(first),
                    Tag::Item => {
                        let bullet = if self.lists.len() > 1 { "◦" } else { "•" };
                        let number = self.lists.last_mut().and_then(|next| next.replace((*next)? + 1));
                        self.marker = Some(number.map_or(bullet.into(), |number| format!("{number}.")));
                    }
                    _ => {}
                }
            }
            Event::End(tag) => {
                self.is_open = false;
                match tag {
                    TagEnd::Heading(_) => self.heading = 0,
                    TagEnd::BlockQuote(_) => self.quotes -= 1,
                    TagEnd::List(_) => drop(self.lists.pop()),
                    _ => {}
                }
            }
            Event::Code(code) => {
                let link = style.link.clone().or_else(|| code.starts_with("res://").then(|| code.to_string()));
                self.write(&code, Style { is_code: true, link, ..style });
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text, style),
            Event::SoftBreak => self.write(" ", style),
            // Unlike a line feed, it stays within the paragraph.
            Event::HardBreak => self.write("\r", style),
            Event::Rule => self.blocks.push(Block::Rule),
            Event::TaskListMarker(is_done) => self.marker = Some(if is_done { "✓" } else { "○" }.into()),
            _ => {}
        }
    }

    fn write(&mut self, words: &str, style: Style) {
        if !std::mem::replace(&mut self.is_open, true) {
            if !self.has_room() {
                self.blocks.push(Block::Prose(Vec::new()));
            }
            let indent = |depth: usize| "    ".repeat(depth.min(6)) + &self.marker.take().unwrap_or_else(|| " ".into());
            let marker = self.lists.len().checked_sub(1).map(indent);
            if let Some(Block::Prose(pieces)) = self.blocks.last_mut() {
                pieces.push(Piece::Paragraph(Look { heading: self.heading, is_quote: self.quotes > 0, marker }));
            }
        }
        match self.blocks.last_mut() {
            Some(Block::Prose(pieces)) => push_text(pieces, words, style),
            Some(Block::Code { text, .. }) => text.push_str(words),
            Some(Block::Table { cells, .. }) => {
                cells.last_mut().into_iter().for_each(|cell| push_text(cell, words, style.clone()))
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "# Título\r\n\r\n[b]x[/b] **bold** <i>\n\n3. one\n   - `res://a.gd`\n4. two\n\n```gdscript\nvar a\n```\n\n| a | b |\n|-|-|\n| 1 | 2 |\n";

    fn plain(pieces: &[Piece]) -> String {
        let show = |piece: &Piece| match piece {
            Piece::Paragraph(look) => format!("¶{}", look.marker.clone().unwrap_or_default()),
            Piece::Text(text, _) => text.clone(),
        };
        pieces.iter().map(show).collect()
    }

    #[test]
    fn other_markup_stays_text() {
        let (blocks, _) = parse(SAMPLE);
        let [Block::Prose(prose), Block::Code { language, text }, Block::Table { columns: 2, cells }] = &blocks[..]
        else {
            panic!("{blocks:?}")
        };
        assert_eq!(plain(prose), "¶Título¶[b]x[/b] bold <i>¶3.one¶    ◦res://a.gd¶4.two");
        assert_eq!((&**language, &**text, cells.len()), ("gdscript", "var a\n", 4));
    }

    #[test]
    fn parsing_only_the_unsettled_end_gives_the_same_blocks() {
        let (text, mut blocks, mut settled) =
            (format!("{SAMPLE}\n---\n\n    indented\n\n").repeat(3), Vec::new(), (0, 0));
        for (end, _) in text.char_indices() {
            let (later, more) = parse(&text[settled.0..end]);
            blocks.splice(settled.1.., later);
            settled = (settled.0 + more.0, settled.1 + more.1);
            assert_eq!(blocks, parse(&text[..end]).0);
        }
        assert!(settled.0 > text.len() * 2 / 3);
    }

    #[test]
    fn additions_add_up_to_the_whole_at_every_cut() {
        let (mut shown, mut screen, mut rebuilds) = (Vec::new(), String::new(), 0);
        for (end, _) in SAMPLE.char_indices() {
            let Some(Block::Prose(wanted)) = parse(&SAMPLE[..end]).0.into_iter().next() else { continue };
            match addition(&shown, &wanted) {
                Some(added) => screen += &plain(&added),
                None => (screen, rebuilds) = (plain(&wanted), rebuilds + 1),
            }
            assert_eq!(screen, plain(&wanted));
            shown = wanted;
        }
        assert!(rebuilds < 15, "{rebuilds}");
    }
}
