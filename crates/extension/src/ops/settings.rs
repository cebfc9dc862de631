//! The ops on project settings: `setting`, `input` and `autoload`.

use catalog::ops::{Autoload, Input, Setting};
use catalog::{Result, bail, error, suggest};
use godot::classes::{ClassDb, Engine, ProjectSettings, Script};
use godot::prelude::*;

use super::batch::Batch;
use crate::engine::{classes, field};
use crate::files::{load, settings};
use crate::values::kind::Kind;
use crate::values::{Reader, Writer, events, properties};

fn current(name: &str) -> Variant {
    ProjectSettings::singleton().get_setting(name)
}

pub fn setting(batch: &mut Batch, op: &Setting) -> Result<()> {
    let name = op.name.trim_matches('/');
    let Some((section, _)) =
        name.split_once('/').filter(|_| !name.contains(|c: char| "[]=\"".contains(c) || c.is_control()))
    else {
        bail!(BadRequest, "\"{name}\" is not a setting's name, which reads like section/name{}", similar(name));
    };
    if matches!(section, "input" | "autoload") {
        bail!(BadRequest, "\"{name}\" is changed by the {section} op");
    }
    // `name.mobile` overrides `name` on some platforms.
    let base = name.split_once('.').map_or(name, |(base, _)| base);
    let declared = properties::find(&ProjectSettings::singleton().upcast(), base);
    let is_godots = |property: &properties::Property| {
        property.name.split('/').next() == Some(section) && !settings::default_of(&property.name).is_nil()
    };
    if declared.is_none()
        && !["debug/shapes", "internationalization/locale"].iter().any(|open| name.starts_with(open))
        && settings::all().iter().any(is_godots)
    {
        bail!(NotFound, "no setting \"{name}\"{}", similar(name));
    }
    let is_custom = settings::default_of(base).is_nil();
    let kind = declared.filter(|_| !is_custom).map_or(Kind::Any, |property| property.kind.clone());
    let new = match &op.value {
        serde_json::Value::Null => settings::default_of(name),
        json => Reader::default().read(json, &kind, &current(name)).map_err(|error| error.at(name))?,
    };
    if let Some(path) = new.try_to::<String>().ok().filter(|text| {
        !is_custom && name != "application/config/name" && text.contains("://") && !text.starts_with("user://")
    }) {
        if name == "application/run/main_scene" {
            load::scene(&path)?;
        } else if path.starts_with("res://") && path.contains('.') {
            load::existing(&path)?;
        }
    }
    if new != current(name) {
        batch.journal.set_setting(name, new)?;
    }
    batch.say(|| format!("setting {name} = {}", Writer::default().write(&current(name), &kind)));
    Ok(())
}

fn similar(name: &str) -> String {
    let all: Vec<_> = settings::all().into_iter().map(|property| property.name).collect();
    let last = name.rsplit('/').next().unwrap_or_default();
    let same_end = all.iter().filter(|known| known.ends_with(last));
    Some(suggest(name, same_end)).filter(|hint| !hint.is_empty()).unwrap_or_else(|| suggest(name, &all))
}

pub fn input(batch: &mut Batch, op: &Input) -> Result<()> {
    if op.name.is_empty() || op.name.contains(|c: char| "/:=\\\"".contains(c) || c.is_control()) {
        bail!(BadRequest, "{:?} cannot name an action: it must not be empty, or hold any of / : = \\ \"", op.name);
    }
    let name = format!("input/{}", op.name);
    let old = current(&name).try_to::<VarDictionary>().ok();
    if op.remove {
        old.ok_or_else(|| error!(NotFound, "no input action \"{}\"", op.name))?;
        batch.journal.set_setting(&name, settings::default_of(&name))?;
        let is_built_in = !current(&name).is_nil();
        batch.say(|| format!("{} input {}", if is_built_in { "reset the built-in" } else { "removed" }, op.name));
        return Ok(());
    }
    if op.deadzone.is_some_and(|deadzone| !(0.0..=1.0).contains(&deadzone)) {
        bail!(BadRequest, "\"deadzone\" must be from 0 to 1");
    }
    let kept = |key: &str, default: Variant| old.as_ref().map_or(default, |old| field(old, key));
    let given = op
        .events
        .as_ref()
        .map(|events| events.iter().map(|json| Ok(events::read(json)?.to_variant())).collect::<Result<VarArray>>());
    let mut action = VarDictionary::new();
    action.set(
        "deadzone",
        &op.deadzone.map_or_else(|| kept("deadzone", events::DEFAULT_DEADZONE.to_variant()), |it| it.to_variant()),
    );
    action.set(
        "events",
        &given.transpose()?.map_or_else(|| kept("events", VarArray::new().to_variant()), |it| it.to_variant()),
    );
    batch.journal.set_setting(&name, action.to_variant())?;
    batch.say(|| format!("input {} = {}", op.name, events::write_action(&current(&name))));
    Ok(())
}

pub fn autoload(batch: &mut Batch, op: &Autoload) -> Result<()> {
    let name = format!("autoload/{}", op.name);
    if op.remove {
        if current(&name).is_nil() {
            bail!(NotFound, "no autoload \"{}\"", op.name);
        }
        batch.journal.set_setting(&name, Variant::nil())?;
        batch.say(|| format!("removed autoload {}", op.name));
        return Ok(());
    }
    if !super::names::is_identifier(&op.name) {
        bail!(BadRequest, "\"{}\" cannot name an autoload: it must be an identifier", op.name);
    }
    let is_class = ClassDb::singleton().class_exists(&op.name)
        || classes::project_classes().iter().any(|(class, _)| *class == op.name);
    if is_class || Engine::singleton().has_singleton(&op.name) || Kind::named(&op.name).is_some() {
        bail!(
            Exists,
            "{} is already a class or a singleton; choose another name, or drop the script's class_name",
            op.name
        );
    }
    let path = load::existing(
        op.path.as_deref().ok_or_else(|| error!(BadRequest, "autoload needs \"path\", or \"remove\""))?,
    )?;
    match load::resource(path.as_str())?.try_cast::<Script>().map(|script| script.get_instance_base_type()) {
        Ok(base) if base.is_empty() || ClassDb::singleton().is_parent_class(&base, "Node") => {}
        Ok(base) => bail!(BadRequest, "{path} extends {base}, and an autoload must extend Node"),
        Err(_) => drop(load::scene(path.as_str())?),
    }
    let value = format!("*{path}").to_variant();
    if current(&name) != value {
        batch.journal.set_setting(&name, value)?;
    }
    batch.say(|| format!("autoload {} = {path}", op.name));
    Ok(())
}

pub fn layers(batch: &mut Batch, op: &catalog::ops::Layers) -> Result<()> {
    for (layer, value) in op.names.iter() {
        let name = format!("layer_names/{}/layer_{}", op.kind.name(), layer.trim());
        if !ProjectSettings::singleton().has_setting(&name) {
            bail!(NotFound, "no layer \"{layer}\"; the keys of \"names\" are the layers' numbers, from 1");
        }
        setting(batch, &Setting { name, value: value.clone() })?;
    }
    Ok(())
}
