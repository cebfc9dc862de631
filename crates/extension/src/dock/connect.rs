//! The Settings tab's part for connecting clients: the HTTP server, and what to paste into a client.

use std::thread::{self, JoinHandle};

use catalog::{Error, Result};
use godot::classes::{Button, DisplayServer, Label, VBoxContainer};
use godot::prelude::*;
use link::{Endpoint, HttpServer};
use serde_json::json;

use super::widgets::{self, add, button, paragraph, themed};
use crate::engine;
use crate::session::{self, session, state};

#[derive(Default)]
enum Server {
    #[default]
    Stopped,
    /// On a thread, since a program's first start can take seconds.
    Starting(JoinHandle<std::io::Result<HttpServer>>),
    Running(HttpServer),
    Failed(String),
}

#[derive(Default)]
struct Controls(Option<(Gd<Button>, Gd<Label>)>);

pub fn add_to(rows: &Gd<VBoxContainer>) {
    let tip = "For clients that connect to a URL. It serves this computer only, and ends with the editor.";
    let switch = add(rows, button("", tip, switch));
    let mut status = add(rows, paragraph(""));
    status.set_name("ServerStatus");
    state(|controls: &mut Controls| controls.0 = Some((switch, status.clone())));
    themed(&status, |_| paint());

    let tip = "Copy the JSON for an MCP client's configuration file: for the HTTP server while it runs,\nand \
               otherwise for a client that starts the estragon program itself.";
    let config = button("Copy Client Config", tip, || copy("The client config", client_config()));
    let tip = "Copy the HTTP server's URL and token. Whoever has them can use this project as the AI does.";
    let connection = button("Copy Connection", tip, || copy("The connection", endpoint().map(|it| it.connection())));
    for button in [config, connection] {
        themed(&add(rows, button), |button| button.set_button_icon(&widgets::icon("ActionCopy")));
    }
}

fn set(server: Server) {
    state(|current: &mut Server| *current = server);
    paint();
}

fn switch() {
    if state(|server: &mut Server| matches!(server, Server::Running(_))) {
        return set(Server::Stopped);
    }
    let (home, root, port) =
        (session().home.clone(), session().project.root().to_owned(), session::settings().http_port);
    set(match super::program() {
        Ok(program) => Server::Starting(thread::spawn(move || HttpServer::start(&program, &home, &root, port))),
        Err(error) => Server::Failed(error.message),
    });
}

pub fn stop() {
    set(Server::Stopped);
}

pub fn update() {
    let next = state(|server: &mut Server| {
        let has_moved_on = match server {
            Server::Starting(start) => start.is_finished(),
            Server::Running(running) => !running.is_running(),
            Server::Stopped | Server::Failed(_) => false,
        };
        has_moved_on.then(|| std::mem::take(server))
    });
    match next {
        Some(Server::Starting(start)) => set(match start.join().expect("it does not panic") {
            Ok(running) => Server::Running(running),
            Err(cause) => Server::Failed(reworded(&cause.to_string())),
        }),
        Some(_) => set(Server::Failed("The server has ended unexpectedly.".into())),
        None => {}
    }
}

/// The program's error speaks of a code and a flag.
fn reworded(error: &str) -> String {
    let cause = error.strip_prefix("exists: ").unwrap_or(error).trim_end_matches(" (--port)");
    format!("Not started: {cause}.")
}

fn paint() {
    let Some((mut switch, mut status)) = state(|controls: &mut Controls| controls.0.clone()) else { return };
    let (action, icon, text, color) = state(|server: &mut Server| match server {
        Server::Stopped => ("Start HTTP Server", "MainPlay", String::new(), None),
        Server::Starting(_) => ("Starting…", "Progress1", String::new(), None),
        Server::Running(running) => ("Stop HTTP Server", "Stop", running.endpoint.url.clone(), Some("success_color")),
        Server::Failed(why) => ("Start HTTP Server", "MainPlay", why.clone(), Some("error_color")),
    });
    switch.set_text(action);
    switch.set_button_icon(&widgets::icon(icon));
    switch.set_disabled(icon == "Progress1");
    status.set_text(&text);
    status.set_visible(color.is_some());
    color.into_iter().for_each(|color| status.add_theme_color_override("font_color", widgets::color(color)));
}

fn running() -> Option<Endpoint> {
    state(
        |server: &mut Server| if let Server::Running(running) = server { Some(running.endpoint.clone()) } else { None },
    )
}

fn endpoint() -> Result<Endpoint> {
    let planned = || Endpoint::new(&session().home, session::settings().http_port);
    running().map_or_else(planned, Ok).map_err(|cause| Error::io("the HTTP token", &cause))
}

fn client_config() -> Result<String> {
    if let Some(endpoint) = running() {
        return Ok(endpoint.client_config());
    }
    let (program, session) = (super::program()?, session());
    let arguments = ["mcp", "--project", &session.project.root().to_string_lossy()];
    Ok(format!("{:#}", json!({"mcpServers": {"estragon": {"command": program.to_string_lossy(), "args": arguments}}})))
}

fn copy(what: &str, text: Result<String>) {
    match text {
        Ok(text) => {
            DisplayServer::singleton().clipboard_set(&text);
            engine::toast(&format!("{what} is on the clipboard."));
        }
        Err(error) => engine::toast(&error.message),
    }
}
