//! Items in clusters of neighbours, so that finding those in view does not touch the others.

use super::item::Item;
use crate::{
    model::bounds::{Aabb, Frustum},
    scene::prefetch::prefetch,
};
use glam::DVec3;
use std::{collections::BTreeSet, ops::Index};

/// The items of a cluster.
const SIZE: usize = 32;

#[derive(Default)]
pub struct Crowd {
    items: Vec<Item>,
    /// Indices of items, cluster by cluster. Items stay in the cluster of the place where they started.
    members: Vec<u32>,
    cluster_of: Vec<u32>,
    /// Around each cluster's shown items.
    boxes: Vec<Aabb>,
    /// The clusters whose items have changed, as flags and as a list.
    is_stale: Vec<bool>,
    stale: Vec<u32>,
    /// The places of removed items, which stay hidden until they are used again.
    free: BTreeSet<usize>,
}

impl Index<usize> for Crowd {
    type Output = Item;

    #[inline]
    fn index(&self, index: usize) -> &Item {
        &self.items[index]
    }
}

impl Crowd {
    /// Gives the item's index, which stays its own until it is removed.
    pub fn add(&mut self, item: Item) -> usize {
        let Some(index) = self.free.pop_first() else {
            self.items.push(item);
            return self.items.len() - 1;
        };
        *self.edit(index) = item;
        index
    }

    pub fn remove(&mut self, index: usize) {
        self.edit(index).show(false);
        self.free.insert(index);
    }

    /// Whether the item of an index has not been removed.
    pub fn has(&self, index: usize) -> bool {
        !self.free.contains(&index)
    }

    /// Shown or not.
    pub fn all(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().enumerate().filter(|(index, _)| self.has(*index)).map(|(_, item)| item)
    }

    /// Gives an item to change. [`Crowd::settle`] must follow.
    #[inline]
    pub fn edit(&mut self, index: usize) -> &mut Item {
        if let Some(&cluster) = self.cluster_of.get(index)
            && !std::mem::replace(&mut self.is_stale[cluster as usize], true)
        {
            self.stale.push(cluster);
        }
        &mut self.items[index]
    }

    /// Brings the clusters up to date.
    pub fn settle(&mut self) {
        if self.members.len() != self.items.len() {
            self.arrange();
        }
        for cluster in self.stale.drain(..).map(|cluster| cluster as usize) {
            let members = self.members[cluster * SIZE..].iter().take(SIZE).map(|&index| &self.items[index as usize]);
            let shown = members.filter(|item| item.limit > 0).map(|item| item.bounds);
            (self.boxes[cluster], self.is_stale[cluster]) = (shown.fold(Aabb::EMPTY, Aabb::union), false);
        }
    }

    /// Puts the new items into clusters, with those of the last one if that is not full.
    fn arrange(&mut self) {
        let (full, known, count) = (self.members.len() / SIZE, self.members.len(), self.items.len());
        let loose = self.members.drain(full * SIZE..).chain(known as u32..count as u32);
        let mut placed: Vec<_> = loose.map(|index| (self.items[index as usize].bounds.centre(), index)).collect();
        split(&mut placed);
        self.cluster_of.resize(count, 0);
        for (_, index) in placed {
            self.cluster_of[index as usize] = (self.members.len() / SIZE) as u32;
            self.members.push(index);
        }
        self.boxes.resize(count.div_ceil(SIZE), Aabb::EMPTY);
        self.is_stale.resize(self.boxes.len(), true);
        self.stale.extend(full as u32..self.boxes.len() as u32);
    }

    /// Adds the shown items that a frustum may hold to `found`.
    pub fn gather<'a>(&'a self, frustum: &Frustum, found: &mut Vec<&'a Item>) {
        for (bounds, members) in self.boxes.iter().zip(self.members.chunks(SIZE)) {
            let Some(planes) = frustum.cuts(bounds).filter(|_| !bounds.is_empty()) else { continue };
            let items = members.iter().map(|&index| &self.items[index as usize]);
            prefetch(items.clone().map(|item| (item.limit, item.stretch())));
            found.extend(
                items.filter(|item| item.limit > 0 && (planes == 0 || frustum.touches_by(planes, &item.bounds))),
            );
        }
    }

    /// The box and the shown items of each cluster that has any.
    pub fn clusters(&self) -> impl Iterator<Item = (&Aabb, impl Iterator<Item = &Item>)> {
        let clusters = self.boxes.iter().zip(self.members.chunks(SIZE)).filter(|(bounds, _)| !bounds.is_empty());
        clusters.map(|(bounds, members)| {
            (bounds, members.iter().map(|&index| &self.items[index as usize]).filter(|item| item.limit > 0))
        })
    }

    /// The box around the shown items that have an extent, which a sky has not.
    pub fn bounds(&self) -> Aabb {
        self.boxes.iter().copied().filter(|bounds| *bounds != Aabb::EVERYWHERE).fold(Aabb::EMPTY, Aabb::union)
    }
}

/// Orders points so that each run of [`SIZE`] lies close together.
fn split(points: &mut [(DVec3, u32)]) {
    if points.len() <= SIZE {
        return points.sort_unstable_by_key(|&(_, index)| index);
    }
    let Aabb { min, max } = points.iter().map(|&(point, _)| point).collect();
    let (axis, half) = ((max - min).max_position(), (points.len() / 2).next_multiple_of(SIZE));
    points.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (low, high) = points.split_at_mut(half);
    split(low);
    split(high);
}
