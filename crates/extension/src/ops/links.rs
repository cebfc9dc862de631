//! What leads to a node by its path or by reference: properties, animation tracks and scripts.
//!
//! An op notes the [`Links`] around a branch before it changes the tree, and has them [`Links::follow`]
//! afterwards. Properties and tracks are mended; scripts are only pointed out.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use catalog::{Result, count, list_some};
use godot::classes::{Animation, AnimationMixer, Resource, Script};
use godot::prelude::*;

use super::assign::changeable_file;
use super::batch::Batch;
use crate::engine::{self, classes};
use crate::files::load;
use crate::scenes::Scene;
use crate::values::{self, properties};

/// What a script has that can lead to a node.
struct ScriptLinks {
    exports: Vec<StringName>,
    /// Each path in its text, with its line.
    paths: Vec<(usize, String)>,
}

/// The nodes that may hold a link. It is made once for a batch, since that means a walk of the scene.
#[derive(Default)]
pub struct Index {
    holders: Option<Vec<Gd<Node>>>,
    by_class: HashMap<String, Rc<[StringName]>>,
    by_script: HashMap<InstanceId, Rc<ScriptLinks>>,
}

impl Index {
    /// Call it for a node that is new or whose properties changed.
    pub fn include(&mut self, node: &Gd<Node>) {
        if self.holders.is_some() && self.may_link(node) {
            self.holders.get_or_insert_default().push(node.clone());
        }
    }

    pub fn forget_scripts(&mut self) {
        self.by_script.clear();
    }

    fn holders(&mut self, scene: &Scene) -> Vec<Gd<Node>> {
        let mut holders = self
            .holders
            .take()
            .unwrap_or_else(|| engine::branch(&scene.root).into_iter().filter(|node| self.may_link(node)).collect());
        let mut seen = BTreeSet::new();
        holders.retain(|node| scene.contains(node) && seen.insert(node.instance_id()));
        self.holders = Some(holders.clone());
        holders
    }

    fn may_link(&mut self, node: &Gd<Node>) -> bool {
        let is_set = |value: Variant| !leaves(&value).is_empty();
        node.get_script().is_some() || self.names(node).iter().any(|name| is_set(node.get(name)))
    }

    /// The properties of `node` that can hold a link.
    fn names(&mut self, node: &Gd<Node>) -> Vec<StringName> {
        let object = node.clone().upcast();
        let native = self.by_class.entry(node.get_class().into()).or_insert_with(|| {
            let all = properties::of_class(&object);
            all.values().filter(|it| it.is_stored() && it.kind.can_link()).map(|it| it.key.clone()).collect()
        });
        let mut names = native.to_vec();
        for script in classes::scripts_of(&object) {
            names.extend(self.of_script(&script).exports.iter().cloned());
        }
        names.extend(node.get_meta_list().iter_shared().map(|key| StringName::from(&format!("metadata/{key}"))));
        names
    }

    fn of_script(&mut self, script: &Gd<Script>) -> Rc<ScriptLinks> {
        Rc::clone(self.by_script.entry(script.instance_id()).or_insert_with(|| {
            let all = properties::from_list(&script.get_script_property_list());
            let exports = all.into_iter().filter(|it| it.is_stored() && it.kind.can_link()).map(|it| it.key).collect();
            Rc::new(ScriptLinks {
                exports,
                paths: project::gdscript::node_paths(&script.get_source_code().to_string()),
            })
        }))
    }
}

/// The node paths and nodes in a value, in the order in which [`with_leaves`] replaces them.
fn leaves(value: &Variant) -> Vec<Variant> {
    let mut found = Vec::new();
    with_leaves(value, &mut |leaf| {
        found.push(leaf.clone());
        leaf.clone()
    });
    found
}

fn with_leaves(value: &Variant, replace: &mut dyn FnMut(&Variant) -> Variant) -> Variant {
    let parts: Vec<(Variant, Variant)> = match value.get_type() {
        VariantType::NODE_PATH if value.booleanize() => return replace(value),
        VariantType::OBJECT if engine::object::<Node>(value).is_some() => return replace(value),
        VariantType::ARRAY => {
            (0_i64..).map(|index| index.to_variant()).zip(values::items(value).unwrap_or_default()).collect()
        }
        VariantType::DICTIONARY => values::entries(value).unwrap_or_default(),
        _ => return value.clone(),
    };
    let copy = values::detached(value.clone());
    for (key, old) in parts {
        let new = with_leaves(&old, replace);
        if new != old {
            copy.call("set", &[key, new]);
        }
    }
    copy
}

fn target_of(from: &Gd<Node>, leaf: &Variant) -> Option<Gd<Node>> {
    match leaf.try_to::<NodePath>() {
        Ok(path) if path.is_absolute() => None,
        Ok(path) => from.get_node_or_null(&path),
        Err(_) => engine::object(leaf),
    }
}

/// `path`, leading from `from` to `target`; unchanged if it already does.
fn redirect(path: &NodePath, from: &Gd<Node>, target: &Gd<Node>) -> NodePath {
    if from.get_node_or_null(path).as_ref() == Some(target) {
        return path.clone();
    }
    let inside =
        if path.get_subname_count() > 0 { format!(":{}", path.get_concatenated_subnames()) } else { String::new() };
    format!("{}{inside}", from.get_path_to(target)).as_str().into()
}

struct PropertyLink {
    holder: Gd<Node>,
    name: StringName,
    value: Variant,
    targets: Vec<Option<Gd<Node>>>,
}

struct TrackLink {
    mixer: Gd<Node>,
    /// The node that the tracks' paths start from.
    base: Gd<Node>,
    animation: Gd<Animation>,
    library: Gd<Resource>,
    track: i32,
    target: Gd<Node>,
}

struct ScriptLink {
    holder: Gd<Node>,
    place: String,
    path: String,
    target: Gd<Node>,
}

#[derive(Default)]
pub struct Links {
    properties: Vec<PropertyLink>,
    tracks: Vec<TrackLink>,
    scripts: Vec<ScriptLink>,
}

impl Links {
    /// The links that start or end in `top`'s branch.
    pub fn around(batch: &mut Batch, top: &Gd<Node>) -> Result<Self> {
        let (scene, branch) = (batch.scene()?, Scene { root: top.clone() });
        let mut links = Self::default();
        for holder in batch.links.holders(&scene) {
            let matters =
                |target: &Gd<Node>| scene.contains(target) && (branch.contains(target) || branch.contains(&holder));
            for name in batch.links.names(&holder) {
                let value = holder.get(&name);
                let targets: Vec<_> =
                    leaves(&value).iter().map(|leaf| target_of(&holder, leaf).filter(matters)).collect();
                if targets.iter().any(Option::is_some) {
                    links.properties.push(PropertyLink { holder: holder.clone(), name, value, targets });
                }
            }
            for script in classes::scripts_of(&holder.clone().upcast()) {
                for (line, path) in &batch.links.of_script(&script).paths {
                    let link = |target| ScriptLink {
                        holder: holder.clone(),
                        place: format!("{}:{line}", script.get_path()),
                        path: path.clone(),
                        target,
                    };
                    links.scripts.extend(scene.descend(&holder, path).filter(matters).map(link));
                }
            }
            if let Ok(mixer) = holder.clone().try_cast::<AnimationMixer>() {
                links.tracks.extend(
                    tracks_of(&mixer).into_iter().filter(|link| matters(&link.target) || branch.contains(&link.base)),
                );
            }
        }
        Ok(links)
    }

    /// Clears the references to nodes that lead out of `top`'s branch, which a scene of its own cannot store.
    pub fn cut_outward(&self, batch: &mut Batch, top: &Gd<Node>) {
        let branch = Scene { root: top.clone() };
        for link in self.properties.iter().filter(|link| branch.contains(&link.holder)) {
            let is_outward = |leaf: &Variant| engine::object::<Node>(leaf).is_some_and(|node| !branch.contains(&node));
            let cut =
                with_leaves(&link.value, &mut |leaf| if is_outward(leaf) { Variant::nil() } else { leaf.clone() });
            if cut != link.value {
                batch.journal.set(&link.holder.clone().upcast(), &link.name, &cut);
            }
        }
    }

    /// `successor` gives the node that now stands for one from before, or nothing if it is gone.
    pub fn follow(self, batch: &mut Batch, successor: impl Fn(&Gd<Node>) -> Option<Gd<Node>>) -> Result<()> {
        let scene = batch.scene()?;
        for link in self.properties {
            let Some(holder) = successor(&link.holder) else { continue };
            let (mut targets, mut lost) = (link.targets.iter(), false);
            let new = with_leaves(&link.value, &mut |leaf| match (
                targets.next().cloned().flatten().map(|it| successor(&it)),
                leaf.try_to::<NodePath>(),
            ) {
                (None, _) => leaf.clone(),
                (Some(Some(target)), Ok(path)) => redirect(&path, &holder, &target).to_variant(),
                (Some(Some(target)), Err(_)) => target.to_variant(),
                (Some(None), path) => {
                    lost = true;
                    path.map_or(Variant::nil(), |_| NodePath::default().to_variant())
                }
            });
            let object = holder.clone().upcast::<Object>();
            // An AnimationTree follows its player by itself, but would not follow it back.
            if holder == link.holder && new != link.value && object.get(&link.name) == new {
                properties::put(&object, &link.name, &link.value);
            }
            if object.get(&link.name) != new && properties::find(&object, &link.name.to_string()).is_some() {
                batch.expose(&holder)?;
                batch.journal.set(&object, &link.name, &new);
                if lost {
                    batch.warn(format!(
                        "{}:{} pointed at a removed node, and is cleared",
                        scene.path_of(&holder),
                        link.name
                    ));
                }
            }
        }
        follow_tracks(batch, self.tracks, &successor)?;
        let is_broken = |link: &&ScriptLink| {
            successor(&link.holder).is_some_and(|holder| {
                scene.descend(&holder, &link.path).is_none_or(|now| Some(now) != successor(&link.target))
            })
        };
        for link in self.scripts.iter().filter(is_broken) {
            let now = successor(&link.holder)
                .zip(successor(&link.target))
                .map(|(holder, target)| holder.get_path_to(&target));
            let advice = now.map_or("which is gone".into(), |path| format!("which is now \"{path}\""));
            batch.warn(format!("{} names \"{}\", {advice}", link.place, link.path));
        }
        Ok(())
    }
}

fn tracks_of(mixer: &Gd<AnimationMixer>) -> Vec<TrackLink> {
    let Some(base) = mixer.get_node_or_null(&mixer.get_root_node()) else { return Vec::new() };
    let mut links = Vec::new();
    for library in
        mixer.get_animation_library_list().iter_shared().filter_map(|name| mixer.get_animation_library(&name))
    {
        for animation in library.get_animation_list().iter_shared().filter_map(|name| library.get_animation(&name)) {
            for track in 0..animation.get_track_count() {
                let Some(target) = target_of(&base, &animation.track_get_path(track).to_variant()) else { continue };
                let (mixer, library) = (mixer.clone().upcast(), library.clone().upcast());
                links.push(TrackLink {
                    mixer,
                    base: base.clone(),
                    animation: animation.clone(),
                    library,
                    track,
                    target,
                });
            }
        }
    }
    links
}

fn follow_tracks(
    batch: &mut Batch,
    tracks: Vec<TrackLink>,
    successor: impl Fn(&Gd<Node>) -> Option<Gd<Node>>,
) -> Result<()> {
    let scene = batch.scene()?;
    let (mut followed, mut broken) = (0, BTreeSet::new());
    for link in tracks {
        let (Some(mixer), Some(base)) = (successor(&link.mixer), successor(&link.base)) else { continue };
        let old = link.animation.track_get_path(link.track);
        let new = successor(&link.target).map(|target| redirect(&old, &base, &target));
        if new.as_ref() == Some(&old) {
            continue;
        }
        let paths = [link.animation.get_path(), link.library.get_path()].map(String::from);
        let file = paths
            .iter()
            .filter_map(|path| path.split("::").next())
            .find(|file| !file.is_empty())
            .filter(|file| *file != scene.path());
        match (new, file.map(|file| changeable_file(&load::existing(file)?)).transpose()) {
            (Some(new), Ok(file)) => {
                file.inspect(|file| batch.journal.touch(file));
                batch.journal.call(
                    &link.animation,
                    ("track_set_path", vslice![link.track, new]),
                    ("track_set_path", vslice![link.track, old]),
                );
                followed += 1;
            }
            _ => drop(broken.insert(format!("\"{old}\" in {}", scene.path_of(&mixer)))),
        }
    }
    if followed > 0 {
        batch.say(|| format!("updated {}", count(followed, "animation track")));
    }
    if !broken.is_empty() {
        batch.warn(format!("these animation tracks lead nowhere now: {}", list_some(broken, 6)));
    }
    Ok(())
}
