//! Several pictures as one.

use crate::{Picture, colors};

const GAP: u32 = 4;
const CAPTION: u32 = Picture::LINE_HEIGHT + 2;

/// The number of columns that leaves the cells largest, and their size.
fn layout(amount: usize, [width, height]: [u32; 2], side: u32) -> (u32, [u32; 2]) {
    let amount = amount.max(1) as u32;
    let scale = |columns: u32| {
        let room = |cells: u32, lost: u32| ((side + GAP) / cells).saturating_sub(lost) as f32;
        (room(columns, GAP) / width as f32).min(room(amount.div_ceil(columns), GAP + CAPTION) / height as f32).min(1.0)
    };
    let empty_cells = |columns: u32| amount.next_multiple_of(columns) - amount;
    let by_size = |a: &u32, b: &u32| scale(*a).total_cmp(&scale(*b)).then(empty_cells(*b).cmp(&empty_cells(*a)));
    let columns = (1..=amount).max_by(by_size).unwrap_or(1);
    (columns, [width, height].map(|length| ((length as f32 * scale(columns) + 0.001) as u32).max(1)))
}

/// The size that [`contact_sheet`] gives each of `amount` pictures of `size`. Pictures made at it are not resized.
pub fn sheet_cell(amount: usize, size: [u32; 2], side: u32) -> [u32; 2] {
    layout(amount, size, side).1
}

/// Pictures in rows, in reading order, each under its caption. They get the size of the first, shrunk so that the
/// sheet is at most `side` pixels wide and high.
pub fn contact_sheet(pictures: &[(String, Picture)], side: u32) -> Picture {
    let (columns, cell) = layout(pictures.len(), pictures.first().map_or([1, 1], |(_, first)| first.size()), side);
    let (step_x, step_y) = (cell[0] + GAP, cell[1] + CAPTION + GAP);
    let rows = (pictures.len().max(1) as u32).div_ceil(columns);
    let mut sheet = Picture::new([columns * step_x - GAP, rows * step_y - GAP], colors::PAPER);
    for ((caption, picture), index) in pictures.iter().zip(0..) {
        let [x, y] = [index % columns * step_x, index / columns * step_y];
        let fitting: String = caption.chars().take((cell[0] / Picture::text_width("0")) as usize).collect();
        sheet.text([x as i32 + 2, y as i32 + 1], &fitting, colors::INK);
        sheet.paste(&picture.resized(cell), [x, y + CAPTION]);
    }
    sheet
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pictures_stand_in_reading_order_within_the_side() {
        let pictures: Vec<_> =
            (0..6).map(|n| (format!("{n} s"), Picture::new([160, 90], [n * 40, 0, 0, 255]))).collect();
        let sheet = contact_sheet(&pictures, 256);
        let [width, height] = sheet.size();
        assert!(width <= 256 && height <= 256 && width.max(height) > 250);
        assert_eq!(sheet.pixel([width - 1, CAPTION]), Some([40, 0, 0, 255]));
        assert_eq!(sheet.pixel([0, height - 1]), Some([160, 0, 0, 255]));
    }

    #[test]
    fn a_cell_keeps_its_size_when_laid_out_again() {
        for amount in 1..=36 {
            let cell = sheet_cell(amount, [768, 432], 1024);
            assert_eq!(sheet_cell(amount, cell, 1024), cell, "{amount}");
        }
    }
}
