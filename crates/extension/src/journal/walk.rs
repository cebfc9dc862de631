//! `editor undo` and `editor redo`.

use catalog::{Reply, Result, bail};
use godot::classes::Input;
use godot::prelude::*;

use super::history::{self, AI};
use crate::engine::internals;
use crate::files::outside;
use crate::scenes::{self, tabs};
use crate::session::note;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Undo,
    Redo,
}

impl Direction {
    /// What a replay in this direction starts from and arrives at.
    pub fn ends<T>(self, old: T, new: T) -> (T, T) {
        match self {
            Self::Undo => (new, old),
            Self::Redo => (old, new),
        }
    }
}

/// The name of the step that the editor's own Undo or Redo would take.
fn next_step(direction: Direction) -> Option<String> {
    let candidates = history::in_reach().into_iter().filter_map(|(id, steps)| {
        let index = steps.get_current_action() + i32::from(direction == Direction::Redo);
        (0..steps.get_history_count())
            .contains(&index)
            .then(|| (history::made_at(id, index), steps.get_action_name(index)))
    });
    let next = match direction {
        Direction::Undo => candidates.max_by_key(|(made, _)| *made),
        Direction::Redo => candidates.min_by_key(|(made, _)| *made),
    };
    next.map(|(_, name)| name.into())
}

pub async fn walk(
    direction: Direction,
    scene: Option<String>,
    steps: Option<usize>,
    person_asked: bool,
) -> Result<Reply> {
    let (verb, menu_item, done) = match direction {
        Direction::Undo => ("undo", "Undo", "Undid"),
        Direction::Redo => ("redo", "Redo", "Redid"),
    };
    let mut lines = Vec::new();
    for _ in 0..steps.unwrap_or(1).max(1) {
        let of_ai = || history::scene_of_next(direction).filter(|path| !person_asked && tabs::is_open(path));
        let visit = tabs::visit_open(scene.clone().or_else(of_ai).as_deref())?;
        let take_step = || {
            let Some(name) = next_step(direction) else { bail!(NotFound, "there is nothing more to {verb}") };
            if !name.starts_with(AI) && !person_asked {
                bail!(
                    Forbidden,
                    "the next step, \"{name}\", is the person's; pass \"person_asked\": true only if they asked you to {verb} it"
                );
            }
            if Input::singleton().get_mouse_button_mask().ord() != 0 {
                bail!(UserBusy, "the person is holding a mouse button; call again");
            }
            // Brings the tabs' marks up to date, which the step reads and cannot ask for itself.
            tabs::dirty()?;
            history::as_ai(|| internals::press_menu_item(menu_item))?;
            Ok(format!("{done} \"{name}\". {}", scenes::saved_or_not(tabs::current().as_ref())?))
        };
        let taken = take_step();
        drop(visit);
        match taken {
            Ok(line) => lines.push(line),
            Err(error) if lines.is_empty() => return Err(error),
            Err(error) => {
                note(format!("Stopped early: {}", error.message));
                break;
            }
        }
        outside::catch_up().await;
    }
    Ok(Reply::lines(lines))
}
