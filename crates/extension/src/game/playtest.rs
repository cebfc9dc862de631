//! `game playtest`: a game of its own, started frozen, that plays the steps and is stopped.

use std::future::poll_fn;
use std::pin::pin;

use catalog::playtest::{self, FAILED, FILE_ENDING, PASSED, Step};
use catalog::tools::game::Playtest;
use catalog::{Reply, Result, bail, count};
use project::ResPath;
use project::text::Text;

use super::launch::{Launch, USUAL_SEED};
use super::wire::Order;
use super::{inside, options};
use crate::jobs::{self, Job};
use crate::serve::tasks;
use crate::session::session;

/// Past this many lines, a verdict gives only those that tell of a failure.
const MOST_LINES: usize = 40;

struct Test {
    request: Playtest,
    steps: Vec<Step>,
}

pub async fn playtest(request: Playtest) -> Result<Reply> {
    let Some(given) = request.path.clone().filter(|path| !path.is_empty()) else {
        if request.steps.is_empty() {
            bail!(
                BadRequest,
                "give \"steps\", such as [{{\"wait\": 60}}, {{\"expect\": \"score == 0\"}}], or a \"path\""
            );
        }
        let test = Test { steps: playtest::steps(&request.steps)?, request };
        return jobs::run("playtest".into(), jobs::USUAL_WAIT, async move |job| test.play(&job, "").await).await;
    };
    if !request.steps.is_empty() {
        bail!(BadRequest, "give \"steps\" or \"path\"; to keep steps, write them to a *{FILE_ENDING} file with edit");
    }
    let path = session().project.resolve(&given)?;
    let path = if path.file().is_dir() { path } else { session().project.existing(&given)? };
    let mut files = if path.file().is_dir() { session().project.files(&path) } else { vec![path.clone()] };
    files.retain(|file| *file == path || file.as_str().ends_with(FILE_ENDING));
    if files.is_empty() {
        bail!(NotFound, "{path} holds no *{FILE_ENDING} file");
    }
    jobs::run(format!("playtest {path}"), jobs::USUAL_WAIT, async move |job| match path.file().is_dir() {
        true => Ok(play_all(&files, &request, &job).await),
        false => Test::read(&path, &request)?.play(&job, "").await,
    })
    .await
}

/// A line for each that passes, and the whole verdict of each that fails.
async fn play_all(files: &[ResPath], request: &Playtest, job: &Job) -> Reply {
    let (mut passed, mut failed, mut images) = (Vec::new(), Vec::new(), Vec::new());
    for (file, number) in files.iter().zip(1..) {
        let doing = format!("{file} ({number} of {}), ", files.len());
        match async { Test::read(file, request)?.play(job, &doing).await }.await {
            Ok(verdict) if verdict.text.starts_with(PASSED) => passed.push(format!("ok {file}")),
            Ok(verdict) => {
                failed.push(format!("{file}: {}", verdict.text));
                images.extend(verdict.images.into_iter().filter(|_| failed.len() == 1));
            }
            Err(error) => failed.push(format!("{file}: {FAILED}: {error}")),
        }
    }
    let heading = match failed.len() {
        0 => format!("{PASSED}: all {}", count(files.len(), "playtest")),
        some => format!("{FAILED}: {some} of {}", count(files.len(), "playtest")),
    };
    Reply { images, ..Reply::lines([heading].into_iter().chain(failed).chain(passed)) }
}

impl Test {
    /// What the call gives goes before what the file says.
    fn read(path: &ResPath, call: &Playtest) -> Result<Self> {
        let read = || {
            let mut request = playtest::from_file(&Text::decode(path, &path.read()?)?.content)?;
            request.scene = call.scene.clone().filter(|scene| !scene.is_empty()).or(request.scene);
            request.headless = call.headless.or(request.headless);
            request.seed = call.seed.or(request.seed);
            request.user_data = call.user_data.or(request.user_data);
            request.args.extend(call.args.clone());
            request.allow_errors.extend(call.allow_errors.clone());
            Ok(Self { steps: playtest::steps(&request.steps)?, request })
        };
        read().map_err(|error: catalog::Error| error.at(path))
    }

    async fn play(self, job: &Job, doing: &str) -> Result<Reply> {
        let Self { request, steps } = self;
        let (total, wants_picture) = (steps.len(), steps.iter().any(|step| step.capture.is_some()));
        let mut options = options::load()?;
        options.user_data = request.user_data.unwrap_or(options.user_data);
        let headless =
            request.headless.unwrap_or(!wants_picture || options.headless == Some(true) || !link::has_display());
        let seed = Some(request.seed.unwrap_or(USUAL_SEED));
        let launch = Launch { headless, seed, is_frozen: true, is_playtest: true, arguments: request.args, options };
        let game = tasks::in_turn(async { launch.prepare(request.scene.as_deref())?.start() }).await?;
        let remarks = game.remarks();
        let mut playing = pin!(async {
            game.await_start().await?;
            game.ask(Order::Play { steps, freeze: None }).await
        });
        let outcome = poll_fn(|context| {
            job.report(
                format!("{doing}step {} of {total}, tick {}", game.step(), game.tick()),
                Some(game.step() as f64 / total as f64),
            );
            playing.as_mut().poll(context)
        })
        .await;
        game.stop();

        let mut found = game.take_findings();
        let (missed, errors) =
            (found.checks.iter().filter(|holds| !**holds).count(), game.errors(&request.allow_errors));
        let has_passed = outcome.is_ok() && missed == 0 && errors == 0;
        let mut facts = Vec::new();
        match outcome {
            Err(error) if found.step == 0 => facts.push(error.message),
            Err(error) => facts.push(format!("step {}: {}", found.step, error.message)),
            Ok(_) if missed > 0 => {
                facts.push(format!("{missed} of {} did not hold", count(found.checks.len(), "check")))
            }
            Ok(_) if found.checks.is_empty() => facts.push("nothing was checked".into()),
            Ok(_) => facts.push(format!("{} held", count(found.checks.len(), "check"))),
        }
        facts.extend(
            (1..total).contains(&found.step).then(|| format!("{} not played", count(total - found.step, "step"))),
        );
        facts.push(count(errors, "error"));
        facts.push(format!("{}, {}", game.scene, count(game.tick() as usize, "tick")));
        let mut text = format!("{}: {}", if has_passed { PASSED } else { FAILED }, facts.join("; "));
        if found.lines.len() > MOST_LINES {
            found.lines.retain(|line| line.split(' ').nth(1) != Some("ok"));
        }
        text.extend(found.lines.iter().map(|line| format!("\n{}", line.replace('\n', " "))));
        text += &(game.news() + &remarks);
        if wants_picture && headless {
            text += "\nNo picture: the game ran headless, and has no pixels.";
        }
        Ok(Reply { text, images: inside::contact_sheet(&found.frames).into_iter().collect() })
    }
}
