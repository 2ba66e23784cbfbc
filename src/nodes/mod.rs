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
    render::{assets::Assets, source::Source},
    scene::load::World,
};

/// Loads what the scene's nodes need. Faults are noted in `assets`.
pub fn sources(world: &World, assets: &mut Assets) -> Vec<Box<dyn Source>> {
    vec![
        Box::new(mesh::Meshes::new(world, assets)),
        Box::new(emitter::Emitters::new(world, assets)),
        Box::new(compute::drawn_buffers(world, assets)),
        Box::new(sky::skies(world, assets)),
        Box::new(overlay::Overlays::new(world, assets)),
    ]
}
