//! The bottom-level acceleration structure (BLAS): a BVH over triangles, with up to four in a leaf.

use super::{
    boxes::{Aabb32, Boxes4, is_in_range, round_outward},
    bvh::{Bvh, Child, NEAREST_FIRST, TraversalStack, WIDTH},
    precision::{BvhRay, Real},
    sah_build::{self, BuildQuality},
    triangle::{PacketVertices, TriangleHit, TriangleTest, pack},
};
use glam::{Affine3A, DVec3, Vec3A};

/// The number in a lane that holds no triangle.
const NO_TRIANGLE: u32 = u32::MAX;

pub struct Blas {
    bvh: Bvh,
    /// By leaf.
    packets: Vec<Packet>,
}

/// The triangles of a leaf, laid out for SIMD.
struct Packet {
    vertices: PacketVertices<f32>,
    numbers: [u32; WIDTH],
}

impl Packet {
    fn triangle_numbers(&self) -> impl Iterator<Item = usize> {
        self.numbers.into_iter().take_while(|&number| number != NO_TRIANGLE).map(|number| number as usize)
    }

    fn triangle(&self, lane: usize) -> [Vec3A; 3] {
        self.vertices.map(|vertex| Vec3A::from(vertex.map(|axis| axis[lane])))
    }

    fn triangle_boxes(&self) -> Boxes4 {
        let [a, b, c] = self.vertices;
        Boxes4([0, 1, 2].map(|axis| [a[axis].min(b[axis]).min(c[axis]), a[axis].max(b[axis]).max(c[axis])]))
    }
}

impl Blas {
    /// `triangle` gives the vertices for each number below `count`. Triangles that are not finite, or too far out for
    /// single precision, are left out.
    pub fn new(count: usize, quality: BuildQuality, triangle: impl Fn(usize) -> [Vec3A; 3]) -> Self {
        let all = (0..count).map(|number| (number as u32, Aabb32::from_points(&triangle(number))));
        let (numbers, boxes): (Vec<_>, Vec<_>) = all.filter(|(_, bounds)| is_in_range(bounds)).unzip();
        let mut packets = Vec::new();
        let bvh = sah_build::build(&boxes, WIDTH, quality, |members| {
            let number_in = |lane: usize| members.get(lane).map_or(NO_TRIANGLE, |&member| numbers[member as usize]);
            let vertices = pack::<f32>((0..members.len()).map(|lane| triangle(number_in(lane) as usize)));
            packets.push(Packet { vertices, numbers: std::array::from_fn(number_in) });
            packets.len() as u32 - 1
        });
        packets.shrink_to_fit();
        Self { bvh, packets }
    }

    /// Reports the triangles that a ray meets by `t_max`, from either side and in no set order. `on_hit` returns the new
    /// `t_max`, and a negative one ends the search. The last one is returned.
    #[inline]
    pub fn intersect<const ORDERED: bool, R: Real>(
        &self,
        ray: &BvhRay<R>,
        t_max: R,
        stack: &mut TraversalStack,
        mut on_hit: impl FnMut(TriangleHit<R>) -> R,
    ) -> R {
        let test = TriangleTest::new(ray);
        self.bvh.traverse::<ORDERED, R>(ray, t_max, stack, |leaf, t_max, _| {
            let Packet { vertices, numbers } = &self.packets[leaf];
            test.intersect(|vertex, axis| vertices[vertex][axis].into(), numbers, t_max, &mut on_hit)
        })
    }

    pub(super) fn tree(&self) -> &Bvh {
        &self.bvh
    }

    /// The numbers of a leaf's triangles. A leaf that it does not have has none.
    pub(super) fn leaf_numbers(&self, leaf: usize) -> impl Iterator<Item = usize> {
        self.packets.get(leaf).into_iter().flat_map(Packet::triangle_numbers)
    }

    /// The triangles of [`Blas::leaf_numbers`].
    #[inline]
    pub(super) fn leaf_triangles(&self, leaf: usize) -> impl Iterator<Item = [Vec3A; 3]> {
        (0..self.leaf_numbers(leaf).count()).map(move |lane| self.packets[leaf].triangle(lane))
    }

    /// Its tree, refitted to the vertices that `triangle` now gives for each number.
    pub fn refit(&self, triangle: impl Fn(usize) -> [DVec3; 3]) -> RefittedBvh {
        RefittedBvh(self.bvh.refitted(|leaf| {
            let vertices = self.packets[leaf].triangle_numbers().flat_map(&triangle);
            round_outward(&vertices.collect())
        }))
    }

    /// As [`Blas::intersect`], for the triangles to which it was refitted.
    pub fn intersect_refitted(
        &self,
        bvh: &RefittedBvh,
        triangle: impl Fn(usize) -> [DVec3; 3],
        ray: &BvhRay<f64>,
        t_max: f64,
        stack: &mut TraversalStack,
        mut on_hit: impl FnMut(TriangleHit<f64>) -> f64,
    ) -> f64 {
        let test = TriangleTest::new(ray);
        bvh.0.traverse::<NEAREST_FIRST, f64>(ray, t_max, stack, |leaf, t_max, _| {
            let packet = &self.packets[leaf];
            let vertices = pack::<f64>(packet.triangle_numbers().map(&triangle));
            test.intersect(|vertex, axis| vertices[vertex][axis], &packet.numbers, t_max, &mut on_hit)
        })
    }

    /// Visits the pairs of one of its triangles and one of `other`'s whose boxes are less than `distance` apart, by
    /// descending both trees together. All is in its own space. `visit` returns the distance for the rest of the search.
    pub fn visit_near_pairs(
        &self,
        other: &Self,
        own_from_other: &Affine3A,
        mut distance: f32,
        mut visit: impl FnMut([Vec3A; 3], [Vec3A; 3]) -> f32,
    ) {
        let abs_basis = own_from_other.matrix3.abs();
        let moved = |bounds: Aabb32| {
            let centre = own_from_other.transform_point3a(bounds.center());
            let half_size = abs_basis * bounds.diagonal() / 2.0;
            Aabb32::new(centre - half_size, centre + half_size)
        };
        let root = |bvh: &Bvh| Subtree { top: Child::node(bvh.root), bounds: bvh.nodes[bvh.root].boxes.union() };
        let other_root = root(&other.bvh);
        let mut pending = vec![[root(&self.bvh), Subtree { bounds: moved(other_root.bounds), ..other_root }]];
        while let Some([own, theirs]) = pending.pop().filter(|_| distance > 0.0) {
            let gap = (own.bounds.min - theirs.bounds.max).max(theirs.bounds.min - own.bounds.max);
            if gap.max(Vec3A::ZERO).length() >= distance {
                continue;
            }
            let is_larger = own.bounds.diagonal().element_sum() > theirs.bounds.diagonal().element_sum();
            if !own.top.is_leaf() && (theirs.top.is_leaf() || is_larger) {
                let node = &self.bvh.nodes[own.top.index()];
                for lane in node.boxes.nearer_than(distance, &theirs.bounds) {
                    pending.push([Subtree { top: node.children[lane], bounds: node.boxes.get(lane) }, theirs]);
                }
            } else if !theirs.top.is_leaf() {
                let node = &other.bvh.nodes[theirs.top.index()];
                for lane in node.used_lanes() {
                    pending.push([own, Subtree { top: node.children[lane], bounds: moved(node.boxes.get(lane)) }]);
                }
            } else {
                let own_packet = &self.packets[own.top.index()];
                let own_boxes = own_packet.triangle_boxes();
                let their_packet = &other.packets[theirs.top.index()];
                for their_lane in 0..their_packet.triangle_numbers().count() {
                    let triangle = their_packet.triangle(their_lane).map(|at| own_from_other.transform_point3a(at));
                    let near_lanes = own_boxes.nearer_than(distance, &Aabb32::from_points(&triangle));
                    for lane in near_lanes.filter(|&lane| own_packet.numbers[lane] != NO_TRIANGLE) {
                        distance = visit(own_packet.triangle(lane), triangle);
                    }
                }
            }
        }
    }
}

/// A BLAS's tree around its triangles as a skin or a morph has moved them.
pub struct RefittedBvh(Bvh);

impl RefittedBvh {
    pub(super) fn tree(&self) -> &Bvh {
        &self.0
    }
}

/// A node or a leaf, with its box.
#[derive(Clone, Copy)]
struct Subtree {
    top: Child,
    bounds: Aabb32,
}
