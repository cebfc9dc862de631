//! Which project a call is about.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use catalog::{Effect, Error, Permissions, Result, bail, error};
use link::{EditorRecord, Home, ProjectHome};
use project::Project;

const PERMISSIONS: &str = "permissions";

/// A project, with what this device knows about it.
#[derive(Clone, Debug)]
pub struct Target {
    pub project: Project,
    pub state: ProjectHome,
    home: Home,
    /// The one editor that the call named.
    pub(crate) only: Option<u32>,
}

impl Target {
    pub fn new(home: &Home, project: Project) -> Self {
        Self { state: home.project(project.root()), project, home: home.clone(), only: None }
    }

    pub fn permit(&self, permissions: &Permissions) -> Result<()> {
        self.state.store(PERMISSIONS, permissions).map_err(|cause| Error::io("storing the permissions", &cause))
    }

    pub fn permissions(&self) -> Result<Permissions> {
        self.state.load(PERMISSIONS).map_err(|cause| Error::io("reading the permissions", &cause))
    }

    pub fn check(&self, effect: Effect) -> Result<()> {
        self.permissions()?.check(effect).map_err(|error| error.at(self.project.root().display()))
    }

    /// The editors that have it open, the one that takes writes first.
    pub fn editors(&self) -> Vec<EditorRecord> {
        let editors = self.home.editors().into_iter().filter(|editor| editor.project == self.project.root());
        editors.filter(|editor| self.only.is_none_or(|pid| pid == editor.pid)).collect()
    }
}

pub(crate) struct Targets {
    given: Option<PathBuf>,
    pub only: Option<u32>,
    /// The project that was given or lies around the working directory.
    fixed: OnceLock<Option<Target>>,
    /// Once it is set, nothing else counts.
    settled: OnceLock<Target>,
    /// Without one, the project of the latest call.
    followed: Mutex<Option<Target>>,
}

impl Targets {
    pub fn new(given: Option<PathBuf>) -> Self {
        Self { given, only: None, fixed: OnceLock::new(), settled: OnceLock::new(), followed: Mutex::default() }
    }

    /// The project for a call. When it changes under a client, one call fails to say so: that call was meant
    /// for the earlier project.
    pub fn current(&self, home: &Home) -> Result<Target> {
        if let Some(fixed) = self.fixed(home)? {
            return Ok(fixed);
        }
        let target = self.peek(home)?;
        match self.followed.lock().unwrap_or_else(PoisonError::into_inner).replace(target.clone()) {
            Some(earlier) if earlier.project != target.project => bail!(
                NoEditor,
                "nothing was done: the editor started last now has {} open, not {}; further calls go to it",
                target.project.root().display(),
                earlier.project.root().display()
            ),
            _ => Ok(target),
        }
    }

    /// Like [`Self::current`], without taking note of a change.
    pub fn peek(&self, home: &Home) -> Result<Target> {
        if let Some(fixed) = self.fixed(home)? {
            return Ok(fixed);
        }
        match home.editors().into_iter().max_by_key(|editor| editor.started) {
            Some(editor) => Ok(Target::new(home, Project::open(&editor.project)?)),
            None => self.followed.lock().unwrap_or_else(PoisonError::into_inner).clone().ok_or_else(|| {
                error!(
                    NoEditor,
                    "no editor is open, and the working directory is in no Godot project; open a project that \
                     `estragon init` has set up, or start estragon with --project DIR"
                )
            }),
        }
    }

    /// For a caller that stays with one project: the given one, else the one around `dir`, else the current one.
    pub fn settle(&self, home: &Home, dir: Option<&Path>) -> Result<Target> {
        let around = dir.filter(|_| self.given.is_none()).and_then(Project::around);
        if let Some(project) = &around {
            self.settled.get_or_init(|| Target::new(home, project.clone()));
        }
        let found = self.peek(home)?;
        let target = self.settled.get_or_init(|| found);
        if let Some(other) = around.filter(|other| *other != target.project) {
            bail!(
                BadRequest,
                "this process works in {}; start another for {}",
                target.project.root().display(),
                other.root().display()
            );
        }
        Ok(target.clone())
    }

    fn fixed(&self, home: &Home) -> Result<Option<Target>> {
        if let Some(settled) = self.settled.get() {
            return Ok(Some(settled.clone()));
        }
        if let Some(known) = self.fixed.get() {
            return Ok(known.clone());
        }
        let project = match &self.given {
            Some(dir) => Some(Project::open(dir).map_err(|error| error.at("--project"))?),
            None => std::env::current_dir().ok().and_then(|dir| Project::around(&dir)),
        };
        Ok(self
            .fixed
            .get_or_init(|| project.map(|project| Target { only: self.only, ..Target::new(home, project) }))
            .clone())
    }
}
