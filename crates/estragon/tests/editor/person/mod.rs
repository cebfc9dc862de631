//! Working beside a person, who uses a real mouse and keyboard.

mod dock;
mod made;
mod priority;
mod tasks;

use std::ops::Deref;
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};

use crate::harness::{Editor, PATIENCE};

const SCENE: &str = "\
[gd_scene format=3]

[node name=\"Main\" type=\"Node2D\"]

[node name=\"Mark\" type=\"Marker2D\" parent=\".\"]
position = Vector2(100, 100)
";

/// For the person's scripts: the dock, the badge, and `named`, which finds a control by its name or its text.
const PARTS: &str = "\
var base := EditorInterface.get_base_control()
var dialog := base.get_last_exclusive_window()
if not plugin.has_meta('parts'):
    plugin.set_meta('parts', ['Estragon', 'EstragonBadge'].map(func(name): return base.find_child(name, true, false)))
var dock: Control = plugin.get_meta('parts')[0]
var badge: Control = plugin.get_meta('parts')[1]
var named := func(text): return (dock.find_children('*', 'Control', true, false) + badge.get_children()).filter(\
    func(it): return it.name == text or it.get('text') == text).front()
";

/// A windowed editor that fills its screen.
struct Desk(Editor);

impl Deref for Desk {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        &self.0
    }
}

impl Desk {
    fn new(editor: Editor) -> Self {
        let window = editor.person("return DisplayServer.window_get_native_handle(DisplayServer.WINDOW_HANDLE)");
        let window = window.to_string();
        editor.xdotool(&["windowmove", &window, "0", "0", "windowsize", &window, "1280", "720"]);
        let desk = Self(editor);
        desk.until("base.get_window().position == Vector2i.ZERO and base.size == Vector2(1280, 720)");
        desk
    }

    /// Runs lines of GDScript that may use [`PARTS`].
    #[track_caller]
    fn run(&self, lines: &[&str]) -> Value {
        self.person(&format!("{PARTS}{}", lines.join("\n")))
    }

    #[track_caller]
    fn ask(&self, expression: &str) -> Value {
        self.run(&[&format!("return {expression}")])
    }

    #[track_caller]
    fn until(&self, expression: &str) {
        self.wait_until(expression, || self.run(&["await frames()", &format!("return {expression}")]) == true);
    }

    /// Real input, for whichever window has the focus.
    #[track_caller]
    fn input(&self, words: &str) {
        self.godot.display().xdotool(&words.split(' ').collect::<Vec<_>>());
    }

    /// Moves the mouse to the point on the screen that `expression` gives.
    #[track_caller]
    fn point_at(&self, expression: &str) {
        let at = self.run(&["await frames(3)", &format!("var at := Vector2i({expression})"), "return [at.x, at.y]"]);
        self.input(&format!("mousemove {} {}", at[0], at[1]));
    }

    #[track_caller]
    fn click(&self, name: &str) {
        let control = format!("named.call('{name}')");
        self.until(&format!("{control}.is_visible_in_tree()"));
        self.run(&[&format!("if named.call('Settings').is_ancestor_of({control}): named.call('Settings').ensure_control_visible({control})")]);
        self.point_at(&format!("{control}.get_screen_position() + {control}.size / 2"));
        self.input("click 1");
    }

    /// Sends a call without waiting for its reply.
    fn begin(&self, tool: &str, arguments: Value) -> Receiver<Value> {
        self.client.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }
}

fn reply_to(call: &Receiver<Value>) -> String {
    call.recv_timeout(PATIENCE).unwrap()["result"]["content"][0]["text"].as_str().unwrap().into()
}

fn adding(name: &str) -> Value {
    json!({"caption": format!("Add {name}"), "ops": [{"op": "add", "name": name, "type": "Node2D"}]})
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
