//! Finds the triangles near a point.

use super::surface::{Surface, Triangle};
use glam::Vec3A;

/// The most triangles that are tried one by one.
const LEAF: usize = 4;

/// A tree of boxes. Node n has the children 2n and 2n + 1, each with half its triangles.
pub struct Nearby<'a> {
    surface: &'a Surface,
    triangles: Vec<([u32; 3], Vec3A, Vec3A)>,
    boxes: Vec<(Vec3A, Vec3A)>,
}

fn distance_squared((low, high): (Vec3A, Vec3A), point: Vec3A) -> f32 {
    point.max(low).min(high).distance_squared(point)
}

impl<'a> Nearby<'a> {
    /// There must be a triangle.
    pub fn new(surface: &'a Surface) -> Self {
        let boxed = |&triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| surface.position(index));
            (triangle, a.min(b).min(c), a.max(b).max(c))
        };
        let triangles: Vec<_> = surface.triangles().iter().map(boxed).collect();
        let count = triangles.len();
        let mut tree =
            Self { surface, triangles, boxes: vec![Default::default(); 2 * count.div_ceil(LEAF).next_power_of_two()] };
        tree.split(1, 0, count);
        tree
    }

    /// The lowest and highest corners of the box around it all.
    pub fn bounds(&self) -> (Vec3A, Vec3A) {
        self.boxes[1]
    }

    fn split(&mut self, node: usize, start: usize, end: usize) {
        let own = &mut self.triangles[start..end];
        let (low, high) = own.iter().fold((Vec3A::MAX, Vec3A::MIN), |all, it| (all.0.min(it.1), all.1.max(it.2)));
        self.boxes[node] = (low, high);
        if own.len() > LEAF {
            let (axis, half) = ((high - low).max_position(), own.len() / 2);
            own.select_nth_unstable_by(half, |a, b| (a.1[axis] + a.2[axis]).total_cmp(&(b.1[axis] + b.2[axis])));
            self.split(2 * node, start, start + half);
            self.split(2 * node + 1, start + half, end);
        }
    }

    /// Offers triangles to `visit`, which answers with the square of the distance within which it wants more. It
    /// starts with the triangle `first`, and gives the last one offered, to start with for a point close by.
    pub fn search(&self, point: Vec3A, first: usize, mut visit: impl FnMut(Triangle<'a>) -> f32) -> usize {
        let mut visit = |corners| visit(self.surface.triangle(corners));
        let mut found = (first, visit(self.triangles[first].0));
        self.descend((1, 0, self.triangles.len()), point, &mut found, &mut visit);
        found.0
    }

    fn descend(
        &self,
        (node, start, end): (usize, usize, usize),
        point: Vec3A,
        found: &mut (usize, f32),
        visit: &mut impl FnMut([u32; 3]) -> f32,
    ) {
        if end - start <= LEAF {
            for (index, &(triangle, low, high)) in (start..end).zip(&self.triangles[start..end]) {
                if distance_squared((low, high), point) < found.1 {
                    *found = (index, visit(triangle));
                }
            }
            return;
        }
        let middle = start + (end - start) / 2;
        let mut halves = [(2 * node, start, middle), (2 * node + 1, middle, end)]
            .map(|half| (distance_squared(self.boxes[half.0], point), half));
        if halves[1].0 < halves[0].0 {
            halves.swap(0, 1);
        }
        for (distance, half) in halves {
            if distance < found.1 {
                self.descend(half, point, found, visit);
            }
        }
    }
}
