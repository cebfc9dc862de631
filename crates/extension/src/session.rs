//! What lasts from the plugin's start to its end. All of it belongs to the main thread.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use catalog::{Error, Permissions, Result};
use godot::classes::ProjectSettings;
use godot::prelude::*;
use link::{Home, ProjectHome, Settings};
use project::{Checkpoints, Project, ResPath};

pub struct Session {
    pub project: Project,
    pub home: Home,
    pub project_home: ProjectHome,
    pub checkpoints: Checkpoints,
}

thread_local! {
    static SESSION: RefCell<Option<Rc<Session>>> = const { RefCell::new(None) };
    static STATES: RefCell<HashMap<TypeId, Rc<dyn Any>>> = RefCell::default();
}

pub fn begin() -> Result<()> {
    let project = Project::open(Path::new(&ProjectSettings::singleton().globalize_path("res://").to_string()))?;
    let home = Home::locate().map_err(|cause| Error::io("the per-user folder", &cause))?;
    let project_home = home.project(project.root());
    let checkpoints = Checkpoints::new(project_home.dir());
    SESSION.set(Some(Rc::new(Session { project, home, project_home, checkpoints })));
    Ok(())
}

/// Drops every [`state`] while the engine is still there to release their objects.
pub fn end() {
    SESSION.take();
    drop(STATES.take());
}

pub fn is_running() -> bool {
    SESSION.with_borrow(Option::is_some)
}

pub fn session() -> Rc<Session> {
    SESSION.with_borrow(Clone::clone).expect("only a running session serves calls")
}

impl Session {
    /// Read for each call, so that a change takes effect at once.
    pub fn permissions(&self) -> Result<Permissions> {
        self.project_home.load("permissions").map_err(|cause| Error::io("reading the permissions", &cause))
    }
}

/// Refuses a file that is read-only, or that the person protects. Call it before each change of one.
pub fn check_writable(path: &ResPath) -> Result<()> {
    project::guard::check_writable(&session().permissions()?, path)?;
    crate::turns::before_change_of(path);
    Ok(())
}

/// The dock's settings. Only the dock changes them, so a call need not read their file.
pub fn settings() -> Settings {
    state(|known: &mut Option<Settings>| *known).or_else(|| reload_settings().ok()).unwrap_or_default()
}

pub fn reload_settings() -> Result<Settings> {
    let settings = session().project_home.settings().map_err(|cause| Error::io("reading the settings", &cause))?;
    state(|known: &mut Option<Settings>| *known = Some(settings));
    Ok(settings)
}

/// Lends the one `T`, which a module keeps private. The engine calls back into this library from many of
/// its methods, so `use_it` must not call one that can reach the same state.
pub fn state<T: Default + 'static, R>(use_it: impl FnOnce(&mut T) -> R) -> R {
    let existing = STATES.with_borrow(|states| states.get(&TypeId::of::<T>()).cloned());
    let cell = existing.unwrap_or_else(|| {
        let new: Rc<dyn Any> = Rc::new(RefCell::new(T::default()));
        if is_running() {
            STATES.with_borrow_mut(|states| states.insert(TypeId::of::<T>(), Rc::clone(&new)));
        }
        new
    });
    use_it(&mut cell.downcast_ref::<RefCell<T>>().expect("stored under its own type").borrow_mut())
}

#[derive(Default)]
struct Notes(Vec<String>);

/// Something that the caller did not ask about but must know. The next reply carries it.
pub fn note(text: String) {
    state(|notes: &mut Notes| {
        if !notes.0.contains(&text) {
            notes.0.push(text);
        }
    });
}

pub fn take_notes() -> Vec<String> {
    state(|notes: &mut Notes| std::mem::take(&mut notes.0))
}

/// A connection from one of the editor's signals, which ends with the session.
struct Subscription {
    source: Gd<Object>,
    signal: &'static str,
    callable: Callable,
}

#[derive(Default)]
struct Subscriptions(Vec<Subscription>);

impl Drop for Subscription {
    fn drop(&mut self) {
        if self.source.is_instance_valid() && self.source.is_connected(self.signal, &self.callable) {
            self.source.disconnect(self.signal, &self.callable);
        }
    }
}

pub fn subscribe(source: Gd<impl Inherits<Object>>, signal: &'static str, handler: fn(&[&Variant])) {
    let mut source = source.upcast();
    let callable = Callable::from_fn(signal, handler);
    // The bindings' own `connect` would track it for hot reloading, and warn of it when the editor closes.
    source.call("connect", vslice![signal, callable]);
    state(|all: &mut Subscriptions| all.0.push(Subscription { source, signal, callable }));
}
