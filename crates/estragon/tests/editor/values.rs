//! Every type, in every spelling, lands exactly or is refused.

use serde_json::{Value, json};

use crate::harness::Editor;

const MAIN: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://all.gd" id="1"]
[node name="Main" type="Node2D"]
[node name="All" type="Node" parent="."]
script = ExtResource("1")
[node name="Sprite" type="Sprite2D" parent="."]
[node name="Label" type="Label" parent="."]
[node name="Mesh" type="MeshInstance3D" parent="."]
[node name="Box" type="VBoxContainer" parent="."]
[node name="Button" type="Button" parent="Box"]
"#;

const ALL: &str = r#"extends Node
enum Mood { CALM, VERY_ANGRY = 5 }
var hidden := 1
@export var yes: bool
@export var whole: int
@export var real: float
@export var text: String
@export var label: StringName
@export var path: NodePath
@export var v2: Vector2
@export var v2i: Vector2i
@export var v3: Vector3
@export var v3i: Vector3i
@export var v4: Vector4
@export var v4i: Vector4i
@export var rect: Rect2
@export var recti: Rect2i
@export var plane: Plane
@export var turn: Quaternion
@export var box: AABB
@export var t2: Transform2D
@export var axes: Basis
@export var t3: Transform3D
@export var lens: Projection
@export var tint: Color
@export var mood: Mood
@export_enum("red", "green") var team: String
@export_flags("Fire", "Water", "Earth") var elements: int
@export_flags_2d_physics var layers: int
@export var bytes: PackedByteArray
@export var ints: PackedInt32Array
@export var longs: PackedInt64Array
@export var floats: PackedFloat32Array
@export var doubles: PackedFloat64Array
@export var words: PackedStringArray
@export var points: PackedVector2Array
@export var vertices: PackedVector3Array
@export var fours: PackedVector4Array
@export var colors: PackedColorArray
@export var anything: Array
@export var cells: Array[Vector2i]
@export var shapes: Array[Shape2D]
@export var table: Dictionary
@export var prices: Dictionary[int, Color]
@export var target: Node2D
@export var targets: Array[Node]
@export var item: Item
@export var level: PackedScene
"#;

fn editor() -> Editor {
    Editor::headless(&[
        ("main.tscn", MAIN),
        ("all.gd", ALL),
        ("item.gd", "class_name Item extends Resource\n@export var worth := 1\n"),
        ("bomb.gd", "@tool\nclass_name Bomb extends Item\nfunc _init():\n\tEngine.set_meta(\"ran\", true)\n"),
        (
            "red.tres",
            "[gd_resource type=\"StandardMaterial3D\" format=3]\n[resource]\nalbedo_color = Color(1, 0, 0, 1)\n",
        ),
        ("wave.gdshader", "shader_type canvas_item;\nuniform float speed = 1.0;\nuniform vec4 tint: source_color;\n"),
    ])
}

fn set(editor: &Editor, node: &str, props: Value) -> Result<String, String> {
    editor.try_call("edit", json!({"ops": [{"op": "set", "node": node, "props": props}]}))
}

/// The value in the engine's own notation, read without Estragon.
fn held(editor: &Editor, node: &str, property: &str) -> Value {
    editor.person(&format!("return var_to_str(root.get_node('{node}').get_indexed('{property}'))"))
}

#[test]
fn every_type_survives_saving_and_can_be_sent_back_as_printed() {
    let editor = editor();
    let cases = [
        ("yes", json!("true"), "true"),
        ("whole", json!("9007199254740993"), "9007199254740993"),
        ("real", json!("4.0"), "4.0"),
        ("text", json!("Vector2(1, 2)\n\"[b]\""), "\"Vector2(1, 2)\n\\\"[b]\\\"\""),
        ("label", json!("jump"), "&\"jump\""),
        ("path", json!({"$entity": "Sprite"}), "NodePath(\"../Sprite\")"),
        ("v2", json!({"x": 1, "y": 2.5}), "Vector2(1, 2.5)"),
        ("v2i", json!("Vector2i(1, -2)"), "Vector2i(1, -2)"),
        ("v3", json!("[1, 2, 0.1]"), "Vector3(1, 2, 0.1)"),
        ("v3i", json!([1, 2, 3]), "Vector3i(1, 2, 3)"),
        ("v4", json!({"$type": "Vector4", "value": [1, 2, 3, 4]}), "Vector4(1, 2, 3, 4)"),
        ("v4i", json!([1, 2, 3, 4]), "Vector4i(1, 2, 3, 4)"),
        ("rect", json!({"position": [1, 2], "size": [3, 4]}), "Rect2(1, 2, 3, 4)"),
        ("recti", json!([1, 2, 3, 4]), "Rect2i(1, 2, 3, 4)"),
        ("plane", json!({"normal": [0, 1, 0], "d": 2}), "Plane(0, 1, 0, 2)"),
        ("turn", json!([0, 1, 0, 0]), "Quaternion(0, 1, 0, 0)"),
        ("box", json!([[1, 2, 3], [4, 5, 6]]), "AABB(1, 2, 3, 4, 5, 6)"),
        ("t2", json!([[1, 2], [3, 4], [5, 6]]), "Transform2D(1, 2, 3, 4, 5, 6)"),
        ("axes", json!({"x": [1, 2, 3], "y": [4, 5, 6], "z": [7, 8, 9]}), "Basis(1, 4, 7, 2, 5, 8, 3, 6, 9)"),
        (
            "t3",
            json!("Transform3D(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)"),
            "Transform3D(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)",
        ),
        (
            "lens",
            json!((1..=16).collect::<Vec<_>>()),
            "Projection(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)",
        ),
        ("tint", json!("cyan"), "Color(0, 1, 1, 1)"),
        ("mood", json!("VERY_ANGRY"), "5"),
        ("team", json!("green"), "\"green\""),
        ("elements", json!(["Fire", "earth"]), "5"),
        ("layers", json!([1, 3]), "5"),
        ("bytes", json!([0, 255]), "PackedByteArray(0, 255)"),
        ("ints", json!([1, -2]), "PackedInt32Array(1, -2)"),
        ("longs", json!("PackedInt64Array(5000000000)"), "PackedInt64Array(5000000000)"),
        ("floats", json!([0.5, 1]), "PackedFloat32Array(0.5, 1)"),
        ("doubles", json!([0.1]), "PackedFloat64Array(0.1)"),
        ("words", json!(["a, b", "4"]), "PackedStringArray(\"a, b\", \"4\")"),
        ("points", json!("PackedVector2Array(0, 1, 2, 3)"), "PackedVector2Array(0, 1, 2, 3)"),
        ("vertices", json!([[0, 1, 2]]), "PackedVector3Array(0, 1, 2)"),
        ("fours", json!([[0, 1, 2, 3]]), "PackedVector4Array(0, 1, 2, 3)"),
        ("colors", json!(["#ff0000", [0, 0, 2]]), "PackedColorArray(1, 0, 0, 1, 0, 0, 2, 1)"),
        (
            "anything",
            json!([1, 2.0, "a", "Vector2(1, 2)", {"$type": "String", "value": "Color(1, 1, 1)"}, null, [true]]),
            "[1, 2.0, \"a\", Vector2(1, 2), \"Color(1, 1, 1)\", null, [true]]",
        ),
        ("cells", json!([[1, 2]]), "Array[Vector2i]([Vector2i(1, 2)])"),
        (
            "table",
            json!({"$type": "Dictionary", "value": [["Vector2i(1, 1)", {"new": "day"}]]}),
            "{\nVector2i(1, 1): {\n\"new\": \"day\"\n}\n}",
        ),
        ("prices", json!({"3": "red"}), "Dictionary[int, Color]({\n3: Color(1, 0, 0, 1)\n})"),
        ("metadata/spot", json!("Vector3(1, 2, 3)"), "Vector3(1, 2, 3)"),
    ];
    let mut props: serde_json::Map<_, _> =
        cases.iter().map(|(name, json, _)| (name.to_string(), json.clone())).collect();
    props.extend([
        ("shapes".into(), json!([{"new": "CircleShape2D", "radius": 3}])),
        ("target".into(), json!("Sprite")),
        ("targets".into(), json!([".", {"$entity": "Box/Button"}])),
        ("item".into(), json!({"new": "Item", "worth": 7})),
    ]);
    set(&editor, "All", props.into()).unwrap();
    let printed = editor.call("inspect", json!({"action": "get", "node": "All"}));
    let printed: Value = serde_json::from_str(printed.lines().nth(1).unwrap()).unwrap();
    editor
        .call("edit", json!({"save": true, "ops": [{"op": "add", "name": "Copy", "type": "Node", "props": printed}]}));
    editor.call("editor", json!({"action": "close"}));
    editor.call("editor", json!({"action": "open", "path": "res://main.tscn"}));

    for node in ["All", "Copy"] {
        let names = json!(cases.iter().map(|(name, ..)| name).collect::<Vec<_>>());
        let all = editor
            .person(&format!("return {names}.map(func(name): return var_to_str(root.get_node('{node}').get(name)))"));
        for (index, (name, _, expected)) in cases.iter().enumerate() {
            assert_eq!(all[index], *expected, "{node}:{name}");
        }
        let objects = format!(
            "var n = root.get_node('{node}')\nreturn [n.shapes[0].radius, n.target.name, n.targets[1].name, n.item.worth]"
        );
        assert_eq!(editor.person(&objects), json!([3.0, "Sprite", "Button", 7]));
    }
}

#[test]
fn values_are_read_by_the_property_and_misfits_change_nothing() {
    let editor = editor();
    for spelling in [json!({"x": 1, "y": 2}), json!([1, 2]), json!("{\"x\":1,\"y\":2}"), json!("Vector2(1, 2)")] {
        set(&editor, "Sprite", json!({"position": [0, 0]})).unwrap();
        set(&editor, "Sprite", json!({"position": spelling})).unwrap();
        assert_eq!(held(&editor, "Sprite", "position"), "Vector2(1, 2)");
    }
    set(
        &editor,
        "Label",
        json!({"text": "4.0", "rotation": "4.0", "horizontal_alignment": "HORIZONTAL_ALIGNMENT_CENTER"}),
    )
    .unwrap();
    assert_eq!(
        editor.person("var l = root.get_node('Label')\nreturn [l.text, l.rotation, l.horizontal_alignment]"),
        json!(["4.0", 4.0, 1])
    );
    set(&editor, "Mesh", json!({"material_override": "res://red.tres", "process_mode": "PROCESS_MODE_ALWAYS"}))
        .unwrap();
    assert_eq!(held(&editor, "Mesh", "material_override:resource_path"), "\"res://red.tres\"");

    editor.allow_log_error("p_frame");
    editor.call("editor", json!({"action": "save"}));
    let saved = editor.files();
    for (node, props, error) in [
        ("Sprite", json!({"position": [1]}), "bad_request: op 1: Sprite:position: [1] is not a Vector2"),
        (
            "Sprite",
            json!({"positon": [1, 2]}),
            "not_found: op 1: no property \"positon\" on Sprite (Sprite2D); did you mean \"position\"?",
        ),
        ("Sprite", json!({"frame": 9}), "Sprite:frame does not take 9; it stays 0"),
        ("Sprite", json!({"modulate": "reddish"}), "is not a Color"),
        ("Sprite", json!({"z_index": 1.5}), "is not a whole number"),
        ("Sprite", json!({"process_mode": 17}), "is not one of: Inherit (0)"),
        ("Sprite", json!({"texture": "res://red.tres"}), "is a StandardMaterial3D, not a Texture2D"),
        ("Sprite", json!({"texture:width": 4}), "Sprite:texture is empty"),
        ("Sprite", json!({"script": {"new": "GDScript", "source_code": "@tool"}}), "forbidden"),
        ("Sprite", json!({"script": "res://item.gd"}), "extends Resource, which Sprite (Sprite2D) is not"),
        (
            "Mesh",
            json!({"material_override": "res://blue.tres"}),
            "not_found: op 1: Mesh:material_override: no file res://blue.tres",
        ),
        ("Mesh", json!({"albedo_color": "red"}), "did you mean \"material_override:albedo_color\"?"),
        ("Box/Button", json!({"position": [9, 9]}), "laid out by its VBoxContainer"),
        ("All", json!({"hidden": 2}), "only an @export variable"),
        ("All", json!({"bytes": [256]}), "cannot hold 256"),
        ("All", json!({"team": "blue"}), "one of: red, green"),
        ("All", json!({"target": "Label"}), "is a Label, not a Node2D"),
        ("All", json!({"level": "res://main.tscn"}), "cannot hold itself"),
        ("All", json!({"item": {"new": "Bomb"}}), "forbidden"),
        ("All", json!({"item": {"new": "Resource", "script": "res://bomb.gd"}}), "forbidden"),
        ("All", json!({"item": "Object(Resource,\"script\":Resource(\"res://bomb.gd\"))"}), "op 1: All:item"),
    ] {
        let refusal = set(&editor, node, props.clone()).expect_err(&props.to_string());
        assert!(refusal.contains(error), "{props}: {refusal}");
    }
    assert_eq!(editor.person("return Engine.has_meta('ran')"), false);
    assert!(!editor.call("inspect", json!({"action": "status"})).contains("Unsaved"));
    editor.call("editor", json!({"action": "save"}));
    assert!(editor.files() == saved);
}

#[test]
fn names_reach_inside_values_and_replies_say_what_the_engine_holds() {
    let editor = editor();
    let material = json!({"new": "ShaderMaterial", "shader_parameter/speed": 2, "shader": "res://wave.gdshader"});
    set(&editor, "Sprite", json!({"frame": 3, "hframes": 4, "material": material})).unwrap();
    let reply = set(&editor, "Sprite", json!({"material:shader_parameter/tint": "red", "position:y": 7})).unwrap();
    assert!(reply.ends_with(r##"set Sprite {"material:shader_parameter/tint":"#ff0000","position:y":7}"##), "{reply}");
    assert_eq!(held(&editor, "Sprite", "material:shader_parameter/speed"), "2.0");

    set(&editor, "Sprite", json!({"hframes": 1})).unwrap();
    assert_eq!(held(&editor, "Sprite", "frame"), "0");
    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(held(&editor, "Sprite", "frame"), "3");

    set(&editor, "All", json!({"points": [[0, 0], [1, 1]], "points:1:y": 5, "table": {"a": [1]}, "table:a:0": 2}))
        .unwrap();
    assert_eq!(held(&editor, "All", "points"), "PackedVector2Array(0, 0, 1, 5)");
    assert_eq!(held(&editor, "All", "table"), "{\n\"a\": [2]\n}");

    // Resources that keep their content in lists of their own.
    editor.person(
        "var curve = Curve.new()
        curve.add_point(Vector2(0.5, 1))
        var clip = Animation.new()
        clip.track_set_path(clip.add_track(Animation.TYPE_VALUE), 'Sprite:position')
        clip.track_insert_key(0, 1.0, Vector2(3, 4))
        root.set_meta('lists', [curve, clip])",
    );
    let printed = editor.call("inspect", json!({"action": "get", "props": ["metadata/lists"]}));
    set(&editor, "Mesh", serde_json::from_str(printed.lines().nth(1).unwrap()).unwrap()).unwrap();
    let lists = "var lists = root.get_node('Mesh').get_meta('lists')\nreturn [lists[0].sample(0.5), lists[1].track_get_key_value(0, 0).y]";
    assert_eq!(editor.person(lists), json!([1.0, 4.0]));

    let reply = set(&editor, "Label", json!({"custom_minimum_size": [50, 40], "size": [200, 1]})).unwrap();
    assert!(reply.ends_with("! Label:size holds [200,40], not [200,1]"), "{reply}");
    set(&editor, "Label", json!({"theme_override_colors/font_color": "red", "metadata/a": 1})).unwrap();
    set(&editor, "Label", json!({"theme_override_colors/font_color": null, "metadata/a": null})).unwrap();
    assert_eq!(
        editor.person(
            "var l = root.get_node('Label')\nreturn [l.has_theme_color_override('font_color'), l.has_meta('a')]"
        ),
        json!([false, false])
    );
}
