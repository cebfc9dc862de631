//! Taking a whole turn back, and applying it again. The two are one operation with its ends swapped.

use std::collections::{BTreeMap, BTreeSet};

use catalog::{Code, Result, error};
use godot::classes::packed_scene::GenEditState;
use godot::classes::{AudioBusLayout, AudioServer};
use godot::prelude::*;
use project::turns::{Turn, Version};
use project::{ResPath, references};

use super::{as_text, is_resource, version};
use crate::consent;
use crate::engine::{buffers, editor};
use crate::files::{load, outside, settings};
use crate::journal::walk::Direction;
use crate::journal::{Journal, unsaved};
use crate::ops::buses;
use crate::scenes::{self, Scene, disk, rebuild, tabs};
use crate::session::session;
use crate::values::properties;

pub enum Outcome {
    /// Nothing was done, since these have been changed by someone else.
    Blocked(Vec<String>),
    Done {
        changed: Vec<String>,
        left: Vec<String>,
    },
}

#[derive(Default)]
struct Plan {
    /// What each file is to become.
    wanted: BTreeMap<ResPath, Version>,
    settings: Vec<(String, Variant)>,
    moves: Vec<(ResPath, ResPath)>,
    changed_since: Vec<String>,
}

/// Reverts the turn, or applies a reverted one again. What someone else has changed since is never touched: it
/// blocks the whole, unless `is_partial` leaves it out.
pub async fn toggle(task: &str, is_partial: bool) -> Result<Outcome> {
    outside::catch_up().await;
    let stored = super::load(task)?;
    let direction = if stored.is_reverted { Direction::Redo } else { Direction::Undo };
    let caption = format!("{} a turn of the chat", if stored.is_reverted { "Reapply" } else { "Revert" });

    let (mut turn, plan, written) = consent::asking(async || {
        let mut turn = stored.clone();
        let plan = plan(&mut turn, direction)?;
        if !is_partial && !plan.changed_since.is_empty() {
            return Ok((turn, plan, None));
        }
        let mut journal = Journal::default();
        let written = write_files(&mut journal, &plan);
        if written.is_err() {
            journal.roll_back();
            rebuild::cancel();
        } else if !journal.is_empty() {
            journal.commit(&caption, None, None);
        }
        Ok((turn, plan, Some(written?)))
    })
    .await?;
    let Some(written) = written else { return Ok(Outcome::Blocked(plan.changed_since)) };

    for path in written.iter().filter(|path| tabs::is_open(path.as_str())) {
        disk::reload(path).await?;
    }
    outside::catch_up().await;
    for (path, wanted) in plan.wanted.iter().filter(|(path, wanted)| path.is_scene() && wanted.disk.is_some()) {
        show_scene(path, wanted, written.contains(path), &caption).await?;
    }
    let doomed = plan.wanted.iter().filter(|(path, wanted)| wanted.disk.is_none() && path.exists());
    let in_use = remove(doomed.map(|(path, _)| path.clone()).collect(), &caption).await?;

    turn.is_reverted = !turn.is_reverted;
    super::store(task, &turn)?;
    let files = plan.wanted.keys().filter(|path| !in_use.contains(path)).map(ToString::to_string);
    let changed = files.chain((!plan.settings.is_empty()).then(|| "the project's settings".into())).collect();
    Ok(Outcome::Done {
        changed,
        left: plan.changed_since.into_iter().chain(in_use.iter().map(ToString::to_string)).collect(),
    })
}

fn content(hash: Option<&String>) -> Result<Vec<u8>> {
    hash.map_or(Ok(Vec::new()), |hash| session().checkpoints.content(hash))
}

/// Notes in `turn` what is left behind, so that the way back leads exactly there.
fn plan(turn: &mut Turn, direction: Direction) -> Result<Plan> {
    let (session, mut plan) = (session(), Plan::default());
    for (name, file) in &mut turn.files {
        let path = session.project.resolve(name)?;
        let (from, to) = direction.ends(&mut file.before, &mut file.after);
        if path == settings::file() && !file.is_shared {
            let (from, to) = (content(from.disk.as_ref())?, content(to.disk.as_ref())?);
            // These are no longer as the turn left them.
            let others = settings::differences(&to, &from).unwrap_or_default();
            for (name, value) in settings::differences(&from, &to).unwrap_or_default() {
                match others.iter().any(|(other, _)| *other == name) {
                    true => plan.changed_since.push(format!("the setting {name}")),
                    false => plan.settings.push((name, value)),
                }
            }
            continue;
        }
        let now = version(&path)?;
        let is_there = now.looks_like(to);
        if is_there && (now.disk == to.disk || (now.unsaved.is_none() && to.unsaved.is_none())) {
            continue;
        }
        let hides_other_file = now.unsaved.is_some() && now.disk != from.disk && now.disk != to.disk;
        if file.is_shared || hides_other_file || !(is_there || now.looks_like(from)) || is_being_typed_in(&path)? {
            plan.changed_since.push(name.clone());
            continue;
        }
        plan.wanted.insert(path, to.clone());
        if !is_there {
            *from = now;
        }
    }
    for (old, new) in &turn.moves {
        let ends = direction.ends(session.project.resolve(old)?, session.project.resolve(new)?);
        if plan.changed_since.contains(old) || plan.changed_since.contains(new) {
            plan.wanted.retain(|path, _| *path != ends.0 && *path != ends.1);
        } else {
            plan.moves.insert(if direction == Direction::Undo { 0 } else { plan.moves.len() }, ends);
        }
    }
    Ok(plan)
}

/// In its own text, or in a script that is built into it.
fn is_being_typed_in(path: &ResPath) -> Result<bool> {
    Ok(buffers::all()?
        .iter()
        .any(|buffer| buffer.path.split("::").next() == Some(path.as_str()) && buffer.is_unsaved()))
}

/// What a file refers to sorts before it, for the most part.
fn rank(path: &ResPath) -> (bool, bool) {
    (path.is_scene(), is_resource(path))
}

/// Everything but scenes in tabs and removals. Returns the files that were written.
fn write_files(journal: &mut Journal, plan: &Plan) -> Result<Vec<ResPath>> {
    for (from, to) in &plan.moves {
        if from.exists() && !to.exists() {
            journal.relocate(from, to)?;
        }
    }
    let mut waiting: Vec<_> = plan.wanted.iter().filter(|(_, wanted)| wanted.disk.is_some()).collect();
    waiting.sort_by_key(|(path, _)| rank(path));
    let mut written = Vec::new();
    while !waiting.is_empty() {
        let (before, mut blocked) = (waiting.len(), None);
        for (path, wanted) in std::mem::take(&mut waiting) {
            match write_file(journal, path, wanted) {
                Err(error) if error.code == Code::NotFound => {
                    blocked = Some(error);
                    waiting.push((path, wanted));
                }
                outcome => written.extend(outcome?.then(|| path.clone())),
            }
        }
        blocked.filter(|_| waiting.len() == before).map_or(Ok(()), Err)?;
    }
    for (path, wanted) in plan.wanted.iter().filter(|(path, wanted)| is_resource(path) && wanted.disk.is_some()) {
        if version(path)?.looks_like(wanted) {
            continue;
        }
        let (resource, earlier) = (load::resource(path.as_str())?, held(path, wanted)?);
        let before = properties::snapshot(&resource.clone().upcast());
        properties::copy(&earlier, &resource);
        journal.keep_state(&resource.clone().upcast(), before);
        journal.touch(&resource);
        if wanted.unsaved.is_none() {
            unsaved::mark_saved(path.as_str());
            unsaved::unflag(&resource);
        }
    }
    // The editor would write the layout that the audio server holds over the file again.
    if let Some((path, wanted)) = buses::layout_file().ok().and_then(|path| plan.wanted.get_key_value(&path)) {
        let layout = wanted.disk.as_ref().map(|_| held(path, wanted)).transpose()?.and_then(|it| it.try_cast().ok());
        let before = AudioServer::singleton().generate_bus_layout();
        buses::exchange_layout(journal, before, &layout.unwrap_or_else(AudioBusLayout::new_gd));
    }
    plan.settings.iter().try_for_each(|(name, value)| journal.set_setting(name, value.clone()))?;
    journal.save_settings()?;
    Ok(written)
}

fn write_file(journal: &mut Journal, path: &ResPath, wanted: &Version) -> Result<bool> {
    let (bytes, now) = (content(wanted.disk.as_ref())?, path.read_if_exists()?);
    if now.as_ref() == Some(&bytes) {
        return Ok(false);
    }
    if path.is_scene() || is_resource(path) {
        load::from_bytes(path, &bytes)?;
    }
    // Without them it would get a new uid, and other import settings.
    for (extension, hash) in wanted.companions.iter().filter(|_| now.is_none()) {
        path.companion(extension).write(&content(Some(hash))?, None)?;
    }
    journal.write(path, bytes).map(|_| true)
}

/// What the editor is to hold of a scene or resource.
fn held(path: &ResPath, wanted: &Version) -> Result<Gd<godot::classes::Resource>> {
    match &wanted.unsaved {
        Some(hash) => load::from_bytes(&as_text(path), &content(Some(hash))?),
        None => load::from_bytes(path, &path.read()?),
    }
}

/// Gives the scene's tab a new root within its own history, if it does not show what is wanted yet.
async fn show_scene(path: &ResPath, wanted: &Version, is_fresh: bool, caption: &str) -> Result<()> {
    let shows_file = is_fresh || !tabs::is_open(path.as_str());
    if (shows_file && wanted.unsaved.is_none()) || version(path)?.looks_like(wanted) {
        return Ok(());
    }
    let (scene, _visit) = tabs::visit(Some(path.as_str()), true).await?;
    let packed = held(path, wanted)?.try_cast().map_err(|_| error!(BadRequest, "{path} was not a scene"))?;
    let mut root = tabs::instantiate(&packed, GenEditState::MAIN)?;
    root.set_scene_file_path(path.as_str());
    let mut journal = Journal::default();
    journal.adopt(&root);
    journal.replace_root(&scene.root, &root)?;
    journal.discard(&scene.root);
    journal.commit(caption, Some(&Scene { root }), None);
    Ok(())
}

/// Takes away the files that the turn made, and returns those that stay since something else uses them.
async fn remove(mut doomed: BTreeSet<ResPath>, caption: &str) -> Result<Vec<ResPath>> {
    let users = |path: &ResPath| {
        let saved = references::referrers(&session().project, path, load::uid_of(path).as_deref());
        (path.clone(), saved.iter().map(ToString::to_string).chain(scenes::open_users_of(path)).collect::<Vec<_>>())
    };
    let (users, mut in_use): (BTreeMap<_, _>, _) = (doomed.iter().map(users).collect(), Vec::new());
    let stays = |user: &String, doomed: &BTreeSet<ResPath>| {
        doomed.iter().all(|path| path.as_str() != user.trim_end_matches(".import"))
    };
    while let Some(used) = doomed.iter().find(|path| users[*path].iter().any(|user| stays(user, &doomed))).cloned() {
        doomed.remove(&used);
        in_use.push(used);
    }
    for path in doomed.iter().filter(|path| tabs::is_open(path.as_str())) {
        tabs::settle().await;
        let _visit = tabs::visit_open(Some(path.as_str()))?;
        tabs::settle().await;
        if tabs::current().is_none_or(|scene| scene.path() != path.as_str()) {
            return Err(error!(UserBusy, "the tabs changed just now; try again"));
        }
        editor().close_scene();
        tabs::mark_switched();
    }
    let mut doomed = Vec::from_iter(doomed);
    doomed.sort_by_key(|path| std::cmp::Reverse(rank(path)));
    let mut journal = Journal::default();
    let removed = doomed.iter().try_for_each(|path| journal.remove(path));
    if !journal.is_empty() {
        journal.commit(caption, None, None);
    }
    removed.map(|()| in_use)
}
