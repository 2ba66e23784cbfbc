//! Keeps a mesh's level of detail from changing places with a surface that lies just in front of it or just behind.
//!
//! A sign a millimetre off a drum is buried by a level that bulges, and a lining shows through one that sinks, however
//! far below a pixel that is. No level can be made safe against both, since any mesh can be put anywhere. So each item
//! gets a coarsest level, which moves its surface by under half the gap to the nearest such layer. That follows from
//! where the items stand and not from the view, and is worked out again only around those that change.

mod gap;
mod shape;
mod support;
mod tree;

use crate::render::crowd::Crowd;
use gap::{Gaps, Placed};
use rayon::prelude::*;
use shape::{Shape, Shapes};
use std::{collections::BTreeSet, sync::Arc};
use tree::Tree;
use vizir_formats::{geometry::Geometry, scene::Mesh};

/// The fewest items that are worth another thread.
const PER_THREAD: usize = 256;

struct Entry {
    shape: Arc<Shape>,
    is_two_sided: bool,
    /// The item that keeps it from a coarser level.
    limiter: Option<usize>,
    /// Within an update, whether its limit is being found afresh.
    is_stale: bool,
}

/// An item's coarsest level, and why.
#[derive(Clone, Copy)]
struct Limit {
    item: usize,
    level: u8,
    limiter: Option<usize>,
}

/// It knows items by their indices in one [`Crowd`].
#[derive(Default)]
pub struct LodLimits {
    entries: Vec<Option<Entry>>,
    shapes: Shapes,
    /// The items that are shown.
    tree: Tree,
    gaps: Gaps,
    /// Each limiter with an item that it limits.
    limited: BTreeSet<(usize, usize)>,
    /// The items that a skin or a morph can change in any picture.
    soft: BTreeSet<usize>,
    /// Since the last update.
    changed: Vec<usize>,
    has_ground: bool,
}

impl LodLimits {
    pub fn add(&mut self, item: usize, mesh: &Mesh, geometry: &Arc<Geometry>, is_two_sided: bool) {
        let shape = self.shapes.get(mesh, geometry);
        self.soft.extend(shape.triangles.is_deformable().then_some(item));
        self.entries.resize_with(self.entries.len().max(item + 1), || None);
        self.entries[item] = Some(Entry { shape, is_two_sided, limiter: None, is_stale: false });
        self.changed.push(item);
    }

    /// Drops the items that are no longer in the crowd.
    pub fn forget(&mut self, items: &Crowd) {
        for (item, slot) in self.entries.iter_mut().enumerate() {
            let Some(entry) = slot.take_if(|_| !items.has(item)) else { continue };
            entry.limiter.into_iter().for_each(|limiter| _ = self.limited.remove(&(limiter, item)));
            self.soft.remove(&item);
            self.changed.push(item);
        }
        self.shapes.sweep();
    }

    /// Sets the items' `max_level` wherever it may have changed. `moved` are the items that were placed, shown or hidden,
    /// and `has_ground` is whether the scene has surfaces that are not meshes, such as terrain.
    pub fn update(&mut self, items: &mut Crowd, moved: Vec<usize>, has_ground: bool) {
        let mut changed = std::mem::take(&mut self.changed);
        changed.extend(moved.into_iter().chain(self.soft.iter().copied()));
        if std::mem::replace(&mut self.has_ground, has_ground) != has_ground {
            changed.extend(0..self.entries.len());
        }
        changed.sort_unstable();
        changed.dedup();
        for &item in &changed {
            match self.placed(items, item).filter(|it| it.item.limit > 0).map(|it| it.reach()) {
                Some(reach) => self.tree.place(item, &reach),
                None => self.tree.remove(item),
            }
        }

        // What has changed, or was limited by that, starts afresh. Anything else can only be limited further.
        let dependents = changed.iter().flat_map(|&item| self.limited.range((item, 0)..(item + 1, 0)).map(|it| it.1));
        let mut stale: Vec<usize> = dependents.chain(changed.iter().copied()).collect();
        stale.sort_unstable();
        stale.dedup();
        self.mark(&stale, true);
        let are_any_settled = stale.len() < self.entries.len();
        let revise = |mut limits, &item: &usize| {
            self.revise(items, item, are_any_settled && changed.binary_search(&item).is_ok(), &mut limits);
            limits
        };
        let limits: Vec<Vec<Limit>> = stale.par_iter().with_min_len(PER_THREAD).fold(Vec::new, revise).collect();
        for limit in limits.into_iter().flatten() {
            if limit.level < items[limit.item].max_level || self.is_stale(limit.item) {
                self.apply(items, limit);
            }
        }
        self.mark(&stale, false);
    }

    fn mark(&mut self, items: &[usize], is_stale: bool) {
        for &item in items {
            self.entries.get_mut(item).into_iter().flatten().for_each(|entry| entry.is_stale = is_stale);
        }
    }

    fn is_stale(&self, item: usize) -> bool {
        self.entries[item].as_ref().is_some_and(|entry| entry.is_stale)
    }

    fn placed<'a>(&'a self, items: &'a Crowd, item: usize) -> Option<Placed<'a>> {
        let entry = self.entries.get(item)?.as_ref()?;
        Some(Placed { item: &items[item], shape: &entry.shape, is_two_sided: entry.is_two_sided })
    }

    /// Adds a stale item's limit and, if asked, those that it puts on items that are not stale.
    fn revise(&self, items: &Crowd, item: usize, limits_others: bool, limits: &mut Vec<Limit>) {
        let Some(own) = self.placed(items, item) else { return };
        let level = if self.has_ground { own.shape.level_on_ground() } else { own.shape.levels() };
        let mut limit = Limit { item, level, limiter: None };
        let reach = own.reach();
        self.tree.neighbours(item, |index| {
            if let Some(other) = self.placed(items, index).filter(|it| it.reach().touches(&reach)) {
                let level = self.gaps.coarsest(own, other, limit.level);
                if level < limit.level {
                    limit = Limit { item, level, limiter: Some(index) };
                }
                if limits_others && other.item.max_level > 0 && !self.is_stale(index) {
                    let level = self.gaps.coarsest(other, own, other.item.max_level);
                    limits.extend((level < other.item.max_level).then_some(Limit {
                        item: index,
                        level,
                        limiter: Some(item),
                    }));
                }
            }
            limit.level > 0 || limits_others
        });
        limits.push(limit);
    }

    fn apply(&mut self, items: &mut Crowd, Limit { item, level, limiter }: Limit) {
        let Some(entry) = &mut self.entries[item] else { return };
        if let Some(old) = std::mem::replace(&mut entry.limiter, limiter) {
            self.limited.remove(&(old, item));
        }
        self.limited.extend(limiter.map(|limiter| (limiter, item)));
        if items[item].max_level != level {
            items.edit(item).max_level = level;
        }
    }
}
