//! The AI's steps in the editor's undo history.

use std::collections::HashMap;
use std::time::Instant;

use catalog::Result;
use godot::classes::{EditorUndoRedoManager, UndoRedo};
use godot::prelude::*;

use super::shared::Left;
use super::walk::Direction;
use super::{Change, Journal, change, replay};
use crate::engine::{self, editor, internals};
use crate::scenes::Scene;
use crate::session::{self, note, state};

pub const GLOBAL: i32 = 0;
/// How the names of the AI's steps begin.
pub const AI: &str = "AI: ";

/// One entry of the editor's history, which owns it.
#[derive(GodotClass)]
#[class(tool, no_init, internal, base = RefCounted, rename = EstragonStep)]
pub struct Step {
    changes: Vec<Change>,
    last: Direction,
    left: Left,
}

#[godot_api]
impl Step {
    #[func]
    fn undo(&mut self) {
        self.replay(Direction::Undo);
    }

    #[func]
    fn redo(&mut self) {
        self.replay(Direction::Redo);
    }
}

impl Step {
    fn extend(&mut self, changes: Vec<Change>) {
        self.left.record(&changes);
        self.changes.extend(changes);
    }

    fn replay(&mut self, direction: Direction) {
        self.last = direction;
        if self.changes.iter().any(Change::needs_saving) {
            crate::game::live::before_scene();
        }
        state(|known: &mut Histories| known.is_replaying = true);
        let notes = self.left.sparing(|| replay(&mut self.changes, direction));
        state(|known: &mut Histories| known.is_replaying = false);
        for text in notes {
            engine::toast(&text);
            note(text);
        }
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        change::free_orphans(&self.changes, self.last);
    }
}

struct Record {
    step: InstanceId,
    /// The path of its scene; nothing for the global history.
    scene: Option<String>,
}

#[derive(Default)]
struct Histories {
    /// The AI's steps, oldest first.
    records: Vec<Record>,
    /// For each history, when each of its steps was made, by `clock`. Godot's own times are not exposed.
    made: HashMap<i32, Vec<u64>>,
    versions: HashMap<i32, u64>,
    clock: u64,
    /// The newest step of each history that a task may go on with: the task, the step and the clock after it.
    tasks: HashMap<i32, (String, InstanceId, u64)>,
    /// The clock at the person's last step, undo or redo.
    person_acted: u64,
    person_walked: Option<Instant>,
    is_ai_acting: bool,
    is_replaying: bool,
}

pub fn manager() -> Gd<EditorUndoRedoManager> {
    editor().get_editor_undo_redo().expect("every editor has one")
}

pub fn start() {
    session::subscribe(manager(), "history_changed", |_| observe(true));
    session::subscribe(manager(), "version_changed", |_| observe(false));
}

/// The histories that the editor's Undo chooses from: the global one and the current scene's.
pub fn in_reach() -> Vec<(i32, Gd<UndoRedo>)> {
    let manager = manager();
    let scene =
        editor().get_edited_scene_root().map(|root| manager.get_object_history_id(&root)).filter(|id| *id != GLOBAL);
    [GLOBAL].into_iter().chain(scene).filter_map(|id| Some((id, manager.get_history_undo_redo(id)?))).collect()
}

fn observe(is_new_step: bool) {
    let histories = in_reach();
    state(|known: &mut Histories| {
        for (id, history) in histories {
            // A history starts at version 1.
            if known.versions.insert(id, history.get_version()).unwrap_or(1) == history.get_version() {
                continue;
            }
            known.clock += 1;
            if !known.is_ai_acting {
                known.person_acted = known.clock;
                known.person_walked = (!is_new_step).then(Instant::now);
            }
            if let (true, Ok(index)) = (is_new_step, usize::try_from(history.get_current_action())) {
                let made = known.made.entry(id).or_default();
                made.resize(index, 0);
                made.push(known.clock);
            }
        }
    });
}

/// When step `index` of a history was made, for comparing with others.
pub fn made_at(history: i32, index: i32) -> u64 {
    state(|known: &mut Histories| known.made.get(&history)?.get(usize::try_from(index).ok()?).copied()).unwrap_or(0)
}

/// Whether the person has made, undone or redone a step since the editor started.
pub fn has_person_acted() -> bool {
    state(|known: &mut Histories| known.person_acted > 0)
}

/// When the person undid or redid a step, if that is the last thing they did to the history.
pub fn person_walked() -> Option<Instant> {
    state(|known: &mut Histories| known.person_walked)
}

/// Whether the editor is in the middle of undoing or redoing one of the AI's steps.
pub fn is_replaying() -> bool {
    state(|known: &mut Histories| known.is_replaying)
}

pub(super) fn as_ai<R>(work: impl FnOnce() -> R) -> R {
    state(|known: &mut Histories| known.is_ai_acting = true);
    let result = work();
    state(|known: &mut Histories| known.is_ai_acting = false);
    result
}

/// The scene of the AI's step that an undo or a redo would come to first.
pub(super) fn scene_of_next(direction: Direction) -> Option<String> {
    state(|known: &mut Histories| {
        let last = |record: &Record| Gd::<Step>::try_from_instance_id(record.step).ok().map(|step| step.bind().last);
        known.records.retain(|record| record.step.lookup_validity());
        let applied = known.records.iter().rposition(|record| last(record) == Some(Direction::Redo));
        let next = if direction == Direction::Undo { applied? } else { applied.map_or(0, |index| index + 1) };
        known.records.get(next)?.scene.clone()
    })
}

/// A batch that is in the history.
pub struct Committed {
    step: Gd<Step>,
    /// Where its changes begin in a step that it shares with earlier batches of its task.
    start: usize,
}

impl Journal {
    /// Makes the batch a step of `scene`'s history, which must be the current tab, or else of the global one.
    pub fn commit(self, caption: &str, scene: Option<&Scene>, task: Option<&str>) -> Committed {
        let mut manager = manager();
        crate::activity::committed(&self.changes, scene);
        crate::turns::committed(&self.changes);
        let needs_saving = self.needs_saving();
        let own = scene.map_or(GLOBAL, |scene| manager.get_object_history_id(&scene.root));
        // A batch of files alone joins its task's step in the current scene, and needs no history of its own.
        let reachable = if scene.is_some() { vec![own] } else { in_reach().into_iter().map(|(id, _)| id).collect() };
        if let Some((id, mut step)) = task.and_then(|task| open_step(task, &reachable)) {
            let start = step.bind().changes.len();
            step.bind_mut().extend(self.changes);
            if needs_saving && id != GLOBAL {
                editor().mark_scene_as_unsaved();
            }
            return Committed { step, start };
        }

        let mut step = Gd::from_object(Step { changes: Vec::new(), last: Direction::Redo, left: Left::default() });
        step.bind_mut().extend(self.changes);
        let context = scene.map_or_else(|| manager.clone().upcast::<Object>(), |scene| scene.root.clone().upcast());
        manager.create_action_ex(&format!("{AI}{caption}")).custom_context(&context).mark_unsaved(needs_saving).done();
        manager.add_do_method(&step, "redo", &[]);
        manager.add_undo_method(&step, "undo", &[]);
        as_ai(|| manager.commit_action_ex().execute(false).done());
        state(|known: &mut Histories| {
            known.records.push(Record { step: step.instance_id(), scene: scene.map(Scene::path) });
            match task {
                Some(task) => known.tasks.insert(own, (task.into(), step.instance_id(), known.clock)),
                None => known.tasks.remove(&own),
            };
        });
        Committed { step, start: 0 }
    }
}

/// The step that `task` made in one of `histories`, if it is still the newest that Undo would reach.
fn open_step(task: &str, histories: &[i32]) -> Option<(i32, Gd<Step>)> {
    let newest = in_reach().iter().map(|(id, history)| made_at(*id, history.get_history_count() - 1)).max()?;
    state(|known: &mut Histories| {
        histories.iter().find_map(|id| {
            let (name, step, clock) = known.tasks.get(id)?;
            let step = Gd::<Step>::try_from_instance_id(*step).ok()?;
            let is_open =
                name == task && *clock == newest && known.person_acted < *clock && step.bind().last == Direction::Redo;
            is_open.then_some((*id, step))
        })
    })
}

impl Committed {
    /// Whether the batch went into the step of an earlier one.
    pub fn is_joined(&self) -> bool {
        self.start > 0
    }

    /// Takes the batch back after all. A step of its own stays among those to redo, but empty.
    pub fn retract(mut self) -> Result<()> {
        let changes = self.step.bind_mut().changes.split_off(self.start);
        Journal { changes, ..Journal::default() }.roll_back();
        if self.is_joined() {
            return Ok(());
        }
        as_ai(|| internals::press_menu_item("Undo"))
    }
}
