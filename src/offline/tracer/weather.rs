//! Rain and snow in the ray tracers. A ray against the direction of fall takes the place of the shelter map.

use super::{
    geometry::{Occluder, RayBuffers, SceneGeometry},
    interaction::SurfaceInteraction,
    lights::SceneLights,
    materials::Shading,
    ray_cone::RayCone,
};
use crate::model::{
    material::ParticleLighting,
    sky::Sky,
    weather::{
        cover::{Cover, ExposedPoint, Weathering},
        phase::Phase,
        shelter::{INDOOR_LIFT, ShelterLayer, fall_direction},
    },
};
use glam::{DVec3, Vec3A};
use rayon::prelude::*;

/// Returns whether anything keeps the fall from a point. Glass does, and the holes of a cut-out do not.
fn is_sheltered(
    geometry: &SceneGeometry,
    layer: ShelterLayer,
    point: Vec3A,
    fall: Vec3A,
    buffers: &mut RayBuffers,
) -> bool {
    let ray = &RayCone::thin(point, -fall, f32::INFINITY);
    let occluders = geometry.occluders(ray, buffers, |instance, material, hit| {
        let has_holes = material.alpha_cutoff.is_some() || material.is_cutout;
        let is_hole =
            has_holes && Occluder::by_opacity(instance, material, hit, ray).transmittance.min_element() > 0.95;
        let is_there = instance.flags.casts_shadows || instance.flags.seen_by_cameras && !material.is_unlit;
        (is_there && !is_hole && layer.has(instance.is_mover))
            .then_some(Occluder { transmittance: Vec3A::ZERO, absorption_behind: None })
    });
    occluders.is_none_or(|occluders| !occluders.is_empty())
}

/// Returns the water or snow on a surface that a ray has hit at `t`, if it has any. Glass and what is unlit have none.
pub fn cover_on<B>(
    geometry: &SceneGeometry,
    surface: &SurfaceInteraction<B>,
    is_mover: bool,
    ray: &RayCone,
    t: f32,
    buffers: &mut RayBuffers,
) -> Option<Cover> {
    let weathering: &Weathering = geometry.weathering.as_ref()?;
    let &SurfaceInteraction { position, normal, smooth_normal, geometric_normal, blending, .. } = surface;
    let start = surface.ray_origin(geometric_normal) + surface.terminator_offset;
    let is_indoors = || weathering.interiors.contains(position + INDOOR_LIFT * smooth_normal);
    let layer = if is_mover || is_indoors() { ShelterLayer::Whole } else { ShelterLayer::Static };
    if normal == Vec3A::ZERO
        || blending.transmittance.max_element() > 0.05
        || is_sheltered(geometry, layer, start, weathering.fall, buffers)
    {
        return None;
    }
    let footprint = ray.width_at(t) / smooth_normal.dot(ray.direction).abs().max(0.01).sqrt();
    Some(weathering.cover(&ExposedPoint { position, normal, smooth_normal, footprint }))
}

/// Multiplies the colour of each particle, drop and flake by the light at its centre, and hides those that fall under shelter.
pub fn light_particles(geometry: &mut SceneGeometry, sky: &Sky, eye: DVec3, lights: &SceneLights) {
    let fall = fall_direction(sky).as_vec3a();
    let scene = &*geometry;
    let factors = scene.instances.list.par_iter().map_init(RayBuffers::default, |buffers, instance| {
        let Shading::Particle(material) = &instance.material.shading else { return None };
        let centre = instance.placed.world_from_mesh.translation;
        let (phase, ambient) = match material.lighting {
            ParticleLighting::Unlit => return None,
            ParticleLighting::Smoke => (Phase::DIFFUSE, None),
            ParticleLighting::Falling(_) if is_sheltered(scene, ShelterLayer::Whole, centre, fall, buffers) => {
                return Some(glam::Vec4::ZERO);
            }
            ParticleLighting::Falling(phase) => (phase, Some(sky.lighting().ambient)),
        };
        let is_indoors = sky.interiors.contains(eye + centre.as_dvec3());
        let sky_share = if is_indoors { sky.lighting().adapted_share } else { 1.0 };
        Some(
            lights
                .airborne_light(centre, phase, ambient, sky_share, |ray| scene.transmittance(ray, buffers))
                .extend(1.0),
        )
    });
    let factors: Vec<_> = factors.collect();
    for (instance, factor) in geometry.instances.list.iter_mut().zip(factors) {
        instance.tint = factor.map_or(instance.tint, |factor| instance.tint * factor);
    }
}
