//! The part of this library that runs in the game.
//!
//! A game loads the library as the editor does, so it needs no autoload. Orders are served in the frame hook,
//! between two frames. A frozen game simply does not return from there.

mod expression;
mod graft;
mod halted;
mod input;
mod menu;
mod nodes;
mod pick;
mod picture;
mod reload;
mod start;
mod steps;
mod watch;

use std::cell::{Cell, OnceCell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::mpsc::Receiver;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use catalog::wire::Response;
use catalog::{Reply, error};
use godot::classes::{DisplayServer, Engine, EngineDebugger, Window};
use godot::prelude::*;

pub use self::picture::contact_sheet;
pub use self::start::{begin, end};
use self::start::{pulse, tell};
use super::wire::{Order, Report, Setup};
use crate::serve::tasks::from_panic;

struct Link {
    setup: Setup,
    orders: Receiver<(u64, Order)>,
}

/// Steps that are being played, and the order that they answer.
type Playing = (u64, Pin<Box<dyn Future<Output = Response>>>);

thread_local! {
    static LINK: OnceCell<Link> = const { OnceCell::new() };
    static PLAYING: RefCell<Option<Playing>> = const { RefCell::new(None) };
    static POSTPONED: RefCell<Vec<(u64, Order)>> = const { RefCell::new(Vec::new()) };
    static IS_FROZEN: Cell<bool> = const { Cell::new(false) };
    /// The engine's count of ticks at the end of the first frame.
    static FIRST_TICK: Cell<Option<u64>> = const { Cell::new(None) };
    static FRAME_DUE: Cell<Option<Instant>> = const { Cell::new(None) };
}

fn setup() -> Setup {
    LINK.with(|link| link.get().map(|link| link.setup.clone())).unwrap_or_default()
}

fn tree() -> Gd<SceneTree> {
    Engine::singleton().get_main_loop().expect("orders are served in the main loop").cast()
}

fn window() -> Gd<Window> {
    tree().get_root().expect("every tree has one")
}

fn tick() -> u64 {
    FIRST_TICK.get().map_or(0, |first| Engine::singleton().get_physics_frames() - first)
}

fn next_order(patience: Duration) -> Option<(u64, Order)> {
    LINK.with(|link| link.get()?.orders.recv_timeout(patience).ok())
}

/// The frame hook.
pub fn frame() {
    const FROZEN_PERIOD: Duration = Duration::from_millis(16);
    let Some(has_fixed_step) = LINK.with(|link| link.get().map(|link| link.setup.has_fixed_step)) else { return };
    if FIRST_TICK.get().is_none() {
        FIRST_TICK.set(Some(Engine::singleton().get_physics_frames()));
        pulse();
        start::send_news();
    }
    POSTPONED.take().into_iter().for_each(|(id, order)| serve(id, order));
    play();
    let is_playing = || PLAYING.with_borrow(Option::is_some);
    let due = if has_fixed_step && !is_playing() { frame_due() } else { Instant::now() };
    loop {
        pulse();
        let stands_still = IS_FROZEN.get() && !is_playing();
        match next_order(if stands_still { FROZEN_PERIOD } else { due.saturating_duration_since(Instant::now()) }) {
            Some((id, order)) => serve(id, order),
            None if stands_still => stay_responsive(),
            None => return,
        }
        // Input is handed to the game at the start of a frame.
        if is_playing() {
            return;
        }
    }
}

/// With a fixed time step the engine does not sleep between frames.
fn frame_due() -> Instant {
    let engine = Engine::singleton();
    let ticks = engine.get_physics_ticks_per_second();
    let rate = Some(engine.get_max_fps()).filter(|cap| *cap > 0).map_or(ticks, |cap| cap.min(ticks));
    let next = FRAME_DUE.get().map(|last| last + Duration::from_secs(1) / rate.max(1) as u32);
    let due = next.unwrap_or_else(Instant::now).max(Instant::now());
    FRAME_DUE.set(Some(due));
    due
}

/// Keeps the system from calling the window dead, and the debugger's messages coming.
fn stay_responsive() {
    const LINES_PER_POLL: usize = 2048;
    DisplayServer::singleton().force_process_and_drop_events();
    let mut debugger = EngineDebugger::singleton();
    if debugger.is_active() {
        (0..LINES_PER_POLL).for_each(|_| debugger.line_poll());
    }
}

/// Takes the debugger's messages, in the middle of a script.
fn on_debugger_message(arguments: &[&Variant]) -> bool {
    let is = |message: &str| arguments.first().is_some_and(|name| message.ends_with(&format!(":{name}")));
    if is(super::wire::SERVE) {
        while let Some((id, order)) = next_order(Duration::ZERO) {
            match order {
                // A script cannot be replaced while it runs.
                Order::Change(_) => POSTPONED.with_borrow_mut(|orders| orders.push((id, order))),
                order => serve(id, order),
            }
        }
    } else if is(super::wire::PAUSE) {
        EngineDebugger::singleton().set_depth(-1);
        EngineDebugger::singleton().set_lines_left(1);
    } else {
        tell(&Report::Located(nodes::stack()));
    }
    true
}

fn serve(id: u64, order: Order) {
    let handle = || match order {
        Order::Tree(request, limit) => Some(nodes::tree(&request, limit)),
        Order::Get(request) => Some(nodes::get(&request)),
        Order::Set(request) => Some(nodes::set(request.node.as_deref(), &request.props).map(Reply::text)),
        Order::Call(request) => Some(nodes::call(&request)),
        Order::Eval(request) => Some(expression::eval(&request)),
        Order::Capture(request) => Some(picture::capture(&request)),
        Order::Pick(request) => Some(pick::pick(&request)),
        Order::Menu(request) => Some(menu::menu(&request)),
        Order::Change(changes) => Some(Ok(reload::apply(&changes))),
        Order::Halted { frame, owner, question } => Some(halted::answer(frame, owner, &question)),
        Order::Breakpoint { path, line, on } => {
            match on {
                true => EngineDebugger::singleton().insert_breakpoint(line, &path),
                false => EngineDebugger::singleton().remove_breakpoint(line, &path),
            }
            None
        }
        Order::Look(viewpoint) => {
            menu::look(&viewpoint);
            None
        }
        Order::Play { steps, freeze } => {
            if let Some((earlier, _)) = PLAYING.take() {
                answer(earlier, Err(error!(BadRequest, "a later step or input took its place")));
            }
            IS_FROZEN.set(freeze.unwrap_or(IS_FROZEN.get()));
            PLAYING.set(Some((id, Box::pin(steps::play(steps)))));
            play();
            None
        }
    };
    if let Some(response) = catch_unwind(AssertUnwindSafe(handle)).unwrap_or_else(|it| Some(Err(from_panic(&*it)))) {
        answer(id, response);
    }
}

fn play() {
    let Some((id, mut steps)) = PLAYING.take() else { return };
    let polled = catch_unwind(AssertUnwindSafe(|| steps.as_mut().poll(&mut Context::from_waker(Waker::noop()))));
    match polled.unwrap_or_else(|panic| Poll::Ready(Err(from_panic(&*panic)))) {
        Poll::Ready(response) => answer(id, response),
        Poll::Pending => PLAYING.set(Some((id, steps))),
    }
}

fn answer(id: u64, response: Response) {
    pulse();
    start::send_news();
    tell(&Report::Answer(id, response));
}
