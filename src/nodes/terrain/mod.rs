//! `<Terrain>`: a heightfield with no mesh. Rays are cast at it on the GPU for pictures, and here for queries.
//!
//! Map space has x and z in texels of the height map, and y as in the node, from 0 to 1.

mod commands;
mod drawing;
mod edits;
mod heightfield;
mod material;
mod max_mipmap;
mod probe_view;
mod raycast;
mod solid;
mod tiled_grid;

use super::node_type::NodeType;
use heightfield::Heightfield;
use vizir_formats::scene::Kind;

pub const NODE_TYPE: NodeType = NodeType {
    load_state: |node, content, _| match &node.kind {
        Kind::Terrain(terrain) => Ok(Some(Box::new(Heightfield::read(terrain, content, &node.place)?))),
        _ => Ok(None),
    },
    ..NodeType::stateless(|_| Box::new(drawing::TerrainProvider::default()))
};
