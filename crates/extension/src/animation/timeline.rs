//! Finding players and animations by the arguments that all timeline calls share, and times on them.

use catalog::{Result, Time, bail, error, list_some, suggest};
use godot::classes::{Animation, AnimationLibrary, AnimationPlayer, Resource};
use godot::prelude::*;

use super::slot;
use crate::files::load;
use crate::ops::{Batch, assign, build};
use crate::scenes::Scene;
use crate::session::session;

pub const RESET: &str = "RESET";

/// Turns a [`Time`] into seconds. Every time in a call goes through here.
#[derive(Clone, Copy)]
pub struct Clock<'a>(pub Option<&'a Gd<Animation>>);

impl Clock<'_> {
    pub fn seconds(self, time: &Time) -> Result<f64> {
        match (time, self.0) {
            (Time::Seconds(seconds), _) => Ok(*seconds),
            (Time::Named(name), Some(animation)) if animation.has_marker(name) => Ok(animation.get_marker_time(name)),
            (Time::Named(name), Some(animation)) if name == "end" => Ok(animation.get_length().into()),
            (Time::Named(name), animation) => {
                let markers = animation.map(|it| it.get_marker_names().to_vec()).unwrap_or_default();
                let hint = suggest(name, markers.into_iter().map(String::from));
                bail!(NotFound, "\"{name}\" is neither a time in seconds nor a marker{hint}")
            }
        }
    }
}

/// Those inside instances too.
pub fn players(scene: &Scene) -> Vec<Gd<AnimationPlayer>> {
    let below = scene.root.find_children_ex("").type_("AnimationPlayer").done();
    std::iter::once(scene.root.clone()).chain(below.iter_shared()).filter_map(|node| node.try_cast().ok()).collect()
}

/// Those that are not inside an instance.
pub fn own_players(scene: &Scene) -> Vec<Gd<AnimationPlayer>> {
    players(scene).into_iter().filter(|player| player.get_owner().is_none_or(|owner| owner == scene.root)).collect()
}

/// Those that have the animation, or else all; the scene's own if there are any among them.
pub fn players_with(scene: &Scene, name: Option<&str>) -> Vec<Gd<AnimationPlayer>> {
    let (own, all) = (own_players(scene), players(scene));
    let having = |players: &[Gd<AnimationPlayer>]| {
        players.iter().filter(|it| name.is_none_or(|name| it.has_animation(name))).cloned().collect::<Vec<_>>()
    };
    [having(&own), having(&all), own, all].into_iter().find(|players| !players.is_empty()).unwrap_or_default()
}

/// The one that is named, or else the only one among `candidates`, if there is any.
pub fn player(
    scene: &Scene,
    given: Option<&str>,
    candidates: impl FnOnce(&Scene) -> Vec<Gd<AnimationPlayer>>,
) -> Result<Option<Gd<AnimationPlayer>>> {
    if let Some(path) = given.filter(|path| !path.is_empty()) {
        let misfit =
            |node: Gd<Node>| error!(BadRequest, "\"player\": {path} is a {}, not an AnimationPlayer", node.get_class());
        return scene.stored_node(path)?.try_cast().map(Some).map_err(misfit);
    }
    let mut players = candidates(scene);
    if players.len() > 1 {
        let paths = players.into_iter().map(|player| scene.path_of(&player.upcast()));
        bail!(BadRequest, "say which \"player\": {}", list_some(paths, 8));
    }
    Ok(players.pop())
}

/// Without RESET.
pub fn names(player: &Gd<AnimationPlayer>) -> Vec<String> {
    player.get_animation_list().as_slice().iter().map(String::from).filter(|name| name != RESET).collect()
}

/// The name that is given and known, or else the only one.
pub fn choose(given: Option<&str>, known: &[String]) -> Result<String> {
    match (given, known) {
        (Some(name), _) if known.iter().any(|it| it == name) => Ok(name.into()),
        (None, [only]) => Ok(only.clone()),
        (_, []) => bail!(NotFound, "there is no animation yet; the op animate with \"animation\", a name, makes one"),
        (Some(name), _) => {
            bail!(NotFound, "no animation \"{name}\" among {}{}", list_some(known, 12), suggest(name, known))
        }
        (None, _) => bail!(BadRequest, "say which \"animation\": {}", list_some(known, 12)),
    }
}

/// The animation of `player` that is named, or else its only one.
pub fn animation(player: &Gd<AnimationPlayer>, given: Option<&str>) -> Result<(String, Gd<Animation>)> {
    let name = given
        .filter(|name| player.has_animation(*name))
        .map_or_else(|| choose(given, &names(player)), |it| Ok(it.into()))?;
    let animation =
        player.get_animation(&name).ok_or_else(|| error!(Internal, "the player lists {name} but lacks it"))?;
    Ok((name, animation))
}

pub fn check_name(name: &str) -> Result<()> {
    if name.contains(['/', ':', ',', '[']) || name.trim() != name {
        bail!(BadRequest, "\"{name}\" cannot name an animation or library: it has / : , [ or a space at an end");
    }
    Ok(())
}

/// Where an op's animation is, or is to be.
#[derive(Clone)]
pub struct Place {
    pub player: Option<Gd<AnimationPlayer>>,
    /// The library's name on the player.
    pub prefix: String,
    /// Within the library. Empty for the library itself.
    pub name: String,
    /// The file that the op named.
    file: Option<Gd<Resource>>,
}

/// An animation that an op may change.
pub struct Timeline {
    pub place: Place,
    pub animation: Gd<Animation>,
    pub is_new: bool,
}

impl Place {
    pub fn on(player: &Gd<AnimationPlayer>, full_name: &str) -> Self {
        let (prefix, name) = full_name.split_once('/').unwrap_or(("", full_name));
        Self { player: Some(player.clone()), prefix: prefix.into(), name: name.into(), file: None }
    }

    /// The player that an op means, which is added to a scene that has none if the op `may_add`.
    pub fn player(batch: &mut Batch, given: Option<&str>, may_add: bool) -> Result<Gd<AnimationPlayer>> {
        let scene = batch.scene()?;
        match player(&scene, given, own_players)? {
            Some(player) => Ok(player),
            None if may_add => {
                let player = build::child(batch, &scene.root, "AnimationPlayer")?;
                batch.say(|| format!("added {}", build::describe(&scene, &player)));
                Ok(player.cast())
            }
            None => bail!(NotFound, "{} has no AnimationPlayer of its own; give \"player\"", scene.label()),
        }
    }

    pub fn find(
        batch: &mut Batch,
        player: Option<&str>,
        path: Option<&str>,
        name: Option<&str>,
        may_add: bool,
    ) -> Result<Self> {
        let name = name.filter(|name| !name.is_empty());
        let player = (player.is_some() || path.is_none()).then(|| Self::player(batch, player, may_add)).transpose()?;
        let Some(path) = path else {
            let player = player.ok_or_else(|| error!(Internal, "no player"))?;
            return Ok(Self::on(&player, &name.map_or_else(|| choose(None, &names(&player)), |name| Ok(name.into()))?));
        };
        if may_add && !session().project.resolve(path)?.exists() {
            let path = session().project.vacant(path)?;
            batch.journal.write(&path, load::to_bytes(&AnimationLibrary::new_gd().upcast(), &path)?)?;
        }
        let file = load::resource(path)?;
        let stem = file.get_path().get_file().get_basename().to_string();
        let (prefix, name) = name
            .and_then(|name| name.split_once('/'))
            .map_or((None, name), |(prefix, name)| (Some(prefix), Some(name)));
        let mut place =
            Self { player, prefix: prefix.unwrap_or_default().into(), name: String::new(), file: Some(file.clone()) };
        match file.try_cast::<AnimationLibrary>() {
            Ok(library) => {
                let known: Vec<_> = library.get_animation_list().iter_shared().map(String::from).collect();
                let only = || if place.player.is_some() { Ok(String::new()) } else { choose(None, &known) };
                place.name = name.map_or_else(only, |name| Ok(name.into()))?;
                place.attach(batch, &library, prefix, &stem)?;
            }
            Err(file) if file.is_class("Animation") => place.name = name.map_or(stem, String::from),
            Err(file) => bail!(BadRequest, "{path} is a {}, not an AnimationLibrary or Animation", file.get_class()),
        }
        Ok(place)
    }

    fn attach(
        &mut self,
        batch: &mut Batch,
        library: &Gd<AnimationLibrary>,
        prefix: Option<&str>,
        stem: &str,
    ) -> Result<()> {
        let Some(player) = self.player.clone() else { return Ok(()) };
        let held = player
            .get_animation_library_list()
            .iter_shared()
            .find(|name| player.get_animation_library(name).as_ref() == Some(library));
        self.prefix = held.as_ref().map_or_else(|| prefix.unwrap_or(stem).into(), StringName::to_string);
        if held.is_none() {
            if player.has_animation_library(&self.prefix) {
                bail!(
                    Exists,
                    "the player has another library named \"{}\"; give \"animation\": \"other/\"",
                    self.prefix
                );
            }
            self.put_library(batch, None, Some(library))?;
        }
        Ok(())
    }

    /// Another animation of the same player or file.
    pub fn beside(&self, name: &str) -> Self {
        self.player.as_ref().map_or_else(|| Self { name: name.into(), ..self.clone() }, |player| Self::on(player, name))
    }

    pub fn full_name(&self) -> String {
        if self.prefix.is_empty() { self.name.clone() } else { format!("{}/{}", self.prefix, self.name) }
    }

    pub fn base(&self) -> Option<Gd<Node>> {
        slot::base_of(self.player.as_ref()?)
    }

    /// `"walk" on Hero/Animations`
    pub fn label(&self, batch: &Batch) -> String {
        let holder = match (batch.scene(), &self.player) {
            (Ok(scene), Some(player)) => format!("on {}", scene.path_of(&player.clone().upcast())),
            _ => format!("in {}", self.file.as_ref().map(|file| file.get_path()).unwrap_or_default()),
        };
        format!("\"{}\" {holder}", self.full_name())
    }

    pub fn library(&self) -> Option<Gd<AnimationLibrary>> {
        match &self.player {
            Some(player) => {
                player.has_animation_library(&self.prefix).then(|| player.get_animation_library(&self.prefix))?
            }
            None => self.file.clone()?.try_cast().ok(),
        }
    }

    pub fn existing(&self) -> Option<Gd<Animation>> {
        let listed = || self.library().filter(|library| library.has_animation(&self.name))?.get_animation(&self.name);
        listed().or_else(|| self.file.clone().filter(|_| self.player.is_none())?.try_cast().ok())
    }

    pub fn require(&self) -> Result<Gd<Animation>> {
        let in_library = || self.library().map(|it| it.get_animation_list().iter_shared().map(String::from).collect());
        self.existing().ok_or_else(|| {
            let known = self.player.as_ref().map(names).or_else(in_library).unwrap_or_default();
            choose(Some(&self.full_name()), &known)
                .err()
                .unwrap_or_else(|| error!(NotFound, "no animation {}", self.name))
        })
    }

    pub fn put_library(
        &self,
        batch: &mut Batch,
        old: Option<&Gd<AnimationLibrary>>,
        new: Option<&Gd<AnimationLibrary>>,
    ) -> Result<()> {
        let Some(player) = self.player.clone().map(Gd::upcast::<Node>) else {
            bail!(BadRequest, "only a player has libraries; give \"player\"")
        };
        check_name(&self.prefix)?;
        batch.expose(&player)?;
        let removing = ("remove_animation_library", &[self.prefix.to_variant()][..]);
        let adding = |library: &Gd<AnimationLibrary>| [self.prefix.to_variant(), library.to_variant()];
        old.inspect(|old| batch.journal.call(&player, removing, ("add_animation_library", &adding(old))));
        new.inspect(|new| batch.journal.call(&player, ("add_animation_library", &adding(new)), removing));
        Ok(())
    }

    /// The library, made if it is missing and copied if it is another scene's; and the file that stores it.
    pub fn own_library(&self, batch: &mut Batch) -> Result<(Gd<AnimationLibrary>, Option<Gd<Resource>>)> {
        let old = self.library();
        let (library, file) = match &old {
            Some(old) => assign::changeable(batch, old, None, &format!("the library \"{}\"", self.prefix))?,
            None => (AnimationLibrary::new_gd(), None),
        };
        if old.as_ref() != Some(&library) {
            self.put_library(batch, old.as_ref(), Some(&library))?;
        }
        Ok((library, file))
    }

    pub fn put_animation(&self, batch: &mut Batch, new: Option<&Gd<Animation>>) -> Result<()> {
        check_name(&self.name)?;
        let (library, _) = self.own_library(batch)?;
        let call = |animation: Option<&Gd<Animation>>| match animation {
            Some(animation) => ("add_animation", vec![self.name.to_variant(), animation.to_variant()]),
            None => ("remove_animation", vec![self.name.to_variant()]),
        };
        let (redo, undo) = (call(new), call(self.existing().as_ref()));
        // The player forgets its blend times for an animation that leaves, even for a moment.
        let watched = self.player.clone().and_then(|player| batch.journal.watch(&player.upcast()));
        batch.journal.call(&library, (redo.0, &redo.1), (undo.0, &undo.1));
        batch.journal.keep_side_effects(watched);
        Ok(())
    }

    /// The animation, fit to be changed. A missing one is made, as a copy of `like` if that is given.
    pub fn open(self, batch: &mut Batch, like: Option<Gd<Animation>>) -> Result<Timeline> {
        let given = self.file.clone().and_then(|file| file.try_cast::<Animation>().ok());
        let old = self.existing();
        if old.is_some() && (like.is_some() || given.as_ref().is_some_and(|given| Some(given) != old.as_ref())) {
            bail!(Exists, "{} is there already; remove it first, or give another name", self.label(batch));
        }
        let is_new = old.is_none() && given.is_none() && like.is_none();
        let mut animation =
            old.clone().or(given).unwrap_or_else(|| like.map_or_else(Animation::new_gd, |it| it.duplicate_resource()));
        // A new animation has no path yet, and is stored wherever its library is.
        let within = if animation.is_built_in() { self.own_library(batch)?.1 } else { None };
        animation = assign::changeable(batch, &animation, within, &format!("the animation \"{}\"", self.name))?.0;
        if old.is_none() && animation.is_built_in() {
            animation.set_name(&self.name);
        }
        if old.as_ref() != Some(&animation) {
            self.put_animation(batch, Some(&animation))?;
        }
        Ok(Timeline { place: self, animation, is_new })
    }
}

impl Timeline {
    pub fn seconds(&self, time: &Time) -> Result<f32> {
        Clock(Some(&self.animation)).seconds(time).map(|seconds| seconds as f32)
    }

    pub fn set(&self, batch: &mut Batch, property: &str, value: impl ToGodot) {
        let (object, value) = (self.animation.clone().upcast::<Object>(), value.to_variant());
        if object.get(property) != value {
            batch.journal.set(&object, &property.into(), &value);
        }
    }

    /// Makes it last until `seconds`, or for a new one just so long.
    pub fn reach(&self, batch: &mut Batch, seconds: f32) {
        if seconds > self.animation.get_length() || (self.is_new && seconds > 0.0) {
            self.set(batch, "length", seconds);
        }
    }

    pub fn set_autoplay(&self, batch: &mut Batch, on: bool) -> Result<()> {
        let player = self.place.player.clone().ok_or_else(|| error!(BadRequest, "\"autoplay\" needs \"player\""))?;
        let name = self.place.full_name();
        if (player.get("autoplay").to_string() == name) != on {
            build::put(
                batch,
                &player.upcast(),
                &serde_json::json!({"autoplay": if on { name } else { String::new() }}),
            )?;
        }
        Ok(())
    }
}
