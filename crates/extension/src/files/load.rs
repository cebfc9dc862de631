//! Resources from files and to bytes.

use catalog::{Error, Result, bail, error};
use godot::classes::resource_loader::CacheMode;
use godot::classes::{PackedScene, Resource, ResourceLoader, ResourceSaver, ResourceUid};
use godot::global::Error as Status;
use godot::prelude::*;
use project::ResPath;

use super::outside;
use crate::engine::log;
use crate::session::{session, state};

/// A file that exists, by any spelling of its path.
pub fn existing(given: &str) -> Result<ResPath> {
    session().project.existing(&by_uid(given).unwrap_or_else(|| given.to_owned()))
}

/// The path that the editor knows for a `uid://…`.
pub fn by_uid(given: &str) -> Option<String> {
    let uids = ResourceUid::singleton();
    let id = given.starts_with("uid://").then(|| uids.text_to_id(given))?;
    uids.has_id(id).then(|| uids.get_id_path(id).into())
}

/// Its `uid://…`, also of a binary file.
pub fn uid_of(path: &ResPath) -> Option<String> {
    path.uid().or_else(|| {
        let id = ResourceLoader::singleton().get_resource_uid(path.as_str());
        (id >= 0).then(|| ResourceUid::singleton().id_to_text(id).into())
    })
}

pub fn cached(path: &str) -> Option<Gd<Resource>> {
    ResourceLoader::singleton().get_cached_ref(path)
}

#[derive(Default)]
struct Lent(std::collections::HashMap<String, Gd<Resource>>);

/// A value that stands for a resource with no path, in the ops that another op expands into.
pub fn lend(resource: &Gd<Resource>) -> serde_json::Value {
    let name = format!("lent://{}", resource.instance_id());
    state(|lent: &mut Lent| lent.0.insert(name.clone(), resource.clone()));
    serde_json::json!({"$resource": name})
}

/// Call it at the end of a batch.
pub fn take_back_lent() {
    state(|lent: &mut Lent| lent.0.clear());
}

/// The resource as the editor holds it, after any change on disk. `res://a.tscn::id` names an inline one.
pub fn resource(given: &str) -> Result<Gd<Resource>> {
    if let Some(lent) = state(|lent: &mut Lent| lent.0.get(given).cloned()) {
        return Ok(lent);
    }
    let (file, inner) = given.split_once("::").map_or((given, None), |(file, inner)| (file, Some(inner)));
    let path = existing(file)?;
    if crate::engine::is_editor() {
        outside::notice(&path)?;
    }
    let cursor = log::cursor();
    let mut loader = ResourceLoader::singleton();
    let loaded = loader.exists(path.as_str()).then(|| loader.load(path.as_str())).flatten();
    let loaded =
        loaded.ok_or_else(|| error!(BadRequest, "{path} does not load as a resource{}", log::said_since(cursor)))?;
    match inner {
        Some(inner) => {
            cached(&format!("{path}::{inner}")).ok_or_else(|| error!(NotFound, "{path} holds no resource {inner}"))
        }
        None => Ok(loaded),
    }
}

/// A scene or a model with all that it refers to.
pub fn scene(given: &str) -> Result<Gd<PackedScene>> {
    let path = existing(given)?;
    if path.is_scene() {
        require_dependencies(&path, &path.file().to_string_lossy())?;
    }
    let scene = resource(path.as_str())?.try_cast::<PackedScene>().ok().filter(|scene| scene.can_instantiate());
    scene.ok_or_else(|| error!(BadRequest, "{path} is not a scene"))
}

/// The paths of the files that `file` refers to.
pub fn dependencies(file: &str) -> Vec<String> {
    let listed = ResourceLoader::singleton().get_dependencies(file).to_vec();
    // Each reads `path`, or `uid::type::path`.
    let path = |entry: String| {
        let first = entry.split("::").next().unwrap_or_default();
        by_uid(first).unwrap_or_else(|| entry.rsplit("::").next().unwrap_or_default().to_owned())
    };
    listed.into_iter().map(String::from).map(path).collect()
}

/// Refuses a resource that leads back to the file at `user`, which would then never load. Scripts may.
pub fn require_no_cycle(resource: &Gd<Resource>, user: &str) -> Result<()> {
    let (mut open, mut seen) = (vec![resource.get_path().to_string()], std::collections::HashSet::new());
    while let Some(path) = open.pop() {
        if path == user && !user.is_empty() {
            bail!(BadRequest, "{} is or uses {user}, which cannot hold itself", resource.get_path());
        }
        if [".tscn", ".scn", ".tres", ".res"].iter().any(|kind| path.ends_with(kind)) && seen.insert(path.clone()) {
            open.extend(dependencies(&path));
        }
    }
    Ok(())
}

fn require_dependencies(path: &ResPath, file: &str) -> Result<()> {
    for dependency in dependencies(file) {
        match session().project.resolve(&dependency) {
            Ok(needed) if needed == *path => bail!(BadRequest, "{path} refers to itself"),
            Ok(needed) if needed.exists() => outside::notice(&needed)?,
            Err(_) if godot::classes::FileAccess::file_exists(&dependency) => {}
            _ => bail!(NotFound, "{path} refers to {dependency}, which does not exist"),
        }
    }
    Ok(())
}

/// Runs `work` on a path outside the project with the name of `like`.
fn with_scratch<R>(like: &str, work: impl FnOnce(&str) -> Result<R>) -> Result<R> {
    let dir = tempfile::tempdir().map_err(|cause| Error::io("a temporary folder", &cause))?;
    let name = like.rsplit('/').next().unwrap_or_default();
    work(&dir.path().join(name).to_string_lossy().replace('\\', "/"))
}

/// What `bytes` would load as at `path`, apart from what the editor holds.
pub fn from_bytes(path: &ResPath, bytes: &[u8]) -> Result<Gd<Resource>> {
    with_scratch(path.as_str(), |scratch| {
        let anchored = str::from_utf8(bytes).ok().map(|text| project::references::anchor(text, path));
        std::fs::write(scratch, anchored.as_ref().map_or(bytes, String::as_bytes))
            .map_err(|cause| Error::io(scratch, &cause))?;
        let cursor = log::cursor();
        require_dependencies(path, scratch)?;
        let loaded = ResourceLoader::singleton().load_ex(scratch).cache_mode(CacheMode::IGNORE).done();
        let is_whole = |it: &Gd<Resource>| {
            it.clone().try_cast::<PackedScene>().map_or(!path.is_scene(), |scene| scene.can_instantiate())
        };
        let said = log::said_since(cursor).replace(scratch, path.as_str());
        loaded.filter(is_whole).ok_or_else(|| error!(BadRequest, "{path} would not load{said}"))
    })
}

/// The file that saving `resource` at `path` would give, with the uid that is there or a new one.
pub fn to_bytes(resource: &Gd<Resource>, path: &ResPath) -> Result<Vec<u8>> {
    with_scratch(path.as_str(), |scratch| {
        let cursor = log::cursor();
        let mut saver = ResourceSaver::singleton();
        if !saver.get_recognized_extensions(resource).contains(&path.extension()) {
            let kinds = saver.get_recognized_extensions(resource).to_vec();
            bail!(
                BadRequest,
                "a {} is saved as .{}, not as {path}",
                resource.get_class(),
                catalog::list_some(kinds, 4).replace(", ", ", .")
            );
        }
        if saver.save_ex(resource).path(scratch).done() != Status::OK {
            bail!(Internal, "Godot could not write {path}{}", log::said_since(cursor));
        }
        let uids = ResourceUid::singleton();
        let uid = path
            .exists()
            .then(|| uid_of(path))
            .flatten()
            .map_or_else(|| uids.clone().create_id(), |uid| uids.text_to_id(&uid));
        saver.set_uid(scratch, uid);
        std::fs::read(scratch).map_err(|cause| Error::io(scratch, &cause))
    })
}

/// A scene of `root` and the nodes that it owns.
pub fn pack(root: &Gd<Node>) -> Result<Gd<PackedScene>> {
    let (mut packed, cursor) = (PackedScene::new_gd(), log::cursor());
    if packed.pack(root) != Status::OK {
        bail!(BadRequest, "Godot cannot pack {}{}", root.get_name(), log::said_since(cursor));
    }
    Ok(packed)
}
