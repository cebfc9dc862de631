//! What the AI made: a mark in each scene that it edited, a record of the files that it wrote, and `inspect made`.

use std::collections::BTreeMap;

use catalog::{Error, Reply, Result};
use godot::classes::PackedScene;
use godot::prelude::*;
use project::{ResPath, hash};
use serde::{Deserialize, Serialize};

use crate::files::load;
use crate::journal::{Change, Journal};
use crate::scenes::{Scene, tabs};
use crate::session::{self, note, session};

/// The metadata of a marked scene's root. Its underscore keeps it out of the Inspector.
const MARK: &str = "_ai_edited";
const RECORD: &str = "made";

/// An inherited scene stores only what differs from its base, so each level has a value of its own.
fn mark_of(scene: &Scene) -> Variant {
    (scene.bases().len() as i64 + 1).to_variant()
}

fn stored_mark(scene: &Scene) -> Variant {
    if scene.root.has_meta(MARK) { scene.root.get_meta(MARK) } else { Variant::nil() }
}

/// Marks `scene` as a part of the batch that changed it.
pub fn mark(journal: &mut Journal, scene: &Scene) {
    let (old, new) = (stored_mark(scene), mark_of(scene));
    if old != new && journal.needs_saving() && session::settings().mark_scenes {
        let name = MARK.to_variant();
        journal.call(&scene.root, ("set_meta", &[name.clone(), new]), ("set_meta", &[name, old]));
    }
}

/// Whether these are the arguments of the call that [`mark`] makes.
pub fn is_mark(arguments: &[Variant]) -> bool {
    arguments.first().is_some_and(|name| name.get_type() == VariantType::STRING && *name == MARK.to_variant())
}

/// Each file that a batch wrote, with the hash that it had before the first, or nothing if that batch made it. So
/// an undo needs no entry: the file is then gone, or as it was.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    files: BTreeMap<String, Option<String>>,
}

pub fn record(changes: &[Change]) {
    if !changes.iter().any(|change| matches!(change, Change::File(_) | Change::Touched(_) | Change::Relocation(_))) {
        return;
    }
    let session = session();
    let update = |before: Record| {
        let mut after = before.clone();
        for change in changes {
            match change {
                Change::File(file) if file.before.is_none() => drop(after.files.insert(file.path.to_string(), None)),
                Change::File(file) => {
                    after.files.entry(file.path.to_string()).or_insert_with(|| file.before.as_deref().map(hash));
                }
                Change::Touched(touch) => {
                    let Ok(path) = session.project.resolve(&touch.resource.get_path().to_string()) else { continue };
                    after.files.entry(path.to_string()).or_insert_with(|| path.read().ok().map(|bytes| hash(&bytes)));
                }
                Change::Relocation(moved) => {
                    let known = after.files.get(moved.from.as_str()).cloned();
                    after.files.extend(known.map(|known| (moved.to.to_string(), known)));
                }
                _ => {}
            }
        }
        if after == before { Ok(()) } else { session.project_home.store(RECORD, &after) }
    };
    if let Err(cause) = session.project_home.load(RECORD).and_then(update) {
        note(format!("inspect made will miss this batch's files: {cause}"));
    }
}

fn is_marked_on_disk(path: &ResPath) -> bool {
    let name = format!("metadata/{MARK}");
    if path.extension() == "tscn" {
        let bytes = path.read().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        return text.split("\n[node ").nth(1).is_some_and(|root| root.contains(&format!("\n{name} = ")));
    }
    let state = load::scene(path.as_str()).ok().and_then(|scene: Gd<PackedScene>| scene.get_state());
    state.is_some_and(|state| {
        (0..state.get_node_property_count(0)).any(|index| state.get_node_property_name(0, index) == name.as_str())
    })
}

/// The heading that a disclosure form would put a file under.
fn kind_of(path: &ResPath) -> &'static str {
    match path.extension().as_str() {
        "tscn" | "scn" => "Scenes",
        "gd" | "cs" | "gdshader" | "gdshaderinc" | "glsl" => "Code",
        "png" | "svg" | "jpg" | "jpeg" | "webp" | "bmp" | "tga" | "exr" | "hdr" => "Images",
        "wav" | "ogg" | "mp3" => "Audio",
        "glb" | "gltf" | "obj" | "fbx" | "mesh" => "Models",
        "tres" | "res" => "Resources",
        _ => "Text and data",
    }
}

/// `inspect made`
pub fn list() -> Result<Reply> {
    let session = session();
    let record: Record = session.project_home.load(RECORD).map_err(|cause| Error::io("the record", &cause))?;
    let mut kinds = BTreeMap::<_, Vec<String>>::new();
    for path in session.project.files(&session.project.top()) {
        let is_marked = || match tabs::find(path.as_str()) {
            Some(scene) => stored_mark(&scene) == mark_of(&scene) || is_marked_on_disk(&path),
            None => is_marked_on_disk(&path),
        };
        let how = match record.files.get(path.as_str()) {
            Some(None) => "created",
            Some(Some(before)) if path.read().is_ok_and(|now| hash(&now) != *before) => "edited",
            _ if path.is_scene() && is_marked() => "edited",
            _ => continue,
        };
        kinds.entry(kind_of(&path)).or_default().push(format!("  {path} ({how})"));
    }
    let mut lines = Vec::new();
    for (kind, files) in kinds {
        lines.push(format!("{kind}: {}", files.len()));
        lines.extend(files);
    }
    if lines.is_empty() {
        lines.push("Nothing is recorded as made by the AI.".into());
    }
    let unmarked = if session::settings().mark_scenes { "" } else { " The marking of scenes is off." };
    lines.push(format!(
        "This covers marked scenes, and files that edit wrote on this device; not what other tools wrote.{unmarked}"
    ));
    Ok(Reply::lines(lines))
}
