//! The messages between the editor and a game.

use std::collections::BTreeMap;
use std::path::PathBuf;

use catalog::playtest::Step;
use catalog::tools::game::{Call, Capture, Eval, Get, Menu, Pick, Set, Tree};
use catalog::wire::Response;
use serde::{Deserialize, Serialize};

use crate::engine::log::Line;

/// The editor's address, which every process that it starts inherits.
pub const ADDRESS_VARIABLE: &str = "ESTRAGON_GAME_LINK";
/// A [`Setup`] as JSON, for a game that Estragon starts.
pub const SETUP_VARIABLE: &str = "ESTRAGON_GAME_SETUP";
/// The debugger's messages reach a game whose main loop stands still. This one makes it take its orders,
pub const SERVE: &str = "estragon:serve";
/// this one makes it halt at the next line,
pub const PAUSE: &str = "estragon:pause";
/// and this one makes it say where it is.
pub const LOCATE: &str = "estragon:locate";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Setup {
    /// What it calls in as. The person's game has no name.
    pub name: String,
    /// A pack of files that take the place of those on disk.
    pub overlay: Option<PathBuf>,
    pub seed: Option<i64>,
    pub is_frozen: bool,
    /// Each frame is one tick, however long it takes.
    pub has_fixed_step: bool,
    pub is_playtest: bool,
    pub size: Option<[i32; 2]>,
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Godot's debugger says the same, but by a way that the next order could overtake.
    Breakpoint {
        path: String,
        line: i32,
        on: bool,
    },
    Tree(Tree, usize),
    Get(Get),
    Set(Set),
    Call(Call),
    Eval(Eval),
    Capture(Capture),
    Pick(Pick),
    Menu(Menu),
    /// Answers with an error if a step could not be played. `freeze` says how the game goes on afterwards.
    Play {
        steps: Vec<Step>,
        freeze: Option<bool>,
    },
    /// Where the editor's camera is.
    Look(Viewpoint),
    Change(Changes),
    /// `owner` is the instance id of that call's `self`.
    Halted {
        frame: usize,
        owner: Option<i64>,
        question: Question,
    },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Viewpoint {
    Flat { centre: [f32; 2], zoom: f32 },
    Spatial { origin: [f32; 3], rotation: [f32; 3], fov: f32, size: Option<f32>, near: f32, far: f32 },
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Log(Vec<Line>),
    /// The main loop has turned since the last one.
    Pulse(Pulse),
    Answer(u64, Response),
    /// What a step found.
    Said(String),
    /// The outcome of an `expect` or an `until`.
    Checked(bool),
    /// The step that is being played, from 1.
    Playing(usize),
    /// A picture for the contact sheet: its caption, and a PNG as base64.
    Frame(String, String),
    /// The scripts' stack, innermost first.
    Located(Vec<String>),
    /// It is ending in good order.
    Quitting,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Pulse {
    /// Physics ticks since the first frame.
    pub tick: u64,
    pub is_frozen: bool,
}

/// What `pick` found in front: for it and each instance that it is part of, a scene and the node's path there.
pub type Origins = Vec<(String, String)>;

/// What the live link sends.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    /// Those that changed on disk, and a pack of them for a game that does not see the disk's.
    pub files: Vec<String>,
    pub pack: Option<PathBuf>,
    /// Each with a file that holds it as the editor does.
    pub resources: Vec<(String, PathBuf)>,
    pub scenes: Vec<SceneChange>,
    /// Each with its value in Godot's binary form, as base64.
    pub settings: Vec<(String, String)>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct SceneChange {
    pub path: String,
    /// Files that hold its two versions.
    pub old: PathBuf,
    pub new: PathBuf,
    /// The old and the new path of each node that both have.
    pub kept: Vec<(String, String)>,
}

/// About one call of a halted script.
#[derive(Serialize, Deserialize)]
pub enum Question {
    State,
    Value(String),
    /// Whether the breakpoint there, if it is among these, is meant for this time.
    Applies(BTreeMap<String, Condition>),
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub test: Option<String>,
    pub node: Option<String>,
}
