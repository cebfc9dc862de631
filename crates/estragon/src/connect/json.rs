//! Configs in JSON, which may hold comments.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::clients::TRANSPORT_KEYS;
use super::config::{NAME, Parsed};

fn parse(text: &str) -> Parsed<(CstRootNode, CstObject)> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|cause| cause.to_string())?;
    let top = root.object_value_or_create().ok_or("it is no JSON object")?;
    Ok((root, top))
}

pub fn read(text: &str, section: &str) -> Parsed<Option<Value>> {
    let (_root, top) = parse(text)?;
    Ok(top.object_value(section).and_then(|servers| servers.get(NAME)?.to_serde_value()))
}

pub fn edit(text: &str, section: &str, entry: Option<&Value>) -> Parsed<String> {
    let (root, top) = parse(text)?;
    let Some(entry) = entry else {
        let Some((servers, own)) = top.object_value(section).and_then(|it| Some((it.clone(), it.get(NAME)?))) else {
            return Ok(text.into());
        };
        own.remove();
        let is_bare = servers.to_string().chars().all(|c| c.is_whitespace() || "{}".contains(c));
        top.get(section).filter(|_| is_bare).into_iter().for_each(|section| section.remove());
        return Ok(root.to_string());
    };
    let servers = top.object_value_or_create(section).ok_or_else(|| format!("\"{section}\" is no object"))?;
    let own = servers.object_value_or_set(NAME);
    let outdated = TRANSPORT_KEYS.iter().filter(|key| entry.get(key).is_none());
    outdated.filter_map(|key| own.get(key)).for_each(|property| property.remove());
    merge(&own, entry);
    Ok(root.to_string())
}

fn merge(object: &CstObject, values: &Value) {
    for (key, value) in values.as_object().into_iter().flatten() {
        match object.get(key) {
            _ if value.as_object().is_some_and(|inner| inner.is_empty()) => {}
            _ if value.is_object() => merge(&object.object_value_or_set(key), value),
            Some(old) if old.to_serde_value().as_ref() == Some(value) => {}
            Some(old) => old.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
    }
}

/// Entries hold only texts and lists of them.
fn input(value: &Value) -> CstInputValue {
    match value.as_array() {
        Some(items) => CstInputValue::Array(items.iter().map(input).collect()),
        None => CstInputValue::String(value.as_str().unwrap_or_default().into()),
    }
}
