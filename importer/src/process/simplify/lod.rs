//! One level of detail, with the bounds on how far it is from the original mesh.

use super::query_mesh::QueryMesh;

/// The original mesh or one of its LODs, from which a coarser LOD can be made.
pub struct Lod {
    /// Its tolerances are what the finer LODs have left unspent.
    pub surface: QueryMesh,
    pub error: LodError,
}

/// Upper bounds on how far a LOD is from the original mesh.
#[derive(Clone, Copy, Default)]
pub struct LodError {
    /// The Hausdorff distance.
    pub distance: f32,
    /// The error under a material without textures.
    pub untextured: f32,
    /// The error under a material with textures. It is infinite if the UVs were not kept in place.
    pub textured: f32,
}
