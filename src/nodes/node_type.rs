//! What a node type brings to the engine.

use crate::{
    command::Reply,
    model::content::Content,
    render::{gpu_scene::provider::DrawProvider, settings::Settings},
    scene::{graph::Node, node_state::NodeState},
};
use glam::DAffine3;
use vizir_formats::{Result, Warnings, scene::Kind};

/// Loads a node's state, or returns `None` for a node of another type.
pub type LoadState = fn(&Node, &Content, &mut Warnings) -> Result<Option<Box<dyn NodeState>>>;

/// A node type's entry in the registry.
pub struct NodeType {
    /// Makes the provider that draws all its nodes for one renderer.
    pub draw_provider: fn(&Settings) -> Box<dyn DrawProvider>,
    /// A node's state also answers its rays, and goes into snapshots.
    pub load_state: LoadState,
    /// Whether a node is of this type and names a folder that it writes to. A network client may not add such a node.
    pub has_store: fn(&Kind) -> bool,
}

impl NodeType {
    /// Makes the entry of a type whose nodes have no state but their attributes.
    pub const fn stateless(draw_provider: fn(&Settings) -> Box<dyn DrawProvider>) -> Self {
        Self { draw_provider, load_state: |_, _, _| Ok(None), has_store: |_| false }
    }
}

/// The commands of one node type. The engine finds the node, and hands over its state.
pub trait NodeCommand {
    /// The XML tag of the nodes that take these commands.
    const TAG: &str;
    type State: NodeState;

    /// Returns the name of the node that the command is for.
    fn node(&self) -> &str;

    fn perform(&self, state: &mut Self::State, world_from_node: &DAffine3) -> Result<Reply>;
}
