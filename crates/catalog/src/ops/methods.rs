//! The op that calls a method.

use serde_json::Value;

arguments! {
    /// Call a method of a node or resource in the editor.
    ///
    /// The reply gives its result. What it changes of that object's stored properties, and the children that it
    /// adds, are part of the undo step. Methods that reach files, the system or the editor are refused, and so are
    /// those of Object, Node and Resource themselves, for which there are other ops. A script's method runs here
    /// only if it is a @tool script and the person agrees; game call runs any in the game.
    struct Call {
        /// The method's name.
        method: String,
        /// The node. Default: the root.
        node: Option<String>,
        /// A resource file, instead of a node.
        path: Option<String>,
        /// Call it on the resource in this property, such as `curve` or `material:next_pass`.
        property: Option<String>,
        /// Its arguments, read by their declared types.
        #[serde(default)]
        args: Vec<Value>,
    }
}
