//! The game's camera following the editor's.

use godot::classes::camera_3d::ProjectionType;

use super::running::Game;
use super::wire::{Order, Viewpoint};
use crate::engine::editor;
use crate::session::state;

#[derive(Default)]
struct Following {
    view: String,
    sent: Option<Viewpoint>,
}

pub fn choose(view: String) {
    state(|following: &mut Following| *following = Following { view, sent: None });
    super::running().inspect(|game| follow(game));
}

pub fn follow(game: &Game) {
    let viewpoint = match state(|following: &mut Following| following.view.clone()).as_str() {
        "2d" => flat(),
        "3d" => spatial(),
        _ => None,
    };
    let Some(viewpoint) = viewpoint else { return };
    if state(|following: &mut Following| following.sent.replace(viewpoint.clone())).as_ref() != Some(&viewpoint) {
        game.send(Order::Look(viewpoint));
    }
}

fn flat() -> Option<Viewpoint> {
    let viewport = editor().get_editor_viewport_2d()?;
    let transform = viewport.get_global_canvas_transform();
    let centre = transform.affine_inverse() * (viewport.get_size().to_vector2() / 2.0);
    Some(Viewpoint::Flat { centre: centre.to_array(), zoom: transform.scale().x })
}

fn spatial() -> Option<Viewpoint> {
    let camera = editor().get_editor_viewport_3d()?.get_camera_3d()?;
    Some(Viewpoint::Spatial {
        origin: camera.get_global_position().to_array(),
        rotation: camera.get_global_rotation().to_array(),
        fov: camera.get_fov(),
        size: (camera.get_projection() == ProjectionType::ORTHOGONAL).then(|| camera.get_size()),
        near: camera.get_near(),
        far: camera.get_far(),
    })
}
