//! Godot's editor, as the rest of this library wants to see it.

pub mod buffers;
pub mod classes;
pub mod dialogs;
pub mod exits;
pub mod graph_editors;
pub mod internals;
pub mod language_server;
pub mod log;
pub mod scene_dock;
pub mod skins;

use godot::classes::{DisplayServer, EditorFileSystem, EditorInterface, EditorSelection, Engine};
use godot::prelude::*;

pub fn editor() -> Gd<EditorInterface> {
    EditorInterface::singleton()
}

pub fn main_window() -> Gd<godot::classes::Window> {
    editor().get_base_control().and_then(|base| base.get_window()).expect("every editor has one")
}

pub fn filesystem() -> Gd<EditorFileSystem> {
    editor().get_resource_filesystem().expect("every editor has one")
}

pub fn selection() -> Gd<EditorSelection> {
    editor().get_selection().expect("every editor has one")
}

/// The library runs in games too.
pub fn is_editor() -> bool {
    static EDITOR: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
    *EDITOR.get_or_init(|| Engine::singleton().is_editor_hint())
}

pub fn is_headless() -> bool {
    static HEADLESS: std::sync::OnceLock<bool> = std::sync::OnceLock::new();
    *HEADLESS.get_or_init(|| DisplayServer::singleton().get_name() == "headless")
}

/// Such as `4.6.3-stable (official)`.
pub fn version() -> String {
    field(&Engine::singleton().get_version_info(), "string").to_string()
}

/// A member of one of the dictionaries that the engine describes things with; nil if it is missing.
pub fn field(dictionary: &VarDictionary, key: &str) -> Variant {
    dictionary.get(key).unwrap_or_default()
}

/// The object in `value`, if it is a live `T`.
pub fn object<T: GodotClass + Inherits<Object>>(value: &Variant) -> Option<Gd<T>> {
    if value.get_type() != VariantType::OBJECT {
        return None;
    }
    value.try_to::<Gd<Object>>().ok()?.try_cast().ok()
}

/// `node` and all under it, parents first, without the engine's internal children.
pub fn branch(node: &Gd<Node>) -> Vec<Gd<Node>> {
    let (mut nodes, mut stack) = (Vec::new(), vec![node.clone()]);
    while let Some(node) = stack.pop() {
        stack.extend((0..node.get_child_count()).rev().filter_map(|index| node.get_child(index)));
        nodes.push(node);
    }
    nodes
}

/// Shows the person a message in the editor's corner.
pub fn toast(text: &str) {
    if let Some(mut toaster) = editor().get_editor_toaster() {
        toaster.push_toast(&format!("Estragon: {text}"));
    }
}

/// For a branch that has just entered the tree. Godot 4.6 draws a Polygon2D when it learns of its transform, and does
/// not clear that before its first real draw, so a translucent one would show twice until its next.
pub fn draw_polygons_once(top: &Gd<Node>) {
    let below = top.find_children_ex("*").type_("Polygon2D").owned(false).done();
    for node in below.iter_shared().chain([top.clone()]).filter(|node| node.is_inside_tree()) {
        let Ok(mut polygon) = node.try_cast::<godot::classes::Polygon2D>() else { continue };
        polygon.force_update_transform();
        polygon.call_deferred("queue_redraw", &[]);
    }
}
