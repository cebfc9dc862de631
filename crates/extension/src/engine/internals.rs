//! Every use of an editor node, signal or method that Godot does not document.
//!
//! Each function fails with a clear error on an engine version where what it needs is gone.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use catalog::{Error, Result, error};
use godot::classes::notify::NodeNotification;
use godot::classes::{CodeEdit, Control, ItemList, PopupMenu, Resource, TabBar, TabContainer};
use godot::prelude::*;

use super::{editor, field};
use crate::session::state;

pub(super) fn gone(what: &str) -> Error {
    error!(Internal, "Godot {} has no {what} where Estragon expects it; update Estragon", super::version())
}

#[derive(Default)]
struct Found(HashMap<&'static str, Option<InstanceId>>);

/// Searching the editor's tree takes tens of milliseconds, so each part is looked for once.
pub(super) fn part<T: Inherits<Node>>(what: &'static str, search: impl FnOnce() -> Option<Gd<Node>>) -> Result<Gd<T>> {
    let id = state(|found: &mut Found| found.0.get(what).copied()).unwrap_or_else(|| {
        let id = search().map(|node| node.instance_id());
        state(|found: &mut Found| found.0.insert(what, id));
        id
    });
    id.and_then(|id| Gd::try_from_instance_id(id).ok()).ok_or_else(|| gone(what))
}

/// The nearest node of `class` under `top`.
pub(super) fn below(top: Gd<Node>, class: &str) -> Option<Gd<Node>> {
    let class = GString::from(class);
    let mut queue = std::collections::VecDeque::from([top]);
    while let Some(node) = queue.pop_front() {
        if node.is_class(&class) {
            return Some(node);
        }
        queue.extend(node.get_children_ex().include_internal(true).done().iter_shared());
    }
    None
}

pub(super) fn of_class<T: Inherits<Node>>(class: &'static str) -> Result<Gd<T>> {
    part(class, || below(editor().get_base_control()?.get_tree_or_null()?.get_root()?.upcast(), class))
}

/// The objects whose `signal` is connected to `receiver`.
fn senders<T: Inherits<Object>>(receiver: &Gd<Node>, signal: &str) -> Vec<Gd<T>> {
    let connections = receiver.get_incoming_connections();
    let signals =
        connections.iter_shared().filter_map(|connection| field(&connection, "signal").try_to::<Signal>().ok());
    signals.filter(|sent| sent.name() == signal).filter_map(|sent| sent.object()?.try_cast().ok()).collect()
}

pub fn editor_node() -> Result<Gd<Node>> {
    of_class("EditorNode")
}

/// Whether the editor is in the middle of saving, importing or exporting.
pub fn is_showing_progress() -> bool {
    // The dialog is parented to whichever window is in front, and outside the tree before its first use.
    let host = editor().get_base_control().and_then(|base| base.get_last_exclusive_window());
    let last = host.filter(|window| window.get_child_count() > 0).and_then(|window| window.get_child(-1));
    let known = state(|found: &mut Found| found.0.get("ProgressDialog").copied().flatten());
    let dialog = match known.and_then(|id| Gd::<Node>::try_from_instance_id(id).ok()) {
        Some(dialog) => Some(dialog),
        None => last.filter(|node| node.is_class("ProgressDialog")),
    };
    let Some(dialog) = dialog.and_then(|node| node.try_cast::<Control>().ok()) else { return false };
    state(|found: &mut Found| found.0.insert("ProgressDialog", Some(dialog.instance_id())));
    dialog.is_visible()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scan {
    /// Only waits for one that is under way.
    None,
    /// Looks into the folders whose times have changed, to the second.
    Changes,
    All,
}

/// Scans the project's files within the call. Godot does it on a thread, and takes the result in its own
/// processing.
pub fn scan_files(scan: Scan) {
    let mut filesystem = super::filesystem();
    let finish = || {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let was_scanning = super::filesystem().is_scanning();
            super::filesystem().notify(NodeNotification::PROCESS);
            if !was_scanning || Instant::now() > deadline {
                return;
            }
            std::thread::sleep(Duration::from_micros(200));
        }
    };
    finish();
    match scan {
        Scan::None => return,
        Scan::Changes => filesystem.scan_sources(),
        Scan::All => filesystem.scan(),
    }
    finish();
}

/// The scene tabs, in the order of `get_open_scene_roots`: each one's index, and whether it shows `(*)`.
pub fn scene_tabs() -> Result<Vec<(i32, bool)>> {
    // The titles follow the undo history only in the editor's own processing, a frame late.
    editor_node()?.notify(NodeNotification::PROCESS);
    let bar = scene_tab_bar()?;
    let with_root = (0..bar.get_tab_count()).filter(|index| bar.get_tab_icon(*index).is_some());
    Ok(with_root.map(|index| (index, bar.get_tab_title(index).ends_with("(*)"))).collect())
}

/// Unlike `open_scene_from_path`, this works twice in a frame and for a scene that has no file.
pub fn switch_scene_tab(index: i32) -> Result<()> {
    scene_tab_bar()?.set_current_tab(index);
    Ok(())
}

fn scene_tab_bar() -> Result<Gd<TabBar>> {
    part("scene tab bar", || below(of_class("EditorSceneTabs").ok()?, "TabBar"))
}

/// Puts `root` in place of the current tab's root, which leaves the tree but is not freed.
pub fn set_scene_root(root: &Gd<Node>) -> Result<()> {
    editor_node()?.try_call("set_edited_scene", &[root.to_variant()]).map(drop).map_err(|_| gone("set_edited_scene"))
}

/// Chooses Undo or Redo in the Scene menu. Calling `UndoRedo.undo` instead would corrupt the editor's history.
pub fn press_menu_item(shortcut_name: &'static str) -> Result<()> {
    let index_in = |menu: &Gd<PopupMenu>| {
        (0..menu.get_item_count())
            .find(|index| menu.get_item_shortcut(*index).is_some_and(|it| it.get_name() == shortcut_name))
    };
    let mut menu: Gd<PopupMenu> = part(shortcut_name, || {
        let menus = senders::<PopupMenu>(&editor_node().ok()?, "id_pressed");
        menus.into_iter().find(|menu| index_in(menu).is_some()).map(Gd::upcast)
    })?;
    let id = menu.get_item_id(index_in(&menu).ok_or_else(|| gone(shortcut_name))?);
    menu.emit_signal("id_pressed", &[id.to_variant()]);
    Ok(())
}

/// Makes scripts in the editor know the autoloads that the project settings now list.
pub fn update_autoloads() -> Result<()> {
    let mut settings = of_class::<Node>("EditorAutoloadSettings")?;
    settings.try_call("update_autoload", &[]).map(drop).map_err(|_| gone("update_autoload"))
}

/// Tells the script editor that `resource` and its file agree, and the running game to reload a script.
pub fn announce_saved(resource: &Gd<Resource>) -> Result<()> {
    editor_node()?.emit_signal("resource_saved", &[resource.to_variant()]);
    Ok(())
}

/// The script editor's tabs for files that are not scripts, with their paths.
pub fn text_file_tabs() -> Result<Vec<(String, Gd<CodeEdit>)>> {
    let scripts = || editor().get_script_editor().map(Gd::upcast);
    let list: Gd<ItemList> =
        part("script list", || senders::<ItemList>(&scripts()?, "item_clicked").into_iter().next().map(Gd::upcast))?;
    let tabs: Gd<TabContainer> = part("script tabs", || below(scripts()?, "TabContainer"))?;
    let tab = |item: i32| {
        tabs.get_tab_control(list.get_item_metadata(item).try_to().ok()?).filter(|tab| tab.is_class("TextEditor"))
    };
    Ok((0..list.get_item_count()).filter_map(|item| listed_buffer(&list, item, tab(item)?)).collect())
}

/// The shader editor's text tabs, with their paths.
pub fn shader_tabs() -> Result<Vec<(String, Gd<CodeEdit>)>> {
    let list: Gd<ItemList> = part("shader list", || {
        senders::<ItemList>(&of_class("ShaderEditorPlugin").ok()?, "item_selected").into_iter().next().map(Gd::upcast)
    })?;
    let tabs: Gd<TabContainer> = part("shader tabs", || below(list.get_parent()?, "TabContainer"))?;
    let tab = |item: i32| tabs.get_tab_control(item).filter(|tab| tab.is_class("TextShaderEditor"));
    Ok((0..list.get_item_count()).filter_map(|item| listed_buffer(&list, item, tab(item)?)).collect())
}

fn listed_buffer(list: &Gd<ItemList>, item: i32, tab: Gd<Control>) -> Option<(String, Gd<CodeEdit>)> {
    Some((list.get_item_tooltip(item).into(), below(tab.upcast(), "CodeEdit")?.try_cast().ok()?))
}

/// Hides `tabs` from the script editor while `work` runs, so that it neither reformats nor saves them. A
/// `TabContainer` does not count a top-level child as a tab.
pub fn without_script_tabs<R>(mut tabs: Vec<Gd<Control>>, work: impl FnOnce() -> R) -> R {
    tabs.iter_mut().for_each(|tab| tab.set_as_top_level(true));
    let result = work();
    tabs.iter_mut().for_each(|tab| tab.set_as_top_level(false));
    if let Some(tab) = tabs.first_mut() {
        // The list of scripts was rebuilt without them.
        tab.emit_signal("name_changed", &[]);
    }
    result
}

/// The flags for `Node.duplicate` that the editor itself uses, which keep an instance an instance.
pub fn editor_duplicate_flags() -> u64 {
    const SIGNALS_GROUPS_SCRIPTS_INSTANCES: u64 = 15;
    let since_4_6 = godot::classes::ClassDb::singleton().class_has_integer_constant("Node", "DUPLICATE_INTERNAL_STATE");
    SIGNALS_GROUPS_SCRIPTS_INSTANCES | if since_4_6 { 32 } else { 16 }
}

/// The flag on a connection that an instanced or inherited scene made.
pub const CONNECT_INHERITED: u64 = 32;

/// The buttons above the main screen, by their untranslated names.
pub fn main_screens() -> Result<Vec<(String, bool)>> {
    let row: Gd<Node> = part("main screen buttons", || {
        senders::<Node>(&of_class("EditorMainScreen").ok()?, "pressed").first()?.get_parent()
    })?;
    let buttons = row
        .get_children()
        .iter_shared()
        .filter_map(|node| node.try_cast::<godot::classes::Button>().ok())
        .collect::<Vec<_>>();
    Ok(buttons
        .iter()
        .filter(|button| button.is_visible())
        .map(|button| (button.get_name().to_string(), button.is_pressed()))
        .collect())
}

/// What the person does with the mouse button that they hold, as the rest of the sentence "the person …".
pub fn describe_drag() -> &'static str {
    const PLACES: [(&str, &str); 6] = [
        ("Node3DEditorViewport", "is dragging in the 3D view"),
        ("CanvasItemEditorViewport", "is dragging in the 2D view"),
        ("AnimationTimelineEdit", "is scrubbing the timeline"),
        ("AnimationTrackEditor", "is dragging in the animation editor"),
        ("EditorInspector", "is dragging in the Inspector"),
        ("SceneTreeEditor", "is dragging in the scene tree"),
    ];
    let hovered = super::main_window().gui_get_hovered_control().map(Gd::upcast::<Node>);
    let mut around = std::iter::successors(hovered, |node| node.get_parent());
    let place = around.find_map(|node| PLACES.iter().find(|(class, _)| node.is_class(*class)));
    place.map_or("is holding a mouse button", |(_, doing)| doing)
}

/// Whether `event`, sent to `target`, begins a transform that follows the mouse with no button held.
pub fn begins_transform(target: &Gd<Control>, event: &Gd<godot::classes::InputEvent>) -> bool {
    let matches = |kind: &str| {
        // Godot 4.5 does not tell its shortcuts.
        let name = format!("spatial_editor/instant_{kind}");
        let shortcut = editor().get_editor_settings()?.try_call("get_shortcut", vslice![name]).ok()?;
        Some(super::object::<godot::classes::Shortcut>(&shortcut)?.matches_event(event))
    };
    target.get_parent().is_some_and(|parent| parent.is_class("Node3DEditorViewport"))
        && ["translate", "rotate", "scale"].into_iter().any(|kind| matches(kind) == Some(true))
}

/// The Debug menu, and the index of its "Keep Debug Server Open".
fn debug_server_item() -> Result<(Gd<PopupMenu>, i32)> {
    const ITEM: &str = "Keep Debug Server Open";
    let menu: Gd<PopupMenu> = part("Debug menu", || {
        senders::<PopupMenu>(&of_class("DebuggerEditorPlugin").ok()?, "id_pressed").pop().map(Gd::upcast)
    })?;
    let is_it = |index: &i32| menu.get_item_shortcut(*index).is_some_and(|it| it.get_name() == ITEM);
    let index = (0..menu.get_item_count()).find(is_it).ok_or_else(|| gone(ITEM))?;
    Ok((menu, index))
}

pub fn is_debug_server_kept_open() -> Result<bool> {
    debug_server_item().map(|(menu, index)| menu.is_item_checked(index))
}

/// Starts the debugger's server, or stops it if no game uses it. The editor does not remember this choice.
pub fn keep_debug_server_open(on: bool) -> Result<()> {
    let (mut menu, index) = debug_server_item()?;
    if menu.is_item_checked(index) != on {
        let id = menu.get_item_id(index);
        menu.emit_signal("id_pressed", &[id.to_variant()]);
    }
    if let Some(mut settings) = editor().get_editor_settings() {
        settings.set_project_metadata("debug_options", "server_keep_open", &false.to_variant());
    }
    Ok(())
}

/// Makes a CSG shape work out its mesh now, and not at the end of the frame.
pub fn update_csg(shape: &Gd<Node>) {
    let _ = shape.clone().try_call("_update_shape", &[]);
}

/// Where a player's playhead is. Asking one that has stopped logs an error, and only Godot 4.6 can tell.
pub fn playhead_position(player: &Gd<godot::classes::AnimationPlayer>) -> f64 {
    let has_stopped = player.clone().try_call("is_animation_active", &[]).is_ok_and(|active| !active.booleanize());
    if has_stopped { 0.0 } else { player.get_current_animation_position() }
}

/// Moves the Animation panel's cursor if the panel shows `player`. It does not follow a seek by itself.
pub fn show_playhead(player: &Gd<godot::classes::AnimationPlayer>, seconds: f64) {
    let connections = player.get_signal_connection_list("current_animation_changed");
    let mut receivers =
        connections.iter_shared().filter_map(|it| field(&it, "callable").try_to::<Callable>().ok()?.object());
    let panel = receivers.find(|it| it.is_class("AnimationPlayerEditor")).and_then(|it| it.try_cast::<Node>().ok());
    for mut position in panel
        .map(|panel| senders::<godot::classes::SpinBox>(&panel, "value_changed"))
        .unwrap_or_default()
        .into_iter()
        .take(1)
    {
        position.set_value(seconds);
    }
}

/// The Scene and Project menus, and the others that the editor itself handles.
pub fn main_menus() -> Vec<Gd<PopupMenu>> {
    let has_shortcuts =
        |menu: &Gd<PopupMenu>| (0..menu.get_item_count()).any(|index| menu.get_item_shortcut(index).is_some());
    let menus = editor_node().map(|node| senders::<PopupMenu>(&node, "id_pressed"));
    menus.unwrap_or_default().into_iter().filter(has_shortcuts).collect()
}

/// Moves a control of the title bar to the left of the play buttons, where a change of its width moves nothing.
pub fn put_before_run_bar(control: &Gd<Node>) {
    let Some(mut bar) = control.get_parent() else { return };
    if let Some(run_bar) = bar.get_children().iter_shared().find(|child| child.is_class("EditorRunBar")) {
        bar.move_child(control, run_bar.get_index());
    }
}

/// Shows the tab of the dock that holds `control`. Since 4.6 Godot wraps it in an `EditorDock`.
pub fn raise_dock(control: &Gd<Control>) {
    match control.get_parent().filter(|parent| parent.has_method("make_visible")) {
        Some(mut dock) => drop(dock.call("make_visible", &[])),
        None => control.clone().show(),
    }
}

/// Whether `control` is the surface of the 2D or a 3D view.
pub fn is_scene_view(control: &Gd<Control>) -> bool {
    control.is_class("CanvasItemEditorViewport")
        || control.get_parent().is_some_and(|parent| parent.is_class("Node3DEditorViewport"))
}

/// The debugger's panel for each game. Its `debug_data` signal carries every message from that game.
pub fn debugger_panels() -> Result<Vec<Gd<Node>>> {
    let mut panels = senders::<Node>(&of_class("EditorDebuggerNode")?, "breaked");
    panels.retain(|panel| panel.has_signal("debug_data"));
    Ok(panels)
}

/// Sets or clears a breakpoint in the gutter and in running games, without opening the script. `line` is from 1.
pub fn set_breakpoint(script: &Gd<godot::classes::Script>, line: i32, on: bool) -> Result<()> {
    const SIGNAL: &str = "breakpoint_set_in_tree";
    let debugger = Some(of_class::<Node>("EditorDebuggerNode")?).filter(|it| it.has_signal(SIGNAL));
    let mut debugger = debugger.ok_or_else(|| gone(SIGNAL))?;
    // For a script that was never opened, the script editor complains that it remembers no state of it.
    let mut engine = godot::classes::Engine::singleton();
    let was_printing = engine.is_printing_error_messages();
    engine.set_print_error_messages(false);
    debugger.emit_signal(SIGNAL, vslice![script.clone(), line - 1, on]);
    engine.set_print_error_messages(was_printing);
    Ok(())
}
