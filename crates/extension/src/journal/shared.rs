//! Resource files are shared by all histories, so the person can change one without the AI's step being
//! undone first. Replaying that step must not overwrite what they did.

use std::collections::HashMap;

use godot::prelude::*;

use super::Change;
use crate::values::properties;

/// The resources that a step changes, as it last left them.
#[derive(Default)]
pub(super) struct Left(HashMap<InstanceId, (Gd<Object>, properties::Snapshot)>);

impl Left {
    /// Call it after `changes` were made.
    pub fn record(&mut self, changes: &[Change]) {
        if !changes.iter().any(|change| matches!(change, Change::Touched(_))) {
            return;
        }
        let objects =
            changes.iter().filter_map(Change::object).filter(|it| it.is_instance_valid() && it.is_class("Resource"));
        let distinct: HashMap<_, _> = objects.map(|object| (object.instance_id(), object)).collect();
        self.0.extend(distinct.into_iter().map(|(id, object)| (id, (object.clone(), properties::snapshot(object)))));
    }

    /// Runs `replay`, and puts back each value that had been changed since. Adds a note for each.
    pub fn sparing(&mut self, replay: impl FnOnce() -> Vec<String>) -> Vec<String> {
        let changed_since = |(resource, left): &(Gd<Object>, Vec<_>)| {
            let mut now = properties::snapshot(resource);
            if now == *left {
                now.clear()
            } else {
                now.retain(|entry| !left.contains(entry))
            }
            now
        };
        let theirs: Vec<_> = self.0.values().map(changed_since).collect();
        let mut notes = replay();
        for ((resource, left), theirs) in self.0.values_mut().zip(theirs) {
            *left = properties::snapshot(resource);
            for (name, value) in theirs.iter().filter(|entry| !left.contains(entry)) {
                properties::put(resource, name, value);
                notes.push(format!(
                    "{name} of {} has been changed since, so it stays as it is.",
                    resource.get("resource_path")
                ));
            }
        }
        notes
    }
}
