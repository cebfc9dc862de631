//! The Activity tab: each call, newest first, with what it changed.

use std::collections::BTreeMap;
use std::time::Duration;

use catalog::{Code, count};
use godot::classes::control::SizeFlags;
use godot::classes::node::AutoTranslateMode;
use godot::classes::tree::SelectMode;
use godot::classes::{HBoxContainer, Label, RichTextLabel, Time, Tree, TreeItem, VBoxContainer, VSplitContainer};
use godot::global::HorizontalAlignment;
use godot::prelude::*;

use super::widgets::{self, add, button, on, paragraph, scaled, themed, wide};
use super::{details, reveal};
use crate::activity::touched::{How, Touched};
use crate::activity::{Activity, Entry};
use crate::engine;
use crate::session::state;

/// A flood of calls is caught up with over several updates.
const ROWS_AT_ONCE: usize = 25;
const LISTED_FILES: usize = 20;

/// What a row stands for, within its entry.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    Node(usize),
    File(usize),
}

struct Row {
    item: Gd<TreeItem>,
    revision: u64,
}

struct Page {
    tree: Gd<Tree>,
    hint: Gd<Label>,
    details: Gd<RichTextLabel>,
    /// By the entry's id.
    rows: BTreeMap<u64, Row>,
    revision: u64,
}

#[derive(Default)]
struct Shown(Option<Page>);

pub fn page() -> Gd<VBoxContainer> {
    let page = VBoxContainer::new_alloc();
    add(&page, super::settings::notice());
    let head = add(&page, HBoxContainer::new_alloc());
    let mut hint = add(&head, paragraph(""));
    themed(&hint, |hint| hint.add_theme_color_override("font_color", widgets::faint()));
    hint.set_text(hint_for(0).as_str());
    let mut clear = add(&head, button("", "Clear the list.", || state(Activity::clear)));
    clear.set_name("Clear");
    clear.set_theme_type_variation("FlatButton");
    clear.set_v_size_flags(SizeFlags::SHRINK_BEGIN);
    themed(&clear, |clear| clear.set_button_icon(&widgets::icon("Clear")));

    let mut split = add(&page, VSplitContainer::new_alloc());
    split.set_v_size_flags(SizeFlags::EXPAND_FILL);
    split.set_auto_translate_mode(AutoTranslateMode::DISABLED);
    let mut tree = add(&split, wide(Tree::new_alloc()));
    tree.set_name("Calls");
    tree.set_v_size_flags(SizeFlags::EXPAND_FILL);
    tree.set_stretch_ratio(1.4);
    tree.set_columns(2);
    tree.set_column_expand(1, false);
    tree.set_column_custom_minimum_width(1, scaled(80.0) as i32);
    (0..2).for_each(|column| tree.set_column_clip_content(column, true));
    tree.set_h_scroll_enabled(false);
    tree.set_select_mode(SelectMode::ROW);
    tree.set_allow_reselect(true);
    tree.set_hide_root(true);
    tree.create_item();
    on(&tree, "item_selected", |_| clicked());
    let details = add(&split, details::pane());
    themed(&tree, |_| {
        state(|shown: &mut Shown| {
            let Some(page) = &mut shown.0 else { return };
            page.rows.values_mut().for_each(|row| row.revision = 0);
            page.revision = 0;
            page.details.hide();
        });
    });
    state(|shown: &mut Shown| shown.0 = Some(Page { tree, hint, details, rows: BTreeMap::new(), revision: 0 }));
    page
}

fn hint_for(rows: usize) -> String {
    if rows == 0 { "What an AI client does shows here.".into() } else { "Click a change to see it.".into() }
}

fn clicked() {
    let selected = state(|shown: &mut Shown| {
        let page = shown.0.as_ref()?;
        Some((page.tree.get_selected()?.get_metadata(0).try_to::<PackedInt64Array>().ok()?, page.details.clone()))
    });
    let Some((key, mut pane)) = selected else { return };
    let (id, part) = match *key.as_slice() {
        [id, 0, index] => (id, Part::Node(index as usize)),
        [id, 1, index] => (id, Part::File(index as usize)),
        [id, ..] => (id, Part::Whole),
        [] => return,
    };
    let found = state(|activity: &mut Activity| activity.entries.iter().find(|entry| entry.id == id as u64).cloned());
    let Some(entry) = found else { return };
    details::show(&mut pane, &entry, part);
    if let Some(touched) = entry.touched {
        reveal::select(touched, part);
    }
}

pub fn update() {
    let revision = state(|activity: &mut Activity| activity.revision);
    let is_behind = |page: &mut Page| page.revision != revision && page.tree.is_visible_in_tree();
    let Some(mut page) = state(|shown: &mut Shown| shown.0.take_if(is_behind)) else { return };
    let (ids, stale): (Vec<_>, Vec<_>) = state(|activity: &mut Activity| {
        let is_stale = |entry: &&Entry| page.rows.get(&entry.id).is_none_or(|row| row.revision != entry.revision);
        let stale = activity.entries.iter().rev().filter(is_stale).take(ROWS_AT_ONCE).cloned();
        (activity.entries.iter().map(|entry| entry.id).collect(), stale.collect())
    });
    page.rows.extract_if(.., |id, _| ids.binary_search(id).is_err()).for_each(|(_, row)| row.item.free());
    for entry in &stale {
        let newer = page.rows.range(entry.id + 1..).count() as i32;
        let root = page.tree.get_root();
        let new = || page.tree.create_item_ex().parent(root.as_ref()).index(newer).done();
        let Some(item) = page.rows.get(&entry.id).map(|row| row.item.clone()).or_else(new) else { continue };
        fill(item.clone(), entry);
        page.rows.insert(entry.id, Row { item, revision: entry.revision });
    }
    if stale.len() < ROWS_AT_ONCE {
        page.revision = revision;
    }
    page.hint.set_text(hint_for(page.rows.len()).as_str());
    if page.rows.is_empty() {
        page.details.hide();
    }
    state(|shown: &mut Shown| shown.0 = Some(page));
}

/// The time of day, `ago` before now.
pub fn clock(ago: Duration) -> String {
    let time = Time::singleton();
    let offset = engine::field(&time.get_time_zone_from_system(), "bias").try_to::<i64>().unwrap_or(0) * 60;
    time.get_time_string_from_unix_time((time.get_unix_time_from_system() - ago.as_secs_f64()) as i64 + offset).into()
}

fn label(item: &mut Gd<TreeItem>, icon: &str, text: &str, aside: &str, key: &[i64]) {
    item.set_icon(0, &widgets::icon(icon));
    item.set_text(0, text);
    item.set_text(1, aside);
    item.set_text_alignment(1, HorizontalAlignment::RIGHT);
    item.set_custom_font_size(1, scaled(11.0) as i32);
    item.set_custom_color(1, widgets::faint());
    item.set_metadata(0, &PackedInt64Array::from(key).to_variant());
}

fn fill(mut item: Gd<TreeItem>, entry: &Entry) {
    let icon = match entry.end.as_ref().map(|end| end.failure) {
        None => "Progress1",
        Some(None) if entry.is_read => "GuiVisibilityVisible",
        Some(None) => "StatusSuccess",
        Some(Some(Code::UserBusy | Code::EditorBusy)) => "Time",
        Some(Some(_)) => "StatusError",
    };
    let repeats = if entry.repeats > 1 { format!(" ×{}", entry.repeats) } else { String::new() };
    label(&mut item, icon, &format!("{}{repeats}", entry.caption), &entry.client, &[entry.id as i64]);
    let result = entry.end.as_ref().map_or("Running", |end| end.text.lines().next().unwrap_or_default());
    let result = catalog::value::shorten(result.to_owned(), 140);
    let tooltip = format!("{}\n{}, {}\n{result}", entry.caption, entry.client, clock(entry.began.elapsed()));
    (0..2).for_each(|column| item.set_tooltip_text(column, &tooltip));
    if icon == "GuiVisibilityVisible" {
        item.set_custom_color(0, widgets::faint());
        item.set_icon_modulate(0, Color::WHITE.with_alpha(0.5));
    }
    item.get_children().iter_shared().collect::<Vec<_>>().into_iter().for_each(Gd::free);
    if let Some(touched) = &entry.touched {
        list_changes(item, entry.id as i64, touched);
    }
}

fn list_changes(mut item: Gd<TreeItem>, id: i64, touched: &Touched) {
    let word = |how| match how {
        How::Added => "added",
        How::Changed => "changed",
        How::Moved => "moved",
        How::Removed => "removed",
    };
    let mut row = |icon: &str, text: &str, aside: &str, tooltip: &str, key: &[i64]| {
        let Some(mut row) = item.create_child() else { return };
        label(&mut row, icon, text, aside, key);
        (0..2).for_each(|column| row.set_tooltip_text(column, tooltip));
    };
    let scene = touched.scene.as_deref().unwrap_or_default();
    let mut unlisted = touched.files.len().saturating_sub(LISTED_FILES);
    for (index, node) in touched.nodes.iter().enumerate() {
        let Some((path, class)) = &node.named else {
            unlisted += 1;
            continue;
        };
        let icon = if widgets::theme().has_icon(class, "EditorIcons") { class } else { "Node" };
        let name = if path == "." { scene } else { path }.rsplit('/').next().unwrap_or_default();
        row(icon, name, word(node.how), &format!("{path} in {scene}"), &[id, 0, index as i64]);
    }
    for (index, file) in touched.files.iter().enumerate().take(LISTED_FILES) {
        let icon = match file.path.rsplit('.').next().unwrap_or_default() {
            "gd" => "GDScript",
            "gdshader" => "Shader",
            "tscn" | "scn" => "PackedScene",
            "tres" | "res" => "Object",
            "godot" => "Tools",
            _ => "File",
        };
        row(icon, file.path.rsplit('/').next().unwrap_or_default(), word(file.how), &file.path, &[id, 1, index as i64]);
    }
    if unlisted > 0 {
        let at_least = if touched.nodes.len() >= crate::activity::touched::MOST_NODES { "over " } else { "" };
        row("GuiEllipsis", &format!("and {at_least}{}", count(unlisted, "other")), "", "", &[id]);
    }
}
