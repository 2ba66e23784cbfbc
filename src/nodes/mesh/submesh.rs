//! Works out what lets the renderer draw less of a mesh: its bounds, its LODs, its occluder, and how it overlaps
//! itself.

use crate::{
    model::bounds::Aabb,
    render::resources::{
        Resources,
        meshes::MeshId,
        occluder::Occluder,
        submeshes::{Lod, MAX_LODS, SelfOverlap, Submesh, SubmeshId, SubmeshKey},
    },
};
use glam::{DVec3, Vec3};
use std::{ops::Range, sync::Arc};
use vizir_formats::{geometry::Geometry, scene::Topology};

/// The most triangles that are tested for being convex. Each is tried against every vertex.
const MAX_CONVEX_TRIANGLES: usize = 16;

/// Returns the submesh of a range of a geometry's indices. `mesh` is that geometry on the device.
pub fn shared(
    mesh: MeshId,
    range: Range<u32>,
    topology: Topology,
    geometry: &Arc<Geometry>,
    resources: &mut Resources,
) -> SubmeshId {
    let key = SubmeshKey { mesh, range: range.clone(), topology };
    resources.shared_submesh(key, || analyze(Submesh { topology, ..Submesh::new(mesh, range) }, geometry))
}

fn analyze(mut submesh: Submesh, geometry: &Arc<Geometry>) -> Submesh {
    // Morph targets do not move the LODs' vertices.
    if !geometry.morphs.is_empty() {
        return submesh;
    }
    let Range { start, end } = submesh.range;
    if submesh.topology == Topology::TriangleList {
        // On the device the LODs' indices follow the others.
        let first = geometry.indices.len() as u32;
        for lod in geometry.lods_of([start, end - start]).iter().take(MAX_LODS) {
            let [error, textured_error] = lod.errors;
            submesh.lods.push(Lod { range: first + lod.start..first + lod.start + lod.count, error, textured_error });
        }
    }
    // The rest depends on a skin's pose.
    if !geometry.joint_indices.is_empty() {
        return submesh;
    }
    let indices = &geometry.indices[start as usize..end as usize];
    let position = |index: u32| DVec3::from(Vec3::from(geometry.positions[index as usize]));
    let bounds: Aabb = indices.iter().copied().map(position).collect();
    submesh.bounds = Some(bounds);
    if submesh.topology != Topology::TriangleList {
        return submesh;
    }
    submesh.occluder = Some(Arc::new(Occluder::new(geometry, start..end)));

    let tolerance = 1e-6 * bounds.min.distance(bounds.max);
    let triangles = indices.as_chunks::<3>().0;
    let mut planes = triangles.iter().filter_map(|triangle| Plane::through(triangle.map(position)));
    let has_all_behind =
        |plane: Plane| indices.iter().all(|&index| (position(index) - plane.point).dot(plane.normal) <= tolerance);
    let is_flat = |plane: Plane| has_all_behind(plane) && has_all_behind(Plane { normal: -plane.normal, ..plane });
    if planes.clone().next().is_some_and(is_flat) {
        submesh.self_overlap = SelfOverlap::Ordered;
    } else if triangles.len() <= MAX_CONVEX_TRIANGLES && submesh.lods.is_empty() && planes.all(has_all_behind) {
        submesh.self_overlap = SelfOverlap::Convex;
    }
    submesh
}

#[derive(Clone, Copy)]
struct Plane {
    point: DVec3,
    normal: DVec3,
}

impl Plane {
    /// Returns `None` for a triangle with no area.
    fn through([a, b, c]: [DVec3; 3]) -> Option<Self> {
        Some(Self { point: a, normal: (b - a).cross(c - a).try_normalize()? })
    }
}
