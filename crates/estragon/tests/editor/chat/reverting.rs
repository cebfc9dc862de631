//! One button takes back a whole turn, and never the person's work.

use serde_json::{Value, json};

use super::{HERO, tree};
use crate::harness::chat::Chat;
use crate::harness::model::{StandIn, Step};

fn edit(scene: &str, save: bool, ops: Value) -> Step {
    Step::calling("edit", json!({"scene": scene, "save": save, "ops": ops}))
}

fn faster() -> Value {
    json!({"op": "patch", "path": "res://hero.gd", "old": ":= 1", "new": ":= 2"})
}

pub fn across_scenes_and_files(chat: &Chat, model: &StandIn) {
    chat.press("New");
    chat.person("root.get_node('Mark').position.x = 7\nEditorInterface.mark_scene_as_unsaved()");
    let before = chat.files();
    let coin = json!([{"op": "write", "path": "res://coin.gd", "text": "extends Node2D\n"}, {"op": "set", "node": ".", "props": {"script": "res://coin.gd"}}]);
    let instance = json!({"op": "add", "name": "Coin", "instance": "res://coin.tscn"});
    let others = json!([instance, faster(), {"op": "move_file", "path": "res://notes.txt", "to": "res://moved.txt"}]);
    model.script([
        Step::calling("editor", json!({"action": "new", "path": "res://coin.tscn"})),
        edit("res://coin.tscn", true, coin),
        edit("res://other.tscn", true, others),
        edit(
            "res://main.tscn",
            false,
            json!([instance, {"op": "resource", "path": "res://look.tres", "props": {"font_size": 30}}]),
        ),
        Step::calling("edit", json!({"ops": [{"op": "bus", "name": "Coins"}]})),
        Step::say("There are coins."),
    ]);
    chat.turn("add coins", "There are coins.");
    assert!(chat.words().contains("9 files changed"), "{}", model.last_request());
    chat.call("editor", json!({"action": "close", "scene": "res://other.tscn"}));
    chat.call("editor", json!({"action": "open", "path": "res://main.tscn"}));
    let after = chat.files();
    let held = || {
        chat.ask("[root.has_node('Coin'), int(root.get_node('Mark').position.x), load('res://look.tres').font_size, AudioServer.bus_count]")
    };

    for (button, shown, files, state) in [
        ("Revert", "9 files reverted", &before, json!([false, 7, 20, 1])),
        ("Reapply", "9 files changed", &after, json!([true, 7, 30, 2])),
        ("Revert", "9 files reverted", &before, json!([false, 7, 20, 1])),
    ] {
        chat.press(button);
        chat.until_shown(shown);
        assert!(chat.files() == *files, "{button}: {:?}", chat.files().keys());
        assert_eq!(held(), state, "{button}");
    }
}

pub fn never_the_persons_work(chat: &Chat, model: &StandIn) {
    chat.press("New");
    let gem = json!([
        {"op": "write", "path": "res://gem.gd", "text": "extends Node\n"}, faster(),
        {"op": "add", "name": "Gem", "type": "Node", "props": {"script": "res://gem.gd"}}]);
    let shape = json!([{"op": "add", "name": "Shape", "type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D"}}}]);
    model.script([
        edit("res://main.tscn", false, gem),
        edit("res://other.tscn", false, shape),
        Step::say("There is a gem."),
    ]);
    chat.turn("add a gem", "There is a gem.");
    // Saving and closing changes nothing that the person sees.
    chat.call("editor", json!({"action": "save", "scene": "res://other.tscn"}));
    chat.call("editor", json!({"action": "close", "scene": "res://other.tscn"}));
    chat.person("root.get_node('Mark').position.x = 9\nEditorInterface.mark_scene_as_unsaved()");

    let files = chat.files();
    chat.press("Revert");
    chat.until_shown("overwrite other changes to main.tscn.");
    assert!(chat.files() == files);
    chat.photograph("revert");
    chat.press("Revert the Rest");
    chat.until_shown("left alone: main.tscn, gem.gd.");
    assert_eq!(chat.ask("[root.has_node('Gem'), int(root.get_node('Mark').position.x)]"), json!([true, 9]));
    assert!(
        chat.read("hero.gd") == HERO
            && chat.path("gem.gd").exists()
            && !tree(chat, "res://other.tscn").contains("Shape")
    );

    chat.call("editor", json!({"action": "undo"}));
    assert!(chat.read("hero.gd").contains(":= 2") && chat.read("other.tscn").contains("Shape"));
}
