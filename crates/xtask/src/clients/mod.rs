//! `cargo xtask clients`: the official conformance suite, Claude Code and Gemini CLI against the built program.
//!
//! They run with an empty environment and a throwaway home, and reach only loopback. No model is asked.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use link::{Home, HttpServer};
use serde_json::{Value, json};

use crate::setup::packages::npm;
use crate::{built, cargo, output, run};

const SUITE: &str = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
const CLAUDE_CODE: &str = "@anthropic-ai/claude-code@2.1.358";
const GEMINI_CLI: &str = "@google/gemini-cli@0.72.0";

/// The others need the suite's own fixture tools and prompts, or capabilities that Estragon does not declare.
const IN_BOTH_ERAS: [&str; 4] =
    ["tools-list", "prompts-list", "dns-rebinding-protection", "server-sse-multiple-streams"];
const ERAS: [(&str, [&str; 3]); 2] = [
    ("2025-11-25", ["server-initialize", "server-session-lifecycle", "ping"]),
    ("2026-07-28", ["server-stateless", "caching", "http-header-validation"]),
];

/// The scenario `caching` asks for these even of a server that declares no resources.
const ABOUT_RESOURCES: [&str; 2] =
    ["sep-2549-resources-list-caching-hints", "sep-2549-resources-templates-list-caching-hints"];

/// A project that is set up, and a user of its own.
pub struct Scratch {
    dir: PathBuf,
    pub program: PathBuf,
    pub node: PathBuf,
}

pub fn check() -> Result<()> {
    let suite = npm(SUITE)?.join("node_modules/@modelcontextprotocol/conformance/dist/index.js");
    let node = which::which("node")?;
    let major = output(Command::new(&node).args(["-p", "parseInt(process.versions.node).toString()"]))?;
    ensure!(major.parse::<u32>()? >= 22, "these clients need Node 22 or later first on PATH, and this is {major}");
    let dir = tempfile::tempdir()?;
    let scratch = Scratch::new(dir.path())?;

    let server =
        HttpServer::start(&scratch.program, &Home::at(scratch.dir.join("state"))?, &scratch.dir.join("game"), 0)?;
    let mut stand_ins = scratch.command(&scratch.node);
    stand_ins.args(["-e", include_str!("stand-ins.cjs")]).env("REQUESTS_FILE", scratch.dir.join("requests"));
    stand_ins.env("MCP_URL", &server.endpoint.url).env("MCP_AUTHORIZATION", server.endpoint.authorization());
    let mut stand_ins = stand_ins.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let ports = BufReader::new(stand_ins.stdout.take().context("no pipe")?).lines().next().context("no ports")??;
    let (relay, model) = ports.split_once(' ').context("no ports")?;

    let mut faults = 0;
    for (revision, own) in ERAS {
        for scenario in own.iter().chain(&IN_BOTH_ERAS) {
            faults += scratch.conform(&suite, &format!("http://127.0.0.1:{relay}/mcp"), revision, scenario)?;
        }
    }
    let (model, port) = (format!("http://127.0.0.1:{model}"), server.endpoint.url.split([':', '/']).nth(4));
    for (transport, flags) in [("stdio", vec![]), ("HTTP", vec!["--http", "--port", port.context("no port")?])] {
        for (package, name, client) in [
            (CLAUDE_CODE, "claude-code", scratch.claude_code(&model)?),
            (GEMINI_CLI, "gemini", scratch.gemini(&model)?),
        ] {
            output(scratch.command(&scratch.program).args(["connect", name]).args(&flags))?;
            let tools = scratch.tools_sent_by(client)?;
            println!("{package} over {transport} offers its model: {}", tools.join(", "));
            faults += usize::from(tools.len() != catalog::TOOLS.len());
        }
    }
    stand_ins.wait()?;
    ensure!(faults == 0, "{faults} failed");

    let mut hosted = crate::in_editor("test")?;
    hosted.env("ESTRAGON_TEST_GEMINI", npm(GEMINI_CLI)?.join("node_modules/@google/gemini-cli/bundle/gemini.js"));
    run(hosted.args(["--package", "estragon", "--test", "editor", "--", "--ignored", "chat::hosted"]))
}

impl Scratch {
    pub fn new(dir: &Path) -> Result<Self> {
        run(cargo("build").args(["--package", "estragon"]))?;
        let program = built()?.join(format!("estragon{EXE_SUFFIX}"));
        let scratch = Self { dir: dir.into(), program, node: which::which("node")? };
        fs::create_dir(scratch.dir.join("game"))?;
        fs::write(scratch.dir.join("game/project.godot"), "config_version=5\n")?;
        output(scratch.command(&scratch.program).arg("init"))?;
        Ok(scratch)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir.join("game")).env_clear().stdin(Stdio::null());
        let path = [self.node.with_file_name(""), "/usr/bin".into(), "/bin".into()];
        command.env("PATH", std::env::join_paths(path).unwrap_or_default());
        command.envs(["HOME", "USERPROFILE", "TMPDIR"].map(|name| (name, &self.dir)));
        command.env("ESTRAGON_HOME", self.dir.join("state"));
        command
    }

    /// Prints a scenario's result, and returns the number of its faults.
    fn conform(&self, suite: &Path, url: &str, revision: &str, scenario: &str) -> Result<usize> {
        let results = self.dir.join(format!("{revision}-{scenario}"));
        let mut command = self.command(&self.node);
        command.arg(suite).args(["server", "--url", url, "--spec-version", revision, "--scenario", scenario, "-o"]);
        let ran = command.arg(&results).output()?;
        let saved = fs::read_dir(&results).with_context(|| String::from_utf8_lossy(&ran.stderr).into_owned())?.next();
        let checks: Vec<Value> =
            serde_json::from_slice(&fs::read(saved.context("no results")??.path().join("checks.json"))?)?;
        let passed = checks.iter().filter(|check| check["status"] == "SUCCESS").count();
        println!("{revision} {scenario}: {passed} passed");
        let mut faults = usize::from(passed == 0);
        for check in checks.iter().filter(|check| check["status"] != "SUCCESS" && check["status"] != "INFO") {
            let applies = check["status"] != "SKIPPED"
                && check["details"]["untestable"] != true
                && ABOUT_RESOURCES.iter().all(|id| check["id"] != *id);
            faults += usize::from(applies);
            let verdict = if applies { "FAILED" } else { "does not apply" };
            println!("  {verdict}: {} {}", check["id"], check["errorMessage"].as_str().unwrap_or_default());
        }
        Ok(faults)
    }

    /// A client's whole way out is `model`, which is no proxy and so refuses it.
    fn client(&self, script: PathBuf, model: &str) -> Command {
        let mut command = self.command(&self.node);
        command.arg(script).args(["-p", "Hello"]);
        command.envs([("HTTPS_PROXY", model), ("HTTP_PROXY", model), ("NO_PROXY", "127.0.0.1,localhost")]);
        command.envs([("AWS_EC2_METADATA_DISABLED", "true"), ("METADATA_SERVER_DETECTION", "none")]);
        command
    }

    fn claude_code(&self, model: &str) -> Result<Command> {
        let script = npm(CLAUDE_CODE)?.join("node_modules/@anthropic-ai/claude-code/cli-wrapper.cjs");
        let mut command = self.client(script, model);
        command.envs([("ANTHROPIC_BASE_URL", model), ("ANTHROPIC_API_KEY", "none"), ("ENABLE_TOOL_SEARCH", "false")]);
        let switches = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"];
        command.envs(switches.map(|name| (name, "1")));
        Ok(command)
    }

    fn gemini(&self, model: &str) -> Result<Command> {
        let settings = json!({
            "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
            "privacy": {"usageStatisticsEnabled": false},
            // With nobody to ask, it hides every tool that it would ask about.
            "mcpServers": {"estragon": {"trust": true}},
            "telemetry": {"enabled": false},
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}},
        });
        fs::create_dir_all(self.dir.join(".gemini"))?;
        fs::write(self.dir.join(".gemini/settings.json"), settings.to_string())?;
        let mut command = self.client(npm(GEMINI_CLI)?.join("node_modules/@google/gemini-cli/bundle/gemini.js"), model);
        command.args(["--model", "gemini-2.5-flash"]);
        command.envs([("GOOGLE_GEMINI_BASE_URL", model), ("GEMINI_API_KEY", "none")]);
        Ok(command)
    }

    /// Estragon's tools among those that the client declares to the stand-in model.
    fn tools_sent_by(&self, mut client: Command) -> Result<Vec<String>> {
        fs::write(self.dir.join("requests"), "")?;
        let ran = client.output()?;
        let requests = fs::read_to_string(self.dir.join("requests"))?;
        let names = |request: Value| -> Vec<String> {
            let tools = request["tools"][0]["functionDeclarations"].as_array().or(request["tools"].as_array());
            let names = tools.into_iter().flatten().filter_map(|tool| tool["name"].as_str());
            names.filter(|name| name.contains("estragon")).map(str::to_owned).collect()
        };
        let requests = requests.lines().filter_map(|line| serde_json::from_str(line).ok());
        let tools = requests.map(names).max_by_key(Vec::len).unwrap_or_default();
        if tools.is_empty() {
            eprintln!("{}{}", String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));
        }
        Ok(tools)
    }
}
