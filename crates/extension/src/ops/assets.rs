//! `import` and `credits`.

use std::collections::BTreeSet;
use std::path::Path;

use catalog::ops::{Credits as CreditsOp, Import};
use catalog::{Props, Result, bail, count, error, list_some, suggest};
use godot::classes::{ConfigFile, Texture2D};
use godot::global::Error as Status;
use godot::prelude::*;
use project::credits::Credits;
use project::media::Media;
use project::{ResPath, hash};
use serde_json::{Map, Value};

use super::batch::Batch;
use crate::engine::{buffers, classes, log};
use crate::files::load;
use crate::files::refresh::is_imported;
use crate::session::session;
use crate::values::kind::Kind;
use crate::values::{Reader, Writer};

pub fn import(batch: &mut Batch, op: &Import) -> Result<()> {
    let cursor = log::cursor();
    let path = match op.source.as_deref().filter(|source| !source.is_empty()) {
        Some(source) => bring_in(batch, source, &op.path)?,
        None if op.options.is_empty() && op.credit.is_none() => {
            bail!(BadRequest, "import needs \"source\", \"options\" or \"credit\"")
        }
        None => load::existing(&op.path)?,
    };
    batch.forget_files();
    let is_broken = import_file(&path).is_ok_and(|file| file.has_section_key("remap", "valid"));
    if is_broken {
        bail!(BadRequest, "Godot cannot import {path}{}", log::said_since(cursor));
    }
    if !op.options.is_empty() {
        set_options(batch, &path, &op.options)?;
    }
    if let Some(credit) = &op.credit {
        let mut credits = Credits::read(&session().project)?;
        credits.assets.insert(path.to_string(), credit.clone());
        store(batch, credits)?;
    }
    let resource = load::resource(path.as_str())?;
    batch.say(|| {
        let size =
            resource.clone().try_cast::<Texture2D>().map(|it| format!(" {}x{}", it.get_width(), it.get_height()));
        let held: Map<_, _> = options(&path).into_iter().filter(|(name, _)| op.options.contains_key(name)).collect();
        let held = if held.is_empty() { String::new() } else { format!(" {}", Value::from(held)) };
        format!("imported {path} ({}{}){held}", classes::name_of(&resource), size.unwrap_or_default())
    });
    Ok(())
}

fn bring_in(batch: &mut Batch, source: &str, to: &str) -> Result<ResPath> {
    let project = &session().project;
    let inside = Path::new(source).starts_with(project.root()) || !Path::new(source).is_absolute();
    let source = if inside { load::existing(source)?.file().to_owned() } else { source.into() };
    let name = source.file_name().unwrap_or_default().to_string_lossy();
    let is_folder = to.ends_with('/') || project.resolve(to)?.file().is_dir();
    let path = project.vacant(&if is_folder { format!("{to}/{name}") } else { to.to_owned() })?;
    let media = Media::read(&source)?;
    let plain = |extension: &str| extension.to_lowercase().replace("jpeg", "jpg");
    if plain(&path.extension()) != plain(name.rsplit('.').next().unwrap_or_default()) {
        bail!(BadRequest, "{path} must keep the extension of {name}");
    }
    if !path.relative().split('/').all(|part| !part.starts_with('.')) {
        bail!(BadRequest, "Godot imports nothing from a hidden folder, such as that of {path}");
    }

    let folder = path.as_str().strip_suffix(path.name()).unwrap_or_default();
    for (name, bytes) in media.parts {
        let part = project.resolve(&format!("{folder}{name}"))?;
        if part.read_if_exists()?.as_ref() != Some(&bytes) {
            batch.journal.write(&project.vacant(part.as_str())?, bytes)?;
        }
    }
    with_extracted(batch, &path, |batch| batch.journal.write(&path, media.bytes).map(drop))?;
    Ok(path)
}

/// Godot writes a model's embedded textures, or a table's translations, beside it, which undo must take away too.
pub fn with_extracted(batch: &mut Batch, path: &ResPath, import: impl FnOnce(&mut Batch) -> Result<()>) -> Result<()> {
    let stem = path.name().rsplit_once('.').map_or("", |(stem, _)| stem);
    let siblings = || -> BTreeSet<_> {
        let entries = path.file().parent().and_then(|dir| dir.read_dir().ok()).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(stem))
            .map(|entry| entry.path())
            .collect()
    };
    let before = siblings();
    import(batch)?;
    for file in siblings().difference(&before) {
        let file = session().project.resolve(&file.to_string_lossy())?;
        if !file.is_companion() && file != *path {
            batch.journal.adopt_file(&file)?;
        }
    }
    Ok(())
}

fn import_file(path: &ResPath) -> Result<Gd<ConfigFile>> {
    let mut file = ConfigFile::new_gd();
    if !path.companion("import").exists() || file.load(path.companion("import").as_str()) != Status::OK {
        bail!(BadRequest, "{path} is not an imported file, so it has no import options");
    }
    Ok(file)
}

/// These name files for the importer to write or to run.
fn is_managed(option: &str) -> bool {
    option.starts_with('_')
        || (option.ends_with("path") && !option.starts_with("roughness"))
        || option == "materials/extract"
}

pub fn options(path: &ResPath) -> Map<String, Value> {
    let Some(file) = import_file(path).ok().filter(|file| file.has_section("params")) else { return Map::new() };
    let names = file.get_section_keys("params").to_vec().into_iter().map(String::from).filter(|name| !is_managed(name));
    let entry = |name: String| {
        let value = file.get_value("params", &name);
        (name, Writer::default().write(&value, &Kind::of_type(value.get_type())))
    };
    names.map(entry).collect()
}

fn set_options(batch: &mut Batch, path: &ResPath, wanted: &Props) -> Result<()> {
    let (mut file, known) = (import_file(path)?, options(path));
    for (name, json) in wanted.iter() {
        if !known.contains_key(name) {
            let hint = Some(suggest(name, known.keys())).filter(|hint| !hint.is_empty());
            bail!(
                NotFound,
                "{path} has no import option \"{name}\"{}",
                hint.unwrap_or_else(|| format!("; it has: {}", list_some(known.keys(), 40)))
            );
        }
        let old = file.get_value("params", name);
        let new = Reader::default().read(json, &Kind::of_type(old.get_type()), &old).map_err(|error| error.at(name))?;
        file.set_value("params", name, &new);
    }
    let bytes = file.encode_to_text().to_string().into_bytes();
    with_extracted(batch, path, |batch| batch.journal.write(&path.companion("import"), bytes).map(drop))
}

/// The lines that `inspect get` adds for a file: its import options and its credit.
pub fn describe(path: &ResPath) -> Vec<String> {
    let options = is_imported(path).then(|| format!("import options {}", Value::from(options(path))));
    let credit = Credits::read(&session().project).ok().and_then(|mut credits| credits.assets.remove(path.as_str()));
    options
        .into_iter()
        .chain(credit.and_then(|credit| serde_json::to_string(&credit).ok()).map(|json| format!("credit {json}")))
        .collect()
}

pub fn credits(batch: &mut Batch, op: &CreditsOp) -> Result<()> {
    let project = &session().project;
    let mut credits = Credits::read(project)?;
    let page = project.resolve(op.path.as_deref().unwrap_or("res://CREDITS.md"))?;
    if !matches!(page.extension().as_str(), "md" | "txt") {
        bail!(BadRequest, "{page} must end in .md or .txt");
    }
    if credits.assets.is_empty() {
        bail!(NotFound, "no asset has a credit yet; the import op takes one");
    }
    let now = page.read_if_exists()?.map(|bytes| hash(&bytes));
    match (&now, &op.expected_hash) {
        (None, _) => drop(project.vacant(page.as_str())?),
        (Some(now), Some(expected)) if now != expected => {
            bail!(StaleHash, "{page} has changed since you read it; read it again")
        }
        (Some(now), None) if credits.pages.get(page.as_str()) != Some(now) => {
            return Err(error!(
                Exists,
                "{page} was written or edited by hand; read it and pass its hash as \"expected_hash\", or give another \"path\""
            ));
        }
        _ => {}
    }
    credits.pages.insert(page.to_string(), now.unwrap_or_default());
    let assets = count(credits.assets.len(), "asset");
    store(batch, credits)?;
    batch.say(|| format!("wrote {page} for {assets}"));
    Ok(())
}

/// Writes the credits, and each page that nobody has edited.
fn store(batch: &mut Batch, mut credits: Credits) -> Result<()> {
    let project = &session().project;
    for (page, written) in credits.pages.clone() {
        let path = project.resolve(&page)?;
        let is_untouched = path.read_if_exists()?.map(|bytes| hash(&bytes)).unwrap_or_default() == written;
        if !is_untouched || buffers::require_saved(&path).is_err() || !matches!(path.extension().as_str(), "md" | "txt")
        {
            batch.warn(format!("{path} has been edited by hand, so it is not updated"));
            continue;
        }
        let text = credits.page(&path).into_bytes();
        credits.pages.insert(page, hash(&text));
        batch.journal.write(&path, text)?;
    }
    let file = Credits::file(project)?;
    buffers::require_saved(&file)?;
    batch.journal.write(&file, credits.to_bytes()).map(drop)
}
