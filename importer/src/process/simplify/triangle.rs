//! Vertices and triangles with their attributes, and interpolation over them.

use crate::source::MAX_UV_SETS;
use glam::{Mat3A, Vec2, Vec3A, Vec4};

/// The attributes of a vertex. Those that the geometry lacks are zero.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub normal: Vec3A,
    pub color: Vec4,
    pub uvs: [Vec2; MAX_UV_SETS],
}

impl Attributes {
    /// Returns `self + other * weight`.
    #[inline]
    pub fn add_scaled(self, other: &Self, weight: f32) -> Self {
        Self {
            normal: self.normal + other.normal * weight,
            color: self.color + other.color * weight,
            uvs: [self.uvs[0] + other.uvs[0] * weight, self.uvs[1] + other.uvs[1] * weight],
        }
    }

    /// Returns a weighted sum, with its normal of unit length and its colour clamped.
    pub fn blend<const N: usize>(terms: [&Self; N], weights: [f32; N]) -> Self {
        let sum =
            terms.into_iter().zip(weights).fold(Self::default(), |sum, (term, weight)| sum.add_scaled(term, weight));
        Self { normal: sum.normal.normalize_or_zero(), color: sum.color.saturate(), ..sum }
    }
}

/// The attributes that decide how a point is lit.
#[derive(Clone, Copy)]
pub struct Shading {
    pub normal: Vec3A,
    pub color: Vec4,
}

impl Shading {
    #[inline]
    pub fn lerp(self, other: Self, share: f32) -> Self {
        Self { normal: self.normal.lerp(other.normal, share), color: self.color.lerp(other.color, share) }
    }
}

#[derive(Clone, Copy)]
pub struct Vertex<'a> {
    pub position: Vec3A,
    pub attributes: &'a Attributes,
}

impl Vertex<'_> {
    #[inline]
    pub fn shading(self) -> Shading {
        Shading { normal: self.attributes.normal, color: self.attributes.color }
    }
}

#[derive(Clone, Copy)]
pub struct Triangle<'a> {
    pub positions: [Vec3A; 3],
    pub attributes: [&'a Attributes; 3],
}

impl<'a> Triangle<'a> {
    #[inline]
    pub fn new(a: Vertex<'a>, b: Vertex<'a>, c: Vertex<'a>) -> Self {
        Self { positions: [a.position, b.position, c.position], attributes: [a.attributes, b.attributes, c.attributes] }
    }

    /// Returns the unit normal, or zero if the triangle has no area.
    #[inline]
    pub fn normal(self) -> Vec3A {
        let [a, b, c] = self.positions;
        (b - a).cross(c - a).normalize_or_zero()
    }

    /// Returns the matrix that takes weights to an offset from `origin`.
    #[inline]
    pub fn offsets_from(self, origin: Vec3A) -> Mat3A {
        let [a, b, c] = self.positions;
        Mat3A::from_cols(a - origin, b - origin, c - origin)
    }

    #[inline]
    pub fn position_at(self, weights: Vec3A) -> Vec3A {
        self.positions[0] + self.offsets_from(self.positions[0]) * weights
    }

    /// The normal is not renormalised.
    #[inline]
    pub fn shading_at(self, weights: Vec3A) -> Shading {
        let [a, b, c] = self.attributes;
        Shading {
            normal: a.normal * weights.x + b.normal * weights.y + c.normal * weights.z,
            color: a.color * weights.x + b.color * weights.y + c.color * weights.z,
        }
    }

    #[inline]
    pub fn uvs(self, set: usize) -> [Vec2; 3] {
        let [a, b, c] = self.attributes;
        [a.uvs[set], b.uvs[set], c.uvs[set]]
    }

    /// Where all corners have one UV, the result is exactly that.
    #[inline]
    pub fn uv_at(self, weights: Vec3A, set: usize) -> Vec2 {
        let [a, b, c] = self.uvs(set);
        a + (b - a) * weights.y + (c - a) * weights.z
    }

    /// Returns twice the signed area in a UV set.
    #[inline]
    pub fn uv_area(self, set: usize) -> f32 {
        let [a, b, c] = self.uvs(set);
        (b - a).perp_dot(c - a)
    }
}

/// The point of a triangle that is closest to a query point.
#[derive(Clone, Copy)]
pub struct ClosestPoint {
    pub weights: Vec3A,
    /// From the query point to the closest point.
    pub offset: Vec3A,
}

impl ClosestPoint {
    #[inline]
    pub fn new(point: Vec3A, triangle: [Vec3A; 3]) -> Self {
        let [a, b, c] = triangle;
        let Vec2 { x: u, y: v } = closest_edge_weights(b - a, c - a, point - a);
        Self { weights: Vec3A::new(1.0 - u - v, u, v), offset: a - point + (b - a) * u + (c - a) * v }
    }
}

/// Returns the multiples of a triangle's two edges that lead to its point closest to `point`. All three vectors start
/// at its first corner.
#[inline]
fn closest_edge_weights(first: Vec3A, second: Vec3A, point: Vec3A) -> Vec2 {
    let normal = first.cross(second);
    let inner = Vec2::new(point.cross(second).dot(normal), first.cross(point).dot(normal)) / normal.length_squared();
    if inner.min_element() >= 0.0 && inner.element_sum() <= 1.0 {
        return inner;
    }
    let along = |point: Vec3A, edge: Vec3A| (point.dot(edge) / edge.length_squared().max(1e-30)).clamp(0.0, 1.0);
    let across = along(point - first, second - first);
    let distance = |at: Vec2| (first * at.x + second * at.y).distance_squared(point);
    [Vec2::X * along(point, first), Vec2::Y * along(point, second)]
        .into_iter()
        .fold(Vec2::new(1.0 - across, across), |best, at| if distance(at) < distance(best) { at } else { best })
}
