//! Regions of a picture, their outlines, and how well a polygon covers them.

use crate::Point;
use crate::polygon::{is_simple, sides, simplify};

/// Rows of RGBA bytes.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    pub size: [usize; 2],
    pub bytes: &'a [u8],
}

impl Pixels<'_> {
    pub fn at(self, index: usize) -> [u8; 4] {
        let at = index * 4;
        [self.bytes[at], self.bytes[at + 1], self.bytes[at + 2], self.bytes[at + 3]]
    }
}

/// The greatest difference in any channel. The colour of a transparent pixel does not count.
pub fn difference(a: [u8; 4], b: [u8; 4]) -> u8 {
    let color = a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]));
    a[3].abs_diff(b[3]).max((u16::from(color) * u16::from(a[3].min(b[3])) / 255) as u8)
}

/// Some of a picture's pixels.
#[derive(Clone)]
pub struct Mask {
    size: [usize; 2],
    bits: Vec<bool>,
}

impl Mask {
    /// The pixels whose alpha is above `threshold`.
    pub fn opaque(pixels: Pixels, threshold: u8) -> Self {
        Self { size: pixels.size, bits: pixels.bytes.chunks_exact(4).map(|pixel| pixel[3] > threshold).collect() }
    }

    /// The pixels that a flood fill from `seed` reaches, within `threshold` of its colour.
    pub fn like(pixels: Pixels, [x, y]: [usize; 2], threshold: u8) -> Self {
        let seed = y * pixels.size[0] + x;
        let color = pixels.at(seed);
        let mut bits = vec![false; pixels.size[0] * pixels.size[1]];
        flood(pixels.size, [seed], false, &mut bits, |index| difference(pixels.at(index), color) <= threshold);
        Self { size: pixels.size, bits }
    }

    pub fn area(&self) -> usize {
        self.bits.iter().filter(|bit| **bit).count()
    }

    fn has(&self, x: isize, y: isize) -> bool {
        let [width, height] = self.size.map(|side| side as isize);
        x >= 0 && y >= 0 && x < width && y < height && self.bits[(y * width + x) as usize]
    }

    /// The part that holds `seed`. Pixels that touch at a corner belong together.
    #[must_use]
    pub fn part_at(&self, [x, y]: [usize; 2]) -> Self {
        let mut bits = vec![false; self.bits.len()];
        flood(self.size, [y * self.size[0] + x], true, &mut bits, |index| self.bits[index]);
        Self { size: self.size, bits }
    }

    /// A pixel of each separate part, and the part's area; the largest first.
    pub fn parts(&self) -> Vec<([usize; 2], usize)> {
        let (mut seen, mut parts) = (vec![false; self.bits.len()], Vec::new());
        for start in 0..self.bits.len() {
            if self.bits[start] && !seen[start] {
                let area = flood(self.size, [start], true, &mut seen, |index| self.bits[index]);
                parts.push(([start % self.size[0], start / self.size[0]], area));
            }
        }
        parts.sort_by_key(|(_, area)| std::cmp::Reverse(*area));
        parts
    }

    /// The corners of the first and last pixel of each row, which have the same hull and bounds as the whole.
    pub fn extremes(&self) -> Vec<Point> {
        let ends = |(row, y): (&[bool], u32)| {
            let (left, right) =
                (row.iter().position(|bit| *bit)? as f32, row.iter().rposition(|bit| *bit)? as f32 + 1.0);
            Some([[left, y as f32], [right, y as f32], [left, y as f32 + 1.0], [right, y as f32 + 1.0]])
        };
        self.bits.chunks(self.size[0]).zip(0..).filter_map(ends).flatten().collect()
    }

    /// Without holes, and joined where pixels touch only at a corner, so that its edge never touches itself.
    fn solid(&self) -> Self {
        let ([width, height], mut bits) = (self.size, self.bits.clone());
        for y in (0..height - 1).rev() {
            // A pixel that is added can make a new corner contact beside it, or in the row above.
            let mut x = 0;
            while x + 1 < width {
                let (top, bottom) = (y * width + x, (y + 1) * width + x);
                if bits[top] == bits[bottom + 1] && bits[top + 1] == bits[bottom] && bits[top] != bits[top + 1] {
                    (bits[top], bits[top + 1]) = (true, true);
                    x = x.saturating_sub(1);
                } else {
                    x += 1;
                }
            }
        }
        let columns = (0..width).flat_map(|x| [x, (height - 1) * width + x]);
        let border = columns.chain((0..height).flat_map(|y| [y * width, y * width + width - 1]));
        let mut outside = vec![false; bits.len()];
        flood(self.size, border, false, &mut outside, |index| !bits[index]);
        Self { size: self.size, bits: outside.into_iter().map(|bit| !bit).collect() }
    }

    /// The edge of a mask that has one part, clockwise, within `tolerance` pixels. It never crosses itself.
    pub fn outline(&self, mut tolerance: f32) -> Vec<Point> {
        let solid = self.solid();
        let Some(first) = solid.bits.iter().position(|bit| *bit) else { return Vec::new() };
        let start = ((first % self.size[0]) as isize, (first / self.size[0]) as isize);
        let (mut corners, (mut x, mut y), (mut dx, mut dy)) = (Vec::new(), start, (0, -1));
        while corners.is_empty() || (x, y) != start {
            // The two pixels ahead of this corner; the region is kept on the right.
            let ahead = |side: isize| solid.has(x + (dx - side * dy - 1) / 2, y + (dy + side * dx - 1) / 2);
            let heading = match (ahead(-1), ahead(1)) {
                (_, false) => (-dy, dx),
                (true, true) => (dy, -dx),
                (false, true) => (dx, dy),
            };
            if heading != (dx, dy) {
                corners.push([x as f32, y as f32]);
            }
            (dx, dy) = heading;
            (x, y) = (x + dx, y + dy);
        }
        while tolerance > 0.3 {
            let simpler = simplify(&corners, tolerance);
            if simpler.len() >= corners.len().min(4) && is_simple(&simpler) {
                return simpler;
            }
            tolerance *= 0.7;
        }
        corners
    }

    /// How well `polygons` together stand for this region.
    pub fn fit(&self, polygons: &[Vec<Point>]) -> Fit {
        let (mut covered, mut beyond) = (vec![false; self.bits.len()], 0);
        for polygon in polygons {
            let [low, high] = crate::polygon::bounds(polygon);
            for row in low[1].floor() as isize..high[1].ceil() as isize {
                let y = row as f32 + 0.5;
                let crossing = sides(polygon).filter(|(a, b)| (a[1] < y) != (b[1] < y));
                let mut cuts: Vec<_> = crossing
                    .map(|(a, b)| (a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])).round() as isize)
                    .collect();
                cuts.sort_unstable();
                for x in cuts.chunks_exact(2).flat_map(|span| span[0]..span[1]) {
                    match (0..self.size[0] as isize).contains(&x) && (0..self.size[1] as isize).contains(&row) {
                        true => covered[row as usize * self.size[0] + x as usize] = true,
                        false => beyond += 1,
                    }
                }
            }
        }
        let count = |own: bool| self.bits.iter().zip(&covered).filter(|(bit, over)| **over && **bit == own).count();
        let (hit, spilt) = (count(true) as f32, (count(false) + beyond) as f32);
        Fit { covered: hit / self.area().max(1) as f32, outside: spilt / (hit + spilt).max(1.0) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// The share of the region that is inside the polygons.
    pub covered: f32,
    /// The share of the polygons that is outside the region.
    pub outside: f32,
}

/// Marks in `seen` what `starts` reach through pixels that `is_open`, and returns how many.
fn flood(
    [width, height]: [usize; 2],
    starts: impl IntoIterator<Item = usize>,
    across_corners: bool,
    seen: &mut [bool],
    is_open: impl Fn(usize) -> bool,
) -> usize {
    let (mut open, mut area): (Vec<_>, _) = (starts.into_iter().collect(), 0);
    while let Some(index) = open.pop() {
        if seen[index] || !is_open(index) {
            continue;
        }
        let (y, row) = (index / width, index / width * width);
        let is_new = |index: usize| !seen[index] && is_open(index);
        let left = (row..index).rev().take_while(|index| is_new(*index)).last().unwrap_or(index);
        let right = (index..row + width).take_while(|index| is_new(*index)).last().unwrap_or(index);
        let reach = usize::from(across_corners);
        let columns = (left - row).saturating_sub(reach)..(right - row + reach + 1).min(width);
        for other in [y.wrapping_sub(1), y + 1].into_iter().filter(|other| *other < height) {
            let mut was_new = false;
            for index in other * width + columns.start..other * width + columns.end {
                if !std::mem::replace(&mut was_new, is_new(index)) && was_new {
                    open.push(index);
                }
            }
        }
        seen[left..=right].fill(true);
        area += right + 1 - left;
    }
    area
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask(rows: &[&str]) -> Mask {
        Mask { size: [rows[0].len(), rows.len()], bits: rows.concat().bytes().map(|cell| cell == b'#').collect() }
    }

    #[test]
    fn an_outline_runs_along_the_edges_of_pixels() {
        let ell = mask(&["#..", "###"]);
        assert_eq!(ell.outline(0.0), [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [3.0, 1.0], [3.0, 2.0], [0.0, 2.0]]);
        assert_eq!(ell.fit(&[ell.outline(0.0)]), Fit { covered: 1.0, outside: 0.0 });
    }

    #[test]
    fn a_hole_counts_against_the_fit() {
        let ring = mask(&["###", "#.#", "###"]);
        assert_eq!(ring.fit(&[ring.outline(1.0)]), Fit { covered: 1.0, outside: 1.0 / 9.0 });
    }

    #[test]
    fn a_flood_stops_at_another_colour() {
        let bytes = [[200, 0, 0, 255], [190, 0, 0, 255], [0, 0, 200, 255], [200, 0, 0, 255]].concat();
        assert_eq!(Mask::like(Pixels { size: [4, 1], bytes: &bytes }, [0, 0], 20).bits, [true, true, false, false]);
    }

    #[test]
    fn outlines_of_noise_never_cross_themselves_and_hold_their_part() {
        let mut state = 1_u32;
        for _ in 0..300 {
            let mut bit = || {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                state >> 24 < 110
            };
            let noise = Mask { size: [12, 9], bits: (0..108).map(|_| bit()).collect() };
            let part = noise.part_at(noise.parts()[0].0);
            assert!(is_simple(&part.outline(0.0)) && is_simple(&part.outline(2.0)));
            assert_eq!(part.fit(&[part.outline(0.0)]).covered, 1.0);
        }
    }
}
