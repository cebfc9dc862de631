//! The property that a track drives.

use catalog::ops::TrackKind as Kind;
use godot::classes::{Animation, AnimationMixer, Skeleton3D};
use godot::prelude::*;

use super::track;

/// The node that a player's track paths start from.
pub fn base_of(player: &Gd<impl Inherits<AnimationMixer>>) -> Option<Gd<Node>> {
    let player = player.clone().upcast::<AnimationMixer>();
    player.get_node_or_null(&player.get_root_node())
}

/// What follows the node in a track's path.
pub fn inside(path: &NodePath) -> String {
    if path.get_subname_count() > 0 { path.get_concatenated_subnames().to_string() } else { String::new() }
}

#[derive(Clone)]
pub struct Slot {
    pub node: Gd<Node>,
    /// Such as `position:x` or `bones/3/rotation`.
    pub property: String,
}

impl Slot {
    /// Nothing for a track that leads nowhere, or that sets no property.
    pub fn of(base: &Gd<Node>, path: &NodePath, kind: Kind) -> Option<Self> {
        let (node, inside) = (base.get_node_or_null(path)?, inside(path));
        let spatial = |of_node: &str, of_bone: &str| match inside.as_str() {
            "" => node.is_class("Node3D").then(|| of_node.to_owned()),
            bone => {
                let index = node.clone().try_cast::<Skeleton3D>().ok()?.find_bone(bone);
                (index >= 0).then(|| format!("bones/{index}/{of_bone}"))
            }
        };
        let property = match kind {
            Kind::Value | Kind::Bezier => Some(inside.clone()).filter(|inside| !inside.is_empty())?,
            Kind::Position => spatial("position", "position")?,
            Kind::Rotation => spatial("quaternion", "rotation")?,
            Kind::Scale => spatial("scale", "scale")?,
            Kind::BlendShape => Some(format!("blend_shapes/{inside}")).filter(|name| !node.get(name).is_nil())?,
            Kind::Method | Kind::Audio | Kind::Animation => return None,
        };
        Some(Self { node, property })
    }

    pub fn at(base: &Gd<Node>, animation: &Gd<Animation>, index: i32) -> Option<Self> {
        Self::of(base, &animation.track_get_path(index), track::kind_at(animation, index))
    }

    /// What a bone's position keys are multiplied by; 1 for anything else.
    fn motion_scale(&self) -> f32 {
        let is_bone = self.property.starts_with("bones/") && self.property.ends_with("/position");
        is_bone.then(|| self.node.get("motion_scale").try_to().ok()).flatten().unwrap_or(1.0)
    }

    pub fn get(&self) -> Variant {
        self.node.get_indexed(&self.property)
    }

    pub fn set(&self, value: &Variant) {
        self.node.clone().set_indexed(&self.property, value);
    }

    /// Its present value as a key of a track of `kind` would hold it.
    pub fn as_key(&self, kind: Kind) -> Variant {
        match kind {
            Kind::Position => (self.get().to::<Vector3>() / self.motion_scale()).to_variant(),
            Kind::Bezier => self.get().try_to_relaxed::<f64>().unwrap_or_default().to_variant(),
            _ => crate::values::detached(self.get()),
        }
    }

    /// What the track at `index` gives it at `time`. A discrete track gives nothing before its first key.
    pub fn sample(&self, animation: &Gd<Animation>, index: i32, time: f64) -> Option<Variant> {
        if animation.track_get_key_count(index) == 0 || !animation.track_is_enabled(index) {
            return None;
        }
        let value = match track::kind_at(animation, index) {
            Kind::Value if animation.value_track_get_update_mode(index).ord() == track::Track::DISCRETE => {
                let key = Some(animation.track_find_key(index, time)).filter(|key| *key >= 0)?;
                animation.track_get_key_value(index, key)
            }
            Kind::Value => animation.value_track_interpolate(index, time),
            Kind::Bezier => animation.bezier_track_interpolate(index, time).to_variant(),
            Kind::Position => (animation.position_track_interpolate(index, time) * self.motion_scale()).to_variant(),
            Kind::Rotation => animation.rotation_track_interpolate(index, time).to_variant(),
            Kind::Scale => animation.scale_track_interpolate(index, time).to_variant(),
            Kind::BlendShape => animation.blend_shape_track_interpolate(index, time).to_variant(),
            Kind::Method | Kind::Audio | Kind::Animation => return None,
        };
        Some(value)
    }
}
