//! The sky, its clouds and the air in front of things, for one view: the Rust copy of `sky.wgsl` and `sky_dome.wgsl`, which
//! explain the formulas.

use super::{
    Sky,
    atmosphere::{DISC_RADIUS, henyey_greenstein},
    cloud_map::{self, PERIOD, pcg},
    interiors::ViewInteriors,
    lighting::{CLOUD_BASE, CLOUD_EDGE, GROUND_DEPTH, SkyLighting},
};
use crate::model::ramps::saturate;
use glam::{DVec3, Mat3A, Vec2, Vec2Swizzles, Vec3A, Vec3Swizzles};
use std::ops::Range;

/// The metres over which the ground fog thins out above its top.
const FOG_SOFTNESS: f32 = 4.0;
const CLOUD_THICKNESS: f32 = 600.0;
const CLOUD_STEPS: u32 = 8;
/// The wind at the clouds, over that at the ground.
const WIND_ALOFT: f64 = 2.0;
/// No interior is longer than this, in metres.
const INDOOR_REACH: f32 = 1000.0;
const STAR_CELLS: f32 = 48.0;

/// A sky for positions that are taken from an origin.
#[derive(Clone)]
pub struct SkyShading {
    pub sky: Sky,
    /// The origin's place in the cloud map.
    pub cloud_offset: Vec2,
    /// The heights above the origin of the clouds' base, and of the ground fog's top.
    pub cloud_base: f32,
    pub fog_top: f32,
    pub fog_extinction: f32,
    pub stars_from_world: Mat3A,
    interiors: ViewInteriors,
}

/// What the air between two points does to the light from the farther one.
pub struct AerialPerspective {
    pub transmittance: Vec3A,
    /// The radiance that takes the place of what is lost.
    pub airlight: Vec3A,
}

impl AerialPerspective {
    pub const NONE: Self = Self { transmittance: Vec3A::ONE, airlight: Vec3A::ZERO };

    pub fn veil(&self, radiance: Vec3A) -> Vec3A {
        self.airlight + (radiance - self.airlight) * self.transmittance
    }
}

struct Cloud {
    radiance: Vec3A,
    opacity: f32,
}

fn cloud_profile(height: f32) -> f32 {
    0.55 * height * (0.1 + 0.9 * height)
}

impl SkyShading {
    pub fn new(sky: &Sky, origin: DVec3) -> Self {
        let ground = sky.ground_height - origin.y;
        Self {
            cloud_offset: ((origin - WIND_ALOFT * sky.drift).xz() / f64::from(PERIOD)).fract_gl().as_vec2(),
            cloud_base: ground as f32 + CLOUD_BASE,
            fog_top: (ground + sky.conditions.fog_top) as f32,
            fog_extinction: sky.conditions.fog_extinction as f32,
            stars_from_world: sky.ephemeris().site_from_stars.transpose().as_mat3().into(),
            interiors: ViewInteriors::new(&sky.interiors, origin),
            sky: sky.clone(),
        }
    }

    fn lighting(&self) -> &SkyLighting {
        self.sky.lighting()
    }

    fn fog_density(&self, height: f32) -> f32 {
        saturate(1.0 + (self.fog_top - height) / FOG_SOFTNESS)
    }

    /// Returns the extinction per metre for green. There is none indoors.
    pub fn extinction_at(&self, position: Vec3A) -> f32 {
        match self.interiors.contains(position) {
            true => 0.0,
            false => self.sky.conditions.extinction as f32 + self.fog_extinction * self.fog_density(position.y),
        }
    }

    fn fog_above(&self, height: f32) -> f32 {
        0.5 * FOG_SOFTNESS * self.fog_density(height).powi(2) + (self.fog_top - height).max(0.0)
    }

    /// Returns the mean extinction of haze and ground fog in the open, from a height over a rise.
    fn outdoor_haze(&self, height: f32, rise: f32) -> f32 {
        let mean_density = match rise.abs() > 0.05 {
            true => (self.fog_above(height) - self.fog_above(height + rise)) / rise,
            false => self.fog_density(height + 0.5 * rise),
        };
        self.lighting().air.haze + self.fog_extinction * mean_density
    }

    /// Returns the optical depth that interiors take from a ray.
    fn indoor_depth(&self, from: Vec3A, direction: Vec3A, distance: f32) -> f32 {
        let depth = |Range { start, end }| {
            self.outdoor_haze(from.y + direction.y * start, direction.y * (end - start)) * (end - start)
        };
        self.interiors.spans(from, direction, distance).map(depth).sum()
    }

    fn perspective_through(&self, haze: f32, direction: Vec3A, distance: f32) -> AerialPerspective {
        let transmittance = (-(self.lighting().air.clear + haze) * distance).exp();
        AerialPerspective { transmittance, airlight: self.lighting().airlight(direction, haze) }
    }

    pub fn aerial_perspective(&self, from: Vec3A, direction: Vec3A, distance: f32) -> AerialPerspective {
        let kept_out = self.indoor_depth(from, direction, distance) / distance.max(1e-6);
        let haze = (self.outdoor_haze(from.y, direction.y * distance) - kept_out).max(0.0);
        self.perspective_through(haze, direction, distance)
    }

    fn cloud_uv(&self, position: Vec3A) -> Vec2 {
        self.cloud_offset + position.xz() / PERIOD
    }

    fn cloud_excess(&self, uv: Vec2, level: f32) -> f32 {
        cloud_map::sample(uv, level) - self.lighting().cloud_threshold
    }

    fn cloud_distance(&self, from: Vec3A, direction: Vec3A, above_base: f32) -> f32 {
        SkyLighting::cloud_distance(direction.y.max(0.0), (self.cloud_base - from.y).max(100.0) + above_base)
    }

    fn cloud_opacity(&self, from: Vec3A, direction: Vec3A) -> f32 {
        let uv = self.cloud_uv(from + direction * self.cloud_distance(from, direction, 0.0));
        saturate(self.cloud_excess(uv, 0.0) / CLOUD_EDGE)
    }

    /// Returns the share of the key light that clouds and ground fog let through to a point.
    pub fn cloud_shadow(&self, position: Vec3A) -> f32 {
        let to_light = self.lighting().key_direction;
        let fog_depth = self.fog_extinction * self.fog_above(position.y) / to_light.y.max(0.05);
        let leak = 0.25 * saturate(self.lighting().cloud_threshold);
        (1.0 - (1.0 - leak) * self.cloud_opacity(position, to_light)) * (-0.3 * fog_depth).exp()
    }

    fn march_clouds(&self, from: Vec3A, direction: Vec3A, pixel: f32) -> Cloud {
        let lighting = self.lighting();
        let [start, end] = [0.0, CLOUD_THICKNESS].map(|height| self.cloud_distance(from, direction, height));
        let uv_at = |height: f32| self.cloud_uv(from + direction * (start + (end - start) * height));
        let step_length = (end - start) / CLOUD_STEPS as f32;
        let level_for = |metres: f32| (metres.max(1e-3) * cloud_map::SIDE as f32 / PERIOD).log2();
        let sharp_level = level_for(start * pixel / direction.y.max(0.1).sqrt());
        let level = sharp_level.max(level_for(0.7 * step_length * direction.xz().length()));
        let detail_uv = self.cloud_uv(from + direction * (start + end) * (0.275 + 0.45 * direction.y.sqrt()));
        let detail = 0.2 * (cloud_map::sample(5.0 * detail_uv.yx(), sharp_level + 2.0) - 0.5);
        let excess_at = |height: f32| self.cloud_excess(uv_at(height), level) + detail - cloud_profile(height);
        let mut before = excess_at(0.0);
        let mut transmittance = 1.0;
        let mut weighted_height = 0.0;
        for step in 0..CLOUD_STEPS {
            let after = excess_at((step + 1) as f32 / CLOUD_STEPS as f32);
            let inside = before.max(0.0) + after.max(0.0);
            let share = inside / (before.abs() + after.abs()).max(1e-6);
            let stopped = transmittance * (1.0 - (-0.018 * inside * share * step_length).exp());
            let entry = if before > 0.0 { 0.0 } else { 1.0 - share };
            weighted_height += stopped * (step as f32 + entry) / CLOUD_STEPS as f32;
            transmittance -= stopped;
            before = after;
        }
        let opacity = 1.0 - transmittance;
        let height = weighted_height / opacity.max(1e-4);
        let to_light = lighting.key_direction;
        let cover =
            self.cloud_excess(uv_at(height) + to_light.xz() * (260.0 / PERIOD), sharp_level.max(level - 1.0)) + detail;
        let shadowing = (cover - cloud_profile(height + 0.3 * to_light.y)).max(0.0);
        let phase = 0.8 + 0.2 * henyey_greenstein(direction.dot(to_light), 0.6);
        let thickness = saturate(0.7 * (cover - cloud_profile(height)));
        let radiance =
            lighting.cloud_shade * (1.25 - 0.5 * thickness) + lighting.cloud_lit * phase * (-6.0 * shadowing).exp();
        Cloud { radiance: lighting.distant_cloud(radiance, direction, start), opacity }
    }

    fn through_air(&self, from: Vec3A, direction: Vec3A, indoor_depth: f32, sky: impl FnOnce() -> Vec3A) -> Vec3A {
        let lighting = self.lighting();
        if direction.y <= 0.0 {
            let distance = GROUND_DEPTH / (-direction.y).max(1e-4);
            let haze = self.outdoor_haze(from.y, direction.y * distance) - indoor_depth / distance;
            return self.perspective_through(haze.max(0.0), direction, distance).veil(lighting.ground);
        }
        let haze = lighting.air.haze + self.fog_extinction * self.fog_density(from.y);
        let fog_depth = self.fog_extinction * self.fog_above(from.y) - indoor_depth * direction.y;
        let transmittance = lighting.sky_transmittance(direction.y, fog_depth).min(Vec3A::ONE);
        AerialPerspective { transmittance, airlight: lighting.airlight(direction, haze) }.veil(sky())
    }

    /// Returns the radiance that lights the scene from a direction: the sky with plain clouds, and no sun, moon or stars.
    pub fn light(&self, direction: Vec3A) -> Vec3A {
        let sky = || self.lighting().plain_sky(direction, self.cloud_opacity(Vec3A::ZERO, direction));
        self.through_air(Vec3A::ZERO, direction, 0.0, sky)
    }

    /// Returns what a camera sees. `pixel` is the angle that a pixel spans. With none, the sun, the moon and the stars are left
    /// out, as for a mirror that has the key light's highlight.
    pub fn dome(&self, from: Vec3A, direction: Vec3A, pixel: Option<f32>) -> Vec3A {
        let lighting = self.lighting();
        self.through_air(from, direction, self.indoor_depth(from, direction, INDOOR_REACH), || {
            let cloud = self.march_clouds(from, direction, pixel.unwrap_or(0.0));
            let bodies = pixel.map_or(Vec3A::ZERO, |pixel| self.celestial_bodies(direction, pixel));
            let clear = lighting.lookup(&lighting.clear_sky, direction) + bodies * (1.0 - cloud.opacity).powi(3);
            clear.lerp(cloud.radiance, cloud.opacity)
        })
    }

    fn celestial_bodies(&self, direction: Vec3A, pixel: f32) -> Vec3A {
        let lighting = self.lighting();
        let (sun, moon) = (self.sky.ephemeris().sun.as_vec3a(), self.sky.ephemeris().moon.as_vec3a());
        let radius = DISC_RADIUS.max(pixel);
        let coverage = |centre: Vec3A| saturate(0.5 + (radius - direction.distance(centre)) / pixel.max(1e-6));
        let across = (direction - moon) / radius;
        let normal = across - moon * saturate(1.0 - across.length_squared()).sqrt();
        let side = moon.cross(Vec3A::Y).normalize_or_zero();
        let maria = cloud_map::sample(Vec2::new(across.dot(side), across.dot(side.cross(moon))) * 0.09, 0.0);
        let lit = saturate(8.0 * normal.dot(sun)) * (0.45 + 0.55 * maria) * (DISC_RADIUS / radius).powi(2);
        let behind = lighting.sun_disc * coverage(sun) / (radius * radius) + self.star(direction, pixel);
        behind.lerp(lighting.moon_disc * lit, coverage(moon))
    }

    fn star(&self, direction: Vec3A, pixel: f32) -> Vec3A {
        let fixed = self.stars_from_world * direction;
        let cell = (fixed * STAR_CELLS).floor();
        let [x, y, z] = cell.to_array().map(|index| (index + STAR_CELLS) as u32);
        let hash = pcg(x | y << 8 | z << 16);
        let place = Vec3A::from_array([0, 8, 16].map(|shift| (hash >> shift & 255) as f32 / 255.0));
        let centre = (cell + 0.3 + 0.4 * place) / STAR_CELLS;
        if (centre.length() - 1.0).abs() > 0.1 / STAR_CELLS {
            return Vec3A::ZERO;
        }
        let brightness = ((pcg(hash) >> 20) as f32 / 4096.0 + 1e-3).powf(-0.8);
        let color = Vec3A::new(0.8, 0.95, 1.3).lerp(Vec3A::new(1.3, 0.95, 0.7), (hash >> 24) as f32 / 255.0);
        let sigma = (0.6 * pixel).clamp(1e-5, 0.07 / STAR_CELLS);
        let falloff = (-0.5 * fixed.distance_squared(centre.normalize()) / (sigma * sigma)).exp();
        color * (self.lighting().star * brightness * falloff / (2.0 * sigma * sigma) * saturate(5.0 * direction.y))
    }
}
