//! Every tool, action and op, defined once.
//!
//! An action or op is a struct whose doc comment is its prompt. The `entries!` macro gathers such structs
//! into an enum and a table of [`Entry`]. From that table come the decoder ([`Call::decode`]), the MCP tool
//! list ([`listing`]), the catalog's answers and the reference page ([`manual`]) and the permission check
//! ([`Permissions::check`]). Nothing here knows Godot or does I/O.

#[macro_use]
mod entry;
mod consent;
mod decode;
mod error;
pub mod expression;
pub mod limits;
pub mod listing;
pub mod manual;
pub mod ops;
pub mod outline;
mod permissions;
pub mod playtest;
pub mod presets;
pub mod prompts;
mod reply;
mod time;
pub mod tools;
pub mod value;
pub mod wire;

pub use consent::Consent;
pub use decode::Props;
pub use entry::{Effect, Entry};
pub use error::{Code, Error, Result, closest, suggest};
pub use permissions::Permissions;
pub use reply::{Image, Reply, count, list_some};
pub use time::Time;
pub use tools::{Action, Call, TOOLS, Tool};
