//! The ops on files: `write`, `patch`, `resource` and `move_file`.

use catalog::ops::{self, MoveFile, Patch, Write};
use catalog::{Result, bail, count, list_some};
use godot::classes::{ClassDb, ProjectSettings, Resource};
use godot::prelude::*;
use project::text::Text;
use project::{ResPath, hash};

use super::assign::{self, Assigner};
use super::batch::Batch;
use crate::consent;
use crate::engine::classes::{self, Class};
use crate::engine::{self, buffers};
use crate::files::{load, settings};
use crate::scenes::{self, tabs};
use crate::session::session;
use crate::values::{self, properties};

/// The current content of a file that is about to be replaced, if nothing would be lost by that.
fn replaceable(batch: &Batch, path: &ResPath, expected_hash: Option<&str>) -> Result<Vec<u8>> {
    if path.relative() == "project.godot" {
        bail!(BadRequest, "{path} is changed by the ops setting, input and autoload");
    }
    buffers::require_saved(path)?;
    if scenes::has_unsaved(path)? {
        bail!(
            UnsavedChanges,
            "{path} has unsaved changes in the editor; save it and read it again, or change it with other ops"
        );
    }
    if batch
        .scene()
        .is_ok_and(|scene| scene.path() == path.as_str() || (path.is_scene() && scene.depends_on(path.as_str())))
    {
        bail!(
            BadRequest,
            "writing {path} reloads the scene that this batch edits; write it in a batch without node ops"
        );
    }
    let bytes = path.read_bounded()?;
    if expected_hash.is_some_and(|expected| expected.trim() != hash(&bytes)) {
        bail!(StaleHash, "{path} has changed since you read it; read it again");
    }
    Ok(bytes)
}

pub fn write(batch: &mut Batch, op: &Write) -> Result<()> {
    let project = &session().project;
    let expected_hash = op.expected_hash.as_deref().filter(|hash| !hash.is_empty());
    if !project.resolve(&op.path)?.exists() {
        let path = project.vacant(&op.path)?;
        if expected_hash.is_some() {
            bail!(StaleHash, "{path} no longer exists; leave out \"expected_hash\" to make it anew");
        }
        return store(batch, &path, None, op.text.clone().into_bytes(), "wrote");
    }
    let path = load::existing(&op.path)?;
    let before = replaceable(batch, &path, expected_hash)?;
    let after = Text::decode(&path, &before)?.encode(&with_uid_of(&path, &op.text));
    if expected_hash.is_none() && after != before && !batch.journal.has_written(&path) {
        bail!(
            Exists,
            "{path} already exists; read it with file read and pass its hash as \"expected_hash\", or use patch"
        );
    }
    store(batch, &path, Some(&before), after, "wrote")
}

/// Other files find a scene or resource by the uid in its first line, so a new text without one keeps the old.
fn with_uid_of(path: &ResPath, text: &str) -> String {
    let uid = path.uid().filter(|_| text.starts_with("[gd_"));
    match (uid, text.split_once(']')) {
        (Some(uid), Some((header, rest))) if !header.contains("uid=") => format!("{header} uid=\"{uid}\"]{rest}"),
        _ => text.to_owned(),
    }
}

pub fn patch(batch: &mut Batch, op: &Patch) -> Result<()> {
    let path = load::existing(&op.path)?;
    let before = replaceable(batch, &path, op.expected_hash.as_deref().filter(|hash| !hash.is_empty()))?;
    let text = Text::decode(&path, &before)?;
    let (content, lines) = text.patched(&op.old, &op.new, op.all).map_err(|error| error.at(&path))?;
    store(batch, &path, Some(&before), text.encode(&content), &format!("patched line {} of", list_some(lines, 6)))
}

fn store(batch: &mut Batch, path: &ResPath, before: Option<&[u8]>, after: Vec<u8>, verb: &str) -> Result<()> {
    let new_hash = hash(&after);
    if before == Some(&after) {
        batch.say(|| format!("{path} already has this text (hash {new_hash})"));
        return Ok(());
    }
    // Before the file is so much as loaded, which would run what it embeds.
    consent::for_write(path, &after)?;
    match path.extension().as_str() {
        "tscn" | "tres" => {
            load::from_bytes(path, &after)?;
            require_own_uid(path, &after)?;
        }
        "scn" | "res" => bail!(BadRequest, "{path} is a binary format; write a .tscn or .tres file"),
        _ => {}
    }
    if let Some(before) = before {
        batch.news.before_write(path, before, &after);
    }
    batch.journal.write(path, after)?;
    batch.forget_files();
    batch.say(|| format!("{verb} {path} (hash {new_hash})"));
    Ok(())
}

/// A copied header would make everything that refers to the original load this file instead.
fn require_own_uid(path: &ResPath, bytes: &[u8]) -> Result<()> {
    let header = String::from_utf8_lossy(bytes.split(|byte| *byte == b']').next().unwrap_or_default());
    let uid = header.split('"').find(|part| part.starts_with("uid://"));
    match uid.and_then(|uid| load::existing(uid).ok()).filter(|owner| owner != path) {
        Some(owner) => bail!(Exists, "the uid in the first line belongs to {owner}; leave uid=\"…\" out of it"),
        None => Ok(()),
    }
}

pub fn resource(batch: &mut Batch, op: &ops::Resource) -> Result<()> {
    let held = |resource: &Gd<Resource>| assign::read_back(&resource.clone().upcast(), None, op.props.keys());
    if let Some(class) = op.r#type.as_deref().filter(|class| !class.is_empty()) {
        if session().project.resolve(&op.path)?.exists() {
            bail!(Exists, "{} already exists; leave out \"type\" to change it", op.path);
        }
        let (path, class) = (session().project.vacant(&op.path)?, Class::named(class, "Resource")?);
        if ["Script", "PackedScene"].iter().any(|text| ClassDb::singleton().is_parent_class(&class.native, *text)) {
            bail!(BadRequest, "a script is made by write, and a scene by pack or editor new");
        }
        let resource: Gd<Resource> = class.make()?;
        assign::fill_new(&resource, None, op.props.iter())?;
        batch.journal.write(&path, load::to_bytes(&resource, &path)?)?;
        let stored = load::resource(path.as_str())?;
        batch.say(|| format!("wrote {path} ({}){}", classes::name_of(&stored), held(&stored)));
        return Ok(());
    }
    let path = load::existing(&op.path).map_err(|error| error.at("without \"type\" the file must exist"))?;
    let resource = assign::changeable_file(&path)?;
    let mut assigner = Assigner { journal: &mut batch.journal, scene: None, warnings: Vec::new() };
    assigner.set_all(&resource.clone().upcast(), path.name(), Some(resource.clone()), op.props.iter())?;
    assigner.warnings.into_iter().for_each(|warning| batch.warn(warning));
    batch.say(|| format!("set {path}{}", held(&resource)));
    Ok(())
}

pub fn move_file(batch: &mut Batch, op: &MoveFile) -> Result<()> {
    let (from, project) = (load::existing(&op.path)?, &session().project);
    let is_folder = op.to.ends_with('/') || project.resolve(&op.to)?.file().is_dir();
    let to = project.vacant(&if is_folder { format!("{}/{}", op.to, from.name()) } else { op.to.clone() })?;
    if from.extension() != to.extension() || from.is_companion() || from.relative() == "project.godot" {
        bail!(
            BadRequest,
            "{from} cannot become {to}: a file keeps its extension, and project.godot, .uid and .import files stay put"
        );
    }
    let renamed = |value: &Variant| match value.try_to::<String>() {
        Ok(text) if text.trim_start_matches('*') == from.as_str() => {
            text.replace(from.as_str(), to.as_str()).to_variant()
        }
        _ => value.clone(),
    };
    consent::for_move(&from, &to)?;
    let settings = settings::naming(&from);
    let mut updated: Vec<_> = batch.journal.relocate(&from, &to)?.iter().map(ToString::to_string).collect();
    batch.forget_files();
    for name in settings {
        let old = ProjectSettings::singleton().get_setting(&name);
        let list = values::items(&old).map(|items| items.iter().map(renamed).collect::<VarArray>().to_variant());
        let new =
            list.map_or_else(|| renamed(&old), |list| godot::global::type_convert(&list, old.get_type().ord().into()));
        if new != old {
            batch.journal.set_setting(&name, new)?;
            updated.push(name);
        }
    }
    // An exported variable can hold a path as plain text, which the open scenes would save as it was.
    let scripted = tabs::open()
        .into_iter()
        .flat_map(|scene| engine::branch(&scene.root))
        .filter(|node| node.get_script().is_some());
    for object in scripted.map(Gd::upcast::<Object>) {
        for (name, old) in properties::snapshot(&object).into_iter().filter(|(_, old)| renamed(old) != *old) {
            batch.journal.set(&object, &name, &renamed(&old));
        }
    }
    batch.say(|| match updated.len() {
        0 => format!("moved {from} to {to}"),
        many => format!("moved {from} to {to}, and updated {}: {}", count(many, "user"), list_some(&updated, 8)),
    });
    Ok(())
}
