//! The node types that draw. Each offers instances to the renderer through the one interface, and knows no other.

pub mod blocks;
mod compute;
mod emitter;
mod lod_limits;
mod mesh;
mod overlay;
mod sky;
pub mod terrain;

use crate::{
    model::content::Content,
    render::{gpu_scene::provider::DrawProvider, settings::Settings},
    scene::{graph::Node, node_state::NodeState},
};
use vizir_formats::{Result, Warnings, scene::Kind};

/// One for each node type, with no nodes yet.
pub fn draw_providers(settings: &Settings) -> Vec<Box<dyn DrawProvider>> {
    vec![
        Box::new(mesh::MeshProvider::new(settings.levels_of_detail)),
        terrain::draw_provider(),
        blocks::draw_provider(),
        Box::new(emitter::EmitterProvider::default()),
        Box::new(compute::ComputeProvider::default()),
        Box::new(sky::SkyProvider::default()),
        Box::new(overlay::OverlayProvider::default()),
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
