//! Files that other programs change while the editor is open.

use serde_json::json;

use crate::harness::Editor;
use crate::level;

fn checkpoint_in(reply: &str) -> &str {
    &reply.split_once("checkpoint ").unwrap().1[..12]
}

#[test]
fn a_clean_scene_is_reloaded_and_a_dirty_one_waits_for_a_choice() {
    let editor = Editor::headless(level::FILES);
    let tree = json!({"action": "tree"});
    let append = |name: &str| {
        editor.write(
            "main.tscn",
            editor.read("main.tscn") + &format!("\n[node name=\"{name}\" type=\"Node\" parent=\".\"]\n"),
        )
    };
    append("One");
    let reply = editor.call("inspect", tree.clone());
    assert!(reply.contains("its undo history is gone") && reply.contains("One (Node)"), "{reply}");

    for (keep, kept, other) in [("editor", "Mine", "Theirs"), ("disk", "Theirs", "Mine")] {
        let (kept, other) = (format!("{kept}{keep}"), format!("{other}{keep}"));
        editor.edit(json!([{"op": "add", "type": "Node", "name": format!("Mine{keep}")}]));
        append(&format!("Theirs{keep}"));
        assert!(editor.fails("inspect", tree.clone()).starts_with("unsaved_changes"));
        assert!(editor.fails("editor", json!({"action": "save"})).starts_with("unsaved_changes"));
        let reply = editor.call("editor", json!({"action": "open", "path": "main.tscn", "keep": keep}));
        assert!(
            editor
                .call("file", json!({"action": "read", "path": "main.tscn", "checkpoint": checkpoint_in(&reply)}))
                .contains(&other)
        );
        editor.call("editor", json!({"action": "save"}));
        assert!(editor.read("main.tscn").contains(&kept) && !editor.read("main.tscn").contains(&other));
    }

    editor.allow_log_error("");
    let whole = editor.read("main.tscn");
    editor.write("main.tscn", format!("<<<<<<< HEAD\n[node name=\n{whole}"));
    assert!(editor.fails("inspect", tree.clone()).contains("would not load"));
    editor.write("main.tscn", whole);
    assert!(editor.call("inspect", tree).contains("Theirsdisk"));
}

#[test]
fn an_instanced_scene_that_changes_on_disk_does_not_turn_into_overrides() {
    let editor = Editor::headless(level::FILES);
    editor.edit(json!([{"op": "add", "type": "Node", "name": "Unsaved"}]));
    editor.write("door.tscn", editor.read("door.tscn").replace("groups=[\"doors\"]]", "]\nz_index = 9"));
    let z_index = json!({"action": "get", "node": "World/Door", "props": ["z_index"]});
    editor.wait_until("the instance follows", || editor.call("inspect", z_index.clone()).contains("9"));
    editor.call("editor", json!({"action": "save"}));
    assert!(editor.read("main.tscn").contains("Unsaved") && !editor.read("main.tscn").contains("z_index"));
}

#[test]
fn scripts_images_resources_and_settings_are_seen_by_the_next_call() {
    let editor = Editor::headless(level::FILES);
    editor.write("main.gd", editor.read("main.gd") + "@export var lives := 3\n");
    editor.write("art/gem.gd", "class_name Gem extends Sprite2D\n");
    image::RgbImage::new(24, 12).save(editor.path("art/gem.png")).unwrap();
    editor.write("look.tres", editor.read("look.tres").replace("= 1", "= 3"));
    editor.write("auto.gd", "extends Node\nvar score := 0\n");
    editor.write("project.godot", editor.read("project.godot") + "\n[autoload]\n\nAuto=\"*res://auto.gd\"\n");

    let source = json!({"new": "TileSetAtlasSource", "use_texture_padding": false, "texture": "res://art/gem.png"});
    editor.edit(json!([
        {"op": "set", "node": ".", "props": {"lives": 5}},
        {"op": "add", "type": "Gem", "props": {"metadata/source": source}},
        {"op": "write", "path": "user.gd", "text": "extends Node\nfunc f():\n\tAuto.score += 1\n"},
        {"op": "add", "type": "Node", "props": {"script": "user.gd"}},
        {"op": "setting", "name": "game/speed", "value": 2}]));
    let seen = "return [root.get_node('Gem').get_meta('source').texture.get_width(), root.hero.material.blend_mode]";
    assert_eq!(editor.person(seen), json!([24, 3]));
    assert!(editor.read("project.godot").contains("Auto=") && editor.read("project.godot").contains("speed=2"));

    editor.edit(json!([{"op": "resource", "path": "look.tres", "props": {"light_mode": "Unshaded"}}]));
    editor.write("look.tres", editor.read("look.tres").replace("= 3", "= 4"));
    assert!(editor.fails("editor", json!({"action": "save"})).contains("res://look.tres was changed on disk"));
    let reply = editor.call("editor", json!({"action": "open", "path": "look.tres", "keep": "disk"}));
    assert!(
        editor
            .call("file", json!({"action": "read", "path": "look.tres", "checkpoint": checkpoint_in(&reply)}))
            .contains("light_mode")
    );
    assert_eq!(editor.person("return [root.hero.material.blend_mode, root.hero.material.light_mode]"), json!([4, 0]));
}
