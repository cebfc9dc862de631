//! Keeps Estragon and the AI's notes out of every export, whoever starts it.

use std::cell::RefCell;
use std::path::PathBuf;

use godot::classes::{EditorExportPlugin, EditorPlugin, IEditorExportPlugin, ProjectSettings};
use godot::prelude::*;
use project::memory::Memory;
use project::{ADDON_DIR, Project};

thread_local! {
    /// Not part of the session, which an editor that only exports does not have.
    static INSTALLED: RefCell<Option<Gd<EstragonExportPlugin>>> = const { RefCell::new(None) };
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
struct EstragonExportPlugin {
    base: Base<EditorExportPlugin>,
    /// Their folder is hidden from Godot, unless it was made by hand or has lost its `.gdignore`.
    notes: Vec<String>,
}

#[godot_api]
impl IEditorExportPlugin for EstragonExportPlugin {
    /// Plugins run in the order of their names, and the one named `GDExtension` would copy the library.
    fn get_name(&self) -> GString {
        "Estragon".into()
    }

    fn export_begin(&mut self, _features: PackedStringArray, _is_debug: bool, _path: GString, _flags: u32) {
        set_listed(false);
        let root = PathBuf::from(ProjectSettings::singleton().globalize_path("res://").to_string());
        let files = Project::open(&root).and_then(|project| Memory::of(&project)).map(|memory| memory.files());
        self.notes = files.unwrap_or_default().iter().map(ToString::to_string).collect();
    }

    fn export_file(&mut self, path: GString, _type: GString, _features: PackedStringArray) {
        if path.begins_with(&format!("res://{ADDON_DIR}/")) || self.notes.contains(&path.to_string()) {
            self.base_mut().skip();
        }
    }

    fn export_end(&mut self) {
        set_listed(true);
    }

    fn customize_resource(&mut self, _resource: Gd<Resource>, _path: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _scene: Gd<Node>, _path: GString) -> Option<Gd<Node>> {
        None
    }

    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }
}

pub fn start(plugin: &mut EditorPlugin) {
    let own = EstragonExportPlugin::new_gd();
    plugin.add_export_plugin(&own);
    INSTALLED.set(Some(own));
}

pub fn stop(plugin: &mut EditorPlugin) {
    if let Some(own) = INSTALLED.take() {
        plugin.remove_export_plugin(&own);
    }
}

/// Godot puts its list of extensions into the game unasked, and the game would try to load each one on it.
pub fn set_listed(is_listed: bool) {
    let settings = ProjectSettings::singleton();
    let is_hidden = settings.get_setting("application/config/use_hidden_project_data_directory").booleanize();
    let list = format!("res://{}godot/extension_list.cfg", if is_hidden { "." } else { "" });
    let (list, own) =
        (PathBuf::from(settings.globalize_path(&list).to_string()), format!("res://{ADDON_DIR}/estragon.gdextension"));
    let Ok(old) = std::fs::read_to_string(&list) else { return };
    if old.lines().any(|line| line == own) == is_listed {
        return;
    }
    let lines = old.lines().filter(|line| *line != own).chain(is_listed.then_some(own.as_str()));
    if let Err(cause) =
        project::replace_file(&list, lines.map(|line| format!("{line}\n")).collect::<String>().as_bytes(), None)
    {
        godot_error!("Estragon could not update {}: {cause}", list.display());
    }
}
