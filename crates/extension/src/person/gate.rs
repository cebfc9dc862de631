//! What a change waits for: the person, and another client's open task.

use std::time::{Duration, Instant};

use catalog::tools::editor::Editor;
use catalog::{Action, Effect, Error, Result, error};

use super::busy;
use crate::activity::clients::Caller;
use crate::serve::{tasks, withdrawn};
use crate::session::{session, state};

/// How long a change waits before it is refused.
pub const BRIEFLY: Duration = Duration::from_secs(2);
/// A task lapses this long after its last batch.
const TASK_SECONDS: u64 = 60;

#[derive(Clone)]
struct Task {
    name: String,
    holder: Caller,
    lapses: Instant,
}

#[derive(Default)]
struct OpenTask(Option<Task>);

/// How a call bears on the person and on other clients.
#[derive(Clone, PartialEq, Eq)]
pub enum Claim {
    Nothing,
    /// It changes what the editor shows.
    View,
    /// It changes the project, as a batch of the task that it names.
    Write {
        task: Option<String>,
        is_dry_run: bool,
    },
}

impl Claim {
    pub fn of(action: &Action) -> Self {
        match action {
            Action::Edit(edit) => Self::Write {
                task: edit.batch.task.clone().filter(|task| !task.is_empty()),
                is_dry_run: edit.batch.dry_run,
            },
            Action::Editor(Editor::Open(_) | Editor::Select(_) | Editor::Screen(_)) => Self::View,
            // Neither touches what the person or a task works on.
            Action::Jobs(_) | Action::Memory(_) => Self::Nothing,
            _ if action.effect() == Effect::Edit => Self::Write { task: None, is_dry_run: false },
            _ => Self::Nothing,
        }
    }

    /// Returns when nothing is in the way.
    pub async fn admit(&self, caller: &Caller, effect: Effect) -> Result<()> {
        let began = tasks::frame_number();
        match self {
            Self::Nothing => {}
            Self::View => make_way().await?,
            Self::Write { task, .. } => wait_out(|| other_task(caller, task.as_deref()).or_else(person)).await?,
        }
        // What the person was busy with may have been the permissions.
        if tasks::frame_number() > began { session().permissions()?.check(effect) } else { Ok(()) }
    }

    /// A write that succeeded opens its task, or ends the one that was open.
    pub fn settle(self, caller: &Caller) {
        let Self::Write { task, is_dry_run: false } = self else { return };
        let open = task.map(|name| {
            let seconds = std::env::var("ESTRAGON_TASK_SECONDS").ok().and_then(|seconds| seconds.parse::<u32>().ok());
            let lapses = Instant::now() + Duration::from_secs(seconds.map_or(TASK_SECONDS, u64::from));
            Task { name, holder: caller.clone(), lapses }
        });
        state(|task: &mut OpenTask| task.0 = open);
    }
}

/// Other clients need not wait for a task whose turn in the chat is over.
pub fn end_chats_task() {
    state(|task: &mut OpenTask| task.0.take_if(|task| task.holder.is_chat()));
}

/// A task's name is its handle: a client that gives it takes part, whoever began it.
fn other_task(caller: &Caller, named: Option<&str>) -> Option<Error> {
    let Task { name, holder, lapses } = state(|task: &mut OpenTask| task.0.clone())?;
    let left = lapses.checked_duration_since(Instant::now())?;
    (named != Some(&name) && !caller.continues(&holder) && !withdrawn::TASKS.has(&name)).then(|| {
        error!(
            EditorBusy,
            "another client, {}, is in the middle of the task \"{}\"; nothing was done. Call again: the task ends \
             with that client's save or next other edit, or lapses in {} s",
            holder.name,
            catalog::value::shorten(name, 120),
            left.as_secs() + 1
        )
    })
}

fn person() -> Option<Error> {
    busy().map(|doing| refusal(&doing))
}

/// Returns in a frame in which the person is not [`busy`], or answers `user_busy`. Other calls run meanwhile.
pub async fn make_way() -> Result<()> {
    wait_out(person).await
}

async fn wait_out(obstacle: impl Fn() -> Option<Error>) -> Result<()> {
    let deadline = Instant::now() + BRIEFLY;
    while let Some(refusal) = obstacle() {
        let Some(patience) = deadline.checked_duration_since(Instant::now()) else { return Err(refusal) };
        tasks::aside(tasks::rest_until(patience, || obstacle().is_none())).await;
    }
    Ok(())
}

/// `doing` is the rest of the sentence "the person …".
pub fn refusal(doing: &str) -> Error {
    error!(UserBusy, "the person {doing}; nothing was done. Call again in a moment; reads go on meanwhile")
}
