//! Edits with no editor and none to be started: files are written now, and the rest waits as pending.

mod files;
mod pending;

use catalog::ops::Op;
use catalog::tools::edit::Edit;
use catalog::tools::editor::Editor;
use catalog::{Action, Effect, Reply, Result, bail, count};
use serde_json::Value;

pub use self::pending::Pending;
use self::pending::Queue;
use crate::{Caller, Target, Toolbox};

const KEPT: &str = "until the person runs the pending commands in an editor. Do not repeat it.";

/// Whether [`serve`] takes it. What reads the editor or runs the game is of use only now.
pub fn can_wait(action: &Action) -> bool {
    matches!(action, Action::Edit(_) | Action::Editor(Editor::New(_) | Editor::Save(_)))
        || matches!(action, Action::Editor(Editor::Open(open)) if open.keep.is_none() && open.recover.is_none())
}

pub fn serve(target: &Target, caller: &Caller, action: &Action, arguments: Value) -> Result<Reply> {
    target.check(action.effect().max(Effect::Edit))?;
    let mut queue = Queue::lock(target)?;
    match action {
        Action::Edit(edit) => batch(target, caller, &mut queue, edit, arguments),
        _ => {
            let arguments = if action.names().1 == "save" { queue.with_scene(arguments) } else { arguments };
            queue.push("editor", arguments)?;
            Ok(Reply::text(format!("No editor is open. Not done yet: this is kept as pending, {KEPT}")))
        }
    }
}

fn batch(target: &Target, caller: &Caller, queue: &mut Queue, edit: &Edit, mut arguments: Value) -> Result<Reply> {
    if edit.batch.dry_run {
        bail!(NoEditor, "a dry run needs an editor, and none is open; ask the person to open the project");
    }
    let given = match arguments["ops"].take() {
        Value::String(text) => serde_json::from_str(&text).unwrap_or_default(),
        other => other,
    };
    let given = if let Value::Array(ops) = given { ops } else { vec![given] };
    let (mut writing, mut later, mut has_moved) = (files::Writing::new(target, caller), Vec::new(), false);
    for ((op, spelled), number) in edit.ops.iter().zip(given).zip(1..) {
        has_moved |= matches!(op, Op::MoveFile(_));
        let is_done = !has_moved && writing.apply(op).map_err(|error| error.at(format!("op {number}")))?;
        later.extend((!is_done).then_some(spelled));
    }
    let waiting = count(later.len(), "op");
    let kept = match later.is_empty() {
        true => None,
        false => {
            arguments["ops"] = later.into();
            if edit.ops.iter().any(Op::needs_scene) {
                arguments = queue.with_scene(arguments);
            }
            let scene = arguments["scene"].as_str().map(|scene| format!(" for {scene}")).unwrap_or_default();
            queue.push("edit", arguments)?;
            Some(format!("Not done yet: {waiting}{scene} kept as pending, {KEPT}"))
        }
    };
    let written = writing.keep();
    let head = match written.len() {
        0 => "No editor is open.".into(),
        done => format!("No editor is open. {} reached the disk, unchecked and with no undo step:", count(done, "op")),
    };
    Ok(Reply::lines([head].into_iter().chain(written).chain(kept)))
}

impl Toolbox {
    /// Oldest first.
    pub fn pending(&self) -> Result<Vec<Pending>> {
        pending::load(&self.target()?)
    }

    /// The one with this id, or all.
    pub fn discard_pending(&self, id: Option<&str>) -> Result<()> {
        let target = self.target()?;
        Queue::lock(&target)?.retain(|command| id.is_some_and(|id| id != command.id))
    }

    /// Runs them in order. The first that fails stays, with those after it.
    pub fn run_pending(&self, client: &str) -> Result<Vec<(Pending, Result<Reply>)>> {
        let target = self.target()?;
        let mut queue = Queue::lock(&target)?;
        let mut ran = Vec::new();
        while let Some(command) = queue.commands.first().cloned() {
            let mut arguments = command.arguments.clone();
            if command.tool == "edit" {
                // Should this process end before it has taken note, the editor knows the batch again.
                arguments["key"] = command.id.clone().into();
            }
            let outcome = self.call(client, &command.tool, arguments);
            let failed = outcome.is_err();
            queue.retain(|other| failed || other.id != command.id)?;
            ran.push((command, outcome));
            if failed {
                break;
            }
        }
        if let Some(task) = ran
            .iter()
            .rev()
            .find_map(|(command, outcome)| command.arguments["task"].as_str().filter(|_| outcome.is_ok()))
        {
            self.end_task(task);
        }
        Ok(ran)
    }
}
