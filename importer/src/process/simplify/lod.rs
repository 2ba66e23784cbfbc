//! One level of detail, with the bounds on how far it is from the original mesh.

use super::{error_metric::ErrorMetric, query_mesh::QueryMesh, triangle_mesh::TriangleMesh};

/// The original mesh or one of its LODs, from which a coarser LOD can be made.
pub struct Lod {
    /// Its tolerances are what the finer LODs have left unspent.
    pub surface: QueryMesh,
    pub error: LodError,
}

/// A LOD without its search structures.
pub struct FinishedLod {
    pub mesh: TriangleMesh,
    pub error: LodError,
}

impl From<Lod> for FinishedLod {
    fn from(lod: Lod) -> Self {
        Self { mesh: lod.surface.mesh, error: lod.error }
    }
}

/// Upper bounds on how far a LOD is from the original mesh.
#[derive(Clone, Copy, Default)]
pub struct LodError {
    /// The Hausdorff distance. A skinned mesh has it in the bind pose, and its errors in the test poses too.
    pub distance: f32,
    /// The error under a material without textures.
    pub untextured: f32,
    /// The error under a material with textures. It is infinite if the UVs were not kept in place.
    pub textured: f32,
}

impl LodError {
    /// Returns the bounds for a coarser LOD that is within `step` of this one.
    pub fn followed_by(self, step: Self, metric: ErrorMetric) -> Self {
        Self {
            distance: self.distance + step.distance + metric.epsilon(),
            untextured: self.untextured + step.untextured + metric.epsilon(),
            textured: self.textured + step.textured + metric.epsilon(),
        }
    }
}
