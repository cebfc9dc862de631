//! The agent's process, with a thread for each pipe so that it can never hold up the editor.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

const LONGEST_LINE: u64 = 64 << 20;
const KEPT_COMPLAINTS: usize = 6;
/// An agent whose input has closed gets this long to store its conversation.
const GRACE: Duration = Duration::from_secs(3);

pub struct Process {
    child: Option<Child>,
    input: Sender<Value>,
    output: Receiver<Value>,
    complaints: Arc<Mutex<Vec<String>>>,
}

/// The last lines of its error output.
pub struct Ended(pub String);

fn lines(pipe: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut pipe = BufReader::new(pipe);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        let length = pipe.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).ok()?;
        (length > 0).then_some(line)
    })
}

impl Process {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let (far_end, mut stdin) = io::pipe()?;
        let mut child = command.stdin(far_end.try_clone()?).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (stdout, stderr) = child.stdout.take().zip(child.stderr.take()).expect("they are piped");
        let ((input, unwritten), (read, output)) = (mpsc::channel::<Value>(), mpsc::channel());
        thread::spawn(move || {
            // Godot does not ignore SIGPIPE, so a write to a pipe with no reader would end the editor.
            let _reader = far_end;
            unwritten.iter().try_for_each(|line| stdin.write_all(format!("{line}\n").as_bytes()))
        });

        let complaints = Arc::<Mutex<Vec<String>>>::default();
        let kept = Arc::clone(&complaints);
        let complaining = thread::spawn(move || {
            for line in lines(stderr) {
                let Ok(mut kept) = kept.lock() else { return };
                kept.push(String::from_utf8_lossy(&line).trim_end().chars().take(300).collect());
                if kept.len() > KEPT_COMPLAINTS {
                    kept.remove(0);
                }
            }
        });
        thread::spawn(move || {
            // Some agents print other things between their messages.
            let _ =
                lines(stdout).filter_map(|line| serde_json::from_slice(&line).ok()).try_for_each(|it| read.send(it));
            wait(Duration::from_millis(300), || complaining.is_finished());
        });
        Ok(Self { child: Some(child), input, output, complaints })
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let _ = self.input.send(message);
    }

    pub fn receive(&self) -> Result<Option<Value>, Ended> {
        match self.output.try_recv() {
            Ok(message) => Ok(Some(message)),
            Err(TryRecvError::Empty) => Ok(None),
            Err(TryRecvError::Disconnected) => {
                Err(Ended(self.complaints.lock().map(|kept| kept.join("\n")).unwrap_or_default()))
            }
        }
    }
}

fn wait(patience: Duration, mut is_over: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_over() && began.elapsed() < patience {
        thread::sleep(Duration::from_millis(10));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        thread::spawn(move || {
            wait(GRACE, || !matches!(child.try_wait(), Ok(None)));
            let _ = (child.kill(), child.wait());
        });
    }
}
