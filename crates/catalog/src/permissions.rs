//! The one policy that decides, for every client, what a project allows.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Consent, Effect, Result, bail};

/// What the person allows for one project on this device. The default allows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Permissions {
    pub connections: bool,
    pub edits: bool,
    pub runs: bool,
    /// Files, folders and patterns that no tool writes.
    pub protected: Vec<String>,
    /// What the person has allowed once for all.
    pub consents: BTreeSet<Consent>,
}

impl Permissions {
    pub fn check(&self, effect: Effect) -> Result<()> {
        let missing = match effect {
            _ if !self.connections => "connections",
            Effect::Edit if !self.edits => "edits",
            Effect::Run if !self.runs => "runs",
            _ => return Ok(()),
        };
        bail!(
            ProjectNotTrusted,
            "{missing} are not allowed for this project on this device; the person can allow them in the editor's \
             Estragon dock, or by running `estragon init` in the project's folder"
        )
    }
}
