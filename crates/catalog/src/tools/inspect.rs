//! The `inspect` tool.

use crate::Props;

entries! {
    enum Inspect by "action" {
        "status" => Status, Read, everyday, "{}";
        "editors" => Editors, Read, rare, "{}";
        "tree" => Tree, Read, everyday, r#"{"node": "Level", "depth": 2}"#;
        "get" => Get, Read, everyday, r#"{"node": "Coin", "props": ["position", "collision_layer"]}"#;
        "find" => Find, Read, everyday, r#"{"type": "Area2D", "group": "pickups"}"#;
        "signals" => Signals, Read, rare, r#"{"node": "Level"}"#;
        "settings" => Settings, Read, everyday, r#"{"query": "viewport"}"#;
        "resources" => Resources, Read, rare, r#"{"type": "Material"}"#;
        "layout" => Layout, Read, rare, r#"{"scene": "res://menu.tscn", "screen": [390, 844]}"#;
        "history" => History, Read, rare, "{}";
        "check" => Check, Read, everyday, r#"{"path": "res://main.tscn"}"#;
        "uses" => Uses, Read, everyday, r#"{"path": "res://coin.tscn"}"#;
        "made" => Made, Read, rare, "{}";
        "log" => Log, Read, everyday, r#"{"since": 42}"#;
    }
}

arguments! {
    /// Project, open scenes, selection. Start here.
    struct Status {}

    /// The open editors, of this project and of others.
    ///
    /// Any call takes `editor`, with an id from this list or a project's folder, to go to that editor.
    struct Editors {}

    /// A scene's nodes.
    ///
    /// Runs of like siblings are folded into one line. An instance shows as `Name (res://scene.tscn)`, without
    /// its insides unless it is `node` or has editable children.
    struct Tree {
        /// The scene's path. Default: the open scene. It need not be open.
        scene: Option<String>,
        /// The branch to show. Default: the root.
        node: Option<String>,
        /// How many levels to show. Default: as many as fit the reply.
        depth: Option<usize>,
        /// Only nodes whose name or type holds this text, with their ancestors.
        filter: Option<String>,
        /// `false` lists every sibling.
        #[schemars(extend("rare" = true))]
        fold: Option<bool>,
    }

    /// Non-default properties of a node, or of the resource at `path`.
    ///
    /// For a node it adds groups and signal connections. The printed values can be sent back as they are.
    struct Get {
        /// The scene's path. Default: the open scene. It need not be open.
        scene: Option<String>,
        /// The node's path from the scene's root (`.`), or `%Unique`. Default: the root.
        node: Option<String>,
        /// A resource file to read instead of a node.
        path: Option<String>,
        /// Just these properties, whatever their values; nested ones as `shape:radius`. `["*"]` gives all.
        #[serde(default)]
        props: Vec<String>,
        /// Of an AnimationPlayer or AnimationLibrary, just this animation, with all its keys.
        #[schemars(extend("rare" = true))]
        animation: Option<String>,
        /// Of a TileMapLayer or GridMap, just the cells in this rectangle, given as for `paint`.
        #[schemars(extend("rare" = true))]
        rect: Option<Vec<i16>>,
    }

    /// Nodes that match all that is given.
    ///
    /// It looks inside instances too.
    struct Find {
        /// The scene's path. Default: the open scene. It need not be open.
        scene: Option<String>,
        /// Search only this branch.
        node: Option<String>,
        /// Part of the name, or a pattern with `*` and `?`. Case does not matter.
        name: Option<String>,
        /// A class or project class; its subclasses match too.
        r#type: Option<String>,
        /// A group that the node is in.
        group: Option<String>,
        /// The path of the node's script.
        script: Option<String>,
        /// Properties that must have these values, such as `{"visible": false}`.
        #[serde(default)]
        r#where: Props,
        /// Properties to print for each node found.
        #[serde(default)]
        props: Vec<String>,
    }

    /// A scene's signal connections as a graph, a line for each.
    struct Signals {
        /// The scene's path. Default: the open scene. It need not be open.
        scene: Option<String>,
        /// Only those that start or end in this branch.
        node: Option<String>,
    }

    /// Changed project settings, input actions, autoloads; or all that match.
    struct Settings {
        /// Words that the setting's name must hold. With it, unchanged settings show too.
        query: Option<String>,
    }

    /// The project's resources by class, and the built-in presets: themes, materials, environments, particles.
    ///
    /// A preset's `builtin://…` name is a value like any resource's path, and makes a new inline copy. It is also a
    /// class for `{"new": …}` and for the resource op.
    struct Resources {
        /// Only this class and its subclasses, such as `Texture2D`.
        r#type: Option<String>,
        /// Words that the path must hold.
        query: Option<String>,
    }

    /// Where UI controls end up at a screen size, and which are clipped or overlap.
    ///
    /// It follows the project's stretch settings, and works without a window.
    struct Layout {
        /// The scene's path. Default: the open scene. It need not be open.
        scene: Option<String>,
        /// The window's `[width, height]`. Default: the project's viewport.
        screen: Option<[u32; 2]>,
    }

    /// Undo steps and file checkpoints.
    struct History {
        /// Whose steps to list beside the global ones. Default: the open scene.
        scene: Option<String>,
    }

    /// Faults in a file, or all.
    ///
    /// Script and shader errors and warnings, node warnings, missing files, connections to missing methods, node
    /// paths and animation tracks that lead nowhere, unknown input actions, empty exported node references, unbaked
    /// navigation, and features that the renderer lacks. It runs none of the project's code. An edit's reply already
    /// says what the edit broke.
    struct Check {
        /// A script, shader, resource, folder, or a scene with its scripts. Default: the project, without `addons`.
        path: Option<String>,
        /// The same as `path`.
        #[schemars(extend("rare" = true))]
        scene: Option<String>,
    }

    /// Who refers to it.
    struct Uses {
        /// A file. Scripts that use its class or autoload name count too.
        path: Option<String>,
        /// A node: gives the connections, script lines, tracks and properties that lead to it or through it.
        node: Option<String>,
        /// A signal's name: gives its connections, of `node` or in every scene, and the script lines that use it.
        signal: Option<String>,
        /// The scene of `node`. Default: the open scene.
        #[schemars(extend("rare" = true))]
        scene: Option<String>,
    }

    /// What the AI made, for a store's disclosure form.
    ///
    /// It lists, by kind, the scenes that are marked as AI-edited and the files that `edit` created or changed on
    /// this device. What was undone is left out.
    struct Made {}

    /// Output and errors.
    ///
    /// Repeats are folded. The reply ends with the cursor to pass next time.
    struct Log {
        /// The cursor from an earlier reply. Default: the most recent lines.
        since: Option<u64>,
        /// Only errors and warnings.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        errors: bool,
    }
}
