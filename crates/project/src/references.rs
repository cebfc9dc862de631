//! Which files refer to another, and how their text changes when it moves.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::search::in_parallel;
use crate::{Project, ResPath};

/// Files whose text can name another. Binary scenes and resources find a moved file by its uid.
const TEXT_KINDS: [&str; 11] =
    ["tscn", "tres", "gd", "gdshader", "gdshaderinc", "cs", "godot", "cfg", "import", "json", "gdextension"];
const BINARY_KINDS: [&str; 5] = ["scn", "res", "material", "mesh", "theme"];

/// A quoted absolute path; an autoload's starts with a star.
static ABSOLUTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"("\*?)(res://[^"\n]*?)(\\?"|::)|(')(res://[^'\n]*?)('|::)"#).expect("valid"));
/// The places where Godot reads a path from the file's own folder.
static RELATIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"((?:\bpreload\(\s*|\bextends\s+|@icon\(\s*|#include\s+|\[ext_resource [^\n]*\bpath=)["'])([^"':\n]+)(["'])"#,
    )
    .expect("valid")
});

/// The saved files, other than `target` and its companions, that name it by path or by `uid`.
pub fn referrers(project: &Project, target: &ResPath, uid: Option<&str>) -> Vec<ResPath> {
    let own = [target.clone(), target.companion("import")];
    let can_refer = |file: &ResPath| {
        let kind = file.extension();
        !own.contains(file) && (TEXT_KINDS.contains(&kind.as_str()) || BINARY_KINDS.contains(&kind.as_str()))
    };
    let files: Vec<_> = project.files(&project.top()).into_iter().filter(can_refer).collect();
    in_parallel(&files, |file| {
        let bytes = file.read().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let refers = match is_text(file) {
            true => refers_to(&text, file, target, uid),
            false => text.contains(target.as_str()),
        };
        if refers { vec![file.clone()] } else { Vec::new() }
    })
}

/// Whether [`retarget`] can change it.
pub fn is_text(file: &ResPath) -> bool {
    TEXT_KINDS.contains(&file.extension().as_str())
}

/// Whether `text`, as the content of `file`, names `target`.
pub fn refers_to(text: &str, file: &ResPath, target: &ResPath, uid: Option<&str>) -> bool {
    let by_path = || text.contains(target.name()) && retarget(text, file, target.as_str(), "") != text;
    uid.is_some_and(|uid| text.contains(&format!("{uid}\"")) || text.contains(&format!("{uid}'"))) || by_path()
}

/// `text`, the content of `file`, with every path to `from` leading to `to`.
pub fn retarget(text: &str, file: &ResPath, from: &str, to: &str) -> String {
    let swap = |found: &Captures, is_target: bool| {
        let (_, [before, path, after]) = found.extract();
        format!("{before}{}{after}", if is_target { to } else { path })
    };
    let text = ABSOLUTE.replace_all(text, |found: &Captures| swap(found, found.extract::<3>().1[1] == from));
    RELATIVE.replace_all(&text, |found: &Captures| swap(found, beside(file, &found[2]) == from)).into_owned()
}

/// `text`, the content of `file`, with its relative paths made absolute, so that it can move to another folder.
pub fn anchor(text: &str, file: &ResPath) -> String {
    RELATIVE
        .replace_all(text, |found: &Captures| format!("{}{}{}", &found[1], beside(file, &found[2]), &found[3]))
        .into_owned()
}

fn beside(file: &ResPath, relative: &str) -> String {
    let mut names: Vec<_> = file.relative().split('/').collect();
    names.pop();
    for name in relative.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    format!("res://{}", names.join("/"))
}
