//! Outlines, cells and fitted shapes, computed without an engine.
//!
//! A polygon is a list of [`Point`]s whose last joins its first, with y pointing down as in Godot.

pub mod cells;
pub mod graph;
pub mod lattice;
pub mod mask;
pub mod outlines;
pub mod patterns;
pub mod polygon;
pub mod round;

pub type Point = [f32; 2];
