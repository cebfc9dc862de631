//! `estragon uninstall`

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use catalog::{Error, Result, bail, list_some};
use project::memory::Memory;
use project::{ADDON_DIR, Project};
use serde_json::{Value, json};
use toolbox::{Options, Target, Toolbox};

use crate::addon;
use crate::connect::clients::{self, Client};
use crate::connect::config::Config;

#[derive(clap::Args)]
#[command(after_help = "\
It removes the addon, and what this device keeps for the project: permissions, checkpoints, backups and chats. \
With the last project it also removes the clients' entries, the stored model keys and Estragon's own folder. \
Scenes, scripts and the AI's notes stay.")]
pub struct Uninstall {
    /// The project's folder [default: the project around the working directory]
    dir: Option<PathBuf>,
    /// Every project that was set up on this device
    #[arg(long, conflicts_with = "dir")]
    all: bool,
    /// List what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
    /// Also discard unsaved work that a headless editor left in the recovery store
    #[arg(long)]
    discard_unsaved: bool,
}

impl Uninstall {
    pub fn run(self) -> Result<()> {
        let home = toolbox::home()?;
        let set_up = home.projects().into_iter().filter_map(|root| Project::open(&root).ok());
        let set_up: Vec<_> = set_up.map(|project| Target::new(&home, project)).collect();
        let targets = if self.all { set_up.clone() } else { vec![crate::init::target(self.dir.as_deref())?] };
        let is_leaving = |root: &Path| targets.iter().any(|target| target.project.root() == root);
        // A project that is not found may only be on a drive that is not plugged in.
        let staying: Vec<_> = home.projects().into_iter().filter(|root| !self.all && !is_leaving(root)).collect();
        targets.iter().try_for_each(|target| self.require_at_rest(target))?;

        for client in Client::all() {
            let is_bound = |entry: &Value| clients::project_of(entry).is_some_and(|dir| is_leaving(Path::new(dir)));
            let removed = Config::open(client).and_then(|config| match config.entry()? {
                Some(entry) if staying.is_empty() || is_bound(&entry) => {
                    self.step(format!("the entry in {}", config.file.display()), || config.set(None).map(drop))
                }
                _ => Ok(()),
            });
            removed.unwrap_or_else(|error| eprintln!("{}", error.message));
        }
        for Target { project, state, .. } in &targets {
            if project.root().join(ADDON_DIR).exists() {
                self.remove(&project.root().join(ADDON_DIR), |_| addon::remove(project.root()))?;
            }
            if state.dir().exists() {
                self.remove(state.dir(), |dir| fs::remove_dir_all(dir))?;
            }
            if let Some(memory) = Memory::of(project).ok().filter(|memory| !memory.notes().is_empty()) {
                println!("The AI's notes stay in {}; delete them if you wish.", memory.dir().file().display());
            }
        }
        if staying.is_empty() {
            for origin in agent::stored_keys()? {
                let removed = self.step(format!("the key for {origin}"), || agent::remove_key(&origin));
                removed.unwrap_or_else(|error| eprintln!("{}", error.message));
            }
            self.remove(home.dir(), |_| home.erase())?;
            println!("What remains is this program: delete it, or run `cargo uninstall estragon`.");
        } else {
            let roots = list_some(staying.iter().map(|root| root.display()), 5);
            println!("Estragon is still set up for {roots}. `estragon uninstall --all` removes everything.");
        }
        Ok(())
    }

    fn require_at_rest(&self, target: &Target) -> Result<()> {
        let root = target.project.root();
        if target.editors().first().is_some_and(|editor| editor.managed) && !self.dry_run {
            let toolbox = Toolbox::new(Options { project: Some(root.into()), ..Options::default() })?;
            toolbox.call("estragon uninstall", "editor", json!({"action": "quit"}))?;
        }
        if let Some(editor) = target.editors().first().filter(|editor| !(editor.managed && self.dry_run)) {
            bail!(EditorBusy, "{} is open in Godot (process {}); close it, and try again", root.display(), editor.pid);
        }
        let recovery: Value = target.state.load("recovery").map_err(|cause| Error::io("the recovery store", &cause))?;
        match recovery["checkpoints"].as_object().filter(|unsaved| !unsaved.is_empty() && !self.discard_unsaved) {
            Some(unsaved) => bail!(
                UnsavedChanges,
                "nothing was removed: a headless editor left {} of {} unsaved. Have the AI bring that back and save it \
                 (editor open with \"recover\"), or pass --discard-unsaved",
                list_some(unsaved.keys(), 5),
                root.display()
            ),
            None => Ok(()),
        }
    }

    fn remove(&self, path: &Path, remove: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
        self.step(path.display().to_string(), || remove(path).map_err(|cause| Error::io(path.display(), &cause)))
    }

    fn step(&self, what: String, remove: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.dry_run {
            remove()?;
        }
        println!("{} {what}", if self.dry_run { "Would remove" } else { "Removed" });
        Ok(())
    }
}
