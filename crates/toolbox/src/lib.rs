//! The one entry to the tools, for every front end.
//!
//! [`Toolbox::call`] decodes a call and routes it. The catalog and the project's files are served here, with no
//! editor. Everything else goes to the project's editor, which is started if there is none.

mod alone;
mod api;
mod caller;
mod connections;
mod editors;
mod engine;
mod files;
mod launch;
mod memory;
mod named;
mod target;
pub mod web;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use catalog::tools::catalog::{Catalog, Class};
use catalog::tools::editor::Editor;
use catalog::tools::inspect::Inspect;
use catalog::tools::memory::Memory;
use catalog::wire::Request;
use catalog::{Action, Call, Effect, Error, Reply, Result, bail, limits, listing, manual};
use link::Home;
use serde_json::Value;

pub use alone::Pending;
use api::Api;
pub use caller::{Caller, Marks, title};
use connections::External;
pub use connections::Server;
pub use editors::OnProgress;
use editors::{Editors, Errand};
use engine::Engines;
use launch::Launcher;
pub use target::Target;
use target::Targets;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Default: the project around the working directory, else that of the editor started last.
    pub project: Option<PathBuf>,
    /// Godot's executable. Default: the one that last had the project open, else the one on `PATH`.
    pub godot: Option<PathBuf>,
    /// Start editors without a window even where there is a display.
    pub headless: bool,
    /// Never start an editor.
    pub no_launch: bool,
    /// Further arguments for an editor that is started.
    pub godot_arguments: Vec<OsString>,
}

/// Calls block, and those from different threads do not wait for each other.
pub struct Toolbox {
    home: Home,
    options: Options,
    targets: Targets,
    engines: Engines,
    editors: Editors,
    named: named::Named,
    external: External,
}

impl Toolbox {
    /// Touches neither the project nor an editor, so that a front end starts at once and each call reports
    /// what is wrong with them.
    pub fn new(options: Options) -> Result<Self> {
        let home = home()?;
        Ok(Self {
            targets: Targets::new(options.project.clone()),
            engines: Engines::new(options.godot.clone()),
            editors: Editors::default(),
            named: named::Named::default(),
            external: External::default(),
            home,
            options,
        })
    }

    /// `client` is the name that the caller gave itself.
    pub fn call(&self, client: &str, tool: &str, arguments: Value) -> Result<Reply> {
        self.call_as(&Caller::named(client), tool, arguments, Box::new(drop))
    }

    pub fn call_as(&self, caller: &Caller, tool: &str, arguments: Value, hear: OnProgress) -> Result<Reply> {
        check_size(&arguments)?;
        let (tool, mut arguments) =
            if tool == listing::INVOKE { unwrap_invoke(arguments)? } else { (tool.into(), arguments) };
        if let Some(name) = named::take_name(&mut arguments) {
            if caller.marks.is_some() {
                bail!(Forbidden, "the chat works only in its own project; leave out \"editor\"");
            }
            return self.for_editor(&name)?.call_as(caller, &tool, arguments, hear);
        }
        let Call { action, limit } = Call::decode(&tool, &arguments)?;
        caller.admit(&action)?;
        if let (Some(marks), Action::Edit(_)) = (caller.marks, &action) {
            (arguments["task"], arguments["key"]) = (marks.task.into(), marks.key.into());
        }
        let can_wait = alone::can_wait(&action);
        let is_run = action.effect() == Effect::Run && !matches!(action, Action::Connections(_));
        if caller.works_alone && (can_wait || is_run) && !self.has_editor() {
            let target = self.target()?;
            if can_wait && !self.may_launch() {
                return Ok(alone::serve(&target, caller, &action, arguments)?.within(limit));
            }
            // Starting takes long enough for the person to change their mind.
            self.launcher(&target).ensure(None, action.effect(), Instant::now() + editors::PATIENCE)?;
            caller.go_on()?;
        }
        let mut errand = Errand::new(caller.name, tool, arguments, action.effect());
        errand.on_progress = hear;
        let reply = match action {
            Action::Catalog(Catalog::Search(search)) => Reply::text(manual::search(&search.query)),
            Action::Catalog(Catalog::Describe(describe)) => Reply::text(manual::describe(&describe.name)?),
            Action::Catalog(Catalog::Class(class)) => self.class(&class, errand)?,
            Action::Connections(action) => self.external.serve(&self.target()?, caller, action)?,
            Action::File(file) => files::serve(&self.target()?, &file, limit)?,
            Action::Inspect(Inspect::Editors(_)) => self.list_editors(),
            Action::Memory(Memory::Read(read)) => memory::read(&self.target()?, &read, limit)?,
            Action::Memory(Memory::Write(write)) if self.target()?.editors().is_empty() => {
                memory::write(&self.target()?, &write)?
            }
            Action::Editor(Editor::Launch(launch)) => {
                let target = self.target()?;
                let launcher = self.launcher(&target);
                launcher.ensure(launch.headless, errand.effect, errand.deadline)?;
                self.editors.send(&launcher, errand)?
            }
            Action::Editor(Editor::Quit(_)) => self.editors.quit(&self.target()?, errand)?,
            _ => self.forward(errand)?,
        };
        Ok(reply.within(limit))
    }

    /// The executable that an editor would be started with, and its version.
    pub fn engine(&self) -> Result<(PathBuf, String)> {
        let engine = self.engines.find(self.targets.peek(&self.home).ok().as_ref())?;
        Ok((engine.path, engine.version))
    }

    /// Keeps the batch with this key from being applied, if it still waits in the editor.
    pub fn withdraw(&self, key: &str) {
        self.target().iter().for_each(|target| editors::tell_all(target, &Request::Withdraw { key: key.into() }));
    }

    /// Lets other clients write again at once, and not only when the task has lapsed.
    pub fn end_task(&self, task: &str) {
        self.target().iter().for_each(|target| editors::tell_all(target, &Request::EndTask { task: task.into() }));
    }

    /// Fixes the project of all further calls. Without `--project`, it is the one around `dir`.
    pub fn settle_on(&self, dir: Option<&Path>) -> Result<Target> {
        self.targets.settle(&self.home, dir)
    }

    pub fn has_editor(&self) -> bool {
        self.targets.peek(&self.home).is_ok_and(|target| !target.editors().is_empty())
    }

    pub fn may_launch(&self) -> bool {
        !self.options.no_launch
    }

    /// Adds an external server for as long as this process runs.
    pub fn lend(&self, name: &str, server: Server) {
        self.external.lend(name, server);
    }

    fn target(&self) -> Result<Target> {
        self.targets.current(&self.home)
    }

    fn launcher<'a>(&'a self, target: &'a Target) -> Launcher<'a> {
        Launcher { target, engines: &self.engines, options: &self.options }
    }

    fn forward(&self, errand: Errand) -> Result<Reply> {
        self.editors.send(&self.launcher(&self.target()?), errand)
    }

    /// The engine's own classes need no editor, nor even a project. Only an editor knows the others.
    fn class(&self, class: &Class, errand: Errand) -> Result<Reply> {
        let target = self.targets.peek(&self.home).ok();
        let running = target.as_ref().and_then(|target| target.editors().into_iter().next());
        let api = match &running {
            Some(editor) => Api::of(&self.home, &editor.into()),
            None => self.engines.find(target.as_ref()).and_then(|engine| Api::of(&self.home, &engine)),
        };
        let api = match api {
            // The executable of a sandboxed editor, such as a Flatpak, cannot be run from outside.
            Err(_) if running.is_some() => return self.forward(errand),
            other => other?,
        };
        if let Some(text) = api.describe(&class.name, class.member.as_deref())? {
            return Ok(Reply::text(text));
        }
        if target.is_none() {
            bail!(NotFound, "Godot has no class \"{}\"{}", class.name, api.suggest(&class.name));
        }
        self.forward(errand).or_else(|mut error| {
            if let Some(base) = engine_base(&error) {
                return match api.describe(base, class.member.as_deref()) {
                    Ok(Some(inherited)) => Ok(Reply::text(inherited)),
                    Err(nowhere) if !error.message.contains("did you mean") => Err(nowhere.at(&class.name)),
                    _ => Err(error),
                };
            }
            // A name from Godot 3 is a better guess than the editor's nearest spelling.
            if let Some(hint) = api.renamed(&class.name) {
                error.message.truncate(error.message.find("; did you mean").unwrap_or(error.message.len()));
                error.message += &hint;
            } else if !error.message.contains("did you mean") {
                error.message += &api.suggest(&class.name);
            }
            Err(error)
        })
    }
}

/// The editor knows only what a project's class declares itself. For any other member it names the classes
/// that this one extends, the engine's last.
fn engine_base(error: &Error) -> Option<&str> {
    error.message.split_once(", and declares no ")?.0.rsplit(' ').next()
}

/// This user's folder for Estragon's state.
pub fn home() -> Result<Home> {
    Home::locate().map_err(|cause| Error::io("Estragon's folder ($ESTRAGON_HOME)", &cause))
}

fn check_size(arguments: &Value) -> Result<()> {
    struct Room(usize);
    impl io::Write for Room {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::FileTooLarge)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    if serde_json::to_writer(Room(limits::REQUEST_BYTES), arguments).is_err() {
        bail!(TooLarge, "a call holds at most {} MB; split it into several", limits::REQUEST_BYTES >> 20);
    }
    Ok(())
}

fn unwrap_invoke(mut given: Value) -> Result<(String, Value)> {
    let Some(tool) = given.get("tool").and_then(Value::as_str).map(str::to_owned) else {
        bail!(BadRequest, "invoke needs \"tool\", the name of a tool, and its \"arguments\"");
    };
    let arguments = given.get_mut("arguments").map(Value::take).unwrap_or_default();
    match serde_json::from_value::<catalog::Props>(arguments) {
        Ok(catalog::Props(mut arguments)) => {
            arguments.extend(named::take_name(&mut given).map(|name| ("editor".into(), name.into())));
            Ok((tool, arguments.into()))
        }
        Err(cause) => bail!(BadRequest, "\"arguments\": {cause}"),
    }
}
