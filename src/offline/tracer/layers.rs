//! All the surfaces that a ray passes through, up to the first that stops it.

use super::{
    image::Image,
    look::Role,
    stage::Stage,
    surface::{CLEARANCE, Spot},
};
use crate::raycast::{ANY_ORDER, BvhRay, NEAREST_FIRST, TraversalStack, TriangleHit};
use crate::scene::{node_state::NodeState, ray::Ray, world::World};
use glam::{DAffine3, DVec3, Vec3A, Vec4};

/// Distances that differ by less than this share are the same.
const TIE: f32 = 1e-5;
/// So much opacity hides all that is behind it.
const SOLID: f32 = 0.9999;
/// How far a ray starts from the surface of terrain or blocks, in metres.
pub const GROUND_CLEARANCE: f32 = 1e-3;

/// A ray with the width of a sample, which grows along it.
#[derive(Clone, Copy)]
pub struct Cone {
    pub origin: Vec3A,
    /// A unit vector.
    pub direction: Vec3A,
    pub reach: f32,
    pub width: f32,
    pub spread: f32,
}

#[derive(Clone, Copy)]
pub struct Layer {
    pub t: f32,
    /// The index of its instance, or a greater number for each node state. Of two at one distance the greater is in front.
    pub owner: usize,
    pub what: What,
}

#[derive(Clone, Copy)]
pub enum What {
    Triangle(TriangleHit),
    /// With a unit normal, and its colour and opacity.
    NodeState(Vec3A, Vec4),
}

/// A thread's lists. A ray's layers lie on top of those of the ray that it comes from.
#[derive(Default)]
pub struct Scratch {
    stack: TraversalStack,
    pub layers: Vec<Layer>,
}

/// All that rays can meet.
pub struct Matter<'a> {
    pub stage: Stage,
    pub images: &'a [Image],
    /// Each with the transform into its space, from positions that are taken from the eye.
    node_states: Vec<(&'a dyn NodeState, DAffine3)>,
}

impl<'a> Matter<'a> {
    pub fn new(stage: Stage, images: &'a [Image], world: &'a World, eye: DVec3) -> Self {
        let mut shown: Vec<_> = world.node_states.iter().filter(|(id, _)| world.graph[*id].is_shown()).collect();
        shown.sort_by_key(|(id, _)| world.graph[*id].serial);
        let node_states = shown
            .into_iter()
            .map(|(id, body)| (&**body, world.graph[id].world().inverse() * DAffine3::from_translation(eye)));
        Self {
            stage,
            images,
            node_states: node_states.filter(|(_, own_from_world)| own_from_world.is_finite()).collect(),
        }
    }

    pub fn spot(&self, cone: &Cone, instance: usize, hit: TriangleHit) -> Spot<'_> {
        Spot::new(&self.stage.instances[instance], hit, (cone.direction, cone.width + cone.spread * hit.t), self.images)
    }

    /// Adds what is seen along a cone to the scratch's layers, from the nearest. Any behind one that stops it tie with that.
    pub fn meet(&self, cone: &Cone, Scratch { stack, layers }: &mut Scratch) {
        let (base, mut reach, mut last) = (layers.len(), cone.reach, None::<Layer>);
        self.stage.tlas.intersect::<NEAREST_FIRST>(
            &BvhRay::new(cone.origin, cone.direction),
            reach,
            stack,
            |owner, hit| {
                let look = &self.stage.instances[owner].look;
                if !(hit.is_front || look.is_double_sided || look.refraction.is_some()) {
                    return reach;
                }
                let opacity = look.has_holes.then(|| self.spot(cone, owner, hit).albedo().w);
                if opacity.is_some_and(|opacity| opacity == 0.0 || look.is_alpha_tested && opacity < 0.5) {
                    return reach;
                }
                let layer = Layer { t: hit.t, owner, what: What::Triangle(hit) };
                let is_faded = self.stage.instances[owner].tint.w < 1.0;
                if is_faded
                    || look.is_translucent && look.refraction.is_none() && opacity.is_none_or(|opacity| opacity < SOLID)
                {
                    layers.push(layer);
                } else if last.is_none_or(|last| hit.t < last.t || hit.t == last.t && owner > last.owner) {
                    // Glass that lies on a solid surface is seen.
                    (last, reach) = (Some(layer), hit.t * (1.0 + TIE));
                }
                reach
            },
        );
        self.meet_bodies(cone, reach, |layer, opacity| match opacity < SOLID {
            true => layers.push(layer),
            false => last = Some(layer),
        });
        settle(layers, base);
        let limit = last.map_or(f32::INFINITY, |last| last.t * (1.0 + TIE));
        layers.truncate(base + layers[base..].partition_point(|layer| layer.t <= limit));
        layers.extend(last);
    }

    /// The share of a light that gets along a ray. Both sides of a surface shade, and particles do not.
    pub fn unblocked(&self, cone: &Cone, Scratch { stack, layers }: &mut Scratch) -> f32 {
        let base = layers.len();
        let mut pass = |layer: Layer, opacity: f32| {
            // Only the opacity matters here, and it is kept as a body's is.
            layers.push(Layer { what: What::NodeState(Vec3A::ZERO, Vec4::splat(opacity)), ..layer });
            if opacity < SOLID { cone.reach } else { -1.0 }
        };
        let reach = self.stage.tlas.intersect::<ANY_ORDER>(
            &BvhRay::new(cone.origin, cone.direction),
            cone.reach,
            stack,
            |owner, hit| {
                let look = &self.stage.instances[owner].look;
                if look.role == Role::Particle {
                    return cone.reach;
                }
                let stated =
                    if look.is_translucent || look.has_holes { self.spot(cone, owner, hit).albedo().w } else { 1.0 };
                let fade = self.stage.instances[owner].tint.w;
                let kept = if look.is_translucent { stated } else { 1.0 };
                let opacity = if look.is_alpha_tested && stated < 0.5 { 0.0 } else { kept * fade };
                pass(Layer { t: hit.t, owner, what: What::Triangle(hit) }, opacity)
            },
        );
        if reach < 0.0 {
            layers.truncate(base);
            return 0.0;
        }
        self.meet_bodies(cone, reach, |layer, opacity| _ = pass(layer, opacity));
        settle(layers, base);
        layers
            .drain(base..)
            .map(|layer| if let What::NodeState(_, color) = layer.what { 1.0 - color.w } else { 1.0 })
            .product()
    }

    /// Tells of each surface of terrain and blocks, with its opacity. Each solid one is nearer than any before it.
    fn meet_bodies(&self, cone: &Cone, mut reach: f32, mut tell: impl FnMut(Layer, f32)) {
        for (owner, (body, own_from_world)) in (self.stage.instances.len()..).zip(&self.node_states) {
            let origin = own_from_world.transform_point3(cone.origin.as_dvec3());
            let whole = Ray { origin, direction: own_from_world.matrix3 * cone.direction.as_dvec3(), t_max: 0.0 };
            let mut start = 0.0;
            while start < reach.into()
                && let Some(strike) = body.trace(
                    &Ray { origin: whole.at(start), t_max: f64::from(reach) - start, ..whole },
                    own_from_world.translation,
                )
            {
                let normal = (own_from_world.matrix3.transpose() * strike.normal).normalize_or_zero().as_vec3().into();
                let (t, color) = (start + strike.t, Vec4::from(strike.color));
                tell(Layer { t: t as f32, owner, what: What::NodeState(normal, color) }, color.w);
                start = t + f64::from(GROUND_CLEARANCE / 10.0 + CLEARANCE * t as f32);
                reach = if color.w < SOLID { reach } else { t as f32 };
            }
        }
    }
}

/// Sorts the layers from `base` on. A ray along the edge between two triangles meets both, and they count as one.
fn settle(layers: &mut Vec<Layer>, base: usize) {
    layers[base..].sort_unstable_by(|a, b| a.t.total_cmp(&b.t).then(b.owner.cmp(&a.owner)));
    let mut kept = base;
    for index in base..layers.len() {
        let layer = layers[index];
        let mut tied = layers[base..kept].iter().rev().take_while(|nearer| nearer.t * (1.0 + TIE) >= layer.t);
        if !tied.any(|nearer| nearer.owner == layer.owner) {
            layers[kept] = layer;
            kept += 1;
        }
    }
    layers.truncate(kept);
}
