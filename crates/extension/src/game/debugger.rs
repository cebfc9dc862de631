//! A game's line to Godot's debugger, which alone reaches a script that has halted or never returns.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, OnceLock};

use catalog::{Error, Result};
use godot::classes::{EditorDebuggerPlugin, EditorDebuggerSession, EditorPlugin};
use godot::prelude::*;

use super::halts::{self, Halt};
use super::launch::editors_argument;
use crate::engine::{self, editor, internals};
use crate::session::state;

const LOOPBACK: &str = "127.0.0.1";
const HOST_AND_PORT: [&str; 2] = ["network/debug/remote_host", "network/debug/remote_port"];

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorDebuggerPlugin)]
struct EstragonDebugger;

#[derive(Default)]
struct Installed(Option<Gd<EditorDebuggerPlugin>>);

pub fn start(plugin: &mut Gd<EditorPlugin>) {
    let debugger = EstragonDebugger::new_gd().upcast::<EditorDebuggerPlugin>();
    plugin.add_debugger_plugin(&debugger);
    state(|installed: &mut Installed| installed.0 = Some(debugger));
}

pub fn stop(plugin: &mut Gd<EditorPlugin>) {
    state(|installed: &mut Installed| installed.0.take()).inspect(|debugger| plugin.remove_debugger_plugin(debugger));
}

/// The gutter's, each as `res://coin.gd:4`.
pub fn breakpoints() -> Vec<String> {
    let all = editor().get_script_editor().map(|scripts| scripts.get_breakpoints()).unwrap_or_default();
    all.as_slice().iter().map(String::from).collect()
}

/// How many the editor has, and whether a game is using one.
pub fn session_count() -> (usize, bool) {
    (all_sessions().len(), !sessions().is_empty())
}

fn sessions() -> Vec<Gd<EditorDebuggerSession>> {
    all_sessions().into_iter().filter(|session| session.is_active()).collect()
}

fn all_sessions() -> Vec<Gd<EditorDebuggerSession>> {
    let all = state(|installed: &mut Installed| installed.0.clone()).map(|debugger| debugger.get_sessions());
    all.iter().flat_map(VarArray::iter_shared).filter_map(|session| engine::object(&session)).collect()
}

pub enum Line {
    /// The editor's debugger, where the person sees the game too.
    Editor { is_held_open: bool },
    /// One that only ever asks where the game is, so that a playtest leaves the editor's alone.
    Private { accepted: Arc<OnceLock<TcpStream>>, address: SocketAddr },
}

fn listen() -> Result<(TcpListener, SocketAddr)> {
    let bound = TcpListener::bind((LOOPBACK, 0)).and_then(|listener| Ok((listener.local_addr()?, listener)));
    bound.map(|(address, listener)| (listener, address)).map_err(|cause| Error::io("the debugger's port", &cause))
}

impl Line {
    /// With the address for `--remote-debug`.
    pub fn private() -> Result<(Self, String)> {
        let (listener, address) = listen()?;
        let accepted = Arc::new(OnceLock::new());
        let shared = Arc::clone(&accepted);
        std::thread::spawn(move || -> io::Result<u64> {
            let (stream, _) = listener.accept()?;
            drop(listener);
            io::copy(&mut shared.get_or_init(|| stream), &mut io::sink())
        });
        Ok((Self::Private { accepted, address }, format!("tcp://{address}")))
    }

    /// The editor listens only during its own runs, or when told to keep its server open.
    pub fn through_editor() -> Result<(Self, String)> {
        let mut settings = editor().get_editor_settings().expect("every editor has them");
        let [host, port] = HOST_AND_PORT.map(|name| settings.get_setting(name));
        let usual = internals::is_debug_server_kept_open()?.then(|| format!("tcp://{host}:{port}"));
        if let Some(address) = editors_argument("--debug-server").or(usual) {
            return Ok((Self::Editor { is_held_open: false }, address));
        }
        // Where its usual port is taken, by another editor, it picks the next and does not tell.
        let (_, address) = listen()?;
        let mut set = |values: [Variant; 2]| {
            HOST_AND_PORT.into_iter().zip(values).for_each(|(name, it)| settings.set_setting(name, &it))
        };
        set([LOOPBACK.to_variant(), address.port().to_variant()]);
        let reopened = [true, false, true].into_iter().try_for_each(internals::keep_debug_server_open);
        set([host, port]);
        reopened.map(|()| (Self::Editor { is_held_open: true }, format!("tcp://{address}")))
    }

    pub fn send(&self, message: &str, data: &VarArray) {
        const MAIN_THREAD: i64 = 1;
        match self {
            Self::Editor { .. } => {
                sessions().iter_mut().for_each(|session| session.send_message_ex(message).data(data).done());
            }
            Self::Private { accepted, .. } => {
                let bytes = godot::global::var_to_bytes(&varray![message, MAIN_THREAD, data].to_variant());
                let framed = [&(bytes.len() as u32).to_le_bytes(), bytes.as_slice()].concat();
                let _ = accepted.get().map(|mut stream| stream.write_all(&framed));
            }
        }
    }

    pub fn halt(&self) -> Halt {
        if matches!(self, Self::Editor { .. }) { halts::now() } else { Halt::No }
    }

    /// Call it when the game has ended.
    pub fn close(&self) {
        if matches!(self, Self::Editor { .. }) {
            halts::set(Halt::No);
        }
        match self {
            Self::Editor { is_held_open: true } if crate::session::is_running() => {
                let _ = internals::keep_debug_server_open(false);
            }
            Self::Editor { .. } => {}
            // Frees the thread that waits for a game which never called.
            Self::Private { accepted, address } => drop(accepted.get().is_none().then(|| TcpStream::connect(address))),
        }
    }
}
