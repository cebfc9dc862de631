//! Bullets: generated items that fly on a timeline.

use catalog::Result;
use catalog::ops::{Flight, Op};
use godot::classes::node::ProcessMode;
use godot::prelude::*;
use serde_json::json;

use super::places::Item;
use crate::ops::{self, batch::Batch};

/// Keys each of `nodes` to appear, fly along its item's angle and go. Between those times it does not collide.
pub fn key(batch: &mut Batch, fly: &Flight, nodes: &[Gd<Node>], items: &[Item]) -> Result<()> {
    if !(fly.duration > 0.0 && fly.start >= 0.0 && fly.interval >= 0.0 && fly.wave_interval.is_none_or(|it| it >= 0.0))
    {
        catalog::bail!(BadRequest, "\"fly\" needs a positive \"duration\", and no negative time");
    }
    let scene = batch.scene()?;
    let per_wave = items.iter().filter(|item| item.wave == 0).count() as u32;
    let wave_interval = fly.wave_interval.unwrap_or(1.0);
    let mut tracks = Vec::new();
    for (node, item) in nodes.iter().zip(items) {
        let start = fly.start + wave_interval * f64::from(item.wave) + fly.interval * f64::from(item.index % per_wave);
        let end = start + fly.duration;
        let from = node.get("position");
        let way =
            item.direction().evaluate(&(f64::from(fly.speed) * fly.duration).to_variant(), VariantOperator::MULTIPLY);
        let to = way.and_then(|way| from.evaluate(&way, VariantOperator::ADD)).unwrap_or_default();
        let path = scene.path_of(node);
        tracks.push(
            json!({"path": format!("{path}:position"), "keys": [[start, super::json(&from)], [end, super::json(&to)]]}),
        );
        for (name, gone) in [("visible", false.to_variant()), ("process_mode", ProcessMode::DISABLED.to_variant())] {
            let (live, waiting) = (super::json(&node.get(name)), super::json(&gone));
            let before = (start > 0.0).then(|| json!([0, waiting]));
            let keys: Vec<_> = before.into_iter().chain([json!([start, live]), json!([end, waiting])]).collect();
            tracks.push(json!({"path": format!("{path}:{name}"), "update": "discrete", "keys": keys}));
            batch.journal.set(&node.clone().upcast(), &name.into(), &gone);
        }
    }
    let animation = fly.animation.as_deref().unwrap_or("bullets");
    ops::apply(
        batch,
        &Op::from_json(&json!({"op": "animate", "player": fly.player, "animation": animation, "tracks": tracks}))?,
    )
}
