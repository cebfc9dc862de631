//! Finding files by name and lines by content.

use catalog::{Result, error};
use globset::{GlobBuilder, GlobMatcher};
use regex::{Regex, RegexBuilder};

use crate::text::{Text, lines_at};
use crate::{Project, ResPath};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    pub path: ResPath,
    /// From 1.
    pub line: usize,
    pub text: String,
}

/// The files under `dir` that match `glob`. Companions are left out unless the glob names their extension.
pub fn list(project: &Project, dir: &ResPath, glob: Option<&str>) -> Result<Vec<ResPath>> {
    let matcher = glob.map(compile_glob).transpose()?;
    let wants_companions =
        dir.is_companion() || glob.is_some_and(|glob| glob.contains("import") || glob.contains("uid"));
    let matches = |file: &ResPath| {
        let below = file.as_str()[dir.as_str().len()..].trim_start_matches('/');
        matcher.as_ref().is_none_or(|glob| [file.name(), below, file.relative()].iter().any(|name| glob.is_match(name)))
    };
    Ok(project
        .files(dir)
        .into_iter()
        .filter(|file| (wants_companions || !file.is_companion()) && matches(file))
        .collect())
}

fn compile_glob(glob: &str) -> Result<GlobMatcher> {
    let built = GlobBuilder::new(glob.trim_start_matches("res://")).case_insensitive(true).build();
    Ok(built.map_err(|cause| error!(BadRequest, "\"glob\": {cause}"))?.compile_matcher())
}

/// A pattern that minds case only if `query` has a capital.
pub fn pattern(query: &str, is_regex: bool) -> Result<Regex> {
    let source = if is_regex { query.to_owned() } else { regex::escape(query) };
    let built =
        RegexBuilder::new(&source).multi_line(true).case_insensitive(!query.chars().any(char::is_uppercase)).build();
    built.map_err(|cause| error!(BadRequest, "\"query\": {cause}"))
}

/// The matching lines of those `files` that are text, in order.
pub fn lines(files: &[ResPath], pattern: &Regex) -> Vec<Hit> {
    let hits = |path: &ResPath| {
        let Some(text) = read_text(path) else { return Vec::new() };
        let starts: Vec<_> = pattern.find_iter(&text).map(|found| found.start()).collect();
        let mut found: Vec<_> = lines_at(&text, starts.iter().copied()).into_iter().zip(starts).collect();
        found.dedup_by_key(|(line, _)| *line);
        let hit = |(line, start): (usize, usize)| {
            let from = text[..start].rfind('\n').map_or(0, |feed| feed + 1);
            Hit { path: path.clone(), line, text: text[from..].lines().next().unwrap_or_default().trim().to_owned() }
        };
        found.into_iter().map(hit).collect()
    };
    in_parallel(files, hits)
}

fn read_text(path: &ResPath) -> Option<String> {
    Some(Text::decode(path, &text_bytes(path)?).ok()?.content)
}

/// Its content, unless it is binary. Media files can be large, and their first bytes already tell.
pub(crate) fn text_bytes(path: &ResPath) -> Option<Vec<u8>> {
    use std::io::Read;
    let mut start = Vec::new();
    const PROBE: u64 = 16 * 1024;
    std::fs::File::open(path.file()).ok()?.take(PROBE).read_to_end(&mut start).ok()?;
    let bytes = if start.len() < PROBE as usize || start.contains(&0) { start } else { path.read_bounded().ok()? };
    (!bytes.contains(&0)).then_some(bytes)
}

/// `files.flat_map(each)`, in order, on every core.
pub(crate) fn in_parallel<T: Send>(files: &[ResPath], each: impl Fn(&ResPath) -> Vec<T> + Sync) -> Vec<T> {
    const FEWEST_WORTH_A_THREAD: usize = 200;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut shares = files.chunks(files.len().div_ceil(cores).max(FEWEST_WORTH_A_THREAD));
    let work = |share: &[ResPath]| share.iter().flat_map(&each).collect::<Vec<_>>();
    std::thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || work(share))).collect();
        let joined = workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        work(own).into_iter().chain(joined).collect()
    })
}
