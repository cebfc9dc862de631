//! The `edit` tool: a batch of ops, applied wholly or not at all.

pub mod assets;
pub mod assign;
pub mod backups;
pub mod batch;
pub mod build;
pub mod buses;
pub mod connections;
mod files;
pub mod held;
mod instances;
mod links;
mod methods;
pub mod names;
pub mod rehearsal;
mod retype;
mod settings;
mod structure;
mod translations;

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};

use catalog::ops::Op;
use catalog::tools::edit::Edit;
use catalog::{Error, Reply, Result, bail, count};
use godot::prelude::*;

pub use self::batch::Batch;
use crate::animation::{animate, lifetimes, reset, retime};
use crate::consent;
use crate::engine::{self, log};
use crate::files::outside;
use crate::journal::history::AI;
use crate::scenes::save::Plan;
use crate::scenes::{self, Scene, rebuild, tabs};
use crate::serve::tasks;
use crate::session::state;
use crate::sprites;

pub fn apply(batch: &mut Batch, op: &Op) -> Result<()> {
    match op {
        Op::Add(op) => build::add(batch, op),
        Op::Set(op) => reset::following(batch, op, build::set),
        Op::Duplicate(op) => build::duplicate(batch, op),
        Op::Remove(op) => structure::remove(batch, op),
        Op::Move(op) => structure::reparent(batch, op),
        Op::Rename(op) => structure::rename(batch, op),
        Op::ChangeType(op) => retype::change_type(batch, op),
        Op::Connect(op) => connections::connect(batch, op),
        Op::Disconnect(op) => connections::disconnect(batch, op),
        Op::Pack(op) => instances::pack(batch, op),
        Op::MakeLocal(op) => instances::make_local(batch, op),
        Op::Call(op) => methods::call(batch, op),
        Op::Animate(op) => animate::animate(batch, op),
        Op::Retime(op) => retime::retime(batch, op),
        Op::Lifetime(op) => lifetimes::lifetime(batch, op),
        Op::SpriteFrames(op) => sprites::frames::sprite_frames(batch, op),
        Op::FitCollision(op) => sprites::collision::fit_collision(batch, op),
        Op::Trace(op) => sprites::trace::trace(batch, op),
        Op::TileSet(op) => crate::tiles::set::tile_set(batch, op),
        Op::Paint(op) => crate::tiles::paint::paint(batch, op),
        Op::MeshLibrary(op) => crate::tiles::library::mesh_library(batch, op),
        Op::Graph(op) => crate::graphs::edit::graph(batch, op),
        Op::Resource(op) => files::resource(batch, op),
        Op::Write(op) => files::write(batch, op),
        Op::Patch(op) => files::patch(batch, op),
        Op::MoveFile(op) => files::move_file(batch, op),
        Op::Layout(op) => crate::looks::layout::layout(batch, op),
        Op::Theme(op) => crate::looks::themes::theme(batch, op),
        Op::Shape(op) => crate::looks::shapes::shape(batch, op),
        Op::Layers(op) => settings::layers(batch, op),
        Op::Bus(op) => buses::bus(batch, op),
        Op::Translate(op) => translations::translate(batch, op),
        Op::Generate(op) => crate::generators::generate(batch, op),
        Op::Import(op) => assets::import(batch, op),
        Op::Credits(op) => assets::credits(batch, op),
        Op::Setting(op) => settings::setting(batch, op),
        Op::Input(op) => settings::input(batch, op),
        Op::Autoload(op) => settings::autoload(batch, op),
    }
}

/// The replies of the last batches that had a `key`, each with a hash of what it asked for.
#[derive(Default)]
struct Applied(VecDeque<(String, u64, Reply)>);

pub async fn edit(edit: Edit) -> Result<Reply> {
    const KEPT_KEYS: usize = 1000;
    let Some(key) = edit.batch.key.clone().filter(|key| !key.is_empty() && !edit.batch.dry_run) else {
        return run(&edit).await;
    };
    let mut hasher = DefaultHasher::new();
    format!("{:?} {:?}", edit.batch.scene, edit.ops).hash(&mut hasher);
    match state(|applied: &mut Applied| applied.0.iter().find(|(known, ..)| *known == key).cloned()) {
        Some((_, asked, reply)) if asked == hasher.finish() => Ok(Reply::text(format!(
            "Not applied again: the key \"{key}\" was used before, with this reply.\n{}",
            reply.text
        ))),
        Some(_) => bail!(BadRequest, "the key \"{key}\" was used for another batch; give each batch its own"),
        None => {
            let reply = run(&edit).await?;
            state(|applied: &mut Applied| {
                applied.0.truncate(KEPT_KEYS - 1);
                applied.0.push_front((key, hasher.finish(), reply.clone()));
            });
            Ok(reply)
        }
    }
}

async fn run(edit: &Edit) -> Result<Reply> {
    rehearsal::show(edit).await?;
    consent::asking(async || attempt(edit).await).await
}

async fn attempt(edit: &Edit) -> Result<Reply> {
    let edits_scene = edit.ops.iter().any(Op::needs_scene);
    let visit = match edits_scene || (edit.batch.save && edit.batch.scene.is_some()) {
        true => Some(tabs::visit(edit.batch.scene.as_deref(), true).await?),
        false => None,
    };
    if let Some((scene, _)) = visit.as_ref().filter(|_| edits_scene) {
        scene.check_unprotected()?;
    }
    let selected = engine::selection().get_selected_nodes();
    let result = transact(edit, visit.as_ref().map(|(scene, _)| scene.clone()), edits_scene);
    reselect(&selected);
    drop(visit);
    if result.is_err() || edit.batch.dry_run {
        rebuild::cancel();
    }
    if outside::has_unfinished_business() {
        outside::catch_up().await;
    }
    result
}

/// Runs within one frame, so nothing can come between the ops, the commit and the save.
fn transact(edit: &Edit, scene: Option<Scene>, edits_scene: bool) -> Result<Reply> {
    let options = &edit.batch;
    crate::serve::withdrawn::check(options.key.as_ref())?;
    if edits_scene && !options.dry_run {
        crate::game::live::before_scene();
    }
    let mut batch = Batch::new(scene);
    let cursor = log::cursor();
    let prepared = catch_unwind(AssertUnwindSafe(|| {
        for (op, number) in edit.ops.iter().zip(1..) {
            apply(&mut batch, op).map_err(|error| error.at(format!("op {number}")))?;
        }
        lifetimes::settle(&mut batch, &edit.ops)?;
        if options.dry_run {
            return Ok(None);
        }
        if edits_scene {
            let scene = batch.scene()?;
            crate::activity::made::mark(&mut batch.journal, &scene);
        }
        let plan = options.save.then(|| Plan::new(batch.scene().ok().as_ref(), None)).transpose()?;
        batch.journal.save_settings()?;
        Ok(plan)
    }));
    crate::files::load::take_back_lent();
    let errors = log::errors_since(cursor);
    let (journal, scene, report) = batch.finish(&errors, !matches!(prepared, Ok(Ok(_))));
    let plan = match prepared.unwrap_or_else(|panic| Err(tasks::from_panic(&*panic))) {
        Ok(plan) if !options.dry_run => plan,
        outcome => {
            journal.roll_back();
            outcome.map_err(|error| with_engine_errors(error, &errors))?;
            return Ok(Reply::text(format!(
                "Dry run: {} would apply; nothing was changed.\n{report}",
                count(edit.ops.len(), "op")
            )));
        }
    };

    let caption = caption(edit);
    let is_empty = journal.is_empty();
    let stepped = scene.as_ref().filter(|_| edits_scene);
    let committed = (!is_empty).then(|| journal.commit(&caption, stepped, options.task.as_deref()));
    let step = match &committed {
        None => "Nothing needed changing (undo_steps: 0)".to_owned(),
        Some(step) if step.is_joined() => {
            format!("Applied {} within the task's step (undo_steps: 1)", count(edit.ops.len(), "op"))
        }
        Some(_) => format!("Applied {} as \"{AI}{caption}\" (undo_steps: 1)", count(edit.ops.len(), "op")),
    };
    let saved = match plan.map(Plan::carry_out) {
        Some(Ok(saved)) => saved,
        Some(Err(error)) => {
            committed.map(|step| step.retract()).transpose()?;
            return Err(error.at("saving"));
        }
        None if is_empty => scenes::saved_or_not(stepped)?,
        None => scenes::describe_unsaved(stepped, true),
    };
    Ok(Reply::text(format!("{step}. {saved}\n{report}").trim_end()))
}

fn with_engine_errors(mut error: Error, logged: &[String]) -> Error {
    let untold: Vec<_> =
        logged.iter().filter(|line| !error.message.contains(*line) && line.starts_with("res://")).collect();
    if !untold.is_empty() {
        error.message += &format!("\nGodot: {}", catalog::list_some(untold, 3));
    }
    error
}

pub fn caption(edit: &Edit) -> String {
    let given = [&edit.batch.caption, &edit.batch.task].into_iter().flatten().find(|text| !text.trim().is_empty());
    let text = given.cloned().unwrap_or_else(|| {
        let mut names: Vec<_> = Vec::new();
        edit.ops.iter().map(Op::name).for_each(|name| names.extend((!names.contains(&name)).then_some(name)));
        catalog::list_some(names, 4)
    });
    catalog::value::shorten(text.trim_start_matches(AI).split_whitespace().collect::<Vec<_>>().join(" "), 120)
}

/// A node that leaves the tree, even for a moment, drops out of the selection.
fn reselect(selected: &Array<Gd<Node>>) {
    let mut selection = engine::selection();
    let still_there = selected
        .clone()
        .upcast_any_array()
        .iter_shared()
        .filter_map(|node| engine::object::<Node>(&node))
        .collect::<Vec<_>>();
    for node in still_there.iter().filter(|node| node.is_inside_tree()) {
        selection.add_node(node);
    }
}
