//! The cells of a sprite sheet or a tile atlas, outlined and numbered.

use crate::{Picture, colors};

/// Outlines each `[x, y, width, height]` and writes its name in its corner. Where cells are too small for that, only
/// some get their names, which then do not overlap. Returns how many did.
pub fn draw(picture: &mut Picture, cells: &[(String, [f32; 4])]) -> usize {
    let whole = |[x, y, width, height]: [f32; 4]| {
        let [left, top, right, bottom] = [x, y, x + width, y + height].map(|edge| edge.round() as i32);
        [left, top, right - left, bottom - top]
    };
    for [x, y, width, height] in cells.iter().map(|(_, rect)| whole(*rect)) {
        for side in [[x, y, width, 1], [x, y, 1, height], [x, y + height, width, 1], [x + width, y, 1, height]] {
            picture.fill_rect(side, colors::GRID);
        }
    }
    let mut written: Vec<[i32; 3]> = Vec::new();
    for (name, [x, y, ..]) in cells.iter().map(|(name, rect)| (name, whole(*rect))) {
        let width = Picture::text_width(name) as i32 + 3;
        let overlaps = |&[left, top, length]: &[i32; 3]| {
            (y - top).abs() < Picture::LINE_HEIGHT as i32 && x < left + length && left < x + width
        };
        if x >= 0 && y >= 0 && !written.iter().rev().any(overlaps) {
            picture.label([x + 1, y + 1], name, colors::INK);
            written.push([x, y, width]);
        }
    }
    written.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_would_overlap_are_left_out() {
        let row = |side: f32| (0..8).map(|n| (n.to_string(), [n as f32 * side, 0.0, side, side])).collect::<Vec<_>>();
        let mut picture = Picture::new([320, 40], colors::PAPER);
        assert_eq!((draw(&mut picture, &row(40.0)), draw(&mut picture, &row(8.0))), (8, 4));
        assert_eq!(picture.pixel([120, 30]), Some(colors::GRID));
    }
}
