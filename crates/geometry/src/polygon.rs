//! Measuring and simplifying polygons.

use crate::Point;

/// Each side, from a corner to the next.
pub fn sides(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> + '_ {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

/// Positive if `c` is to the right of the way from `a` to `b`.
fn turn(a: Point, b: Point, c: Point) -> f64 {
    let from_a = |point: Point| [0, 1].map(|axis| f64::from(point[axis]) - f64::from(a[axis]));
    let (b, c) = (from_a(b), from_a(c));
    b[0] * c[1] - b[1] * c[0]
}

/// Positive for one that runs clockwise on the screen.
pub fn area(polygon: &[Point]) -> f64 {
    sides(polygon).map(|(a, b)| turn([0.0; 2], a, b)).sum::<f64>() / 2.0
}

/// The least and the greatest corner of the rectangle around `points`.
pub fn bounds<const N: usize>(points: &[[f32; N]]) -> [[f32; N]; 2] {
    let extreme = |start: f32, pick: fn(f32, f32) -> f32| {
        std::array::from_fn(|axis| points.iter().map(|point| point[axis]).fold(start, pick))
    };
    [extreme(f32::INFINITY, f32::min), extreme(f32::NEG_INFINITY, f32::max)]
}

pub fn distance_to_side(point: Point, a: Point, b: Point) -> f32 {
    let (side, offset) = ([b[0] - a[0], b[1] - a[1]], [point[0] - a[0], point[1] - a[1]]);
    let along = (offset[0] * side[0] + offset[1] * side[1]) / (side[0] * side[0] + side[1] * side[1]).max(1e-12);
    (offset[0] - side[0] * along.clamp(0.0, 1.0)).hypot(offset[1] - side[1] * along.clamp(0.0, 1.0))
}

/// Whether no side crosses or touches another but at their shared corner. Godot cannot fill or collide with others.
pub fn is_simple(polygon: &[Point]) -> bool {
    let sides: Vec<_> = sides(polygon).collect();
    let meet = |(a, b): (Point, Point), (c, d): (Point, Point)| {
        let near =
            |axis: usize| a[axis].min(b[axis]) <= c[axis].max(d[axis]) && c[axis].min(d[axis]) <= a[axis].max(b[axis]);
        near(0) && near(1) && turn(a, b, c) * turn(a, b, d) <= 0.0 && turn(c, d, a) * turn(c, d, b) <= 0.0
    };
    let later = |first: usize| first + 2..sides.len() - usize::from(first == 0);
    area(polygon) != 0.0 && (0..sides.len()).all(|first| later(first).all(|second| !meet(sides[first], sides[second])))
}

/// The smallest convex polygon around `points`, clockwise.
pub fn hull(points: &[Point]) -> Vec<Point> {
    let mut sorted = points.to_vec();
    sorted.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let half = |points: &mut dyn Iterator<Item = &Point>| {
        let mut chain = Vec::new();
        for &point in points {
            while matches!(chain[..], [.., a, b] if turn(a, b, point) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    [half(&mut sorted.iter()), half(&mut sorted.iter().rev())].concat()
}

/// Some of the corners, so that none of the others is farther than `tolerance` from the result (Douglas-Peucker).
pub fn simplify(polygon: &[Point], tolerance: f32) -> Vec<Point> {
    let Some(&first) = polygon.first() else { return Vec::new() };
    let farthest = |from: usize, to: usize| {
        let distance =
            |index: usize| (distance_to_side(polygon[index], polygon[from], polygon[to % polygon.len()]), index);
        (from + 1..to).map(distance).max_by(|a, b| a.0.total_cmp(&b.0))
    };
    let (mut kept, mut open) = (vec![first], vec![(0, polygon.len())]);
    while let Some((from, to)) = open.pop() {
        match farthest(from, to).filter(|(distance, _)| *distance > tolerance) {
            Some((_, middle)) => open.extend([(middle, to), (from, middle)]),
            None => kept.extend(polygon.get(to)),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOTCHED: [Point; 6] = [[0.0, 0.0], [5.0, 0.4], [10.0, 0.0], [10.0, 10.0], [5.0, 5.0], [0.0, 10.0]];

    #[test]
    fn simplifying_drops_only_corners_within_the_tolerance() {
        assert_eq!(simplify(&NOTCHED, 0.5), [[0.0, 0.0], [10.0, 0.0], [10.0, 10.0], [5.0, 5.0], [0.0, 10.0]]);
        assert_eq!(simplify(&NOTCHED, 0.1), NOTCHED);
    }

    #[test]
    fn the_hull_spans_the_notches() {
        assert_eq!((hull(&NOTCHED).len(), area(&hull(&NOTCHED))), (4, 100.0));
    }

    #[test]
    fn a_bow_tie_is_not_simple() {
        assert!(is_simple(&NOTCHED));
        assert!(!is_simple(&[[0.0, 0.0], [9.0, 9.0], [9.0, 0.0], [0.0, 5.0]]));
    }
}
