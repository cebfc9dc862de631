//! The `view` tool.

entries! {
    enum View by "action" {
        "capture" => Capture, Read, everyday, r#"{"nodes": ["Player"], "size": [640, 360]}"#;
    }
}

choice! {
    enum Direction { Front, Back, Left, Right, Top, Bottom, Editor }
}

choice! {
    enum Dimension { #[serde(rename = "2d")] Two, #[serde(rename = "3d")] Three }
}

choice! {
    #[derive(serde::Serialize)]
    enum Format { Jpeg, Png }
}

arguments! {
    /// Default: what the game's camera sees, else the whole scene.
    ///
    /// The picture includes UI layers and unsaved edits, leaves out gizmos, and does not move the person's
    /// view. It needs an editor with a window.
    struct Capture {
        /// The scene's path. Default: the open scene.
        scene: Option<String>,
        /// Look through this Camera2D or Camera3D.
        camera: Option<String>,
        /// Frame these nodes and their children. `["."]` frames the whole scene.
        #[serde(default)]
        nodes: Vec<String>,
        /// Frame this part of a 2D world: `[x, y, width, height]`.
        rect: Option<[f32; 4]>,
        /// In 3D, the side to look from, or `editor` for the person's viewpoint. Default: from above at an angle.
        from: Option<Direction>,
        /// `[width, height]` in pixels, each at most 1568. Default: 768 on the longer side.
        size: Option<[u32; 2]>,
        /// Which world to show of a scene that has both. Default: 3D if it has 3D nodes.
        #[schemars(extend("rare" = true))]
        world: Option<Dimension>,
        /// Default: `jpeg`. `png` is exact and several times the size.
        #[schemars(extend("rare" = true))]
        format: Option<Format>,
    }
}
