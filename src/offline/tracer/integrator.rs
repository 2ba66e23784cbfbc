//! The integrator, after Whitted (1980): the radiance along a ray is its layers, shaded and composited from the front,
//! with a further ray for what each mirrors and refracts.

use super::{
    baked_light::LightMapSample,
    environment::Environment,
    geometry::{Layer, LayerSurface, RayBuffers, SceneGeometry, whitted_coverage},
    instances::Instance,
    interaction::{GroundHit, SurfaceInteraction, TriangleInteraction},
    lights::SceneLights,
    materials::Shading,
    ray_cone::RayCone,
    reflectors::{Reflector, ReflectorPoint},
    weather,
};
use crate::{
    model::{
        brdf::{Brdf, fresnel},
        material::{Blending, SurfaceMaterial},
        water_shading::MirroredRay,
    },
    raycast::TriangleHit,
};
use glam::Vec3A;

/// The most reflections and refractions in a row.
pub const MAX_BOUNCES: u32 = 16;
/// A ray that would add less than this share to its sample is not traced.
pub const MIN_THROUGHPUT: f32 = 1.0 / 512.0;
/// Layers that less of a ray reaches are not shaded.
const MIN_TRANSMITTANCE: f32 = 1e-5;

/// A ray, and the path by which it has come from the eye.
#[derive(Clone, Copy)]
pub struct PathState {
    pub ray: RayCone,
    /// The path's length from the eye to the ray's origin, in metres.
    pub length: f32,
    /// The share of its sample that it makes up.
    throughput: f32,
    bounces: u32,
}

impl PathState {
    /// Returns a camera ray that starts so far from the eye.
    pub fn new(ray: RayCone, length: f32) -> Self {
        Self { ray, length, throughput: 1.0, bounces: 0 }
    }
}

/// What one layer adds to a ray, and the share of each colour behind it that it hides.
struct Contribution {
    /// Premultiplied by the coverage.
    radiance: Vec3A,
    opacity: Vec3A,
}

/// A path at one of its ray's layers.
struct PathVertex<'a> {
    path: &'a PathState,
    t: f32,
    /// The transmittance of the fog between the ray's origin and the vertex.
    fog_transmittance: f32,
}

pub struct Integrator<'a> {
    pub geometry: &'a SceneGeometry<'a>,
    pub lights: SceneLights,
    pub environment: Environment,
}

impl Integrator<'_> {
    pub fn radiance(&self, path: &PathState, buffers: &mut RayBuffers) -> Vec3A {
        let first = buffers.layers.len();
        self.geometry.push_layers(&path.ray, buffers, |instance, hit| whitted_coverage(instance, hit, &path.ray));
        let mut radiance = Vec3A::ZERO;
        let mut transmittance = Vec3A::ONE;
        for index in first..buffers.layers.len() {
            let path = PathState { throughput: path.throughput * transmittance.max_element(), ..*path };
            let layer = self.shade_layer(&path, buffers.layers[index], buffers);
            radiance += layer.radiance * transmittance;
            transmittance *= 1.0 - layer.opacity;
            if transmittance.max_element() < MIN_TRANSMITTANCE {
                buffers.layers.truncate(first);
                return radiance;
            }
        }
        buffers.layers.truncate(first);
        radiance + transmittance * self.environment.miss(path.ray.direction)
    }

    fn shade_layer(&self, path: &PathState, layer: Layer, buffers: &mut RayBuffers) -> Contribution {
        let fog = &self.environment.fog;
        // The fog before a mirror is counted by the ray that hits the mirror.
        let counted = if path.bounces == 0 { 1.0 } else { fog.transmittance(path.length).max(1e-9) };
        let fog_transmittance = fog.transmittance(path.length + layer.t) / counted;
        let vertex = PathVertex { path, t: layer.t, fog_transmittance };
        let Contribution { radiance, opacity } = match layer.surface {
            LayerSurface::Triangle(hit) => {
                self.shade_triangle(&vertex, &self.geometry.instances.list[layer.owner], hit, buffers)
            }
            LayerSurface::Ground(hit) => self.shade_ground(&vertex, hit, buffers),
            LayerSurface::Reflector(index) => self.shade_reflector(&vertex, &self.geometry.reflectors[index], buffers),
        };
        Contribution {
            radiance: self.environment.veil(&path.ray, layer.t, fog_transmittance).over(radiance, opacity),
            opacity,
        }
    }

    fn shade_ground(&self, vertex: &PathVertex, hit: GroundHit, buffers: &mut RayBuffers) -> Contribution {
        let mut surface = SurfaceInteraction::on_ground(vertex.path.ray.at(vertex.t), hit, Brdf::lambertian);
        self.put_cover(vertex, &mut surface, false, buffers);
        Contribution {
            radiance: self.local_radiance(vertex, &surface, None, buffers),
            opacity: surface.blending.coverage,
        }
    }

    fn shade_reflector(&self, vertex: &PathVertex, reflector: &Reflector, buffers: &mut RayBuffers) -> Contribution {
        let &PathVertex { path: PathState { ray, .. }, t, .. } = vertex;
        let opacity = Vec3A::splat(reflector.opacity);
        let radiance = match reflector.point(ray, t) {
            ReflectorPoint::MirrorBack(hit) => return self.shade_ground(vertex, hit, buffers),
            ReflectorPoint::Mirror(mirror) => {
                self.spawned_radiance(vertex, mirror.reflect(ray, t), opacity * mirror.reflectance, buffers)
            }
            ReflectorPoint::Water(water) => {
                let rays = water.mirrored_rays();
                let brdf = water.brdf(rays.iter().map(|ray| ray.weight).sum());
                let surface = SurfaceInteraction::on_water(ray.at(t), &water, brdf, reflector.opacity);
                let mut radiance = self.local_radiance(vertex, &surface, None, buffers);
                let origin = surface.ray_origin(water.up);
                for MirroredRay { direction, weight } in rays {
                    let next = RayCone { origin, direction, t_max: f32::INFINITY, width: ray.width_at(t), ..*ray };
                    radiance += self.spawned_radiance(vertex, next, opacity * weight, buffers);
                }
                radiance
            }
        };
        Contribution { radiance, opacity }
    }

    /// Returns the radiance along a ray that leaves a vertex, times its weight there.
    fn spawned_radiance(&self, vertex: &PathVertex, ray: RayCone, weight: Vec3A, buffers: &mut RayBuffers) -> Vec3A {
        let &PathVertex { path, t, fog_transmittance } = vertex;
        let throughput = path.throughput * fog_transmittance * weight.max_element();
        if throughput < MIN_THROUGHPUT || path.bounces >= MAX_BOUNCES {
            return Vec3A::ZERO;
        }
        weight
            * self.radiance(&PathState { ray, length: path.length + t, throughput, bounces: path.bounces + 1 }, buffers)
    }

    fn shade_triangle(
        &self,
        vertex: &PathVertex,
        instance: &Instance,
        hit: TriangleHit,
        buffers: &mut RayBuffers,
    ) -> Contribution {
        instance.material.mark_seen();
        let interaction = TriangleInteraction::new(instance, hit, &vertex.path.ray);
        let material = match &instance.material.shading {
            Shading::Surface(material) => material,
            Shading::Particle(material) => {
                let color = material.shade(&interaction.point, instance.tint);
                return Contribution { radiance: Vec3A::from_vec4(color), opacity: Vec3A::splat(color.w) };
            }
            Shading::Sky(_) => unreachable!("a sky is no instance"),
        };
        let mut surface = interaction.surface(material);
        if !hit.is_front && !material.is_double_sided {
            // The far side of a solid piece of glass bends rays, and has no colour of its own.
            surface.blending = Blending::of_opacity(0.0);
        }
        self.put_cover(vertex, &mut surface, instance.is_mover, buffers);
        let light_map = instance.light_map.as_ref().map(|light_map| LightMapSample::new(light_map, hit));
        let radiance = self.local_radiance(vertex, &surface, light_map, buffers)
            + self.specular_radiance(vertex, &surface, material, hit.is_front, buffers);
        // What is behind refracting glass comes by the refracted ray.
        let opacity = if material.ior.is_some() { Vec3A::ONE } else { 1.0 - surface.blending.transmittance };
        let fade = instance.tint.w;
        Contribution { radiance: fade * radiance, opacity: fade * opacity }
    }

    /// Puts water or snow on a surface, if any lies there. The water mirrors the sky alone, as on the GPU.
    fn put_cover(
        &self,
        vertex: &PathVertex,
        surface: &mut SurfaceInteraction,
        is_mover: bool,
        buffers: &mut RayBuffers,
    ) {
        let ray = &vertex.path.ray;
        let Some(cover) = weather::cover_on(self.geometry, surface, is_mover, ray, vertex.t, buffers) else { return };
        surface.normal = cover.normal;
        cover.apply_to_blinn_phong(&mut surface.brdf);
        if let Some(sky) = &self.environment.map {
            let mirrored = cover.mirrored_share(-ray.direction);
            let direction = ray.direction.reflect(cover.normal);
            surface.brdf.albedo *= 1.0 - mirrored;
            surface.emitted_radiance += mirrored * sky.radiance(direction);
        }
    }

    /// Returns the emitted radiance and that reflected from the lights, times its coverage.
    fn local_radiance(
        &self,
        vertex: &PathVertex,
        surface: &SurfaceInteraction,
        light_map: Option<LightMapSample>,
        buffers: &mut RayBuffers,
    ) -> Vec3A {
        let coverage = surface.blending.coverage;
        if coverage == Vec3A::ZERO {
            return Vec3A::ZERO;
        }
        let to_eye = -vertex.path.ray.direction;
        let radiance = self.lights.shade(surface, light_map, to_eye, |ray| self.geometry.transmittance(ray, buffers));
        // A picture cannot hold more than white, but a dim mirror can show what is brighter.
        let max = if vertex.path.bounces == 0 { vertex.fog_transmittance.max(1e-9).recip() } else { f32::INFINITY };
        coverage * radiance.min(Vec3A::splat(max))
    }

    /// Returns the radiance of specular reflection and refraction.
    fn specular_radiance(
        &self,
        vertex: &PathVertex,
        surface: &SurfaceInteraction,
        material: &SurfaceMaterial,
        is_front: bool,
        buffers: &mut RayBuffers,
    ) -> Vec3A {
        let &PathVertex { path, t, .. } = vertex;
        let &SurfaceInteraction { geometric_normal, blending: Blending { coverage, transmittance }, .. } = surface;
        // `side` is 1 for a ray that stays on this side of the surface, and -1 for one that goes through.
        let mut spawn = |weight: Vec3A, direction: Vec3A, side: f32| {
            // A smooth normal can send a ray to the wrong side of its triangle.
            let is_wrong_side = direction.dot(geometric_normal) * side < 0.0;
            let ray = RayCone {
                origin: surface.position + side * surface.ray_offset * geometric_normal,
                direction: if is_wrong_side { direction.reflect(geometric_normal) } else { direction },
                t_max: f32::INFINITY,
                width: path.ray.width_at(t),
                spread: path.ray.spread,
            };
            self.spawned_radiance(vertex, ray, weight, buffers)
        };

        let incident = path.ray.direction;
        let normal = if surface.normal.dot(incident) < 0.0 { surface.normal } else { geometric_normal };
        let mut reflectance = coverage * material.reflectance;
        let mut refracted = Vec3A::ZERO;
        if let Some(ior) = material.ior {
            let eta = if is_front { ior.recip() } else { ior };
            let transmitted = incident.refract(normal, eta);
            let fresnel = fresnel(-incident.dot(normal), -transmitted.dot(normal), eta);
            refracted = spawn(transmittance * (1.0 - fresnel), transmitted, -1.0);
            reflectance += transmittance.max_element() * fresnel;
        }
        refracted + spawn(reflectance, incident.reflect(normal), 1.0)
    }
}
