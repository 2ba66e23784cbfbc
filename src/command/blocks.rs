//! The commands of `<Blocks>` nodes.

use super::{reply::Reply, state::State};
use serde::Deserialize;
use vizir_formats::Result;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "cmd", deny_unknown_fields)]
pub enum Request {}

impl Request {
    /// Whether it leaves the scene as it is.
    pub fn is_question(&self) -> bool {
        match *self {}
    }
}

pub fn perform(_: &mut State, request: &Request) -> Result<Reply> {
    match *request {}
}
