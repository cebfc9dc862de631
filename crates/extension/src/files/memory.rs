//! `memory write` while an editor is open, where the person may be typing in the same note.

use catalog::tools::memory::Write;
use catalog::{Reply, Result};
use project::memory::Memory;

use crate::engine::buffers;
use crate::session::session;

/// It stays out of the undo history, so that the person's Ctrl+Z never spends a step on a note.
pub fn write(request: &Write) -> Result<Reply> {
    let session = session();
    let memory = Memory::of(&session.project)?;
    buffers::require_saved(&memory.note(request.path.as_deref())?)?;
    memory.write(request, &session.permissions()?, &session.checkpoints)
}
