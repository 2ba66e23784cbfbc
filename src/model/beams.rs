//! The beams of lamps in fog and rain, as in `beams.shader`, which explains the formulas.

use super::{
    fog::Fog,
    light::{Incidence, Light, PunctualLight},
    ramps::smoothstep,
    sky::{Sky, atmosphere::henyey_greenstein, weather::KOSCHMIEDER},
};
use glam::Vec3A;
use std::ops::Range;
use vizir_formats::scene::{Light as LightDesc, LightKind};

/// The visibilities in metres at which beams start to show, and have their true strength. In clearer air they would be
/// faint, and cost as much.
const FADE_VISIBILITIES: [f64; 2] = [15_000.0, 5_000.0];

/// No light from farther than this counts.
pub const MAX_OPTICAL_DEPTH: f32 = 8.0;

const FORWARD_SHARE: f32 = 0.6;
const ASYMMETRY: f32 = 0.7;

/// How far a scene's air shows beams. The default shows none.
#[derive(Clone, Copy, Default)]
pub struct BeamAir<'a> {
    /// From 0 in clear air to 1.
    gain: f32,
    sky: Option<&'a Sky>,
}

impl<'a> BeamAir<'a> {
    pub fn new(fog: &Fog, sky: Option<&'a Sky>) -> Self {
        let of_sky = sky.map_or(0.0, |sky| sky.conditions.extinction + sky.conditions.fog_extinction);
        let [clear, thick] = FADE_VISIBILITIES.map(|visibility| (KOSCHMIEDER / visibility) as f32);
        Self { gain: smoothstep(clear, thick, of_sky as f32 + fog.extinction()), sky }
    }

    pub fn shows_beams(self) -> bool {
        self.gain > 0.0
    }

    /// Returns what a light's beam is multiplied by in this air.
    pub fn strength_of(self, light: &Light) -> f32 {
        let is_outdoors = self.shows_beams() && self.sky.is_some_and(|sky| !sky.interiors.contains(light.position));
        self.gain * stated_strength(light.desc, is_outdoors) as f32
    }
}

/// Returns what a light's beam is multiplied by in thick air.
pub fn stated_strength(light: &LightDesc, is_outdoors: bool) -> f64 {
    match light.kind {
        LightKind::Spot | LightKind::Point => light.beam.unwrap_or(is_outdoors.into()),
        LightKind::Directional | LightKind::Ambient => 0.0,
    }
}

/// Returns where a line enters and leaves what a lamp lights, counted from the line's nearest point, which is at `offset`
/// from the lamp.
fn lit_span(light: &PunctualLight, offset: Vec3A, direction: Vec3A) -> Range<f32> {
    let half_chord = (light.influence_radius.powi(2) - offset.length_squared()).max(0.0).sqrt();
    if light.kind != LightKind::Spot || light.cos_outer <= 0.0 {
        return -half_chord..half_chord;
    }
    let cosine_squared = light.cos_outer.powi(2);
    let [along, ahead] = [direction, offset].map(|vector| vector.dot(light.direction));
    let a = Some(along * along - cosine_squared).filter(|a| a.abs() >= 1e-7).unwrap_or(-1e-7);
    let b = along * ahead;
    let root = (b * b - a * (ahead * ahead - cosine_squared * offset.length_squared())).max(0.0).sqrt();
    let [start, end] = [root - b, -root - b].map(|numerator| (numerator / a).max(-half_chord).min(half_chord));
    match a > 0.0 {
        true if along > 0.0 => start..half_chord,
        true => -half_chord..end,
        false if ahead < 0.0 => 0.0..0.0,
        false => start..end,
    }
}

/// A part of a line of sight, and how it is sampled.
pub struct BeamRay {
    pub start: Vec3A,
    pub direction: Vec3A,
    pub length: f32,
    pub steps: u32,
    /// Where each sample lies within its step, from 0 to 1.
    pub jitter: f32,
}

impl BeamRay {
    /// Returns the radiance that a lamp's beam sends along it. For a point, `scattering` gives the air's extinction times
    /// the transmittances to the lamp and to the eye.
    pub fn radiance(&self, light: &PunctualLight, mut scattering: impl FnMut(Vec3A, &Incidence) -> Vec3A) -> Vec3A {
        let nearest = (light.position - self.start).dot(self.direction);
        let offset = self.start + nearest * self.direction - light.position;
        let lit = lit_span(light, offset, self.direction);
        let span = lit.start.max(-nearest)..lit.end.min(self.length - nearest);
        if span.is_empty() {
            return Vec3A::ZERO;
        }
        let [constant, linear, quadratic] = light.attenuation.max(Vec3A::X).to_array();
        let core = 2.0 * constant / (linear + (linear * linear + 4.0 * quadratic * constant).sqrt());
        let scale = offset.length().hypot(core.min(0.5 * light.influence_radius));
        let [first_angle, last_angle] = [span.start, span.end].map(|along| (along / scale).atan());
        let angle_step = (last_angle - first_angle) / self.steps as f32;
        let sample = |index: u32| {
            let along = scale * (first_angle + angle_step * (index as f32 + self.jitter)).tan();
            let position = light.position + offset + along * self.direction;
            let incidence = light.incidence(position).filter(|incidence| incidence.falloff > 0.0)?;
            let forward = henyey_greenstein(incidence.to_light.dot(self.direction), ASYMMETRY);
            let phase = 0.25 * (1.0 + FORWARD_SHARE * (forward - 1.0));
            Some(scattering(position, &incidence) * (incidence.falloff * phase * (scale + along * along / scale)))
        };
        light.color * angle_step * (0..self.steps).filter_map(sample).sum::<Vec3A>()
    }
}
