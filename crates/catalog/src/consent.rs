//! The ways of running code, other than playing the game, that need the person's word each time or once for all.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Error, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Consent {
    ToolScripts,
    Plugins,
    Extensions,
    EditorSettings,
    ExecutedFiles,
}

impl Consent {
    pub const ALL: [Self; 5] =
        [Self::ToolScripts, Self::Plugins, Self::Extensions, Self::EditorSettings, Self::ExecutedFiles];

    /// What `estragon allow` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::ToolScripts => "tool-scripts",
            Self::Plugins => "plugins",
            Self::Extensions => "extensions",
            Self::EditorSettings => "editor-settings",
            Self::ExecutedFiles => "executed-files",
        }
    }

    /// Completes "Allow the AI to …".
    pub fn about(self) -> &'static str {
        match self {
            Self::ToolScripts => "write and call scripts that run inside the editor (@tool scripts and what they load)",
            Self::Plugins => "write and enable editor plugins",
            Self::Extensions => "write GDExtensions and native libraries",
            Self::EditorSettings => {
                "change project settings that steer the editor, such as the command that runs the game"
            }
            Self::ExecutedFiles => {
                "write files that other programs execute, such as .mcp.json, .vscode/, .github/ and *.csproj"
            }
        }
    }

    /// What changing a project setting needs.
    pub fn for_setting(name: &str) -> Option<Self> {
        let steers_editor = ["editor/", "editor_overrides/", "application/config/project_settings_override"];
        match name.split('/').next() {
            Some("editor_plugins") => Some(Self::Plugins),
            Some("native_extensions") => Some(Self::Extensions),
            _ => steers_editor.iter().any(|start| name.starts_with(start)).then_some(Self::EditorSettings),
        }
    }

    /// The answer where there is nobody to ask. `why` says what would run.
    pub fn declined(self, why: &str) -> Error {
        error!(
            Declined,
            "{why}, which needs the person's consent; they can give it by typing `estragon allow {self}` in the project's folder"
        )
    }
}

impl fmt::Display for Consent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
