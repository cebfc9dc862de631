//! Tilesets, mesh libraries, and painting with them.

use serde_json::{Value, json};

use crate::harness::{Editor, Godot};
use crate::sprites;
use crate::timelines::{assert_has, assert_refused};

/// 4 by 6 cells of 16 pixels: sixteen for a terrain, then a square, a slope, a slab and a blank, then four blanks.
pub const ATLAS: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="64" height="96"><rect width="64" height="64"/>
<rect y="64" width="16" height="16"/><path d="M16 80L32 64V80Z"/><rect x="32" y="64" width="16" height="4"/></svg>"#;
/// A patch, a column, a row and a single cell: every way to join at the sides.
pub const BLOCKS: [[u8; 4]; 4] = [[0, 0, 3, 3], [3, 0, 1, 3], [0, 3, 3, 1], [3, 3, 1, 1]];

/// The ops that `inspect get` prints of a node, some of which take several lines.
pub fn ops_of(editor: &Editor, node: &str) -> Vec<Value> {
    let text = editor.call("inspect", json!({"action": "get", "node": node, "limit": 900_000}));
    let op = |(at, _)| serde_json::Deserializer::from_str(&text[at..]).into_iter().next().unwrap().unwrap();
    text.match_indices("\n{\"op\"").map(op).collect()
}

/// Sends what is printed of `node` to a new node, of which the same must then be printed, also after reopening.
#[track_caller]
pub fn assert_reads_back(editor: &Editor, node: &str, class: &str) {
    let twin = format!("{node}Twin");
    let mut ops = ops_of(editor, node);
    assert!(!ops.is_empty());
    ops.iter_mut().for_each(|op| op["node"] = twin.as_str().into());
    editor.edit([vec![json!({"op": "add", "name": twin, "type": class})], ops.clone()].concat().into());
    assert_eq!(ops_of(editor, &twin), ops);
    editor.reopen();
    assert_eq!(ops_of(editor, &twin), ops);
}

#[test]
fn tilesets_libraries_and_painting() {
    let project = sprites::project();
    project.write("atlas.svg", ATLAS);
    project.write("coin.tscn", "[gd_scene format=3]\n[node name=\"Coin\" type=\"Node2D\"]\n");
    let editor = Editor::open(project, Godot::headless);
    a_tileset_is_made_from_an_atlas(&editor);
    cells_are_painted_and_read_back(&editor);
    terrain_fits_its_neighbours(&editor);
    assert_reads_back(&editor, "Ground", "TileMapLayer");
    mistakes_are_named(&editor);
    a_tileset_can_have_a_file(&editor);
    voxels_come_from_a_scene(&editor);
}

fn a_tileset_is_made_from_an_atlas(editor: &Editor) {
    let reply = editor.edit(json!([
        {"op": "add", "name": "Ground", "type": "TileMapLayer"},
        {"op": "tile_set", "node": "Ground", "texture": "atlas.svg", "cell": [16, 16], "scenes": ["coin.tscn"],
            "terrains": {"grass": {"blocks": BLOCKS, "color": "green"}}, "props": {"physics_layer_1/collision_layer": [3]},
            "tiles": {
                "0-16": {"collision": "full"},
                "17": {"collision": "alpha", "data": {"grip": 1, "kind": "ramp"}, "occluder": "alpha", "navigation": "full"},
                "18": {"collision": [[0, 0], [16, 0], [16, 4], [0, 4]], "one_way": true, "data": {"grip": 0.5}},
                "16/1": {"modulate": "red", "collision": "full", "physics_layer": 1},
                "20": {"frames": 2, "fps": 4}, "22": {"size": [2, 1]}}},
        {"op": "tile_set", "node": "Ground", "texture": "héro sheet.png"}]));
    assert_has(
        &reply,
        "Ground:tile_set has tiles 0-18, 20, 22 in source 0 (cell [16,16], 4 columns), 19 with collision",
    );
    assert_has(&reply, "tiles 0-6 in source 2");
    editor.reopen();
    let held = editor.person(
        "var tiles = root.get_node('Ground').tile_set
        var slab = tiles.get_source(0).get_tile_data(Vector2i(2, 4), 0)
        var slope = tiles.get_source(0).get_tile_data(Vector2i(1, 4), 0).get_collision_polygon_points(0, 0)
        return [str(slab.get_collision_polygon_points(0, 0)[2]), slab.is_collision_polygon_one_way(0, 0), slab.get_custom_data('grip'),
            Geometry2D.is_point_in_polygon(Vector2(4, 4), slope), Geometry2D.is_point_in_polygon(Vector2(-4, -4), slope),
            tiles.get_physics_layer_collision_layer(1), tiles.get_source(0).get_tile_animation_frames_count(Vector2i(0, 5))]",
    );
    assert_eq!(held, json!(["(8.0, -4.0)", true, 0.5, true, false, 4, 2]));
}

fn map(editor: &Editor, node: &str) -> Value {
    ops_of(editor, node)
        .into_iter()
        .filter(|op| op["op"] == "paint")
        .map(|op| json!([op["at"], op["legend"], op["map"]]))
        .collect()
}

fn cells_are_painted_and_read_back(editor: &Editor) {
    let reply = editor.edit(json!([
        {"op": "paint", "node": "Ground", "tile": [0, 4], "rect": [-1, 1, 5, 2], "line": [[-1, -2], [1, 0]]},
        {"op": "paint", "node": "Ground", "at": [0, 1], "map": ["/. é\r\n  c"],
            "legend": {"/": {"tile": 17, "flip_h": true}, "é": {"tile": 3, "source_id": 2}, "c": "coin.tscn"}}]));
    assert_has(&reply, "changed 4 cells of Ground; it spans rect [-1,-2,5,5] of cells [16,16] px");
    let legend =
        json!({"#": 16, "=": {"tile": 17, "flip_h": true}, "+": "res://coin.tscn", "*": {"tile": 3, "source_id": 2}});
    assert_eq!(map(editor, "Ground"), json!([[[-1, -2], legend, ["#....", ".#...", "..#..", "#=.#*", "###+#"]]]));
    let part = editor.call("inspect", json!({"action": "get", "node": "Ground", "rect": [-1, -2, 2, 2]}));
    assert!(part.ends_with("\"legend\":{\"#\":16},\"map\":[\n\"#.\",\n\".#\"]}"), "{part}");
    assert_eq!(editor.person("return root.get_node('Ground').is_cell_flipped_h(Vector2i(0, 1))"), true);

    let before = map(editor, "Ground");
    let reply = editor.edit(
        json!({"op": "paint", "node": "Ground", "clear": true, "tile": 18, "cells": [[-30_000, 0], [30_000, 9]]}),
    );
    assert_has(&reply, "cleared 12 and changed 2 cells");
    assert_eq!(map(editor, "Ground").as_array().unwrap().len(), 2);
    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(map(editor, "Ground"), before);
    assert_has(
        &editor.edit(json!({"op": "paint", "node": "Ground", "tile": 16, "cells": [[-1, 1]]})),
        "Nothing needed",
    );
}

fn terrain_fits_its_neighbours(editor: &Editor) {
    let tiles = "var ground = root.get_node('Ground')
        return [10, 11, 12].map(func(y): return [0, 1, 2, 3, 4].map(func(x):
            var at = ground.get_cell_atlas_coords(Vector2i(x, y))
            return at.y * 4 + at.x if at.x >= 0 else -1))";
    let reply = editor.edit(json!({"op": "paint", "node": "Ground", "at": [0, 10], "legend": {"g": "grass"}, "map": ["ggg.g", "ggg..", "ggg.."]}));
    assert!(!reply.contains('!'), "{reply}");
    assert_eq!(editor.person(tiles), json!([[0, 1, 2, -1, 15], [4, 5, 6, -1, -1], [8, 9, 10, -1, -1]]));
    editor.edit(json!([
        {"op": "paint", "node": "Ground", "tile": "grass", "cells": [[4, 11]]},
        {"op": "paint", "node": "Ground", "tile": {"terrain": null}, "line": [[0, 11], [2, 11]]}]));
    assert_eq!(editor.person(tiles), json!([[12, 13, 14, -1, 3], [-1, -1, -1, -1, 11], [12, 13, 14, -1, -1]]));
    let reply = editor.call(
        "edit",
        json!({"dry_run": true, "ops": [
        {"op": "tile_set", "node": "Ground", "terrains": {"sand": {"set": 1}}},
        {"op": "paint", "node": "Ground", "tile": "sand", "cells": [[20, 20]]}]}),
    );
    assert_has(&reply, "left out [20,20]");
}

fn mistakes_are_named(editor: &Editor) {
    for (mut op, error) in [
        (json!({"tile": 19, "cells": [[0, 0]]}), "source 0 has no tile 19, only 0-18, 20, 22"),
        (json!({"tile": "gras", "cells": [[0, 0]]}), "did you mean \"grass\"?"),
        (json!({"cells": [[0, 0]]}), "need \"tile\"; null erases"),
        (json!({"map": ["..", ".x"]}), "'x' in row 1, column 1"),
        (json!({"tile": 0, "cells": [[0, 0, 0]]}), "is [x, y]"),
        (json!({"tile": 0, "rect": [32_000, 0, 1000, 1]}), "to 32767 only"),
        (json!({"tile": 0, "rect": [0, 0, 30_000, 30_000]}), "too_large"),
        (json!({"tile": "grass", "rect": [0, 0, 300, 300]}), "too_large"),
        (json!({"node": ".", "clear": true}), "not a TileMapLayer or a GridMap"),
        (json!({"op": "tile_set", "tiles": {"24": {}}}), "cells 0 to 23"),
        (json!({"op": "tile_set", "tiles": {"0": {"colision": "full"}}}), "no property \"colision\""),
        (json!({"op": "tile_set", "tiles": {"0": {"size": [2, 2]}}}), "no room"),
        (json!({"op": "tile_set", "tiles": {"0": {"joins": ["top_left"]}}}), "only at right, bottom, left, top"),
        (json!({"op": "tile_set", "tiles": {"0": {"collision": [[0, 0], [9, 9], [9, 0], [0, 9]]}}}), "do not cross"),
        (json!({"op": "tile_set", "tiles": {"0": {"data": {"grip": "high"}}}}), "is not a number"),
        (json!({"op": "tile_set", "cell": [32, 32]}), "outside the texture"),
        (json!({"op": "tile_set", "scenes": ["main.tscn"]}), "cannot hold itself"),
    ] {
        for (key, default) in [("op", "paint"), ("node", "Ground")] {
            op.as_object_mut().unwrap().entry(key).or_insert(default.into());
        }
        assert_refused(editor, op, error);
    }
}

fn a_tileset_can_have_a_file(editor: &Editor) {
    editor.edit(json!([
        {"op": "add", "name": "Back", "type": "TileMapLayer"},
        {"op": "tile_set", "node": "Back", "path": "back.tres", "texture": "héro sheet.png", "cell": [16, 16]},
        {"op": "paint", "node": "Back", "tile": 1, "cells": [[0, 0]]}]));
    let written = editor.read("back.tres");
    assert_has(
        &editor.edit(json!({"op": "tile_set", "path": "back.tres", "tiles": {"*": {"collision": "full"}}})),
        "7 with collision",
    );
    assert_eq!(editor.read("back.tres"), written);
    editor.reopen();
    assert_eq!(editor.read("back.tres").matches("polygon_0/points").count(), 7);
    assert_has(
        &editor.call("inspect", json!({"action": "get", "path": "back.tres"})),
        r#""tiles":{"0-6":{"collision":"full"}}"#,
    );
}

fn voxels_come_from_a_scene(editor: &Editor) {
    let reply = editor.edit(json!([
        {"op": "add", "name": "Kit", "type": "Node3D", "children": [
            {"name": "Floor", "type": "MeshInstance3D", "props": {"mesh": {"new": "BoxMesh", "size": [2, 0.5, 2]}, "position:x": 5,
                "material_override": {"new": "StandardMaterial3D", "albedo_color": "red"}}},
            {"name": "Wall", "type": "MeshInstance3D", "props": {"mesh": {"new": "BoxMesh"}}, "children": [
                {"type": "StaticBody3D", "children": [{"type": "CollisionShape3D", "props": {"shape": {"new": "SphereShape3D"}}}]}]}]},
        {"op": "pack", "node": "Kit", "path": "kit.tscn"},
        {"op": "add", "name": "Grid", "type": "GridMap"},
        {"op": "mesh_library", "node": "Grid", "path": "kit.tres", "source": "kit.tscn", "collision": "box"},
        {"op": "paint", "node": "Grid", "tile": "Floor", "rect": [0, 0, 0, 3, 1, 2]},
        {"op": "paint", "node": "Grid", "at": [0, 1, 0], "legend": {"w": {"tile": "Wall", "turn": 90}}, "map": ["w", "..w"]}]));
    assert_has(&reply, "res://kit.tres has 2 items: 0 Floor (2x0.5x2, solid), 1 Wall (1x1x1, solid)");
    editor.edit(json!({"op": "mesh_library", "node": "Grid", "source": "Kit/Wall", "items": {"Ball": {"mesh": {"new": "SphereMesh"}}}}));
    editor.reopen();
    assert_eq!(
        map(editor, "Grid"),
        json!([[[0, 0, 0], {"#": "Floor"}, ["###", "###"]], [[0, 1, 0], {"=": {"tile": "Wall", "turn": 90}}, ["=..", "..="]]])
    );
    let held = editor.person(
        "var library = ResourceLoader.load('res://kit.tres', '', ResourceLoader.CACHE_MODE_IGNORE)
        return [root.get_node('Grid').get_cell_item_basis(Vector3i(2, 1, 1)).is_equal_approx(Basis(Vector3.UP, PI / 2)),
            library.get_item_mesh(0).material.albedo_color.to_html(), library.get_item_shapes(1)[0].get_class(), library.get_item_name(2)]",
    );
    assert_eq!(held, json!([true, "ff0000ff", "SphereShape3D", "Ball"]));
    assert_refused(
        editor,
        json!({"op": "paint", "node": "Grid", "tile": "Wal", "cells": [[0, 0, 0]]}),
        "did you mean \"Wall\"?",
    );
}
