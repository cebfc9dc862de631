//! The project's own commands. Each installs what it needs.

mod assistant;
mod clients;
mod demo;
mod install;
mod setup;
mod sweep;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Parser;

const REFERENCE: &str = "docs/tools.md";

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run the tests, most of them in the real editor
    Test {
        /// Parts of the names of the tests to run, and flags such as --nocapture
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Build a little level through MCP, in a new project
    Demo,
    /// Measure a release build beside another Godot MCP server (Linux)
    Bench {
        /// The suites to run [default: all]
        suites: Vec<String>,
    },
    /// Open, read, edit and undo every scene of the projects under a folder, on copies
    Sweep { dir: PathBuf },
    /// Run the MCP conformance suite, Claude Code and Gemini CLI against the program and in the dock (needs Node 22)
    Clients,
    /// Run the assistant with the official ACP client, a real MCP server, and Ollama with SmolLM2 (needs micromamba)
    Assistant {
        /// Leave out Ollama and its model, a download of 750 MB
        #[arg(long)]
        without_model: bool,
    },
    /// Write docs/tools.md from the catalog
    Docs,
    /// Check that `cargo install` of the latest commit gives a program that works without the checkout
    InstallTest,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { arguments } => run(tests()?.arg("--").args(arguments)),
        Task::Demo => demo::show(),
        Task::Bench { suites } => {
            let mut bench = in_editor("bench")?;
            bench.env("ESTRAGON_BENCH_PEER", setup::packages::npm(setup::packages::PEER)?);
            run(bench.args(["--package", "estragon", "--bench", "peers", "--"]).args(suites))
        }
        Task::Sweep { dir } => sweep::sweep(&dir),
        Task::Clients => clients::check(),
        Task::Assistant { without_model } => assistant::check(without_model),
        Task::Docs => {
            std::fs::create_dir_all(workspace().join("docs"))?;
            Ok(std::fs::write(workspace().join(REFERENCE), catalog::manual::reference())?)
        }
        Task::InstallTest => install::check(),
    }
}

/// `cargo test`, with all that the tests need.
fn tests() -> Result<Command> {
    let mut tests = in_editor("test")?;
    tests.env("ESTRAGON_TEST_PYTHON", setup::packages::python(setup::packages::PYTHON_CLIENT)?);
    tests.env("ESTRAGON_TEST_TYPESCRIPT", setup::packages::npm(setup::packages::TYPESCRIPT_CLIENT)?);
    tests.arg("--no-fail-fast");
    Ok(tests)
}

/// A Cargo command whose programs start editors, some of them on displays of their own.
fn in_editor(subcommand: &str) -> Result<Command> {
    if cfg!(target_os = "linux") {
        setup::require(&[("Xvfb", "xvfb"), ("xdotool", "xdotool")])?;
    }
    let mut command = cargo(subcommand);
    command.env("GODOT", setup::godot::find()?);
    Ok(command)
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in the workspace's crates folder")
}

/// The folder of the debug build, which this program is in.
fn built() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(""))
}

fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(workspace()).args([subcommand, "--locked"]);
    // `cargo run` describes this package in the environment. Build scripts watch those variables, and would
    // run again at each change between `cargo xtask` and plain `cargo`.
    let describes_xtask = |name: &str| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(describes_xtask)) {
        cargo.env_remove(name);
    }
    cargo
}

fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(Stdio::inherit())).map(drop)
}

fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("{name} does not run"))?;
    ensure!(output.status.success(), "{name} failed ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

#[test]
fn the_tool_reference_is_current() {
    let written = std::fs::read_to_string(workspace().join(REFERENCE)).unwrap_or_default();
    assert!(written.replace("\r\n", "\n") == catalog::manual::reference(), "run `cargo xtask docs`");
}
