//! A model or a 3D scene from all sides, in a world of its own.

use catalog::tools::view::Asset;
use catalog::{Reply, Result, bail, error};
use godot::classes::environment::{AmbientSource, BgMode};
use godot::classes::packed_scene::GenEditState;
use godot::classes::{Camera3D, DirectionalLight3D, Environment, Mesh, MeshInstance3D, Resource, SphereMesh};
use godot::prelude::*;

use super::{Stage, marks, reply, spatial};
use crate::engine;
use crate::files::load;
use crate::scenes::tabs;
use crate::serve::tasks;

/// Each view with the camera's yaw and pitch in degrees. Godot's models face +Z.
const VIEWS: [(&str, f32, f32); 6] = [
    ("front (from +Z)", 0.0, -10.0),
    ("from +X +Z", 45.0, -30.0),
    ("from +X", 90.0, -10.0),
    ("back (from -Z)", 180.0, -10.0),
    ("from -X", 270.0, -10.0),
    ("top (-Z is up)", 0.0, -90.0),
];
const FIELD_OF_VIEW: f32 = 30.0;

/// A node outside the tree.
pub struct Subject(Gd<Node>);

impl Drop for Subject {
    fn drop(&mut self) {
        if self.0.is_instance_valid() {
            self.0.clone().free();
        }
    }
}

impl Subject {
    /// Nothing for a scene without 3D nodes.
    pub fn of(resource: &Gd<Resource>) -> Result<Option<Self>> {
        if resource.is_class("PackedScene") {
            let scene =
                Self(tabs::instantiate(&load::scene(&resource.get_path().to_string())?, GenEditState::DISABLED)?);
            return Ok(engine::branch(&scene.0).iter().any(|node| node.is_class("Node3D")).then_some(scene));
        }
        let is_material = resource.is_class("Material");
        let Some(mesh) =
            resource.clone().try_cast::<Mesh>().ok().or_else(|| is_material.then(|| SphereMesh::new_gd().upcast()))
        else {
            bail!(
                BadRequest,
                "{} is a {}; asset shows textures, SpriteFrames, TileSets, meshes, materials, models and scenes",
                resource.get_path(),
                resource.get_class()
            )
        };
        let mut instance = MeshInstance3D::new_alloc();
        instance.set_mesh(&mesh);
        instance.set_material_override(resource.clone().try_cast::<godot::classes::Material>().ok().as_ref());
        Ok(Some(Self(instance.upcast())))
    }
}

pub async fn show(subject: Subject, request: &Asset) -> Result<Reply> {
    super::require_display()?;
    let side = request.size.map_or(1000, |[width, height]| width.max(height));
    let cell = schematic::sheet_cell(VIEWS.len(), [512; 2], side).map(|side| side.max(16) as i32);
    let mut stage = Stage::new(Vector2i::from_array(cell))?;
    stage.0.set_use_own_world_3d(true);
    stage.0.set_canvas_cull_mask(0);
    stage.0.add_child(&subject.0);

    let mut environment = Environment::new_gd();
    environment.set_background(BgMode::COLOR);
    environment.set_bg_color(Color::from_rgb(0.3, 0.32, 0.36));
    environment.set_ambient_source(AmbientSource::COLOR);
    environment.set_ambient_light_color(Color::from_rgb(0.55, 0.55, 0.55));
    let (mut camera, mut light) = (Camera3D::new_alloc(), DirectionalLight3D::new_alloc());
    light.set_rotation_degrees(Vector3::new(-25.0, -30.0, 0.0));
    light.set_param(godot::classes::light_3d::Param::ENERGY, 0.7);
    camera.add_child(&light);
    camera.set_environment(&environment);
    camera.set_fov(FIELD_OF_VIEW);
    camera.set_cull_mask(spatial::GAME_LAYERS);
    stage.0.add_child(&camera);
    camera.make_current();
    // CSG and skeletons settle at the end of the frame.
    tasks::next_frame().await;

    let bounds = spatial::bounds(&super::in_world(&subject.0));
    let bounds = bounds.ok_or_else(|| error!(BadRequest, "nothing in {} is visible", request.path))?;
    let distance = (bounds.size.length() / 2.0).max(0.001) / (FIELD_OF_VIEW / 2.0).to_radians().sin();
    camera.set_near(distance / 4.0);
    camera.set_far(distance * 2.0);
    let mut pictures = Vec::new();
    for (caption, yaw, pitch) in VIEWS {
        let basis = Basis::from_euler(EulerOrder::YXZ, Vector3::new(pitch.to_radians(), yaw.to_radians(), 0.0));
        camera.set_transform(Transform3D::new(basis, bounds.center() + basis.col_c() * distance));
        camera.force_update_transform();
        light.force_update_transform();
        pictures.push((caption.to_owned(), marks::to_picture(&stage.draw()?)?));
    }
    let [size, low, high] = [bounds.size, bounds.position, bounds.end()].map(spatial::rounded);
    let text = format!("{} from {} sides: size {size}, from {low} to {high}", request.path, VIEWS.len());
    Ok(reply(text, &marks::to_image(&schematic::contact_sheet(&pictures, side))?, request.format))
}
