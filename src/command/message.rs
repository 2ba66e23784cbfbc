//! A command, checked and as it was given.

use super::request::Request;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use std::sync::Arc;
use vizir_formats::{Error, Result};

/// The greatest size of any number. It leaves room for the solar system, and none for an overflow.
const MAX_NUMBER: f64 = 1e15;

/// Something to do or to ask. They are the lines of `vizir serve`; see `docs/commands.md`.
///
/// Commands gain fields, so make them from JSON: with [`str::parse`], from a `serde_json::Value`, or by serde.
///
/// ```
/// let command: vizir::Command = r#"{"cmd": "step", "seconds": 0.04}"#.parse()?;
/// # Ok::<(), vizir::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Command(Arc<(Request, Value)>);

impl Command {
    pub(crate) fn request(&self) -> &Request {
        &self.0.0
    }

    pub(crate) fn json(&self) -> &Value {
        &self.0.1
    }
}

fn too_large(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => number.as_f64().filter(|number| number.abs() > MAX_NUMBER),
        Value::Array(values) => values.iter().find_map(too_large),
        Value::Object(fields) => fields.values().find_map(too_large),
        _ => None,
    }
}

/// serde does not say which field has a bad value. It is the one without which the error is another.
fn blamed(json: &Value, cause: String) -> Error {
    let is_at_fault = |key: &&String| {
        let mut rest = json.clone();
        rest.as_object_mut().map(|fields| fields.shift_remove(*key));
        !Request::read(&rest).is_err_and(|error| error.to_string() == cause)
    };
    let keys = json.as_object().filter(|_| cause.starts_with("invalid")).into_iter().flat_map(|fields| fields.keys());
    let key = keys.filter(|key| *key != "cmd").take(16).find(is_at_fault);
    Error::new(key.map_or(cause.clone(), |key| format!("{key}: {cause}")))
}

impl TryFrom<Value> for Command {
    type Error = Error;

    fn try_from(json: Value) -> Result<Self> {
        if !json.is_object() {
            return Err(Error::new("a command is a JSON object, such as {\"cmd\": \"stats\"}"));
        } else if let Some(number) = too_large(&json) {
            return Err(Error::new(format!("{number:e} is past the limit of {MAX_NUMBER:e} for a number")));
        }
        Ok(Self(Arc::new((Request::read(&json).map_err(|error| blamed(&json, error.to_string()))?, json))))
    }
}

impl std::str::FromStr for Command {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        serde_json::from_str::<Value>(json).map_err(Error::new)?.try_into()
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Value::deserialize(from)?.try_into().map_err(serde::de::Error::custom)
    }
}

impl Serialize for Command {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(to)
    }
}
