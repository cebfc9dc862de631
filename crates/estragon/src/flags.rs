//! The flags of every command that makes calls.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use catalog::{Result, TOOLS, Tool};
use toolbox::{Options, Toolbox};

#[derive(clap::Args)]
pub struct Flags {
    /// The project [default: the one around the working directory, else that of the editor started last]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// Godot's executable [default: the one that last had the project open, else the one on PATH]
    #[arg(long, value_name = "PATH", env = "GODOT")]
    editor: Option<OsString>,
    /// Start the editor without a window, even where there is a display
    #[arg(long)]
    headless: bool,
    /// Never start an editor
    #[arg(long)]
    no_launch: bool,
    /// Start the editor at once, not at the first call that needs it
    #[arg(long, conflicts_with = "no_launch")]
    pub launch_at_start: bool,
    /// List only these tools; the tool `invoke` reaches the others
    #[arg(long, value_name = "TOOLS", value_delimiter = ',', value_parser = |name: &str| Tool::named(name.trim()).map_err(|error| error.message))]
    toolsets: Vec<&'static Tool>,
    /// Further arguments for Godot
    #[arg(last = true, value_name = "GODOT_ARGS")]
    godot_arguments: Vec<OsString>,
}

impl Flags {
    pub fn toolbox(&self) -> Result<Arc<Toolbox>> {
        let options = Options {
            project: self.project.clone(),
            godot: self.editor.clone().filter(|path| !path.is_empty()).map(PathBuf::from),
            headless: self.headless,
            no_launch: self.no_launch,
            godot_arguments: self.godot_arguments.clone(),
        };
        Toolbox::new(options).map(Arc::new)
    }

    /// The tools to list.
    pub fn tools(&self) -> Vec<&'static Tool> {
        let is_shown = |tool: &&Tool| self.toolsets.is_empty() || self.toolsets.iter().any(|set| set.name == tool.name);
        TOOLS.iter().filter(is_shown).collect()
    }
}

/// What `--launch-at-start` does.
pub fn launch(toolbox: &Toolbox) -> Result<()> {
    toolbox.call("estragon", "editor", serde_json::json!({"action": "launch"})).map(drop)
}
