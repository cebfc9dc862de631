//! Places in a pattern. A flat one lies in x and y, and its z is a layer.

use std::collections::HashMap;

pub type Vector = [f32; 3];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spot {
    pub position: Vector,
    /// Along the pattern or away from its centre, in radians from +x towards +y.
    pub angle: f32,
    pub column: u32,
    pub row: u32,
}

fn along(from: Vector, step: Vector, times: Vector) -> Vector {
    std::array::from_fn(|axis| from[axis] + step[axis] * times[axis])
}

/// 0 for the first of `count` and 1 for the last.
pub fn fraction(index: u32, count: u32) -> f32 {
    index as f32 / count.saturating_sub(1).max(1) as f32
}

pub fn line(from: Vector, step: Vector, count: u32) -> Vec<Spot> {
    let angle = step[1].atan2(step[0]);
    (0..count).map(|column| Spot { position: along(from, step, [column as f32; 3]), angle, column, row: 0 }).collect()
}

/// Row by row, then layer by layer.
pub fn grid(from: Vector, step: Vector, [columns, rows, layers]: [u32; 3]) -> Vec<Spot> {
    let spot = |index: u32| {
        let (column, row, layer) = (index % columns, index / columns % rows, index / columns / rows);
        Spot { position: along(from, step, [column as f32, row as f32, layer as f32]), angle: 0.0, column, row }
    };
    (0..columns * rows * layers).map(spot).collect()
}

/// A ring where the radii are equal. One that closes does not put its last item on its first.
pub fn spiral(centre: Vector, [first, last]: [f32; 2], start: f32, arc: f32, count: u32) -> Vec<Spot> {
    let closes = first == last && arc.abs() >= std::f32::consts::TAU - 1e-4;
    let spot = |column: u32| {
        let t = fraction(column, count + u32::from(closes));
        let (angle, radius) = (start + arc * t, first + (last - first) * t);
        Spot { position: along(centre, [angle.cos(), angle.sin(), 0.0], [radius; 3]), angle, column, row: 0 }
    };
    (0..count).map(spot).collect()
}

#[derive(Clone, Copy, Debug)]
pub enum Area {
    Box(Vector, Vector),
    Disc(Vector, f32),
}

/// Up to `count` random places with at least `min_distance` between any two; fewer if no more fit.
pub fn scatter(area: Area, count: u32, min_distance: f32, seed: u64) -> Vec<Spot> {
    const MOST_MISSES_IN_A_ROW: u32 = 2000;
    let mut rng = fastrand::Rng::with_seed(seed);
    let cell_of = |point: Vector| point.map(|value| (value / min_distance).floor() as i64);
    let mut cells: HashMap<[i64; 3], Vec<Vector>> = HashMap::new();
    let (mut spots, mut misses) = (Vec::new(), 0);
    while spots.len() < count as usize && misses < MOST_MISSES_IN_A_ROW {
        let angle = rng.f32() * std::f32::consts::TAU;
        let position = match area {
            Area::Box(from, to) => along(from, along(to, from, [-1.0; 3]), [rng.f32(), rng.f32(), rng.f32()]),
            Area::Disc(centre, radius) => {
                along(centre, [angle.cos(), angle.sin(), 0.0], [radius * rng.f32().sqrt(); 3])
            }
        };
        if min_distance > 0.0 {
            let cell = cell_of(position);
            let around = (0..27_i64)
                .map(|n| [n % 3, n / 3 % 3, n / 9])
                .map(|at| std::array::from_fn(|axis| cell[axis].saturating_add(at[axis] - 1)));
            let is_near = |other: &Vector| {
                along(position, *other, [-1.0; 3]).iter().map(|it| it * it).sum::<f32>() < min_distance * min_distance
            };
            if around.filter_map(|cell: [i64; 3]| cells.get(&cell)).flatten().any(is_near) {
                misses += 1;
                continue;
            }
            cells.entry(cell).or_default().push(position);
        }
        misses = 0;
        spots.push(Spot { position, angle, column: spots.len() as u32, row: 0 });
    }
    spots
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_ring_closes_and_an_arc_reaches_its_end() {
        let ends =
            |arc: f32| spiral([0.0; 3], [10.0; 2], 0.0, arc.to_radians(), 4).last().unwrap().position.map(f32::round);
        assert_eq!((ends(360.0), ends(180.0)), ([0.0, -10.0, 0.0], [-10.0, 0.0, 0.0]));
    }

    #[test]
    fn a_scatter_keeps_its_distance_and_repeats_with_its_seed() {
        let area = Area::Box([0.0; 3], [100.0, 100.0, 0.0]);
        let spots = scatter(area, 1000, 10.0, 7);
        assert!((55..100).contains(&spots.len()), "{}", spots.len());
        for (index, a) in spots.iter().enumerate() {
            assert!(
                spots[..index]
                    .iter()
                    .all(|b| (a.position[0] - b.position[0]).hypot(a.position[1] - b.position[1]) >= 10.0)
            );
        }
        assert!(spots == scatter(area, 1000, 10.0, 7) && spots != scatter(area, 1000, 10.0, 8));
    }
}
