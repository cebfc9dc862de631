//! The engine's class reference, from the engine itself.
//!
//! Godot prints its whole API as 11 MB of JSON. That is done once for each version, and kept in the home as
//! one small [`Page`] for each class.

mod bbcode;
mod dump;
mod page;
mod renamed;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use catalog::{Error, Result, bail, error, suggest};
use link::Home;

use crate::engine::Engine;
use page::Page;

/// Part of a cache's name; raise it when pages are made differently.
const FORMAT: u32 = 1;
const GLOBAL_SCOPE: &str = "@GlobalScope";

pub struct Api {
    dir: PathBuf,
}

impl Api {
    pub fn of(home: &Home, engine: &Engine) -> Result<Self> {
        let dir = home.dir().join("api").join(format!("{FORMAT}-{}", build_name(&engine.version)));
        if !dir.is_dir() {
            write_pages(&engine.path, &dir)
                .map_err(|cause| error!(Internal, "{} gave no class reference: {cause}", engine.path.display()))?;
        }
        Ok(Self { dir })
    }

    /// Nothing if the engine has no such class. `name` may be `Class.member`, or a global function or enum.
    pub fn describe(&self, name: &str, member: Option<&str>) -> Result<Option<String>> {
        let name = name.trim();
        let member = member.map(str::trim).filter(|member| !member.is_empty());
        let (name, member) = match name.split_once('.') {
            Some((class, member_in_name)) if member.is_none() => (class, Some(member_in_name)),
            _ => (name, member),
        };
        let lineage = self.lineage(name)?;
        let Some(page) = lineage.first() else {
            let globals = if member.is_none() { self.page(GLOBAL_SCOPE)? } else { None };
            return Ok(globals.and_then(|globals| globals.member(name)));
        };
        let Some(member) = member.map(|member| member.trim_end_matches("()")) else {
            return Ok(Some(page.overview(&lineage[1..])));
        };
        match lineage.iter().find_map(|page| page.member(member)) {
            Some(text) => Ok(Some(text)),
            None => {
                let names = || lineage.iter().flat_map(Page::names);
                let hint = match renamed::member(member).filter(|new| names().any(|name| name == *new)) {
                    Some(new) => format!("; Godot 4 calls it \"{new}\""),
                    None => suggest(member, names()),
                };
                bail!(NotFound, "{name} and its base classes have no \"{member}\"{hint}")
            }
        }
    }

    /// The end of an error message about a class that does not exist.
    pub fn suggest(&self, name: &str) -> String {
        let files = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let mut names: Vec<_> = files.filter_map(|file| Some(file.path().file_stem()?.to_str()?.to_owned())).collect();
        names.sort();
        self.renamed(name).unwrap_or_else(|| suggest(name, names))
    }

    /// Like [`Self::suggest`], only for a name from Godot 3.
    pub fn renamed(&self, name: &str) -> Option<String> {
        let new = renamed::class(name).map_or_else(|| format!("{name}3D"), str::to_owned);
        self.page(&new).ok()?.map(|_| format!("; Godot 4 calls it \"{new}\""))
    }

    /// The class and then its base classes.
    fn lineage(&self, name: &str) -> Result<Vec<Page>> {
        let mut pages = Vec::new();
        let mut next = Some(name.to_owned());
        while let Some(page) = next.map(|name| self.page(&name)).transpose()?.flatten() {
            next = page.inherits.clone();
            pages.push(page);
        }
        Ok(pages)
    }

    fn page(&self, name: &str) -> Result<Option<Page>> {
        const LONGEST_NAME: usize = 100;
        if name.len() > LONGEST_NAME || !name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '@' | '_')) {
            return Ok(None);
        }
        let read = || -> io::Result<Page> { Ok(serde_json::from_slice(&fs::read(page_file(&self.dir, name))?)?) };
        match read() {
            // Some file systems ignore case, and class names do not.
            Ok(page) => Ok(Some(page).filter(|page| page.name == name)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(Error::io(format!("delete {}, which is damaged", self.dir.display()), &cause)),
        }
    }
}

/// `4.6.3.stable.official`, of both `4.6.3-stable (official)`, as a running editor has it, and
/// `4.6.3.stable.official.7d41c59c4`, as `--version` prints it.
fn build_name(version: &str) -> String {
    let words: Vec<_> = version.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let numbers = words.iter().take_while(|word| word.parse::<u32>().is_ok()).count();
    words[..words.len().min(numbers + 2)].join(".")
}

fn page_file(dir: &Path, name: &str) -> PathBuf {
    dir.join(format!("{name}.json"))
}

/// `dir` appears whole or not at all.
fn write_pages(godot: &Path, dir: &Path) -> io::Result<()> {
    let parent = dir.parent().unwrap_or(dir);
    fs::create_dir_all(parent)?;
    let scratch = tempfile::tempdir_in(parent)?;
    // The dump goes to the working directory, and would include the extensions of a project found there.
    let mut dump = Command::new(godot);
    dump.args(["--headless", "--dump-extension-api-with-docs"]).current_dir(&scratch).stdin(Stdio::null());
    let output = dump.output()?;
    let json = fs::read(scratch.path().join("extension_api.json")).map_err(|_| {
        io::Error::other(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr).trim()))
    })?;

    let pages = scratch.path().join("pages");
    fs::create_dir(&pages)?;
    dump::read(&json, |page| fs::write(page_file(&pages, &page.name), serde_json::to_vec(&page)?))?;
    // Another process may have been quicker.
    fs::rename(&pages, dir).or_else(|cause| if dir.is_dir() { Ok(()) } else { Err(cause) })
}
