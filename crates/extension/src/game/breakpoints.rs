//! The gutter's breakpoints, and the conditions that Godot has no place for.

use std::collections::BTreeMap;

use catalog::tools::debug::{Remove, Set};
use catalog::{Reply, Result, bail, count, error, expression};
use godot::classes::Script;
use project::gdscript;
use project::text::Text;

use super::debugger::breakpoints;
use super::wire::{Condition, Order};
use crate::engine::{buffers, internals};
use crate::files::load;
use crate::session::state;

/// Those that the AI set, by their places.
#[derive(Default)]
struct Own(BTreeMap<String, Condition>);

pub fn own() -> BTreeMap<String, Condition> {
    let all = breakpoints();
    state(|own: &mut Own| {
        own.0.retain(|place, _| all.contains(place));
        own.0.clone()
    })
}

pub fn has_conditions() -> bool {
    state(|own: &mut Own| own.0.values().any(|it| *it != Condition::default()))
}

fn toggle(place: &str, on: bool) -> Result<()> {
    let (path, line) = place.rsplit_once(':').unwrap_or_default();
    let script =
        load::resource(path)?.try_cast::<Script>().map_err(|_| error!(BadRequest, "{path} is not a script"))?;
    let line = line.parse().unwrap_or(1);
    internals::set_breakpoint(&script, line, on)?;
    if let Some(game) = super::running().filter(|game| !game.is_halted()) {
        game.send(Order::Breakpoint { path: path.into(), line, on });
    }
    Ok(())
}

/// The place of the statement that is meant, and its text.
fn locate(given: &str, line: Option<usize>, method: Option<&str>) -> Result<(String, String)> {
    let path = load::existing(given)?;
    if path.extension() != "gd" {
        bail!(BadRequest, "{path} is not GDScript, which is all that Godot's debugger halts in");
    }
    let source = match buffers::of(&path)? {
        Some(buffer) => buffer.code.get_text().to_string(),
        None => Text::decode(&path, &path.read()?)?.content,
    };
    let from = match (method.filter(|name| !name.is_empty()), line) {
        (Some(name), _) => {
            let methods = gdscript::methods(&source);
            let hint = || catalog::suggest(name, methods.iter().map(|(_, name)| name));
            let found = methods.iter().find(|(_, known)| *known == name);
            found.ok_or_else(|| error!(NotFound, "{path} declares no method \"{name}\"{}", hint()))?.0
        }
        (None, Some(line)) => line,
        (None, None) => bail!(BadRequest, "give \"line\" or \"method\""),
    };
    let (line, text) = gdscript::statement_from(&source, from)
        .ok_or_else(|| error!(NotFound, "{path} has no statement at or after line {from}"))?;
    Ok((format!("{path}:{line}"), text.to_owned()))
}

fn describe(condition: &Condition) -> String {
    let parts = [(" if", &condition.test), (" in", &condition.node)];
    parts.iter().filter_map(|(word, text)| Some(format!("{word} {}", text.as_ref()?))).collect()
}

pub fn set(request: &Set) -> Result<Reply> {
    let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
    let condition = Condition { test: given(&request.condition), node: given(&request.node) };
    condition.test.as_deref().map(expression::tokens).transpose()?;
    let (place, text) = locate(&request.path, request.line, request.method.as_deref())?;
    if breakpoints().contains(&place) && !own().contains_key(&place) {
        return Ok(Reply::text(format!(
            "The person has a breakpoint at {place} already, which stays as it is: {text}"
        )));
    }
    toggle(&place, true)?;
    let said = format!("Breakpoint at {place}{}: {text}", describe(&condition));
    state(|own: &mut Own| own.0.insert(place, condition));
    Ok(Reply::text(said))
}

pub fn remove(request: &Remove) -> Result<Reply> {
    let (path, all) = (load::existing(&request.path)?, breakpoints());
    let places: Vec<_> = match (request.line.map(|line| format!("{path}:{line}")), &request.method) {
        (Some(exact), _) if all.contains(&exact) => vec![exact],
        (None, None) => own().into_keys().filter(|place| place.starts_with(&format!("{path}:"))).collect(),
        _ => vec![locate(&request.path, request.line, request.method.as_deref())?.0],
    };
    if !places.iter().any(|place| all.contains(place)) {
        bail!(NotFound, "there is no such breakpoint. {}", list().text);
    }
    take_away(&places)
}

pub fn clear(person_asked: bool) -> Result<Reply> {
    take_away(&if person_asked { breakpoints() } else { own().into_keys().collect() })
}

fn take_away(places: &[String]) -> Result<Reply> {
    places.iter().try_for_each(|place| toggle(place, false))?;
    Ok(Reply::text(format!("Removed {}. {}", count(places.len(), "breakpoint"), list().text)))
}

pub fn list() -> Reply {
    let (own, all) = (own(), breakpoints());
    let line = |place: &String| format!("{place}{}", own.get(place).map_or(" (the person's)".into(), describe));
    let heading = if all.is_empty() { "No breakpoints are set." } else { "Breakpoints:" };
    Reply::lines([heading.into()].into_iter().chain(all.iter().map(line)))
}
