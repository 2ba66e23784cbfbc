//! Mesh simplification: makes each batch's levels of detail (LODs), each with an upper bound on its error.
//!
//! `lod_chain` chooses between two simplifiers. `quadric` is meshoptimizer's, which is fast. `edge_collapse` is ours,
//! which is slower and needs about half the triangles for the same error. `thickness` limits how far each part of a
//! mesh may move, and `hausdorff` and `edge_tracing` bound the error of the result. `far` goes on from there,
//! for parts that are a few pixels across. `skinned` prepares meshes that bend.
//!
//! Three lengths recur:
//! - A *distance* is the Hausdorff distance between two surfaces.
//! - An *error* is that distance or, if it is greater, the length that a change in shading or texture counts as.
//! - A *tolerance* is the distance by which a part may move, however small it is on screen.
//!
//! *Weights* are barycentric coordinates.

mod adjacency_mesh;
mod boundary;
mod bvh;
mod correspondence;
mod edge_collapse;
mod edge_tracing;
mod error_metric;
mod far;
mod half_edges;
mod hausdorff;
mod lod;
mod lod_chain;
mod minimax_fit;
mod one_ring;
mod overlay;
mod polygon;
mod quadric;
mod query_mesh;
mod silhouette;
mod skinned;
mod thick_parts;
mod thickness;
mod triangle;
mod triangle_mesh;
mod vertex_placement;

pub use lod_chain::{InstancedBatch, add_lods};
pub use skinned::{SkinnedMesh, add_skinned_lods};
pub use triangle_mesh::TEST_POSES;
