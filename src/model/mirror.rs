//! The surface of a mirror, in its node's space.

use super::{bounds::Aabb, mesh::Mesh};
use glam::{DVec2, DVec3, Vec3A, Vec3Swizzles};
use vizir_formats::{
    geometry::Geometry,
    scene::{Mirror, MirrorShape},
};

/// The albedo of a mirror's back, as in `mirror.shader`.
pub const BACK_ALBEDO: Vec3A = Vec3A::splat(0.05);

/// The cells along each side of a mesh that is convex or round.
const CELLS: u32 = 24;
/// They leave an angle of under a ten-millionth of a radian.
const BISECTIONS: u32 = 25;

/// A part of a plane, or of a sphere that bulges towards +Z. The points farthest from its middle have z = 0.
#[derive(Clone, Copy)]
pub struct MirrorSurface {
    half: DVec2,
    shape: MirrorShape,
    /// The reciprocal of its radius, or 0.
    pub curvature: f64,
    /// The z of its middle.
    apex: f64,
}

/// Returns how far a sphere falls away from a tangent plane, so far from where they touch.
fn sagitta(curvature: f64, distance: f64) -> f64 {
    curvature * distance * distance / (1.0 + (1.0 - (curvature * distance).powi(2)).sqrt())
}

impl MirrorSurface {
    pub fn new(desc: &Mirror) -> Self {
        let curvature = desc.radius.map_or(0.0, f64::recip);
        let apex = sagitta(curvature, desc.diameter() / 2.0);
        Self { half: DVec2::from(desc.size) / 2.0, shape: desc.shape, curvature, apex }
    }

    pub fn bounds(&self) -> Aabb {
        Aabb { min: (-self.half).extend(0.0), max: self.half.extend(self.apex) }
    }

    /// Maps the square from -1 to 1 onto it.
    pub fn point(&self, in_square: DVec2) -> DVec3 {
        let across = match self.shape {
            MirrorShape::Rectangle => in_square * self.half,
            MirrorShape::Ellipse => in_square.normalize_or_zero() * in_square.abs().max_element() * self.half,
        };
        across.extend(self.apex - sagitta(self.curvature, across.length()))
    }

    /// Returns the unit normal on its front.
    pub fn normal(&self, point: DVec3) -> DVec3 {
        self.curvature * (point - self.apex * DVec3::Z) + DVec3::Z
    }

    /// Returns the least t above 0 at which `origin + t * direction` lies on it.
    pub fn intersect(&self, origin: DVec3, direction: DVec3) -> Option<f64> {
        // In this form of the quadratic, a curvature of 0 leaves the plane's root.
        let from_apex = origin - self.apex * DVec3::Z;
        let a = self.curvature * direction.length_squared();
        let b = self.curvature * from_apex.dot(direction) + direction.z;
        let c = self.curvature * from_apex.length_squared() + 2.0 * from_apex.z;
        let q = -b - (b * b - a * c).sqrt().copysign(b);
        let is_on_it = |&t: &f64| {
            let point = origin + t * direction;
            let across = point.xy() / self.half;
            let reach = match self.shape {
                MirrorShape::Rectangle => across.abs().max_element(),
                MirrorShape::Ellipse => across.length_squared(),
            };
            t > 0.0 && t.is_finite() && reach <= 1.0 && self.normal(point).z > 0.0
        };
        [c / q, q / a].into_iter().filter(is_on_it).reduce(f64::min)
    }

    /// Returns the point of its whole plane or sphere that reflects light between two others, if both are before it there.
    pub fn specular_point(&self, ends @ [a, b]: [DVec3; 2]) -> Option<DVec3> {
        let point = if self.curvature == 0.0 {
            a.lerp(b, a.z / (a.z + b.z)).with_z(0.0)
        } else {
            // Alhazen's problem, by bisection: the normal lies between the directions from the sphere's centre to the ends.
            let radius = self.curvature.recip();
            let centre = (self.apex - radius) * DVec3::Z;
            let on_sphere = |normal: DVec3| centre + radius * normal;
            let mut normals = ends.map(|end| (end - centre).normalize());
            for _ in 0..BISECTIONS {
                let normal = (normals[0] + normals[1]).normalize();
                let [to_a, to_b] = ends.map(|end| (end - on_sphere(normal)).normalize().dot(normal));
                normals[usize::from(to_a < to_b)] = normal;
            }
            on_sphere(normals[0])
        };
        ends.iter().all(|&end| (end - point).dot(self.normal(point)) > 0.0).then_some(point)
    }

    /// Returns its triangles, which have only positions.
    pub fn mesh(&self) -> Mesh {
        let cells = if self.curvature == 0.0 && self.shape == MirrorShape::Rectangle { 1 } else { CELLS };
        let grid = |side: u32| (0..side).flat_map(move |row| (0..side).map(move |column| [column, row]));
        let position = |at: [u32; 2]| self.point(2.0 * DVec2::from(at.map(f64::from)) / f64::from(cells) - 1.0);
        let cell = |[column, row]: [u32; 2]| {
            let first = row * (cells + 1) + column;
            let [a, b, c, d] = [first, first + 1, first + cells + 2, first + cells + 1];
            // The diagonals point at the corners, or those of an ellipse would be cut off.
            if (2 * column < cells) == (2 * row < cells) { [a, b, c, c, d, a] } else { [a, b, d, b, c, d] }
        };
        let geometry = Geometry {
            positions: grid(cells + 1).map(|at| position(at).as_vec3().into()).collect(),
            indices: grid(cells).flat_map(cell).collect(),
            ..Geometry::default()
        };
        Mesh { range: 0..geometry.indices.len(), geometry: geometry.into() }
    }
}
