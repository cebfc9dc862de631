//! A moment on a timeline, as every op and action takes it.

use std::borrow::Cow;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::value::{brief, number};
use crate::{Result, bail};

/// What a name stands for is known only on a timeline, so the editor turns a `Time` into seconds.
#[derive(Clone, Debug, PartialEq)]
pub enum Time {
    Seconds(f64),
    /// A marker's name, or `end`.
    Named(String),
}

impl Time {
    /// Godot's longest animation.
    pub const LATEST: f64 = 99_999.0;

    /// Reads `1.5`, `"1.5s"`, `"250ms"`, `"1:02.5"` or a name.
    pub fn read(json: &Value) -> Result<Self> {
        let Some(text) = json.as_str().map(str::trim) else {
            let Some(seconds) = number(json) else { bail!(BadRequest, "{} is not a time in seconds", brief(json)) };
            return Self::of_seconds(seconds);
        };
        let plain = |text: &str| text.trim().parse::<f64>().ok().filter(|it| it.is_finite());
        let seconds = match (text.strip_suffix("ms"), text.split_once(':')) {
            (Some(milliseconds), _) => plain(milliseconds).map(|it| it / 1000.0),
            (_, Some((minutes, seconds))) => {
                let seconds = plain(seconds).filter(|it| (0.0..60.0).contains(it));
                minutes.parse::<u16>().ok().zip(seconds).map(|(minutes, seconds)| f64::from(minutes) * 60.0 + seconds)
            }
            _ => plain(text.strip_suffix('s').unwrap_or(text)),
        };
        seconds.map_or_else(|| Ok(Self::Named(text.into())), Self::of_seconds)
    }

    fn of_seconds(seconds: f64) -> Result<Self> {
        if !(0.0..=Self::LATEST).contains(&seconds) {
            bail!(BadRequest, "a time is from 0 to {} seconds, not {seconds}", Self::LATEST);
        }
        Ok(Self::Seconds(seconds))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        Self::read(&Value::deserialize(input)?).map_err(|error| D::Error::custom(error.message))
    }
}

impl schemars::JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "number"})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn times_are_read_in_their_usual_spellings() {
        for json in [json!(62.5), json!("62.5"), json!("62.5 s"), json!("62500ms"), json!("1:02.5")] {
            assert_eq!(Time::read(&json), Ok(Time::Seconds(62.5)), "{json}");
        }
        assert_eq!(Time::read(&json!("drums")), Ok(Time::Named("drums".into())));
        assert!([json!(-1), json!("1e9"), json!([1])].iter().all(|json| Time::read(json).is_err()));
    }
}
