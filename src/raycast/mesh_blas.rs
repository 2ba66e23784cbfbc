//! A mesh with its BLAS, which is built when it is first needed and is shared by the mesh's instances.

use super::{blas::Blas, sah_build::BuildQuality};
use crate::{model::bounds::Aabb, scene::cpu_skinning::DeformationBounds};
use glam::Vec3A;
use rustc_hash::FxHashMap;
use std::{
    ops::Range,
    sync::{Arc, OnceLock, Weak},
};
use vizir_formats::geometry::Geometry;

/// The triangles of a range of a geometry's indices, at rest. They are numbered from 0.
pub struct MeshBlas {
    pub geometry: Arc<Geometry>,
    indices: Range<usize>,
    quality: BuildQuality,
    bounds: OnceLock<Aabb>,
    deformation_bounds: OnceLock<Box<DeformationBounds>>,
    blas: OnceLock<Blas>,
}

impl MeshBlas {
    pub fn new(geometry: Arc<Geometry>, indices: Range<usize>, quality: BuildQuality) -> Self {
        Self {
            geometry,
            indices,
            quality,
            bounds: OnceLock::new(),
            deformation_bounds: OnceLock::new(),
            blas: OnceLock::new(),
        }
    }

    /// The indices of each triangle's vertices.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        self.geometry.indices[self.indices.clone()].as_chunks().0
    }

    #[inline]
    pub fn positions(&self, triangle: u32) -> [Vec3A; 3] {
        self.triangles()[triangle as usize].map(|vertex| self.geometry.positions[vertex as usize].into())
    }

    pub fn bounds(&self) -> Aabb {
        let position = |&vertex: &u32| Vec3A::from(self.geometry.positions[vertex as usize]).as_dvec3();
        *self.bounds.get_or_init(|| self.triangles().as_flattened().iter().map(position).collect())
    }

    pub(super) fn deformation_bounds(&self) -> &DeformationBounds {
        self.deformation_bounds
            .get_or_init(|| DeformationBounds::new(&self.geometry, self.triangles().as_flattened()).into())
    }

    #[inline]
    pub fn blas(&self) -> &Blas {
        let build = || Blas::new(self.triangles().len() as u32, self.quality, |triangle| self.positions(triangle));
        self.blas.get_or_init(build)
    }
}

/// Finds the [`MeshBlas`] of a mesh for as long as anything else holds it.
#[derive(Default)]
pub struct BlasCache {
    quality: BuildQuality,
    /// By the geometry's address, which stays its own while the entry is alive, and by the indices.
    entries: FxHashMap<(usize, Range<usize>), Weak<MeshBlas>>,
}

impl BlasCache {
    pub fn new(quality: BuildQuality) -> Self {
        Self { quality, entries: FxHashMap::default() }
    }

    pub fn get(&mut self, geometry: &Arc<Geometry>, indices: Range<usize>) -> Arc<MeshBlas> {
        let key = (Arc::as_ptr(geometry).addr(), indices.clone());
        if let Some(mesh) = self.entries.get(&key).and_then(Weak::upgrade) {
            return mesh;
        }
        if self.entries.len() == self.entries.capacity() {
            // Room for as many again as are alive keeps the cost of these sweeps constant for each entry.
            self.entries.retain(|_, mesh| mesh.strong_count() > 0);
            self.entries.reserve(self.entries.len());
        }
        let mesh = Arc::new(MeshBlas::new(geometry.clone(), indices, self.quality));
        self.entries.insert(key, Arc::downgrade(&mesh));
        mesh
    }
}
