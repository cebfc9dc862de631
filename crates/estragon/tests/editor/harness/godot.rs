//! An editor that the person started.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use serde_json::Value;

use super::project::{free_ports, godot};
use super::{Display, Owned, PATIENCE, Project};

const PRELUDE: &str = "\
@tool
extends RefCounted
var plugin: EditorPlugin
var root: Node:
    get: return EditorInterface.get_edited_scene_root()
func frames(count: int = 1) -> void:
    for frame in count:
        await plugin.get_tree().process_frame
func act():
";

/// It is killed when it is dropped.
pub struct Godot {
    process: Mutex<Owned>,
    person: Mutex<Option<TcpStream>>,
    root: PathBuf,
    log: PathBuf,
    display: Option<Display>,
}

impl Godot {
    pub fn headless(project: &Project) -> Self {
        Self::headless_as(project, project.root())
    }

    /// The user who owns `project` opens another one.
    pub fn headless_as(project: &Project, root: &Path) -> Self {
        Self::start(project, root, None)
    }

    pub fn windowed(project: &Project) -> Self {
        Self::start(project, project.root(), Some(Display::start()))
    }

    /// Returns when the editor has scanned the project and opened its scenes.
    fn start(project: &Project, root: &Path, display: Option<Display>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port().to_string();
        let log = project.scratch("logs").join(&port);
        let output = File::create(&log).unwrap();
        let mut command = project.command(godot());
        command.arg("--editor").arg("--path").arg(root).args(free_ports()).env("PERSON_PORT", port);
        match &display {
            Some(display) => {
                display.show(command.args(["--rendering-method", "gl_compatibility", "--audio-driver", "Dummy"]))
            }
            None => command.arg("--headless"),
        };
        let child = command.stdin(Stdio::null()).stdout(output.try_clone().unwrap()).stderr(output).spawn();
        let process = Mutex::new(Owned(child.expect("$GODOT runs")));
        let godot = Self { process, person: Mutex::default(), root: root.into(), log, display };

        listener.set_nonblocking(true).unwrap();
        godot.wait_until("the editor is up", || {
            let Ok((stream, _)) = listener.accept() else { return false };
            stream.set_nonblocking(false).unwrap();
            stream.set_read_timeout(Some(PATIENCE)).unwrap();
            *godot.person.lock().unwrap() = Some(stream);
            true
        });
        godot
    }

    /// Runs the body of a GDScript function in the editor, and returns its result as JSON. It may `await`, and
    /// use `root` (of the open scene), `plugin` (an `EditorPlugin`) and `await frames(n)`.
    #[track_caller]
    pub fn person(&self, body: &str) -> Value {
        let logged = self.log().len();
        let source = format!("{PRELUDE}{}", indent(body));
        let exchange = |stream: &mut TcpStream| -> std::io::Result<Value> {
            stream.write_all(&[&(source.len() as u32).to_le_bytes(), source.as_bytes()].concat())?;
            let mut length = [0; 4];
            stream.read_exact(&mut length)?;
            Ok(serde_json::from_reader(stream.take(u32::from_le_bytes(length).into()))?)
        };
        let result = exchange(self.person.lock().unwrap().as_mut().unwrap()).expect("the person's script answers");
        let log = self.log();
        let news: Vec<_> = log[log.floor_char_boundary(logged)..].lines().collect();
        // A script with no file is named gdscript://… where its errors are placed.
        let failed = news.windows(2).any(|pair| pair[0].contains("SCRIPT ERROR") && pair[1].contains("gdscript://"));
        assert!(!failed, "the person's script failed:\n{}\n{source}", news.join("\n"));
        result
    }

    /// Blocks the editor's main thread for good, as a long import or an endless loop in a tool script would.
    pub fn freeze(&self) {
        self.person(
            "var freeze := func():
                FileAccess.open('res://.godot/frozen', FileAccess.WRITE)
                OS.delay_msec(3_600_000)
            plugin.set_meta('keep', self)
            freeze.call_deferred()",
        );
        self.wait_until("the editor is frozen", || self.root.join(".godot/frozen").exists());
    }

    /// Runs `xdotool` with the editor's window focused.
    #[track_caller]
    pub fn xdotool(&self, arguments: &[&str]) -> String {
        let window = self.person("return DisplayServer.window_get_native_handle(DisplayServer.WINDOW_HANDLE)");
        // Godot takes a new window to be focused, though with no window manager it is not.
        if self.display().xdotool(&["getwindowfocus", "-f"]).parse().ok() != window.as_u64() {
            self.display().xdotool(&["windowfocus", "--sync", &window.to_string()]);
            self.wait_until("the window has the focus", || {
                self.person("await frames()\nreturn DisplayServer.window_is_focused()") == true
            });
        }
        self.display().xdotool(arguments)
    }

    /// Takes the focus from the editor's window, and waits until the editor has slowed down.
    pub fn unfocus(&self) {
        // With no window manager, the window under the pointer would keep the focus.
        self.xdotool(&["mousemove", "1279", "719"]);
        let desktop = self.display().xdotool(&["search", "--maxdepth", "0", "--name", ""]);
        self.display().xdotool(&["windowfocus", &desktop]);
        self.wait_until("the editor slows down", || {
            self.person("return OS.low_processor_usage_mode_sleep_usec") == 100_000
        });
    }

    pub fn display(&self) -> &Display {
        self.display.as_ref().expect("a windowed editor")
    }

    pub fn pid(&self) -> u32 {
        self.process.lock().unwrap().0.id()
    }

    pub fn is_running(&self) -> bool {
        self.process.lock().unwrap().0.try_wait().unwrap().is_none()
    }

    /// Fails at once if the editor ends.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        let mut held = false;
        super::wait_until(what, || {
            held = holds();
            held || !self.is_running()
        });
        assert!(held, "the editor ended before {what}");
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }
}

/// Indents a function body by one level, however the Rust string that held it was indented.
fn indent(body: &str) -> String {
    let depth = |line: &String| line.len() - line.trim_start().len();
    let spaced = |line: &str| {
        let code = line.trim_start();
        line[..line.len() - code.len()].replace('\t', "    ") + code
    };
    let lines: Vec<_> = body.lines().filter(|line| !line.trim().is_empty()).map(spaced).collect();
    // A first line that follows the opening quote has lost the margin that the others have.
    let margin = match lines.as_slice() {
        [first, second, ..] if depth(first) == 0 => {
            let opens_block = first.ends_with([':', '[', '{', '(']);
            depth(second).saturating_sub(if opens_block { 4 } else { 0 })
        }
        _ => lines.first().map_or(0, depth),
    };
    lines.iter().map(|line| format!("    {}\n", &line[margin.min(depth(line))..])).collect()
}
