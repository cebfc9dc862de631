//! The ops on files: `write`, `patch`, `resource` and `move_file`.

use catalog::ops::{self, MoveFile, Patch, Write};
use catalog::{Result, bail, count, list_some};
use godot::classes::{ClassDb, ProjectSettings, Resource};
use godot::prelude::*;
use project::rewrite::{Rewrite, Writer};
use project::{Project, ResPath};

use super::assign::{self, Assigner};
use super::batch::Batch;
use crate::consent;
use crate::engine::classes::{self, Class};
use crate::engine::{self, buffers};
use crate::files::{load, settings};
use crate::scenes::{self, tabs};
use crate::session::session;
use crate::values::{self, properties};

impl Writer for Batch {
    fn project(&self) -> Project {
        session().project.clone()
    }

    fn existing(&self, given: &str) -> Result<ResPath> {
        load::existing(given)
    }

    fn check_replaceable(&self, path: &ResPath) -> Result<()> {
        buffers::require_saved(path)?;
        if scenes::has_unsaved(path)? {
            bail!(
                UnsavedChanges,
                "{path} has unsaved changes in the editor; save it and read it again, or change it with other ops"
            );
        }
        if self
            .scene()
            .is_ok_and(|scene| scene.path() == path.as_str() || (path.is_scene() && scene.depends_on(path.as_str())))
        {
            bail!(
                BadRequest,
                "writing {path} reloads the scene that this batch edits; write it in a batch without node ops"
            );
        }
        Ok(())
    }

    fn has_written(&self, path: &ResPath) -> bool {
        self.journal.has_written(path)
    }
}

pub fn write(batch: &mut Batch, op: &Write) -> Result<()> {
    store(batch, Rewrite::of_write(batch, op)?)
}

pub fn patch(batch: &mut Batch, op: &Patch) -> Result<()> {
    store(batch, Rewrite::of_patch(batch, op)?)
}

fn store(batch: &mut Batch, rewrite: Rewrite) -> Result<()> {
    let report = rewrite.report();
    if !rewrite.changes_nothing() {
        let Rewrite { path, before, after, .. } = rewrite;
        // Before the file is so much as loaded, which would run what it embeds.
        consent::for_write(&path, &after)?;
        if matches!(path.extension().as_str(), "tscn" | "tres") {
            load::from_bytes(&path, &after)?;
            require_own_uid(&path, &after)?;
        }
        if let Some(before) = &before {
            batch.news.before_write(&path, before, &after);
        }
        batch.journal.write(&path, after)?;
        batch.forget_files();
    }
    batch.say(|| report);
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
    if let Some(mut props) = op.r#type.as_deref().and_then(catalog::presets::named).transpose()? {
        let class = props.shift_remove("new").and_then(|class| class.as_str().map(String::from));
        props.extend(op.props.0.clone());
        return resource(batch, &ops::Resource { path: op.path.clone(), r#type: class, props: catalog::Props(props) });
    }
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
