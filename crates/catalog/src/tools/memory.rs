//! The `memory` tool.

entries! {
    enum Memory by "action" {
        "read" => Read, Read, everyday, "{}";
        "write" => Write, Edit, everyday, r##"{"path": "CONTEXT.md", "text": "# Brief\nA platformer for two.\n"}"##;
    }
}

arguments! {
    /// CONTEXT.md.
    ///
    /// Gives a note that an earlier session left in the project's `ai/` folder, with its hash. Without `path` it
    /// gives `CONTEXT.md`, and lists the other notes too.
    struct Read {
        /// The note's name, such as `levels/cave.md`.
        path: Option<String>,
        /// The first line to show, from 1.
        #[schemars(extend("rare" = true))]
        line: Option<usize>,
    }

    /// .md or .json
    ///
    /// Keeps a note for later sessions. `CONTEXT.md` holds the brief, the plan, decisions and open questions. A
    /// note holds at most 256 KB, and all of them 1 MB. It is no undo step; what it replaces is kept as a checkpoint.
    struct Write {
        /// The note's name, ending in `.md` or `.json`. Default: `CONTEXT.md`.
        path: Option<String>,
        /// Its whole text.
        text: String,
        /// The hash that `read` gave, to replace a note that exists.
        #[schemars(extend("rare" = true))]
        expected_hash: Option<String>,
        /// Add the text to the note's end, which needs no hash.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        append: bool,
    }
}
