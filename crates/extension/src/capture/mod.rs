//! `view capture`: the scene drawn into a viewport of our own, so that the person's view stays put.

mod asset;
mod effects;
mod flat;
mod marks;
mod measured;
mod spatial;
mod timed;
mod turntable;

use base64::Engine as _;
use catalog::tools::view::{Capture, Dimension, Format};
use catalog::{Image, Reply, Result, bail, error, limits};
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{ProjectSettings, RenderingServer, SubViewport};
use godot::prelude::*;

pub use self::asset::asset;
pub use self::timed::interrupt;
use crate::engine::{self, internals};
use crate::scenes::{Scene, tabs};
use crate::serve::tasks;
use crate::sprites::pixels::{self, Last, Projection};

const DEFAULT_SIDE: f32 = 768.0;

/// The size of the game's window.
pub fn screen_size() -> Vector2 {
    let side = |name: &str| ProjectSettings::singleton().get_setting(name).try_to::<i32>().unwrap_or(1).max(1) as f32;
    Vector2::new(side("display/window/size/viewport_width"), side("display/window/size/viewport_height"))
}

/// The size that was asked for, or else one with the proportions of `shape`.
pub fn picture_size(asked: Option<[u32; 2]>, shape: Vector2) -> Vector2i {
    let fitted = || (shape * DEFAULT_SIDE / shape.x.max(shape.y)).round().coord_max(Vector2::splat(16.0)).to_vector2i();
    asked.map_or_else(fitted, |[width, height]| Vector2i::new(width as i32, height as i32))
}

/// The nodes under `top` that draw into the scene's own world, and not into a viewport of theirs.
fn in_world(top: &Gd<Node>) -> Vec<Gd<Node>> {
    let viewport = top.get_viewport();
    engine::branch(top).into_iter().filter(|node| node.get_viewport() == viewport).collect()
}

/// A viewport that is in the editor's tree for one draw.
struct Stage(Gd<SubViewport>);

impl Stage {
    fn new(size: Vector2i) -> Result<Self> {
        let mut viewport = SubViewport::new_alloc();
        viewport.set_size(size);
        viewport.set_disable_input(true);
        internals::editor_node()?.add_child(&viewport);
        Ok(Self(viewport))
    }

    fn draw(&mut self) -> Result<Gd<godot::classes::Image>> {
        let mut server = RenderingServer::singleton();
        let window = self.0.get_tree().get_root().map(|root| root.get_viewport_rid()).unwrap_or(Rid::Invalid);
        self.0.set_update_mode(UpdateMode::ONCE);
        // Cut loose from the editor's window, it is drawn without that window being drawn too.
        server.viewport_set_parent_viewport(self.0.get_viewport_rid(), Rid::Invalid);
        server.viewport_set_active(window, false);
        server.force_draw_ex().swap_buffers(false).done();
        server.viewport_set_active(window, true);
        self.0
            .get_texture()
            .and_then(|texture| texture.get_image())
            .ok_or_else(|| error!(Internal, "Godot drew no picture"))
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.0.clone().free();
    }
}

fn require_display() -> Result<()> {
    if engine::is_headless() {
        bail!(
            NoDisplay,
            "this editor is headless and has no pixels; where there is a display, call editor quit and then editor launch with \"headless\": false"
        );
    }
    Ok(())
}

fn check_size(size: Option<[u32; 2]>) -> Result<()> {
    if size.is_some_and(|size| size.iter().any(|side| !(16..=limits::PICTURE_SIDE).contains(side))) {
        bail!(BadRequest, "each side of \"size\" must be from 16 to {}", limits::PICTURE_SIDE);
    }
    Ok(())
}

#[derive(Clone)]
struct Shot {
    /// With any rulers and points.
    shown: Gd<godot::classes::Image>,
    /// Of a single 2D picture: how it shows the scene, and its pixels without marks.
    source: Option<(Projection, Gd<godot::classes::Image>)>,
    /// What the reply says about it.
    view: String,
}

/// `extent` is what a 3D picture frames in place of the nodes' present bounds.
fn shoot(scene: &Scene, request: &Capture, extent: Option<Aabb>) -> Result<Shot> {
    if is_3d(scene, request)? {
        if measured::is_asked(request) {
            bail!(
                BadRequest,
                "rulers, zoom and points are for 2D pictures; in 3D, \"nodes\" frames and \"from\" gives a scale"
            );
        }
        return spatial::draw(scene, request, extent).map(|(shown, view)| Shot { shown, source: None, view });
    }
    let space = measured::Space::new(scene, request)?;
    let (image, projection, view) = flat::draw(scene, request, &space)?;
    let (marks, mut shot) =
        (space.marks(projection)?, Shot { shown: image.clone(), source: Some((projection, image)), view });
    if !marks.is_empty() {
        let mut picture = marks::to_picture(&shot.shown)?;
        shot.view += &marks.draw(&mut picture)?;
        shot.shown = marks::to_image(&picture)?;
    }
    Ok(shot)
}

pub async fn capture(request: &Capture) -> Result<Reply> {
    require_display()?;
    check_size(request.size)?;
    if request.screen.is_some() {
        return on_screen(request).await;
    }
    if !request.time.is_empty() {
        crate::person::make_way().await?;
    } else if request.animation.as_ref().is_some_and(|name| !name.is_empty()) {
        bail!(BadRequest, "\"animation\" needs \"time\": seconds, or a list of them for a contact sheet");
    }
    let (scene, _visit) = tabs::visit(request.scene.as_deref(), false).await?;
    // Canvas items draw, and containers and CSG settle, only in the frames after a change.
    tasks::next_frame().await;
    if tabs::current().as_ref() != Some(&scene) {
        bail!(UserBusy, "the person switched to another scene just now; call again");
    }
    let Shot { shown, source, view } =
        if request.time.is_empty() { shoot(&scene, request, None)? } else { timed::capture(&scene, request).await? };
    pixels::remember(source.map_or(Last::Unusable, |(projection, image)| Last::Scene {
        label: scene.label(),
        projection,
        image,
    }));
    Ok(reply(
        format!("{}, {}x{}, {view}", scene.label(), shown.get_width(), shown.get_height()),
        &shown,
        request.format,
    ))
}

async fn on_screen(request: &Capture) -> Result<Reply> {
    let screen = crate::looks::screen::Screen::lay_out(request.scene.as_deref(), request.screen, request.size).await?;
    let text = format!("{}\n{}", screen.title, screen.problems().join("\n"));
    let mut stage = Stage(screen.viewport.clone());
    let _hidden = flat::hide_helpers(&engine::branch(&stage.0.clone().upcast()));
    pixels::remember(Last::Unusable);
    Ok(reply(text, &stage.draw()?, request.format))
}

fn reply(text: String, image: &Gd<godot::classes::Image>, format: Option<Format>) -> Reply {
    let mut image = image.clone();
    image.convert(godot::classes::image::Format::RGB8);
    let (mime, bytes) = match format {
        Some(Format::Png) => ("image/png", image.save_png_to_buffer()),
        _ => ("image/jpeg", image.save_jpg_to_buffer_ex().quality(0.8).done()),
    };
    let base64 = base64::engine::general_purpose::STANDARD.encode(bytes.as_slice());
    Reply { text, images: vec![Image { mime: mime.into(), base64 }] }
}

fn is_3d(scene: &Scene, request: &Capture) -> Result<bool> {
    let has_3d = |top: &Gd<Node>| top.is_class("Node3D") || in_world(top).iter().any(|node| node.is_class("Node3D"));
    Ok(match (request.world, request.camera.as_deref().or(request.nodes.first().map(String::as_str))) {
        (Some(world), _) => world == Dimension::Three,
        _ if request.rect.is_some() => false,
        (None, named) => has_3d(&scene.node(named.unwrap_or("."))?),
    })
}
