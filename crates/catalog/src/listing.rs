//! The MCP tool list: short, and in the subset of JSON Schema that every client accepts.

use serde_json::{Map, Value, json};

use crate::entry::Argument;
use crate::ops::Op;
use crate::{Effect, Entry, TOOLS, Tool};

/// The tool that reaches the ones that `--toolsets` hides.
pub const INVOKE: &str = "invoke";

/// What an MCP client is told before its first call.
pub const INSTRUCTIONS: &str = "\
Estragon works in the Godot 4 editor that the person has open, and starts one if there is none.
Begin with inspect status and inspect tree. Put all changes to one scene, with their scripts and settings, in one \
edit batch: it is one undo step and applies wholly or not at all, and its reply is read back from the engine, so \
there is no need to read again. Scenes stay unsaved until \"save\": true or editor save. Look at the result with \
view capture.
A game that runs can still be wrong, so after changing behaviour prove it with one game playtest: its steps press \
inputs and expect values, and its verdict gives the actual values, signals and errors. Fix and repeat until it \
passes. It plays unsaved work, and needs no game run or stop.
Paths are res://…; node paths start at the scene's root (\".\"). catalog describe explains any op or action, and \
catalog class gives this engine version's API. Files that you change with other tools are picked up at once.
An edit's reply also names what it newly broke: fix that before you go on. inspect check looks over the project.
If status names notes, memory read them first. Keep the brief, plan, decisions and open questions in CONTEXT.md \
with memory write, for the next session.
Replies are cut at 8 KB; any call takes \"limit\" in bytes for more.";

const VALUES_IN_BRIEF: &str = "\
Node paths start at the scene's root (\".\"); %Unique works. Values follow the property's type: [1,2], \"#ff8800\", \
enum names, \"res://…\" for a resource or script, {\"new\":\"CircleShape2D\",\"radius\":8} for an inline one, a node \
path for a node. Names reach inside: \"position:x\", \"shape:radius\", \"material:shader_parameter/speed\", \
\"metadata/key\".";

/// How free-form objects, such as `props`, are declared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FreeForm {
    #[default]
    Object,
    /// As JSON text, for routes to Gemini that refuse an object with no `properties`.
    Text,
}

#[derive(Debug)]
pub struct ListedTool {
    pub name: &'static str,
    pub description: String,
    pub input_schema: Map<String, Value>,
    /// The most that it can do.
    pub effect: Effect,
}

/// The list for `shown`, with `invoke` if that is not all of them.
pub fn list(shown: &[&Tool], free_form: FreeForm) -> Vec<ListedTool> {
    let mut listed: Vec<_> = shown.iter().map(|tool| if tool.takes_ops() { edit(tool) } else { plain(tool) }).collect();
    let hidden: Vec<_> = TOOLS.iter().filter(|tool| shown.iter().all(|shown| shown.name != tool.name)).collect();
    if !hidden.is_empty() {
        listed.push(invoke(&hidden));
    }
    if free_form == FreeForm::Text {
        listed.iter_mut().for_each(|tool| declare_as_text(&mut tool.input_schema));
    }
    listed
}

fn plain(tool: &Tool) -> ListedTool {
    let (lines, mut properties) = spell_out("action", tool.actions);
    // Every call takes `limit`, but only these have replies long enough to be worth its bytes here.
    if matches!(tool.name, "catalog" | "inspect" | "file") {
        properties.insert("limit".into(), json!({"type": "integer"}));
    }
    let description = format!("{}\n{lines}", tool.about);
    ListedTool { name: tool.name, description, input_schema: object(properties, "action"), effect: tool.effect() }
}

fn edit(tool: &Tool) -> ListedTool {
    let (lines, op_properties) = spell_out("op", Op::ENTRIES);
    let described = |argument: Argument| {
        let mut schema = argument.schema;
        if argument.name == "ops" {
            schema.insert("items".into(), object(op_properties.clone(), "op").into());
            schema.insert("description".into(), lines.clone().into());
        } else {
            schema.insert("description".into(), argument.doc.into());
        }
        (argument.name, Value::Object(schema))
    };
    let properties = tool.actions[0].arguments().into_iter().map(described).collect();
    let description = format!("{}\n{VALUES_IN_BRIEF}", tool.about);
    ListedTool { name: tool.name, description, input_schema: object(properties, "ops"), effect: tool.effect() }
}

fn invoke(hidden: &[&Tool]) -> ListedTool {
    let names: Vec<_> = hidden.iter().map(|tool| tool.name).collect();
    let mut properties = Map::new();
    properties.insert("tool".into(), json!({"type": "string", "enum": names}));
    properties.insert("arguments".into(), json!({"type": "object"}));
    ListedTool {
        name: INVOKE,
        description: "Call a tool that this list leaves out. catalog describe gives its arguments.".into(),
        input_schema: object(properties, "tool"),
        effect: hidden.iter().map(|tool| tool.effect()).max().unwrap_or(Effect::Read),
    }
}

/// A line for each everyday entry, and the properties of one flat schema that serves them all.
fn spell_out(tag: &str, entries: &[Entry]) -> (String, Map<String, Value>) {
    let names: Vec<_> = entries.iter().map(|entry| entry.name).collect();
    let mut properties = Map::new();
    properties.insert(tag.into(), json!({"type": "string", "enum": names}));
    let mut lines = Vec::new();
    for entry in entries.iter().filter(|entry| entry.everyday) {
        let arguments: Vec<_> = entry.arguments().into_iter().filter(|argument| !argument.rare).collect();
        let names: Vec<_> = arguments.iter().map(|argument| argument.name.as_str()).collect();
        lines.push(format!("{}({}): {}", entry.name, names.join(","), entry.summary()));
        // An argument of any type stays undeclared: every declared one must have exactly one.
        for argument in arguments.into_iter().filter(|argument| argument.kind().is_some()) {
            properties.entry(argument.name).or_insert(argument.schema.into());
        }
    }
    if entries.iter().any(|entry| !entry.everyday) {
        lines.push("Others: catalog describe.".into());
    }
    (lines.join("\n"), properties)
}

fn object(properties: Map<String, Value>, required: &str) -> Map<String, Value> {
    Map::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
        ("required".into(), json!([required])),
    ])
}

fn declare_as_text(schema: &mut Map<String, Value>) {
    let is_free_form = |schema: &Map<String, Value>| {
        schema.get("type").is_some_and(|kind| kind == "object") && !schema.contains_key("properties")
    };
    if is_free_form(schema) || schema.get("items").and_then(Value::as_object).is_some_and(is_free_form) {
        *schema = Map::from_iter([("type".into(), "string".into()), ("description".into(), "JSON text".into())]);
    }
    if let Some(items) = schema.get_mut("items").and_then(Value::as_object_mut) {
        declare_as_text(items);
    }
    if let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) {
        properties.values_mut().filter_map(Value::as_object_mut).for_each(declare_as_text);
    }
}
