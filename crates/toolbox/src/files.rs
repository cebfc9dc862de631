//! The `file` tool.

use std::collections::BTreeMap;

use catalog::tools::file::{File, List, Read, Search};
use catalog::{Effect, Reply, Result, bail, count};
use project::text::Text;
use project::{Checkpoints, Project, ResPath, search};
use regex::Regex;

use crate::Target;

/// Bytes of a reply that are kept for what is not the files' own text.
const ROOM_FOR_NOTICES: usize = 256;

pub fn serve(target: &Target, action: &File, limit: usize) -> Result<Reply> {
    target.check(Effect::Read)?;
    match action {
        File::List(request) => list(&target.project, request, limit),
        File::Read(request) => read(target, request, limit),
        File::Search(request) => find(&target.project, request, limit),
    }
}

/// The files that `path` and `glob` select.
fn select(project: &Project, path: Option<&str>, glob: Option<&str>) -> Result<(ResPath, Vec<ResPath>)> {
    let mut place = project.resolve(path.unwrap_or_default())?;
    if !place.file().is_dir() {
        place = project.existing(place.as_str())?;
    }
    let files = search::list(project, &place, glob.filter(|glob| !glob.is_empty()))?;
    Ok((place, files))
}

fn list(project: &Project, request: &List, limit: usize) -> Result<Reply> {
    let (place, files) = select(project, request.path.as_deref(), request.glob.as_deref())?;
    let mut folders = BTreeMap::<&str, Vec<&str>>::new();
    for file in &files {
        folders.entry(&file.as_str()[..file.as_str().len() - file.name().len()]).or_default().push(file.name());
    }
    let matching = request.glob.as_ref().map(|glob| format!(" matching {glob}")).unwrap_or_default();
    let head = format!("{} in {place}{matching}", count(files.len(), "file"));
    // In a large project, a few names from every folder say more than all the names from the first few.
    let render = |most: usize| {
        let line = |(folder, names): (&&str, &Vec<&str>)| match most {
            0 => format!("{folder}: {}", count(names.len(), "file")),
            _ => format!("{folder}: {}", catalog::list_some(names, most)),
        };
        let is_cut = folders.values().any(|names| names.len() > most);
        let hint = if is_cut { "; for the rest, give a \"path\" or \"glob\", or raise \"limit\"" } else { "" };
        Reply::lines(std::iter::once(format!("{head}{hint}")).chain(folders.iter().map(line)))
    };
    let mut shorter = [usize::MAX, 256, 64, 24, 8, 3].into_iter().map(render);
    Ok(shorter.find(|reply| reply.text.len() <= limit).unwrap_or_else(|| render(0)))
}

fn read(target: &Target, request: &Read, limit: usize) -> Result<Reply> {
    let (name, bytes) = match request.checkpoint.as_deref().filter(|id| !id.is_empty()) {
        Some(id) => {
            let path = target.project.resolve(&request.path)?;
            (format!("{path} checkpoint"), Checkpoints::new(target.state.dir()).read(path.as_str(), id)?)
        }
        None => {
            let path = target.project.existing(&request.path)?;
            (format!("{path} hash"), path.read_bounded()?)
        }
    };
    let head = format!("{name} {}", project::hash(&bytes));
    let text = Text::decode(&request.path, &bytes)?.content;
    let total = text.lines().count();
    if total == 0 {
        return Ok(Reply::text(format!("{head}, empty")));
    }
    let first = request.line.unwrap_or(1).max(1);
    if first > total {
        bail!(BadRequest, "{} has only {}", request.path, count(total, "line"));
    }

    let wanted = request.lines.filter(|lines| *lines > 0).unwrap_or(total).min(total + 1 - first);
    let room = limit.saturating_sub(head.len() + ROOM_FOR_NOTICES);
    let mut lines = text.split_inclusive('\n').skip(first - 1).take(wanted);
    let mut body = String::new();
    let mut last = first - 1;
    let unshown = lines.find(|line| {
        let fits = body.len() + line.len() <= room;
        if fits {
            body += line;
            last += 1;
        }
        !fits
    });
    let mut notice = String::new();
    if let Some(line) = unshown {
        if body.is_empty() {
            body += &line[..line.floor_char_boundary(room)];
            last += 1;
            notice = format!("; line {last} is cut, raise \"limit\" for its {} bytes", line.len());
        }
        if last < total {
            notice += &format!("; go on with \"line\": {}", last + 1);
        }
    }
    Ok(Reply::text(format!("{head}, lines {first}-{last} of {total}{notice}\n{body}")))
}

fn find(project: &Project, request: &Search, limit: usize) -> Result<Reply> {
    if request.query.is_empty() {
        bail!(BadRequest, "\"query\" is empty; file list finds files by name");
    }
    let pattern = search::pattern(&request.query, request.regex)?;
    let (place, files) = select(project, request.path.as_deref(), request.glob.as_deref())?;
    let hits = search::lines(&files, &pattern);
    if hits.is_empty() {
        return Ok(Reply::text(format!("No match in {} in {place}", count(files.len(), "file"))));
    }
    let mut room = limit.saturating_sub(ROOM_FOR_NOTICES);
    let mut lines: Vec<_> = hits
        .iter()
        .map(|hit| format!("{}:{}: {}", hit.path, hit.line, around_match(&hit.text, &pattern)))
        .take_while(|line| room.checked_sub(line.len() + 1).map(|left| room = left).is_some())
        .collect();
    let rest = &hits[lines.len()..];
    if !rest.is_empty() {
        lines.push(format!(
            "… {} in {} left out; give a \"path\" or \"glob\", or raise \"limit\"",
            count(rest.len(), "more line"),
            count(rest.chunk_by(|a, b| a.path == b.path).count(), "file")
        ));
    }
    Ok(Reply::lines(lines))
}

/// Scenes hold lines of many kilobytes.
fn around_match(line: &str, pattern: &Regex) -> String {
    const WIDTH: usize = 160;
    if line.len() <= WIDTH {
        return line.into();
    }
    let start = line.floor_char_boundary(pattern.find(line).map_or(0, |found| found.start().saturating_sub(WIDTH / 3)));
    let end = line.floor_char_boundary(start + WIDTH);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len()))
}
