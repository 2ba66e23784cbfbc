//! The light that comes along a ray: its layers shaded and blended, and what they mirror and refract.

use super::{
    air::Air,
    baked,
    layers::{Cone, GROUND_CLEARANCE, Layer, Matter, Scratch, What},
    look::{Look, Role},
    surface::{CLEARANCE, Surface},
};
use glam::Vec3A;

/// The most reflections and refractions in a row.
const MAX_BOUNCES: u32 = 16;
/// A ray that would add less than this share to its pixel is not sent.
const FAINT: f32 = 1.0 / 512.0;

/// A ray, and the way by which it has come from the eye.
#[derive(Clone, Copy)]
pub struct Beam {
    pub cone: Cone,
    /// In metres.
    travelled: f32,
    /// The share of its pixel that it makes up.
    weight: f32,
    bounces: u32,
}

impl Beam {
    /// One that starts so far from the eye.
    pub fn new(cone: Cone, travelled: f32) -> Self {
        Self { cone, travelled, weight: 1.0, bounces: 0 }
    }
}

pub struct Scenery<'a> {
    pub matter: Matter<'a>,
    pub air: Air,
}

impl Scenery<'_> {
    pub fn light(&self, beam: &Beam, scratch: &mut Scratch) -> Vec3A {
        let (base, mut sum, mut through) = (scratch.layers.len(), Vec3A::ZERO, 1.0);
        self.matter.meet(&beam.cone, scratch);
        for index in base..scratch.layers.len() {
            let (light, opacity) =
                self.layer(&Beam { weight: beam.weight * through, ..*beam }, scratch.layers[index], scratch);
            (sum, through) = (sum + light * through, through * (1.0 - opacity));
            if through < 1e-5 {
                scratch.layers.truncate(base);
                return sum;
            }
        }
        scratch.layers.truncate(base);
        sum + through * self.air.beyond(beam.cone.direction, self.matter.images)
    }

    /// The light that a layer adds, and the share that it hides.
    fn layer(&self, beam: &Beam, Layer { t, owner, what }: Layer, scratch: &mut Scratch) -> (Vec3A, f32) {
        // The fog before a mirror is counted by the ray that meets the mirror.
        let counted = if beam.bounces == 0 { 1.0 } else { self.air.clearness(beam.travelled).max(1e-9) };
        let clear = self.air.clearness(beam.travelled + t) / counted;
        let fogged = |light: Vec3A, opacity: f32| ((self.air.fog_color * opacity).lerp(light, clear), opacity);
        // A picture cannot hold more than white, but a dim mirror can show what is brighter.
        let brightest = Vec3A::splat(if beam.bounces == 0 { clear.max(1e-9).recip() } else { f32::INFINITY });
        let mut mapped = None;
        let (surface, look, is_front) = match what {
            What::Triangle(hit) => {
                let instance = &self.matter.stage.instances[owner];
                let (spot, look) = (self.matter.spot(&beam.cone, owner, hit), &*instance.look);
                mapped = instance.light_map.as_ref().map(|it| baked::mapped(it, hit));
                if look.role == Role::Particle {
                    let own = spot.particle();
                    return fogged(Vec3A::from_vec4(own), if look.glows { 0.0 } else { own.w });
                }
                (spot.surface(), Some(look), hit.is_front)
            }
            What::NodeState(normal, color) => {
                let position = beam.cone.origin + t * beam.cone.direction;
                let (specular, emission, bulge, shininess) = Default::default();
                let (albedo, clearance) = (Vec3A::from_vec4(color), GROUND_CLEARANCE + CLEARANCE * position.length());
                let (facet, opacity) = (normal, color.w);
                (
                    Surface {
                        position,
                        normal,
                        facet,
                        clearance,
                        bulge,
                        albedo,
                        opacity,
                        specular,
                        shininess,
                        emission,
                    },
                    None,
                    true,
                )
            }
        };
        // The far side of a solid piece of glass bends rays, and has no colour of its own.
        let opacity = if is_front || look.is_some_and(|look| look.is_double_sided) { surface.opacity } else { 0.0 };
        let mut light = Vec3A::ZERO;
        if opacity > 0.0 {
            let own = self.air.shade(&surface, mapped, -beam.cone.direction, |origin, direction, reach| {
                self.matter.unblocked(&Cone { origin, direction, reach, width: 0.0, spread: 0.0 }, scratch)
            });
            light = opacity * own.min(brightest);
        }
        let Some(look) = look else { return fogged(light, opacity) };
        let cone = Cone { reach: f32::INFINITY, width: beam.cone.width + beam.cone.spread * t, ..beam.cone };
        let onward =
            Beam { cone, travelled: beam.travelled + t, weight: beam.weight * clear, bounces: beam.bounces + 1 };
        light += self.bounced(&onward, (&surface, look), (opacity, is_front), scratch);
        let fade = self.matter.stage.instances[owner].tint.w;
        fogged(fade * light, fade * if look.refraction.is_some() { 1.0 } else { opacity })
    }

    /// What a surface mirrors and refracts. `beam` still has the origin and direction by which it came.
    fn bounced(
        &self,
        beam: &Beam,
        (surface, look): (&Surface, &Look),
        (opacity, is_front): (f32, bool),
        scratch: &mut Scratch,
    ) -> Vec3A {
        let (direction, facet) = (beam.cone.direction, surface.facet);
        let normal = if surface.normal.dot(direction) < 0.0 { surface.normal } else { facet };
        let mut follow = |share: Vec3A, direction: Vec3A, side: f32| {
            let weight = beam.weight * share.max_element();
            if weight < FAINT || beam.bounces > MAX_BOUNCES {
                return Vec3A::ZERO;
            }
            // A smooth normal can send a ray to the wrong side of its triangle.
            let direction = if direction.dot(facet) * side < 0.0 { direction.reflect(facet) } else { direction };
            let cone = Cone { origin: surface.position + side * surface.clearance * facet, direction, ..beam.cone };
            share * self.light(&Beam { cone, weight, ..*beam }, scratch)
        };
        let (mut mirrored, mut light) = (opacity * look.mirrored, Vec3A::ZERO);
        if let Some(index) = look.refraction {
            let ratio = if is_front { index.recip() } else { index };
            let bent = direction.refract(normal, ratio);
            let share = fresnel(-direction.dot(normal), -bent.dot(normal), ratio);
            light = follow(Vec3A::splat((1.0 - opacity) * (1.0 - share)), bent, -1.0);
            mirrored += (1.0 - opacity) * share;
        }
        light + follow(mirrored, direction.reflect(normal), 1.0)
    }
}

/// The share of unpolarised light that is mirrored, from the cosines before and behind the surface and the ratio of
/// their indices. If no ray gets through, the second cosine is 0.
fn fresnel(before: f32, behind: f32, ratio: f32) -> f32 {
    let share = |a: f32, b: f32| ((a - b) / (a + b).max(1e-20)).powi(2);
    share(ratio * before, behind).midpoint(share(before, ratio * behind))
}
