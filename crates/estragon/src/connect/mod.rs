//! `estragon connect`

pub mod clients;
pub mod config;
mod json;
mod toml;

use std::env;
use std::path::PathBuf;

use catalog::{Error, Result};
use project::Project;
use serde_json::{Map, Value};

use crate::mcp::http;
use clients::Client;
use config::Config;

#[derive(clap::Args)]
#[command(after_help = "\
It changes only the entry \"estragon\" in your own config of that client, and nothing in the project.

Examples:
  estragon connect claude-code
  estragon connect cursor --http
  estragon connect zed --print -- --toolsets inspect,edit")]
pub struct Connect {
    client: Client,
    /// Bind the client to this project [default: the one that it works in, else that of the editor started last]
    #[arg(long, value_name = "DIR", conflicts_with = "http")]
    project: Option<PathBuf>,
    /// Use the server that the dock or `estragon mcp --http` runs, instead of having the client start one
    #[arg(long)]
    http: bool,
    /// The port for --http [default: the dock's setting for the project around the working directory]
    #[arg(long, requires = "http", value_parser = clap::value_parser!(u16).range(1..))]
    port: Option<u16>,
    /// Print the config, and write nothing
    #[arg(long)]
    print: bool,
    /// Take the entry out again
    #[arg(long, conflicts_with_all = ["project", "http", "print", "flags"])]
    remove: bool,
    /// Further flags for `estragon mcp`
    #[arg(last = true, conflicts_with = "http")]
    flags: Vec<String>,
}

impl Connect {
    pub fn run(self) -> Result<()> {
        let title = self.client.title();
        if self.print {
            let entry = self.entry()?;
            self.client.file().into_iter().for_each(|file| eprintln!("For {}:", file.display()));
            println!("{}", Config::print(self.client, &entry).trim());
            return Ok(());
        }
        let config = Config::open(self.client)?;
        let file = config.file.display();
        if self.remove {
            let outcome = if config.set(None)? { "Removed Estragon from" } else { "Estragon is not in" };
            println!("{outcome} {file}.");
            return Ok(());
        }

        let (old, entry) = (config.entry()?, self.entry()?);
        if config.set(Some(&entry))? {
            println!("Connected {title} in {file}. Restart {title} if it is running.");
        } else {
            println!("{title} is already connected in {file}.");
        }
        if let Some(replaced) = old.as_ref().and_then(|old| old.get("args")).filter(|old| **old != entry["args"]) {
            println!("Its arguments were {replaced}.");
        }
        match clients::project_of(&entry) {
            _ if self.http => println!("Start the server in Estragon's dock, or with `estragon mcp --http`."),
            Some(project) => println!("Its calls go to {project}."),
            None => println!("Its calls go to the project that it works in, else to the editor that you started last."),
        }
        Ok(())
    }

    fn entry(&self) -> Result<Value> {
        if self.http {
            return self.client.http_entry(&http::endpoint(http::port(self.port, None))?);
        }
        let mut flags = Vec::new();
        if let Some(dir) = &self.project {
            flags.extend(["--project".into(), Project::open(dir)?.root().to_string_lossy().into_owned()]);
        }
        flags.extend(self.flags.iter().cloned());
        let program = env::current_exe().map_err(|cause| Error::io("this program's path", &cause))?;
        Ok(self.client.stdio_entry(&program.to_string_lossy(), &flags, variables()?.into()))
    }
}

/// A client that is started from the desktop has none of a shell's variables, and others pass few of them on.
fn variables() -> Result<Map<String, Value>> {
    let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
    let mut variables = Map::new();
    if is_set("ESTRAGON_HOME") || is_set("XDG_DATA_HOME") {
        variables.insert("ESTRAGON_HOME".into(), toolbox::home()?.dir().to_string_lossy().into());
    }
    if let Some(godot) = env::var_os("GODOT").and_then(|godot| which::which(godot).ok()) {
        variables.insert("GODOT".into(), godot.to_string_lossy().into());
    }
    Ok(variables)
}
