//! Circles, spheres and capsules that stand for a set of points.

use std::f32::consts::PI;

use crate::Point;

/// The distance from `center` to the farthest of `points`.
pub fn reach<const N: usize>(points: &[[f32; N]], center: [f32; N]) -> f32 {
    let squared = |point: &[f32; N]| point.iter().zip(center).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
    points.iter().map(squared).fold(0.0, f32::max).sqrt()
}

/// The outline of the capsule that just fills a rectangle: a circle if that is square.
pub fn capsule(center: Point, size: [f32; 2]) -> Vec<Point> {
    const STEPS: u8 = 32;
    let (radius, long) = (size[0].min(size[1]) / 2.0, usize::from(size[1] > size[0]));
    let end = |side: f32| {
        (0..=STEPS).map(move |step| {
            let (along, across) = (f32::from(step) / f32::from(STEPS) * PI).sin_cos();
            let mut point = center;
            point[long] += side * (size[long] / 2.0 - radius + radius * along);
            point[1 - long] += side * radius * across;
            point
        })
    };
    end(1.0).chain(end(-1.0)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::polygon::{area, bounds};

    #[test]
    fn a_capsule_fills_its_rectangle() {
        let outline = capsule([5.0, 0.0], [10.0, 30.0]);
        assert_eq!(bounds(&outline).map(|corner| corner.map(f32::round)), [[0.0, -15.0], [10.0, 15.0]]);
        assert_eq!((area(&outline).abs().round(), reach(&outline, [5.0, 0.0]).round()), (278.0, 15.0));
    }
}
