//! The `call` op.

use serde_json::json;

use crate::harness::Editor;
use crate::level;

#[test]
fn a_call_is_undoable_and_stays_within_its_object() {
    let tool = ("tool.gd", "@tool\nextends Node\nfunc answer():\n\treturn 42\n");
    let editor = Editor::headless(&[level::FILES, &[tool]].concat());
    editor.edit(json!([
        {"op": "add", "name": "Path", "type": "Path2D", "props": {"curve": {"new": "Curve2D"}}},
        {"op": "add", "name": "Mesh", "type": "MeshInstance3D", "props": {"mesh": {"new": "BoxMesh"}}},
        {"op": "add", "name": "Web", "type": "HTTPRequest"},
        {"op": "add", "name": "Tool", "type": "Node", "props": {"script": "tool.gd", "metadata/image": {"new": "Image"}}},
        {"op": "resource", "path": "clip.tres", "type": "Animation"}]));
    let state = "return [root.get_node('Path').curve.point_count, root.get_node('Mesh').get_child_count(), load('res://clip.tres').get_track_count(),
        root.get_node('Button').has_theme_color_override('font_color'), root.hero.position.x]";
    let reply = editor.edit(json!([
        {"op": "call", "node": "Path", "property": "curve", "method": "add_point", "args": [[3, 4]]},
        {"op": "call", "node": "Path", "property": "curve", "method": "get_point_position", "args": [0]},
        {"op": "call", "node": "Mesh", "method": "create_trimesh_collision"},
        {"op": "call", "path": "clip.tres", "method": "add_track", "args": ["TYPE_METHOD"]},
        {"op": "call", "node": "Button", "method": "add_theme_color_override", "args": ["font_color", "red"]},
        {"op": "call", "node": "World/Hero", "method": "translate", "args": [[5, 0]]}]));
    assert!(
        reply.contains("called Path:curve.get_point_position = [3,4]") && reply.contains("res://clip.tres"),
        "{reply}"
    );
    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(editor.person(state), json!([0, 0, 0, false, 10.0]));
    editor.call("editor", json!({"action": "redo"}));
    editor.reopen();
    assert_eq!(editor.person(state), json!([1, 1, 1, true, 15.0]));
    let reply = editor.edit(json!([{"op": "call", "node": "World/Hero", "method": "to_global", "args": [[0, 0]]}]));
    assert!(reply.starts_with("Nothing needed changing") && reply.ends_with("= [115,20]"), "{reply}");

    for (op, error) in [
        (json!({"method": "get_tree"}), "forbidden"),
        (json!({"method": "call", "args": ["free"]}), "forbidden"),
        (json!({"method": "queue_free"}), "forbidden"),
        (json!({"node": "Button", "method": "grab_focus"}), "forbidden"),
        (json!({"node": "Web", "method": "request", "args": ["not a URL"]}), "forbidden"),
        (
            json!({"node": "Tool", "property": "metadata/image", "method": "save_png", "args": ["res://a.png"]}),
            "forbidden",
        ),
        (json!({"property": "script", "method": "reload"}), "forbidden"),
        (json!({"node": "Tool", "method": "answer"}), "declined"),
        (json!({"method": "_on_pressed"}), "runs only in the game"),
        (json!({"method": "rotat"}), "did you mean \"rotate\"?"),
        (json!({"method": "rotate"}), "rotate(radians) needs 1 to 1 arguments"),
        (
            json!({"op": "connect", "node": "Button", "signal": "renamed", "to": "Web", "method": "call", "binds": ["request"]}),
            "forbidden",
        ),
    ] {
        let mut op = op;
        op.as_object_mut().unwrap().entry("op").or_insert("call".into());
        let refusal = editor.fails("edit", json!({"ops": [op]}));
        assert!(refusal.contains(error), "{op}: {refusal}");
    }
    editor.estragon(&["allow", "tool-scripts"]).unwrap();
    assert!(editor.edit(json!([{"op": "call", "node": "Tool", "method": "answer"}])).ends_with("= 42"));
}
