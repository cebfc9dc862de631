//! Clients that come, go and overlap.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::{Client, EMPTY_SCENE, Editor, Godot, Project};

#[test]
fn clients_share_an_editor() {
    let editor = Editor::headless(EMPTY_SCENE);
    editor.edit(json!({"op": "add", "name": "First", "type": "Node"}));
    let other = editor.project.client(&[]);
    other.edit(json!({"op": "add", "name": "Second", "type": "Node"}));
    assert!(other.hang_up().success());

    // Cline and Gemini CLI add these to every call.
    let tree = editor.call("inspect", json!({"action": "tree", "task_progress": "- [x] a", "wait_for_previous": true}));
    assert!(tree.contains("First") && tree.contains("Second"), "{tree}");

    std::thread::scope(|scope| {
        for thread in 0..8 {
            let editor = &editor;
            scope.spawn(move || {
                for name in (0..10).map(|n| format!("T{thread}N{n}")) {
                    assert!(editor.edit(json!({"op": "add", "name": name, "type": "Node"})).contains(&name));
                }
            });
        }
    });
    assert_eq!(editor.person("return root.get_child_count()"), 82);
}

#[test]
fn a_call_that_waits_holds_up_neither_others_nor_the_servers_exit() {
    let editor = Editor::headless(EMPTY_SCENE);
    editor.godot.freeze();
    let waiting = editor.client.send("tools/call", json!({"name": "inspect", "arguments": {"action": "status"}}));
    assert!(editor.call("file", json!({"action": "list"})).contains("main.tscn"));
    assert!(waiting.try_recv().is_err());

    let began = Instant::now();
    assert!(editor.client.hang_up().success());
    assert!(began.elapsed() < Duration::from_secs(10));
}

#[test]
fn an_edit_that_a_dying_editor_got_is_not_sent_again_and_a_read_is() {
    let project = Project::new(EMPTY_SCENE);
    let (godot, client) = (Godot::headless(&project), project.client(&[]));
    godot.freeze();
    let add = json!({"ops": [{"op": "add", "name": "Coin", "type": "Node"}]});
    let edit = client.send("tools/call", json!({"name": "edit", "arguments": add}));
    let read = client.send("tools/call", json!({"name": "inspect", "arguments": {"action": "tree"}}));
    // Nothing outside the editor shows that a call has reached its queue.
    std::thread::sleep(Duration::from_secs(1));
    drop(godot);

    let edit = edit.recv().unwrap()["result"].to_string();
    assert!(edit.contains("no_editor: the editor ended after it got this call, which was not sent again"), "{edit}");
    let read = read.recv().unwrap()["result"].to_string();
    assert!(read.contains("Main") && !read.contains("Coin"), "{read}");
}

/// There is no port that another program could hold. The nearest thing is the socket of an editor that crashed.
#[cfg(unix)]
#[test]
fn a_listener_at_a_dead_editors_socket_is_not_taken_for_it() {
    let Editor { client, godot, project } = Editor::headless(EMPTY_SCENE);
    let socket = project.editors()[0].socket.clone();
    drop(godot);
    std::fs::remove_file(&socket).unwrap();
    let listener = std::os::unix::net::UnixListener::bind(socket).unwrap();
    listener.set_nonblocking(true).unwrap();
    assert!(client.fails("inspect", json!({"action": "status"})).starts_with("no_editor: --no-launch"));
    assert!(listener.accept().is_err());
}

#[test]
fn an_editor_of_another_release_gets_no_calls() {
    let editor = Editor::headless(EMPTY_SCENE);
    let files = std::fs::read_dir(editor.home().dir().join("editors")).unwrap().map(|file| file.unwrap().path());
    for record in files.filter(|file| file.extension().is_some_and(|extension| extension == "json")) {
        let older = link::EditorRecord { release: "0.0.1".into(), ..editor.editors().remove(0) };
        std::fs::write(record, serde_json::to_vec(&older).unwrap()).unwrap();
    }
    let error = editor.fails("inspect", json!({"action": "status"}));
    assert!(error.contains("has Estragon 0.0.1 loaded") && error.contains("`estragon init`"), "{error}");
}

#[test]
fn outside_a_project_calls_follow_the_editor_started_last() {
    let first = Project::new(&[("first.txt", "")]);
    let mut server = first.mcp(&[]);
    server.current_dir(first.scratch("tmp"));
    let client = Client::connect(server);
    let list = || client.try_call("file", json!({"action": "list"}));
    assert!(list().unwrap_err().contains("--project DIR"));
    let _first_editor = Godot::headless(&first);
    assert!(list().unwrap().contains("first.txt"));

    let second = Project::without_estragon(&[("second.txt", "")]);
    first.estragon(&["init", second.root().to_str().unwrap()]).unwrap();
    let _second_editor = Godot::headless_as(&first, second.root());
    assert!(list().unwrap_err().starts_with("no_editor: nothing was done: the editor started last now has"));
    assert!(list().unwrap().contains("second.txt"));
}
