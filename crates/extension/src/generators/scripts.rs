//! A project's own generators: scripts that return ops.

use catalog::ops::Op;
use catalog::{Consent, Props, Result, bail, count, error, limits};
use godot::classes::{ClassDb, Script};
use godot::prelude::*;
use project::guard::Need;
use serde_json::Value;

use crate::consent;
use crate::engine::{self, log};
use crate::files::load;
use crate::ops::{self, batch::Batch};
use crate::values::kind::Kind;
use crate::values::{self, Reader};

pub fn run(batch: &mut Batch, path: &str, args: &Props) -> Result<()> {
    let mut script =
        load::resource(path)?.try_cast::<Script>().map_err(|_| error!(BadRequest, "{path} is not a script"))?;
    let path = script.get_path();
    let is_plain = ClassDb::singleton().is_parent_class(&script.get_instance_base_type(), "RefCounted");
    if !is_plain
        || !script
            .get_script_method_list()
            .iter_shared()
            .any(|method| engine::field(&method, "name") == "generate".to_variant())
    {
        bail!(
            BadRequest,
            "{path} must have no errors, extend RefCounted and have `func generate(args: Dictionary) -> Array`"
        );
    }
    let args = Value::Object(args.0.clone());
    let why = format!("{path} is a generator and runs inside the editor");
    consent::require(Need { consent: Consent::ToolScripts, why }, || {
        format!("# generate({args})\n{}", script.get_source_code())
    })?;

    let args = Reader::default().read(&args, &Kind::of_type(VariantType::DICTIONARY), &Variant::nil())?;
    let cursor = log::cursor();
    let generator = script.try_call("new", &[]).ok().and_then(|made| engine::object::<Object>(&made));
    let returned = generator.and_then(|mut generator| generator.try_call("generate", &[args]).ok());
    let said = log::said_since(cursor);
    let listed = returned.as_ref().and_then(values::items).filter(|_| said.is_empty());
    let listed = listed.ok_or_else(|| error!(BadRequest, "{path} did not return a list of ops{said}"))?;
    if listed.len() > limits::OPS {
        bail!(TooLarge, "{path} returned more than {} ops", limits::OPS);
    }
    batch.say(|| format!("{path} gave {}", count(listed.len(), "op")));
    for (op, number) in listed.iter().zip(1..) {
        let applied = Op::from_json(&super::json(op)).and_then(|op| match op {
            Op::Generate(nested) if nested.script.is_some() => {
                bail!(BadRequest, "a generator's script cannot call another")
            }
            op => ops::apply(batch, &op),
        });
        applied.map_err(|error| error.at(format!("op {number} of {path}")))?;
    }
    Ok(())
}
