//! Animations as the ops that would make them.

use catalog::ops::TrackKind;
use catalog::value::{Compound, write_number};
use catalog::{Result, count};
use godot::classes::animation::LoopMode;
use godot::classes::{Animation, AnimationLibrary, AnimationPlayer};
use godot::prelude::*;
use serde_json::{Value, json};

use super::keys::Target;
use super::timeline::{self, RESET};
use super::track::{KINDS, Track};
use super::{lifetimes, markers, slot};
use crate::scenes::Scene;
use crate::values::Writer;
use crate::values::kind::Kind;

/// Animations with more keys than this, together, are only listed unless one is asked for.
const MOST_KEYS_UNASKED: i32 = 120;

fn key_count(animation: &Gd<Animation>) -> i32 {
    (0..animation.get_track_count()).map(|index| animation.track_get_key_count(index)).sum()
}

/// `1.5 s, loops, 2 tracks, 9 keys`
pub fn summary(animation: &Gd<Animation>) -> String {
    let looping = if animation.get_loop_mode() == LoopMode::NONE { "" } else { ", loops" };
    let markers = Some(animation.get_marker_names().len()).filter(|amount| *amount > 0);
    format!(
        "{} s{looping}, {}, {}{}",
        animation.get_length(),
        count(animation.get_track_count() as usize, "track"),
        count(key_count(animation) as usize, "key"),
        markers.map(|amount| format!(", {}", count(amount, "marker"))).unwrap_or_default()
    )
}

fn track(scene: Option<&Scene>, base: Option<&Gd<Node>>, track: &Track) -> Value {
    let target = Target::new(scene, base, track).unwrap_or_else(|_| Target::unchecked(scene, track));
    let named = |names: &[&str], index: i32| Value::from(names.get(index as usize).copied());
    let unusual = [
        ("type", KINDS[track.kind as usize].2.into(), track.kind != TrackKind::Value),
        (
            "interpolation",
            named(&["nearest", "linear", "cubic", "linear_angle", "cubic_angle"], track.interpolation),
            track.interpolation != 1,
        ),
        (
            "update",
            named(&["continuous", "discrete", "capture"], track.update),
            track.update != target.default_update(track.keys.first()),
        ),
        ("enabled", false.into(), !track.enabled),
        ("loop_wrap", false.into(), !track.loop_wrap),
        ("use_blend", false.into(), !track.use_blend),
    ];
    let mut json = json!({"path": track.path.to_string()});
    unusual.into_iter().filter(|(.., is_unusual)| *is_unusual).for_each(|(name, value, _)| json[name] = value);
    json["keys"] = track.keys.iter().map(|key| target.write(key)).collect();
    json
}

/// What holds some animations.
pub struct Holder<'a> {
    scene: Option<&'a Scene>,
    player: Option<Gd<AnimationPlayer>>,
    /// The start of each op.
    head: Value,
    animations: Vec<(String, Gd<Animation>)>,
}

impl<'a> Holder<'a> {
    /// A player, a library or an animation.
    pub fn of(object: &Gd<Object>, scene: Option<&'a Scene>) -> Option<Self> {
        if let Ok(player) = object.clone().try_cast::<AnimationPlayer>() {
            let names = player.get_animation_list().to_vec().into_iter().map(String::from);
            let animations = names.filter_map(|name| Some((name.clone(), player.get_animation(&name)?))).collect();
            let head = json!({"op": "animate", "player": scene?.path_of(&player.clone().upcast())});
            return Some(Self { scene, player: Some(player), head, animations });
        }
        let animations = match object.clone().try_cast::<AnimationLibrary>() {
            Ok(library) => {
                let names = library.get_animation_list();
                names.iter_shared().filter_map(|name| Some((name.to_string(), library.get_animation(&name)?))).collect()
            }
            Err(object) => {
                let animation = object.try_cast::<Animation>().ok()?;
                vec![(animation.get_path().get_file().get_basename().into(), animation)]
            }
        };
        Some(Self {
            scene,
            player: None,
            head: json!({"op": "animate", "path": object.get("resource_path").to_string()}),
            animations,
        })
    }

    /// One line for each op. RESET is only listed unless it is `asked` for.
    pub fn lines(&self, asked: Option<&str>) -> Result<Vec<String>> {
        let known: Vec<_> = self.animations.iter().map(|(name, _)| name.clone()).collect();
        let asked = asked.map(|name| timeline::choose(Some(name), &known)).transpose()?;
        let is_short = self.animations.iter().filter(|it| it.0 != RESET).map(|it| key_count(&it.1)).sum::<i32>()
            <= MOST_KEYS_UNASKED;
        let mut lines = if asked.is_none() { self.library_files() } else { Vec::new() };
        for (name, animation) in
            self.animations.iter().filter(|(name, _)| asked.as_ref().is_none_or(|asked| asked == name))
        {
            match asked.is_some() || (is_short && name != RESET) {
                true => lines.extend(self.ops(name, animation)),
                false => lines.push(format!("{name}: {}", summary(animation))),
            }
        }
        lines.extend(
            (asked.is_none() && !is_short).then(|| "\"animation\" with a name gives its tracks and keys.".into()),
        );
        Ok(lines)
    }

    fn library_files(&self) -> Vec<String> {
        let Some(player) = &self.player else { return Vec::new() };
        let op = |name: StringName| {
            let (library, mut op) =
                (player.get_animation_library(&name).filter(|it| !it.is_built_in())?, self.head.clone());
            (op["animation"], op["path"]) = (format!("{name}/").into(), library.get_path().to_string().into());
            Some(op.to_string())
        };
        player.get_animation_library_list().iter_shared().filter_map(op).collect()
    }

    fn ops(&self, name: &str, animation: &Gd<Animation>) -> Vec<String> {
        let base = self.player.as_ref().and_then(slot::base_of);
        let mut op = self.head.clone();
        (op["animation"], op["length"]) = (name.into(), write_number(animation.get_length().into()));
        match animation.get_loop_mode() {
            LoopMode::LINEAR => op["loop"] = true.into(),
            LoopMode::PINGPONG => op["loop"] = "pingpong".into(),
            _ => {}
        }
        if (animation.get_step() - 1.0 / 30.0).abs() > 1e-5 {
            op["step"] = write_number(animation.get_step().into());
        }
        for markers::Marker { name, time, color } in markers::all(animation) {
            let written = Writer::default().write(&color.to_variant(), &Kind::Compound(Compound::Color));
            op["markers"][name] = if color == Color::WHITE {
                write_number(time)
            } else {
                json!({"time": write_number(time), "color": written})
            };
        }
        let mut objects = base.as_ref().map(|base| lifetimes::objects(base, animation)).unwrap_or_default();
        objects.retain(|object| object.spans.len() == 1);
        let placed: std::collections::HashSet<_> = objects.iter().map(|object| object.node.instance_id()).collect();
        let is_lifetime = |track: &Track| {
            let switched = base.as_ref().filter(|base| lifetimes::off_value(base, track).is_some());
            switched
                .and_then(|base| base.get_node_or_null(&track.path))
                .is_some_and(|node| placed.contains(&node.instance_id()))
        };
        let (mut tracks, mut lines) = (Vec::new(), Vec::new());
        for read in (0..animation.get_track_count()).map(|index| Track::at(animation, index)) {
            match read {
                Ok(own) if is_lifetime(&own) && name != RESET => {}
                Ok(own) => tracks.push(track(self.scene, base.as_ref(), &own)),
                Err(error) => lines.push(error.message),
            }
        }
        op["tracks"] = tracks.into();
        let placing = self
            .scene
            .filter(|_| name != RESET)
            .into_iter()
            .flat_map(|scene| objects.iter().map(|it| placed_on(it.describe(scene), &op)));
        [op.to_string()].into_iter().chain(placing).chain(lines).collect()
    }
}

fn placed_on(mut lifetime: Value, timeline: &Value) -> String {
    ["player", "animation"].iter().for_each(|name| lifetime[name] = timeline[name].clone());
    lifetime.to_string()
}

/// The `lifetime` ops that place `node`.
pub fn lifetimes_of(scene: &Scene, node: &Gd<Node>) -> Vec<String> {
    let mut lines = Vec::new();
    for player in lifetimes::is_object(node).then(|| timeline::players(scene)).into_iter().flatten() {
        for name in timeline::names(&player) {
            let Some((base, animation)) = slot::base_of(&player).zip(player.get_animation(&name)) else { continue };
            let timeline = json!({"player": scene.path_of(&player.clone().upcast()), "animation": name});
            let own = lifetimes::objects(&base, &animation).into_iter().filter(|object| object.node == *node);
            lines.extend(own.map(|object| placed_on(object.describe(scene), &timeline)));
        }
    }
    lines
}
