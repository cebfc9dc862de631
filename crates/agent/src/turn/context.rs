//! What the model is told about the project at the start of a turn. It never starts an editor.

use base64::prelude::{BASE64_STANDARD, Engine};
use catalog::{Reply, Result, list_some};
use project::memory::{CONTEXT, Memory};
use project::text::Text;
use project::{Project, ResPath};
use serde_json::{Value, json};
use toolbox::Caller;

use super::{CLIENT, Scope, prompt};
use crate::conversation::{Prompt, Section};
use crate::skills;

const NOTE_BYTES: usize = 16 * 1024;
const BRIEF_BYTES: usize = 2500;
const NAMES: usize = 60;

pub fn gather(scope: &Scope, mut prompt: Prompt) -> Prompt {
    let (project, toolbox) = (&scope.target.project, &scope.assistant.options.toolbox);
    let mut sections = Vec::new();
    let mut add = |title: &str, text: String| sections.push(Section { title: title.into(), text });

    if toolbox.has_editor() {
        let inspect = |request| {
            read(scope, "inspect", request)
                .map_or_else(|error| error.to_string(), |reply| brief(&reply.text, BRIEF_BYTES))
        };
        add("Editor", inspect(json!({"action": "status"})));
        add("Open scene", inspect(json!({"action": "tree", "depth": 2})));
        add("Project settings", inspect(json!({"action": "settings"})));
        add("Recent errors", inspect(json!({"action": "log", "errors": true})));
    } else {
        add(
            "Editor",
            if toolbox.may_launch() { include_str!("will_launch.md") } else { include_str!("no_editor.md") }
                .trim()
                .into(),
        );
        add("project.godot", text_of(project, "project.godot", BRIEF_BYTES).unwrap_or_default());
    }
    let files = project.files(&project.top());
    add("Files", overview(&files));
    let pending = toolbox.pending().unwrap_or_default();
    let titles = pending.iter().map(|command| toolbox::title(&command.tool, &command.arguments));
    add(
        "Commands that wait for the person to run them",
        if pending.is_empty() { "None.".into() } else { list_some(titles, 20) },
    );
    // A game can have a folder "ai" of its own, and the notes are then further in.
    let notes = Memory::of(project).map_or_else(|_| "ai".into(), |memory| memory.dir().relative().to_owned());
    for name in ["AGENTS.md", &format!("{notes}/{CONTEXT}")] {
        if let Some(text) = text_of(project, name, NOTE_BYTES) {
            add(name, text);
        }
    }
    sections.extend(skills::sections(&files, &notes, &prompt.text));

    for link in &prompt.links {
        let uri = link["uri"].as_str().or(link["resource"]["uri"].as_str()).unwrap_or_default();
        let attached =
            link["resource"]["text"].as_str().map_or_else(|| follow(scope, uri), |text| Ok(Reply::text(text)));
        let reply = attached.unwrap_or_else(|error| Reply::text(error.to_string()));
        prompt.pictures.extend(reply.images);
        sections.push(Section { title: format!("Attached by the person: {uri}"), text: reply.text });
    }
    Prompt { context: sections, ..prompt }
}

fn read(scope: &Scope, tool: &str, arguments: Value) -> Result<Reply> {
    let caller = Caller { read_only: true, is_stopped: &|| scope.stop.is_cancelled(), ..Caller::named(CLIENT) };
    scope.assistant.options.toolbox.call_as(&caller, tool, arguments, Box::new(drop))
}

/// A file, a folder or `res://scene.tscn#Node/Path`, under the same guards as the model's own reads.
fn follow(scope: &Scope, uri: &str) -> Result<Reply> {
    let file =
        reqwest::Url::parse(uri).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    let given = file.map_or_else(|| uri.to_owned(), |file| file.to_string_lossy().into_owned());
    let project = &scope.target.project;
    if let Some((scene, node)) =
        given.split_once('#').filter(|_| !project.resolve(&given).is_ok_and(|path| path.exists()))
    {
        let scene = (!scene.trim_start_matches("res://").is_empty()).then_some(scene);
        return read(scope, "inspect", json!({"action": "get", "scene": scene, "node": node}));
    }
    let path = project.resolve(&given)?;
    if ["png", "jpg", "jpeg", "webp"].contains(&path.extension().as_str()) {
        let picture = prompt::picture(path.as_str(), &BASE64_STANDARD.encode(path.read_bounded()?))?;
        return Ok(Reply { text: format!("{path} is the attached picture."), images: vec![picture] });
    }
    let action = if path.file().is_dir() { "list" } else { "read" };
    read(scope, "file", json!({"action": action, "path": path.as_str(), "limit": NOTE_BYTES}))
}

fn overview(files: &[ResPath]) -> String {
    let kind = |file: &ResPath| match file.extension().as_str() {
        _ if file.is_companion() || file.name().starts_with('.') || file.relative().starts_with("addons/") => None,
        "tscn" | "scn" => Some("Scenes"),
        "gd" | "cs" | "gdshader" => Some("Scripts"),
        "godot" | "md" | "cfg" => None,
        _ => Some("Assets"),
    };
    let line = |title: &str| {
        let mut of_kind: Vec<_> = files.iter().filter(|file| kind(file) == Some(title)).collect();
        of_kind.sort_by_key(|file| file.as_str().matches('/').count());
        format!("{title}: {}", if of_kind.is_empty() { "none".into() } else { list_some(of_kind, NAMES) })
    };
    ["Scenes", "Scripts", "Assets"].map(line).join("\n")
}

fn text_of(project: &Project, name: &str, most: usize) -> Option<String> {
    let bytes = project.resolve(name).ok()?.read_bounded().ok()?;
    Some(brief(&Text::decode(name, &bytes).map_or_else(|error| error.message, |text| text.content), most))
}

fn brief(text: &str, most: usize) -> String {
    match text.floor_char_boundary(most) {
        end if end == text.len() => text.trim().into(),
        end => format!("{}\n… (cut; read the rest with a call)", &text[..end]),
    }
}
