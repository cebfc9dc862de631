//! Meshes as their skeletons bend them.

use godot::classes::mesh::ArrayType;
use godot::classes::{MeshInstance3D, Skeleton3D};
use godot::prelude::*;

/// The corners of a skinned mesh's triangles as they are drawn, in its node's coordinates. The mesh's own faces and
/// bounds are those before skinning, which can be of quite another size.
pub fn posed_faces(node: &Gd<Node>) -> Option<Vec<Vector3>> {
    let instance = node.clone().try_cast::<MeshInstance3D>().ok()?;
    let (mesh, skin) = (instance.get_mesh()?, instance.get_skin_reference()?.get_skin()?);
    let skeleton = instance.try_get_node_as::<Skeleton3D>(&instance.get_skeleton_path())?;
    let bind = |index: i32| {
        let name = skin.get_bind_name(index).to_string();
        let bone = if name.is_empty() { skin.get_bind_bone(index) } else { skeleton.find_bone(&name) };
        (0..skeleton.get_bone_count())
            .contains(&bone)
            .then(|| skeleton.get_bone_global_pose(bone) * skin.get_bind_pose(index))
    };
    let binds = (0..skin.get_bind_count()).map(bind).collect::<Option<Vec<_>>>()?;
    let mut faces = Vec::new();
    for arrays in (0..mesh.get_surface_count()).map(|surface| mesh.surface_get_arrays(surface)) {
        let part = |kind: ArrayType| arrays.get(kind.ord() as usize).unwrap_or_default();
        let vertices = part(ArrayType::VERTEX).try_to::<PackedVector3Array>().ok()?.to_vec();
        let bones = part(ArrayType::BONES).try_to::<PackedInt32Array>().ok()?.to_vec();
        let weights = part(ArrayType::WEIGHTS).try_to::<PackedFloat32Array>().ok()?.to_vec();
        let each = bones.len().checked_div(vertices.len()).filter(|each| *each > 0)?;
        let pose = |(vertex, (bones, weights)): (&Vector3, (&[i32], &[f32]))| {
            let pulls = bones
                .iter()
                .zip(weights)
                .filter_map(|(bone, weight)| Some(*binds.get(*bone as usize)? * *vertex * *weight));
            pulls.fold(Vector3::ZERO, |sum, pull| sum + pull)
        };
        let posed: Vec<_> = vertices.iter().zip(bones.chunks(each).zip(weights.chunks(each))).map(pose).collect();
        match part(ArrayType::INDEX).try_to::<PackedInt32Array>() {
            Ok(indices) => faces.extend(indices.as_slice().iter().filter_map(|index| posed.get(*index as usize))),
            Err(_) => faces.extend(posed),
        }
    }
    Some(faces).filter(|faces| !faces.is_empty())
}
