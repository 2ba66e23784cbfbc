//! A mesh with its BLAS, which is built when it is first needed and is shared by the mesh's instances.

use super::{blas::Blas, sah_build::BuildQuality};
use crate::{
    model::{
        bounds::Aabb,
        mesh::{Mesh, MeshKey},
    },
    scene::cpu_skinning::DeformationBounds,
};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock, Weak};

/// A mesh at rest, with what rays need of it. Each part is made at its first use.
pub struct MeshBlas {
    pub mesh: Mesh,
    quality: BuildQuality,
    bounds: OnceLock<Aabb>,
    deformation_bounds: OnceLock<Box<DeformationBounds>>,
    blas: OnceLock<Blas>,
}

impl MeshBlas {
    pub fn new(mesh: Mesh, quality: BuildQuality) -> Self {
        Self { mesh, quality, bounds: OnceLock::new(), deformation_bounds: OnceLock::new(), blas: OnceLock::new() }
    }

    pub fn bounds(&self) -> Aabb {
        *self.bounds.get_or_init(|| self.mesh.bounds())
    }

    pub(super) fn deformation_bounds(&self) -> &DeformationBounds {
        self.deformation_bounds.get_or_init(|| DeformationBounds::new(&self.mesh).into())
    }

    #[inline]
    pub fn blas(&self) -> &Blas {
        let build = || Blas::new(self.mesh.triangles().len(), self.quality, |triangle| self.mesh.positions(triangle));
        self.blas.get_or_init(build)
    }
}

/// Finds the [`MeshBlas`] of a mesh for as long as anything else holds it.
#[derive(Default)]
pub struct BlasCache {
    quality: BuildQuality,
    entries: FxHashMap<MeshKey, Weak<MeshBlas>>,
}

impl BlasCache {
    pub fn new(quality: BuildQuality) -> Self {
        Self { quality, entries: FxHashMap::default() }
    }

    pub fn get(&mut self, mesh: &Mesh) -> Arc<MeshBlas> {
        if let Some(known) = self.entries.get(&mesh.key()).and_then(Weak::upgrade) {
            return known;
        }
        if self.entries.len() == self.entries.capacity() {
            // Room for as many again as are alive keeps the cost of these sweeps constant for each entry.
            self.entries.retain(|_, entry| entry.strong_count() > 0);
            self.entries.reserve(self.entries.len());
        }
        let new = Arc::new(MeshBlas::new(mesh.clone(), self.quality));
        self.entries.insert(mesh.key(), Arc::downgrade(&new));
        new
    }
}
