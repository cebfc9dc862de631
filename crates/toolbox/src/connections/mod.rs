//! The `connections` tool: other MCP servers, each use of which the person confirms.

mod client;
mod servers;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use catalog::tools::connections::{Add, Connections};
use catalog::value::shorten;
use catalog::{Reply, Result, bail, error, suggest};
use serde_json::Value;

use self::client::Client;
use self::servers::Configured;
pub use self::servers::Server;
use crate::{Caller, Target, editors};

/// A person cannot confirm more than they can read.
const LONGEST_QUESTION: usize = 64 * 1024;

#[derive(Default)]
pub struct External {
    /// What an ACP client brought along, for as long as this process runs.
    lent: Mutex<BTreeMap<String, Server>>,
    running: Mutex<BTreeMap<String, Arc<Client>>>,
}

impl External {
    pub fn lend(&self, name: &str, server: Server) {
        locked(&self.lent).insert(name.into(), server);
    }

    pub fn serve(&self, target: &Target, caller: &Caller, action: Connections) -> Result<Reply> {
        target.check(action.effect())?;
        let mut all = servers::profiles();
        all.extend(Configured::load(target)?.servers.into_iter().chain(locked(&self.lent).clone()));
        let named = |name: &str| {
            let names = catalog::list_some(all.keys(), 20);
            all.get(name)
                .ok_or_else(|| error!(NotFound, "no server \"{name}\" among {names}{}", suggest(name, all.keys())))
        };
        match action {
            Connections::List(_) => Ok(Reply::lines(all.iter().map(|(name, server)| {
                format!(
                    "{name}: {}{}",
                    server.describe(),
                    if self.running(name, server).is_some() { ", running" } else { "" }
                )
            }))),
            Connections::Add(add) => add_server(target, add),
            Connections::Remove(remove) => {
                named(&remove.name)?;
                locked(&self.running).remove(&remove.name);
                let mut configured = Configured::load(target)?;
                let Some(removed) = configured.servers.remove(&remove.name) else {
                    return Ok(Reply::text(format!("{} is not running now. It stays listed.", remove.name)));
                };
                configured.store(target)?;
                Ok(Reply::text(format!("Removed {}, which was {}", remove.name, removed.describe())))
            }
            Connections::Tools(asked) => {
                self.with(target, caller, (&asked.name, named(&asked.name)?), None, |client| {
                    describe(&client.tools(caller)?, asked.tool.as_deref().filter(|tool| !tool.is_empty()))
                })
            }
            Connections::Call(call) => {
                let operation =
                    format!("Call its tool {:?} with:\n{:#}", call.tool, Value::Object(call.arguments.0.clone()));
                self.with(target, caller, (&call.name, named(&call.name)?), Some(operation), |client| {
                    client.call(&call.tool, call.arguments.0, caller)
                })
            }
        }
    }

    fn running(&self, name: &str, server: &Server) -> Option<Arc<Client>> {
        locked(&self.running).get(name).filter(|client| client.server == *server && client.is_alive()).cloned()
    }

    /// Asks once for all that is about to happen: the start, if there is one, and the `operation`.
    fn with(
        &self,
        target: &Target,
        caller: &Caller,
        (name, server): (&str, &Server),
        operation: Option<String>,
        work: impl FnOnce(&Client) -> Result<Reply>,
    ) -> Result<Reply> {
        let running = self.running(name, server);
        if running.is_none() || operation.is_some() {
            let verb = match (&running, &server.url) {
                (Some(_), _) => "Use",
                (None, Some(_)) => "Connect to",
                (None, None) => "Start, with your full rights,",
            };
            let operation = operation.unwrap_or_else(|| "List its tools.".into());
            confirm(target, caller, &format!("{verb} the server {name:?}:\n{}\n\n{operation}", server.describe()))?;
        }
        let client = running.map_or_else(
            || {
                let dir = target.state.dir().join("servers").join(project::hash(name.as_bytes()));
                let client = Arc::new(Client::start(server, &dir, caller)?);
                locked(&self.running).insert(name.into(), Arc::clone(&client));
                Ok(client)
            },
            Ok,
        );
        match client.and_then(|client| work(&client)) {
            Ok(reply) => Ok(Reply { text: server.redact(&reply.text), ..reply }),
            Err(error) => Err(catalog::Error::new(error.code, server.redact(&error.message)).at(name)),
        }
    }
}

fn confirm(target: &Target, caller: &Caller, operation: &str) -> Result<()> {
    if operation.len() > LONGEST_QUESTION {
        bail!(TooLarge, "the person reads each external call, so one holds at most {} KB", LONGEST_QUESTION >> 10);
    }
    // Nothing in it may be invisible, or turn the text around.
    let shown = |c: char| if "\n\"'\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    let operation: String = operation.chars().map(shown).collect();
    match caller.confirm {
        Some(confirm) if confirm(&operation) => caller.go_on(),
        Some(_) => bail!(Declined, "the person did not confirm it; nothing was started or sent"),
        None => editors::confirm(target, caller.name, &operation),
    }
}

fn add_server(target: &Target, Add { name, command, url, env, token_env }: Add) -> Result<Reply> {
    if name.is_empty() || name.len() > 64 || !name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        bail!(BadRequest, "a server's name has up to 64 letters, digits, dots, dashes and underscores");
    }
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let server = Server { command, url: given(url), env, token_env: given(token_env), secrets: Vec::new() };
    server.check()?;
    let (mut configured, described) = (Configured::load(target)?, server.describe());
    if let Some(earlier) = configured.servers.insert(name.clone(), server.clone()).filter(|earlier| *earlier != server)
    {
        bail!(Exists, "{name} is already {}; remove it first, or choose another name", earlier.describe());
    }
    configured.store(target)?;
    Ok(Reply::text(format!("Added {name}: {described}. It is not started; connections tools lists what it offers.")))
}

fn describe(tools: &[Value], wanted: Option<&str>) -> Result<Reply> {
    let text = |tool: &Value, key: &str| tool[key].as_str().unwrap_or_default().to_owned();
    if let Some(wanted) = wanted {
        let hint = suggest(wanted, tools.iter().map(|tool| text(tool, "name")));
        let tool = tools
            .iter()
            .find(|tool| tool["name"] == wanted)
            .ok_or_else(|| error!(NotFound, "no tool \"{wanted}\"{hint}"))?;
        return Ok(Reply::text(format!("{wanted}: {}\n{}", text(tool, "description"), tool["inputSchema"])));
    }
    let line = |tool: &Value| {
        let schema = &tool["inputSchema"];
        let is_required =
            |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        let names = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
        let names: Vec<_> = names.map(|name| format!("{name}{}", if is_required(name) { "" } else { "?" })).collect();
        let summary = text(tool, "description").trim().lines().next().unwrap_or_default().to_owned();
        format!("{}({}): {}", text(tool, "name"), names.join(","), shorten(summary, 120))
    };
    let head = format!("{}; pass \"tool\" for one's schema", catalog::count(tools.len(), "tool"));
    Ok(Reply::lines(std::iter::once(head).chain(tools.iter().map(line))))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
