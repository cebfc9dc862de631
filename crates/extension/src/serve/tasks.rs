//! Handlers that span frames.
//!
//! A handler is a future, polled once a frame. It holds the turn, and so keeps other calls waiting, until it
//! ends. Nothing between two of its `await`s can be interrupted by the person or the editor.

use std::any::Any;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::mpsc::SyncSender;
use std::task::{Context, Poll, Waker};

use catalog::wire::Response;
use catalog::{Error, Reply, error};

use crate::session::state;

struct Task {
    future: Pin<Box<dyn Future<Output = Response>>>,
    reply: Option<SyncSender<Response>>,
}

#[derive(Default)]
struct Tasks {
    waiting: Vec<Task>,
    frame: u64,
}

pub fn spawn(handler: impl Future<Output = Response> + 'static, reply: SyncSender<Response>) {
    poll(Task { future: Box::pin(handler), reply: Some(reply) });
}

/// Runs work that no client waits for.
pub fn spawn_chore(chore: impl Future<Output = ()> + 'static) {
    let future = async {
        chore.await;
        Ok(Reply::default())
    };
    poll(Task { future: Box::pin(future), reply: None });
}

/// Starts a new frame.
pub fn resume() {
    let waiting = state(|tasks: &mut Tasks| {
        tasks.frame += 1;
        std::mem::take(&mut tasks.waiting)
    });
    waiting.into_iter().for_each(poll);
}

fn poll(mut task: Task) {
    let polled = catch_unwind(AssertUnwindSafe(|| task.future.as_mut().poll(&mut Context::from_waker(Waker::noop()))));
    match polled.unwrap_or_else(|panic| Poll::Ready(Err(from_panic(&*panic)))) {
        Poll::Ready(response) => drop(task.reply.map(|reply| reply.send(response))),
        Poll::Pending => state(|tasks: &mut Tasks| tasks.waiting.push(task)),
    }
}

pub fn from_panic(panic: &(dyn Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    error!(Internal, "a fault in Estragon, please report it: {}", text.unwrap_or("no message"))
}

pub fn is_turn_free() -> bool {
    !is_any_waiting()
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
