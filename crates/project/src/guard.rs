//! What stands between a write and the disk: the person's protected paths, and their consent to code that
//! would run without the game being played.

use std::collections::HashSet;
use std::sync::LazyLock;

use catalog::{Consent, Permissions, Result, bail};
use globset::GlobBuilder;
use regex::{Captures, Regex};

use crate::search::in_parallel;
use crate::{Project, ResPath, gdscript, references};

pub fn check_writable(permissions: &Permissions, path: &ResPath) -> Result<()> {
    check_unprotected(permissions, path)?;
    path.check_writable()
}

/// Refuses a file that the person protects by its path, by a folder above it or by a pattern.
pub fn check_unprotected(permissions: &Permissions, path: &ResPath) -> Result<()> {
    let covers = |rule: &&String| {
        let rule = rule.trim().trim_start_matches("res://").replace('\\', "/");
        let rule = rule.trim_matches('/');
        let glob = GlobBuilder::new(rule).case_insensitive(true).build().map(|glob| glob.compile_matcher());
        let mut places =
            path.relative().match_indices('/').map(|(at, _)| &path.relative()[..at]).chain([path.relative()]);
        // A name such as "level[1].tscn" is a path before it is a pattern.
        places.any(|place| {
            place.to_lowercase() == rule.to_lowercase() || glob.as_ref().is_ok_and(|glob| glob.is_match(place))
        })
    };
    if let Some(rule) = permissions.protected.iter().find(covers) {
        bail!(Forbidden, "{path} is protected by the person (\"{rule}\"); leave it as it is");
    }
    Ok(())
}

/// The consent that a write needs, with the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Need {
    pub consent: Consent,
    pub why: String,
}

/// What the project's tool scripts can reach by path, uid or class name, at any remove. A script without
/// `@tool` runs in the editor as soon as one of them calls it.
#[derive(Clone, Debug, Default)]
pub struct ToolReach {
    /// The scripts that are reached, tool scripts included.
    scripts: HashSet<ResPath>,
    /// Their texts, each with its path.
    sources: Vec<(ResPath, String)>,
    words: HashSet<String>,
}

impl ToolReach {
    pub fn of(project: &Project) -> Self {
        let mut files = project.files(&project.top());
        files.retain(|file| file.extension() == "gd");
        let read = |file: &ResPath| {
            file.read_bounded().ok().map(|bytes| (file.clone(), String::from_utf8_lossy(&bytes).into_owned()))
        };
        let mut others = in_parallel(&files, |file| read(file).into_iter().collect());
        let mut reach = Self::default();
        let mut found: Vec<_> = others.extract_if(.., |(_, source)| gdscript::is_tool(source)).collect();
        while !found.is_empty() {
            let step = Self::from_sources(found);
            found = others.extract_if(.., |(path, source)| step.user_of(path, source).is_some()).collect();
            reach.scripts.extend(step.scripts);
            reach.sources.extend(step.sources);
            reach.words.extend(step.words);
        }
        reach
    }

    fn from_sources(sources: Vec<(ResPath, String)>) -> Self {
        let scripts = sources.iter().map(|(path, _)| path.clone()).collect();
        Self {
            scripts,
            words: sources.iter().flat_map(|(_, source)| gdscript::identifiers(source)).map(String::from).collect(),
            sources,
        }
    }

    /// A reached script that names the one at `path`, whose text is `source`.
    fn user_of(&self, path: &ResPath, source: &str) -> Option<&ResPath> {
        let class = gdscript::class_name(source).filter(|class| self.words.contains(*class));
        let uid = (!self.sources.is_empty()).then(|| path.uid()).flatten();
        let uses = |(user, text): &&(ResPath, String)| {
            let by_class = class.is_some_and(|class| gdscript::identifiers(text).any(|word| word == class));
            user != path && (by_class || references::refers_to(text, user, path, uid.as_deref()))
        };
        self.sources.iter().find(uses).map(|(user, _)| user)
    }

    /// Whether the change of the file at `path` may have changed what is reached.
    pub fn is_outdated_by(&self, path: &ResPath) -> bool {
        let source =
            || path.read_bounded().map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).unwrap_or_default();
        path.extension() == "gd"
            && (self.scripts.contains(path)
                || Some(source()).is_some_and(|it| gdscript::is_tool(&it) || self.user_of(path, &it).is_some()))
    }
}

/// What putting `bytes` at `path` needs. `reach` is asked for only if it matters.
pub fn need_for_write<'a>(path: &ResPath, bytes: &[u8], reach: impl FnOnce() -> &'a ToolReach) -> Option<Need> {
    let need = |consent, why: &str| Some(Need { consent, why: format!("{path} {why}") });
    let (text, lower) = (String::from_utf8_lossy(bytes), path.relative().to_lowercase());
    let name = lower.rsplit('/').next().unwrap_or_default();
    match path.extension().as_str() {
        _ if is_executed_elsewhere(&lower) => need(Consent::ExecutedFiles, "is a file that another program executes"),
        _ if name == "plugin.cfg" => need(Consent::Plugins, "declares an editor plugin"),
        "gdextension" | "so" | "dll" | "dylib" => need(Consent::Extensions, "is loaded into the editor as native code"),
        "gd" if gdscript::is_tool(&text) => need(Consent::ToolScripts, "is a @tool script and runs inside the editor"),
        "gd" => need(
            Consent::ToolScripts,
            &format!("runs inside the editor, since {} uses it", reach().user_of(path, &text)?),
        ),
        "cs" if CSHARP_TOOL.is_match(&text) => {
            need(Consent::ToolScripts, "is a [Tool] script and runs inside the editor")
        }
        // Godot reads all of these with a parser that can make a script from text.
        "tscn" | "tres" | "escn" | "cfg" | "import" | "remap" | "godot" if unescape(&text).contains("@tool") => {
            need(Consent::ToolScripts, "embeds a @tool script, which runs inside the editor")
        }
        _ => None,
    }
}

static CSHARP_TOOL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\[,]\s*(?:\w+(?:\.|::))*Tool(?:Attribute)?\s*[\](,]").expect("valid"));

/// `relative` is in lower case.
pub(crate) fn is_executed_elsewhere(relative: &str) -> bool {
    const FOLDERS: [&str; 14] = [
        ".vscode",
        ".claude",
        ".github",
        ".cursor",
        ".gemini",
        ".codex",
        ".zed",
        ".idea",
        ".windsurf",
        ".devcontainer",
        ".githooks",
        ".husky",
        ".circleci",
        ".cargo",
    ];
    const NAMES: [&str; 12] = [
        ".mcp.json",
        "override.cfg",
        "export_presets.cfg",
        ".gitlab-ci.yml",
        ".pre-commit-config.yaml",
        "package.json",
        "makefile",
        "justfile",
        "sconstruct",
        "nuget.config",
        "global.json",
        "build.rs",
    ];
    const ENDINGS: [&str; 13] = [
        ".csproj",
        ".sln",
        ".slnx",
        ".props",
        ".targets",
        ".rsp",
        ".code-workspace",
        ".gradle",
        ".sh",
        ".bat",
        ".cmd",
        ".ps1",
        ".command",
    ];
    let name = relative.rsplit('/').next().unwrap_or_default();
    relative.split('/').any(|part| FOLDERS.contains(&part))
        || NAMES.contains(&name)
        || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The characters that the escapes in a scene file's strings stand for.
fn unescape(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\(?:u([0-9a-fA-F]{4})|U([0-9a-fA-F]{6})|([^btnfr]))").expect("valid"));
    let replace = |found: &Captures| {
        let code =
            found.get(1).or(found.get(2)).and_then(|hex| char::from_u32(u32::from_str_radix(hex.as_str(), 16).ok()?));
        code.map_or_else(|| found.get(3).map_or("", |it| it.as_str()).to_owned(), String::from)
    };
    ESCAPE.replace_all(text, replace).into_owned()
}
