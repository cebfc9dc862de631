//! The `file` tool, which needs no editor.

use serde_json::json;

use crate::harness::Project;

#[test]
fn list_groups_by_folder_and_thins_out_a_large_project() {
    let project = Project::new(&[("a/one.gd", ""), ("a/one.gd.uid", ""), ("a/two.gd", ""), ("a/b/three.tscn", "")]);
    let client = project.client(&[]);
    assert_eq!(
        client.call("file", json!({"action": "list", "path": "res://a"})),
        "3 files in res://a\nres://a/: one.gd, two.gd\nres://a/b/: three.tscn"
    );
    assert_eq!(client.call("file", json!({"action": "list", "glob": "*.png"})), "0 files in res:// matching *.png");
    assert!(client.fails("file", json!({"action": "list", "path": "res://nowhere"})).starts_with("not_found:"));

    (0..2000).for_each(|n| project.write(&format!("a/tile_{n:04}.png"), ""));
    project.write("z/last.gd", "");
    let list = client.call("file", json!({"action": "list"}));
    assert!(list.len() <= 8192 && list.contains(" more\n") && list.ends_with("res://z/: last.gd"), "{list}");
    assert!(!list.contains("estragon"));
    assert!(client.call("file", json!({"action": "list", "limit": 100_000})).contains("tile_1999.png"));
}

#[test]
fn read_gives_the_hash_and_pages_through_all_the_text() {
    let long: String = (1..=3000).map(|n| format!("\tlínea {n}\n")).collect();
    let project = Project::new(&[("a.gd", "a\r\nb\r\nc\r\n"), ("long.txt", &long), ("empty.txt", "")]);
    let client = project.client(&[]);
    let read = |path: &str, line: usize| client.call("file", json!({"action": "read", "path": path, "line": line}));
    let hash = project::hash(b"a\r\nb\r\nc\r\n");
    assert_eq!(read("a.gd", 1), format!("res://a.gd hash {hash}, lines 1-3 of 3\na\nb\nc\n"));
    assert_eq!(
        client.call("file", json!({"action": "read", "path": "res://a.gd", "line": 2, "lines": 1})),
        format!("res://a.gd hash {hash}, lines 2-2 of 3\nb\n")
    );
    assert!(read("empty.txt", 1).ends_with(", empty"));

    let (mut whole, mut next) = (String::new(), Some(1));
    while let Some(line) = next {
        let page = read("long.txt", line);
        assert!(page.len() <= 8192);
        let (head, text) = page.split_once('\n').unwrap();
        whole += text;
        next = head.split_once("go on with \"line\": ").map(|(_, line)| line.parse().unwrap());
    }
    assert_eq!(whole, long);

    project.write("wide.txt", "é".repeat(9000) + "\nend\n");
    assert!(
        read("wide.txt", 1).contains("; line 1 is cut, raise \"limit\" for its 18001 bytes; go on with \"line\": 2\n")
    );
}

#[test]
fn read_refuses_what_is_missing_private_or_not_text() {
    let project = Project::new(&[("player.gd", "a\n"), (".env", "KEY=1"), ("icon.png", "\0")]);
    let client = project.client(&[]);
    for (arguments, error) in [
        (json!({"path": "res://playr.gd"}), "not_found: no file res://playr.gd; did you mean \"res://player.gd\"?"),
        (json!({"path": "res://player.gd", "line": 2}), "bad_request: res://player.gd has only 1 line"),
        (json!({"path": "res://player.gd", "checkpoint": "../x"}), "not_found: res://player.gd has no checkpoint"),
        (json!({"path": "res://icon.png"}), "bad_request: res://icon.png is not UTF-8 text"),
        (json!({"path": "res://.env"}), "forbidden:"),
        (json!({"path": "res://../estragon"}), "forbidden:"),
        (json!({"path": "res://addons/estragon/estragon.gdextension"}), "forbidden:"),
    ] {
        let mut arguments = arguments;
        arguments["action"] = "read".into();
        let answer = client.fails("file", arguments);
        assert!(answer.starts_with(error), "{answer}");
    }
}

#[test]
fn read_gives_a_checkpoint_of_a_file_that_is_gone() {
    let project = Project::new(&[]);
    let store = project::Checkpoints::new(project.home().project(project.root()).dir());
    let id = store.keep("res://old.gd", b"extends Node\n").unwrap();
    assert_eq!(
        project.client(&[]).call("file", json!({"action": "read", "path": "res://old.gd", "checkpoint": id})),
        format!("res://old.gd checkpoint {id}, lines 1-1 of 1\nextends Node\n")
    );
}

#[test]
fn search_gives_places_and_keeps_long_lines_short() {
    let wide = format!("{}Speed{}", "é".repeat(500), "x".repeat(500));
    let project = Project::new(&[("a.gd", "extends Node\n\tvar speed = 4\n"), ("b.tres", &wide), (".env", "speed")]);
    let client = project.client(&[]);
    let search = |query: &str| client.call("file", json!({"action": "search", "query": query, "regex": true}));
    let found = search("speed");
    let lines: Vec<_> = found.lines().collect();
    assert_eq!((lines.len(), lines[0]), (2, "res://a.gd:2: var speed = 4"));
    assert!(lines[1].starts_with("res://b.tres:1: …é") && lines[1].contains("Speed") && lines[1].len() < 200);
    assert!(search("Spe+d").starts_with("res://b.tres:1:"));
    assert!(search("velocity").starts_with("No match in "));
    assert!(client.fails("file", json!({"action": "search", "query": "(", "regex": true})).starts_with("bad_request:"));

    project.write("many.txt", "needle\n".repeat(2000));
    let many = search("needle");
    let left_out = 2000 - (many.lines().count() - 1);
    assert!(many.len() <= 8192 && many.contains(&format!("… {left_out} more lines in 1 file left out")), "{many}");
}
