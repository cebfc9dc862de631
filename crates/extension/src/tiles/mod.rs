//! Tile maps and grid maps: their tilesets and mesh libraries, painting, and reading them back as ops.

mod atlas;
mod brush;
mod layers;
pub mod library;
pub mod paint;
pub mod read;
pub mod set;
mod tile;
