//! `<Blocks>` nodes.

use crate::{
    render::source::{Rigid, Simple, Source},
    scene::{body::Body, content::Content, graph::Node},
};
use vizir_formats::{Result, Warnings, scene::blocks::Blocks};

pub fn source() -> Box<dyn Source> {
    Box::new(Simple(|_, _| None, Rigid::default()))
}

pub fn body(node: &Node, _: &Blocks, _: &Content, _: &mut Warnings) -> Result<Box<dyn Body>> {
    Err(node.place.error("<Blocks> nodes are not supported"))
}
