//! Surface interactions: the position, normals and material values where a ray hits a surface.

use super::{instances::Instance, ray_cone::RayCone};
use crate::{
    model::{
        brdf::Brdf,
        light::Incidence,
        material::{Blending, SurfaceMaterial},
        mesh::MeshPoint,
        pbr::PbrMaterial,
        water_shading::WaterPoint,
    },
    raycast::TriangleHit,
};
use glam::{Mat2, Vec2, Vec3A, Vec4};
use vizir_formats::material::model_shader::MapSlot;

/// How far a new ray starts from its surface, as a share of the numbers that were rounded on the way there.
pub const RELATIVE_RAY_OFFSET: f32 = 2e-6;
/// How far a ray starts from the surface of terrain or blocks, in metres.
pub const GROUND_RAY_OFFSET: f32 = 1e-3;
/// A vertex normal whose cosine to its triangle's is greater is taken to stand for a curved surface.
const MIN_CURVED_COSINE: f32 = 0.8;
/// The cosine below which light grazes a surface, and its shadow ray starts from the terminator offset.
const GRAZING_COSINE: f32 = 0.4;

/// A point of terrain or blocks.
#[derive(Clone, Copy)]
pub struct GroundHit {
    /// A unit vector.
    pub normal: Vec3A,
    /// The albedo and the opacity.
    pub color: Vec4,
}

/// All that shading needs of a point. Its normals are on the ray's side.
pub struct SurfaceInteraction<B = Brdf> {
    pub position: Vec3A,
    /// The normal to light by; zero if the surface is not lit.
    pub normal: Vec3A,
    /// The same without its normal map.
    pub smooth_normal: Vec3A,
    pub geometric_normal: Vec3A,
    /// How far along the geometric normal a new ray starts.
    pub ray_offset: f32,
    /// The step from the triangle to the curved surface that its normals stand for. Grazing shadow rays start there,
    /// which smooths the shadow terminator of a coarse mesh (Hanika 2021).
    pub terminator_offset: Vec3A,
    pub brdf: B,
    pub emitted_radiance: Vec3A,
    /// What its maps leave of the ambient or baked light.
    pub ambient_share: Vec3A,
    pub blending: Blending,
    pub receives_shadows: bool,
}

impl<B> SurfaceInteraction<B> {
    /// `lambertian` makes the BRDF of an albedo.
    pub fn on_ground(position: Vec3A, hit: GroundHit, lambertian: fn(Vec3A) -> B) -> Self {
        Self::without_triangle(position, hit.normal, lambertian(Vec3A::from_vec4(hit.color)), hit.color.w)
    }

    pub fn on_water(position: Vec3A, water: &WaterPoint, brdf: B, opacity: f32) -> Self {
        Self { normal: water.tilted.normalize(), ..Self::without_triangle(position, water.up, brdf, opacity) }
    }

    pub fn without_triangle(position: Vec3A, normal: Vec3A, brdf: B, opacity: f32) -> Self {
        Self {
            position,
            normal,
            smooth_normal: normal,
            geometric_normal: normal,
            ray_offset: GROUND_RAY_OFFSET + RELATIVE_RAY_OFFSET * position.length(),
            terminator_offset: Vec3A::ZERO,
            brdf,
            emitted_radiance: Vec3A::ZERO,
            ambient_share: Vec3A::ONE,
            blending: Blending::of_opacity(opacity),
            receives_shadows: true,
        }
    }

    /// Returns where a ray in a direction starts, to either side.
    pub fn ray_origin(&self, direction: Vec3A) -> Vec3A {
        let is_through = direction.dot(self.geometric_normal) < 0.0;
        self.position + self.geometric_normal * if is_through { -self.ray_offset } else { self.ray_offset }
    }

    /// Returns the ray towards a punctual light that falls on it.
    pub fn shadow_ray(&self, incidence: &Incidence) -> RayCone {
        let to_light = incidence.to_light;
        let grazing = (2.0 - 2.0 * self.geometric_normal.dot(to_light) / GRAZING_COSINE).clamp(0.0, 1.0);
        let offset = self.geometric_normal * self.ray_offset + self.terminator_offset * grazing;
        // The ray stops short, since a light may lie in the surface that holds it.
        RayCone::thin(self.position + offset, to_light, (incidence.distance - offset.dot(to_light)) * 0.999)
    }
}

/// The geometry where a ray hits a triangle.
pub struct TriangleInteraction<'a> {
    instance: &'a Instance,
    /// The hit point. Its footprint is the ellipse that the ray's cone cuts from the triangle.
    pub point: MeshPoint<'a>,
    is_front: bool,
    /// The triangle's unit normal, on its front.
    front_normal: Vec3A,
    /// How the second and third barycentric coordinates change with position.
    barycentric_gradients: [Vec3A; 2],
}

impl<'a> TriangleInteraction<'a> {
    pub fn new(instance: &'a Instance, hit: TriangleHit, ray: &RayCone) -> Self {
        let [a, b, c] = instance.placed.mesh().positions(hit.triangle as usize);
        let [ab, ac] = [b - a, c - a].map(|edge| instance.placed.world_from_mesh.matrix3 * edge);
        let (normal, doubled_area) = ab.cross(ac).normalize_and_length();
        let barycentric_gradients = [ac.cross(normal) / doubled_area, normal.cross(ab) / doubled_area];

        let cosine = normal.dot(ray.direction);
        let width = ray.width_at(hit.t);
        let across = normal.cross(ray.direction).normalize_or(ab.normalize_or_zero());
        let axes = [across * width, across.cross(normal) * width / cosine.abs().max(1e-3)];
        let footprint = axes.map(|axis| Vec2::from(barycentric_gradients.map(|gradient| gradient.dot(axis))));
        Self {
            instance,
            point: MeshPoint {
                footprint,
                ..instance.placed.mesh().point(hit.triangle as usize, hit.barycentrics.into())
            },
            is_front: hit.is_front,
            front_normal: if (cosine < 0.0) == hit.is_front { normal } else { -normal },
            barycentric_gradients,
        }
    }

    pub fn surface(&self, material: &SurfaceMaterial) -> SurfaceInteraction {
        let point = &self.point;
        let base_color = material.base_color(point);
        self.surface_of(material, material.brdf(point, base_color), material.blending(point, base_color))
    }

    /// Returns the surface as the physical look has it.
    pub fn physical_surface(&self, material: &SurfaceMaterial) -> SurfaceInteraction<PbrMaterial> {
        let point = &self.point;
        let base_color = material.base_color(point);
        let pbr = material.pbr_of_side(point, base_color, self.is_front);
        self.surface_of(material, pbr, material.pbr_blending(point, base_color))
    }

    /// Returns the unit normal of a clear coat, on the ray's side. It is smooth over the base's normal map, unless it has one of
    /// its own.
    pub fn clearcoat_normal(&self, material: &SurfaceMaterial) -> Option<Vec3A> {
        let mut normal = self.point.interpolate(self.vertex_normals()).try_normalize()?;
        if let Some((map, slopes)) = material.map(MapSlot::ClearcoatNormal).zip(material.clearcoat_slopes(&self.point))
        {
            let [along_u, along_v] = self.uv_gradients(map.vertex_uvs(&self.point), normal);
            normal = (normal + slopes.x * along_u + slopes.y * along_v).try_normalize()?;
        }
        Some(if self.is_front { normal } else { -normal })
    }

    /// Returns the vertices' normals in the world, of any length.
    #[inline]
    fn vertex_normals(&self) -> [Vec3A; 3] {
        let normal_matrix = self.instance.placed.mesh_from_world.matrix3.transpose();
        self.point.vertex_normals().map(|normal| normal_matrix * normal)
    }

    #[inline]
    fn surface_of<B>(&self, material: &SurfaceMaterial, brdf: B, blending: Blending) -> SurfaceInteraction<B> {
        let point = &self.point;
        let placed = &self.instance.placed;
        let positions = point.vertex_positions().map(|position| placed.world_from_mesh.transform_point3a(position));
        let position = point.interpolate(positions);
        let largest =
            positions.iter().fold(placed.world_from_mesh.translation.abs(), |max, vertex| max.max(vertex.abs()));

        let vertex_normals = self.vertex_normals();
        let smooth_normal = point.interpolate(vertex_normals).normalize_or_zero();
        let normal = if material.is_flat && smooth_normal != Vec3A::ZERO { self.front_normal } else { smooth_normal };
        let to_tangent_plane = |vertex: usize| {
            let normal = vertex_normals[vertex].normalize_or_zero();
            let is_curved = normal.dot(self.front_normal) > MIN_CURVED_COSINE && self.is_front && !material.is_flat;
            if is_curved { normal * (positions[vertex] - position).dot(normal).max(0.0) } else { Vec3A::ZERO }
        };

        let side = if self.is_front { 1.0 } else { -1.0 };
        SurfaceInteraction {
            position,
            normal: if material.is_unlit { Vec3A::ZERO } else { side * self.mapped_normal(material, normal) },
            smooth_normal: side * normal,
            geometric_normal: side * self.front_normal,
            ray_offset: RELATIVE_RAY_OFFSET * largest.element_sum(),
            terminator_offset: point.interpolate([0, 1, 2].map(to_tangent_plane)),
            brdf,
            emitted_radiance: material.emitted_radiance(point),
            ambient_share: material.ambient_share(point),
            blending,
            receives_shadows: self.instance.flags.receives_shadows,
        }
    }

    /// Returns a unit normal, tilted by the normal or bump map.
    fn mapped_normal(&self, material: &SurfaceMaterial, normal: Vec3A) -> Vec3A {
        let Some(map) = material.map(MapSlot::Normal).filter(|_| normal != Vec3A::ZERO) else { return normal };
        let Some(slopes) = material.normal_slopes(&self.point) else { return normal };
        let stored = material.uses_tangents.then(|| self.stored_tangents(map.mapping.transform.matrix2, normal));
        let [along_u, along_v] =
            stored.flatten().unwrap_or_else(|| self.uv_gradients(map.vertex_uvs(&self.point), normal));
        (normal + slopes.x * along_u + slopes.y * along_v).normalize_or_zero()
    }

    /// Returns the unit directions across a normal in which the UVs grow. They serve a mesh that has no tangents.
    fn uv_gradients(&self, [a, b, c]: [Vec2; 3], normal: Vec3A) -> [Vec3A; 2] {
        let [second, third] = self.barycentric_gradients;
        [0, 1].map(|axis| {
            let gradient = second * (b - a)[axis] + third * (c - a)[axis];
            gradient.reject_from_normalized(normal).normalize_or_zero()
        })
    }

    /// Returns the mesh's tangent and bitangent, turned with the map and squared with a normal, unless it has none.
    fn stored_tangents(&self, image_from_mesh: Mat2, normal: Vec3A) -> Option<[Vec3A; 2]> {
        let world_from_mesh = self.instance.placed.world_from_mesh.matrix3;
        let frames = self.point.vertex_tangent_frames();
        let [along_u, along_v] = [0, 1].map(|axis| {
            let row = image_from_mesh.row(axis);
            let turned = frames.map(|[tangent, bitangent]| world_from_mesh * (tangent * row.x + bitangent * row.y));
            self.point.interpolate(turned.map(Vec3A::normalize_or_zero))
        });
        let tangent = along_u.reject_from_normalized(normal).try_normalize()?;
        let across = normal.cross(tangent);
        Some([tangent, across * across.dot(along_v).signum()])
    }
}
