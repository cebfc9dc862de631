//! The `translate` op.

use catalog::ops::Translate;
use catalog::{Result, bail, count};
use godot::classes::{ProjectSettings, Translation};
use godot::prelude::*;
use project::text::Text;

use super::assets;
use super::batch::Batch;
use crate::engine::{buffers, log};
use crate::files::load;
use crate::session::session;

const SETTING: &str = "internationalization/locale/translations";

pub fn translate(batch: &mut Batch, op: &Translate) -> Result<()> {
    let project = &session().project;
    let path = project.resolve(op.path.as_deref().unwrap_or("res://translations.csv"))?;
    if path.extension() != "csv" || op.messages.is_empty() {
        bail!(BadRequest, "translate needs \"messages\", and a \"path\" that ends in .csv");
    }
    buffers::require_saved(&path)?;
    let text = if path.exists() {
        Text::decode(&path, &path.read_bounded()?)?
    } else {
        project.vacant(path.as_str()).map(|_| Text::default())?
    };
    let delimiter =
        assets::options(&path).get("delimiter").and_then(|index| b",;\t".get(index.as_u64()? as usize)).copied();
    let (table, locales) = project::translations::merge(&text.content, delimiter.unwrap_or(b','), &op.messages)
        .map_err(|error| error.at(&path))?;
    let cursor = log::cursor();
    assets::with_extracted(batch, &path, |batch| batch.journal.write(&path, text.encode(&table)).map(drop))?;

    let listed: PackedStringArray = ProjectSettings::singleton().get_setting(SETTING).try_to().unwrap_or_default();
    let (mut all, stem) = (listed.clone(), GString::from(path.as_str()).get_basename());
    for locale in &locales {
        let standard = godot::classes::TranslationServer::singleton().standardize_locale(locale);
        let file = format!("{stem}.{standard}.translation");
        if !load::resource(&file).is_ok_and(|it| it.try_cast::<Translation>().is_ok()) {
            bail!(BadRequest, "Godot made no translation for \"{locale}\" from {path}{}", log::said_since(cursor));
        }
        if !all.as_slice().iter().any(|known| godot::classes::ResourceUid::ensure_path(known) == file.as_str()) {
            all.push(&file);
        }
    }
    if all != listed {
        batch.journal.set_setting(SETTING, all.to_variant())?;
    }
    batch
        .say(|| format!("translated {} in {path}, which has: {}", count(op.messages.len(), "key"), locales.join(", ")));
    Ok(())
}
