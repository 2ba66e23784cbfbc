//! Runs the commands that a host's packets become.

use crate::{
    command::{Command, Remove, Set, SetMany},
    engine::{Engine, Outcome, Ticket},
    scene::graph::NodeId,
    scene::pose::Pose,
};
use vizir_formats::Result;

/// What a `set` command is to change of a node.
pub struct NodeChange {
    pub node: NodeId,
    /// Its `node` is empty until the command is run, since a path may change until then.
    pub set: Set,
}

impl NodeChange {
    pub fn visibility(node: NodeId, visible: bool) -> Self {
        Self { node, set: Set::new("").visible(visible) }
    }

    pub fn placement(node: NodeId, pose: Pose, visible: bool) -> Self {
        Self { node, set: Set::new("").position(pose.position).rotation(pose.rotation).visible(visible) }
    }
}

/// Runs a command that needs no load, and whose reply does not matter.
pub fn run(engine: &mut Engine, command: impl Into<Command>) -> Result<()> {
    engine.run(&command.into()).map(drop)
}

/// Starts a command that may need a load, and returns the ticket if it does.
pub fn start(engine: &mut Engine, command: impl Into<Command>) -> Result<Option<Ticket>> {
    Ok(if let Outcome::Pending(ticket) = engine.start(&command.into(), true)? { Some(ticket) } else { None })
}

pub fn remove(engine: &mut Engine, node: NodeId) -> Result<()> {
    let path = engine.state.path_of(node);
    run(engine, Remove::new(path))
}

/// Makes the changes with one command. Another client may have removed some of the nodes.
pub fn set(engine: &mut Engine, changes: impl IntoIterator<Item = NodeChange>) -> Result<()> {
    let mut sets = Vec::new();
    for NodeChange { node, set } in changes {
        if engine.scene().world.graph.has(node) {
            sets.push(Set { node: engine.state.path_of(node), ..set });
        }
    }
    if sets.is_empty() { Ok(()) } else { run(engine, SetMany::new(sets)) }
}
