//! The `bus` op. The editor keeps the project's bus layout in the audio server.

use catalog::ops::Bus;
use catalog::{Result, bail, error};
use godot::classes::{AudioBusLayout, AudioEffect, AudioServer, ProjectSettings, ResourceUid};
use godot::prelude::*;
use serde_json::{Value, json};

use super::batch::Batch;
use crate::engine;
use crate::files::load;
use crate::journal::Journal;
use crate::session::session;
use crate::values::kind::Kind;
use crate::values::{Reader, Writer};

pub fn bus(batch: &mut Batch, op: &Bus) -> Result<()> {
    let mut server = AudioServer::singleton();
    let known = Some(server.get_bus_index(&op.name)).filter(|index| *index >= 0);
    let index = known.unwrap_or(server.get_bus_count());
    if op.name.trim().is_empty() || (op.remove && known.is_none_or(|index| index == 0)) {
        bail!(BadRequest, "a bus needs a name, and only one that exists and is not Master can be removed");
    }
    if let Some(send) = op.send.as_ref().filter(|send| !(0..index).contains(&server.get_bus_index(*send))) {
        bail!(BadRequest, "{} cannot send to \"{send}\": a bus sends to one that was made before it", op.name);
    }
    let effect = |json: &Value| {
        let read = Reader::default().read(json, &Kind::Resource(vec!["AudioEffect".into()]), &Variant::nil())?;
        engine::object::<AudioEffect>(&read).ok_or_else(|| error!(BadRequest, "null is not an effect"))
    };
    let effects =
        op.effects.as_ref().map(|effects| effects.iter().map(effect).collect::<Result<Vec<_>>>()).transpose()?;
    let path = layout_file()?;

    let before = server.generate_bus_layout();
    if op.remove {
        server.remove_bus(index);
    } else {
        if known.is_none() {
            server.add_bus();
            server.set_bus_name(index, &op.name);
        }
        op.send.as_deref().or(known.is_none().then_some("Master")).inspect(|send| server.set_bus_send(index, *send));
        op.volume_db.inspect(|volume| server.set_bus_volume_db(index, *volume));
        op.mute.inspect(|mute| server.set_bus_mute(index, *mute));
        if let Some(effects) = effects {
            (0..server.get_bus_effect_count(index)).for_each(|_| server.remove_bus_effect(index, 0));
            effects.iter().for_each(|effect| server.add_bus_effect(index, effect));
        }
    }
    let after = server.generate_bus_layout().ok_or_else(|| error!(Internal, "Godot gave no bus layout"))?;
    exchange_layout(&mut batch.journal, before, &after);
    batch.journal.write(&path, load::to_bytes(&after.upcast(), &path)?)?;
    batch.say(|| if op.remove { format!("removed bus {}", op.name) } else { describe(index) });
    Ok(())
}

pub fn layout_file() -> Result<project::ResPath> {
    let setting = ProjectSettings::singleton().get_setting("audio/buses/default_bus_layout").stringify();
    session().project.resolve(&ResourceUid::ensure_path(&setting).to_string())
}

pub fn exchange_layout(journal: &mut Journal, before: Option<Gd<AudioBusLayout>>, after: &Gd<AudioBusLayout>) {
    let server = AudioServer::singleton();
    // The audio panel redraws on this signal, which a new layout does not send. One is for undo and one for redo.
    let redraw = ("emit_signal", &["bus_layout_changed".to_variant()][..]);
    journal.call(&server, redraw, redraw);
    journal.exchange(&server, "set_bus_layout", before.to_variant(), after.to_variant());
    journal.call(&server, redraw, redraw);
}

/// `bus Music {…}`, with the op's arguments.
pub fn describe(index: i32) -> String {
    let server = AudioServer::singleton();
    let effects =
        (0..server.get_bus_effect_count(index)).map(|effect| server.get_bus_effect(index, effect).to_variant());
    let effects: Vec<_> = effects.map(|effect| Writer::default().write(&effect, &Kind::Resource(Vec::new()))).collect();
    let volume = catalog::value::write_number(server.get_bus_volume_db(index).into());
    let mut bus = json!({"send": server.get_bus_send(index).to_string(), "volume_db": volume, "mute": server.is_bus_mute(index), "effects": effects});
    bus.as_object_mut()
        .into_iter()
        .for_each(|bus| bus.retain(|_, value| ![json!(""), json!(0), json!(false), json!([])].contains(value)));
    format!("bus {} {bus}", server.get_bus_name(index))
}
