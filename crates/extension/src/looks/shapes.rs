//! The `shape` op: an outline becomes ordinary nodes.

use catalog::ops::{Body, Op, Shape};
use catalog::value::{self, brief};
use catalog::{Result, bail, count, error};
use geometry::{Point, outlines, polygon};
use godot::classes::mesh::PrimitiveType;
use godot::classes::{Geometry2D, Resource, SurfaceTool};
use godot::prelude::*;
use serde_json::{Value, json};

use crate::files::load;
use crate::ops::batch::Batch;
use crate::ops::build;
use crate::values::Reader;
use crate::values::kind::Kind;

const MOST_POINTS: usize = 10_000;
/// Of a GradientTexture1D, whose pixels a Polygon2D's UVs count in.
const RAMP_WIDTH: f32 = 256.0;

pub fn shape(batch: &mut Batch, op: &Shape) -> Result<()> {
    let scene = batch.scene()?;
    let points = outline(&op.outline, op.depth.is_some())?;
    let fill = op.fill.clone().unwrap_or("white".into());
    let is_gradient = fill.as_array().is_some_and(|stops| stops.iter().any(|stop| value::number(stop).is_none()));
    let ramp = is_gradient.then(|| json!({"new": "GradientTexture1D", "gradient": fill}));
    let (sin, cos) = op.angle.unwrap_or(90.0).to_radians().sin_cos();
    let down = if op.depth.is_some() { -1.0 } else { 1.0 };
    let along: Vec<[f32; 1]> = points.iter().map(|[x, y]| [x * cos + y * sin * down]).collect();
    let [[least], [most]] = polygon::bounds(&along);
    // Half a pixel in from each end, where a repeating texture would blend with its other end.
    let offsets: Vec<_> = along.iter().map(|[at]| 0.5 + (at - least) / (most - least) * (RAMP_WIDTH - 1.0)).collect();

    let (suffix, mut drawn) = match op.depth {
        Some(depth) if depth <= 0.0 || op.stroke.is_some() => {
            bail!(BadRequest, "a 3D shape needs a positive \"depth\", and has no \"stroke\"")
        }
        Some(depth) => {
            let paint = ramp.map_or(
                json!({"new": "StandardMaterial3D", "albedo_color": fill}),
                |ramp| json!({"new": "StandardMaterial3D", "albedo_texture": ramp}),
            );
            let props = json!({"mesh": load::lend(&extrude(&points, &offsets, depth)?), "material_override": paint});
            ("3D", json!({"type": "MeshInstance3D", "props": props}))
        }
        None => {
            let uv: Vec<_> = offsets.iter().map(|offset| [*offset, 0.5]).collect();
            let props = ramp.map_or(
                json!({"polygon": points, "color": fill}),
                |ramp| json!({"polygon": points, "texture": ramp, "uv": uv}),
            );
            let line = |colour| json!({"points": points, "closed": true, "width": op.stroke_width.unwrap_or(2.0), "default_color": colour, "joint_mode": "Round"});
            let stroke: Vec<_> = op
                .stroke
                .iter()
                .map(|colour| json!({"name": "Stroke", "type": "Line2D", "props": line(colour)}))
                .collect();
            ("2D", json!({"type": "Polygon2D", "props": props, "children": stroke}))
        }
    };
    let mut top = match op.collision {
        None => drawn,
        Some(body) => {
            let mut props = json!({"polygon": points});
            op.depth.inspect(|depth| props["depth"] = json!(depth));
            drawn["name"] = "Fill".into();
            let class = if body == Body::Area { format!("Area{suffix}") } else { format!("{body:?}Body{suffix}") };
            json!({"type": class, "props": {}, "children": [drawn, {"name": "Collision", "type": format!("CollisionPolygon{suffix}"), "props": props}]})
        }
    };
    let parent = scene.stored_node(op.parent.as_deref().unwrap_or("."))?;
    op.props.iter().for_each(|(name, json)| top["props"][name] = json.clone());
    top["name"] = batch.names.choose(&parent, op.name.as_deref(), || "Shape".into())?.into();
    (top["op"], top["parent"]) = ("add".into(), scene.path_of(&parent).into());
    let Op::Add(add) = Op::from_json(&top)? else { bail!(Internal, "a shape is an add op") };
    let node = build::add_quietly(batch, &add)?;
    let [from, to] = polygon::bounds(&points)
        .map(|corner| json!(corner.map(|number| value::write_number((f64::from(number) * 100.0).round() / 100.0))));
    batch.say(|| {
        format!("added {} with {} from {from} to {to}", build::describe(&scene, &node), count(points.len(), "corner"))
    });
    Ok(())
}

/// `y_is_up` turns what is described as on a screen the right way up.
fn outline(json: &Value, y_is_up: bool) -> Result<Vec<Point>> {
    let misfit = || error!(BadRequest, "{} is not an outline; catalog describe shape lists the forms", brief(json));
    let numbers = |key: &str| -> Option<Vec<f32>> {
        let given = json.get(key)?;
        let list = given.as_array().cloned().unwrap_or(vec![given.clone()]);
        list.iter().map(|it| value::number(it).map(|it| it as f32).filter(|it| it.is_finite() && *it >= 0.0)).collect()
    };
    let corners = |count: f32| count.min(MOST_POINTS as f32 + 1.0) as u32;
    let radii = numbers("radius").unwrap_or_default();
    let described = match (
        numbers("circle").as_deref(),
        numbers("rect").as_deref(),
        numbers("sides").as_deref(),
        numbers("star").as_deref(),
        &radii[..],
    ) {
        (Some(radius @ [_]), ..) => Some(outlines::round(48, radius)),
        (_, Some(&[width, height]), ..) => {
            Some(outlines::rectangle([width, height], radii.first().copied().unwrap_or(0.0)))
        }
        (_, _, Some(&[sides]), _, [_]) => Some(outlines::round(corners(sides), &radii)),
        (.., Some(&[tips]), &[outer]) => Some(outlines::round(2 * corners(tips), &[outer, outer * 0.4])),
        (.., Some(&[tips]), [_, _]) => Some(outlines::round(2 * corners(tips), &radii)),
        _ => match json.as_str().filter(|text| text.trim_start().starts_with(['M', 'm'])).map(outlines::from_svg) {
            Some(Ok(mut parts)) if parts.len() == 1 => parts.pop(),
            Some(Ok(parts)) => bail!(
                BadRequest,
                "the path has {}, and a shape takes one, with no holes",
                count(parts.len(), "closed part")
            ),
            Some(Err(cause)) => bail!(BadRequest, "the SVG path: {cause}"),
            None => None,
        },
    };
    let points = match described {
        Some(points) => points.into_iter().map(|[x, y]| [x, if y_is_up { -y } else { y }]).collect(),
        None => {
            let listed = Reader::default()
                .read(json, &Kind::of_type(VariantType::PACKED_VECTOR2_ARRAY), &Variant::nil())
                .map_err(|_| misfit())?;
            outlines::without_repeats(
                listed.to::<PackedVector2Array>().as_slice().iter().map(|point| point.to_array()).collect(),
                0.0,
            )
        }
    };
    if points.len() > MOST_POINTS {
        bail!(TooLarge, "an outline has at most {MOST_POINTS} corners");
    }
    if points.len() < 3 || polygon::area(&points) == 0.0 || !polygon::is_simple(&points) {
        bail!(BadRequest, "the outline needs an area, and must not cross itself");
    }
    Ok(points)
}

/// Centred on z. `offsets` are the corners' places in the gradient.
fn extrude(points: &[Point], offsets: &[f32], depth: f32) -> Result<Gd<Resource>> {
    let flat: PackedVector2Array = points.iter().copied().map(Vector2::from_array).collect();
    let mut surface = SurfaceTool::new_gd();
    surface.begin(PrimitiveType::TRIANGLES);
    let mut triangle = |mut corners: [(usize, f32); 3], normal: Vector3| {
        let at = |(index, side): (usize, f32)| Vector3::new(points[index][0], points[index][1], side * depth / 2.0);
        // Godot's front faces run clockwise.
        if (at(corners[1]) - at(corners[0])).cross(at(corners[2]) - at(corners[0])).dot(normal) > 0.0 {
            corners.reverse();
        }
        for corner in corners {
            surface.set_normal(normal);
            surface.set_uv(Vector2::new(offsets[corner.0] / RAMP_WIDTH, 0.5));
            surface.add_vertex(at(corner));
        }
    };
    for indices in Geometry2D::singleton().triangulate_polygon(&flat).as_slice().chunks_exact(3) {
        for side in [1.0, -1.0] {
            triangle([0, 1, 2].map(|corner| (indices[corner] as usize, side)), Vector3::BACK * side);
        }
    }
    let outward = polygon::area(points).signum() as f32;
    for (a, b) in (0..points.len()).map(|a| (a, (a + 1) % points.len())) {
        let normal =
            Vector3::new(points[b][1] - points[a][1], points[a][0] - points[b][0], 0.0).normalized_or_zero() * outward;
        triangle([(a, 1.0), (b, 1.0), (b, -1.0)], normal);
        triangle([(a, 1.0), (b, -1.0), (a, -1.0)], normal);
    }
    surface.index();
    Ok(surface.commit().ok_or_else(|| error!(Internal, "Godot made no mesh"))?.upcast())
}
