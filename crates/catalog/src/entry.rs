//! The table row that describes one action or op.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};

/// What a call can do, which decides the permission that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Read,
    Edit,
    Run,
}

#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    pub effect: Effect,
    /// Whether the tool list spells it out. The others are only named there.
    pub everyday: bool,
    /// Its arguments as JSON, without `action` or `op`.
    pub example: &'static str,
    pub(crate) schema: fn() -> Map<String, Value>,
}

/// One argument of an entry.
#[derive(Debug)]
pub struct Argument {
    pub name: String,
    pub required: bool,
    pub doc: String,
    /// Its type in the subset of JSON Schema that every client accepts; empty where any value fits.
    pub schema: Map<String, Value>,
    /// Marked `#[schemars(extend("rare" = true))]`: left out of the tool list.
    pub rare: bool,
}

impl Entry {
    /// The whole doc comment, a paragraph a line.
    pub fn doc(&self) -> String {
        unwrap_lines((self.schema)().get("description"))
    }

    /// The doc comment's first paragraph.
    pub fn summary(&self) -> String {
        self.doc().lines().next().unwrap_or_default().to_owned()
    }

    pub fn arguments(&self) -> Vec<Argument> {
        let schema = (self.schema)();
        let required = schema.get("required").and_then(Value::as_array);
        let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        properties
            .map(|(name, property)| Argument {
                name: name.clone(),
                required: required.is_some_and(|names| names.iter().any(|required| required == name)),
                doc: unwrap_lines(property.get("description")),
                schema: portable(property),
                rare: property.get("rare").is_some(),
            })
            .collect()
    }
}

impl Argument {
    /// Its JSON type, if it has just one.
    pub fn kind(&self) -> Option<&str> {
        self.schema.get("type").and_then(Value::as_str)
    }
}

fn unwrap_lines(doc: Option<&Value>) -> String {
    let paragraphs = doc.and_then(Value::as_str).unwrap_or_default().split("\n\n");
    paragraphs.map(|paragraph| paragraph.replace('\n', " ")).collect::<Vec<_>>().join("\n")
}

pub(crate) fn schema_of<T: JsonSchema>() -> Map<String, Value> {
    let generator = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    generator.into_root_schema_for::<T>().as_object().cloned().unwrap_or_default()
}

/// Keeps one `type`, string `enum` and `items`, and drops the null that an `Option` adds.
fn portable(schema: &Value) -> Map<String, Value> {
    if let Some(first) = schema.get("anyOf").and_then(|choices| choices.get(0)) {
        return portable(first);
    }
    let mut kept = Map::new();
    if let Some(kind) = schema.get("type") {
        kept.insert("type".into(), kind.get(0).unwrap_or(kind).clone());
    }
    if let Some(names) = schema.get("enum").and_then(Value::as_array) {
        kept.insert("enum".into(), names.iter().filter(|name| name.is_string()).cloned().collect());
    }
    if let Some(items) = schema.get("items") {
        kept.insert("items".into(), portable(items).into());
    }
    kept
}

/// Declares the arguments of actions or ops: structs with public fields, which refuse unknown ones.
macro_rules! arguments {
    ($($(#[$meta:meta])* struct $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name { $($(#[$field_meta])* pub $field: $type),* }
    )*};
}

/// Declares an argument that is one of a few words.
macro_rules! choice {
    ($(#[$meta:meta])* enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum $name { $($(#[$variant_meta])* $variant),+ }
    };
}

/// Gathers actions or ops into an enum with their table. A row reads `"name" => Type, Effect, everyday or
/// rare, example`.
macro_rules! entries {
    (@everyday everyday) => { true };
    (@everyday rare) => { false };
    ($(#[$meta:meta])* enum $enum:ident by $tag:literal {
        $($name:literal => $type:ident, $effect:ident, $use:ident, $example:literal;)+
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug)]
        #[allow(clippy::large_enum_variant, reason = "boxing would only burden every handler")]
        pub enum $enum { $($type($type)),+ }

        impl $enum {
            pub const ENTRIES: &[$crate::Entry] = &[$($crate::Entry {
                name: $name,
                effect: $crate::Effect::$effect,
                everyday: entries!(@everyday $use),
                example: $example,
                schema: $crate::entry::schema_of::<$type>,
            }),+];

            pub(crate) fn decode(arguments: &serde_json::Value) -> $crate::Result<Self> {
                let entry = $crate::decode::entry($tag, Self::ENTRIES, arguments)?;
                match entry.name {
                    $($name => $crate::decode::arguments(entry, $tag, arguments).map(Self::$type),)+
                    _ => unreachable!("the table and the enum come from the same rows"),
                }
            }

            pub fn name(&self) -> &'static str {
                match self { $(Self::$type(_) => $name),+ }
            }

            pub fn effect(&self) -> $crate::Effect {
                match self { $(Self::$type(_) => $crate::Effect::$effect),+ }
            }
        }
    };
}
