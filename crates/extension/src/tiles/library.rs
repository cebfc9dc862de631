//! The `mesh_library` op.

use catalog::ops::{self, Solid};
use catalog::{Result, bail, count, error, list_some, suggest};
use godot::classes::rendering_server::ShadowCastingSetting;
use godot::classes::{
    ArrayMesh, BoxShape3D, CollisionShape3D, Mesh, MeshInstance3D, MeshLibrary, NavigationRegion3D, Shape3D,
    StaticBody3D,
};
use godot::prelude::*;
use serde_json::Value;

use crate::files::load;
use crate::ops::Batch;
use crate::ops::held::{self, Held, Place};
use crate::values::properties;

type Library = Gd<MeshLibrary>;

pub fn mesh_library(batch: &mut Batch, op: &ops::MeshLibrary) -> Result<()> {
    let node = held::node(batch, op.node.as_deref(), "GridMap")?;
    // A node's name cannot hold a dot.
    let is_file = |source: &&str| {
        source.contains("://") || source.rsplit('/').next().is_some_and(|name| name.len() > 2 && name.contains('.'))
    };
    let instance =
        op.source.as_deref().filter(is_file).map(load::scene).transpose()?.and_then(|scene| scene.instantiate());
    let top = match (&op.source, &instance) {
        (Some(branch), None) => {
            let scene = batch
                .scene()
                .map_err(|_| error!(BadRequest, "a branch as \"source\" needs \"node\"; or give a scene's path"))?;
            Some(scene.node(branch)?)
        }
        _ => instance.clone(),
    };
    let place = Place { node, property: "mesh_library", path: op.path.as_deref() };
    let result = place.change(
        batch,
        || Ok(MeshLibrary::new_gd()),
        |held| {
            let object = held.resource.clone().upcast::<Object>();
            let before = properties::snapshot(&object);
            let result = change(held, op, top.as_ref());
            held.assigner.journal.keep_state(&object, before);
            result.map(|()| items(&held.resource))
        },
    );
    instance.into_iter().for_each(Gd::free);
    let (name, items) = result?;
    batch.say(|| format!("{name} has {}: {}", count(items.len(), "item"), list_some(&items, 16)));
    Ok(())
}

/// `0 Wall (2x1x2, solid)` for each.
pub fn items(library: &Library) -> Vec<String> {
    let describe = |id: i32| {
        let size = library.get_item_mesh(id).map(|mesh| (library.get_item_mesh_transform(id) * mesh.get_aabb()).size);
        let size = size.map_or("no mesh".into(), |size| {
            size.to_array().map(|side| ((side * 100.0).round() / 100.0).to_string()).join("x")
        });
        let solid = if library.get_item_shapes(id).is_empty() { "" } else { ", solid" };
        format!("{id} {} ({size}{solid})", library.get_item_name(id))
    };
    library.get_item_list().to_vec().into_iter().map(describe).collect()
}

fn item_named(library: &mut Library, name: &str) -> i32 {
    if library.find_item_by_name(name) < 0 {
        let id = library.get_last_unused_item_id();
        library.create_item(id);
        library.set_item_name(id, name);
    }
    library.find_item_by_name(name)
}

fn change(held: &mut Held<MeshLibrary>, op: &ops::MeshLibrary, top: Option<&Gd<Node>>) -> Result<()> {
    let (mut library, mut made) = (held.resource.clone(), Vec::new());
    for instance in top.map(meshes).unwrap_or_default() {
        let id = item_named(&mut library, &instance.get_name().to_string());
        if made.contains(&id) {
            bail!(Exists, "two meshes are named {}, and each item needs a name of its own", instance.get_name());
        }
        take(&mut library, id, &instance, op.keep_transforms);
        made.push(id);
    }
    if let (Some(source), true) = (&op.source, made.is_empty()) {
        bail!(NotFound, "{source} has no MeshInstance3D with a mesh");
    }
    for (name, json) in op.items.iter() {
        match (json, library.find_item_by_name(name)) {
            (Value::Null, ..0) => {
                let names =
                    library.get_item_list().to_vec().into_iter().map(|id| library.get_item_name(id).to_string());
                bail!(NotFound, "no item \"{name}\"{}", suggest(name, names));
            }
            (Value::Null, id) => library.remove_item(id),
            (Value::Object(spec), _) => {
                let id = item_named(&mut library, name);
                // The snapshot covers these, and an item that undo has yet to restore must not be set.
                let props = spec
                    .iter()
                    .map(|(key, json)| (format!("item/{id}/{key}"), json.clone()))
                    .collect::<serde_json::Map<_, _>>();
                crate::ops::assign::fill_new(&library.clone().upcast(), None, props.iter())
                    .map_err(|error| error.at(name))?;
                made.push(id);
            }
            _ => {
                bail!(BadRequest, "item \"{name}\" is null or an object such as {{\"mesh\": {{\"new\": \"BoxMesh\"}}}}")
            }
        }
    }
    let all = library.get_item_list().to_vec();
    for id in all.into_iter().filter(|id| made.is_empty() || made.contains(id)) {
        if let (Some(solid), Some(mesh), true) =
            (op.collision, library.get_item_mesh(id), library.get_item_shapes(id).is_empty())
        {
            let (shape, offset) =
                fit(&mesh, solid).ok_or_else(|| error!(BadRequest, "{} has no faces", library.get_item_name(id)))?;
            let place = library.get_item_mesh_transform(id).translated_local(offset);
            library.set_item_shapes(id, &varray![&shape, place]);
        }
    }
    Ok(())
}

/// The shape, and where its middle is.
fn fit(mesh: &Gd<Mesh>, solid: Solid) -> Option<(Gd<Shape3D>, Vector3)> {
    Some(match solid {
        Solid::Convex => (mesh.create_convex_shape()?.upcast(), Vector3::ZERO),
        Solid::Trimesh => (mesh.create_trimesh_shape()?.upcast(), Vector3::ZERO),
        Solid::Box => {
            let mut shape = BoxShape3D::new_gd();
            shape.set_size(mesh.get_aabb().size);
            (shape.upcast(), mesh.get_aabb().center())
        }
    })
}

fn children<T: Inherits<Node>>(node: &Gd<impl Inherits<Node>>) -> Vec<Gd<T>> {
    node.upcast_ref::<Node>().get_children().iter_shared().filter_map(|child| child.try_cast().ok()).collect()
}

/// The topmost meshes of a branch.
fn meshes(node: &Gd<Node>) -> Vec<Gd<MeshInstance3D>> {
    match node.clone().try_cast::<MeshInstance3D>() {
        Ok(instance) if instance.get_mesh().is_some() => vec![instance],
        _ => children(node).iter().flat_map(meshes).collect(),
    }
}

/// A copy, if it is stored inside a scene: the library must not refer into that.
fn own<T: Inherits<Resource>>(resource: Gd<T>) -> Gd<T> {
    let resource = resource.upcast::<Resource>();
    if resource.is_built_in() { resource.duplicate_resource_ex().deep_internal().done() } else { resource }.cast()
}

fn take(library: &mut Library, id: i32, instance: &Gd<MeshInstance3D>, keep_transform: bool) {
    let Some(mesh) = instance.get_mesh() else { return };
    let mut mesh = mesh.duplicate_resource();
    for surface in 0..mesh.get_surface_count() {
        let Some(material) = instance.get_active_material(surface).map(own) else { continue };
        match mesh.clone().try_cast::<ArrayMesh>() {
            Ok(mut mesh) => mesh.surface_set_material(surface, &material),
            Err(_) => mesh.set("material", &material.to_variant()),
        }
    }
    let place = if keep_transform { instance.get_transform() } else { Transform3D::IDENTITY };
    library.set_item_mesh(id, &mesh);
    library.set_item_mesh_transform(id, place);
    library.set_item_mesh_cast_shadow(id, ShadowCastingSetting::from_ord(instance.get_cast_shadows_setting().ord()));
    let mut shapes = VarArray::new();
    for body in children::<StaticBody3D>(instance) {
        for holder in children::<CollisionShape3D>(&body).into_iter().filter(|holder| !holder.is_disabled()) {
            let at = place * body.get_transform() * holder.get_transform();
            shapes.extend(holder.get_shape().into_iter().flat_map(|shape| [own(shape).to_variant(), at.to_variant()]));
        }
    }
    library.set_item_shapes(id, &shapes);
    if let Some(region) = children::<NavigationRegion3D>(instance).first() {
        library.set_item_navigation_mesh(id, region.get_navigation_mesh().map(own).as_ref());
        library.set_item_navigation_mesh_transform(id, place * region.get_transform());
        library.set_item_navigation_layers(id, region.get_navigation_layers());
    }
}
