//! The program and the real Godot editor, driven as a client and a person would drive them.
//!
//! `cargo xtask test` installs what these tests need and runs them.

mod harness;

mod class_reference;
mod command_line;
mod connections;
mod file_tool;
mod fixture;
mod life_cycle;
mod main_job;
mod protocol;
