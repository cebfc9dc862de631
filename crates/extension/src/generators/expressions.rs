//! Per-item expressions. They see numbers and vectors only, and so can reach no object.

use catalog::value::Compound;
use catalog::{Props, Result, bail, suggest};
use geometry::patterns;
use godot::classes::Expression;
use godot::global::Error as Status;
use godot::prelude::*;

use super::places::Item;

const INPUTS: [&str; 9] = ["i", "n", "t", "column", "row", "wave", "position", "angle", "random"];
const WORDS: &str = "PI TAU INF true false and or not int float bool str abs absf absi acos asin atan atan2 ceil ceili clamp \
    clampf clampi cos deg_to_rad ease exp floor floori fmod fposmod inverse_lerp lerp lerp_angle lerpf log max maxf maxi min \
    minf mini pingpong posmod pow rad_to_deg remap round roundi sign signf sin smoothstep snapped sqrt tan tanh wrap wrapf wrapi";

pub struct Expressions {
    parsed: Vec<(String, Gd<Expression>)>,
    rng: fastrand::Rng,
}

impl Expressions {
    pub fn parse(each: &Props, seed: u64) -> Result<Self> {
        let names: PackedStringArray = INPUTS.into_iter().map(GString::from).collect();
        let parse = |(name, json): (&String, &serde_json::Value)| {
            let text = json.as_str().map_or_else(|| json.to_string(), String::from);
            check_words(&text).map_err(|error| error.at(format!("each.{name}")))?;
            let mut expression = Expression::new_gd();
            if expression.parse_ex(&text).input_names(&names).done() != Status::OK {
                bail!(BadRequest, "each.{name}: {}", expression.get_error_text());
            }
            Ok((name.clone(), expression))
        };
        Ok(Self { parsed: each.iter().map(parse).collect::<Result<_>>()?, rng: fastrand::Rng::with_seed(!seed) })
    }

    pub fn evaluate(&mut self, item: &Item) -> Result<Vec<(String, Variant)>> {
        let Item { index, count, wave, spot, .. } = *item;
        let evaluate = |(name, expression): &mut (String, Gd<Expression>)| {
            let t = patterns::fraction(index, count);
            let inputs =
                varray![index, count, t, spot.column, spot.row, wave, &item.position(), spot.angle, self.rng.f64()];
            let value = expression.execute_ex().inputs(&inputs).show_error(false).done();
            if expression.has_execute_failed() {
                bail!(BadRequest, "each.{name}, for item {index}: {}", expression.get_error_text());
            }
            Ok((name.clone(), value))
        };
        self.parsed.iter_mut().map(evaluate).collect()
    }
}

/// Godot's expressions can also call functions that make or find objects.
fn check_words(text: &str) -> Result<()> {
    let known = || INPUTS.into_iter().chain(WORDS.split_whitespace());
    for word in project::gdscript::identifiers(text).filter(|word| !word.starts_with(|c: char| c.is_ascii_digit())) {
        let before = text[..word.as_ptr() as usize - text.as_ptr() as usize].trim_end();
        if !before.ends_with('.') && Compound::named(word).is_none() && !known().any(|known| known == word) {
            bail!(
                BadRequest,
                "an expression cannot use \"{word}\"; text goes in quotes, and its inputs are {}{}",
                INPUTS.join(", "),
                suggest(word, known())
            );
        }
    }
    // To Godot's expressions a hash sign starts no comment, so what follows would go unchecked.
    if project::gdscript::has_comment(text) {
        bail!(BadRequest, "an expression cannot hold a comment; a colour is written Color(\"#ff8800\")");
    }
    Ok(())
}
