//! A dynamic BVH of items' boxes.

use crate::model::bounds::Aabb;
use glam::Vec3A;
use obvhs::bvh2::Bvh2;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Tree {
    bvh: Bvh2,
    /// By item.
    is_there: Vec<bool>,
    /// For items that move within their boxes, as a wheel does, those whose boxes touch theirs, and maybe some that no
    /// longer do. That saves a search in each picture.
    lists: FxHashMap<usize, Vec<u32>>,
}

/// A box in single precision that holds the given one, and whose area is finite.
fn single(bounds: &Aabb) -> obvhs::aabb::Aabb {
    let [min, max] = [bounds.min, bounds.max].map(|it| it.as_vec3a().max(Vec3A::splat(-1e15)).min(Vec3A::splat(1e15)));
    obvhs::aabb::Aabb::new(min - min.abs() * f32::EPSILON, max + max.abs() * f32::EPSILON)
}

impl Tree {
    /// Adds an item or moves it.
    pub fn place(&mut self, item: usize, bounds: &Aabb) {
        self.is_there.resize(self.is_there.len().max(item + 1), false);
        if !std::mem::replace(&mut self.is_there[item], true) {
            self.bvh.insert_primitive(single(bounds), item as u32);
            return self.arrive(item);
        }
        let [held, wanted] = [self.held(item), single(bounds)];
        if held.min.cmpgt(wanted.min).any() || held.max.cmplt(wanted.max).any() {
            // What has moved will move again, and with room to spare it seldom needs another place in the tree.
            let room = 0.15 * (bounds.max - bounds.min);
            self.bvh.move_primitive(single(&Aabb { min: bounds.min - room, max: bounds.max + room }), item as u32);
            self.arrive(item);
        } else if !self.lists.contains_key(&item) {
            let mut list = Vec::new();
            search(&self.bvh, held, |other| {
                list.push(other as u32);
                true
            });
            self.lists.insert(item, list);
        }
    }

    /// Drops the lists that an item's new box makes wrong.
    fn arrive(&mut self, item: usize) {
        if !self.lists.is_empty() {
            search(&self.bvh, self.held(item), |other| {
                self.lists.remove(&other);
                true
            });
        }
    }

    fn held(&self, item: usize) -> obvhs::aabb::Aabb {
        *self.bvh.nodes[self.bvh.primitives_to_nodes[item] as usize].aabb()
    }

    pub fn remove(&mut self, item: usize) {
        if self.is_there.get_mut(item).is_some_and(std::mem::take) {
            self.bvh.remove_primitive(item as u32);
            self.lists.remove(&item);
        }
    }

    /// Offers at least the other items whose boxes touch an item's, for as long as `visit` answers true.
    pub fn neighbours(&self, item: usize, mut visit: impl FnMut(usize) -> bool) {
        let mut offer = |other: usize| other == item || !self.is_there[other] || visit(other);
        match self.lists.get(&item) {
            Some(list) => _ = list.iter().all(|&other| offer(other as usize)),
            None if self.is_there.get(item) == Some(&true) => search(&self.bvh, self.held(item), offer),
            None => {}
        }
    }
}

fn search(bvh: &Bvh2, bounds: obvhs::aabb::Aabb, mut visit: impl FnMut(usize) -> bool) {
    bvh.aabb_traverse(bounds, |bvh, leaf| {
        visit(bvh.primitive_indices[bvh.nodes[leaf as usize].first_index as usize] as usize)
    });
}
