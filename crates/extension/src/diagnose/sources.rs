//! Scripts and shaders.

use std::cell::OnceCell;

use catalog::{Result, suggest};
use godot::classes::{FileAccess, ProjectSettings, Shader};
use godot::prelude::*;
use project::text::Text;
use project::{ResPath, lint};

use super::Finding;
use crate::engine::log::{self, Level};
use crate::engine::{buffers, language_server};
use crate::files::refresh::is_ignored;
use crate::files::{load, settings};
use crate::session::session;

pub fn on_disk(path: &ResPath) -> Result<String> {
    Ok(Text::decode(path, &path.read_bounded()?)?.content)
}

/// With what the person has typed and not saved.
pub fn as_it_stands(path: &ResPath) -> Result<String> {
    match buffers::of(path)?.filter(buffers::Buffer::is_unsaved) {
        Some(buffer) => Ok(buffer.code.get_text().into()),
        None => on_disk(path),
    }
}

/// The text of the project's files of some kinds, read when it is first needed.
pub struct Texts {
    kinds: &'static [&'static str],
    read: OnceCell<Vec<(ResPath, String)>>,
}

impl Texts {
    pub fn of(kinds: &'static [&'static str]) -> Self {
        Self { kinds, read: OnceCell::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &(ResPath, String)> {
        let read = || {
            let project = &session().project;
            let files = project.files(&project.top()).into_iter();
            let wanted = files.filter(|file| self.kinds.contains(&file.extension().as_str()) && !is_ignored(file));
            wanted.filter_map(|file| Some((file.clone(), on_disk(&file).ok()?))).collect()
        };
        self.read.get_or_init(read).iter()
    }

    pub fn any(&self, holds: impl Fn(&str) -> bool) -> bool {
        self.iter().any(|(_, text)| holds(text))
    }
}

pub fn exists(path: &str) -> bool {
    if path.starts_with("uid://") { load::existing(path).is_ok() } else { FileAccess::file_exists(path) }
}

/// Godot's errors and warnings, and files that the script loads in vain.
pub fn script(path: &ResPath, text: &str) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for found in language_server::analyse(path.as_str(), text)? {
        let make = if found.is_error { Finding::error } else { Finding::warning };
        let finding = make(path, found.message).at(found.line, text);
        // One slip makes the parser stumble several times on its line.
        let is_echo =
            |told: &Finding| told.line == finding.line && told.is_error() && finding.message.starts_with("Expected ");
        if !findings.contains(&finding) && !findings.iter().any(is_echo) {
            findings.push(finding);
        }
    }
    for (line, file) in lint::loaded_files(text) {
        // Named twice, it may be tested for or made first.
        let is_minded =
            || text.matches(&file).count() > 1 && ["exists(", "save("].iter().any(|call| text.contains(call));
        if !exists(&file) && !is_minded() {
            findings.push(Finding::error(path, format!("{file} does not exist")).at(line, text));
        }
    }
    Ok(findings)
}

pub fn missing_actions(path: &ResPath, text: &str, scripts: &Texts) -> Vec<Finding> {
    let is_missing = |action: &str| {
        !ProjectSettings::singleton().has_setting(&format!("input/{action}"))
            && !scripts.any(|source| {
                ["add_action(", "AddAction("].iter().any(|call| source.contains(call)) && source.contains(action)
            })
    };
    let finding = |(line, action): (usize, String)| {
        let known = settings::all().into_iter().filter_map(|it| it.name.strip_prefix("input/").map(str::to_owned));
        let hint = Some(suggest(&action, known)).filter(|hint| !hint.is_empty());
        let hint = hint.unwrap_or_else(|| "; the op input adds one".into());
        Finding::error(path, format!("no input action \"{action}\"{hint}")).at(line, text)
    };
    lint::input_actions(text).into_iter().filter(|(_, action)| is_missing(action)).map(finding).collect()
}

/// Godot stops at a shader's first error, and prints it too.
pub fn shader(path: &ResPath, text: &str) -> Vec<Finding> {
    let anchored = project::references::anchor(text, path);
    let included = anchored.lines().zip(1..).filter(|(line, _)| line.trim_start().starts_with("#include"));
    let missing =
        included.filter_map(|(line, number)| Some((line.split('"').nth(1)?, number))).find(|(file, _)| !exists(file));
    if let Some((file, number)) = missing {
        return vec![Finding::error(path, format!("{file} does not exist")).at(number, text)];
    }
    let (cursor, mut shader) = (log::cursor(), Shader::new_gd());
    shader.set_code(&anchored);
    shader.get_rid();
    // Waits for a renderer that has a thread of its own.
    shader.get_shader_uniform_list();
    let errors: Vec<_> = log::since(cursor).into_iter().filter(|line| line.level == Level::Error).collect();
    let placed = errors.iter().find_map(|error| {
        let (file, number) = error.place.as_ref()?.rsplit_once(':')?;
        Some(match load::existing(file).ok().filter(|_| file != log::UNNAMED_SHADER) {
            Some(include) => Finding::error(&include, &error.text).at(number.parse().ok()?, &on_disk(&include).ok()?),
            None => Finding::error(path, &error.text).at(number.parse().ok()?, text),
        })
    });
    // The other errors are those of a renderer that lacks the type, or of none at all.
    let untyped = || {
        let types = ["spatial", "canvas_item", "particles", "sky", "fog"];
        let code: String = text.split_whitespace().collect();
        let is_typed =
            types.iter().any(|name| code.contains(&format!("shader_type{name};"))) || code.contains("#include");
        (!is_typed).then(|| {
            Finding::error(
                path,
                format!("it must begin with \"shader_type T;\", where T is one of {}", types.join(", ")),
            )
            .at(1, text)
        })
    };
    placed.or_else(untyped).into_iter().collect()
}

/// Whether a logged error only repeats what [`script`] or [`shader`] finds, or found for a moment within a batch.
pub fn is_compiler_output(logged: &str) -> bool {
    let signs = ["Parse Error: ", "Compile Error: ", "Failed to load script", "Shader compilation failed"];
    let place = logged.split(':').take(2).last().unwrap_or_default();
    let is_of_resource = [".tscn", ".tres"].iter().any(|kind| logged.contains(kind) && place.ends_with(kind));
    let is_of_shader = logged.starts_with(log::UNNAMED_SHADER) || place.contains(".gdshader");
    is_of_shader || (!is_of_resource && signs.iter().any(|sign| logged.contains(sign)))
}
