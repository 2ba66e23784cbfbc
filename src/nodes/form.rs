//! What the renderer is told of a mesh's shape, so that it can draw less.

use crate::{
    model::bounds::Aabb,
    render::assets::{
        meshes::MeshId,
        occluder::Occluder,
        parts::{Form, MAX_LEVELS, Overlap},
    },
};
use glam::{DVec3, Vec3};
use std::sync::Arc;
use vizir_formats::{
    geometry::Geometry,
    scene::{self, Topology},
};

/// The most triangles that are tested for being convex. Each is tried against every vertex.
const FEW: usize = 16;

pub fn form(stated: &scene::Mesh, geometry: &Arc<Geometry>, mesh: MeshId) -> Form {
    let range = stated.batch_start..stated.batch_start + stated.batch_count;
    let indices = &geometry.indices[range.start as usize..range.end as usize];
    let mut form = Form { topology: stated.topology, ..Form::new(mesh, range) };
    if !geometry.joint_indices.is_empty() || !geometry.morphs.is_empty() {
        return form;
    }
    let point = |index: u32| DVec3::from(Vec3::from(geometry.positions[index as usize]));
    let Aabb { min, max } = indices.iter().copied().map(point).collect();
    form.bounds = Some(Aabb { min, max });
    if stated.topology != Topology::TriangleList {
        return form;
    }
    form.occluder = Some(Arc::new(Occluder::new(geometry, form.range.clone())));
    // On the device the coarse indices follow the others.
    let first = geometry.indices.len() as u32;
    let levels = geometry.levels_of([stated.batch_start, stated.batch_count]).iter().take(MAX_LEVELS);
    form.levels = levels.map(|it| (first + it.start..first + it.start + it.count, it.errors)).collect();

    let (slack, triangles) = (1e-6 * min.distance(max), indices.as_chunks::<3>().0);
    let mut planes = triangles
        .iter()
        .map(|it| it.map(point))
        .filter_map(|[a, b, c]| Some((a, (b - a).cross(c - a).try_normalize()?)));
    let is_behind =
        |(on, normal): (DVec3, DVec3)| indices.iter().all(|&index| (point(index) - on).dot(normal) <= slack);
    if planes.clone().next().is_some_and(|(on, normal)| is_behind((on, normal)) && is_behind((on, -normal))) {
        form.overlap = Overlap::Ordered;
    } else if triangles.len() <= FEW && form.levels.is_empty() && planes.all(is_behind) {
        form.overlap = Overlap::Convex;
    }
    form
}
