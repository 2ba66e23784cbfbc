//! A bounding volume hierarchy over a surface's faces.

use glam::{BVec4A, Mat4, Vec3A, Vec4};

/// Below this depth, faces are split by their number and not by their place, which bounds the recursion.
const MAX_DEPTH: u32 = 32;

/// A box along the axes.
#[derive(Clone, Copy, Default)]
pub struct Aabb {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Aabb {
    pub fn around([a, b, c]: [Vec3A; 3]) -> Self {
        Self { low: a.min(b).min(c), high: a.max(b).max(c) }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }
}

/// Four boxes, which are tested at once. Each vector holds one coordinate of all.
#[derive(Clone, Copy, Default)]
pub struct Boxes {
    low: [Vec4; 3],
    high: [Vec4; 3],
}

impl Boxes {
    fn new([a, b, c, d]: [Aabb; 4]) -> Self {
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
    pub fn touch(&self, Aabb { low, high }: Aabb) -> BVec4A {
        let along =
            |axis: usize| self.low[axis].cmple(Vec4::splat(high[axis])) & self.high[axis].cmpge(Vec4::splat(low[axis]));
        along(0) & along(1) & along(2)
    }

    /// Whether they reach to the `inward` side of a plane through a point.
    #[inline]
    pub fn reach(&self, on: Vec3A, inward: Vec3A) -> BVec4A {
        let depth =
            |axis: usize| ((self.low[axis] - on[axis]) * inward[axis]).max((self.high[axis] - on[axis]) * inward[axis]);
        (depth(0) + depth(1) + depth(2)).cmpge(Vec4::ZERO)
    }

    /// Whether a box meets them while it moves from `start` to `end` times a direction, of which this is the `inverse`.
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
    boxes: Boxes,
    children: [Child; 4],
}

/// A face while the tree is built.
#[derive(Clone, Copy)]
struct Entry {
    /// Twice the middle of its box.
    centre: [f32; 3],
    face: u32,
}

/// Its root is the last node.
pub struct Nearby {
    nodes: Vec<Node>,
}

impl Nearby {
    /// Takes the box around each face.
    pub fn new(faces: &[Aabb]) -> Self {
        let entry = |(it, face): (&Aabb, u32)| Entry { centre: (it.low + it.high).into(), face };
        let mut entries: Vec<Entry> = faces.iter().zip(0..).map(entry).collect();
        let mut tree = Self { nodes: Vec::with_capacity(faces.len() / 2) };
        tree.add_node(&mut entries, faces, 0);
        tree
    }

    /// Gives the box around the entries.
    fn add_node(&mut self, entries: &mut [Entry], faces: &[Aabb], depth: u32) -> Aabb {
        let [first, second] = halve(entries, 4, depth);
        let [[a, b], [c, d]] = [halve(first, 2, depth), halve(second, 2, depth)];
        let mut children = [Child::None; 4];
        let mut boxes = [Aabb { low: Vec3A::INFINITY, high: Vec3A::NEG_INFINITY }; 4];
        for ((part, child), bounds) in [a, b, c, d].into_iter().zip(&mut children).zip(&mut boxes) {
            if let [Entry { face, .. }] = *part {
                *bounds = faces[face as usize];
                *child = Child::Face(face);
            } else if !part.is_empty() {
                *bounds = self.add_node(part, faces, depth + 1);
                *child = Child::Node(self.nodes.len() as u32 - 1);
            }
        }
        self.nodes.push(Node { boxes: Boxes::new(boxes), children });
        boxes[0].union(boxes[1]).union(boxes[2]).union(boxes[3])
    }

    /// Offers `visit` the faces within a squared distance `reach` of a point, roughly from the nearest. It answers
    /// with the reach within which it wants more.
    pub fn search(&self, point: Vec3A, mut reach: f32, mut visit: impl FnMut(u32) -> f32) {
        self.descend(self.nodes.len() - 1, point, &mut reach, &mut visit);
    }

    fn descend(&self, node: usize, point: Vec3A, reach: &mut f32, visit: &mut impl FnMut(u32) -> f32) {
        let Node { boxes, children } = &self.nodes[node];
        let mut distances = boxes.distances_squared(point);
        while distances.min_element() < *reach {
            let nearest = distances.cmpeq(Vec4::splat(distances.min_element())).bitmask().trailing_zeros() as usize;
            distances[nearest] = f32::INFINITY;
            match children[nearest] {
                Child::Face(face) => *reach = visit(face),
                Child::Node(child) => self.descend(child as usize, point, reach, visit),
                Child::None => {}
            }
        }
    }

    /// Offers `visit` each face whose box is among those that `are_wanted`. That must also hold for any box around a
    /// wanted one.
    pub fn filter(&self, are_wanted: impl Fn(&Boxes) -> BVec4A, mut visit: impl FnMut(u32)) {
        self.filter_below(self.nodes.len() - 1, &are_wanted, &mut visit);
    }

    fn filter_below(&self, node: usize, are_wanted: &impl Fn(&Boxes) -> BVec4A, visit: &mut impl FnMut(u32)) {
        let Node { boxes, children } = &self.nodes[node];
        let mut wanted = are_wanted(boxes).bitmask();
        while wanted != 0 {
            match children[wanted.trailing_zeros() as usize] {
                Child::Face(face) => visit(face),
                Child::Node(child) => self.filter_below(child as usize, are_wanted, visit),
                Child::None => {}
            }
            wanted &= wanted - 1;
        }
    }
}

/// Splits entries across the middle of their longest extent, unless each can have one of the node's free `slots`.
fn halve(entries: &mut [Entry], slots: usize, depth: u32) -> [&mut [Entry]; 2] {
    let mut below = 0;
    if entries.len() > slots && depth < MAX_DEPTH {
        let points = entries.iter().map(|it| Aabb { low: it.centre.into(), high: it.centre.into() });
        let Aabb { low, high } = points.reduce(Aabb::union).unwrap_or_default();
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
