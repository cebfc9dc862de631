//! Files that other programs changed.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use catalog::Result;
use godot::classes::{IResourceFormatSaver, Resource, ResourceSaver};
use godot::prelude::*;
use project::{ResPath, Stamp, Watcher};

use super::refresh::{is_imported, refresh, register};
use super::{load, settings};
use crate::engine::filesystem;
use crate::engine::internals::{self, Scan};
use crate::journal::unsaved;
use crate::scenes::{disk, rebuild};
use crate::session::{note, session, state};

/// Past this many changed files, as after a checkout, the editor's own scan is quicker.
const MOST_ONE_BY_ONE: usize = 200;

#[derive(Default)]
struct Outside {
    watcher: Option<Watcher>,
    listener: Option<Gd<EstragonSaveListener>>,
    /// Files as the editor last saw them. One that is not here is as it was when the editor started.
    known: HashMap<ResPath, Option<Stamp>>,
    started: Option<std::time::SystemTime>,
    /// Resources that changed both on disk and in the editor.
    conflicts: BTreeSet<ResPath>,
    /// Files that an undo or redo could not fully tell the editor about from within its step.
    pending: BTreeSet<ResPath>,
    /// Something is pending, or a scene's file has changed, and should not wait for the next call.
    unfinished: bool,
}

impl Drop for Outside {
    fn drop(&mut self) {
        if let Some(listener) = &self.listener {
            ResourceSaver::singleton().remove_resource_format_saver(listener);
        }
    }
}

/// The paths that Godot has saved to, from any thread, since the last frame.
static SAVED_BY_GODOT: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// No signal tells of every save, but each one asks the first saver whether it wants the job.
#[derive(GodotClass)]
#[class(tool, init, internal, base = ResourceFormatSaver)]
struct EstragonSaveListener;

#[godot_api]
impl IResourceFormatSaver for EstragonSaveListener {
    fn recognize(&self, _resource: Option<Gd<Resource>>) -> bool {
        true
    }

    fn recognize_path(&self, _resource: Option<Gd<Resource>>, path: GString) -> bool {
        if path.begins_with("res://") {
            SAVED_BY_GODOT.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
        }
        false
    }
}

pub fn start() {
    let watcher = Watcher::start(&session().project).inspect_err(|cause| {
        godot_warn!("Estragon cannot watch the project's files, and sees only those that a call names: {cause}")
    });
    let listener = EstragonSaveListener::new_gd();
    ResourceSaver::singleton().add_resource_format_saver_ex(&listener).at_front(true).done();
    settings::mark_in_step();
    state(|outside: &mut Outside| {
        (outside.watcher, outside.listener) = (watcher.ok(), Some(listener));
        outside.started = Some(std::time::SystemTime::now());
    });
}

pub fn note_godots_saves() {
    let saved = std::mem::take(&mut *SAVED_BY_GODOT.lock().unwrap_or_else(PoisonError::into_inner));
    for path in saved.iter().filter_map(|path| session().project.resolve(path).ok()) {
        mark_known(&path);
        unsaved::mark_saved(path.as_str());
        disk::mark_in_step(&path);
    }
}

/// Records that the editor has seen the file as it now is.
pub fn mark_known(path: &ResPath) {
    crate::consent::note_change(path);
    state(|outside: &mut Outside| {
        outside.known.insert(path.clone(), path.stamp());
        outside.conflicts.remove(path);
        outside.unfinished |= path.is_scene();
    });
}

pub fn look_again(path: &ResPath) {
    state(|outside: &mut Outside| {
        outside.pending.insert(path.clone());
        outside.unfinished = true;
    });
}

pub fn has_unfinished_business() -> bool {
    state(|outside: &mut Outside| outside.unfinished)
}

fn is_changed(path: &ResPath, was_reported: bool) -> bool {
    let now = path.stamp();
    state(|outside: &mut Outside| match outside.known.get(path) {
        Some(known) => *known != now,
        None => was_reported || now.map(|stamp| stamp.modified) > outside.started,
    })
}

/// Whether the editor holds changes to this resource that a reload would lose.
fn is_in_conflict(path: &ResPath) -> bool {
    let is_data = path.exists() && !path.is_scene() && !is_imported(path);
    let held = load::cached(path.as_str()).filter(|it| {
        is_data && !["Script", "Shader", "ShaderInclude", "TextFile"].iter().any(|text| it.is_class(*text))
    });
    let by_person = |resource| crate::journal::history::has_person_acted() && unsaved::is_flagged(resource);
    let in_conflict =
        held.as_ref().is_some_and(|resource| unsaved::resources().contains(resource) || by_person(resource));
    if in_conflict {
        state(|outside: &mut Outside| outside.conflicts.insert(path.clone()));
        // Or else Godot's next scan would find the change, and reload the resource over the unsaved one.
        filesystem().update_file(path.as_str());
    }
    in_conflict
}

pub fn conflicts() -> Vec<ResPath> {
    state(|outside: &mut Outside| outside.conflicts.iter().cloned().collect())
}

pub fn conflict_error(path: &str) -> catalog::Error {
    catalog::error!(
        UnsavedChanges,
        "{path} was changed on disk, and has unsaved changes in the editor; both are kept. Choose with editor open \
         {{\"path\": \"{path}\", \"keep\": \"disk\"}} or \"editor\"; the other side gets a checkpoint"
    )
}

/// Catches up with one file that a call is about to use, whose event may still be on its way.
pub fn notice(path: &ResPath) -> Result<()> {
    let is_unimported = is_imported(path) && !path.companion("import").exists();
    if is_changed(path, false) || is_unimported {
        if is_in_conflict(path) {
            return Err(conflict_error(path.as_str()));
        }
        refresh(std::slice::from_ref(path))?;
    }
    Ok(())
}

/// Runs before every call.
pub async fn catch_up() {
    note_godots_saves();
    settings::catch_up();
    let reported = state(|outside: &mut Outside| outside.watcher.as_ref().map(Watcher::take)).unwrap_or_default();
    let is_folder = |path: &ResPath| filesystem().get_filesystem_path(path.as_str()).is_some();
    let mut needs_scan = false;
    let mut changed = Vec::new();
    for path in reported {
        match (path.file().is_dir(), !path.exists() && is_folder(&path)) {
            (true, false) => changed.extend(session().project.files(&path)),
            // A folder that is gone, or the project's own after the watcher lost events.
            (is_there, true) => needs_scan |= !is_there || path.relative().is_empty(),
            (false, false) => changed.push(path),
        }
    }
    changed.sort();
    changed.dedup();
    changed.retain(|path| {
        !path.is_companion() && path.name() != "project.godot" && is_changed(path, true) && !is_in_conflict(path)
    });
    let pending = state(|outside: &mut Outside| std::mem::take(&mut outside.pending));
    register(&pending.iter().collect::<Vec<_>>());
    changed.extend(pending.into_iter().filter(is_imported));
    if needs_scan || changed.len() > MOST_ONE_BY_ONE {
        internals::scan_files(if needs_scan { Scan::All } else { Scan::Changes });
        changed.retain(|path| load::cached(path.as_str()).is_some() && !is_imported(path));
    }
    let result = async {
        settings::update_autoloads();
        refresh(&changed)?;
        disk::catch_up().await?;
        rebuild::finish()
    };
    if let Err(error) = result.await {
        note(format!("Catching up with changes on disk failed: {}", error.message));
    }
    state(|outside: &mut Outside| outside.unfinished = false);
}
