//! `build archive`

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use catalog::tools::build::Archive;
use catalog::{Reply, Result, bail, count, list_some};
use project::archive::Sources;
use project::{ResPath, guard};

use super::export::{make_folder, megabytes};
use crate::jobs;
use crate::serve::tasks;
use crate::session::session;

pub async fn archive(request: Archive) -> Result<Reply> {
    let path = destination(request.path.as_deref().filter(|path| !path.is_empty()))?;
    guard::check_writable(&session().permissions()?, &path)?;
    let (project, unsaved) = (session().project.clone(), super::left_out()?);
    make_folder(path.file())?;
    jobs::run("archive".into(), jobs::USUAL_WAIT, async move |job| {
        let (done, to) = (Arc::new(AtomicUsize::new(0)), path.clone());
        // A cancelled job drops the counter, and that stops the worker.
        let counter = Arc::downgrade(&done);
        let worker = std::thread::spawn(move || -> Result<_> {
            let sources = Sources::of(&project)?;
            let go_on = |files| counter.upgrade().inspect(|done| done.store(files, Ordering::Relaxed)).is_some();
            Ok((sources.write(&to, go_on)?, sources))
        });
        while !tasks::rest_until(Duration::from_millis(500), || worker.is_finished()).await {
            job.report(count(done.load(Ordering::Relaxed), "file"), None);
        }
        let (bytes, Sources { files, left_out }) = worker.join().map_err(|panic| tasks::from_panic(&*panic))??;
        let lines = [
            format!("Archived {} in {path} ({}).", count(files.len(), "file"), megabytes(bytes)),
            format!("Left out: {}", list_some(left_out, 20)),
        ];
        Ok(Reply::lines(lines.into_iter().chain(unsaved)))
    })
    .await
}

/// An earlier archive may be the only copy of that state, so each gets a name of its own.
fn destination(given: Option<&str>) -> Result<ResPath> {
    let project = &session().project;
    let path = match given {
        Some(given) => project.vacant(given)?,
        None => {
            let names = (1..).map(|number| format!("res://build/sources-{number}.zip"));
            let mut free = names.filter(|name| !project.resolve(name).is_ok_and(|path| path.file().exists()));
            project.resolve(&free.next().expect("there are more numbers than files"))?
        }
    };
    if path.extension() != "zip" {
        bail!(BadRequest, "an archive's \"path\" ends in .zip, and {path} does not");
    }
    Ok(path)
}
