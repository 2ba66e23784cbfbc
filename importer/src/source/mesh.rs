//! The meshes of a source scene, with their skins and morph targets.
//!
//! A *corner* is one use of a vertex by a triangle or a line. Each attribute has its own index for each corner, as in
//! Collada, FBX and OBJ; attributes that are indexed alike share one list. `process` welds corners into GPU vertices.

use glam::{DAffine3, DVec3, Vec3};
use std::sync::Arc;
use vizir_formats::{SourceLocation, Warnings, scene::Topology};

/// The index of a corner that lacks an attribute, or of an influence that has no joint.
pub const NO_INDEX: u32 = u32::MAX;

/// The number of UV sets that a geometry file holds.
pub const MAX_UV_SETS: usize = 2;

pub struct SourceMesh {
    pub name: Option<String>,
    pub shape: MeshShape,
    pub skin: Option<Skin>,
    /// `None` if the mesh is not morphed.
    pub morph_targets: Option<Vec<MorphTarget>>,
    pub warnings: Warnings,
}

#[derive(Default)]
pub struct MeshShape {
    /// Exporters leave junk in positions that no corner uses, so these need not be finite.
    pub positions: Vec<DVec3>,
    pub positions_place: SourceLocation,
    pub primitives: Vec<Primitive>,
}

/// Triangles or lines of one material, with at least one of them.
pub struct Primitive {
    pub topology: Topology,
    /// Indices into the shape's positions.
    pub positions: CornerIndices,
    /// See [`pack_normal`]. A triangle's corner whose normal is missing or zero gets one made.
    pub normals: Option<Attribute<[i16; 3]>>,
    /// See [`pack_tangent`]. They count only beside `normals`. A mesh with a normal map and no tangents gets them made.
    pub tangents: Option<Attribute<[i16; 4]>>,
    /// At most [`MAX_UV_SETS`]. V runs from the bottom of the image up.
    pub uv_sets: Vec<Attribute<[f32; 2]>>,
    /// sRGB, with straight alpha.
    pub colors: Option<Attribute<[u8; 4]>>,
}

/// A vertex attribute. Its values are in the form that a geometry file stores, since corners are welded by that.
pub struct Attribute<T> {
    pub values: Arc<[T]>,
    pub corners: CornerIndices,
}

impl<T: Copy + Default> Attribute<T> {
    /// Returns a corner's value, or zero if its index is out of range.
    #[inline]
    pub fn at(&self, corner: usize) -> T {
        self.values.get(self.corners.indices[corner] as usize).copied().unwrap_or_default()
    }
}

/// An index for each corner of a primitive, in drawing order.
pub struct CornerIndices {
    pub place: SourceLocation,
    /// What the file calls the attribute.
    pub semantic: String,
    pub indices: Arc<[u32]>,
}

pub struct Skin {
    pub place: SourceLocation,
    pub joints: Vec<Joint>,
    /// For each of the shape's positions, any number of influences in any order. Their weights need not add up to 1.
    pub influences: Vec<Vec<Influence>>,
    pub influences_place: SourceLocation,
}

pub struct Joint {
    pub name: String,
    /// Joint from mesh, in the bind pose.
    pub inverse_bind: DAffine3,
}

#[derive(Clone, Copy)]
pub struct Influence {
    /// An index into the skin's joints, or [`NO_INDEX`] for the mesh itself.
    pub joint: u32,
    pub weight: f64,
}

pub struct MorphTarget {
    pub name: String,
    /// The weight without its animation.
    pub weight: f64,
    pub shape: MorphShape,
}

/// What a morph target does at a weight of 1.
pub enum MorphShape {
    /// The whole mesh. It has as many positions as the base, or none if the target moves nothing. It needs no
    /// primitives.
    Whole(MeshShape),
    /// The positions that it changes, in any order.
    Offsets { place: SourceLocation, offsets: Vec<MorphOffset> },
}

#[derive(Clone, Copy)]
pub struct MorphOffset {
    /// An index into the base's positions.
    pub position: u32,
    pub offset: Vec3,
    /// What is added to the unit normal of each corner at that position.
    pub normal: Vec3,
}

/// Packs a direction as three snorm16 values, which are zero if it has no length.
pub fn pack_normal(direction: DVec3) -> [i16; 3] {
    let scaled = direction.normalize_or_zero() * 32767.0;
    scaled.to_array().map(|part| (part + 0.5f64.copysign(part)) as i16)
}

/// Packs the direction in which the normal map's U grows. Its V, which runs up the image, grows along the cross product
/// of normal and tangent, times the sign of `handedness`. That is glTF's `TANGENT` as it stands.
pub fn pack_tangent(direction: DVec3, handedness: f64) -> [i16; 4] {
    let [x, y, z] = pack_normal(direction);
    [x, y, z, if handedness < 0.0 { -i16::MAX } else { i16::MAX }]
}
