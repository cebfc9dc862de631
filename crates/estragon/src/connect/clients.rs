//! The clients that `estragon connect` knows: where each keeps its servers, and how it spells one.

use std::env;
use std::path::PathBuf;

use catalog::{Result, bail, error};
use link::Endpoint;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    #[value(alias = "gemini-cli")]
    Gemini,
    #[value(aliases = ["vs-code", "code"])]
    Vscode,
    Windsurf,
    Zed,
}

/// The keys that say how a server is reached. Any other key of an entry is the person's.
pub const TRANSPORT_KEYS: [&str; 10] =
    ["type", "command", "args", "env", "env_vars", "url", "httpUrl", "serverUrl", "headers", "http_headers"];

impl Client {
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as clap::ValueEnum>::value_variants().iter().copied()
    }

    /// As the command line spells it.
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).expect("none is hidden").get_name().into()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Gemini => "Gemini CLI",
            Self::Vscode => "VS Code",
            Self::Windsurf => "Windsurf",
            Self::Zed => "Zed",
        }
    }

    /// The user's own config, never a project's: this device's paths and token must not reach version control.
    pub fn file(self) -> Result<PathBuf> {
        let home = env::home_dir().ok_or_else(|| error!(NotFound, "this user has no home folder; use --print"))?;
        let named = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let settings = match env::consts::OS {
            "windows" => named("APPDATA").unwrap_or_else(|| home.join("AppData/Roaming")),
            "macos" => home.join("Library/Application Support"),
            _ => named("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config")),
        };
        Ok(match self {
            Self::ClaudeCode => named("CLAUDE_CONFIG_DIR").unwrap_or(home).join(".claude.json"),
            Self::ClaudeDesktop => settings.join("Claude/claude_desktop_config.json"),
            Self::Codex => named("CODEX_HOME").unwrap_or_else(|| home.join(".codex")).join("config.toml"),
            Self::Cursor => home.join(".cursor/mcp.json"),
            Self::Gemini => named("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini/settings.json"),
            Self::Vscode => settings.join("Code/User/mcp.json"),
            Self::Windsurf => home.join(".codeium/windsurf/mcp_config.json"),
            Self::Zed if cfg!(target_os = "macos") => home.join(".config/zed/settings.json"),
            Self::Zed => settings.join("zed/settings.json"),
        })
    }

    /// The key in that file under which the servers stand.
    pub fn section(self) -> &'static str {
        match self {
            Self::Codex => "mcp_servers",
            Self::Vscode => "servers",
            Self::Zed => "context_servers",
            _ => "mcpServers",
        }
    }

    /// An entry that has the client start `program mcp FLAGS`.
    pub fn stdio_entry(self, program: &str, flags: &[String], variables: Value) -> Value {
        let own = ["mcp"].into_iter().chain((self == Self::Gemini).then_some("--objects-as-text"));
        let arguments: Vec<_> = own.chain(flags.iter().map(String::as_str)).collect();
        let mut entry = json!({"command": program, "args": arguments, "env": variables});
        match self {
            Self::ClaudeCode | Self::Vscode => entry["type"] = "stdio".into(),
            // Codex passes on only a few variables, and without these an editor would start headless.
            Self::Codex if cfg!(target_os = "linux") => {
                entry["env_vars"] = json!(["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"]);
            }
            _ => {}
        }
        entry
    }

    pub fn http_entry(self, endpoint: &Endpoint) -> Result<Value> {
        let (url, headers) = match self {
            Self::ClaudeDesktop => bail!(BadRequest, "Claude Desktop's config takes no HTTP server; leave out --http"),
            Self::ClaudeCode | Self::Vscode => return Ok(endpoint.entry()),
            Self::Codex => ("url", "http_headers"),
            Self::Cursor | Self::Zed => ("url", "headers"),
            Self::Gemini => ("httpUrl", "headers"),
            Self::Windsurf => ("serverUrl", "headers"),
        };
        Ok(json!({url: endpoint.url, headers: {"Authorization": endpoint.authorization()}}))
    }
}

/// The project that an entry binds its server to.
pub fn project_of(entry: &Value) -> Option<&str> {
    entry["args"].as_array()?.iter().skip_while(|argument| *argument != "--project").nth(1)?.as_str()
}
