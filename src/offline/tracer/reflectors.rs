//! The mirrors and water of one view. They have no triangles: rays meet their formulas.

use super::{
    interaction::{GroundHit, SurfaceInteraction},
    ray_cone::RayCone,
};
use crate::{
    model::{mirror::BACK_ALBEDO, water_shading::WaterPoint, waves::Waves},
    scene::{
        ray::Ray,
        reflectors::{PlacedMirror, PlacedWater, WaveSearch},
        world::World,
    },
};
use glam::{DAffine3, DVec2, DVec3, Vec3A, Vec3Swizzles};

/// A ray looks for the height of only those waves that are so many times as long as it is wide, and as so many metres.
const MIN_WAVE_WIDTHS: f64 = 8.0;
const MIN_WAVE_LENGTH: f64 = 0.3;
const MAX_WAVE_STEPS: u32 = 24;

enum Shape<'a> {
    Mirror(PlacedMirror<'a>),
    Water(PlacedWater<'a>, Box<Waves>),
}

pub struct Reflector<'a> {
    shape: Shape<'a>,
    /// Takes eye-relative positions to its own space.
    own_from_world: DAffine3,
    pub opacity: f32,
}

/// What a ray has met.
pub enum ReflectorPoint {
    Mirror(MirrorPoint),
    MirrorBack(GroundHit),
    Water(WaterPoint),
}

#[derive(Clone, Copy)]
pub struct MirrorPoint {
    pub normal: Vec3A,
    pub reflectance: Vec3A,
    /// By how much a ray's cone opens there, for each metre of its width.
    pub divergence: f32,
}

/// A ray that leaves a mirror or water.
pub struct Reflection {
    pub ray: RayCone,
    pub reflectance: Vec3A,
}

impl<'a> Reflector<'a> {
    /// Returns all that are shown.
    pub fn all(world: &'a World, eye: DVec3) -> Vec<Self> {
        let new = |id, world_from_own: DAffine3, shape| Self {
            shape,
            own_from_world: DAffine3 { translation: world_from_own.translation - eye, ..world_from_own }.inverse(),
            opacity: world.graph[id].opacity(),
        };
        let mirrors = world.mirrors().map(|mirror| new(mirror.id, mirror.world_from_mirror, Shape::Mirror(mirror)));
        let waters = world
            .waters()
            .map(|water| new(water.id, water.world_from_water, Shape::Water(water, world.waves(&water).into())));
        mirrors.chain(waters).collect()
    }

    pub fn casts_shadows(&self) -> bool {
        matches!(self.shape, Shape::Mirror(_))
    }

    fn own_ray(&self, ray: &RayCone, t_max: f32) -> Ray {
        Ray {
            origin: self.own_from_world.transform_point3(ray.origin.as_dvec3()),
            direction: self.own_from_world.matrix3 * ray.direction.as_dvec3(),
            t_max: t_max.into(),
        }
    }

    /// Returns the distance at which a ray meets it. As on the GPU, water is seen only from above.
    pub fn intersect(&self, cone: &RayCone, t_max: f32) -> Option<f32> {
        let ray = self.own_ray(cone, t_max);
        let t = match &self.shape {
            Shape::Mirror(mirror) => mirror.surface.intersect(ray.origin, ray.direction).filter(|&t| t <= ray.t_max),
            Shape::Water(..) if ray.direction.y >= 0.0 => None,
            Shape::Water(water, waves) => {
                let width = cone.width_at((ray.origin.y / -ray.direction.y).max(0.0) as f32);
                let finest = (MIN_WAVE_WIDTHS * f64::from(width)).max(MIN_WAVE_LENGTH);
                water.intersect(waves, &ray, WaveSearch { finest, max_steps: MAX_WAVE_STEPS })
            }
        };
        t.map(|t| t as f32)
    }

    /// Returns where a mirror, if it had no edges, would reflect light between two points. Water has no one such place.
    pub fn specular_point(&self, ends: [DVec3; 2]) -> Option<DVec3> {
        let Shape::Mirror(mirror) = &self.shape else { return None };
        let point = mirror.surface.specular_point(ends.map(|end| self.own_from_world.transform_point3(end)))?;
        Some(self.own_from_world.inverse().transform_point3(point))
    }

    /// Returns what becomes of a ray that meets it at `t`. Water makes several, and `choice`, from 0 to 1, picks one that stands
    /// for all.
    pub fn reflection(&self, ray: &RayCone, t: f32, choice: f32) -> Option<Reflection> {
        match self.point(ray, t) {
            ReflectorPoint::MirrorBack(_) => None,
            ReflectorPoint::Mirror(mirror) => {
                Some(Reflection { ray: mirror.reflect(ray, t), reflectance: mirror.reflectance })
            }
            ReflectorPoint::Water(water) => {
                let rays = water.mirrored_rays();
                let total: f32 = rays.iter().map(|ray| ray.weight).sum();
                let mut left = choice * total;
                let chosen = rays.iter().find(|ray| {
                    left -= ray.weight;
                    left <= 0.0
                })?;
                let origin = SurfaceInteraction::without_triangle(ray.at(t), water.up, (), 1.0).ray_origin(water.up);
                let ray = RayCone {
                    origin,
                    direction: chosen.direction,
                    t_max: f32::INFINITY,
                    width: ray.width_at(t),
                    ..*ray
                };
                Some(Reflection { ray, reflectance: Vec3A::splat(total) })
            }
        }
    }

    /// Returns the point that [`Reflector::intersect`] has found.
    pub fn point(&self, cone: &RayCone, t: f32) -> ReflectorPoint {
        let ray = self.own_ray(cone, t);
        let point = ray.at(ray.t_max);
        match &self.shape {
            Shape::Mirror(mirror) => {
                let normal = mirror.world_normal(mirror.surface.normal(point)).as_vec3a();
                if normal.dot(cone.direction) > 0.0 {
                    return ReflectorPoint::MirrorBack(GroundHit {
                        normal: -normal,
                        color: BACK_ALBEDO.extend(self.opacity),
                    });
                }
                let divergence = (2.0 * mirror.surface.curvature * ray.direction.length()) as f32;
                let reflectance = DVec3::from(mirror.desc.color).as_vec3a();
                ReflectorPoint::Mirror(MirrorPoint { normal, reflectance, divergence })
            }
            Shape::Water(water, waves) => {
                let heading = ray.direction.xz().normalize_or(DVec2::X);
                let width = f64::from(cone.width_at(t));
                let footprint = [width * heading.perp(), width / (-ray.direction.y).max(1e-3) * heading];
                let facet = waves.facet(point.xz(), footprint);
                let axes = water.world_from_water.matrix3;
                ReflectorPoint::Water(WaterPoint {
                    to_eye: -cone.direction,
                    up: axes.y_axis.as_vec3a(),
                    tilted: (axes * DVec3::new(-facet.slope.x, 1.0, -facet.slope.y)).as_vec3a(),
                    variance: facet.variance as f32,
                    color: DVec3::from(water.desc.color).as_vec3a(),
                })
            }
        }
    }
}

impl MirrorPoint {
    /// Returns the ray that it makes of one which has met it at `t`.
    pub fn reflect(&self, ray: &RayCone, t: f32) -> RayCone {
        let surface = SurfaceInteraction::without_triangle(ray.at(t), self.normal, (), 1.0);
        let origin = surface.ray_origin(self.normal);
        let width = ray.width_at(t);
        let spread = ray.spread + self.divergence * width;
        RayCone { origin, direction: ray.direction.reflect(self.normal), t_max: f32::INFINITY, width, spread }
    }
}
