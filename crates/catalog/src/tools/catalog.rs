//! The `catalog` tool.

entries! {
    enum Catalog by "action" {
        "search" => Search, Read, everyday, r#"{"query": "input action"}"#;
        "describe" => Describe, Read, everyday, r#"{"name": "connect"}"#;
        "class" => Class, Read, everyday, r#"{"name": "CharacterBody2D", "member": "move_and_slide"}"#;
    }
}

arguments! {
    /// Find an op or action.
    struct Search {
        /// What you want to do, in a few words. Without it, everything is listed.
        #[serde(default)]
        query: String,
    }

    /// Arguments and example of an op, action or "values".
    struct Describe {
        /// An op (`connect`), a tool (`inspect`), an action (`inspect tree`) or `values`. Several may be
        /// joined by commas.
        name: String,
    }

    /// Members and docs of a Godot or project class.
    ///
    /// The answer comes from the engine that is running, so it fits its version.
    struct Class {
        /// A class, a built-in type such as `Vector2`, `@GlobalScope`, a `class_name` or a script's path.
        name: String,
        /// One property, method, signal or constant, inherited ones too, to get its full documentation.
        member: Option<String>,
    }
}
