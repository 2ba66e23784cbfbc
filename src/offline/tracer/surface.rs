//! The surface that a material gives a point of a triangle. `shaders/include/model_surface.wgsl` has the same formulas.

use super::{
    image::{Image, Patch},
    look::{ALBEDO, EMISSIVE, Look, NORMAL, OPACITY, SPECULAR},
    stage::Instance,
};
use crate::raycast::TriangleHit;
use glam::{I16Vec3, Vec2, Vec3A, Vec4, Vec4Swizzles};
use vizir_formats::texture::linear_from_srgb;

/// How far a new ray starts from its surface, as a share of the numbers that were rounded on the way there.
pub const CLEARANCE: f32 = 2e-6;

pub struct Surface {
    pub position: Vec3A,
    /// On the ray's side: the one to light by, or zero if it is not lit, and the triangle's own.
    pub normal: Vec3A,
    pub facet: Vec3A,
    pub clearance: f32,
    /// From the triangle to the curved surface that its normals stand for.
    pub bulge: Vec3A,
    pub albedo: Vec3A,
    pub opacity: f32,
    pub specular: Vec3A,
    pub shininess: f32,
    pub emission: Vec3A,
}

/// Where a ray has met a triangle.
pub struct Spot<'a> {
    instance: &'a Instance,
    look: &'a Look,
    images: &'a [Image],
    hit: TriangleHit,
    vertices: [usize; 3],
    points: [Vec3A; 3],
    /// The triangle's unit normal, on its front.
    facet: Vec3A,
    /// How the second and third corners' weights change with position.
    slopes: [Vec3A; 2],
    /// The axes of the ellipse that the ray's cone cuts from the triangle.
    axes: [Vec3A; 2],
}

impl<'a> Spot<'a> {
    /// `width` is that of the ray's cone here, in metres.
    pub fn new(
        instance: &'a Instance,
        hit: TriangleHit,
        (direction, width): (Vec3A, f32),
        images: &'a [Image],
    ) -> Self {
        let (geometry, world) = (&instance.placed.mesh().geometry, &instance.placed.world_from_mesh);
        let vertices = instance.placed.mesh().triangles()[hit.triangle as usize].map(|vertex| vertex as usize);
        let own = vertices.map(|vertex| Vec3A::from(geometry.positions[vertex]));
        let [ab, ac] = [own[1], own[2]].map(|corner| world.matrix3 * (corner - own[0]));
        let (normal, area) = ab.cross(ac).normalize_and_length();
        let across = normal.cross(direction).normalize_or(ab.normalize_or_zero());
        Self {
            instance,
            look: &instance.look,
            images,
            hit,
            vertices,
            points: own.map(|corner| world.transform_point3a(corner)),
            facet: if (normal.dot(direction) < 0.0) == hit.is_front { normal } else { -normal },
            slopes: [ac.cross(normal) / area, normal.cross(ab) / area],
            axes: [across * width, across.cross(normal) * width / normal.dot(direction).abs().max(1e-3)],
        }
    }

    fn mix<T: std::ops::Mul<f32, Output = T> + std::ops::Add<Output = T>>(&self, [a, b, c]: [T; 3]) -> T {
        a * self.hit.barycentrics[0] + b * self.hit.barycentrics[1] + c * self.hit.barycentrics[2]
    }

    /// Its place on a map, and how u and v change with position.
    fn patch(&self, slot: usize) -> (Patch, [Vec3A; 2]) {
        let (stream, transform) =
            (&self.instance.placed.mesh().geometry.uvs[self.look.uv_sets[slot]], self.look.uv_transform);
        let [a, b, c] = self.vertices.map(|vertex| {
            let uv = Vec2::from(stream.get(vertex).copied().unwrap_or_default()) * transform.xy() + transform.zw();
            uv.with_y(1.0 - uv.y)
        });
        let [u, v] = [0, 1].map(|part| self.slopes[0] * (b - a)[part] + self.slopes[1] * (c - a)[part]);
        (Patch { uv: self.mix([a, b, c]), axes: self.axes.map(|axis| Vec2::new(u.dot(axis), v.dot(axis))) }, [u, v])
    }

    /// White if the material has no such map.
    fn texel(&self, slot: usize) -> Vec4 {
        self.look.maps[slot].map_or(Vec4::ONE, |map| self.images[map.image].sample(&map, self.patch(slot).0))
    }

    /// Straight colour and opacity.
    pub fn albedo(&self) -> Vec4 {
        let (look, texel) = (self.look, self.texel(ALBEDO));
        let opacity = look.opacity_floor + (look.diffuse.w - look.opacity_floor) * texel.w * self.texel(OPACITY).w;
        let mut color = (look.diffuse * texel / texel.w.max(1e-4)).with_w(opacity);
        let colors = &self.instance.placed.mesh().geometry.colors;
        if look.has_vertex_colors && !colors.is_empty() {
            color *= self.mix(self.vertices.map(|vertex| {
                let [red, green, blue, alpha] = colors[vertex].map(|byte| f64::from(byte) / 255.0);
                glam::DVec3::from([red, green, blue].map(linear_from_srgb)).extend(alpha).as_vec4()
            }));
        }
        color.max(Vec4::ZERO).with_w(color.w.clamp(0.0, 1.0))
    }

    /// A particle's colour times its opacity, and its opacity, as in `shaders/particle.shader`.
    pub fn particle(&self) -> Vec4 {
        let rim = || (1.0 - 4.0 * (self.patch(ALBEDO).0.uv - 0.5).length_squared()).max(0.0);
        let shape = if self.look.maps[ALBEDO].is_some() { self.texel(ALBEDO) } else { Vec4::splat(rim().powi(2)) };
        shape * self.instance.tint.max(Vec4::ZERO).with_w(1.0) * self.instance.tint.w.clamp(0.0, 1.0)
    }

    /// A unit normal, tilted by the normal or bump map.
    fn tilted(&self, normal: Vec3A) -> Vec3A {
        let Some(map) = self.look.maps[NORMAL].filter(|_| normal != Vec3A::ZERO) else { return normal };
        let (image, (patch, gradients)) = (&self.images[map.image], self.patch(NORMAL));
        let shifted = |texels: Vec2| image.sample(&map, Patch { uv: patch.uv + texels / image.size(), ..patch });
        let slopes = if self.look.has_bumps {
            2.0 * (shifted(Vec2::ZERO).y - Vec2::new(shifted(Vec2::X).y, shifted(Vec2::NEG_Y).y))
        } else {
            let stored = 2.0 * shifted(Vec2::ZERO) - 1.0;
            stored.xy() / stored.z.max(0.05)
        };
        let [u, v] = gradients.map(|gradient| gradient.reject_from_normalized(normal).normalize_or_zero());
        (normal + self.look.bump_scale * (slopes.x * u - slopes.y * v)).normalize_or_zero()
    }

    pub fn surface(&self) -> Surface {
        let (look, color, position) = (self.look, self.albedo(), self.mix(self.points));
        let (stream, side) =
            (&self.instance.placed.mesh().geometry.normals, if self.hit.is_front { 1.0 } else { -1.0 });
        let to_world = self.instance.placed.mesh_from_world.matrix3.transpose();
        let normals =
            self.vertices.map(|at| to_world * I16Vec3::from(stream.get(at).copied().unwrap_or_default()).as_vec3a());
        let smooth = self.mix(normals).normalize_or_zero();
        let normal = if look.is_flat && smooth != Vec3A::ZERO { self.facet } else { smooth };
        // Hanika's remedy for the steps at the edge of a coarse ball's own shadow.
        let bulges = [0, 1, 2].map(|corner| {
            let normal = normals[corner].normalize_or_zero();
            let is_round = normal.dot(self.facet) > 0.8 && self.hit.is_front && !look.is_flat;
            if is_round { normal * (self.points[corner] - position).dot(normal).max(0.0) } else { Vec3A::ZERO }
        });
        let farthest = self
            .points
            .iter()
            .fold(self.instance.placed.world_from_mesh.translation.abs(), |far, it| far.max(it.abs()));
        Surface {
            position,
            normal: if look.is_unlit { Vec3A::ZERO } else { side * self.tilted(normal) },
            facet: side * self.facet,
            clearance: CLEARANCE * farthest.element_sum(),
            bulge: self.mix(bulges),
            albedo: Vec3A::from_vec4(color) * (1.0 - look.mirrored),
            opacity: if look.is_translucent { color.w } else { 1.0 },
            specular: look.specular * Vec3A::from_vec4(self.texel(SPECULAR)),
            shininess: look.shininess,
            emission: look.emission * Vec3A::from_vec4(self.texel(EMISSIVE)),
        }
    }
}
