//! Changes that can be taken back.
//!
//! Each primitive here applies a change at once and records it. A batch that fails replays the record
//! backwards; one that succeeds hands it to the editor's history as one [`history::Step`].

pub mod cells;
mod change;
pub mod history;
mod shared;
pub mod unsaved;
pub mod walk;

use std::collections::HashSet;

use catalog::Result;
use godot::classes::{ProjectSettings, Resource};
use godot::prelude::*;
use project::ResPath;

use self::change::Placement;
pub use self::change::{Change, replay};
use self::walk::Direction;
use crate::engine::{self, internals};
use crate::files::change::FileChange;
use crate::files::relocate::Relocation;
use crate::files::settings;
use crate::values::{self, properties};

#[derive(Default)]
pub struct Journal {
    changes: Vec<Change>,
    /// Objects that this batch made. Undo takes them away whole, so their properties need no record.
    fresh: HashSet<InstanceId>,
    settings_changed: bool,
}

/// An object's stored values, from [`Journal::watch`].
pub struct Watched {
    object: Gd<Object>,
    values: properties::Snapshot,
    position: usize,
}

impl Journal {
    /// Takes charge of a new node that is not yet in the scene: it is freed if the batch is taken back.
    pub fn adopt(&mut self, node: &Gd<Node>) {
        self.fresh.insert(node.instance_id());
        self.changes.push(Change::Made(node.clone()));
    }

    /// Marks an object that goes away with one that was adopted.
    pub fn mark_fresh(&mut self, id: InstanceId) {
        self.fresh.insert(id);
    }

    pub fn is_fresh(&self, object: &Gd<Object>) -> bool {
        self.fresh.contains(&object.instance_id())
    }

    pub fn set(&mut self, object: &Gd<Object>, name: &StringName, value: &Variant) {
        if !self.is_fresh(object) {
            let old = values::detached(object.get(name));
            self.changes.push(Change::Property { object: object.clone(), name: name.clone(), old, new: value.clone() });
        }
        properties::put(object, name, value);
    }

    /// Setting one property can change others: `hframes` clamps `frame`, a script takes its variables along.
    /// Call this before such a change and [`Self::keep_side_effects`] after it.
    pub fn watch(&self, object: &Gd<Object>) -> Option<Watched> {
        let watched =
            || Watched { object: object.clone(), values: properties::snapshot(object), position: self.changes.len() };
        (!self.is_fresh(object)).then(watched)
    }

    pub fn keep_side_effects(&mut self, watched: Option<Watched>) {
        let Some(mut watched) = watched else { return };
        watched.values.retain(|(name, old)| watched.object.get(name) != *old);
        self.keep_all(Some(watched));
    }

    /// For side effects that come later, such as a container laying out its new child.
    pub fn keep_all(&mut self, watched: Option<Watched>) {
        if let Some(Watched { object, values, position }) = watched {
            self.changes.insert(position, Change::Restore { object, values });
        }
    }

    /// Records a change that something else has made to `object`, whose snapshot was `before`. Says whether
    /// there was one.
    pub fn keep_state(&mut self, object: &Gd<Object>, before: properties::Snapshot) -> bool {
        let after = properties::snapshot(object);
        let changed = after != before;
        if changed && !self.is_fresh(object) {
            self.changes.push(Change::State { object: object.clone(), before, after });
        }
        changed
    }

    /// Calls a method whose effect another call takes back.
    pub fn call(
        &mut self,
        object: &Gd<impl Inherits<Object>>,
        redo: (&'static str, &[Variant]),
        undo: (&'static str, &[Variant]),
    ) {
        let mut object = object.clone().upcast();
        object.call(redo.0, redo.1);
        self.changes.push(Change::Call { object, redo: (redo.0, redo.1.to_vec()), undo: (undo.0, undo.1.to_vec()) });
    }

    /// Calls a method that takes one value, which was `old`.
    pub fn exchange(&mut self, object: &Gd<impl Inherits<Object>>, method: &'static str, old: Variant, new: Variant) {
        self.call(object, (method, &[new]), (method, &[old]));
    }

    /// Puts `node` under `parent`, last if there is no `index`, and gives each node of `owners` its owner.
    pub fn attach(
        &mut self,
        node: &Gd<Node>,
        parent: &Gd<Node>,
        index: Option<i32>,
        owners: Vec<(Gd<Node>, Gd<Node>)>,
    ) {
        let placement = Placement { node: node.clone(), parent: parent.clone(), index, owners };
        placement.attach();
        self.changes.push(Change::Attach(placement));
    }

    /// Takes `node` out of the scene, and returns the owners that this cost its branch.
    pub fn detach(&mut self, node: &Gd<Node>) -> Vec<(Gd<Node>, Gd<Node>)> {
        let Some(parent) = node.get_parent() else { return Vec::new() };
        let outside =
            |inner: Gd<Node>| inner.get_owner().filter(|owner| owner.is_ancestor_of(node)).map(|owner| (inner, owner));
        let owners: Vec<_> = engine::branch(node).into_iter().filter_map(outside).collect();
        let placement = Placement { node: node.clone(), parent, index: Some(node.get_index()), owners: owners.clone() };
        placement.detach();
        self.changes.push(Change::Detach(placement));
        owners
    }

    /// Marks a detached node as gone: it is freed once the step can no longer be undone.
    pub fn discard(&mut self, node: &Gd<Node>) {
        self.changes.push(Change::Discarded(node.clone()));
    }

    pub fn replace_root(&mut self, old: &Gd<Node>, new: &Gd<Node>) -> Result<()> {
        internals::set_scene_root(new)?;
        self.changes.push(Change::Root { old: old.clone(), new: new.clone() });
        Ok(())
    }

    /// Records that a resource file no longer agrees with what the editor holds.
    pub fn touch(&mut self, resource: &Gd<Resource>) {
        let is_it = |change: &Change| matches!(change, Change::Touched(touch) if touch.resource == *resource);
        if !self.changes.iter().rev().take(64).any(is_it) {
            self.changes.push(Change::Touched(unsaved::Touch::new(resource)));
        }
    }

    /// Writes a file, and returns the checkpoint of what it held.
    pub fn write(&mut self, path: &ResPath, bytes: Vec<u8>) -> Result<Option<String>> {
        let (change, checkpoint) = FileChange::make(path, bytes)?;
        self.changes.push(Change::File(change));
        Ok(checkpoint)
    }

    /// Takes charge of a new file that Godot has written on this batch's behalf.
    pub fn adopt_file(&mut self, path: &ResPath) -> Result<()> {
        self.changes.push(Change::File(FileChange::adopt(path)?));
        Ok(())
    }

    /// Takes away a file that nothing uses. Only the person's revert does this; no tool deletes.
    pub fn remove(&mut self, path: &ResPath) -> Result<()> {
        self.changes.push(Change::Unmade(FileChange::unmake(path)?));
        Ok(())
    }

    /// Whether this batch wrote `path`, so that the caller knows what it holds.
    pub fn has_written(&self, path: &ResPath) -> bool {
        self.changes.iter().any(|change| matches!(change, Change::File(file) if file.path == *path))
    }

    /// Moves a file, and returns the files whose references were rewritten.
    pub fn relocate(&mut self, from: &ResPath, to: &ResPath) -> Result<Vec<ResPath>> {
        let relocation = Relocation::make(from, to)?;
        let rewritten = relocation.rewritten();
        self.changes.push(Change::Relocation(relocation));
        Ok(rewritten)
    }

    /// Nil removes the setting.
    pub fn set_setting(&mut self, name: &str, new: Variant) -> Result<()> {
        crate::session::check_writable(&settings::file())?;
        crate::consent::for_setting(name, &new)?;
        let project = ProjectSettings::singleton();
        let order = project.has_setting(name).then(|| project.get_order(name));
        let old = values::detached(project.get_setting(name));
        settings::set(name, &new, None);
        settings::update_autoloads();
        self.changes.push(Change::Setting { name: name.into(), old, new, order });
        self.settings_changed = true;
        Ok(())
    }

    /// Writes `project.godot`, once for all the settings of a batch.
    pub fn save_settings(&mut self) -> Result<()> {
        if std::mem::take(&mut self.settings_changed) {
            let (before, after) = settings::save()?;
            self.changes.push(Change::SettingsFile { before, after });
        }
        Ok(())
    }

    /// Whether it has changed a resource that has a file.
    pub fn touches_files(&self) -> bool {
        self.changes.iter().any(|change| matches!(change, Change::Touched(_)))
    }

    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Whether it leaves the editor holding something that the disk does not.
    pub fn needs_saving(&self) -> bool {
        self.changes.iter().any(Change::needs_saving)
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Takes everything back, as if the batch had never run.
    pub fn roll_back(mut self) {
        for change in &mut self.changes {
            change.forget_on_undo();
        }
        replay(&mut self.changes, Direction::Undo).into_iter().for_each(crate::session::note);
        change::free_orphans(&self.changes, Direction::Undo);
    }
}
