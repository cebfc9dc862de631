//! Drawing on pictures, so that a model can read places and times off them.
//!
//! A [`Picture`] is opaque RGBA pixels with a few ways to draw. The other modules lay out what is drawn: a
//! [`contact_sheet`], numbered [`cells`], and the rulers and points of [`measure`].

pub mod cells;
pub mod measure;
mod picture;
mod sheet;

pub use picture::{Picture, Rgba, colors};
pub use sheet::{contact_sheet, sheet_cell};
