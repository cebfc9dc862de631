//! The `file` tool.

entries! {
    enum File by "action" {
        "list" => List, Read, everyday, r#"{"path": "res://levels", "glob": "*.tscn"}"#;
        "read" => Read, Read, everyday, r#"{"path": "res://player.gd"}"#;
        "search" => Search, Read, everyday, r#"{"query": "move_and_slide", "glob": "*.gd"}"#;
    }
}

arguments! {
    /// Files under a folder.
    ///
    /// Godot's `.import` and `.uid` companions are left out unless `glob` asks for them.
    struct List {
        /// The folder. Default: the whole project.
        path: Option<String>,
        /// Only files that match, such as `*.gd` or `*.{png,svg}`.
        glob: Option<String>,
    }

    /// Text, and the hash that `write` needs.
    struct Read {
        /// The file, as `res://…` or `uid://…`.
        path: String,
        /// The first line to show, from 1.
        line: Option<usize>,
        /// How many lines to show.
        #[schemars(extend("rare" = true))]
        lines: Option<usize>,
        /// Read the content that this checkpoint kept instead. `inspect history` lists checkpoints.
        #[schemars(extend("rare" = true))]
        checkpoint: Option<String>,
    }

    /// Lines that hold a text.
    ///
    /// Case matters only if the query has a capital letter.
    struct Search {
        /// The text to look for.
        query: String,
        /// The folder or file to search. Default: the whole project.
        path: Option<String>,
        /// Only files that match, such as `*.gd`.
        glob: Option<String>,
        /// Read the query as a regular expression.
        #[serde(default)]
        regex: bool,
    }
}
