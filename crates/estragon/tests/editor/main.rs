//! The program and the real Godot editor, driven as a client and a person would drive them.
//!
//! `cargo xtask test` installs what these tests need and runs them.

mod harness;

mod assistant;
mod backups;
mod builds;
mod capture;
mod chat;
mod class_reference;
mod command_line;
mod connecting;
mod connections;
mod consent;
mod diagnostics;
mod file_ops;
mod file_tool;
mod fixture;
mod game;
mod generating;
mod graphs;
mod http;
mod importing;
mod inspecting;
mod level;
mod life_cycle;
mod looks;
mod main_job;
mod memory;
mod methods;
mod nodes;
mod outside;
mod person;
mod platformer;
mod protocol;
mod random_batches;
mod saving;
mod several_editors;
mod sprites;
mod tiles;
mod timed_pictures;
mod timelines;
mod undo;
mod values;
