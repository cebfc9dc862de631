//! Ops on files.

use crate::Props;

arguments! {
    /// Create (with type) or change a resource file.
    ///
    /// A new file is written at once. Changes to one that exists wait for a save, as in the inspector.
    struct Resource {
        /// A `.tres` or `.res` file.
        path: String,
        /// The class or project class of a new resource.
        r#type: Option<String>,
        /// Properties, as for `set`.
        #[serde(default)]
        props: Props,
    }

    /// Write a text file; replacing one needs the hash from file read.
    ///
    /// What it replaces is kept as a checkpoint, and that file's line endings are kept. A scene or resource
    /// must load, so write what it refers to first.
    struct Write {
        /// The file. Missing folders are made.
        path: String,
        /// Its whole content.
        text: String,
        /// The hash of the content to replace, from `file read` or an earlier reply.
        expected_hash: Option<String>,
    }

    /// Replace text that occurs once in a file.
    struct Patch {
        /// The file.
        path: String,
        /// The exact text to replace, with enough around it to occur once.
        old: String,
        /// What to put there.
        new: String,
        /// Replace every occurrence.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        all: bool,
        /// Refuse unless the file has this hash.
        #[schemars(extend("rare" = true))]
        expected_hash: Option<String>,
    }

    /// Move or rename a file, and update what refers to it.
    ///
    /// Scenes, resources, scripts, shaders and project settings follow. Its uid and import settings go with it.
    struct MoveFile {
        /// The file.
        path: String,
        /// Its new path, with the same extension.
        to: String,
    }
}
