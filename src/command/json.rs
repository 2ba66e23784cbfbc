//! Reads a command from JSON: first its `cmd`, then the fields of that command's struct.

use super::Command;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::{Map, Value};
use vizir_formats::{Error, Result, listing};

/// Reads a command's struct. The error names the field at fault.
pub fn read_fields<T: DeserializeOwned>(fields: &Value) -> Result<T> {
    serde_path_to_error::deserialize(fields).map_err(Error::new)
}

/// Reads a list of nodes, or one node by itself.
pub fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(node) => Ok(Some(vec![node])),
        other => serde_json::from_value(other).map_err(serde::de::Error::custom),
    }
}

/// Turns 1.0 into 1, since many clients write every number as a float. Fields that take any number read both alike.
fn whole_floats_to_integers(value: &mut Value) {
    /// Up to here an `f64` holds every integer.
    const MAX_EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Value::Number(number) => {
            // Comparing bits leaves -0.0 as it is.
            let is_whole =
                |float: &f64| float.abs() <= MAX_EXACT && (*float as i64 as f64).to_bits() == float.to_bits();
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as i64).into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(whole_floats_to_integers),
        Value::Object(fields) => fields.values_mut().for_each(whole_floats_to_integers),
        _ => {}
    }
}

/// Both forms of `set` have one `cmd`, and a client may write the fields of the other form as null.
fn read_set(mut fields: Map<String, Value>) -> Result<Command> {
    fields.retain(|_, value| !value.is_null());
    let Some(nodes) = fields.get_mut("nodes") else { return read_fields(&fields.into()).map(Command::Set) };
    for node in nodes.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut) {
        node.retain(|_, value| !value.is_null());
    }
    read_fields(&fields.into()).map(Command::SetMany)
}

/// Both forms of `ray` have one `cmd`, as those of `set` have.
fn read_ray(mut fields: Map<String, Value>) -> Result<Command> {
    fields.retain(|_, value| !value.is_null());
    match fields.contains_key("rays") {
        true => read_fields(&fields.into()).map(Command::CastRays),
        false => read_fields(&fields.into()).map(Command::CastRay),
    }
}

fn unknown_command(cmd: &str) -> Error {
    let mut names = Command::names();
    names.dedup();
    Error::new(format!("no command \"{cmd}\"; there are: {}", listing(names)))
}

impl TryFrom<Value> for Command {
    type Error = Error;

    fn try_from(mut json: Value) -> Result<Self> {
        let malformed = || Error::new(r#"a command is a JSON object with a cmd, such as {"cmd": "stats"}"#);
        whole_floats_to_integers(&mut json);
        let Value::Object(mut fields) = json else { return Err(malformed()) };
        let Some(Value::String(cmd)) = fields.shift_remove("cmd") else { return Err(malformed()) };
        let command = match cmd.as_str() {
            "set" => read_set(fields)?,
            "ray" => read_ray(fields)?,
            "load" => Self::Add(read_fields(&fields.into())?),
            "unload" => Self::Remove(read_fields(&fields.into())?),
            cmd => Self::from_fields(cmd, &fields.into()).ok_or_else(|| unknown_command(cmd))??,
        };
        command.check().map(|()| command)
    }
}

impl std::str::FromStr for Command {
    type Err = Error;

    fn from_str(json: &str) -> Result<Self> {
        serde_json::from_str::<Value>(json).map_err(Error::new)?.try_into()
    }
}

impl<'de> Deserialize<'de> for Command {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer)?.try_into().map_err(serde::de::Error::custom)
    }
}
