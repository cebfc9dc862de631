//! What the ops of one batch share: its scene, its journal and its report.

use std::collections::HashMap;

use catalog::{Result, count, error};
use godot::classes::PackedScene;
use godot::prelude::*;

use super::{links, names};
use crate::animation::{lifetimes, reset};
use crate::diagnose::news::News;
use crate::files::load;
use crate::journal::Journal;
use crate::scenes::Scene;

/// A report spells out this many ops, and counts the rest.
const MOST_LINES: usize = 24;
const MOST_WARNINGS: usize = 16;

pub struct Batch {
    scene: Option<Scene>,
    pub journal: Journal,
    pub news: News,
    pub links: links::Index,
    pub names: names::Numbering,
    pub resets: reset::Index,
    pub placed: lifetimes::Placed,
    /// Scenes that have been checked for instancing in this one.
    instanced: HashMap<String, Gd<PackedScene>>,
    lines: Vec<String>,
    warnings: Vec<String>,
    unsaid: usize,
}

impl Batch {
    pub fn new(scene: Option<Scene>) -> Self {
        Self {
            news: News::begin(scene.as_ref()),
            scene,
            journal: Journal::default(),
            links: links::Index::default(),
            names: names::Numbering::default(),
            resets: reset::Index::default(),
            placed: lifetimes::Placed::default(),
            instanced: HashMap::new(),
            lines: Vec::new(),
            warnings: Vec::new(),
            unsaid: 0,
        }
    }

    pub fn scene(&self) -> Result<Scene> {
        self.scene.clone().ok_or_else(|| error!(Internal, "this op was not declared to need a scene"))
    }

    pub fn replace_root(&mut self, new: &Gd<Node>) -> Result<()> {
        self.journal.replace_root(&self.scene()?.root, new)?;
        self.scene = Some(Scene { root: new.clone() });
        Ok(())
    }

    /// The scene at `path`, fit to be instanced in this one.
    pub fn instanceable(&mut self, path: &str) -> Result<Gd<PackedScene>> {
        if let Some(packed) = self.instanced.get(path) {
            return Ok(packed.clone());
        }
        let packed = load::scene(path)?;
        load::require_no_cycle(&packed.clone().upcast(), &self.scene()?.path())?;
        self.instanced.insert(path.into(), packed.clone());
        Ok(packed)
    }

    /// Call it after an op that changes files.
    pub fn forget_files(&mut self) {
        self.instanced.clear();
        self.links.forget_scripts();
    }

    /// Makes changes to `node` part of what is saved, by opening the instances that it is inside of.
    pub fn expose(&mut self, node: &Gd<Node>) -> Result<()> {
        let scene = self.scene()?;
        for instance in scene.closed_instances_above(node).into_iter().rev() {
            let arguments = |on: bool| [instance.to_variant(), on.to_variant()];
            self.journal.call(
                &scene.root,
                ("set_editable_instance", &arguments(true)),
                ("set_editable_instance", &arguments(false)),
            );
            self.warn(format!(
                "{} now has editable children, so that the change inside it is saved",
                scene.path_of(&instance)
            ));
        }
        Ok(())
    }

    /// Adds an op's line to the report. `line` is not called once the report is full.
    pub fn say(&mut self, line: impl FnOnce() -> String) {
        if self.lines.len() < MOST_LINES { self.lines.push(line()) } else { self.unsaid += 1 }
    }

    /// Something that the caller would not expect, which is told however long the batch is.
    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() <= MOST_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(if self.warnings.len() == MOST_WARNINGS {
                "there is more of this kind".into()
            } else {
                warning
            });
        }
    }

    /// `logged` are the errors that the engine reported while the ops ran.
    pub fn finish(mut self, logged: &[String], has_failed: bool) -> (Journal, Option<Scene>, String) {
        let (news, mut logged) = (std::mem::take(&mut self.news), logged.to_vec());
        let findings = match has_failed {
            true => news.cancel(),
            false => news.tell(&self.journal, self.scene.as_ref(), &mut logged),
        };
        logged.iter().for_each(|error| self.warn(format!("Godot: {error}")));
        let rest = (self.unsaid > 0).then(|| format!("… and {}", count(self.unsaid, "more op")));
        let warnings = self.warnings.iter().map(|warning| format!("! {warning}"));
        let report = self.lines.into_iter().chain(rest).chain(warnings).chain(findings).collect::<Vec<_>>().join("\n");
        (self.journal, self.scene, report)
    }
}
