//! Coming between the person and the editor's ways out, for which Godot has no hook. Like [`super::internals`], it
//! rests on what Godot does not document; where that is gone, the editor closes as it always does.

use godot::classes::node::InternalMode;
use godot::classes::notify::NodeNotification;
use godot::classes::{INode, PopupMenu};
use godot::prelude::*;

use super::{internals, main_window};
use crate::session::{self, state};

/// The untranslated names of the menu items' shortcuts.
const ITEMS: [&str; 3] = ["Quit", "Quit to Project List", "Reload Current Project"];
/// Added to an item's id, it gives one that the editor ignores.
const DIVERTED: i32 = 1 << 20;

#[derive(Clone, Copy)]
pub enum Exit {
    Window,
    MenuItem(i32),
}

impl Exit {
    /// Goes on as the editor would have.
    pub fn take(self) {
        match (self, state(|exits: &mut Exits| exits.menus.first().cloned())) {
            // All its menus have one handler.
            (Self::MenuItem(id), Some(mut menu)) => drop(menu.call_deferred("emit_signal", vslice!["id_pressed", id])),
            _ => {
                let request = i32::from(NodeNotification::WM_CLOSE_REQUEST);
                let _ = internals::editor_node().map(|mut node| node.call_deferred("notification", vslice![request]));
            }
        }
    }
}

#[derive(Default)]
struct Exits {
    handler: Option<fn(Exit)>,
    menus: Vec<Gd<PopupMenu>>,
    sentry: Option<Gd<Sentry>>,
}

impl Drop for Exits {
    fn drop(&mut self) {
        if let Some(sentry) = self.sentry.take().filter(|it| it.is_instance_valid() && it.get_parent().is_none()) {
            sentry.free();
        }
    }
}

/// A window hands its close request to its children by index. This one stands just before the editor's node, and
/// by leaving makes the window skip that.
#[derive(GodotClass)]
#[class(tool, init, internal, base = Node, rename = EstragonSentry)]
struct Sentry {
    base: Base<Node>,
}

#[godot_api]
impl INode for Sentry {
    fn on_notification(&mut self, what: NodeNotification) {
        if what != NodeNotification::WM_CLOSE_REQUEST || !session::is_running() {
            return;
        }
        let (mut window, this) = (main_window(), self.to_gd());
        let _reentrant = self.base_mut();
        let next = this.get_index_ex().include_internal(true).done() + 1;
        if window.get_child_ex(next).include_internal(true).done() == internals::editor_node().ok() {
            window.remove_child(&this);
            window.call_deferred("add_child", vslice![this, false, InternalMode::FRONT]);
            report(Exit::Window);
        }
    }
}

fn report(exit: Exit) {
    state(|exits: &mut Exits| exits.handler).into_iter().for_each(|handler| handler(exit));
}

/// From now on `handler` gets each request to close. Godot may rebuild its menus, so call it whenever that matters.
pub fn intercept(handler: fn(Exit)) {
    if state(|exits: &mut Exits| exits.handler.replace(handler).is_none()) {
        let (sentry, menus) = (Sentry::new_alloc(), internals::main_menus());
        main_window().add_child_ex(&sentry).internal(InternalMode::FRONT).done();
        for menu in &menus {
            session::subscribe(menu.clone(), "id_pressed", |arguments| {
                let id = arguments.first().and_then(|id| id.try_to::<i32>().ok()).filter(|id| *id >= DIVERTED);
                id.into_iter().for_each(|id| report(Exit::MenuItem(id - DIVERTED)));
            });
        }
        state(|exits: &mut Exits| (exits.sentry, exits.menus) = (Some(sentry), menus));
    }
    for mut menu in state(|exits: &mut Exits| exits.menus.clone()) {
        for index in 0..menu.get_item_count() {
            let name = menu.get_item_shortcut(index).map(|shortcut| shortcut.get_name().to_string());
            let id = menu.get_item_id(index);
            if id < DIVERTED && name.is_some_and(|name| ITEMS.contains(&name.as_str())) {
                menu.set_item_id(index, id + DIVERTED);
            }
        }
    }
}
