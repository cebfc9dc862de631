//! What the ops `write` and `patch` would put on disk, if that loses nothing. It is the same with an editor and
//! without one.

use catalog::ops::{Patch, Write};
use catalog::{Result, bail, list_some};

use crate::text::Text;
use crate::{Project, ResPath, hash};

/// Whoever runs the batch.
pub trait Writer {
    fn project(&self) -> Project;
    fn existing(&self, given: &str) -> Result<ResPath>;
    /// Refuses a file whose replacement would lose something that is not on disk.
    fn check_replaceable(&self, path: &ResPath) -> Result<()>;
    /// Whether an earlier op of this batch wrote it.
    fn has_written(&self, path: &ResPath) -> bool;
}

pub struct Rewrite {
    pub path: ResPath,
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
    verb: String,
}

impl Rewrite {
    pub fn of_write(writer: &impl Writer, op: &Write) -> Result<Self> {
        let expected_hash = op.expected_hash.as_deref().filter(|hash| !hash.is_empty());
        if !writer.project().resolve(&op.path)?.exists() {
            let path = writer.project().vacant(&op.path)?;
            if expected_hash.is_some() {
                bail!(StaleHash, "{path} no longer exists; leave out \"expected_hash\" to make it anew");
            }
            return Self::new(path, None, op.text.clone().into_bytes(), "wrote".into());
        }
        let path = writer.existing(&op.path)?;
        let before = replaceable(writer, &path, expected_hash)?;
        let after = Text::decode(&path, &before)?.encode(&with_uid_of(&path, &op.text));
        if expected_hash.is_none() && after != before && !writer.has_written(&path) {
            bail!(
                Exists,
                "{path} already exists; read it with file read and pass its hash as \"expected_hash\", or use patch"
            );
        }
        Self::new(path, Some(before), after, "wrote".into())
    }

    pub fn of_patch(writer: &impl Writer, op: &Patch) -> Result<Self> {
        let path = writer.existing(&op.path)?;
        let before = replaceable(writer, &path, op.expected_hash.as_deref().filter(|hash| !hash.is_empty()))?;
        let text = Text::decode(&path, &before)?;
        let (content, lines) = text.patched(&op.old, &op.new, op.all).map_err(|error| error.at(&path))?;
        Self::new(path, Some(before), text.encode(&content), format!("patched line {} of", list_some(lines, 6)))
    }

    pub fn new(path: ResPath, before: Option<Vec<u8>>, after: Vec<u8>, verb: String) -> Result<Self> {
        if matches!(path.extension().as_str(), "scn" | "res") {
            bail!(BadRequest, "{path} is a binary format; write a .tscn or .tres file");
        }
        if path.is_companion() {
            bail!(BadRequest, "Godot writes {path}; the import op changes a file's import options");
        }
        Ok(Self { path, before, after, verb })
    }

    pub fn changes_nothing(&self) -> bool {
        self.before.as_ref() == Some(&self.after)
    }

    /// Its line in the reply.
    pub fn report(&self) -> String {
        let (path, hash) = (&self.path, hash(&self.after));
        match self.changes_nothing() {
            true => format!("{path} already has this text (hash {hash})"),
            false => format!("{} {path} (hash {hash})", self.verb),
        }
    }
}

/// The current content of a file that is about to be replaced, if nothing would be lost by that.
pub fn replaceable(writer: &impl Writer, path: &ResPath, expected_hash: Option<&str>) -> Result<Vec<u8>> {
    if path.relative() == "project.godot" {
        bail!(BadRequest, "{path} is changed by the ops setting, input and autoload");
    }
    writer.check_replaceable(path)?;
    let bytes = path.read_bounded()?;
    if expected_hash.is_some_and(|expected| expected.trim() != hash(&bytes)) {
        bail!(StaleHash, "{path} has changed since you read it; read it again");
    }
    Ok(bytes)
}

/// Other files find a scene or resource by the uid in its first line, so a new text without one keeps the old.
fn with_uid_of(path: &ResPath, text: &str) -> String {
    let uid = path.uid().filter(|_| text.starts_with("[gd_"));
    match (uid, text.split_once(']')) {
        (Some(uid), Some((header, rest))) if !header.contains("uid=") => format!("{header} uid=\"{uid}\"]{rest}"),
        _ => text.to_owned(),
    }
}
