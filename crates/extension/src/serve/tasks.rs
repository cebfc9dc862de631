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

/// Starts a new frame.
pub fn resume() {
    let waiting = state(|tasks: &mut Tasks| {
        tasks.frame += 1;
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

pub fn frame_number() -> u64 {
    state(|tasks: &mut Tasks| tasks.frame)
}

/// Lets the editor do its deferred work.
pub async fn next_frame() {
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
