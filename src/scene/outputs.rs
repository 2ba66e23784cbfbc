//! Which camera's `outputTex` a material shows, where several have the same name.

use super::graph::{Graph, Node, NodeId, Serial};
use std::cmp::Reverse;
use vizir_formats::scene::{Camera, Kind, Output};

/// The error of a sampler that is not 2D, and is given one.
pub const OUTPUT_IS_FLAT: &str = "a camera's texture is flat, and this sampler needs a cube map or a volume";

/// A camera that draws a texture.
pub struct OutputCamera<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub camera: &'a Camera,
    pub output: &'a Output,
}

/// In the order of the scene.
pub fn cameras(graph: &Graph) -> impl Iterator<Item = OutputCamera<'_>> {
    graph.iter().filter_map(|(id, node)| match &node.kind {
        Kind::Camera(camera) => Some(OutputCamera { id, node, camera, output: camera.output.as_ref()? }),
        _ => None,
    })
}

/// The candidate that a node of a [scope](Node::scope) shows: one of its own copy of a scene file, else of the nearest
/// enclosing one, else any. Among those the least nested wins, and then the first.
pub fn nearest<'a, T>(scope: &[Serial], candidates: impl Iterator<Item = (&'a [Serial], T)>) -> Option<T> {
    let shared = |other: &[Serial]| scope.iter().zip(other).take_while(|(own, other)| own == other).count();
    candidates.min_by_key(|(other, _)| (Reverse(shared(other)), other.len())).map(|(_, candidate)| candidate)
}
