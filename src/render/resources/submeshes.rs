//! Submeshes: ranges of a mesh's indices, with what culling and LOD selection know of them.

use super::{
    meshes::{MeshId, Meshes},
    occluder::Occluder,
    use_counts::UseCounts,
};
use crate::model::bounds::Aabb;
use rustc_hash::FxHashMap;
use slab::Slab;
use std::{
    ops::{Index, Range},
    sync::Arc,
};
use vizir_formats::scene::Topology;

/// The most LODs of a submesh that are used, besides the full detail.
pub const MAX_LODS: usize = 63;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SubmeshId(pub usize);

#[derive(Clone)]
pub struct Submesh {
    pub mesh: MeshId,
    /// A range of indices or, if the mesh has none, of vertices.
    pub range: Range<u32>,
    pub topology: Topology,
    /// In the mesh's space, if its vertices are known to stay within a box there.
    pub bounds: Option<Aabb>,
    /// The LODs from 1 on, each coarser than the last.
    pub lods: Vec<Lod>,
    pub self_overlap: SelfOverlap,
    /// How many of its front faces OIT is to expect at a pixel, if its provider knows.
    pub layers: Option<u32>,
    /// Its triangles, if they are rigid and known on the CPU.
    pub occluder: Option<Arc<Occluder>>,
    /// Orders the submeshes of one node, if that has several with one material. It must follow from the scene's state.
    pub ordinal: u32,
}

/// A simplified version of a submesh.
#[derive(Clone)]
pub struct Lod {
    pub range: Range<u32>,
    /// How far its surface is from the full detail's, in the mesh's units.
    pub error: f32,
    /// The error with the shift of texture coordinates counted.
    pub textured_error: f32,
}

/// How a submesh's triangles can cover one another in a picture.
#[derive(Clone, Copy, PartialEq)]
pub enum SelfOverlap {
    Any,
    /// Only front faces cover back faces.
    Convex,
    /// Each covers only those before it, or none at all.
    Ordered,
}

impl Submesh {
    /// Triangles of which nothing more is known.
    pub fn new(mesh: MeshId, range: Range<u32>) -> Self {
        Self {
            mesh,
            range,
            topology: Topology::TriangleList,
            bounds: None,
            lods: Vec::new(),
            self_overlap: SelfOverlap::Any,
            layers: None,
            occluder: None,
            ordinal: 0,
        }
    }

    /// LOD 0 is the full detail.
    pub fn lod_range(&self, lod: usize) -> &Range<u32> {
        lod.checked_sub(1).map_or(&self.range, |index| &self.lods[index].range)
    }
}

/// Identifies a submesh that nodes share.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SubmeshKey {
    pub mesh: MeshId,
    pub range: Range<u32>,
    pub topology: Topology,
}

#[derive(Clone, Default)]
pub struct Submeshes {
    submeshes: Slab<Submesh>,
    shared: FxHashMap<SubmeshKey, SubmeshId>,
    /// Their users are batches.
    pub(super) users: UseCounts<SubmeshId>,
}

impl Index<SubmeshId> for Submeshes {
    type Output = Submesh;

    #[inline]
    fn index(&self, id: SubmeshId) -> &Submesh {
        &self.submeshes[id.0]
    }
}

impl Submeshes {
    pub(super) fn add(&mut self, meshes: &mut Meshes, submesh: Submesh) -> SubmeshId {
        meshes.users.hold(submesh.mesh);
        let id = SubmeshId(self.submeshes.insert(submesh));
        self.users.track(id);
        id
    }

    pub(super) fn shared(&mut self, meshes: &mut Meshes, key: SubmeshKey, make: impl FnOnce() -> Submesh) -> SubmeshId {
        if let Some(&id) = self.shared.get(&key) {
            return id;
        }
        let id = self.add(meshes, make());
        self.shared.insert(key, id);
        id
    }

    /// Takes over the shared submeshes of the meshes that [`Meshes::merge`] has given new ids.
    pub(super) fn merge(&mut self, other: Self, meshes: &mut Meshes, new_ids: &FxHashMap<MeshId, MeshId>) {
        for (key, id) in other.shared {
            if let Some(&mesh) = new_ids.get(&key.mesh) {
                self.shared(meshes, SubmeshKey { mesh, ..key }, || Submesh { mesh, ..other.submeshes[id.0].clone() });
            }
        }
    }

    /// Frees the submeshes that no batch uses.
    pub(super) fn collect(&mut self, meshes: &mut Meshes) {
        for id in self.users.take_unused() {
            let Submesh { mesh, range, topology, .. } = self.submeshes.remove(id.0);
            self.shared.remove(&SubmeshKey { mesh, range, topology });
            meshes.users.release(&mesh);
        }
    }
}
