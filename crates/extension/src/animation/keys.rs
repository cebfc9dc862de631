//! Keys from and to JSON, by what their track drives.

use catalog::ops::{self, TrackKind};
use catalog::value::{Compound, brief, write_number};
use catalog::{Result, Time, bail, error, suggest};
use godot::classes::AnimationPlayer;
use godot::prelude::*;
use serde_json::{Value, json};

use super::easing::{self, Ease};
use super::slot::{self, Slot};
use super::timeline::{self, Timeline};
use super::track::{Key, Track};
use crate::engine::{classes, field};
use crate::scenes::Scene;
use crate::sprites::pixels;
use crate::values::kind::Kind;
use crate::values::{Reader, Writer, nested};

/// What a track's values are. Without a node, as in a file, they have no declared type.
pub struct Target<'a> {
    scene: Option<&'a Scene>,
    node: Option<Gd<Object>>,
    track: TrackKind,
    property: String,
    pub kind: Kind,
    /// A value of the right type.
    like: Variant,
}

impl<'a> Target<'a> {
    pub fn unchecked(scene: Option<&'a Scene>, track: &Track) -> Self {
        let kind = match track.kind {
            TrackKind::Position | TrackKind::Scale => Kind::Compound(Compound::Vector3),
            TrackKind::Rotation => Kind::Compound(Compound::Quaternion),
            TrackKind::Bezier | TrackKind::BlendShape => Kind::Float,
            TrackKind::Animation => Kind::Text(VariantType::STRING),
            TrackKind::Audio => Kind::Resource(vec!["AudioStream".into()]),
            TrackKind::Value | TrackKind::Method => Kind::Any,
        };
        let like = track.keys.first().map(|key| key.value.clone()).unwrap_or_default();
        Self { scene, node: None, track: track.kind, property: slot::inside(&track.path), kind, like }
    }

    /// Fails if `track` cannot drive what it leads to from `base`.
    pub fn new(scene: Option<&'a Scene>, base: Option<&Gd<Node>>, track: &Track) -> Result<Self> {
        let mut target = Self::unchecked(scene, track);
        // The editor plays these tracks too, so one could run a script that nobody has agreed to.
        if let Some(name) = target
            .property
            .split(':')
            .find(|name| ["script", "source_code", "script/source", "owner", "name", "resource_path"].contains(name))
            && matches!(track.kind, TrackKind::Value | TrackKind::Bezier)
        {
            bail!(Forbidden, "\"{name}\" cannot be animated");
        }
        let Some((base, node)) = base.and_then(|base| Some((base, base.get_node_or_null(&track.path)?))) else {
            return Ok(target);
        };
        let (object, label) = (node.clone().upcast::<Object>(), node.get_name().to_string());
        let needs = match track.kind {
            TrackKind::Value | TrackKind::Bezier if target.property.is_empty() => {
                Some("a property, as in \"Node:position\"")
            }
            TrackKind::Value => {
                (target.like, target.kind) = nested::get(&object, &label, &target.property)?;
                None
            }
            TrackKind::Bezier => {
                let is_number = matches!(nested::get(&object, &label, &target.property)?.1, Kind::Float | Kind::Int);
                (!is_number).then_some("a single number, as in \"Node:position:x\"")
            }
            TrackKind::Method | TrackKind::Audio | TrackKind::Animation if !target.property.is_empty() => {
                Some("a path without a property")
            }
            TrackKind::Method => None,
            TrackKind::Audio => (!node.get_class().begins_with("AudioStreamPlayer")).then_some("an AudioStreamPlayer"),
            TrackKind::Animation => (!node.is_class("AnimationPlayer")).then_some("an AnimationPlayer"),
            TrackKind::BlendShape => Slot::of(base, &track.path, track.kind)
                .is_none()
                .then_some("\"Mesh:name\" of a blend shape that it has"),
            _ => Slot::of(base, &track.path, track.kind)
                .is_none()
                .then_some("a Node3D, or \"Skeleton:bone\" with a bone that it has"),
        };
        if let Some(needs) = needs {
            bail!(
                BadRequest,
                "a {} track needs {needs}; {label} is a {}",
                super::track::KINDS[track.kind as usize].2,
                node.get_class()
            );
        }
        target.node = Some(object);
        Ok(target)
    }

    /// The update mode of a new track: discrete unless its values can blend.
    pub fn default_update(&self, first: Option<&Key>) -> i32 {
        let kind = if self.kind == Kind::Any {
            first.map(|key| Kind::of_type(key.value.get_type()))
        } else {
            Some(self.kind.clone())
        };
        let is_index = ["frame", "frame_coords", "z_index"].contains(&self.property.as_str());
        let blends = matches!(kind, Some(Kind::Float | Kind::Int | Kind::Compound(_))) && !is_index;
        if blends || self.track != TrackKind::Value { 0 } else { Track::DISCRETE }
    }

    fn typed(&self, json: &Value, kind: &Kind) -> Result<Variant> {
        Reader { scene: self.scene, holder: self.node.as_ref() }.read(json, kind, &self.like)
    }

    fn value(&self, json: &Value) -> Result<Variant> {
        let only = |names: &[&str]| match json
            .as_object()
            .and_then(|map| map.keys().find(|key| !names.contains(&key.as_str())))
        {
            Some(key) => Err(error!(BadRequest, "no \"{key}\" among {}", names.join(", "))),
            None => Ok(()),
        };
        match self.track {
            TrackKind::Method => {
                only(&["method", "args"])?;
                let name = json.get("method").unwrap_or(json).as_str().filter(|name| !name.is_empty());
                let name = name.ok_or_else(|| {
                    error!(
                        BadRequest,
                        "{} names no method; to key a property, write the path as \"Node:property\"",
                        brief(json)
                    )
                })?;
                Ok(vdict! { "method" => &StringName::from(name), "args" => &self.arguments(name, json.get("args"))? }
                    .to_variant())
            }
            TrackKind::Audio => {
                let is_clip = json.get("stream").is_some();
                is_clip.then(|| only(&["stream", "start_offset", "end_offset"])).transpose()?;
                let offset =
                    |name: &str| json.get(name).map_or(Ok(0.0.to_variant()), |it| self.typed(it, &Kind::Float));
                let stream = self.typed(json.get("stream").unwrap_or(json), &self.kind)?;
                Ok(vdict! { "start_offset" => &offset("start_offset")?, "end_offset" => &offset("end_offset")?, "stream" => &stream }.to_variant())
            }
            TrackKind::Animation => {
                let player = self.node.clone().and_then(|node| node.try_cast::<AnimationPlayer>().ok());
                player
                    .filter(|_| json != "[stop]")
                    .map(|player| timeline::animation(&player, Some(json.as_str().unwrap_or_default())))
                    .transpose()?;
                self.typed(json, &self.kind)
            }
            TrackKind::Rotation => match Compound::Vector3.read(json) {
                Ok(angles) => {
                    Ok(Quaternion::from_euler(Vector3::new(angles[0] as f32, angles[1] as f32, angles[2] as f32))
                        .to_variant())
                }
                Err(_) => match self.typed(json, &self.kind)?.to::<Quaternion>() {
                    turn if turn.is_normalized() => Ok(turn.to_variant()),
                    turn if turn.length() > 0.0 && turn.is_finite() => Ok(turn.normalized().to_variant()),
                    _ => bail!(
                        BadRequest,
                        "{} is no rotation; give a quaternion or three angles in radians",
                        brief(json)
                    ),
                },
            },
            _ => match &self.node {
                Some(node) => self.typed(&*pixels::resolve(json, self.scene, node, &self.property)?, &self.kind),
                None => self.typed(json, &self.kind),
            },
        }
    }

    /// The descriptions of the node's methods, its scripts' first.
    fn methods(&self) -> Option<Vec<VarDictionary>> {
        let node = self.node.as_ref()?;
        let scripted = classes::scripts_of(node).map(|script| script.get_script_method_list());
        Some(scripted.chain([node.get_method_list()]).flat_map(|list| list.iter_shared().collect::<Vec<_>>()).collect())
    }

    /// Read by the types that the method declares.
    fn arguments(&self, name: &str, given: Option<&Value>) -> Result<VarArray> {
        let given = given.map_or(&[][..], |json| json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice));
        let is_native = self.node.as_ref().is_some_and(|node| node.has_method(name));
        let mut declared = Vec::new();
        if let Some(methods) = (!is_native || !given.is_empty()).then(|| self.methods()).flatten() {
            let Some(method) = methods.iter().find(|method| field(method, "name").to_string() == name) else {
                bail!(
                    NotFound,
                    "the node has no method \"{name}\"{}",
                    suggest(name, methods.iter().map(|it| field(it, "name").to_string()))
                );
            };
            let kind = |argument: Variant| Kind::of_type(VariantType::from_ord(field(&argument.to(), "type").to()));
            declared = crate::values::items(&field(method, "args")).unwrap_or_default().into_iter().map(kind).collect();
        }
        let read = |(index, json)| {
            Reader { scene: self.scene, holder: None }.read(
                json,
                declared.get(index).unwrap_or(&Kind::Any),
                &Variant::nil(),
            )
        };
        given.iter().enumerate().map(read).collect()
    }

    /// The keys of `given` in the order of their times, with those that their eases add.
    pub fn read(&self, timeline: &Timeline, given: &ops::Track) -> Result<Vec<Key>> {
        let common = given.ease.as_ref().map(Ease::read).transpose()?;
        let read = |json: &Value| {
            let (time, value, ease) = match json {
                Value::Array(parts) if matches!(parts.len(), 2 | 3) => (&parts[0], &parts[1], parts.get(2)),
                Value::Object(map)
                    if map.len() == 2 + usize::from(map.contains_key("ease")) && map.contains_key("value") =>
                {
                    (&json["time"], &json["value"], map.get("ease"))
                }
                _ => bail!(BadRequest, "{} is not a key; write [time, value] or [time, value, ease]", brief(json)),
            };
            Ok((
                Key::new(timeline.seconds(&Time::read(time)?)?, self.value(value)?),
                ease.map(Ease::read).transpose()?.or(common),
            ))
        };
        let numbered =
            given.keys.iter().zip(1..).map(|(json, n)| read(json).map_err(|error| error.at(format!("key {n}"))));
        let mut eased = numbered.collect::<Result<Vec<_>>>()?;
        eased.sort_by(|a, b| a.0.time.total_cmp(&b.0.time));
        let (mut keys, mut rest) = (Vec::with_capacity(eased.len()), eased.into_iter().peekable());
        while let Some((mut key, ease)) = rest.next() {
            let next = rest.peek_mut().map(|(next, _)| next);
            let between = ease.map(|ease| ease.apply(&mut key, next, self.track == TrackKind::Bezier)).transpose()?;
            keys.push(key);
            keys.extend(between.into_iter().flatten());
        }
        Ok(keys)
    }

    pub fn write(&self, key: &Key) -> Value {
        let writer = Writer::new(self.scene);
        let table = key.value.try_to::<VarDictionary>().unwrap_or_default();
        let part = |name: &str, kind: &Kind| writer.write(&field(&table, name), kind);
        let has = |name: &str| field(&table, name).booleanize();
        let value = match self.track {
            TrackKind::Method if has("args") => {
                json!({"method": field(&table, "method").to_string(), "args": part("args", &Kind::Any)})
            }
            TrackKind::Method => field(&table, "method").to_string().into(),
            TrackKind::Audio if has("start_offset") || has("end_offset") => {
                json!({"stream": part("stream", &self.kind), "start_offset": part("start_offset", &Kind::Float), "end_offset": part("end_offset", &Kind::Float)})
            }
            TrackKind::Audio => part("stream", &self.kind),
            _ => writer.write(&key.value, &self.kind),
        };
        [write_number(key.time.into()), value]
            .into_iter()
            .chain(easing::write(key, self.track == TrackKind::Bezier))
            .collect()
    }
}
