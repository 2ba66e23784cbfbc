//! Triangles in a tree, tested four at a time.

use super::tree::{Line, Stack, Tree};
use glam::{Vec3A, Vec4};
use obvhs::aabb::Aabb;

pub struct Triangles {
    pub bounds: Aabb,
    tree: Tree,
    packets: Vec<Packet>,
}

/// Four triangles. A lane that is not used has no area, and is never struck.
#[derive(Default)]
struct Packet {
    /// By corner, and then by axis.
    corners: [[Vec4; 3]; 3],
    starts: [u32; 4],
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub t: f32,
    /// The number that the triangle came with. For a mesh, it is where the triangle starts in the geometry's indices.
    pub start: u32,
    /// Those of its three corners, which add up to 1.
    pub weights: [f32; 3],
    pub is_front: bool,
}

impl Triangles {
    /// `points` gives the corners of the triangle with each of the numbers.
    pub fn new(starts: impl Iterator<Item = u32>, points: impl Fn(u32) -> [Vec3A; 3]) -> Self {
        let boxes = starts.map(|start| (start, Aabb::from_points(&points(start))));
        let (starts, boxes): (Vec<_>, Vec<_>) = boxes.filter(|(_, bounds)| is_measurable(bounds)).unzip();
        let mut packets = Vec::new();
        let tree = Tree::new(&boxes, 4, |members| {
            let mut packet = Packet::default();
            for (lane, start) in members.iter().map(|&member| starts[member as usize]).enumerate() {
                packet.starts[lane] = start;
                for (corner, point) in packet.corners.iter_mut().zip(points(start)) {
                    (0..3).for_each(|axis| corner[axis][lane] = point[axis]);
                }
            }
            packets.push(packet);
            packets.len() as u32 - 1
        });
        Self { bounds: boxes.iter().fold(Aabb::empty(), |all, it| all.union(it)), tree, packets }
    }

    /// Tells of each triangle within reach, in no order. The answer is the new reach, and a negative one ends the search.
    ///
    /// The test is Woop, Benthin and Wald's: space is sheared to put the line along an axis. Neighbours then get the
    /// same value for the edge that they share, so no line slips between them.
    #[inline]
    pub fn cast<const IS_ORDERED: bool>(
        &self,
        line: &Line,
        reach: f32,
        stack: &mut Stack,
        mut tell: impl FnMut(Hit) -> f32,
    ) -> f32 {
        let size = line.direction.abs();
        let z = usize::from(size.y > size.x).max(2 * usize::from(size.z > size.x.max(size.y)));
        let (x, y) = ((z + 1) % 3, (z + 2) % 3);
        let (origin, direction, scale) =
            (line.origin.to_array(), line.direction.to_array(), line.inverse.to_array()[z]);
        let (origin, shear) = ([x, y, z].map(|axis| origin[axis]), [x, y].map(|axis| direction[axis] * scale));
        self.tree.walk::<IS_ORDERED>(line, reach, stack, |leaf, mut reach, _| {
            let packet = &self.packets[leaf as usize];
            let sheared = |corner: &[Vec4; 3]| {
                let depth = corner[z] - origin[2];
                [corner[x] - origin[0] - depth * shear[0], corner[y] - origin[1] - depth * shear[1], depth]
            };
            let [a, b, c] = [sheared(&packet.corners[0]), sheared(&packet.corners[1]), sheared(&packet.corners[2])];
            let edge = |from: [Vec4; 3], to: [Vec4; 3]| to[0] * from[1] - to[1] * from[0];
            let [u, v, w] = [edge(b, c), edge(c, a), edge(a, b)];
            let sum = u + v + w;
            let is_inside = u.min(v).min(w).cmpge(Vec4::ZERO) | u.max(v).max(w).cmple(Vec4::ZERO);
            let mut met = (is_inside & sum.cmpne(Vec4::ZERO)).bitmask();
            while met != 0 {
                let lane = met.trailing_zeros() as usize & 3;
                met &= met - 1;
                let t = ((u * a[2] + v * b[2] + w * c[2]) * scale / sum).to_array()[lane];
                if t >= 0.0 && t <= reach {
                    let sum = sum.to_array()[lane];
                    let weights = [u.to_array()[lane] / sum, v.to_array()[lane] / sum, w.to_array()[lane] / sum];
                    reach = tell(Hit { t, start: packet.starts[lane], weights, is_front: sum * scale > 0.0 });
                }
            }
            reach
        })
    }
}

/// Whether single precision can hold the area of a box, which building a tree needs.
pub fn is_measurable(bounds: &Aabb) -> bool {
    bounds.min.abs().cmplt(Vec3A::splat(1e15)).all() && bounds.max.abs().cmplt(Vec3A::splat(1e15)).all()
}
