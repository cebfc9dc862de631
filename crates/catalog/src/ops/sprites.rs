//! Ops that turn pictures into frames, outlines and collision shapes.

use crate::Props;

choice! {
    enum Fitted { Rectangle, Circle, Capsule, Convex, Polygon, Box, Sphere, Cylinder, Trimesh }
}

choice! {
    enum Region { Alpha, Color }
}

arguments! {
    /// Give an AnimatedSprite2D or 3D its SpriteFrames animations, from a sprite sheet or image files.
    ///
    /// `view asset` shows a sheet with its cells numbered. Animations that are not named are kept. `inspect get`
    /// prints them in this form.
    struct SpriteFrames {
        /// The AnimatedSprite2D or AnimatedSprite3D.
        node: Option<String>,
        /// A SpriteFrames file to make or change; `node` then uses it. Default: the node's own frames.
        path: Option<String>,
        /// Each animation's name with its frames, with `null` to delete it, or with an object of `frames`, `fps`
        /// (default 10), `loop` (default true), `durations` (a factor for each frame) and a `texture` and `cell` of
        /// its own. A frame is a cell's number from 0, a range `"4-7"`, a region `[x, y, width, height]`, an image's
        /// path, a pattern `"res://run_*.png"`, or `{"texture": …, "region": …}`.
        animations: Props,
        /// The sheet's path.
        texture: Option<String>,
        /// A cell's `[width, height]` in pixels. Default: from `grid`, else detected.
        cell: Option<[u16; 2]>,
        /// The sheet's `[columns, rows]`, instead of `cell`.
        grid: Option<[u16; 2]>,
        /// Pixels before the first cell, `[x, y]`.
        margin: Option<[u16; 2]>,
        /// Pixels between cells, `[x, y]`.
        separation: Option<[u16; 2]>,
        /// The animation that plays when the game starts; `""` for none.
        autoplay: Option<String>,
    }

    /// Fit a collision shape to a sprite's opaque pixels or to a mesh.
    ///
    /// The shape is placed in the body's coordinates, whatever the sprite's offset, scale and flip. In 2D the reply
    /// says how well it fits.
    struct FitCollision {
        /// A body or area, which gets a new shape; or a collision shape or polygon to fit anew.
        node: String,
        /// The sprite, at its current frame, or the branch whose meshes count. Default: the body's first sprite, or
        /// all its meshes.
        source: Option<String>,
        /// In 2D `rectangle` (default), `circle`, `capsule`, `convex` or `polygon`; in 3D `box` (default), `sphere`,
        /// `capsule`, `cylinder`, `convex` or `trimesh`.
        shape: Option<Fitted>,
        /// How many pixels an outline may stray from the edge. Default: 1 for small sprites, more for large ones.
        tolerance: Option<f32>,
        /// The alpha above which a pixel counts, from 0 to 1. Default: 0.1.
        threshold: Option<f32>,
    }

    /// Trace a region of a picture into a polygon, by alpha or by colour from a seed point.
    ///
    /// The outline is put into the node's own coordinates, so that it lies on the picture, and the reply says how
    /// well it fits. Holes are filled. With `dry_run` it only tells the points.
    struct Trace {
        /// The Polygon2D, CollisionPolygon2D, LightOccluder2D, Line2D, Path2D, NavigationRegion2D or
        /// NavigationObstacle2D that gets the outline.
        node: String,
        /// A Sprite2D, AnimatedSprite2D or TextureRect; a texture that one shows; or `capture` for the last picture.
        source: String,
        /// A pixel `[x, y]` of the texture or capture inside the region. Default: the largest opaque part.
        seed: Option<[f32; 2]>,
        /// What bounds the region. Default: `color` with a seed, else `alpha`.
        by: Option<Region>,
        /// How many pixels the outline may stray from the edge. Default: 1 for small regions, more for large ones.
        tolerance: Option<f32>,
        /// From 0 to 1: the alpha above which a pixel counts, or how far a colour may be from the seed's. Default: 0.1.
        threshold: Option<f32>,
    }
}
