//! Follows a path from the eye.
//!
//! A ray takes the emission of all the layers along it, and what it sees beyond them, with no sampling. So particles, blended
//! surfaces and clear panes add no noise. The path then scatters at one of those layers.

use super::{
    direct_light::{Leg, PathScene, Vertex},
    light_tree::Receiver,
    sampling::{Choice, Reservoir, Sampler, finite, power_heuristic},
    surface::{PathSurface, RayKind, RayMode, volume_transmittance},
};
use crate::offline::tracer::{
    environment::Veil,
    geometry::{Layer, LayerSurface, RayBuffers},
    integrator::MAX_BOUNCES,
    interaction::TriangleInteraction,
    materials::Shading,
    ray_cone::RayCone,
    reflectors::ReflectorPoint,
    weather,
};
use glam::{Vec3A, Vec4Swizzles};

/// Russian roulette starts after so many bounces. It goes by the root of the throughput, which leaves fewer fireflies.
const CERTAIN_BOUNCES: u32 = 1;
/// After so many, even a path that has lost nothing may end. Else one in a closed white room never would.
const LONG_PATH_BOUNCES: u32 = 32;
const LONG_PATH_SURVIVAL: f32 = 0.97;

/// What the eye sees along one ray.
#[derive(Default)]
pub struct PathSample {
    /// The radiance that no surface has scattered: emission, fog and the background. It has no noise.
    pub unscattered: Vec3A,
    pub scattered: Vec3A,
    pub features: Features,
}

/// What guides the denoiser: the surfaces that a ray meets first.
#[derive(Clone, Copy, Default)]
pub struct Features {
    /// The albedos of all of them, each times what is seen of it.
    pub albedo: Vec3A,
    /// These two are those of the one that counts most, or zero.
    pub normal: Vec3A,
    pub position: Vec3A,
}

struct Path {
    leg: Leg,
    /// The share of the radiance along its ray that reaches the eye.
    throughput: Vec3A,
    /// Its length from the eye to the ray's origin, in metres.
    length: f32,
    /// `None` for the camera's ray.
    origin: Option<Origin>,
    /// The mirrors that have bent its ray since then. No light is sampled through one, so it leaves no `origin`.
    mirrors: u32,
}

/// The vertex that a ray has left, as MIS needs it.
struct Origin {
    receiver: Receiver,
    /// The density of the ray's direction.
    pdf: f32,
}

/// The outcome of one ray, relative to its origin.
struct Segment {
    radiance: Vec3A,
    features: Features,
    next: Option<Choice<Candidate>>,
}

/// A layer at which a path may scatter.
struct Candidate {
    vertex: Vertex,
    /// The share of what it scatters that reaches the ray's origin.
    weight: Vec3A,
}

/// `length` is the distance from the eye to the ray's origin.
pub fn trace(
    scene: &PathScene,
    ray: RayCone,
    length: f32,
    sampler: &mut Sampler,
    buffers: &mut RayBuffers,
) -> PathSample {
    let leg = Leg { ray, mode: RayMode::exact(RayKind::Camera), absorption: Vec3A::ZERO };
    let mut path = Path { leg, throughput: Vec3A::ONE, length, origin: None, mirrors: 0 };
    let mut sample = PathSample::default();
    for bounce in 0.. {
        let for_emitter_and_layer = sampler.next_set();
        let Segment { radiance, features, next } = follow(scene, &path, for_emitter_and_layer.w, buffers);
        if bounce == 0 {
            sample = PathSample { unscattered: radiance, scattered: Vec3A::ZERO, features };
        } else {
            sample.scattered += finite(path.throughput * radiance);
        }
        let Some(Choice { item: Candidate { vertex, weight }, probability }) = &next else { break };
        let mut throughput = path.throughput * weight / *probability;
        let for_lights = [sampler.next_set(), for_emitter_and_layer, sampler.next_set()];
        sample.scattered += scene.direct_light(vertex, throughput, for_lights, buffers);

        let random = sampler.next_set();
        let Some(scattered) = vertex.surface.bsdf.sample(random.xyz()) else { break };
        throughput = finite(throughput * scattered.weight);
        let survival = match bounce {
            0..CERTAIN_BOUNCES if throughput != Vec3A::ZERO => 1.0,
            0..LONG_PATH_BOUNCES => throughput.max_element().max(0.0).sqrt().min(1.0),
            _ => throughput.max_element().min(LONG_PATH_SURVIVAL),
        };
        if random.w >= survival {
            break;
        }
        let mut leg = scene.leave(vertex, scattered.direction, scattered.roughness);
        // Rays that gather light stay thin, and so read a texture with one tap.
        if leg.mode.kind != RayKind::Light {
            leg.ray = RayCone { width: path.leg.ray.width_at(vertex.t), spread: path.leg.ray.spread, ..leg.ray };
        }
        let origin = Some(Origin { receiver: vertex.receiver(), pdf: scattered.pdf });
        path = Path { leg, throughput: throughput / survival, length: path.length + vertex.t, origin, mirrors: 0 };
    }
    sample
}

/// Composites the layers along a path's ray from the front, and chooses the one to scatter at.
fn follow(scene: &PathScene, path: &Path, random: f32, buffers: &mut RayBuffers) -> Segment {
    let Leg { ref ray, mode, mut absorption } = path.leg;
    buffers.layers.clear();
    scene.geometry.push_layers(ray, buffers, |instance, hit| mode.coverage(instance, hit, ray));

    let mut radiance = Vec3A::ZERO;
    let mut features = Features::default();
    let mut heaviest = 0.0;
    let mut candidates = Reservoir::new(random);
    let mut transmittance = Vec3A::ONE;
    let mut reached = 0.0;
    for index in 0..buffers.layers.len() {
        let Layer { t, owner, surface } = buffers.layers[index];
        transmittance *= volume_transmittance(absorption, t - reached);
        reached = t;
        let veil = veil(scene, path, t);
        let fogged = |own: Vec3A, opacity: Vec3A| finite(veil.over(own, opacity));
        let is_mover = matches!(surface, LayerSurface::Triangle(_)) && scene.geometry.instances.list[owner].is_mover;
        let cover_on = |surface: &_| weather::cover_on(scene.geometry, surface, is_mover, ray, t, buffers);
        let surface = match surface {
            LayerSurface::Ground(hit) => PathSurface::on_ground(mode, hit, ray, t, cover_on),
            LayerSurface::Reflector(index) => {
                let reflector = &scene.geometry.reflectors[index];
                match reflector.point(ray, t) {
                    // A mirror only bends a line of sight, so the denoiser is guided by what it shows.
                    ReflectorPoint::Mirror(mirror) if mode.kind != RayKind::Light => {
                        let reflectance = reflector.opacity * mirror.reflectance;
                        let leg = Leg { ray: mirror.reflect(ray, t), mode, absorption };
                        let beyond = follow_mirrored(scene, path, leg, t, random);
                        radiance +=
                            transmittance * fogged(reflectance * beyond.radiance, Vec3A::splat(reflector.opacity));
                        let share = transmittance * reflectance * veil.transmittance;
                        let albedo = share * beyond.features.albedo;
                        features.albedo += albedo;
                        let importance = albedo.max_element().sqrt();
                        if importance > heaviest {
                            heaviest = importance;
                            features = Features { albedo: features.albedo, ..beyond.features };
                        }
                        if let Some(Choice { item: Candidate { vertex, weight }, probability }) = beyond.next {
                            let vertex = Vertex { t: t + vertex.t, ..vertex };
                            candidates.offer(importance, || Candidate { vertex, weight: share * weight / probability });
                        }
                        transmittance *= 1.0 - reflector.opacity;
                        continue;
                    }
                    point => PathSurface::on_reflector(mode, point, reflector.opacity, ray, t),
                }
            }
            LayerSurface::Triangle(hit) => {
                let instance = &scene.geometry.instances.list[owner];
                // Were light to count, every monitor of a room would have to wait for all the others.
                if mode.kind != RayKind::Light {
                    instance.material.mark_seen();
                }
                let material = match &instance.material.shading {
                    Shading::Surface(material) => material,
                    Shading::Particle(material) => {
                        let color = material.shade(&TriangleInteraction::new(instance, hit, ray).point, instance.tint);
                        radiance += transmittance * fogged(Vec3A::from_vec4(color), Vec3A::splat(color.w));
                        transmittance = finite(transmittance * (1.0 - color.w));
                        continue;
                    }
                    Shading::Sky(_) => unreachable!("a sky is no instance"),
                };
                let mut surface = PathSurface::on_covered_triangle(mode, instance, material, hit, ray, cover_on);
                if let Some(origin) = path.origin.as_ref().filter(|_| surface.emitted != Vec3A::ZERO) {
                    let light_pdf =
                        scene.emitters.pdf(&origin.receiver, owner, hit.triangle, surface.interaction.position);
                    surface.emitted *= power_heuristic(origin.pdf, light_pdf);
                }
                surface
            }
        };
        let occluder = surface.occluder;
        radiance += transmittance * fogged(surface.emitted, 1.0 - occluder.transmittance);

        let weight = transmittance * surface.coverage * veil.transmittance;
        let albedo = finite(weight * surface.bsdf.albedo());
        features.albedo += albedo;
        // As among a BSDF's lobes, the root gives the faint mirror image in a pane enough samples.
        let importance = albedo.max_element().sqrt();
        if importance > heaviest {
            heaviest = importance;
            features.normal = finite(surface.interaction.normal);
            features.position = surface.interaction.position;
        }
        candidates.offer(importance, || Candidate { vertex: Vertex { surface, t, mode, absorption }, weight });

        transmittance = finite(transmittance * occluder.transmittance);
        absorption = occluder.absorption_behind.unwrap_or(absorption);
        if transmittance == Vec3A::ZERO {
            break;
        }
    }
    if transmittance != Vec3A::ZERO {
        radiance += finite(transmittance * distant_radiance(scene, path));
    }
    Segment { radiance, features, next: candidates.finish() }
}

/// Follows the leg into which a mirror at `t` has turned a path's ray.
fn follow_mirrored(scene: &PathScene, path: &Path, leg: Leg, t: f32, random: f32) -> Segment {
    if path.mirrors >= MAX_BOUNCES {
        return Segment { radiance: Vec3A::ZERO, features: Features::default(), next: None };
    }
    let bent = Path { leg, length: path.length + t, origin: None, mirrors: path.mirrors + 1, ..*path };
    // The high bits of the number choose among the layers before the mirror, and the caller's buffers hold those.
    follow(scene, &bent, (random * 256.0).fract(), &mut RayBuffers::default())
}

/// Returns the veil from a ray's origin to a point of it. As on the GPU, fog veils what is seen, and dims no light.
fn veil(scene: &PathScene, path: &Path, t: f32) -> Veil {
    let fog = &scene.environment.fog;
    let fog_transmittance = match path.leg.mode.kind {
        RayKind::Light => return Veil::NONE,
        _ if path.origin.is_none() && path.mirrors == 0 => fog.transmittance(path.length + t),
        _ => fog.transmittance(path.length + t) / fog.transmittance(path.length).max(1e-9),
    };
    scene.environment.veil(&path.leg.ray, t, fog_transmittance)
}

/// Returns the radiance from beyond the scene, with its MIS weight.
fn distant_radiance(scene: &PathScene, path: &Path) -> Vec3A {
    let direction = path.leg.ray.direction;
    let map = scene.environment.map.as_ref();
    let weight =
        map.zip(path.origin.as_ref()).map_or(1.0, |(map, origin)| power_heuristic(origin.pdf, map.pdf(direction)));
    let of_map = || match &scene.environment.sky {
        Some(sky) if path.leg.mode.kind == RayKind::Mirror => sky.dome(path.leg.ray.origin, direction, None),
        _ => map.map_or(Vec3A::ZERO, |map| map.radiance(direction)),
    };
    weight * scene.distant_radiance(&path.leg, of_map)
}
