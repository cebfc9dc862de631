//! `inspect uses`

use catalog::tools::inspect::Uses;
use catalog::{Reply, Result, bail, count};
use godot::prelude::*;
use project::{ResPath, gdscript, lint, references};

use super::sources::{self, Texts};
use super::{quote, scenes};
use crate::engine::{self, classes};
use crate::files::{load, settings};
use crate::ops::connections;
use crate::scenes::{Scene, tabs};
use crate::session::session;
use crate::values::{self, properties};

pub fn uses(request: &Uses) -> Result<Reply> {
    let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    let (subject, lines) = match (given(&request.path), given(&request.node), given(&request.signal)) {
        (path, Some(node), signal) => {
            let reading = tabs::read(given(&request.scene).or(path).as_deref())?;
            let (scene, found) = (&reading.scene, reading.scene.node(&node)?);
            match signal {
                Some(signal) if !found.has_signal(&signal) => {
                    bail!(
                        NotFound,
                        "{node} has no signal \"{signal}\"{}",
                        catalog::suggest(&signal, connections::signals_of(&found))
                    )
                }
                Some(signal) => {
                    let saved = connections::outgoing(&found).into_iter().filter(|it| it.signal == signal.as_str());
                    let lines = saved.map(|connection| format!("{}: {}", scene.label(), connection.describe(scene)));
                    (format!("{node}.{signal}"), lines.chain(signal_in_scripts(&signal)).collect())
                }
                None => (node, of_node(scene, &found)),
            }
        }
        (_, None, Some(signal)) => (format!("the signal {signal}"), of_signal(&signal)),
        (Some(path), None, None) => {
            let path = load::existing(&path)?;
            (path.to_string(), of_file(&path)?)
        }
        (None, None, None) => bail!(BadRequest, "uses needs \"path\" for a file, \"node\" or \"signal\""),
    };
    let title = match lines.len() {
        0 => format!("Nothing refers to {subject}, unless a script puts its name together."),
        many => format!("{} of {subject}:", count(many, "use")),
    };
    Ok(Reply::lines(std::iter::once(title).chain(lines)))
}

fn lines_where(file: &ResPath, text: &str, holds: impl Fn(&str) -> bool) -> Vec<String> {
    let found = text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with("# ") && holds(line));
    found.map(|(line, number)| format!("{file}:{number}: {}", quote(line))).collect()
}

fn of_file(path: &ResPath) -> Result<Vec<String>> {
    let (uid, mut lines) = (load::uid_of(path), Vec::new());
    let (dirty, live): (Vec<_>, _) =
        (tabs::dirty()?.iter().map(Scene::label).collect(), crate::scenes::open_users_of(path));
    let saved = references::referrers(&session().project, path, uid.as_deref());
    for file in &saved {
        let is_dropped = dirty.contains(&file.to_string()) && !live.contains(&file.to_string());
        let remark = if is_dropped { " (no longer in the unsaved scene)" } else { "" };
        let found = match sources::on_disk(file).ok().filter(|_| references::is_text(file)) {
            Some(text) => lines_where(file, &text, |line| references::refers_to(line, file, path, uid.as_deref())),
            None => vec![file.to_string()],
        };
        lines.extend(found.into_iter().map(|line| line + remark));
    }
    let is_unsaved_use = |user: &&String| {
        !saved.iter().any(|file| file.as_str() == *user) && (dirty.contains(user) || !tabs::is_open(user))
    };
    lines.extend(live.iter().filter(is_unsaved_use).map(|user| format!("{user} (unsaved)")));
    let class = classes::project_classes().into_iter().filter(|(_, file)| file == path.as_str()).map(|(name, _)| name);
    let autoloads =
        settings::naming(path).into_iter().filter_map(|name| Some(name.strip_prefix("autoload/")?.to_owned()));
    let names: Vec<_> = class.chain(autoloads).collect();
    if !names.is_empty() {
        for (file, text) in Texts::of(&["gd", "cs"]).iter().filter(|(file, _)| file != path) {
            lines.extend(lines_where(file, text, |line| names.iter().any(|name| lint::has_word(line, name))));
        }
    }
    Ok(lines)
}

fn signal_in_scripts(signal: &str) -> Vec<String> {
    let scripts = Texts::of(&["gd", "cs"]);
    let signs = ["signal", "connect", "emit", "await"];
    let uses = |line: &str| lint::has_word(line, signal) && signs.iter().any(|sign| line.contains(sign));
    scripts.iter().flat_map(|(file, text)| lines_where(file, text, uses)).collect()
}

fn of_signal(signal: &str) -> Vec<String> {
    let mut lines = signal_in_scripts(signal);
    for scene in tabs::open() {
        let senders = engine::branch(&scene.root).into_iter().filter(|node| node.has_signal(signal));
        let own = senders
            .flat_map(|node| connections::outgoing(&node))
            .filter(|it| it.signal == signal && !it.is_inherited());
        lines.extend(own.map(|connection| format!("{}: {}", scene.label(), connection.describe(&scene))));
    }
    let start = format!("[connection signal=\"{signal}\"");
    for (file, text) in Texts::of(&["tscn"]).iter().filter(|(file, _)| !tabs::is_open(file.as_str())) {
        lines.extend(lines_where(file, text, |line| line.starts_with(&start)));
    }
    lines
}

/// Whatever leads to `target` or through it.
fn of_node(scene: &Scene, target: &Gd<Node>) -> Vec<String> {
    let is_within = |node: &Gd<Node>| node == target || (*target != scene.root && target.is_ancestor_of(node));
    let mut lines: Vec<_> =
        connections::touching(target).iter().map(|it| format!("connection {}", it.describe(scene))).collect();
    for node in engine::branch(&scene.root) {
        // A path within the branch does not depend on where the branch is.
        let counts =
            |found: &Gd<Node>| if is_within(&node) { found == target && node != *target } else { is_within(found) };
        let leads =
            |from: &Gd<Node>, path: &str| !path.is_empty() && scene.descend(from, path).is_some_and(|it| counts(&it));
        for (file, source) in scenes::sources_of(&node) {
            let paths = gdscript::node_paths(&source).into_iter().filter(|(_, path)| leads(&node, path));
            lines.extend(paths.map(|(line, _)| {
                format!("{file}:{line}: {}", quote(source.lines().nth(line - 1).unwrap_or_default()))
            }));
        }
        let tracks = scenes::tracks(&node).into_iter().filter(|track| leads(&track.base, &track.node));
        lines.extend(tracks.map(|track| format!("{}: animation \"{}\"", scene.path_of(&node), track.animation)));
        let refers = |value: &Variant| match value.get_type() {
            VariantType::NODE_PATH => leads(&node, value.to_string().split(':').next().unwrap_or_default()),
            _ => engine::object::<Node>(value).is_some_and(|it| counts(&it)),
        };
        for (name, value) in properties::snapshot(&node.clone().upcast()) {
            if refers(&value)
                || (value.get_type() == VariantType::ARRAY
                    && values::items(&value).unwrap_or_default().iter().any(refers))
            {
                lines.push(format!("{}: property {name}", scene.path_of(&node)));
            }
        }
    }
    let mut seen = std::collections::HashSet::new();
    lines.retain(|line| seen.insert(line.clone()));
    lines
}
