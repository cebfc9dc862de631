//! `estragon acp`, and the flags that it shares with `estragon chat`.

use std::io::{self, BufRead, Read, Write};

use agent::{Agent, Change, Mode};
use catalog::{Error, Result, bail, limits};
use serde_json::{Value, json};

use crate::flags::{self, Flags};

#[derive(clap::Args)]
pub struct Acp {
    /// ask explains and can only read; agent edits, checks and playtests [default: agent]
    #[arg(long, value_parser = ["ask", "agent"])]
    mode: Option<String>,
    /// The model server's URL, or openai, anthropic, gemini, openrouter, ollama, lmstudio or llamacpp. It is
    /// remembered for the project, as are the next five
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// The endpoint's format [default: a known provider's own, else openai]
    #[arg(long, value_parser = ["openai", "anthropic", "gemini"])]
    api: Option<String>,
    /// The model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// How much the model thinks
    #[arg(long, value_parser = ["default", "off", "low", "medium", "high"])]
    thinking: Option<String>,
    /// The size of the model's context [default: 128000 over https, else 32000]
    #[arg(long, value_name = "TOKENS")]
    context_tokens: Option<usize>,
    /// How often the model is asked in one turn [default: 50]
    #[arg(long, value_name = "STEPS")]
    max_steps: Option<usize>,
    #[command(flatten)]
    flags: Flags,
}

impl Acp {
    pub fn run(self) -> Result<()> {
        const LONGEST_LINE: u64 = 4 * limits::REQUEST_BYTES as u64;
        // The agent's own thread must hear a Stop even while the client is slow to read.
        let (output, messages) = std::sync::mpsc::channel::<Value>();
        let writer = std::thread::spawn(move || {
            messages
                .iter()
                .take_while(|message| !message.is_null())
                .try_for_each(|message| io::stdout().write_all(format!("{message}\n").as_bytes()))
        });
        let end = output.clone();
        let agent = self.start(move |message| drop(output.send(message)))?;
        let (mut input, mut line) = (io::stdin().lock(), Vec::new());
        loop {
            line.clear();
            match input
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)
                .map_err(|cause| Error::io("standard input", &cause))?
            {
                0 => break,
                length if length as u64 == LONGEST_LINE => {
                    bail!(TooLarge, "a message holds at most {} MB", LONGEST_LINE >> 20)
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => agent.send(serde_json::from_slice(&line).unwrap_or_default()),
            }
        }
        drop(agent);
        let _ = (end.send(Value::Null), writer.join());
        Ok(())
    }

    pub fn start(&self, output: impl Fn(Value) + Send + Sync + 'static) -> Result<Agent> {
        let toolbox = self.flags.toolbox()?;
        if self.flags.launch_at_start {
            let toolbox = std::sync::Arc::clone(&toolbox);
            std::thread::spawn(move || flags::launch(&toolbox).map_err(|error| eprintln!("{error}")));
        }
        let change = Change {
            endpoint: self.endpoint.clone(),
            api: serde_json::from_value(json!(self.api)).unwrap_or_default(),
            model: self.model.clone(),
            thinking: serde_json::from_value(json!(self.thinking)).unwrap_or_default(),
            context_tokens: self.context_tokens,
            max_steps: self.max_steps,
        };
        let mode = self.mode.as_deref().map(|mode| if mode == "ask" { Mode::Ask } else { Mode::Agent });
        Agent::start(agent::Options { toolbox, tools: self.flags.tools(), mode, change }, output)
    }
}
