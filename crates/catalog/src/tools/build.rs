//! The `build` tool.

entries! {
    enum Build by "action" {
        "export" => Export, Run, everyday, r#"{"preset": "Linux", "path": "res://build/game.x86_64"}"#;
        "test" => Test, Run, everyday, r#"{"path": "res://test/test_player.gd"}"#;
        "csharp" => Csharp, Run, everyday, "{}";
        "archive" => Archive, Edit, everyday, "{}";
    }
}

arguments! {
    /// Game.
    ///
    /// Exports the saved project with one of the presets in `export_presets.cfg`, as a job. The result holds nothing of
    /// Estragon, and nothing is uploaded.
    struct Export {
        /// The preset's name. Default: the only one.
        preset: Option<String>,
        /// The file to make in the project; `.pck` makes only the data. Default: the preset's path.
        #[schemars(extend("rare" = true))]
        path: Option<String>,
        /// Use the debug template.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        debug: bool,
    }

    /// GUT, gdUnit4.
    ///
    /// Runs the saved project's unit tests headless, as a job, with an empty `user://`. Gives each failure with its place.
    struct Test {
        /// A test script or a folder of them. Default: what `.gutconfig.json` lists, else `test` or `tests`.
        #[schemars(extend("rare" = true))]
        path: Option<String>,
        /// Default: the one in `addons`.
        #[schemars(extend("rare" = true))]
        framework: Option<Framework>,
    }

    /// Compile.
    ///
    /// Runs `dotnet build` as a job, and gives errors and warnings by file and line.
    struct Csharp {
        /// The `.csproj` or `.sln` file. Default: the one beside `project.godot`.
        #[schemars(extend("rare" = true))]
        path: Option<String>,
    }

    /// Zip.
    ///
    /// Packs the saved project's sources into a zip that Godot can import, as a job. It leaves out secrets, builds,
    /// links, hidden folders and what `.gitignore` names, and holds the AI's notes only if the person lets them travel.
    struct Archive {
        /// The `.zip` file to make in the project. Default: a new one in `res://build`.
        #[schemars(extend("rare" = true))]
        path: Option<String>,
    }
}

choice! {
    enum Framework { Gut, Gdunit4 }
}
