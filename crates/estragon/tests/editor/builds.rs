//! `build` and `jobs`.

use serde_json::{Value, json};

use crate::harness::{EMPTY_SCENE, Editor};

const GAME: &[(&str, &str)] = &[
    (
        "main.gd",
        "extends Node\nfunc _ready() -> void:\n\tprint(\"started \", GDExtensionManager.get_loaded_extensions(), DirAccess.dir_exists_absolute(\"res://addons/estragon\"))\n\tget_tree().quit()\n",
    ),
    (
        "main.tscn",
        "[gd_scene format=3]\n[ext_resource type=\"Script\" path=\"res://main.gd\" id=\"1\"]\n[node name=\"Main\" type=\"Node\"]\nscript = ExtResource(\"1\")\n",
    ),
];

fn preset(index: usize, name: &str, platform: &str, options: &str) -> String {
    format!(
        "[preset.{index}]\nname=\"{name}\"\nplatform=\"{platform}\"\nrunnable=false\nexport_filter=\"all_resources\"\ninclude_filter=\"*\"\n\
         exclude_filter=\"\"\n[preset.{index}.options]\n{options}\n"
    )
}

#[test]
fn an_exported_game_holds_nothing_of_estragon() {
    let editor = Editor::headless(GAME);
    let export = |preset: &str, path: &str| {
        editor.try_call("build", json!({"action": "export", "preset": preset, "path": path}))
    };
    assert!(export("", "").unwrap_err().starts_with("not_found: the project has no export preset"));

    // Debian's templates lie beside its editor. Without them, the editor runs the exported data.
    let godot = editor.editors().remove(0).godot;
    let template = Some(godot.with_file_name("godot-template-release")).filter(|template| template.exists());
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "x86_64" };
    let options = format!(
        "binary_format/architecture=\"{architecture}\"\ncustom_template/release={:?}",
        template.clone().unwrap_or_default()
    );
    let presets = [preset(0, "My Linux", "Linux", &options), preset(1, "Mac", "macOS", "notarization/notarization=2")];
    editor.write("export_presets.cfg", presets.concat());
    assert_eq!(export("", "").unwrap_err(), "bad_request: export needs \"preset\", one of \"My Linux\", \"Mac\"");
    assert!(export("Mac", "").unwrap_err().starts_with("forbidden: "));
    assert!(export("My Linux", "res://main.gd").unwrap_err().starts_with("exists: "));
    assert!(export("My Linux", "../game.pck").is_err());

    editor.call("memory", json!({"action": "write", "text": "Private plans"}));
    editor.call("memory", json!({"action": "write", "path": "plans.json", "text": "[]"}));
    std::fs::remove_file(editor.path("ai/.gdignore")).unwrap();
    editor.edit(json!({"op": "add", "name": "Unsaved", "type": "Node"}));
    let listed = editor.read(".godot/extension_list.cfg");
    let path = format!("out/game.{}", if template.is_some() { architecture } else { "pck" });
    let reply = to_its_end(&editor, export("My Linux", &path).unwrap());
    assert!(reply.starts_with("Exported \"My Linux\" to "), "{reply}");
    assert_eq!(reply.lines().skip(1).collect::<Vec<_>>(), ["Unsaved changes are not in it: res://main.tscn"]);
    assert_eq!(editor.read(".godot/extension_list.cfg"), listed);

    let made: Vec<_> = editor.files().into_keys().filter(|file| file.starts_with("out/")).collect();
    assert!(made.iter().all(|file| [&path, "out/game.pck", "out/.gdignore"].contains(&file.as_str())), "{made:?}");
    assert!(editor.path("out/game.pck").metadata().unwrap().len() < 200_000);
    let pack = String::from_utf8_lossy(&std::fs::read(editor.path("out/game.pck")).unwrap()).into_owned();
    assert!(
        pack.contains("main.gd")
            && ["Private plans", "plans.json", "manifest.json"].iter().all(|it| !pack.contains(it))
    );
    let mut game = editor.command(if template.is_some() { editor.path(&path) } else { godot });
    game.current_dir(editor.path("out"))
        .arg("--headless")
        .args(template.is_none().then_some(["--main-pack", "game.pck"]).into_iter().flatten());
    let output = game.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("started []false"), "{output:?}");
    assert!(output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("ERROR"), "{output:?}");

    let archive = |path: &str| editor.try_call("build", json!({"action": "archive", "path": path}));
    for name in ["build/sources-1.zip", "build/sources-2.zip"] {
        let reply = to_its_end(&editor, archive("").unwrap());
        assert!(reply.contains(name) && reply.contains("\nLeft out: the AI's notes, "), "{reply}");
        assert!(reply.contains("game.pck") && reply.ends_with("not in it: res://main.tscn"), "{reply}");
        let zip = String::from_utf8_lossy(&std::fs::read(editor.path(name)).unwrap()).into_owned();
        assert!(zip.contains("main.tscn") && !zip.contains("CONTEXT.md") && !zip.contains("addons/estragon"));
    }
    assert!(archive("build/sources-1.zip").unwrap_err().starts_with("exists: "));
    assert!(archive("a.gd").unwrap_err().starts_with("bad_request: "));
    assert!(archive("../a.zip").unwrap_err().starts_with("forbidden: "));
}

/// On a loaded machine any job can outlast its call.
fn to_its_end(editor: &Editor, mut reply: String) -> String {
    while let Some(id) = reply.strip_prefix("job_id ").and_then(|rest| rest.split(' ').next()) {
        reply = editor.call("jobs", json!({"action": "get", "job_id": id}));
    }
    reply
}

/// Speaks GUT's command line, and works until the test lets it end.
const RUNNER: &str = r#"extends SceneTree
func _init() -> void:
	print("working in %d" % OS.get_process_id())
	while not FileAccess.file_exists("res://go"):
		OS.delay_msec(20)
	var xml := '<testsuite><testcase name="test_a"/><testcase name="test_b" classname="test/test_x.gd">'
	xml += '<failure>%s\n at line 3</failure></testcase></testsuite>' % ("-gdir=res://test" in OS.get_cmdline_args())
	FileAccess.open("user://results.xml", FileAccess.WRITE).store_string(xml)
	quit(1)
"#;

#[test]
fn a_test_run_is_a_job_that_reports_and_can_be_cancelled() {
    let editor = Editor::headless(EMPTY_SCENE);
    let jobs = |arguments: Value| editor.call("jobs", arguments);
    assert_eq!(jobs(json!({"action": "list"})), "No jobs.");
    assert!(editor.fails("jobs", json!({"action": "get", "job_id": 1})).starts_with("not_found: no job 1"));
    assert!(
        editor.fails("build", json!({"action": "test"})).starts_with("not_found: the project has no such test runner")
    );
    assert!(editor.fails("build", json!({"action": "csharp"})).starts_with("not_found: there is no .csproj"));
    editor.write("addons/gut/gut_cmdln.gd", RUNNER);
    editor.write("test/test_x.gd", "extends Node\n");

    let start = || {
        editor.client.notifications.lock().unwrap().clear();
        let call = json!({"name": "build", "arguments": {"action": "test"}, "_meta": {"progressToken": "t"}});
        let response = editor.client.send("tools/call", call);
        let heard = || {
            let all = editor.client.notifications.lock().unwrap();
            let mut own = all
                .iter()
                .filter(|it| it["method"] == "notifications/progress" && it["params"]["progressToken"] == "t");
            own.find_map(|it| it["params"]["message"].as_str()?.strip_prefix("working in ")?.parse::<u32>().ok())
        };
        editor.wait_until("progress is notified", || heard().is_some());
        (response, heard().unwrap())
    };
    let (first, process) = start();
    // Other calls go on meanwhile, and another client sees the job.
    editor.edit(json!({"op": "add", "name": "Meanwhile", "type": "Node"}));
    let seen = editor.project.client(&["--no-launch"]).call("jobs", json!({"action": "get", "job_id": 1, "wait": 0}));
    assert!(seen.starts_with("job_id 1 (unit tests): running for "), "{seen}");
    assert_eq!(jobs(json!({"action": "cancel", "job_id": 1})), "job_id 1 (unit tests): cancelled");
    assert!(first.recv().unwrap()["result"]["content"][0]["text"].as_str().unwrap().starts_with("job_id 1"));
    assert!(!std::path::Path::new(&format!("/proc/{process}")).exists());
    assert!(editor.fails("jobs", json!({"action": "cancel", "job_id": 1})).contains("nothing to cancel"));

    start();
    editor.write("go", "");
    assert_eq!(
        to_its_end(&editor, "job_id 2".into()),
        "Failed: 1 passed, 1 failed, 0 skipped.\nres://test/test_x.gd:3: test_b: true\nUnsaved changes are not in it: res://main.tscn"
    );
    assert!(jobs(json!({"action": "list"})).contains("cancelled\njob_id 2 (unit tests): finished in "));
}

#[test]
#[ignore = "needs the .NET SDK, 8 or later, on PATH"]
fn csharp_errors_come_by_file_and_line() {
    let project = "<Project Sdk=\"Microsoft.NET.Sdk\"><PropertyGroup><NuGetAudit>false</NuGetAudit>\
                   <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework></PropertyGroup></Project>";
    let source = "class Hero {\n    int Lives() { int idle; return \"three\"; }\n}\n";
    let no_feeds = "<configuration><packageSources><clear/></packageSources></configuration>";
    let editor = Editor::headless(&[("Game.csproj", project), ("src/Hero.cs", source), ("nuget.config", no_feeds)]);
    let build = || to_its_end(&editor, editor.call("build", json!({"action": "csharp"})));
    let reply = build();
    assert!(reply.starts_with("Failed: 1 error, 1 warning.\nerror: res://src/Hero.cs:2: CS0029: "), "{reply}");
    assert!(reply.contains("\n    int Lives()") && reply.contains("warning: res://src/Hero.cs:2: CS0168"), "{reply}");
    editor.write("src/Hero.cs", "class Hero {}\n");
    assert_eq!(build(), "Built: 0 errors, 0 warnings.");
}
