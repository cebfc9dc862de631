//! Pictures of the 2D world and of UI layers.

use catalog::tools::view::Capture;
use catalog::value::Compound;
use catalog::{Result, bail, error};
use godot::builtin::Side;
use godot::classes::camera_2d::AnchorMode;
use godot::classes::{
    Camera2D, CanvasItem, CanvasLayer, Control, Image, ProjectSettings, ReferenceRect, RenderingServer, TileMapLayer,
};
use godot::prelude::*;

use super::measured::Space;
use super::{Stage, in_world, picture_size, screen_size};
use crate::engine::editor;
use crate::scenes::Scene;
use crate::sprites::pixels::Projection;

/// Classes whose own drawing is only there to help in the editor.
const EDITOR_DRAWN: [&str; 13] = [
    "Camera2D",
    "CollisionShape2D",
    "CollisionPolygon2D",
    "Marker2D",
    "Path2D",
    "RayCast2D",
    "ShapeCast2D",
    "Joint2D",
    "LightOccluder2D",
    "NavigationRegion2D",
    "NavigationLink2D",
    "NavigationObstacle2D",
    "VisibleOnScreenNotifier2D",
];

/// A rectangle of the world, which may be turned about its centre.
struct Frame {
    rect: Rect2,
    rotation: f32,
    /// Whether it stands for the game's screen, to which UI layers are fixed.
    is_screen: bool,
    source: String,
}

/// The part of the world that the picture frames, unless it stands for the game's screen.
pub fn extent(scene: &Scene, request: &Capture) -> Result<Option<Rect2>> {
    frame(scene, &in_world(&scene.root), request).map(|frame| (!frame.is_screen).then_some(frame.rect))
}

pub fn draw(scene: &Scene, request: &Capture, space: &Space) -> Result<(Gd<Image>, Projection, String)> {
    let nodes = in_world(&scene.root);
    let frame = frame(scene, &nodes, request)?;
    let size = picture_size(request.size, frame.rect.size).to_vector2();
    let zoom = (size / frame.rect.size).x.min((size / frame.rect.size).y);
    let from_world = Transform2D::IDENTITY
        .translated(-frame.rect.center())
        .rotated(-frame.rotation)
        .scaled(Vector2::splat(zoom))
        .translated(size / 2.0);
    let from_screen = if frame.is_screen { fit_screen(size) } else { from_world };
    let lens = space.lens(Projection { from_world, from_screen }, size)?;
    let projection = Projection { from_world: lens * from_world, from_screen: lens * from_screen };

    let mut stage = Stage::new(size.to_vector2i())?;
    stage.0.set_disable_3d(true);
    let _hidden = show_canvas(&mut stage, &nodes, projection);
    let (center, zoom) = (projection.from_world.affine_inverse() * (size / 2.0), zoom * lens.a.x);
    let shown = Rect2::new(center - size / zoom / 2.0, size / zoom);
    let numbers = [shown.position, shown.size]
        .map(|part| part.to_array().map(|number| (f64::from(number) * 10.0).round() / 10.0));
    let is_default = frame.is_screen && request.camera.is_none() && request.zoom.is_none();
    let is_cut = is_default && bounds(&nodes).is_some_and(|all| !shown.grow(1.0).encloses(all));
    let hint = if is_cut { " (more lies outside; \"nodes\": [\".\"] frames it all)" } else { "" };
    Ok((
        stage.draw()?,
        projection,
        format!("2D, {}: world rect {}{hint}", frame.source, Compound::Rect2.write(numbers.as_flattened())),
    ))
}

/// Shows the 2D world and its layers on `stage`, without the editor's helpers for as long as the result lives.
pub fn show_canvas(stage: &mut Stage, nodes: &[Gd<Node>], projection: Projection) -> Hidden {
    let Projection { from_world, from_screen } = projection;
    let viewport = &mut stage.0;
    viewport.set_world_2d(editor().get_editor_viewport_2d().and_then(|own| own.find_world_2d()).as_ref());
    viewport.set_canvas_transform(from_world);
    for name in ["default_texture_filter", "default_texture_repeat"] {
        let setting = ProjectSettings::singleton().get_setting(&format!("rendering/textures/canvas_textures/{name}"));
        viewport.set(&format!("canvas_item_{name}"), &setting);
    }
    let mut server = RenderingServer::singleton();
    for layer in nodes.iter().filter_map(|node| node.clone().try_cast::<CanvasLayer>().ok()) {
        let (target, canvas) = (viewport.get_viewport_rid(), layer.get_canvas());
        server.viewport_attach_canvas(target, canvas);
        server.viewport_set_canvas_stacking(target, canvas, layer.get_layer(), layer.get_index());
        // The server itself applies the world's transform to a layer that follows it.
        let outer = if layer.is_following_viewport() { Transform2D::IDENTITY } else { from_screen };
        server.viewport_set_canvas_transform(target, canvas, outer * layer.get_transform());
    }
    hide_helpers(nodes)
}

/// Hides what `nodes` draw only for the editor, for as long as the result lives.
pub fn hide_helpers(nodes: &[Gd<Node>]) -> Hidden {
    let mut server = RenderingServer::singleton();
    let is_helper = |item: &Gd<CanvasItem>| {
        EDITOR_DRAWN.iter().any(|class| item.is_class(*class))
            || item.clone().try_cast::<ReferenceRect>().is_ok_and(|it| it.get_editor_only())
    };
    let helpers: Vec<_> =
        nodes.iter().filter_map(|node| node.clone().try_cast::<CanvasItem>().ok()).filter(is_helper).collect();
    helpers
        .iter()
        .for_each(|item| server.canvas_item_set_self_modulate(item.get_canvas_item(), Color::TRANSPARENT_BLACK));
    Hidden(helpers)
}

/// From the game's screen to a picture of `size`, centred.
pub fn fit_screen(size: Vector2) -> Transform2D {
    let zoom = (size / screen_size()).x.min((size / screen_size()).y);
    Transform2D::IDENTITY.scaled(Vector2::splat(zoom)).translated((size - screen_size() * zoom) / 2.0)
}

pub struct Hidden(Vec<Gd<CanvasItem>>);

impl Drop for Hidden {
    fn drop(&mut self) {
        for item in &self.0 {
            RenderingServer::singleton()
                .canvas_item_set_self_modulate(item.get_canvas_item(), item.get_self_modulate());
        }
    }
}

fn frame(scene: &Scene, nodes: &[Gd<Node>], request: &Capture) -> Result<Frame> {
    let of_world = |rect: Rect2, source: &str| Frame { rect, rotation: 0.0, is_screen: false, source: source.into() };
    let with_margin = |rect: Rect2| rect.grow((rect.size.x.max(rect.size.y) * 0.08).max(8.0));
    if let Some([x, y, width, height]) = request.rect {
        if !(width > 0.0 && height > 0.0 && (x + y + width + height).is_finite()) {
            bail!(BadRequest, "\"rect\" needs a positive width and height");
        }
        return Ok(of_world(Rect2::from_components(x, y, width, height), "as asked"));
    }
    if let Some(path) = &request.camera {
        let camera =
            scene.node(path)?.try_cast().map_err(|_| error!(BadRequest, "{path} is not a Camera2D or Camera3D"))?;
        return Ok(through(scene, &camera));
    }
    if !request.nodes.is_empty() {
        let tops = request.nodes.iter().map(|path| scene.node(path)).collect::<Result<Vec<_>>>()?;
        let rect = bounds(&tops.iter().flat_map(in_world).collect::<Vec<_>>());
        return Ok(of_world(
            with_margin(rect.ok_or_else(|| error!(BadRequest, "none of these nodes is visible in 2D"))?),
            "framed on the nodes",
        ));
    }
    let cameras = nodes.iter().filter_map(|node| node.clone().try_cast::<Camera2D>().ok());
    if let Some(camera) = cameras.into_iter().find(|camera| camera.is_enabled()) {
        return Ok(through(scene, &camera));
    }
    // A piece of a level is drawn around its own origin, where the screen would show only a corner of it.
    let screen = Rect2::new(Vector2::ZERO, screen_size());
    let main_scene = godot::classes::ResourceUid::ensure_path(
        &ProjectSettings::singleton().get_setting("application/run/main_scene").stringify(),
    );
    let is_screen = main_scene == scene.path().as_str()
        || nodes.iter().any(|node| node.is_class("CanvasLayer"))
        || scene.root.is_class("Control");
    Ok(match bounds(nodes).filter(|_| !is_screen) {
        Some(rect) => of_world(with_margin(rect), "the whole scene"),
        None => Frame { is_screen: true, ..of_world(screen, "the game's screen") },
    })
}

fn through(scene: &Scene, camera: &Gd<Camera2D>) -> Frame {
    let size = screen_size() / camera.get_zoom().abs();
    let mut corner = camera.get_global_position()
        - if camera.get_anchor_mode() == AnchorMode::DRAG_CENTER { size / 2.0 } else { Vector2::ZERO };
    if camera.is_limit_enabled() {
        let limit = |side| camera.get_limit(side) as f32;
        corner = corner
            .coord_min(Vector2::new(limit(Side::RIGHT), limit(Side::BOTTOM)) - size)
            .coord_max(Vector2::new(limit(Side::LEFT), limit(Side::TOP)));
    }
    Frame {
        rect: Rect2::new(corner + camera.get_offset(), size),
        rotation: if camera.is_ignoring_rotation() { 0.0 } else { camera.get_global_rotation() },
        is_screen: true,
        source: format!("through {}", scene.path_of(&camera.clone().upcast())),
    }
}

/// Around all that `nodes` draw, or around their origins if they draw nothing.
fn bounds(nodes: &[Gd<Node>]) -> Option<Rect2> {
    let items = nodes
        .iter()
        .filter_map(|node| node.clone().try_cast::<CanvasItem>().ok())
        .filter(|item| item.is_visible_in_tree());
    let in_world = |item: Gd<CanvasItem>| {
        let layer = item.get_canvas_layer_node().map_or(Transform2D::IDENTITY, |layer| layer.get_transform());
        layer * item.get_global_transform() * local_bounds(&item)
    };
    let (drawn, points): (Vec<_>, Vec<_>) = items.map(in_world).partition(|rect| rect.size != Vector2::ZERO);
    drawn
        .into_iter()
        .reduce(Rect2::merge)
        .or_else(|| points.into_iter().reduce(Rect2::merge).map(|rect| rect.grow(64.0)))
}

fn local_bounds(item: &Gd<CanvasItem>) -> Rect2 {
    if let Ok(control) = item.clone().try_cast::<Control>() {
        return Rect2::new(Vector2::ZERO, control.get_size());
    }
    if let Some((layer, tiles)) =
        item.clone().try_cast::<TileMapLayer>().ok().and_then(|it| Some((it.clone(), it.get_tile_set()?)))
    {
        let (used, half) = (layer.get_used_rect(), tiles.get_tile_size().to_vector2() / 2.0);
        let (first, last) = (used.position, used.end() - Vector2i::ONE);
        let corners = [first, last, Vector2i::new(first.x, last.y), Vector2i::new(last.x, first.y)];
        let cells = corners.into_iter().map(|cell| Rect2::new(layer.map_to_local(cell) - half, half * 2.0));
        return cells.reduce(Rect2::merge).filter(|_| used.has_area()).unwrap_or_default();
    }
    if item.is_class("Camera2D") {
        Rect2::default()
    } else {
        RenderingServer::singleton().debug_canvas_item_get_rect(item.get_canvas_item())
    }
}
