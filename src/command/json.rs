//! Reads a command from JSON: first its `cmd`, then the fields of that command's struct.

use super::{Command, limits::MAX_IGNORED};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::{Map, Value};
use vizir_formats::{Error, Result, listing};

/// Further names of commands, each with the `cmd` that it stands for.
pub const ALIASES: [(&str, &str); 2] = [("load", "add"), ("unload", "remove")];

/// A command's struct, as JSON spells it. `set` and `ray` have two forms each.
#[derive(Clone, Copy)]
pub struct Form {
    pub cmd: &'static str,
    pub struct_name: &'static str,
    /// Makes the schema of the struct's fields.
    pub fields: fn(&mut SchemaGenerator) -> Schema,
}

impl Form {
    pub fn of<T: JsonSchema>(cmd: &'static str, struct_name: &'static str) -> Self {
        Self { cmd, struct_name, fields: T::json_schema }
    }
}

/// Returns the `cmd` that a name stands for.
pub fn without_alias(name: &str) -> &str {
    ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, cmd)| cmd)
}

/// Has a struct's schema require a field too. Schemars takes any field that may be null for optional.
pub fn require(field: &'static str) -> impl FnMut(&mut Schema) {
    move |schema| {
        if let Value::Array(required) = schema.ensure_object().entry("required").or_insert(Value::Array(Vec::new())) {
            required.push(field.into());
        }
    }
}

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

/// The schema of what [`one_or_many`] reads.
pub fn one_or_many_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": ["array", "string", "null"], "items": {"type": "string"}, "maxItems": MAX_IGNORED})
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

pub fn unknown_command(cmd: &str) -> Error {
    let mut names: Vec<&str> = Command::forms().iter().map(|form| form.cmd).collect();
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
        let command = match without_alias(&cmd) {
            "set" => read_set(fields)?,
            "ray" => read_ray(fields)?,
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
