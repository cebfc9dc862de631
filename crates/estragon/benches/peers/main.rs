//! Estragon beside another Godot MCP server, on the same engine and machine in one run: `cargo xtask bench`.
//!
//! A suite is a function that adds rows to the [`Report`]. A feature brings its own module and a line in
//! [`SUITES`].

#[path = "../../tests/editor/harness/mod.rs"]
mod harness;

mod assistant;
mod calls;
mod cells;
mod chat;
mod connecting;
mod diagnostics;
mod flood;
mod footprint;
mod keys;
mod nodes;
mod playing;
mod report;
mod subject;

use report::Report;

type Suite = fn(&mut Report);

const SUITES: &[(&str, Suite)] = &[
    ("calls", calls::measure),
    ("nodes", nodes::measure),
    ("diagnostics", diagnostics::measure),
    ("cells", cells::measure),
    ("keys", keys::measure),
    ("playing", playing::measure),
    ("connecting", connecting::measure),
    ("assistant", assistant::measure),
    ("server", footprint::server),
    ("idle", footprint::idle),
    ("flood", flood::measure),
    ("chat", chat::measure),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names: Vec<_> = SUITES.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("There is no suite \"{unknown}\" among {}.", names.join(", "));
        std::process::exit(2);
    }
    let mut report = Report::default();
    for (name, suite) in
        SUITES.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        eprintln!("Measuring {name}");
        suite(&mut report);
    }
    println!("{report}");
}
