//! `cargo xtask assistant`: the built-in assistant with a real model server, the official ACP client and a real MCP
//! server.
//!
//! They run with an empty environment and a throwaway home, and reach only loopback.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::clients::Scratch;
use crate::run;
use crate::setup::packages::{conda, model, npm};

const OLLAMA: &str = "ollama=0.24.0=cpu*";
const MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
const ACP_CLIENT: &str = "@agentclientprotocol/sdk@2.14.0";
const MCP_SERVER: &str = "@modelcontextprotocol/server-everything@2026.8.31";

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // Only if it is asked to end does Ollama end its own child, which holds the model.
        let asked = Command::new("sh").args(["-c", "kill $0"]).arg(self.0.id().to_string()).status();
        let _ = (asked.is_err().then(|| self.0.kill()), self.0.wait());
    }
}

pub fn check(without_model: bool) -> Result<()> {
    let (sdk, server) = (npm(ACP_CLIENT)?, npm(MCP_SERVER)?);
    let dir = tempfile::tempdir()?;
    let scratch = Scratch::new(dir.path())?;
    fs::write(dir.path().join("game/coin.gd"), "extends Area2D\n\nvar worth := 42\n")?;
    let client = |scenario: &str| {
        let mut node = scratch.command(&scratch.node);
        // A module that is given as text looks for packages in the working directory.
        node.args(["--input-type=module", "-e", include_str!("client.mjs")]).current_dir(&sdk);
        node.env("SCENARIO", scenario).env("PROGRAM", &scratch.program).env("PROJECT", dir.path().join("game"));
        node
    };
    let server = server.join("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    run(client("scripted").env("MCP_SERVER", server))?;
    if without_model {
        return Ok(());
    }

    let program = conda(OLLAMA)?.join(format!("bin/ollama{EXE_SUFFIX}"));
    let (weights, address) = (model(MODEL)?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
    // It answers nothing, so whatever Ollama would fetch from elsewhere goes nowhere.
    let dead_end = TcpListener::bind("127.0.0.1:0")?;
    let proxy = format!("http://{}", dead_end.local_addr()?);
    let ollama = || {
        let mut ollama = scratch.command(&program);
        ollama.env("OLLAMA_HOST", address.to_string()).env("OLLAMA_NO_CLOUD", "1").env("HTTPS_PROXY", &proxy);
        ollama
    };
    let log = fs::File::create(dir.path().join("ollama.log"))?;
    let _server = Running(ollama().arg("serve").stdout(log.try_clone()?).stderr(log).spawn()?);
    let began = Instant::now();
    while TcpStream::connect(address).is_err() {
        ensure!(
            began.elapsed().as_secs() < 60,
            "Ollama did not start:\n{}",
            fs::read_to_string(dir.path().join("ollama.log"))?
        );
        std::thread::sleep(Duration::from_millis(100));
    }
    let create = |name: &str, text: String| -> Result<()> {
        let file = dir.path().join("Modelfile");
        fs::write(&file, text)?;
        let made = ollama().args(["create", name, "-f"]).arg(&file).output()?;
        ensure!(made.status.success(), "{}", String::from_utf8_lossy(&made.stderr));
        Ok(())
    };
    create("smol", format!("FROM {}\n{}", weights.display(), include_str!("Modelfile")))?;
    create("no-tools", "FROM smol\nTEMPLATE {{ .Prompt }}\n".into())?;
    run(client("real").env("ENDPOINT", format!("http://{address}")))
}
