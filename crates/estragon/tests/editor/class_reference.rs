//! `catalog class`

use serde_json::json;

use crate::harness::{Editor, Project};

#[test]
fn the_engines_classes_need_no_editor_and_no_project() {
    let project = Project::without_estragon(&[]);
    std::fs::remove_file(project.path("project.godot")).unwrap();
    let client = project.client(&[]);
    for (name, member, expected) in [
        (
            "CharacterBody2D",
            "",
            "CharacterBody2D < PhysicsBody2D < CollisionObject2D < Node2D < CanvasItem < Node < Object\n",
        ),
        ("CharacterBody2D", "", "\nmove_and_slide() -> bool\n"),
        ("CharacterBody2D", "", "motion_mode: CharacterBody2D.MotionMode;"),
        ("CharacterBody2D", "", "\nMotionMode: MOTION_MODE_GROUNDED, MOTION_MODE_FLOATING\n"),
        ("Area2D", "", "body_entered(body: Node2D)"),
        (
            "Area2D",
            "get_children",
            "Node method get_children(include_internal: bool = false) -> Array[Node]\nReturns all",
        ),
        ("Area2D", "set_position", "Accesses the property position."),
        ("Node.PROCESS_MODE_ALWAYS", "", "Node constant PROCESS_MODE_ALWAYS = 3\n"),
        ("Vector2", "Vector2", "Vector2 constructor Vector2(x: float, y: float)\n"),
        ("Vector2", "UP", "UP = Vector2(0, -1)"),
        ("@GlobalScope", "MouseButton", "\nMOUSE_BUTTON_LEFT = 1: "),
        ("clampf", "", "@GlobalScope method clampf(value: float, min: float, max: float) -> float\n"),
    ] {
        let text = client.call("catalog", json!({"action": "class", "name": name, "member": member}));
        assert!(text.contains(expected) && !text.contains("[/") && !text.contains("[param"), "{text}");
    }
    for (name, member, hint) in [
        ("Sprit2D", "", "did you mean \"Sprite2D\"?"),
        ("node2d", "", "did you mean \"Node2D\"?"),
        ("KinematicBody2D", "", "Godot 4 calls it \"CharacterBody2D\""),
        ("MeshInstance", "", "Godot 4 calls it \"MeshInstance3D\""),
        ("PackedScene", "instance", "Godot 4 calls it \"instantiate\""),
        ("Sprite2D", "positon", "did you mean \"position\"?"),
    ] {
        let error = client.fails("catalog", json!({"action": "class", "name": name, "member": member}));
        assert!(error.starts_with("not_found:") && error.ends_with(hint), "{error}");
    }
}

#[test]
fn the_editor_answers_for_the_projects_classes() {
    let script = "class_name Hero\nextends Node2D\nsignal died\n@export var health := 3\nfunc heal(by: int) -> void:\n\thealth += by\n";
    let editor = Editor::headless(&[("hero.gd", script)]);
    for name in ["Hero", "res://hero.gd"] {
        let text = editor.call("catalog", json!({"action": "class", "name": name}));
        assert!(["Node2D", "died", "health", "heal(by: int)"].iter().all(|part| text.contains(part)), "{text}");
    }
    let inherited = editor.call("catalog", json!({"action": "class", "name": "Hero", "member": "look_at"}));
    assert!(inherited.contains("look_at(point: Vector2)"), "{inherited}");
    for (member, hint) in [("helth", "\"health\"?"), ("look_att", "\"look_at\"?")] {
        let error = editor.fails("catalog", json!({"action": "class", "name": "Hero", "member": member}));
        assert!(error.ends_with(hint), "{error}");
    }
    for (name, hint) in [("Heroe", "\"Hero\"?"), ("Spatial", "\"Node3D\""), ("Sprit2D", "\"Sprite2D\"?")] {
        let error = editor.fails("catalog", json!({"action": "class", "name": name}));
        assert!(error.starts_with("not_found:") && error.ends_with(hint), "{error}");
    }
}
