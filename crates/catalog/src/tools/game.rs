//! The `game` tool.

use serde::Serialize;
use serde_json::Value;

use crate::Props;

entries! {
    enum Game by "action" {
        "playtest" => Playtest, Run, everyday, r#"{"steps": [{"click": "HUD/Start"}, {"watch": "$Coin.collected"}, {"input": "move_right", "until": "score > 0"}, {"wait": 30}, {"expect": "$HUD/Score.text == \"1\""}, {"capture": true}]}"#;
        "run" => Run, Run, everyday, r#"{"scene": "res://level.tscn", "frozen": true}"#;
        "stop" => Stop, Run, everyday, "{}";
        "step" => Step, Run, everyday, r#"{"until": "$Player.is_on_floor()", "ticks": 120}"#;
        "input" => Input, Run, everyday, r#"{"input": ["move_right", "Shift"], "ticks": 30}"#;
        "eval" => Eval, Run, everyday, r#"{"expr": "[score, $Player.position]"}"#;
        "tree" => Tree, Read, rare, r#"{"node": "Level", "depth": 2}"#;
        "get" => Get, Read, rare, r#"{"node": "Player", "props": ["velocity"]}"#;
        "set" => Set, Run, rare, r#"{"node": "Player", "props": {"position:x": 100, "lives": 1}}"#;
        "call" => Call, Run, rare, r#"{"node": "Player", "method": "start", "args": [[240, 450]]}"#;
        "capture" => Capture, Read, rare, "{}";
        "pick" => Pick, Read, rare, r#"{"point": [240, 450]}"#;
        "menu" => Menu, Run, rare, r#"{"set": {"time_scale": 0.25}, "run": "Player:respawn"}"#;
        "options" => Options, Run, rare, r#"{"set": {"max_fps": 30, "user_data": "empty"}}"#;
    }
}

arguments! {
    /// Start afresh, play the steps, report the verdict, values, errors and a picture, and stop. Steps:
    /// {"input":"jump","ticks":30} holds an action or key, {"click":"HUD/Start"}, {"wait":30} ticks (60/s),
    /// {"until":"score>0"} (also with input), {"set":"Player","props":{}}, {"eval":"reset()"},
    /// {"watch":"$Coin.taken"} a signal or value, {"expect":"$Player.position.x>99"}, {"capture":true}.
    ///
    /// The seed and the time step are fixed, so two runs agree. It passes if every `expect` and `until` holds and
    /// the game logs no error. A step may join several keys, and takes all that `input` takes. `wait` also takes
    /// `"2s"`; `until` gives up after `ticks` (default 600); `capture` takes a caption. Expressions are those of
    /// `eval`. It runs beside any other game, and breakpoints do not stop it.
    struct Playtest {
        /// The scene's path, or `current`. Default: the main scene, else the open one.
        scene: Option<String>,
        /// What to do, in order.
        #[serde(default)]
        steps: Vec<Props>,
        /// Instead of `steps`: a `*.playtest.json` file that holds these arguments, or a folder of such files.
        #[schemars(extend("rare" = true))]
        path: Option<String>,
        /// Default: without a window unless a step captures and there is a display.
        #[schemars(extend("rare" = true))]
        headless: Option<bool>,
        /// For the random numbers. Default: 1.
        #[schemars(extend("rare" = true))]
        seed: Option<i64>,
        /// What `OS.get_cmdline_user_args()` returns.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        args: Vec<String>,
        /// Errors that hold one of these texts are reported, but do not fail it.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        allow_errors: Vec<String>,
        /// What `user://` starts as. Default: as `options` has it.
        #[schemars(extend("rare" = true))]
        user_data: Option<UserData>,
    }

    /// Start it for the other actions.
    ///
    /// Unsaved work is played as it stands, and nothing is saved. It replaces your last run.
    struct Run {
        /// The scene's path, or `current`. Default: the main scene, else the open one.
        scene: Option<String>,
        /// Without a window. Default: as `options` has it, else as the editor is.
        #[schemars(extend("rare" = true))]
        headless: Option<bool>,
        /// Stand still after the first frame until `step` or `input`, with a fixed seed and time step.
        #[serde(default)]
        frozen: bool,
        /// Fixes the random numbers. Default: 1 when frozen.
        #[schemars(extend("rare" = true))]
        seed: Option<i64>,
        /// What `OS.get_cmdline_user_args()` returns.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        args: Vec<String>,
    }

    /// End it.
    struct Stop {}

    /// Advance, then freeze.
    struct Step {
        /// Physics ticks to run; with `until`, the most. Default: 1, or 600 with `until`.
        ticks: Option<u64>,
        /// Stop as soon as this expression holds.
        until: Option<String>,
        /// `false` lets the game run on afterwards.
        #[schemars(extend("rare" = true))]
        frozen: Option<bool>,
    }

    /// As a step.
    ///
    /// It presses, waits `ticks`, releases, and runs one more tick for the release to arrive.
    #[derive(Serialize)]
    struct Input {
        /// An input action, a key (`Space`, `Ctrl+S`), `mouse:left`, `joy:a` or `joy:left_x-`; or a list of them.
        #[schemars(with = "Option<String>")]
        input: Option<Value>,
        /// A node, which is clicked in its middle, or `[x, y]` in the viewport.
        #[schemars(with = "Option<String>")]
        click: Option<Value>,
        /// How long to hold. Default: 1.
        ticks: Option<u64>,
        /// Hold until this expression holds.
        #[schemars(extend("rare" = true))]
        until: Option<String>,
        /// Text to type into whatever has the focus.
        #[schemars(extend("rare" = true))]
        text: Option<String>,
        /// Move the pointer to a node or to `[x, y]`.
        #[schemars(extend("rare" = true))]
        mouse: Option<Value>,
        /// Move the pointer by `[x, y]`, as for looking around.
        #[schemars(extend("rare" = true))]
        motion: Option<[f32; 2]>,
        /// `true` presses and keeps it down, `false` only releases.
        #[schemars(extend("rare" = true))]
        pressed: Option<bool>,
        /// From 0 to 1, for an action or a stick. Default: 1.
        #[schemars(extend("rare" = true))]
        strength: Option<f64>,
    }

    /// An expression, as in the root's script.
    ///
    /// It knows the node's members, `$Path`, `%Unique`, autoloads, singletons and project classes, and may call
    /// methods. A `$Path` that leads nowhere is null. There are no statements.
    #[derive(Serialize)]
    struct Eval {
        /// The expression.
        expr: String,
        /// Whose members and children it names. Default: the current scene's root.
        #[schemars(extend("rare" = true))]
        node: Option<String>,
    }

    /// The running game's nodes, and its state.
    #[derive(Serialize)]
    struct Tree {
        /// The branch to show. Default: the current scene and the autoloads.
        node: Option<String>,
        /// How many levels to show. Default: as many as fit the reply.
        depth: Option<usize>,
        /// Only nodes whose name or type holds this text, with their ancestors.
        filter: Option<String>,
    }

    /// A running node's script variables and non-default properties.
    #[derive(Serialize)]
    struct Get {
        /// The path from the current scene's root, or an autoload's name. Default: the root.
        node: Option<String>,
        /// Just these properties; nested ones as `shape:radius`.
        #[serde(default)]
        props: Vec<String>,
    }

    /// Set properties and variables in the running game only.
    #[derive(Serialize)]
    struct Set {
        /// The path from the current scene's root, or an autoload's name. Default: the root.
        node: Option<String>,
        /// Names and values, as in `edit`.
        props: Props,
    }

    /// Call a running node's method.
    #[derive(Serialize)]
    struct Call {
        /// The path from the current scene's root, or an autoload's name. Default: the root.
        node: Option<String>,
        /// The method's name.
        method: String,
        /// Its arguments, read by their declared types.
        #[serde(default)]
        args: Vec<Value>,
    }

    /// A screenshot of the running game.
    ///
    /// It needs a game with a window.
    #[derive(Serialize)]
    struct Capture {
        /// Pixels along the longer side, at most 1568. Default: 768.
        size: Option<u32>,
        /// Default: `jpeg`. `png` is exact and several times the size.
        format: Option<super::view::Format>,
    }

    /// The nodes at a point of the game's screen.
    ///
    /// The one in front is selected in the editor, if its scene is the open one.
    #[derive(Serialize)]
    struct Pick {
        /// `[x, y]` in the viewport.
        point: [f32; 2],
    }

    /// The running game's debug menu: time scale, debug drawing, camera, performance monitors and commands.
    ///
    /// Without arguments it reports them. A node offers a command by a method named `debug_NAME` that needs no
    /// arguments.
    #[derive(Serialize)]
    struct Menu {
        /// Any of `time_scale`, `max_fps`, `collisions`, `navigation`, `paths`, and `camera` (`game`, or `2d` or
        /// `3d` to follow that view of the editor).
        #[serde(default)]
        set: Props,
        /// A command, as the report names it.
        run: Option<String>,
    }

    /// Launch options, remembered for this project on this device.
    ///
    /// Without arguments it reports them.
    struct Options {
        /// Any of `live_link`, `headless`, `max_fps`, `size` (`[width, height]` of the window), `user_data` (`copy`,
        /// `empty` or `real`), `halt_on_error`, `collisions`, `navigation` and `paths`. Null brings back the default.
        #[serde(default)]
        set: Props,
    }
}

choice! {
    #[derive(Default, Serialize)]
    enum UserData { #[default] Copy, Empty, Real }
}
