//! Turns one source mesh into a geometry: validated, welded, and with its skin and morph targets.

use super::{
    morph,
    skin::{self, BoundJoint},
    validate,
    weld::{Submesh, weld},
};
use crate::source::{Attribute, SourceMesh};
use glam::DVec3;
use vizir_formats::{Result, Warnings, geometry::Geometry};

/// A mesh this many times its own size from its origin gets a nearer one, so that single precision still holds it.
const FAR_FROM_ORIGIN: f64 = 100.0;

pub struct ProcessedMesh {
    pub name: Option<String>,
    /// Packing empties a rigid mesh's geometry. Its submeshes are then ranges of the shared one.
    pub geometry: Geometry,
    pub submeshes: Vec<Submesh>,
    /// The file's tangents for each submesh, until it is known which of those need any.
    pub own_tangents: Vec<Option<Attribute<[i16; 4]>>>,
    /// The point that was subtracted from every position.
    pub origin: DVec3,
    /// The entries of its joint table from index 1 on, if it is skinned.
    pub joints: Option<Vec<BoundJoint>>,
    /// Whether a vertex of its skin follows the model itself.
    pub uses_joint_zero: bool,
    /// One for each of the geometry's morph targets, if it is morphed.
    pub morph_weights: Option<Vec<f64>>,
    /// How many of its instances are drawn.
    pub drawn_instances: usize,
    pub warnings: Warnings,
}

impl ProcessedMesh {
    pub fn new(mesh: SourceMesh) -> Result<Self> {
        let SourceMesh { name, shape, skin, morph_targets, mut warnings } = mesh;
        validate::shape(&shape, &mut warnings)?;
        let mut welded = weld(&shape);
        if let Some(targets) = &morph_targets {
            welded.geometry.morphs = morph::differences(targets, &shape, &welded, &mut warnings)?;
        }
        let joints = skin.map(|skin| skin::bind(skin, &mut welded)).transpose()?;
        let mut skinned_vertices = 0..welded.geometry.joint_indices.len();
        let uses_joint_zero = skinned_vertices.any(|vertex| welded.geometry.influences(vertex).any(|it| it.joint == 0));

        let positions = welded.position_indices.iter().map(|&index| shape.positions[index as usize]);
        let low = positions.clone().fold(DVec3::MAX, DVec3::min);
        let high = positions.clone().fold(DVec3::MIN, DVec3::max);
        let centre = low.midpoint(high);
        let is_far = joints.is_none() && centre.length() > FAR_FROM_ORIGIN * low.distance(high).max(1.0);
        let origin = if is_far { centre.round() } else { DVec3::ZERO };
        welded.geometry.positions = positions.map(|position| (position - origin).as_vec3().into()).collect();
        Ok(Self {
            name,
            geometry: welded.geometry,
            submeshes: welded.submeshes,
            own_tangents: shape
                .primitives
                .into_iter()
                .map(|primitive| primitive.normals.and(primitive.tangents))
                .collect(),
            origin,
            joints,
            uses_joint_zero,
            morph_weights: morph_targets.map(|targets| targets.iter().map(|target| target.weight).collect()),
            drawn_instances: 0,
            warnings,
        })
    }

    pub fn is_skinned(&self) -> bool {
        self.joints.is_some()
    }

    /// Whether it needs a geometry file of its own, since joints and morph targets apply to a whole file.
    pub fn is_deformable(&self) -> bool {
        self.is_skinned() || self.morph_weights.is_some()
    }

    /// Whether each of its instances has become a room or a portal. An empty mesh has no instances at all.
    pub fn is_only_a_marker(&self) -> bool {
        self.drawn_instances == 0 && !self.submeshes.is_empty()
    }
}
