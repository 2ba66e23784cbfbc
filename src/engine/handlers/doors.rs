//! Opens and shuts portals.

use crate::{command::SetDoor, engine::state::State};
use vizir_formats::{Result, scene::Kind};

pub fn set(state: &mut State, set: &SetDoor) -> Result<()> {
    let id = state.find_kind(&set.node, "a portal", |kind| matches!(kind, Kind::Portal(_)))?;
    if let Kind::Portal(portal) = &mut state.scene.world.graph.edit(id).kind {
        portal.open = set.open;
    }
    Ok(())
}
