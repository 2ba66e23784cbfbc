//! The nodes of a command that moves many.

use super::limits::Limited;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::{borrow::Cow, ops::Deref, sync::Arc};
use vizir_formats::Result;

/// The names or paths of many nodes. Make it once, with `collect` or from a `Vec`, and give each command a clone: an
/// engine looks a list's clones up again only after nodes have come, gone or been attached elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeList {
    names: Arc<[String]>,
    /// What [`Limited::check_limits`] gives, which would read every name for each command.
    json_bytes: Result<usize>,
}

impl NodeList {
    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.names, &other.names)
    }
}

impl Deref for NodeList {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.names
    }
}

impl From<Vec<String>> for NodeList {
    fn from(names: Vec<String>) -> Self {
        Self { json_bytes: names.check_limits(), names: names.into() }
    }
}

impl<T: Into<String>> FromIterator<T> for NodeList {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        Vec::from_iter(names.into_iter().map(Into::into)).into()
    }
}

impl Serialize for NodeList {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.names[..].serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for NodeList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from)
    }
}

impl JsonSchema for NodeList {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "NodeList".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Vec::<String>::json_schema(generator)
    }
}

impl Limited for NodeList {
    fn check_limits(&self) -> Result<usize> {
        self.json_bytes.clone()
    }
}
