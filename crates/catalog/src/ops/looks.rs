//! Ops on user interfaces and on how things look.

use serde_json::Value;

use crate::Props;

choice! {
    enum Place {
        TopLeft, CenterTop, TopRight, CenterLeft, Center, CenterRight, BottomLeft, CenterBottom, BottomRight,
        LeftWide, TopWide, RightWide, BottomWide, VcenterWide, HcenterWide, FullRect,
    }
}

choice! {
    enum Body { Static, Area, Rigid, Character }
}

arguments! {
    /// Anchor a UI control to a corner, an edge or the centre of its parent, or make it fill the screen.
    ///
    /// It sets anchors, offsets and the directions in which the control grows, so that it stays there at any screen
    /// size. In a container it sets the size flags instead. The reply gives where it ends up, and `inspect layout`
    /// checks a whole screen. Use it after the control has its text and children.
    struct Layout {
        /// The control.
        node: String,
        /// An anchor preset.
        preset: Place,
        /// Pixels from the edges: a number, or `[x, y]`.
        #[serde(default)]
        margin: Vec<f32>,
        /// `[width, height]`. Default: the size that it has, or needs.
        size: Option<[f32; 2]>,
    }

    /// Style UI: a control's theme overrides, or a Theme file's colours, fonts and style boxes.
    ///
    /// A style is a StyleBoxFlat's properties, in which `corner_radius`, `border_width`, `content_margin` and
    /// `expand_margin` stand for all four; or a colour; or any StyleBox value. `null` removes an item. A text's
    /// alignment is an ordinary property, for `set`.
    struct Theme {
        /// The control. Without `path` it gets overrides; with it, that theme, which its children use too.
        node: Option<String>,
        /// A Theme file, which is made if it is missing.
        path: Option<String>,
        /// In a Theme file: the class that the items are for, such as `Button`, or the name of a variation.
        r#type: Option<String>,
        /// Makes `type` a variation of this class.
        base: Option<String>,
        /// Such as `{"font_color": "gold"}`.
        #[serde(default)]
        colors: Props,
        /// Such as `{"separation": 8, "outline_size": 4}`.
        #[serde(default)]
        constants: Props,
        /// Such as `{"font": "res://title.ttf"}`. Without `type`, `font` is a Theme file's default.
        #[serde(default)]
        fonts: Props,
        /// Such as `{"font_size": 24}`. Without `type`, `font_size` is a Theme file's default.
        #[serde(default)]
        font_sizes: Props,
        /// Textures by name.
        #[serde(default)]
        icons: Props,
        /// Such as `{"normal": {"bg_color": "#224", "corner_radius": 6, "content_margin": 12}}`.
        #[serde(default)]
        styles: Props,
    }

    /// Add an outline as a filled 2D shape, or extruded in 3D, with a colour or gradient and with collision.
    struct Shape {
        /// Points `[[x, y], …]`; an SVG path, `"M0 0 L…"`; `{"circle": radius}`; `{"rect": [w, h], "radius": r}`;
        /// `{"sides": n, "radius": r}`; or `{"star": points, "radius": [outer, inner]}`. In 3D, y of points is up.
        outline: Value,
        /// Default: the root.
        parent: Option<String>,
        /// Default: `Shape`, numbered.
        name: Option<String>,
        /// A colour, or a list of colours for a gradient. Default: white.
        fill: Option<Value>,
        /// The gradient's direction on the screen, in degrees: 0 is to the right. Default: 90, downwards.
        angle: Option<f32>,
        /// In 2D, the colour of a line around it.
        stroke: Option<Value>,
        /// That line's width. Default: 2.
        stroke_width: Option<f32>,
        /// Makes it 3D, this thick along z.
        depth: Option<f32>,
        /// Makes it a body or an area with the same outline.
        collision: Option<Body>,
        /// Properties of the top node, such as `position`.
        #[serde(default)]
        props: Props,
    }
}
