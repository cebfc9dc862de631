//! Ops on an AnimationPlayer's animations.

use serde_json::Value;

use super::Add;
use crate::{Props, Time};

choice! {
    enum TrackKind {
        Value,
        Bezier,
        #[serde(rename = "position_3d")] Position,
        #[serde(rename = "rotation_3d")] Rotation,
        #[serde(rename = "scale_3d")] Scale,
        BlendShape,
        Method,
        Audio,
        Animation,
    }
}

choice! {
    enum Interpolation { Nearest, Linear, Cubic, LinearAngle, CubicAngle }
}

choice! {
    enum Update { Continuous, Discrete, Capture }
}

arguments! {
    /// One of the `tracks` of [`Animate`].
    struct Track {
        path: String,
        r#type: Option<TrackKind>,
        #[serde(default)]
        keys: Vec<Value>,
        ease: Option<Value>,
        interpolation: Option<Interpolation>,
        update: Option<Update>,
        enabled: Option<bool>,
        loop_wrap: Option<bool>,
        use_blend: Option<bool>,
        #[serde(default)]
        replace: bool,
        #[serde(default)]
        remove: bool,
    }

    /// Make or change an AnimationPlayer's animation: timeline tracks, keyframes with easing, markers, libraries.
    ///
    /// Keys are added to those that a track has. RESET gets each newly animated property's present value. A time is
    /// seconds, `"250ms"`, `"1:02.5"`, a marker's name or `"end"`. `inspect get` prints animations in this form.
    struct Animate {
        /// The AnimationPlayer. Default: the scene's only one, which is added if there is none.
        #[serde(alias = "node")]
        player: Option<String>,
        /// The animation's name, or `library/name`; `library/` means the library itself. Default: the only one.
        #[serde(alias = "name")]
        animation: Option<String>,
        /// An AnimationLibrary file, which is made if it is missing and added to `player` if that is given; or an
        /// Animation file.
        path: Option<String>,
        /// Each has a `path`, `Node:property` or `Node`, from the player's root node or else the scene's, and `keys`,
        /// each `[time, value]` or `[time, value, ease]`. An ease shapes the way to the next key: `linear`, `hold`,
        /// `in`, `out`, `in_out`, Godot's transition number, or a Tween's curve such as `out_back`, `out_bounce` or
        /// `in_out_sine`, which becomes extra keys. `type` follows from the path: `value`; `audio` (values: a path, or
        /// `{"stream", "start_offset", "end_offset"}`); `animation` (another player's animation, or `[stop]`);
        /// `method` (a name, or `{"method", "args"}`). On request: `bezier` (ease may be the handles
        /// `[in x, in y, out x, out y]`), `position_3d`, `rotation_3d`, `scale_3d` (also `Skeleton:bone`),
        /// `blend_shape`. Also `ease` for all keys, `interpolation` (nearest, linear, cubic, linear_angle,
        /// cubic_angle), `update` (continuous, discrete, capture), `enabled`, `loop_wrap`, `use_blend`, and
        /// `"replace": true` to drop its old keys or `"remove": true` to delete it.
        #[serde(default)]
        #[schemars(with = "Vec<Props>")]
        tracks: Vec<Track>,
        /// Default: up to the last key.
        length: Option<Time>,
        /// `true`, `false` or `"pingpong"`.
        r#loop: Option<Value>,
        /// Each marker's name with its time, `{"time": …, "color": …}`, or `null` to delete it.
        #[serde(default)]
        markers: Props,
        /// Whether it plays when the game starts.
        autoplay: Option<bool>,
        /// The seconds that the editor's timeline snaps to.
        step: Option<f32>,
        /// The animation to start a new one from.
        copy: Option<String>,
        /// A new name for it.
        rename: Option<String>,
        /// Delete the animation, or take the library off the player.
        #[serde(default)]
        remove: bool,
    }

    /// Move, scale, copy or delete the keyframes in a time range of an animation.
    ///
    /// Markers in the range go along unless `tracks` is given. Scaling a whole animation scales its length.
    struct Retime {
        /// The AnimationPlayer. Default: the scene's only one.
        #[serde(alias = "node")]
        player: Option<String>,
        /// The animation's name. Default: the only one.
        #[serde(alias = "name")]
        animation: Option<String>,
        /// An AnimationLibrary or Animation file, instead of `player`.
        path: Option<String>,
        /// The range's first moment. Default: 0.
        start: Option<Time>,
        /// Its last moment. Default: the last key.
        end: Option<Time>,
        /// Only these tracks, or all tracks of these nodes.
        #[serde(default)]
        tracks: Vec<String>,
        /// Where the range starts afterwards.
        to: Option<Time>,
        /// 2 makes it last twice as long.
        scale: Option<f64>,
        /// Keep the keys where they were, too.
        #[serde(default)]
        copy: bool,
        /// Delete the keys.
        #[serde(default)]
        remove: bool,
    }

    /// Place an object on a timeline with a lifetime: its start, end and layer.
    ///
    /// Outside its lifetime the node is hidden and disabled, so that it does not collide either. Two objects cannot
    /// share a layer while both are live: the one that starts later is lifted to the next free layer, and the reply
    /// says so. Nodes inside instances are exempt.
    struct Lifetime {
        /// The object's node.
        node: Option<String>,
        /// A new node instead, with the arguments of `add`.
        #[schemars(with = "Option<Props>")]
        add: Option<Box<Add>>,
        /// When it appears. Default: as it was, or 0.
        start: Option<Time>,
        /// When it goes. Default: as it was, or never.
        end: Option<Time>,
        /// In 2D its `z_index`, else its `metadata/layer`. Default: the one that it has.
        layer: Option<i32>,
        /// The AnimationPlayer. Default: the scene's only one, which is added if there is none.
        player: Option<String>,
        /// The timeline. Default: the player's autoplay or only animation, or else a new one, `timeline`.
        animation: Option<String>,
        /// Take the node off the timeline.
        #[serde(default)]
        remove: bool,
    }
}
