//! The `editor` tool.

use crate::Time;

entries! {
    enum Editor by "action" {
        "launch" => Launch, Read, rare, r#"{"headless": true}"#;
        "quit" => Quit, Edit, rare, "{}";
        "open" => Open, Read, everyday, r#"{"path": "res://main.tscn"}"#;
        "new" => New, Edit, everyday, r#"{"path": "res://level.tscn", "type": "Node2D"}"#;
        "save" => Save, Edit, everyday, "{}";
        "close" => Close, Edit, rare, r#"{"scene": "res://level.tscn"}"#;
        "undo" => Undo, Edit, everyday, "{}";
        "redo" => Redo, Edit, rare, "{}";
        "backup" => Backup, Read, rare, r#"{"name": "before the new inventory"}"#;
        "restore" => Restore, Edit, rare, r#"{"checkpoint": "3f9c0a71be24"}"#;
        "select" => Select, Read, rare, r#"{"nodes": ["Player", "Level/Door"]}"#;
        "playhead" => Playhead, Edit, rare, r#"{"animation": "walk", "time": 0.5}"#;
        "screen" => Screen, Read, rare, r#"{"name": "3D"}"#;
    }
}

choice! {
    enum Side { Disk, Editor }
}

choice! {
    enum Playback { Play, Pause, Stop }
}

arguments! {
    /// Start the editor now.
    ///
    /// Other calls start it when they need it.
    struct Launch {
        /// Start it without a window. A headless editor cannot take pictures.
        headless: Option<bool>,
    }

    /// Close the editor.
    ///
    /// A headless editor that Estragon started puts its unsaved scenes in the recovery store. Any other editor
    /// stays open while it holds unsaved work.
    struct Quit {}

    /// Show a scene, script or resource.
    struct Open {
        /// The file. A scene becomes the one that calls without `scene` work on.
        path: String,
        /// The line of a script to go to.
        #[schemars(extend("rare" = true))]
        line: Option<u32>,
        /// Settles a file that changed both on disk and in the editor: which side to go on with. The other
        /// side is kept as a checkpoint.
        #[schemars(extend("rare" = true))]
        keep: Option<Side>,
        /// Bring back the unsaved version that the recovery store holds (`true`), or drop it (`false`). What
        /// is replaced or dropped is kept as a checkpoint.
        #[schemars(extend("rare" = true))]
        recover: Option<bool>,
    }

    /// Create and open a scene.
    struct New {
        /// Where to save it: a new `.tscn` or `.scn` file.
        path: String,
        /// The root's class or project class. Default: `Node2D`.
        r#type: Option<String>,
        /// The root's name. Default: the file's name in PascalCase.
        name: Option<String>,
        /// A scene or model to inherit from, instead of `type`.
        inherits: Option<String>,
    }

    /// Save a scene and the resources you changed.
    ///
    /// The person's other unsaved work is left unsaved.
    struct Save {
        /// The scene's path. Default: the open scene.
        scene: Option<String>,
        /// Save under this new name. A scene that was never saved needs it.
        #[schemars(extend("rare" = true))]
        path: Option<String>,
    }

    /// Close a scene's tab.
    ///
    /// A scene with unsaved changes stays open: save or undo first. Its undo history ends with the tab.
    struct Close {
        /// The scene's path. Default: the open scene.
        scene: Option<String>,
    }

    /// Take back your last edit.
    ///
    /// It stops at a step that the person made.
    struct Undo {
        /// Whose history to walk. Default: that of your last edit.
        scene: Option<String>,
        /// How many steps. Default: 1.
        steps: Option<usize>,
        /// Take back the person's steps too. Set it only when they asked for that.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        person_asked: bool,
    }

    /// Apply again what was undone.
    ///
    /// It stops at a step that the person made.
    struct Redo {
        /// Whose history to walk. Default: that of your last undone edit.
        scene: Option<String>,
        /// How many steps. Default: 1.
        steps: Option<usize>,
        /// Redo the person's steps too. Set it only when they asked for that.
        #[serde(default)]
        person_asked: bool,
    }

    /// Keep a scene, or all the project's text files, as a checkpoint.
    ///
    /// Unsaved scenes and resources are kept as they stand. Checkpoints are stored outside the project.
    struct Backup {
        /// Keep only this scene. Default: the whole project.
        scene: Option<String>,
        /// What `inspect history` calls a backup of the whole project.
        name: Option<String>,
    }

    /// Bring back what a checkpoint or a backup holds.
    ///
    /// It can be undone: the files are one global step, and each scene with unsaved changes is one step of its
    /// own. Files that were made since stay.
    struct Restore {
        /// From `editor backup` or `inspect history`.
        checkpoint: String,
        /// Restore only this file or folder.
        path: Option<String>,
    }

    /// Select nodes, to show them to the person.
    struct Select {
        /// The scene's path, whose tab comes to the front. Default: the open scene.
        scene: Option<String>,
        /// Node paths. An empty list clears the selection.
        nodes: Vec<String>,
    }

    /// Seek, play or pause an animation in the editor, to show it to the person.
    ///
    /// Without arguments it tells where the playhead is. The person takes it over by touching the editor, and your
    /// next change puts it back. What the person plays is not interrupted. To look yourself, capture with `time`.
    struct Playhead {
        /// The scene's path, whose tab comes to the front. Default: the open scene.
        scene: Option<String>,
        /// The AnimationPlayer. Default: the only one that has the animation.
        #[serde(alias = "node")]
        player: Option<String>,
        /// Default: the one that the playhead is in, else the autoplay or only one.
        animation: Option<String>,
        /// Where to go: seconds or a marker's name. Default: stay.
        time: Option<Time>,
        /// `stop` puts playhead and scene back as they were. Default: go on playing, or stay paused.
        state: Option<Playback>,
    }

    /// Switch the editor's main screen.
    struct Screen {
        /// `2D`, `3D`, `Script`, `Game`, `AssetLib` or a plugin's screen.
        name: String,
    }
}
