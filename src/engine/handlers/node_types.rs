//! Hands the commands that a node type brings to the state of the node that they name.

use crate::{command::Reply, engine::state::State, nodes::NodeCommand};
use vizir_formats::{Error, Result};

pub fn perform<C: NodeCommand>(state: &mut State, command: &C) -> Result<Reply> {
    let name = command.node();
    let id = state.find_kind(name, &format!("a <{}> node", C::TAG), |kind| kind.tag() == C::TAG)?;
    state.pose();
    let world = &mut state.scene.world;
    let world_from_node = *world.graph.world(id);
    let node_state = world.node_state_mut(id).ok_or_else(|| Error::new(format!("\"{name}\" could not be loaded")))?;
    command.perform(node_state, &world_from_node)
}
