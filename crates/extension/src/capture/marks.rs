//! Rulers and proposed points on a 2D picture, and pictures on their way into a reply.

use catalog::{Result, bail, error, list_some};
use godot::classes::Image;
use godot::classes::image::Format;
use godot::prelude::*;
use schematic::Picture;
use schematic::measure::{self, Mapping};

const MOST_POINTS: usize = 4096;

pub fn to_picture(image: &Gd<Image>) -> Result<Picture> {
    let mut image = image.clone();
    image.convert(Format::RGBA8);
    let size = image.get_size().to_array().map(|side| side as u32);
    Picture::from_rgba(size, image.get_data().to_vec()).ok_or_else(|| error!(Internal, "Godot drew an empty picture"))
}

pub fn to_image(picture: &Picture) -> Result<Gd<Image>> {
    let [width, height] = picture.size().map(|side| side as i32);
    Image::create_from_data(width, height, false, Format::RGBA8, &picture.bytes().into())
        .ok_or_else(|| error!(Internal, "Godot refused a picture of {width}x{height}"))
}

/// What to draw, in the coordinates that `name` describes.
pub struct Marks {
    pub name: String,
    pub to_picture: Transform2D,
    /// With the finest step that they may have.
    pub rulers: Option<f32>,
    pub points: Vec<Vector2>,
    pub polygon: Vec<Vector2>,
}

impl Marks {
    pub fn is_empty(&self) -> bool {
        self.rulers.is_none() && self.points.is_empty() && self.polygon.is_empty()
    }

    /// Returns what the reply says about them.
    pub fn draw(&self, picture: &mut Picture) -> Result<String> {
        if self.points.len().max(self.polygon.len()) > MOST_POINTS {
            bail!(TooLarge, "a picture takes at most {MOST_POINTS} points");
        }
        let way = self.to_picture;
        let (mapping, mut said) = (Mapping([way.a, way.b, way.origin].map(|part| part.to_array())), String::new());
        if let Some(finest) = self.rulers {
            let steps = measure::rulers(picture, mapping, finest);
            let [x, y] = steps.ok_or_else(|| error!(BadRequest, "{} have a scale of 0", self.name))?;
            said += &format!("; rulers in {}: x (yellow) every {}, y (green) every {}", self.name, x as f32, y as f32);
        }
        for (name, points, is_outline) in [("polygon", &self.polygon, true), ("points", &self.points, false)] {
            let points: Vec<_> = points.iter().map(Vector2::to_array).collect();
            let outside = measure::points(picture, mapping, &points, is_outline);
            if !outside.is_empty() {
                said += &format!("; of \"{name}\", outside the picture: {}", list_some(outside, 12));
            }
            if is_outline && points.len() > 3 && !geometry::polygon::is_simple(&points) {
                said += "; the polygon crosses itself, so Godot would not fill it";
            }
        }
        Ok(said)
    }
}
