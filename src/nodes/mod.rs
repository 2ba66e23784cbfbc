//! The node types that draw. Each offers items to the renderer through the one interface, and knows no other.

mod compute;
mod emitter;
mod form;
mod lettering;
mod mesh;
mod morph;
mod overlay;
mod skin;
mod sky;

use crate::{
    render::source::{Rigid, Simple, Source},
    scene::{body::Body, content::Content, graph::Node},
};
use vizir_formats::{Result, Warnings};

/// One for each node type, with no nodes yet.
pub fn sources() -> Vec<Box<dyn Source>> {
    vec![
        Box::new(mesh::Meshes::default()),
        Box::new(emitter::Emitters::default()),
        Box::new(Simple(compute::part, Rigid::default())),
        Box::new(Simple(sky::part, Rigid::default())),
        Box::new(overlay::Overlays::default()),
    ]
}

/// Loads the state of a node whose type has any.
pub fn body(_node: &Node, _content: &Content, _warnings: &mut Warnings) -> Result<Option<Box<dyn Body>>> {
    Ok(None)
}
