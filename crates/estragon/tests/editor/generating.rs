//! The `generate` op.

use serde_json::{Value, json};

use crate::harness::Editor;
use crate::level;

const STAIRS: &str = r#"extends RefCounted
func generate(args: Dictionary) -> Array:
	Engine.set_meta("ran", true)
	return range(args.steps).map(func(n): return {"op": "add", "type": "Marker2D", "name": "Step%d" % n, "props": {"position": Vector2(n, -n)}})
"#;

#[test]
fn patterns_put_items_where_asked_and_last() {
    let editor = Editor::headless(&[level::FILES, &[("stairs.gd", STAIRS)]].concat());
    let generate = |name: &str, mut op: Value| {
        op.as_object_mut().unwrap().extend([("op".into(), "generate".into()), ("name".into(), name.into())]);
        op
    };
    let (marker, cube) =
        (json!({"type": "Marker2D"}), json!({"type": "MeshInstance3D", "props": {"mesh": {"new": "BoxMesh"}}}));
    let reply = editor.edit(json!([
        {"op": "add", "name": "Road", "parent": "World", "type": "Path2D", "props": {"curve": {"new": "Curve2D"}}},
        {"op": "call", "node": "World/Road", "property": "curve", "method": "add_point", "args": [[0, 0]]},
        {"op": "call", "node": "World/Road", "property": "curve", "method": "add_point", "args": [[0, 100]]},
        generate("Line", json!({"pattern": "line", "count": 3, "from": [0, 5], "to": [20, 5], "item": {"instance": "door.tscn"},
            "each": {"priority": "i * 2", "modulate": "Color().from_hsv(t / 2, 1, 1)", "metadata/label": "'door ' + str(i + 1)"}})),
        generate("Grid", json!({"pattern": "grid", "count": [2, 2], "step": [3, 0, 4], "item": cube})),
        generate("Ring", json!({"pattern": "ring", "count": 4, "radius": 10, "face": true, "item": marker})),
        generate("Spiral", json!({"pattern": "spiral", "count": 3, "radius": 20, "arc": 180, "item": marker})),
        generate("Path", json!({"pattern": "path", "count": 3, "along": "World/Road", "item": marker})),
        generate("Trees", json!({"pattern": "scatter", "count": 40, "to": [100, 100], "min_distance": 8, "seed": 3, "item": marker})),
        generate("Grass", json!({"pattern": "line", "count": 2, "step": [7, 0], "mesh": {"new": "QuadMesh"}, "each": {"scale": "2", "color": "Color(1, 0, 0)"}}))]));
    assert!(
        reply.contains("generated 3 nodes of res://door.tscn under Line: Door1 at [0,5] to Door3 at [20,5]"),
        "{reply}"
    );
    editor.reopen();
    let places = |name: &str| {
        editor.person(&format!(
            "return root.get_node('{name}').get_children().map(func(n): return str(n.position.round()))"
        ))
    };
    assert_eq!(places("Grid"), json!(["(0.0, 0.0, 0.0)", "(3.0, 0.0, 0.0)", "(0.0, 0.0, 4.0)", "(3.0, 0.0, 4.0)"]));
    assert_eq!(places("Ring"), json!(["(10.0, 0.0)", "(0.0, 10.0)", "(-10.0, 0.0)", "(0.0, -10.0)"]));
    assert_eq!(places("Spiral"), json!(["(0.0, 0.0)", "(0.0, 10.0)", "(-20.0, 0.0)"]));
    assert_eq!(places("Path"), json!(["(100.0, 0.0)", "(100.0, 50.0)", "(100.0, 100.0)"]));
    let details = "var door = root.get_node('Line/Door3')
        return [door.priority, door.modulate.to_html(), door.get_meta('label'), round(root.get_node('Ring').get_child(1).rotation_degrees),
            root.get_node('Trees').get_child_count(), Array(root.get_node('Grass').multimesh.buffer).slice(12)]";
    assert_eq!(
        editor.person(details),
        json!([4, "00ffffff", "door 3", 90.0, 40, [2.0, 0.0, 0.0, 7.0, 0.0, 2.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0]])
    );
    assert_eq!(editor.read("main.tscn").matches("type=\"BoxMesh\"").count(), 1);

    let line =
        |each: &str| json!({"pattern": "line", "count": 2, "step": [1, 0], "item": marker, "each": {"rotation": each}});
    for (op, error) in [
        (line("instance_from_id(i)"), "cannot use \"instance_from_id\""),
        (line("1 # + str_to_var('1')"), "cannot hold a comment"),
        (line("1 +"), "each.rotation"),
        (json!({"pattern": "grid", "count": [1000, 1000], "step": [1, 1], "item": marker}), "too_large"),
        (json!({"pattern": "scatter", "count": 99, "radius": 5, "min_distance": 4, "item": marker}), "items fit there"),
        (json!({"pattern": "line", "count": 2, "step": [1, 0], "item": cube}), "must be [x, y, z]"),
        (json!({"script": "stairs.gd", "args": {"steps": 3}}), "`estragon allow tool-scripts`"),
    ] {
        let refusal = editor.fails("edit", json!({"ops": [generate("Bad", op.clone())]}));
        assert!(refusal.contains(error), "{op}: {refusal}");
    }
    assert_eq!(editor.person("return Engine.has_meta('ran')"), false);
    editor.estragon(&["allow", "tool-scripts"]).unwrap();
    editor.edit(json!([{"op": "generate", "script": "stairs.gd", "args": {"steps": 3}}]));
    assert_eq!(editor.person("return str(root.get_node('Step2').position)"), "(2.0, -2.0)");

    let fly = json!({"speed": 100, "duration": 2, "start": 1, "waves": 2, "wave_interval": 0.5, "spin": 90, "animation": "attack"});
    editor.edit(json!([generate(
        "Bullets",
        json!({"pattern": "ring", "count": 2, "from": [50, 0], "item": {"type": "Area2D"}, "fly": fly})
    )]));
    editor.reopen();
    let at = |time: f64| {
        editor.person(&format!(
            "var player = root.get_node('Animations')
            player.assigned_animation = 'attack'
            player.seek({time}, true)
            return root.get_node('Bullets').get_children().filter(func(n): return n.visible).map(func(n): return [roundi(n.position.x), roundi(n.position.y)])"
        ))
    };
    assert_eq!(
        (at(0.5), at(2.0), at(3.25)),
        (json!([]), json!([[150, 0], [-50, 0], [50, 50], [50, -50]]), json!([[50, 175], [50, -175]]))
    );
}
