//! `estragon init`

use std::path::{Path, PathBuf};

use catalog::{Error, Permissions, Result, error};
use project::{ADDON_DIR, Project};
use toolbox::Target;

use crate::addon;
use crate::connect::clients::Client;

#[derive(clap::Args)]
pub struct Init {
    /// The project's folder [default: the project around the working directory]
    dir: Option<PathBuf>,
    /// Allow clients only to read
    #[arg(long)]
    read_only: bool,
}

impl Init {
    pub fn run(self) -> Result<()> {
        let target = target(self.dir.as_deref())?;
        toolbox::home()?.remember_program().map_err(|cause| Error::io("recording where this program is", &cause))?;
        let root = target.project.root();
        addon::install(root).map_err(|cause| Error::io(format!("installing in {}", root.display()), &cause))?;
        target.state.remember_root(root).map_err(|cause| Error::io("recording the project", &cause))?;
        let writes = !self.read_only;
        target.permit(&Permissions { connections: true, edits: writes, runs: writes, ..target.permissions()? })?;

        println!("Installed {ADDON_DIR} in {}. Git ignores it, and project.godot is unchanged.", root.display());
        if self.read_only {
            println!("On this device, your AI clients may now read this project, but not edit or run it.");
        } else {
            println!(
                "On this device, your AI clients may now read, edit and run this project (--read-only allows only \
                 reads).\nRunning the game is no sandbox: the AI's code runs with your full rights."
            );
        }
        println!("If the project is open in Godot, reload it (Project > Reload Current Project).");

        let clients: Vec<_> = Client::all().map(Client::name).collect();
        println!(
            "\nConnect a client, once for all projects, with `estragon connect CLIENT`:\n  {}",
            clients.join(", ")
        );
        let program = std::env::current_exe().unwrap_or_else(|_| "estragon".into());
        let server = serde_json::json!({"command": program.to_string_lossy(), "args": ["mcp", "--project", root.to_string_lossy()]});
        println!("Any other client takes this server:\n  \"estragon\": {server}");
        Ok(())
    }
}

/// The project in `dir`, or else the one around the working directory.
pub fn target(dir: Option<&Path>) -> Result<Target> {
    let project = match dir {
        Some(dir) => Project::open(dir)?,
        None => std::env::current_dir().ok().and_then(|dir| Project::around(&dir)).ok_or_else(|| {
            error!(NotFound, "no project.godot here or in a folder above; run this in the project's folder, or name it")
        })?,
    };
    Ok(Target::new(&toolbox::home()?, project))
}
