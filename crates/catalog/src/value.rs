//! The spellings of numbers and of Godot's vector-like types, read and written without an engine.
//!
//! A compound value is a flat list of numbers in the order of its constructor in a `.tscn` file.

use serde_json::{Map, Number, Value};

use crate::{Result, bail, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compound {
    Vector2,
    Vector2i,
    Vector3,
    Vector3i,
    Vector4,
    Vector4i,
    Rect2,
    Rect2i,
    Plane,
    Quaternion,
    Aabb,
    Transform2D,
    Basis,
    Transform3D,
    Projection,
    Color,
}

/// A named part of a compound value: a smaller compound, or one number.
type Part = (&'static str, Option<Compound>);

impl Compound {
    pub const ALL: [Self; 16] = {
        use Compound::*;
        [
            Vector2,
            Vector2i,
            Vector3,
            Vector3i,
            Vector4,
            Vector4i,
            Rect2,
            Rect2i,
            Plane,
            Quaternion,
            Aabb,
            Transform2D,
            Basis,
            Transform3D,
            Projection,
            Color,
        ]
    };

    pub fn name(self) -> String {
        if self == Self::Aabb { "AABB".into() } else { format!("{self:?}") }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|compound| compound.name() == name)
    }

    fn parts(self) -> &'static [Part] {
        use Compound::*;
        match self {
            Vector2 | Vector2i => &[("x", None), ("y", None)],
            Vector3 | Vector3i => &[("x", None), ("y", None), ("z", None)],
            Vector4 | Vector4i | Quaternion => &[("x", None), ("y", None), ("z", None), ("w", None)],
            Color => &[("r", None), ("g", None), ("b", None), ("a", None)],
            Rect2 | Rect2i => &[("position", Some(Vector2)), ("size", Some(Vector2))],
            Aabb => &[("position", Some(Vector3)), ("size", Some(Vector3))],
            Plane => &[("normal", Some(Vector3)), ("d", None)],
            Transform2D => &[("x", Some(Vector2)), ("y", Some(Vector2)), ("origin", Some(Vector2))],
            Basis => &[("x", Some(Vector3)), ("y", Some(Vector3)), ("z", Some(Vector3))],
            Transform3D => &[("basis", Some(Basis)), ("origin", Some(Vector3))],
            Projection => &[("x", Some(Vector4)), ("y", Some(Vector4)), ("z", Some(Vector4)), ("w", Some(Vector4))],
        }
    }

    /// How many numbers it has.
    pub fn width(self) -> usize {
        self.parts().iter().map(|(_, part)| part.map_or(1, Self::width)).sum()
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Vector2i | Self::Vector3i | Self::Vector4i | Self::Rect2i)
    }

    /// Reads any spelling but a colour's name or hex code, which the engine knows.
    pub fn read(self, value: &Value) -> Result<Vec<f64>> {
        let misfit =
            || error!(BadRequest, "{} is not a {}; write it like {}", brief(value), self.name(), self.sample());
        let numbers = self.numbers(value).filter(|numbers| numbers.len() == self.width()).ok_or_else(misfit)?;
        let fits = |number: &f64| match self.is_whole() {
            true => f64::from(*number as i32) == *number,
            false => number.is_infinite() || (*number as f32).is_finite(),
        };
        match numbers.iter().find(|number| !fits(number)) {
            Some(number) if self.is_whole() => {
                bail!(BadRequest, "a {} holds 32-bit whole numbers, not {number}", self.name())
            }
            Some(number) => bail!(BadRequest, "a {} cannot hold {number:e}", self.name()),
            None => Ok(numbers),
        }
    }

    fn numbers(self, value: &Value) -> Option<Vec<f64>> {
        let mut numbers = match value {
            Value::String(text) => match constructor(text) {
                Some((name, inner)) if name.is_empty() || self.accepts(name) => {
                    self.numbers_of_list(&split_arguments(inner)?)?
                }
                Some(_) => return self.constant(text),
                None if text.trim_start().starts_with(['[', '{']) => self.numbers(&serde_json::from_str(text).ok()?)?,
                None => return self.constant(text),
            },
            Value::Array(items) => self.numbers_of_list(items)?,
            Value::Object(map) => match tagged(map) {
                Some((name, inner)) => self.accepts(name).then(|| self.numbers(inner))??,
                None => self.numbers_of_object(map)?,
            },
            _ => return None,
        };
        if self == Self::Color && numbers.len() == 3 {
            numbers.push(1.0);
        }
        Some(numbers)
    }

    /// `Vector2i` may stand for `Vector2` and the reverse; `read` checks that the numbers fit.
    fn accepts(self, name: &str) -> bool {
        name.trim_end_matches('i') == self.name().trim_end_matches('i')
    }

    fn constant(self, text: &str) -> Option<Vec<f64>> {
        let (name, constant) = text.trim().split_once('.')?;
        let is_vector = self.name().starts_with("Vector") && self.accepts(name);
        let fill = [("ZERO", 0.0), ("ONE", 1.0)].into_iter().find(|(known, _)| is_vector && *known == constant)?;
        Some(vec![fill.1; self.width()])
    }

    fn numbers_of_list(self, items: &[Value]) -> Option<Vec<f64>> {
        if let Some(flat) = items.iter().map(number).collect() {
            return Some(flat);
        }
        match (self, items) {
            (Self::Transform3D, [columns @ .., origin]) if columns.len() == 3 => {
                self.numbers_of_parts(&[&Value::from(columns), origin])
            }
            _ => self.numbers_of_parts(&items.iter().collect::<Vec<_>>()),
        }
    }

    fn numbers_of_object(self, map: &Map<String, Value>) -> Option<Vec<f64>> {
        let exactly = |names: &[&str]| -> Option<Vec<&Value>> {
            (map.len() == names.len()).then(|| names.iter().map(|name| map.get(*name)).collect())?
        };
        let names: Vec<_> = self.parts().iter().map(|(name, _)| *name).collect();
        if let Some(parts) = exactly(&names) {
            return self.numbers_of_parts(&parts);
        }
        let flat = match self {
            Self::Color => exactly(&["r", "g", "b"]),
            Self::Rect2 | Self::Rect2i => {
                exactly(&["x", "y", "w", "h"]).or_else(|| exactly(&["x", "y", "width", "height"]))
            }
            Self::Plane => exactly(&["x", "y", "z", "d"]),
            _ => None,
        };
        flat?.into_iter().map(number).collect()
    }

    fn numbers_of_parts(self, values: &[&Value]) -> Option<Vec<f64>> {
        if values.len() != self.parts().len() {
            return None;
        }
        let mut numbers = Vec::with_capacity(self.width());
        for ((_, part), value) in self.parts().iter().zip(values) {
            match part {
                Some(part) => numbers.extend(part.numbers(value).filter(|numbers| numbers.len() == part.width())?),
                None => numbers.push(number(value)?),
            }
        }
        // A Basis's x, y and z are columns, but its constructor text lists rows.
        Some(if self == Self::Basis { transpose(&numbers) } else { numbers })
    }

    /// The spelling that replies use where the type is declared.
    pub fn write(self, numbers: &[f64]) -> Value {
        let list = |numbers: &[f64]| numbers.iter().map(|number| write_number(*number)).collect::<Value>();
        match self {
            Self::Transform2D => numbers.chunks(2).map(list).collect(),
            Self::Projection => numbers.chunks(4).map(list).collect(),
            Self::Basis | Self::Transform3D => {
                [&transpose(&numbers[..9]), &numbers[9..]].concat().chunks(3).map(list).collect()
            }
            _ => list(numbers),
        }
    }

    /// The spelling that carries its type along.
    pub fn write_constructor(self, numbers: &[f64]) -> String {
        let texts: Vec<_> = numbers.iter().map(|number| write_number(*number).to_string().replace('"', "")).collect();
        format!("{}({})", self.name(), texts.join(", "))
    }

    fn sample(self) -> Value {
        if self == Self::Color { "#ff8800".into() } else { self.write(&vec![0.0; self.width()]) }
    }
}

fn transpose(matrix: &[f64]) -> Vec<f64> {
    (0..9).map(|index| matrix[index % 3 * 3 + index / 3]).collect()
}

/// `Name(inner)` as its two parts.
pub fn constructor(text: &str) -> Option<(&str, &str)> {
    let (name, inner) = text.trim().strip_suffix(')')?.split_once('(')?;
    name.chars().all(|c| c.is_ascii_alphanumeric()).then_some((name, inner))
}

/// The arguments of a constructor as texts, or nothing if they nest deeper than any of Godot's do.
pub fn split_arguments(inner: &str) -> Option<Vec<Value>> {
    let (mut arguments, mut depth, mut start) = (Vec::new(), 0_u8, 0);
    for (index, character) in inner.char_indices() {
        match character {
            '(' | '[' if depth == 3 => return None,
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.checked_sub(1)?,
            ',' if depth == 0 => {
                arguments.push(inner[start..index].trim().into());
                start = index + 1;
            }
            _ => {}
        }
    }
    let last = inner[start..].trim();
    arguments.extend((!last.is_empty()).then(|| last.into()));
    Some(arguments)
}

/// `{"$type": name, "value": inner}` as its two parts.
pub fn tagged(map: &Map<String, Value>) -> Option<(&str, &Value)> {
    (map.len() == 2).then_some((map.get("$type")?.as_str()?, map.get("value")?))
}

/// A number, also as text. Never NaN.
pub fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => number.as_f64(),
        Value::String(text) => {
            let text = text.trim();
            let is_overflow = |number: f64| number.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
            text.parse().ok().filter(|number: &f64| !number.is_nan() && !is_overflow(*number))
        }
        _ => None,
    }
}

/// A whole number, also as text or as `4.0`.
pub fn whole_number(value: &Value) -> Option<i64> {
    const LARGEST_EXACT_FLOAT: f64 = 9_007_199_254_740_992.0;
    let exact = value.as_i64().or_else(|| value.as_str()?.trim().parse().ok());
    exact.or_else(|| number(value).filter(|n| n.fract() == 0.0 && n.abs() <= LARGEST_EXACT_FLOAT).map(|n| n as i64))
}

/// The shortest spelling that reads back the same. Most of the engine's floats are 32 bits wide, so 0.1
/// is not printed as 0.10000000149011612.
pub fn write_number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 1e15 {
        return Value::from(number as i64);
    }
    let narrow = number as f32;
    let short = if f64::from(narrow) == number { narrow.to_string().parse().unwrap_or(number) } else { number };
    Number::from_f64(short).map_or_else(|| Value::from(number.to_string()), Value::Number)
}

/// A value as JSON, short enough for a message.
pub fn brief(value: &Value) -> String {
    shorten(value.to_string(), 80)
}

pub fn shorten(mut text: String, most_bytes: usize) -> String {
    if text.len() > most_bytes {
        text.truncate(text.floor_char_boundary(most_bytes));
        text.push('…');
    }
    text
}

/// Whether two names of an enum's value or a flag mean the same, whatever their case, spaces and underscores.
pub fn same_name(a: &str, b: &str) -> bool {
    let letters = |text: &str| -> String {
        let meaningful = text.chars().filter(|c| !matches!(c, ' ' | '_' | '(' | ')'));
        let mut letters = meaningful.flat_map(char::to_lowercase);
        // A leading minus tells "-X" from "X"; further on, a hyphen is only a way to spell a space.
        letters.next().into_iter().chain(letters.filter(|c| *c != '-')).collect()
    };
    letters(a) == letters(b)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_spelling_of_a_vector_is_the_same_vector() {
        for spelling in [
            json!([1, 2.5]),
            json!({"y": 2.5, "x": 1}),
            json!("Vector2(1, 2.5)"),
            json!("(1, 2.5)"),
            json!("[1, 2.5]"),
            json!(r#"{"x": 1, "y": "2.5"}"#),
            json!({"$type": "Vector2", "value": [1, 2.5]}),
        ] {
            assert_eq!(Compound::Vector2.read(&spelling), Ok(vec![1.0, 2.5]), "{spelling}");
        }
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for misfit in [
            json!([1]),
            json!([1, 2, 3]),
            json!({"x": 1}),
            json!({"x": 1, "y": 2, "z": 3}),
            json!("Vector3(1, 2)"),
            json!("Vector2(1, two)"),
            json!([1, "nan"]),
            json!([1, 1e300]),
            json!(7),
            json!(null),
            json!("(".repeat(10_000) + &")".repeat(10_000)),
        ] {
            assert!(Compound::Vector2.read(&misfit).is_err(), "{misfit}");
        }
        assert!(Compound::Vector2i.read(&json!([1, 2.5])).is_err());
    }

    #[test]
    fn columns_and_constructor_text_agree() {
        let rows = Ok((1..=12).map(f64::from).collect::<Vec<_>>());
        let read = |value| Compound::Transform3D.read(&value);
        assert_eq!(read(json!("Transform3D(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)")), rows);
        assert_eq!(read(json!([[1, 4, 7], [2, 5, 8], [3, 6, 9], [10, 11, 12]])), rows);
        assert_eq!(
            read(json!({"basis": {"x": [1, 4, 7], "y": [2, 5, 8], "z": [3, 6, 9]}, "origin": "Vector3(10, 11, 12)"})),
            rows
        );
    }

    #[test]
    fn what_is_written_reads_back() {
        for compound in Compound::ALL {
            let step = if compound.is_whole() { 3.0 } else { 0.25 };
            let numbers: Vec<_> = (0..compound.width()).map(|n| n as f64 * step - 1.0).collect();
            assert_eq!(compound.read(&compound.write(&numbers)).as_ref(), Ok(&numbers));
            assert_eq!(compound.read(&compound.write_constructor(&numbers).into()).as_ref(), Ok(&numbers));
        }
        assert_eq!(write_number(f64::from(0.1_f32)), json!(0.1));
        assert_eq!(number(&write_number(f64::NEG_INFINITY)), Some(f64::NEG_INFINITY));
    }
}
