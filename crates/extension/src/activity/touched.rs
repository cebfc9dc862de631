//! What a batch changed, read from its journal.

use std::collections::HashMap;

use godot::prelude::*;

use crate::journal::Change;
use crate::scenes::Scene;

/// This many nodes have their paths noted, and so can be listed, and found again in a reloaded scene.
const NAMED_NODES: usize = 8;
pub const MOST_NODES: usize = 500;
/// For the files of one batch together.
const DIFF_BYTES: usize = 256 << 10;

#[derive(Default)]
pub struct Touched {
    /// The scene's label.
    pub scene: Option<String>,
    pub nodes: Vec<TouchedNode>,
    pub files: Vec<TouchedFile>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum How {
    Added,
    Changed,
    Moved,
    Removed,
}

pub struct TouchedNode {
    pub id: InstanceId,
    pub how: How,
    /// Its path and class.
    pub named: Option<(String, String)>,
}

pub struct TouchedFile {
    pub path: String,
    pub how: How,
    /// Its content before and after, if the batch wrote it and it is not too large.
    pub contents: Option<(Vec<u8>, Vec<u8>)>,
}

impl Touched {
    pub fn of(changes: &[Change], scene: Option<&Scene>) -> Self {
        let mut touched = Self { scene: scene.map(Scene::label), ..Self::default() };
        let mut room = DIFF_BYTES;
        let mut contents = |before: &[u8], after: &[u8]| {
            room = room.checked_sub(before.len() + after.len())?;
            Some((before.to_vec(), after.to_vec()))
        };
        for change in changes {
            match change {
                Change::File(file) => {
                    let how = if file.before.is_some() { How::Changed } else { How::Added };
                    touched.add_file(
                        file.path.as_str(),
                        how,
                        contents(file.before.as_deref().unwrap_or(&[]), &file.after),
                    );
                }
                Change::SettingsFile { before, after } => {
                    touched.add_file("res://project.godot", How::Changed, contents(before, after));
                }
                Change::Relocation(relocation) => touched.add_file(relocation.to.as_str(), How::Moved, None),
                Change::Touched(touch) => touched.add_file(&touch.resource.get_path().to_string(), How::Changed, None),
                _ => {}
            }
        }
        touched.nodes = scene.map(|scene| nodes(changes, scene)).unwrap_or_default();
        touched
    }

    fn add_file(&mut self, path: &str, how: How, contents: Option<(Vec<u8>, Vec<u8>)>) {
        match (self.files.iter_mut().find(|file| file.path == path), contents) {
            (Some(TouchedFile { contents: Some((_, after)), .. }), Some((_, later))) => *after = later,
            (Some(_), _) => {}
            (None, contents) => self.files.push(TouchedFile { path: path.into(), how, contents }),
        }
    }
}

fn nodes(changes: &[Change], scene: &Scene) -> Vec<TouchedNode> {
    let as_node = |object: &Gd<Object>| object.is_instance_valid().then(|| object.clone().try_cast::<Node>().ok())?;
    let (mut found, mut places) = (Vec::<(Gd<Node>, How)>::new(), HashMap::new());
    for change in changes {
        let (node, how) = match change {
            Change::Made(node) => (Some(node.clone()), How::Added),
            Change::Discarded(node) => (Some(node.clone()), How::Removed),
            Change::Attach(placement) => (Some(placement.node.clone()), How::Moved),
            Change::Call { redo, .. } if super::made::is_mark(&redo.1) => continue,
            Change::Property { object, .. } | Change::State { object, .. } | Change::Call { object, .. } => {
                (as_node(object), How::Changed)
            }
            _ => continue,
        };
        let Some(node) = node.filter(Gd::is_instance_valid) else { continue };
        let place = *places.entry(node.instance_id()).or_insert(found.len());
        match found.get_mut(place) {
            Some((_, known)) if how == How::Removed => *known = how,
            Some(_) => {}
            None if place == MOST_NODES => break,
            None => found.push((node, how)),
        }
    }
    let describe = |(index, (node, how)): (usize, (Gd<Node>, How))| {
        let path = || if scene.contains(&node) { scene.path_of(&node) } else { node.get_name().to_string() };
        let named = (index < NAMED_NODES).then(|| (path(), node.get_class().into()));
        TouchedNode { id: node.instance_id(), how, named }
    };
    found.into_iter().enumerate().map(describe).collect()
}
