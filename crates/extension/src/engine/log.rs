//! The editor's output and errors, from any thread.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use godot::classes::{ILogger, Os, ScriptBacktrace};
use godot::prelude::*;
use serde::{Deserialize, Serialize};

use crate::session::state;

/// Stands for the file in the place of an error in a shader that has none.
pub const UNNAMED_SHADER: &str = "<shader>";
const KEPT_LINES: usize = 5000;
const LONGEST_LINE: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    Output,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub level: Level,
    /// `res://coin.gd:4`, where it arose in one of the project's files.
    pub place: Option<String>,
    pub text: String,
    pub is_games: bool,
}

/// The last lines, and how many there have ever been.
static LOG: Mutex<(VecDeque<Line>, u64)> = Mutex::new((VecDeque::new(), 0));

fn lock() -> MutexGuard<'static, (VecDeque<Line>, u64)> {
    LOG.lock().unwrap_or_else(PoisonError::into_inner)
}

fn push(level: Level, place: Option<String>, text: &str) {
    let text = catalog::value::shorten(text.trim_end().to_owned(), LONGEST_LINE);
    keep(Line { level, place, text, is_games: false });
}

/// Adds a line that a game has logged.
pub fn push_games(line: Line) {
    keep(Line { is_games: true, ..line });
}

fn keep(line: Line) {
    let (lines, count) = &mut *lock();
    if lines.len() == KEPT_LINES {
        lines.pop_front();
    }
    lines.push_back(line);
    *count += 1;
}

/// The position after the newest line.
pub fn cursor() -> u64 {
    lock().1
}

pub fn since(mut cursor: u64) -> Vec<Line> {
    take_since(&mut cursor)
}

/// Also moves `cursor` past them.
pub fn take_since(cursor: &mut u64) -> Vec<Line> {
    let (lines, count) = &*lock();
    let new =
        usize::try_from(count.saturating_sub(std::mem::replace(cursor, *count))).unwrap_or(usize::MAX).min(lines.len());
    lines.range(lines.len() - new..).cloned().collect()
}

/// The distinct errors since `cursor`.
pub fn errors_since(cursor: u64) -> Vec<String> {
    let mut errors: Vec<String> = Vec::new();
    for line in since(cursor).into_iter().filter(|line| line.level == Level::Error && !line.is_games) {
        let text = line.place.map_or(line.text.clone(), |place| format!("{place}: {}", line.text));
        if !errors.contains(&text) {
            errors.push(text);
        }
    }
    errors
}

/// The end of an error message: ` (Godot: …)`, or nothing if it has logged no error since `cursor`.
pub fn said_since(cursor: u64) -> String {
    let errors = errors_since(cursor);
    if errors.is_empty() { String::new() } else { format!(" (Godot: {})", catalog::list_some(errors, 3)) }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_games {
            out.write_str("[game] ")?;
        }
        match self.level {
            Level::Output => {}
            Level::Warning => out.write_str("warning: ")?,
            Level::Error => out.write_str("error: ")?,
        }
        if let Some(place) = &self.place {
            write!(out, "{place}: ")?;
        }
        out.write_str(&self.text)
    }
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = Logger)]
struct EstragonLogger;

#[godot_api]
impl ILogger for EstragonLogger {
    fn log_error(
        &mut self,
        _function: GString,
        file: GString,
        line: i32,
        code: GString,
        rationale: GString,
        _editor_notify: bool,
        error_type: i32,
        backtraces: Array<Gd<ScriptBacktrace>>,
    ) {
        const WARNING: i32 = 1;
        const SHADER: i32 = 3;
        let in_script = backtraces.iter_shared().find(|trace| !trace.is_empty());
        let place = match in_script {
            _ if file.begins_with("res://") => Some(format!("{file}:{line}")),
            _ if error_type == SHADER => Some(format!("{UNNAMED_SHADER}:{line}")),
            Some(trace) => Some(format!("{}:{}", trace.get_frame_file(0), trace.get_frame_line(0))),
            None => None,
        };
        let text = if rationale.is_empty() { code } else { rationale };
        push(if error_type == WARNING { Level::Warning } else { Level::Error }, place, &text.to_string());
    }

    fn log_message(&mut self, message: GString, error: bool) {
        let message = message.to_string();
        // Progress bars on the terminal, which start with an escape code or a percentage.
        if !message.trim().is_empty() && !message.contains("\u{1b}[") {
            push(if error { Level::Error } else { Level::Output }, None, &message);
        }
    }
}

#[derive(Default)]
struct Installed(Option<Gd<EstragonLogger>>);

impl Drop for Installed {
    fn drop(&mut self) {
        if let Some(logger) = &self.0 {
            Os::singleton().remove_logger(logger);
        }
    }
}

pub fn start() {
    // gdext panics if it first meets this class by name, as the type of the logger's array.
    ScriptBacktrace::class_id();
    let logger = EstragonLogger::new_gd();
    Os::singleton().add_logger(&logger);
    state(|installed: &mut Installed| installed.0 = Some(logger));
}
