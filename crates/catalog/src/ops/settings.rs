//! Ops on project settings.

use serde_json::Value;

arguments! {
    /// Set a project setting; null resets it.
    ///
    /// `inspect settings` finds names. A name outside Godot's own sections makes a custom setting.
    struct Setting {
        /// Its full name, such as `application/run/main_scene`.
        name: String,
        /// The value, read by the setting's type.
        value: Value,
    }

    /// Define an input action, e.g. events ["Space","Ctrl+S","mouse:left","joy:a","joy:left_x-"].
    ///
    /// A key is meant by its place on a US keyboard, so WASD works on any layout; `key:Z` means the key that
    /// types Z. Mouse buttons, gamepad buttons and axes have the names of Godot's `MOUSE_BUTTON_*`, `JOY_BUTTON_*`
    /// and `JOY_AXIS_*` constants; an axis ends in `+` or `-`. Any other event is written as a new resource:
    /// `{"new": "InputEventKey", "keycode": 32}`.
    struct Input {
        /// The action's name.
        name: String,
        /// All its events, replacing those that it has. Default: keep them.
        #[schemars(with = "Option<Vec<String>>")]
        events: Option<Vec<Value>>,
        /// From 0 to 1. Default: keep it, or 0.2.
        #[schemars(extend("rare" = true))]
        deadzone: Option<f64>,
        /// Delete the action.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        remove: bool,
    }

    /// Add a global singleton.
    struct Autoload {
        /// The name that scripts know it by.
        name: String,
        /// Its script or scene.
        path: Option<String>,
        /// Delete the autoload.
        #[serde(default)]
        #[schemars(extend("rare" = true))]
        remove: bool,
    }
}
