//! Keeping a check from running the project's code.
//!
//! Analysing a script loads what it preloads, and reading a closed scene makes its nodes. Either runs the `@tool`
//! scripts involved.

use std::collections::HashSet;

use catalog::Consent;
use project::{ResPath, lint, references};

use super::sources::on_disk;
use crate::engine::classes;
use crate::files::load;
use crate::session::session;

fn is_tool(source: &str) -> bool {
    source.lines().any(|line| line.trim_start_matches("script/source = \"").trim_start().starts_with("@tool"))
}

/// The file whose code would run if the script at `path` were analysed, or the scene there instantiated, unless the
/// person allows tool scripts once for all.
pub fn behind(path: &ResPath) -> Option<ResPath> {
    if session().permissions().is_ok_and(|allowed| allowed.consents.contains(&Consent::ToolScripts)) {
        return None;
    }
    let classes = std::cell::LazyCell::new(classes::project_classes);
    // Each file, and whether objects are made with it.
    let (mut open, mut seen) = (vec![(path.clone(), path.is_scene())], HashSet::new());
    while let Some((file, is_made)) = open.pop() {
        let is_inert = !is_made && file != *path && load::cached(file.as_str()).is_some();
        if is_inert || !seen.insert((file.clone(), is_made)) {
            continue;
        }
        let text = || on_disk(&file).unwrap_or_default();
        let next: Vec<_> = match file.extension().as_str() {
            "gd" => {
                let text = text();
                let has_static_code = file != *path && (text.contains("static var") || text.contains("_static_init"));
                if is_tool(&text) && (is_made || has_static_code) {
                    return Some(file);
                }
                if file != *path && load::cached(file.as_str()).is_some() {
                    continue;
                }
                let named =
                    classes.iter().filter(|(name, _)| lint::has_word(&text, name)).map(|(_, path)| path.clone());
                let preloaded = lint::preloaded_files(&references::anchor(&text, &file));
                named.chain(preloaded).map(|next| (next, false)).collect()
            }
            kind @ ("tscn" | "tres" | "scn" | "res") => {
                let text = text();
                if is_tool(&text) {
                    return Some(file);
                }
                // Loading a scene makes its resources, but not its nodes.
                let scripts_a_resource = text.split("\n[node ").next().is_some_and(|top| top.contains("\nscript = "));
                let makes = is_made || kind != "tscn" || scripts_a_resource;
                let is_made = |next: &str| if next.ends_with(".gd") { makes } else { is_made && next.ends_with("scn") };
                load::dependencies(file.as_str()).into_iter().map(|next| (next.clone(), is_made(&next))).collect()
            }
            _ => continue,
        };
        open.extend(next.into_iter().filter_map(|(next, is_made)| Some((load::existing(&next).ok()?, is_made))));
    }
    None
}
