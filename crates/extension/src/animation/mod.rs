//! Timelines: an AnimationPlayer's animations, the objects that live on them, and the playhead.

pub mod animate;
pub mod describe;
mod easing;
mod keys;
pub mod lifetimes;
mod markers;
pub mod playhead;
pub mod pose;
pub mod reset;
pub mod retime;
mod slot;
pub mod timeline;
mod track;
