//! The grid of a sprite sheet or tile atlas.

use crate::mask::{Pixels, difference};

/// Smaller cells are taken for a pattern in the picture.
const SMALLEST: usize = 8;

/// Cells are numbered from 0, in reading order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub cell: [usize; 2],
    pub margin: [usize; 2],
    pub separation: [usize; 2],
    /// Columns and rows.
    pub counts: [usize; 2],
}

impl Grid {
    /// As many whole cells as fit in a picture of `size`, if any do.
    pub fn of_cells(size: [usize; 2], cell: [usize; 2], margin: [usize; 2], separation: [usize; 2]) -> Option<Self> {
        let count = |axis: usize| {
            let room = (size[axis] + separation[axis]).checked_sub(margin[axis])?;
            room.checked_div(cell[axis] + separation[axis]).filter(|count| *count > 0 && cell[axis] > 0)
        };
        Some(Self { cell, margin, separation, counts: [count(0)?, count(1)?] })
    }

    /// The largest cells of which `counts` fit.
    pub fn of_counts(size: [usize; 2], counts: [usize; 2], margin: [usize; 2], separation: [usize; 2]) -> Option<Self> {
        let cell = |axis: usize| {
            let pitch = (size[axis] + separation[axis]).checked_sub(margin[axis])?.checked_div(counts[axis])?;
            pitch.checked_sub(separation[axis]).filter(|cell| *cell > 0)
        };
        Some(Self { cell: [cell(0)?, cell(1)?], margin, separation, counts })
    }

    pub fn amount(&self) -> usize {
        self.counts[0] * self.counts[1]
    }

    /// `[x, y, width, height]`
    pub fn rect(&self, number: usize) -> [usize; 4] {
        let place = [number % self.counts[0], number / self.counts[0]];
        let [x, y] = [0, 1].map(|axis| self.margin[axis] + place[axis] * (self.cell[axis] + self.separation[axis]));
        [x, y, self.cell[0], self.cell[1]]
    }

    pub fn is_blank(&self, pixels: Pixels, number: usize) -> bool {
        let [x, y, width, height] = self.rect(number);
        (y..y + height).all(|y| (x..x + width).all(|x| pixels.at(y * pixels.size[0] + x)[3] == 0))
    }

    /// From the gaps between sprites, or else from the seams between tiles. Nothing for a single picture.
    pub fn detect(pixels: Pixels) -> Option<Self> {
        let profiles = [0, 1].map(|axis| Profile::new(pixels, axis));
        let [(columns, across), (rows, down)] = profiles.each_ref().map(Profile::by_gaps);
        let is_plausible =
            |grid: &Self| grid.amount() > 1 && grid.cell[0].max(grid.cell[1]) <= 3 * grid.cell[0].min(grid.cell[1]);
        let by_gaps = Self::of_counts(pixels.size, [columns, rows], [0; 2], [across, down]).filter(is_plausible);
        by_gaps.or_else(|| {
            let divides = |side: &usize| pixels.size.iter().all(|length| length.is_multiple_of(*side));
            let side = (SMALLEST..=256).rev().filter(divides).find(|side| has_seams(&profiles, *side))?;
            Self::of_cells(pixels.size, [side; 2], [0; 2], [0; 2])
        })
    }
}

/// What each column, or each row, holds.
struct Profile {
    is_used: Vec<bool>,
    /// Whether something runs into it from the one before.
    is_crossed: Vec<bool>,
    /// How much it differs from the one before, for each pixel.
    change: Vec<f32>,
}

impl Profile {
    fn new(pixels: Pixels, axis: usize) -> Self {
        let ([width, height], length) = (pixels.size, pixels.size[axis]);
        // A sheet without transparency has a background colour, which shows in its corners.
        let corners = [0, width - 1, (height - 1) * width, width * height - 1].map(|index| pixels.at(index));
        let ground = if corners.iter().all(|corner| *corner == corners[0]) { corners[0] } else { [0; 4] };
        let mut profile =
            Self { is_used: vec![false; length], is_crossed: vec![false; length], change: vec![0.0; length] };
        for other in 0..pixels.size[1 - axis] {
            let mut before = (ground, false);
            for at in 0..length {
                let pixel = pixels.at(if axis == 0 { other * width + at } else { at * width + other });
                let is_used = difference(pixel, ground) > 12;
                profile.is_used[at] |= is_used;
                profile.is_crossed[at] |= is_used && before.1;
                profile.change[at] += f32::from(difference(pixel, before.0)) / pixels.size[1 - axis] as f32;
                before = (pixel, is_used);
            }
        }
        profile
    }

    /// The most cells that nothing crosses between, and their separation.
    fn by_gaps(&self) -> (usize, usize) {
        let length = self.is_used.len();
        let fits = |&(count, separation): &(usize, usize)| {
            let pitch = (length + separation) / count;
            let is_parted =
                |start: usize| !self.is_crossed[start] && !self.is_used[start - separation..start].contains(&true);
            let used = self.is_used.chunks(pitch).map(|cell| cell.contains(&true));
            (length + separation).is_multiple_of(count)
                && (1..count).all(|index| is_parted(index * pitch))
                // Only the last cells may be empty, and only a few.
                && used.clone().is_sorted_by(|before, after| before >= after)
                && used.filter(|is_used| *is_used).count() * 2 > count
        };
        let choices = (2..=length / SMALLEST).rev().flat_map(|count| [0, 1, 2].map(|separation| (count, separation)));
        choices.into_iter().find(fits).unwrap_or((1, 0))
    }
}

/// Whether the picture changes much more at every `side` pixels than at any other place within such a cell.
fn has_seams(profiles: &[Profile; 2], side: usize) -> bool {
    let at_phase = |phase: usize| {
        let first = if phase == 0 { side } else { phase };
        profiles.iter().flat_map(move |profile| profile.change.iter().skip(first).step_by(side))
    };
    let mean = |phase: usize| at_phase(phase).sum::<f32>() / at_phase(phase).count() as f32;
    let (amount, visible) = (at_phase(0).count(), at_phase(0).filter(|change| **change > 4.0).count());
    amount >= 3 && visible * 4 >= amount * 3 && (1..side).all(|phase| mean(phase) * 1.4 < mean(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detect(size: [usize; 2], paint: impl Fn(usize, usize) -> [u8; 4]) -> Option<([usize; 2], [usize; 2])> {
        let bytes: Vec<_> = (0..size[0] * size[1]).flat_map(|index| paint(index % size[0], index / size[0])).collect();
        Grid::detect(Pixels { size, bytes: &bytes }).map(|grid| (grid.cell, grid.separation))
    }

    #[test]
    fn sprites_are_told_apart_by_gaps_on_any_ground() {
        for ground in [[0; 4], [255, 0, 255, 255]] {
            let sprite = |x: usize, y: usize| (3 + x / 24..20).contains(&(x % 24)) && y % 32 > 5 && y % 32 < 31;
            let paint = |x, y| if sprite(x, y) { [9, 99, 9, 255] } else { ground };
            assert_eq!(detect([144, 64], paint), Some(([24, 32], [0, 0])));
        }
    }

    #[test]
    fn tiles_are_told_apart_by_gutters_or_seams() {
        let tile =
            |x: usize, y: usize, pitch: usize| [((x / pitch * 5 + y / pitch * 3) % 4 * 60 + x % 3) as u8, 0, 0, 255];
        assert_eq!(detect([128, 64], |x, y| tile(x, y, 16)), Some(([16, 16], [0, 0])));
        let guttered = |x, y| if x % 17 == 16 || y % 17 == 16 { [0; 4] } else { tile(x, y, 17) };
        assert_eq!(detect([84, 50], guttered), Some(([16, 16], [1, 1])));
    }

    #[test]
    fn a_single_picture_has_no_cells() {
        let disc =
            |x: usize, y: usize| if x.abs_diff(32).pow(2) + y.abs_diff(32).pow(2) < 700 { [255; 4] } else { [0; 4] };
        assert_eq!(detect([64, 64], disc), None);
        assert_eq!(detect([64, 64], |x, y| [x as u8 * 4, y as u8 * 4, 0, 255]), None);
        assert_eq!(detect([1, 1], |_, _| [0; 4]), None);
    }
}
