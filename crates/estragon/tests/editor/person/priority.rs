//! Edits make way for the person.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::{Desk, SCENE, adding, assert_has, reply_to};
use crate::harness::{Editor, wait_until};

/// It asks a question when `ask` is set, and takes as long to save as the file `slow` exists.
const TOOL: &str = "\
@tool
extends Node
@export var ask := 0:
\tset(value):
\t\task = value
\t\tif value == 1: question()
\t\tif value == 2: question.call_deferred()
func question():
\tvar dialog := ConfirmationDialog.new()
\tdialog.dialog_text = 'Delete everything?'
\tdialog.confirmed.connect(func(): Engine.set_meta('answer', 'yes'))
\tdialog.canceled.connect(func(): Engine.set_meta('answer', 'no'))
\tEditorInterface.popup_dialog_centered(dialog)
func _notification(what):
\tif what == NOTIFICATION_EDITOR_PRE_SAVE and FileAccess.file_exists('res://.godot/slow'):
\t\tFileAccess.open('res://.godot/saving', FileAccess.WRITE)
\t\twhile FileAccess.file_exists('res://.godot/slow'): OS.delay_msec(10)
";

#[test]
fn edits_make_way_for_the_person() {
    let scene = format!(
        "{}\n[node name=\"Tool\" type=\"Node\" parent=\".\"]\nscript = ExtResource(\"1\")\n",
        SCENE.replacen("\n\n", "\n\n[ext_resource type=\"Script\" path=\"res://tool.gd\" id=\"1\"]\n\n", 1)
    );
    let desk = Desk::new(Editor::windowed(&[("main.tscn", &scene), ("other.tscn", SCENE), ("tool.gd", TOOL)]));
    a_drag(&desk);
    walking_the_history(&desk);
    typing(&desk);
    a_dialog_of_the_persons(&desk);
    a_save(&desk);
    dialogs_that_a_call_raises(&desk);
    closing_during_a_call(&desk);
}

#[track_caller]
fn assert_refused(desk: &Desk, doing: &str) {
    assert_has(&desk.fails("edit", adding("Refused")), &format!("user_busy: the person {doing}; nothing was done"));
}

/// Keeps pressing `keys` until an edit has been refused. A loaded machine may leave a gap that lets one through.
#[track_caller]
fn assert_refused_during(desk: &Desk, keys: &str, doing: &str) {
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                desk.input(&format!("key --delay 200 {keys}"));
            }
        });
        let mut dry_run = adding("Refused");
        dry_run["dry_run"] = true.into();
        let began = std::time::Instant::now();
        let tries = std::iter::repeat_with(|| desk.try_call("edit", dry_run.clone()));
        let refusal = tries.take_while(|_| began.elapsed() < crate::harness::PATIENCE).find_map(Result::err);
        is_over.store(true, Ordering::Relaxed);
        assert_has(&refusal.unwrap_or_default(), &format!("user_busy: the person {doing}"));
    });
}

fn a_drag(desk: &Desk) {
    let view = "EditorInterface.get_editor_viewport_2d()";
    desk.point_at(&format!(
        "{view}.get_parent().get_screen_position() + {view}.global_canvas_transform * Vector2(100, 100)"
    ));
    desk.input("click 1");
    desk.until("EditorInterface.get_selection().get_selected_nodes().size() == 1");
    desk.input(
        "mousemove_relative 3 3 sleep 0.5 mousedown 1 mousemove_relative 20 0 sleep 0.1 mousemove_relative 20 0",
    );
    desk.until("root.get_node('Mark').position.x > 110");

    let (refused, elsewhere) = (
        desk.begin("edit", adding("Refused")),
        desk.begin("editor", json!({"action": "open", "path": "res://other.tscn"})),
    );
    assert_has(&desk.call("inspect", json!({"action": "tree"})), "Mark");
    assert_has(&reply_to(&refused), "user_busy: the person is dragging in the 2D view");
    assert_has(&reply_to(&elsewhere), "user_busy");

    // An edit that outlasts the drag comes after it in the history.
    let waiting = desk.begin("edit", adding("After"));
    desk.input("mouseup 1");
    if reply_to(&waiting).starts_with("user_busy") {
        desk.call("edit", adding("After"));
    }
    let history = desk.call("inspect", json!({"action": "history"}));
    assert_has(&history, "AI: Add After\nMove CanvasItem \"Mark\"");
    assert_eq!(desk.ask("root.has_node('Refused')"), false);
}

fn walking_the_history(desk: &Desk) {
    assert_refused_during(desk, "ctrl+z ctrl+shift+z", "is undoing or redoing");
}

fn typing(desk: &Desk) {
    let filter = "EditorInterface.get_file_system_dock().find_children('*', 'LineEdit', true, false).filter(func(it): return it.is_visible_in_tree())[-1]";
    desk.point_at(&format!("{filter}.get_screen_position() + Vector2(20, 10)"));
    desk.input("click 1");
    desk.until(&format!("{filter}.has_focus()"));
    assert_refused_during(desk, "a BackSpace", "is typing");
    // The focus alone, which lingers, holds up nothing.
    desk.wait_until("the edit goes through", || desk.try_call("edit", adding("Typed")).is_ok());
    assert_eq!(desk.ask(&format!("{filter}.has_focus()")), true);
}

fn a_dialog_of_the_persons(desk: &Desk) {
    desk.input("mousemove 35 18 click 1");
    desk.until("DisplayServer.window_get_active_popup() != -1");
    assert_refused(desk, "has a menu open");
    desk.input("key Escape");
    desk.until("DisplayServer.window_get_active_popup() == -1");

    desk.xdotool(&["key", "ctrl+shift+o"]);
    desk.until("dialog != base.get_window()");
    assert_refused(desk, "has the dialog \"Select Scene\" open");
    assert_has(&desk.call("inspect", json!({"action": "status"})), "main.tscn");
    assert_eq!(desk.ask("dialog.title"), "Select Scene");
    desk.run(&["dialog.hide()"]);
}

fn a_save(desk: &Desk) {
    desk.write(".godot/slow", "");
    desk.xdotool(&["key", "ctrl+s"]);
    desk.wait_until("the save is under way", || desk.path(".godot/saving").exists());
    assert_refused(desk, "is saving, importing or exporting");
    std::fs::remove_file(desk.path(".godot/slow")).unwrap();
    desk.wait_until("the scene is saved", || desk.read("main.tscn").contains("Typed"));
    assert_eq!(desk.ask("root.has_node('Refused')"), false);
}

fn dialogs_that_a_call_raises(desk: &Desk) {
    let note = "Note: Godot raised a dialog, which was cancelled: Please Confirm... | Delete everything?";
    let assert_cancelled = || {
        desk.until("Engine.get_meta('answer', '') == 'no' and dialog == base.get_window()");
        desk.run(&["Engine.remove_meta('answer')"]);
    };
    assert_has(&desk.edit(json!({"op": "set", "node": "Tool", "props": {"ask": 1}})), note);
    assert_cancelled();
    desk.xdotool(&["sleep", "0"]);
    desk.run(&["await frames(5)"]);
    let reply = desk.edit(json!({"op": "set", "node": "Tool", "props": {"ask": 2}}));
    assert_cancelled();
    assert_has(&(reply + &desk.edit(json!({"op": "set", "node": "Tool", "props": {"ask": 0}}))), note);
    desk.call("editor", json!({"action": "save"}));
}

fn closing_during_a_call(desk: &Desk) {
    // A delay between ops keeps a call running.
    let start_call = || {
        desk.run(&["named.call('Delay per Op Number').value = 2000"]);
        let ops: Vec<_> = (0..5).map(|n| json!({"op": "add", "name": format!("Half{n}"), "type": "Node"})).collect();
        let call = desk.begin("edit", json!({"caption": "Build [b]slowly", "ops": ops}));
        desk.until("root.has_node('Half0')");
        call
    };
    let assert_asked = || {
        desk.until("dialog.name == 'EstragonClosing'");
        assert_has(desk.ask("dialog.dialog_text").as_str().unwrap(), "Build [b]slowly");
        assert_eq!(desk.ask("dialog.gui_get_focus_owner().text"), "No");
    };

    desk.xdotool(&["sleep", "0"]);
    let call = start_call();
    desk.input("key ctrl+q");
    assert_asked();
    let window =
        desk.ask("DisplayServer.window_get_native_handle(DisplayServer.WINDOW_HANDLE, dialog.get_window_id())");
    desk.input(&format!("windowfocus --sync {window} key Return"));
    desk.until("dialog == base.get_window()");
    if !reply_to(&call).starts_with("user_busy") {
        desk.call("editor", json!({"action": "undo"}));
    }

    let window = desk.xdotool(&["getwindowfocus", "-f"]);
    let _call = start_call();
    desk.godot.display().press_close_button(window.parse().unwrap());
    assert_asked();
    assert_eq!(desk.ask("root.has_node('Half0')"), false);
    desk.point_at("dialog.get_ok_button().get_screen_position() + dialog.get_ok_button().size / 2");
    desk.input("click 1");
    wait_until("the editor has closed", || !desk.godot.is_running());
    assert!(!desk.read("main.tscn").contains("Half"));
}
