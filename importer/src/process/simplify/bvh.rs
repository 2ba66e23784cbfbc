//! A four-wide bounding volume hierarchy (BVH) over a mesh's faces. Most serve few queries, so it splits at the spatial
//! median, which is the quickest to build.

use glam::{BVec4A, Mat4, Vec3A, Vec4};

/// Below this depth, faces are split by their number and not by their position, which bounds the recursion.
const MAX_DEPTH: u32 = 32;

/// An axis-aligned bounding box.
#[derive(Clone, Copy)]
pub struct Aabb {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Aabb {
    const EMPTY: Self = Self { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY };

    #[inline]
    pub fn of_points(points: impl Iterator<Item = Vec3A>) -> Self {
        points.fold(Self::EMPTY, |bounds, point| bounds.union(Self { low: point, high: point }))
    }

    pub fn of_triangle(corners: [Vec3A; 3]) -> Self {
        let [a, b, c] = corners;
        Self { low: a.min(b).min(c), high: a.max(b).max(c) }
    }

    fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// Four boxes, which are tested at once. Each vector holds one coordinate of all.
#[derive(Clone, Copy, Default)]
pub struct Aabb4 {
    low: [Vec4; 3],
    high: [Vec4; 3],
}

impl Aabb4 {
    fn new(boxes: [Aabb; 4]) -> Self {
        let [a, b, c, d] = boxes;
        let by_axis = |[a, b, c, d]: [Vec3A; 4]| {
            let rows = Mat4::from_cols(a.extend(0.0), b.extend(0.0), c.extend(0.0), d.extend(0.0)).transpose();
            [rows.x_axis, rows.y_axis, rows.z_axis]
        };
        Self { low: by_axis([a.low, b.low, c.low, d.low]), high: by_axis([a.high, b.high, c.high, d.high]) }
    }

    #[inline]
    fn distances_squared(&self, point: Vec3A) -> Vec4 {
        let gap = |axis: usize| (self.low[axis] - point[axis]).max(point[axis] - self.high[axis]).max(Vec4::ZERO);
        gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)
    }

    #[inline]
    pub fn overlap(&self, other: Aabb) -> BVec4A {
        let Aabb { low, high } = other;
        let along =
            |axis: usize| self.low[axis].cmple(Vec4::splat(high[axis])) & self.high[axis].cmpge(Vec4::splat(low[axis]));
        along(0) & along(1) & along(2)
    }

    /// Returns which boxes reach to the `inward` side of a plane through the point `on`.
    #[inline]
    pub fn reach_half_space(&self, on: Vec3A, inward: Vec3A) -> BVec4A {
        let depth =
            |axis: usize| ((self.low[axis] - on[axis]) * inward[axis]).max((self.high[axis] - on[axis]) * inward[axis]);
        (depth(0) + depth(1) + depth(2)).cmpge(Vec4::ZERO)
    }

    /// The slab test: returns which boxes another meets while it moves from `start` to `end` times a direction.
    /// `inverse` is the direction's reciprocal.
    #[inline]
    pub fn are_swept(&self, by: Aabb, inverse: Vec3A, mut start: Vec4, mut end: Vec4) -> BVec4A {
        for axis in 0..3 {
            let near = (self.low[axis] - by.high[axis]) * inverse[axis];
            let far = (self.high[axis] - by.low[axis]) * inverse[axis];
            start = start.max(near.min(far));
            end = end.min(near.max(far));
        }
        start.cmple(end)
    }
}

#[derive(Clone, Copy, Default)]
enum Child {
    #[default]
    None,
    Face(u32),
    Node(u32),
}

#[derive(Default)]
struct Node {
    boxes: Aabb4,
    children: [Child; 4],
}

/// A face while the tree is built.
#[derive(Clone, Copy)]
struct BuildFace {
    /// Twice the middle of its box.
    centre: [f32; 3],
    face: u32,
}

pub struct Bvh {
    /// The root is the last.
    nodes: Vec<Node>,
}

impl Bvh {
    /// Takes the box around each face.
    pub fn new(faces: &[Aabb]) -> Self {
        let entry = |(bounds, face): (&Aabb, u32)| BuildFace { centre: (bounds.low + bounds.high).into(), face };
        let mut entries: Vec<BuildFace> = faces.iter().zip(0..).map(entry).collect();
        let mut tree = Self { nodes: Vec::with_capacity(faces.len() / 2) };
        tree.add_node(&mut entries, faces, 0);
        tree
    }

    /// Returns the box around the entries.
    fn add_node(&mut self, entries: &mut [BuildFace], faces: &[Aabb], depth: u32) -> Aabb {
        let [first, second] = split(entries, 4, depth);
        let [[a, b], [c, d]] = [split(first, 2, depth), split(second, 2, depth)];
        let mut children = [Child::None; 4];
        let mut boxes = [Aabb::EMPTY; 4];
        for ((part, child), bounds) in [a, b, c, d].into_iter().zip(&mut children).zip(&mut boxes) {
            if let [BuildFace { face, .. }] = *part {
                *bounds = faces[face as usize];
                *child = Child::Face(face);
            } else if !part.is_empty() {
                *bounds = self.add_node(part, faces, depth + 1);
                *child = Child::Node(self.nodes.len() as u32 - 1);
            }
        }
        self.nodes.push(Node { boxes: Aabb4::new(boxes), children });
        boxes[0].union(boxes[1]).union(boxes[2]).union(boxes[3])
    }

    /// Calls `visit` with the faces within a squared radius of a point, roughly from the nearest. `visit` returns the
    /// squared radius to go on with.
    pub fn visit_nearest(&self, point: Vec3A, mut radius_squared: f32, mut visit: impl FnMut(u32) -> f32) {
        self.visit_nearest_below(self.nodes.len() - 1, point, &mut radius_squared, &mut visit);
    }

    fn visit_nearest_below(
        &self,
        node: usize,
        point: Vec3A,
        radius_squared: &mut f32,
        visit: &mut impl FnMut(u32) -> f32,
    ) {
        let Node { boxes, children } = &self.nodes[node];
        let mut distances = boxes.distances_squared(point);
        while distances.min_element() < *radius_squared {
            let nearest = distances.cmpeq(Vec4::splat(distances.min_element())).bitmask().trailing_zeros() as usize;
            distances[nearest] = f32::INFINITY;
            match children[nearest] {
                Child::Face(face) => *radius_squared = visit(face),
                Child::Node(child) => self.visit_nearest_below(child as usize, point, radius_squared, visit),
                Child::None => {}
            }
        }
    }

    /// Calls `visit` with each face whose box is among those that `are_wanted`. That must also hold for any box
    /// around a wanted one.
    pub fn visit_where(&self, are_wanted: impl Fn(&Aabb4) -> BVec4A, mut visit: impl FnMut(u32)) {
        self.visit_where_below(self.nodes.len() - 1, &are_wanted, &mut visit);
    }

    fn visit_where_below(&self, node: usize, are_wanted: &impl Fn(&Aabb4) -> BVec4A, visit: &mut impl FnMut(u32)) {
        let Node { boxes, children } = &self.nodes[node];
        let mut wanted = are_wanted(boxes).bitmask();
        while wanted != 0 {
            match children[wanted.trailing_zeros() as usize] {
                Child::Face(face) => visit(face),
                Child::Node(child) => self.visit_where_below(child as usize, are_wanted, visit),
                Child::None => {}
            }
            wanted &= wanted - 1;
        }
    }
}

/// Splits entries across the middle of their longest extent, unless each can have one of the node's free `slots`.
fn split(entries: &mut [BuildFace], slots: usize, depth: u32) -> [&mut [BuildFace]; 2] {
    let mut below = 0;
    if entries.len() > slots && depth < MAX_DEPTH {
        let Aabb { low, high } = Aabb::of_points(entries.iter().map(|entry| entry.centre.into()));
        let axis = (high - low).max_position();
        let middle = low[axis].midpoint(high[axis]);
        // Lomuto's partition, with no branch to mispredict.
        for at in 0..entries.len() {
            let is_below = entries[at].centre[axis] < middle;
            entries.swap(below, at);
            below += usize::from(is_below);
        }
    }
    let is_split = (1..entries.len()).contains(&below);
    entries.split_at_mut(if is_split { below } else { entries.len() / 2 }).into()
}
