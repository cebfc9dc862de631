//! The resource that an op works on: a node's own, one in a file, or a new one.

use catalog::{Result, bail, error};
use godot::classes::Resource;
use godot::prelude::*;
use serde_json::{Map, Value};

use super::assign::{self, Assigner};
use super::{Batch, build};
use crate::engine;
use crate::files::load;
use crate::journal::Journal;
use crate::session::session;
use crate::values::nested;

/// Where the resource is, or is to be.
pub struct Place<'a> {
    pub node: Option<Gd<Node>>,
    /// The node's property that holds it, such as `material:shader`.
    pub property: &'a str,
    pub path: Option<&'a str>,
}

/// What an op has to change it with.
pub struct Held<'a, T: GodotClass> {
    pub resource: Gd<T>,
    pub is_new: bool,
    /// The resource file that stores it, unless the scene does.
    pub file: Option<Gd<Resource>>,
    pub assigner: Assigner<'a>,
}

impl<T: GodotClass> Held<'_, T> {
    /// Sets properties of the resource, or of something that is stored with it.
    pub fn set(&mut self, object: &Gd<impl Inherits<Object>>, label: &str, props: &Map<String, Value>) -> Result<()> {
        self.assigner.set_all(&object.clone().upcast(), label, self.file.clone(), props.iter())
    }

    /// A resource within it, or a copy if changes to that would not be saved; and the file that stores it.
    pub fn own(&mut self, inner: &Gd<Resource>, label: &str) -> Result<(Gd<Resource>, Option<Gd<Resource>>)> {
        self.assigner.own(inner, self.file.clone(), label)
    }
}

/// The node at `path`, which must be a `class`.
pub fn node(batch: &Batch, path: Option<&str>, class: &str) -> Result<Option<Gd<Node>>> {
    let Some(path) = path.filter(|path| !path.is_empty()) else { return Ok(None) };
    let node = batch.scene()?.stored_node(path)?;
    if !node.is_class(class) {
        bail!(BadRequest, "{path} is a {}, not a {class}; add one first", node.get_class());
    }
    Ok(Some(node))
}

impl Place<'_> {
    /// Runs `work` on the resource, which `make` makes if there is none. Returns its name in a reply, and the result.
    pub fn change<T: Inherits<Resource>, R>(
        &self,
        batch: &mut Batch,
        make: impl FnOnce() -> Result<Gd<T>>,
        work: impl FnOnce(&mut Held<T>) -> Result<R>,
    ) -> Result<(String, R)> {
        let (scene, path) = (batch.scene().ok(), self.path.filter(|path| !path.is_empty()));
        let node = self.node.as_ref().zip(scene.as_ref());
        let on_node = node.map(|(node, scene)| format!("{}:{}", scene.path_of(node), self.property));
        let label =
            path.map(String::from).or(on_node).ok_or_else(|| error!(BadRequest, "give \"node\" or \"path\""))?;
        let own = |node: &Gd<Node>| {
            engine::object::<Resource>(&nested::get_if_there(&node.clone().upcast(), self.property)?.0)
        };
        let mut assigner = Assigner { journal: &mut batch.journal, scene: scene.as_ref(), warnings: Vec::new() };
        let found = match (path, &self.node) {
            (Some(path), _) if path.starts_with("uid://") || session().project.resolve(path)?.exists() => {
                let resource = assign::changeable_file(&load::existing(path)?)?;
                Some((resource.clone(), Some(resource)))
            }
            (None, Some(node)) if own(node).is_some() => {
                let (object, file) = assigner.reach(&node.clone().upcast(), &label, None, Some(self.property))?;
                Some((object.cast(), file))
            }
            _ => None,
        };
        let mut scratch = Journal::default();
        let mut held = match found {
            Some((resource, file)) => {
                let misfit = |other: Gd<Resource>| {
                    error!(BadRequest, "{label} is a {}, not a {}", other.get_class(), T::class_id())
                };
                file.iter().for_each(|file| assigner.journal.touch(file));
                Held { resource: resource.try_cast().map_err(misfit)?, is_new: false, file, assigner }
            }
            None => {
                let assigner = Assigner {
                    journal: &mut scratch,
                    scene: scene.as_ref().filter(|_| path.is_none()),
                    warnings: Vec::new(),
                };
                Held { resource: make()?, is_new: true, file: None, assigner }
            }
        };
        let result = work(&mut held);
        let Held { resource, is_new, file, assigner: Assigner { warnings, .. } } = held;
        if scratch.touches_files() {
            scratch.roll_back();
            bail!(BadRequest, "a new resource cannot change another file's properties; use the resource op for that");
        }
        let (result, mut resource) = (result?, resource.upcast::<Resource>());
        warnings.into_iter().for_each(|warning| batch.warn(warning));
        if let Some(path) = path.filter(|_| is_new) {
            let path = session().project.vacant(path)?;
            batch.journal.write(&path, load::to_bytes(&resource, &path)?)?;
            resource = load::resource(path.as_str())?;
        }
        match &self.node {
            Some(node) if own(node).as_ref() != Some(&resource) => self.give(batch, node, &resource, &label)?,
            Some(node) if file.is_none() => batch.expose(node)?,
            _ => {}
        }
        let name = if resource.is_built_in() { label } else { resource.get_path().into() };
        Ok((name, result))
    }

    fn give(&self, batch: &mut Batch, node: &Gd<Node>, resource: &Gd<Resource>, label: &str) -> Result<()> {
        if !resource.is_built_in() {
            return build::put(batch, node, &serde_json::json!({self.property: resource.get_path().to_string()}));
        }
        batch.expose(node)?;
        let (above, name) =
            self.property.rsplit_once(':').map_or((None, self.property), |(above, name)| (Some(above), name));
        let scene = batch.scene()?;
        let mut assigner = Assigner { journal: &mut batch.journal, scene: Some(&scene), warnings: Vec::new() };
        let (holder, file) = assigner.reach(&node.clone().upcast(), label, None, above)?;
        assigner.warnings.into_iter().for_each(|warning| batch.warn(warning));
        file.iter().for_each(|file| batch.journal.touch(file));
        batch.journal.set(&holder, &name.into(), &resource.to_variant());
        if holder.get(name) != resource.to_variant() {
            bail!(BadRequest, "{label} does not take a {}", resource.get_class());
        }
        Ok(())
    }
}

/// The object that describes something named in an op, without the keys in `own`: what is left are its properties.
pub fn properties_of(spec: &Map<String, Value>, own: &[&str]) -> Map<String, Value> {
    let nested = spec.get("props").and_then(Value::as_object).into_iter().flatten();
    let given = spec.iter().filter(|(key, _)| *key != "props" && !own.contains(&key.as_str())).chain(nested);
    given.map(|(key, value)| (key.clone(), value.clone())).collect()
}
