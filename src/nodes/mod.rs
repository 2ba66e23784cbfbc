//! The node types. Each is one module that brings its drawing, state, rays and commands, and knows no other.
//!
//! A new type needs its module and its line in [`NODE_TYPES`]. Its attributes are plain data in `vizir_formats::scene`,
//! and its commands, if it has any, in [`crate::command`].

mod beams;
mod blocks;
mod compute;
mod emitter;
mod environment;
mod label;
mod light_points;
mod lod_limits;
mod mesh;
mod mirror;
mod node_type;
mod overlay;
mod precipitation;
mod procedural;
mod sky;
mod terrain;
mod water;

pub use node_type::NodeCommand;

use crate::{
    model::content::Content,
    render::{gpu_scene::provider::DrawProvider, settings::Settings},
    scene::{graph::Node, node_state::NodeState},
};
use node_type::NodeType;
use vizir_formats::{Result, Warnings, scene::Kind};

/// The registry.
const NODE_TYPES: &[NodeType] = &[
    mesh::NODE_TYPE,
    procedural::NODE_TYPE,
    label::NODE_TYPE,
    terrain::NODE_TYPE,
    blocks::NODE_TYPE,
    mirror::NODE_TYPE,
    water::NODE_TYPE,
    emitter::NODE_TYPE,
    light_points::NODE_TYPE,
    beams::NODE_TYPE,
    compute::NODE_TYPE,
    environment::NODE_TYPE,
    precipitation::NODE_TYPE,
    sky::NODE_TYPE,
    overlay::NODE_TYPE,
];

/// Makes a provider for each node type, with no nodes yet.
pub fn draw_providers(settings: &Settings) -> Vec<Box<dyn DrawProvider>> {
    NODE_TYPES.iter().map(|node_type| (node_type.draw_provider)(settings)).collect()
}

/// Loads the state of a node whose type has any.
pub fn load_state(node: &Node, content: &Content, warnings: &mut Warnings) -> Result<Option<Box<dyn NodeState>>> {
    NODE_TYPES.iter().find_map(|node_type| (node_type.load_state)(node, content, warnings).transpose()).transpose()
}

/// Returns whether a node names a folder that it writes to.
pub fn has_store(kind: &Kind) -> bool {
    NODE_TYPES.iter().any(|node_type| (node_type.has_store)(kind))
}
