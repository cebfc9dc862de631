//! The badge and the dock.

use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use super::{Desk, SCENE, adding, assert_has, reply_to};
use crate::harness::{Editor, Godot, Project};

#[test]
fn the_badge_and_the_dock_show_and_steer_the_ai() {
    let script = "extends Node\n\nvar speed := 1\n";
    let project = Project::new(&[("main.tscn", SCENE), ("other.tscn", SCENE), ("hero.gd", script)]);
    // As on a device to which the project was copied, addon and all.
    std::fs::remove_dir_all(project.home().project(project.root()).dir()).unwrap();
    let desk = Desk::new(Editor::open(project, Godot::windowed));
    allowing_a_new_project(&desk);
    the_activity(&desk);
    the_settings(&desk);
    watching(&desk);
    the_http_server(&desk);
    the_cross(&desk);
}

const BADGE: &str = "named.call('Status').text";

fn status(desk: &Desk) -> Result<String, String> {
    desk.try_call("inspect", json!({"action": "status"}))
}

fn check(desk: &Desk, name: &str, on: bool) {
    desk.run(&["named.call('Settings').show()"]);
    desk.click(name);
    desk.until(&format!("named.call('{name}').button_pressed == {on}"));
}

fn selected(desk: &Desk, names: &str) {
    desk.until(&format!(
        "' '.join(EditorInterface.get_selection().get_selected_nodes().map(func(it): return it.name)) == '{names}'"
    ));
}

fn allowing_a_new_project(desk: &Desk) {
    assert_eq!(desk.ask("badge.visible"), false);
    assert_has(&status(desk).unwrap_err(), "project_not_trusted: connections");
    desk.until(&format!("{BADGE} == 'AI refused'"));
    desk.click("Status");
    desk.click("Allow Connections");
    desk.until("not named.call('Notice').visible");
    status(desk).unwrap();
    desk.until(&format!("{BADGE} == 'test'"));
    assert_has(&desk.fails("edit", adding("Early")), "project_not_trusted: edits");
    desk.until(&format!("{BADGE} == 'Last call failed' and 'Add Early' in named.call('Status').tooltip_text"));
    check(desk, "Edits", true);
    assert_has(&status(desk).unwrap(), "Not allowed: runs");
}

fn the_activity(desk: &Desk) {
    const NEWEST: &str = "named.call('Calls').get_root().get_first_child()";
    let click_row = |row: &str| {
        desk.point_at(&format!(
            "named.call('Calls').get_screen_position() + named.call('Calls').get_item_area_rect({row}).get_center()"
        ));
        desk.input("click 1");
    };
    desk.click("Status");
    let caption = "[b]Coins[/b] [img]x";
    desk.run(&[
        "var seen := []",
        "plugin.set_meta('seen', seen)",
        "var face: Button = named.call('Status')",
        "face.draw.connect(func(): seen.append(face.text))",
        "plugin.set_meta('keep', self)",
    ]);
    desk.call(
        "edit",
        json!({"caption": caption, "scene": "res://other.tscn", "ops": [
            {"op": "add", "name": "Coin", "type": "Area2D"},
            {"op": "set", "node": "Mark", "props": {"visible": false}},
            {"op": "patch", "path": "res://hero.gd", "old": "1", "new": "2 # [color=red]"},
        ]}),
    );
    desk.until(&format!("'{caption}' in plugin.get_meta('seen') and {BADGE} == 'test'"));
    let rows = desk
        .ask(&format!("([{NEWEST}] + {NEWEST}.get_children()).map(func(it): return [it.get_text(0), it.get_text(1)])"));
    assert_eq!(rows, json!([[caption, "test"], ["Coin", "added"], ["Mark", "changed"], ["hero.gd", "changed"]]));
    assert_eq!(desk.ask("root.scene_file_path"), "res://main.tscn");

    click_row(NEWEST);
    selected(desk, "Coin Mark");
    assert_eq!(
        desk.ask("[root.scene_file_path, root.has_meta('_ai_edited'), dock.is_visible_in_tree()]"),
        json!(["res://other.tscn", true, true])
    );
    assert_has(desk.ask("named.call('Details').get_parsed_text()").as_str().unwrap(), &format!("{caption}\ntest, "));
    click_row(&format!("{NEWEST}.get_child(2)"));
    desk.until("named.call('Details').get_parsed_text().begins_with('res://hero.gd')");
    let diff = desk.ask("named.call('Details').get_parsed_text()");
    assert_has(diff.as_str().unwrap(), "- var speed := 1\n+ var speed := 2 # [color=red]");

    (0..300).for_each(|_| drop(status(desk)));
    desk.until(&format!(
        "{NEWEST}.get_text(0) == 'inspect status ×300' and {NEWEST}.get_next().get_text(0) == '{caption}'"
    ));
}

fn the_settings(desk: &Desk) {
    check(desk, "Mark Scenes as AI-Edited", false);
    check(desk, "Reveal the AI\\'s Edits", true);
    let mut batch = adding("Shown");
    batch["scene"] = "res://main.tscn".into();
    desk.call("edit", batch);
    selected(desk, "Shown");
    assert_eq!(desk.ask("[root.scene_file_path, root.has_meta('_ai_edited')]"), json!(["res://main.tscn", false]));
    check(desk, "Reveal the AI\\'s Edits", false);

    desk.call("memory", json!({"action": "write", "text": "# Brief\n"}));
    desk.run(&["named.call('Activity').show()"]);
    check(desk, "Share the AI\\'s Notes", true);
    assert_has(&desk.read("ai/manifest.json"), "\"travels\": true");

    desk.estragon(&["allow", "plugins"]).unwrap();
    desk.run(&["named.call('Activity').show()", "await frames(2)", "named.call('Settings').show()"]);
    desk.click("Plugins");
    desk.until("not named.call('Plugins').visible");

    desk.click("Protected Paths Text");
    desk.input("type *.gd");
    let stored = desk.home().project(desk.root()).dir().join("permissions.json");
    desk.wait_until("the path is stored", || std::fs::read_to_string(&stored).unwrap().contains("*.gd"));
    assert!(!std::fs::read_to_string(&stored).unwrap().contains("plugins"));
    let patch = json!({"ops": [{"op": "patch", "path": "res://hero.gd", "old": "2", "new": "3"}]});
    assert_has(&desk.fails("edit", patch), "forbidden");
    assert!(!desk.read("project.godot").to_lowercase().contains("estragon"));
}

/// The person sees the ops one by one, and yet cannot save half of them.
fn watching(desk: &Desk) {
    desk.run(&["named.call('Delay per Op Number').value = 2000"]);
    status(desk).unwrap();
    let ops: Vec<_> = (0..5).map(|n| json!({"op": "add", "name": format!("Step{n}"), "type": "Node"})).collect();
    let call = desk.begin("edit", json!({"ops": ops}));
    desk.until("root.has_node('Step0') and not root.has_node('Step4')");
    desk.input("key ctrl+s");
    desk.wait_until("the scene is saved", || desk.read("main.tscn").contains("Shown"));
    assert!(!desk.read("main.tscn").contains("Step"));
    assert_has(&reply_to(&call), "Applied 5 ops");
    assert_eq!(desk.ask("root.find_children('Step*').size()"), 5);
    desk.run(&["named.call('Delay per Op Number').value = 0"]);
}

fn the_http_server(desk: &Desk) {
    let copy = |button: &str| {
        desk.run(&["DisplayServer.clipboard_set('')"]);
        desk.click(button);
        desk.until("DisplayServer.clipboard_get() != ''");
        desk.ask("DisplayServer.clipboard_get()").as_str().unwrap().to_owned()
    };
    let entry = || serde_json::from_str::<Value>(&copy("Copy Client Config")).unwrap()["mcpServers"]["estragon"].take();
    assert_eq!(entry()["args"], json!(["mcp", "--project", desk.root()]));

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    desk.run(&[&format!("named.call('HTTP Port Number').value = {}", address.port())]);
    desk.click("Start HTTP Server");
    desk.until(&format!("'port {} is in use' in named.call('ServerStatus').text", address.port()));
    drop(taken);
    desk.click("Start HTTP Server");
    desk.until(&format!("named.call('ServerStatus').text == 'http://{address}/mcp'"));
    TcpStream::connect(address).unwrap();
    let entry = entry();
    let authorization = entry["headers"]["Authorization"].as_str().unwrap();
    assert_eq!(copy("Copy Connection"), format!("URL: http://{address}/mcp\nAuthorization: {authorization}"));
    desk.click("Stop HTTP Server");
    desk.wait_until("the server has ended", || TcpStream::connect(address).is_err());
}

fn the_cross(desk: &Desk) {
    desk.click("Disconnect");
    desk.until("not badge.visible and not named.call('Connections').button_pressed");
    assert_has(&status(desk).unwrap_err(), "project_not_trusted");
    assert_has(&desk.fails("file", json!({"action": "read", "path": "res://hero.gd"})), "project_not_trusted");
    check(desk, "Connections", true);
    status(desk).unwrap();
}
