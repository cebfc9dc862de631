//! What an edit's reply, `inspect check` and `inspect uses` find.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::harness::{EMPTY_SCENE, Editor, Project};

const MAIN: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://hero.gd" id="1"]

[node name="Main" type="Node2D"]
script = ExtResource("1")

[node name="Timer" type="Timer" parent="."]

[connection signal="timeout" from="Timer" to="." method="heal"]
"#;
const HERO: &str = "\u{feff}class_name Hero\r\nextends Node2D\r\n\r\nfunc heal() -> void:\r\n\t$Timer.start()\r\n\r\nfunc hit(points: int) -> int:\r\n\treturn points\r\n";
const FOE: &str = "extends Node\n\nfunc attack(hero: Hero, unused: int) -> void:\n\thero.hit(1)\n";

fn write(path: &str, text: &str) -> Value {
    json!({"op": "write", "path": path, "text": text})
}

fn patch(path: &str, old: &str, new: &str) -> Value {
    json!({"op": "patch", "path": path, "old": old, "new": new})
}

/// The reply's findings, without the lines that they quote.
fn findings(reply: &str) -> Vec<&str> {
    reply.lines().filter(|line| ["error: ", "warning: ", "! "].iter().any(|start| line.starts_with(start))).collect()
}

#[track_caller]
fn assert_finds(reply: &str, expected: &[&str]) {
    let found = findings(reply);
    let is_all_there = expected.iter().all(|text| found.iter().any(|line| line.contains(text)));
    assert!(is_all_there && found.len() == expected.len(), "expected {expected:#?} in:\n{reply}");
}

fn allow_broken_sources(project: &Project) {
    for error in ["Parse Error", "Compile Error", "Failed to load script", "SHADER ERROR", "Shader compilation failed"]
    {
        project.allow_log_error(error);
    }
}

#[test]
fn an_edit_tells_what_it_broke() {
    let editor =
        Editor::headless(&[("main.tscn", MAIN), ("copy.tscn", MAIN), ("hero.gd", HERO), ("der Bösewicht #1.gd", FOE)]);
    allow_broken_sources(&editor);

    // Errors and warnings come with their lines, once.
    let reply = editor.edit(write("res://a.gd", "extends Node\n\nfunc f() -> int:\n\tvar idle := 1\n\treturn \"x\"\n"));
    assert!(reply.contains("error: res://a.gd:5: ") && reply.contains("\n    return \"x\"\n"), "{reply}");
    assert!(reply.contains("warning: res://a.gd:4: (UNUSED_VARIABLE)") && !reply.contains("Godot:"), "{reply}");
    let reply = editor.edit(patch("res://a.gd", "extends Node\n", "extends Node\n\n"));
    assert_finds(&reply, &[]);
    assert!(reply.ends_with("Errors from before remain in res://a.gd; inspect check lists them"), "{reply}");
    let reply = editor.edit(patch("res://a.gd", "\"x\"", "idle"));
    assert_eq!(reply.lines().count(), 2, "{reply}");
    let reply = editor.edit(write("res://syntax.gd", "extends Node\nvar a = (1 +)\nfunc g()\n\tpass\n"));
    assert!(reply.contains("error: res://syntax.gd:2: ") && reply.contains("error: res://syntax.gd:4: "), "{reply}");

    // A class that comes later in the batch is no fault, and its user works.
    let user = write("res://user.gd", "extends Node\n@export var speed := 3\nvar late: Late\n");
    assert_finds(&editor.edit(json!([user, write("res://late.gd", "class_name Late\nextends Node\n")])), &[]);
    editor.edit(json!({"op": "add", "name": "User", "type": "Node", "props": {"script": "res://user.gd", "speed": 4}}));

    // A dependant's new error is told, and its old warning is not.
    let dry = json!({"dry_run": true, "ops": [patch("res://hero.gd", "points: int", "points: int, _more: int")]});
    assert_finds(&editor.call("edit", dry), &["error: res://der Bösewicht #1.gd:4: Too few arguments"]);
    assert_finds(&editor.edit(patch("res://hero.gd", "return points", "return points + 1")), &[]);

    let reply = editor.edit(patch("res://hero.gd", "func heal", "func mend"));
    assert_finds(
        &reply,
        &["res://main.tscn: the connection Timer.timeout -> Main.heal", "res://copy.tscn: the connection"],
    );
    assert_finds(&editor.edit(patch("res://hero.gd", "func mend", "func heal")), &[]);
    let bare = json!({"dry_run": true, "ops": [{"op": "set", "node": ".", "props": {"script": null}}]});
    assert_finds(&editor.call("edit", bare), &["Timer.timeout -> Main.heal leads to no method"]);

    let connect = json!({"op": "connect", "node": "Timer", "signal": "ready", "to": ".", "method": "later"});
    assert_finds(&editor.call("edit", json!({"dry_run": true, "ops": [connect]})), &["Main.later leads to no method"]);
    assert_finds(
        &editor.edit(json!([connect, patch("res://hero.gd", "func hit", "func later(): pass\nfunc hit")])),
        &[],
    );

    let reply = editor.edit(write("res://loads.gd", "extends Node\nvar icon := load(\"res://gone.png\")\n"));
    assert_finds(&reply, &["error: res://loads.gd:2: res://gone.png does not exist"]);

    editor.edit(json!({"op": "autoload", "name": "Score", "path": "res://a.gd"}));
    assert_finds(&editor.edit(write("res://scores.gd", "extends Node\nfunc f() -> void:\n\tScore.f()\n")), &[]);
    let reply = editor.edit(json!({"op": "autoload", "name": "Score", "remove": true}));
    assert_finds(&reply, &["error: res://scores.gd:3: "]);

    shaders_and_nodes(&editor);
}

#[test]
fn a_windowed_editor_tells_the_same() {
    let editor = Editor::windowed(EMPTY_SCENE);
    allow_broken_sources(&editor);
    shaders_and_nodes(&editor);
    assert_finds(
        &editor.edit(write("res://a.gd", "extends Node\nvar a := b\n")),
        &["a.gd:2: Identifier", "a.gd:2: Cannot infer"],
    );
}

fn shaders_and_nodes(editor: &Editor) {
    let shader = "shader_type canvas_item;\n#include \"tint.gdshaderinc\"\nvoid fragment() {\n\tCOLOR = TINT;\n}\n";
    let include = write("res://tint.gdshaderinc", "// A colour.\nconst vec4 TINT = vec4(1.0);\n");
    assert_finds(&editor.edit(json!([include, write("res://glow.gdshader", shader)])), &[]);
    let reply = editor.edit(patch("res://glow.gdshader", "= TINT", "= TINT * nothing"));
    assert_finds(&reply, &["error: res://glow.gdshader:4: Unknown identifier"]);
    editor.edit(patch("res://glow.gdshader", " * nothing", ""));
    assert_finds(
        &editor.edit(patch("res://tint.gdshaderinc", "vec4(1.0)", "1")),
        &["error: res://tint.gdshaderinc:2: "],
    );

    let area = |name| json!({"op": "add", "name": name, "type": "Area2D"});
    assert_finds(&editor.edit(json!([area("A"), area("B")])), &["warning: node A, B: This node has no shape"]);
    assert_finds(&editor.edit(json!({"op": "set", "node": "A", "props": {"gravity": 5}})), &[]);
    let props = json!({"shape": {"new": "CircleShape2D"}});
    let shape = json!({"op": "add", "parent": "A", "name": "Shape", "type": "CollisionShape2D", "props": props});
    assert_finds(&editor.edit(shape), &[]);
    let reply = editor.edit(json!({"op": "set", "node": "A/Shape", "props": {"shape": null}}));
    assert_finds(&reply, &["warning: node A/Shape: A shape must be provided"]);
    assert_finds(
        &editor.edit(json!({"op": "remove", "node": "A/Shape"})),
        &["warning: node A: This node has no shape"],
    );
}

const FAULTY: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://faulty.gd" id="1"]

[sub_resource type="Animation" id="a"]
tracks/0/type = "value"
tracks/0/path = NodePath("Gone:position")
tracks/1/type = "value"
tracks/1/path = NodePath("Body:postion")
tracks/2/type = "value"
tracks/2/path = NodePath("Body:position:x")
tracks/3/type = "value"
tracks/3/path = NodePath("../Outside:position")

[sub_resource type="AnimationLibrary" id="l"]
_data = {&"walk": SubResource("a")}

[sub_resource type="NavigationPolygon" id="n"]

[sub_resource type="Environment" id="e"]
sdfgi_enabled = true

[node name="Faulty" type="Node2D"]
script = ExtResource("1")

[node name="Body" type="StaticBody2D" parent="."]

[node name="Player" type="AnimationPlayer" parent="."]
libraries = {&"": SubResource("l")}

[node name="Region" type="NavigationRegion2D" parent="."]
navigation_polygon = SubResource("n")

[node name="World" type="WorldEnvironment" parent="."]
environment = SubResource("e")

[connection signal="ready" from="Body" to="." method="_on_nothing"]
"#;
const FAULTY_SCRIPT: &str = "extends Node2D
@export var target: Node2D
@export var optional: Node2D
func _process(_delta: float) -> void:
\t$Bodi.hide()
\t$Body.hide()
\t$\"../Sibling\".hide()
\tif optional and Input.is_action_pressed(\"jump\") and Input.is_action_pressed(\"ui_up\"):
\t\ttarget.hide()
";

#[test]
fn check_and_uses_cover_the_project_and_run_none_of_it() {
    let editor = Editor::headless(&[("main.tscn", MAIN), ("hero.gd", HERO)]);
    let check = |path: &str| editor.call("inspect", json!({"action": "check", "path": path}));
    assert_eq!(check(""), "Nothing wrong in 2 files.");

    let lost = MAIN.replace("hero.gd", "lost.gd");
    editor.edit(json!([
        write("res://faulty.gd", FAULTY_SCRIPT),
        write("res://faulty.tscn", FAULTY),
        write("res://foe.gd", FOE)
    ]));
    let mut expected = vec![
        "error: res://faulty.gd:5: \"Bodi\" leads nowhere from res://faulty.tscn node Faulty; did you mean \"Body\"?",
        "error: res://faulty.gd:8: no input action \"jump\"",
        "error: res://faulty.tscn: the connection Body.ready -> Faulty._on_nothing leads to no method",
        "node Faulty: the exported node reference \"target\" is empty",
        "node Player: the animation \"walk\" has a track for the missing node \"Gone\"",
        "the missing property \"Body:postion\"",
        "node Region: its navigation was never baked",
        "node World: sdfgi_enabled has no effect with the project's renderer",
        "node Body: ",
    ];
    assert_finds(&check("res://faulty.tscn"), &expected);
    assert_finds(&check("faulty.gd"), &expected[..2]);
    // In a tab that is not in front, Godot's own warning takes the place of the last.
    editor.call("editor", json!({"action": "open", "path": "res://faulty.tscn"}));
    editor.call("editor", json!({"action": "open", "path": "res://main.tscn"}));
    editor.write("lost.tscn", lost);
    expected[8] = "node Body: This node has no shape";
    expected.extend(["error: res://lost.tscn:3: res://lost.gd does not exist", "res://foe.gd:3: (UNUSED_PARAMETER)"]);
    assert_finds(&check("res://"), &expected);
    assert_eq!(editor.person("return root.scene_file_path"), "res://main.tscn");
    assert!(editor.fails("inspect", json!({"action": "check", "path": "res://no.gd"})).starts_with("not_found"));

    // Warnings that take turns are folded too.
    let log = |since: Option<&str>| editor.call("inspect", json!({"action": "log", "since": since}));
    let earlier = log(None);
    editor.person("for turn in 3: push_warning('tick'); push_warning('tock')");
    let folded = log(earlier.rsplit(' ').next());
    assert!(folded.contains("tick (×3)\n") && folded.contains("tock (×3)\n"), "{folded}");

    // A tool script is the only code that the editor runs.
    let marks = "@tool\nextends Node\nfunc _init() -> void:\n\tFileAccess.open(\"res://ran\", FileAccess.WRITE)\n";
    editor.write("marks.gd", marks);
    editor.write("marks.tscn", MAIN.replace("hero.gd", "marks.gd"));
    assert!(check("marks.tscn").contains("since a tool script would run"));
    assert!(!editor.path("ran").exists());

    let uses = |mut arguments: Value| {
        arguments["action"] = "uses".into();
        editor.call("inspect", arguments)
    };
    let of_script = uses(json!({"path": "res://hero.gd"}));
    assert!(of_script.starts_with("2 uses of res://hero.gd:\nres://main.tscn:3: [ext_resource"), "{of_script}");
    assert!(of_script.ends_with("res://foe.gd:3: func attack(hero: Hero, unused: int) -> void:"), "{of_script}");
    editor.edit(json!({"op": "add", "name": "Foe", "type": "Node", "props": {"script": "res://foe.gd"}}));
    assert_eq!(uses(json!({"path": "foe.gd"})), "1 use of res://foe.gd:\nres://main.tscn (unsaved)");
    assert_eq!(
        uses(json!({"node": "Timer"})),
        "2 uses of Timer:\nconnection Timer.timeout -> Main.heal\nres://hero.gd:5: $Timer.start()"
    );
    assert!(uses(json!({"node": "Body", "scene": "res://faulty.tscn"})).contains("Player: animation \"walk\""));
    assert!(uses(json!({"node": "Foe"})).starts_with("Nothing refers to Foe"));
    let of_signal = uses(json!({"signal": "timeout"}));
    assert!(
        of_signal.contains("res://main.tscn: Timer.timeout") && of_signal.contains("res://lost.tscn:10: "),
        "{of_signal}"
    );
    assert!(
        editor
            .fails("inspect", json!({"action": "uses", "node": "Timer", "signal": "timout"}))
            .contains("did you mean")
    );
}

/// As with a second editor, which wants the port that the first one has.
#[test]
fn scripts_are_checked_when_the_language_servers_port_is_taken() {
    let held = TcpListener::bind("127.0.0.1:0").unwrap();
    held.set_nonblocking(true).unwrap();
    let [dap, debug] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    let ports = format!(
        "-- --lsp-port {} --dap-port {dap} --debug-server tcp://127.0.0.1:{debug}",
        held.local_addr().unwrap().port()
    );
    let project = Project::new(EMPTY_SCENE);
    let client = project.client(&ports.split(' ').collect::<Vec<_>>());
    assert_finds(
        &client.edit(write("res://a.gd", "extends Node\nfunc f(a: int) -> void:\n\tpass\n")),
        &["UNUSED_PARAMETER"],
    );
    assert!(held.accept().is_err(), "the port's owner is left alone");
}
