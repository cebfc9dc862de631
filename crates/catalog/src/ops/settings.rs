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

choice! {
    enum LayerKind {
        #[serde(rename = "2d_physics")] Physics2d,
        #[serde(rename = "3d_physics")] Physics3d,
        #[serde(rename = "2d_render")] Render2d,
        #[serde(rename = "3d_render")] Render3d,
        #[serde(rename = "2d_navigation")] Navigation2d,
        #[serde(rename = "3d_navigation")] Navigation3d,
        Avoidance,
    }
}

impl LayerKind {
    /// As in the settings' names.
    pub fn name(self) -> &'static str {
        ["2d_physics", "3d_physics", "2d_render", "3d_render", "2d_navigation", "3d_navigation", "avoidance"]
            [self as usize]
    }
}

arguments! {
    /// Name collision layers, or other layers.
    ///
    /// Afterwards `collision_layer` and `collision_mask` take these names.
    struct Layers {
        /// Which layers.
        kind: LayerKind,
        /// Each layer's number with its name, such as `{"1": "World", "2": "Player"}`; `null` takes a name away.
        names: crate::Props,
    }

    /// Add or change an audio bus: its volume, where it sends, its sound effects.
    ///
    /// The project's bus layout is saved at once. `inspect settings` lists the buses.
    struct Bus {
        /// Its name, which a player's `bus` property takes. `Master` always exists.
        name: String,
        /// An earlier bus to send to. Default: as it was, or `Master`.
        send: Option<String>,
        /// Its volume in decibels.
        volume_db: Option<f32>,
        /// Whether it is silent.
        mute: Option<bool>,
        /// All its effects, such as `[{"new": "AudioEffectReverb", "room_size": 0.4}]`. Default: keep them.
        #[schemars(with = "Option<Vec<crate::Props>>")]
        effects: Option<Vec<Value>>,
        /// Delete the bus.
        #[serde(default)]
        remove: bool,
    }

    /// Add or change translations of texts into other languages, for localisation.
    ///
    /// They are kept in a CSV file, which is imported and entered in the project's settings. Controls translate their
    /// texts by themselves, and scripts with `tr()`. `file read` shows them.
    struct Translate {
        /// Each key with its text by locale, such as `{"PLAY": {"en": "Play", "fr": "Jouer"}}`; `null` deletes a key.
        messages: crate::Props,
        /// Default: `res://translations.csv`.
        path: Option<String>,
    }
}
