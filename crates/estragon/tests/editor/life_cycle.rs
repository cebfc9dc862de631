//! Editors that are started on demand, killed, started twice and left alone.

use serde_json::{Value, json};

use crate::harness::{Client, Display, EMPTY_SCENE, Editor, Godot, Project, godot, wait_until};

fn add(name: &str) -> Value {
    json!({"op": "add", "name": name, "type": "Node2D"})
}

fn tree(client: &Client) -> String {
    client.call("inspect", json!({"action": "tree"}))
}

#[track_caller]
fn recover(client: &Client, node: &str) {
    let status = client.call("inspect", json!({"action": "status"}));
    assert!(
        status.lines().any(|line| line.to_lowercase().contains("recover") && line.contains("main.tscn")),
        "{status}"
    );
    assert!(!tree(client).contains(node));
    client.call("editor", json!({"action": "open", "path": "res://main.tscn", "recover": true}));
    assert!(tree(client).contains(node));
}

#[test]
fn two_clients_start_one_editor_and_a_killed_one_is_replaced() {
    let project = Project::new(EMPTY_SCENE);
    let clients = [project.client(&[]), project.client(&[])];
    std::thread::scope(|scope| {
        for (client, name) in clients.iter().zip(["One", "Two"]) {
            scope.spawn(move || client.call("edit", json!({"ops": [add(name)], "save": true})));
        }
    });
    let [first] = project.editors().try_into().unwrap();
    assert!(first.headless && first.managed && first.writer);

    project.kill(&first);
    clients[0].edit(add("Three"));
    assert!(["One", "Two", "Three"].iter().all(|name| tree(&clients[1]).contains(name)));
    if cfg!(target_os = "linux") {
        wait_until("the killed editor is reaped", || !std::fs::exists(format!("/proc/{}", first.pid)).unwrap());
    }
}

#[test]
fn quit_waits_for_the_end_and_keeps_unsaved_work() {
    let project = Project::new(EMPTY_SCENE);
    let client = project.client(&[]);
    let quit = || client.call("editor", json!({"action": "quit"}));
    assert_eq!((quit().as_str(), project.logs().as_str()), ("No editor has this project open.", ""));
    client.edit(add("Unsaved"));
    assert!(quit().contains("res://main.tscn"));
    assert_eq!(project.editors(), []);
    assert!(!project.read("main.tscn").contains("Unsaved"));
    recover(&client, "Unsaved");
}

#[test]
fn the_persons_editor_quits_only_when_all_is_saved() {
    let editor = Editor::headless(EMPTY_SCENE);
    editor.edit(add("Coin"));
    assert!(editor.fails("editor", json!({"action": "quit"})).starts_with("unsaved_changes:"));
    editor.call("editor", json!({"action": "save"}));
    editor.call("editor", json!({"action": "quit"}));
    assert_eq!(editor.editors(), []);
    wait_until("the editor has ended", || !editor.godot.is_running());
}

#[test]
fn an_idle_editor_leaves_and_keeps_unsaved_work() {
    let project = Project::new(EMPTY_SCENE);
    let mut server = project.mcp(&[]);
    server.env("ESTRAGON_IDLE_SECONDS", "2");
    Client::connect(server).edit(add("Unsaved"));
    wait_until("the idle editor has left", || project.editors().is_empty());
    recover(&project.client(&[]), "Unsaved");
}

#[test]
fn a_headless_editor_hands_over_to_the_persons_while_calls_go_on() {
    let project = Project::new(EMPTY_SCENE);
    let client = project.client(&[]);
    client.edit(add("Unsaved"));
    let godot = std::thread::scope(|scope| {
        let opening = scope.spawn(|| Godot::headless(&project));
        while !opening.is_finished() {
            assert!(tree(&client).contains("Main"));
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        opening.join().unwrap()
    });
    recover(&client, "Unsaved");
    assert_eq!(godot.person("return root.has_node('Unsaved')"), true);
    let [editor] = project.editors().try_into().unwrap();
    assert!(editor.writer && !editor.managed);
}

#[test]
fn of_two_editors_the_first_takes_writes_until_it_ends() {
    let Editor { client, godot: first, project } = Editor::headless(EMPTY_SCENE);
    let second = Godot::headless(&project);
    client.edit(add("ForFirst"));
    project.client(&[]).edit(add("AlsoForFirst"));
    let children = |godot: &Godot| godot.person("return root.get_children().map(func(node): return node.name)");
    assert_eq!((children(&first), children(&second)), (json!(["ForFirst", "AlsoForFirst"]), json!([])));

    drop(first);
    client.edit(add("ForSecond"));
    assert_eq!(children(&second), json!(["ForSecond"]));
}

#[test]
fn launch_honours_the_wish_for_a_window() {
    let project = Project::new(EMPTY_SCENE);
    let windowed = json!({"action": "launch", "headless": false});
    assert!(project.client(&[]).fails("editor", windowed.clone()).starts_with("no_display:"));

    let display = Display::start();
    let mut server = project.mcp(&["--headless", "--launch-at-start", "--", "--audio-driver", "Dummy"]);
    display.show(&mut server);
    let client = Client::connect(server);
    wait_until("an editor is started with no call", || project.editors().iter().any(|editor| editor.managed));
    client.call("editor", windowed);
    client.capture(json!({}));
    let [editor] = project.editors().try_into().unwrap();
    assert!(!editor.headless && !editor.managed && editor.writer);
    client.call("editor", json!({"action": "quit"}));
}

#[test]
fn imports_and_exports_take_no_connections() {
    let preset = "[preset.0]\nname=\"Pack\"\nplatform=\"Linux\"\nexport_filter=\"all_resources\"\ninclude_filter=\"\"\n\
                  exclude_filter=\"\"\n\n[preset.0.options]\nbinary_format/architecture=\"x86_64\"\n";
    let project = Project::new(&[EMPTY_SCENE[0], ("export_presets.cfg", preset)]);
    for job in [&["--import"][..], &["--export-pack", "Pack", "../game.pck"]] {
        let output = project.command(godot()).arg("--headless").args(job).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stdout).contains("godot-rust"), "the library was loaded: {output:?}");
        assert!(!project.home().dir().join("editors").exists(), "{job:?}");
    }
    assert!(project.scratch("game.pck").exists());
}

#[test]
fn an_editor_that_cannot_start_says_why() {
    let project = Project::new(EMPTY_SCENE);
    project.allow_log_error("");
    let error = |flags: &[&str]| project.client(flags).fails("inspect", json!({"action": "status"}));
    assert!(error(&["--editor", "nowhere/godot"]).starts_with("no_editor: nowhere/godot is not an executable"));
    assert!(error(&["--editor", "git"]).contains("does not answer --version as Godot does"));
    assert!(error(&["--project", ".."]).contains("is not a Godot project"));
    let died = error(&["--", "--rendering-driver", "crayon"]);
    assert!(died.starts_with("no_editor: the editor ended while starting") && died.contains("crayon"), "{died}");

    #[cfg(unix)]
    {
        project.write("old-godot", "#!/bin/sh\necho 4.4.1.stable.official.49a5bc7b6\n");
        assert!(project.command("chmod").args(["+x", "old-godot"]).status().unwrap().success());
        assert!(
            error(&["--editor", "./old-godot"]).contains("is Godot 4.4.1.stable.official.49a5bc7b6, which is too old")
        );
    }
}
