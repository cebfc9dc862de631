//! Saving one scene and the resources that the AI changed, or none of them.

use catalog::tools::editor::Save;
use catalog::{Reply, Result, bail, list_some};
use godot::classes::resource_saver::SaverFlags;
use godot::classes::{Resource, ResourceSaver};
use godot::global::Error as Status;
use godot::prelude::*;
use project::ResPath;

use super::{Scene, rebuild, shield, tabs};
use crate::engine::{self, editor, log};
use crate::files::outside;
use crate::journal::unsaved;
use crate::session::{check_writable, session};

/// A save that has been checked, with the checkpoints of what it will overwrite already made.
pub struct Plan {
    scene: Option<(Scene, Target)>,
    resources: Vec<(Gd<Resource>, Target)>,
}

struct Target {
    path: ResPath,
    before: Option<Vec<u8>>,
}

impl Target {
    fn new(path: ResPath) -> Result<Self> {
        check_writable(&path)?;
        if path.file().is_dir() {
            bail!(BadRequest, "{path} is a folder, so it cannot be saved");
        }
        let folder = path.file().parent().unwrap_or(path.file());
        let writable = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        writable.map_err(|cause| catalog::Error::io(format!("saving {path}"), &cause))?;
        let before = path.read_if_exists()?;
        before.as_ref().map(|bytes| session().checkpoints.keep(path.as_str(), bytes)).transpose()?;
        Ok(Self { path, before })
    }

    fn restore(&self) {
        if self.path.read_if_exists().is_ok_and(|now| now != self.before) {
            let _ = self.before.as_ref().map_or_else(|| self.path.remove(&[]), |bytes| self.path.write(bytes, None));
        }
        outside::mark_known(&self.path);
        super::disk::mark_in_step(&self.path);
    }
}

impl Plan {
    /// `scene` must be in front. `new_path` saves it under another name.
    pub fn new(scene: Option<&Scene>, new_path: Option<&str>) -> Result<Self> {
        let project = &session().project;
        let scene_path = |scene: &Scene| match new_path.map(|path| project.resolve(path)).transpose()? {
            Some(path) if !path.is_scene() => bail!(BadRequest, "{path} must end in .tscn or .scn"),
            Some(path) if path.as_str() != scene.path() => project.vacant(path.as_str()),
            _ if scene.path().is_empty() => {
                bail!(BadRequest, "{} has no file yet; call editor save with \"path\"", scene.label())
            }
            _ => project.resolve(&scene.path()),
        };
        let scene = scene.map(|scene| Ok((scene.clone(), Target::new(scene_path(scene)?)?))).transpose()?;
        let resource = |resource: Gd<Resource>| {
            let path = project.resolve(&resource.get_path().to_string())?;
            outside::notice(&path)?;
            Ok((resource, Target::new(path)?))
        };
        Ok(Self { scene, resources: unsaved::resources().into_iter().map(resource).collect::<Result<_>>()? })
    }

    /// Returns the sentence that says what was saved.
    pub fn carry_out(self) -> Result<String> {
        let targets =
            || self.scene.iter().map(|(_, target)| target).chain(self.resources.iter().map(|(_, target)| target));
        let result = self.write();
        outside::note_godots_saves();
        if let Err(error) = result {
            targets().for_each(Target::restore);
            self.resources.iter().for_each(|(resource, _)| drop(unsaved::Touch::new(resource)));
            rebuild::cancel();
            return Err(error);
        }
        Ok(match targets().next() {
            Some(_) => format!("Saved: {}", list_some(targets().map(|target| &target.path), 8)),
            None => "Saved.".into(),
        })
    }

    fn write(&self) -> Result<()> {
        let cursor = log::cursor();
        if let Some((_, target)) = self.resources.iter().find(|(resource, _)| !write_resource(resource)) {
            bail!(Internal, "Godot could not save {}{}", target.path, log::said_since(cursor));
        }
        let Some((scene, Target { path, .. })) = &self.scene else { return Ok(()) };
        rebuild::before_change_of(path.as_str())?;
        // Only a save that went through clears this mark.
        editor().mark_scene_as_unsaved();
        shield::only(path.as_str(), || editor().save_scene_as_ex(path.as_str()).with_preview(false).done())?;
        if tabs::is_dirty(scene)? {
            let said =
                engine::dialogs::dismiss().map_or_else(|| log::said_since(cursor), |text| format!(" (Godot: {text})"));
            bail!(Internal, "Godot could not save {path}{said}");
        }
        Ok(())
    }
}

/// Saves it as the editor would, and says whether that worked.
pub fn write_resource(resource: &Gd<Resource>) -> bool {
    let setting =
        editor().get_editor_settings().map(|it| it.get_setting("filesystem/on_save/compress_binary_resources"));
    let compress = if setting.is_some_and(|on| on.booleanize()) { SaverFlags::COMPRESS } else { SaverFlags::NONE };
    let flags = SaverFlags::REPLACE_SUBRESOURCE_PATHS | compress;
    ResourceSaver::singleton().save_ex(resource).path(&resource.get_path()).flags(flags).done() == Status::OK
}

/// `editor save`
pub async fn save(request: &Save) -> Result<Reply> {
    if request.scene.is_none() && tabs::current().is_none() {
        return Plan::new(None, None)?.carry_out().map(Reply::text);
    }
    // Where `scene` is not given, a path that is open can only mean that scene.
    let open = request.path.as_deref().filter(|path| tabs::is_open(path));
    let (scene, visit) = tabs::visit(request.scene.as_deref().or(open), true).await?;
    let saved = Plan::new(Some(&scene), request.path.as_deref())?.carry_out()?;
    drop(visit);
    rebuild::finish()?;
    Ok(Reply::text(saved))
}
