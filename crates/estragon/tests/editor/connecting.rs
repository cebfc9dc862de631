//! `estragon connect`, `doctor` and `uninstall`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Client, EMPTY_SCENE, Editor, Project, program};

const JSON_CLIENTS: [(&str, &str); 7] = [
    ("claude-code", "mcpServers"),
    ("claude-desktop", "mcpServers"),
    ("cursor", "mcpServers"),
    ("gemini", "mcpServers"),
    ("vscode", "servers"),
    ("windsurf", "mcpServers"),
    ("zed", "context_servers"),
];

/// The client's config file, which is given this text.
fn config(project: &Project, client: &str, text: &str) -> PathBuf {
    let said = project.command(program()).args(["connect", client, "--print"]).output().unwrap().stderr;
    let file = PathBuf::from(&str::from_utf8(&said).unwrap().trim_end().trim_end_matches(':')["For ".len()..]);
    assert!(file.starts_with(project.scratch("user")), "{file:?}");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, text).unwrap();
    file
}

fn doctor(project: &Project) -> (bool, String) {
    let output = project.command(program()).arg("doctor").output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn connect_keeps_the_rest_of_each_config_and_remove_gives_it_back() {
    let project = Project::new(EMPTY_SCENE);
    let toml = "# mine\nmodel = \"m\" # why\n\n[mcp_servers.other]\ncommand = \"ö\"\n\n[tui]\na = 1\n# the end\n";
    let json = |section: &str| {
        format!(
            "\u{feff}// mine\r\n{{\r\n\t\"size\": 1.50, /* why */\r\n\t\"{section}\": {{\r\n\t\t// the other\r\n\
             \t\t\"other\": {{\"command\": \"ö\"}},\r\n\t}},\r\n}}\r\n"
        )
    };
    let texts = JSON_CLIENTS.map(|(client, section)| (client, json(section)));
    for (client, before) in texts.into_iter().chain([("codex", toml.into())]) {
        let file = config(&project, client, &before);
        let connect = |flags: &[&str]| project.estragon(&[&["connect", client], flags].concat());
        let read = || fs::read_to_string(&file).unwrap();
        assert_eq!(read(), before, "--print writes nothing");
        connect(&[]).unwrap();
        let after = read();
        let mut kept = after.split_inclusive('\n');
        assert!(before.split_inclusive('\n').all(|line| kept.any(|it| it == line)), "{after}");
        assert!(after.contains("estragon") && connect(&[]).unwrap().contains("already") && read() == after, "{after}");

        match connect(&["--http", "--port", "6123"]) {
            Ok(_) => assert!(read().contains("127.0.0.1:6123/mcp") && !read().contains("args"), "{}", read()),
            Err(error) => assert!(client == "claude-desktop" && error.contains("leave out --http"), "{error}"),
        }
        #[cfg(unix)]
        if read().contains("Bearer ") {
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&file).unwrap()) & 0o077, 0);
        }
        connect(&["--remove"]).unwrap();
        assert_eq!(read(), before);

        fs::write(&file, "{\"a\": [").unwrap();
        assert!(connect(&[]).unwrap_err().contains("was left as it is") && read() == "{\"a\": [");
    }
}

#[test]
fn a_written_entry_starts_a_server_with_nothing_from_the_shell() {
    let project = Project::new(EMPTY_SCENE);
    let mine = json!({"mcpServers": {"estragon": {"command": "old", "timeout": 9, "env": {"MINE": "1"}}}});
    let file = config(&project, "gemini", &mine.to_string());
    #[cfg(unix)]
    {
        fs::rename(&file, project.scratch("dotfile")).unwrap();
        std::os::unix::fs::symlink(project.scratch("dotfile"), &file).unwrap();
    }
    project.estragon(&["connect", "gemini", "--project", ".", "--", "--toolsets", "file"]).unwrap();
    assert_eq!(file.is_symlink(), cfg!(unix));
    let entry = serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap()["mcpServers"]["estragon"].take();
    assert_eq!((&entry["timeout"], &entry["env"]["MINE"]), (&json!(9), &json!("1")));

    let mut server = Command::new(entry["command"].as_str().unwrap());
    server.env_clear().args(entry["args"].as_array().unwrap().iter().filter_map(Value::as_str));
    server.envs(entry["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap())));
    let client = Client::connect(server);
    assert_eq!(client.tools()[1]["inputSchema"]["properties"]["arguments"]["type"], "string");
    assert!(client.call("file", json!({"action": "list"})).contains("main.tscn"));
}

#[test]
fn doctor_names_each_fault_with_its_remedy() {
    let project = Project::without_estragon(EMPTY_SCENE);
    config(&project, "cursor", r#"{"mcpServers": {"estragon": {"command": "/gone/estragon"}}}"#);
    config(&project, "zed", r#"{"context_servers": {"estragon": {"url": "http://127.0.0.1:6123/mcp"}}}"#);
    let (is_sound, said) = doctor(&project);
    let faults: Vec<_> = said.lines().filter(|line| line.starts_with("FAULT")).collect();
    let remedies = ["estragon init", "estragon init", "estragon connect cursor", "estragon connect zed --http"];
    assert!(!is_sound && faults.len() == 4 && faults.iter().zip(remedies).all(|(a, b)| a.contains(b)), "{said}");

    for command in [&["init"][..], &["connect", "cursor"], &["connect", "zed"]] {
        project.estragon(command).unwrap();
    }
    let (is_sound, said) = doctor(&project);
    assert!(is_sound && said.contains("Cursor: starts this program"), "{said}");
    assert_eq!(project.logs(), "", "no editor was started");
}

#[test]
fn uninstall_waits_for_the_editor_and_for_unsaved_work_and_then_leaves_no_trace() {
    let Editor { client, godot, project } = Editor::headless(EMPTY_SCENE);
    assert!(doctor(&project).1.contains(&format!("Editor: {} answers", godot.pid())));
    assert!(project.estragon(&["uninstall"]).unwrap_err().contains("is open in Godot"));
    drop((client, godot));

    let other = project.scratch("other");
    fs::create_dir(&other).unwrap();
    fs::write(other.join("project.godot"), "").unwrap();
    project.estragon(&["init", "../other"]).unwrap();
    let [shared, bound] = ["cursor", "codex"].map(|client| config(&project, client, ""));
    project.estragon(&["connect", "cursor"]).unwrap();
    project.estragon(&["connect", "codex", "--project", "."]).unwrap();
    project.client(&[]).edit(json!({"op": "add", "name": "Coin", "type": "Node"}));
    assert!(project.estragon(&["uninstall"]).unwrap_err().starts_with("unsaved_changes:"));
    project.estragon(&["uninstall", "--discard-unsaved", "--dry-run"]).unwrap();
    assert!(project.path("addons/estragon").exists() && bound.exists());

    let before = project.files();
    assert!(project.estragon(&["uninstall", "--discard-unsaved"]).unwrap().contains("still set up for"));
    assert!(!project.path("addons/estragon").exists() && !bound.exists() && shared.exists());
    assert!(!project.path(".godot/extension_list.cfg").exists() && project.files() == before);

    fs::write(project.scratch("estragon/mine.txt"), "").unwrap();
    project.estragon(&["uninstall", "--all"]).unwrap();
    assert!(!shared.exists() && !other.join("addons").exists());
    let left: Vec<_> = fs::read_dir(project.scratch("estragon")).unwrap().map(|it| it.unwrap().file_name()).collect();
    assert_eq!(left, ["mine.txt"]);
}
