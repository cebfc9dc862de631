//! Names of nodes.

use std::collections::HashMap;

use catalog::{Result, bail};
use godot::prelude::*;

/// Refuses a name that Godot would quietly change.
pub fn check(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.contains(|c: char| ".:@/\"%".contains(c) || c.is_control()) {
        bail!(BadRequest, "{name:?} cannot name a node: it must not be empty, or hold any of . : @ / \" %");
    }
    Ok(())
}

/// Whether a script can use it as a name.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric()) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

pub fn require_free(parent: &Gd<Node>, name: &str) -> Result<()> {
    check(name)?;
    if parent.has_node(name) {
        bail!(
            Exists,
            "{} already has a child \"{name}\"; choose another name, or change that node with set",
            parent.get_name()
        );
    }
    Ok(())
}

/// The next number to try for each parent and stem, so that naming many siblings stays linear.
#[derive(Default)]
pub struct Numbering(HashMap<(InstanceId, String), u64>);

impl Numbering {
    /// `given` if there is one, which must be free; else `like`, numbered as the editor would.
    pub fn choose(&mut self, parent: &Gd<Node>, given: Option<&str>, like: impl FnOnce() -> String) -> Result<String> {
        if let Some(given) = given {
            return require_free(parent, given).map(|()| given.to_owned());
        }
        let mut name = like();
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let next = self.0.entry((parent.instance_id(), stem.clone())).or_insert(2);
        while parent.has_node(&name) {
            name = format!("{stem}{next}");
            *next += 1;
        }
        Ok(name)
    }
}
