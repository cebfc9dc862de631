use std::fs;

use catalog::Code;
use estragon_project::archive::Sources;
use estragon_project::memory::Memory;
use estragon_project::{Checkpoints, Project, guard, references, search};
use tempfile::TempDir;

fn project(files: &[(&str, &str)]) -> (TempDir, Project) {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in files.iter().chain(&[("project.godot", "")]) {
        let file = dir.path().join("game").join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let project = Project::open(&dir.path().join("game")).unwrap();
    (dir, project)
}

#[test]
fn every_spelling_of_a_path_gives_the_same_file() {
    let (_dir, project) = project(&[("a b/é.gd", ""), ("a b/é.gd.uid", "uid://b1\n")]);
    let absolute = project.root().join("a b/é.gd");
    for given in ["res://a b/é.gd", "a b\\é.gd", "res://x/../a b//./é.gd", "uid://b1", absolute.to_str().unwrap()] {
        assert_eq!(project.existing(given).unwrap().as_str(), "res://a b/é.gd", "{given}");
    }
}

#[test]
fn paths_outside_the_project_and_its_private_parts_are_forbidden() {
    let (dir, project) = project(&[(".git/config", ""), ("../secret.txt", "")]);
    let outside = dir.path().join("secret.txt");
    let mut paths = vec![
        "res://../secret.txt",
        "a/../../secret.txt",
        outside.to_str().unwrap(),
        "user://save",
        ".git/config",
        "res://.GIT/config",
        "sub/.git/hooks/x",
        ".godot/export_credentials.cfg",
        "export_credentials.cfg",
        "release.keystore",
        ".env",
        "server/.Env.local",
        "res://Addons/Estragon/x",
    ];
    #[cfg(unix)]
    for (link, target) in [("out", ".."), ("vcs", ".git"), ("dangling", "../new.txt")] {
        std::os::unix::fs::symlink(target, project.root().join(link)).unwrap();
        paths.extend(["out/secret.txt", "out/new/file.gd", "vcs/config", "dangling"]);
    }
    for given in paths {
        assert_eq!(project.resolve(given).unwrap_err().code, Code::Forbidden, "{given}");
    }
    assert_eq!(project.resolve(".git./config").unwrap_err().code, Code::BadRequest);
    assert_eq!(project.files(&project.top()).len(), 1);
}

#[test]
fn a_new_name_may_not_differ_only_in_case() {
    let (_dir, project) = project(&[("art/coin.gd", "")]);
    assert_eq!(project.vacant("art/Coin.gd").unwrap_err().code, Code::Exists);
    assert!(!project.vacant("Art/gem.gd").is_ok_and(|path| path.relative() == "Art/gem.gd"));
    assert!(project.existing("coin.gd").unwrap_err().message.ends_with("did you mean \"res://art/coin.gd\"?"));
}

#[test]
fn search_gives_lines_and_skips_secrets() {
    let (_dir, project) = project(&[("a.gd", "one\r\nSpeed = speed\r\n"), (".env", "speed"), ("b.bin", "speed\0")]);
    let files = search::list(&project, &project.top(), None).unwrap();
    let hits = search::lines(&files, &search::pattern("speed", false).unwrap());
    let found: Vec<_> = hits.iter().map(|hit| (hit.path.as_str(), hit.line, hit.text.as_str())).collect();
    assert_eq!(found, [("res://a.gd", 2, "Speed = speed")]);
}

#[test]
fn references_are_found_and_follow_a_move() {
    let script =
        "extends \"../base.gd\"\nvar a = load('res://base.gd')\nvar b = \"res://base.gd.txt\"\nvar c = \"base.gd\"\n";
    let (_dir, project) =
        project(&[("base.gd", ""), ("x/user.gd", script), ("y.gd", "preload(\"uid://b1\")"), ("z.gd", "# base.gd")]);
    let (base, user) = (project.resolve("base.gd").unwrap(), project.resolve("x/user.gd").unwrap());
    let found = references::referrers(&project, &base, Some("uid://b1"));
    assert_eq!(found.iter().map(|file| file.relative()).collect::<Vec<_>>(), ["x/user.gd", "y.gd"]);
    assert_eq!(
        references::retarget(script, &user, "res://base.gd", "res://lib/b.gd"),
        "extends \"res://lib/b.gd\"\nvar a = load('res://lib/b.gd')\nvar b = \"res://base.gd.txt\"\nvar c = \"base.gd\"\n"
    );
}

#[test]
fn a_checkpoint_gives_back_what_it_kept() {
    let dir = tempfile::tempdir().unwrap();
    let checkpoints = Checkpoints::new(dir.path());
    let id = checkpoints.keep("res://a.gd", b"old").unwrap();
    assert_eq!(checkpoints.read("res://a.gd", &id).unwrap(), b"old");
    assert_eq!(checkpoints.read("res://a.gd", "../index.jsonl").unwrap_err().code, Code::NotFound);
}

#[test]
fn a_write_needs_consent_only_where_its_code_would_run_outside_the_game() {
    use catalog::Consent::{ExecutedFiles, Extensions, Plugins, ToolScripts};
    let tool = "@tool\nextends Node\n# Player\nconst A = preload(\"lib/a.gd\")\nfunc f():\n\tFuture.new()\n";
    let (_dir, project) =
        project(&[("tool.gd", tool), ("lib/a.gd", "var b: Deep\n"), ("deep.gd", "class_name Deep\n")]);
    let reach = guard::ToolReach::of(&project);
    for (path, text, consent) in [
        ("player.gd", "class_name Player\n# @tool\nvar s = '@tool'\n", None),
        ("notes.md", "@tool", None),
        ("level.tscn", "[gd_scene format=3]", None),
        ("new.gd", "\u{feff}## It's a tool.\r\n@icon(\"a#b\") @tool\r\n", Some(ToolScripts)),
        ("lib/a.gd", "", Some(ToolScripts)),
        ("deep.gd", "class_name Deep", Some(ToolScripts)),
        ("any.gd", "class_name Future", Some(ToolScripts)),
        ("a.tres", r#"script/source = "\u0040t\ool""#, Some(ToolScripts)),
        ("A.cs", "[GlobalClass, Tool]\npublic partial class A {}", Some(ToolScripts)),
        ("addons/x/plugin.cfg", "", Some(Plugins)),
        ("x.gdextension", "", Some(Extensions)),
        (".MCP.json", "", Some(ExecutedFiles)),
        ("sub/.vscode/tasks.json", "", Some(ExecutedFiles)),
        ("Game.csproj", "", Some(ExecutedFiles)),
        ("override.cfg", "", Some(ExecutedFiles)),
    ] {
        let need = guard::need_for_write(&project.resolve(path).unwrap(), text.as_bytes(), || &reach);
        assert_eq!(need.map(|need| need.consent), consent, "{path}");
    }
}

#[test]
fn a_rule_protects_a_file_a_folder_or_a_pattern() {
    let (_dir, project) = project(&[]);
    let protected = ["res://Art/", "*.ogg", "level[1].tscn"].map(String::from).into();
    let permissions = catalog::Permissions { protected, ..Default::default() };
    let is_protected = |path| guard::check_writable(&permissions, &project.resolve(path).unwrap()).is_err();
    assert_eq!(
        ["art/a/b.png", "music/a.ogg", "level[1].tscn", "artist.gd"].map(is_protected),
        [true, true, true, false]
    );
}

#[test]
fn an_archive_holds_the_sources_and_the_notes_only_if_they_travel() {
    let sources = [".gitignore", "ai/enemy.gd", "art/.gitignore", "art/keep.log", "art/é 1.png", "mod.zip"];
    let others = [".godot/a", ".git/a", ".env", ".mcp.json", "a.log", "addons/estragon/a", "build/.gdignore", "a.pck"];
    let rules = [(".gitignore", "\u{feff}*.log\r\n*.md\r\n"), ("art/.gitignore", "!keep.log")];
    let files = sources.iter().chain(&others).chain(&["ai/estragon/CONTEXT.md"]).map(|name| (*name, "text"));
    let (dir, project) = project(&files.chain(rules).collect::<Vec<_>>());
    fs::write(dir.path().join("outside"), "").unwrap();
    #[cfg(unix)]
    std::os::unix::fs::symlink(dir.path().join("outside"), project.root().join("link")).unwrap();
    let archived = |name: &str| {
        let to = project.resolve(name).unwrap();
        Sources::of(&project).unwrap().write(&to, |_| true).unwrap();
        let mut zip = zip::ZipArchive::new(fs::File::open(to.file()).unwrap()).unwrap();
        assert_eq!(std::io::read_to_string(zip.by_name("ai/enemy.gd").unwrap()).unwrap(), "text");
        zip.file_names().map(str::to_owned).collect::<Vec<_>>()
    };
    let expected = [&sources[..], &["project.godot"]].concat();
    assert_eq!(archived("first.zip"), expected);
    Memory::of(&project).unwrap().set_travels(true).unwrap();
    let notes = ["ai/estragon/.gdignore", "ai/estragon/CONTEXT.md", "ai/estragon/manifest.json"];
    assert_eq!(archived("second.zip"), [&expected[..], &notes].concat());

    let (sources, stopped) = (Sources::of(&project).unwrap(), project.resolve("stopped.zip").unwrap());
    assert!(sources.write(&stopped, |done| done < 2).is_err() && !stopped.exists());
    assert!(sources.write(&project.resolve("mod.zip").unwrap(), |_| true).is_err());
    assert_eq!(fs::read(project.root().join("mod.zip")).unwrap(), b"text");
}
