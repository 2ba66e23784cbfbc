//! `<Terrain>`: a height map that rays are cast at, on the device for pictures and here for questions.
//!
//! "Map space" has x and z in texels of the height map, and y as in the node, from 0 to 1.

mod cast;
mod draw;
mod edits;
mod grid;
mod land;
mod levels;
mod material;

pub use land::Land;

use crate::{
    model::content::Content,
    render::gpu_scene::provider::DrawProvider,
    scene::{graph::Node, node_state::NodeState},
};
use vizir_formats::{Result, Warnings, scene::terrain::Terrain};

pub fn draw_provider() -> Box<dyn DrawProvider> {
    Box::new(draw::TerrainProvider::default())
}

pub fn body(node: &Node, stated: &Terrain, content: &Content, _: &mut Warnings) -> Result<Box<dyn NodeState>> {
    Ok(Box::new(Land::read(stated, content, &node.place)?))
}
