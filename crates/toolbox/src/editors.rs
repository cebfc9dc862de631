//! Getting a call to an editor, across editors that end, restart and hand over.

use std::io::{self, ErrorKind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use catalog::wire::{Message, Progress, RELEASE, Request, Response};
use catalog::{Code, Effect, Error, Reply, Result, bail, error};
use link::{Connection, EditorRecord};
use serde_json::Value;

use crate::launch::{Launcher, POLL, log_tail};
use crate::{Target, engine};

/// How long a call may wait for its turn, and for its answer. MCP clients give up after 60 s.
pub const PATIENCE: Duration = Duration::from_secs(45);
const TIMEOUT: Duration = Duration::from_secs(55);
const IDLE_CONNECTIONS: usize = 4;

/// Hears, about twice a second, where the job stands that a call waits for.
pub type OnProgress = Box<dyn FnMut(Progress) + Send>;

/// A call on its way to an editor.
pub struct Errand {
    request: Request,
    pub effect: Effect,
    /// When it is given up if it has not begun.
    pub deadline: Instant,
    pub on_progress: OnProgress,
}

impl Errand {
    pub fn new(client: &str, tool: String, arguments: Value, effect: Effect) -> Self {
        let request =
            Request::Call { client: client.into(), process: link::calling_process(), tool, arguments, patience_ms: 0 };
        Self { request, effect, deadline: Instant::now() + PATIENCE, on_progress: Box::new(drop) }
    }

    fn request(&mut self) -> &Request {
        if let Request::Call { patience_ms, .. } = &mut self.request {
            *patience_ms = self.deadline.saturating_duration_since(Instant::now()).as_millis() as u64;
        }
        &self.request
    }
}

struct Line {
    editor: EditorRecord,
    connection: Connection,
}

enum Outcome {
    Answered(Response),
    /// The editor did not get the call, or is leaving and did not apply it.
    NotApplied(String),
    /// The editor got the call and went away.
    Lost,
}

impl Line {
    fn open(editor: EditorRecord) -> io::Result<Self> {
        Ok(Self { connection: Connection::open(&editor, TIMEOUT)?, editor })
    }

    fn exchange(&mut self, errand: &mut Errand) -> Result<Outcome> {
        if let Err(cause) = self.connection.send(errand.request()) {
            return Ok(Outcome::NotApplied(cause.to_string()));
        }
        let received = loop {
            match self.connection.receive() {
                Ok(Message::Progress(progress)) => (errand.on_progress)(progress),
                Ok(Message::Ok(reply)) => break Ok(Ok(reply)),
                Ok(Message::Err(error)) => break Ok(Err(error)),
                Err(cause) => break Err(cause),
            }
        };
        match received {
            Ok(Err(error)) if error.code == Code::NoEditor => Ok(Outcome::NotApplied(error.message)),
            Ok(response) => Ok(Outcome::Answered(response)),
            Err(cause) if is_timeout(&cause) => bail!(
                Timeout,
                "the editor gave no answer in {} s and may still carry out the call; see inspect history before \
                 repeating an edit",
                TIMEOUT.as_secs()
            ),
            Err(_) => Ok(Outcome::Lost),
        }
    }
}

#[derive(Default)]
pub struct Editors {
    /// Only lines to an editor that takes writes, which it does until it leaves. With any other, each call
    /// looks for a better one.
    idle: Mutex<Vec<Line>>,
}

impl Editors {
    pub fn send(&self, launcher: &Launcher, mut errand: Errand) -> Result<Reply> {
        // Only once, or a read that crashes the editor would go on restarting it.
        let mut may_repeat = errand.effect == Effect::Read;
        loop {
            let why = match self.line(launcher, &errand)? {
                Err(cause) => cause.to_string(),
                Ok(mut line) => match line.exchange(&mut errand)? {
                    Outcome::Answered(response) => {
                        self.keep(line);
                        return response;
                    }
                    Outcome::NotApplied(why) => why,
                    Outcome::Lost if std::mem::take(&mut may_repeat) => "it ended".into(),
                    Outcome::Lost => return Err(lost(launcher.target, &line.editor, errand.effect)),
                },
            };
            self.idle().clear();
            if Instant::now() >= errand.deadline {
                bail!(NoEditor, "the editor takes no calls ({why}); nothing was done. Ask the person to restart it");
            }
            thread::sleep(POLL);
        }
    }

    /// Never starts an editor, and returns when the editor's process is gone.
    pub fn quit(&self, target: &Target, mut errand: Errand) -> Result<Reply> {
        let Some(editor) = target.editors().into_iter().next() else {
            return Ok(Reply::text("No editor has this project open."));
        };
        let mut line = Line::open(editor)
            .map_err(|cause| error!(NoEditor, "the editor takes no calls ({cause}); ask the person to close it"))?;
        let reply = match line.exchange(&mut errand)? {
            Outcome::Answered(response) => response?,
            Outcome::NotApplied(_) | Outcome::Lost => Reply::text("The editor has closed."),
        };
        // Its end of the socket closes with the process.
        if line.connection.receive::<Response>().is_err_and(|cause| is_timeout(&cause)) {
            bail!(Timeout, "the editor agreed to quit but is still running (process {})", line.editor.pid);
        }
        self.idle().clear();
        Ok(reply)
    }

    /// The inner error is worth another try.
    fn line(&self, launcher: &Launcher, errand: &Errand) -> Result<io::Result<Line>> {
        let kept = self.idle().pop().filter(|line| line.editor.project == launcher.target.project.root());
        if let Some(line) = kept {
            return Ok(Ok(line));
        }
        let editor = launcher.ensure(None, errand.effect, errand.deadline)?;
        if editor.release != RELEASE {
            bail!(
                NoEditor,
                "the editor has Estragon {} loaded, and this is {RELEASE}; the person can run `estragon init` in {}, \
                 and then restart the editor and this client",
                editor.release,
                editor.project.display()
            );
        }
        engine::remember(launcher.target, &editor);
        Ok(Line::open(editor))
    }

    fn keep(&self, line: Line) {
        let mut idle = self.idle();
        if line.editor.writer && idle.len() < IDLE_CONNECTIONS {
            idle.push(line);
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Line>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_timeout(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

fn lost(target: &Target, editor: &EditorRecord, effect: Effect) -> Error {
    let log = if editor.managed { log_tail(target) } else { String::new() };
    match effect {
        Effect::Read => error!(NoEditor, "the editor ended twice during this call{log}"),
        _ => error!(
            NoEditor,
            "the editor ended after it got this call, which was not sent again. Its unsaved changes are gone, and \
             files may have been written: check before repeating it{log}"
        ),
    }
}

/// Has the person confirm `operation` in their editor's window. It never starts an editor.
pub fn confirm(target: &Target, client: &str, operation: &str) -> Result<()> {
    let Some(editor) = target.editors().into_iter().find(|editor| !editor.headless) else {
        bail!(
            Declined,
            "this needs the person's confirmation each time, and there is nobody to ask; they can open the project \
             in the editor, or use `estragon chat`"
        );
    };
    let answer = tell(&editor, &Request::Confirm { client: client.into(), operation: operation.into() });
    answer.map_err(|cause| error!(Declined, "the editor could not ask the person ({cause})"))?.map(drop)
}

pub fn tell_all(target: &Target, request: &Request) {
    target.editors().iter().for_each(|editor| drop(tell(editor, request)));
}

fn tell(editor: &EditorRecord, request: &Request) -> io::Result<Response> {
    let mut connection = Connection::open(editor, TIMEOUT)?;
    connection.send(request)?;
    connection.receive()
}
