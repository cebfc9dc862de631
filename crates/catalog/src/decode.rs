//! From the JSON that clients really send to typed arguments.

use std::ops::Deref;

use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::entry::Argument;
use crate::{Entry, Result, bail, error, suggest};

/// Keys that belong to the call as a whole, or that a client adds to every call (Cline, Gemini CLI).
const NOT_ARGUMENTS: [&str; 3] = ["limit", "task_progress", "wait_for_previous"];

/// Property names with their values, in the caller's order. It may arrive as JSON text.
#[derive(Clone, Debug, Default, serde::Serialize, schemars::JsonSchema)]
pub struct Props(pub Map<String, Value>);

impl Deref for Props {
    type Target = Map<String, Value>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Props {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        match Value::deserialize(input)? {
            Value::Object(map) => Ok(Self(map)),
            Value::Null => Ok(Self::default()),
            Value::String(text) => serde_json::from_str(&text).map(Self).map_err(D::Error::custom),
            _ => Err(D::Error::custom("expected an object of names and values")),
        }
    }
}

/// The entry that `arguments[tag]` names.
pub(crate) fn entry(tag: &str, entries: &'static [Entry], arguments: &Value) -> Result<&'static Entry> {
    let names = || entries.iter().map(|entry| entry.name);
    let all = || names().collect::<Vec<_>>().join(", ");
    let Some(name) = arguments.get(tag).and_then(Value::as_str) else {
        bail!(BadRequest, "\"{tag}\" is missing; it is one of: {}", all());
    };
    entries.iter().find(|entry| entry.name == name).ok_or_else(|| {
        let hint = suggest(name, names());
        let hint = if hint.is_empty() { format!("; it is one of: {}", all()) } else { hint };
        error!(BadRequest, "no {tag} \"{name}\"{hint}")
    })
}

/// Well-formed arguments take the quick way. Only the others pay for the schema, which mends them or
/// words the error.
pub(crate) fn arguments<T: DeserializeOwned>(entry: &Entry, tag: &str, given: &Value) -> Result<T> {
    let Some(given) = given.as_object() else { bail!(BadRequest, "the arguments must be a JSON object") };
    let own = || given.iter().filter(|(key, _)| *key != tag && !NOT_ARGUMENTS.contains(&key.as_str()));
    let quick = MapDeserializer::<_, serde_json::Error>::new(own().map(|(key, value)| (key.as_str(), value)));
    if let Ok(arguments) = T::deserialize(quick) {
        return Ok(arguments);
    }

    let declared = entry.arguments();
    let names = || declared.iter().map(|argument| argument.name.as_str());
    let usage = || format!("{} takes: {}", entry.name, names().collect::<Vec<_>>().join(", "));
    let mut mended = Map::new();
    for (key, value) in own() {
        match declared.iter().find(|argument| argument.name == *key) {
            Some(argument) if value.is_null() && argument.kind().is_some() => {}
            Some(argument) => drop(mended.insert(key.clone(), mend(argument, value))),
            // Some clients fill in every key of a tool's flat schema, whichever action they call.
            None if is_blank(value) => {}
            None if declared.is_empty() => bail!(BadRequest, "{} takes no \"{key}\", nor anything else", entry.name),
            None => bail!(BadRequest, "no argument \"{key}\" ({}){}", usage(), suggest(key, names())),
        }
    }
    if let Some(missing) = declared.iter().find(|argument| argument.required && !mended.contains_key(&argument.name)) {
        bail!(BadRequest, "{} needs \"{}\": {}", entry.name, missing.name, missing.doc);
    }
    serde_path_to_error::deserialize(Value::Object(mended))
        .map_err(|cause| error!(BadRequest, "\"{}\": {}", cause.path(), cause.inner()))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(on) => !on,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
    }
}

/// Undoes what clients do to values on the way: JSON as text, whole numbers as floats, a list of one as its item.
fn mend(argument: &Argument, value: &Value) -> Value {
    let Some(kind) = argument.kind().filter(|kind| *kind != "string") else { return value.clone() };
    let value = value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone());
    match (kind, value.as_f64()) {
        ("array", _) if !value.is_array() => Value::Array(vec![value]),
        ("integer", Some(number)) if number.fract() == 0.0 => Value::from(number as i64),
        _ => value,
    }
}
