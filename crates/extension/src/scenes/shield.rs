//! Keeping the person's other unsaved work out of a save.
//!
//! Only Godot's own save marks a scene's tab as saved, and it also writes every changed resource, script and
//! shader. While it runs, the script tabs are hidden from it and a saver in front swallows all other files.

use catalog::Result;
use godot::classes::{IResourceFormatSaver, Resource, ResourceSaver};
use godot::global::Error as Status;
use godot::prelude::*;

use crate::engine::{buffers, internals};
use crate::journal::{history, unsaved};
use crate::session::state;

#[derive(GodotClass)]
#[class(tool, no_init, internal, base = ResourceFormatSaver)]
struct EstragonShield {
    allowed: GString,
    swallowed: Vec<Gd<Resource>>,
    main_thread: std::thread::ThreadId,
}

#[godot_api]
impl IResourceFormatSaver for EstragonShield {
    fn recognize(&self, _resource: Option<Gd<Resource>>) -> bool {
        std::thread::current().id() == self.main_thread
    }

    fn recognize_path(&self, _resource: Option<Gd<Resource>>, path: GString) -> bool {
        path != self.allowed && path.begins_with("res://") && !path.begins_with("res://.godot/")
    }

    fn save(&mut self, resource: Option<Gd<Resource>>, _path: GString, _flags: u32) -> Status {
        self.swallowed.extend(resource);
        Status::OK
    }
}

#[derive(Default)]
struct HeldBack {
    /// Godot now takes these for saved, so the plugin has to ask about them when the editor closes.
    resources: Vec<Gd<Resource>>,
    is_shielding: bool,
}

/// Runs `save`, which may write the scene at `path` and nothing else.
pub fn only(path: &str, save: impl FnOnce()) -> Result<()> {
    let typed_in: Vec<_> = buffers::all()?.into_iter().filter(buffers::Buffer::is_unsaved).collect();
    let is_built_in = |script: &str| script.strip_prefix(path).is_some_and(|rest| rest.starts_with("::"));
    let others = buffers::script_tabs().into_iter().filter(|(script, ..)| !is_built_in(script)).map(|(_, tab, _)| tab);
    let shield = Gd::from_object(EstragonShield {
        allowed: path.into(),
        swallowed: Vec::new(),
        main_thread: std::thread::current().id(),
    });

    state(|held: &mut HeldBack| held.is_shielding = true);
    ResourceSaver::singleton().add_resource_format_saver_ex(&shield).at_front(true).done();
    internals::without_script_tabs(others.collect(), save);
    ResourceSaver::singleton().remove_resource_format_saver(&shield);

    for mut buffer in typed_in.into_iter().filter(|buffer| !buffer.is_unsaved() && !is_built_in(&buffer.path)) {
        buffer.mark_unsaved();
    }
    // Text has its own editors to watch over it, and without a step of the person's nothing here is theirs.
    let is_text = |it: &Gd<Resource>| it.is_class("Script") || it.get_path().to_string().contains(".gdshader");
    let mut theirs = shield.bind().swallowed.clone();
    theirs.retain(|resource| !is_text(resource) && history::has_person_acted());
    theirs.iter().for_each(unsaved::flag);
    state(|held: &mut HeldBack| *held = HeldBack { resources: theirs, is_shielding: false });
    Ok(())
}

pub fn held_back_paths() -> Vec<String> {
    state(|held: &mut HeldBack| held.resources.iter().map(|resource| resource.get_path().into()).collect())
}

/// The question to ask when the editor closes; empty if there is none.
pub fn unsaved_status() -> String {
    let paths: Vec<_> = held_back_paths().into_iter().chain(unsaved::paths()).collect();
    if paths.is_empty() {
        String::new()
    } else {
        format!("Save changes to these resources before closing?\n{}", paths.join("\n"))
    }
}

/// The person saves, or says yes to [`unsaved_status`].
pub fn save_held_back() {
    if !crate::session::is_running() || state(|held: &mut HeldBack| held.is_shielding) {
        return;
    }
    crate::files::outside::note_godots_saves();
    let held = state(|held: &mut HeldBack| std::mem::take(&mut held.resources));
    for resource in held.iter().chain(&unsaved::resources()) {
        super::save::write_resource(resource);
    }
    crate::files::outside::note_godots_saves();
}
