//! The tools, and a call to one of them.

pub mod build;
pub mod catalog;
pub mod connections;
pub mod debug;
pub mod edit;
pub mod editor;
pub mod file;
pub mod game;
pub mod inspect;
pub mod jobs;
pub mod memory;
pub mod view;

use serde_json::Value;

use crate::{Effect, Entry, Result, error, limits, suggest};

#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    /// The first line of its description in the tool list.
    pub about: &'static str,
    pub actions: &'static [Entry],
    decode: fn(&Value) -> Result<Action>,
}

macro_rules! tools {
    ($($name:literal => $module:ident::$type:ident, $about:literal;)+) => {
        #[derive(Clone, Debug)]
        #[allow(clippy::large_enum_variant, reason = "there is one for each call")]
        pub enum Action { $($type($module::$type)),+ }

        pub const TOOLS: &[Tool] = &[$(Tool {
            name: $name,
            about: $about,
            actions: $module::$type::ENTRIES,
            decode: |arguments| $module::$type::decode(arguments).map(Action::$type),
        }),+];

        impl Action {
            pub fn effect(&self) -> Effect {
                match self { $(Self::$type(action) => action.effect()),+ }
            }

            /// The names of the tool and of its action.
            pub fn names(&self) -> (&'static str, &'static str) {
                match self { $(Self::$type(action) => ($name, action.name())),+ }
            }
        }
    };
}

tools! {
    "catalog" => catalog::Catalog, "Look up these tools and Godot's API.";
    "inspect" => inspect::Inspect, "Read the editor's live state, unsaved edits included.";
    "file" => file::File, "Read the project's files on disk.";
    "edit" => edit::Edit, "Change the project. The ops run in order as one undo step, all or nothing.";
    "editor" => editor::Editor, "Operate the Godot editor.";
    "view" => view::View, "See a scene as a picture.";
    "memory" => memory::Memory, "Lasting notes.";
    "build" => build::Build, "Run on saved files.";
    "game" => game::Game, "Play the game, unsaved edits included.";
    "debug" => debug::Debug, "Halt a game run.";
    "jobs" => jobs::Jobs, "Long work.";
    "connections" => connections::Connections, "External MCP servers.";
}

impl Tool {
    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || TOOLS.iter().map(|tool| tool.name);
        TOOLS.iter().find(|tool| tool.name == name).ok_or_else(|| {
            error!(
                BadRequest,
                "no tool \"{name}\" among {}{}",
                names().collect::<Vec<_>>().join(", "),
                suggest(name, names())
            )
        })
    }

    /// The most that any of its actions can do.
    pub fn effect(&self) -> Effect {
        self.actions.iter().map(|action| action.effect).max().unwrap_or(Effect::Read)
    }

    /// `edit` takes `ops` where the others take an `action`.
    pub fn takes_ops(&self) -> bool {
        self.name == "edit"
    }
}

#[derive(Clone, Debug)]
pub struct Call {
    pub action: Action,
    /// The most bytes of text that the reply may hold.
    pub limit: usize,
}

impl Call {
    pub fn decode(tool: &str, arguments: &Value) -> Result<Self> {
        let action = (Tool::named(tool)?.decode)(arguments)?;
        let asked = arguments.get("limit").and_then(|limit| limit.as_f64().or_else(|| limit.as_str()?.parse().ok()));
        let limit = (asked.unwrap_or(0.0) as usize).clamp(limits::REPLY_BYTES, limits::LARGEST_REPLY_BYTES);
        Ok(Self { action, limit })
    }
}
