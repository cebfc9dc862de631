//! `inspect check`

use std::time::{Duration, Instant};

use catalog::tools::inspect::Check;
use catalog::{Reply, Result, bail, count, list_some};
use godot::classes::ProjectSettings;
use godot::prelude::*;
use project::ResPath;

use super::sources::{self, Texts};
use super::{Finding, scenes, tool_code};
use crate::engine::log;
use crate::files::refresh::is_ignored;
use crate::files::{load, outside, settings};
use crate::jobs;
use crate::scenes::{Scene, tabs};
use crate::serve::tasks;
use crate::session::session;

const KINDS: [&str; 6] = ["gd", "gdshader", "tscn", "scn", "tres", "res"];

pub struct Checker {
    scripts: Texts,
    pub findings: Vec<Finding>,
    files: usize,
    closed_scenes: usize,
    /// Files that were left out, each with the tool script that would have run.
    skipped: Vec<String>,
}

pub async fn check(request: Check) -> Result<Reply> {
    let (project, mut checker) = (&session().project, Checker::new());
    let given = [request.path, request.scene].into_iter().flatten().find(|given| !given.is_empty());
    if let Some(scene) = given.as_deref().and_then(tabs::labelled).filter(|scene| scene.path().is_empty()) {
        checker.open_scene(&scene)?;
        return Ok(checker.reply());
    }
    let folder =
        given.as_deref().map_or(Some(project.top()), |it| project.resolve(it).ok().filter(|it| it.file().is_dir()));
    let Some(folder) = folder else {
        let path = load::existing(given.as_deref().unwrap_or_default())?;
        checker.with_what_it_uses(&path)?;
        return Ok(checker.reply());
    };
    let is_whole = folder == project.top();
    let is_wanted = |file: &ResPath| {
        KINDS.contains(&file.extension().as_str())
            && !is_ignored(file)
            && !(is_whole && file.relative().starts_with("addons/"))
    };
    let files: Vec<_> = project.files(&folder).into_iter().filter(is_wanted).collect();
    if is_whole {
        checker.settings();
        tabs::open().iter().filter(|scene| scene.path().is_empty()).try_for_each(|scene| checker.open_scene(scene))?;
    }
    jobs::run(format!("check {folder}"), jobs::USUAL_WAIT, async move |job| {
        const SLICE: Duration = Duration::from_millis(100);
        let mut left = files.iter();
        while let Some(next) = left.as_slice().first() {
            job.report(next.as_str(), Some(1.0 - left.len() as f64 / files.len() as f64));
            let slice = async {
                let began = Instant::now();
                while let Some(file) = (began.elapsed() < SLICE).then(|| left.next()).flatten() {
                    checker.file(file);
                }
            };
            tasks::in_turn(slice).await;
            tasks::next_frame().await;
        }
        Ok(checker.reply())
    })
    .await
}

impl Checker {
    pub fn new() -> Self {
        Self {
            scripts: Texts::of(&["gd", "cs"]),
            findings: Vec::new(),
            files: 0,
            closed_scenes: 0,
            skipped: Vec::new(),
        }
    }

    /// One file. For a scene also its scripts and shaders, and for a script the nodes that have it.
    fn with_what_it_uses(&mut self, path: &ResPath) -> Result<()> {
        match path.extension().as_str() {
            "cs" => bail!(BadRequest, "build csharp checks C# scripts"),
            "gdshaderinc" => bail!(BadRequest, "{path} is only part of a shader; check one that includes it"),
            kind if !KINDS.contains(&kind) => {
                bail!(BadRequest, "{path} is no script, shader, scene, resource or folder")
            }
            _ => outside::notice(path)?,
        }
        if path.extension() == "gd" {
            let users = project::references::referrers(&session().project, path, load::uid_of(path).as_deref());
            let mut around = Self::new();
            users
                .iter()
                .filter(|user| user.is_scene() && !tabs::is_open(user.as_str()))
                .for_each(|user| around.file(user));
            tabs::open().iter().try_for_each(|scene| around.open_scene(scene))?;
            self.findings.extend(around.findings.into_iter().filter(|found| found.place == path.as_str()));
            self.file(path);
            return Ok(());
        }
        self.file(path);
        let nodes = tabs::find(path.as_str()).map(|scene| crate::engine::branch(&scene.root)).unwrap_or_default();
        let attached = nodes.iter().filter_map(|node| node.get_script()).map(|script| script.get_path().to_string());
        let used: std::collections::BTreeSet<_> =
            load::dependencies(path.as_str()).into_iter().chain(attached).collect();
        let sources = used.iter().filter(|file| file.ends_with(".gd") || file.ends_with(".gdshader"));
        sources.filter_map(|file| load::existing(file).ok()).for_each(|file| self.file(&file));
        Ok(())
    }

    pub fn file(&mut self, path: &ResPath) {
        self.files += 1;
        match self.findings_in(path) {
            Ok(findings) => self.findings.extend(findings),
            Err(error) => self.findings.push(Finding::error(path, error.message)),
        }
    }

    fn open_scene(&mut self, scene: &Scene) -> Result<()> {
        self.files += 1;
        self.findings.extend(scenes::check(scene, true, &self.scripts)?);
        Ok(())
    }

    fn findings_in(&mut self, path: &ResPath) -> Result<Vec<Finding>> {
        let kind = path.extension();
        if kind == "gdshader" {
            return Ok(sources::shader(path, &sources::as_it_stands(path)?));
        }
        if kind == "gd" {
            let text = sources::as_it_stands(path)?;
            let mut findings = if self.would_run_code(path) { Vec::new() } else { sources::script(path, &text)? };
            findings.extend(sources::missing_actions(path, &text, &self.scripts));
            return Ok(findings);
        }
        let open = tabs::find(path.as_str());
        let mut findings = missing_files(path);
        if let Some(scene) = open {
            findings.extend(scenes::check(&scene, true, &self.scripts)?);
        } else if path.is_scene() && findings.is_empty() && !self.would_run_code(path) {
            let cursor = log::cursor();
            let reading = tabs::read(Some(path.as_str()))?;
            let logged = log::errors_since(cursor).into_iter().filter(|error| error.contains("nonexistent signal"));
            findings.extend(logged.map(|error| Finding::error(path, error)));
            findings.extend(scenes::check(&reading.scene, false, &self.scripts)?);
            self.closed_scenes += 1;
        }
        Ok(findings)
    }

    fn would_run_code(&mut self, path: &ResPath) -> bool {
        tool_code::behind(path).map(|script| self.skipped.push(format!("{path} ({script})"))).is_some()
    }

    fn settings(&mut self) {
        let names = settings::all().into_iter().map(|setting| setting.name);
        for name in names.filter(|name| name.starts_with("autoload/") || name == "application/run/main_scene") {
            let value = ProjectSettings::singleton().get_setting(&name).to_string();
            let file = value.trim_start_matches('*');
            if !file.is_empty() && !sources::exists(file) {
                self.findings
                    .push(Finding::error("res://project.godot", format!("{name} is {file}, which does not exist")));
            }
        }
    }

    fn reply(mut self) -> Reply {
        self.findings.sort_by_key(|finding| !finding.is_error());
        let mut seen = std::collections::HashSet::new();
        self.findings.retain(|finding| seen.insert(finding.to_string()));
        let errors = self.findings.iter().filter(|finding| finding.is_error()).count();
        let found = match self.findings.len() {
            0 => "Nothing wrong".into(),
            all => format!("{} and {}", count(errors, "error"), count(all - errors, "warning")),
        };
        let mut lines = vec![format!("{found} in {}.", count(self.files, "file"))];
        if !self.skipped.is_empty() {
            let skipped = list_some(&self.skipped, 5);
            lines.push(format!("Not fully checked, since a tool script would run; open such a scene, or the person can run `estragon allow tool-scripts`: {skipped}"));
        }
        lines.extend(self.findings.iter().map(Finding::to_string));
        if self.closed_scenes > 0 {
            lines.push("Godot gives its own node warnings only for open scenes.".into());
        }
        Reply::lines(lines)
    }
}

fn missing_files(path: &ResPath) -> Vec<Finding> {
    let missing = load::dependencies(path.as_str()).into_iter().filter(|file| !sources::exists(file));
    let finding = |file: String| {
        let (finding, text) =
            (Finding::error(path, format!("{file} does not exist")), sources::on_disk(path).unwrap_or_default());
        match text.lines().position(|line| line.contains(&file)) {
            Some(index) => finding.at(index + 1, &text),
            None => finding,
        }
    };
    missing.map(finding).collect()
}
