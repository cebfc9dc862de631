//! Playing steps, for `playtest`, `step` and `input` alike. The future is polled once between two frames.

use std::future::poll_fn;
use std::task::Poll;

use catalog::playtest::Step;
use catalog::wire::Response;
use catalog::{Reply, Result, count, error};
use godot::classes::Engine;
use godot::prelude::*;

use super::expression::Scope;
use super::input::{self, Button};
use super::watch::Watches;
use super::{nodes, picture, setup, tell, tick};
use crate::game::wire::Report;

const USUAL_PATIENCE: u64 = 600;

struct Player {
    watches: Watches,
    /// Released when the step ends, however it does.
    held: Vec<Button>,
    usual_catch_up: i32,
    /// How its lines start.
    prefix: String,
}

impl Drop for Player {
    fn drop(&mut self) {
        self.release();
        self.watches.lines().into_iter().for_each(|line| tell(&Report::Said(line)));
        Engine::singleton().set_max_physics_steps_per_frame(self.usual_catch_up);
    }
}

pub async fn play(steps: Vec<Step>) -> Response {
    let mut engine = Engine::singleton();
    let usual_catch_up = engine.get_max_physics_steps_per_frame();
    // A frame that is late would run several ticks, and overshoot.
    engine.set_max_physics_steps_per_frame(1);
    let mut player = Player { watches: Watches::default(), held: Vec::new(), usual_catch_up, prefix: String::new() };
    let is_playtest = setup().is_playtest;
    for (step, number) in steps.iter().zip(1..) {
        if is_playtest {
            tell(&Report::Playing(number));
            player.prefix = format!("{number} ");
        }
        let played = player.play(step).await;
        if is_playtest && (played != Ok(true) || (number == steps.len() && steps.iter().all(|it| it.capture.is_none())))
        {
            picture::add_to_sheet("end");
        }
        if !played? {
            break;
        }
    }
    Ok(Reply::default())
}

impl Player {
    fn say(&self, text: String) {
        tell(&Report::Said(format!("{}{text}", self.prefix)));
    }

    fn check(&self, holds: bool, text: String) {
        tell(&Report::Checked(holds));
        self.say(format!("{} {text}", if holds { "ok" } else { "FAIL" }));
    }

    fn release(&mut self) {
        self.held.drain(..).for_each(|button| button.send(false));
    }

    async fn next_tick(&mut self) {
        let now = tick();
        poll_fn(|_| if tick() > now { Poll::Ready(()) } else { Poll::Pending }).await;
        self.watches.sample();
    }

    /// Returns whether the steps that follow still make sense.
    async fn play(&mut self, step: &Step) -> Result<bool> {
        step.watch.iter().try_for_each(|text| self.watches.add(text).map_err(|error| error.at(text)))?;
        if let Some((node, props)) = &step.set {
            self.say(format!("set {}", nodes::set(Some(node), props)?));
        }
        for text in &step.eval {
            let value = Scope::root().value(text).map_err(|error| error.at(text))?;
            if !value.is_nil() || !text.ends_with(')') {
                self.say(format!("{text} is {}", nodes::brief(&value)));
            }
        }
        self.watches.sample();
        let gave_input = self.press(step).await?;
        let ticks = step.span.map(|span| span.ticks(Engine::singleton().get_physics_ticks_per_second()));
        let mut arrived = true;
        match &step.until {
            Some(text) => arrived = self.until(text, ticks.unwrap_or(USUAL_PATIENCE), gave_input).await?,
            None => {
                for _ in 0..ticks.unwrap_or(0).max(gave_input.into()) {
                    self.next_tick().await;
                }
            }
        }
        if !self.held.is_empty() {
            self.release();
            self.next_tick().await;
        }
        for text in step.expect.iter().filter(|_| arrived) {
            match Scope::root().test(text) {
                // Where an equality holds, its text gives the value.
                Ok((true, _)) if text.contains("==") && !text.contains(['<', '>']) => self.check(true, text.clone()),
                Ok((true, met)) => self.check(true, format!("{text}{}", met.describe(true))),
                Ok((false, met)) => self.check(false, format!("{text}{} at tick {}", met.describe(false), tick())),
                Err(error) => self.check(false, format!("{text}: {}", error.message)),
            }
        }
        if let Some(caption) = step.capture.as_ref().filter(|_| arrived) {
            picture::add_to_sheet(caption);
        }
        Ok(arrived)
    }

    /// Returns whether there is input for the next frame.
    async fn press(&mut self, step: &Step) -> Result<bool> {
        let names = step.input.iter().map(String::as_str);
        let clicks = step.click.is_some() && !step.input.iter().any(|name| name.starts_with("mouse:"));
        let buttons = names.chain(clicks.then_some("mouse:left")).map(|name| Button::named(name, step.strength));
        let buttons: Vec<_> = buttons.collect::<Result<_>>()?;
        step.mouse.as_ref().map(input::move_to).transpose()?;
        step.motion.map(Vector2::from_array).into_iter().for_each(input::move_by);
        if let Some(place) = &step.click {
            let control = input::move_to(place)?;
            self.next_tick().await;
            control.as_ref().map(input::require_hovered).transpose()?;
        }
        buttons.iter().for_each(|button| button.send(step.pressed != Some(false)));
        step.text.as_deref().into_iter().for_each(input::type_text);
        let gave_input = !buttons.is_empty() || step.mouse.is_some() || step.motion.is_some() || step.text.is_some();
        if step.pressed.is_none() {
            self.held = buttons;
        }
        Ok(gave_input)
    }

    async fn until(&mut self, text: &str, patience: u64, gave_input: bool) -> Result<bool> {
        let last = tick() + patience;
        if gave_input {
            self.next_tick().await;
        }
        loop {
            let outcome = Scope::root().test(text);
            let said = match outcome {
                Ok((true, met)) => {
                    self.check(true, format!("until {text}{} at tick {}", met.describe(true), tick()));
                    return Ok(true);
                }
                // What is missing or null now may be there later.
                _ if tick() < last => {
                    self.next_tick().await;
                    continue;
                }
                Ok((false, met)) => met.describe(false),
                Err(cause) => return Err(error!(BadRequest, "until {text}: {}", cause.message)),
            };
            self.check(false, format!("until {text}{said}: not within {}", count(patience as usize, "tick")));
            return Ok(false);
        }
    }
}
