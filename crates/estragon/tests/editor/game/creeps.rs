//! A small game in which a player dodges creeps.

const SETTINGS: &str = r#"config_version=5

[application]
config/name="Creeps"
run/main_scene="res://main.tscn"

[autoload]
Luck="*res://luck.gd"

[display]
window/size/viewport_width=320
window/size/viewport_height=240

[input]
move_right={"deadzone": 0.2, "events": [Object(InputEventKey,"physical_keycode":68), Object(InputEventJoypadMotion,"device":-1,"axis":0,"axis_value":1.0)]}
jump={"deadzone": 0.2, "events": [Object(InputEventKey,"physical_keycode":32)]}

[rendering]
renderer/rendering_method="gl_compatibility"
"#;

const SCENE: &str = r#"[gd_scene format=3]

[ext_resource type="Script" path="res://main.gd" id="1"]
[ext_resource type="Script" path="res://player.gd" id="2"]
[ext_resource type="Resource" path="res://tint.tres" id="3"]

[sub_resource type="CircleShape2D" id="round"]
radius = 8.0

[node name="Main" type="Node2D"]
script = ExtResource("1")
tint = ExtResource("3")

[node name="Player" type="Area2D" parent="."]
position = Vector2(20, 120)
script = ExtResource("2")

[node name="Shape" type="CollisionShape2D" parent="Player"]
shape = SubResource("round")

[node name="Body" type="Polygon2D" parent="Player"]
color = Color(1, 0, 0, 1)
polygon = PackedVector2Array(-8, -8, 8, -8, 8, 8, -8, 8)

[node name="HUD" type="CanvasLayer" parent="."]

[node name="Score" type="Label" parent="HUD"]
text = "0"

[node name="Start" type="Button" parent="HUD"]
offset_left = 200.0
offset_top = 190.0
text = "Start"

[node name="Name" type="LineEdit" parent="HUD"]
offset_left = 100.0

[connection signal="pressed" from="HUD/Start" to="." method="new_game"]
"#;

const MAIN: &str = "extends Node2D
@export var tint: Gradient
var score := 0
var playing := false
var dice := RandomNumberGenerator.new()
var creeps := []
func _ready():
\trandomize()
func new_game():
\tplaying = true
\t$HUD/Start.hide()
\tprint(\"go\")
func _physics_process(_delta):
\tif playing and Engine.get_physics_frames() % 30 == 0:
\t\tvar creep := RigidBody2D.new()
\t\tcreep.position = Vector2(randf() * 320, dice.randf() * 240)
\t\tadd_child(creep)
\t\tcreeps.append(creep.position)
\t\tget_tree().create_timer(4).timeout.connect(creep.queue_free)
func add(points: int, at := Vector2.ZERO):
\tscore += points
\t$HUD/Score.text = str(score)
\treturn at * 2
func debug_win():
\tscore = 99
func fail():
\treturn creeps[1000]
func spin():
\twhile true:
\t\tscore += 1
func crash():
\tOS.crash(\"on purpose\")
func store(text):
\tFileAccess.open(\"user://save.txt\", FileAccess.WRITE).store_string(text)
func stored():
\treturn FileAccess.get_file_as_string(\"user://save.txt\")
";

const PLAYER: &str = "extends Area2D
signal jumped(count)
@export var speed := 120.0
var jumps := 0
var drawn_jumps := 0
func _physics_process(delta):
\tvar step := Input.get_action_strength(\"move_right\") * speed
\tposition.x += step * delta
\tif Input.is_action_just_pressed(\"jump\"):
\t\tjumps += 1
\t\tjumped.emit(jumps)
func _process(_delta):
\tdrawn_jumps += int(Input.is_action_just_pressed(\"jump\"))
";

pub const CREEPS: &[(&str, &str)] = &[
    ("project.godot", SETTINGS),
    ("main.tscn", SCENE),
    ("main.gd", MAIN),
    ("player.gd", PLAYER),
    ("luck.gd", "extends Node\nvar first := randi()\n"),
    ("tint.tres", "[gd_resource type=\"Gradient\" format=3]\n\n[resource]\n"),
];
