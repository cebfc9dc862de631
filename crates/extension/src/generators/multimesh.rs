//! Many copies of one mesh in one node.

use catalog::ops::Generate;
use catalog::value::Compound;
use catalog::{Result, bail, count};
use godot::classes::multi_mesh::TransformFormat;
use godot::classes::{Mesh, MultiMesh};
use godot::prelude::*;

use super::expressions::Expressions;
use super::places::Item;
use crate::engine;
use crate::files::load;
use crate::ops::batch::Batch;
use crate::ops::build;
use crate::values::Reader;
use crate::values::kind::Kind;

/// Returns the words for the reply.
pub fn make(batch: &mut Batch, op: &Generate, items: &[Item], mut each: Expressions) -> Result<String> {
    let (scene, is_3d) = (batch.scene()?, items[0].is_3d);
    if let Some(other) =
        op.each.keys().find(|name| !["position", "rotation", "scale", "color"].contains(&name.as_str()))
    {
        bail!(BadRequest, "a MultiMesh's items have position, rotation, scale and color, and no \"{other}\"");
    }
    let reader = Reader { scene: Some(&scene), holder: None };
    let mesh = reader
        .read(&op.mesh.clone().unwrap_or_default(), &Kind::Resource(vec!["Mesh".into()]), &Variant::nil())
        .map_err(|error| error.at("mesh"))?;
    let has_colors = op.each.contains_key("color");
    let mut buffer: Vec<f32> = Vec::new();
    for item in items {
        let values = each.evaluate(item)?;
        let value = |name: &str, kind: Kind, usual: Variant| match values.iter().find(|(known, _)| known == name) {
            // A plain number scales evenly.
            Some((_, value)) if name == "scale" && value.try_to_relaxed::<f32>().is_ok() => {
                Ok(usual.evaluate(value, VariantOperator::MULTIPLY).unwrap_or(usual))
            }
            Some((_, value)) => {
                reader.read(&super::json(value), &kind, &usual).map_err(|error| error.at(format!("each.{name}")))
            }
            None => Ok(usual),
        };
        if is_3d {
            let vector = |name, usual: Variant| {
                value(name, Kind::Compound(Compound::Vector3), usual).map(|it| it.to::<Vector3>())
            };
            let rotation = vector("rotation", if op.face { item.rotation() } else { Vector3::ZERO.to_variant() })?;
            let basis = Basis::from_euler(EulerOrder::YXZ, rotation)
                * Basis::from_scale(vector("scale", Vector3::ONE.to_variant())?);
            let origin = vector("position", item.position())?.to_array();
            buffer.extend(basis.rows.iter().zip(origin).flat_map(|(row, offset)| [row.x, row.y, row.z, offset]));
        } else {
            let vector = |name, usual: Variant| {
                value(name, Kind::Compound(Compound::Vector2), usual).map(|it| it.to::<Vector2>())
            };
            let rotation =
                value("rotation", Kind::Float, if op.face { item.rotation() } else { 0.0.to_variant() })?.to();
            let Transform2D { a, b, origin } = Transform2D::from_angle_scale_skew_origin(
                rotation,
                vector("scale", Vector2::ONE.to_variant())?,
                0.0,
                vector("position", item.position())?,
            );
            buffer.extend([a.x, b.x, 0.0, origin.x, a.y, b.y, 0.0, origin.y]);
        }
        if has_colors {
            let color: Color = value("color", Kind::Compound(Compound::Color), Variant::nil())?.to();
            buffer.extend([color.r, color.g, color.b, color.a]);
        }
    }

    let mut multimesh = MultiMesh::new_gd();
    multimesh.set_transform_format(if is_3d { TransformFormat::TRANSFORM_3D } else { TransformFormat::TRANSFORM_2D });
    multimesh.set_use_colors(has_colors);
    multimesh.set_instance_count(items.len() as i32);
    multimesh.set_mesh(engine::object::<Mesh>(&mesh).as_ref());
    multimesh.set_buffer(&buffer.into());
    let mut props = op.props.clone();
    props.0.insert("multimesh".into(), load::lend(&multimesh.clone().upcast()));
    let class = if is_3d { "MultiMeshInstance3D" } else { "MultiMeshInstance2D" };
    let node = build::add_quietly(batch, &super::plain(op.parent.clone(), op.name.clone(), class, props))?;
    if has_colors && is_3d {
        batch.warn("the colours show only on a material with vertex_color_use_as_albedo".into());
    }
    Ok(format!("{} with {}", build::describe(&scene, &node), count(items.len(), "item")))
}
