//! Where `estragon mcp --http` listens, and how an editor runs one.

use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Home;

pub const DEFAULT_HTTP_PORT: u16 = 6020;

/// What a client needs to connect over HTTP.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    pub url: String,
    token: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    token: String,
}

impl Endpoint {
    pub const PATH: &str = "/mcp";

    /// The token is made once for each device, so that a client's config outlasts restarts.
    pub fn new(home: &Home, port: u16) -> io::Result<Self> {
        let state = home.shared();
        let _lock = state.lock("http")?;
        let mut stored: Stored = state.load("http")?;
        if stored.token.is_empty() {
            let mut secret = [0; 32];
            getrandom::fill(&mut secret).map_err(io::Error::other)?;
            stored.token = blake3::Hash::from(secret).to_string();
            state.store("http", &stored)?;
        }
        Ok(Self { url: format!("http://127.0.0.1:{port}{}", Self::PATH), token: stored.token })
    }

    /// The value of the `Authorization` header.
    pub fn authorization(&self) -> String {
        format!("Bearer {}", self.token)
    }

    /// Hashes compare in constant time.
    pub fn admits(&self, authorization: &str) -> bool {
        authorization.split_once(' ').is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer")
                && blake3::hash(token.trim().as_bytes()) == blake3::hash(self.token.as_bytes())
        })
    }

    /// The address and the header, for a client that asks for them in a form.
    pub fn connection(&self) -> String {
        format!("URL: {}\nAuthorization: {}", self.url, self.authorization())
    }

    /// The server's entry in the config of most clients.
    pub fn entry(&self) -> Value {
        json!({"type": "http", "url": self.url, "headers": {"Authorization": self.authorization()}})
    }

    /// A whole config file with [`Self::entry`].
    pub fn client_config(&self) -> String {
        format!("{:#}", json!({"mcpServers": {"estragon": self.entry()}}))
    }
}

/// A running `estragon mcp --http`. It ends when this is dropped, or when this process ends in any way.
#[derive(Debug)]
pub struct HttpServer {
    pub endpoint: Endpoint,
    child: Child,
}

impl HttpServer {
    /// Returns once it listens, which takes some milliseconds. Port 0 is any free one. An error, such as that of a
    /// port in use, is worded for the person.
    pub fn start(program: &Path, home: &Home, project: &Path, port: u16) -> io::Result<Self> {
        const PATIENCE: Duration = Duration::from_secs(20);
        let mut command = Command::new(program);
        command.args(["mcp", "--http", "--attached", "--no-launch", "--port", &port.to_string(), "--project"]);
        command.arg(project).env("ESTRAGON_HOME", home.dir());
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(&mut command, crate::launch::CREATE_NO_WINDOW);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let output = child.stdout.take().expect("it is piped");
        let (report, first_line) = std::sync::mpsc::channel();
        std::thread::spawn(move || report.send(BufReader::new(output).lines().next()));
        let line = first_line.recv_timeout(PATIENCE).ok().flatten().and_then(Result::ok);
        if let Some(endpoint) = line.and_then(|line| serde_json::from_str(&line).ok()) {
            return Ok(Self { endpoint, child });
        }
        let _ = child.kill();
        let said = String::from_utf8_lossy(&child.wait_with_output()?.stderr).trim().to_owned();
        Err(io::Error::other(if said.is_empty() { format!("{} did not start", program.display()) } else { said }))
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
