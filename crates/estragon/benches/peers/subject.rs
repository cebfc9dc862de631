//! The two servers, each doing the same things in its own way.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::harness::{Client, Editor, Godot, Project};

pub const SCENE: &str = "\
[gd_scene format=3]

[node name=\"Main\" type=\"Node2D\"]

[node name=\"Mark\" type=\"Node2D\" parent=\".\"]
";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Estragon,
    Peer,
}

/// In the order of a report's columns.
pub const SUBJECTS: [Subject; 2] = [Subject::Estragon, Subject::Peer];

impl Subject {
    /// A project that has this subject's addon, and the command that starts its server.
    pub fn install(self) -> (Project, impl Fn(&Project) -> Command) {
        let files = [("main.tscn", SCENE)];
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let peer = move |project: &Project| {
            let dir = PathBuf::from(std::env::var_os("ESTRAGON_BENCH_PEER").expect("run `cargo xtask bench`"));
            let mut node = project.command("node");
            node.arg(dir.join("node_modules/@satelliteoflove/godot-mcp/dist/cli.js"));
            node.env("GODOT_HOST", "127.0.0.1").env("GODOT_PORT", port.to_string()).env("GODOT_MCP_USAGE_LOG", "0");
            node.stderr(std::process::Stdio::null());
            node
        };
        let project = if self == Self::Peer { Project::without_estragon(&files) } else { Project::new(&files) };
        if self == Self::Peer {
            assert!(peer(&project).arg("--install-addon").arg(project.root()).output().unwrap().status.success());
            project.enable_plugin("res://addons/godot_mcp/plugin.cfg");
            let settings = project.read("project.godot");
            project.write(
                "project.godot",
                format!("{settings}\n[godot_mcp]\nport_override_enabled=true\nport_override={port}\n"),
            );
            project.allow_log_error("");
        }
        (
            project,
            move |project: &Project| if self == Self::Peer { peer(project) } else { project.mcp(&["--no-launch"]) },
        )
    }

    /// Returns when the editor answers through the server.
    pub fn open(self, start: fn(&Project) -> Godot) -> Editor {
        let (project, server) = self.install();
        let godot = start(&project);
        let editor = Editor { client: Client::connect(server(&project)), godot, project };
        editor.wait_until("the server reaches the editor", || self.try_read(&editor).is_ok());
        editor
    }

    /// The editor's state: the cheapest call that reaches the editor in both.
    pub fn read(self, editor: &Editor) {
        assert!(self.try_read(editor).unwrap().contains("main.tscn"));
    }

    fn try_read(self, editor: &Editor) -> Result<String, String> {
        match self {
            Self::Estragon => editor.try_call("inspect", json!({"action": "status"})),
            Self::Peer => editor.try_call("godot_editor_read", json!({"action": "get_state"})),
        }
    }

    /// Moves the node `Mark`.
    pub fn set(self, editor: &Editor, x: usize) {
        let props = json!({"position": {"x": x, "y": 2}});
        match self {
            Self::Estragon => editor.edit(json!({"op": "set", "node": "Mark", "props": props})),
            Self::Peer => editor.call(
                "godot_node_edit",
                json!({"action": "update", "node_path": "/root/Main/Mark", "properties": props}),
            ),
        };
    }

    /// Adds positioned nodes. The peer has no call for that: its way is to write the scene and reload it.
    pub fn add_nodes(self, editor: &Editor, amount: usize) {
        let places = (0..amount).map(|n| (n, n % 40 * 16, n / 40 * 16));
        match self {
            Self::Estragon => {
                let add = |(n, x, y)| json!({"op": "add", "name": format!("N{n}"), "type": "Node2D", "props": {"position": [x, y]}});
                editor.edit(places.map(add).collect())
            }
            Self::Peer => {
                let node = |(n, x, y)| {
                    format!("\n[node name=\"N{n}\" type=\"Node2D\" parent=\".\"]\nposition = Vector2({x}, {y})\n")
                };
                editor.write("main.tscn", SCENE.to_owned() + &places.map(node).collect::<String>());
                editor.call("godot_scene", json!({"action": "reload", "scene_path": "res://main.tscn"}))
            }
        };
    }

    /// Takes back [`Self::add_nodes`].
    pub fn remove_nodes(self, editor: &Editor) {
        match self {
            Self::Estragon => drop(editor.call("editor", json!({"action": "undo"}))),
            Self::Peer => self.add_nodes(editor, 0),
        }
    }
}

/// An editor whose window is behind another, as it is while the person types to an AI.
pub fn unfocused(project: &Project) -> Godot {
    let godot = Godot::windowed(project);
    godot.unfocus();
    godot
}
