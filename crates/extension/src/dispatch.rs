//! From a decoded call to its handler.

use catalog::tools::catalog::Catalog;
use catalog::tools::editor::Editor;
use catalog::tools::inspect::Inspect;
use catalog::tools::memory::Memory;
use catalog::tools::view::View;
use catalog::{Action, Call, Effect, Reply, Result, bail};

use crate::activity::clients::{self, Caller};
use crate::animation::playhead;
use crate::files::outside;
use crate::journal::walk::{self, Direction};
use crate::person::gate::Claim;
use crate::person::raised;
use crate::scenes::{actions, save};
use crate::serve::life;
use crate::session::{session, take_notes};
use crate::{activity, capture, dock, inspect, ops, turns};

/// Answers a call, with the notes that gathered since the last one first.
pub async fn answer(call: Call, caller: Caller, caption: String) -> Result<Reply> {
    clients::greet(&caller);
    let is_read = call.action.effect() == Effect::Read;
    let is_walk = turns::is_walk(&call.action);
    let is_change =
        matches!(call.action, Action::Edit(_) | Action::Editor(Editor::Undo(_) | Editor::Redo(_) | Editor::Restore(_)));
    let answered = async {
        with_notes(match admit(call, &caller).await {
            Ok(reply) if is_change => Ok(crate::game::live::told(reply).await),
            other => other,
        })
    };
    activity::record(&caller.name, caption, is_read, turns::record(caller.is_chat(), is_walk, answered)).await
}

fn with_notes(result: Result<Reply>) -> Result<Reply> {
    let notes: String = take_notes().iter().map(|note| format!("\nNote: {note}")).collect();
    match result {
        Ok(reply) if notes.is_empty() => Ok(reply),
        Ok(reply) => Ok(Reply { text: format!("{}\n{}", notes.trim_start(), reply.text), ..reply }),
        Err(error) => Err(catalog::Error { message: error.message + &notes, ..error }),
    }
}

async fn admit(call: Call, caller: &Caller) -> Result<Reply> {
    let (effect, claim, permissions) = (call.action.effect(), Claim::of(&call.action), session().permissions()?);
    dock::follow(&permissions);
    permissions.check(effect)?;
    if effect != Effect::Read && !matches!(call.action, Action::Editor(Editor::Quit(_))) {
        life::require_writer()?;
    }
    claim.admit(caller, effect).await?;
    let reply = raised::answering(claim != Claim::Nothing, handle(call)).await?;
    claim.settle(caller);
    Ok(reply)
}

async fn handle(Call { action, limit }: Call) -> Result<Reply> {
    if action.effect() != Effect::Read && !matches!(action, Action::Editor(Editor::Playhead(_))) {
        playhead::put_back();
    }
    outside::catch_up().await;
    match action {
        Action::Edit(edit) => ops::edit(edit).await,
        Action::Inspect(action) => match action {
            Inspect::Status(_) => inspect::status(),
            Inspect::Editors(_) => bail!(Internal, "the program answers this call without the editor"),
            Inspect::Tree(tree) => inspect::tree(&tree, limit),
            Inspect::Get(get) => inspect::get(&get),
            Inspect::Find(find) => inspect::find(&find, limit),
            Inspect::Signals(signals) => crate::graphs::read::signals(&signals),
            Inspect::Settings(settings) => inspect::settings(&settings),
            Inspect::Resources(resources) => inspect::resources(&resources),
            Inspect::Layout(layout) => crate::looks::screen::inspect(&layout).await,
            Inspect::History(history) => inspect::history(&history),
            Inspect::Check(check) => crate::diagnose::check(check).await,
            Inspect::Uses(uses) => crate::diagnose::uses(&uses),
            Inspect::Made(_) => activity::made::list(),
            Inspect::Log(log) => Ok(inspect::log(&log, limit)),
        },
        Action::Editor(action) => match action {
            Editor::Launch(_) => inspect::status(),
            Editor::Quit(_) => life::quit(),
            Editor::Open(open) => actions::open(&open).await,
            Editor::New(new) => actions::new(&new).await,
            Editor::Save(request) => save::save(&request).await,
            Editor::Close(close) => actions::close(&close).await,
            Editor::Undo(undo) => walk::walk(Direction::Undo, undo.scene, undo.steps, undo.person_asked).await,
            Editor::Redo(redo) => walk::walk(Direction::Redo, redo.scene, redo.steps, redo.person_asked).await,
            Editor::Backup(backup) => ops::backups::backup(&backup).await,
            Editor::Restore(restore) => ops::backups::restore(&restore).await,
            Editor::Select(select) => actions::select(&select).await,
            Editor::Playhead(request) => playhead::playhead(&request).await,
            Editor::Screen(screen) => actions::screen(&screen),
        },
        Action::View(View::Capture(request)) => capture::capture(&request).await,
        Action::Build(action) => crate::build::answer(action).await,
        Action::Game(action) => crate::game::answer(action, limit).await,
        Action::View(View::Asset(request)) => capture::asset(&request).await,
        Action::Debug(action) => crate::game::debug::answer(action).await,
        Action::Jobs(action) => crate::jobs::answer(action).await,
        Action::Catalog(Catalog::Class(class)) => inspect::class(&class),
        Action::Memory(Memory::Write(request)) => crate::files::memory::write(&request),
        Action::Catalog(_) | Action::Connections(_) | Action::File(_) | Action::Memory(_) => {
            bail!(Internal, "the program answers this call without the editor")
        }
    }
}
