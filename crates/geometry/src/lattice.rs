//! Whole-numbered cells of tile maps and grid maps: lines, boxes, and text maps.

use std::collections::BTreeMap;

/// A column, a row and a level. Flat maps have only level 0.
pub type Cell = [i32; 3];

/// The character of an empty cell.
pub const EMPTY: char = '.';

/// Both ends, and one cell for each step along the longest axis.
pub fn line(from: Cell, to: Cell) -> impl Iterator<Item = Cell> {
    let steps = (0..3).map(|axis| from[axis].abs_diff(to[axis])).max().unwrap_or(0);
    (0..=steps).map(move |step| {
        let share = f64::from(step) / f64::from(steps.max(1));
        std::array::from_fn(|axis| from[axis] + (f64::from(to[axis] - from[axis]) * share).round() as i32)
    })
}

/// In reading order.
pub fn filled([x, y, z]: Cell, [width, height, depth]: Cell) -> impl Iterator<Item = Cell> {
    (z..z + depth).flat_map(move |z| (y..y + height).flat_map(move |y| (x..x + width).map(move |x| [x, y, z])))
}

/// The first cell and the size of the box around `cells`.
pub fn bounds(cells: impl IntoIterator<Item = Cell>) -> Option<(Cell, Cell)> {
    let widen = |(least, most): (Cell, Cell), (cell, _): (Cell, Cell)| {
        (
            std::array::from_fn(|axis| least[axis].min(cell[axis])),
            std::array::from_fn(|axis| most[axis].max(cell[axis])),
        )
    };
    let (least, most) = cells.into_iter().map(|cell| (cell, cell)).reduce(widen)?;
    Some((least, std::array::from_fn(|axis| most[axis] - least[axis] + 1)))
}

/// Distinct characters for a legend, the plainest first. None needs an escape in JSON.
pub fn symbols() -> impl Iterator<Item = char> {
    "#=+*%@ox".chars().chain(('A'..='Z').chain('a'..='z').chain('0'..='9').filter(|it| !"ox".contains(*it))).chain(
        "!$&()-/:;<>?^_|~".chars().chain('\u{100}'..='\u{17e}').chain('\u{4e00}'..='\u{9fff}').chain('\u{20000}'..),
    )
}

/// Text maps that hold `cells`, each with the cell of its first character. There is one for each level, or several
/// where a level is so wide that its empty cells could fill a reply.
pub fn maps(cells: &[(Cell, char)]) -> Vec<(Cell, Vec<String>)> {
    const WIDEST: i32 = 256;
    const PIECE: i32 = 64;
    let Some((first, size)) = bounds(cells.iter().map(|(cell, _)| *cell)) else { return Vec::new() };
    let side = if size[0].max(size[1]) <= WIDEST { WIDEST } else { PIECE };
    let mut pieces = BTreeMap::<Cell, Vec<(Cell, char)>>::new();
    for &(cell @ [x, y, level], symbol) in cells {
        pieces.entry([level, (y - first[1]) / side, (x - first[0]) / side]).or_default().push((cell, symbol));
    }
    let draw = |cells: Vec<(Cell, char)>| {
        let (at, size) = bounds(cells.iter().map(|(cell, _)| *cell))?;
        let mut rows = vec![vec![EMPTY; size[0] as usize]; size[1] as usize];
        for ([x, y, _], symbol) in cells {
            rows[(y - at[1]) as usize][(x - at[0]) as usize] = symbol;
        }
        Some((at, rows.into_iter().map(String::from_iter).collect()))
    };
    pieces.into_values().filter_map(draw).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_has_no_gaps_and_reaches_both_ends() {
        let cells: Vec<_> = line([0, 0, 0], [-3, 1, 0]).collect();
        assert_eq!(cells, [[0, 0, 0], [-1, 0, 0], [-2, 1, 0], [-3, 1, 0]]);
        assert_eq!(line([2, 2, 2], [2, 2, 2]).count(), 1);
    }

    #[test]
    fn maps_are_split_by_level_and_by_distance() {
        let near = maps(&[([-1, 4, 0], '#'), ([1, 5, 0], 'o'), ([0, 0, 1], '#')]);
        assert_eq!(near, [([-1, 4, 0], vec!["#..".into(), "..o".into()]), ([0, 0, 1], vec!["#".into()])]);
        assert_eq!(maps(&[([-30_000, 0, 0], '#'), ([30_000, 30_000, 0], '#')]).len(), 2);
    }

    #[test]
    fn symbols_do_not_repeat() {
        let distinct: std::collections::HashSet<_> = symbols().take(30_000).chain([EMPTY, ' ', '"', '\\']).collect();
        assert_eq!(distinct.len(), 30_004);
    }
}
