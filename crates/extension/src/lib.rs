//! The library that the Godot editor loads.
//!
//! A call travels from [`serve`] (socket, gate, frame hook) through [`dispatch`] to a handler. Handlers that
//! change anything do so through a [`journal::Journal`], and so never write undo code. All that is not in
//! Godot's documented API sits in [`engine::internals`].

mod build;
mod capture;
mod consent;
mod diagnose;
mod dispatch;
#[allow(dead_code, reason = "its tabs are to come")]
mod dock;
mod engine;
mod files;
mod inspect;
mod jobs;
mod journal;
mod ops;
#[allow(dead_code, reason = "its users are to come")]
mod person;
mod plugin;
mod scenes;
mod serve;
mod session;
mod values;

use godot::prelude::*;

struct Estragon;

#[gdextension(entry_symbol = estragon_library_init)]
unsafe impl ExtensionLibrary for Estragon {
    fn on_main_loop_frame() {
        serve::frame();
    }
}
