//! `editor playhead`: the AI holds it only while the person leaves the editor alone.

use std::time::Instant;

use catalog::tools::editor::{Playback, Playhead};
use catalog::{Reply, Result, bail, error};
use godot::classes::AnimationPlayer;
use godot::prelude::*;

use super::pose::{Rest, position_after};
use super::timeline::{self, Clock};
use crate::engine::internals;
use crate::person;
use crate::scenes::{Scene, tabs};
use crate::session::{note, state};

/// The animation and position that a player had.
type Head = Option<(String, f64)>;

struct Hold {
    player: Gd<AnimationPlayer>,
    rest: Rest,
    heads: Vec<(Gd<AnimationPlayer>, Head)>,
    since: Instant,
    is_playing: bool,
}

#[derive(Default)]
struct Held(Option<Hold>);

fn take() -> Option<Hold> {
    state(|held: &mut Held| held.0.take())
}

fn assigned(player: &Gd<AnimationPlayer>) -> Option<String> {
    Some(player.get("assigned_animation").to_string()).filter(|name| player.has_animation(name))
}

impl Hold {
    fn new(player: &Gd<AnimationPlayer>) -> Self {
        let mut rest = Rest::default();
        rest.keep_player(player);
        let head =
            |player: &Gd<AnimationPlayer>| assigned(player).map(|name| (name, internals::playhead_position(player)));
        let heads = rest.players.iter().map(|player| (player.clone(), head(player))).collect();
        Self { player: player.clone(), rest, heads, since: Instant::now(), is_playing: false }
    }

    fn pause(&mut self) {
        if std::mem::take(&mut self.is_playing) {
            self.rest.players.iter_mut().filter(|player| player.is_instance_valid()).for_each(|player| player.pause());
        }
    }

    fn put_back(mut self) {
        self.pause();
        for (mut player, head) in self.heads.into_iter().filter(|(player, _)| player.is_instance_valid()) {
            match head.filter(|(name, _)| player.has_animation(name)) {
                Some((name, position)) => seek(&mut player, &name, position, false),
                None => player.stop_ex().keep_state(true).done(),
            }
        }
        self.rest.restore();
    }
}

fn seek(player: &mut Gd<AnimationPlayer>, name: &str, seconds: f64, update: bool) {
    player.set("assigned_animation", &name.to_variant());
    internals::show_playhead(player, seconds);
    player.seek_ex(seconds).update(update).update_only(true).done();
}

/// Undoes all that the AI did with the playhead. A change or a save starts with this, so that none sees a pose.
pub fn put_back() {
    take().into_iter().for_each(Hold::put_back);
}

/// Leaves the playhead to the person, where it is. What RESET does not guard against saving is put back.
pub fn let_go() {
    if let Some(mut hold) = take() {
        hold.pause();
        hold.rest.restore_unguarded();
        note("The person took over the playhead.".into());
    }
}

/// Called each frame.
pub fn tend() {
    let Some((player, since)) = state(|held: &mut Held| held.0.as_ref().map(|hold| (hold.player.clone(), hold.since)))
    else {
        return;
    };
    if person::has_touched_since(since) {
        let_go();
    } else if !player.is_instance_valid() || !player.is_inside_tree() {
        put_back();
    }
}

/// Pauses what the AI plays, and refuses to disturb what the person plays. Returns whether it paused.
pub fn require_still(scene: &Scene, players: &[Gd<AnimationPlayer>]) -> Result<bool> {
    let mut was_playing = false;
    if let Some(mut hold) = take() {
        was_playing = hold.is_playing && hold.player.is_instance_valid() && hold.player.is_playing();
        hold.pause();
        state(|held: &mut Held| held.0 = Some(hold));
    }
    match players.iter().find(|player| player.is_playing()) {
        Some(player) => {
            let name = assigned(player).unwrap_or_default();
            Err(person::refusal(&format!("is playing \"{name}\" on {}", scene.path_of(&player.clone().upcast()))))
        }
        None => Ok(was_playing),
    }
}

/// Plays on after [`require_still`].
pub fn resume() {
    let player = state(|held: &mut Held| held.0.as_ref().map(|hold| hold.player.clone()));
    player
        .and_then(|player| Some((assigned(&player)?, player)))
        .inspect(|(name, player)| move_to(player, name, None, true));
}

/// Takes the playhead of a player that is still, and moves it.
pub fn move_to(player: &Gd<AnimationPlayer>, name: &str, seconds: Option<f64>, play: bool) {
    let mut hold = match take() {
        Some(hold) if hold.player == *player => hold,
        other => {
            other.into_iter().for_each(Hold::put_back);
            Hold::new(player)
        }
    };
    let mut player = player.clone();
    let current = (assigned(&player).as_deref() == Some(name)).then(|| internals::playhead_position(&player));
    // What the last pose set and this one does not would linger.
    hold.rest.restore();
    seek(&mut player, name, seconds.or(current).unwrap_or_default(), true);
    if play {
        player.play_ex().name(name).custom_blend(0.0).done();
    }
    (hold.since, hold.is_playing) = (Instant::now(), play);
    state(|held: &mut Held| held.0 = Some(hold));
}

pub async fn playhead(request: &Playhead) -> Result<Reply> {
    let (scene, visit) = tabs::visit(request.scene.as_deref(), false).await?;
    let given = request.animation.as_deref().filter(|name| !name.is_empty());
    let held = state(|held: &mut Held| held.0.as_ref().map(|hold| (hold.player.clone(), hold.is_playing)));
    let held = held.filter(|(player, _)| player.is_instance_valid() && player.is_inside_tree());
    let candidates = |scene: &Scene| match &held {
        Some((player, _)) if given.is_none_or(|name| player.has_animation(name)) => vec![player.clone()],
        _ => timeline::players_with(scene, given),
    };
    let player = timeline::player(&scene, request.player.as_deref(), candidates)?;
    let player = player.ok_or_else(|| error!(NotFound, "{} has no AnimationPlayer", scene.label()))?;
    let label = scene.path_of(&player.clone().upcast());
    let was_playing = player.is_playing() && held.is_some_and(|(own, is_playing)| own == player && is_playing);
    if request.time.is_some() || request.state.is_some() || given.is_some() {
        let autoplay = Some(player.get("autoplay").to_string()).filter(|name| player.has_animation(name));
        let (name, animation) = timeline::animation(&player, given.or(assigned(&player).or(autoplay).as_deref()))?;
        let seconds = request.time.as_ref().map(|time| Clock(Some(&animation)).seconds(time)).transpose()?;
        if !player.is_active() {
            bail!(
                BadRequest,
                "{label} is not active; set \"active\", or capture with \"time\", which needs no playhead"
            );
        }
        require_still(&scene, &timeline::players(&scene))?;
        if request.state == Some(Playback::Stop) {
            put_back();
            return Ok(Reply::text("The playhead and the scene are back as they were."));
        }
        let play = request.state.map_or(was_playing, |state| state == Playback::Play);
        move_to(&player, &name, seconds.map(|seconds| position_after(&animation, seconds)), play);
        visit.stay();
    }
    let Some((name, animation)) = assigned(&player).and_then(|name| Some((name.clone(), player.get_animation(&name)?)))
    else {
        return Ok(Reply::text(format!("{label} is at rest.")));
    };
    let (doing, position) =
        (if player.is_playing() { "plays" } else { "is paused in" }, internals::playhead_position(&player));
    Ok(Reply::text(format!(
        "{label} {doing} \"{name}\" at {} of {} s.",
        (position * 1000.0).round() / 1000.0,
        animation.get_length()
    )))
}
