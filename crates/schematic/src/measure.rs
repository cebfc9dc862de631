//! Rulers and proposed points, in coordinates other than the picture's.

use crate::{Picture, Rgba, colors};

/// From some coordinates to a picture's pixels: the x axis, the y axis and the origin.
#[derive(Clone, Copy, Debug)]
pub struct Mapping(pub [[f32; 2]; 3]);

/// Pixels between two lines of a ruler, at the least.
const SPACING: f32 = 56.0;

impl Mapping {
    pub fn apply(self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [along, down, origin] = self.0;
        [0, 1].map(|axis| along[axis] * x + down[axis] * y + origin[axis])
    }

    fn invert(self, [x, y]: [f32; 2]) -> [f32; 2] {
        let [along, down, origin] = self.0;
        let ([x, y], area) = ([x - origin[0], y - origin[1]], along[0] * down[1] - along[1] * down[0]);
        [(x * down[1] - y * down[0]) / area, (y * along[0] - x * along[1]) / area]
    }
}

/// The least of 1, 2 and 5 times a power of ten that is not below `least`.
fn round_step(least: f32) -> f64 {
    let power = 10_f64.powf(f64::from(least).log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|step| step * power).find(|step| *step >= f64::from(least)).unwrap_or(power * 10.0)
}

/// The part of the line from `a` to `b` that is within `size`.
fn clip(a: [f32; 2], b: [f32; 2], size: [f32; 2]) -> Option<[[f32; 2]; 2]> {
    let (mut enter, mut leave) = (0.0_f32, 1.0_f32);
    for axis in [0, 1] {
        let [low, high] = [0.0, size[axis]].map(|edge| (edge - a[axis]) / (b[axis] - a[axis]));
        (enter, leave) = (enter.max(low.min(high)), leave.min(low.max(high)));
    }
    (enter < leave).then(|| [enter, leave].map(|part| [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * part)))
}

/// Draws a line at each round x and y, with its number at the picture's edge, and returns the steps. The lines turn
/// with the coordinates. No step is below `finest`.
pub fn rulers(picture: &mut Picture, mapping: Mapping, finest: f32) -> Option<[f64; 2]> {
    let size = picture.size().map(|side| side as f32);
    let corners = [[0.0, 0.0], [size[0], 0.0], [0.0, size[1]], size].map(|corner| mapping.invert(corner));
    if !corners.as_flattened().iter().all(|number| number.is_finite()) {
        return None;
    }
    let range = |axis: usize| {
        let along = corners.map(|corner| corner[axis]);
        [along.into_iter().fold(f32::MAX, f32::min), along.into_iter().fold(f32::MIN, f32::max)]
    };
    let steps = [0, 1].map(|axis| {
        let gradient =
            [[1.0, 0.0], [0.0, 1.0]].map(|unit| Mapping([mapping.0[0], mapping.0[1], [0.0; 2]]).invert(unit));
        round_step((SPACING * gradient[0][axis].hypot(gradient[1][axis])).max(finest))
    });
    let is_upright = mapping.0[0][1].abs() < 1e-4 && mapping.0[0][0] != 0.0;
    let mut labels = Vec::new();
    for (axis, color) in [(0, [255, 220, 90, 255]), (1, [130, 255, 170, 255])] {
        let ([low, high], step) = (range(axis).map(f64::from), steps[axis]);
        for index in ((low / step).ceil() as i64..=(high / step).floor() as i64).take(200) {
            let at = index as f64 * step;
            let [a, b] = range(1 - axis)
                .map(|other| mapping.apply(if axis == 0 { [at as f32, other] } else { [other, at as f32] }));
            let Some(mut ends) = clip(a, b, size) else { continue };
            let strength = if index == 0 { 220 } else { 110 };
            picture.stroke(&ends, false, 2.5, [0, 0, 0, 50]);
            picture.stroke(&ends, false, 1.0, [color[0], color[1], color[2], strength]);
            ends.sort_by(|a, b| (a[0] + a[1]).total_cmp(&(b[0] + b[1])));
            let number = format!("{at:.*}", (-step.log10().floor()).max(0.0) as usize);
            labels.push((ends[0], if is_upright { number } else { format!("{}{number}", ["x", "y"][axis]) }, color));
        }
    }
    let mut taken: Vec<[f32; 3]> = Vec::new();
    for ([x, y], text, color) in labels {
        let width = Picture::text_width(&text) as f32 + 3.0;
        let is_clear =
            taken.iter().all(|[left, top, length]| (y - top).abs() > 15.0 || x > left + length || *left > x + width);
        // One that had to be moved in would seem to belong to another line.
        if is_clear && (!is_upright || (x + width <= size[0] && y + 15.0 <= size[1])) {
            picture.label([x as i32 + 1, y as i32 + 1], &text, color);
            taken.push([x, y, width]);
        }
    }
    Some(steps)
}

/// Marks `points`, numbered from 0, and joins them if they are an outline. Returns those that are not in the picture.
pub fn points(picture: &mut Picture, mapping: Mapping, points: &[[f32; 2]], is_outline: bool) -> Vec<usize> {
    const MOST_NUMBERED: usize = 64;
    let size = picture.size().map(|side| side as f32);
    let pixels: Vec<_> = points.iter().map(|point| mapping.apply(*point)).collect();
    let pens: [(f32, Rgba); 2] = [(1.0, colors::SHADE), (0.0, colors::MARK)];
    for (edge, color) in pens {
        if is_outline {
            picture.stroke(&pixels, true, 1.5 + 2.0 * edge, color);
        }
        pixels.iter().for_each(|pixel| picture.disc(*pixel, 3.0 + edge, color));
    }
    let is_inside = |index: &usize| [0, 1].iter().all(|axis| (0.0..=size[*axis]).contains(&pixels[*index][*axis]));
    let (inside, outside): (Vec<_>, Vec<_>) = (0..pixels.len()).partition(is_inside);
    for index in inside.into_iter().step_by(points.len().div_ceil(MOST_NUMBERED).max(1)) {
        picture.label([pixels[index][0] as i32 + 5, pixels[index][1] as i32 + 4], &index.to_string(), colors::INK);
    }
    outside
}

#[cfg(test)]
mod tests {
    use super::*;

    const ZOOMED: Mapping = Mapping([[4.0, 0.0], [0.0, 4.0], [100.5, 60.5]]);

    #[test]
    fn rulers_run_through_round_coordinates() {
        let mut picture = Picture::new([300, 200], colors::PAPER);
        assert_eq!(rulers(&mut picture, ZOOMED, 0.0), Some([20.0, 20.0]));
        let is_drawn = |x| picture.pixel([x, 100]) != Some(colors::PAPER);
        assert_eq!([20, 60, 100, 140, 180].map(is_drawn), [true, false, true, false, true]);
        assert_eq!(rulers(&mut picture, Mapping([[0.0; 2]; 3]), 0.0), None);
    }

    #[test]
    fn points_are_marked_where_they_map_to() {
        let mut picture = Picture::new([300, 200], colors::PAPER);
        assert_eq!(points(&mut picture, ZOOMED, &[[10.0, 5.0], [90.0, 0.0]], false), [1]);
        assert_eq!(picture.pixel([140, 80]), Some(colors::MARK));
    }
}
