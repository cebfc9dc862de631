//! A zip of the project's sources.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom};
use std::path::Path;

use catalog::{Error, Result};
use ignore::gitignore::Gitignore;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::memory::Memory;
use crate::{Project, ResPath};

/// The zip's comment, by which the next archive knows to leave this one out.
const MARK: &str = "Godot project sources";
/// Other hidden files belong to other programs, and often hold their keys.
const HIDDEN_SOURCES: [&str; 5] = [".gdignore", ".gitignore", ".gitattributes", ".editorconfig", ".gutconfig.json"];
const EXPORTED: [&str; 8] = ["pck", "exe", "x86_64", "x86_32", "arm64", "apk", "aab", "ipa"];
const COMPRESSED: [&str; 9] = ["png", "jpg", "jpeg", "webp", "ogg", "ogv", "mp3", "woff2", "zip"];

#[derive(Debug, Default)]
pub struct Sources {
    pub files: Vec<ResPath>,
    /// Files and folders, by their path from the project's folder.
    pub left_out: Vec<String>,
}

impl Sources {
    pub fn of(project: &Project) -> Result<Self> {
        let mut sources = Self::default();
        let memory = Memory::of(project).ok();
        sources.gather(project, memory.as_ref(), project.root(), &mut Vec::new())?;
        // The manifest decides, whatever git is told.
        if let Some(memory) = memory {
            let held = memory.files();
            match memory.travels() {
                true => sources.files.extend(held),
                false if !held.is_empty() => sources.left_out.insert(0, "the AI's notes".into()),
                false => {}
            }
        }
        Ok(sources)
    }

    fn gather(
        &mut self,
        project: &Project,
        memory: Option<&Memory>,
        dir: &Path,
        rules: &mut Vec<Gitignore>,
    ) -> Result<()> {
        let failed = |cause| Error::io(dir.display(), &cause);
        let mut entries = fs::read_dir(dir).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(failed)?;
        entries.sort_by_key(fs::DirEntry::file_name);
        rules.push(Gitignore::new(dir.join(".gitignore")).0);
        for entry in entries {
            let (place, kind) = (entry.path(), entry.file_type().map_err(failed)?);
            let verdict = rules.iter().rev().map(|rules| rules.matched(&place, kind.is_dir())).find(|it| !it.is_none());
            let is_ignored = verdict.is_some_and(|verdict| verdict.is_ignore());
            match project.adopt(place.clone()) {
                Some(path) if memory.is_some_and(|memory| memory.holds(&path)) => {}
                Some(path) if !is_ignored && is_source(&path) && kind.is_file() => self.files.push(path),
                Some(path) if !is_ignored && is_source(&path) && kind.is_dir() => {
                    self.gather(project, memory, &place, rules)?;
                }
                _ => self.left_out.push(place.strip_prefix(project.root()).unwrap_or(&place).display().to_string()),
            }
        }
        rules.pop();
        Ok(())
    }

    /// Makes `to` in one step, and never over another file. `go_on` hears of each file, and can stop the work.
    pub fn write(&self, to: &ResPath, mut go_on: impl FnMut(usize) -> bool) -> Result<u64> {
        let failed = |cause: io::Error| Error::io(to, &cause);
        let dir = to.file().parent().unwrap_or(to.file());
        let draft = tempfile::Builder::new().prefix(".estragon-").make_in(dir, |path| File::create_new(path));
        let draft = draft.map_err(failed)?;
        let mut zip = ZipWriter::new(BufWriter::new(draft.as_file()));
        zip.set_comment(MARK).map_err(|cause| failed(cause.into()))?;
        for (done, file) in self.files.iter().enumerate() {
            if !go_on(done) {
                return Err(failed(io::ErrorKind::Interrupted.into()));
            }
            add(&mut zip, file).map_err(|cause| Error::io(file, &cause))?;
        }
        zip.finish().map_err(io::Error::from).and_then(|mut out| io::Write::flush(&mut out)).map_err(failed)?;
        let made = draft.persist_noclobber(to.file()).map_err(|cause| failed(cause.error))?;
        Ok(made.metadata().map_err(failed)?.len())
    }
}

fn add(zip: &mut ZipWriter<BufWriter<&File>>, path: &ResPath) -> io::Result<()> {
    let mut file = File::open(path.file())?;
    let metadata = file.metadata()?;
    let is_compressed = COMPRESSED.contains(&path.extension().as_str());
    let options = SimpleFileOptions::default()
        .compression_method(if is_compressed { CompressionMethod::Stored } else { CompressionMethod::Deflated })
        .large_file(metadata.len() >= u64::from(u32::MAX / 2));
    #[cfg(unix)]
    let options = options.unix_permissions(std::os::unix::fs::MetadataExt::mode(&metadata));
    zip.start_file(path.relative(), options)?;
    io::copy(&mut file, zip).map(drop)
}

fn is_source(path: &ResPath) -> bool {
    match path.extension().as_str() {
        _ if path.name().starts_with('.') => HIDDEN_SOURCES.contains(&path.name()),
        // Where builds go by default. A game's own folder of that name is not hidden from Godot.
        _ if path.relative() == "build" => !path.file().join(".gdignore").exists(),
        "zip" => !is_archive(path.file()).unwrap_or(false),
        extension => !(EXPORTED.contains(&extension) && path.exists()),
    }
}

fn is_archive(file: &Path) -> io::Result<bool> {
    let (mut file, mut end) = (File::open(file)?, [0; MARK.len()]);
    file.seek(SeekFrom::End(-(MARK.len() as i64)))?;
    file.read_exact(&mut end).map(|()| end == MARK.as_bytes())
}
