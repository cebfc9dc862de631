//! The `trace` op, and the regions of pictures that `fit_collision` works from too.

use catalog::ops::{Region as By, Trace};
use catalog::{Result, bail, count, error};
use geometry::Point;
use geometry::mask::{Fit, Mask};
use godot::classes::CanvasItem;
use godot::prelude::*;
use serde_json::{Value, json};

use super::pixels::{self, Source};
use super::sheet::Bitmap;
use crate::ops::{Batch, build};

const MOST_POINTS: usize = 4096;

/// The pixels that a source shows.
pub struct Patch {
    pub bitmap: Bitmap,
    /// Where its corner is in the texture or capture.
    corner: Vector2,
}

impl Patch {
    pub fn of(source: &Source) -> Result<Self> {
        match source {
            Source::Capture(_, image) => {
                Ok(Self { bitmap: Bitmap::new(image.duplicate_resource()), corner: Vector2::ZERO })
            }
            Source::Sprite(shown, _) => {
                let part = Bitmap::of(&shown.texture)?.within(shown.region.to_rect2i());
                let (bitmap, rect) =
                    part.ok_or_else(|| error!(BadRequest, "the sprite shows nothing of its texture"))?;
                Ok(Self { bitmap, corner: rect.position.to_vector2() })
            }
        }
    }

    /// From its pixels to the coordinates of `item`.
    pub fn to_local(&self, source: &Source, item: &Gd<CanvasItem>) -> Result<Transform2D> {
        Ok((pixels::into(item.get_global_transform())? * source.to_canvas(item)).translated_local(self.corner))
    }
}

pub fn threshold(given: Option<f32>) -> Result<u8> {
    match given.unwrap_or(0.1) {
        share @ 0.0..=1.0 => Ok((share * 255.0).min(254.0) as u8),
        other => bail!(BadRequest, "\"threshold\" is from 0 to 1, not {other}"),
    }
}

pub fn tolerance(given: Option<f32>, region: &Mask) -> Result<f32> {
    match given.unwrap_or_else(|| ((region.area() as f32).sqrt() / 100.0).clamp(0.9, 2.5)) {
        pixels @ 0.0..=1000.0 => Ok(pixels),
        other => bail!(BadRequest, "\"tolerance\" is from 0 to 1000 pixels, not {other}"),
    }
}

pub fn outline(part: &Mask, tolerance: f32) -> Result<Vec<Point>> {
    let outline = part.outline(tolerance);
    if outline.len() > MOST_POINTS {
        bail!(TooLarge, "the outline has {} points, and {MOST_POINTS} is the most; raise \"tolerance\"", outline.len());
    }
    Ok(outline)
}

pub fn write_points(points: &[Point], way: Transform2D) -> Value {
    points.iter().map(|point| pixels::write_point(way * Vector2::from_array(*point))).collect()
}

pub fn describe_fit(Fit { covered, outside }: Fit) -> String {
    format!("covers {:.1}% of the region, and {:.1}% of it is outside", covered * 100.0, outside * 100.0)
}

/// The properties that give `node` this outline.
fn props_for(node: &Gd<Node>, points: &Value) -> Option<Value> {
    let mut closed = points.as_array()?.clone();
    closed.push(points[0].clone());
    let choices = [
        ("Polygon2D", json!({"polygon": points, "polygons": [], "uv": [], "internal_vertex_count": 0})),
        ("CollisionPolygon2D", json!({"polygon": points})),
        ("LightOccluder2D", json!({"occluder": {"new": "OccluderPolygon2D", "polygon": points}})),
        ("Line2D", json!({"points": points, "closed": true})),
        ("Path2D", json!({"curve": {"new": "Curve2D", "points": closed}})),
        ("NavigationObstacle2D", json!({"vertices": points})),
        ("NavigationRegion2D", json!({"navigation_polygon": navigation(points)})),
    ];
    choices.into_iter().find(|(class, _)| node.is_class(*class)).map(|(_, props)| props)
}

/// Walkable at once, and with the outline that a later bake starts from.
fn navigation(points: &Value) -> Value {
    let corners: PackedVector2Array = pixels::read_points(points).unwrap_or_default().0.into_iter().collect();
    let indices = godot::classes::Geometry2D::singleton().triangulate_polygon(&corners);
    let triangles =
        indices.as_slice().chunks(3).map(|triangle| json!({"$type": "PackedInt32Array", "value": triangle}));
    json!({"new": "NavigationPolygon", "vertices": points, "polygons": triangles.collect::<Value>(),
        "outlines": [{"$type": "PackedVector2Array", "value": points}]})
}

pub fn trace(batch: &mut Batch, op: &Trace) -> Result<()> {
    let scene = batch.scene()?;
    let node = scene.stored_node(&op.node)?;
    let misfit = || {
        error!(
            BadRequest,
            "{} is a {}, which holds no outline; add a Polygon2D or CollisionPolygon2D",
            op.node,
            node.get_class()
        )
    };
    let item = node.clone().try_cast::<CanvasItem>().map_err(|_| misfit())?;
    let given = op.seed.map(Vector2::from_array);
    let source = Source::named(&scene, &op.source, &node, given)?;
    let patch = Patch::of(&source)?;
    let (pixels, threshold) = (patch.bitmap.pixels(), threshold(op.threshold)?);
    let shown = Rect2::new(patch.corner, patch.bitmap.image.get_size().to_vector2());
    let seed = given.map(|given| match source.own_pixel(given) {
        pixel if shown.contains_point(pixel) => Ok((pixel - patch.corner).to_array().map(|number| number as usize)),
        _ => Err(error!(
            BadRequest,
            "the seed {given} is outside what {} shows, from {} to {}",
            op.source,
            shown.position,
            shown.end()
        )),
    });
    let (region, note) = match (op.by, seed.transpose()?) {
        (Some(By::Color), None) => bail!(BadRequest, "tracing by colour needs \"seed\", a pixel inside the region"),
        (Some(By::Alpha) | None, None) if matches!(source, Source::Capture(..)) => {
            bail!(BadRequest, "a capture has no transparency; give \"seed\", a pixel inside the region")
        }
        (Some(By::Alpha), Some(seed)) => (Mask::opaque(pixels, threshold).part_at(seed), String::new()),
        (_, Some(seed)) => {
            let [red, green, blue, alpha] = pixels.at(seed[1] * pixels.size[0] + seed[0]);
            (
                Mask::like(pixels, seed, threshold),
                format!(" like #{}", Color::from_rgba8(red, green, blue, alpha).to_html()),
            )
        }
        (_, None) => {
            let opaque = Mask::opaque(pixels, threshold);
            let parts = opaque.parts();
            if parts.len() > 1 {
                let (others, area) = (count(parts.len() - 1, "smaller part"), opaque.area() - parts[0].1);
                batch.warn(format!(
                    "{others} of {} left out ({area} px); \"seed\" with \"by\": \"alpha\" picks one",
                    op.source
                ));
            }
            (opaque.part_at(parts.first().map_or([0; 2], |(seed, _)| *seed)), String::new())
        }
    };
    if region.area() == 0 {
        bail!(NotFound, "{} is transparent there; view asset shows its pixels", op.source);
    }
    let outline = outline(&region, tolerance(op.tolerance, &region)?)?;
    let offset: Vector2 = item.get("offset").try_to().unwrap_or_default();
    let points = write_points(&outline, patch.to_local(&source, &item)?.translated(-offset));
    build::put(batch, &node, &props_for(&node, &points).ok_or_else(misfit)?)?;
    batch.say(|| {
        let shown = if outline.len() <= 64 { format!(": {points}") } else { String::new() };
        let (amount, fit) = (count(outline.len(), "point"), describe_fit(region.fit(&[outline])));
        format!("traced {} px{note} into {}; the outline {fit}; {amount}{shown}", region.area(), scene.path_of(&node))
    });
    Ok(())
}
