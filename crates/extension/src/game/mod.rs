//! The `game` tool.
//!
//! A game is a process of its own that loads this library too ([`inside`]) and calls in to the editor. There is
//! one live game, which is the person's or the one that `run` started, and any number of playtests beside it.

mod breakpoints;
mod camera;
pub mod debug;
pub mod debugger;
mod halts;
pub mod inside;
mod launch;
pub mod live;
mod news;
mod options;
mod overlay;
mod playtest;
mod running;
mod user_data;
mod wire;

use std::collections::HashMap;
use std::rc::Rc;

use catalog::playtest::{Span, Step};
use catalog::tools::game::{Game as Action, Run};
use catalog::{Error, Reply, Result, bail, error, list_some};
use godot::classes::{EditorPlugin, Os};
use godot::prelude::*;
use link::{Channel, Switchboard};

use self::launch::Launch;
use self::running::Game;
use self::wire::{Order, Origins, Report};
use crate::scenes::tabs;
use crate::session::{note, state};
use crate::{engine, jobs, person};

#[derive(Default)]
struct Games {
    switchboard: Option<Switchboard<Report>>,
    /// Games that have called in, until their launchers take them.
    callers: HashMap<String, Channel<Report>>,
    /// It stays after its end, so that the next call can say how it ended.
    live: Option<Rc<Game>>,
}

pub fn start(plugin: &mut Gd<EditorPlugin>) {
    match Switchboard::start() {
        Ok(switchboard) => {
            Os::singleton().set_environment(wire::ADDRESS_VARIABLE, &switchboard.address());
            state(|games: &mut Games| games.switchboard = Some(switchboard));
        }
        Err(cause) => godot_error!("Estragon cannot reach games: {cause}"),
    }
    debugger::start(plugin);
}

fn live() -> Option<Rc<Game>> {
    state(|games: &mut Games| games.live.clone())
}

fn make_live(game: Game) -> Rc<Game> {
    let game = Rc::new(game);
    live::reset();
    state(|games: &mut Games| games.live = Some(Rc::clone(&game)));
    game
}

fn running() -> Option<Rc<Game>> {
    live().filter(|game| game.ending().is_none())
}

fn require_running() -> Result<Rc<Game>> {
    match live() {
        Some(game) if game.ending().is_none() => Ok(game),
        Some(game) => bail!(NotFound, "no game is running: {}; call game run{}", game.status(), game.news()),
        None => bail!(NotFound, "no game is running; call game run, or game playtest for a whole test in one call"),
    }
}

/// A line for `inspect status`.
pub fn status() -> Option<String> {
    running().map(|game| format!("{}, {}", game.scene, game.status()))
}

/// Called each frame.
pub fn tend() {
    let next = || state(|games: &mut Games| games.switchboard.as_ref()?.callers.try_recv().ok());
    while let Some((name, channel)) = next() {
        if !name.is_empty() {
            state(|games: &mut Games| games.callers.insert(name, channel));
            continue;
        }
        match running().inspect(|game| game.listen()).filter(|game| game.ending().is_none()) {
            // One more instance of the same run.
            Some(game) if game.is_persons() => continue,
            Some(game) => {
                game.stop();
                note("The person has started the game, which ended your run.".into());
            }
            None => {}
        }
        let scene = launch::main_scene().filter(|_| !engine::editor().is_playing_scene());
        let scene = scene.unwrap_or_else(|| launch::path_of(&engine::editor().get_playing_scene().to_string()));
        make_live(Game::persons(scene, channel));
    }
    halts::watch();
    if let Some(game) = running() {
        game.listen();
        camera::follow(&game);
        live::tend(&game);
        debug::screen(game);
    }
}

pub async fn answer(action: Action, limit: usize) -> Result<Reply> {
    let order = match action {
        Action::Playtest(request) => return playtest::playtest(request).await,
        Action::Run(request) => return run(request).await,
        Action::Options(request) => return options::change(&request.set),
        Action::Stop(_) => return stop(),
        Action::Step(request) => {
            let goes_on = request.frozen == Some(false);
            let until = request.until.filter(|text| !text.is_empty());
            let ticks = request.ticks.filter(|ticks| *ticks > 0).or(until.is_none().then_some(u64::from(!goes_on)));
            let step = serde_json::json!({"ticks": ticks, "until": until});
            return play(&step, Some(!goes_on)).await;
        }
        Action::Input(request) => return play(&serde_json::json!(request), None).await,
        Action::Pick(request) => return pick(Order::Pick(request)).await,
        Action::Menu(request) => {
            let view = request.set.get("camera").and_then(|view| view.as_str()).map(str::to_lowercase);
            let reply = ask(Order::Menu(request)).await?;
            view.into_iter().for_each(camera::choose);
            return Ok(reply);
        }
        Action::Tree(request) => Order::Tree(request, limit),
        Action::Get(request) => Order::Get(request),
        Action::Set(request) => Order::Set(request),
        Action::Call(request) => Order::Call(request),
        Action::Eval(request) => Order::Eval(request),
        Action::Capture(request) => Order::Capture(request),
    };
    ask(order).await
}

/// The game's answer, with its state and what it has logged since the last one.
async fn ask(order: Order) -> Result<Reply> {
    let game = require_running()?;
    let answer = game.ask(order).await;
    report(&game, answer)
}

fn report(game: &Game, answer: Result<Reply>) -> Result<Reply> {
    match answer {
        Ok(reply) => {
            Ok(Reply { text: format!("{}\n({}){}", reply.text, game.status(), game.news()).trim().into(), ..reply })
        }
        Err(error) => Err(Error { message: error.message + &game.news(), ..error }),
    }
}

fn require_not_persons() -> Result<()> {
    if running().is_some_and(|game| game.is_persons()) || engine::editor().is_playing_scene() {
        bail!(
            UserBusy,
            "the person started the game that is running; you can inspect it, and game playtest runs beside it"
        );
    }
    Ok(())
}

async fn run(request: Run) -> Result<Reply> {
    require_not_persons()?;
    let options = options::load()?;
    let headless = request.headless.or(options.headless).unwrap_or(engine::is_headless());
    let seed = request.seed.or(request.frozen.then_some(launch::USUAL_SEED));
    let launch =
        Launch { headless, seed, is_frozen: request.frozen, is_playtest: false, arguments: request.args, options };
    let prepared = launch.prepare(request.scene.as_deref())?;
    running().inspect(|game| game.stop());
    // The editor's debugger takes another port only once it has noticed that its last game is gone.
    crate::serve::tasks::until(std::time::Duration::from_secs(2), || !debugger::session_count().1).await;
    require_not_persons()?;
    let game = make_live(prepared.start()?);
    let started = game.await_start().await;
    let outcome = if game.errors(&[]) > 0 { "with errors" } else { "and ran its first frame" };
    let text = format!("Started {}{}, {outcome}.", game.scene, if headless { " headless" } else { "" });
    debug::or_halt(&game, started.map(|()| Reply::text(text + &game.remarks()))).await
}

fn stop() -> Result<Reply> {
    require_not_persons()?;
    let Some(game) = live() else { return Ok(Reply::text("No game is running.")) };
    let text = match game.ending() {
        Some(_) => format!("No game is running: {}.", game.status()),
        None => format!("Stopped {} at tick {}.", game.scene, game.tick()),
    };
    game.stop();
    Ok(Reply::text(text + &game.news()))
}

/// `step` and `input`, each as a playtest of one step.
async fn play(given: &serde_json::Value, freeze: Option<bool>) -> Result<Reply> {
    let step = Step::read(given.as_object().expect("arguments are an object"))?;
    let game = require_running()?;
    require_not_persons()?;
    if game.is_halted() {
        bail!(BadRequest, "the game is {}, so it takes no input or steps; call debug continue", game.locate().await);
    }
    let title = format!("game step of {} ticks", step.span.unwrap_or(Span::Ticks(600)).ticks(60));
    jobs::run(title, jobs::USUAL_WAIT, async move |_| {
        game.take_findings();
        let answer = game.ask(Order::Play { steps: vec![step], freeze }).await;
        debug::or_halt(&game, answer.map(|_| Reply::lines(game.take_findings().lines))).await
    })
    .await
}

async fn pick(order: Order) -> Result<Reply> {
    let game = require_running()?;
    let answer = game.ask(order).await?;
    let (mut lines, origins): (Vec<String>, Origins) =
        serde_json::from_str(&answer.text).map_err(|cause| error!(Internal, "{cause}"))?;
    let scene = tabs::current();
    let in_editor = |(file, path): &(String, String)| {
        let scene = scene.as_ref().filter(|scene| scene.path() == *file)?;
        scene.descend(&scene.root, path).map(|node| (node, format!("Selected {path} in {file}.")))
    };
    match (origins.iter().find_map(in_editor).filter(|_| person::busy().is_none()), origins.is_empty()) {
        (Some((node, said)), _) => {
            engine::selection().clear();
            engine::selection().add_node(&node);
            lines.push(said);
        }
        (None, false) => {
            let places = origins.iter().map(|(file, path)| format!("{path} in {file}"));
            lines.push(format!("Not selected in the editor; the first is {}.", list_some(places, 3)));
        }
        (None, true) if lines.is_empty() => lines.push("Nothing is there.".into()),
        (None, true) => lines.push("The first was made by a script, and is in no scene file.".into()),
    }
    report(&game, Ok(Reply::lines(lines)))
}
