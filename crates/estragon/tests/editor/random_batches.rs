//! Random batches of every op: whatever fails or is undone leaves no trace, and redo brings it all back.
//!
//! `ESTRAGON_SEED` and `ESTRAGON_ROUNDS` choose another run.

mod tiles;
mod timelines;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::Editor;
use crate::level;

struct Dice {
    rng: fastrand::Rng,
    /// Makes new names.
    serial: u32,
    nodes: Vec<String>,
    files: Vec<String>,
    /// Makes an op.
    op: fn(&mut Dice) -> Value,
}

impl Dice {
    fn new(default_seed: u64) -> Self {
        let seed = std::env::var("ESTRAGON_SEED").map_or(default_seed, |seed| seed.parse().unwrap());
        eprintln!("ESTRAGON_SEED={seed}");
        Self { rng: fastrand::Rng::with_seed(seed), serial: 0, nodes: Vec::new(), files: Vec::new(), op: Self::op }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn name(&mut self, stem: &str) -> String {
        self.serial += 1;
        format!("{stem}{}", self.serial)
    }

    fn file(&mut self, extensions: &[&str]) -> String {
        let fitting: Vec<_> =
            self.files.iter().filter(|name| extensions.iter().any(|end| name.ends_with(end))).cloned().collect();
        self.pick(&fitting)
    }

    fn op(&mut self) -> Value {
        let (node, other) = (self.pick(&self.nodes.clone()), self.pick(&self.nodes.clone()));
        let (number, class) =
            (self.rng.i32(1..90), self.pick(&["Node2D", "Sprite2D", "Area2D", "Label", "Node3D", "VBoxContainer"]));
        let folder = self.pick(&["", "sub/", "sub/deep/"]);
        match self.rng.u32(..30) {
            0 | 1 => {
                json!({"op": "add", "parent": node, "name": self.name("N"), "type": class, "groups": ["new"], "index": 0, "children": [
                {"type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D", "radius": number}}}]})
            }
            2 => json!({"op": "add", "parent": node, "instance": self.file(&[".tscn"])}),
            3..=6 => json!({"op": "set", "node": node, "props": self.pick(&[
                json!({"position:x": number, "rotation": 0.5}),
                json!({"rotation:y": 0.3, "scale:x": 2}),
                json!({"hframes": number, "frame": number - 1}),
                json!({"shape:radius": number}),
                json!({"material:light_mode": number % 3}),
                json!({"anchors_preset": "Center", "text": "hello"}),
                json!({"metadata/link": {"$entity": other}, "unique_name_in_owner": true}),
                json!({"script": null}),
            ])}),
            7 => json!({"op": "set", "node": node, "props": {"script": self.file(&[".gd"])}, "groups": ["set"]}),
            8 => json!({"op": "remove", "node": node}),
            9 => json!({"op": "move", "node": node, "parent": other}),
            10 => json!({"op": "move", "node": node, "index": 0}),
            11 => json!({"op": "rename", "node": node, "name": self.name("R")}),
            12 => json!({"op": "duplicate", "node": node}),
            13 => json!({"op": "change_type", "node": node, "type": class}),
            14 => {
                json!({"op": "connect", "node": node, "signal": "renamed", "to": other, "method": "set_process", "binds": [true]})
            }
            15 => json!({"op": "disconnect", "node": node, "signal": self.pick(&["renamed", "pressed"])}),
            16 => json!({"op": "pack", "node": node, "path": format!("{folder}{}.tscn", self.name("part"))}),
            17 => json!({"op": "make_local", "node": node}),
            18 => {
                json!({"op": "write", "path": format!("{folder}{}.gd", self.name("script")), "text": "extends Node\n@export var friend: Node\n"})
            }
            19 => {
                json!({"op": "patch", "path": self.file(&[".gd"]), "old": "extends", "new": format!("# {number}\nextends")})
            }
            20 => match number % 2 {
                0 => json!({"op": "resource", "path": self.file(&[".tres"]), "props": {"blend_mode": number % 4}}),
                _ => {
                    json!({"op": "resource", "path": format!("{folder}{}.tres", self.name("look")), "type": "CanvasItemMaterial"})
                }
            },
            21 => {
                let path = self.file(&[".gd", ".tres", "door.tscn"]);
                json!({"op": "move_file", "path": path, "to": format!("{folder}{}_{}", self.name("m"), path.rsplit(['/', '_']).next().unwrap())})
            }
            22 => {
                json!({"op": "setting", "name": self.pick(&["physics/2d/default_gravity", "game/speed"]), "value": number})
            }
            23 => json!({"op": "call", "node": node, "method": "rotate", "args": [number]}),
            25.. => self.op_on_looks(&node, number),
            _ => match number % 2 {
                0 => {
                    json!({"op": "input", "name": self.pick(&["jump", "ui_accept"]), "events": ["Space"], "remove": number % 4 == 0})
                }
                _ => json!({"op": "autoload", "name": self.pick(&["One", "Two"]), "path": self.file(&[".gd"])}),
            },
        }
    }

    fn op_on_looks(&mut self, node: &str, number: i32) -> Value {
        let (name, label) = (self.name("G"), self.pick(&["Button", node]));
        let media = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("dot.svg");
        std::fs::write(&media, r#"<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"/>"#).unwrap();
        self.pick(&[
            json!({"op": "layout", "node": label, "preset": "bottom_right", "margin": number}),
            json!({"op": "theme", "node": label, "font_sizes": {"font_size": number}}),
            json!({"op": "theme", "path": "ui.theme.tres", "type": "Label", "constants": {"outline_size": number}}),
            json!({"op": "shape", "parent": node, "outline": {"sides": 3, "radius": number}, "collision": "area"}),
            json!({"op": "generate", "parent": node, "name": name, "pattern": "ring", "count": 2, "radius": number, "item": {"type": "Marker2D"}}),
            json!({"op": "layers", "kind": "2d_physics", "names": {"1": name}}),
            json!({"op": "bus", "name": "Music", "volume_db": -number}),
            json!({"op": "translate", "messages": {&name: {"en": "text"}}}),
            json!({"op": "import", "source": media, "path": format!("{name}.svg"), "credit": {"licence": "CC0"}}),
            json!({"op": "credits"}),
        ])
    }

    /// Ops that all apply. Each that a dry run refuses is dropped, which tries a rollback too.
    fn batch(&mut self, editor: &Editor) -> Vec<Value> {
        let paths = editor.person(
            "return ['.'] + root.find_children('*', '', true, true).map(func(n): return str(root.get_path_to(n)))",
        );
        self.nodes = serde_json::from_value(paths).unwrap();
        self.files = editor.files().into_keys().collect();
        let mut ops = Vec::new();
        for _ in 0..self.rng.usize(2..9) {
            ops.push((self.op)(self));
            match editor.try_call("edit", json!({"ops": ops, "dry_run": true})) {
                Ok(_) => {}
                Err(error) if error.starts_with("internal") => panic!("{error}\n{}", json!(ops)),
                Err(_) => drop(ops.pop()),
            }
        }
        ops.push(json!({"op": "set", "node": ".", "props": {"metadata/round": self.name("")}}));
        ops
    }
}

fn rounds(default: usize) -> usize {
    std::env::var("ESTRAGON_ROUNDS").map_or(default, |rounds| rounds.parse().unwrap())
}

/// The project's files, and the open scene and cached resources as saving would write them.
fn state(editor: &Editor) -> BTreeMap<String, String> {
    let mut state: BTreeMap<_, _> =
        editor.files().into_iter().map(|(name, bytes)| (name, String::from_utf8_lossy(&bytes).into_owned())).collect();

    let resources: Vec<_> = state.keys().filter(|name| name.ends_with(".tres")).collect();
    let held = editor.person(&format!(
        "await frames(2)
        var packed = PackedScene.new()
        packed.pack(root)
        var path = OS.get_environment('TEMP') + '/state.tscn'
        ResourceSaver.save(packed, path)
        var text = FileAccess.get_file_as_string(path)
        for file in {}:
            var held = load(file)
            text += str([file, held.get('blend_mode'), held.get('light_mode'), held.get('Label/constants/outline_size'), AudioServer.bus_count]) + '\\n'
        # Godot numbers nodes as it saves them, and renumbers one whose number a new node has too.
        return RegEx.create_from_string(' unique_id=[0-9]+| [a-z_]+_path=PackedInt32Array[(].*?[)]').sub(text, '', true)",
        json!(resources)
    ));
    state.insert("what the editor holds".into(), held.as_str().unwrap().split_once('\n').unwrap().1.into());
    state
}

#[track_caller]
fn assert_same(actual: &BTreeMap<String, String>, expected: &BTreeMap<String, String>, when: &str, ops: &[Value]) {
    for name in actual.keys().chain(expected.keys()) {
        let (actual, expected) =
            (actual.get(name).map_or("(missing)", |it| it), expected.get(name).map_or("(missing)", |it| it));
        let only = |text: &str, other: &str| {
            text.lines()
                .filter(|line| text.matches(line).count() > other.matches(line).count())
                .collect::<Vec<_>>()
                .join("\n")
        };
        assert!(
            actual == expected,
            "{name} differs {when} {}\n--- has\n{}\n--- lacks\n{}",
            json!(ops),
            only(actual, expected),
            only(expected, actual)
        );
    }
}

#[test]
fn failed_and_undone_batches_leave_no_trace_and_redo_restores_them() {
    fail_undo_and_redo(&Editor::headless(level::FILES), Dice::new(1), 40);
}

fn fail_undo_and_redo(editor: &Editor, mut dice: Dice, default_rounds: usize) {
    for scene in ["door.tscn", "main.tscn"] {
        editor.call("editor", json!({"action": "save", "scene": scene}));
    }
    let (original, mut kept) = (state(editor), 0);
    let mut before = original.clone();
    for _ in 0..rounds(default_rounds) {
        let ops = dice.batch(editor);
        let mut failing = ops.clone();
        failing.insert(dice.rng.usize(..=ops.len()), json!({"op": "remove", "node": "Nobody"}));
        editor.fails("edit", json!({"ops": failing}));
        assert_same(&state(editor), &before, "after failing", &failing);

        editor.edit(json!(ops));
        let after = state(editor);
        editor.call("editor", json!({"action": "undo"}));
        assert_same(&state(editor), &before, "after undoing", &ops);
        if dice.rng.bool() {
            editor.call("editor", json!({"action": "redo"}));
            assert_same(&state(editor), &after, "after redoing", &ops);
            (before, kept) = (after, kept + 1);
        }
    }
    editor.call("editor", json!({"action": "undo", "steps": kept}));
    editor.call("editor", json!({"action": "save"}));
    assert_same(&state(editor), &original, "after undoing everything and saving", &[]);
}

#[test]
fn every_scene_on_disk_loads_whatever_is_saved_or_undone() {
    let editor = Editor::headless(level::FILES);
    // Godot 4.6's TreeItem caches only the new child when one is put first, and the scene dock trips over that later.
    editor.allow_log_error("is out of bounds (count + 1 = 2)");
    let mut dice = Dice::new(2);
    let mut calls = Vec::new();
    for _ in 0..rounds(60) {
        let (tool, arguments) = match dice.rng.u32(..8) {
            0..=3 => ("edit", json!({"ops": dice.batch(&editor), "save": dice.rng.bool()})),
            4 | 5 => ("editor", json!({"action": "undo", "steps": dice.rng.u32(1..4)})),
            6 => ("editor", json!({"action": "redo"})),
            _ => ("editor", json!({"action": "save"})),
        };
        let reply = editor.try_call(tool, arguments.clone());
        assert!(
            reply.as_ref().is_ok() || reply.as_ref().is_err_and(|error| error.contains("nothing more")),
            "{arguments}: {reply:?}"
        );
        calls.push(arguments);
        let scenes: Vec<_> = editor.files().into_keys().filter(|name| name.ends_with(".tscn")).collect();
        let broken = editor.person(&format!(
            "var broken = []
            for scene in {}:
                for dependency in ResourceLoader.get_dependencies(scene):
                    if not FileAccess.file_exists(dependency.rsplit('::', true, 1)[-1]):
                        broken.append([scene, dependency])
                ResourceLoader.load(scene, '', ResourceLoader.CACHE_MODE_IGNORE).instantiate().free()
            return broken",
            json!(scenes)
        ));
        assert_eq!(broken, json!([]), "after {}", json!(calls));
    }
}
