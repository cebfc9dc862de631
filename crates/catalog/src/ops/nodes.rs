//! Ops on a scene's nodes.

use serde_json::Value;

use crate::Props;

arguments! {
    /// A node of a class, or an instance of a scene; children nest the same keys.
    ///
    /// Adding under a node inside an instance turns on that instance's editable children, so that it is saved.
    struct Add {
        /// The parent's path. Default: the root.
        parent: Option<String>,
        /// Default: the type's or the scene's name, numbered if it is taken.
        name: Option<String>,
        /// A Godot class or a project's `class_name`.
        r#type: Option<String>,
        /// The path of a scene or model to instance, instead of `type`.
        instance: Option<String>,
        /// Properties, as for `set`.
        #[serde(default)]
        props: Props,
        /// Groups to put it in.
        #[serde(default)]
        groups: Vec<String>,
        /// Nodes to add under it, each with `name`, `type` or `instance`, `props`, `groups` and `children`.
        #[serde(default)]
        #[schemars(with = "Vec<Props>")]
        children: Vec<Add>,
        /// Its place among its siblings, from 0; negative counts from the end. Default: last.
        #[schemars(extend("rare" = true))]
        index: Option<i32>,
    }

    /// Change properties, or join groups.
    ///
    /// A name may reach inside a value: `position:x`, `shape:radius`, `polygon:2:y`,
    /// `material:shader_parameter/speed`. Metadata is `metadata/NAME`, a theme override is
    /// `theme_override_colors/font_color`, and `null` removes either. `script` attaches a script. A resource that
    /// several nodes share changes for all of them; one that belongs to an instanced or imported scene is copied
    /// first. Changing a node inside an instance turns on that instance's editable children, so that the
    /// change is saved. See `values` for how values are written.
    struct Set {
        /// The node's path from the scene's root (`.`), or `%Unique`.
        node: String,
        /// Property names and their values.
        #[serde(default)]
        props: Props,
        /// Groups to put it in.
        #[serde(default)]
        groups: Vec<String>,
        /// Groups to take it out of.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        ungroup: Vec<String>,
    }

    /// Delete a node and its children.
    ///
    /// Signal connections to them go too, and properties that point at them are cleared. Animation tracks and
    /// scripts that name them are listed.
    struct Remove {
        /// The node's path.
        node: String,
    }

    /// Reparent or reorder a node.
    ///
    /// Node paths in properties and animation tracks follow. Scripts that name the old path are listed.
    struct Move {
        /// The node's path.
        node: String,
        /// The new parent. Default: the one that it has.
        parent: Option<String>,
        /// Its place among its siblings, from 0; negative counts from the end. Default: last.
        index: Option<i32>,
        /// `false` keeps its local transform instead of its place in the world.
        #[schemars(extend("rare" = true))]
        keep_global: Option<bool>,
    }

    /// Rename a node; paths and animation tracks follow.
    ///
    /// Scripts that name the old path are listed.
    struct Rename {
        /// The node's path.
        node: String,
        /// The new name.
        name: String,
    }

    /// Copy a node and its children.
    ///
    /// As in the editor, the copy shares the original's resources and keeps its signal connections.
    struct Duplicate {
        /// The path of the node to copy.
        node: String,
        /// The copy's name. Default: the original's, numbered.
        name: Option<String>,
        /// The copy's parent. Default: the original's.
        parent: Option<String>,
        /// Properties to set on the copy.
        #[serde(default)]
        props: Props,
    }

    /// Replace a node by one of another class.
    ///
    /// Children, groups, connections and the properties that both classes have are kept. The reply lists what
    /// did not fit.
    struct ChangeType {
        /// The node's path; `.` for the root.
        node: String,
        /// A Godot class or a project's `class_name`.
        r#type: String,
    }

    /// Connect a signal to a method.
    ///
    /// The connection is saved with the scene.
    struct Connect {
        /// The node that emits the signal.
        node: String,
        /// The signal's name.
        signal: String,
        /// The node that has the method.
        to: String,
        /// The method's name.
        method: String,
        /// Values to pass after the signal's own arguments.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        binds: Vec<Value>,
        /// How many of the signal's last arguments to drop.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        unbinds: u8,
        /// Call the method at the end of the frame.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        deferred: bool,
        /// Disconnect after the first call.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        one_shot: bool,
    }

    /// Remove a signal connection.
    struct Disconnect {
        /// The node that emits the signal.
        node: String,
        /// The signal's name.
        signal: String,
        /// The receiving node. Default: any.
        to: Option<String>,
        /// The method's name. Default: any.
        method: Option<String>,
    }

    /// Save a branch as a new scene, and leave an instance of it.
    ///
    /// The new scene's root keeps the branch's transform. Connections and paths between the branch and the
    /// rest stay in this scene.
    struct Pack {
        /// The branch's top node.
        node: String,
        /// A new `.tscn` or `.scn` file.
        path: String,
    }

    /// Turn an instance into ordinary nodes of this scene.
    struct MakeLocal {
        /// The instance's path.
        node: String,
    }
}
