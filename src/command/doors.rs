//! Opens and shuts portals.

use super::state::State;
use vizir_formats::{Error, Result};

pub fn door(_: &mut State, _node: &str, _open: bool) -> Result<()> {
    Err(Error::new("not supported"))
}
