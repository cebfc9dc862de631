//! The built-in themes, materials, environments and particles. Each is a `{"new": …}` value with a name.

use std::sync::LazyLock;

use serde_json::{Map, Value};

use crate::{Result, error, list_some};

pub const SCHEME: &str = "builtin://";

static PRESETS: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("presets.json")).expect("valid"));

/// Each one's `builtin://…` name and its class.
pub fn all() -> impl Iterator<Item = (String, &'static str)> {
    PRESETS.iter().map(|(name, value)| (format!("{SCHEME}{name}"), value["new"].as_str().unwrap_or_default()))
}

/// The value that `name` stands for, if it is of a preset.
pub fn named(name: &str) -> Option<Result<Map<String, Value>>> {
    let found = PRESETS.get(name.strip_prefix(SCHEME)?).and_then(Value::as_object).cloned();
    Some(found.ok_or_else(|| error!(NotFound, "no preset {name} among {}", list_some(PRESETS.keys(), 20))))
}
