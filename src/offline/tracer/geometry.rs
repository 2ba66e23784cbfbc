//! Finds the layers along a ray, up to the first that stops it, and the transmittance along a shadow ray.

use super::{
    instances::{Instance, Instances, shown_in_order},
    interaction::{GROUND_RAY_OFFSET, GroundHit, RELATIVE_RAY_OFFSET, TriangleInteraction},
    materials::Shading,
    ray_cone::RayCone,
    reflectors::Reflector,
};
use crate::{
    model::{
        material::{Blending, ParticleLighting, SurfaceMaterial},
        weather::cover::Weathering,
    },
    raycast::{ANY_ORDER, NEAREST_FIRST, TraversalStack, TriangleHit},
    scene::{node_state::NodeState, ray::Ray, world::World},
};
use glam::{DAffine3, DVec3, Vec3A, Vec4};

/// Distances that differ by less than this share are the same.
const TIE: f32 = 1e-5;
/// The opacity from which a surface hides all that is behind it.
const SOLID_OPACITY: f32 = 0.9999;
/// The `t_max` that ends a traversal.
const STOP: f32 = -1.0;

/// One of the surfaces along a ray.
#[derive(Clone, Copy)]
pub struct Layer<T = LayerSurface> {
    pub t: f32,
    /// The index of its instance, or a greater number for each ground and reflector. Of two at one distance the greater is in front.
    pub owner: usize,
    pub surface: T,
}

#[derive(Clone, Copy)]
pub enum LayerSurface {
    Triangle(TriangleHit),
    Ground(GroundHit),
    /// A mirror or water, by its index in [`SceneGeometry::reflectors`].
    Reflector(usize),
}

/// One thread's buffers.
#[derive(Default)]
pub struct RayBuffers {
    stack: TraversalStack,
    /// A ray's layers lie on top of those of the ray that spawned it.
    pub layers: Vec<Layer>,
    /// Those along one shadow ray.
    occluders: Vec<Layer<Occluder>>,
}

/// What a surface does to the light that goes straight through it.
#[derive(Clone, Copy)]
pub struct Occluder {
    pub transmittance: Vec3A,
    /// The absorption per metre on its far side, if it bounds a volume.
    pub absorption_behind: Option<Vec3A>,
}

impl Occluder {
    /// Returns that of a triangle that does nothing but blend.
    #[inline]
    pub fn by_opacity(instance: &Instance, material: &SurfaceMaterial, hit: TriangleHit, ray: &RayCone) -> Self {
        let own = if material.is_opaque() { Vec3A::ZERO } else { blending(instance, material, hit, ray).transmittance };
        Self { transmittance: Vec3A::ONE.lerp(own, instance.tint.w), absorption_behind: None }
    }
}

/// A node that finds its own hits, as terrain and blocks do.
struct Ground<'a> {
    state: &'a dyn NodeState,
    /// Takes eye-relative positions to the node's space.
    node_from_world: DAffine3,
}

/// All that the rays of one view can hit.
pub struct SceneGeometry<'a> {
    pub instances: Instances,
    grounds: Vec<Ground<'a>>,
    pub reflectors: Vec<Reflector<'a>>,
    /// Present while surfaces are wet or white.
    pub weathering: Option<Weathering>,
}

/// What lies along a straight line of sight.
pub struct Sight {
    /// The solid surface that ends it, if one does.
    pub stop: Option<Layer>,
    /// The translucent surfaces and particles before that, from the nearest, each with its transmittance.
    layers: Vec<Layer<Vec3A>>,
}

impl Sight {
    /// Returns what its translucent layers let through from a distance.
    pub fn transmittance_from(&self, t: f32) -> Vec3A {
        self.layers.iter().take_while(|layer| layer.t < t).map(|layer| layer.surface).product()
    }
}

/// What a triangle does to a ray.
pub enum Coverage {
    Clear,
    Partial,
    /// The ray ends here. Refraction goes on with a new one.
    Full,
}

impl<'a> SceneGeometry<'a> {
    pub fn new(instances: Instances, world: &'a World, eye: DVec3) -> Self {
        let grounds = shown_in_order(&world.node_states, &world.graph).into_iter().map(|(id, state)| Ground {
            state: &**state,
            node_from_world: world.graph.world(id).inverse() * DAffine3::from_translation(eye),
        });
        Self {
            instances,
            grounds: grounds.filter(|ground| ground.node_from_world.is_finite()).collect(),
            reflectors: Reflector::all(world, eye),
            weathering: world.sky().filter(|sky| sky.conditions.covers_surfaces()).map(|sky| Weathering::new(sky, eye)),
        }
    }

    /// Pushes the layers along a ray, from the nearest. Any that lie behind the one that stops it tie with that.
    pub fn push_layers(
        &self,
        ray: &RayCone,
        buffers: &mut RayBuffers,
        coverage: impl Fn(&Instance, TriangleHit) -> Coverage,
    ) {
        let RayBuffers { stack, layers, .. } = buffers;
        let first = layers.len();
        let mut t_max = ray.t_max;
        let mut last: Option<Layer> = None;
        self.instances.tlas.intersect::<NEAREST_FIRST>(&ray.bvh_ray(), t_max, stack, |owner, hit| {
            let layer = Layer { t: hit.t, owner, surface: LayerSurface::Triangle(hit) };
            match coverage(&self.instances.list[owner], hit) {
                Coverage::Partial => layers.push(layer),
                Coverage::Full if last.is_none_or(|last| hit.t < last.t) => {
                    last = Some(layer);
                    // Glass that lies on a solid surface is seen.
                    t_max = hit.t * (1.0 + TIE);
                }
                Coverage::Full | Coverage::Clear => {}
            }
            t_max
        });
        self.intersect_grounds(ray, t_max, |Layer { t, owner, surface: hit }| {
            let layer = Layer { t, owner, surface: LayerSurface::Ground(hit) };
            if hit.color.w < SOLID_OPACITY {
                layers.push(layer);
            } else {
                last = Some(layer);
            }
        });
        for (index, reflector) in self.reflectors.iter().enumerate() {
            let Some(t) = reflector.intersect(ray, last.map_or(t_max, |last| last.t * (1.0 + TIE))) else { continue };
            let layer = Layer { t, owner: self.reflector_owner(index), surface: LayerSurface::Reflector(index) };
            if reflector.opacity < SOLID_OPACITY {
                layers.push(layer);
            } else {
                last = Some(layer);
            }
        }
        sort_and_deduplicate(layers, first);
        let limit = last.map_or(f32::INFINITY, |last| last.t * (1.0 + TIE));
        layers.truncate(first + layers[first..].partition_point(|layer| layer.t <= limit));
        layers.extend(last);
    }

    /// Looks along a ray as the rasteriser would: glass tints and does not bend it. Raindrops and snowflakes are left out.
    pub fn sight(&self, ray: &RayCone, buffers: &mut RayBuffers) -> Sight {
        let first = buffers.layers.len();
        self.push_layers(ray, buffers, |instance, hit| match &instance.material.shading {
            Shading::Surface(material)
                if instance.flags.seen_by_cameras && (hit.is_front || material.is_double_sided) =>
            {
                coverage_of(instance, material, hit, ray, material.is_blended)
            }
            Shading::Particle(material) if !matches!(material.lighting, ParticleLighting::Falling(_)) => {
                Coverage::Partial
            }
            _ => Coverage::Clear,
        });
        let mut layers = Vec::new();
        for layer @ Layer { t, owner, surface } in buffers.layers.drain(first..) {
            let own = match surface {
                LayerSurface::Ground(hit) => Vec3A::splat(1.0 - hit.color.w),
                LayerSurface::Reflector(index) => Vec3A::splat(1.0 - self.reflectors[index].opacity),
                LayerSurface::Triangle(hit) => {
                    let instance = &self.instances.list[owner];
                    match &instance.material.shading {
                        Shading::Surface(material) => Occluder::by_opacity(instance, material, hit, ray).transmittance,
                        Shading::Particle(material) => {
                            let point = TriangleInteraction::new(instance, hit, ray).point;
                            Vec3A::splat(1.0 - material.shade(&point, instance.tint).w)
                        }
                        Shading::Sky(_) => unreachable!("a sky is no instance"),
                    }
                }
            };
            if is_solid(own) {
                return Sight { stop: Some(layer), layers };
            }
            layers.push(Layer { t, owner, surface: own });
        }
        Sight { stop: None, layers }
    }

    /// Returns the transmittance along a shadow ray. Both sides of a surface cast shadows, and particles
    /// cast none.
    pub fn transmittance(&self, ray: &RayCone, buffers: &mut RayBuffers) -> Vec3A {
        let occluders = self.occluders(ray, buffers, |instance, material, hit| {
            instance.flags.casts_shadows.then(|| Occluder::by_opacity(instance, material, hit, ray))
        });
        occluders.map_or(Vec3A::ZERO, |occluders| occluders.iter().map(|layer| layer.surface.transmittance).product())
    }

    /// Returns the surfaces along a shadow ray from the nearest, or `None` if a triangle stops it. `occluder` says what each
    /// triangle of a mesh does.
    #[inline]
    pub fn occluders<'b>(
        &self,
        ray: &RayCone,
        buffers: &'b mut RayBuffers,
        occluder: impl Fn(&Instance, &SurfaceMaterial, TriangleHit) -> Option<Occluder>,
    ) -> Option<&'b [Layer<Occluder>]> {
        let RayBuffers { stack, occluders, .. } = buffers;
        occluders.clear();
        let t_max = self.instances.tlas.intersect::<ANY_ORDER>(&ray.bvh_ray(), ray.t_max, stack, |owner, hit| {
            let instance = &self.instances.list[owner];
            let Shading::Surface(material) = &instance.material.shading else { return ray.t_max };
            let Some(occluder) = occluder(instance, material, hit) else { return ray.t_max };
            occluders.push(Layer { t: hit.t, owner, surface: occluder });
            if is_solid(occluder.transmittance) { STOP } else { ray.t_max }
        });
        if t_max < 0.0 {
            return None;
        }
        self.intersect_grounds(ray, t_max, |Layer { t, owner, surface: hit }| {
            let surface = Occluder { transmittance: Vec3A::splat(1.0 - hit.color.w), absorption_behind: None };
            occluders.push(Layer { t, owner, surface });
        });
        for (index, reflector) in self.reflectors.iter().enumerate().filter(|(_, it)| it.casts_shadows()) {
            let surface = Occluder { transmittance: Vec3A::splat(1.0 - reflector.opacity), absorption_behind: None };
            occluders.extend(reflector.intersect(ray, t_max).map(|t| Layer {
                t,
                owner: self.reflector_owner(index),
                surface,
            }));
        }
        sort_and_deduplicate(occluders, 0);
        Some(occluders)
    }

    fn reflector_owner(&self, index: usize) -> usize {
        self.instances.list.len() + self.grounds.len() + index
    }

    /// Reports each surface of terrain and blocks. Each solid one is nearer than any before it.
    fn intersect_grounds(&self, ray: &RayCone, mut t_max: f32, mut on_hit: impl FnMut(Layer<GroundHit>)) {
        for (owner, Ground { state, node_from_world }) in (self.instances.list.len()..).zip(&self.grounds) {
            let origin = node_from_world.transform_point3(ray.origin.as_dvec3());
            let direction = node_from_world.matrix3 * ray.direction.as_dvec3();
            let mut start = 0.0;
            while start < f64::from(t_max) {
                let rest = Ray { origin: origin + start * direction, direction, t_max: f64::from(t_max) - start };
                let Some(hit) = state.trace(&rest, node_from_world.translation) else { break };
                let t = start + hit.t;
                let normal = (node_from_world.matrix3.transpose() * hit.normal).normalize_or_zero().as_vec3a();
                let color = Vec4::from(hit.color);
                on_hit(Layer { t: t as f32, owner, surface: GroundHit { normal, color } });
                start = t + f64::from(GROUND_RAY_OFFSET / 10.0 + RELATIVE_RAY_OFFSET * t as f32);
                if color.w >= SOLID_OPACITY {
                    t_max = t as f32;
                }
            }
        }
    }
}

fn blending(instance: &Instance, material: &SurfaceMaterial, hit: TriangleHit, ray: &RayCone) -> Blending {
    let point = TriangleInteraction::new(instance, hit, ray).point;
    material.blending(&point, material.base_color(&point))
}

fn is_solid(transmittance: Vec3A) -> bool {
    1.0 - transmittance.max_element() >= SOLID_OPACITY
}

/// Returns what a triangle does to one of Whitted's rays.
#[inline]
pub fn whitted_coverage(instance: &Instance, hit: TriangleHit, ray: &RayCone) -> Coverage {
    let Shading::Surface(material) = &instance.material.shading else { return Coverage::Partial };
    if !instance.flags.seen_by_cameras || !hit.is_front && !material.is_double_sided && material.ior.is_none() {
        return Coverage::Clear;
    }
    coverage_of(instance, material, hit, ray, material.is_blended && material.ior.is_none())
}

/// Returns what a triangle does to a ray that it is in the way of. `is_blended` says whether the ray can go on through it.
#[inline]
pub fn coverage_of(
    instance: &Instance,
    material: &SurfaceMaterial,
    hit: TriangleHit,
    ray: &RayCone,
    is_blended: bool,
) -> Coverage {
    // Only where texels may be clear or solid is it worth looking at them before the layer is shaded.
    let has_holes = material.alpha_cutoff.is_some() || material.is_cutout;
    let blending = has_holes.then(|| blending(instance, material, hit, ray));
    match blending {
        Some(Blending { coverage, transmittance }) if coverage == Vec3A::ZERO && transmittance == Vec3A::ONE => {
            Coverage::Clear
        }
        _ if instance.tint.w < 1.0 => Coverage::Partial,
        _ if is_blended && blending.is_none_or(|blending| !is_solid(blending.transmittance)) => Coverage::Partial,
        _ => Coverage::Full,
    }
}

/// Sorts the layers from `first` on. A ray along the edge between two triangles hits both, and they count as one.
fn sort_and_deduplicate<T: Copy>(layers: &mut Vec<Layer<T>>, first: usize) {
    layers[first..].sort_unstable_by(|a, b| a.t.total_cmp(&b.t).then(b.owner.cmp(&a.owner)));
    let mut kept = first;
    for index in first..layers.len() {
        let layer = layers[index];
        let mut tied = layers[first..kept].iter().rev().take_while(|nearer| nearer.t * (1.0 + TIE) >= layer.t);
        if !tied.any(|nearer| nearer.owner == layer.owner) {
            layers[kept] = layer;
            kept += 1;
        }
    }
    layers.truncate(kept);
}
