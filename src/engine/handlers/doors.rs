//! Opens and shuts portals.

use crate::engine::state::State;
use vizir_formats::{Result, scene::Kind};

pub fn door(state: &mut State, node: &str, open: bool) -> Result<()> {
    let id = state.find_kind(node, "a portal", |kind| matches!(kind, Kind::Portal(_)))?;
    if let Kind::Portal(portal) = &mut state.scene.world.graph.edit(id).kind {
        portal.open = open;
    }
    Ok(())
}
