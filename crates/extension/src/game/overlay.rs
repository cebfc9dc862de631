//! Files that a game sees in place of those on disk: a pack that it loads before anything else.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use catalog::{Error, Result, bail};
use godot::classes::{PckPacker, Resource};
use godot::global::Error as Status;
use godot::prelude::*;
use project::ResPath;
use project::text::Text;

use crate::engine::{self, buffers};
use crate::files::load;
use crate::journal::unsaved;
use crate::scenes::{self, Scene, tabs};
use crate::session::session;
use crate::values::{self, properties};

/// Where a scene that has no file is played from.
pub const UNSAVED_SCENE: &str = "res://unsaved_scene.tscn";

#[derive(Default)]
pub struct Overlay(pub BTreeMap<String, Vec<u8>>);

impl Overlay {
    /// All that the editor holds unsaved. `files` are the project's.
    pub fn of_unsaved(files: &[ResPath]) -> Result<Self> {
        let mut overlay = Self::default();
        for scene in tabs::dirty()? {
            if !scene.path().is_empty() || tabs::current().as_ref() == Some(&scene) {
                overlay.0.insert(path_of(&scene), scene_bytes(&scene)?);
            }
        }
        let known = scenes::all_unsaved()?;
        for path in files.iter().filter(|path| matches!(path.extension().as_str(), "tres" | "res" | "material")) {
            let is_changed =
                |it: &Gd<Resource>| known.iter().any(|known| known == path.as_str()) || !edited_in(it).is_empty();
            if let Some(resource) = load::cached(path.as_str()).filter(is_changed) {
                overlay.0.insert(path.to_string(), bytes_of(&resource, path)?);
            }
        }
        for buffer in buffers::all()?.into_iter().filter(|it| it.is_unsaved() && !it.path.contains("::")) {
            overlay.0.insert(buffer.path, buffer.code.get_text().to_string().into_bytes());
        }
        Ok(overlay)
    }

    /// Ties the scripts' own `randomize()` calls and generators to the run's seed.
    pub fn seed_scripts(&mut self, files: &[ResPath]) {
        let text = |path: &ResPath| {
            let bytes = self.0.get(path.as_str()).cloned().or_else(|| path.read().ok())?;
            Some((path.to_string(), Text::decode(path, &bytes).ok()?.content))
        };
        let scripts: Vec<_> = files.iter().filter(|path| path.extension() == "gd").filter_map(text).collect();
        let has_namesake = scripts.iter().any(|(_, source)| source.contains("func randomize("));
        for (path, source) in scripts {
            self.0.extend(project::gdscript::seeded(&source, has_namesake).map(|seeded| (path, seeded.into_bytes())));
        }
    }

    /// Writes the pack into `dir`, unless there is nothing to put in it.
    pub fn write(&self, dir: &Path) -> Result<Option<PathBuf>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let io = |cause| Error::io("packing the unsaved work", &cause);
        let pack = tempfile::Builder::new().suffix(".pck").tempfile_in(dir).map_err(io)?;
        let (_, pack) = pack.keep().map_err(|cause| io(cause.error))?;
        let sources = tempfile::tempdir_in(dir).map_err(io)?;
        let mut packer = PckPacker::new_gd();
        let mut is_whole = packer.pck_start(&*pack.to_string_lossy()) == Status::OK;
        for (index, (path, bytes)) in self.0.iter().enumerate() {
            let source = sources.path().join(index.to_string());
            std::fs::write(&source, bytes).map_err(io)?;
            is_whole &= packer.add_file(path, &*source.to_string_lossy()) == Status::OK;
        }
        if !is_whole || packer.flush() != Status::OK {
            bail!(Internal, "Godot could not pack the unsaved work");
        }
        Ok(Some(pack))
    }
}

pub fn path_of(scene: &Scene) -> String {
    Some(scene.path()).filter(|path| !path.is_empty()).unwrap_or_else(|| UNSAVED_SCENE.into())
}

pub fn scene_bytes(scene: &Scene) -> Result<Vec<u8>> {
    // As for a save: animation players and tool scripts take their previews off the nodes meanwhile.
    scene.root.clone().propagate_notification(godot::classes::notify::NodeNotification::EDITOR_PRE_SAVE.into());
    let packed = load::pack(&scene.root);
    scene.root.clone().propagate_notification(godot::classes::notify::NodeNotification::EDITOR_POST_SAVE.into());
    load::to_bytes(&packed?.upcast(), &session().project.resolve(&path_of(scene))?)
}

/// Godot takes whatever it has written anywhere for saved, and the person's next save would pass it over.
pub fn bytes_of(resource: &Gd<Resource>, path: &ResPath) -> Result<Vec<u8>> {
    let edited = edited_in(resource);
    let bytes = load::to_bytes(resource, path);
    edited.iter().for_each(unsaved::flag);
    bytes
}

/// The resource and the inline ones in it, as far as they have changed since they were loaded or saved.
fn edited_in(resource: &Gd<Resource>) -> Vec<Gd<Resource>> {
    let (mut open, mut seen, mut edited) = (vec![resource.to_variant()], HashSet::new(), Vec::new());
    while let Some(value) = open.pop() {
        match value.get_type() {
            VariantType::ARRAY => open.extend(values::items(&value).unwrap_or_default()),
            VariantType::DICTIONARY => open.extend(values::entries(&value).into_iter().flatten().map(|(_, it)| it)),
            _ => {}
        }
        let inner = engine::object::<Resource>(&value).filter(|it| it == resource || it.is_built_in());
        if let Some(inner) = inner.filter(|it| seen.insert(it.instance_id())) {
            open.extend(properties::snapshot(&inner.clone().upcast()).into_iter().map(|(_, value)| value));
            edited.extend(unsaved::is_flagged(&inner).then_some(inner));
        }
    }
    edited
}
