//! Which agent the dock hosts, and how it is started.

use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Each known agent's name, its command, and the npm package that has that command.
pub const AGENTS: [(&str, &str, &str); 3] = [
    ("Claude Code", "claude-agent-acp", "@zed-industries/claude-agent-acp"),
    ("Codex", "codex-acp", "@zed-industries/codex-acp"),
    ("Gemini CLI", "gemini --acp", "@google/gemini-cli"),
];

/// It is kept on the device, so that no file of a project can name a program to start.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Remembered {
    /// Another agent's command line; nothing for the built-in assistant.
    pub command: Option<String>,
    /// The conversation to go on with.
    pub conversation: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Host {
    /// The `estragon` program.
    pub program: PathBuf,
    pub project: PathBuf,
    pub home: PathBuf,
    pub command: Option<String>,
}

impl Host {
    pub fn agent_name(&self) -> &str {
        let Some(command) = &self.command else { return "The assistant" };
        AGENTS.iter().find(|(_, known, _)| known == command).map_or("The agent", |(name, ..)| name)
    }

    fn environment(&self) -> [(&'static str, String); 2] {
        [("ESTRAGON_HOME", self.home.to_string_lossy().into()), (link::CHAT_VARIABLE, std::process::id().to_string())]
    }

    fn arguments(&self, command: &str) -> [String; 4] {
        [command, "--no-launch", "--project", &self.project.to_string_lossy()].map(String::from)
    }

    /// No shell runs it.
    pub(crate) fn command(&self) -> Result<Command, String> {
        let (program, arguments) = match &self.command {
            None => (self.program.clone(), self.arguments("acp").into()),
            Some(line) => {
                let mut words = shlex::split(&if cfg!(windows) { line.replace('\\', "/") } else { line.clone() })
                    .filter(|words| !words.is_empty())
                    .ok_or("The agent's command is empty, or has an open quote.")?;
                let name = words.remove(0);
                let package = AGENTS.iter().find(|(_, known, _)| known == line);
                let install = package.map(|(.., package)| format!("Install it with `npm install -g {package}`. "));
                let missing = format!(
                    "{name} was not found. {}If it is installed, give its full path.",
                    install.unwrap_or_default()
                );
                (which::which(&name).map_err(|_| missing)?, words)
            }
        };
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.project).envs(self.environment());
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, link::CREATE_NO_WINDOW);
        Ok(command)
    }

    /// The parameters of `session/new`. The built-in assistant has the tools already.
    pub(crate) fn session(&self) -> Value {
        let env = self.environment().map(|(name, value)| json!({"name": name, "value": value}));
        let server = json!({"name": "estragon", "command": self.program.to_string_lossy(), "args": self.arguments("mcp"), "env": env});
        json!({"cwd": self.project.to_string_lossy(), "mcpServers": Vec::from_iter(self.command.is_some().then_some(server))})
    }
}
