//! Handlers that span frames.
//!
//! A handler is a future, polled once a frame. It holds the turn, and so keeps other calls waiting, until it
//! ends or steps [`aside`]. Nothing between two of its `await`s can be interrupted by the person or the editor.

use std::any::Any;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::mpsc::SyncSender;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use catalog::wire::Response;
use catalog::{Error, Reply, error};

use crate::session::state;

struct Task {
    future: Pin<Box<dyn Future<Output = Response>>>,
    reply: Option<SyncSender<Response>>,
    is_aside: bool,
}

#[derive(Default)]
struct Tasks {
    waiting: VecDeque<Task>,
    frame: u64,
    /// Whether the task that is being polled has stepped aside.
    is_aside: bool,
    /// Whether a task waits for something that the editor's frames bring about.
    wants_frames: bool,
}

pub fn spawn(handler: impl Future<Output = Response> + 'static, reply: SyncSender<Response>) {
    poll(Task { future: Box::pin(handler), reply: Some(reply), is_aside: false });
}

/// Runs work that no client waits for.
pub fn spawn_chore(chore: impl Future<Output = ()> + 'static) {
    let future = async {
        chore.await;
        Ok(Reply::default())
    };
    poll(Task { future: Box::pin(future), reply: None, is_aside: false });
}

/// Runs work beside the calls, from the next frame on.
pub fn spawn_aside(work: impl Future<Output = ()> + 'static) {
    let future = Box::pin(async {
        work.await;
        Ok(Reply::default())
    });
    state(|tasks: &mut Tasks| {
        tasks.waiting.push_back(Task { future, reply: None, is_aside: true });
        tasks.wants_frames = true;
    });
}

/// Starts a new frame.
pub fn resume() {
    let waiting = state(|tasks: &mut Tasks| {
        tasks.frame += 1;
        tasks.wants_frames = false;
        tasks.waiting.len()
    });
    (0..waiting).filter_map(|_| state(|tasks: &mut Tasks| tasks.waiting.pop_front())).for_each(poll);
}

fn poll(mut task: Task) {
    state(|tasks: &mut Tasks| tasks.is_aside = task.is_aside);
    let polled = catch_unwind(AssertUnwindSafe(|| task.future.as_mut().poll(&mut Context::from_waker(Waker::noop()))));
    match polled.unwrap_or_else(|panic| Poll::Ready(Err(from_panic(&*panic)))) {
        Poll::Ready(response) => drop(task.reply.map(|reply| reply.send(response))),
        Poll::Pending => state(|tasks: &mut Tasks| tasks.waiting.push_back(Task { is_aside: tasks.is_aside, ..task })),
    }
}

pub fn from_panic(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    error!(Internal, "a fault in Estragon, please report it: {}", text.unwrap_or("no message"))
}

pub fn is_turn_free() -> bool {
    state(|tasks: &mut Tasks| tasks.waiting.iter().all(|task| task.is_aside))
}

pub fn is_any_waiting() -> bool {
    state(|tasks: &mut Tasks| !tasks.waiting.is_empty())
}

pub fn wants_frames() -> bool {
    state(|tasks: &mut Tasks| tasks.wants_frames)
}

pub fn frame_number() -> u64 {
    state(|tasks: &mut Tasks| tasks.frame)
}

/// Lets the editor do its deferred work.
pub async fn next_frame() {
    state(|tasks: &mut Tasks| tasks.wants_frames = true);
    next_unhurried_frame().await;
}

async fn next_unhurried_frame() {
    let now = frame_number();
    poll_fn(|_| if frame_number() > now { Poll::Ready(()) } else { Poll::Pending }).await;
}

/// Whether `condition` came to hold in time.
pub async fn until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        next_frame().await;
    }
    true
}

/// Like [`until`], for a long wait on a thread or a process: the editor sleeps between frames as usual.
pub async fn rest_until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !condition() {
        if began.elapsed() >= patience {
            return false;
        }
        next_unhurried_frame().await;
    }
    true
}

/// For work that runs aside: waits for the turn, and keeps other calls waiting during `work`.
pub async fn in_turn<T>(work: impl Future<Output = T>) -> T {
    while !is_turn_free() {
        next_frame().await;
    }
    let was_aside = state(|tasks: &mut Tasks| std::mem::replace(&mut tasks.is_aside, false));
    let result = work.await;
    state(|tasks: &mut Tasks| tasks.is_aside = was_aside);
    result
}

/// Lets other calls run during a long wait, and takes the turn again afterwards.
pub async fn aside<T>(wait: impl Future<Output = T>) -> T {
    let was_aside = state(|tasks: &mut Tasks| std::mem::replace(&mut tasks.is_aside, true));
    let result = wait.await;
    while !was_aside && !is_turn_free() {
        next_frame().await;
    }
    state(|tasks: &mut Tasks| tasks.is_aside = was_aside);
    result
}
