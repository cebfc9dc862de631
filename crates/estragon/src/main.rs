//! The `estragon` program: the command line and the MCP server.

mod acp;
mod addon;
mod allow;
mod call;
mod chat;
mod connect;
mod doctor;
mod flags;
mod init;
mod mcp;
mod uninstall;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Lets an AI work in the Godot 4 editor.
#[derive(Parser)]
#[command(name = "estragon", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install or update the addon in a project, and allow AI clients to work in it on this device
    Init(init::Init),
    /// Add Estragon to an MCP client's config
    Connect(connect::Connect),
    /// Give or take back a standing consent to code that runs outside the game
    Allow(allow::Allow),
    /// Serve MCP on standard input and output, or over HTTP
    Mcp(mcp::Mcp),
    /// Make one call, and print its reply
    Call(call::Call),
    /// Talk to the built-in assistant
    Chat(chat::Chat),
    /// Serve the built-in assistant as an Agent Client Protocol agent, on standard input and output
    Acp(acp::Acp),
    /// Check the set-up, and say how to mend it
    Doctor(doctor::Doctor),
    /// Remove Estragon from a project, and with the last one from this device
    Uninstall(uninstall::Uninstall),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Init(init) => init.run(),
        Command::Allow(allow) => allow.run(),
        Command::Connect(connect) => connect.run(),
        Command::Doctor(doctor) => doctor.run(),
        Command::Uninstall(uninstall) => uninstall.run(),
        Command::Mcp(mcp) => mcp.run(),
        Command::Chat(chat) => chat.run(),
        Command::Acp(acp) => acp.run(),
        Command::Call(call) => match call.run() {
            Ok(code) => return code,
            Err(error) => Err(error),
        },
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
