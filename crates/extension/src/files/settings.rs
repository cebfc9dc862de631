//! The project settings and their file.

use std::collections::HashMap;

use catalog::{Result, bail};
use godot::classes::{ConfigFile, ProjectSettings};
use godot::global::Error as Status;
use godot::prelude::*;
use project::{ResPath, Stamp};

use super::load;
use crate::engine::{internals, log};
use crate::session::{note, session, state};
use crate::values::properties;

/// `project.godot` as the editor last read or wrote it.
#[derive(Default)]
struct OnDisk {
    path: Option<ResPath>,
    stamp: Option<Stamp>,
    bytes: Vec<u8>,
    autoloads_changed: bool,
}

pub fn file() -> ResPath {
    let resolve = || session().project.resolve("project.godot").expect("a project has it");
    state(|known: &mut OnDisk| known.path.get_or_insert_with(resolve).clone())
}

/// Records that the file and the editor agree.
pub fn mark_in_step() {
    let path = file();
    state(|known: &mut OnDisk| (known.stamp, known.bytes) = (path.stamp(), path.read().unwrap_or_default()));
}

/// Changes the editor's memory only. Nil removes the setting.
pub fn set(name: &str, value: &Variant, order: Option<i32>) {
    crate::game::live::touch_setting(name);
    let mut project = ProjectSettings::singleton();
    project.set_setting(name, value);
    if let Some(order) = order.filter(|_| !value.is_nil()) {
        project.set_order(name, order);
    }
    state(|known: &mut OnDisk| known.autoloads_changed |= name.starts_with("autoload/"));
}

/// Makes scripts know the autoloads that [`set`] changed. Their files must be in place by now.
pub fn update_autoloads() {
    let is_due = state(|known: &mut OnDisk| std::mem::take(&mut known.autoloads_changed));
    if let Some(Err(error)) = is_due.then(internals::update_autoloads) {
        note(error.message);
    }
}

/// The value that a setting has when the file does not name it; nil for a custom one.
pub fn default_of(name: &str) -> Variant {
    ProjectSettings::singleton().property_get_revert(name)
}

pub fn is_default(name: &str) -> bool {
    ProjectSettings::singleton().get_setting(name) == default_of(name)
}

/// Writes the file, and returns it as it was and as it is.
pub fn save() -> Result<(Vec<u8>, Vec<u8>)> {
    let (path, cursor) = (file(), log::cursor());
    let before = path.read()?;
    path.check_writable()?;
    session().checkpoints.keep(path.as_str(), &before)?;
    if ProjectSettings::singleton().save() != Status::OK {
        bail!(Internal, "Godot could not write {path}{}", log::said_since(cursor));
    }
    mark_in_step();
    Ok((before, path.read()?))
}

/// Saves, and then puts `bytes` there, with the comments and layout that Godot's own writer would drop.
pub fn save_as_it_was(bytes: Option<Vec<u8>>) -> Result<()> {
    let (_, saved) = save()?;
    if let Some(bytes) = bytes.filter(|bytes| *bytes != saved) {
        // With the time of Godot's own save, it does not take this for an outside change.
        file().write(&bytes, file().stamp().map(|stamp| stamp.modified))?;
        mark_in_step();
    }
    Ok(())
}

fn parse(bytes: &[u8]) -> Option<HashMap<String, Variant>> {
    let mut config = ConfigFile::new_gd();
    if config.parse(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}')) != Status::OK {
        return None;
    }
    let sections = config.get_sections().to_vec().into_iter().filter(|section| !section.is_empty());
    let of_section = |section: GString| {
        let keys = config.get_section_keys(&section).to_vec();
        keys.into_iter().map(|key| (format!("{section}/{key}"), config.get_value(&section, &key))).collect::<Vec<_>>()
    };
    Some(sections.flat_map(of_section).collect())
}

/// Takes over what another program changed in the file, which the editor's next save would otherwise undo.
pub fn catch_up() {
    let path = file();
    let Some(known) = state(|known: &mut OnDisk| (known.stamp != path.stamp()).then(|| known.bytes.clone())) else {
        return;
    };
    let Some(changed) = path.read().ok().and_then(|now| differences(&known, &now)) else {
        return note(format!("{path} was changed on disk and does not parse; the editor keeps its own settings."));
    };
    changed.iter().for_each(|(name, value)| set(name, value, None));
    mark_in_step();
}

/// The settings that two texts of the file differ in and that the editor does not hold yet, with their values
/// in the second. Nothing if that does not parse.
pub fn differences(before: &[u8], now: &[u8]) -> Option<Vec<(String, Variant)>> {
    let (before, now) = (parse(before).unwrap_or_default(), parse(now)?);
    let text = |value: Option<&Variant>| value.map(godot::global::var_to_str);
    let names: std::collections::BTreeSet<_> =
        before.keys().chain(now.keys()).filter(|name| text(before.get(*name)) != text(now.get(*name))).collect();
    let wanted =
        names.into_iter().map(|name| (name.clone(), now.get(name).cloned().unwrap_or_else(|| default_of(name))));
    Some(
        wanted
            .filter(|(name, value)| text(Some(&ProjectSettings::singleton().get_setting(name))) != text(Some(value)))
            .collect(),
    )
}

pub fn all() -> Vec<properties::Property> {
    let mut all = properties::all(&ProjectSettings::singleton().upcast());
    all.retain(|property| property.name.contains('/'));
    all
}

/// The settings whose value is this file, by its path or its uid. An autoload's has a star in front.
pub fn naming(path: &ResPath) -> Vec<String> {
    let (project, uid) = (ProjectSettings::singleton(), load::uid_of(path));
    let is_it = |value: &Variant| {
        let text = value.try_to::<String>().unwrap_or_default();
        let text = text.trim_start_matches('*');
        text == path.as_str() || Some(text) == uid.as_deref()
    };
    let names_it = |name: &String| {
        let value = project.get_setting(name);
        is_it(&value) || crate::values::items(&value).is_some_and(|items| items.iter().any(is_it))
    };
    all().into_iter().map(|property| property.name).filter(names_it).collect()
}
