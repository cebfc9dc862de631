//! What checking a script adds to writing it.

use serde_json::json;

use crate::harness::Editor;
use crate::report::{Goal, Report, median, milliseconds};

/// A write cannot go unchecked, so this gives the check on its own, and whole writes as its upper bounds.
pub fn measure(report: &mut Report) {
    let function = |n| {
        format!(
            "\nfunc step_{n}(by: float) -> float:\n\tvar next := position.x + by * {n}\n\tposition.x = next\n\treturn next\n"
        )
    };
    let hero = format!(
        "class_name Hero\nextends Node2D\nconst LIVES := 0\nfunc lives() -> int:\n\treturn 0\n{}",
        (0..40).map(function).collect::<String>()
    );
    let foe = "extends Node\nfunc chase(hero: Hero) -> void:\n\thero.step_1(Hero.LIVES)\n";
    let editor = Editor::headless(&[("hero.gd", &hero), ("a.gd", foe), ("b.gd", foe), ("c.gd", foe)]);
    let patches = |start: &str| {
        let patch = |n: usize| json!({"op": "patch", "path": "res://hero.gd", "old": format!("{start}{n}\n"), "new": format!("{start}{}\n", n + 1)});
        median((0..50).map(|n| milliseconds(|| assert_eq!(editor.edit(patch(n)).lines().count(), 2))))
    };
    let check =
        || assert!(editor.call("inspect", json!({"action": "check", "path": "res://hero.gd"})).starts_with("Nothing"));
    report.add(
        "Check a script of 200 lines",
        "ms",
        median((0..50).map(|_| milliseconds(check))),
        None,
        Goal::Under(20.0),
    );
    report.add("Write and check it", "ms", patches("\treturn "), None, Goal::None);
    report.add("Write it and check 3 dependants too", "ms", patches("LIVES := "), None, Goal::None);
}
