//! The `editor` actions that open, make, close and show things.

use catalog::tools::editor::{Close, New, Open, Screen, Select};
use catalog::{Effect, Reply, Result, bail, count, error, list_some};
use godot::classes::Script;
use godot::global::var_to_str;
use godot::prelude::*;
use project::ResPath;

use super::{disk, recovery, tabs};
use crate::engine::classes::{self, Class};
use crate::engine::{self, editor, internals};
use crate::files::load;
use crate::files::refresh::refresh;
use crate::ops::names;
use crate::serve::life;
use crate::session::{note, session};

pub async fn open(request: &Open) -> Result<Reply> {
    let path = load::existing(&request.path)?;
    if request.keep.is_some() || request.recover.is_some() {
        session().permissions()?.check(Effect::Edit)?;
        life::require_writer()?;
    }
    if let Some(side) = request.keep {
        note(disk::settle(&path, side).await?);
    }
    if let Some(bring_back) = request.recover {
        note(recovery::resolve(&path, bring_back).await?);
    }
    if path.is_scene() {
        return show_scene(&path, "Opened").await;
    }
    match load::resource(path.as_str())?.try_cast::<Script>() {
        Ok(script) => {
            let line = request
                .line
                .filter(|_| !engine::is_headless())
                .map_or(-1, |line| i32::try_from(line).unwrap_or(i32::MAX));
            editor().edit_script_ex(&script).line(line).column(1).done();
            editor().set_main_screen_editor("Script");
        }
        Err(model) if model.is_class("PackedScene") => return show_scene(&path, "Opened").await,
        Err(resource) => editor().edit_resource(&resource),
    }
    Ok(Reply::text(format!("Opened {path}.")))
}

async fn show_scene(path: &ResPath, verb: &str) -> Result<Reply> {
    let (scene, visit) = tabs::visit(Some(path.as_str()), false).await?;
    visit.stay();
    let (name, class, nodes) =
        (scene.root.get_name(), classes::name_of(&scene.root), engine::branch(&scene.root).len());
    Ok(Reply::text(format!(
        "{verb} {path}: {name} ({class}), {}. {}",
        count(nodes, "node"),
        super::saved_or_not(Some(&scene))?
    )))
}

pub async fn new(request: &New) -> Result<Reply> {
    let path = session().project.vacant(&request.path)?;
    if !path.is_scene() {
        bail!(BadRequest, "{path} must end in .tscn or .scn");
    }
    crate::session::check_writable(&path)?;
    let stem = GString::from(path.name()).get_basename().to_pascal_case().validate_node_name().to_string();
    let name = request.name.clone().unwrap_or(stem);
    names::check(&name)?;
    let packed = match (&request.inherits, &request.r#type) {
        (Some(_), Some(_)) => bail!(BadRequest, "give \"type\" or \"inherits\", not both"),
        (Some(base), None) => {
            // No documented call makes an inherited scene, but its file is two lines.
            let quoted = |text: &str| var_to_str(&text.to_variant());
            let (base, name) = (quoted(&load::scene(base)?.get_path().to_string()), quoted(&name));
            let text = format!(
                "[gd_scene format=3]\n[ext_resource type=\"PackedScene\" path={base} id=\"1\"]\n[node name={name} instance=ExtResource(\"1\")]\n"
            );
            load::from_bytes(&path.companion("tscn"), text.as_bytes())?
        }
        (None, class) => {
            let mut root: Gd<Node> = Class::named(class.as_deref().unwrap_or("Node2D"), "Node")?.make()?;
            root.set_name(&name);
            // As the editor does, so that a new screen fills the window.
            if let (Ok(mut control), true) =
                (root.clone().try_cast::<godot::classes::Control>(), root.get_class() == "Control")
            {
                control.set_anchors_and_offsets_preset(godot::classes::control::LayoutPreset::FULL_RECT);
            }
            let packed = load::pack(&root);
            root.free();
            packed?.upcast()
        }
    };
    path.write(&load::to_bytes(&packed, &path)?, None)?;
    refresh(std::slice::from_ref(&path))?;
    show_scene(&path, "Created").await
}

pub async fn close(request: &Close) -> Result<Reply> {
    tabs::settle().await;
    let target = tabs::read(request.scene.as_deref())?;
    let label = target.scene.label();
    if !target.is_open {
        return Ok(Reply::text(format!("{label} is not open.")));
    }
    if tabs::is_dirty(&target.scene)? {
        bail!(UnsavedChanges, "{label} has unsaved changes; save it, or undo them");
    }
    let built_in = format!("{label}::");
    if engine::buffers::all()?.iter().any(|buffer| buffer.path.starts_with(&built_in) && buffer.is_unsaved()) {
        bail!(UnsavedChanges, "the person has unsaved text in a script that is built into {label}");
    }
    let visit = tabs::visit_open(Some(&label))?;
    // The switch has left deferred work that needs the scene.
    tabs::settle().await;
    if tabs::current().is_none_or(|scene| scene.label() != label)
        || tabs::current().map(|scene| tabs::is_dirty(&scene)).transpose()? != Some(false)
    {
        bail!(UserBusy, "the person used the editor just now; call again");
    }
    editor().close_scene();
    tabs::mark_switched();
    drop(visit);
    tabs::mark_seen();
    let front =
        tabs::current().map_or("No scene is open.".into(), |scene| format!("The open scene is {}.", scene.label()));
    Ok(Reply::text(format!("Closed {label}. {front}")))
}

pub async fn select(request: &Select) -> Result<Reply> {
    let (scene, visit) = tabs::visit(request.scene.as_deref(), false).await?;
    let nodes = request.nodes.iter().map(|path| scene.node(path)).collect::<Result<Vec<_>>>()?;
    visit.stay();
    let mut selection = engine::selection();
    selection.clear();
    nodes.iter().for_each(|node| selection.add_node(node));
    let selected: Vec<_> = selection.get_selected_nodes().iter_shared().map(|node| scene.path_of(&node)).collect();
    let names = if selected.is_empty() { "nothing".into() } else { list_some(selected, 20) };
    Ok(Reply::text(format!("Selected {names} in {}.", scene.label())))
}

pub fn screen(request: &Screen) -> Result<Reply> {
    let screens: Vec<_> = internals::main_screens()?.into_iter().map(|(name, _)| name).collect();
    let name = screens.iter().find(|name| name.eq_ignore_ascii_case(&request.name));
    let name = name.ok_or_else(|| error!(NotFound, "no screen \"{}\" among {}", request.name, screens.join(", ")))?;
    editor().set_main_screen_editor(name);
    Ok(Reply::text(format!("The {name} screen is in front.")))
}
