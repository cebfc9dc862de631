//! An X display of a test's own.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use super::Owned;

pub struct Display {
    name: String,
    _server: Owned,
}

impl Display {
    pub fn start() -> Self {
        let mut xvfb = Command::new("Xvfb");
        xvfb.args(["-displayfd", "1", "-screen", "0", "1280x720x24", "-nolisten", "tcp", "-noreset"]);
        let server = xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut server = Owned(server.expect("Xvfb runs; `cargo xtask test` installs it"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        Self { name: format!(":{number}"), _server: server }
    }

    /// Makes `command` open its windows here.
    pub fn show<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        // Compiling shaders is most of a software renderer's start-up, so all tests share the results.
        let shaders = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mesa");
        command.env("DISPLAY", &self.name).env("MESA_SHADER_CACHE_DIR", shaders)
    }

    #[track_caller]
    pub fn xdotool(&self, arguments: &[&str]) -> String {
        self.run(Command::new("xdotool").args(arguments))
    }

    /// For looking at a test while writing it. It needs ImageMagick.
    pub fn screenshot(&self, path: &Path) {
        self.run(Command::new("import").args(["-window", "root"]).arg(path));
    }

    #[track_caller]
    fn run(&self, command: &mut Command) -> String {
        let output = self.show(command).output().expect("the X tool is installed");
        assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().into()
    }
}
