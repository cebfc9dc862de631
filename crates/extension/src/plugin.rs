//! The editor plugin, which Godot adds by itself: it starts and stops everything else.

use godot::classes::{EditorPlugin, IEditorPlugin, Os};
use godot::prelude::*;

use crate::{dock, engine, files, game, journal, person, scenes, serve, session};

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct EstragonPlugin {
    base: Base<EditorPlugin>,
}

#[godot_api]
impl IEditorPlugin for EstragonPlugin {
    fn enter_tree(&mut self) {
        crate::build::export_plugin::start(&mut self.base_mut());
        if is_one_off_command() {
            return;
        }
        match start() {
            Ok(()) => {
                dock::start(&mut self.base_mut());
                game::start(&mut self.base_mut());
            }
            Err(error) => godot_error!("Estragon could not start: {}", error.message),
        }
    }

    fn exit_tree(&mut self) {
        dock::stop(&mut self.base_mut());
        crate::build::export_plugin::stop(&mut self.base_mut());
        game::debugger::stop(&mut self.base_mut());
        session::end();
    }

    fn get_unsaved_status(&self, for_scene: GString) -> GString {
        if for_scene.is_empty() { scenes::shield::unsaved_status().as_str().into() } else { GString::new() }
    }

    /// Godot calls it before it saves a scene, which must not store a pose.
    fn apply_changes(&mut self) {
        crate::capture::interrupt();
        crate::animation::playhead::let_go();
    }

    fn save_external_data(&mut self) {
        scenes::shield::save_held_back();
    }
}

fn start() -> catalog::Result<()> {
    session::begin()?;
    engine::log::start();
    engine::language_server::start();
    crate::diagnose::news::start();
    journal::history::start();
    files::outside::start();
    scenes::disk::start()?;
    person::start();
    serve::start()
}

/// Whether this editor only imports, exports or converts, and then exits.
fn is_one_off_command() -> bool {
    const FLAGS: [&str; 7] =
        ["--import", "--export-", "--doctool", "--dump-", "--convert-3to4", "--build-solutions", "--install-android"];
    // Godot leaves the flags that it has consumed out of its own list, and the system's has those after `--` too.
    let own = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let listed = Os::singleton().get_cmdline_args().to_vec().into_iter().map(String::from);
    own.take_while(|argument| argument != "--" && argument != "++")
        .chain(listed)
        .any(|argument| FLAGS.iter().any(|flag| argument.starts_with(flag)))
}
