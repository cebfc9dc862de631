//! The op for node graphs.

use serde_json::Value;

use crate::Props;

arguments! {
    /// Make or change a graph: a visual shader, or an AnimationTree's state machine, blend tree or blend space.
    ///
    /// What is not named is kept, and new nodes are laid out beside what they connect to. A transition or link that
    /// the editor cannot draw is refused. `inspect get` prints a graph in this form.
    struct Graph {
        /// The AnimationTree, or the node whose material has the visual shader.
        node: Option<String>,
        /// A graph's file to make or change; `node` then uses it. Default: the node's own graph.
        path: Option<String>,
        /// Where the node keeps it. Default: `tree_root`, `material:shader` or `material_override:shader`.
        property: Option<String>,
        /// For a new graph: `StateMachine`, `BlendTree`, `BlendSpace1D`, `BlendSpace2D` or `VisualShader`.
        r#type: Option<String>,
        /// The shader's function, such as `vertex` or `light`. Default: `fragment`, or the first that it has.
        stage: Option<String>,
        /// States, blend points or nodes by name: `null` to delete, or an object of `type` (a class without
        /// `AnimationNode` or `VisualShaderNode`: `Blend2`, `OneShot`, `FloatOp`), `at` (its position; in a blend
        /// space its value) and its properties. Without a type it plays the animation of its name, or the one given
        /// as text. A graph within takes `nodes` and `links`. A shader node takes `inputs`, the values of unlinked
        /// ports; an `Expression` takes `input_ports` and `output_ports`, as `{"uv": "vec2"}`. `Start`, `End` and
        /// `output` are always there.
        #[serde(default)]
        nodes: Props,
        /// `"a -> b"`, with ports by name or number as `"noise:r -> output:alpha"`; the default is the first output
        /// and the first free input. A transition with properties is `{"from": "idle", "to": "run",
        /// "advance_condition": "moving"}`. One from `Start` or with a condition advances by itself.
        #[serde(default)]
        links: Vec<Value>,
        /// Links to remove first, as `"a -> b"`.
        #[serde(default)]
        unlink: Vec<String>,
        /// The graph's own properties, such as a shader's `mode` and `flags/unshaded`.
        #[serde(default)]
        props: Props,
        /// A shader's varyings by name: a type such as `"vec3"`, `"fragment vec3"` for one that the fragment stage
        /// sets, or `null` to delete.
        #[serde(default)]
        varyings: Props,
        /// Tidy the layout of the whole graph.
        #[serde(default)]
        arrange: bool,
    }
}
