//! Work that may outlast a call, and the `jobs` tool.
//!
//! A handler hands its future to [`run`]. The job lives in the editor, so any client can pick it up. It runs beside
//! other calls: whatever it changes in the project, it changes inside [`tasks::in_turn`]. Cancelling drops the
//! future, so a job cleans up in `Drop`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;
use std::time::{Duration, Instant};

use catalog::tools::jobs::{Cancel, Get, Jobs};
use catalog::wire::{Progress, Response};
use catalog::{Reply, Result, bail, error};

use crate::serve::tasks;
use crate::session::state;

/// How long a call waits for its job before it answers with the `job_id`.
pub const USUAL_WAIT: Duration = Duration::from_secs(25);
/// Clients give up on a call after 60 s.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const KEPT_RESULTS: usize = 20;

#[derive(Clone)]
pub struct Job(Rc<RefCell<Record>>);

struct Record {
    id: u64,
    title: String,
    began: Instant,
    progress: Progress,
    is_cancelled: bool,
    /// How long it took, and what came of it.
    end: Option<(Duration, Response)>,
}

#[derive(Default)]
struct All {
    jobs: VecDeque<Job>,
    last_id: u64,
}

impl Job {
    /// Says what the job is doing now, and which part of it is done (0 to 1) if that is known.
    pub fn report(&self, message: impl Into<String>, fraction: Option<f64>) {
        self.0.borrow_mut().progress = Progress { message: message.into(), fraction };
    }

    fn has_ended(&self) -> bool {
        self.0.borrow().end.is_some()
    }

    fn line(&self) -> String {
        let Record { id, title, began, progress, is_cancelled, end } = &*self.0.borrow();
        let status = match end {
            Some(_) if *is_cancelled => "cancelled".into(),
            Some((took, Ok(_))) => format!("finished in {:.1} s", took.as_secs_f64()),
            Some((took, Err(_))) => format!("failed after {:.1} s", took.as_secs_f64()),
            None => {
                let percent = progress.fraction.map(|done| format!(", {:.0}%", done * 100.0)).unwrap_or_default();
                let doing = if progress.message.is_empty() { String::new() } else { format!(": {}", progress.message) };
                format!("running for {} s{percent}{doing}", began.elapsed().as_secs())
            }
        };
        format!("job_id {id} ({title}): {status}")
    }

    /// Its result, or where it stands after `patience`.
    async fn wait(&self, patience: Duration) -> Response {
        let ended = tasks::rest_until(patience, || {
            if let Some(slot) = state(|current: &mut Current| current.0.clone()) {
                *slot.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(self.0.borrow().progress.clone());
            }
            self.has_ended()
        });
        tasks::aside(ended).await;
        let record = self.0.borrow();
        match &record.end {
            Some(_) if record.is_cancelled => Ok(Reply::text(self.line())),
            Some((_, response)) => response.clone(),
            None => Ok(Reply::text(format!("{}\nNot finished yet; jobs get waits for the result.", self.line()))),
        }
    }
}

/// Starts `work` as a job, and answers with its result, or with its `job_id` if it takes longer than `patience`.
pub async fn run(title: String, patience: Duration, work: impl AsyncFnOnce(Job) -> Response + 'static) -> Response {
    let job = state(|all: &mut All| {
        all.last_id += 1;
        let (id, began, progress) = (all.last_id, Instant::now(), Progress::default());
        let job = Job(Rc::new(RefCell::new(Record { id, title, began, progress, is_cancelled: false, end: None })));
        if let Some(oldest) = all.jobs.iter().position(Job::has_ended).filter(|_| all.jobs.len() >= KEPT_RESULTS) {
            all.jobs.remove(oldest);
        }
        all.jobs.push_back(job.clone());
        job
    });
    let own = job.clone();
    tasks::spawn_aside(async move {
        let response = {
            let mut work = pin!(work(own.clone()));
            poll_fn(|context| {
                if own.0.borrow().is_cancelled {
                    return Poll::Ready(Ok(Reply::default()));
                }
                let polled = catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context)));
                polled.unwrap_or_else(|panic| Poll::Ready(Err(tasks::from_panic(&*panic))))
            })
            .await
        };
        let mut record = own.0.borrow_mut();
        record.end = Some((record.began.elapsed(), response));
    });
    job.wait(patience).await
}

pub fn is_any_running() -> bool {
    state(|all: &mut All| !all.jobs.iter().all(Job::has_ended))
}

/// The titles of the jobs that have not ended.
pub fn running() -> Vec<String> {
    let title = |job: &Job| (!job.has_ended()).then(|| job.0.borrow().title.clone());
    state(|all: &mut All| all.jobs.iter().filter_map(title).collect())
}

pub async fn answer(action: Jobs) -> Response {
    match action {
        Jobs::Get(Get { job_id, wait }) => {
            let asked = wait.map(|seconds| Duration::from_secs_f64(seconds.clamp(0.0, LONGEST_WAIT.as_secs_f64())));
            find(job_id)?.wait(asked.unwrap_or(USUAL_WAIT)).await
        }
        Jobs::List(_) => {
            let lines: Vec<_> = state(|all: &mut All| all.jobs.iter().map(Job::line).collect());
            Ok(if lines.is_empty() { Reply::text("No jobs.") } else { Reply::lines(lines) })
        }
        Jobs::Cancel(Cancel { job_id }) => {
            let job = find(job_id)?;
            if job.has_ended() {
                bail!(BadRequest, "there is nothing to cancel; {}", job.line());
            }
            job.0.borrow_mut().is_cancelled = true;
            job.wait(USUAL_WAIT).await
        }
    }
}

fn find(id: u64) -> Result<Job> {
    let found = state(|all: &mut All| all.jobs.iter().find(|job| job.0.borrow().id == id).cloned());
    found.ok_or_else(|| error!(NotFound, "no job {id} in this editor; jobs list gives those that it has"))
}

/// Where a call's connection finds the progress of the job that the call waits for.
#[derive(Clone, Default)]
pub struct ProgressSlot(Arc<Mutex<Option<Progress>>>);

/// The slot of the call that is being polled.
#[derive(Default)]
struct Current(Option<ProgressSlot>);

impl ProgressSlot {
    pub fn take(&self) -> Option<Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Runs `call` so that its waits for jobs report here.
    pub async fn follow(self, call: impl Future<Output = Response>) -> Response {
        let mut call = pin!(call);
        poll_fn(|context| {
            state(|current: &mut Current| current.0 = Some(self.clone()));
            let polled = call.as_mut().poll(context);
            state(|current: &mut Current| current.0 = None);
            polled
        })
        .await
    }
}
