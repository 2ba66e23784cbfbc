//! `<Terrain>` nodes.

use crate::{
    render::source::{Rigid, Simple, Source},
    scene::{body::Body, content::Content, graph::Node},
};
use vizir_formats::{Result, Warnings, scene::terrain::Terrain};

pub fn source() -> Box<dyn Source> {
    Box::new(Simple(|_, _| None, Rigid::default()))
}

pub fn body(node: &Node, _: &Terrain, _: &Content, _: &mut Warnings) -> Result<Box<dyn Body>> {
    Err(node.place.error("<Terrain> nodes are not supported"))
}
