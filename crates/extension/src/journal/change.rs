//! The record of one change, and how it is replayed in either direction.

use godot::classes::ProjectSettings;
use godot::prelude::*;

use super::unsaved::Touch;
use super::walk::Direction;
use crate::engine::internals;
use crate::files::change::FileChange;
use crate::files::relocate::Relocation;
use crate::files::settings;
use crate::values::properties;

pub enum Change {
    Property {
        object: Gd<Object>,
        name: StringName,
        old: Variant,
        new: Variant,
    },
    /// Values that undo puts back. Redo needs none, since it has the same side effects again.
    Restore {
        object: Gd<Object>,
        values: properties::Snapshot,
    },
    Call {
        object: Gd<Object>,
        redo: (&'static str, Vec<Variant>),
        undo: (&'static str, Vec<Variant>),
    },
    /// All stored values, for a change whose parts are not known.
    State {
        object: Gd<Object>,
        before: properties::Snapshot,
        after: properties::Snapshot,
    },
    Cells(super::cells::Stroke),
    Attach(Placement),
    Detach(Placement),
    /// A node that only the undone step holds.
    Made(Gd<Node>),
    /// A node that only the applied step holds.
    Discarded(Gd<Node>),
    Root {
        old: Gd<Node>,
        new: Gd<Node>,
    },
    Touched(Touch),
    File(FileChange),
    /// The making of a file, taken back.
    Unmade(FileChange),
    Relocation(Relocation),
    Setting {
        name: String,
        old: Variant,
        new: Variant,
        order: Option<i32>,
    },
    SettingsFile {
        before: Vec<u8>,
        after: Vec<u8>,
    },
}

pub struct Placement {
    pub node: Gd<Node>,
    pub parent: Gd<Node>,
    pub index: Option<i32>,
    pub owners: Vec<(Gd<Node>, Gd<Node>)>,
}

impl Placement {
    /// A tool script can free a node behind the history's back.
    fn is_intact(&self) -> bool {
        self.node.is_instance_valid() && self.parent.is_instance_valid()
    }

    pub fn attach(&self) {
        if !self.is_intact() || self.node.get_parent().is_some() {
            return;
        }
        let mut parent = self.parent.clone();
        parent.add_child(&self.node);
        crate::engine::draw_polygons_once(&self.node);
        if let Some(index) = self.index {
            parent.move_child(&self.node, index.min(self.parent.get_child_count() - 1));
        }
        for (node, owner) in
            self.owners.iter().filter(|(node, owner)| node.is_instance_valid() && owner.is_instance_valid())
        {
            node.clone().set_owner(owner);
        }
    }

    pub fn detach(&self) {
        if self.is_intact() && self.node.get_parent().as_ref() == Some(&self.parent) {
            self.parent.clone().remove_child(&self.node);
        }
    }
}

/// What is left to do once all changes are replayed.
#[derive(Default)]
struct Aftermath {
    /// `project.godot` needs saving, with these exact bytes if nothing else has changed it.
    settings_file: Option<Option<Vec<u8>>>,
    notes: Vec<String>,
}

/// Returns what could not be replayed, and why.
pub fn replay(changes: &mut [Change], direction: Direction) -> Vec<String> {
    let mut aftermath = Aftermath::default();
    match direction {
        Direction::Undo => changes.iter_mut().rev().for_each(|change| change.replay(direction, &mut aftermath)),
        Direction::Redo => changes.iter_mut().for_each(|change| change.replay(direction, &mut aftermath)),
    }
    settings::update_autoloads();
    if let Some(Err(error)) = aftermath.settings_file.map(settings::save_as_it_was) {
        aftermath.notes.push(error.message);
    }
    aftermath.notes
}

impl Change {
    fn replay(&mut self, direction: Direction, aftermath: &mut Aftermath) {
        if self.object().is_some_and(|object| !object.is_instance_valid()) {
            return;
        }
        let is_undo = direction == Direction::Undo;
        let mut result = Ok(());
        match self {
            Self::Property { object, name, old, new } => properties::put(object, name, direction.ends(&*old, &*new).1),
            Self::Restore { object, values } if is_undo => {
                for (name, value) in values.iter() {
                    if object.get(name) != *value {
                        object.set(name, value);
                    }
                }
            }
            Self::Call { object, redo, undo } => {
                let (method, arguments) = direction.ends(&*undo, &*redo).1;
                object.call(*method, arguments);
            }
            Self::State { object, before, after } => properties::restore(object, direction.ends(&*before, &*after).1),
            Self::Cells(stroke) => stroke.replay(direction),
            Self::Attach(placement) if is_undo => placement.detach(),
            Self::Detach(placement) if !is_undo => placement.detach(),
            Self::Attach(placement) | Self::Detach(placement) => placement.attach(),
            Self::Restore { .. } | Self::Made(_) | Self::Discarded(_) => {}
            Self::Root { old, new } => result = internals::set_scene_root(direction.ends(&*old, &*new).1),
            Self::Touched(touch) => touch.replay(direction),
            Self::File(file) => result = file.replay(direction),
            Self::Unmade(file) => result = file.replay(if is_undo { Direction::Redo } else { Direction::Undo }),
            Self::Relocation(relocation) => result = relocation.replay(direction),
            Self::Setting { name, old, new, order } => {
                let (from, to) = direction.ends(&*old, &*new);
                if ProjectSettings::singleton().get_setting(&*name) == *from {
                    settings::set(name, to, *order);
                } else {
                    aftermath.notes.push(format!("The setting {name} has been changed since, so it stays as it is."));
                }
            }
            Self::SettingsFile { before, after } => {
                let (from, to) = direction.ends(&*before, &*after);
                let current = aftermath.settings_file.take().unwrap_or_else(|| settings::file().read().ok());
                aftermath.settings_file = Some((current.as_ref() == Some(from)).then(|| to.clone()));
            }
        }
        aftermath.notes.extend(result.err().map(|error| error.message));
    }

    /// The object whose properties it changes.
    pub(super) fn object(&self) -> Option<&Gd<Object>> {
        match self {
            Self::Property { object, .. }
            | Self::Restore { object, .. }
            | Self::Call { object, .. }
            | Self::State { object, .. } => Some(object),
            Self::Cells(stroke) => Some(&stroke.object),
            _ => None,
        }
    }

    /// Makes the next undo a rollback, which leaves no trace.
    pub(super) fn forget_on_undo(&mut self) {
        match self {
            Self::Touched(touch) => touch.is_rollback = true,
            Self::File(file) => file.is_rollback = true,
            _ => {}
        }
    }

    /// Whether it leaves the editor holding something that the disk does not.
    pub(super) fn needs_saving(&self) -> bool {
        !matches!(
            self,
            Self::File(_) | Self::Unmade(_) | Self::Relocation(_) | Self::Setting { .. } | Self::SettingsFile { .. }
        )
    }
}

/// Frees the nodes that nothing can bring back, once `changes` stay as they were `last` replayed.
pub(super) fn free_orphans(changes: &[Change], last: Direction) {
    for change in changes {
        if let (Change::Made(node), Direction::Undo) | (Change::Discarded(node), Direction::Redo) = (change, last)
            && node.is_instance_valid()
            && node.get_parent().is_none()
        {
            node.clone().free();
        }
    }
}
