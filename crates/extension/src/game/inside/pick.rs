//! `game pick`: the nodes at a point of the screen.

use catalog::tools::game::Pick;
use catalog::{Reply, Result, bail};
use godot::classes::{
    AnimatedSprite2D, CanvasItem, Control, Geometry2D, GeometryInstance3D, MeshInstance3D,
    PhysicsPointQueryParameters2D, PhysicsRayQueryParameters3D, Polygon2D, Sprite2D, TileMapLayer,
};
use godot::prelude::*;

use super::{nodes, window};
use crate::engine::{self, classes};
use crate::game::wire::Origins;

const MOST: usize = 8;

/// Answers with JSON: the lines of the reply, and the [`Origins`] of the node in front.
pub fn pick(request: &Pick) -> Result<Reply> {
    let (point, screen) = (Vector2::from_array(request.point), window().get_visible_rect());
    if !screen.contains_point(point) {
        bail!(BadRequest, "{point} is off the screen, which is {}x{}", screen.size.x, screen.size.y);
    }
    let viewport = Some(window().upcast());
    let all: Vec<_> =
        engine::branch(&window().upcast()).into_iter().filter(|it| it.get_viewport() == viewport).collect();
    let mut found: Vec<Gd<Node>> = Vec::new();
    for node in flat(&all, point).into_iter().chain(spatial(&all, point)) {
        if !found.contains(&node) {
            found.push(node);
        }
    }
    let lines: Vec<_> =
        found.iter().take(MOST).map(|it| format!("{} ({})", nodes::path_of(it), classes::name_of(it))).collect();
    let holders = std::iter::successors(found.first().cloned(), |node| node.get_owner());
    let origins: Origins = holders
        .filter_map(|node| {
            let owner =
                node.get_owner().or_else(|| Some(node.clone()).filter(|it| !it.get_scene_file_path().is_empty()))?;
            Some((owner.get_scene_file_path().into(), owner.get_path_to(&node).to_string()))
        })
        .collect();
    Ok(Reply::text(serde_json::json!([lines, origins]).to_string()))
}

/// What is drawn there, front first, and then the bodies and areas.
fn flat(all: &[Gd<Node>], point: Vector2) -> Vec<Gd<Node>> {
    let items = all.iter().filter_map(|node| node.clone().try_cast::<CanvasItem>().ok());
    let is_hit = |item: &Gd<CanvasItem>| {
        let transform = item.get_global_transform_with_canvas();
        item.is_visible_in_tree() && transform.determinant() != 0.0 && covers(item, transform.affine_inverse() * point)
    };
    let mut hit: Vec<_> = items.filter(is_hit).collect();
    hit.sort_by_key(|item| {
        let above = |it: &Gd<CanvasItem>| it.get_parent().filter(|_| it.is_z_relative())?.try_cast().ok();
        let z: i32 = std::iter::successors(Some(item.clone()), above).map(|it| it.get_z_index()).sum();
        (item.get_canvas_layer_node().map_or(0, |layer| layer.get_layer()), z)
    });
    let mut query = PhysicsPointQueryParameters2D::new_gd();
    query.set_position(window().get_canvas_transform().affine_inverse() * point);
    query.set_collide_with_areas(true);
    let space = window().find_world_2d().and_then(|world| world.get_direct_space_state());
    let bodies = space.map(|mut space| space.intersect_point(&query)).unwrap_or_default();
    let bodies = bodies.iter_shared().filter_map(|hit| engine::object(&engine::field(&hit, "collider")));
    hit.into_iter().rev().map(Gd::upcast).chain(bodies).collect()
}

fn covers(item: &Gd<CanvasItem>, point: Vector2) -> bool {
    match_class! { item.clone(),
        control @ Control => {
            // These only lay out others.
            let is_blank = control.get_class() == "Control" || (control.is_class("Container") && !control.is_class("PanelContainer"));
            !is_blank && Rect2::new(Vector2::ZERO, control.get_size()).contains_point(point)
        },
        sprite @ Sprite2D => sprite.get_texture().is_some() && sprite.get_rect().contains_point(point),
        sprite @ AnimatedSprite2D => {
            let frames = sprite.get_sprite_frames().filter(|frames| frames.has_animation(&sprite.get_animation()));
            let texture = frames.and_then(|frames| frames.get_frame_texture(&sprite.get_animation(), sprite.get_frame()));
            let size = texture.map_or(Vector2::ZERO, |texture| texture.get_size());
            let corner = sprite.get_offset() - if sprite.is_centered() { size / 2.0 } else { Vector2::ZERO };
            Rect2::new(corner, size).contains_point(point)
        },
        shape @ Polygon2D => Geometry2D::singleton().is_point_in_polygon(point - shape.get_offset(), &shape.get_polygon()),
        tiles @ TileMapLayer => tiles.get_tile_set().is_some() && tiles.get_cell_source_id(tiles.local_to_map(point)) >= 0,
        _ => false,
    }
}

/// The geometry and the first body under the point, nearest first.
fn spatial(all: &[Gd<Node>], point: Vector2) -> Vec<Gd<Node>> {
    let Some(camera) = window().get_camera_3d() else { return Vec::new() };
    let (from, direction) = (camera.project_ray_origin(point), camera.project_ray_normal(point));
    let to = from + direction * camera.get_far();
    let on_geometry = |node: &Gd<Node>| {
        let geometry = node.clone().try_cast::<GeometryInstance3D>().ok().filter(|it| it.is_visible_in_tree())?;
        let transform = Some(geometry.get_global_transform()).filter(|it| it.basis.determinant() != 0.0)?;
        let [near, far] = [from, to].map(|end| transform.affine_inverse() * end);
        let mut hit = geometry.get_aabb().to_variant().call("intersects_segment", vslice![near, far]);
        if let Some(mesh) = node.clone().try_cast::<MeshInstance3D>().ok().filter(|_| !hit.is_nil()) {
            hit = engine::field(&mesh.get_mesh()?.generate_triangle_mesh()?.intersect_segment(near, far), "position");
        }
        Some((transform * hit.try_to::<Vector3>().ok()?, node.clone()))
    };
    let on_body = || {
        let query = PhysicsRayQueryParameters3D::create(from, to)?;
        let hit = camera.get_world_3d()?.get_direct_space_state()?.intersect_ray(&query);
        Some((engine::field(&hit, "position").try_to().ok()?, engine::object(&engine::field(&hit, "collider"))?))
    };
    let mut hits: Vec<(Vector3, Gd<Node>)> = all.iter().filter_map(on_geometry).chain(on_body()).collect();
    hits.sort_by(|(a, _), (b, _)| from.distance_to(*a).total_cmp(&from.distance_to(*b)));
    hits.into_iter().map(|(_, node)| node).collect()
}
