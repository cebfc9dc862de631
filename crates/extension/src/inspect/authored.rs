//! What `inspect get` prints as the ops that would make it, in place of the properties that store it.

use catalog::tools::inspect::Get;
use catalog::{Result, bail};
use godot::classes::SpriteFrames;
use godot::prelude::*;
use serde_json::json;

use crate::animation::describe::{self, Holder};
use crate::scenes::Scene;
use crate::sprites::frames;
use crate::{engine, graphs, tiles};

fn sprite_frames_of(object: &Gd<Object>) -> Option<Gd<SpriteFrames>> {
    let is_sprite = object.get_class().begins_with("AnimatedSprite");
    engine::object(&if is_sprite { object.get("sprite_frames") } else { object.to_variant() })
}

/// Whether [`ops`] tells what this property holds.
pub fn covers(object: &Gd<Object>, property: &str) -> bool {
    match property {
        _ if tiles::read::covers(object, property) || graphs::read::covers(object, property) => true,
        "sprite_frames" | "animations" => sprite_frames_of(object).is_some(),
        name if name.starts_with("libraries") => object.is_class("AnimationPlayer"),
        "_data" => object.is_class("AnimationLibrary"),
        _ => object.is_class("Animation"),
    }
}

/// A line for each op. `scene` is given if `object` is a node.
pub fn ops(object: &Gd<Object>, scene: Option<&Scene>, request: &Get) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    if !request.props.is_empty() {
        return Ok(lines);
    }
    let asked = request.animation.as_deref().filter(|name| !name.is_empty());
    match Holder::of(object, scene) {
        Some(holder) => lines.extend(holder.lines(asked)?),
        None if asked.is_some() => {
            bail!(BadRequest, "\"animation\" needs an AnimationPlayer as \"node\", or a library as \"path\"")
        }
        None => {}
    }
    if let Some(scene) = scene {
        lines.extend(describe::lifetimes_of(scene, &object.clone().cast()));
    }
    lines.extend(tiles::read::ops(object, scene, request)?);
    lines.extend(graphs::read::ops(object, scene));
    if let Some(frames) = sprite_frames_of(object) {
        let mut op = json!({"op": "sprite_frames"});
        if let Some(scene) = scene {
            op["node"] = scene.path_of(&object.clone().cast()).into();
        }
        if !frames.is_built_in() {
            op["path"] = frames.get_path().to_string().into();
        }
        op["animations"] = frames::describe(&frames).into();
        lines.push(op.to_string());
    }
    Ok(lines)
}
