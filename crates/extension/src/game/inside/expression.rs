//! Expressions as a script would write them. Godot's `Expression` runs them, once each name is bound.

use catalog::expression::{self, Clause, Kind as Piece, Token};
use catalog::tools::game::Eval;
use catalog::{Reply, Result, bail, error, suggest};
use godot::classes::{ClassDb, Engine, Expression};
use godot::global::Error as Status;
use godot::prelude::*;

use super::nodes::{self, brief};
use crate::engine::classes;
use crate::values::kind::Kind;
use crate::values::properties;

const BUILT_IN: [&str; 12] = ["true", "false", "null", "self", "and", "or", "not", "in", "PI", "TAU", "INF", "NAN"];

/// What names mean: the variables first, then the members of `base`.
pub struct Scope {
    pub base: Gd<Object>,
    pub variables: Vec<(String, Variant)>,
}

pub fn eval(request: &Eval) -> Result<Reply> {
    let value = Scope::of(nodes::node(request.node.as_deref())?).value(&request.expr)?;
    Ok(Reply::text(nodes::json(&value, &Kind::Any).to_string()))
}

impl Scope {
    pub fn of(node: Gd<Node>) -> Self {
        Self { base: node.upcast(), variables: Vec::new() }
    }

    pub fn root() -> Self {
        Self::of(nodes::scene().root)
    }

    pub fn value(&self, text: &str) -> Result<Variant> {
        let tokens = expression::tokens(text)?;
        let (mut source, mut inputs, mut at) = (String::new(), Vec::new(), 0);
        while let Some(token) = tokens.get(at) {
            let is_member = at > 0 && tokens[at - 1].text == ".";
            match if is_member { None } else { self.bind(&tokens[at..])? } {
                Some((value, length)) => {
                    source += &format!("_{} ", inputs.len());
                    inputs.push(value);
                    // A member is read when its turn comes, after any call before it.
                    if length == 0 {
                        source += &format!(".{} ", token.text);
                    }
                    at += length.max(1);
                }
                None => {
                    let is_prefixed = token.kind == Piece::Literal && token.text.starts_with(['&', '^']);
                    source += &token.text[usize::from(is_prefixed)..];
                    // The sign of an exponent belongs to its number.
                    let in_exponent = source.trim_end_matches(['-', '+']).strip_suffix('e');
                    if !in_exponent.is_some_and(|before| before.ends_with(|c: char| c.is_ascii_digit())) {
                        source.push(' ');
                    }
                    at += 1;
                }
            }
        }
        self.run(&source, &inputs)
    }

    fn run(&self, source: &str, inputs: &[Variant]) -> Result<Variant> {
        if !self.base.is_instance_valid() {
            bail!(NotFound, "the node has been freed");
        }
        let names: PackedStringArray = (0..inputs.len()).map(|index| GString::from(&format!("_{index}"))).collect();
        let mut parsed = Expression::new_gd();
        if parsed.parse_ex(source).input_names(&names).done() != Status::OK {
            bail!(BadRequest, "{}", parsed.get_error_text());
        }
        let inputs: VarArray = inputs.iter().cloned().collect();
        let value = parsed.execute_ex().inputs(&inputs).base_instance(&self.base).show_error(false).done();
        if parsed.has_execute_failed() {
            let said = parsed.get_error_text().to_string();
            let hint = if said.ends_with(':') { " no such method, a null before it, or wrong arguments" } else { "" };
            bail!(BadRequest, "{said}{hint}");
        }
        Ok(value)
    }

    /// The value that `tokens` start with and how many of them spell it, unless `Expression` knows it by itself.
    /// For a member it is the base, which none of them spell.
    fn bind(&self, tokens: &[Token]) -> Result<Option<(Variant, usize)>> {
        let text = |index: usize| tokens.get(index).map_or("", |token| token.text);
        if !self.base.is_instance_valid() {
            bail!(NotFound, "the node has been freed");
        }
        let own = self.base.clone().try_cast::<Node>().ok();
        let child = |path: &str| own.as_ref()?.get_node_or_null(path);
        let name = text(0);
        match tokens[0].kind {
            Piece::Node => {
                let found = child(tokens[0].path()).map_or_else(|| nodes::node(Some(tokens[0].path())), Ok);
                return match found {
                    Err(_) if text(1) != "." => Ok(Some((Variant::nil(), 1))),
                    found => Ok(Some((found?.to_variant(), 1))),
                };
            }
            Piece::Name if text(1) != "(" && !BUILT_IN.contains(&name) => {}
            _ => return Ok(None),
        }
        if let Some((_, value)) = self.variables.iter().find(|(known, _)| known == name) {
            return Ok(Some((value.clone(), 1)));
        }
        if !self.base.get(name).is_nil() {
            return Ok(Some((self.base.to_variant(), 0)));
        }
        if let Some(mut node) = child(name).or_else(|| super::window().get_node_or_null(name)) {
            let mut length = 1;
            while let Some(inner) = (text(length) == "/").then(|| node.get_node_or_null(text(length + 1))).flatten() {
                (node, length) = (inner, length + 2);
            }
            return Ok(Some((node.to_variant(), length)));
        }
        if let Some(constant) = (text(1) == ".").then(|| self.constant(name, text(2))).flatten() {
            return Ok(Some((constant, 3)));
        }
        if Engine::singleton().has_singleton(name) {
            return Ok(Some((Engine::singleton().get_singleton(name).to_variant(), 1)));
        }
        if let Some(script) = classes::script_named(name)? {
            return Ok(Some((script.to_variant(), 1)));
        }
        if properties::find(&self.base, name).is_some() {
            return Ok(Some((Variant::nil(), 1)));
        }
        let children = own.iter().flat_map(|node| node.get_children().iter_shared().collect::<Vec<_>>());
        let known = properties::all(&self.base).into_iter().map(|property| property.name);
        let known = known.chain(children.map(|node| node.get_name().to_string()));
        let label = own.as_ref().map_or_else(|| classes::name_of(&self.base), |node| node.get_name().to_string());
        Err(error!(NotFound, "{label} has no member or child \"{name}\"{}", suggest(name, known)))
    }

    fn constant(&self, class: &str, name: &str) -> Option<Variant> {
        let db = ClassDb::singleton();
        if db.class_exists(class) {
            return db
                .class_has_integer_constant(class, name)
                .then(|| db.class_get_integer_constant(class, name).to_variant());
        }
        let up = if class.starts_with("Vector2") { -1 } else { 1 };
        let [x, y, z] = match name {
            _ if class == "Color" => return Color::from_string(name).map(|color| color.to_variant()),
            "ZERO" => [0; 3],
            "ONE" => [1; 3],
            "LEFT" => [-1, 0, 0],
            "RIGHT" => [1, 0, 0],
            "UP" => [0, up, 0],
            "DOWN" => [0, -up, 0],
            "FORWARD" => [0, 0, -1],
            "BACK" => [0, 0, 1],
            _ => return None,
        };
        match class {
            "Vector2" | "Vector2i" => self.run(&format!("{class}({x}, {y})"), &[]).ok(),
            "Vector3" | "Vector3i" => self.run(&format!("{class}({x}, {y}, {z})"), &[]).ok(),
            _ => None,
        }
    }

    /// Whether `text` holds, and the parts that it evaluated on the way with their values.
    pub fn test(&self, text: &str) -> Result<(bool, Met)> {
        let mut met = Met::default();
        'either: for all in expression::clauses(text)? {
            for Clause { left, right } in all {
                let mut value = |part: &str| self.value(part).inspect(|value| met.0.push((part.into(), value.clone())));
                let holds = match right {
                    None => value(left)?,
                    Some((sign, right)) => self.run(&format!("_0 {sign} _1"), &[value(left)?, value(right)?])?,
                };
                if !holds.booleanize() {
                    continue 'either;
                }
            }
            return Ok((true, met));
        }
        Ok((false, met))
    }
}

#[derive(Default)]
pub struct Met(Vec<(String, Variant)>);

impl Met {
    /// ` (score is 3)`, without the parts that are constants or say nothing new.
    pub fn describe(&self, holds: bool) -> String {
        let is_constant = |part: &str| {
            let tokens = expression::tokens(part).unwrap_or_default();
            let is_fixed = |it: &Token| match it.kind {
                Piece::Name => BUILT_IN[..3].contains(&it.text) || Kind::named(it.text).is_some(),
                kind => kind != Piece::Node,
            };
            tokens.iter().all(is_fixed)
        };
        let is_news =
            |(part, value): &&(String, Variant)| !(is_constant(part) || (holds && *value == true.to_variant()));
        let mut parts: Vec<_> =
            self.0.iter().filter(is_news).map(|(part, it)| format!("{part} is {}", brief(it))).collect();
        parts.dedup();
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
    }
}
