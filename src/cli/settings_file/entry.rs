//! Turns a key of a settings file into a flag, by what clap knows of that flag.

use super::document::{Item, Value};
use clap::{
    Arg, ArgAction, Command,
    error::{ContextKind, ContextValue, ErrorKind},
};
use std::{
    any::TypeId,
    error::Error as _,
    ffi::OsString,
    fmt::Display,
    path::{Path, PathBuf},
};
use vizir::{Error, Result};
use vizir_formats::{SourceLocation, paths};

/// The key that is no flag, since the list of processes would show it.
pub const TOKEN: &str = "token";

/// The flags that are no keys.
const NOT_KEYS: [&str; 3] = ["config", "without", "help"];

/// How alike a key must be to a misspelt one to be suggested, by Jaro's measure. It is clap's threshold for flags.
const SIMILAR: f64 = 0.7;

/// A flag with its values, from the command line or the file.
pub struct Entry<'a> {
    pub arg: &'a Arg,
    pub values: Vec<OsString>,
    /// The keys that must be there too.
    pub needs: Vec<&'a str>,
    place: SourceLocation,
}

fn key_of(arg: &Arg) -> &str {
    arg.get_long().unwrap_or(arg.get_id().as_str())
}

impl<'a> Entry<'a> {
    pub fn new(arg: &'a Arg, values: Vec<OsString>) -> Self {
        Self { arg, values, needs: Vec::new(), place: SourceLocation::default() }
    }

    pub fn key(&self) -> &'a str {
        key_of(self.arg)
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.place.error(cause)
    }

    /// Spells it for clap, in such a way that no value is taken for a flag.
    pub fn words(&self) -> Vec<OsString> {
        let flag = |value: &OsString| OsString::from_iter([format!("--{}=", self.key()).as_ref(), value.as_os_str()]);
        if self.arg.is_positional() {
            [vec!["--".into()], self.values.clone()].concat()
        } else if self.arg.get_action().takes_values() {
            self.values.iter().map(flag).collect()
        } else {
            vec![format!("--{}", self.key()).into()]
        }
    }
}

/// The keys that a file can have.
pub struct Schema<'a>(&'a Command);

impl<'a> Schema<'a> {
    /// `serve` must have been built, so that it has the global flags.
    pub fn new(serve: &'a Command) -> Self {
        Self(serve)
    }

    fn args(&self) -> impl Iterator<Item = &'a Arg> + use<'a> {
        self.0.get_arguments().filter(|arg| !NOT_KEYS.contains(&key_of(arg)))
    }

    pub fn find(&self, key: &str) -> Result<&'a Arg> {
        self.args().find(|arg| key_of(arg) == key).ok_or_else(|| {
            let typed = key.trim_start_matches('-').to_lowercase().replace('_', "-");
            let scored = self.args().map(key_of).chain([TOKEN]).map(|known| (strsim::jaro(&typed, known), known));
            let advice = match scored.filter(|(score, _)| *score > SIMILAR).max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((_, nearest)) => format!("did you mean \"{nearest}\"?"),
                None => "the keys are scene, token, and the flags that `vizir serve --help` lists".into(),
            };
            Error::new(format!("unknown key \"{key}\"; {advice}"))
        })
    }

    pub fn conflict(&self, a: &Entry, b: &Entry) -> bool {
        let excludes = |one: &Entry, other: &Entry| {
            let own = self.args().find(|arg| key_of(arg) == one.key());
            own.is_some_and(|arg| self.0.get_arg_conflicts_with(arg).iter().any(|it| key_of(it) == other.key()))
        };
        excludes(a, b) || excludes(b, a)
    }

    /// The paths that flags have by default. With a file they count from its folder too, since a service starts anywhere.
    pub fn default_paths(&self, folder: &Path) -> impl Iterator<Item = Entry<'a>> {
        self.args().filter(|arg| is_path(arg)).filter_map(move |arg| {
            let default = arg.get_default_values().first()?.to_str()?;
            Some(Entry::new(arg, vec![locate(arg, default, folder)]))
        })
    }

    /// Returns `None` for a switch that is off, and for an empty list.
    pub fn entry(&self, item: &Item, folder: &Path) -> Result<Option<Entry<'a>>> {
        let arg = self.find(&item.key).map_err(|error| item.place.error(error))?;
        let refused = |cause: &str| item.place.error(format!("{}: {cause}", item.key));
        let values = match (&item.value, arg.get_action()) {
            (Value::Boolean(true), ArgAction::SetTrue) => Vec::new(),
            (Value::Boolean(false), ArgAction::SetTrue) => return Ok(None),
            (_, ArgAction::SetTrue) => return Err(refused("it must be true or false, with no quotes")),
            (Value::List(values), ArgAction::Append) if values.is_empty() => return Ok(None),
            (Value::List(values), ArgAction::Append) => values.iter().collect(),
            (value, _) => vec![value],
        };
        let values = values.into_iter().map(|value| spell(arg, value).map(|word| locate(arg, &word, folder)));
        let mut entry = Entry::new(arg, values.collect::<Result<_, _>>().map_err(refused)?);
        entry.place = item.place.clone();
        entry.needs = self.try_alone(&entry).map_err(|cause| refused(&cause))?;
        Ok(Some(entry))
    }

    /// Has clap parse one entry, so that a refusal has a line. Returns the keys that it needs.
    fn try_alone(&self, entry: &Entry) -> Result<Vec<&'a str>, String> {
        let words = ["serve".into(), "--config=file".into()].into_iter().chain(entry.words());
        let Err(error) = self.0.clone().try_get_matches_from(words) else { return Ok(Vec::new()) };
        let listed = |kind| match error.get(kind) {
            Some(ContextValue::Strings(words)) => words.clone(),
            Some(ContextValue::String(word)) => vec![word.clone()],
            _ => Vec::new(),
        };
        if error.kind() == ErrorKind::MissingRequiredArgument {
            let missing = listed(ContextKind::InvalidArg);
            return Ok(self.args().filter(|arg| missing.contains(&arg.to_string())).map(key_of).collect());
        }
        let cause = match (error.source(), listed(ContextKind::ValidValue)) {
            (Some(cause), _) => plain_words(&cause.to_string()),
            (None, valid) if valid.is_empty() => error.kind().to_string(),
            (None, valid) => format!("it must be one of {}", valid.join(", ")),
        };
        Err(format!("\"{}\" will not do: {cause}", listed(ContextKind::InvalidValue).concat()))
    }
}

/// Rewords what clap and the standard library say of whole numbers.
fn plain_words(cause: &str) -> String {
    match cause.split_once(" is not in ") {
        Some((_, range)) => format!("it must be {}", range.replace("..=", " to ")),
        None if cause.starts_with("invalid digit") => "it must be a whole number".into(),
        None => cause.into(),
    }
}

fn is_path(arg: &Arg) -> bool {
    arg.get_value_parser().type_id() == TypeId::of::<PathBuf>()
}

/// A value as it would be typed after its flag.
fn spell(arg: &Arg, value: &Value) -> Result<String, &'static str> {
    match value {
        Value::Text(text) if text.is_empty() => Err("the value is empty; give one, or remove the line"),
        Value::Text(word) | Value::Number(word) => Ok(word.clone()),
        Value::Boolean(is_on) if arg.get_possible_values().iter().any(|it| it.get_name() == "on") => {
            Ok(if *is_on { "on" } else { "off" }.into())
        }
        Value::Boolean(_) => Err("it takes a value, not true or false; to do without it, remove the line"),
        // Such as the three numbers of `origin`.
        Value::List(values) if !values.is_empty() && values.iter().all(|it| matches!(it, Value::Number(_))) => {
            Ok(values.iter().map(|number| spell(arg, number)).collect::<Result<Vec<_>, _>>()?.join(","))
        }
        Value::List(_) => Err("it takes one value, not a list"),
    }
}

/// Makes a path count from the file's folder. A flag that takes other words too lists them in its value's name: a word
/// such as `sky` in `sky|FILE` is itself, and under `NAME|FILE` only what is a file is a path.
fn locate(arg: &Arg, word: &str, folder: &Path) -> OsString {
    let kinds: Vec<&str> = arg.get_value_names().into_iter().flatten().flat_map(|name| name.split('|')).collect();
    // Windows copies a path with quotes around it, and a file that was written there should work elsewhere.
    let relative = word.trim_matches('"').replace('\\', std::path::MAIN_SEPARATOR_STR);
    let path = if relative == "." { folder.into() } else { folder.join(relative) };
    let is_meant = if is_path(arg) {
        kinds.len() == 1 || !kinds.contains(&word)
    } else {
        kinds.contains(&"FILE") && paths::find(&path).is_file()
    };
    if is_meant { path.into() } else { word.into() }
}
