//! Node graphs: an AnimationTree's state machines, blend trees and blend spaces, and visual shaders.

pub mod edit;
mod graph;
mod links;
mod ports;
pub mod read;
mod shader;
mod users;
