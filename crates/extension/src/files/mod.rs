//! Keeping the disk and the editor's memory in step.

pub mod change;
pub mod load;
pub mod memory;
pub mod outside;
pub mod refresh;
pub mod relocate;
pub mod settings;
