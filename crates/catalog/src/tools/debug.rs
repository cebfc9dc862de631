//! The `debug` tool.

entries! {
    enum Debug by "action" {
        "set" => Set, Run, everyday, r#"{"path": "res://player.gd", "method": "take_damage", "condition": "amount > 10"}"#;
        "remove" => Remove, Run, rare, r#"{"path": "res://player.gd", "line": 12}"#;
        "list" => List, Read, rare, "{}";
        "clear" => Clear, Run, rare, "{}";
        "state" => State, Read, rare, r#"{"frame": 1}"#;
        "continue" => Continue, Run, rare, "{}";
        "pause" => Pause, Run, rare, "{}";
        "step" => Step, Run, rare, r#"{"by": "into"}"#;
        "evaluate" => Evaluate, Run, rare, r#"{"expr": "velocity.length() * delta"}"#;
    }
}

choice! {
    enum Stride { Over, Into, Out, Frame }
}

arguments! {
    /// A breakpoint.
    ///
    /// It shows in the script editor's gutter, and halts `game run` but not a playtest. A line without a statement
    /// stands for the next that has one.
    struct Set {
        /// The GDScript file.
        path: String,
        /// The line, from 1.
        line: Option<usize>,
        /// Instead of `line`: the method's first statement.
        #[schemars(extend("rare" = true))]
        method: Option<String>,
        /// Halt only if this expression holds there.
        #[schemars(extend("rare" = true))]
        condition: Option<String>,
        /// Halt only in this one instance: a node's path in the running game.
        #[schemars(extend("rare" = true))]
        node: Option<String>,
    }

    /// Take a breakpoint away.
    struct Remove {
        /// The GDScript file.
        path: String,
        /// The line, from 1. Default: all in the file that you set.
        line: Option<usize>,
        /// Instead of `line`: the method's first statement.
        method: Option<String>,
    }

    /// The breakpoints, the person's too.
    struct List {}

    /// Take away all the breakpoints that you set.
    struct Clear {
        /// The person's too. Set it only when they asked for that.
        #[serde(default)]
        person_asked: bool,
    }

    /// Whether the game has halted, and then its stack and variables.
    struct State {
        /// Whose variables to give: 0 is the innermost call.
        #[serde(default)]
        frame: usize,
    }

    /// Let a halted game go on.
    ///
    /// It gives the new state if the game halts again within a second.
    struct Continue {}

    /// Halt at the next line of script that runs.
    struct Pause {}

    /// Run a halted game a little further.
    struct Step {
        /// `over` the line, `into` its call, `out` of the method, or to the end of the `frame`, where the game
        /// stays frozen. Default: `over`.
        by: Option<Stride>,
    }

    /// An expression in the halted game, with a call's local variables.
    struct Evaluate {
        /// As for `game eval`.
        expr: String,
        /// Which call of the stack: 0 is the innermost.
        #[serde(default)]
        frame: usize,
    }
}
