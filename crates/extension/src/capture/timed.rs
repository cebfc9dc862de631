//! `view capture` at one time, or at several as a contact sheet.

use std::rc::Rc;
use std::time::Instant;

use catalog::tools::view::Capture;
use catalog::{Effect, Result, bail, count, limits, list_some};
use godot::classes::{Animation, AnimationPlayer};
use godot::prelude::*;

use super::{Shot, effects, flat, in_world, marks, picture_size, screen_size, shoot, spatial};
use crate::animation::playhead;
use crate::animation::pose::{self, Rest};
use crate::animation::timeline::{self, Clock};
use crate::person;
use crate::scenes::{Scene, tabs};
use crate::serve::tasks;
use crate::session::{session, state};

const MOST_TIMES: usize = 36;
const SHEET_SIDE: u32 = 1200;

/// What a capture under way has to put back.
#[derive(Default)]
struct Posed(Option<Rc<Rest>>);

/// Puts back what a capture has posed, which ends that capture. A save calls it first.
pub fn interrupt() {
    state(|posed: &mut Posed| posed.0.take()).inspect(|rest| rest.restore());
}

/// All that changes with time. Dropping it puts the scene back.
struct Cast<'a> {
    scene: &'a Scene,
    players: Vec<(Gd<AnimationPlayer>, String, Gd<Animation>)>,
    sprites: Vec<(Gd<Node>, String)>,
    emitters: Vec<Gd<Node>>,
    rest: Rc<Rest>,
    since: Instant,
}

impl Drop for Cast<'_> {
    fn drop(&mut self) {
        interrupt();
    }
}

impl<'a> Cast<'a> {
    fn of(scene: &'a Scene, request: &Capture) -> Result<Self> {
        let (nodes, given) = (in_world(&scene.root), request.animation.as_deref().filter(|name| !name.is_empty()));
        let framed = request.nodes.iter().map(|path| scene.node(path)).collect::<Result<Vec<_>>>()?;
        let sprite = |node: &Gd<Node>| {
            let frames = effects::sprite_frames(node)?;
            let own = |name: &str| Some(node.get(name).to_string());
            let choices =
                [given.map(String::from), own("autoplay"), own("animation").filter(|_| framed.contains(node))];
            Some((node.clone(), choices.into_iter().flatten().find(|name| frames.has_animation(name))?))
        };
        let sprites: Vec<_> = nodes.iter().filter_map(sprite).collect();
        let emitters: Vec<_> = nodes.iter().filter(|node| effects::is_emitter(node)).cloned().collect();

        let (own, all) = (timeline::own_players(scene), timeline::players(scene));
        let named = |player: &Gd<AnimationPlayer>, property: &str| {
            Some(player.get(property).to_string()).filter(|it| player.has_animation(it))
        };
        let is_sprites = sprites.iter().any(|(_, name)| Some(name.as_str()) == given)
            && !all.iter().any(|it| it.has_animation(given.unwrap_or_default()));
        let autoplays = all.iter().any(|player| named(player, "autoplay").is_some());
        let is_obvious = own.len() == 1 && timeline::names(&own[0]).len() == 1;
        let is_needed = !autoplays && (is_obvious || (sprites.is_empty() && emitters.is_empty()));
        let mut players = Vec::new();
        if request.player.is_some() || (given.is_some() && !is_sprites) || is_needed {
            let Some(player) =
                timeline::player(scene, request.player.as_deref(), |scene| timeline::players_with(scene, given))?
            else {
                bail!(
                    NotFound,
                    "nothing in {} changes with time: it has no AnimationPlayer, particles or playing sprite",
                    scene.label()
                )
            };
            let (name, animation) = timeline::animation(&player, given.or(named(&player, "autoplay").as_deref()))?;
            players.push((player, name, animation));
        }
        // The scene's own come first, since they decide when those inside instances start.
        for player in own.iter().chain(&all).filter(|player| player.is_active()) {
            if let Some(name) = named(player, "autoplay").filter(|_| players.iter().all(|(known, ..)| known != player))
            {
                players.push((player.clone(), name.clone(), timeline::animation(player, Some(&name))?.1));
            }
        }

        let mut rest = Rest::default();
        players.iter().for_each(|(player, ..)| rest.keep_player(player));
        emitters.iter().chain(sprites.iter().map(|(sprite, _)| sprite)).for_each(|node| rest.keep_node(node));
        Ok(Self { scene, players, sprites, emitters, rest: Rc::new(rest), since: Instant::now() })
    }

    /// Waits for what was changed to be drawn, unless the person steps in.
    async fn settle(&self) -> Result<()> {
        tasks::next_frame().await;
        let is_intact = tabs::current().as_ref() == Some(self.scene) && state(|posed: &mut Posed| posed.0.is_some());
        if !is_intact || person::has_touched_since(self.since) {
            return Err(person::refusal("used the editor during the capture"));
        }
        Ok(())
    }

    /// Shows the scene as it is after `seconds`. `rehearse` draws it.
    async fn show(&self, seconds: f64, request: &Capture, rehearse: impl Fn() -> Result<Shot>) -> Result<()> {
        self.rest.restore();
        state(|posed: &mut Posed| posed.0 = Some(Rc::clone(&self.rest)));
        let seeds: Vec<_> = self.emitters.iter().map(|emitter| emitter.get("seed")).collect();
        let mut switches = Vec::new();
        for (player, _, animation) in &self.players {
            let age = effects::age(&player.clone().upcast(), seconds, &switches);
            switches.extend(pose::apply(player, animation, age, &effects::WATCHED));
        }
        self.sprites.iter().for_each(|(sprite, name)| effects::play_sprite(sprite, name, seconds, &switches));
        // The engine tells the renderer of a move only at the end of the frame.
        self.settle().await?;
        let mut ending = Vec::new();
        for (emitter, seed) in self.emitters.iter().zip(seeds) {
            let is_keyed = switches.iter().any(|switch| switch.node == *emitter && switch.property == "emitting");
            let is_framed = request.nodes.iter().any(|path| self.scene.node(path).is_ok_and(|node| node == *emitter));
            let is_on =
                is_keyed || is_framed || ["emitting", "one_shot"].iter().any(|name| emitter.get(*name).booleanize());
            if is_on && emitter.clone().call("is_visible_in_tree", &[]).booleanize() {
                emitter.clone().set("seed", &seed);
                ending.extend(effects::simulate(emitter, seconds, &switches).map(|left| (emitter, left)));
            }
        }
        // The renderer simulates particles in the draw after the one that first sees them.
        for is_last in
            [false, true].into_iter().filter(|is_last| !self.emitters.is_empty() && (*is_last || !ending.is_empty()))
        {
            if is_last {
                ending.iter().for_each(|(emitter, left)| effects::wind_down(emitter, *left));
            }
            self.settle().await?;
            rehearse()?;
            rehearse()?;
        }
        Ok(())
    }

    fn describe(&self) -> String {
        let playing = self
            .players
            .iter()
            .map(|(player, name, _)| format!("\"{name}\" on {}", self.scene.path_of(&player.clone().upcast())));
        let others = [(self.sprites.len(), "animated sprite"), (self.emitters.len(), "particle system")];
        let others = others.into_iter().filter(|(amount, _)| *amount > 0).map(|(amount, noun)| count(amount, noun));
        list_some(others.chain(playing), 5)
    }
}

fn to_solid(rect: Rect2) -> Aabb {
    Aabb::new(Vector3::new(rect.position.x, rect.position.y, 0.0), Vector3::new(rect.size.x, rect.size.y, 0.0))
}

/// Where the picture is framed on what it shows: around all that shows at any of `times`, so that movement can be seen.
async fn extent(cast: &Cast<'_>, request: &Capture, times: &[f64], is_3d: bool) -> Result<Option<Aabb>> {
    let scene = cast.scene;
    let around =
        || if is_3d { spatial::extent(scene, request) } else { Ok(flat::extent(scene, request)?.map(to_solid)) };
    let is_fitted = if is_3d {
        spatial::is_fitted(scene, request)
    } else {
        !request.nodes.is_empty() || flat::extent(scene, request)?.is_some()
    };
    if !is_fitted || request.rect.is_some() || request.camera.is_some() {
        return Ok(None);
    }
    let tops = request.nodes.iter().map(|path| scene.node(path)).collect::<Result<Vec<_>>>()?;
    let is_framed = |node: &&Gd<Node>| {
        node.is_class("Node3D") == is_3d
            && (tops.is_empty() || tops.iter().any(|top| top == *node || top.is_ancestor_of(*node)))
    };
    let (small, mut all) =
        (Capture { size: Some([64, 64]), rulers: None, zoom: None, center: None, ..request.clone() }, Vec::new());
    for seconds in times {
        cast.show(*seconds, request, || shoot(scene, &small, None)).await?;
        // At some moments nothing may be visible.
        all.extend(around().ok().flatten());
        all.extend(cast.emitters.iter().filter(is_framed).filter_map(effects::extent));
    }
    Ok(all.into_iter().reduce(Aabb::merge))
}

pub async fn capture(scene: &Scene, request: &Capture) -> Result<Shot> {
    if request.time.len() > MOST_TIMES {
        bail!(TooLarge, "a contact sheet holds at most {MOST_TIMES} times");
    }
    let cast = Cast::of(scene, request)?;
    let clock = Clock(cast.players.first().map(|(.., animation)| animation));
    let times = request.time.iter().map(|time| clock.seconds(time)).collect::<Result<Vec<_>>>()?;
    let paused = playhead::require_still(scene, &cast.rest.players)?;
    let is_3d = super::is_3d(scene, request)?;
    let extent = extent(&cast, request, &times, is_3d).await?;

    let mut request = request.clone();
    if let Some(Aabb { position, size }) = extent.filter(|_| !is_3d) {
        request.rect = Some([position.x, position.y, size.x, size.y]);
    }
    let side = if request.size.is_some() { limits::PICTURE_SIDE } else { SHEET_SIDE };
    if times.len() > 1 {
        let shape = request.rect.map_or_else(screen_size, |[.., width, height]| Vector2::new(width, height));
        let size = picture_size(request.size, shape).to_array().map(|side| side as u32);
        request.size = Some(schematic::sheet_cell(times.len(), size, side).map(|side| side.max(16)));
    }
    let mut shots = Vec::new();
    for seconds in &times {
        cast.show(*seconds, &request, || shoot(scene, &request, extent)).await?;
        shots.push(shoot(scene, &request, extent)?);
    }
    let (who, lead) = (cast.describe(), cast.players.first().cloned());
    drop(cast);

    let captions: Vec<_> = times.iter().map(|seconds| format!("{} s", *seconds as f32)).collect();
    let mut shot = shots[0].clone();
    if shots.len() > 1 {
        let cells =
            captions.iter().zip(&shots).map(|(caption, shot)| Ok((caption.clone(), marks::to_picture(&shot.shown)?)));
        shot.shown = marks::to_image(&schematic::contact_sheet(&cells.collect::<Result<Vec<_>>>()?, side))?;
        shot.source = None;
    }
    if extent.is_some() {
        shot.view = shot.view.replacen("as asked", "framed on all that shows", 1);
    }
    shot.view += &format!("; {who} at {}", captions.join(", "));
    let follows = session().project_home.settings().is_ok_and(|settings| settings.playhead_follows);
    match (lead.filter(|(player, ..)| follows && player.is_active()), paused) {
        (Some((player, name, animation)), _) if session().permissions()?.check(Effect::Edit).is_ok() => {
            playhead::move_to(&player, &name, times.last().map(|last| pose::position_after(&animation, *last)), false);
            shot.view += "; the playhead followed";
        }
        (_, true) => playhead::resume(),
        _ => {}
    }
    Ok(shot)
}
