//! The `fit_collision` op.

use std::f32::consts::FRAC_PI_2;

use catalog::ops::{FitCollision, Fitted};
use catalog::{Result, bail, error, list_some};
use geometry::mask::Mask;
use geometry::{Point, polygon, round};
use godot::classes::mesh::{ArrayType, PrimitiveType};
use godot::classes::{ArrayMesh, CanvasItem, ConcavePolygonShape3D, CsgShape3D, Mesh, MeshInstance3D, Shape3D};
use godot::prelude::*;
use serde_json::{Value, json};

use super::pixels::{Source, write_point};
use super::shown::Shown;
use super::trace::{self, Patch};
use crate::engine;
use crate::ops::{Batch, assign, build};
use crate::scenes::Scene;

const MOST_PARTS: usize = 16;
const HOLDERS: [&str; 3] = ["CollisionShape2D", "CollisionPolygon2D", "CollisionShape3D"];

/// A collision node that is still to be made or changed.
struct Piece {
    class: &'static str,
    props: Value,
    /// A shape that is too large to pass through JSON.
    shape: Option<Gd<Shape3D>>,
}

pub fn fit_collision(batch: &mut Batch, op: &FitCollision) -> Result<()> {
    let scene = batch.scene()?;
    let node = scene.stored_node(&op.node)?;
    let is_body = |node: &Gd<Node>| node.is_class("CollisionObject2D") || node.is_class("CollisionObject3D");
    let is_holder = |node: &Gd<Node>| HOLDERS.iter().any(|class| node.is_class(*class));
    let Some(body) =
        [Some(node.clone()), node.get_parent()].into_iter().flatten().find(|it| is_body(it) && scene.contains(it))
    else {
        bail!(
            BadRequest,
            "{} is no body or area, nor directly under one; add a StaticBody, CharacterBody or Area first",
            op.node
        );
    };
    let existing = is_holder(&node).then_some(&node);
    // A sprite or mesh given as `node` can only be meant as the source.
    let source = op.source.as_deref().or((node != body && existing.is_none()).then_some(&op.node));
    let shape = op.shape.or_else(|| existing.and_then(kind_of));
    let (pieces, fit) = match body.clone().try_cast::<CanvasItem>() {
        Ok(body) => flat(&scene, &body, source, shape.unwrap_or(Fitted::Rectangle), op)?,
        Err(body) => (vec![solid(&scene, &body.cast(), source, shape.unwrap_or(Fitted::Box))?], String::new()),
    };
    if shape == Some(Fitted::Trimesh) && (body.is_class("RigidBody3D") || body.is_class("CharacterBody3D")) {
        bail!(BadRequest, "a trimesh is hollow and collides only on a static body; use \"convex\"");
    }
    let others: Vec<_> = body.get_children().iter_shared().filter(is_holder).map(|it| scene.path_of(&it)).collect();
    if existing.is_none() && !others.is_empty() {
        batch.warn(format!(
            "{} already had {}; give that as \"node\" to fit it anew",
            scene.path_of(&body),
            list_some(others, 4)
        ));
    }
    let mut lines = Vec::new();
    for (index, Piece { class, props, shape }) in pieces.into_iter().enumerate() {
        let holder = match existing.filter(|_| index == 0) {
            Some(holder) if holder.is_class(class) => holder.clone(),
            Some(holder) => bail!(
                BadRequest,
                "this shape needs a {class}, and {} is a {}; give the body as \"node\"",
                op.node,
                holder.get_class()
            ),
            None => build::child(batch, &body, class)?,
        };
        build::put(batch, &holder, &props)?;
        let object = holder.clone().upcast();
        shape.inspect(|shape| batch.journal.set(&object, &"shape".into(), &shape.to_variant()));
        let names = ["shape", "polygon", "position"].map(String::from);
        lines.push(format!(
            "{}{}",
            build::describe(&scene, &holder),
            assign::read_back(&object, Some(&scene), names.iter())
        ));
    }
    batch.say(|| format!("fitted {}{fit}", list_some(lines, 3)));
    Ok(())
}

fn kind_of(holder: &Gd<Node>) -> Option<Fitted> {
    let class = engine::object::<Object>(&holder.get("shape")).map_or(holder.get_class(), |shape| shape.get_class());
    let kinds = [
        ("CollisionPolygon", Fitted::Polygon),
        ("Circle", Fitted::Circle),
        ("Sphere", Fitted::Sphere),
        ("Capsule", Fitted::Capsule),
        ("Cylinder", Fitted::Cylinder),
        ("Convex", Fitted::Convex),
        ("ConcavePolygonShape3D", Fitted::Trimesh),
    ];
    kinds.into_iter().find(|(start, _)| class.begins_with(*start)).map(|(_, kind)| kind)
}

fn flat(
    scene: &Scene,
    body: &Gd<CanvasItem>,
    source: Option<&str>,
    shape: Fitted,
    op: &FitCollision,
) -> Result<(Vec<Piece>, String)> {
    let node = body.clone().upcast();
    let first = || engine::branch(&node).into_iter().chain(node.get_parent()).find_map(|it| Shown::of(&it, None));
    let shown = match source {
        Some(source) => Shown::named(scene, source, &node, None)?,
        None => first().ok_or_else(|| {
            error!(NotFound, "{} has no sprite with a texture; give \"source\"", scene.path_of(&node))
        })?,
    };
    let label = scene.path_of(&shown.item.clone().upcast());
    let source = Source::Sprite(shown, Transform2D::IDENTITY);
    let patch = Patch::of(&source)?;
    let (region, way) =
        (Mask::opaque(patch.bitmap.pixels(), trace::threshold(op.threshold)?), patch.to_local(&source, body)?);
    if region.area() == 0 {
        bail!(NotFound, "{label} is transparent at its current frame");
    }
    let (back, tolerance) = (super::pixels::into(way)?, trace::tolerance(op.tolerance, &region)?);
    let through = |way: Transform2D, points: &[Point]| -> Vec<Point> {
        points.iter().map(|point| (way * Vector2::from_array(*point)).to_array()).collect()
    };
    let [low, high] = polygon::bounds(&through(way, &region.extremes())).map(Vector2::from_array);
    let (center, size) = ((low + high) / 2.0, high - low);
    let piece = |class, mut props: Value, position: Vector2, rotation: f32| {
        props["position"] = write_point(position);
        (props["rotation"], props["scale"]) = (rotation.into(), json!([1, 1]));
        Piece { class, props, shape: None }
    };
    let centred = |shape: Value, rotation| vec![piece(HOLDERS[0], json!({"shape": shape}), center, rotation)];
    let rounded = |size: Vector2| vec![through(back, &round::capsule(center.to_array(), size.to_array()))];
    let (short, long) = (size.x.min(size.y), size.x.max(size.y));
    let (pieces, outlines) = match shape {
        Fitted::Rectangle | Fitted::Box => (
            centred(json!({"new": "RectangleShape2D", "size": write_point(size)}), 0.0),
            vec![through(back, &[[low.x, low.y], [high.x, low.y], [high.x, high.y], [low.x, high.y]])],
        ),
        Fitted::Circle | Fitted::Sphere => {
            (centred(json!({"new": "CircleShape2D", "radius": long / 2.0}), 0.0), rounded(Vector2::splat(long)))
        }
        Fitted::Capsule => {
            let capsule = json!({"new": "CapsuleShape2D", "radius": short / 2.0, "height": long});
            (centred(capsule, if size.x > size.y { FRAC_PI_2 } else { 0.0 }), rounded(size))
        }
        Fitted::Convex => {
            let hull = polygon::hull(&region.extremes());
            let hull = Some(polygon::simplify(&hull, tolerance)).filter(|simpler| simpler.len() > 3).unwrap_or(hull);
            let points = trace::write_points(&polygon::hull(&through(way, &hull)), Transform2D::IDENTITY);
            let props = json!({"shape": {"new": "ConvexPolygonShape2D", "points": points}});
            (vec![piece(HOLDERS[0], props, Vector2::ZERO, 0.0)], vec![hull])
        }
        Fitted::Polygon => {
            let parts = region.parts();
            let large = parts.iter().take(MOST_PARTS).filter(|(_, area)| area * 50 >= parts[0].1);
            let outlines =
                large.map(|(seed, _)| trace::outline(&region.part_at(*seed), tolerance)).collect::<Result<Vec<_>>>()?;
            let of = |outline: &Vec<Point>| {
                piece(HOLDERS[1], json!({"polygon": trace::write_points(outline, way)}), Vector2::ZERO, 0.0)
            };
            (outlines.iter().map(of).collect(), outlines)
        }
        Fitted::Cylinder | Fitted::Trimesh => {
            bail!(BadRequest, "in 2D \"shape\" is rectangle, circle, capsule, convex or polygon")
        }
    };
    Ok((pieces, format!(" to {label}; it {}", trace::describe_fit(region.fit(&outlines)))))
}

/// The corners of the triangles under `top`, in the coordinates of `body`.
fn faces(top: &Gd<Node>, body: &Gd<Node3D>) -> Vec<Vector3> {
    let mesh_of = |node: Gd<Node>| -> Option<(Gd<Mesh>, Gd<Node3D>)> {
        match node.try_cast::<MeshInstance3D>() {
            Ok(instance) => Some((instance.get_mesh()?, instance.upcast())),
            Err(node) => {
                let csg = node.try_cast::<CsgShape3D>().ok().filter(|csg| csg.is_root_shape())?;
                engine::internals::update_csg(&csg.clone().upcast());
                Some((csg.get_meshes().get(1)?.try_to().ok()?, csg.upcast()))
            }
        }
    };
    let into_body = body.get_global_transform().affine_inverse();
    let meshes = engine::branch(top).into_iter().filter_map(mesh_of);
    let corners = |(mesh, node): (Gd<Mesh>, Gd<Node3D>)| {
        let way = into_body * node.get_global_transform();
        let faces = engine::skins::posed_faces(&node.upcast()).unwrap_or_else(|| mesh.get_faces().to_vec());
        faces.into_iter().map(move |corner| way * corner)
    };
    meshes.filter(|(_, node)| node.is_visible() || node.instance_id() == top.instance_id()).flat_map(corners).collect()
}

fn solid(scene: &Scene, body: &Gd<Node3D>, source: Option<&str>, shape: Fitted) -> Result<Piece> {
    let own = body.clone().upcast::<Node>();
    let mut corners = faces(&source.map_or(Ok(own.clone()), |path| scene.node(path))?, body);
    if let Some(parent) =
        own.get_parent().filter(|it| source.is_none() && corners.is_empty() && it.is_class("MeshInstance3D"))
    {
        corners = faces(&parent, body);
    }
    if corners.is_empty() || !corners.iter().all(|corner| corner.is_finite()) {
        bail!(
            NotFound,
            "{} has no mesh with triangles; give \"source\"",
            source.map_or_else(|| scene.path_of(&own), String::from)
        );
    }
    let points: Vec<_> = corners.iter().map(Vector3::to_array).collect();
    let [low, high] = polygon::bounds(&points).map(Vector3::from_array);
    // Mesh.get_faces snaps to a tenth of a millimetre, and a flat mesh still needs some thickness.
    let snap = |number: f32| (f64::from(number) * 1000.0).round() / 1000.0;
    let (center, size) = ((low + high) / 2.0, (high - low).coord_max(Vector3::splat(0.01)));
    let radius = snap(size.x.max(size.z) / 2.0);
    let piece = |mut props: Value, position: Vector3, shape: Option<Gd<Shape3D>>| {
        props["transform"] = json!([[1, 0, 0], [0, 1, 0], [0, 0, 1], position.to_array().map(snap)]);
        Piece { class: HOLDERS[2], props, shape }
    };
    let centred = |shape: Value| piece(json!({"shape": shape}), center, None);
    Ok(match shape {
        Fitted::Box | Fitted::Rectangle => centred(json!({"new": "BoxShape3D", "size": size.to_array().map(snap)})),
        Fitted::Sphere | Fitted::Circle => {
            centred(json!({"new": "SphereShape3D", "radius": snap(round::reach(&points, center.to_array()))}))
        }
        Fitted::Cylinder => centred(json!({"new": "CylinderShape3D", "radius": radius, "height": snap(size.y)})),
        Fitted::Capsule => {
            centred(json!({"new": "CapsuleShape3D", "radius": radius.min(snap(size.y) / 2.0), "height": snap(size.y)}))
        }
        Fitted::Convex => {
            let (mut mesh, mut arrays) = (ArrayMesh::new_gd(), VarArray::new());
            arrays.resize(ArrayType::MAX.ord() as usize, &Variant::nil());
            arrays.set(0, &PackedVector3Array::from(corners).to_variant());
            mesh.add_surface_from_arrays(PrimitiveType::TRIANGLES, &arrays);
            let hull =
                mesh.create_convex_shape().ok_or_else(|| error!(BadRequest, "Godot finds no hull; use \"box\""))?;
            piece(json!({}), Vector3::ZERO, Some(hull.upcast()))
        }
        Fitted::Trimesh | Fitted::Polygon => {
            let mut surface = ConcavePolygonShape3D::new_gd();
            surface.set_faces(&corners.into());
            piece(json!({}), Vector3::ZERO, Some(surface.upcast()))
        }
    })
}
