//! Outlines by description.

use std::f32::consts::TAU;

use kurbo::{BezPath, PathEl, RoundedRect, Shape};

use crate::Point;

/// `corners` around the origin from the top, at each of `radii` in turn: a regular polygon, a star, or a circle.
pub fn round(corners: u32, radii: &[f32]) -> Vec<Point> {
    let corner = |(index, radius): (u32, &f32)| {
        let (sin, cos) = (TAU * index as f32 / corners as f32).sin_cos();
        [sin * radius, -cos * radius]
    };
    (0..corners).zip(radii.iter().cycle()).map(corner).collect()
}

/// Around the origin.
pub fn rectangle([width, height]: [f32; 2], radius: f32) -> Vec<Point> {
    let (x, y) = (f64::from(width) / 2.0, f64::from(height) / 2.0);
    flatten(&RoundedRect::new(-x, -y, x, y, f64::from(radius)).to_path(1e-4)).pop().unwrap_or_default()
}

/// The parts of an SVG path, with their curves made straight pieces.
pub fn from_svg(path: &str) -> Result<Vec<Vec<Point>>, String> {
    BezPath::from_svg(path).map(|path| flatten(&path)).map_err(|cause| cause.to_string())
}

fn flatten(path: &BezPath) -> Vec<Vec<Point>> {
    let tolerance = (path.control_box().size().max_side() / 500.0).max(1e-6);
    let mut parts: Vec<Vec<Point>> = Vec::new();
    kurbo::flatten(path, tolerance, |element| match (element, parts.last_mut()) {
        (PathEl::LineTo(to), Some(part)) => part.push([to.x as f32, to.y as f32]),
        (PathEl::MoveTo(to), _) => parts.push(vec![[to.x as f32, to.y as f32]]),
        _ => {}
    });
    parts
        .into_iter()
        .map(|part| without_repeats(part, tolerance as f32 / 100.0))
        .filter(|part| part.len() > 2)
        .collect()
}

/// Without a point that is where the one before it is, the last before the first included.
pub fn without_repeats(mut points: Vec<Point>, within: f32) -> Vec<Point> {
    let is_same = |a: &Point, b: &Point| (a[0] - b[0]).hypot(a[1] - b[1]) <= within;
    points.dedup_by(|a, b| is_same(a, b));
    if let [first, .., last] = points.as_slice()
        && is_same(first, last)
    {
        points.pop();
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::polygon::{area, is_simple};

    #[test]
    fn outlines_have_their_areas() {
        assert_eq!(rectangle([4.0, 2.0], 0.0).len(), 4);
        let half_disc = from_svg("M-10 0 A10 10 0 0 1 10 0 Z").unwrap().remove(0);
        for (outline, expected) in
            [(rectangle([40.0, 20.0], 10.0), 714.2), (half_disc, 157.1), (round(4, &[10.0]), 200.0)]
        {
            assert!(is_simple(&outline) && (area(&outline).abs() / expected - 1.0).abs() < 0.01, "{}", area(&outline));
        }
    }
}
