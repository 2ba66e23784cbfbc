//! Ray casting: the one bounding volume hierarchy (BVH) and the one triangle test. Nothing here needs a GPU.
//!
//! The hierarchy has two levels. Each mesh has a bottom-level structure (BLAS) over its triangles, in its own space,
//! which its instances share. A top-level structure (TLAS) holds the instances.
//!
//! | User | Top level | Precision |
//! |---|---|---|
//! | `ray`, `pick`, `clearance`, `watch` and CIGI | [`SceneTlas`], kept up by the scene's deltas | `f64`, in world space |
//! | The ray tracer | [`StaticTlas`], built for each picture | `f32`, from the eye |
//! | The baker | None: one [`Blas`] of all that stands still | `f32`, from the scene's middle |
//! | LOD limits | A [`DynamicBvh`] of the renderer's instances, asked by boxes | `f32`, rounded outward |

mod blas;
mod boxes;
mod bvh;
mod deformed;
mod dynamic_bvh;
mod mesh_blas;
mod precision;
mod proximity;
mod sah_build;
mod scene_tlas;
mod static_tlas;
mod triangle;
mod work;

pub use blas::Blas;
pub use bvh::{ANY_ORDER, NEAREST_FIRST, TraversalStack};
pub use dynamic_bvh::DynamicBvh;
pub use mesh_blas::{BlasCache, MeshBlas};
pub use precision::BvhRay;
pub use proximity::{Approach, Limits, Triangle};
pub use sah_build::BuildQuality;
pub use scene_tlas::{Meeting, RayQuery, SceneTlas, Selection, Sides, Surface, SurfaceCache, Sweep, TOUCHING};
pub use static_tlas::{MeshInstance, StaticTlas};
pub use triangle::TriangleHit;
