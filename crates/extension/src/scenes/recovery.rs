//! The recovery store: what a headless editor held unsaved when it left.
//!
//! It is a list of paths, each with the checkpoint that holds its unsaved content.

use std::collections::BTreeMap;

use catalog::{Error, Result, bail, error};
use project::ResPath;
use serde::{Deserialize, Serialize};

use super::{rebuild, tabs};
use crate::files::load;
use crate::journal::unsaved;
use crate::session::session;
use crate::values::properties;

#[derive(Default, Serialize, Deserialize)]
struct Store {
    checkpoints: BTreeMap<String, String>,
}

fn read() -> Result<Store> {
    session().project_home.load("recovery").map_err(|cause| Error::io("the recovery store", &cause))
}

fn write(store: &Store) -> Result<()> {
    session().project_home.store("recovery", store).map_err(|cause| Error::io("the recovery store", &cause))
}

pub fn paths() -> Result<Vec<String>> {
    Ok(read()?.checkpoints.into_keys().collect())
}

/// Returns the paths of what it stored.
pub fn store_unsaved() -> Result<Vec<String>> {
    let unsaved = super::unsaved_files()?;
    let mut store = read()?;
    for (path, bytes) in &unsaved {
        store.checkpoints.insert(path.to_string(), session().checkpoints.keep(path.as_str(), bytes)?);
    }
    if !unsaved.is_empty() {
        write(&store)?;
    }
    Ok(unsaved.into_iter().map(|(path, _)| path.to_string()).collect())
}

/// Brings back the stored version of `path` as unsaved changes, or drops it from the store.
pub async fn resolve(path: &ResPath, bring_back: bool) -> Result<String> {
    let mut store = read()?;
    let checkpoint = store
        .checkpoints
        .remove(path.as_str())
        .ok_or_else(|| error!(NotFound, "the recovery store does not hold {path}"))?;
    if bring_back {
        if super::has_unsaved(path)? {
            bail!(UnsavedChanges, "{path} has unsaved changes that recovering would replace; save or undo them first");
        }
        let stored = load::from_bytes(path, &session().checkpoints.read(path.as_str(), &checkpoint)?)?;
        match stored.try_cast() {
            Ok(packed) => {
                let (scene, _visit) = tabs::visit(Some(path.as_str()), true).await?;
                rebuild::replace_content(&scene, &packed, true)?;
            }
            Err(stored) => {
                let resource = load::resource(path.as_str())?;
                unsaved::Touch::new(&resource);
                properties::copy(&stored, &resource);
            }
        }
    }
    write(&store)?;
    Ok(match bring_back {
        true => format!("Recovered {path}."),
        false => format!("Dropped {path} from the recovery store; it remains as checkpoint {checkpoint}."),
    })
}
