//! The node types that draw. Each offers items to the renderer through the one interface, and knows no other.

pub mod blocks;
mod compute;
mod emitter;
mod form;
mod lettering;
mod lod_limits;
mod mesh;
mod morph;
mod overlay;
mod skin;
mod sky;
pub mod terrain;

use crate::{
    model::content::Content,
    render::source::{Rigid, Simple, Source},
    scene::{graph::Node, node_state::NodeState},
};
use vizir_formats::{Result, Warnings, scene::Kind};

/// One for each node type, with no nodes yet.
pub fn sources() -> Vec<Box<dyn Source>> {
    vec![
        Box::new(mesh::Meshes::default()),
        terrain::source(),
        blocks::source(),
        Box::new(emitter::Emitters::default()),
        Box::new(Simple(compute::part, Rigid::default())),
        Box::new(Simple(sky::part, Rigid::default())),
        Box::new(overlay::Overlays::default()),
    ]
}

/// Loads the state of a node whose type has any.
pub fn body(node: &Node, content: &Content, warnings: &mut Warnings) -> Result<Option<Box<dyn NodeState>>> {
    match &node.kind {
        Kind::Terrain(stated) => terrain::body(node, stated, content, warnings).map(Some),
        Kind::Blocks(stated) => blocks::body(node, stated, content, warnings).map(Some),
        _ => Ok(None),
    }
}
