//! A game as the editor knows it: what it has said, and whether it runs, halts, hangs or has ended.

use std::cell::RefCell;
use std::collections::HashMap;
use std::process::Child;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use catalog::wire::Response;
use catalog::{Result, bail, list_some};
use godot::prelude::*;
use link::Channel;
use tempfile::TempDir;

use super::Games;
use super::debugger::Line;
use super::halts::Halt;
use super::news::News;
use super::wire::{self, Order, Pulse, Report};
use crate::engine::log;
use crate::serve::tasks;
use crate::session::state;

/// A game hangs if one frame takes this long in a script,
const HANG_IN_SCRIPT: Duration = Duration::from_secs(8);
/// or this long anywhere: loading and compiling shaders take their time.
const HANG: Duration = Duration::from_secs(40);
/// How long a wait keeps the editor's frame, so that a quick answer needs no further one.
const GLANCE: Duration = Duration::from_millis(4);

/// One that Estragon started. It ends with this.
pub struct Process {
    pub child: Child,
    pub scratch: TempDir,
    /// What it calls in as.
    pub name: String,
    /// The files that it plays as the editor holds them.
    pub unsaved: Vec<String>,
}

impl Process {
    /// The file in `scratch` that takes its standard error.
    pub const ERRORS: &str = "errors.txt";

    /// The end of a sentence about its death: the script that was running, or else its last words.
    fn last_words(&self, wants_tail: bool) -> String {
        let bytes = std::fs::read(self.scratch.path().join(Self::ERRORS)).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let crash = text.rsplit_once("handle_crash").or(text.rsplit_once("CrashHandlerException")).map(|(_, it)| it);
        let place = crash.and_then(|dump| dump.split_once("(res://")?.1.split_once(')')).map(|(place, _)| place);
        let tail = text.lines().rev().filter(|line| line.starts_with("ERROR")).take(3).collect::<Vec<_>>();
        match place {
            Some(place) => format!(" at res://{place}"),
            None if wants_tail && !tail.is_empty() => format!(" ({})", list_some(tail.iter().rev(), 3)),
            None => String::new(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// What the steps have reported.
#[derive(Default)]
pub struct Findings {
    pub lines: Vec<String>,
    pub checks: Vec<bool>,
    pub frames: Vec<(String, String)>,
    /// The step that is being played, from 1.
    pub step: usize,
}

pub struct Game {
    pub scene: String,
    pub line: Line,
    is_persons: bool,
    known: RefCell<Known>,
}

#[derive(Default)]
struct Known {
    process: Option<Process>,
    channel: Option<Channel<Report>>,
    is_cut_off: bool,
    last_order: u64,
    answers: HashMap<u64, Response>,
    /// Nothing before the end of its first frame.
    pulse: Option<Pulse>,
    last_pulse: Option<Instant>,
    stack: Option<Vec<String>>,
    news: News,
    findings: Findings,
    is_quitting: bool,
    ending: Option<String>,
}

impl Drop for Game {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Game {
    pub fn ours(scene: String, process: Process, line: Line) -> Self {
        let known = Known { process: Some(process), last_pulse: Some(Instant::now()), ..Known::default() };
        Self { scene, line, is_persons: false, known: known.into() }
    }

    pub fn persons(scene: String, channel: Channel<Report>) -> Self {
        let known = Known { channel: Some(channel), last_pulse: Some(Instant::now()), ..Known::default() };
        Self { scene, line: Line::Editor { is_held_open: false }, is_persons: true, known: known.into() }
    }

    pub fn is_persons(&self) -> bool {
        self.is_persons
    }

    pub fn is_halted(&self) -> bool {
        self.ending().is_none() && self.line.halt() == Halt::Yes
    }

    pub fn ending(&self) -> Option<String> {
        self.known.borrow().ending.clone()
    }

    pub fn tick(&self) -> u64 {
        self.known.borrow().pulse.as_ref().map_or(0, |pulse| pulse.tick)
    }

    pub fn is_frozen(&self) -> bool {
        self.known.borrow().pulse.as_ref().is_some_and(|pulse| pulse.is_frozen)
    }

    pub fn take_answer(&self, order: u64) -> Option<Response> {
        self.known.borrow_mut().answers.remove(&order)
    }

    pub fn step(&self) -> usize {
        self.known.borrow().findings.step
    }

    pub fn status(&self) -> String {
        let whose = if self.is_persons { "the person's game, " } else { "" };
        let state = match &self.known.borrow().pulse {
            _ if self.is_halted() => "halted in the debugger",
            None => "starting",
            Some(pulse) if pulse.is_frozen => "frozen",
            Some(_) => "running",
        };
        self.ending().unwrap_or_else(|| format!("{whose}{state} at tick {}", self.tick()))
    }

    /// What a reply about its start adds.
    pub fn remarks(&self) -> String {
        let known = self.known.borrow();
        let unsaved = known.process.as_ref().map(|process| &process.unsaved).filter(|paths| !paths.is_empty());
        unsaved.map(|paths| format!("\nPlayed as unsaved: {}", list_some(paths, 6))).unwrap_or_default()
    }

    pub fn errors(&self, allowed: &[String]) -> usize {
        self.known.borrow().news.errors(allowed)
    }

    /// What it has logged since the last time, each line after a line break.
    pub fn news(&self) -> String {
        std::mem::take(&mut self.known.borrow_mut().news).render()
    }

    pub fn take_findings(&self) -> Findings {
        std::mem::take(&mut self.known.borrow_mut().findings)
    }

    pub fn stop(&self) {
        self.end("the game was stopped".into());
    }

    fn end(&self, how: String) {
        let mut known = self.known.borrow_mut();
        if known.ending.is_none() {
            known.ending = Some(how);
            (known.process, known.channel) = (None, None);
            drop(known);
            self.line.close();
        }
    }

    /// Takes in what it has sent.
    pub fn listen(&self) {
        self.listen_for(Duration::ZERO);
    }

    fn listen_for(&self, mut patience: Duration) {
        let is_halted = self.line.halt() != Halt::No;
        let mut known = self.known.borrow_mut();
        if is_halted {
            known.last_pulse = Some(Instant::now());
        }
        let exit = known.process.as_mut().and_then(|process| process.child.try_wait().ok().flatten());
        if let (None, Some(process)) = (&known.channel, &known.process) {
            known.channel = state(|games: &mut Games| games.callers.remove(&process.name));
        }
        // The last words of a process that has ended may still be on their way.
        let linger = if exit.is_some() { Duration::from_millis(50) } else { Duration::ZERO };
        while let Some(channel) = &known.channel {
            match channel.inbox.recv_timeout(std::mem::take(&mut patience).max(linger)) {
                Ok(report) => known.take(report),
                Err(why) => {
                    known.is_cut_off = why == RecvTimeoutError::Disconnected;
                    break;
                }
            }
        }
        std::thread::sleep(patience);
        let when = known.pulse.as_ref().map_or("before its first frame".into(), |it| format!("at tick {}", it.tick));
        let how = match (&known.process, exit) {
            (None, _) if known.is_cut_off => format!("the person's game ended {when}"),
            (Some(process), Some(exit)) => match (&known.pulse, exit.code()) {
                (None, _) => {
                    format!("the game failed to start{} ({exit})", process.last_words(known.news.errors(&[]) == 0))
                }
                (_, Some(code)) if known.is_quitting => format!("the game quit {when}, with exit code {code}"),
                _ => format!(
                    "the game crashed{} ({exit}) after tick {}",
                    process.last_words(true),
                    known.pulse.as_ref().map_or(0, |it| it.tick)
                ),
            },
            _ => return,
        };
        drop(known);
        self.end(how);
    }

    pub fn send(&self, order: Order) -> u64 {
        let mut known = self.known.borrow_mut();
        known.last_order += 1;
        known.channel.as_ref().inspect(|channel| channel.outbox.send(&(known.last_order, order)));
        known.last_order
    }

    pub async fn await_start(&self) -> Result<()> {
        self.wait(|known| known.pulse.is_some()).await
    }

    /// A halted game answers too, if the order takes no ticks.
    pub async fn ask(&self, order: Order) -> Response {
        let is_halted = self.is_halted() || matches!(order, Order::Halted { .. });
        let id = self.send(order);
        let answer = || self.take_answer(id);
        if !is_halted {
            return self
                .wait(|known| known.answers.contains_key(&id))
                .await
                .and_then(|()| answer().expect("waited for"));
        }
        let mut found = None;
        let answered = tasks::until(HANG_IN_SCRIPT, || {
            // The order and this message take different ways, so one may overtake the other.
            self.line.send(wire::SERVE, &VarArray::new());
            self.listen_for(4 * GLANCE);
            found = answer();
            found.is_some() || self.ending().is_some()
        });
        tasks::aside(answered).await;
        found.unwrap_or_else(|| bail!(Timeout, "no answer came; {}", self.status()))
    }

    /// Where its scripts are, if they are running.
    pub async fn stack(&self) -> Vec<String> {
        self.known.borrow_mut().stack = None;
        self.line.send(wire::LOCATE, &VarArray::new());
        let told = tasks::until(Duration::from_secs(2), || {
            self.listen_for(GLANCE);
            self.known.borrow().stack.is_some()
        });
        tasks::aside(told).await;
        self.known.borrow_mut().stack.take().unwrap_or_default()
    }

    /// `halted at res://coin.gd:4 in _ready`
    pub async fn locate(&self) -> String {
        self.stack().await.first().map_or("halted in the debugger".into(), |place| format!("halted at {place}"))
    }

    /// Fails as soon as the game ends, halts or hangs.
    async fn wait(&self, has_come: impl Fn(&Known) -> bool) -> Result<()> {
        let silence = || self.known.borrow().last_pulse.map(|last| last.elapsed()).unwrap_or_default();
        loop {
            self.listen_for(GLANCE);
            if has_come(&self.known.borrow()) {
                return Ok(());
            }
            if let Some(how) = self.ending() {
                bail!(NotFound, "{how}");
            }
            if self.is_halted() {
                bail!(
                    BadRequest,
                    "the game is {}; debug state shows why, and debug continue goes on",
                    self.locate().await
                );
            }
            if silence() > HANG_IN_SCRIPT {
                let (stack, seconds) = (self.stack().await, silence().as_secs());
                if silence() > HANG || (silence() > HANG_IN_SCRIPT && !stack.is_empty()) {
                    let place = if stack.is_empty() {
                        "outside its scripts".into()
                    } else {
                        format!("at {}", stack[..stack.len().min(3)].join(" ← "))
                    };
                    bail!(Timeout, "the game hangs {place}: no frame has ended for {seconds} s");
                }
            }
            tasks::aside(tasks::next_frame()).await;
        }
    }
}

impl Known {
    fn take(&mut self, report: Report) {
        match report {
            Report::Log(lines) => {
                for line in lines {
                    log::push_games(line.clone());
                    self.news.add(line);
                }
            }
            Report::Pulse(pulse) => (self.pulse, self.last_pulse) = (Some(pulse), Some(Instant::now())),
            Report::Answer(id, response) => drop(self.answers.insert(id, response)),
            Report::Said(line) => self.findings.lines.push(line),
            Report::Checked(holds) => self.findings.checks.push(holds),
            Report::Playing(step) => self.findings.step = step,
            Report::Frame(caption, png) => self.findings.frames.push((caption, png)),
            Report::Located(stack) => self.stack = Some(stack),
            Report::Quitting => self.is_quitting = true,
        }
    }
}
