//! `view capture`: the scene drawn into a viewport of our own, so that the person's view stays put.

mod flat;
mod spatial;

use base64::Engine as _;
use catalog::tools::view::{Capture, Dimension, Format};
use catalog::{Image, Reply, Result, bail, error, limits};
use godot::classes::sub_viewport::UpdateMode;
use godot::classes::{ProjectSettings, RenderingServer, SubViewport};
use godot::prelude::*;

use crate::engine::{self, internals};
use crate::scenes::{Scene, tabs};
use crate::serve::tasks;

const DEFAULT_SIDE: f32 = 768.0;

/// The size of the game's window.
fn screen_size() -> Vector2 {
    let side = |name: &str| ProjectSettings::singleton().get_setting(name).try_to::<i32>().unwrap_or(1).max(1) as f32;
    Vector2::new(side("display/window/size/viewport_width"), side("display/window/size/viewport_height"))
}

/// The size that was asked for, or else one with the proportions of `shape`.
fn picture_size(asked: Option<[u32; 2]>, shape: Vector2) -> Vector2i {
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

pub async fn capture(request: &Capture) -> Result<Reply> {
    if engine::is_headless() {
        bail!(
            NoDisplay,
            "this editor is headless and has no pixels; where there is a display, call editor quit and then editor launch with \"headless\": false"
        );
    }
    if request.size.is_some_and(|size| size.iter().any(|side| !(16..=limits::PICTURE_SIDE).contains(side))) {
        bail!(BadRequest, "each side of \"size\" must be from 16 to {}", limits::PICTURE_SIDE);
    }
    let (scene, _visit) = tabs::visit(request.scene.as_deref(), false).await?;
    // Canvas items draw, and containers and CSG settle, only in the frames after a change.
    tasks::next_frame().await;
    if tabs::current().as_ref() != Some(&scene) {
        bail!(UserBusy, "the person switched to another scene just now; call again");
    }
    let (mut image, view) =
        if is_3d(&scene, request)? { spatial::draw(&scene, request)? } else { flat::draw(&scene, request)? };

    image.convert(godot::classes::image::Format::RGB8);
    let (mime, bytes) = match request.format {
        Some(Format::Png) => ("image/png", image.save_png_to_buffer()),
        _ => ("image/jpeg", image.save_jpg_to_buffer_ex().quality(0.8).done()),
    };
    Ok(Reply {
        text: format!("{}, {}x{}, {view}", scene.label(), image.get_width(), image.get_height()),
        images: vec![Image {
            mime: mime.into(),
            base64: base64::engine::general_purpose::STANDARD.encode(bytes.as_slice()),
        }],
    })
}

fn is_3d(scene: &Scene, request: &Capture) -> Result<bool> {
    let has_3d = |top: &Gd<Node>| top.is_class("Node3D") || in_world(top).iter().any(|node| node.is_class("Node3D"));
    Ok(match (request.world, request.camera.as_deref().or(request.nodes.first().map(String::as_str))) {
        (Some(world), _) => world == Dimension::Three,
        _ if request.rect.is_some() => false,
        (None, named) => has_3d(&scene.node(named.unwrap_or("."))?),
    })
}
