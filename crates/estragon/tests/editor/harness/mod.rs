//! Real editors in throwaway projects.
//!
//! An [`Editor`] is what most tests need: a [`Project`], a [`Godot`] that has it open, and a [`Client`] that is
//! connected through `estragon mcp`. Tests of the life cycle put those together themselves.

#![allow(dead_code, unused_imports, reason = "the tests and the benchmarks each use a part")]

mod acp;
pub mod chat;
mod client;
mod display;
mod godot;
pub mod http;
pub mod model;
mod profile;
mod project;

use std::ops::Deref;
use std::path::Path;
use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::Value;

pub use acp::Acp;
pub use client::Client;
pub use display::Display;
pub use godot::Godot;
pub use project::{Project, godot, program};

/// How long anything may take before its test fails. Generous, since tests share the cores.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A project whose main scene is an empty `Node2D` named `Main`.
pub const EMPTY_SCENE: &[(&str, &str)] =
    &[("main.tscn", "[gd_scene format=3]\n\n[node name=\"Main\" type=\"Node2D\"]\n")];

/// It has the methods of its [`Project`] too. The main scene, `main.tscn` by default, is open.
pub struct Editor {
    pub client: Client,
    pub godot: Godot,
    pub project: Project,
}

impl Editor {
    pub fn headless(files: &[(&str, &str)]) -> Self {
        Self::open(Project::new(files), Godot::headless)
    }

    /// In a window, on a display of its own.
    pub fn windowed(files: &[(&str, &str)]) -> Self {
        Self::open(Project::new(files), Godot::windowed)
    }

    /// For a project that needs more than text files: `Editor::open(project, Godot::headless)`.
    pub fn open(project: Project, start: fn(&Project) -> Godot) -> Self {
        let godot = start(&project);
        godot.wait_until("the editor takes calls", || project.editors().iter().any(|editor| editor.writer));
        Self { client: project.client(&["--no-launch"]), godot, project }
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> String {
        self.client.call(tool, arguments)
    }

    #[track_caller]
    pub fn fails(&self, tool: &str, arguments: Value) -> String {
        self.client.fails(tool, arguments)
    }

    pub fn try_call(&self, tool: &str, arguments: Value) -> Result<String, String> {
        self.client.try_call(tool, arguments)
    }

    #[track_caller]
    pub fn edit(&self, ops: Value) -> String {
        self.client.edit(ops)
    }

    #[track_caller]
    pub fn capture(&self, arguments: Value) -> (String, image::RgbImage) {
        self.client.capture(arguments)
    }

    /// See [`Godot::person`].
    #[track_caller]
    pub fn person(&self, body: &str) -> Value {
        self.godot.person(body)
    }

    #[track_caller]
    pub fn xdotool(&self, arguments: &[&str]) -> String {
        self.godot.xdotool(arguments)
    }

    pub fn screenshot(&self, path: impl AsRef<Path>) {
        self.godot.display().screenshot(path.as_ref());
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl FnMut() -> bool) {
        self.godot.wait_until(what, holds);
    }

    pub fn log(&self) -> String {
        self.godot.log()
    }
}

impl Deref for Editor {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// A child process that does not outlive its test.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
