//! The card of a tool call: its result, the files that it changed, and its pictures.

use std::cell::RefCell;

use base64::prelude::*;
use chat::transcript::{Call, File, Status};
use godot::classes::control::SizeFlags;
use godot::classes::texture_rect::{ExpandMode, StretchMode};
use godot::classes::{
    Control, HBoxContainer, Image, ImageTexture, MarginContainer, PanelContainer, TextureRect, VBoxContainer,
};
use godot::prelude::*;
use project::ResPath;

use super::{later, look, rich};
use crate::activity::touched::{How, TouchedFile};
use crate::dock::details;
use crate::dock::widgets::{self, add, on, paragraph, scaled};
use crate::serve::tasks;
use crate::session::session;
use crate::{engine, scenes};

const MOST_FILES: usize = 30;

pub fn call(call: &Call) -> Gd<PanelContainer> {
    let card = look::panel(look::CARD);
    let mut column = add(&card, VBoxContainer::new_alloc());
    column.add_theme_constant_override("separation", 0);
    let mut head = add(&column, HBoxContainer::new_alloc());
    head.add_theme_constant_override("separation", 0);
    let icon = match call.status {
        Status::Running => "Timer",
        Status::Done => "StatusSuccess",
        Status::Failed => "StatusError",
        Status::Abandoned => "Stop",
    };
    let text = call.text.clone();
    let toggle = folded(&column, move || {
        let mut label = rich::code_label();
        rich::add_clipped(&mut label, if text.is_empty() { "There is no reply." } else { &text });
        label.upcast()
    });
    let title = catalog::value::shorten(call.title.split_whitespace().collect::<Vec<_>>().join(" "), 200);
    add(&head, look::stretched(look::slim(icon, &title, &title, toggle))).set_name("Result");
    if !call.text.is_empty() {
        let text = call.text.clone();
        add(&head, look::copy_button(move || text.clone()));
    }
    if let Some(cause) = call.text.lines().next().filter(|_| call.status == Status::Failed) {
        let mut inset = add(&column, MarginContainer::new_alloc());
        ["margin_left", "margin_bottom"]
            .into_iter()
            .for_each(|side| inset.add_theme_constant_override(side, scaled(4.0) as i32));
        let mut label = add(&inset, look::small(paragraph(&catalog::value::shorten(cause.into(), 200))));
        label.add_theme_color_override("font_color", widgets::color("error_color"));
    }
    call.files.iter().take(MOST_FILES).for_each(|file| add_file(&column, file, call.status));
    if call.files.len() > MOST_FILES {
        add(&column, look::small(paragraph(&format!("… and {} more", call.files.len() - MOST_FILES))));
    }
    call.pictures.iter().filter_map(|data| picture(data)).for_each(|picture| column.add_child(&picture));
    card
}

/// Adds a hidden pane, and returns what shows and hides it. Its content is made when it is first shown.
fn folded(column: &Gd<VBoxContainer>, make: impl FnOnce() -> Gd<Control> + 'static) -> impl Fn() + 'static {
    let (mut pane, make) = (add(column, look::panel(look::CODE)), RefCell::new(Some(make)));
    pane.hide();
    move || {
        let mut pane = pane.clone();
        make.take().into_iter().for_each(|make| pane.add_child(&make()));
        let is_shown = !pane.is_visible();
        pane.set_visible(is_shown);
        later(|panel| panel.log.stay());
    }
}

/// As in the FileSystem dock.
pub fn icon_of(path: &ResPath) -> String {
    let class = engine::filesystem().get_file_type(path.as_str()).to_string();
    match widgets::theme().has_icon(class.as_str(), "EditorIcons") {
        true => class,
        false => if path.file().is_dir() { "Folder" } else { "File" }.into(),
    }
}

fn add_file(column: &Gd<VBoxContainer>, file: &File, status: Status) {
    let mut row = add(column, HBoxContainer::new_alloc());
    row.add_theme_constant_override("separation", 0);
    let known = session().project.resolve(&file.path).ok();
    let path = known.as_ref().map_or(file.path.clone(), ToString::to_string);
    let (icon, target) = (known.as_ref().map_or("File".into(), icon_of), path.clone());
    let name = known.as_ref().map_or(path.as_str(), ResPath::name);
    add(&row, look::stretched(look::slim(&icon, name, &format!("Open {path}"), move || open(&target))));

    let (word, color) = match status {
        Status::Failed => ("Failed", widgets::color("error_color")),
        Status::Running | Status::Abandoned => ("Proposed", widgets::faint()),
        Status::Done if file.is_new => ("Created", widgets::color("success_color")),
        Status::Done => ("Updated", widgets::color("accent_color")),
    };
    let contents = file.texts.clone().map(|(before, after)| (before.into_bytes(), after.into_bytes()));
    let touched = TouchedFile { path, how: How::Changed, contents };
    let toggle = folded(column, move || {
        let mut label = rich::label();
        label.add_theme_constant_override("paragraph_separation", 0);
        details::add_diff(&mut label, &touched);
        label.upcast()
    });
    let mut change = add(&row, look::slim("", word, "Show the diff.", toggle));
    change.set_disabled(status == Status::Failed && file.texts.is_none());
    ["font_color", "font_disabled_color"].into_iter().for_each(|name| change.add_theme_color_override(name, color));
}

/// `place` may end in a line, as in `res://coin.gd:4`.
pub fn open(place: &str) {
    let numbered = place.rsplit_once(':').and_then(|(path, line)| Some((path, Some(line.parse().ok()?))));
    let (path, line) = numbered.unwrap_or((place, None));
    let request = catalog::tools::editor::Open { path: path.into(), line, keep: None, recover: None };
    tasks::spawn_aside(tasks::in_turn(async move {
        match (scenes::actions::open(&request).await, session().project.existing(&request.path)) {
            (Ok(_), _) => {}
            (Err(_), Ok(path)) => engine::editor().select_file(path.as_str()),
            (Err(_), Err(_)) => engine::toast(&format!("{} is not in the project.", request.path)),
        }
    }));
}

/// As wide as its row, up to its own size.
pub fn picture(base64: &str) -> Option<Gd<TextureRect>> {
    let (bytes, mut image) = (BASE64_STANDARD.decode(base64).ok()?, Image::new_gd());
    let packed = PackedByteArray::from(bytes.as_slice());
    match bytes.get(..3)? {
        b"\x89PN" => image.load_png_from_buffer(&packed),
        b"\xff\xd8\xff" => image.load_jpg_from_buffer(&packed),
        b"RIF" => image.load_webp_from_buffer(&packed),
        _ => return None,
    };
    let size = (!image.is_empty()).then(|| image.get_size().to_vector2())?;
    image.generate_mipmaps();
    let mut picture = TextureRect::new_alloc();
    picture.set_name("Picture");
    picture.set_texture(&ImageTexture::create_from_image(&image)?);
    picture.set_texture_filter(godot::classes::canvas_item::TextureFilter::LINEAR_WITH_MIPMAPS);
    picture.set_expand_mode(ExpandMode::IGNORE_SIZE);
    picture.set_stretch_mode(StretchMode::KEEP_ASPECT_CENTERED);
    picture.set_h_size_flags(SizeFlags::EXPAND_FILL);
    let own = picture.clone();
    on(&picture, "resized", move |_| {
        let height = (own.get_size().x * size.y / size.x).min(size.y).min(scaled(360.0));
        own.clone().set_custom_minimum_size(Vector2::new(0.0, height.floor()));
    });
    Some(picture)
}
