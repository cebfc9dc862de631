//! Looking at the stack of a script that has halted.

use catalog::{Reply, Result, error};
use godot::classes::Engine;
use godot::prelude::*;
use serde_json::Value;

use super::expression::Scope;
use super::nodes;
use crate::engine::classes;
use crate::game::wire::Question;
use crate::values::kind::Kind;

const SHOWN_CALLS: usize = 20;

/// `owner` is the instance id of that frame's `self`.
pub fn answer(frame: usize, owner: Option<i64>, question: &Question) -> Result<Reply> {
    let traces = Engine::singleton().capture_script_backtraces_ex().include_variables(true).done();
    let trace = traces.iter_shared().find(|trace| trace.get_frame_count() as usize > frame);
    let (trace, frame) = (trace.ok_or_else(|| error!(NotFound, "the game has gone on"))?, frame as i32);
    let local = |n| (trace.get_local_variable_name(frame, n).to_string(), trace.get_local_variable_value(frame, n));
    let member = |n| (trace.get_member_variable_name(frame, n).to_string(), trace.get_member_variable_value(frame, n));
    let owner = owner.and_then(InstanceId::try_from_i64).and_then(|id| Gd::<Object>::try_from_instance_id(id).ok());
    let (file, line) = (trace.get_frame_file(frame).to_string(), trace.get_frame_line(frame));
    let script = crate::files::load::cached(&file);
    // In a static function, the script has the members.
    let base = owner.clone().or(script.clone().map(Gd::upcast)).unwrap_or_else(|| nodes::scene().root.upcast());
    let scope = Scope { base, variables: (0..trace.get_local_variable_count(frame)).map(local).collect() };
    Ok(match question {
        Question::Value(text) => Reply::text(nodes::json(&scope.value(text)?, &Kind::Any).to_string()),
        Question::Applies(conditions) => {
            let condition = conditions.get(&format!("{file}:{line}")).cloned().unwrap_or_default();
            let is_owner = |path: &String| nodes::node(Some(path)).is_ok_and(|node| Some(node.upcast()) == owner);
            let holds = || condition.test.as_ref().map_or(Ok(true), |test| scope.test(test).map(|(holds, _)| holds));
            Reply::text((condition.node.as_ref().is_none_or(is_owner) && holds()?).to_string())
        }
        Question::State => {
            let source = script.map(|script| script.get("source_code").to_string()).unwrap_or_default();
            let text = source.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default().trim();
            let mut lines = vec![format!("Halted at {file}:{line}: {text}")];
            lines.extend(nodes::stack().iter().enumerate().take(SHOWN_CALLS).map(|(n, call)| format!("#{n} {call}")));
            lines.push(format!("locals {}", briefly(scope.variables)));
            if let Some(owner) = owner {
                let name =
                    owner.clone().try_cast().map_or_else(|_| classes::name_of(&owner), |node| nodes::path_of(&node));
                let members = (0..trace.get_member_variable_count(frame)).map(member).collect();
                lines.push(format!("self ({name}) {}", briefly(members)));
            }
            Reply::lines(lines)
        }
    })
}

fn briefly(mut variables: Vec<(String, Variant)>) -> String {
    variables.sort_by(|(a, _), (b, _)| a.cmp(b));
    let pairs = variables.iter().map(|(name, value)| format!("{}:{}", Value::from(name.as_str()), nodes::brief(value)));
    format!("{{{}}}", pairs.collect::<Vec<_>>().join(","))
}
