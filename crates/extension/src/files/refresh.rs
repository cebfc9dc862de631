//! Making the editor see a file as it now is on disk.

use catalog::Result;
use godot::classes::resource_loader::CacheMode;
use godot::classes::{ResourceLoader, Script, Shader, ShaderInclude};
use godot::prelude::*;
use project::ResPath;
use project::text::Text;

use super::{load, outside};
use crate::engine::internals::{self, Scan};
use crate::engine::{buffers, filesystem};
use crate::journal::{history, unsaved};
use crate::scenes::rebuild;
use crate::values::properties;

/// What Godot's own importers take. An addon's are known by the `.import` file that they leave.
const IMPORTED: [&str; 30] = [
    "png", "jpg", "jpeg", "webp", "svg", "bmp", "tga", "hdr", "exr", "wav", "ogg", "mp3", "ttf", "otf", "ttc", "otc",
    "woff", "woff2", "pfb", "pfm", "fnt", "font", "gltf", "glb", "fbx", "dae", "obj", "escn", "csv", "glsl",
];

pub fn is_imported(path: &ResPath) -> bool {
    IMPORTED.contains(&path.extension().as_str()) || path.companion("import").exists()
}

/// Whether Godot passes over the file, because a folder above it is hidden or holds `.gdignore`.
pub fn is_ignored(path: &ResPath) -> bool {
    let folders = path.file().ancestors().skip(1).take(path.relative().matches('/').count());
    path.relative().split('/').any(|name| name.starts_with('.'))
        || folders.into_iter().any(|dir| dir.join(".gdignore").exists())
}

/// `paths` were written or removed.
pub fn refresh(paths: &[ResPath]) -> Result<()> {
    // New import settings change the file that they are for.
    let paths: Vec<_> = paths.iter().map(ResPath::without_companion).collect();
    let paths: Vec<_> = paths.iter().filter(|path| !is_ignored(path)).collect();
    // All names first, so that a script finds the class that another of these declares.
    register(&paths);
    paths.iter().for_each(|path| crate::game::live::touch_file(path));
    let (imported, native): (Vec<_>, Vec<_>) =
        paths.into_iter().filter(|path| path.exists()).partition(|path| is_imported(path));
    let imported: Vec<_> = imported.into_iter().filter(|path| is_folder_known(path)).collect();
    // An import ends like a scan.
    if history::is_replaying() {
        imported.iter().for_each(|path| outside::look_again(path));
    } else if !imported.is_empty() {
        filesystem().reimport_files(&imported.iter().map(|path| GString::from(path.as_str())).collect());
    }
    native.into_iter().try_for_each(reload)
}

/// Brings the editor's list of files, with their uids and class names, up to date.
pub fn register(paths: &[&ResPath]) {
    if paths.is_empty() {
        return;
    }
    internals::scan_files(Scan::None);
    for path in paths {
        filesystem().update_file(path.as_str());
        outside::mark_known(path);
    }
    // Only a scan makes it learn that a folder has come or gone, and the quick one trips over the latter.
    let is_new = |path: &&ResPath| path.exists() && !is_folder_known(path) && !is_ignored(path);
    let is_gone = |path: &&ResPath| is_folder_known(path) && !path.missing_folders().is_empty();
    let is_off = |path: &&ResPath| is_new(path) || is_gone(path);
    // The end of a scan looks at the undo history, which is inconsistent in the middle of a step.
    if history::is_replaying() {
        return paths.iter().copied().filter(is_off).for_each(outside::look_again);
    }
    if paths.iter().any(is_new) && !paths.iter().any(is_gone) {
        internals::scan_files(Scan::Changes);
    }
    if paths.iter().any(is_off) {
        internals::scan_files(Scan::All);
    }
}

fn is_folder_known(path: &ResPath) -> bool {
    filesystem().get_filesystem_path(&GString::from(path.as_str()).get_base_dir()).is_some()
}

fn reload(path: &ResPath) -> Result<()> {
    if path.is_scene() && (load::cached(path.as_str()).is_some() || rebuild::has_dependants(path.as_str())) {
        // A scene that does not load leaves the editor with the last one that did.
        if load::from_bytes(path, &path.read()?).is_err() {
            return Ok(());
        }
        rebuild::before_change_of(path.as_str())?;
    }
    let Some(resource) = load::cached(path.as_str()) else { return Ok(()) };
    let mut buffer = buffers::of(path)?;
    if buffer.as_ref().is_some_and(buffers::Buffer::is_unsaved) {
        // The person's text wins for now, and Godot asks them about the file when they come back to it.
        return Ok(());
    }
    let text = || Ok::<_, catalog::Error>(Text::decode(path, &path.read()?)?.content);
    if let Ok(mut script) = resource.clone().try_cast::<Script>() {
        script.set_source_code(&text()?);
        script.reload_ex().keep_state(true).done();
    } else if let Ok(mut shader) = resource.clone().try_cast::<ShaderInclude>() {
        shader.set_code(&text()?);
    } else if let (Ok(mut shader), "gdshader") = (resource.clone().try_cast::<Shader>(), path.extension().as_str()) {
        shader.set_code(&text()?);
    } else if !resource.is_class("TextFile") {
        // Replacing records the file's time, but leaves each property that the file no longer names as it was.
        let load = |mode| ResourceLoader::singleton().load_ex(path.as_str()).cache_mode(mode).done();
        if let Some(fresh) = load(CacheMode::REPLACE).and_then(|_| load(CacheMode::IGNORE)) {
            properties::copy(&fresh, &resource);
            unsaved::unflag(&resource);
        }
        unsaved::mark_saved(path.as_str());
    }
    if let Some(buffer) = &mut buffer {
        buffer.show_saved(&text()?);
    }
    if buffer.is_some() || resource.is_class("Script") {
        internals::announce_saved(&resource)?;
    }
    Ok(())
}
