//! The render queue: the instances that a technique draws, each with its LOD and a sort key.

use super::{context::PlanContext, technique::Technique};
use crate::render::{cull::lod::ShadowLod, gpu_scene::instance::RenderInstance, resources::submeshes::Submesh};
use glam::DVec3;
use vizir_formats::pipeline::Order;

/// Sorts instances into the order that changes the least state. That order also settles ties in depth, alike from every
/// camera, and depends on the scene's state alone.
///
/// | Bits | Hold |
/// |---|---|
/// | 63 | 0 if the shader computes its own depth |
/// | 62 | 1 if the instance is mirrored |
/// | 38 to 61 | The rank of its batch |
/// | 32 to 37 | Its LOD |
/// | 0 to 31 | Its node's number |
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey(u64);

impl SortKey {
    const FIXED_DEPTH: u64 = 1 << 63;
    const MIRRORED: u64 = 1 << 62;
    const RANK_SHIFT: u32 = 38;
    const RANK_MASK: u64 = ((1 << 24) - 1) << Self::RANK_SHIFT;
    const LOD_SHIFT: u32 = 32;

    #[inline]
    fn with_rank(self, rank: u32) -> Self {
        Self(self.0 & !Self::RANK_MASK | u64::from(rank) << Self::RANK_SHIFT)
    }

    #[inline]
    pub fn lod(self) -> usize {
        (self.0 >> Self::LOD_SHIFT) as usize & 63
    }

    #[inline]
    pub fn is_mirrored(self) -> bool {
        self.0 & Self::MIRRORED != 0
    }

    pub fn writes_frag_depth(self) -> bool {
        self.0 & Self::FIXED_DEPTH == 0
    }

    /// Returns whether two instances have the same batch, LOD and mirroring.
    #[inline]
    pub fn has_same_state(self, other: Self) -> bool {
        self.0 >> Self::LOD_SHIFT == other.0 >> Self::LOD_SHIFT
    }
}

#[derive(Clone, Copy)]
pub struct QueueEntry<'a> {
    pub key: SortKey,
    pub instance: &'a RenderInstance,
}

impl QueueEntry<'_> {
    /// Returns the indices that are drawn of its submesh.
    #[inline]
    pub fn index_count(&self, submesh: &Submesh) -> u32 {
        (submesh.lod_range(self.key.lod()).len() as u32).min(self.instance.max_indices)
    }
}

/// Returns an entry for each instance that the technique draws, in no order. `shadow_lod` is given for a shadow map's
/// casters.
pub fn build<'a>(
    context: &mut PlanContext,
    technique: &mut Technique,
    instances: &[&'a RenderInstance],
    shadow_lod: Option<&ShadowLod>,
) -> Vec<QueueEntry<'a>> {
    let PlanContext { view, resources, batch_ranks, .. } = context;
    if !view.is_warmup && !technique.has_materials(resources) {
        return Vec::new();
    }
    let mut queue = Vec::with_capacity(instances.len());
    for &instance in instances {
        let batch = resources.batches[instance.batch()];
        let Some(bound) = technique.bind(batch.material, resources) else { continue };
        let submesh = &resources.submeshes[batch.submesh];
        let choice = view.lod.select(instance, submesh, bound.is_textured);
        let lod = shadow_lod.map_or(choice.lod, |shadow| shadow.refine(instance, submesh, bound.is_textured, choice));
        let mut key = u64::from(lod) << SortKey::LOD_SHIFT | u64::from(instance.node_number());
        if !bound.program.writes_frag_depth {
            key |= SortKey::FIXED_DEPTH;
        }
        if instance.is_mirrored() && view.conventions.corrects_mirrored_winding {
            key |= SortKey::MIRRORED;
        }
        queue.push(QueueEntry { key: SortKey(key).with_rank(batch_ranks.request(instance.batch())), instance });
    }
    if batch_ranks.rank_requested(&view.scene.draw_order, resources) {
        for entry in &mut queue {
            entry.key = entry.key.with_rank(batch_ranks.request(entry.instance.batch()));
        }
    }
    queue
}

/// Sorts a queue for a camera at `eye`. Ties go by the nodes' numbers.
pub fn sort(queue: &mut [QueueEntry], order: Order, eye: DVec3) {
    // The bits of a positive float sort as it does. Among boxes that hold the eye, their centres decide.
    let distance = |RenderInstance { bounds, .. }: &RenderInstance| {
        let bits = |squared: f64| u64::from((squared as f32).to_bits());
        bits(bounds.distance_squared(eye)) << 32 | bits(bounds.centre().distance_squared(eye))
    };
    let mut sort_by = |primary: &dyn Fn(&RenderInstance) -> u64| {
        queue.sort_by_cached_key(|entry| (primary(entry.instance), entry.instance.node_number(), entry.key));
    };
    match order {
        Order::None => sort_by(&|_| 0),
        Order::FrontToBack => sort_by(&distance),
        Order::BackToFront | Order::PerPixel => sort_by(&|instance| !distance(instance)),
        Order::StateChanges => queue.sort_unstable_by_key(|entry| entry.key),
    }
}
