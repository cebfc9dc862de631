//! What a batch has made wrong. It looks only at what the batch touched, and at what depends on that.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use catalog::{Result, count, list_some};
use godot::classes::{ProjectSettings, Script};
use godot::prelude::*;
use project::lint::{self, InterfaceChange};
use project::text::Text;
use project::{ResPath, references};

use super::check::Checker;
use super::sources::{self, Texts};
use super::{Finding, scenes, tool_code};
use crate::engine::scene_dock::SceneDock;
use crate::engine::{self, classes};
use crate::files::refresh::is_ignored;
use crate::files::{load, settings};
use crate::journal::{Change, Journal};
use crate::scenes::{Scene, tabs};
use crate::serve::tasks;
use crate::session::{state, subscribe};

const MOST_DEPENDANTS: usize = 40;
const MOST_FINDINGS: usize = 12;

#[derive(Default)]
struct Watch {
    /// During a batch: the nodes that say that their warnings may have changed.
    stirred: Option<Vec<InstanceId>>,
    /// The root of the scene that the dock was last known to show.
    shown: Option<InstanceId>,
    /// Scripts that were written with errors, which hide those of their dependants.
    broken: HashSet<ResPath>,
}

pub fn start() {
    let Some(tree) = engine::editor().get_base_control().and_then(|base| base.get_tree_or_null()) else { return };
    subscribe(tree, "node_configuration_warning_changed", |arguments| {
        let node = arguments.first().and_then(|node| node.object_id());
        state(|watch: &mut Watch| watch.stirred.iter_mut().for_each(|stirred| stirred.extend(node)));
    });
}

/// What was so before a batch, gathered as it goes.
#[derive(Default)]
pub struct News {
    old_texts: BTreeMap<ResPath, String>,
    /// Scripts that a write may break, with what was wrong with them before it.
    dependants: BTreeMap<ResPath, Vec<Finding>>,
    unchecked_dependants: usize,
    /// Names that the written scripts no longer declare as they did.
    altered: BTreeSet<String>,
    notes: Vec<String>,
}

impl News {
    pub fn begin(scene: Option<&Scene>) -> Self {
        let root = scene.map(|scene| scene.root.instance_id());
        let was_shown = state(|watch: &mut Watch| {
            watch.stirred = Some(Vec::new());
            root.is_none() || std::mem::replace(&mut watch.shown, root) == root
        });
        // The dock's warnings are the ones from before the batch, but it follows a change of tabs a frame late.
        if !was_shown {
            let _ = SceneDock::get().and_then(|mut dock| dock.update());
        }
        Self::default()
    }

    /// Call it before an existing file gets a new text.
    pub fn before_write(&mut self, path: &ResPath, old: &[u8], new: &[u8]) {
        let (Ok(old), Ok(new)) = (Text::decode(path, old), Text::decode(path, new)) else { return };
        if path.extension() == "gd" {
            let change = InterfaceChange::between(&old.content, &new.content);
            if change.is_changed || state(|watch: &mut Watch| watch.broken.contains(path)) {
                self.note_dependants(path, &change.altered);
                self.altered.extend(change.altered);
            }
        }
        self.old_texts.entry(path.clone()).or_insert(old.content);
    }

    fn note_dependants(&mut self, path: &ResPath, altered: &BTreeSet<String>) {
        let classes =
            classes::project_classes().into_iter().filter(|(_, file)| file == path.as_str()).map(|(name, _)| name);
        let autoloads =
            settings::naming(path).into_iter().filter_map(|name| Some(name.strip_prefix("autoload/")?.to_owned()));
        let (names, uid): (Vec<_>, _) = (classes.chain(autoloads).collect(), load::uid_of(path));
        let scripts = Texts::of(&["gd"]);
        let (direct, others): (Vec<_>, Vec<_>) =
            scripts.iter().filter(|(file, _)| file != path).partition(|(file, text)| {
                names.iter().any(|name| lint::has_word(text, name))
                    || references::refers_to(text, file, path, uid.as_deref())
            });
        // A member can be reached without naming its class: through a subclass, or another object's variable.
        let uses_altered = |(_, text): &&(ResPath, String)| altered.iter().any(|name| lint::has_word(text, name));
        let indirect = others.into_iter().filter(|script| !direct.is_empty() && uses_altered(script));
        let (likely, unlikely): (Vec<_>, Vec<_>) = direct.iter().copied().partition(uses_altered);
        for (file, text) in likely.into_iter().chain(indirect).chain(unlikely) {
            if self.dependants.len() >= MOST_DEPENDANTS {
                self.unchecked_dependants += 1;
            } else if !self.dependants.contains_key(file) && tool_code::behind(file).is_none() {
                self.dependants.insert(file.clone(), sources::script(file, text).unwrap_or_default());
            }
        }
    }

    /// The lines for the reply. `logged` loses the errors that they cover.
    pub fn tell(self, journal: &Journal, scene: Option<&Scene>, logged: &mut Vec<String>) -> Vec<String> {
        // The batch is applied but not yet in the history, and must get there whatever happens here.
        let told = catch_unwind(AssertUnwindSafe(|| self.gather(journal, scene, logged)));
        told.unwrap_or_else(|panic| vec![format!("Not checked: {}", tasks::from_panic(&*panic).message)])
    }

    fn gather(mut self, journal: &Journal, scene: Option<&Scene>, logged: &mut Vec<String>) -> Vec<String> {
        let stirred = state(|watch: &mut Watch| watch.stirred.take()).unwrap_or_default();
        let mut findings = Vec::new();
        let files = self.in_files(journal, logged, &mut findings);
        if files.is_ok() {
            logged.retain(|error| !sources::is_compiler_output(error));
        }
        let nodes = scene.map_or(Ok(()), |scene| in_nodes(journal, scene, stirred, &mut findings));
        self.notes.extend(
            [files, nodes].into_iter().filter_map(|result| Some(format!("Not checked: {}", result.err()?.message))),
        );
        findings.extend(self.lost_connections());

        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert(finding.to_string()));
        findings.sort_by_key(|finding| !finding.is_error());
        let more = findings.len().saturating_sub(MOST_FINDINGS);
        let more = (more > 0).then(|| format!("… and {more} more; inspect check lists all"));
        let unchecked = self.unchecked_dependants;
        let unchecked =
            (unchecked > 0).then(|| format!("{} not checked; inspect check does", count(unchecked, "more dependant")));
        findings
            .iter()
            .take(MOST_FINDINGS)
            .map(Finding::to_string)
            .chain(more)
            .chain(unchecked)
            .chain(self.notes)
            .collect()
    }

    /// For a batch that failed, of which there is nothing to tell.
    pub fn cancel(self) -> Vec<String> {
        state(|watch: &mut Watch| watch.stirred = None);
        Vec::new()
    }

    fn in_files(&mut self, journal: &Journal, logged: &[String], findings: &mut Vec<Finding>) -> Result<()> {
        let (mut written, mut lost_autoloads) = (BTreeSet::new(), Vec::new());
        for change in journal.changes() {
            match change {
                Change::File(file) if file.path.exists() && !is_ignored(&file.path) => {
                    written.insert(file.path.clone());
                }
                Change::Setting { name, .. }
                    if name.starts_with("autoload/") && !ProjectSettings::singleton().has_setting(name) =>
                {
                    lost_autoloads.push(name.trim_start_matches("autoload/"));
                }
                _ => {}
            }
        }
        let mut still_broken = Vec::new();
        for path in &written {
            let check = |text: &str| match path.extension().as_str() {
                "gd" => sources::script(path, text),
                _ => Ok(sources::shader(path, text)),
            };
            match path.extension().as_str() {
                "gd" if let Some(tool) = tool_code::behind(path) => {
                    self.notes.push(format!("{path} was not checked, since the tool script {tool} would run"));
                }
                "gd" | "gdshader" => {
                    let text = sources::on_disk(path)?;
                    let now = check(&text)?;
                    let has_errors = now.iter().any(Finding::is_error);
                    note_health(path, has_errors, logged);
                    let before =
                        self.old_texts.get(path).filter(|_| !now.is_empty()).map(|old| check(old)).transpose()?;
                    let new = without(now, before.unwrap_or_default());
                    still_broken.extend((has_errors && !new.iter().any(Finding::is_error)).then_some(path));
                    findings.extend(new);
                }
                "gdshaderinc" => {
                    let shaders = Texts::of(&["gdshader"]);
                    let users = shaders.iter().filter(|(file, text)| references::refers_to(text, file, path, None));
                    findings.extend(users.flat_map(|(file, text)| sources::shader(file, text)));
                }
                _ => {}
            }
        }
        if !still_broken.is_empty() {
            self.notes
                .push(format!("Errors from before remain in {}; inspect check lists them", list_some(still_broken, 4)));
        }
        let is_any_broken = state(|watch: &mut Watch| written.iter().any(|path| watch.broken.contains(path)));
        for (path, before) in
            std::mem::take(&mut self.dependants).into_iter().filter(|(path, _)| !written.contains(path))
        {
            let new = without(sources::script(&path, &sources::on_disk(&path)?)?, before);
            // These only say that the written script has errors.
            findings
                .extend(new.into_iter().filter(|found| !(is_any_broken && found.message.starts_with("Could not "))));
        }
        for name in lost_autoloads {
            for (path, text) in Texts::of(&["gd"])
                .iter()
                .filter(|(path, text)| lint::has_word(text, name) && tool_code::behind(path).is_none())
            {
                findings.extend(
                    sources::script(path, text)?
                        .into_iter()
                        .filter(|found| found.is_error() && found.message.contains(name)),
                );
            }
        }
        Ok(())
    }

    /// Connections, in any scene, to the methods that the written scripts have lost.
    fn lost_connections(&self) -> Vec<Finding> {
        if self.altered.is_empty() {
            return Vec::new();
        }
        let mut checker = Checker::new();
        for scene in tabs::open() {
            let scripted = engine::branch(&scene.root).into_iter().filter(|node| node.get_script().is_some());
            checker.findings.extend(scripted.flat_map(|node| scenes::connections_to(&scene, &node)));
        }
        let names: Vec<_> =
            self.altered.iter().flat_map(|name| ["method", "signal"].map(|key| format!(" {key}=\"{name}\""))).collect();
        let texts = Texts::of(&["tscn"]);
        let closed = texts
            .iter()
            .filter(|(path, text)| names.iter().any(|name| text.contains(name)) && !tabs::is_open(path.as_str()));
        closed.take(MOST_DEPENDANTS).for_each(|(path, _)| checker.file(path));
        let is_new = |found: &Finding| {
            found.message.contains("connect") && self.altered.iter().any(|name| lint::has_word(&found.message, name))
        };
        checker.findings.into_iter().filter(is_new).collect()
    }
}

fn without(mut now: Vec<Finding>, mut before: Vec<Finding>) -> Vec<Finding> {
    now.retain(|found| before.iter().position(|old| old.is_like(found)).map(|old| before.swap_remove(old)).is_none());
    now
}

fn note_health(path: &ResPath, has_errors: bool, logged: &[String]) {
    state(|watch: &mut Watch| if has_errors { watch.broken.insert(path.clone()) } else { watch.broken.remove(path) });
    // Godot compiled it when it was written, before a later op supplied what it lacked.
    let failed_then = logged.iter().any(|error| error.starts_with(&format!("{path}:")));
    if !has_errors
        && failed_then
        && let Some(Ok(mut script)) = load::cached(path.as_str()).map(Gd::try_cast::<Script>)
    {
        script.reload_ex().keep_state(true).done();
    }
}

fn in_nodes(journal: &Journal, scene: &Scene, stirred: Vec<InstanceId>, findings: &mut Vec<Finding>) -> Result<()> {
    /// Godot has no warning for these, and asking for a thousand of them would be slow.
    const QUIET: [&str; 6] = ["Node", "Node2D", "Node3D", "Sprite2D", "Marker2D", "Marker3D"];
    let mut nodes: Vec<Gd<Node>> = stirred.into_iter().filter_map(|id| Gd::try_from_instance_id(id).ok()).collect();
    for change in journal.changes() {
        match change {
            Change::Attach(placement) | Change::Detach(placement) if placement.node.is_instance_valid() => {
                nodes.push(placement.parent.clone());
                nodes.extend(
                    placement.node.is_inside_tree().then(|| engine::branch(&placement.node)).into_iter().flatten(),
                );
            }
            Change::Call { redo: ("connect", arguments), .. } => {
                let Some(callable) = arguments.get(1).and_then(|it| it.try_to::<Callable>().ok()) else { continue };
                let target =
                    callable.object().and_then(|it| it.try_cast::<Node>().ok()).filter(|it| scene.contains(it));
                let method = callable.method_name().unwrap_or_default();
                if let Some(target) = target.filter(|target| !target.has_method(&method)) {
                    let lost = scenes::connections_to(scene, &target).into_iter();
                    findings.extend(lost.filter(|found| lint::has_word(&found.message, &method.to_string())));
                }
            }
            Change::Root { new, .. } => nodes.push(new.clone()),
            Change::Property { object, name, .. } if *name == "script" && object.is_instance_valid() => {
                let node = object.clone().try_cast::<Node>().ok().filter(|node| scene.contains(node));
                findings.extend(node.iter().flat_map(|node| scenes::connections_to(scene, node)));
            }
            _ => {}
        }
    }
    let mut seen = HashSet::new();
    nodes.retain(|node| {
        node.is_instance_valid()
            && seen.insert(node.instance_id())
            && (!QUIET.contains(&node.get_class().to_string().as_str()) || node.get_script().is_some())
            && scene.contains(node)
    });
    if nodes.is_empty() {
        return Ok(());
    }
    let mut dock = SceneDock::get()?;
    // A node without an item would be searched for among all its siblings.
    let before: Vec<_> = nodes
        .iter()
        .map(
            |node| if journal.is_fresh(&node.clone().upcast()) { Vec::new() } else { dock.warnings(&scene.root, node) },
        )
        .collect();
    // A parent does not always say that losing a child has changed its warnings.
    nodes.iter_mut().for_each(|node| node.update_configuration_warnings());
    dock.update()?;
    let mut alike = BTreeMap::<String, Vec<&Gd<Node>>>::new();
    for (node, before) in nodes.iter().zip(before) {
        let new = dock.warnings(&scene.root, node).into_iter().filter(|warning| !before.contains(warning));
        new.for_each(|warning| alike.entry(warning).or_default().push(node));
    }
    for (warning, nodes) in alike {
        let paths = list_some(nodes.iter().map(|node| scene.path_of(node)), 4);
        findings.push(Finding::warning(format!("node {paths}"), warning));
    }
    Ok(())
}
