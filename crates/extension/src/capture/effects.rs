//! What moves by itself, brought to a given age: particles and animated sprites.

use godot::classes::SpriteFrames;
use godot::prelude::*;

use crate::animation::pose::Switch;
use crate::engine;

pub fn is_emitter(node: &Gd<Node>) -> bool {
    ["GPUParticles2D", "GPUParticles3D", "CPUParticles2D", "CPUParticles3D"].iter().any(|class| node.is_class(*class))
}

pub fn sprite_frames(node: &Gd<Node>) -> Option<Gd<SpriteFrames>> {
    node.get_class().begins_with("AnimatedSprite").then(|| engine::object(&node.get("sprite_frames")))?
}

/// The discrete tracks that decide since when something has run.
pub const WATCHED: [&str; 4] = ["process_mode", "emitting", "frame", "animation"];

/// How long `node` has run after `seconds`, which is less if a timeline has enabled it since.
pub fn age(node: &Gd<Node>, seconds: f64, switches: &[Switch]) -> f64 {
    let above = switches
        .iter()
        .filter(|it| it.property == "process_mode" && (it.node == *node || it.node.is_ancestor_of(node)));
    above.filter_map(|switch| switch.history.last()).map(|(since, _)| *since).fold(seconds, f64::min)
}

/// Shows the frame that `name` has reached, unless a timeline sets the frame.
pub fn play_sprite(sprite: &Gd<Node>, name: &str, seconds: f64, switches: &[Switch]) {
    let keyed = |property: &str| switches.iter().find(|it| it.node == *sprite && it.property == property);
    let Some(frames) = sprite_frames(sprite).filter(|_| keyed("frame").is_none()) else { return };
    let (name, age) = match keyed("animation").and_then(|switch| switch.history.last()) {
        Some((since, name)) => (name.to_string(), *since),
        None => (name.into(), age(sprite, seconds, switches)),
    };
    let amount = if frames.has_animation(&name) { frames.get_frame_count(&name) } else { return };
    let durations: Vec<_> = (0..amount).map(|index| f64::from(frames.get_frame_duration(&name, index))).collect();
    let mut left = age * frames.get_animation_speed(&name) * sprite.get("speed_scale").to::<f64>().abs() + 1e-4;
    if frames.get_animation_loop(&name) {
        left %= durations.iter().sum::<f64>();
    }
    let is_over = |duration: &&f64| {
        left -= **duration;
        left >= 0.0
    };
    let frame = (durations.iter().take_while(is_over).count() as i32).min(amount - 1);
    sprite.clone().set("animation", &name.to_variant());
    sprite.clone().set("frame", &frame.to_variant());
}

/// Starts `emitter` anew and freezes it at its age. If a timeline has switched it off since, it is frozen at that
/// moment, and the result is the time that [`wind_down`] must still simulate.
pub fn simulate(emitter: &Gd<Node>, seconds: f64, switches: &[Switch]) -> Option<f64> {
    let number = |name: &str| emitter.get(name).to::<f64>();
    let (mut on, mut off) = (Some(age(emitter, seconds, switches)), None);
    if let Some(switch) = switches.iter().find(|it| it.node == *emitter && it.property == "emitting") {
        on = None;
        for (since, value) in &switch.history {
            match (value.booleanize(), on, off) {
                (true, Some(_), None) if !emitter.get("one_shot").booleanize() => {}
                (true, ..) => (on, off) = (Some(*since), None),
                (false, Some(_), None) => off = Some(*since),
                (false, ..) => {}
            }
        }
    }
    let (speed, lifetime) = (number("speed_scale"), number("lifetime"));
    let mut running = (on.unwrap_or_default() - off.unwrap_or_default()) * speed;
    // Older cycles have left no trace, and a song's minutes would take long to simulate.
    if running > 2.2 * lifetime {
        running =
            if emitter.get("one_shot").booleanize() { 2.2 * lifetime } else { 2.0 * lifetime + running % lifetime };
    }
    let mut emitter = emitter.clone();
    emitter.set("speed_scale", &0.0.to_variant());
    if on.is_none() {
        emitter.set("preprocess", &0.0.to_variant());
    }
    emitter.call("request_particles_process", vslice![running]);
    emitter.call("restart", vslice![true]);
    match on {
        Some(_) => off.map(|since| (since * speed).min(1.2 * lifetime)),
        // A restart alone leaves the last picture's particles in the renderer's buffer.
        None => Some(1.2 * lifetime),
    }
}

pub fn wind_down(emitter: &Gd<Node>, seconds: f64) {
    emitter.clone().set("emitting", &false.to_variant());
    emitter.clone().call("request_particles_process", vslice![seconds]);
}

/// Around the particles that a 3D emitter now has, in the world. A 2D one is framed by its visibility rect, since the
/// Compatibility renderer fails to read its particles back.
pub fn extent(emitter: &Gd<Node>) -> Option<Aabb> {
    let mut spatial = emitter.clone().try_cast::<Node3D>().ok()?;
    let bounds = spatial.get_global_transform() * spatial.call("capture_aabb", &[]).to::<Aabb>();
    // Particles that are not alive are parked at infinity.
    (bounds.is_finite() && bounds.size.length() < 1e5).then_some(bounds)
}
