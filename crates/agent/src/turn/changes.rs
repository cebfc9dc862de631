//! Which files a call changed, read from the disk and from the checkpoints that it left.

use std::collections::BTreeMap;

use catalog::Effect;
use project::memory::Memory;
use project::{Checkpoints, ResPath};
use toolbox::Target;

use crate::conversation::{Call, Change, FileChange};

/// Larger files are named without a diff.
const LARGEST_DIFF: usize = 256 * 1024;

pub struct Watch<'a> {
    target: &'a Target,
    checkpoints: Checkpoints,
    /// How many checkpoints there were.
    kept: usize,
    /// The files that the call names, and whether each was there.
    named: BTreeMap<ResPath, bool>,
}

impl<'a> Watch<'a> {
    /// Nothing for a call that edits nothing.
    pub fn begin(target: &'a Target, call: &Call) -> Option<Self> {
        let effect = catalog::Call::decode(&call.tool, &call.arguments).map(|call| call.action.effect());
        if effect != Ok(Effect::Edit) && call.tool != "edit" {
            return None;
        }
        let resolve = |path: &str| match call.tool.as_str() {
            "memory" => Memory::of(&target.project)?.note(Some(path)),
            _ => target.project.resolve(path),
        };
        let parts = call.arguments["ops"].as_array().into_iter().flatten().chain([&call.arguments]);
        let paths = parts.filter_map(|part| part[if part["op"] == "move_file" { "to" } else { "path" }].as_str());
        let files = paths.filter_map(|path| resolve(path).ok()).filter(|path| !path.extension().is_empty());
        let checkpoints = Checkpoints::new(target.state.dir());
        let named = files.map(|file| (file.clone(), file.exists())).collect();
        Some(Self { target, kept: checkpoints.list().len(), checkpoints, named })
    }

    pub fn end(self, failed: bool, redact: impl Fn(&str) -> String) -> Vec<FileChange> {
        if failed {
            let failure = |path: &ResPath| FileChange {
                path: path.to_string(),
                change: Change::Failed,
                before: None,
                after: None,
            };
            return self.named.keys().map(failure).collect();
        }
        let mut recent = self.checkpoints.list();
        recent.truncate(recent.len().saturating_sub(self.kept));
        // The oldest checkpoint of a file comes last, and is the one that stays.
        let replaced =
            recent.iter().filter_map(|kept| Some((self.target.project.resolve(&kept.path).ok()?, Some(&kept.id))));
        let created = self.named.iter().filter(|(_, was_there)| !**was_there).map(|(path, _)| (path.clone(), None));
        let changed: BTreeMap<_, _> = replaced.chain(created).collect();
        let text = |bytes: &[u8]| str::from_utf8(bytes).ok().filter(|text| text.len() <= LARGEST_DIFF).map(&redact);
        let compare = |(path, checkpoint): (ResPath, Option<&String>)| {
            let now = path.read().ok()?;
            let (change, before) = match checkpoint {
                None => (Change::Created, None),
                Some(id) if *id == project::hash(&now) => return None,
                Some(id) => (Change::Updated, self.checkpoints.read(path.as_str(), id).ok().and_then(|old| text(&old))),
            };
            let after = text(&now).filter(|_| change == Change::Created || before.is_some());
            Some(FileChange { path: path.to_string(), change, before: before.filter(|_| after.is_some()), after })
        };
        changed.into_iter().filter_map(compare).collect()
    }
}
