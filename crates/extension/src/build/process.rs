//! A process that a job runs, and that does not outlive it.

use std::io::{Read, Seek};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use catalog::{Error, Result};
use godot::classes::Os;
use godot::prelude::*;
use project::reports;

use crate::jobs::Job;
use crate::serve::tasks;
use crate::session::session;

pub struct Outcome {
    pub is_success: bool,
    /// Both of its streams.
    pub output: String,
}

impl Outcome {
    /// For when nothing better explains a failure.
    pub fn last_lines(&self) -> String {
        let lines: Vec<_> = self.output.lines().filter(|line| !line.trim().is_empty()).collect();
        lines[lines.len().saturating_sub(12)..].join("\n")
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// This editor's executable, headless, for this project.
pub fn godot() -> Command {
    let mut command = Command::new(Os::singleton().get_executable_path().to_string());
    command.arg("--headless").arg("--path").arg(session().project.root());
    command
}

/// Runs `command` in the project's folder, with its newest line as the job's progress.
pub async fn run(job: &Job, mut command: Command) -> Result<Outcome> {
    /// Of a runaway's output, the end is kept.
    const KEPT_BYTES: usize = 8 << 20;
    let name = command.get_program().to_string_lossy().into_owned();
    let running = async {
        let log = tempfile::NamedTempFile::new()?;
        command.current_dir(session().project.root()).stdin(Stdio::null());
        command.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
        #[cfg(windows)]
        {
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        let (mut child, mut reader, mut bytes) = (Running(command.spawn()?), log.reopen()?, Vec::new());
        loop {
            let mut status = Ok(None);
            let has_ended = || {
                status = child.0.try_wait();
                !matches!(status, Ok(None))
            };
            tasks::rest_until(Duration::from_millis(200), has_ended).await;
            let position = reader.stream_position()?;
            reader.read_to_end(&mut bytes)?;
            bytes.drain(..bytes.len().saturating_sub(KEPT_BYTES));
            if let Some(status) = status? {
                return Ok(Outcome {
                    is_success: status.success(),
                    output: reports::plain(&String::from_utf8_lossy(&bytes)),
                });
            }
            if reader.stream_position()? > position {
                report(job, &reports::plain(&String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(500)..])));
            }
        }
    };
    running.await.map_err(|cause: std::io::Error| Error::io(format!("running {name}"), &cause))
}

/// Godot's steps read `[  45% ] savepack | Storing File: …`.
fn report(job: &Job, output: &str) {
    let Some(line) = output.lines().map(str::trim).rfind(|line| !line.is_empty()) else { return };
    let step = line.strip_prefix('[').and_then(|rest| rest.split_once("% ] "));
    let fraction = step.and_then(|(percent, _)| percent.trim().parse::<f64>().ok()).map(|percent| percent / 100.0);
    job.report(catalog::value::shorten(step.map_or(line, |(_, doing)| doing).to_owned(), 120), fraction);
}
