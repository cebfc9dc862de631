//! `cargo xtask sweep DIR`: opens, reads, edits and undoes every scene of the projects under a folder.
//!
//! It works on copies. A fault is a call that fails in a way that no scene should make it, an error in the
//! editor's log, or a file that differs after the edits are undone and the scene is saved.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::{built, cargo, output, run, setup};

/// How many nodes of each scene are read and edited, spread over the scene.
const SAMPLE: usize = 6;

#[derive(Default)]
struct Tally {
    scenes: usize,
    /// Scenes that Godot cannot open, as when a file that they need is missing.
    unopened: usize,
    /// Scenes that change by themselves, and so cannot be compared.
    restless: usize,
    edits: usize,
    faults: usize,
}

pub fn sweep(dir: &Path) -> Result<()> {
    let godot = setup::godot::find()?;
    run(&mut cargo("build"))?;
    let scratch = tempfile::tempdir()?;
    // A copy, so that a build during the sweep does not change the program under it.
    let program = scratch.path().join(format!("estragon{EXE_SUFFIX}"));
    fs::copy(built()?.join(format!("estragon{EXE_SUFFIX}")), &program)?;

    let markers = WalkDir::new(dir)
        .sort_by_file_name()
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_name() == "project.godot");
    let projects: Vec<_> = markers.filter_map(|entry| entry.path().parent().map(Path::to_owned)).collect();
    ensure!(!projects.is_empty(), "no project.godot under {}", dir.display());
    let mut tally = Tally::default();
    for source in &projects {
        println!("{}", source.display());
        let copy = tempfile::tempdir_in(&scratch)?;
        let project = Project {
            program: program.clone(),
            godot: godot.clone().into(),
            root: copy.path().join("project"),
            home: copy.path().join("home"),
        };
        for (name, bytes) in files(source)? {
            fs::create_dir_all(project.root.join(&name).parent().context("a file has a folder")?)?;
            fs::write(project.root.join(name), bytes)?;
        }
        output(project.command().arg("init"))?;
        let swept = project.sweep(&mut tally);
        let _ = project.call("editor", json!({"action": "quit"}));
        if let Err(error) = swept {
            println!("  FAULT {error}");
            tally.faults += 1;
        }
    }
    let Tally { scenes, unopened, restless, edits, faults } = tally;
    println!(
        "{} projects, {scenes} scenes ({unopened} more do not open, {restless} change by themselves), {edits} edits undone, {faults} faults",
        projects.len()
    );
    ensure!(faults == 0, "the sweep found faults");
    Ok(())
}

/// A project's own files, by their paths from its folder.
fn files(root: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let is_own =
        |entry: &walkdir::DirEntry| ![".godot", ".git", "estragon"].iter().any(|name| entry.file_name() == *name);
    let found =
        WalkDir::new(root).into_iter().filter_entry(is_own).flatten().filter(|entry| entry.file_type().is_file());
    found.map(|entry| Ok((entry.path().strip_prefix(root)?.to_owned(), fs::read(entry.path())?))).collect()
}

struct Project {
    program: PathBuf,
    godot: OsString,
    root: PathBuf,
    home: PathBuf,
}

impl Project {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.current_dir(&self.root).env("ESTRAGON_HOME", &self.home).env("GODOT", &self.godot);
        command
    }

    /// The reply's text, or the error's.
    fn call(&self, tool: &str, arguments: Value) -> Result<String> {
        let request = self.home.join("request.json");
        fs::write(&request, arguments.to_string())?;
        let reply = self.command().args(["call", "--headless", tool, "-"]).stdin(fs::File::open(request)?).output()?;
        let text = String::from_utf8_lossy(&[reply.stdout, reply.stderr].concat()).trim().to_owned();
        ensure!(reply.status.success(), "{text}");
        Ok(text)
    }

    fn sweep(&self, tally: &mut Tally) -> Result<()> {
        // A first import can outlast a call.
        while self
            .call("inspect", json!({"action": "status"}))
            .is_err_and(|error| error.to_string().starts_with("editor_busy"))
        {}
        let is_scene =
            |name: &PathBuf| name.extension().is_some_and(|extension| extension == "tscn" || extension == "scn");
        for scene in files(&self.root)?.into_keys().filter(is_scene) {
            let scene = format!("res://{}", scene.to_string_lossy().replace('\\', "/"));
            if let Err(error) = self.call("editor", json!({"action": "open", "path": scene})) {
                ensure!(
                    ["not_found", "bad_request"].iter().any(|code| error.to_string().starts_with(code)),
                    "{scene}: {error}"
                );
                println!("  does not open: {error}");
                tally.unopened += 1;
                continue;
            }
            tally.scenes += 1;
            for fault in self.sweep_scene(tally).unwrap_or_else(|error| vec![error.to_string()]) {
                println!("  FAULT {scene}: {}", catalog::value::shorten(fault, 600));
                tally.faults += 1;
            }
            let _ = self.call("editor", json!({"action": "close"}));
        }
        Ok(())
    }

    fn sweep_scene(&self, tally: &mut Tally) -> Result<Vec<String>> {
        // Godot rewrites a scene of an older version when it first saves it, and settles its layout after that.
        let saved = || self.call("editor", json!({"action": "save"})).and_then(|_| files(&self.root));
        saved()?;
        let first = saved()?;
        std::thread::sleep(std::time::Duration::from_millis(50));
        let mut before = saved()?;
        // An active AnimationTree moves nodes in the editor too, so that no two saves of its scene agree.
        let restless: Vec<_> =
            before.extract_if(.., |name, bytes| first.get(name) != Some(bytes)).map(|(name, _)| name).collect();
        tally.restless += restless.len().min(1);
        let log = self.call("inspect", json!({"action": "log", "errors": true}))?;
        let since: u64 = log.rsplit(' ').next().unwrap_or_default().parse()?;

        self.call("inspect", json!({"action": "tree"}))?;
        let found = self.call("inspect", json!({"action": "find", "limit": 900_000}))?;
        let listed = found.lines().skip_while(|line| !line.starts_with(". (")).filter(|line| !line.starts_with('…'));
        let nodes: Vec<_> = listed.filter_map(|line| Some(line.rsplit_once(" (")?.0)).collect();
        let mut faults = Vec::new();
        for (node, turn) in nodes.iter().step_by(nodes.len().div_ceil(SAMPLE).max(1)).zip(0..) {
            let read = self.call("inspect", json!({"action": "get", "node": node}))?;
            let props: Value =
                serde_json::from_str(read.lines().find(|line| line.starts_with('{')).context("no properties")?)?;
            let mut ops = vec![json!({"op": "set", "node": node, "props": props, "groups": ["swept"]})];
            ops.extend(edits(node, turn));
            for (op, may_refuse) in ops.into_iter().zip([false].into_iter().chain(std::iter::repeat(true))) {
                match self.call("edit", json!({"ops": [op]})).map_err(|error| error.to_string()) {
                    Ok(reply) if reply.contains("undo_steps: 0") => {}
                    Ok(_) => {
                        self.call("editor", json!({"action": "undo"}))?;
                        tally.edits += 1;
                    }
                    // The root, and nodes that come from another scene, cannot take every op.
                    Err(error)
                        if may_refuse && ["bad_request", "exists"].iter().any(|code| error.starts_with(code)) => {}
                    Err(error) => faults.push(format!("{} on {node}: {error}", op["op"])),
                }
            }
        }

        let mut after = saved()?;
        after.retain(|name, _| !restless.contains(name));
        let names = before.keys().chain(after.keys().filter(|name| !before.contains_key(*name)));
        faults.extend(names.filter_map(|name| {
            Some(format!("{} has changed: {}", name.display(), difference(before.get(name), after.get(name))?))
        }));
        let log = self.call("inspect", json!({"action": "log", "errors": true, "since": since}))?;
        faults.extend(log.lines().filter(|line| line.starts_with("error")).take(3).map(String::from));
        Ok(faults)
    }
}

fn edits(node: &str, turn: usize) -> Vec<Value> {
    let all = [
        json!({"op": "add", "parent": node, "name": "Swept", "type": "Node"}),
        json!({"op": "rename", "node": node, "name": "Renamed"}),
        json!({"op": "duplicate", "node": node}),
        json!({"op": "move", "node": node, "parent": "."}),
        json!({"op": "remove", "node": node}),
        json!({"op": "pack", "node": node, "path": "res://swept.tscn"}),
        json!({"op": "make_local", "node": node}),
        json!({"op": "connect", "node": node, "signal": "ready", "to": ".", "method": "print_tree"}),
    ];
    all.into_iter().skip(turn % 2).step_by(2).collect()
}

/// The first line that differs. A bone's last digit does not count: each save derives it from its transform.
fn difference(before: Option<&Vec<u8>>, after: Option<&Vec<u8>>) -> Option<String> {
    if before == after {
        return None;
    }
    let [before, after] =
        [before, after].map(|bytes| bytes.map_or("(no file)".into(), |bytes| String::from_utf8_lossy(bytes)));
    let words = |line: &str| line.split([' ', ',', '(', ')']).map(String::from).collect::<Vec<_>>();
    let is_close = |(a, b): (&String, String)| {
        *a == b
            || a.parse::<f64>()
                .ok()
                .zip(b.parse::<f64>().ok())
                .is_some_and(|(x, y)| a.contains('.') && (x - y).abs() <= 1e-6 * x.abs())
    };
    let differs = |(was, is): &(&str, &str)| {
        words(was).len() != words(is).len() || !words(was).iter().zip(words(is)).all(is_close)
    };
    let lines = |text| str::lines(text).chain(["(the end)"]);
    lines(&before).zip(lines(&after)).find(differs).map(|(was, is)| format!("{was:.200} became {is:.200}"))
}
