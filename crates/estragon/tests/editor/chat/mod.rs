//! The Chat tab in one windowed editor, with stand-ins for the models.

mod hosted;
mod input;
mod reverting;

use serde_json::json;

use crate::harness::Project;
use crate::harness::chat::{Chat, store_conversation};
use crate::harness::model::{MODEL, StandIn, Step, Wire};

const SCENE: &str = "[gd_scene format=3]\n\n[node name=\"Main\" type=\"Node2D\"]\n\n[node name=\"Mark\" type=\"Marker2D\" parent=\".\"]\n";
const HERO: &str = "\u{feff}extends Node\r\n\r\nvar speed := 1\r\n";
const PLAYER: &str = "extends CharacterBody2D\n\n@export var speed := 200.0\n\n\nfunc _physics_process(_delta: float) -> void:\n\
                      \tvelocity.x = Input.get_axis(\"left\", \"right\") * speed\n\tmove_and_slide()\n";
const KEY: &str = "sk-stand-in-0123456789";

#[test]
fn the_chat_builds_a_player_and_takes_it_back() {
    let look = "[gd_resource type=\"LabelSettings\" format=3]\n\n[resource]\nfont_size = 20\n";
    let files =
        [("main.tscn", SCENE), ("other.tscn", SCENE), ("hero.gd", HERO), ("look.tres", look), ("notes.txt", "a")];
    let (project, model) = (Project::new(&files), StandIn::start(Wire::OpenAi));
    model.script([
        Step::calling("edit", json!({"ops": [{"op": "add", "name": "Late", "type": "Node"}]})),
        Step::say("Later."),
    ]);
    project.acp(&model.flags()).prompt("add a node");
    let (home, last) = (project.home().project(project.root()), store_conversation(&project, &model, 30, "Well."));
    home.store("chat", &json!({"conversation": last})).unwrap();

    let chat = Chat::open(project);
    chat.until_shown("Answer 14.");
    pending_commands_run(&chat);
    for wire in Wire::ALL {
        a_player_is_built(&chat, wire);
    }
    connect(&chat, &model);
    markdown_is_shown_and_bbcode_is_not(&chat, &model);
    failures_and_stop(&chat, &model);
    reverting::across_scenes_and_files(&chat, &model);
    reverting::never_the_persons_work(&chat, &model);
    input::mentions_and_drops(&chat, &model);
    input::modes_and_questions(&chat, &model);
    input::conversations(&chat, &model);
    let remembered = home.load::<serde_json::Value>("chat").unwrap();
    assert!(remembered["conversation"].as_str().is_some_and(|id| id != last), "{remembered}");
    hosted::a_missing_or_broken_agent_is_explained(&chat);

    let model = StandIn::start(Wire::OpenAi);
    connect(&chat, &model);
    model.script([Step::say("Endless").hang()]);
    chat.send("go on");
    chat.until_shown("Endless");
    chat.person("plugin.get_tree().create_timer(0.1).timeout.connect(plugin.get_tree().quit)");
    crate::harness::wait_until("the editor has closed in the middle of a turn", || !chat.godot.is_running());
}

fn tree(chat: &Chat, scene: &str) -> String {
    chat.call("inspect", json!({"action": "tree", "scene": scene}))
}

fn pending_commands_run(chat: &Chat) {
    chat.until_shown("1 pending command");
    chat.press("Run");
    chat.until("root.has_node('Late') and not 'pending command' in words.call(page)");
    chat.press("Revert");
    chat.until("not root.has_node('Late') and seen.call('Reapply') != null");
}

/// Makes it the model, through the form.
fn connect(chat: &Chat, model: &StandIn) {
    model.require_key(KEY);
    chat.press("Configure");
    chat.enter("EndpointField", &model.endpoint);
    chat.until("seen.call('ModelField').text == ''");
    chat.choose("FormatChoice", ["OpenAI", "Anthropic", "Gemini"][model.wire as usize]);
    chat.enter("KeyField", KEY);
    chat.until("seen.call('KeyField').text == '' and seen.call('Forget') != null");
    chat.press("ListModels");
    chat.choose("Models", MODEL);
    chat.until(&format!("seen.call('ModelField').text == '{MODEL}'"));
    model.script([Step::say("OK")]);
    chat.press("Test Connection");
    chat.until_shown("answered in");
    chat.photograph("model");
    chat.press("Done");
    chat.press("New");
}

fn a_player_is_built(chat: &Chat, wire: Wire) {
    let (model, files) = (StandIn::start(wire), chat.files());
    connect(chat, &model);
    let shape = json!({"type": "CollisionShape2D", "props": {"shape": {"new": "CircleShape2D", "radius": 40}}});
    let body = json!({"type": "Polygon2D", "props": {"polygon": [[-40, 40], [40, 40], [0, -40]], "color": "#478cbf"}});
    let ops = json!([
        {"op": "input", "name": "left", "events": ["A"]}, {"op": "input", "name": "right", "events": ["D"]},
        {"op": "write", "path": "res://player.gd", "text": PLAYER},
        {"op": "add", "name": "Player", "type": "CharacterBody2D", "props": {"script": "res://player.gd", "position": [576, 324]}, "children": [shape, body]}]);
    let steps = json!([{"input": "right", "ticks": 30}, {"expect": "$Player.position.x > 666"}]);
    model.script([
        Step::refuse(429, "slow down"),
        Step::think("A body, a shape and two actions.").call("edit", json!({"caption": "Add a player", "ops": ops, "save": true})),
        Step::calling("game", json!({"action": "playtest", "headless": true, "steps": steps})).call("view", json!({"action": "capture"})),
        Step::say("The **Player** walks with `A` and `D`, and the playtest passed. Its pace is in `res://player.gd:3`:\n\n```gdscript\n@export var speed := 200.0\n```"),
    ]);
    chat.turn("create a player with movement", "The Player walks with A and D");
    assert!(model.last_request().contains("PASSED: 1 check held"), "{}", model.last_request());
    let words = chat.words();
    for part in ["Thought", "player.gd\nCreated", "main.tscn\nUpdated", "3 files changed", " tokens"] {
        assert!(words.contains(part), "no {part:?} in {words}");
    }
    assert!(!words.contains("\"ops\"") && !words.contains("two actions"), "{words}");
    chat.until("seen.call('Picture').size.y > 20");
    chat.photograph("turn");
    chat.press("Thought");
    chat.press("Created");
    chat.until("'two actions' in words.call(page) and '+ extends CharacterBody2D' in words.call(page)");
    chat.photograph("diff");

    chat.press("Revert");
    chat.until_shown("3 files reverted");
    assert_eq!(chat.ask("[root.has_node('Player'), ProjectSettings.has_setting('input/left')]"), json!([false, false]));
    let mut now = chat.files();
    // Godot writes this one in its own layout.
    assert!(
        !String::from_utf8(now.insert("project.godot".into(), files["project.godot"].clone()).unwrap())
            .unwrap()
            .contains("left")
    );
    assert!(now == files, "{:?}", now.keys());
}

fn markdown_is_shown_and_bbcode_is_not(chat: &Chat, model: &StandIn) {
    let code = "func _ready() -> void:\n\tif $Mark.visible: # [b]\n\t\tprint(\"hi\", 1.5)";
    let reply = format!(
        "## Signals\n\n[b]Not bold[/b] [img]res://x.png[/img], *but* **this** is.\n\n1. Declare it, with a name that says what has happened\n\
         2. Emit it\n   - once\n\n> Call down, signal up.\n\n| Way | Cost |\n|---|---|\n| signal | low |\n\n```gdscript\n{code}\n```\n\nThat is all."
    );
    model.script([Step::say(&reply)]);
    chat.turn("[url=x]explain[/url] signals", "That is all.");
    let words = chat.words();
    for part in ["[url=x]explain[/url] signals", "[b]Not bold[/b] [img]res://x.png[/img], but this is.", code] {
        assert!(words.contains(part), "no {part:?} in {words}");
    }
    chat.photograph("markdown");
    chat.press("Copy");
    assert_eq!(chat.ask("DisplayServer.clipboard_get()"), code);
}

fn failures_and_stop(chat: &Chat, model: &StandIn) {
    let add = |name: &str| json!({"ops": [{"op": "add", "name": name, "type": "Node"}]});
    model.script([Step::say("Half a thought").call("edit", add("Cut")).cut()]);
    chat.turn("go", "The reply was cut off");
    model.script(std::iter::repeat_n(Step::refuse(429, "slow down"), 6));
    chat.turn("again", "slow down");

    let broken =
        json!({"ops": [{"op": "write", "path": "res://lost.gd", "text": ""}, {"op": "remove", "node": "Nobody"}]});
    model.script([
        Step::calling("edit", broken).call("edit", add("Kept")),
        Step::say("And next").call("edit", add("Never")).hang(),
    ]);
    chat.send("add two");
    chat.until_shown("And next");
    assert!(chat.words().contains("lost.gd\nFailed"));
    chat.until("seen.call('Phase').text.begins_with('Responding')");
    chat.photograph("running");
    let [x, y] = chat.middle("seen.call('Stop')");
    chat.xdotool(&["mousemove", &x, &y, "click", "1"]);
    chat.until_shown("Stopped");
    chat.until_idle();
    assert_eq!(chat.ask("['Cut', 'Kept', 'Never'].map(root.has_node)"), json!([false, true, false]));
    chat.press("Revert");
    chat.until("not root.has_node('Kept') and seen.call('Reapply') != null");
}
