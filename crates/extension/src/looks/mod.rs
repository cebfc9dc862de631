//! User interfaces and looks: anchors, themes, shapes, and how a screen lays out.

pub mod layout;
pub mod screen;
pub mod shapes;
pub mod themes;
