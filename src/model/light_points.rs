//! Light points: their lobes and flashes, and the spots that they leave in a picture, as in `light_points.shader`.

use super::ramps::smoothstep;
use glam::{DAffine3, DQuat, DVec3};
use std::f64::consts::{PI, TAU};
use vizir_formats::{
    scene::{LightPoint, LightPoints},
    transform::look_rotation,
};

/// The least radius of a spot, in pixels. Its values at the pixels then add up to the same within 1%, wherever it lies.
const MIN_RADIUS: f64 = 1.75;
/// A spot that would be brighter than white widens by this power of the excess, as glare does in the eye.
const GLARE_EXPONENT: f64 = 0.2;
/// The most light in the middle of a spot. With more, tone mapping would bleach its colour.
const MAX_PEAK: f64 = 3.0;
/// How many radii a full halo reaches past its spot, and its share of the spot's peak.
const HALO_WIDTH: f64 = 2.5;
const HALO_SHARE: f64 = 0.15;

/// A `<LightPoints>` node in its place, at one time.
pub struct PlacedLightPoints<'a> {
    pub desc: &'a LightPoints,
    pub world_from_node: &'a DAffine3,
    pub node_from_world: DQuat,
    /// Of a white point within a lobe, in the scene's unit of light times square metres.
    pub intensity: DVec3,
    /// How far a point with no phase of its own is through its period, and through its turn.
    pub cycle: f64,
    pub turn: f64,
    /// 1 for steady lights.
    pub duty: f64,
}

impl<'a> PlacedLightPoints<'a> {
    /// `candela` is the intensity of one candela in the scene's unit.
    pub fn new(desc: &'a LightPoints, world_from_node: &'a DAffine3, candela: f64, time: f64) -> Self {
        let is_flashing = desc.period > 0.0;
        Self {
            desc,
            world_from_node,
            node_from_world: look_rotation(world_from_node).inverse(),
            intensity: DVec3::from(desc.color) * desc.intensity * candela,
            cycle: if is_flashing { (time / desc.period - desc.phase).rem_euclid(1.0) } else { 0.0 },
            turn: if desc.rpm == 0.0 { 0.0 } else { (time * desc.rpm.abs() / 60.0 - desc.phase).rem_euclid(1.0) },
            duty: if is_flashing { desc.duty } else { 1.0 },
        }
    }

    /// Returns 1 if its lobes turn counter-clockwise, -1 if clockwise, and else 0.
    pub fn spin(&self) -> f64 {
        if self.desc.rpm == 0.0 { 0.0 } else { self.desc.rpm.signum() }
    }

    /// Returns half a lobe's width and height in radians. Along an axis on which it has no edge, that is a full turn.
    pub fn half_angles(&self) -> [f64; 2] {
        let LightPoints { fov, vertical_fov, lobes, .. } = *self.desc;
        let half = |angle: f64, whole: f64| if angle < whole { angle.to_radians() / 2.0 } else { TAU };
        [half(fov, 360.0 / f64::from(lobes)), half(vertical_fov, 360.0)]
    }

    /// Returns the intensity of one of its points along a unit vector of the world.
    pub fn intensity_towards(&self, point: &LightPoint, direction: DVec3) -> DVec3 {
        let desc = self.desc;
        if self.duty < 1.0 && (self.cycle - point.phase).rem_euclid(1.0) >= self.duty {
            return DVec3::ZERO;
        }
        let local = self.node_from_world * direction;
        let heading = point.heading.to_radians() + TAU * self.spin() * (self.turn - point.phase);
        let spacing = TAU / f64::from(desc.lobes);
        let in_spacings = ((-local.x).atan2(-local.z) - heading) / spacing;
        let aside = (in_spacings - in_spacings.round()) * spacing;
        let above = local.y.clamp(-1.0, 1.0).asin() - desc.elevation.to_radians();
        let inside = |angle: f64, half: f64| {
            let edge = smoothstep(-1.0, 1.0, ((1.0 - angle.abs() / half) / desc.softness) as f32);
            if half > PI { 1.0 } else { f64::from(edge) }
        };
        let [half_width, half_height] = self.half_angles();
        let lobe = inside(aside, half_width) * inside(above, half_height);
        self.intensity * DVec3::from(point.color) * (desc.spill + (1.0 - desc.spill) * lobe)
    }
}

/// The image of a light point: a bell, and if that is wide and bright, a halo.
pub struct Spot {
    /// The pixels from its middle to where the bell ends, and to where the halo does.
    radius: f64,
    pub reach: f64,
    peak: DVec3,
    /// From 0 for no halo to 1.
    halo: f64,
}

impl Spot {
    /// `total` is the light that all its pixels are to add up to, and `lens_radius` is in pixels.
    pub fn new(total: DVec3, lens_radius: f64) -> Self {
        let peak_of = |radius: f64| total * 4.0 / (PI * radius * radius);
        let glare_radius = MIN_RADIUS * peak_of(MIN_RADIUS).max_element().max(1.0).powf(GLARE_EXPONENT);
        // The bell has half its height at about half its radius.
        let radius = glare_radius.max(2.0 * lens_radius);
        let peak = peak_of(radius) / (peak_of(radius).max_element() / MAX_PEAK).max(1.0);
        let halo = f64::from(smoothstep(3.0, 8.0, radius as f32)) * peak.max_element() / MAX_PEAK;
        Self { radius, reach: radius * (1.0 + HALO_WIDTH * halo), peak, halo }
    }

    /// Returns its light at a distance from its middle, in pixels.
    pub fn light_at(&self, distance: f64) -> DVec3 {
        let bell = (1.0 - (distance / self.radius).powi(2)).max(0.0).powi(3);
        self.peak * (bell + HALO_SHARE * self.halo * (1.0 - distance / self.reach).max(0.0).powi(4))
    }
}
