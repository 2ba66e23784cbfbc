//! Tracks which chunks have to be meshed, and meshes them.
//!
//! Cuts that come into view are meshed in the background. Chunks that an edit has made dirty are meshed at once.

use super::{
    background_task::BackgroundTask,
    block_world::BlockWorld,
    hexagon::Cut,
    mesher::{self, Chunk, ChunkMesh, Neighbourhood},
    region_cache::{LOAD_MARGIN, RegionCache},
    saver::Regions,
    visible_cuts::VisibleCuts,
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::{collections::hash_map::Entry, sync::Arc};
use vizir_formats::region::{Key, SIDE, SLAB_LAYERS};

/// The most new cuts that one live picture uploads.
const MAX_UPLOADS: usize = 12;

/// Up to so many chunks are quicker to mesh than to hand to other threads.
const MAX_SERIAL_CHUNKS: usize = 8;

/// Each visible cut is in one of `loading`, `meshing` and `meshed`.
#[derive(Default)]
pub struct ChunkTracker {
    pub visible: VisibleCuts,
    /// The regions as they were when `dirty` was last brought up to date.
    last_seen: Regions,
    loading: Vec<Cut>,
    meshing: Vec<MeshingCut>,
    meshed: FxHashSet<Cut>,
    dirty: FxHashSet<Chunk>,
}

struct MeshingCut {
    cut: Cut,
    /// By slab.
    meshes: BackgroundTask<Vec<ChunkMesh>>,
}

impl ChunkTracker {
    /// Hands `upload` the mesh of each chunk that is new or has changed.
    pub fn update(&mut self, blocks: &BlockWorld, mut upload: impl FnMut(Chunk, &ChunkMesh)) {
        if self.visible != blocks.cache.visible {
            self.set_visible(&blocks.cache.visible);
        }
        self.mark_dirty(&blocks.cache);
        self.start_meshing(blocks);
        let is_due = |meshing: &mut MeshingCut| !blocks.may_be_incomplete || meshing.meshes.try_get().is_some();
        let max_uploads = if blocks.may_be_incomplete { MAX_UPLOADS } else { usize::MAX };
        for MeshingCut { cut, meshes } in self.meshing.extract_if(.., is_due).take(max_uploads) {
            (0..).zip(meshes.wait()).for_each(|(slab, mesh)| upload(Chunk { cut, slab }, mesh));
            self.meshed.insert(cut);
        }
        for (chunk, mesh) in self.mesh_dirty(blocks) {
            upload(chunk, &mesh);
        }
    }

    fn set_visible(&mut self, visible: &VisibleCuts) {
        self.last_seen.retain(|&key, _| visible.is_near(key, LOAD_MARGIN));
        self.meshing.retain(|meshing| visible.contains(meshing.cut));
        self.meshed.retain(|&cut| visible.contains(cut));
        self.dirty.retain(|chunk| visible.contains(chunk.cut));
        let meshing: FxHashSet<Cut> = self.meshing.iter().map(|meshing| meshing.cut).collect();
        self.loading = visible.cuts().filter(|cut| !self.meshed.contains(cut) && !meshing.contains(cut)).collect();
        self.visible = visible.clone();
    }

    /// Marks the chunks that hold or touch a block that has changed.
    fn mark_dirty(&mut self, cache: &RegionCache) {
        for (&key, old) in &mut self.last_seen {
            let Some(new) = cache.peek(key).filter(|new| !Arc::ptr_eq(new, old)) else { continue };
            for cells in new.differences(old, key) {
                let mut is_column_done = [[false; SIDE as usize]; SIDE as usize];
                let mut cuts = FxHashSet::default();
                for knot in cells.iter().map(|cell| cell.knot) {
                    let column = (knot & (SIDE - 1)).as_usizevec3();
                    if !std::mem::replace(&mut is_column_done[column.x][column.y], true) {
                        cuts.extend(Cut::around(knot).filter(|&cut| self.visible.contains(cut)));
                    }
                }
                // The cells are sorted by layer.
                let [low, high] = [cells[0].knot.z - 1, cells[cells.len() - 1].knot.z + 1].map(|h| h / SLAB_LAYERS);
                self.dirty.extend(cuts.into_iter().flat_map(|cut| (low..=high).map(move |slab| Chunk { cut, slab })));
            }
            *old = new.clone();
        }
    }

    /// Starts to mesh the cuts whose regions have been loaded.
    fn start_meshing(&mut self, blocks: &BlockWorld) {
        for cut in std::mem::take(&mut self.loading) {
            let Some(regions) = self.neighbourhood(&blocks.cache, cut.key) else {
                self.loading.push(cut);
                continue;
            };
            let slabs = 0..(regions.middle().top() + SLAB_LAYERS - 1) / SLAB_LAYERS;
            if slabs.is_empty() {
                self.meshed.insert(cut);
                continue;
            }
            let materials = blocks.materials.clone();
            let mesh = move || slabs.map(|slab| mesher::mesh(&regions, &materials, Chunk { cut, slab })).collect();
            self.meshing.push(MeshingCut { cut, meshes: BackgroundTask::new(mesh).spawn() });
        }
    }

    fn mesh_dirty(&mut self, blocks: &BlockWorld) -> Vec<(Chunk, ChunkMesh)> {
        let due: Vec<Chunk> = self.dirty.extract_if(|chunk| self.meshed.contains(&chunk.cut)).collect();
        let with_regions = |chunk: Chunk| Some((chunk, self.neighbourhood(&blocks.cache, chunk.cut.key)?));
        let due: Vec<_> = due.into_iter().filter_map(with_regions).collect();
        let materials = &blocks.materials;
        let mesh = |(chunk, regions): &(Chunk, Neighbourhood)| (*chunk, mesher::mesh(regions, materials, *chunk));
        if due.len() <= MAX_SERIAL_CHUNKS { due.iter().map(mesh).collect() } else { due.par_iter().map(mesh).collect() }
    }

    /// Returns `None` while any of the regions is being loaded.
    fn neighbourhood(&mut self, cache: &RegionCache, key: Key) -> Option<Neighbourhood> {
        Neighbourhood::gather(|step| match self.last_seen.entry(key + step) {
            Entry::Occupied(entry) => Some(entry.get().clone()),
            Entry::Vacant(entry) => Some(entry.insert(cache.peek(key + step)?.clone()).clone()),
        })
    }
}
