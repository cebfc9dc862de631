//! Streamable HTTP, on loopback only.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use catalog::{Error, Result, error, limits};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HeaderValue, WWW_AUTHENTICATE};
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use link::Endpoint;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;

use super::Server;

/// Few clients recover from a session that has lapsed, so one lasts through a night.
const IDLE_SESSION: Duration = Duration::from_hours(24);

type Answer = Response<BoxBody<Bytes, Infallible>>;

#[derive(clap::Args)]
pub struct Http {
    /// Serve Streamable HTTP on 127.0.0.1, to clients that have this device's bearer token
    #[arg(long = "http", id = "http")]
    pub is_wanted: bool,
    /// The port for --http; 0 takes any free one [default: the dock's setting for the project, at first 6020]
    #[arg(long, requires = "http")]
    port: Option<u16>,
    /// For a program that runs this one: print the URL and token as a line of JSON, and end when standard input closes
    #[arg(long, requires = "http")]
    attached: bool,
}

struct Gate {
    endpoint: Endpoint,
    mcp: StreamableHttpService<Server, LocalSessionManager>,
}

impl Http {
    pub(super) async fn serve(&self, server: Server, project: Option<&Path>) -> Result<()> {
        let port = port(self.port, project);
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::AddrInUse => error!(
                Exists,
                "port {port} is in use, perhaps by another Estragon; end that program, or choose another port (--port)"
            ),
            _ => Error::io(format!("listening on port {port}"), &cause),
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        let endpoint = endpoint(listener.local_addr().map_err(failed)?.port())?;
        if self.attached {
            println!("{}", serde_json::json!(endpoint));
            std::thread::spawn(|| {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                std::process::exit(0)
            });
        } else {
            println!("{}", endpoint.connection());
            eprintln!(
                "Serving MCP until Ctrl+C. `estragon connect CLIENT --http` writes these into a client's config."
            );
        }

        let gate = Arc::new(Gate::new(endpoint, server));
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Out of file handles, which others may yet give back.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            // A reply is several small writes, and the later ones would wait for an acknowledgement.
            let _ = stream.set_nodelay(true);
            let gate = Arc::clone(&gate);
            tokio::spawn(async move {
                let service = hyper::service::service_fn(|request| gate.answer(request));
                let mut http = hyper::server::conn::http1::Builder::new();
                http.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service).await
            });
        }
    }
}

pub fn port(given: Option<u16>, project: Option<&Path>) -> u16 {
    let setting = || Some(crate::init::target(project).ok()?.state.settings().ok()?.http_port);
    given.or_else(setting).unwrap_or(link::DEFAULT_HTTP_PORT)
}

pub fn endpoint(port: u16) -> Result<Endpoint> {
    Endpoint::new(&toolbox::home()?, port).map_err(|cause| Error::io("the HTTP token", &cause))
}

impl Gate {
    fn new(endpoint: Endpoint, server: Server) -> Self {
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(["localhost", "127.0.0.1"])
            .with_allowed_origins(["http://localhost:*", "http://127.0.0.1:*"])
            // Above the toolbox's own limit, whose error says what to do.
            .with_max_request_body_bytes(2 * limits::REQUEST_BYTES);
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = Some(IDLE_SESSION);
        Self { endpoint, mcp: StreamableHttpService::new(move || Ok(server.clone()), sessions.into(), config) }
    }

    async fn answer(&self, request: Request<Incoming>) -> std::result::Result<Answer, Infallible> {
        // Before the token, or a client that looks for OAuth metadata would think that there is some.
        if request.uri().path().trim_end_matches('/') != Endpoint::PATH {
            return Ok(refusal(StatusCode::NOT_FOUND, format!("MCP is at {}", self.endpoint.url)));
        }
        let authorization = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        if !authorization.is_some_and(|given| self.endpoint.admits(given)) {
            let why = "Send this device's token as \"Authorization: Bearer TOKEN\"; \
                       `estragon connect CLIENT --http --print` shows it.";
            let mut answer = refusal(StatusCode::UNAUTHORIZED, why.into());
            answer.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            return Ok(answer);
        }
        Ok(self.mcp.handle(request).await)
    }
}

fn refusal(status: StatusCode, why: String) -> Answer {
    let mut answer = Response::new(Full::from(why).boxed());
    *answer.status_mut() = status;
    answer
}
