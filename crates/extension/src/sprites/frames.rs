//! The `sprite_frames` op, and SpriteFrames in its form.

use std::collections::HashMap;

use catalog::value::{self, Compound, brief, write_number};
use catalog::{Result, bail, count, error, list_some, ops, suggest};
use geometry::cells::Grid;
use godot::classes::{AtlasTexture, DirAccess, SpriteFrames, Texture2D};
use godot::prelude::*;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::sheet::{self, Layout};
use crate::engine;
use crate::files::load;
use crate::ops::{Batch, assign, build};
use crate::session::session;
use crate::values::kind::Kind;
use crate::values::{Reader, Writer};

const MOST_FRAMES: usize = 10_000;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Clip {
    frames: Option<Value>,
    #[serde(alias = "speed")]
    fps: Option<f64>,
    r#loop: Option<bool>,
    durations: Option<Vec<f32>>,
    texture: Option<String>,
    cell: Option<[u16; 2]>,
}

/// Cuts frames from sheets, working out each sheet's cells once.
struct Cutter<'a> {
    op: &'a ops::SpriteFrames,
    grids: HashMap<(InstanceId, Option<[u16; 2]>), Grid>,
    detected: Vec<String>,
}

impl Cutter<'_> {
    fn sheet(&self, clip: &Clip) -> Result<Gd<Texture2D>> {
        let path = clip.texture.as_ref().or(self.op.texture.as_ref());
        sheet::texture(path.ok_or_else(|| error!(BadRequest, "cells and regions need \"texture\", the sheet's path"))?)
    }

    fn cells(&mut self, clip: &Clip, [first, last]: [usize; 2]) -> Result<Vec<Gd<Texture2D>>> {
        let (texture, op) = (self.sheet(clip)?, self.op);
        let (key, path) = ((texture.instance_id(), clip.cell), texture.get_path());
        if !self.grids.contains_key(&key) {
            let grid = op.grid.filter(|_| clip.cell.is_none());
            let layout = Layout { cell: clip.cell.or(op.cell), grid, margin: op.margin, separation: op.separation };
            let grid = layout.on(&texture)?.ok_or_else(|| {
                error!(
                    BadRequest,
                    "no cells can be detected in {path}; look with view asset, and give \"cell\" or \"grid\""
                )
            })?;
            self.detected
                .extend((!layout.is_given()).then(|| format!("; detected {} in {path}", sheet::describe(&grid))));
            self.grids.insert(key, grid);
        }
        let grid = self.grids[&key];
        if first.max(last) >= grid.amount() {
            bail!(
                NotFound,
                "{path} has cells 0 to {} ({}), not {}",
                grid.amount() - 1,
                sheet::describe(&grid),
                first.max(last)
            );
        }
        let numbers = (0..=first.abs_diff(last).min(MOST_FRAMES))
            .map(|step| if first <= last { first + step } else { first - step });
        numbers.map(|number| cut(&texture, grid.rect(number).map(|side| side as f32))).collect()
    }

    fn frames(&mut self, clip: &Clip, json: &Value) -> Result<Vec<Gd<Texture2D>>> {
        let number = |text: &str| text.trim().parse::<usize>().ok();
        let range = match json {
            Value::String(text) => {
                let (first, last) = text.split_once('-').unwrap_or((text, text));
                number(first).zip(number(last))
            }
            _ => value::whole_number(json).and_then(|cell| usize::try_from(cell).ok()).map(|cell| (cell, cell)),
        };
        let region = |json: &Value| Compound::Rect2.read(json).map(|it| std::array::from_fn(|index| it[index] as f32));
        Ok(match (range, json) {
            (Some(range), _) => self.cells(clip, range.into())?,
            (_, Value::String(pattern)) if pattern.contains('*') => matching(pattern)?,
            (_, Value::Array(_)) => vec![cut(&self.sheet(clip)?, region(json)?)?],
            (_, Value::Object(map)) if !map.contains_key("new") && map.contains_key("region") => {
                let own = map.get("texture").and_then(Value::as_str).map_or_else(|| self.sheet(clip), sheet::texture);
                vec![cut(&own?, region(&map["region"])?)?]
            }
            (_, Value::String(_) | Value::Object(_)) => {
                vec![Reader::default().read(json, &texture_kind(), &Variant::nil())?.to()]
            }
            _ => bail!(BadRequest, "{} is not a frame; give a cell's number, \"0-3\" or an image's path", brief(json)),
        })
    }

    fn apply(&mut self, all: &mut Gd<SpriteFrames>, name: &str, json: &Value) -> Result<()> {
        let clip = match json {
            Value::Object(_) => Clip::deserialize(json).map_err(|cause| error!(BadRequest, "{cause}"))?,
            _ => Clip { frames: Some(json.clone()), ..Clip::default() },
        };
        if name.trim().is_empty() {
            bail!(BadRequest, "an animation needs a name");
        }
        if !all.has_animation(name) || (name == "default" && all.get_frame_count(name) == 0) {
            if clip.frames.is_none() {
                bail!(NotFound, "it is new, so it needs \"frames\"{}", suggest(name, names(all)));
            }
            all.remove_animation(name);
            all.add_animation(name);
            all.set_animation_speed(name, 10.0);
        }
        if let Some(given) = &clip.frames {
            all.clear(name);
            for json in given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice) {
                match json.is_null() {
                    true => all.add_frame(name, Gd::null_arg()),
                    false => self.frames(&clip, json)?.iter().for_each(|frame| all.add_frame(name, frame)),
                }
                if all.get_frame_count(name) as usize > MOST_FRAMES {
                    bail!(TooLarge, "an animation holds at most {MOST_FRAMES} frames");
                }
            }
        }
        if let Some(durations) = &clip.durations {
            if durations.len() != all.get_frame_count(name) as usize || durations.iter().any(|it| *it < 0.01) {
                bail!(
                    BadRequest,
                    "\"durations\" needs a factor of at least 0.01 for each of the {} frames",
                    all.get_frame_count(name)
                );
            }
            for (duration, index) in durations.iter().zip(0..) {
                let texture = all.get_frame_texture(name, index);
                all.set_frame_ex(name, index, texture.as_ref()).duration(*duration).done();
            }
        }
        if clip.fps.is_some_and(|fps| fps < 0.0) {
            bail!(BadRequest, "\"fps\" cannot be negative; to play backwards, list the frames as \"3-0\"");
        }
        clip.fps.inspect(|fps| all.set_animation_speed(name, *fps));
        clip.r#loop.inspect(|on| all.set_animation_loop(name, *on));
        Ok(())
    }
}

fn texture_kind() -> Kind {
    Kind::Resource(vec!["Texture2D".into()])
}

fn cut(sheet: &Gd<Texture2D>, [x, y, width, height]: [f32; 4]) -> Result<Gd<Texture2D>> {
    let region = Rect2::from_components(x, y, width, height);
    if !region.has_area() || !Rect2::new(Vector2::ZERO, sheet.get_size()).intersects_exclude_borders(region) {
        bail!(
            BadRequest,
            "the region [{x},{y},{width},{height}] holds nothing of {} {}",
            sheet.get_path(),
            sheet.get_size()
        );
    }
    let mut frame = AtlasTexture::new_gd();
    frame.set_atlas(sheet);
    frame.set_region(region);
    Ok(frame.upcast())
}

/// The images whose names fit, with `run_2` before `run_10`.
fn matching(pattern: &str) -> Result<Vec<Gd<Texture2D>>> {
    let relative = pattern.trim_start_matches("res://");
    let (folder, name) = relative.rsplit_once('/').unwrap_or(("", relative));
    // Resolving a name in the folder confines it to the project.
    let inside = session().project.resolve(&format!("res://{folder}/_").replace(":///", "://"))?;
    let folder = inside.as_str().trim_end_matches('_');
    let files = DirAccess::open(folder).map(|dir| dir.get_files().to_vec()).unwrap_or_default();
    let is_image = |file: &GString| !matches!(file.get_extension().to_string().as_str(), "import" | "uid");
    let mut files: Vec<_> = files.into_iter().filter(|file| file.matchn_glob(name) && is_image(file)).collect();
    files.sort_by(|a, b| a.naturalnocasecmp_to(b));
    if files.is_empty() {
        bail!(NotFound, "no file matches {pattern}; file list shows what is there");
    }
    files.iter().map(|file| sheet::texture(&format!("{folder}{file}"))).collect()
}

pub fn names(frames: &Gd<SpriteFrames>) -> Vec<String> {
    frames.get_animation_names().as_slice().iter().map(String::from).collect()
}

/// Gives `frames` the animations of `like`. Setting them tells no sprite, so they are told in either direction.
fn put(batch: &mut Batch, frames: &Gd<SpriteFrames>, like: &Gd<SpriteFrames>) {
    batch.journal.call(frames, ("emit_changed", &[]), ("emit_changed", &[]));
    batch.journal.exchange(frames, "_set_animations", frames.get("animations"), like.get("animations"));
    batch.journal.call(frames, ("emit_changed", &[]), ("emit_changed", &[]));
}

fn copy_of(frames: Option<&Gd<SpriteFrames>>) -> Gd<SpriteFrames> {
    let mut copy = SpriteFrames::new_gd();
    frames.inspect(|frames| copy.set("animations", &frames.get("animations")));
    copy
}

pub fn sprite_frames(batch: &mut Batch, op: &ops::SpriteFrames) -> Result<()> {
    let node = op.node.as_deref().map(|path| batch.scene()?.stored_node(path)).transpose()?;
    if let Some(node) = node.as_ref().filter(|it| !it.is_class("AnimatedSprite2D") && !it.is_class("AnimatedSprite3D"))
    {
        bail!(
            BadRequest,
            "{} is a {}; add or change_type gives an AnimatedSprite2D",
            node.get_name(),
            node.get_class()
        );
    }
    let file = op.path.as_deref().map(|path| session().project.resolve(path)).transpose()?;
    let old: Option<Gd<SpriteFrames>> = match (&file, &node) {
        (Some(file), _) if file.exists() => Some(
            load::resource(file.as_str())?
                .try_cast()
                .map_err(|_| error!(BadRequest, "{file} is not a SpriteFrames"))?,
        ),
        (Some(_), _) => None,
        (None, Some(node)) => engine::object(&node.get("sprite_frames")),
        (None, None) => bail!(BadRequest, "sprite_frames needs \"node\" or \"path\""),
    };

    // A sprite must never name an animation that is not there: the new ones come first, and the old ones go last.
    let mut grown = copy_of(old.as_ref());
    let mut cutter = Cutter { op, grids: HashMap::new(), detected: Vec::new() };
    let (gone, given): (Vec<_>, Vec<_>) = op.animations.iter().partition(|(_, json)| json.is_null());
    for (name, json) in &given {
        cutter.apply(&mut grown, name, json).map_err(|error| error.at(format!("animation \"{name}\"")))?;
    }
    let mut pruned = copy_of(Some(&grown));
    for (name, _) in gone {
        if !pruned.has_animation(name) {
            bail!(NotFound, "no animation \"{name}\" among {}", list_some(names(&pruned), 12));
        }
        pruned.remove_animation(name);
    }
    if names(&pruned).len() > 1 && pruned.has_animation("default") && pruned.get_frame_count("default") == 0 {
        pruned.remove_animation("default");
    }
    let kept = names(&pruned);
    let Some(first) = given.first().map(|(name, _)| *name).filter(|name| kept.contains(name)).or(kept.first()) else {
        bail!(BadRequest, "a SpriteFrames needs an animation; to have none, set \"sprite_frames\" to null");
    };
    if let Some(name) = op.autoplay.as_ref().filter(|name| !name.is_empty() && (node.is_none() || !kept.contains(name)))
    {
        bail!(NotFound, "\"autoplay\" needs \"node\" and one of {}, not \"{name}\"", list_some(&kept, 12));
    }

    let frames = match (old, &file) {
        (Some(old), _) => assign::changeable(batch, &old, None, "the SpriteFrames")?.0,
        (None, Some(file)) => {
            let file = session().project.vacant(file.as_str())?;
            batch.journal.write(&file, load::to_bytes(&pruned.clone().upcast(), &file)?)?;
            load::resource(file.as_str())?.cast()
        }
        (None, None) => SpriteFrames::new_gd(),
    };
    let is_written =
        file.is_some_and(|file| batch.journal.has_written(&file)) && describe(&frames) == describe(&pruned);
    if let Some(node) = &node {
        batch.expose(node)?;
        let object = node.clone().upcast::<Object>();
        let watched = batch.journal.watch(&object);
        if node.get("sprite_frames") != frames.to_variant() {
            assign::hold_sprite_animation(&mut batch.journal, &object);
            batch.journal.set(&object, &"sprite_frames".into(), &frames.to_variant());
        }
        if !is_written {
            put(batch, &frames, &grown);
        }
        let held = |name: &str| Some(node.get(name).to_string()).filter(|name| kept.contains(name));
        let autoplay = op.autoplay.clone().or_else(|| held("autoplay")).unwrap_or_default();
        let shown =
            op.autoplay.clone().filter(|name| !name.is_empty()).or_else(|| held("animation").filter(|_| !is_written));
        batch.journal.set(&object, &"animation".into(), &shown.as_ref().unwrap_or(first).to_variant());
        batch.journal.set(&object, &"autoplay".into(), &autoplay.to_variant());
        let last = pruned.get_frame_count(&node.get("animation").to_string()) - 1;
        batch.journal.set(&object, &"frame".into(), &node.get("frame").to::<i32>().min(last).max(0).to_variant());
        batch.journal.keep_side_effects(watched);
    }
    if !is_written {
        put(batch, &frames, &pruned);
    }
    let scene = batch.scene().ok();
    batch.say(|| {
        let summary = |name: &String| {
            let once = if frames.get_animation_loop(name) { "" } else { ", once" };
            format!(
                "{name} ({}, {} fps{once})",
                count(frames.get_frame_count(name) as usize, "frame"),
                frames.get_animation_speed(name)
            )
        };
        let label = scene
            .zip(node)
            .map_or_else(|| frames.get_path().to_string(), |(scene, node)| build::describe(&scene, &node));
        format!("{label} has {}{}", list_some(kept.iter().map(summary), 12), cutter.detected.concat())
    });
    Ok(())
}

/// The op's `animations` that would make `frames`.
pub fn describe(frames: &Gd<SpriteFrames>) -> Map<String, Value> {
    let clip = |name: &str| {
        let indices = 0..frames.get_frame_count(name);
        let mut clip =
            describe_frames(&indices.clone().map(|index| frames.get_frame_texture(name, index)).collect::<Vec<_>>());
        clip["fps"] = write_number(frames.get_animation_speed(name));
        clip["loop"] = frames.get_animation_loop(name).into();
        let durations: Vec<_> = indices.map(|index| f64::from(frames.get_frame_duration(name, index))).collect();
        if durations.iter().any(|duration| *duration != 1.0) {
            clip["durations"] = durations.into_iter().map(write_number).collect();
        }
        clip
    };
    names(frames).into_iter().map(|name| (name.clone(), clip(&name))).collect()
}

/// As cells or regions if all are plain parts of one sheet.
fn describe_frames(textures: &[Option<Gd<Texture2D>>]) -> Value {
    let part = |texture: &Option<Gd<Texture2D>>| {
        let part = texture.clone()?.try_cast::<AtlasTexture>().ok()?;
        let is_plain = part.is_built_in() && part.get_margin() == Rect2::default() && !part.has_filter_clip();
        Some((part.get_atlas().filter(|sheet| is_plain && !sheet.is_built_in())?, part.get_region()))
    };
    let parts: Vec<_> = textures.iter().map(part).collect::<Option<_>>().unwrap_or_default();
    let Some((sheet, first)) = parts.first().filter(|(sheet, _)| parts.iter().all(|(other, _)| other == sheet)) else {
        let written = textures.iter().map(|texture| Writer::default().write(&texture.to_variant(), &texture_kind()));
        return json!({"frames": written.collect::<Value>()});
    };
    let (path, counts) = (sheet.get_path().to_string(), (sheet.get_size() / first.size).floor());
    let number = |(_, region): &(_, Rect2)| {
        let place = region.position / first.size;
        let is_cell = region.size == first.size.round()
            && place == place.abs().round()
            && place.x < counts.x
            && place.y < counts.y;
        is_cell.then_some((place.y * counts.x + place.x) as usize)
    };
    let Some(numbers) = parts.iter().map(number).collect::<Option<Vec<_>>>() else {
        let regions = parts
            .iter()
            .map(|(_, region)| Writer::default().write(&region.to_variant(), &Kind::Compound(Compound::Rect2)));
        return json!({"texture": path, "frames": regions.collect::<Value>()});
    };
    json!({"texture": path, "cell": [first.size.x as u32, first.size.y as u32], "frames": runs(&numbers)})
}

/// `[0, "2-5"]`
pub fn runs(numbers: &[usize]) -> Value {
    let spell = |run: &[usize]| match run {
        [first, _, .., last] => vec![format!("{first}-{last}").into()],
        _ => run.iter().map(|number| Value::from(*number)).collect(),
    };
    numbers.chunk_by(|a, b| a + 1 == *b).flat_map(spell).collect()
}
