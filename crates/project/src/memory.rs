//! The notes that an AI keeps in the project for later sessions.
//!
//! They live in `ai/`. Many games have a folder of that name for their enemies, and then they live in
//! `ai/estragon/`, since the notes' folder is hidden from Godot and so from every export.

use std::fs;
use std::io;
use std::path::Path;

use catalog::tools::memory::Write;
use catalog::{Error, Permissions, Reply, Result, bail, limits, list_some};
use serde::{Deserialize, Serialize};

use crate::text::Text;
use crate::{Checkpoints, Project, ResPath, guard, hash, replace_file};

pub const CONTEXT: &str = "CONTEXT.md";
const MANIFEST: &str = "manifest.json";
/// What decides where the notes go, and so is the person's alone.
const GUARDED: [&str; 3] = [MANIFEST, ".gitignore", ".gdignore"];
/// Tells this manifest from a game's file of the same name.
const KIND: &str = "estragon memory";
const FORMAT: u32 = 1;
const IGNORED: &str =
    "# The AI's notes stay on this device; manifest.json decides.\n*.md\n*.json\n.gdignore\n.gitignore\n";

#[derive(Serialize, Deserialize)]
struct Manifest {
    kind: String,
    format: u32,
    /// Whether the notes go into version control and archives.
    travels: bool,
}

#[derive(Clone, Debug)]
pub struct Memory {
    project: Project,
    dir: ResPath,
}

impl Memory {
    /// Makes nothing: the folder appears on the first write.
    pub fn of(project: &Project) -> Result<Self> {
        let name = ["ai", "AI", "Ai"].into_iter().find(|name| project.root().join(name).exists()).unwrap_or("ai");
        let at = |dir: &str| project.resolve(dir).map(|dir| Self { project: project.clone(), dir });
        let outer = at(name)?;
        let is_the_games = !outer.is_set_up()
            && (outer.dir.file().join("estragon").join(MANIFEST).exists() || !outer.holds_only_notes());
        if is_the_games { at(&format!("{name}/estragon")) } else { Ok(outer) }
    }

    pub fn dir(&self) -> &ResPath {
        &self.dir
    }

    fn is_set_up(&self) -> bool {
        fs::read_to_string(self.dir.file().join(MANIFEST)).is_ok_and(|text| text.contains(KIND))
    }

    /// JSON files with no `CONTEXT.md` beside them are more likely a game's data.
    fn holds_only_notes(&self) -> bool {
        let has_context = self.dir.file().join(CONTEXT).is_file();
        let fits =
            |file: &ResPath| file.name().starts_with('.') || file.extension() == "md" || has_context && is_note(file);
        self.project.files(&self.dir).iter().all(fits)
    }

    /// `path` from the notes' folder, if it is inside.
    fn name_of<'a>(&self, path: &'a ResPath) -> Option<&'a str> {
        let (dir, rest) = path.as_str().split_at_checked(self.dir.as_str().len())?;
        rest.strip_prefix('/').filter(|_| dir.eq_ignore_ascii_case(self.dir.as_str()))
    }

    pub(crate) fn guards(&self, path: &ResPath) -> bool {
        self.name_of(path).is_some_and(|name| GUARDED.iter().any(|guarded| name.eq_ignore_ascii_case(guarded)))
    }

    /// Whether `path` is a note or one of the files that go with them.
    pub fn holds(&self, path: &ResPath) -> bool {
        self.guards(path) || self.name_of(path).is_some() && is_note(path)
    }

    /// All that it [holds](Self::holds).
    pub fn files(&self) -> Vec<ResPath> {
        self.project.files(&self.dir).into_iter().filter(|file| self.holds(file)).collect()
    }

    /// Each note's name and bytes, `CONTEXT.md` first.
    pub fn notes(&self) -> Vec<(String, u64)> {
        let files = self.project.files(&self.dir);
        let sized = |file: &ResPath| Some((self.name_of(file)?.to_owned(), fs::metadata(file.file()).ok()?.len()));
        let mut notes: Vec<_> = files.iter().filter(|it| is_note(it) && !self.guards(it)).filter_map(sized).collect();
        notes.sort_by_key(|(name, _)| name != CONTEXT);
        notes
    }

    /// `CONTEXT.md (2 KB), levels.json (1 KB)`, if there are notes.
    pub fn listing(&self, most: usize) -> Option<String> {
        let notes = self.notes();
        let named = notes.iter().map(|(name, bytes)| format!("{name} ({} KB)", bytes.div_ceil(1024)));
        (!notes.is_empty()).then(|| list_some(named, most))
    }

    /// The note that a caller names from the notes' folder or from the project's. It need not exist.
    pub fn note(&self, given: Option<&str>) -> Result<ResPath> {
        let given = given.filter(|given| !given.is_empty()).unwrap_or(CONTEXT).replace('\\', "/");
        let folder = format!("{}/", self.dir.relative());
        let name = given.strip_prefix(&folder).or_else(|| given.strip_prefix("ai/")).unwrap_or(&given);
        let is_whole = name.contains("://") || Path::new(name).has_root();
        let path = self.project.resolve(&if is_whole { name.to_owned() } else { format!("{folder}{name}") })?;
        match self.name_of(&path) {
            None => bail!(Forbidden, "{given} is outside {}; give a name such as {CONTEXT}", self.dir),
            Some(name) if !is_note(&path) || name.split('/').any(|part| part.starts_with('.')) => {
                bail!(BadRequest, "{given} is no note: its name ends in .md or .json, and does not start with a dot")
            }
            Some(_) => Ok(path),
        }
    }

    pub fn write(&self, request: &Write, permissions: &Permissions, checkpoints: &Checkpoints) -> Result<Reply> {
        let path = self.note(request.path.as_deref())?;
        guard::check_writable(permissions, &path)?;
        if guard::is_executed_elsewhere(&path.relative().to_lowercase()) {
            bail!(BadRequest, "other programs execute a file called {}; give the note another name", path.name());
        }
        let before = path.exists().then(|| path.read_bounded()).transpose()?;
        if before.is_none() {
            self.project.vacant(path.as_str())?;
        }
        let old = Text::decode(&path, before.as_deref().unwrap_or_default())?;
        let kept = if request.append { old.content.as_str() } else { "" };
        let gap = if kept.is_empty() || kept.ends_with('\n') { "" } else { "\n" };
        let after = old.encode(&[kept, gap, &request.text].concat());
        self.check_room(&path, after.len())?;
        let text = Text::decode(&path, &after)?.content;
        if path.extension() == "json"
            && let Err(cause) = serde_json::from_str::<serde::de::IgnoredAny>(&text)
        {
            bail!(BadRequest, "{path} would not be JSON ({cause}); mend the text, or write a .md file");
        }

        match (request.expected_hash.as_deref().map(str::trim).filter(|hash| !hash.is_empty()), &before) {
            (Some(_), None) => bail!(StaleHash, "{path} no longer exists; leave out \"expected_hash\" to make it anew"),
            (Some(expected), Some(before)) if expected != hash(before) => {
                bail!(StaleHash, "{path} has changed since you read it; read it again")
            }
            (None, Some(before)) if !request.append && *before != after => bail!(
                Exists,
                "{path} already exists; pass the hash from memory read as \"expected_hash\", or \"append\": true"
            ),
            _ => {}
        }
        if let Some(before) = before.filter(|before| !request.append && *before != after) {
            checkpoints.keep(path.as_str(), &before)?;
        }
        if self.dir.file().join(MANIFEST).exists() {
            self.follow_manifest()?
        } else {
            self.set_travels(false)?
        }
        path.write(&after, None)?;
        Ok(Reply::text(format!("Saved {path}, {} bytes (hash {})", after.len(), hash(&after))))
    }

    fn check_room(&self, path: &ResPath, bytes: usize) -> Result<()> {
        let (bytes, name) = (bytes as u64, self.name_of(path).unwrap_or_default());
        if bytes > limits::NOTE_BYTES {
            bail!(TooLarge, "{path} would have {bytes} bytes; a note holds at most {} KB", limits::NOTE_BYTES >> 10);
        }
        let (own, mut others): (Vec<_>, Vec<_>) = self.notes().into_iter().partition(|(note, _)| note == name);
        let total = bytes + others.iter().map(|(_, bytes)| bytes).sum::<u64>();
        // Notes that are past the limit already can still be shortened.
        if total > limits::MEMORY_BYTES && own.first().is_none_or(|(_, before)| bytes > *before) {
            others.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
            bail!(
                TooLarge,
                "the notes would have {total} bytes, and hold at most {} MB in all; shorten one of {}",
                limits::MEMORY_BYTES >> 20,
                list_some(others.iter().map(|(name, _)| name), 3)
            );
        }
        Ok(())
    }

    /// Whether the notes go into version control and archives. They do not, unless a sound manifest says so.
    pub fn travels(&self) -> bool {
        let text = fs::read_to_string(self.dir.file().join(MANIFEST)).unwrap_or_default();
        let manifest = serde_json::from_str::<Manifest>(text.trim_start_matches('\u{feff}'));
        manifest.is_ok_and(|manifest| manifest.kind == KIND && manifest.format <= FORMAT && manifest.travels)
    }

    /// For the person's checkbox. No tool may reach this.
    pub fn set_travels(&self, travels: bool) -> Result<()> {
        let manifest = serde_json::json!(Manifest { kind: KIND.into(), format: FORMAT, travels });
        replace_file(&self.dir.file().join(MANIFEST), format!("{manifest:#}\n").as_bytes(), None)
            .map_err(|cause| Error::io(&self.dir, &cause))?;
        self.follow_manifest()
    }

    /// Keeps Godot out of the folder, and git too unless the notes travel. The person's own rules stay.
    fn follow_manifest(&self) -> Result<()> {
        let follow = || -> io::Result<()> {
            let (godot, git) = (self.dir.file().join(".gdignore"), self.dir.file().join(".gitignore"));
            if !godot.exists() {
                fs::write(godot, "")?;
            }
            let old = if git.exists() { fs::read_to_string(&git)?.replace("\r\n", "\n") } else { String::new() };
            let own = old.replace(IGNORED, "");
            let gap = if own.is_empty() || own.ends_with('\n') { "" } else { "\n" };
            match if self.travels() { own } else { [&own, gap, IGNORED].concat() } {
                new if new == old => Ok(()),
                new if new.is_empty() => fs::remove_file(git),
                new => replace_file(&git, new.as_bytes(), None),
            }
        };
        follow().map_err(|cause| Error::io(&self.dir, &cause))
    }
}

fn is_note(path: &ResPath) -> bool {
    matches!(path.extension().as_str(), "md" | "json")
}

/// Every tool's write comes through here, with the number of its bytes once that is known.
pub(crate) fn check_write(path: &ResPath, bytes: Option<usize>) -> Result<()> {
    // A folder that tools cannot reach needs no guard.
    let Ok(memory) = Memory::of(&path.project()) else { return Ok(()) };
    // Both places, since a manifest at either would move the notes there.
    let is_manifest =
        ["ai/", "ai/estragon/"].iter().any(|dir| path.relative().to_lowercase() == [dir, MANIFEST].concat());
    if is_manifest || memory.guards(path) {
        bail!(Forbidden, "{path} decides whether the AI's notes are shared; only the person changes it, in the dock");
    }
    match bytes.filter(|_| memory.name_of(path).is_some() && memory.is_set_up()) {
        Some(bytes) if is_note(path) => memory.check_room(path, bytes),
        Some(_) if !path.exists() => bail!(
            Forbidden,
            "{} holds the AI's notes, and Godot neither imports nor exports it; put {} in another folder",
            memory.dir,
            path.name()
        ),
        _ => Ok(()),
    }
}
