//! Files, nodes and pictures that go with a prompt: found with `@`, dropped or pasted.

use base64::prelude::*;
use godot::classes::{DisplayServer, Image, MarginContainer, PanelContainer, Resource};
use godot::global::{HorizontalAlignment, VerticalAlignment};
use godot::prelude::*;
use project::{ADDON_DIR, ResPath};
use serde_json::{Value, json};

use super::{Page, Panel, cards, later, look};
use crate::dock::widgets::{self, add, paragraph};
use crate::scenes::{Scene, tabs};
use crate::session::{self, session};
use crate::{engine, values};

/// Models scale a larger picture down anyway.
const LONGEST_SIDE: i32 = 1568;

#[derive(Clone, PartialEq)]
pub struct Attachment {
    pub name: String,
    kind: Kind,
}

#[derive(Clone, PartialEq)]
enum Kind {
    File(ResPath),
    Node { uri: String, class: String },
    Picture { mime: &'static str, base64: String },
}

impl Attachment {
    fn file(path: ResPath) -> Self {
        Self { name: path.name().into(), kind: Kind::File(path) }
    }

    fn node(scene: &Scene, node: &Gd<Node>) -> Self {
        let uri = format!("res://{}#{}", scene.path().trim_start_matches("res://"), scene.path_of(node));
        Self { name: node.get_name().to_string(), kind: Kind::Node { uri, class: node.get_class().into() } }
    }

    pub fn icon(&self) -> String {
        match &self.kind {
            Kind::File(path) => cards::icon_of(path),
            Kind::Node { class, .. } if widgets::theme().has_icon(class.as_str(), "EditorIcons") => class.clone(),
            Kind::Node { .. } => "Node".into(),
            Kind::Picture { .. } => "Image".into(),
        }
    }

    /// Only the built-in assistant reads `res://` itself.
    pub fn block(&self, is_for_ours: bool) -> Value {
        let uri = match &self.kind {
            Kind::File(path) if is_for_ours => path.to_string(),
            Kind::File(path) => {
                format!("file:///{}", path.file().to_string_lossy().replace('\\', "/").trim_start_matches('/'))
            }
            Kind::Node { uri, .. } => uri.clone(),
            Kind::Picture { mime, base64 } => return json!({"type": "image", "mimeType": mime, "data": base64}),
        };
        json!({"type": "resource_link", "uri": uri, "name": self.name})
    }
}

/// The open scene's nodes and the project's files, each with what it is searched by.
pub fn candidates() -> Vec<(String, Attachment)> {
    let mut all = Vec::new();
    if let Some(scene) = tabs::current() {
        for node in engine::branch(&scene.root).iter().filter(|node| node.get_owner().as_ref() == Some(&scene.root)) {
            all.push((scene.path_of(node), Attachment::node(&scene, node)));
        }
        all.insert(0, (scene.root.get_name().to_string(), Attachment::node(&scene, &scene.root)));
    }
    let project = &session().project;
    let files = project.files(&project.top()).into_iter();
    let files = files.filter(|file| !file.is_companion() && !file.relative().starts_with(ADDON_DIR));
    all.extend(files.map(|file| (file.relative().to_owned(), Attachment::file(file))));
    all
}

pub fn add_picture(panel: &mut Panel, name: &str, mut image: Gd<Image>) {
    if !panel.chat.takes_pictures() || image.is_empty() {
        return engine::toast(&format!("{} cannot take this picture.", panel.chat.host.agent_name()));
    }
    let size = image.get_size();
    if size.x.max(size.y) > LONGEST_SIDE {
        let fit = |side: i32| (i64::from(side) * i64::from(LONGEST_SIDE) / i64::from(size.x.max(size.y))).max(1) as i32;
        image.resize(fit(size.x), fit(size.y));
    }
    let (mime, bytes) = match image.save_png_to_buffer() {
        png if png.len() < 1 << 20 => ("image/png", png),
        _ => ("image/jpeg", image.save_jpg_to_buffer()),
    };
    let kind = Kind::Picture { mime, base64: BASE64_STANDARD.encode(bytes.as_slice()) };
    panel.composer.attach([Attachment { name: name.into(), kind }]);
}

/// What one of the editor's docks lets the person drag.
fn dragged(data: &Variant) -> Vec<Attachment> {
    let Ok(data) = data.try_to::<VarDictionary>() else { return Vec::new() };
    let items = |key: &str| values::items(&engine::field(&data, key)).unwrap_or_default();
    let resource = engine::object::<Resource>(&engine::field(&data, "resource")).map(|it| it.get_path().to_string());
    let paths = items("files").into_iter().map(|path| path.to_string()).chain(resource).filter(|path| !path.is_empty());
    let node = |path: Variant| {
        let (scene, node) = (tabs::current()?, engine::main_window().get_node_or_null(&path.to_string())?);
        scene.contains(&node).then(|| Attachment::node(&scene, &node))
    };
    let files = paths.filter_map(|path| session().project.resolve(&path).ok()).map(Attachment::file);
    files.chain(items("nodes").into_iter().filter_map(node)).collect()
}

/// Covers the tab while something is dragged that can be attached.
pub struct DropZone {
    zone: Gd<PanelContainer>,
    was_dragging: bool,
}

impl DropZone {
    pub fn new(page: &Gd<MarginContainer>) -> Self {
        let mut zone = add(page, look::panel(look::DROP_ZONE));
        zone.set_name("DropZone");
        zone.hide();
        let mut label = add(&zone, paragraph("Drop it here to attach it."));
        label.set_horizontal_alignment(HorizontalAlignment::CENTER);
        label.set_vertical_alignment(VerticalAlignment::CENTER);
        let dropped = Callable::from_fn("drop", |arguments| {
            let attachments = dragged(arguments[1]);
            later(|panel| {
                panel.composer.attach(attachments);
                panel.go_to(Page::Log);
                panel.composer.focus();
            });
        });
        zone.set_drag_forwarding(&Callable::invalid(), &Callable::from_fn("can_drop", |_| true), &dropped);
        session::subscribe(engine::main_window(), "files_dropped", |arguments| {
            let files: Vec<_> = arguments[0].to::<PackedStringArray>().to_vec().into_iter().map(String::from).collect();
            later(move |panel| from_desktop(panel, &files));
        });
        Self { zone, was_dragging: false }
    }

    pub fn show(&mut self) {
        let Some(viewport) = self.zone.get_viewport() else { return };
        if std::mem::replace(&mut self.was_dragging, viewport.gui_is_dragging()) != self.was_dragging {
            self.zone.set_visible(self.was_dragging && !dragged(&viewport.gui_get_drag_data()).is_empty());
        }
    }
}

fn from_desktop(panel: &mut Panel, files: &[String]) {
    let Some(page) = panel.drop_zone.zone.get_parent_control().filter(|page| page.is_visible_in_tree()) else { return };
    let mouse = DisplayServer::singleton().mouse_get_position().to_vector2();
    for file in files.iter().filter(|_| Rect2::new(page.get_screen_position(), page.get_size()).contains_point(mouse)) {
        let (name, extension) =
            (GString::from(file).get_file().to_string(), GString::from(file).get_extension().to_lower());
        let is_picture = ["png", "jpg", "jpeg", "webp"].iter().any(|known| extension == *known);
        match (session().project.resolve(file), is_picture.then(|| Image::load_from_file(file)).flatten()) {
            (_, Some(image)) => add_picture(panel, &name, image),
            (Ok(path), None) => panel.composer.attach([Attachment::file(path)]),
            (Err(_), None) => engine::toast(&format!("{name} is no picture; attach it from the FileSystem dock.")),
        }
    }
}
