//! The op that makes many things at once.

use super::Add;
use crate::Props;

choice! {
    enum Pattern { Line, Grid, Ring, Spiral, Path, Scatter }
}

arguments! {
    /// Make many nodes, or a MultiMesh, in a pattern: a line, grid, ring, spiral, along a path, or scattered.
    ///
    /// Places are in the parent's coordinates, `[x, y]` or `[x, y, z]`; in 3D, flat patterns lie on the ground (x and
    /// z). Angles are degrees. With `fly`, the items are bullets on a timeline. At most 100,000 items.
    ///
    /// An expression in `each` sees `i`, `n`, `t` (0 to 1), `column`, `row`, `wave`, `position`, `angle` (radians) and
    /// `random` (0 to 1, from `seed`), and can use Godot's math functions, `Vector2(…)`, `Vector3(…)`, `Color(…)`,
    /// `Color().from_hsv(…)` and `str(…)`.
    ///
    /// A project's own generator is a script with `func generate(args: Dictionary) -> Array`, which returns ops. It
    /// runs in the editor, and so only with the person's consent.
    struct Generate {
        /// `line` takes `from` and `to` or `step`; `grid` takes `from` and `step`; `ring` and `spiral` take `from` (the
        /// centre), `radius`, `angle` and `arc`; `path` takes `along`; `scatter` takes `from` and `to` (corners) or
        /// `radius`, and `min_distance`.
        pattern: Option<Pattern>,
        /// How many: a number, or for a grid `[columns, rows]` or `[columns, rows, layers]`.
        #[serde(default)]
        count: Vec<u32>,
        /// The node to make each time, with the keys of `add`. Its name is numbered.
        #[schemars(with = "Option<Props>")]
        item: Option<Add>,
        /// Instead of `item`: a mesh to draw at each place, in one MultiMeshInstance node.
        mesh: Option<serde_json::Value>,
        /// Default: the root.
        parent: Option<String>,
        /// A new node to hold the items, or the MultiMeshInstance's name. Default: the items go under `parent` itself.
        name: Option<String>,
        /// Properties of that node.
        #[serde(default)]
        props: Props,
        /// Where it starts, or its centre. Default: the origin.
        #[serde(default)]
        from: Vec<f32>,
        /// Where a line ends, or the opposite corner of a scatter.
        #[serde(default)]
        to: Vec<f32>,
        /// From one item to the next.
        #[serde(default)]
        step: Vec<f32>,
        /// A number, or for a spiral `[first, last]`.
        #[serde(default)]
        radius: Vec<f32>,
        /// Where a ring or spiral starts; 0 is along +x.
        #[serde(default)]
        angle: f32,
        /// How far round it goes. Default: 360 for a ring, 720 for a spiral.
        arc: Option<f32>,
        /// A Path2D or Path3D node. The items are spaced evenly by length.
        along: Option<String>,
        /// The least distance between scattered items.
        #[serde(default)]
        min_distance: f32,
        /// The same seed gives the same scatter and the same `random`.
        #[serde(default)]
        seed: u64,
        /// Turn each item along the line or path, or away from the centre.
        #[serde(default)]
        face: bool,
        /// Properties as expressions, such as `{"scale": "Vector2(1, 1) * (1 + t)"}`. A MultiMesh takes `position`,
        /// `rotation`, `scale` and `color`.
        #[serde(default)]
        each: Props,
        /// Makes the items bullets: `{"speed": 200, "duration": 3}`, and optionally `start`, `interval` (between
        /// items), `waves`, `wave_interval`, `spin` (degrees a wave), `player` and `animation`.
        #[schemars(with = "Option<Props>")]
        fly: Option<Flight>,
        /// A generator of the project's own, instead of `pattern`.
        script: Option<String>,
        /// What that script's `generate` gets.
        #[serde(default)]
        args: Props,
    }
}

/// How bullets fly, each in a straight line along its angle.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Flight {
    pub speed: f32,
    pub duration: f64,
    #[serde(default)]
    pub start: f64,
    #[serde(default)]
    pub interval: f64,
    pub waves: Option<u32>,
    pub wave_interval: Option<f64>,
    #[serde(default)]
    pub spin: f32,
    pub player: Option<String>,
    pub animation: Option<String>,
}
