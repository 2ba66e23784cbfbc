//! The JSON Schemas (draft 2020-12) of commands, replies and events, made from their types.

use super::{
    Command, Event, Reply,
    json::{ALIASES, Form, unknown_command, without_alias},
    limits::MAX_NUMBER,
};
use schemars::{
    JsonSchema, Schema, SchemaGenerator,
    consts::meta_schemas::DRAFT2020_12,
    generate::SchemaSettings,
    json_schema,
    transform::{RecursiveTransform, Transform},
};
use serde_json::{Value, json};
use vizir_formats::{ErrorKind, Result};

/// How those sentences of doc comments start that concern Rust alone.
const RUST_ONLY: [&str; 5] =
    ["Make it from", "Make them from", "Start from the default", "The reply is a", "For it and the next"];

/// The first line of a connection that needs a token. The server reads it, and passes over fields that it does not know.
const HELLO: Form = Form {
    cmd: "hello",
    struct_name: "Hello",
    fields: |_| {
        json_schema!({
            "description": "Opens a connection to a display that needs a token.",
            "type": "object",
            "properties": {"token": {"description": "The display's token.", "type": ["string", "null"]}},
        })
    },
};

impl Command {
    /// Returns the JSON Schema of any line that a client may send. `id` and `hello` are for connections only.
    ///
    /// What it refuses, an engine refuses too. It knows neither the scene, nor which fields go together.
    pub fn schema() -> Value {
        schema_of_forms("Vizir command", &all_forms())
    }

    /// Returns the JSON Schema of one command, by its `cmd`.
    ///
    /// ```
    /// let schema = vizir::Command::schema_of("pause")?;
    /// assert_eq!(schema["properties"]["paused"]["default"], true);
    /// # Ok::<(), vizir::Error>(())
    /// ```
    pub fn schema_of(cmd: &str) -> Result<Value> {
        let mut forms = all_forms();
        forms.retain(|form| form.cmd == without_alias(cmd));
        if forms.is_empty() { Err(unknown_command(cmd)) } else { Ok(schema_of_forms(cmd, &forms)) }
    }
}

impl Reply {
    /// Returns the JSON Schema of a reply on a connection: `ok`, any `id`, and a [`Reply`] or an error.
    pub fn schema() -> Value {
        let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        let answers = Self::json_schema(&mut generator).remove("anyOf");
        let schema = json_schema!({
            "description": "The answer to a command.",
            "type": "object",
            "properties": {
                "ok": {"description": "Whether the command was done.", "type": "boolean"},
                "id": {"description": "The command's `id`, if it had one."},
            },
            "required": ["ok"],
            "oneOf": [
                {"properties": {"ok": {"const": true}}, "anyOf": answers},
                {
                    "description": "The command failed, and has changed nothing.",
                    "properties": {
                        "ok": {"const": false},
                        "error": {"description": "A message for people, which may change.", "type": "string"},
                        "code": generator.subschema_for::<ErrorKind>(),
                    },
                    "required": ["error", "code"],
                },
            ],
            // The answer that has no fields would otherwise match any object.
            "unevaluatedProperties": false,
        });
        document("Vizir reply", schema, generator)
    }
}

impl Event {
    /// Returns the JSON Schema of any event.
    pub fn schema() -> Value {
        let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        document("Vizir event", Self::json_schema(&mut generator), generator)
    }
}

fn all_forms() -> Vec<Form> {
    [Command::forms(), vec![HELLO]].concat()
}

fn schema_of_forms(title: &str, forms: &[Form]) -> Value {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let schema = match forms {
        [only] => form_schema(only, &mut generator),
        _ => json_schema!({"oneOf": forms.iter().map(|form| form_schema(form, &mut generator)).collect::<Vec<_>>()}),
    };
    if let Some(Value::Object(listed_set)) = generator.definitions_mut().get_mut("Set") {
        listed_set.insert("additionalProperties".into(), json!({"type": "null"}));
    }
    document(title, schema, generator)
}

fn form_schema(form: &Form, generator: &mut SchemaGenerator) -> Schema {
    let mut schema = (form.fields)(generator);
    let aliases = ALIASES.iter().filter(|(_, cmd)| *cmd == form.cmd).map(|(alias, _)| *alias);
    let names: Vec<&str> = [form.cmd].into_iter().chain(aliases).collect();
    let cmd = if let [only] = names[..] { json!({"const": only}) } else { json!({"enum": names}) };
    let mut properties =
        json!({"cmd": cmd, "id": {"description": "Any value, which the reply on a connection echoes."}});
    if let Some(Value::Object(fields)) = schema.remove("properties") {
        fields.into_iter().for_each(|(name, field)| properties[name] = field);
    }
    let mut required = vec![json!("cmd")];
    if let Some(Value::Array(fields)) = schema.remove("required") {
        required.extend(fields);
    }
    schema.insert("title".into(), form.struct_name.into());
    schema.insert("properties".into(), properties);
    schema.insert("required".into(), required.into());
    // Their readers pass over any null, so that a client may write the fields of both forms. So do the items of a `set`.
    if matches!(form.cmd, "set" | "ray") {
        schema.insert("additionalProperties".into(), json!({"type": "null"}));
    }
    schema
}

/// Makes a schema stand by itself, with the definitions that it refers to.
fn document(title: &str, mut schema: Schema, mut generator: SchemaGenerator) -> Value {
    schema.insert("$schema".into(), DRAFT2020_12.into());
    schema.insert("title".into(), title.into());
    let definitions = generator.take_definitions(false);
    if !definitions.is_empty() {
        schema.insert("$defs".into(), definitions.into());
    }
    let forms = Command::forms();
    let is_command = generator.contract().is_deserialize();
    RecursiveTransform(|part: &mut Schema| {
        if let Some(Value::String(description)) = part.get_mut("description") {
            *description = plain_description(description, &forms);
        }
        // Schemars names Rust's number types there, which strict validators refuse.
        if let Some(Value::String(number_type)) = part.remove("format")
            && is_command
        {
            limit_number(part, &number_type);
        }
    })
    .transform(&mut schema);
    json!(schema)
}

/// Gives a number that has no bound of its own that of its type, or that of all numbers in commands.
fn limit_number(schema: &mut Schema, number_type: &str) {
    let [least, most]: [i64; 2] = match number_type {
        "int32" => [i32::MIN.into(), i32::MAX.into()],
        "uint32" => [0, u32::MAX.into()],
        _ => [-MAX_NUMBER as i64, MAX_NUMBER as i64],
    };
    let keywords = schema.ensure_object();
    for (inclusive, exclusive, bound) in [("minimum", "exclusiveMinimum", least), ("maximum", "exclusiveMaximum", most)]
    {
        if !keywords.contains_key(exclusive) {
            keywords.entry(inclusive).or_insert(bound.into());
        }
    }
}

/// Makes a doc comment one paragraph for a reader of JSON: it has no Rust example, and a link to a command is its `cmd`.
fn plain_description(doc: &str, forms: &[Form]) -> String {
    let prose = doc.split("```").next().unwrap_or(doc).split_whitespace().collect::<Vec<_>>().join(" ");
    let is_for_json = |sentence: &&str| !RUST_ONLY.iter().any(|start| sentence.starts_with(start));
    let prose: String = prose.split_inclusive(". ").filter(is_for_json).collect();
    let mut plain = String::new();
    let mut rest = prose.trim_end();
    while let Some((before, link)) = rest.split_once("[`")
        && let Some((item, after)) = link.split_once("`]")
    {
        let rename = |name| forms.iter().find(|form| form.struct_name == name).map_or(name, |form| form.cmd);
        let names: Vec<&str> = item.split("::").map(rename).collect();
        plain += &format!("{before}`{}`", names.join("."));
        rest = after.strip_prefix('(').and_then(|target| target.split_once(')')).map_or(after, |(_, after)| after);
    }
    (plain + rest).replace("`None`", "null")
}
