//! The ops `write` and `patch` without an editor: all of a batch's, or none.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::SystemTime;

use catalog::ops::Op;
use catalog::{Result, bail};
use project::guard::{self, ToolReach};
use project::rewrite::{Rewrite, Writer};
use project::{Checkpoints, Project, ResPath};

use crate::{Caller, Target};

/// Dropping it without [`Self::keep`] takes the writes back.
pub struct Writing<'a> {
    target: &'a Target,
    caller: &'a Caller<'a>,
    done: Vec<Done>,
    reach: OnceCell<ToolReach>,
}

struct Done {
    rewrite: Rewrite,
    modified_before: Option<SystemTime>,
    made_folders: Vec<PathBuf>,
}

impl<'a> Writing<'a> {
    pub fn new(target: &'a Target, caller: &'a Caller<'a>) -> Self {
        Self { target, caller, done: Vec::new(), reach: OnceCell::new() }
    }

    /// False for an op that needs the editor. Only the engine can tell whether a scene or resource would load.
    pub fn apply(&mut self, op: &Op) -> Result<bool> {
        let is_loaded =
            |given: &str| Ok(matches!(self.project().resolve(given)?.extension().as_str(), "tscn" | "tres"));
        let rewrite = match op {
            Op::Write(write) if !is_loaded(&write.path)? => Rewrite::of_write(self, write)?,
            Op::Patch(patch) if !is_loaded(&patch.path)? => Rewrite::of_patch(self, patch)?,
            _ => return Ok(false),
        };
        let path = &rewrite.path;
        let (modified_before, made_folders) = (path.stamp().map(|stamp| stamp.modified), path.missing_folders());
        if !rewrite.changes_nothing() {
            self.permit(&rewrite)?;
            self.caller.go_on()?;
            if let Some(before) = &rewrite.before {
                Checkpoints::new(self.target.state.dir()).keep(path.as_str(), before)?;
            }
            path.write(&rewrite.after, None)?;
            if self.reach.get().is_some_and(|reach| reach.is_outdated_by(path)) {
                self.reach.take();
            }
        }
        self.done.push(Done { rewrite, modified_before, made_folders });
        Ok(true)
    }

    /// Returns the lines for the reply.
    pub fn keep(mut self) -> Vec<String> {
        self.done.drain(..).map(|done| done.rewrite.report()).collect()
    }

    fn permit(&self, Rewrite { path, before, after, .. }: &Rewrite) -> Result<()> {
        let permissions = self.target.permissions()?;
        guard::check_writable(&permissions, path)?;
        let need =
            guard::need_for_write(path, after, || self.reach.get_or_init(|| ToolReach::of(&self.target.project)));
        let Some(need) = need.filter(|need| !permissions.consents.contains(&need.consent)) else { return Ok(()) };
        let question = format!("{}. It would have your full rights.\n\n{}", need.why, String::from_utf8_lossy(after));
        if !self.caller.confirm.is_some_and(|confirm| confirm(&question)) {
            return Err(need.consent.declined(&need.why));
        }
        if path.read_if_exists()? != *before {
            bail!(StaleHash, "{path} has changed while the person was asked; read it again");
        }
        Ok(())
    }
}

impl Writer for Writing<'_> {
    fn project(&self) -> Project {
        self.target.project.clone()
    }

    fn existing(&self, given: &str) -> Result<ResPath> {
        self.project().existing(given)
    }

    fn check_replaceable(&self, _: &ResPath) -> Result<()> {
        Ok(())
    }

    fn has_written(&self, path: &ResPath) -> bool {
        self.done.iter().any(|done| done.rewrite.path == *path)
    }
}

impl Drop for Writing<'_> {
    fn drop(&mut self) {
        for Done { rewrite, modified_before, made_folders } in self.done.drain(..).rev() {
            if !rewrite.changes_nothing() && rewrite.path.read().is_ok_and(|now| now == rewrite.after) {
                // What cannot be put back is still among the checkpoints.
                let _ = match &rewrite.before {
                    Some(before) => rewrite.path.write(before, modified_before),
                    None => rewrite.path.remove(&made_folders),
                };
            }
        }
    }
}
