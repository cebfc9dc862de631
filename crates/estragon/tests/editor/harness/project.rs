//! A throwaway project, and the throwaway user who owns it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use link::{EditorRecord, Home, Settings};
use tempfile::TempDir;

use super::{Client, profile, wait_until};

/// When it is dropped, it ends the editors that Estragon started for it, and fails the test if the log of any
/// editor has an error that was not allowed.
pub struct Project {
    root: PathBuf,
    scratch: TempDir,
    allowed: Mutex<Vec<String>>,
}

impl Project {
    /// `files`, a `project.godot` unless that is among them, and `estragon init`. Scenes get no AI-edited mark, so
    /// that a test finds in them only what its ops put there.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self::without_estragon(files);
        project.estragon(&["init"]).expect("estragon init");
        project.set_settings(Settings { mark_scenes: false, ..Settings::default() });
        project
    }

    pub fn without_estragon(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        profile::copy_to(&project.scratch("user"));
        project.fill(files);
        project
    }

    pub(super) fn empty() -> Self {
        let scratch = tempfile::Builder::new().prefix("estragon-test-").tempdir().unwrap();
        let root = dunce::canonicalize(&scratch).unwrap().join("my game");
        for dir in [&root, &scratch.path().join("logs"), &scratch.path().join("tmp")] {
            fs::create_dir(dir).unwrap();
        }
        Self { root, scratch, allowed: Mutex::default() }
    }

    pub(super) fn fill(&self, files: &[(&str, &str)]) {
        let has_main = files.iter().any(|(name, _)| *name == "main.tscn");
        let main_scene = if has_main { "run/main_scene=\"res://main.tscn\"\n" } else { "" };
        self.write(
            "project.godot",
            format!(
                "config_version=5\n\n[application]\n\nconfig/name=\"Fixture\"\n{main_scene}\n\
                 [rendering]\n\nrenderer/rendering_method=\"gl_compatibility\"\n"
            ),
        );
        files.iter().for_each(|(name, text)| self.write(name, text));

        self.write("addons/person/person.gd", include_str!("person.gd"));
        let about = "name=\"Person\"\ndescription=\"\"\nauthor=\"\"\nversion=\"\"\nscript=\"person.gd\"";
        self.write("addons/person/plugin.cfg", format!("[plugin]\n{about}\n"));
        self.enable_plugin("res://addons/person/plugin.cfg");
    }

    pub fn enable_plugin(&self, plugin: &str) {
        let (settings, enabled) = (self.read("project.godot"), "enabled=PackedStringArray(");
        let settings = match settings.split_once(enabled) {
            Some((before, others)) => format!("{before}{enabled}\"{plugin}\", {others}"),
            None => format!("{settings}\n[editor_plugins]\n\n{enabled}\"{plugin}\")\n"),
        };
        self.write("project.godot", settings);
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name.trim_start_matches("res://"))
    }

    /// A place outside the project that is removed with it.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).expect(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Every file but those in `.godot` and `addons`, by its path from the project's folder.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.root, &[".godot", "addons"])
    }

    pub fn home(&self) -> Home {
        Home::at(self.scratch("estragon")).unwrap()
    }

    /// For an editor that starts afterwards.
    pub fn set_settings(&self, settings: Settings) {
        self.home().project(&self.root).set_settings(&settings).unwrap();
    }

    /// The editors that take calls.
    pub fn editors(&self) -> Vec<EditorRecord> {
        self.home().editors()
    }

    /// `program` as this user would run it in the project's folder, with no display.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| ["PATH", "SystemRoot"].iter().any(|kept| name == kept)));
        for name in ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"] {
            command.env(name, self.scratch("user"));
        }
        for name in ["TMPDIR", "TEMP"] {
            command.env(name, self.scratch("tmp"));
        }
        command.env("ESTRAGON_HOME", self.home().dir()).env("GODOT", godot()).env("LANG", "C.UTF-8");
        command
    }

    /// Runs the program to its end: its output, or its error output if it fails.
    pub fn estragon(&self, arguments: &[&str]) -> Result<String, String> {
        let output = self.command(program()).args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    /// `estragon mcp` with `flags`. An editor that it starts keeps off the usual ports.
    pub fn mcp(&self, flags: &[&str]) -> Command {
        let mut command = self.command(program());
        command.arg("mcp").args(flags);
        command.args((!flags.contains(&"--")).then_some("--")).args(free_ports());
        command
    }

    pub fn client(&self, flags: &[&str]) -> Client {
        Client::connect(self.mcp(flags))
    }

    /// Errors that hold this text do not fail the test.
    pub fn allow_log_error(&self, text: &str) {
        self.allowed.lock().unwrap().push(text.into());
    }

    /// Ends an editor that Estragon started, as a crash would.
    pub fn kill(&self, editor: &EditorRecord) {
        let (program, force): (_, &[_]) =
            if cfg!(windows) { ("taskkill", &["/F", "/PID"]) } else { ("sh", &["-c", "kill -9 $0"]) };
        Command::new(program).args(force).arg(editor.pid.to_string()).output().unwrap();
        wait_until("the editor is gone", || self.editors().iter().all(|running| running.pid != editor.pid));
    }

    /// The output of all its editors.
    pub fn logs(&self) -> String {
        let own = fs::read_dir(self.scratch("logs")).unwrap().map(|entry| entry.unwrap().path());
        let logs = own.chain([self.home().project(&self.root).editor_log()]).filter_map(|path| fs::read(path).ok());
        logs.map(|log| String::from_utf8_lossy(&log).into_owned()).collect()
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        self.editors().iter().for_each(|editor| self.kill(editor));
        let logs = self.logs();
        if std::thread::panicking() {
            return eprintln!("The editor's log:\n{logs}");
        }
        let allowed = self.allowed.lock().unwrap();
        let is_fault =
            |line: &&str| ["ERROR:", "panicked", "[panic", "handle_crash"].iter().any(|sign| line.contains(sign));
        let faults: Vec<_> =
            logs.lines().filter(is_fault).filter(|line| !allowed.iter().any(|text| line.contains(text))).collect();
        assert!(faults.is_empty(), "the editor logged errors:\n{}\n\nThe whole log:\n{logs}", faults.join("\n"));
    }
}

pub(super) fn files_under(dir: &Path, skipped: &[&str]) -> BTreeMap<String, Vec<u8>> {
    let is_wanted =
        |entry: &walkdir::DirEntry| entry.depth() != 1 || !skipped.iter().any(|name| entry.file_name() == *name);
    let entries = walkdir::WalkDir::new(dir).into_iter().filter_entry(is_wanted).flatten();
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(dir).ok()?.to_str()?.replace('\\', "/");
        Some((name, fs::read(entry.path()).ok()?))
    };
    entries.filter(|entry| entry.file_type().is_file()).filter_map(read).collect()
}

/// The install test names a program of its own.
pub fn program() -> OsString {
    std::env::var_os("ESTRAGON_TEST_PROGRAM").unwrap_or_else(|| env!("CARGO_BIN_EXE_estragon").into())
}

pub fn godot() -> OsString {
    std::env::var_os("GODOT").expect("$GODOT names Godot 4.5 or later; `cargo xtask test` sets it")
}

/// Godot's arguments for a language server, a debug adapter and a debugger that meet no other editor's.
pub(super) fn free_ports() -> Vec<String> {
    let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [lsp, dap, debug] = listeners.map(|listener| listener.local_addr().unwrap().port());
    let arguments = format!("--lsp-port {lsp} --dap-port {dap} --debug-server tcp://127.0.0.1:{debug}");
    arguments.split(' ').map(str::to_owned).collect()
}
