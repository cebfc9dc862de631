//! The dock, which is a container of tabs, and the badge. A headless editor has neither.
//!
//! They follow [`crate::activity`] a few times a second, and touch a control only when it must look different.

mod activity;
mod badge;
mod chat;
mod connect;
mod details;
mod reveal;
mod settings;
pub mod widgets;

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use catalog::{Permissions, Result, error};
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
    add_tab("Chat", chat::page());
    add_tab("Activity", activity::page());
    add_tab("Settings", settings::page());
    settings::refresh();
    plugin.add_control_to_dock(DockSlot::RIGHT_UL, &tabs);
    badge::start(plugin);
}

#[derive(Default)]
struct Tended(Option<Instant>);

/// Called at the end of each frame.
pub fn tend() {
    const PERIOD: Duration = Duration::from_millis(150);
    chat::tend();
    if engine::is_headless() || state(|last: &mut Tended| last.0.is_some_and(|last| last.elapsed() < PERIOD)) {
        return;
    }
    state(|last: &mut Tended| last.0 = Some(Instant::now()));
    badge::update();
    activity::update();
    connect::update();
    reveal::update();
}

/// Tells the dock which permissions a call has just found.
pub fn follow(permissions: &Permissions) {
    if !engine::is_headless() && permissions.connections != settings::allows_connections() {
        settings::refresh();
    }
}

/// Shows the dock, with its Activity tab.
fn bring_to_front() {
    let Some(tabs) = tabs() else { return };
    engine::internals::raise_dock(&tabs.clone().upcast());
    tabs.get_node_as::<Control>("Activity").show();
}

pub fn stop(plugin: &mut Gd<EditorPlugin>) {
    badge::stop(plugin);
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
