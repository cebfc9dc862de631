//! The dock: a container of tabs. A headless editor has none.

pub mod widgets;

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use catalog::{Result, error};
use godot::classes::editor_plugin::DockSlot;
use godot::classes::{Control, EditorPlugin, TabContainer};
use godot::prelude::*;
use project::ADDON_DIR;

use crate::engine;
use crate::session::{session, state};

#[derive(Default)]
struct Dock(Option<Gd<TabContainer>>);

fn tabs() -> Option<Gd<TabContainer>> {
    state(|dock: &mut Dock| dock.0.clone())
}

pub fn start(plugin: &mut Gd<EditorPlugin>) {
    if engine::is_headless() {
        return;
    }
    widgets::start();
    let mut tabs = TabContainer::new_alloc();
    tabs.set_name("Estragon");
    tabs.set_theme_type_variation("TabContainerInner");
    state(|dock: &mut Dock| dock.0 = Some(tabs.clone()));
    plugin.add_control_to_dock(DockSlot::RIGHT_UL, &tabs);
}

pub fn stop(plugin: &mut Gd<EditorPlugin>) {
    if let Some(tabs) = state(|dock: &mut Dock| dock.0.take()) {
        plugin.remove_control_from_docks(&tabs);
        tabs.free();
    }
}

/// Call it from [`start`]. The dock owns `page`.
pub fn add_tab(title: &str, page: Gd<impl Inherits<Control>>) {
    let mut page = page.upcast::<Control>();
    page.set_name(title);
    tabs().expect("only a dock that is being built adds tabs").add_child(&page);
}

/// Whether `node` is part of the dock.
pub fn holds(node: &Gd<Node>) -> bool {
    tabs().is_some_and(|tabs| tabs.is_ancestor_of(node))
}

/// The `estragon` program: the one that this device has on record, else one beside the library.
pub fn program() -> Result<PathBuf> {
    let session = session();
    let beside = session.project.root().join(ADDON_DIR).join(format!("estragon{EXE_SUFFIX}"));
    session.home.program().or_else(|| beside.is_file().then_some(beside)).ok_or_else(|| {
        error!(NotFound, "The estragon program was not found. Run `estragon init` in the project's folder.")
    })
}
