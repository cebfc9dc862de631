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

    /// Sends `window` what a window manager sends for its close button, which xdotool cannot.
    pub fn press_close_button(&self, window: u32) {
        #[cfg(unix)]
        {
            use std::io::{Read, Write};
            let socket = format!("/tmp/.X11-unix/X{}", &self.name[1..]);
            let mut server = std::os::unix::net::UnixStream::connect(socket).unwrap();
            let mut exchange = |request: &[u8], reply_bytes: usize| {
                let mut reply = vec![0; reply_bytes];
                server.write_all(request).and_then(|()| server.read_exact(&mut reply)).unwrap();
                reply
            };
            let greeting = exchange(b"l\0\x0b\0\0\0\0\0\0\0\0\0", 8);
            exchange(&[], 4 * usize::from(u16::from_le_bytes([greeting[6], greeting[7]])));
            // InternAtom, only if it exists, as Godot asks. Both names are a whole number of words long.
            let [protocols, delete] = ["WM_PROTOCOLS", "WM_DELETE_WINDOW"].map(|name| {
                let head = [16, 1, 2 + name.len() as u8 / 4, 0, name.len() as u8, 0, 0, 0];
                exchange(&[&head, name.as_bytes()].concat(), 32)[8..12].to_vec()
            });
            // SendEvent with a ClientMessage, and then GetInputFocus, for a reply to wait for.
            let window = window.to_le_bytes();
            let event = [&[33, 32, 0, 0], &window[..], &protocols, &delete, &[0; 16]].concat();
            exchange(&[&[25, 0, 11, 0], &window[..], &[0; 4], &event, &[43, 0, 1, 0]].concat(), 32);
        }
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
