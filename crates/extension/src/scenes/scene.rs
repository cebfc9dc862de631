//! A scene's nodes by path, and whose they are.

use catalog::{Result, bail, closest, error, list_some};
use godot::classes::{PackedScene, SceneState};
use godot::prelude::*;

use crate::engine;
use crate::files::load;

#[derive(Clone, PartialEq)]
pub struct Scene {
    pub root: Gd<Node>,
}

impl Scene {
    /// Empty for a scene that was never saved.
    pub fn path(&self) -> String {
        self.root.get_scene_file_path().into()
    }

    pub fn label(&self) -> String {
        Some(self.path())
            .filter(|path| !path.is_empty())
            .unwrap_or_else(|| format!("[unsaved scene {}]", self.root.get_name()))
    }

    /// Refuses a scene that the person protects. A read-only one may still be changed, and saved elsewhere.
    pub fn check_unprotected(&self) -> Result<()> {
        crate::turns::before_change_of_scene(self);
        let (session, path) = (crate::session::session(), self.path());
        let permissions = session.permissions()?;
        if permissions.protected.is_empty() || path.is_empty() {
            return Ok(());
        }
        project::guard::check_unprotected(&permissions, &session.project.resolve(&path)?)
    }

    pub fn contains(&self, node: &Gd<Node>) -> bool {
        node.is_instance_valid() && (*node == self.root || self.root.is_ancestor_of(node))
    }

    pub fn path_of(&self, node: &Gd<Node>) -> String {
        self.root.get_path_to(node).to_string()
    }

    /// The node that `path` leads to from `from`, if that is in this scene and not among the editor's own.
    pub fn descend(&self, from: &Gd<Node>, path: &str) -> Option<Gd<Node>> {
        let is_relative = !path.starts_with('/') && !path.contains(':');
        is_relative.then(|| from.get_node_or_null(path))?.filter(|node| self.contains(node))
    }

    /// Also takes the spellings that scripts and other tools use: `$A/B`, `Root/A` and `/root/Root/A`.
    pub fn node(&self, path: &str) -> Result<Gd<Node>> {
        if matches!(path, "" | "." | "/" | "/root") {
            return Ok(self.root.clone());
        }
        let lenient = || {
            let path = path.trim_start_matches('$').trim_start_matches("/root").trim_start_matches('/');
            let below_root = path
                .strip_prefix(&self.root.get_name().to_string())
                .filter(|rest| rest.is_empty() || rest.starts_with('/'));
            self.descend(&self.root, path).or_else(|| self.descend(&self.root, &format!(".{}", below_root?)))
        };
        self.descend(&self.root, path).or_else(lenient).ok_or_else(|| self.missing(path))
    }

    fn missing(&self, path: &str) -> catalog::Error {
        let name = path.rsplit('/').next().unwrap_or_default().trim_start_matches(['%', '$']);
        let nodes = engine::branch(&self.root);
        let names: Vec<_> = nodes.iter().map(|node| node.get_name().to_string()).collect();
        let like = names.iter().find(|known| *known == name).or_else(|| closest(name, &names));
        let found = nodes.iter().zip(&names).filter(|(_, known)| Some(*known) == like);
        let hint = match list_some(found.map(|(node, _)| format!("\"{}\"", self.path_of(node))), 3) {
            none if none.is_empty() => "; inspect tree lists them".into(),
            some => format!("; did you mean {some}?"),
        };
        error!(NotFound, "no node \"{path}\" in {}{hint}", self.label())
    }

    /// Like [`Self::node`], for one that an op will change.
    pub fn stored_node(&self, path: &str) -> Result<Gd<Node>> {
        let node = self.node(path)?;
        if node != self.root && node.get_owner().is_none() {
            bail!(BadRequest, "{path} was made by a script or by its parent, and is not saved with the scene");
        }
        Ok(node)
    }

    /// Like [`Self::stored_node`], for one that an op will remove, move, rename or replace.
    pub fn own_node(&self, path: &str) -> Result<Gd<Node>> {
        let node = self.stored_node(path)?;
        let source = match node.get_owner().filter(|owner| *owner != self.root) {
            Some(instance) => Some(instance.get_scene_file_path().to_string()),
            None if node == self.root => None,
            None => self.base_with(&self.path_of(&node)),
        };
        match source {
            Some(source) => {
                bail!(BadRequest, "{path} comes from {source}, so only its properties can change here; edit that scene")
            }
            None => Ok(node),
        }
    }

    /// The scenes that this one inherits from, nearest first.
    pub fn bases(&self) -> Vec<Gd<SceneState>> {
        super::disk::base_of(self).and_then(|path| load::scene(&path).ok()).map_or_else(
            Vec::new,
            |base: Gd<PackedScene>| {
                std::iter::successors(base.get_state(), |state| state.get_base_scene_state()).collect()
            },
        )
    }

    fn base_with(&self, path: &str) -> Option<String> {
        self.bases().into_iter().find(|state| index_in(state, path).is_some()).map(|state| state.get_path().into())
    }

    /// The instanced or inherited scene that puts `node` in `group`, if one does.
    pub fn source_of_group(&self, node: &Gd<Node>, group: &str) -> Option<String> {
        let holders = std::iter::successors(Some(node.clone()), |node| node.get_owner());
        let mut states = holders.flat_map(|holder| {
            let file = || load::scene(&holder.get_scene_file_path().to_string()).ok()?.get_state();
            let states = match holder == self.root {
                true => self.bases(),
                false if holder.get_scene_file_path().is_empty() => Vec::new(),
                false => std::iter::successors(file(), |state| state.get_base_scene_state()).collect(),
            };
            states.into_iter().map(move |state| (state, holder.get_path_to(node).to_string()))
        });
        let has_it = |(state, path): &(Gd<SceneState>, String)| {
            index_in(state, path).is_some_and(|index| state.get_node_groups(index).contains(group))
        };
        states.find(has_it).map(|(state, _)| state.get_path().into())
    }

    /// Its class, or for an instance its scene's path.
    pub fn kind_of(&self, node: &Gd<Node>) -> String {
        let file = node.get_scene_file_path();
        if file.is_empty() || *node == self.root { engine::classes::name_of(node) } else { file.into() }
    }

    /// The instances that `node` is inside of and whose children are not editable.
    pub fn closed_instances_above(&self, node: &Gd<Node>) -> Vec<Gd<Node>> {
        let owners = std::iter::successors(node.get_owner(), |owner| owner.get_owner());
        owners.filter(|owner| *owner != self.root && !self.root.is_editable_instance(owner)).collect()
    }

    /// Whether it instances or inherits the scene at `path`, at any depth.
    pub fn depends_on(&self, path: &str) -> bool {
        let mut files: Vec<String> =
            engine::branch(&self.root).iter().skip(1).map(|node| node.get_scene_file_path().into()).collect();
        files.extend(super::disk::base_of(self));
        files.retain(|file| !file.is_empty());
        files.sort_unstable();
        files.dedup();
        files.iter().any(|file| file == path || inherits(file, path))
    }
}

fn index_in(state: &Gd<SceneState>, path: &str) -> Option<i32> {
    (0..state.get_node_count()).find(|index| state.get_node_path(*index).to_string().trim_start_matches("./") == path)
}

/// Whether the scene at `file` inherits the one at `path`.
fn inherits(file: &str, path: &str) -> bool {
    let state =
        load::cached(file).and_then(|scene| scene.try_cast::<PackedScene>().ok()).and_then(|scene| scene.get_state());
    match state {
        Some(state) => std::iter::successors(state.get_base_scene_state(), |state| state.get_base_scene_state())
            .any(|base| base.get_path() == path),
        None => super::disk::base_in_file(file).is_some_and(|base| base == path || inherits(&base, path)),
    }
}
