//! The ray-triangle test, for four triangles at a time (Woop, Benthin and Wald 2013, "Watertight Ray/Triangle
//! Intersection").
//!
//! Space is sheared to put the ray along an axis. Two triangles then get the same value for the edge that they share,
//! so no ray slips between them.

use super::{
    bvh::WIDTH,
    precision::{BvhRay, LaneMask, Real},
};

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TriangleHit<R = f32> {
    pub t: R,
    /// The triangle's number in its BLAS.
    pub triangle: u32,
    /// The weights of its three vertices, which add up to 1.
    pub barycentrics: [R; 3],
    /// Whether the ray sees its vertices in anticlockwise order.
    pub is_front: bool,
}

/// The coordinates of four triangles: by vertex, then by axis, then by lane.
pub type PacketVertices<R> = [[<R as Real>::Lanes; 3]; 3];

/// Puts up to four triangles into lanes. A lane that is left over has no area, and is never hit.
#[inline]
pub fn pack<R: Real>(triangles: impl Iterator<Item = [R::Vector; 3]>) -> PacketVertices<R> {
    let mut coordinates = [[[R::from(0.0); WIDTH]; 3]; 3];
    for (lane, triangle) in triangles.enumerate() {
        for (vertex, position) in triangle.into_iter().enumerate() {
            for (axis, value) in position.into().into_iter().enumerate() {
                coordinates[vertex][axis][lane] = value;
            }
        }
    }
    coordinates.map(|vertex| vertex.map(R::Lanes::from))
}

/// A ray, prepared for the test.
pub struct TriangleTest<R> {
    /// The axes that serve as x, y and z. The ray runs most steeply along the last.
    axes: [usize; 3],
    /// Along those axes.
    origin: [R; 3],
    /// How far x and y go for each unit of z.
    shear: [R; 2],
    t_per_depth: R,
}

impl<R: Real> TriangleTest<R> {
    #[inline(always)]
    pub fn new(ray: &BvhRay<R>) -> Self {
        let [origin, direction, reciprocal]: [[R; 3]; 3] = [ray.origin, ray.direction, ray.reciprocal].map(Into::into);
        let [along_x, along_y, along_z] = direction.map(R::abs);
        let z = usize::from(along_y > along_x).max(2 * usize::from((along_z > along_x) & (along_z > along_y)));
        let axes @ [x, y, _] = [(z + 1) % 3, (z + 2) % 3, z];
        Self {
            axes,
            origin: axes.map(|axis| origin[axis]),
            shear: [x, y].map(|axis| direction[axis] * reciprocal[z]),
            t_per_depth: reciprocal[z],
        }
    }

    /// Reports each of four triangles that the ray meets by `t_max`, from either side. `vertex` gives their coordinates
    /// by vertex and axis, and `numbers` names them. `on_hit` returns the new `t_max`, and the last one is returned.
    #[inline(always)]
    pub fn intersect(
        &self,
        vertex: impl Fn(usize, usize) -> R::Lanes,
        numbers: &[u32; WIDTH],
        mut t_max: R,
        on_hit: &mut impl FnMut(TriangleHit<R>) -> R,
    ) -> R {
        let zero = R::from(0.0);
        let sheared = |index: usize| {
            let offset = |axis: usize| vertex(index, self.axes[axis]) - self.origin[axis];
            let depth = offset(2);
            [offset(0) - depth * self.shear[0], offset(1) - depth * self.shear[1], depth]
        };
        let [a, b, c] = [sheared(0), sheared(1), sheared(2)];
        let edge = |from: [R::Lanes; 3], to: [R::Lanes; 3]| to[0] * from[1] - to[1] * from[0];
        let [u, v, w] = [edge(b, c), edge(c, a), edge(a, b)];
        let area = u + v + w;

        // On a front face all three edge functions have one sign, and on a back face the other.
        let margin = R::EDGE_OVERLAP.map_or(zero.splat(), |overlap| area * (zero - overlap));
        let all_positive = R::less_or_equal(margin, R::min_lanes(R::min_lanes(u, v), w));
        let all_negative = R::less_or_equal(R::max_lanes(R::max_lanes(u, v), w), margin);
        // A triangle of no area is in both sets.
        for lane in LaneMask(all_positive.0 ^ all_negative.0) {
            let of_lane = |lanes: R::Lanes| lanes.into()[lane];
            // Measured from the first vertex, the depth of a triangle that is square to z is exact.
            let t = of_lane((a[2] + (v * (b[2] - a[2]) + w * (c[2] - a[2])) / area) * self.t_per_depth);
            if t >= zero && t <= t_max {
                let area = of_lane(area);
                t_max = on_hit(TriangleHit {
                    t,
                    triangle: numbers[lane],
                    barycentrics: [of_lane(u) / area, of_lane(v) / area, of_lane(w) / area],
                    is_front: area * self.t_per_depth > zero,
                });
            }
        }
        t_max
    }
}
