//! Paths that stay inside the project.

use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use catalog::{Error, Result, bail, error, suggest};

/// Where `estragon init` puts the editor library.
pub const ADDON_DIR: &str = "addons/estragon";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    root: PathBuf,
}

/// A file or folder that tools may touch. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ResPath {
    res: String,
    file: PathBuf,
}

impl Project {
    /// The project in `dir`, which may also name its `project.godot`.
    pub fn open(dir: &Path) -> Result<Self> {
        let mut root = dunce::canonicalize(dir).map_err(|cause| Error::io(dir.display(), &cause))?;
        if root.ends_with("project.godot") {
            root.pop();
        }
        if !root.join("project.godot").is_file() {
            bail!(NotFound, "{} is not a Godot project: it has no project.godot", root.display());
        }
        Ok(Self { root })
    }

    /// The project that `dir` lies in.
    pub fn around(dir: &Path) -> Option<Self> {
        dir.ancestors().find_map(|dir| Self::open(dir).ok())
    }

    /// The canonical path of its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Reads `res://…`, `uid://…`, a path from the project's folder or an absolute one.
    pub fn resolve(&self, given: &str) -> Result<ResPath> {
        if given.starts_with("uid://") {
            return self.find_uid(given);
        }
        let outside = || error!(Forbidden, "{given} is outside the project; give a res:// path");
        let slashed = given.replace('\\', "/");
        let relative = match slashed.strip_prefix("res://") {
            Some(relative) => relative.to_owned(),
            None if Path::new(given).has_root() => {
                self.relative(&follow_links(Path::new(given))?).ok_or_else(outside)?
            }
            None if slashed.contains("://") => return Err(outside()),
            None => slashed,
        };
        let mut file = self.root.clone();
        for name in relative.split('/').filter(|name| !matches!(*name, "" | ".")) {
            match name {
                ".." if file == self.root => return Err(outside()),
                ".." => drop(file.pop()),
                // Windows reads "a.gd:x" as a stream of a.gd, and ".git." as .git.
                _ if name.contains(|c: char| c == ':' || c.is_control()) || name.ends_with(['.', ' ']) => {
                    bail!(BadRequest, "{name:?} in {given:?} is not a name that a file can have on every system");
                }
                _ => file.push(name),
            }
        }
        let real = follow_links(&file)?;
        let relative =
            self.relative(&real).ok_or_else(|| error!(Forbidden, "{given} is a link that leads out of the project"))?;
        match private_part(&self.relative(&file).unwrap_or_default()).or_else(|| private_part(&relative)) {
            Some(what) => bail!(Forbidden, "{given} is {what}, which no tool reads or writes"),
            None => Ok(ResPath { res: format!("res://{relative}"), file: real }),
        }
    }

    /// Like [`Self::resolve`], for a file that must exist.
    pub fn existing(&self, given: &str) -> Result<ResPath> {
        let path = self.resolve(given)?;
        if path.file.is_dir() {
            bail!(BadRequest, "{path} is a folder, not a file");
        }
        if !path.exists() {
            let files = self.files(&self.top());
            let same_name = files.iter().find(|file| file.name().eq_ignore_ascii_case(path.name()));
            let hint = match same_name {
                Some(file) => format!("; did you mean \"{file}\"?"),
                None => suggest(path.relative(), files.iter().map(ResPath::relative)).replacen('"', "\"res://", 1),
            };
            bail!(NotFound, "no file {path}{hint}");
        }
        Ok(path)
    }

    /// Like [`Self::resolve`], for a file that is about to be made.
    pub fn vacant(&self, given: &str) -> Result<ResPath> {
        let path = self.resolve(given)?;
        if path.file.exists() {
            bail!(Exists, "{path} already exists; choose another name");
        }
        if path.relative().contains(['<', '>', '"', '|', '?', '*']) {
            bail!(BadRequest, "{path} holds one of < > \" | ? *, which Windows does not allow in a name");
        }
        // Names that differ only in case work on Linux and collide on Windows and macOS.
        let first_new = path.file.ancestors().take_while(|part| !part.exists()).last().unwrap_or(&path.file);
        let lower = first_new.to_string_lossy().to_lowercase();
        let siblings = first_new.parent().and_then(|dir| dir.read_dir().ok()).into_iter().flatten().flatten();
        match siblings.map(|entry| entry.path()).find(|sibling| sibling.to_string_lossy().to_lowercase() == lower) {
            Some(twin) => {
                let twin = self.relative(&twin).unwrap_or_default();
                bail!(Exists, "{path} differs from res://{twin} only in letter case; use that spelling")
            }
            None => Ok(path),
        }
    }

    /// `res://` itself.
    pub fn top(&self) -> ResPath {
        ResPath { res: "res://".into(), file: self.root.clone() }
    }

    /// The files under `dir` in order, without hidden folders, private files and links.
    pub fn files(&self, dir: &ResPath) -> Vec<ResPath> {
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !(entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b"."))
        };
        let entries = walkdir::WalkDir::new(&dir.file).into_iter().filter_entry(is_shown).flatten();
        let mut files: Vec<_> = entries
            .filter(|entry| entry.file_type().is_file())
            .filter_map(|entry| self.adopt(entry.into_path()))
            .collect();
        files.sort_unstable_by(|a, b| a.res.cmp(&b.res));
        files
    }

    /// A path that the system gave for something in the project, with no link in it.
    pub(crate) fn adopt(&self, file: PathBuf) -> Option<ResPath> {
        let relative = self.relative(&file).filter(|relative| private_part(relative).is_none())?;
        Some(ResPath { res: format!("res://{relative}"), file })
    }

    fn relative(&self, file: &Path) -> Option<String> {
        Some(file.strip_prefix(&self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// Godot's own table of uids is stale whenever no editor is open, so this asks the files.
    fn find_uid(&self, uid: &str) -> Result<ResPath> {
        let files = self.files(&self.top());
        let found = files.iter().find(|file| !file.is_companion() && file.uid().as_deref() == Some(uid));
        found.cloned().ok_or_else(|| error!(NotFound, "no file has the uid {uid}"))
    }
}

/// The real place of a path whose last parts may not exist yet.
fn follow_links(path: &Path) -> Result<PathBuf> {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(path);
    let real = dunce::canonicalize(existing)
        .map_err(|_| error!(Forbidden, "{} is a link that leads nowhere", existing.display()))?;
    Ok(match path.strip_prefix(existing) {
        Ok(rest) if !rest.as_os_str().is_empty() => real.join(rest),
        _ => real,
    })
}

fn private_part(relative: &str) -> Option<&'static str> {
    let lower = relative.to_lowercase();
    if lower.strip_prefix(ADDON_DIR).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')) {
        return Some("part of Estragon");
    }
    lower.split('/').find_map(|name| match (name, name.rsplit_once('.').map_or("", |(_, extension)| extension)) {
        (".git" | ".hg" | ".svn" | ".jj" | ".bzr" | ".plastic", _) => Some("version control data"),
        (".godot", _) => Some("the editor's own data"),
        ("export_credentials.cfg", _) | (_, "keystore" | "jks" | "p12" | "pfx") => Some("an export credential"),
        _ if name.starts_with(".env.") || name == ".envrc" || name.ends_with(".env") => Some("a file of secrets"),
        _ => None,
    })
}

impl ResPath {
    /// `res://a/b.gd`
    pub fn as_str(&self) -> &str {
        &self.res
    }

    /// `a/b.gd`
    pub fn relative(&self) -> &str {
        &self.res["res://".len()..]
    }

    /// `b.gd`
    pub fn name(&self) -> &str {
        self.res.rsplit('/').next().unwrap_or_default()
    }

    /// In lower case, without the dot.
    pub fn extension(&self) -> String {
        self.name().rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default()
    }

    /// The project that it lies in.
    pub(crate) fn project(&self) -> Project {
        let depth = self.relative().split_terminator('/').count();
        Project { root: self.file.ancestors().nth(depth).unwrap_or(&self.file).to_owned() }
    }

    /// Its place on disk.
    pub fn file(&self) -> &Path {
        &self.file
    }

    pub fn exists(&self) -> bool {
        self.file.is_file()
    }

    pub fn is_scene(&self) -> bool {
        matches!(self.extension().as_str(), "tscn" | "scn")
    }

    /// Whether it is the `.uid` or `.import` file of another.
    pub fn is_companion(&self) -> bool {
        self.res.ends_with(".uid") || self.res.ends_with(".import")
    }

    /// Its `.uid` or `.import` file.
    pub fn companion(&self, extension: &str) -> Self {
        Self { res: format!("{}.{extension}", self.res), file: self.file.with_added_extension(extension) }
    }

    /// The file that it is a companion of, or else itself.
    pub fn without_companion(&self) -> Self {
        match self.res.rsplit_once('.').filter(|_| self.is_companion()) {
            Some((main, _)) => Self { res: main.into(), file: self.file.with_extension("") },
            None => self.clone(),
        }
    }

    /// Its `uid://…`, from its header or its companion. A binary resource's is not read.
    pub fn uid(&self) -> Option<String> {
        let lines = |path: &Self| std::fs::File::open(&path.file).map(|file| BufReader::new(file.take(4096)).lines());
        let line = match self.extension().as_str() {
            "tscn" | "tres" => lines(self).ok()?.next()?.ok()?,
            _ => {
                let lines = lines(&self.companion("uid")).or_else(|_| lines(&self.companion("import"))).ok()?;
                lines.map_while(std::io::Result::ok).find(|line| line.starts_with("uid"))?
            }
        };
        let id = line.split_once("uid://")?.1.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        Some(format!("uid://{id}"))
    }
}

impl fmt::Display for ResPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.res)
    }
}
