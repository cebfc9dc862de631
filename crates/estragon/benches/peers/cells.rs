//! Many tiles at once.

use serde_json::json;

use crate::harness::{EMPTY_SCENE, Editor};
use crate::report::{Goal, Report, median, milliseconds};

const ATLAS: &str =
    r#"<svg xmlns="http://www.w3.org/2000/svg" width="32" height="16"><rect width="32" height="16"/></svg>"#;

pub fn measure(report: &mut Report) {
    let editor = Editor::headless(&[EMPTY_SCENE, &[("atlas.svg", ATLAS)]].concat());
    editor.edit(json!([
        {"op": "add", "name": "Ground", "type": "TileMapLayer"},
        {"op": "tile_set", "node": "Ground", "texture": "atlas.svg", "cell": [16, 16]}]));
    let map = vec!["ab".repeat(200); 250];
    for (what, op) in [
        ("a rectangle", json!({"op": "paint", "node": "Ground", "tile": 0, "rect": [0, 0, 400, 250]})),
        ("a text map", json!({"op": "paint", "node": "Ground", "legend": {"a": 0, "b": 1}, "map": map})),
    ] {
        let time = median((0..5).map(|_| {
            let time = milliseconds(|| assert!(editor.edit(op.clone()).contains("changed 100000 cells")));
            editor.call("editor", json!({"action": "undo"}));
            editor.person("await frames()");
            time
        }));
        report.add(&format!("100000 cells as {what}, until the reply"), "ms", time, None, Goal::Under(200.0));
    }
}
