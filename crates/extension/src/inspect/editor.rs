//! `inspect status`, `settings`, `history` and `log`.

use catalog::tools::inspect::{History, Log, Settings};
use catalog::{Reply, Result, list_some};
use godot::classes::{ProjectSettings, ResourceUid};
use godot::prelude::*;

use crate::engine::log::{self, Level};
use crate::engine::{self, internals};
use crate::files::{outside, settings};
use crate::journal::history::{self, GLOBAL};
use crate::scenes::{self, Scene, disk, recovery, tabs};
use crate::session::session;
use crate::values::{self, Writer, events};

fn setting(name: &str) -> Variant {
    ProjectSettings::singleton().get_setting(name)
}

/// A `uid://` says nothing to a reader.
fn as_path(text: &str) -> String {
    let (uids, bare) = (ResourceUid::singleton(), text.trim_start_matches('*'));
    let id = bare.starts_with("uid://").then(|| uids.text_to_id(bare)).filter(|id| uids.has_id(*id));
    id.map_or_else(|| bare.to_owned(), |id| uids.get_id_path(id).into())
}

pub fn status() -> Result<Reply> {
    let session = session();
    let permissions = session.permissions()?;
    let mut lines = vec![
        format!("Project \"{}\" at {}", setting("application/config/name"), session.project.root().display()),
        format!(
            "Godot {}, {}, {} renderer, viewport {}x{}",
            engine::version(),
            if engine::is_headless() { "headless (no pictures)" } else { "windowed" },
            setting("rendering/renderer/rendering_method"),
            setting("display/window/size/viewport_width"),
            setting("display/window/size/viewport_height"),
        ),
    ];
    let mut list = |title: &str, items: Vec<String>| {
        lines.extend((!items.is_empty()).then(|| format!("{title}: {}", list_some(items, 20))))
    };
    let main_scene = as_path(&setting("application/run/main_scene").to_string());
    list("Main scene", vec![if main_scene.is_empty() { "none".into() } else { main_scene }]);
    let current = tabs::current();
    list("Open scene", vec![current.as_ref().map_or("none".into(), Scene::label)]);
    list(
        "Other tabs",
        tabs::open().iter().filter(|scene| Some(*scene) != current.as_ref()).map(Scene::label).collect(),
    );
    if let Some(scene) = &current {
        let selected = engine::selection().get_selected_nodes();
        list(
            "Selected",
            selected.iter_shared().filter(|node| scene.contains(node)).map(|node| scene.path_of(&node)).collect(),
        );
    }
    let screen = internals::main_screens()?.into_iter().find(|(_, in_front)| *in_front).map(|(name, _)| name);
    let script = engine::editor().get_script_editor().and_then(|editor| editor.get_current_script());
    let script = script.filter(|_| screen.as_deref() == Some("Script")).map(|script| script.get_path().to_string());
    list("Screen", screen.into_iter().chain(script).filter(|_| !engine::is_headless()).collect());
    list("Game", crate::game::status().into_iter().collect());
    list("Unsaved", scenes::all_unsaved()?);
    let conflicts = disk::conflicts().into_iter().chain(outside::conflicts().iter().map(ToString::to_string)).collect();
    list("Changed on disk too (settle with editor open \"keep\")", conflicts);
    list("Unsaved in the recovery store (editor open with \"recover\")", recovery::paths()?);
    let notes = project::memory::Memory::of(&session.project).ok().and_then(|memory| memory.listing(4));
    list("Notes from earlier sessions (memory read, before you begin)", notes.into_iter().collect());
    let denied = [(permissions.edits, "edits"), (permissions.runs, "runs")].into_iter().filter(|(allowed, _)| !allowed);
    list("Not allowed", denied.map(|(_, what)| what.into()).collect());
    tabs::mark_seen();
    Ok(Reply::lines(lines))
}

pub fn settings(request: &Settings) -> Result<Reply> {
    let query = request.query.as_deref().unwrap_or_default().to_lowercase();
    let words: Vec<_> = query.split_whitespace().collect();
    let mut lines = Vec::new();
    for property in settings::all() {
        let (name, value) = (&property.name, setting(&property.name));
        let is_default = values::same(&value, &settings::default_of(name));
        let is_wanted =
            if words.is_empty() { !is_default } else { words.iter().all(|word| name.to_lowercase().contains(word)) };
        if !is_wanted {
            continue;
        }
        let kind = if settings::default_of(name).is_nil() { values::kind::Kind::Any } else { property.kind };
        let text = match value.try_to::<String>() {
            _ if name.starts_with("input/") => events::write_action(&value),
            Ok(text) if name.starts_with("autoload/") || text.starts_with("uid://") => format!("{:?}", as_path(&text)),
            _ => Writer::default().write(&value, &kind).to_string(),
        };
        lines.push((is_default, format!("{name} = {text}{}", if is_default { " (default)" } else { "" })));
    }
    let buses = (0..godot::classes::AudioServer::singleton().get_bus_count()).map(crate::ops::buses::describe);
    let is_wanted = |bus: &String| {
        bus != "bus Master {}" && words.iter().all(|word| format!("audio buses {}", bus.to_lowercase()).contains(word))
    };
    lines.extend(buses.filter(is_wanted).map(|bus| (false, bus)));
    lines.sort_by_key(|(is_default, _)| *is_default);
    Ok(if lines.is_empty() {
        Reply::text("No setting matches.")
    } else {
        Reply::lines(lines.into_iter().map(|(_, line)| line))
    })
}

pub fn history(request: &History) -> Result<Reply> {
    const MOST_STEPS: i32 = 30;
    let _visit = tabs::visit_open(request.scene.as_deref())?;
    let mut steps = Vec::new();
    for (id, history) in history::in_reach() {
        for index in (0..history.get_history_count()).rev().take(MOST_STEPS as usize) {
            let marks = [(index > history.get_current_action(), " (undone)"), (id == GLOBAL, " (global)")];
            let marks: String = marks.iter().filter(|(applies, _)| *applies).map(|(_, mark)| *mark).collect();
            steps.push((history::made_at(id, index), format!("{}{marks}", history.get_action_name(index))));
        }
    }
    steps.sort_by_key(|(made, _)| std::cmp::Reverse(*made));
    let scope = tabs::current().map_or("the project".into(), |scene| scene.label());
    let mut lines = vec![if steps.is_empty() {
        format!("No undo steps in {scope}.")
    } else {
        format!("Undo steps in {scope}, newest first:")
    }];
    lines.extend(steps.into_iter().take(MOST_STEPS as usize).map(|(_, line)| line));
    let mut checkpoints: Vec<_> =
        session().checkpoints.list().into_iter().map(|kept| format!("{} {}", kept.id, kept.path)).collect();
    checkpoints.dedup();
    if !checkpoints.is_empty() {
        lines.push("Checkpoints of overwritten files, newest first (file read with \"checkpoint\"):".into());
        lines.extend(checkpoints.into_iter().take(20));
    }
    Ok(Reply::lines(lines))
}

pub fn log(request: &Log, limit: usize) -> Reply {
    let (cursor, mut all) =
        (log::cursor(), log::since(request.since.filter(|since| *since <= log::cursor()).unwrap_or(0)));
    all.retain(|line| !request.errors || line.level != Level::Output);
    // The errors of a game's frames take turns, so they fold wherever they stand. Output keeps its order.
    let (mut runs, mut problems) = (Vec::<(String, usize)>::new(), std::collections::HashMap::new());
    for run in all.chunk_by(|a, b| a == b) {
        let text = run[0].to_string();
        let index = if run[0].level == Level::Output {
            runs.len()
        } else {
            *problems.entry(text.clone()).or_insert(runs.len())
        };
        runs.extend((index == runs.len()).then_some((text, 0)));
        runs[index].1 += run.len();
    }
    let fold = |(text, times)| if times == 1 { text } else { format!("{text} (×{times})") };
    let folded: Vec<_> = runs.into_iter().map(fold).collect();
    let mut room = limit.saturating_sub(200);
    let mut fits = |line: &&String| room.checked_sub(line.len() + 1).inspect(|left| room = *left).is_some();
    let start = folded.len() - folded.iter().rev().take_while(&mut fits).count();
    let skipped = (start > 0).then(|| format!("… {start} earlier lines left out; \"limit\" gives more"));
    Reply::lines(skipped.into_iter().chain(folded.into_iter().skip(start)).chain([format!("Cursor: {cursor}")]))
}
