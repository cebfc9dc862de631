//! The `debug` tool.

use std::rc::Rc;
use std::time::Duration;

use catalog::tools::debug::{Debug, Stride};
use catalog::{Reply, Result, bail};

use super::halts::{self, Halt};
use super::running::Game;
use super::wire::{self, Order, Question};
use super::{breakpoints, report, require_not_persons, require_running};
use crate::serve::tasks;

/// How long a game that was let go gets to halt again, and one that must.
const GRACE: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(5);

pub async fn answer(action: Debug) -> Result<Reply> {
    let stride = match action {
        Debug::Set(request) => return breakpoints::set(&request),
        Debug::Remove(request) => return breakpoints::remove(&request),
        Debug::Clear(request) => return breakpoints::clear(request.person_asked),
        Debug::List(_) => return Ok(breakpoints::list()),
        Debug::State(request) => return state(&*require_running()?, request.frame).await,
        Debug::Evaluate(request) => {
            let game = require_halted()?;
            return report(&game, inquire(&game, request.frame, Question::Value(request.expr)).await);
        }
        Debug::Pause(_) => {
            let game = require_running()?;
            if !game.is_halted() {
                require_not_persons()?;
                halts::release(&game.line, wire::PAUSE, true);
            }
            return await_halt(&game, true).await;
        }
        Debug::Continue(_) => None,
        Debug::Step(request) => Some(request.by.unwrap_or(Stride::Over)),
    };
    let game = if stride == Some(Stride::Frame) { require_running()? } else { require_halted()? };
    let message = match stride {
        None => "continue",
        Some(Stride::Over) => "next",
        Some(Stride::Into) => "step",
        Some(Stride::Out) => "out",
        Some(Stride::Frame) => return finish_frame(&game).await,
    };
    halts::release(&game.line, message, stride.is_some());
    await_halt(&game, stride.is_some()).await
}

fn require_halted() -> Result<Rc<Game>> {
    let game = require_running()?;
    if !game.is_halted() {
        bail!(BadRequest, "the game has not halted ({}); set a breakpoint, or call debug pause", game.status());
    }
    Ok(game)
}

async fn inquire(game: &Game, frame: usize, question: Question) -> Result<Reply> {
    let depth = game.stack().await.len();
    if frame >= depth {
        bail!(NotFound, "no frame {frame}: the main thread's stack has {}", catalog::count(depth, "call"));
    }
    let owner = halts::owner_of(&game.line, frame).await;
    game.ask(Order::Halted { frame, owner, question }).await
}

pub async fn state(game: &Game, frame: usize) -> Result<Reply> {
    match game.is_halted() {
        true => report(game, inquire(game, frame, Question::State).await),
        false => report(game, Ok(Reply::text("Not halted."))),
    }
}

async fn await_halt(game: &Game, is_due: bool) -> Result<Reply> {
    let patience = if is_due && !game.is_frozen() { PATIENCE } else { GRACE };
    tasks::aside(tasks::until(patience, || game.is_halted() || game.ending().is_some())).await;
    match is_due && !game.is_halted() && game.ending().is_none() {
        true => report(game, Ok(Reply::text("No script has run since; it halts at the next line that does."))),
        false => state(game, 0).await,
    }
}

async fn finish_frame(game: &Game) -> Result<Reply> {
    require_not_persons()?;
    let mut steps = Vec::new();
    if game.is_halted() {
        game.ask(Order::Play { steps: Vec::new(), freeze: Some(true) }).await?;
        halts::release(&game.line, "continue", false);
    } else {
        steps.push(catalog::playtest::Step { span: Some(catalog::playtest::Span::Ticks(1)), ..Default::default() });
    }
    let answer = game.ask(Order::Play { steps, freeze: Some(true) }).await;
    or_halt(game, answer).await
}

/// A halt on the way is no failure of a call that lets the game run.
pub async fn or_halt(game: &Game, answer: Result<Reply>) -> Result<Reply> {
    if answer.is_err() && game.is_halted() { state(game, 0).await } else { report(game, answer) }
}

/// Lets the game go on from a breakpoint whose condition does not hold.
pub fn screen(game: Rc<Game>) {
    if halts::now() != Halt::Unscreened {
        return;
    }
    halts::set(Halt::Screening);
    tasks::spawn_aside(async move {
        let owner = halts::owner_of(&game.line, 0).await;
        let answer = game.ask(Order::Halted { frame: 0, owner, question: Question::Applies(breakpoints::own()) }).await;
        match answer {
            _ if halts::now() != Halt::Screening => {}
            Ok(reply) if reply.text == "false" => halts::release(&game.line, "continue", false),
            Ok(_) => halts::set(Halt::Yes),
            Err(error) => {
                crate::session::note(format!(
                    "The game halted since a breakpoint's condition failed: {}",
                    error.message
                ));
                halts::set(Halt::Yes);
            }
        }
    });
}
