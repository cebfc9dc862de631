//! Sprite sheets, and the way from a picture's pixels to positions in a scene.

pub mod collision;
pub mod frames;
pub mod pixels;
pub mod sheet;
mod shown;
pub mod trace;
