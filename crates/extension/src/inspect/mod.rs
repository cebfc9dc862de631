//! The `inspect` tool, and the part of `catalog class` that only the editor can answer.

mod authored;
mod class;
mod editor;
mod nodes;
mod resources;

pub use class::class;
pub use editor::{history, log, settings, status};
pub use nodes::{find, get, tree};
pub use resources::resources;
