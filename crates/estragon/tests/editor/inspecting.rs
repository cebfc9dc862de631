//! `inspect`, and the `editor` actions that only show things.

use serde_json::json;

use crate::harness::Editor;
use crate::level;

#[test]
fn tree_get_and_find_read_the_scene_as_it_stands() {
    let editor = Editor::headless(level::FILES);
    let coins: Vec<_> = (0..500)
        .map(|n| json!({"op": "add", "parent": "World", "type": "Marker2D", "props": {"position:x": n}}))
        .collect();
    assert!(editor.edit(coins.into()).ends_with("… and 476 more ops"));
    let inspect = |arguments| editor.call("inspect", arguments);
    assert_eq!(
        inspect(json!({"action": "tree"})),
        "res://main.tscn (unsaved), 506 nodes\nMain (Node2D) res://main.gd\n World (Node2D)\n  Hero (Sprite2D) #heroes\n  \
         Door (res://door.tscn) #doors\n  Marker2D…Marker2D500 ×500 (Marker2D)\n Button (Button)\n Animations (AnimationPlayer)"
    );
    assert!(inspect(json!({"action": "tree", "depth": 1})).contains(" World (Node2D) +502\n"));
    assert!(
        inspect(json!({"action": "tree", "filter": "sprite"}))
            .ends_with("3 nodes\nMain (Node2D) res://main.gd\n World (Node2D)\n  Hero (Sprite2D) #heroes")
    );
    assert!(
        inspect(json!({"action": "tree", "node": "World/Door"})).ends_with(" Shape (CollisionShape2D)\n Timer (Timer)")
    );
    assert!(
        inspect(json!({"action": "tree", "scene": "door.tscn"})).starts_with("res://door.tscn (not open), 3 nodes")
    );
    assert_eq!(editor.person("return EditorInterface.get_open_scenes().size()"), 1);

    assert_eq!(
        inspect(json!({"action": "get", "node": "World/Hero"})),
        "World/Hero (Sprite2D) in res://main.tscn (unsaved)\n{\"material\":\"res://look.tres\",\"position\":[10,20]}\n\
         groups [\"heroes\"]\nButton.pressed -> World/Hero.show"
    );
    let named = inspect(
        json!({"action": "get", "node": "/root/Main/World/Door/Shape", "props": ["shape:radius", "global_position"]}),
    );
    assert!(named.ends_with(r#"{"shape:radius":5,"global_position":[100,0]}"#), "{named}");
    assert_eq!(
        inspect(json!({"action": "get", "path": "look.tres"})),
        "res://look.tres (CanvasItemMaterial)\n{\"blend_mode\":\"Add\"}"
    );

    for (query, found) in [
        (json!({"name": "tim"}), "World/Door/Timer (Timer)"),
        (json!({"type": "CollisionObject2D"}), "World/Door (res://door.tscn)"),
        (json!({"group": "heroes", "props": ["position"]}), "World/Hero (Sprite2D) {\"position\":[10,20]}"),
        (json!({"script": "main.gd"}), ". (Node2D)"),
        (json!({"type": "Marker2D", "where": {"position": [41, 0]}}), "World/Marker2D42 (Marker2D)"),
    ] {
        let mut query = query;
        query["action"] = "find".into();
        assert_eq!(inspect(query), format!("1 node in res://main.tscn (unsaved)\n{found}"));
    }
    let many = inspect(json!({"action": "find", "type": "Marker2D"}));
    assert!(many.len() <= 8192 && many.contains("more lines left out"), "{many}");

    let cursor = |log: &str| log.rsplit(' ').next().unwrap().parse::<u64>().unwrap();
    let since = cursor(&inspect(json!({"action": "log"})));
    editor.person("for i in 3: print('tick')\npush_warning('careful')");
    let log = inspect(json!({"action": "log", "since": since}));
    assert!(log.starts_with("tick (×3)\nwarning: ") && log.contains("careful"), "{log}");
    assert_eq!(inspect(json!({"action": "log", "since": cursor(&log)})), format!("Cursor: {}", cursor(&log)));

    assert_eq!(editor.call("editor", json!({"action": "screen", "name": "3d"})), "The 3D screen is in front.");
    editor.call("editor", json!({"action": "open", "path": "main.gd", "line": 4}));
    assert_eq!(
        editor.person("return EditorInterface.get_script_editor().get_current_script().resource_path"),
        "res://main.gd"
    );
    assert!(editor.fails("view", json!({"action": "capture"})).starts_with("no_display"));
}
