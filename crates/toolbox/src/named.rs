//! Several editors at once: `inspect editors`, and calls that name one.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use catalog::{Effect, Reply, Result, bail, list_some};
use link::EditorRecord;
use project::Project;
use serde_json::Value;

use crate::{Options, Target, Toolbox};

/// A toolbox for each editor that has been named, which keeps its connections.
#[derive(Default)]
pub struct Named(Mutex<HashMap<u32, Arc<Toolbox>>>);

/// Takes `editor` out of a call's arguments.
pub fn take_name(arguments: &mut Value) -> Option<String> {
    match arguments.as_object_mut()?.shift_remove("editor")? {
        Value::Null => None,
        Value::String(name) => Some(name.trim().to_owned()).filter(|name| !name.is_empty()),
        other => Some(other.as_f64().map_or_else(|| other.to_string(), |id| id.to_string())),
    }
}

fn label(editor: &EditorRecord) -> String {
    format!("{} {}", editor.pid, editor.project.display())
}

impl Toolbox {
    /// The toolbox whose calls all go to one editor. `name` is its id, or its project's folder.
    pub(crate) fn for_editor(&self, name: &str) -> Result<Arc<Self>> {
        let open = self.home.editors();
        let folder = Path::new(name).is_absolute().then(|| Project::open(Path::new(name)).ok()).flatten();
        let fits = |editor: &&EditorRecord| {
            editor.pid.to_string() == name
                || editor.project.ends_with(name)
                || folder.as_ref().is_some_and(|project| project.root() == editor.project)
        };
        let fitting: Vec<_> = open.iter().filter(fits).collect();
        let Some(editor) = fitting.first() else {
            let known = if open.is_empty() { "none".into() } else { list_some(open.iter().map(label), 8) };
            bail!(NotFound, "no open editor is \"{name}\"; give the id or the project folder of one. Open: {known}");
        };
        if fitting.iter().any(|other| other.project != editor.project) {
            bail!(BadRequest, "\"{name}\" fits {}; give the id of one", list_some(fitting.into_iter().map(label), 8));
        }

        let mut named = self.named.0.lock().unwrap_or_else(PoisonError::into_inner);
        named.retain(|pid, toolbox| {
            open.iter().any(|it| it.pid == *pid && Some(&it.project) == toolbox.options.project.as_ref())
        });
        if let Some(known) = named.get(&editor.pid) {
            return Ok(Arc::clone(known));
        }
        let mut toolbox = Self::new(Options { project: Some(editor.project.clone()), ..self.options.clone() })?;
        toolbox.targets.only = Some(editor.pid);
        Ok(Arc::clone(named.entry(editor.pid).or_insert(Arc::new(toolbox))))
    }

    /// `inspect editors`
    pub(crate) fn list_editors(&self) -> Reply {
        let open = self.home.editors();
        if open.is_empty() {
            return Reply::text("No editor is open.");
        }
        let default = self.targets.peek(&self.home).ok().and_then(|target| target.editors().into_iter().next());
        let line = |editor: &EditorRecord| {
            let target = Project::open(&editor.project).map(|project| Target::new(&self.home, project));
            let marks = [
                (editor.headless, ", headless"),
                (!editor.writer, ", reads only"),
                (target.and_then(|target| target.check(Effect::Read)).is_err(), ", connections not allowed"),
                (default.as_ref().is_some_and(|default| default.pid == editor.pid), " (calls go here)"),
            ];
            let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
            format!("{}, Godot {}{marks}", label(editor), editor.godot_version)
        };
        let hint = "Any call takes \"editor\", with an id from this list or a project's folder, to go to that editor.";
        Reply::lines(open.iter().map(line).chain([hint.into()]))
    }
}
