//! From a pattern's arguments to the items' places.

use catalog::ops::{Generate, Pattern};
use catalog::{Result, bail, error};
use geometry::patterns::{self, Area, Spot, Vector};
use godot::classes::{Path2D, Path3D};
use godot::prelude::*;

use crate::scenes::Scene;

#[derive(Clone, Copy)]
pub struct Item {
    pub index: u32,
    pub count: u32,
    pub wave: u32,
    pub spot: Spot,
    pub is_3d: bool,
}

/// Between a pattern's plane and the ground of a 3D world, in either direction.
fn swapped([x, y, z]: Vector, is_3d: bool) -> Vector {
    if is_3d { [x, z, y] } else { [x, y, z] }
}

impl Item {
    fn in_world(self, vector: Vector) -> Variant {
        let [x, y, z] = swapped(vector, self.is_3d).map(|value| if value.abs() < 1e-4 { 0.0 } else { value });
        if self.is_3d { Vector3::new(x, y, z).to_variant() } else { Vector2::new(x, y).to_variant() }
    }

    pub fn position(self) -> Variant {
        self.in_world(self.spot.position)
    }

    /// A unit vector along its angle.
    pub fn direction(self) -> Variant {
        self.in_world([self.spot.angle.cos(), self.spot.angle.sin(), 0.0])
    }

    /// Forward is +x in 2D and -z in 3D.
    pub fn rotation(self) -> Variant {
        let angle = self.spot.angle;
        if self.is_3d {
            Vector3::new(0.0, -angle - std::f32::consts::FRAC_PI_2, 0.0).to_variant()
        } else {
            angle.to_variant()
        }
    }
}

pub fn plan(scene: &Scene, parent: &Gd<Node>, op: &Generate, is_3d: bool) -> Result<Vec<Item>> {
    let Some(pattern) = op.pattern else {
        bail!(BadRequest, "generate needs \"pattern\": line, grid, ring, spiral, path or scatter")
    };
    let vector = |name: &str, numbers: &[f32]| match (numbers, is_3d) {
        ([], _) => Ok(None),
        (&[x, y], false) => Ok(Some([x, y, 0.0])),
        (&[x, y, z], true) => Ok(Some(swapped([x, y, z], true))),
        _ => Err(error!(
            BadRequest,
            "\"{name}\" must be {}",
            if is_3d { "[x, y, z], since the items are 3D" } else { "[x, y], since the items are 2D" }
        )),
    };
    let (from, to, step) =
        (vector("from", &op.from)?.unwrap_or_default(), vector("to", &op.to)?, vector("step", &op.step)?);
    let needs = |what: &str| error!(BadRequest, "a {} needs {what}", format!("{pattern:?}").to_lowercase());
    let counts = match (pattern, op.count.as_slice()) {
        (_, counts) if counts.contains(&0) => return Err(needs("a \"count\" of at least 1")),
        (Pattern::Grid, &[columns, rows]) => [columns, rows, 1],
        (Pattern::Grid, &[columns, rows, layers]) if is_3d => [columns, rows, layers],
        (Pattern::Grid, _) => return Err(needs("\"count\": [columns, rows]")),
        (_, &[count]) => [count, 1, 1],
        _ => return Err(needs("\"count\", a number")),
    };
    let count = counts[0];
    let spanning = |to: Vector, counts: [u32; 3]| {
        std::array::from_fn(|axis| (to[axis] - from[axis]) * patterns::fraction(1, counts[axis]))
    };
    let wave = |turn: f32| {
        let round = |radii, usual_arc: f32| {
            patterns::spiral(
                from,
                radii,
                (op.angle + turn).to_radians(),
                op.arc.unwrap_or(usual_arc).to_radians(),
                count,
            )
        };
        Ok(match (pattern, op.radius.as_slice()) {
            (Pattern::Line, _) => patterns::line(
                from,
                step.or(to.map(|to| spanning(to, [count; 3]))).ok_or_else(|| needs("\"to\" or \"step\""))?,
                count,
            ),
            (Pattern::Grid, _) => patterns::grid(
                from,
                step.or(to.map(|to| spanning(to, counts))).ok_or_else(|| needs("\"step\" or \"to\""))?,
                counts,
            ),
            (Pattern::Ring | Pattern::Spiral, []) if op.fly.is_some() => {
                round([0.0; 2], if pattern == Pattern::Ring { 360.0 } else { 720.0 })
            }
            (Pattern::Ring, &[radius]) => round([radius; 2], 360.0),
            (Pattern::Spiral, &[last]) => round([0.0, last], 720.0),
            (Pattern::Spiral, &[first, last]) => round([first, last], 720.0),
            (Pattern::Ring | Pattern::Spiral, _) => return Err(needs("\"radius\"")),
            (Pattern::Path, _) => {
                along(&scene.node(op.along.as_deref().ok_or_else(|| needs("\"along\""))?)?, parent, count, is_3d)?
            }
            (Pattern::Scatter, radius) => {
                let area = to.map(|to| Area::Box(from, to)).or(radius.first().map(|radius| Area::Disc(from, *radius)));
                let spots = patterns::scatter(
                    area.ok_or_else(|| needs("\"to\" or \"radius\""))?,
                    count,
                    op.min_distance,
                    op.seed,
                );
                if spots.len() < count as usize {
                    bail!(
                        BadRequest,
                        "only {} items fit there {} apart; lower \"count\" or \"min_distance\"",
                        spots.len(),
                        op.min_distance
                    );
                }
                spots
            }
        })
    };
    let (waves, spin) = op.fly.as_ref().map_or((1, 0.0), |fly| (fly.waves.unwrap_or(1).max(1), fly.spin));
    let mut items = Vec::new();
    for number in 0..waves {
        items.extend(wave(spin * number as f32)?.into_iter().map(|spot| Item {
            index: 0,
            count: 0,
            wave: number,
            spot,
            is_3d,
        }));
    }
    let count = items.len() as u32;
    Ok(items.into_iter().zip(0..).map(|(item, index)| Item { index, count, ..item }).collect())
}

/// Evenly by length, in `parent`'s coordinates.
fn along(path: &Gd<Node>, parent: &Gd<Node>, count: u32, is_3d: bool) -> Result<Vec<Spot>> {
    let flat = path.clone().try_cast::<Path2D>().ok().filter(|_| !is_3d).and_then(|path| {
        let (curve, outer) =
            (path.get_curve()?, parent.get("global_transform").try_to().unwrap_or(Transform2D::IDENTITY));
        let (length, into_parent) = (curve.get_baked_length(), outer.affine_inverse() * path.get_global_transform());
        let at = move |offset: f32| into_parent * curve.sample_baked_ex().offset(offset).done();
        Some((length, Box::new(move |offset| [at(offset).x, at(offset).y, 0.0]) as Box<dyn Fn(f32) -> Vector>))
    });
    let spatial = || {
        let path = path.clone().try_cast::<Path3D>().ok().filter(|_| is_3d)?;
        let (curve, outer) =
            (path.get_curve()?, parent.get("global_transform").try_to().unwrap_or(Transform3D::IDENTITY));
        let (length, into_parent) = (curve.get_baked_length(), outer.affine_inverse() * path.get_global_transform());
        let at =
            move |offset: f32| swapped((into_parent * curve.sample_baked_ex().offset(offset).done()).to_array(), true);
        Some((length, Box::new(at) as Box<dyn Fn(f32) -> Vector>))
    };
    let Some((length, at)) = flat.or_else(spatial).filter(|(length, _)| *length > 0.0) else {
        bail!(
            BadRequest,
            "{} is not a Path{} with a curve of at least two points",
            path.get_name(),
            if is_3d { "3D" } else { "2D" }
        );
    };
    let closes = at(0.0).iter().zip(at(length)).all(|(start, end)| (start - end).abs() < 1e-3);
    let spot = |column: u32| {
        let offset = length * patterns::fraction(column, count + u32::from(closes));
        let (behind, ahead) = (at((offset - length / 1000.0).max(0.0)), at((offset + length / 1000.0).min(length)));
        Spot { position: at(offset), angle: (ahead[1] - behind[1]).atan2(ahead[0] - behind[0]), column, row: 0 }
    };
    Ok((0..count).map(spot).collect())
}
