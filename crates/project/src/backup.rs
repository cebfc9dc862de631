//! A backup: a checkpoint that lists the checkpoints of many files.

use std::collections::BTreeMap;

use catalog::{Result, bail, error};
use serde::{Deserialize, Serialize};

use crate::memory::Memory;
use crate::{Checkpoints, Project, ResPath, search};

const FORMAT: u32 = 1;
/// What stands for a path in the checkpoints' index, before the backup's name.
pub const LABEL: &str = "backup";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Backup {
    format: u32,
    /// Each file's path, with the hash of its content.
    pub files: BTreeMap<String, String>,
    /// The uid of each file that has one, text or not, by which it is found if it has moved since.
    pub uids: BTreeMap<String, String>,
}

impl Backup {
    /// Keeps the project's text files, with `unsaved` in place of what the disk has. Returns its checkpoint.
    pub fn make(
        project: &Project,
        store: &Checkpoints,
        name: &str,
        unsaved: &[(ResPath, Vec<u8>)],
    ) -> Result<(String, Self)> {
        let mut files = project.files(&project.top());
        // No tool may put these back.
        let memory = Memory::of(project).ok();
        files.retain(|file| !memory.as_ref().is_some_and(|memory| memory.guards(file)));
        let keep = |file: &ResPath| {
            let held = unsaved.iter().find(|(path, _)| path == file).map(|(_, bytes)| bytes.clone());
            let hash = held.or_else(|| search::text_bytes(file)).map(|bytes| store.keep_unlisted(&bytes));
            vec![(file.to_string(), hash, (!file.is_companion()).then(|| file.uid()).flatten())]
        };
        let mut backup = Self { format: FORMAT, ..Self::default() };
        for (path, hash, uid) in search::in_parallel(&files, keep) {
            backup.files.extend(hash.transpose()?.map(|hash| (path.clone(), hash)));
            backup.uids.extend(uid.map(|uid| (path, uid)));
        }
        let list = serde_json::to_vec(&backup).map_err(|cause| error!(Internal, "{cause}"))?;
        Ok((store.keep(format!("{LABEL} {name}").trim_end(), &list)?, backup))
    }

    /// What checkpoint `id` holds: a backup, or one file, which is `path` where several had that content.
    pub fn read(store: &Checkpoints, id: &str, path: Option<&ResPath>) -> Result<Self> {
        let mut labels: Vec<_> = store.list().into_iter().filter(|kept| kept.id == id).map(|kept| kept.path).collect();
        labels.retain(|label| label.starts_with(LABEL) || path.is_none_or(|path| path.as_str() == label));
        labels.sort();
        labels.dedup();
        let mut backup = match labels.as_slice() {
            [] => bail!(
                NotFound,
                "no checkpoint \"{id}\"{}; inspect history lists them",
                path.map(|path| format!(" of {path}")).unwrap_or_default()
            ),
            [label, ..] if label.starts_with(LABEL) => serde_json::from_slice(&store.content(id)?)
                .map_err(|cause| error!(Internal, "backup {id} is damaged: {cause}"))?,
            [file] => Self { format: FORMAT, files: [(file.clone(), id.to_owned())].into(), uids: BTreeMap::new() },
            several => {
                bail!(BadRequest, "checkpoint {id} is of {}; say which with \"path\"", catalog::list_some(several, 6))
            }
        };
        if backup.format > FORMAT {
            bail!(BadRequest, "backup {id} was made by a newer Estragon; update this one");
        }
        if let Some(path) = path {
            let is_within = |file: &String| {
                file.strip_prefix(path.as_str())
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || path.relative().is_empty())
            };
            backup.files.retain(|file, _| is_within(file));
            backup.uids.retain(|file, _| is_within(file));
            if backup.files.is_empty() {
                bail!(NotFound, "backup {id} does not hold {path}");
            }
        }
        Ok(backup)
    }
}
