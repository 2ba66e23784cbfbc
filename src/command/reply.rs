//! The answers to commands.

use crate::scene::event::Hit;
use serde::Serialize;
use serde_json::{Map, Value};

/// The answer to a [`Command`](crate::Command). Its JSON has the fields that `docs/commands.md` lists.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Reply {
    /// It was done, and there is nothing to tell.
    Done {},
    /// Where a node is in the scene.
    #[non_exhaustive]
    Pose {
        /// In metres.
        position: [f64; 3],
        /// The unit vector along its -Z.
        forward: [f64; 3],
        /// The unit vector nearest its +Y that is square to `forward`.
        up: [f64; 3],
    },
    /// The answer to `ray` or `pick`.
    #[non_exhaustive]
    Ray {
        /// The nearest thing along it.
        hit: Option<Hit>,
    },
    /// Any other answer.
    Fields(Map<String, Value>),
}

impl Reply {
    /// The fields of a JSON object.
    pub(crate) fn of(object: Value) -> Self {
        Self::Fields(if let Value::Object(fields) = object { fields } else { Map::new() })
    }
}
