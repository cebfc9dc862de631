//! Pixels, and lines, shapes and text on them.

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};
use tiny_skia::{FillRule, IntSize, Paint, PathBuilder, Pixmap, Stroke, Transform};

pub type Rgba = [u8; 4];

pub mod colors {
    use super::Rgba;

    pub const PAPER: Rgba = [24, 24, 28, 255];
    pub const INK: Rgba = [255, 255, 255, 255];
    /// Behind text, and around lines, so that they show on any picture.
    pub const SHADE: Rgba = [0, 0, 0, 190];
    pub const GRID: Rgba = [0, 230, 255, 255];
    pub const MARK: Rgba = [255, 0, 255, 255];
}

/// Always opaque, so its bytes are the same with and without premultiplied alpha.
#[derive(Clone, PartialEq)]
pub struct Picture(Pixmap);

impl Picture {
    pub const LINE_HEIGHT: u32 = 16;
    const LETTER_WIDTH: u32 = 8;

    pub fn new([width, height]: [u32; 2], [red, green, blue, _]: Rgba) -> Self {
        let size = [width.max(1), height.max(1)];
        Self::of_opaque(size, [red, green, blue, 255].repeat(size[0] as usize * size[1] as usize))
            .expect("the bytes were made for the size")
    }

    /// From rows of RGBA bytes, whose alpha is dropped. Nothing if they do not fill `size`.
    pub fn from_rgba(size: [u32; 2], mut bytes: Vec<u8>) -> Option<Self> {
        bytes.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = 255);
        Self::of_opaque(size, bytes)
    }

    /// Like [`Self::from_rgba`], with a chequerboard showing through where the pixels are transparent.
    pub fn over_chequers(size: [u32; 2], mut bytes: Vec<u8>) -> Option<Self> {
        let width = size[0].max(1) as usize;
        for (index, pixel) in bytes.chunks_exact_mut(4).enumerate().filter(|(_, pixel)| pixel[3] < 255) {
            let grey = if (index % width / 8 + index / width / 8).is_multiple_of(2) { 104 } else { 120 };
            let over = [pixel[0], pixel[1], pixel[2], pixel[3]];
            pixel.copy_from_slice(&[grey, grey, grey, 255]);
            blend(pixel, over);
        }
        Self::of_opaque(size, bytes)
    }

    fn of_opaque([width, height]: [u32; 2], bytes: Vec<u8>) -> Option<Self> {
        Pixmap::from_vec(bytes, IntSize::from_wh(width, height)?).map(Self)
    }

    pub fn size(&self) -> [u32; 2] {
        [self.0.width(), self.0.height()]
    }

    /// Rows of RGBA bytes.
    pub fn bytes(&self) -> &[u8] {
        self.0.data()
    }

    pub fn pixel(&self, [x, y]: [u32; 2]) -> Option<Rgba> {
        let pixel = self.0.pixel(x, y).filter(|_| x < self.0.width())?;
        Some([pixel.red(), pixel.green(), pixel.blue(), 255])
    }

    /// Copies `other` to a corner at `[x, y]`, as far as it fits.
    pub fn paste(&mut self, other: &Self, [x, y]: [u32; 2]) {
        let (own, theirs, left) = (self.0.width() as usize * 4, other.0.width() as usize * 4, x as usize * 4);
        let width = theirs.min(own.saturating_sub(left));
        let rows = self.0.data_mut().chunks_exact_mut(own).skip(y as usize).zip(other.bytes().chunks_exact(theirs));
        rows.filter(|_| width > 0).for_each(|(to, from)| to[left..left + width].copy_from_slice(&from[..width]));
    }

    /// At another size, each pixel the mean of those that it covers.
    #[must_use]
    pub fn resized(&self, size: [u32; 2]) -> Self {
        if size == self.size() {
            return self.clone();
        }
        let mut resized = Self::new(size, colors::PAPER);
        let ([width, height], [own_width, own_height]) =
            (resized.size().map(|side| side as usize), self.size().map(|side| side as usize));
        let span = |at: usize, new: usize, own: usize| at * own / new..((at + 1) * own / new).max(at * own / new + 1);
        let source = self.bytes();
        for (index, pixel) in resized.0.data_mut().chunks_exact_mut(4).enumerate() {
            let (columns, rows) = (span(index % width, width, own_width), span(index / width, height, own_height));
            let (mut sum, amount) = ([0; 3], columns.len() * rows.len());
            for row in rows {
                for covered in source[(row * own_width + columns.start) * 4..][..columns.len() * 4].chunks_exact(4) {
                    sum = [sum[0] + covered[0] as usize, sum[1] + covered[1] as usize, sum[2] + covered[2] as usize];
                }
            }
            pixel[..3].copy_from_slice(&sum.map(|channel| (channel / amount) as u8));
        }
        resized
    }

    /// Whole pixels, from `[x, y, width, height]`.
    pub fn fill_rect(&mut self, [x, y, width, height]: [i32; 4], color: Rgba) {
        let [own_width, own_height] = self.size().map(|side| side as i32);
        for row in y.max(0)..y.saturating_add(height).min(own_height) {
            (x.max(0)..x.saturating_add(width).min(own_width)).for_each(|column| self.dab(column, row, color));
        }
    }

    fn dab(&mut self, x: i32, y: i32, color: Rgba) {
        let [width, height] = self.size().map(|side| side as i32);
        if (0..width).contains(&x) && (0..height).contains(&y) {
            blend(&mut self.0.data_mut()[(y * width + x) as usize * 4..][..4], color);
        }
    }

    /// A line through `points`, and back to the first if it `is_closed`.
    pub fn stroke(&mut self, points: &[[f32; 2]], is_closed: bool, width: f32, color: Rgba) {
        if let Some(path) = path(points, is_closed) {
            self.0.stroke_path(
                &path,
                &paint(color),
                &Stroke { width, ..Stroke::default() },
                Transform::identity(),
                None,
            );
        }
    }

    pub fn fill_polygon(&mut self, points: &[[f32; 2]], color: Rgba) {
        if let Some(path) = path(points, true) {
            self.0.fill_path(&path, &paint(color), FillRule::EvenOdd, Transform::identity(), None);
        }
    }

    pub fn disc(&mut self, [x, y]: [f32; 2], radius: f32, color: Rgba) {
        if let Some(path) = PathBuilder::from_circle(x, y, radius) {
            self.0.fill_path(&path, &paint(color), FillRule::Winding, Transform::identity(), None);
        }
    }

    pub fn text_width(text: &str) -> u32 {
        text.chars().count() as u32 * Self::LETTER_WIDTH
    }

    /// One line with its top left corner at `[x, y]`. A letter outside Latin-1 shows as `?`.
    pub fn text(&mut self, [x, y]: [i32; 2], text: &str, color: Rgba) {
        let raster = |letter| get_raster(letter, FontWeight::Regular, RasterHeight::Size16);
        let letters = text.chars().filter_map(|letter| raster(letter).or_else(|| raster('?')));
        for (letter, left) in letters.zip((x..self.0.width() as i32).step_by(Self::LETTER_WIDTH as usize)) {
            for (row, top) in letter.raster().iter().zip(y..) {
                for (ink, column) in row.iter().zip(left..).filter(|(ink, _)| **ink > 0) {
                    // Thin strokes are made bolder, to outlast JPEG.
                    self.dab(column, top, [color[0], color[1], color[2], ink.saturating_add(ink / 2)]);
                }
            }
        }
    }

    /// Text on a dark ground, moved as far as it takes to be whole in the picture.
    pub fn label(&mut self, [x, y]: [i32; 2], text: &str, color: Rgba) {
        let (width, height) = (Self::text_width(text) as i32 + 2, Self::LINE_HEIGHT as i32 - 2);
        let [x, y] = [x.min(self.0.width() as i32 - width).max(0), y.min(self.0.height() as i32 - height).max(0)];
        self.fill_rect([x, y, width, height], colors::SHADE);
        self.text([x + 1, y - 1], text, color);
    }
}

fn blend(pixel: &mut [u8], over: Rgba) {
    let alpha = u16::from(over[3]);
    for channel in 0..3 {
        pixel[channel] = ((u16::from(over[channel]) * alpha + u16::from(pixel[channel]) * (255 - alpha)) / 255) as u8;
    }
}

fn paint([red, green, blue, alpha]: Rgba) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

fn path(points: &[[f32; 2]], is_closed: bool) -> Option<tiny_skia::Path> {
    let (&[x, y], rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(x, y);
    rest.iter().for_each(|&[x, y]| path.line_to(x, y));
    if is_closed {
        path.close();
    }
    path.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shrinking_takes_the_mean() {
        let picture = Picture::from_rgba([2, 1], vec![200, 0, 0, 0, 0, 100, 0, 9]).unwrap();
        assert_eq!(picture.resized([1, 1]).bytes(), [100, 50, 0, 255]);
    }

    #[test]
    fn drawing_outside_is_cut_off_and_a_label_is_moved_in() {
        let blank = Picture::new([40, 20], [0, 0, 255, 255]);
        let mut picture = blank.clone();
        picture.paste(&blank, [90, 5]);
        picture.fill_rect([-9, -9, 5, 5], colors::INK);
        picture.stroke(&[[-5.0, -5.0], [f32::NAN, -1.0]], false, 1.0, colors::INK);
        assert!(picture == blank);
        picture.label([500, 500], "8", colors::INK);
        assert!(picture.bytes().chunks(4).any(|pixel| pixel[0] > 200));
    }
}
