//! The ops `import` and `credits`.

use serde_json::json;

use crate::harness::Editor;
use crate::level;

/// A tenth of a second of silence.
fn wav() -> Vec<u8> {
    let format = [16, 1 | 1 << 16, 8000, 16000, 2 | 16 << 16].map(u32::to_le_bytes).concat();
    [b"RIFF".as_slice(), &1636_u32.to_le_bytes(), b"WAVEfmt ", &format, b"data", &1600_u32.to_le_bytes(), &[0; 1600]]
        .concat()
}

#[test]
fn media_comes_in_with_its_options_and_credit_and_nothing_else_does() {
    let editor = Editor::headless(level::FILES);
    let outside = |name: &str| editor.scratch(name).to_str().unwrap().to_owned();
    image::RgbImage::new(24, 12).save(outside("héro.png")).unwrap();
    std::fs::write(outside("beep.wav"), wav()).unwrap();
    editor.person(&format!(
        "var box = MeshInstance3D.new()
        box.mesh = BoxMesh.new()
        box.mesh.material = StandardMaterial3D.new()
        box.mesh.material.albedo_texture = ImageTexture.create_from_image(Image.create(4, 4, false, Image.FORMAT_RGB8))
        for file in {}:
            var state = GLTFState.new()
            GLTFDocument.new().append_from_scene(box, state)
            GLTFDocument.new().write_to_filesystem(state, file)
        box.free()
        var font = FileAccess.open({:?}, FileAccess.WRITE)
        font.store_buffer(ThemeDB.fallback_font.data)",
        json!([outside("crate.glb"), outside("barrel.gltf")]),
        outside("sans.woff2")
    ));
    let before = editor.files();
    let credit =
        json!({"title": "Hero [v2]", "author": "A *team*", "link": "https://example.org/hero", "license": "CC-BY 4.0"});
    let reply = editor.edit(json!([
        {"op": "import", "source": outside("héro.png"), "path": "res://art/", "options": {"mipmaps/generate": true}, "credit": credit},
        {"op": "set", "node": "World/Hero", "props": {"texture": "res://art/héro.png"}},
        {"op": "credits"},
        {"op": "import", "source": outside("beep.wav"), "path": "res://beep.wav", "options": {"edit/loop_mode": 2}, "credit": {"licence": "CC0"}},
        {"op": "import", "source": outside("sans.woff2"), "path": "res://art/"},
        {"op": "import", "source": outside("crate.glb"), "path": "res://models/"},
        {"op": "import", "source": outside("barrel.gltf"), "path": "res://models/"},
        {"op": "add", "instance": "res://models/crate.glb"},
        {"op": "add", "instance": "res://models/barrel.gltf"}]));
    assert!(
        reply.contains("imported res://art/héro.png (CompressedTexture2D 24x12) {\"mipmaps/generate\":true}"),
        "{reply}"
    );
    let held = "return [root.hero.texture.get_image().has_mipmaps(), load('res://beep.wav').loop_mode, load('res://art/sans.woff2').get_class()]";
    assert_eq!(editor.person(held), json!([true, 1, "FontFile"]));
    let page = editor.read("CREDITS.md");
    assert!(
        page.contains(
            "## Hero \\[v2\\]\n\n- By: A \\*team\\*\n- Licence: CC-BY 4.0\n- Link: <https://example.org/hero>"
        ) && page.contains("CC0"),
        "{page}"
    );
    let read = editor.call("inspect", json!({"action": "get", "path": "art/héro.png"}));
    assert!(read.contains("\"mipmaps/generate\":true") && read.contains("credit {\"title\":\"Hero [v2]\""), "{read}");

    editor.call("editor", json!({"action": "undo"}));
    assert_eq!(editor.files().keys().collect::<Vec<_>>(), before.keys().collect::<Vec<_>>());
    editor.call("editor", json!({"action": "redo"}));
    editor.reopen();
    assert_eq!(editor.person(held), json!([true, 1, "FontFile"]));

    editor.write("CREDITS.md", "By hand");
    let reply = editor.edit(json!([{"op": "move_file", "path": "beep.wav", "to": "art/"}, {"op": "import", "path": "art/sans.woff2", "credit": {"licence": "OFL"}}]));
    assert!(reply.contains("edited by hand") && editor.read("CREDITS.md") == "By hand", "{reply}");
    assert!(editor.read("asset_credits.json").contains("res://art/beep.wav"));

    std::fs::write(outside("diary.txt"), "private").unwrap();
    std::fs::write(outside("disguised.png"), "private").unwrap();
    std::fs::write(outside("prying.gltf"), r#"{"asset": {"version": "2.0"}, "buffers": [{"uri": "diary.txt"}]}"#)
        .unwrap();
    for (op, error) in [
        (json!({"op": "import", "source": outside("diary.txt"), "path": "res://"}), "forbidden"),
        (json!({"op": "import", "source": outside("disguised.png"), "path": "res://"}), "forbidden"),
        (json!({"op": "import", "source": outside("prying.gltf"), "path": "res://"}), "forbidden"),
        (json!({"op": "import", "source": outside("héro.png"), "path": "res://art/"}), "exists"),
        (json!({"op": "import", "path": "art/héro.png", "options": {"mipmaps": true}}), "did you mean \"mipmaps/"),
        (
            json!({"op": "import", "path": "models/crate.glb", "options": {"import_script/path": "res://main.gd"}}),
            "no import option",
        ),
        (json!({"op": "credits"}), "exists"),
    ] {
        let refusal = editor.fails("edit", json!({"ops": [op]}));
        assert!(refusal.contains(error), "{op}: {refusal}");
    }
}
