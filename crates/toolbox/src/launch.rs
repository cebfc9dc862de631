//! Starting an editor when a call needs one.

use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use catalog::{Effect, Error, Result, bail, error};
use link::{EditorRecord, Launch, Lock};
use project::ADDON_DIR;

use crate::engine::Engines;
use crate::{Options, Target};

pub const POLL: Duration = Duration::from_millis(10);

pub struct Launcher<'a> {
    pub target: &'a Target,
    pub engines: &'a Engines,
    pub options: &'a Options,
}

impl Launcher<'_> {
    /// The editor to send a call with `effect` to, started if need be. `headless` is the caller's wish.
    pub fn ensure(&self, headless: Option<bool>, effect: Effect, deadline: Instant) -> Result<EditorRecord> {
        let needs_window = headless == Some(false);
        if let Some(editor) = running(self.target, needs_window) {
            return Ok(editor);
        }
        self.check(effect, needs_window)?;
        let headless = headless.unwrap_or(self.options.headless || !link::has_display());
        loop {
            let lock = self.target.state.try_lock("launch").map_err(|cause| Error::io("the launch lock", &cause))?;
            // Whoever held the lock before may have started one.
            if let Some(editor) = running(self.target, needs_window) {
                return Ok(editor);
            }
            match lock {
                Some(lock) => {
                    let started = self.start(headless, needs_window, lock)?;
                    let outcome = started.recv_timeout(deadline.saturating_duration_since(Instant::now()));
                    return outcome.unwrap_or_else(|_| Err(self.still_starting()));
                }
                None if Instant::now() >= deadline => return Err(self.still_starting()),
                None => thread::sleep(POLL),
            }
        }
    }

    fn check(&self, effect: Effect, needs_window: bool) -> Result<()> {
        self.target.check(effect)?;
        if let Some(id) = self.target.only {
            bail!(NoEditor, "editor {id} has closed, or has no window; see inspect editors, or leave out \"editor\"");
        }
        let root = self.target.project.root();
        if !root.join(ADDON_DIR).join("estragon.gdextension").is_file() {
            bail!(NoEditor, "{} has no {ADDON_DIR}; the person can install it with `estragon init`", root.display());
        }
        if self.options.no_launch {
            bail!(NoEditor, "--no-launch forbids starting an editor; ask the person to open {}", root.display());
        }
        if needs_window && !link::has_display() {
            bail!(NoDisplay, "there is no display to open a window on; leave out \"headless\", or set $DISPLAY");
        }
        Ok(())
    }

    /// A thread watches the editor. It keeps the lock until the editor is up or dead, however long the caller
    /// waits, and then stays to reap it.
    fn start(&self, headless: bool, needs_window: bool, lock: Lock) -> Result<Receiver<Result<EditorRecord>>> {
        let godot = self.engines.find(Some(self.target))?.path;
        let arguments = &self.options.godot_arguments;
        let launch = Launch { godot: &godot, project: self.target.project.root(), headless, arguments };
        let mut child = launch
            .spawn(&self.target.state)
            .map_err(|cause| error!(NoEditor, "{} did not start: {cause}", godot.display()))?;
        let (report, started) = mpsc::channel();
        let target = self.target.clone();
        thread::spawn(move || {
            let outcome = await_record(&target, needs_window, &mut child);
            drop(lock);
            let _ = report.send(outcome);
            child.wait()
        });
        Ok(started)
    }

    fn still_starting(&self) -> Error {
        error!(EditorBusy, "the editor is still starting; call again{}", log_tail(self.target))
    }
}

/// A headless editor that Estragon started does not count where a window is needed: it will make way.
fn running(target: &Target, needs_window: bool) -> Option<EditorRecord> {
    target.editors().into_iter().find(|editor| !(needs_window && editor.managed))
}

fn await_record(target: &Target, needs_window: bool, child: &mut Child) -> Result<EditorRecord> {
    loop {
        if let Some(editor) = running(target, needs_window) {
            return Ok(editor);
        }
        match child.try_wait().map_err(|cause| Error::io("the editor's process", &cause))? {
            Some(status) => bail!(NoEditor, "the editor ended while starting ({status}){}", log_tail(target)),
            None => thread::sleep(POLL),
        }
    }
}

/// The end of an error message: the last lines of an editor that Estragon started.
pub fn log_tail(target: &Target) -> String {
    tail(&target.state.editor_log())
}

pub fn tail(path: &std::path::Path) -> String {
    const LINES: usize = 12;
    const WIDTH: usize = 300;
    let log = std::fs::read(path).unwrap_or_default();
    let log = String::from_utf8_lossy(&log);
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    if lines.is_empty() {
        return String::new();
    }
    let last = lines[lines.len().saturating_sub(LINES)..].iter().map(|line| &line[..line.floor_char_boundary(WIDTH)]);
    format!(". {} ends:\n{}", path.display(), last.collect::<Vec<_>>().join("\n"))
}
