//! `estragon doctor`

use std::fmt::Display;
use std::net::{Ipv4Addr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use catalog::{Result, bail, count};
use project::Project;
use serde_json::{Value, json};
use toolbox::{Options, Target, Toolbox};

use crate::addon;
use crate::connect::clients::{self, Client};
use crate::connect::config::Config;
use crate::mcp::http;

#[derive(clap::Args)]
pub struct Doctor {
    /// The project's folder [default: the project around the working directory]
    dir: Option<PathBuf>,
    /// The same as DIR
    #[arg(long, value_name = "DIR", conflicts_with = "dir")]
    project: Option<PathBuf>,
    /// Godot's executable [default: the one that last had the project open, else the one on PATH]
    #[arg(long, value_name = "PATH", env = "GODOT")]
    editor: Option<std::ffi::OsString>,
}

enum Finding {
    Fine(String),
    /// Worth knowing, and no fault.
    Note(String),
}

use Finding::{Fine, Note};

#[derive(Default)]
struct Report {
    faults: usize,
}

impl Report {
    fn add(&mut self, subject: impl Display, finding: Result<Finding>) {
        self.faults += usize::from(finding.is_err());
        let (mark, text) = match finding {
            Ok(Fine(text)) => ("ok", text),
            Ok(Note(text)) => ("note", text),
            Err(error) => ("FAULT", error.message),
        };
        println!("{mark:<6}{subject}: {text}");
    }
}

impl Doctor {
    /// It starts no editor, and mends nothing.
    pub fn run(self) -> Result<()> {
        let mut report = Report::default();
        let home = toolbox::home()?;
        let version = env!("CARGO_PKG_VERSION");
        report.add("Estragon", Ok(Fine(format!("{version}, with its state in {}", home.dir().display()))));

        let given = self.dir.or(self.project);
        let target = crate::init::target(given.as_deref());
        let project = target.as_ref().ok().map(|target| target.project.root().to_owned());
        let godot = self.editor.filter(|path| !path.is_empty()).map(PathBuf::from);
        let toolbox = Toolbox::new(Options { project, godot, no_launch: true, ..Options::default() })?;
        report.add("Godot", toolbox.engine().map(|(path, version)| Fine(format!("{version} at {}", path.display()))));
        if !link::has_display() {
            report.add("Display", Ok(Note("none, so editors start headless and take no pictures".into())));
        }
        match target {
            Ok(target) => {
                report.add("Project", Ok(Fine(target.project.root().display().to_string())));
                report.add("Addon", addon::check(target.project.root()).map(|()| Fine("up to date".into())));
                report.add("Permissions", permissions(&target));
                report.add("Editor", editor(&toolbox, &target));
            }
            Err(error) if given.is_none() => report.add("Project", Ok(Note(error.message))),
            Err(error) => report.add("Project", Err(error)),
        }

        let entries =
            Client::all().filter_map(|it| Some((it, Config::open(it).and_then(|it| it.entry()).transpose()?)));
        let entries: Vec<_> = entries.collect();
        if entries.is_empty() {
            report.add("Clients", Ok(Note("none has Estragon in its user config; see `estragon connect -h`".into())));
        }
        for (client, entry) in entries {
            report.add(client.title(), entry.and_then(|entry| connection(client, &entry)));
        }
        if report.faults > 0 {
            bail!(BadRequest, "the set-up has {}; each line says what to do", count(report.faults, "fault"));
        }
        Ok(())
    }
}

fn permissions(target: &Target) -> Result<Finding> {
    let permissions = target.permissions()?;
    permissions.check(catalog::Effect::Read)?;
    Ok(match (permissions.edits, permissions.runs) {
        (true, true) => Fine("reads, edits and runs are allowed".into()),
        (true, false) => Note("reads and edits are allowed, but not runs".into()),
        (false, true) => Note("reads and runs are allowed, but not edits".into()),
        (false, false) => Note("only reads are allowed".into()),
    })
}

fn editor(toolbox: &Toolbox, target: &Target) -> Result<Finding> {
    let Some(editor) = target.editors().into_iter().next() else {
        let advice = "none takes calls, so the first call starts one. If Godot has the project open, reload it";
        return Ok(Note(advice.into()));
    };
    toolbox.call("estragon doctor", "inspect", json!({"action": "history"}))?;
    Ok(Fine(format!("{} answers (Godot {})", editor.pid, editor.godot_version)))
}

fn connection(client: Client, entry: &Value) -> Result<Finding> {
    let again = format!("estragon connect {}", client.name());
    if let Some(command) = entry["command"].as_str() {
        let Ok(program) = which::which(command) else {
            bail!(NotFound, "it starts {command}, which is not there; run `{again}`");
        };
        if let Some(gone) = clients::project_of(entry).filter(|dir| Project::open(Path::new(dir)).is_err()) {
            bail!(NotFound, "it is bound to {gone}, where there is no project; run `{again}`");
        }
        let own = std::env::current_exe().and_then(|own| Ok(own.canonicalize()? == program.canonicalize()?));
        let bound = clients::project_of(entry).map(|dir| format!(" for {dir}")).unwrap_or_default();
        return Ok(match own {
            Ok(true) => Fine(format!("starts this program{bound}")),
            _ => Note(format!("starts {command}{bound}, which is not this program; `{again}` changes that")),
        });
    }
    let url = ["url", "httpUrl", "serverUrl"].iter().find_map(|key| entry[key].as_str()).unwrap_or_default();
    let local = url.strip_prefix("http://127.0.0.1:").or(url.strip_prefix("http://localhost:"));
    let Some(port) = local.and_then(|rest| rest.split('/').next()?.parse().ok()) else {
        bail!(BadRequest, "its entry has neither a command nor an address on this computer; run `{again}`");
    };
    let authorization = ["headers", "http_headers"].iter().find_map(|key| entry[key]["Authorization"].as_str());
    if !http::endpoint(port)?.admits(authorization.unwrap_or_default()) {
        bail!(Forbidden, "it does not have this device's token; run `{again} --http --port {port}`");
    }
    Ok(match TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), Duration::from_secs(1)) {
        Ok(_) => Fine(format!("has the token for {url}, and that port is open")),
        Err(_) => Note(format!("nothing listens at {url}; start the server in the dock, or `estragon mcp --http`")),
    })
}
