//! Many animation keys at once.

use serde_json::json;

use crate::harness::{EMPTY_SCENE, Editor};
use crate::report::{Goal, Report, median, milliseconds};

pub fn measure(report: &mut Report) {
    let editor = Editor::headless(EMPTY_SCENE);
    editor.edit(json!([{"op": "add", "name": "Hero", "type": "Node2D"}]));
    let keys: Vec<_> = (0..10_000).map(|n| json!([f64::from(n) / 60.0, [n, n % 90], "in_out"])).collect();
    let ops = json!([{"op": "animate", "animation": "long", "tracks": [{"path": "Hero:position", "keys": keys}]}]);
    let time = median((0..9).map(|_| {
        let ops = ops.clone();
        let time = milliseconds(|| assert!(editor.edit(ops).contains("10000 keys")));
        editor.call("editor", json!({"action": "undo"}));
        editor.person("await frames()");
        time
    }));
    report.add("10000 animation keys, until the reply", "ms", time, None, Goal::Under(50.0));
}
