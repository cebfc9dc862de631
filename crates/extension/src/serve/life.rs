//! This editor among others: its record, who takes writes, and how it ends.

use std::time::{Duration, Instant};

use catalog::wire::{RELEASE, Request, Response};
use catalog::{Error, Reply, Result, bail, error, list_some};
use godot::classes::Os;
use godot::classes::notify::NodeNotification;
use godot::prelude::*;
use link::{Connection, EditorRecord, Interim, Lock, Server};

use crate::engine::{self, internals};
use crate::scenes::recovery;
use crate::session::{session, state};

pub const HAND_OVER_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Default)]
struct Life {
    server: Option<Server>,
    writer: Option<Lock>,
    /// How long a headless editor that Estragon started stays without calls.
    idle_limit: Option<Duration>,
    closing: bool,
    last_tended: Option<Instant>,
}

pub fn start(answer: impl Fn(Request, Interim) -> Response + Send + Sync + 'static) -> Result<()> {
    let session = session();
    let managed = engine::is_headless() && std::env::var_os(link::MANAGED_VARIABLE).is_some();
    let record = EditorRecord {
        project: session.project.root().to_owned(),
        release: RELEASE.into(),
        godot: Os::singleton().get_executable_path().to_string().into(),
        godot_version: engine::version(),
        headless: engine::is_headless(),
        managed,
        ..EditorRecord::default()
    };
    let others = session.home.editors();
    let server =
        Server::start(&session.home, record, answer).map_err(|cause| Error::io("opening the socket", &cause))?;
    let idle_seconds = std::env::var("ESTRAGON_IDLE_SECONDS").ok().and_then(|seconds| seconds.parse().ok());
    state(|life: &mut Life| {
        life.server = Some(server);
        life.idle_limit = managed.then(|| Duration::from_secs(idle_seconds.unwrap_or(600)));
    });
    for stand_in in others.iter().filter(|other| !managed && other.managed && other.project == session.project.root()) {
        if let Err(error) = ask_to_hand_over(stand_in) {
            godot_warn!("Estragon: the headless editor (process {}) did not make way: {}", stand_in.pid, error.message);
        }
    }
    try_to_become_writer();
    Ok(())
}

fn ask_to_hand_over(editor: &EditorRecord) -> Response {
    let exchange = || {
        let mut connection = Connection::open(editor, HAND_OVER_PATIENCE)?;
        connection.send(&Request::HandOver)?;
        connection.receive()
    };
    exchange().map_err(|cause| Error::io("its socket", &cause))?
}

fn try_to_become_writer() -> bool {
    state(|life: &mut Life| {
        if let (None, Some(server)) = (&life.writer, &mut life.server) {
            life.writer = session().project_home.try_lock("writer").ok().flatten();
            if life.writer.is_some() {
                let _ = server.set_writer(true);
            }
        }
        life.writer.is_some()
    })
}

pub fn require_writer() -> Result<()> {
    if !try_to_become_writer() {
        bail!(EditorBusy, "another editor has this project open and takes the writes; close one of the two");
    }
    Ok(())
}

/// Called each frame.
pub fn tend(idle: Duration) {
    let (due, idle_limit) = state(|life: &mut Life| {
        let due = !life.closing && life.last_tended.is_none_or(|last| last.elapsed() > Duration::from_millis(500));
        if due {
            life.last_tended = Some(Instant::now());
        }
        (due, life.idle_limit)
    });
    if !due {
        return;
    }
    try_to_become_writer();
    // If the unsaved work cannot be stored, staying is what keeps it.
    if idle_limit.is_some_and(|limit| idle > limit) && !crate::jobs::is_any_running() {
        let _ = leave();
    }
}

pub fn is_closing() -> bool {
    state(|life: &mut Life| life.closing)
}

/// Tells a client that its call was not applied, and to look for another editor.
pub fn closing() -> Error {
    error!(NoEditor, "the editor is closing")
}

fn is_managed() -> bool {
    state(|life: &mut Life| life.idle_limit.is_some())
}

pub fn hand_over() -> Response {
    if !is_managed() {
        bail!(Forbidden, "this editor is the person's");
    }
    leave()
}

/// Ends a headless editor that Estragon started.
fn leave() -> Response {
    let stored = recovery::store_unsaved()?;
    withdraw();
    internals::editor_node()?.get_tree().quit();
    Ok(Reply::text(match stored.is_empty() {
        true => "The editor has closed.".into(),
        false => format!("The editor has closed. Unsaved, and now in the recovery store: {}", list_some(&stored, 20)),
    }))
}

fn withdraw() {
    state(|life: &mut Life| *life = Life { closing: true, ..Life::default() });
}

/// `editor quit`
pub fn quit() -> Response {
    if is_managed() {
        return leave();
    }
    let unsaved = crate::scenes::all_unsaved()?;
    if !unsaved.is_empty() {
        bail!(UnsavedChanges, "the editor stays open, since these are unsaved: {}", list_some(&unsaved, 20));
    }
    // The editor's own way out, which asks the person if it knows of anything else that is unsaved.
    internals::editor_node()?.notify(NodeNotification::WM_CLOSE_REQUEST);
    if let Some(question) = engine::dialogs::dismiss() {
        bail!(UnsavedChanges, "the editor stays open, since it asked: {question}");
    }
    withdraw();
    Ok(Reply::text("The editor has closed."))
}
