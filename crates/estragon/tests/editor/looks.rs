//! Anchors, themes, shapes, presets, buses, translations and layers.

use serde_json::json;

use crate::harness::Editor;

const MENU: &[(&str, &str)] = &[(
    "main.tscn",
    "[gd_scene format=3]\n[node name=\"Menu\" type=\"Control\"]\nanchor_right = 1.0\nanchor_bottom = 1.0\n[node name=\"World\" type=\"Node2D\" parent=\".\"]\n",
)];

#[test]
fn a_menu_lays_out_and_looks_as_asked() {
    let editor = Editor::windowed(MENU);
    let button =
        |name: &str| json!({"name": name, "type": "Button", "props": {"text": name, "custom_minimum_size": [200, 50]}});
    let reply = editor.edit(json!([
        {"op": "add", "name": "Box", "type": "VBoxContainer", "children": [button("Play"), button("Quit")]},
        {"op": "add", "name": "Score", "type": "Label", "props": {"text": "Score: 1234567890", "horizontal_alignment": "Right"}},
        {"op": "add", "name": "Lives", "type": "Label", "props": {"text": "Lives: 1234567890"}},
        {"op": "resource", "path": "ui.tres", "type": "builtin://theme/dark"},
        {"op": "theme", "path": "ui.tres", "node": ".", "type": "Danger", "base": "Button", "styles": {"normal": {"bg_color": "red", "corner_radius": 4}}},
        {"op": "set", "node": "Box/Quit", "props": {"theme_type_variation": "Danger"}},
        {"op": "theme", "node": "Box", "constants": {"separation": 20}},
        {"op": "layout", "node": "Box", "preset": "center"},
        {"op": "layout", "node": "Score", "preset": "top_right", "margin": 10, "size": [400, 40]},
        {"op": "layout", "node": "Lives", "preset": "top_left", "margin": 10},
        {"op": "shape", "parent": "World", "name": "Star", "outline": {"star": 5, "radius": [100, 50]}, "fill": [[0, 1, 0], "blue"], "stroke": "white",
         "collision": "area", "props": {"position": [150, 400]}}]));
    assert!(
        reply.contains("laid out Box at [476,264,200,120]") && reply.contains("laid out Score at [742,10,400,40]"),
        "{reply}"
    );
    editor.reopen();

    let layout = |screen| editor.call("inspect", json!({"action": "layout", "screen": screen}));
    let wide = layout([2000, 1000]);
    assert!(
        wide.contains("No control is clipped")
            && wide.contains("Score [1590,10,400,40]")
            && wide.contains("Box/Quit [900,510,200,50]"),
        "{wide}"
    );
    let (narrow, _) = editor.capture(json!({"screen": [190, 400]}));
    assert!(
        narrow.contains("Clipped: Box/Play [-5,140,200,50] by the screen")
            && narrow.contains("Overlapping: Score and Lives"),
        "{narrow}"
    );
    let (_, picture) = editor.capture(json!({"screen": [1152, 648], "size": [1152, 648], "format": "png"}));
    std::env::var("ESTRAGON_PICTURES").into_iter().for_each(|dir| picture.save(format!("{dir}/menu.png")).unwrap());
    let (top, bottom) = (picture.get_pixel(150, 330).0, picture.get_pixel(100, 465).0);
    assert!(picture.get_pixel(490, 360).0 == [255, 0, 0] && top[1] > 200 && bottom[2] > 200, "{top:?} {bottom:?}");

    editor.edit(json!([{"op": "theme", "path": "ui.tres", "type": "Label", "colors": {"font_color": null, "font_shadow_color": "black"}}]));
    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(editor.person("return Array(root.theme.get_color_list('Label'))"), json!(["font_color"]));
    let refused = |op| editor.fails("edit", json!({"ops": [op]}));
    assert!(
        refused(json!({"op": "theme", "path": "ui.tres", "type": "Danger", "styles": {"hovered": "red"}}))
            .contains("did you mean \"hover\"?")
    );
    assert!(
        refused(json!({"op": "shape", "outline": [[0, 0], [9, 9], [9, 0], [0, 5]]})).contains("must not cross itself")
    );

    editor.call("editor", json!({"action": "new", "path": "space.tscn", "type": "Node3D"}));
    let presets = editor.call("inspect", json!({"action": "resources"}));
    assert!(presets.contains("res://ui.tres") && presets.contains("builtin://material/metal (built in)"), "{presets}");
    let every: Vec<_> = catalog::presets::all().map(|(name, _)| json!({"$resource": name})).collect();
    editor.edit(json!([
        {"op": "set", "node": ".", "props": {"metadata/presets": every}},
        {"op": "add", "type": "WorldEnvironment", "props": {"environment": {"new": "builtin://environment/day", "fog_enabled": false}}},
        {"op": "shape", "name": "Arch", "outline": "M-2 0 V-2 A2 2 0 0 1 2 -2 V0 H1 V-2 A1 1 0 0 0 -1 -2 V0 Z", "depth": 1, "fill": ["gold", "red"], "collision": "static"}]));
    editor.reopen();
    let arch = "var bounds = root.get_node('Arch/Fill').get_aabb()\nreturn [roundi(bounds.end.y), bounds.size.z, root.get_node('Arch/Collision').depth]";
    assert_eq!(editor.person(arch), json!([4, 1.0, 1.0]));
    let (_, picture) = editor.capture(json!({}));
    std::env::var("ESTRAGON_PICTURES").into_iter().for_each(|dir| picture.save(format!("{dir}/arch.png")).unwrap());
}

#[test]
fn buses_translations_and_layers_reach_the_disk_and_are_undone() {
    let editor = Editor::headless(MENU);
    let before = editor.files();
    let reply = editor.edit(json!([
        {"op": "bus", "name": "Music", "volume_db": -6, "effects": [{"new": "AudioEffectReverb", "room_size": 0.5}]},
        {"op": "add", "type": "AudioStreamPlayer", "props": {"bus": "Music"}},
        {"op": "translate", "messages": {"PLAY": {"en": "Play, now", "fr": "Jouer"}}},
        {"op": "translate", "messages": {"PLAY": {"pt_BR": "Jogar"}}},
        {"op": "layers", "kind": "2d_physics", "names": {"2": "Player"}},
        {"op": "add", "type": "Area2D", "props": {"collision_layer": ["Player"]}}]));
    let bus = r#"bus Music {"send":"Master","volume_db":-6,"effects":[{"new":"AudioEffectReverb","room_size":0.5}]}"#;
    assert!(reply.contains(bus) && editor.call("inspect", json!({"action": "settings"})).contains(bus), "{reply}");
    let state = "return [AudioServer.bus_count, Array(ProjectSettings.get_setting('internationalization/locale/translations')).map(
        func(path): return str(load(path).get_message('PLAY')))]";
    assert_eq!(editor.person(state), json!([2, ["Play, now", "Jouer", "Jogar"]]));
    assert!(
        editor.read("default_bus_layout.tres").contains("Music")
            && editor.read("project.godot").contains("2d_physics/layer_2=\"Player\"")
    );

    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(editor.person(state), json!([1, []]));
    assert_eq!(editor.files().keys().collect::<Vec<_>>(), before.keys().collect::<Vec<_>>());
    editor.call("editor", json!({"action": "redo"}));
    assert_eq!(editor.person(state), json!([2, ["Play, now", "Jouer", "Jogar"]]));
}
