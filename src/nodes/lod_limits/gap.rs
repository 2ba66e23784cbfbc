//! The gap between two meshes where one is a layer of the other: over or under it, and facing the same way.
//!
//! Surfaces that face each other, as a crate's bottom and the floor do, hide each other in any level. Those that cross
//! steeply only move their line of crossing by the level's error.

use super::shape::Shape;
use crate::{model::bounds::Aabb, render::item::Item};
use glam::{Affine3A, DAffine3, DVec3, Mat3A, Vec3A};
use obvhs::bvh2::{Bvh2, node::Bvh2Node};
use rustc_hash::FxHashMap;
use std::sync::{Mutex, PoisonError};

/// Faces are layers of each other if their normals have a greater cosine than this.
const SAME_WAY: f32 = 0.25;

/// The share of a face, along its edges, that does not count, so that tiles side by side are not layers.
const RIM: f32 = 1e-3;

/// A placement of one mesh in the other's space is rounded to this share of their sizes. The parts of a machine then
/// keep theirs while it moves.
const ROUNDING: f64 = 1.0 / (1 << 18) as f64;

/// The most results that are kept.
const REMEMBERED: usize = 1 << 16;

/// A shape where it stands.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub item: &'a Item,
    pub shape: &'a Shape,
    /// Whether its material shows the backs of faces.
    pub is_two_sided: bool,
}

impl Placed<'_> {
    /// The box within which a layer could limit it.
    #[inline]
    pub fn reach(&self) -> Aabb {
        let gap = self.gap_for(self.shape.levels());
        Aabb { min: self.item.bounds.min - gap, max: self.item.bounds.max + gap }
    }

    /// In world space.
    #[inline]
    fn gap_for(&self, level: u8) -> f64 {
        f64::from(self.shape.gap_for(level) * self.item.stretch())
    }
}

/// All that the result for two shapes depends on.
#[derive(PartialEq, Eq, Hash)]
struct Key {
    shapes: [u64; 2],
    is_two_sided: bool,
    /// The bits of the rounded placement.
    placement: [u32; 12],
}

/// The coarsest level for each pair whose triangles have been compared.
#[derive(Default)]
pub struct Gaps(Mutex<FxHashMap<Key, u8>>);

impl Gaps {
    /// The coarsest level of `own`, up to `most`, that `other` leaves room for.
    pub fn coarsest(&self, own: Placed, other: Placed, most: u8) -> u8 {
        // These tests are for the coarsest level of all, so that the answer does not depend on the order of the items.
        if most == 0 || !own.reach().touches(&other.item.bounds) {
            return most;
        }
        if !other.shape.is_known {
            return 0;
        }
        let origin = own.item.bounds.centre();
        let worlds = [own, other].map(|it| it.item.world(origin));
        if are_apart([own, other], &worlds) {
            return most;
        }

        let [own_size, other_size] = [own, other].map(|it| {
            let Aabb { min, max } = it.shape.triangles.bounds();
            min.abs().max(max.abs()).max_element()
        });
        let exact = worlds[0].inverse() * worlds[1];
        let longest = exact.matrix3.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
        // A power of two is the same for placements that are nearly the same.
        let steps = [longest, own_size].map(|size| ROUNDING * size.log2().round().exp2());
        let columns = exact.to_cols_array();
        let rounded: [f32; 12] =
            std::array::from_fn(|at| ((columns[at] / steps[at / 9]).round() * steps[at / 9] + 0.0) as f32);
        let placement = Affine3A::from_cols_array(&rounded);
        if !placement.is_finite() {
            return 0;
        }
        let is_two_sided = own.is_two_sided || other.is_two_sided;
        let key = Key { shapes: [own.shape.id, other.shape.id], is_two_sided, placement: rounded.map(f32::to_bits) };
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&level) = lock().get(&key) {
            return level.min(most);
        }
        let slack = (3.0 * steps[0] * other_size + steps[1]) as f32;
        let level = Comparison { own: own.shape, other: other.shape, placement, is_two_sided, slack }.coarsest();
        let mut known = lock();
        if known.len() >= REMEMBERED {
            known.clear();
        }
        known.insert(key, level);
        level.min(most)
    }
}

/// Whether a plane lies between two shapes, and neither turns a face away from the other near enough to that plane to
/// limit the first. Solids that stand beside or on each other pass this test.
fn are_apart(pair: [Placed; 2], worlds: &[DAffine3; 2]) -> bool {
    let needed = pair[0].gap_for(pair[0].shape.levels());
    let is_apart_along = |direction: DVec3| {
        let mut space = 0.0;
        let mut depth = f64::INFINITY;
        for ((placed, world), outward) in pair.iter().zip(worlds).zip([direction, -direction]) {
            let side = placed.shape.support().side(world.matrix3.transpose() * outward);
            space -= side.reach + world.translation.dot(outward);
            // A sheet whose back is seen is turned away whichever way it faces.
            depth = depth.min(if placed.is_two_sided && side.depth.is_infinite() { 0.0 } else { side.depth });
        }
        // Things that touch overlap a little, by rounding and by the table's coarseness.
        space >= -0.25 * needed && space + depth >= needed
    };
    let [own, other] = pair.map(|it| it.item.bounds);
    let between = other.centre() - own.centre();
    let axis = (other.min - own.max).max(own.min - other.max).max_position();
    is_apart_along(DVec3::AXES[axis] * between[axis].signum()) || between.try_normalize().is_some_and(is_apart_along)
}

/// Two shapes, in the space of the one that is to be limited.
struct Comparison<'a> {
    own: &'a Shape,
    other: &'a Shape,
    /// Of the other.
    placement: Affine3A,
    is_two_sided: bool,
    /// How far rounding may have moved the other.
    slack: f32,
}

impl Comparison<'_> {
    /// Walks both BVHs together, over the pairs of nodes that are near enough to lower the level found so far.
    fn coarsest(&self) -> u8 {
        let [own_tree, other_tree] = [self.own, self.other].map(|shape| shape.triangles.tree());
        let spread: Mat3A = self.placement.matrix3.abs();
        let turn = self.placement.matrix3.determinant().signum();
        let mut level = self.own.levels();
        let mut pending = vec![[0, 0]];
        while let Some([own_index, other_index]) = pending.pop().filter(|_| level > 0) {
            let [own, other] = [&own_tree.nodes[own_index as usize], &other_tree.nodes[other_index as usize]];
            let halves = [own.aabb().diagonal() / 2.0, spread * other.aabb().diagonal() / 2.0];
            let between = self.placement.transform_point3a(other.aabb().center()) - own.aabb().center();
            let distance = (between.abs() - halves[0] - halves[1]).max(Vec3A::ZERO).length();
            if distance - self.slack >= self.own.gap_for(level) {
                continue;
            }
            if !own.is_leaf() && (other.is_leaf() || halves[0].element_sum() > halves[1].element_sum()) {
                pending.extend([0, 1].map(|child| [own.first_index + child, other_index]));
            } else if !other.is_leaf() {
                pending.extend([0, 1].map(|child| [own_index, other.first_index + child]));
            } else {
                for layer in leaf_faces(self.other, other_tree, other) {
                    let layer = layer.map(|corner| self.placement.transform_point3a(corner));
                    let layer_normal = normal(layer) * turn;
                    for face in leaf_faces(self.own, own_tree, own) {
                        let cosine = normal(face).dot(layer_normal);
                        if (cosine > SAME_WAY || self.is_two_sided && cosine < -SAME_WAY)
                            && let Some(height) = least_height(face, layer)
                        {
                            level = level.min(self.own.level_for(height - self.slack));
                        }
                    }
                }
            }
        }
        level
    }
}

fn leaf_faces(shape: &Shape, tree: &Bvh2, leaf: &Bvh2Node) -> impl Iterator<Item = [Vec3A; 3]> {
    let faces = tree.primitive_indices[leaf.first_index as usize..][..leaf.prim_count as usize].iter();
    faces.map(|&face| shape.triangles.triangle(face as usize).map(|corner| corner.as_vec3a()))
}

fn normal([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (b - a).cross(c - a).normalize_or_zero()
}

/// The least distance from a face to the part of a layer that is straight over or under it, if any is.
fn least_height(face @ [a, b, c]: [Vec3A; 3], layer: [Vec3A; 3]) -> Option<f32> {
    // In the face's own coordinates, x and y are the weights of its second and third corners, and z is the height.
    let from_mesh = Mat3A::from_cols(b - a, c - a, normal(face)).try_inverse()?;
    let mut polygon = layer.map(|corner| from_mesh * (corner - a)).to_vec();
    let mut kept = Vec::new();
    // Sutherland and Hodgman's clipping, to where each of the three weights is at least the rim.
    for (gradient, offset) in [(Vec3A::X, 0.0), (Vec3A::Y, 0.0), (-Vec3A::X - Vec3A::Y, 1.0)] {
        let depth = |point: Vec3A| point.dot(gradient) + offset - RIM;
        let mut from = *polygon.last()?;
        for to in polygon.drain(..) {
            if (depth(from) < 0.0) != (depth(to) < 0.0) {
                kept.push(from.lerp(to, depth(from) / (depth(from) - depth(to))));
            }
            kept.extend((depth(to) >= 0.0).then_some(to));
            from = to;
        }
        std::mem::swap(&mut polygon, &mut kept);
    }
    let heights = polygon.iter().map(|point| point.z);
    Some(heights.clone().reduce(f32::min)?.max(-heights.reduce(f32::max)?).max(0.0))
}
