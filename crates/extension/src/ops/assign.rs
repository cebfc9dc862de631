//! Setting properties, and making sure that the engine took them.

use catalog::value::{brief, shorten};
use catalog::{Code, Result, bail, error};
use godot::classes::{Container, Control, Resource, Script, SpriteFrames, Theme};
use godot::prelude::*;
use serde_json::{Map, Value};

use crate::engine::{self, classes, log};
use crate::files::refresh::is_imported;
use crate::files::{load, outside};
use crate::journal::Journal;
use crate::looks::themes;
use crate::scenes::Scene;
use crate::sprites::pixels;
use crate::values::kind::Kind;
use crate::values::nested::{self, Part};
use crate::values::properties::{self, Property};
use crate::values::{self, Reader, Writer, ramps};

/// Not stored under these names, but known to end up in a transform or in offsets.
const SPATIAL: [&str; 12] = [
    "position",
    "rotation",
    "rotation_degrees",
    "scale",
    "size",
    "transform",
    "basis",
    "quaternion",
    "global_position",
    "global_rotation",
    "global_rotation_degrees",
    "global_transform",
];

/// Set first, since they decide which other properties there are, or what those can hold.
const DECIDING: [&str; 8] =
    ["script", "shader", "hframes", "vframes", "sprite_frames", "max_value", "min_value", "item_count"];

pub struct Assigner<'a> {
    pub journal: &'a mut Journal,
    pub scene: Option<&'a Scene>,
    /// What the caller would not expect.
    pub warnings: Vec<String>,
}

/// The object whose property is being set.
#[derive(Clone)]
struct Holder {
    object: Gd<Object>,
    label: String,
    /// The resource file that stores it, unless the scene does.
    file: Option<Gd<Resource>>,
}

/// What the engine made of a value.
enum Outcome {
    Held,
    Adjusted(String),
    Refused(catalog::Error),
}

/// Sets the properties of a resource that nothing refers to yet.
pub fn fill_new<'p>(
    resource: &Gd<Resource>,
    scene: Option<&Scene>,
    props: impl Iterator<Item = (&'p String, &'p Value)>,
) -> Result<()> {
    let mut journal = Journal::default();
    journal.mark_fresh(resource.instance_id());
    let mut assigner = Assigner { journal: &mut journal, scene, warnings: Vec::new() };
    let result = assigner.set_all(&resource.clone().upcast(), &classes::name_of(resource), None, props);
    assigner.warnings.into_iter().for_each(crate::session::note);
    if journal.touches_files() {
        journal.roll_back();
        bail!(BadRequest, "a new resource cannot change another file's properties; use the resource op for that");
    }
    result
}

/// For an op that changes a resource through its methods: `resource`, or a copy if changes to it would not be saved,
/// and the file that will store it. `within` is the file that stores its holder, unless the scene does.
pub fn changeable<T: Inherits<Resource>>(
    batch: &mut super::Batch,
    resource: &Gd<T>,
    within: Option<Gd<Resource>>,
    label: &str,
) -> Result<(Gd<T>, Option<Gd<Resource>>)> {
    let (scene, resource) = (batch.scene().ok(), resource.clone().upcast::<Resource>());
    let mut assigner = Assigner { journal: &mut batch.journal, scene: scene.as_ref(), warnings: Vec::new() };
    let (own, file) = assigner.own(&resource, within, label)?;
    assigner.warnings.into_iter().for_each(|warning| batch.warn(warning));
    Ok((own.cast(), file))
}

/// An animated sprite without frames refuses every animation, also the one that it had. Undo passes through blank
/// frames, which give that one back.
pub fn hold_sprite_animation(journal: &mut Journal, sprite: &Gd<Object>) {
    if values::is_null(&sprite.get("sprite_frames")) {
        journal.set(sprite, &"sprite_frames".into(), &SpriteFrames::new_gd().to_variant());
    }
}

/// What `object` now holds under `names`, as JSON for a reply.
pub fn read_back<'p>(object: &Gd<Object>, scene: Option<&Scene>, names: impl Iterator<Item = &'p String>) -> String {
    let held = |name: &String| {
        if let Some(points) = (name == "points").then(|| ramps::write(object)).flatten() {
            let is_long = points.to_string().len() > 200;
            return Some((name.clone(), if is_long { brief(&points).into() } else { points }));
        }
        let (value, kind) = nested::get_if_there(object, name)
            .or_else(|| Some((Variant::nil(), Kind::Any)).filter(|_| properties::find(object, name).is_some()))?;
        let json = Writer::new(scene).write(&value, &kind);
        let is_long = json.to_string().len() > 200;
        Some((name.clone(), if is_long { shorten(json.to_string().replace('"', ""), 60).into() } else { json }))
    };
    let map: Map<_, _> = names.filter_map(held).collect();
    if map.is_empty() { String::new() } else { format!(" {}", Value::from(map)) }
}

impl Assigner<'_> {
    /// `label` names `object` to the caller, and `file` is the resource file that stores it.
    pub fn set_all<'p>(
        &mut self,
        object: &Gd<Object>,
        label: &str,
        file: Option<Gd<Resource>>,
        props: impl Iterator<Item = (&'p String, &'p Value)>,
    ) -> Result<()> {
        let holder = Holder { object: object.clone(), label: label.into(), file };
        let mut props: Vec<_> = props.collect();
        props.sort_by_key(|(name, _)| !DECIDING.contains(&name.as_str()));
        let watched = (!props.is_empty()).then(|| self.journal.watch(object)).flatten();
        let result = self.set_in_any_order(&holder, &props);
        self.journal.keep_side_effects(watched);
        result
    }

    /// A value may fit only after a later one is set, as `frame` after `hframes`, so it gets a second try.
    fn set_in_any_order(&mut self, holder: &Holder, props: &[(&String, &Value)]) -> Result<()> {
        let mut unsettled = Vec::new();
        for (index, (name, json)) in props.iter().enumerate() {
            match self.set(holder, &nested::steps(name), json) {
                Ok(Outcome::Held) => {}
                Err(error) if error.code != Code::NotFound => return Err(error),
                first => unsettled.push((index, first)),
            }
        }
        for (index, first) in unsettled {
            let (name, json) = props[index];
            let second = (props.len() > 1).then(|| self.set(holder, &nested::steps(name), json));
            let last = match (first, second) {
                // The second try found the value that the first had been adjusted to.
                (first @ Ok(Outcome::Adjusted(_)), Some(Ok(Outcome::Refused(_)))) | (first, None) => first,
                (_, Some(second)) => second,
            };
            match last? {
                Outcome::Held => {}
                Outcome::Adjusted(warning) => self.warnings.push(warning),
                Outcome::Refused(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn set(&mut self, holder: &Holder, path: &[&str], json: &Value) -> Result<Outcome> {
        let Holder { object, label, .. } = holder;
        let name = path[0];
        refuse_special(holder, name)?;
        let json = &*pixels::resolve(json, self.scene, object, name)?;
        if let Some(stored) = (path == ["points"]).then(|| ramps::read(object, json)).flatten() {
            let stored = stored.map_err(|error| error.at(label))?;
            holder.file.as_ref().inspect(|file| self.journal.touch(file));
            stored.iter().for_each(|(name, value)| self.journal.set(object, name, value));
            return Ok(Outcome::Held);
        }
        if let (Ok(theme), [name]) = (object.clone().try_cast::<Theme>(), path)
            && name.contains('/')
            && !name.starts_with("metadata/")
        {
            let before = (!self.journal.is_fresh(object)).then(|| properties::snapshot(object));
            holder.file.iter().for_each(|file| self.journal.touch(file));
            themes::set(&theme, name, json)?;
            before.map(|before| self.journal.keep_state(object, before));
            return Ok(Outcome::Held);
        }
        let Some(property) = properties::find(object, name) else { return self.grow(holder, path, json) };
        let old = object.get(&property.key);
        let property = property.holding(&old);
        let resets = json.is_null()
            && path.len() == 1
            && (name.starts_with("theme_override_") || name.contains("shader_parameter"));
        let mut outcome = Outcome::Held;
        let new = match resets {
            true => Variant::nil(),
            false => match self.replace(
                holder,
                (&old, &property.kind),
                &format!("{label}:{name}"),
                (&path[1..], json),
                &mut outcome,
            )? {
                Some(new) => new,
                None => return Ok(outcome),
            },
        };
        self.prepare(holder, &property, &new)?;
        let unstored = (!property.is_stored() && !SPATIAL.contains(&name)).then(|| properties::snapshot(object));
        let cursor = log::cursor();
        self.journal.set(object, &property.key, &new);

        let held = object.get(&property.key);
        let shown = |value: &Variant| brief(&Writer::new(self.scene).write(value, &property.kind));
        if values::same(&held, &old) && !values::same(&held, &new) && !resets {
            let said = log::said_since(cursor);
            return Ok(Outcome::Refused(error!(
                BadRequest,
                "{label}:{name} does not take {}; it stays {}{said}",
                shown(&new),
                shown(&old)
            )));
        }
        if !values::same(&held, &old) && unstored.is_some_and(|before| before == properties::snapshot(object)) {
            bail!(
                BadRequest,
                "{label}:{name} is not stored in a scene, so setting it here would not last; set it from a script"
            );
        }
        Ok(match values::same(&held, &new) || resets {
            true => outcome,
            false => Outcome::Adjusted(format!("{label}:{name} holds {}, not {}", shown(&held), shown(&new))),
        })
    }

    /// A resource's list, such as an animation's tracks, grows when a property of its next item is set.
    fn grow(&mut self, Holder { object, label, .. }: &Holder, path: &[&str], json: &Value) -> Result<Outcome> {
        let name = path[0];
        if path.len() == 1
            && properties::is_of_item(name)
            && object.is_class("Resource")
            && self.journal.is_fresh(object)
        {
            let value = Reader { scene: self.scene, holder: Some(object) }.read(json, &Kind::Any, &Variant::nil())?;
            self.journal.set(object, &name.into(), &value);
            if properties::find(object, name).is_some() {
                return Ok(Outcome::Held);
            }
        }
        Err(properties::missing(object, label, name))
    }

    /// The value to put in place of `old` so that `path` within it holds `json`. Nothing if `old` is a
    /// resource that could be changed where it is.
    fn replace(
        &mut self,
        holder: &Holder,
        (old, kind): (&Variant, &Kind),
        label: &str,
        (path, json): (&[&str], &Value),
        outcome: &mut Outcome,
    ) -> Result<Option<Variant>> {
        let Some((name, rest)) = path.split_first() else {
            let scene = self.scene.filter(|_| holder.file.is_none());
            let value = Reader { scene, holder: Some(&holder.object) }
                .read(json, kind, old)
                .map_err(|error| error.at(label))?;
            if let (Some(file), Some(resource)) = (&holder.file, engine::object::<Resource>(&value)) {
                load::require_no_cycle(&resource, &file.get_path().to_string())?;
            }
            return Ok(Some(value));
        };
        if engine::object::<Node>(old).is_some() {
            bail!(BadRequest, "{label} is a node; name that node in an op of its own");
        }
        if let Some(resource) = engine::object::<Resource>(old) {
            let (own, file) = self.changeable(&resource, holder, label)?;
            let inner = Holder { object: own.clone().upcast(), label: label.into(), file };
            let watched = self.journal.watch(&inner.object);
            let result = self.set(&inner, path, json);
            self.journal.keep_side_effects(watched);
            *outcome = result?;
            return Ok((own != resource).then(|| own.to_variant()));
        }
        let part = Part::of(old, kind, name, label)?;
        let new = self.replace(holder, (&part.value, &part.kind), &format!("{label}:{name}"), (rest, json), outcome)?;
        Ok(new.map(|new| part.put_into(old, new)))
    }

    /// The object that the nested `property` leads to, fit to be changed, and the file that stores it.
    pub fn reach(
        &mut self,
        object: &Gd<Object>,
        label: &str,
        file: Option<Gd<Resource>>,
        property: Option<&str>,
    ) -> Result<(Gd<Object>, Option<Gd<Resource>>)> {
        let mut holder = Holder { object: object.clone(), label: label.into(), file };
        for name in property.into_iter().flat_map(|property| property.split(':')) {
            let (value, _) = nested::get(&holder.object, label, name)?;
            let resource = engine::object(&value).ok_or_else(|| error!(BadRequest, "{label} holds no resource"))?;
            let (own, file) = self.changeable(&resource, &holder, label)?;
            if own != resource {
                holder.file.iter().for_each(|file| self.journal.touch(file));
                self.journal.set(&holder.object, &name.into(), &own.to_variant());
            }
            holder = Holder { object: own.upcast(), file, ..holder };
        }
        Ok((holder.object, holder.file))
    }

    /// See [`changeable`].
    pub fn own(
        &mut self,
        resource: &Gd<Resource>,
        within: Option<Gd<Resource>>,
        label: &str,
    ) -> Result<(Gd<Resource>, Option<Gd<Resource>>)> {
        let holder = Holder { object: resource.clone().upcast(), label: label.into(), file: within };
        let (own, file) = self.changeable(resource, &holder, label)?;
        file.as_ref().inspect(|file| self.journal.touch(file));
        Ok((own, file))
    }

    /// `resource`, or a copy if changes to it would not be saved; and the file that will store it.
    fn changeable(
        &mut self,
        resource: &Gd<Resource>,
        holder: &Holder,
        label: &str,
    ) -> Result<(Gd<Resource>, Option<Gd<Resource>>)> {
        let path = resource.get_path().to_string();
        if resource.is_class("Script") {
            bail!(Forbidden, "{label} is a script; change its file with write or patch");
        }
        let (file, is_inline) = path.split_once("::").map_or((path.as_str(), false), |(file, _)| (file, true));
        let home = holder.file.as_ref().map(|file| file.get_path().to_string()).or_else(|| self.scene.map(Scene::path));
        if path.is_empty() || Some(file) == home.as_deref() || !godot::classes::FileAccess::file_exists(file) {
            return Ok((resource.clone(), holder.file.clone()));
        }
        let file = load::existing(file)?;
        if !is_inline || !(file.is_scene() || is_imported(&file)) {
            return Ok((resource.clone(), Some(changeable_file(&file)?)));
        }
        let copy = resource.duplicate_resource();
        self.journal.mark_fresh(copy.instance_id());
        self.warnings.push(format!("{label} belonged to {file}, so it is now a copy of its own"));
        Ok((copy, holder.file.clone()))
    }

    fn prepare(&mut self, holder: &Holder, property: &Property, new: &Variant) -> Result<()> {
        let Holder { object, label, file } = holder;
        if let (Some(script), "script") = (engine::object::<Script>(new), property.name.as_str()) {
            let base = script.get_instance_base_type();
            if !base.is_empty() && !object.is_class(&GString::from(&base)) {
                bail!(
                    BadRequest,
                    "{} extends {base}, which {label} ({}) is not",
                    script.get_path(),
                    object.get_class()
                );
            }
        }
        if let Some(file) = file {
            self.journal.touch(file);
        }
        if property.name == "sprite_frames" && !values::is_null(new) && object.get_class().begins_with("AnimatedSprite")
        {
            hold_sprite_animation(self.journal, object);
        }
        // A preset is ignored unless the control is laid out by anchors.
        if property.name == "anchors_preset" && object.get("layout_mode") == 0.to_variant() {
            self.journal.set(object, &"layout_mode".into(), &1.to_variant());
        }
        Ok(())
    }
}

/// The resource of a file whose properties an op may change.
pub fn changeable_file(file: &project::ResPath) -> Result<Gd<Resource>> {
    if is_imported(file) {
        bail!(BadRequest, "{file} is imported, so changes to its properties would not be saved");
    }
    crate::session::check_writable(file)?;
    outside::notice(file)?;
    let resource = load::resource(file.as_str())?;
    if file.is_scene()
        || resource.is_class("Script")
        || file.extension().starts_with("gdshader")
        || resource.is_class("JSON")
    {
        bail!(BadRequest, "{file} is not a resource file; change a scene with node ops, and text with write or patch");
    }
    Ok(resource)
}

fn refuse_special(Holder { object, label, .. }: &Holder, name: &str) -> Result<()> {
    let is_node = object.is_class("Node");
    match name {
        "name" if is_node => bail!(BadRequest, "a node's name is changed by the rename op, so that paths to it follow"),
        "owner" | "scene_file_path" | "multiplayer" if is_node => bail!(Forbidden, "the editor manages \"{name}\""),
        "resource_path" | "resource_scene_unique_id" => {
            bail!(Forbidden, "the editor manages \"{name}\"; move_file moves a file")
        }
        _ => {}
    }
    let is_layout = SPATIAL.contains(&name) || name.starts_with("anchor") || name.starts_with("offset_");
    let control =
        is_layout.then(|| object.clone().try_cast::<Control>().ok()).flatten().filter(|it| !it.is_set_as_top_level());
    if let Some(container) =
        control.and_then(|it| it.get_parent()?.try_cast::<Container>().ok()).filter(|it| it.get_class() != "Container")
    {
        bail!(
            BadRequest,
            "{label} is laid out by its {}, which would overwrite \"{name}\"; set custom_minimum_size or size_flags_horizontal and size_flags_vertical",
            container.get_class()
        );
    }
    Ok(())
}
