//! A texture's pixels and cells.

use catalog::{Result, bail, error};
use geometry::cells::Grid;
use geometry::mask::Pixels;
use godot::classes::image::Format;
use godot::classes::{Image, Texture2D};
use godot::prelude::*;

use crate::files::load;

const MOST_PIXELS: i64 = 8192 * 4096;

pub fn texture(path: &str) -> Result<Gd<Texture2D>> {
    load::resource(path)?
        .try_cast()
        .map_err(|other| error!(BadRequest, "{path} is a {}, not a texture", other.get_class()))
}

/// An image of our own in RGBA8, without mipmaps.
#[derive(Clone)]
pub struct Bitmap {
    pub image: Gd<Image>,
    bytes: PackedByteArray,
}

impl Bitmap {
    pub fn of(texture: &Gd<Texture2D>) -> Result<Self> {
        let name = || if texture.get_path().is_empty() { texture.get_class() } else { texture.get_path() };
        if i64::from(texture.get_width()) * i64::from(texture.get_height()) > MOST_PIXELS {
            bail!(TooLarge, "{} has more than {MOST_PIXELS} pixels", name());
        }
        let image = texture.get_image().filter(|image| !image.is_empty());
        let mut image =
            image.ok_or_else(|| error!(BadRequest, "{} has no pixels to read", name()))?.duplicate_resource();
        if image.is_compressed() && image.decompress() != godot::global::Error::OK {
            bail!(BadRequest, "Godot cannot decompress {}; import it as Lossless", name());
        }
        image.clear_mipmaps();
        Ok(Self::new(image))
    }

    pub fn new(mut image: Gd<Image>) -> Self {
        image.convert(Format::RGBA8);
        Self { bytes: image.get_data(), image }
    }

    /// The part of `rect` that it has, if any.
    pub fn within(&self, rect: Rect2i) -> Option<(Self, Rect2i)> {
        let rect =
            rect.abs().intersect(Rect2i::new(Vector2i::ZERO, self.image.get_size())).filter(|it| it.has_area())?;
        Some((Self::new(self.image.get_region(rect)?), rect))
    }

    pub fn pixels(&self) -> Pixels<'_> {
        Pixels { size: self.image.get_size().to_array().map(|side| side as usize), bytes: self.bytes.as_slice() }
    }
}

/// What a call says about a sheet's cells.
#[derive(Clone, Copy)]
pub struct Layout {
    pub cell: Option<[u16; 2]>,
    pub grid: Option<[u16; 2]>,
    pub margin: Option<[u16; 2]>,
    pub separation: Option<[u16; 2]>,
}

impl Layout {
    pub fn is_given(self) -> bool {
        self.cell.or(self.grid).is_some()
    }

    /// As given, or else as detected.
    pub fn on(self, texture: &Gd<Texture2D>) -> Result<Option<Grid>> {
        let size = [texture.get_width(), texture.get_height()].map(|side| side as usize);
        let pair = |given: Option<[u16; 2]>| given.unwrap_or_default().map(usize::from);
        let (margin, separation) = (pair(self.margin), pair(self.separation));
        let grid = match (self.cell, self.grid) {
            (Some(_), _) => Grid::of_cells(size, pair(self.cell), margin, separation),
            (None, Some(_)) => Grid::of_counts(size, pair(self.grid), margin, separation),
            _ if margin != [0; 2] || separation != [0; 2] => {
                bail!(BadRequest, "\"margin\" and \"separation\" need \"cell\" or \"grid\"")
            }
            _ => return Ok(Grid::detect(Bitmap::of(texture)?.pixels())),
        };
        match grid {
            Some(grid) if self.grid.is_none() || grid.counts == pair(self.grid) => Ok(Some(grid)),
            _ => bail!(BadRequest, "such cells do not fit {}, which is {}x{}", texture.get_path(), size[0], size[1]),
        }
    }
}

/// `grid [4,2], cell [16,16]`
pub fn describe(grid: &Grid) -> String {
    let part = |name: &str, [x, y]: [usize; 2]| if x + y > 0 { format!(", {name} [{x},{y}]") } else { String::new() };
    let [columns, rows] = grid.counts;
    format!(
        "grid [{columns},{rows}]{}{}{}",
        part("cell", grid.cell),
        part("margin", grid.margin),
        part("separation", grid.separation)
    )
}
