//! Pictures of the 3D world.

use catalog::tools::view::{Capture, Direction};
use catalog::value::Compound;
use catalog::{Result, error};
use godot::classes::camera_3d::ProjectionType;
use godot::classes::{Camera3D, GeometryInstance3D, GridMap, Image, RenderingServer};
use godot::prelude::*;

use super::{Stage, flat, in_world, picture_size, screen_size};
use crate::engine::{editor, skins};
use crate::scenes::Scene;
use crate::sprites::pixels::Projection;

/// The layers that a game can use. The editor draws its grid and gizmos on those above.
pub const GAME_LAYERS: u32 = (1 << 20) - 1;

/// Whether the picture is framed on what it shows, and not taken through a camera.
pub fn is_fitted(scene: &Scene, request: &Capture) -> bool {
    let has_camera = || in_world(&scene.root).iter().any(|node| node.is_class("Camera3D"));
    request.from != Some(Direction::Editor) && (!request.nodes.is_empty() || request.from.is_some() || !has_camera())
}

/// Around the nodes that are asked for, or else the whole scene.
pub fn extent(scene: &Scene, request: &Capture) -> Result<Option<Aabb>> {
    let tops = request.nodes.iter().map(|path| scene.node(path)).collect::<Result<Vec<_>>>()?;
    Ok(bounds(&if tops.is_empty() { in_world(&scene.root) } else { tops.iter().flat_map(in_world).collect() }))
}

pub fn draw(scene: &Scene, request: &Capture, framed: Option<Aabb>) -> Result<(Gd<Image>, String)> {
    let nodes = in_world(&scene.root);
    let size = picture_size(request.size, screen_size());
    let mut stage = Stage::new(size)?;
    stage.0.set_world_3d(editor().get_editor_viewport_2d().and_then(|own| own.find_world_3d()).as_ref());

    let is_framed = !request.nodes.is_empty() || request.from.is_some();
    let cameras = || nodes.iter().filter_map(|node| node.clone().try_cast::<Camera3D>().ok());
    let scene_camera = match &request.camera {
        Some(path) => Some(scene.node(path)?.try_cast().map_err(|_| error!(BadRequest, "{path} is not a Camera3D"))?),
        None => cameras().find(|camera| camera.is_current()).or_else(|| cameras().next()).filter(|_| !is_framed),
    };
    let view = match scene_camera {
        Some(camera) => {
            RenderingServer::singleton().viewport_attach_camera(stage.0.get_viewport_rid(), camera.get_camera_rid());
            format!("through {}", scene.path_of(&camera.upcast()))
        }
        None => {
            let mut camera = Camera3D::new_alloc();
            stage.0.add_child(&camera);
            camera.set_cull_mask(GAME_LAYERS);
            let view = aim(&mut camera, scene, request, framed, size.aspect())?;
            camera.force_update_transform();
            camera.make_current();
            view
        }
    };
    let screen = flat::fit_screen(size.to_vector2());
    let _hidden = (!is_framed)
        .then(|| flat::show_canvas(&mut stage, &nodes, Projection { from_world: screen, from_screen: screen }));
    Ok((stage.draw()?, format!("3D, {view}")))
}

fn aim(
    camera: &mut Gd<Camera3D>,
    scene: &Scene,
    request: &Capture,
    framed: Option<Aabb>,
    aspect: f32,
) -> Result<String> {
    let back = match request.from {
        Some(Direction::Editor) => {
            let theirs = editor().get_editor_viewport_3d().and_then(|viewport| viewport.get_camera_3d());
            let theirs = theirs.ok_or_else(|| error!(Internal, "the 3D screen has no camera"))?;
            for name in ["projection", "fov", "size", "near", "far", "global_transform"] {
                camera.set(name, &theirs.get(name));
            }
            return Ok(format!("the person's viewpoint at {}", rounded(theirs.get_global_position())));
        }
        Some(Direction::Front) => Vector3::BACK,
        Some(Direction::Back) => Vector3::FORWARD,
        Some(Direction::Left) => Vector3::LEFT,
        Some(Direction::Right) => Vector3::RIGHT,
        Some(Direction::Top) => Vector3::UP,
        Some(Direction::Bottom) => Vector3::DOWN,
        None => Vector3::new(0.6, 0.6, 1.0).normalized(),
    };
    let bounds =
        framed.or(extent(scene, request)?).ok_or_else(|| error!(BadRequest, "none of these nodes is visible in 3D"))?;

    let up = if back.x == 0.0 && back.z == 0.0 { Vector3::FORWARD } else { Vector3::UP };
    let right = up.cross(back).normalized();
    let basis = Basis::from_cols(right, back.cross(right), back);
    let corners: Vec<_> =
        (0..8).map(|index| basis.transposed() * (bounds.get_corner(index) - bounds.center())).collect();
    let half_height = |corner: &Vector3| 1.1 * corner.y.abs().max(corner.x.abs() / aspect);
    let most = |of: &dyn Fn(&Vector3) -> f32| corners.iter().map(of).fold(0.01, f32::max);
    // Along an axis there is no perspective, so that sizes and gaps can be read off the picture.
    let distance = if request.from.is_some() {
        camera.set_projection(ProjectionType::ORTHOGONAL);
        camera.set_size(2.0 * most(&half_height));
        most(&|corner| corner.z) + 1.0
    } else {
        camera.set_fov(45.0);
        most(&|corner| corner.z + half_height(corner) / 22.5_f32.to_radians().tan())
    };
    camera.set_near((distance / 100.0).min(0.05));
    camera.set_far(4.0 * (distance + bounds.size.length()) + 10.0);
    camera.set_global_transform(Transform3D::new(basis, bounds.center() + back * distance));
    let how = match request.from {
        Some(_) => format!("orthogonal, {:.2} high, right is {}", camera.get_size(), rounded(right)),
        None => format!("from {}", rounded(camera.get_global_position())),
    };
    Ok(format!("{how}; framed {} to {}", rounded(bounds.position), rounded(bounds.end())))
}

pub fn rounded(vector: Vector3) -> serde_json::Value {
    Compound::Vector3.write(&vector.to_array().map(|number| (f64::from(number) * 100.0).round() / 100.0))
}

/// Around the meshes among `nodes`, or around their origins if there are none.
pub fn bounds(nodes: &[Gd<Node>]) -> Option<Aabb> {
    let visible: Vec<_> = nodes
        .iter()
        .filter_map(|node| node.clone().try_cast::<Node3D>().ok())
        .filter(|it| it.is_visible_in_tree())
        .collect();
    let local = |node: &Gd<Node3D>| match node.clone().try_cast::<GeometryInstance3D>() {
        Ok(_) if let Some(faces) = skins::posed_faces(&node.clone().upcast()) => {
            let points: Vec<_> = faces.iter().map(Vector3::to_array).collect();
            let [low, high] = geometry::polygon::bounds(&points).map(Vector3::from_array);
            Some(Aabb::new(low, high - low))
        }
        Ok(geometry) => Some(geometry.get_aabb())
            .filter(|bounds| bounds.size != Vector3::ZERO && !node.get_class().contains("Particles")),
        Err(node) => {
            let grid = node.try_cast::<GridMap>().ok()?;
            let cell = |at| Aabb::new(grid.map_to_local(at) - grid.get_cell_size() / 2.0, grid.get_cell_size());
            grid.get_used_cells().iter_shared().map(cell).reduce(Aabb::merge)
        }
    };
    let drawn = visible.iter().filter_map(|node| Some(node.get_global_transform() * local(node)?)).reduce(Aabb::merge);
    let origins = visible.iter().map(|node| Aabb::new(node.get_global_position(), Vector3::ZERO).grow(1.0));
    drawn.or_else(|| origins.reduce(Aabb::merge))
}
