//! A small project with the things that make edits hard: an instance, an inherited scene, an external
//! resource, an animation, exported node references and a script that names nodes.

pub const FILES: &[(&str, &str)] = &[
    ("main.tscn", MAIN),
    ("door.tscn", DOOR),
    (
        "main.gd",
        "extends Node2D\n@export var hero: Node2D\n@export var goal: NodePath\nfunc _on_pressed():\n\t$World/Hero.hide()\n",
    ),
    ("look.tres", "[gd_resource type=\"CanvasItemMaterial\" format=3]\n\n[resource]\nblend_mode = 1\n"),
    ("notes.txt", "one\r\ntwo\r\n"),
];

const MAIN: &str = r#"[gd_scene format=3]
[ext_resource type="Script" path="res://main.gd" id="1"]
[ext_resource type="PackedScene" path="res://door.tscn" id="2"]
[ext_resource type="Material" path="res://look.tres" id="3"]
[sub_resource type="Animation" id="walk"]
tracks/0/type = "value"
tracks/0/path = NodePath("World/Hero:position")
tracks/0/keys = {"times": PackedFloat32Array(0), "transitions": PackedFloat32Array(1), "update": 0, "values": [Vector2(0, 0)]}
[sub_resource type="AnimationLibrary" id="library"]
_data = {&"walk": SubResource("walk")}
[node name="Main" type="Node2D" node_paths=PackedStringArray("hero")]
script = ExtResource("1")
hero = NodePath("World/Hero")
goal = NodePath("World/Door")
[node name="World" type="Node2D" parent="."]
position = Vector2(100, 0)
[node name="Hero" type="Sprite2D" parent="World" groups=["heroes"]]
material = ExtResource("3")
position = Vector2(10, 20)
[node name="Door" parent="World" instance=ExtResource("2")]
[node name="Button" type="Button" parent="."]
[node name="Animations" type="AnimationPlayer" parent="."]
libraries = {&"": SubResource("library")}
[connection signal="pressed" from="Button" to="." method="_on_pressed"]
[connection signal="pressed" from="Button" to="World/Hero" method="show"]
"#;

const DOOR: &str = r#"[gd_scene format=3]
[sub_resource type="CircleShape2D" id="circle"]
radius = 5.0
[node name="Door" type="Area2D" groups=["doors"]]
[node name="Shape" type="CollisionShape2D" parent="."]
shape = SubResource("circle")
[node name="Timer" type="Timer" parent="."]
[connection signal="timeout" from="Timer" to="." method="hide"]
"#;

impl crate::harness::Editor {
    /// Saves the open scene, closes it and opens it from its file.
    pub fn reopen(&self) {
        let path = self.person("return root.scene_file_path");
        self.call("editor", serde_json::json!({"action": "save"}));
        self.call("editor", serde_json::json!({"action": "close"}));
        self.call("editor", serde_json::json!({"action": "open", "path": path}));
    }

    /// Moves a node as one undo step of the person's.
    pub fn person_moves(&self, node: &str, x: i32) {
        self.person(&format!(
            "var node = root.get_node('{node}')
            var undo = EditorInterface.get_editor_undo_redo()
            undo.create_action('Move by hand')
            undo.add_do_property(node, 'position', Vector2({x}, 0))
            undo.add_undo_property(node, 'position', node.position)
            undo.commit_action()"
        ));
    }

    /// Opens a script or shader, and types `text` at its start.
    pub fn person_types(&self, path: &str, text: &str) {
        self.person(&format!(
            "var resource = load('{path}')
            EditorInterface.edit_resource(resource)
            await frames(3)
            var source = resource.source_code if resource is Script else resource.code
            for code in plugin.get_tree().root.find_children('*', 'CodeEdit', true, false):
                if code.text == source:
                    code.insert_text({text:?}, 0, 0)
                    Engine.set_meta('typed' + resource.get_class(), code)"
        ));
    }
}
