//! Calling in to the editor, and setting the game up before its first script runs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use godot::classes::window::Flags;
use godot::classes::{Engine, EngineDebugger, IResourceFormatLoader, Os, ProjectSettings, ResourceLoader};
use godot::prelude::*;
use link::{Channel, Outbox};

use super::{FIRST_TICK, IS_FROZEN, LINK, Link, PLAYING, setup};
use crate::engine::{self, log};
use crate::game::wire::{ADDRESS_VARIABLE, Pulse, Report, SETUP_VARIABLE, Setup};
use crate::session::{self, state};

const CAPTURE: &str = "estragon";
const NEWS_PERIOD: Duration = Duration::from_millis(50);

static OUTBOX: OnceLock<Outbox> = OnceLock::new();
/// The pulse that the editor has yet to hear of.
static PULSE: Mutex<Option<Pulse>> = Mutex::new(None);

pub fn tell(report: &Report) {
    if let Some(outbox) = OUTBOX.get() {
        outbox.send(report);
    }
}

pub fn pulse() {
    if FIRST_TICK.get().is_some() {
        let pulse = Pulse { tick: super::tick(), is_frozen: IS_FROZEN.get() };
        *PULSE.lock().unwrap_or_else(PoisonError::into_inner) = Some(pulse);
    }
}

/// A thread calls it too, so that the log of a game that hangs still arrives.
pub fn send_news() {
    static CURSOR: Mutex<u64> = Mutex::new(0);
    let mut cursor = CURSOR.lock().unwrap_or_else(PoisonError::into_inner);
    let pulse = PULSE.lock().unwrap_or_else(PoisonError::into_inner).take();
    let lines = log::take_since(&mut cursor);
    if !lines.is_empty() {
        tell(&Report::Log(lines));
    }
    if let Some(pulse) = pulse {
        tell(&Report::Pulse(pulse));
    }
}

/// The thread that sends the news.
#[derive(Default)]
struct Courier(Option<(Sender<()>, JoinHandle<()>)>);

pub fn begin(stage: InitStage) {
    match stage {
        InitStage::Scene => call_in(),
        InitStage::MainLoop if session::is_running() => prepare_window(),
        _ => {}
    }
}

pub fn end() {
    if !session::is_running() {
        return;
    }
    drop(PLAYING.take());
    pulse();
    send_news();
    // Godot unloads this library before it exits, which no thread of ours would survive.
    if let Some((stop, thread)) = state(|courier: &mut Courier| courier.0.take()) {
        drop(stop);
        let _ = thread.join();
    }
    tell(&Report::Quitting);
    OUTBOX.get().inspect(|outbox| outbox.hang_up());
    if EngineDebugger::singleton().has_capture(CAPTURE) {
        EngineDebugger::singleton().unregister_message_capture(CAPTURE);
    }
    session::end();
}

fn call_in() {
    let Ok(address) = std::env::var(ADDRESS_VARIABLE) else { return };
    let given = std::env::var(SETUP_VARIABLE).ok().and_then(|json| serde_json::from_str::<Setup>(&json).ok());
    // Whatever the game starts is not this game.
    [ADDRESS_VARIABLE, SETUP_VARIABLE].into_iter().for_each(|name| Os::singleton().unset_environment(name));
    let is_ours = given.is_some();
    let is_persons = || std::env::args_os().any(|argument| argument == "--editor-pid");
    let Some(setup) = given.or_else(|| is_persons().then(Setup::default)) else { return };
    let leave = move || {
        if is_ours {
            Os::singleton().kill(std::process::id() as i32);
        }
    };
    let Ok(Channel { inbox, outbox }) = Channel::open(&address, &setup.name, leave) else { return leave() };
    if session::begin().is_err() {
        return leave();
    }
    let _ = OUTBOX.set(outbox);
    log::start();
    let (stop, stopped) = mpsc::channel::<()>();
    let thread = std::thread::spawn(move || {
        while stopped.recv_timeout(NEWS_PERIOD) == Err(RecvTimeoutError::Timeout) {
            send_news();
        }
    });
    state(|courier: &mut Courier| courier.0 = Some((stop, thread)));
    let capture = Callable::from_fn(CAPTURE, super::on_debugger_message);
    EngineDebugger::singleton().register_message_capture(CAPTURE, &capture);
    if let Some(pack) = &setup.overlay
        && !ProjectSettings::singleton().load_resource_pack(&*pack.to_string_lossy())
    {
        godot_error!("Estragon could not lay the unsaved work over the project's files.");
    }
    if let Some(seed) = setup.seed {
        let seeder = Gd::from_object(EstragonSeeder { seed, is_done: AtomicBool::new(false) });
        ResourceLoader::singleton().add_resource_format_loader_ex(&seeder).at_front(true).done();
        state(|seeding: &mut Seeding| seeding.0 = Some(seeder));
    }
    IS_FROZEN.set(setup.is_frozen);
    LINK.with(|link| drop(link.set(Link { setup, orders: inbox })));
}

/// The scene tree randomizes when it is made, and then loads the first script. A loader is the only code of ours
/// that runs between the two.
#[derive(GodotClass)]
#[class(no_init, internal, base = ResourceFormatLoader)]
struct EstragonSeeder {
    seed: i64,
    is_done: AtomicBool,
}

#[godot_api]
impl IResourceFormatLoader for EstragonSeeder {
    fn recognize_path(&self, _path: GString, _type: StringName) -> bool {
        if Engine::singleton().get_main_loop().is_some() && !self.is_done.swap(true, Ordering::Relaxed) {
            godot::global::seed(self.seed);
        }
        false
    }

    fn load(&self, _path: GString, _original_path: GString, _use_sub_threads: bool, _cache_mode: i32) -> Variant {
        Variant::nil()
    }
}

#[derive(Default)]
struct Seeding(Option<Gd<EstragonSeeder>>);

impl Drop for Seeding {
    fn drop(&mut self) {
        self.0.iter().for_each(|seeder| ResourceLoader::singleton().remove_resource_format_loader(seeder));
    }
}

fn prepare_window() {
    drop(state(std::mem::take::<Seeding>));
    if engine::is_headless() {
        // A headless window shrinks to nothing as it enters the tree, just before the scene does.
        session::subscribe(super::window(), "tree_entered", |_| {
            let side = |name: &str| {
                let setting = |name: String| ProjectSettings::singleton().get_setting(&name).try_to::<i32>().ok();
                let overridden = setting(format!("display/window/size/window_{name}_override")).filter(|it| *it > 0);
                overridden.or(setting(format!("display/window/size/viewport_{name}"))).unwrap_or_default()
            };
            super::window().set_size(Vector2i::from_array(setup().size.unwrap_or([side("width"), side("height")])));
        });
    } else if setup().is_playtest {
        // What the person types and clicks meanwhile is not part of the test.
        super::window().set_flag(Flags::NO_FOCUS, true);
        super::window().set_flag(Flags::MOUSE_PASSTHROUGH, true);
    }
}
