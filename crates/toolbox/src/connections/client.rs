//! A running external server. This is the only code that is an MCP client.

use std::path::Path;
use std::process::Stdio;
use std::sync::LazyLock;
use std::time::Duration;

use catalog::{Error, Image, Reply, Result, bail, error};
use rmcp::RoleClient;
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::{Map, Value, json};
use tokio::runtime::Runtime;

use super::Server;
use crate::Caller;

/// A first `npx` or `uvx` downloads the server.
const PATIENCE: Duration = Duration::from_secs(120);
/// What any program needs to run and to reach the network. The rest may hold keys.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL LANG TMPDIR DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_RUNTIME_DIR \
    HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE NODE_EXTRA_CA_CERTS APPDATA \
    LOCALAPPDATA USERPROFILE HOMEDRIVE HOMEPATH USERNAME SYSTEMROOT SYSTEMDRIVE PROGRAMFILES PATHEXT COMSPEC TEMP TMP";

/// Its thread answers the servers' pings between calls.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread starts")
});

pub struct Client {
    pub server: Server,
    service: RunningService<RoleClient, ()>,
    _process: Option<tokio::process::Child>,
}

impl Client {
    /// A command runs in `dir` and not in the project, whose files could steer `npx` to other code.
    pub fn start(server: &Server, dir: &Path, caller: &Caller) -> Result<Self> {
        let mode =
            ClientLifecycleMode::Auto { preferred_versions: vec![ProtocolVersion::LATEST], legacy_version: None };
        let log = dir.join("errors.log");
        wait(caller, async {
            let (service, process) = match server.address()? {
                Some(url) => {
                    let transport =
                        StreamableHttpClientTransport::with_client(crate::web::client(&url)?, http(server, &url)?);
                    (().serve_with_lifecycle(transport, mode).await, None)
                }
                None => {
                    let mut process = spawn(server, dir, &log)?;
                    let pipes = process.stdout.take().zip(process.stdin.take()).expect("both are piped");
                    (().serve_with_lifecycle(pipes, mode).await, Some(process))
                }
            };
            let service = service.map_err(|cause| {
                let unset = server.token_env.as_ref().filter(|name| std::env::var_os(name).is_none());
                let hint = unset.map(|name| format!("; if it wants a token, the person can set ${name}"));
                let hint =
                    hint.unwrap_or_else(|| if process.is_some() { crate::launch::tail(&log) } else { String::new() });
                error!(NotFound, "{} did not answer as an MCP server ({cause}){hint}", server.describe())
            })?;
            Ok(Self { server: server.clone(), service, _process: process })
        })
    }

    pub fn is_alive(&self) -> bool {
        !self.service.is_transport_closed()
    }

    /// As MCP spells them.
    pub fn tools(&self, caller: &Caller) -> Result<Vec<Value>> {
        let tools =
            wait(caller, async { self.service.list_all_tools().await.map_err(|cause| error!(Internal, "{cause}")) })?;
        Ok(tools.iter().map(|tool| json!(tool)).collect())
    }

    pub fn call(&self, tool: &str, arguments: Map<String, Value>, caller: &Caller) -> Result<Reply> {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let result = wait(caller, async {
            self.service.call_tool(request).await.map_err(|cause| error!(BadRequest, "{cause}"))
        });
        let reply = |result: &Value| {
            let (mut lines, mut images) = (Vec::new(), Vec::new());
            for block in result["content"].as_array().into_iter().flatten() {
                let field = |place: &str| block.pointer(place).and_then(Value::as_str).map(str::to_owned);
                match (field("/mimeType"), field("/data")) {
                    (Some(mime), Some(base64)) if is_showable(&mime, &base64) => images.push(Image { mime, base64 }),
                    _ => lines.push(["/text", "/resource/text", "/uri"].into_iter().find_map(field).unwrap_or_else(
                        || format!("({} content that cannot be shown)", field("/type").unwrap_or_default()),
                    )),
                }
            }
            lines.extend(result.get("structuredContent").filter(|_| lines.is_empty()).map(Value::to_string));
            Reply { images, ..Reply::lines(lines) }
        };
        match json!(result?) {
            result if result["isError"] == true => bail!(BadRequest, "{}", reply(&result).within(4096).text),
            result => Ok(reply(&result)),
        }
    }
}

fn is_showable(mime: &str, base64: &str) -> bool {
    ["image/png", "image/jpeg", "image/webp"].contains(&mime) && base64.len() <= 5 << 20
}

fn http(server: &Server, url: &reqwest::Url) -> Result<StreamableHttpClientTransportConfig> {
    let header = |(name, value): &(String, String)| name.parse().ok().zip(value.parse().ok());
    let headers = server.secrets.iter().map(header).collect::<Option<_>>();
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(headers.ok_or_else(|| error!(BadRequest, "a header of this server is not valid in HTTP"))?);
    config.auth_header = server.token_env.as_ref().and_then(|name| std::env::var(name).ok());
    Ok(config)
}

fn spawn(server: &Server, dir: &Path, log: &Path) -> Result<tokio::process::Child> {
    let (program, arguments) =
        server.command.split_first().ok_or_else(|| error!(BadRequest, "the command is empty"))?;
    let path = which::which_in(program, std::env::var_os("PATH"), dir).map_err(|_| {
        error!(
            NotFound,
            "there is no program {program:?}; the person can install it, or add the server with its whole path"
        )
    })?;
    let log = std::fs::create_dir_all(dir).and_then(|()| std::fs::File::create(log));
    let mut command = tokio::process::Command::new(path);
    command.args(arguments).current_dir(dir).env_clear().kill_on_drop(true);
    for entry in INHERITED.split(' ').chain(server.env.iter().map(String::as_str)) {
        match entry.split_once('=') {
            Some((name, value)) => command.env(name, value),
            None => command.envs(std::env::var_os(entry).map(|value| (entry, value))),
        };
    }
    command.envs(server.secrets.iter().cloned()).stdin(Stdio::piped()).stdout(Stdio::piped());
    log.and_then(|log| command.stderr(log).spawn()).map_err(|cause| Error::io(program, &cause))
}

fn wait<T>(caller: &Caller, work: impl Future<Output = Result<T>>) -> Result<T> {
    let stopped = async {
        while !(caller.is_stopped)() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    RUNTIME.block_on(async {
        tokio::select! {
            done = work => done,
            () = stopped => bail!(Declined, "the person stopped the turn; the server may still carry out the call"),
            () = tokio::time::sleep(PATIENCE) => {
                bail!(Timeout, "no answer in {} s; the server may still carry out the call", PATIENCE.as_secs())
            }
        }
    })
}
