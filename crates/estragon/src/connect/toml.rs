//! Configs in TOML.

use serde_json::Value;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike};

use super::clients::TRANSPORT_KEYS;
use super::config::{NAME, Parsed};

fn parse(text: &str) -> Parsed<DocumentMut> {
    // The error's own text quotes the line, which may hold a secret.
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let line = cause.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        format!("{} on line {line}", cause.message().trim_end())
    })
}

pub fn read(text: &str, section: &str) -> Parsed<Option<Value>> {
    Ok(parse(text)?.get(section).and_then(|servers| servers.get(NAME)).map(to_json))
}

pub fn edit(text: &str, section: &str, entry: Option<&Value>) -> Parsed<String> {
    let mut document = parse(text)?;
    let Some(entry) = entry else {
        let removed = document.get_mut(section).and_then(|servers| servers.as_table_like_mut()?.remove(NAME));
        let Some(removed) = removed else { return Ok(text.into()) };
        // The parser gives a table all the comments above it, whatever they are about.
        let above = removed.as_table().and_then(|table| table.decor().prefix()?.as_str());
        return Ok(document.to_string() + above.filter(|above| above.contains('#')).unwrap_or_default());
    };
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let servers = document.entry(section).or_insert(unwritten.into());
    let fresh = if servers.is_inline_table() { InlineTable::new().into() } else { toml_edit::table() };
    let servers = servers.as_table_like_mut().ok_or_else(|| format!("{section} is no table"))?;
    let own = servers.entry(NAME).or_insert(fresh).as_table_like_mut().ok_or(format!("{NAME} is no table"))?;
    for key in TRANSPORT_KEYS.iter().filter(|key| entry.get(key).is_none()) {
        own.remove(key);
    }
    merge(own, entry)?;
    Ok(document.to_string())
}

fn merge(table: &mut dyn TableLike, values: &Value) -> Parsed<()> {
    for (key, value) in values.as_object().into_iter().flatten() {
        let mut new: toml_edit::Value = match value {
            _ if table.get(key).is_some_and(|old| to_json(old) == *value) => continue,
            Value::Object(inner) if inner.is_empty() => continue,
            Value::Object(_) => {
                let inner = table.entry(key).or_insert(InlineTable::new().into());
                merge(inner.as_table_like_mut().ok_or_else(|| format!("{key} is no table"))?, value)?;
                continue;
            }
            Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
            text => text.as_str().unwrap_or_default().into(),
        };
        match table.get_mut(key).and_then(Item::as_value_mut) {
            Some(old) => {
                *new.decor_mut() = old.decor().clone();
                *old = new;
            }
            None => drop(table.insert(key, new.into())),
        }
    }
    Ok(())
}

/// Only texts, lists of them and tables matter in an entry.
fn to_json(item: &Item) -> Value {
    match (item.as_table_like(), item.as_array()) {
        (Some(table), _) => table.iter().map(|(key, item)| (key, to_json(item))).collect(),
        (_, Some(items)) => items.iter().map(toml_edit::Value::as_str).collect(),
        _ => item.as_str().into(),
    }
}
