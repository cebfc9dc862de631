//! The `view` tool.

use serde_json::Value;

use crate::Time;

entries! {
    enum View by "action" {
        "capture" => Capture, Read, everyday, r#"{"nodes": ["Player"], "size": [640, 360]}"#;
        "asset" => Asset, Read, rare, r#"{"path": "res://hero.png"}"#;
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
        /// Show animations, particles and animated sprites after this many seconds; several times make a contact sheet.
        /// Playhead and scene are put back. `size` is then that of each picture.
        #[serde(default, alias = "times")]
        time: Vec<Time>,
        /// With `time`, what to play beside all that has autoplay. Default: the only animation.
        #[schemars(extend("rare" = true))]
        animation: Option<String>,
        /// The AnimationPlayer that has `animation`, if several do.
        #[schemars(extend("rare" = true))]
        player: Option<String>,
        /// Draw 2D rulers in `"world"` coordinates, or in the local ones of the node at this path.
        #[schemars(extend("rare" = true))]
        rulers: Option<Value>,
        /// Enlarge a 2D picture this many times.
        #[schemars(extend("rare" = true))]
        zoom: Option<f32>,
        /// The point `[x, y]` to put in the middle, in the rulers' coordinates or as `$pixels`.
        #[schemars(extend("rare" = true))]
        center: Option<Value>,
        /// Proposed points to mark and number, in the rulers' coordinates or as `$pixels`.
        #[schemars(extend("rare" = true))]
        points: Option<Value>,
        /// Like `points`, joined into an outline.
        #[schemars(extend("rare" = true))]
        polygon: Option<Value>,
        /// Show the game's window at this `[width, height]`, and report clipped and overlapping controls.
        #[schemars(extend("rare" = true))]
        screen: Option<[u32; 2]>,
        /// Which world to show of a scene that has both. Default: 3D if it has 3D nodes.
        #[schemars(extend("rare" = true))]
        world: Option<Dimension>,
        /// Default: `jpeg`. `png` is exact and several times the size.
        #[schemars(extend("rare" = true))]
        format: Option<Format>,
    }

    /// See an image, sprite sheet or tile atlas enlarged with numbered cells, or a model as a turntable.
    ///
    /// The cell size is detected where it can be. It also shows SpriteFrames, a TileSet's atlas, a mesh, a material
    /// or a scene. Only 3D and scenes need an editor with a window. Afterwards `$pixels` and `trace` take pixels of
    /// this picture.
    struct Asset {
        /// The file.
        path: String,
        /// A cell's `[width, height]` in pixels. Default: from `grid`, else detected.
        cell: Option<[u16; 2]>,
        /// The sheet's `[columns, rows]`, instead of `cell`.
        grid: Option<[u16; 2]>,
        /// Pixels before the first cell, `[x, y]`.
        margin: Option<[u16; 2]>,
        /// Pixels between cells, `[x, y]`.
        separation: Option<[u16; 2]>,
        /// Name cells `column,row`, as tiles are named, and not by number.
        #[serde(default)]
        coords: bool,
        /// The id of a TileSet's atlas. Default: the first.
        source: Option<i32>,
        /// Zoom in on these pixels of the texture: `[x, y, width, height]`.
        rect: Option<[f32; 4]>,
        /// Draw rulers in the texture's pixels.
        #[serde(default)]
        rulers: bool,
        /// Proposed points to mark and number, in the texture's pixels.
        #[serde(default)]
        points: Vec<[f32; 2]>,
        /// Like `points`, joined into an outline.
        #[serde(default)]
        polygon: Vec<[f32; 2]>,
        /// The most `[width, height]` that the picture may have, each at most 1568.
        size: Option<[u32; 2]>,
        /// Default: `png` for enlarged pixels, else `jpeg`.
        format: Option<Format>,
    }
}
