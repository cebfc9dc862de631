//! The steps of a playtest, and the file that keeps one.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tools::game::Playtest;
use crate::{Props, Result, bail, error, expression, limits, suggest};

/// How the names of playtest files end.
pub const FILE_ENDING: &str = ".playtest.json";
const FORMAT: u64 = 1;
/// How the first line of a verdict starts.
pub const PASSED: &str = "PASSED";
pub const FAILED: &str = "FAILED";

const KEYS: [&str; 18] = [
    "input", "click", "text", "wait", "until", "ticks", "seconds", "set", "node", "props", "eval", "expect", "watch",
    "capture", "pressed", "strength", "mouse", "motion",
];

/// The parts of a step run in the order of these fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub watch: Vec<String>,
    pub set: Option<(String, Map<String, Value>)>,
    pub eval: Vec<String>,
    pub mouse: Option<Place>,
    pub motion: Option<[f32; 2]>,
    pub text: Option<String>,
    pub click: Option<Place>,
    /// Held for as long as the step waits.
    pub input: Vec<String>,
    /// Only presses, or only releases.
    pub pressed: Option<bool>,
    pub strength: Option<f32>,
    /// How long the step waits; with `until`, how long at most.
    pub span: Option<Span>,
    pub until: Option<String>,
    pub expect: Vec<String>,
    /// With its caption.
    pub capture: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Span {
    Ticks(u64),
    Seconds(f64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    Node(String),
    /// In the viewport's coordinates.
    Point([f32; 2]),
}

/// Whether a reply of `game playtest` says that it passed.
pub fn has_passed(reply: &str) -> bool {
    reply.lines().any(|line| line.starts_with(PASSED))
}

pub fn steps(given: &[Props]) -> Result<Vec<Step>> {
    if given.len() > limits::STEPS {
        bail!(TooLarge, "a playtest has at most {} steps", limits::STEPS);
    }
    let read = given.iter().zip(1..).map(|(step, n)| Step::read(step).map_err(|error| error.at(format!("step {n}"))));
    let steps: Vec<_> = read.collect::<Result<_>>()?;
    if steps.iter().filter(|step| step.capture.is_some()).count() > limits::CAPTURES {
        bail!(TooLarge, "a playtest has at most {} captures", limits::CAPTURES);
    }
    Ok(steps)
}

/// A playtest file holds the call's arguments, and `format`.
pub fn from_file(text: &str) -> Result<Playtest> {
    let mut map: Map<String, Value> = serde_json::from_str(text).map_err(|cause| error!(BadRequest, "{cause}"))?;
    if map.remove("format").is_some_and(|format| format.as_u64().is_none_or(|format| format > FORMAT)) {
        bail!(BadRequest, "this Estragon reads \"format\": {FORMAT}; update it");
    }
    map.insert("action".into(), "playtest".into());
    match crate::tools::game::Game::decode(&map.into())? {
        crate::tools::game::Game::Playtest(test) if test.path.is_none() && !test.steps.is_empty() => Ok(test),
        _ => bail!(BadRequest, "a playtest file has \"steps\", and no \"path\""),
    }
}

impl Step {
    pub fn read(given: &Map<String, Value>) -> Result<Self> {
        let mut step = Self::default();
        for (key, value) in given.iter().filter(|(_, value)| !value.is_null() && *value != "") {
            step.take(key, value).map_err(|error| error.at(format!("\"{key}\"")))?;
        }
        if step == Self::default() {
            bail!(BadRequest, "it does nothing; give one of: {}", KEYS.join(", "));
        }
        if step.set.as_ref().is_some_and(|(_, props)| props.is_empty()) {
            bail!(BadRequest, "write it as {{\"set\": \"Player\", \"props\": {{\"position\": [1, 2]}}}}");
        }
        if (step.pressed.is_some() || step.strength.is_some()) && step.input.is_empty() && step.click.is_none() {
            bail!(BadRequest, "\"pressed\" and \"strength\" go with \"input\" or \"click\"");
        }
        for text in step.watch.iter().chain(&step.eval).chain(&step.until).chain(&step.expect) {
            expression::tokens(text).map_err(|error| error.at(text))?;
        }
        Ok(step)
    }

    fn take(&mut self, key: &str, value: &Value) -> Result<()> {
        let text = || value.as_str().map(String::from).ok_or_else(|| error!(BadRequest, "{value} is not text"));
        let texts = || match value {
            Value::Array(_) => Vec::deserialize(value).map_err(|cause| error!(BadRequest, "{cause}")),
            _ => Ok(vec![text()?]),
        };
        let number = || crate::value::number(value).ok_or_else(|| error!(BadRequest, "{value} is not a number"));
        let place = || point(value).map_or_else(|| text().map(Place::Node), |point| Ok(Place::Point(point)));
        match key {
            "watch" => self.watch = texts()?,
            "set" | "node" if value.is_string() => self.set.get_or_insert_default().0 = text()?,
            "set" | "props" => {
                let props = Props::deserialize(value).map_err(|cause| error!(BadRequest, "{cause}"))?;
                match props.get("props") {
                    Some(_) if key == "set" => props.iter().try_for_each(|(key, value)| self.take(key, value))?,
                    _ => self.set.get_or_insert_default().1 = props.0,
                }
            }
            "eval" | "call" => self.eval = texts()?,
            "mouse" => self.mouse = Some(place()?),
            "motion" => self.motion = Some(point(value).ok_or_else(|| error!(BadRequest, "{value} is not [x, y]"))?),
            "text" => self.text = Some(text()?),
            "click" => self.click = Some(place()?),
            "input" => self.input = texts()?,
            "pressed" => {
                self.pressed = Some(value.as_bool().ok_or_else(|| error!(BadRequest, "{value} is not true or false"))?);
            }
            "strength" => self.strength = Some(number()?.clamp(0.0, 1.0) as f32),
            "wait" | "ticks" | "seconds" => {
                let seconds = value.as_str().and_then(|text| text.strip_suffix('s')?.trim().parse().ok());
                match (seconds, number()) {
                    (None, Err(_)) if key == "wait" => self.until = Some(text()?),
                    (_, _) if self.span.is_some() => bail!(BadRequest, "the step has a length already"),
                    (Some(seconds), _) => self.span = Some(Span::checked(seconds, true)?),
                    (None, amount) => self.span = Some(Span::checked(amount?, key == "seconds")?),
                }
            }
            "until" => self.until = Some(text()?),
            "expect" => self.expect = texts()?,
            "capture" => self.capture = (*value != false).then(|| text().unwrap_or_default()),
            _ => bail!(BadRequest, "a step has no such key; it takes: {}{}", KEYS.join(", "), suggest(key, KEYS)),
        }
        Ok(())
    }
}

impl Span {
    fn checked(amount: f64, is_seconds: bool) -> Result<Self> {
        if amount.is_nan() || amount < 0.0 {
            bail!(BadRequest, "time does not run backwards");
        }
        if amount * if is_seconds { 60.0 } else { 1.0 } > limits::TICKS as f64 {
            bail!(TooLarge, "a step lasts at most {} ticks", limits::TICKS);
        }
        match is_seconds {
            true => Ok(Self::Seconds(amount)),
            false if amount.fract() == 0.0 => Ok(Self::Ticks(amount as u64)),
            false => bail!(BadRequest, "ticks are whole; for seconds write \"{amount}s\""),
        }
    }

    pub fn ticks(self, per_second: i32) -> u64 {
        match self {
            Self::Ticks(ticks) => ticks,
            Self::Seconds(seconds) => (seconds * f64::from(per_second)).round() as u64,
        }
    }
}

fn point(value: &Value) -> Option<[f32; 2]> {
    let numbers = crate::value::Compound::Vector2.read(value).ok()?;
    Some([numbers[0] as f32, numbers[1] as f32])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn step(json: Value) -> Result<Step> {
        Step::read(json.as_object().unwrap())
    }

    #[test]
    fn a_step_has_several_spellings() {
        assert_eq!(step(json!({"wait": "2s"})), step(json!({"seconds": 2})));
        assert_eq!(step(json!({"wait": "30"})), step(json!({"ticks": 30})));
        assert_eq!(step(json!({"wait": "lives"})), step(json!({"until": "lives"})));
        assert_eq!(step(json!({"click": "[1, 2]"})).unwrap().click, Some(Place::Point([1.0, 2.0])));
        assert_eq!(step(json!({"click": "HUD/Go"})).unwrap().click, Some(Place::Node("HUD/Go".into())));
        let set = step(json!({"set": "A", "props": {"x": 1}})).unwrap();
        assert_eq!(step(json!({"set": {"node": "A", "props": {"x": 1}}})).unwrap(), set);
    }

    #[test]
    fn a_step_that_makes_no_sense_is_refused() {
        for (given, said) in [
            (json!({"expct": "a"}), "did you mean \"expect\"?"),
            (json!({"wait": 0.5}), "write \"0.5s\""),
            (json!({"wait": -1}), "backwards"),
            (json!({"wait": 1e9}), "at most"),
            (json!({"expect": "score = 1"}), "compare with =="),
            (json!({"set": "Player"}), "\"props\""),
            (json!({}), "does nothing"),
        ] {
            assert!(step(given.clone()).unwrap_err().message.contains(said), "{given}");
        }
        assert!(from_file(r#"{"format": 2, "steps": [{"wait": 1}]}"#).unwrap_err().message.contains("update"));
    }
}
