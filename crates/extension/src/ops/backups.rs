//! `editor backup` and `editor restore`.

use std::time::Duration;

use catalog::tools::editor::{Backup as BackupRequest, Restore};
use catalog::{Reply, Result, bail, count, error, list_some};
use godot::classes::packed_scene::GenEditState;
use project::ResPath;
use project::backup::Backup;

use crate::consent;
use crate::engine::buffers;
use crate::files::{load, outside, settings};
use crate::journal::Journal;
use crate::scenes::{self, rebuild, tabs};
use crate::serve::tasks;
use crate::session::session;
use crate::values::properties;

pub async fn backup(request: &BackupRequest) -> Result<Reply> {
    let session = session();
    if request.scene.is_some() {
        let scene = &tabs::read(request.scene.as_deref())?.scene;
        let path = load::existing(&scene.path())?;
        let bytes = if scenes::has_unsaved(&path)? {
            load::to_bytes(&load::pack(&scene.root)?.upcast(), &path)?
        } else {
            path.read()?
        };
        return Ok(Reply::text(format!(
            "Kept {path} as it stands, as checkpoint {}.",
            session.checkpoints.keep(path.as_str(), &bytes)?
        )));
    }
    let unsaved = scenes::unsaved_files()?;
    let (project, store, name) =
        (session.project.clone(), session.checkpoints.clone(), request.name.clone().unwrap_or_default());
    let worker = std::thread::spawn(move || Backup::make(&project, &store, &name, &unsaved));
    // The turn is kept, so that no batch changes the files halfway through.
    if !tasks::rest_until(Duration::from_secs(50), || worker.is_finished()).await {
        bail!(Timeout, "the backup is still being made; inspect history lists it when it is done");
    }
    let (id, backup) = worker.join().map_err(|panic| tasks::from_panic(&*panic))??;
    Ok(Reply::text(format!(
        "Kept {}, unsaved scenes and resources as they stand, as checkpoint {id}.",
        count(backup.files.len(), "text file")
    )))
}

pub async fn restore(request: &Restore) -> Result<Reply> {
    let session = session();
    let only = request.path.as_deref().map(|path| session.project.resolve(path)).transpose()?;
    let backup = Backup::read(&session.checkpoints, request.checkpoint.trim(), only.as_ref())?;
    let caption = format!("Restore {}", request.checkpoint.trim());

    let (journal, plan) = consent::asking(async || {
        let mut journal = Journal::default();
        match restore_files(&mut journal, &backup) {
            Ok(plan) => Ok((journal, plan)),
            Err(error) => {
                journal.roll_back();
                rebuild::cancel();
                Err(error)
            }
        }
    })
    .await?;
    let mut steps = usize::from(!journal.is_empty());
    if steps > 0 {
        journal.commit(&caption, None, None);
    }
    outside::catch_up().await;

    // A scene with unsaved changes gets a new root within its own history, from which undo brings them back.
    for (path, bytes) in &plan.unsaved_scenes {
        let (scene, _visit) = tabs::visit(Some(path.as_str()), true).await?;
        let packed =
            load::from_bytes(path, bytes)?.try_cast().map_err(|_| error!(BadRequest, "{path} was not a scene"))?;
        let mut root = tabs::instantiate(&packed, GenEditState::MAIN)?;
        root.set_scene_file_path(path.as_str());
        let mut journal = Journal::default();
        journal.adopt(&root);
        journal.replace_root(&scene.root, &root)?;
        journal.discard(&scene.root);
        journal.commit(&caption, Some(&scenes::Scene { root }), None);
        steps += 1;
    }

    let mut lines = vec![match plan.restored.as_slice() {
        [] => "Everything is already as the checkpoint has it (undo_steps: 0).".to_owned(),
        restored => format!("Restored {} (undo_steps: {steps}).", list_some(restored, 20)),
    }];
    let unsaved: Vec<_> = scenes::all_unsaved()?.into_iter().filter(|path| backup.files.contains_key(path)).collect();
    lines.push(if unsaved.is_empty() { "Saved.".into() } else { format!("Unsaved: {}", list_some(unsaved, 8)) });
    if only.is_none() && backup.files.contains_key("res://project.godot") && backup.files.len() > 1 {
        let is_newer = |file: &ResPath| {
            !file.is_companion() && !backup.files.contains_key(file.as_str()) && project::references::is_text(file)
        };
        let newer: Vec<_> = session.project.files(&session.project.top()).into_iter().filter(is_newer).collect();
        lines
            .extend((!newer.is_empty()).then(|| format!("Made since, and left as they are: {}", list_some(newer, 20))));
    }
    Ok(Reply::lines(lines))
}

#[derive(Default)]
struct Plan {
    restored: Vec<ResPath>,
    unsaved_scenes: Vec<(ResPath, Vec<u8>)>,
}

fn restore_files(journal: &mut Journal, backup: &Backup) -> Result<Plan> {
    let session = session();
    let mut plan = Plan::default();
    for (path, uid) in &backup.uids {
        let path = session.project.resolve(path)?;
        // Writing it anew would leave two files with one uid.
        if let Some(moved) =
            (!path.exists()).then(|| load::by_uid(uid)).flatten().and_then(|moved| load::existing(&moved).ok())
        {
            consent::for_move(&moved, &path)?;
            journal.relocate(&moved, &path)?;
            plan.restored.push(path);
        }
    }

    let mut waiting = Vec::new();
    for (path, hash) in &backup.files {
        let path = session.project.resolve(path)?;
        let is_same = path.read_if_exists()?.is_some_and(|bytes| project::hash(&bytes) == *hash);
        // Godot writes a companion again by itself, as long as its file is there.
        let is_spare =
            path.is_companion() && !backup.files.contains_key(path.without_companion().as_str()) && !path.exists();
        if (!is_same || scenes::has_unsaved(&path)?) && !is_spare {
            waiting.push((session.checkpoints.content(hash)?, path));
        }
    }
    // What a file refers to must be there before it is, and the settings come last.
    waiting.sort_by_key(|(_, path)| {
        (path.relative() == "project.godot", path.is_scene(), path.extension() == "tres", !path.is_companion())
    });
    while !waiting.is_empty() {
        let (before, mut blocked) = (waiting.len(), None);
        for (bytes, path) in std::mem::take(&mut waiting) {
            match restore_file(journal, &mut plan, &path, &bytes) {
                Err(error) if error.code == catalog::Code::NotFound => {
                    blocked = Some(error);
                    waiting.push((bytes, path));
                }
                other => other?,
            }
        }
        blocked.filter(|_| waiting.len() == before).map_or(Ok(()), Err)?;
    }
    journal.save_settings()?;
    plan.restored.retain(|path| !path.is_companion());
    plan.restored.sort();
    plan.restored.dedup();
    Ok(plan)
}

fn restore_file(journal: &mut Journal, plan: &mut Plan, path: &ResPath, bytes: &[u8]) -> Result<()> {
    buffers::require_saved(path)?;
    crate::session::check_writable(path)?;
    if path.relative() == "project.godot" {
        let wanted = settings::differences(&path.read()?, bytes)
            .ok_or_else(|| error!(BadRequest, "the checkpoint of {path} does not parse"))?;
        if wanted.is_empty() {
            return Ok(());
        }
        wanted.into_iter().try_for_each(|(name, value)| journal.set_setting(&name, value))?;
    } else {
        consent::for_write(path, bytes)?;
        let loaded = matches!(path.extension().as_str(), "tscn" | "tres" | "scn" | "res")
            .then(|| load::from_bytes(path, bytes))
            .transpose()?;
        match loaded.filter(|_| scenes::has_unsaved(path) == Ok(true)) {
            Some(_) if path.is_scene() => plan.unsaved_scenes.push((path.clone(), bytes.to_vec())),
            Some(earlier) => {
                let resource = load::resource(path.as_str())?;
                let before = properties::snapshot(&resource.clone().upcast());
                properties::copy(&earlier, &resource);
                journal.keep_state(&resource.clone().upcast(), before);
                journal.touch(&resource);
            }
            None => drop(journal.write(path, bytes.to_vec())?),
        }
    }
    plan.restored.push(path.clone());
    Ok(())
}
