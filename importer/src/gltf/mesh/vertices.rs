//! Turns a primitive's indices, in any mode, into a list of triangles, lines or points, and finds the vertices they use.

use super::layout::PrimitiveLayout;
use crate::gltf::{
    binary::BinaryData,
    json::{ElementType, Mode},
};
use std::sync::Arc;
use vizir_formats::{Result, scene::Topology};

/// About what a vertex takes once it is decoded, without its joints and morph targets.
const VERTEX_BYTES: usize = 48;
/// A corner with a flat normal has an index for that too, and a third of the normal.
const FLAT_CORNER_BYTES: usize = 10;

pub struct Vertices {
    pub topology: Topology,
    /// The element of the primitive's accessors that each vertex is.
    pub elements: Vec<u32>,
    /// Whether each corner has a vertex of its own. Otherwise `elements` rise.
    pub is_unwelded: bool,
    /// The vertex of each corner.
    pub corners: Arc<[u32]>,
}

impl Vertices {
    pub fn read(data: &BinaryData, layout: &PrimitiveLayout) -> Result<Self> {
        let place = &layout.positions.place;
        let count = layout.positions.open(data, &[ElementType::Vec3])?.count;
        let indices = match &layout.indices {
            Some(indices) => indices.open(data, &[ElementType::Scalar])?.indices(data)?,
            None => data.charge(count, size_of::<u32>(), place).map(|()| (0..count as u32).collect())?,
        };
        if let Some(index) = indices.iter().max().filter(|&&index| index as usize >= count) {
            return Err(place.error(format!("index {index} is outside its {count} vertices")));
        }
        let corner_count = corner_count(layout.mode, indices.len());
        let topology = topology(layout.mode);
        let is_flat = topology == Topology::TriangleList && layout.normals.is_none();
        data.charge(corner_count, if is_flat { FLAT_CORNER_BYTES } else { size_of::<u32>() }, place)?;
        let corners = corners(layout.mode, indices);

        // A morph target turns each face, and with it the flat normals of that face's corners alone.
        let is_unwelded = is_flat && !layout.targets.is_empty();
        data.charge(if is_unwelded { corner_count } else { count.min(corner_count) }, VERTEX_BYTES, place)?;
        let (elements, corners) =
            if is_unwelded { (corners, (0..corner_count as u32).collect()) } else { used_elements(corners, count) };
        Ok(Self { topology, elements, is_unwelded, corners })
    }
}

/// Returns the elements that corners use, and the corners as indices into those. Many primitives may share one large
/// accessor, so the work must follow the corners.
fn used_elements(corners: Vec<u32>, count: usize) -> (Vec<u32>, Arc<[u32]>) {
    if count > corners.len() {
        let mut elements = corners.clone();
        elements.sort_unstable();
        elements.dedup();
        let corners =
            corners.iter().map(|corner| elements.partition_point(|element| element < corner) as u32).collect();
        return (elements, corners);
    }
    let mut is_used = vec![false; count];
    corners.iter().for_each(|&corner| is_used[corner as usize] = true);
    let elements: Vec<u32> = (0..count as u32).filter(|&element| is_used[element as usize]).collect();
    let mut vertices = vec![0; count];
    (0..).zip(&elements).for_each(|(vertex, &element)| vertices[element as usize] = vertex);
    (elements, corners.iter().map(|&corner| vertices[corner as usize]).collect())
}

fn topology(mode: Mode) -> Topology {
    match mode {
        Mode::Points => Topology::PointList,
        Mode::Lines | Mode::LineLoop | Mode::LineStrip => Topology::LineList,
        Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan => Topology::TriangleList,
    }
}

/// Returns the length of the list that some indices make.
pub fn corner_count(mode: Mode, indices: usize) -> usize {
    match mode {
        Mode::Points => indices,
        Mode::Lines => indices - indices % 2,
        Mode::LineLoop if indices > 1 => 2 * indices,
        Mode::LineLoop | Mode::LineStrip => 2 * indices.saturating_sub(1),
        Mode::Triangles => indices - indices % 3,
        Mode::TriangleStrip | Mode::TriangleFan => 3 * indices.saturating_sub(2),
    }
}

fn corners(mode: Mode, mut indices: Vec<u32>) -> Vec<u32> {
    let count = corner_count(mode, indices.len());
    let index_of: fn(usize) -> usize = match mode {
        Mode::Points | Mode::Lines | Mode::Triangles => {
            indices.truncate(count);
            return indices;
        }
        Mode::LineLoop | Mode::LineStrip => |corner| corner.div_ceil(2),
        // Every second triangle of a strip is turned over.
        Mode::TriangleStrip => |corner| corner / 3 + [[0, 1, 2], [0, 2, 1]][corner / 3 % 2][corner % 3],
        Mode::TriangleFan => |corner| if corner % 3 == 2 { 0 } else { corner / 3 + corner % 3 + 1 },
    };
    (0..count).map(|corner| indices[index_of(corner) % indices.len()]).collect()
}
