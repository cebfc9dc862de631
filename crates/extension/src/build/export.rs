//! `build export`

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use catalog::tools::build::Export;
use catalog::{Error, Reply, Result, bail, list_some};
use project::reports::{self, Preset};
use project::text::Text;

use super::{export_plugin, process};
use crate::jobs;
use crate::session::{session, state};

const EXAMPLE: &str = r#"[preset.0]\nname="Linux"\nplatform="Linux"\nrunnable=true\nexport_filter="all_resources"\ninclude_filter=""\nexclude_filter=""\n[preset.0.options]\nbinary_format/architecture="x86_64""#;

#[derive(Default)]
struct Exports {
    /// What this editor has exported, and so may export over.
    made: HashSet<PathBuf>,
    is_running: bool,
}

/// Only one export runs at a time, since each takes Estragon off Godot's list of extensions for a while.
struct Turn;

impl Drop for Turn {
    fn drop(&mut self) {
        state(|exports: &mut Exports| exports.is_running = false);
        // A cancelled export cannot put it back itself.
        export_plugin::set_listed(true);
    }
}

pub async fn export(request: Export) -> Result<Reply> {
    let preset = preset(request.preset.as_deref().filter(|name| !name.is_empty()))?;
    let file = destination(&preset, request.path.as_deref().filter(|path| !path.is_empty()))?;
    let is_pack = file.extension().is_some_and(|extension| extension == "pck");
    if preset.notarizes && !is_pack {
        bail!(
            Forbidden,
            "the preset \"{}\" uploads the game to Apple for notarization; the person can export it",
            preset.name
        );
    }
    let left_out = super::left_out()?;
    if state(|exports: &mut Exports| std::mem::replace(&mut exports.is_running, true)) {
        bail!(EditorBusy, "another export is running; jobs list shows it");
    }
    let turn = Turn;
    let made_folders = make_folder(&file)?;
    let mode = match (is_pack, request.debug) {
        (true, _) => "--export-pack",
        (false, true) => "--export-debug",
        (false, false) => "--export-release",
    };
    let mut command = process::godot();
    command.args(["--lsp-port", "0", "--dap-port", "0", mode, &preset.name]).arg(&file);
    jobs::run(format!("export {}", preset.name), jobs::USUAL_WAIT, async move |job| {
        let _turn = turn;
        if !file.exists() {
            state(|exports: &mut Exports| exports.made.insert(file.clone()));
        }
        let outcome = process::run(&job, command).await?;
        let errors = reports::engine_errors(&outcome.output);
        let Some(size) = file.metadata().ok().filter(|_| outcome.is_success).map(|made| made.len()) else {
            remove_if_empty(&made_folders);
            let why = if errors.is_empty() { outcome.last_lines() } else { errors.join("\n") };
            let hint = why.contains("export template").then_some("\nThe person can install templates with Editor > Manage Export Templates; a \"path\" that ends in .pck needs none.");
            bail!(BadRequest, "the export failed:\n{why}{}", hint.unwrap_or_default());
        };
        let pack = Some(file.with_extension("pck")).filter(|pack| !is_pack && pack.exists());
        let with = pack.and_then(|pack| Some(format!(" with {} ({})", pack.file_name()?.display(), megabytes(pack.metadata().ok()?.len()))));
        let done = format!("Exported \"{}\" to {} ({}){}.", preset.name, file.display(), megabytes(size), with.unwrap_or_default());
        Ok(Reply::lines(std::iter::once(done).chain(errors).chain(left_out)))
    })
    .await
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.2} MB", bytes as f64 / 1e6)
}

fn preset(name: Option<&str>) -> Result<Preset> {
    let file = session().project.resolve("res://export_presets.cfg")?;
    let mut presets = reports::presets(&Text::decode(&file, &file.read_if_exists()?.unwrap_or_default())?.content);
    let names = list_some(presets.iter().map(|preset| format!("\"{}\"", preset.name)), 20);
    match (name, presets.len()) {
        (_, 0) => bail!(
            NotFound,
            "the project has no export preset; the person can add one with Project > Export, or write {file}: {EXAMPLE}"
        ),
        (None, 1) => Ok(presets.remove(0)),
        (None, _) => bail!(BadRequest, "export needs \"preset\", one of {names}"),
        (Some(name), _) => match presets.into_iter().find(|preset| preset.name == name) {
            Some(preset) => Ok(preset),
            None => bail!(NotFound, "no preset \"{name}\" among {names}"),
        },
    }
}

fn destination(preset: &Preset, given: Option<&str>) -> Result<PathBuf> {
    let project = &session().project;
    let own =
        (!preset.export_path.is_empty()).then(|| project.root().join(preset.export_path.trim_start_matches("res://")));
    let path = match (given, &own) {
        (None, Some(own)) => return Ok(own.clone()),
        (Some(given), _) => project.resolve(given)?,
        (None, None) => {
            let name = match preset.platform.as_str() {
                "Windows Desktop" => "game.exe",
                "macOS" => "game.zip",
                "Android" => "game.apk",
                "iOS" => "game.ipa",
                "Web" => "index.html",
                _ => "game.x86_64",
            };
            let folder = preset.name.replace(|letter: char| !letter.is_alphanumeric(), "_").to_lowercase();
            // This folder is the exports' own, so what is in it may be replaced.
            let path = project.resolve(&format!("res://build/{folder}/{name}"))?;
            project::guard::check_writable(&session().permissions()?, &path)?;
            return Ok(path.file().to_owned());
        }
    };
    project::guard::check_writable(&session().permissions()?, &path)?;
    let file = path.file().to_owned();
    let is_ours = own.as_ref() == Some(&file) || state(|exports: &mut Exports| exports.made.contains(&file));
    if !is_ours && let Some(taken) = [file.clone(), file.with_extension("pck")].iter().find(|file| file.exists()) {
        bail!(
            Exists,
            "{} already exists, and is no earlier export of this editor; choose another \"path\"",
            taken.display()
        );
    }
    Ok(file)
}

/// Returns the folders that it made, innermost first. Godot is told to pass over the outermost, or it would import an
/// export's pictures and put them into the next one.
pub fn make_folder(file: &Path) -> Result<Vec<PathBuf>> {
    let made: Vec<_> = file.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
    if let (Some(inner), Some(outer)) = (made.first(), made.last()) {
        let making = std::fs::create_dir_all(inner).and_then(|()| std::fs::write(outer.join(".gdignore"), ""));
        making.map_err(|cause| Error::io(inner.display(), &cause))?;
    }
    Ok(made)
}

fn remove_if_empty(made: &[PathBuf]) {
    for folder in made {
        if folder.read_dir().is_ok_and(|mut inside| inside.all(|it| it.is_ok_and(|it| it.file_name() == ".gdignore"))) {
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}
