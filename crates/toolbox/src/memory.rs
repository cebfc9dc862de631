//! The `memory` tool, with no editor.

use catalog::tools::file::{self, File};
use catalog::tools::memory::{Read, Write};
use catalog::{Effect, Error, Reply, Result, bail};
use project::Checkpoints;
use project::memory::{CONTEXT, Memory};

use crate::{Target, files};

pub fn read(target: &Target, request: &Read, limit: usize) -> Result<Reply> {
    target.check(Effect::Read)?;
    let memory = Memory::of(&target.project)?;
    let path = memory.note(request.path.as_deref())?;
    let notes = memory.listing(40).map_or("No notes yet".into(), |notes| format!("Notes in {}: {notes}", memory.dir()));
    let is_named = request.path.as_ref().is_some_and(|name| !name.is_empty());
    if !path.exists() {
        if is_named {
            bail!(NotFound, "no note {path}. {notes}");
        }
        let advice = "Keep the brief, the plan, decisions and open questions in";
        return Ok(Reply::text(format!("{notes}. {advice} {CONTEXT}, with memory write.")));
    }
    let head = if is_named || memory.notes().len() == 1 { String::new() } else { notes + "\n" };
    let read = file::Read { path: path.to_string(), line: request.line, lines: None, checkpoint: None };
    let note = files::serve(target, &File::Read(read), limit.saturating_sub(head.len()))?;
    Ok(Reply::text(head + &note.text))
}

pub fn write(target: &Target, request: &Write) -> Result<Reply> {
    target.check(Effect::Edit)?;
    let _turn = target.state.lock("memory").map_err(|cause| Error::io("the memory's lock", &cause))?;
    Memory::of(&target.project)?.write(request, &target.permissions()?, &Checkpoints::new(target.state.dir()))
}
