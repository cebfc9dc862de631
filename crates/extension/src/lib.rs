//! The library that the Godot editor loads.
//!
//! A call travels from [`serve`] (socket, gate, frame hook) through [`dispatch`] to a handler. Handlers that
//! change anything do so through a [`journal::Journal`], and so never write undo code. All that is not in
//! Godot's documented API sits in [`engine::internals`].

mod activity;
mod animation;
mod build;
mod capture;
mod consent;
mod diagnose;
mod dispatch;
mod dock;
mod engine;
mod files;
mod game;
mod generators;
mod graphs;
mod inspect;
mod jobs;
mod journal;
mod looks;
mod ops;
mod person;
mod plugin;
mod scenes;
mod serve;
mod session;
mod sprites;
mod tiles;
mod turns;
mod values;

use godot::prelude::*;

struct Estragon;

#[gdextension(entry_symbol = estragon_library_init)]
unsafe impl ExtensionLibrary for Estragon {
    fn on_stage_init(stage: InitStage) {
        if matches!(stage, InitStage::Scene | InitStage::MainLoop) && !engine::is_editor() {
            game::inside::begin(stage);
        }
    }

    fn on_stage_deinit(stage: InitStage) {
        // A game that fails to start never reaches its main loop.
        if matches!(stage, InitStage::Scene | InitStage::MainLoop) && !engine::is_editor() {
            game::inside::end();
        }
    }

    fn on_main_loop_frame() {
        if engine::is_editor() { serve::frame() } else { game::inside::frame() }
    }
}
