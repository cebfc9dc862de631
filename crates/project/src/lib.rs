//! The files of a Godot project, without Godot.
//!
//! A [`Project`] turns what a caller wrote into a [`ResPath`], which is known to lie inside the project and
//! outside its private parts. Everything that reads or writes takes one.

pub mod archive;
pub mod backup;
mod checkpoints;
pub mod credits;
pub mod diff;
mod disk;
pub mod gdscript;
pub mod guard;
pub mod lint;
pub mod media;
pub mod memory;
mod paths;
pub mod references;
pub mod reports;
pub mod rewrite;
pub mod search;
pub mod text;
pub mod translations;
pub mod turns;
mod watch;

pub use checkpoints::{Checkpoint, Checkpoints};
pub use disk::{Stamp, hash, replace_file};
pub use paths::{ADDON_DIR, Project, ResPath};
pub use watch::Watcher;
