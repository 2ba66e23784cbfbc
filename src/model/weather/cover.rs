//! Water and snow on a surface, as in `shaders/include/weathering.wgsl`. A wet surface is darker and smoother (Lagarde,
//! "Water drop 3: Physically based wet surfaces", 2013).

use super::shelter::fall_direction;
use crate::model::{
    brdf::Brdf,
    pbr::PbrMaterial,
    ramps::smoothstep,
    sky::{Sky, interiors::ViewInteriors},
};
use glam::{DVec2, DVec3, FloatExt, Mat2, UVec2, Vec2, Vec2Swizzles, Vec3, Vec3A, Vec3Swizzles};

/// The patterns repeat after so many metres, and the ripples after so many seconds.
const PATTERN_PERIOD: f64 = 2048.0;
const RIPPLE_PERIOD: f64 = 256.0;

const SNOW_ALBEDO: Vec3A = Vec3A::new(0.84, 0.86, 0.89);
const SNOW_ROUGHNESS: f32 = 0.75;
const WATER_F0: f32 = 0.02;
/// What a soaked porous surface loses of its diffuse light.
const DARKENING: f32 = 0.55;

/// What lies on the surfaces of a scene, for positions that are taken from an origin.
#[derive(Clone)]
pub struct Weathering {
    pub fall: Vec3A,
    pub interiors: ViewInteriors,
    /// Where the origin lies in the patterns.
    pub pattern_origin: Vec2,
    /// Counts the lives of ripples.
    pub ripple_cycles: f32,
    pub rain: f32,
    pub wetness: f32,
    pub snow_cover: f32,
}

/// A point of a surface that has no shelter.
pub struct ExposedPoint {
    pub position: Vec3A,
    /// Its unit normal, with and without its normal map.
    pub normal: Vec3A,
    pub smooth_normal: Vec3A,
    /// The metres of it that a pixel spans.
    pub footprint: f32,
}

/// What lies on a point. Each share is from 0 to 1.
pub struct Cover {
    wet: f32,
    puddle: f32,
    snow: f32,
    /// What darkens the snow's hollows, which an overcast sky would leave without relief.
    snow_shade: f32,
    /// That of the water.
    roughness: f32,
    pub normal: Vec3A,
}

impl Weathering {
    pub fn new(sky: &Sky, origin: DVec3) -> Self {
        Self {
            fall: fall_direction(sky).as_vec3a(),
            interiors: ViewInteriors::new(&sky.interiors, origin),
            pattern_origin: origin.xz().rem_euclid(DVec2::splat(PATTERN_PERIOD)).as_vec2(),
            ripple_cycles: (1.5 * sky.time).rem_euclid(RIPPLE_PERIOD) as f32,
            rain: sky.conditions.rain as f32,
            wetness: sky.conditions.wetness as f32,
            snow_cover: sky.conditions.snow_cover as f32,
        }
    }

    pub fn cover(&self, point: &ExposedPoint) -> Cover {
        let &ExposedPoint { position, normal, smooth_normal, footprint } = point;
        let at = position.xz() + self.pattern_origin;
        let turned = Mat2::from_cols_array(&[2.0, 1.0, -1.0, 2.0]);
        let broad = noise(turned * at * 0.125, 0.28 * footprint);
        let medium = noise(turned.transpose() * at * 0.5, 1.1 * footprint);
        let fine = noise(turned * at * 4.0, 9.0 * footprint);

        let wet = self.wetness * (0.55 - 1.2 * smooth_normal.dot(self.fall)).clamp(0.0, 1.0);
        let height = 0.5 + 0.68 * broad.z + 0.26 * medium.z + 0.06 * fine.z;
        let depth = 0.6 * wet * smoothstep(0.99, 0.998, smooth_normal.y) - 0.18 - height;
        let puddle = smoothstep(-0.02, 0.03, depth);
        let roughness = 0.42.lerp(0.24, smoothstep(-0.3, 0.0, depth)).lerp(0.04, puddle);

        let facing = (normal + smooth_normal).normalize_or_zero().dot((Vec3A::Y - 0.5 * self.fall).normalize());
        let amount = self.snow_cover * smoothstep(0.25, 0.75, facing);
        // Where the grain is too fine to be seen, its specks make a wider ramp.
        let blur = 0.25 * (9.0 * footprint - 0.5).clamp(0.0, 1.0);
        let patches =
            smoothstep(-blur, 0.3 + blur, 1.4 * amount - 0.5 - 0.14 * broad.z - 0.2 * medium.z - 0.5 * fine.z);
        let snow = (0.4 * amount).lerp(1.0, patches);

        let tilted = |slopes: Vec2| smooth_normal - Vec3A::new(slopes.x, 0.0, slopes.y);
        let ripples = self.ripples(at * 4.0) + 0.45 * (turned.transpose() * self.ripples(turned * at * 2.0));
        let water = tilted(ripples * (1.0 - footprint / 0.06).max(0.0));
        let drifts = tilted(0.05 * (turned * medium.xy()) + 0.03 * (turned.transpose() * fine.xy()));
        let normal = normal.lerp(water, puddle.max(0.3 * wet)).lerp(drifts, snow * amount).normalize_or_zero();
        let snow_shade = 0.94 + 0.1 * broad.z + 0.08 * medium.z + 0.06 * fine.z;
        Cover { wet: wet * (1.0 - snow), puddle: puddle * (1.0 - snow), snow, snow_shade, roughness, normal }
    }

    /// Returns the slopes of rings that spread in the cells of a unit grid.
    fn ripples(&self, at: Vec2) -> Vec2 {
        let cell = at.floor().as_ivec2().as_uvec2() & 255;
        let cycles = self.ripple_cycles + unit(hash(cell));
        let bits = hash(cell + (cycles as u32 & 255) * UVec2::new(263, 0));
        let random = Vec3::from([0, 8, 16].map(|shift| f32::from((bits >> shift) as u8) / 255.0));
        let offset = at.fract_gl() - 0.35 - 0.3 * random.xy();
        let distance = offset.length().max(1e-4);
        let wave = ((distance - 0.27 * cycles.fract()) / 0.08).clamp(-1.0, 1.0);
        let strength = if random.z < self.rain { 0.9 * (1.0 - cycles.fract()) } else { 0.0 };
        offset / distance * strength * wave * (1.0 - wave * wave).powi(2)
    }
}

impl Cover {
    fn diffuse_color(&self, dry: Vec3A, porosity: f32) -> Vec3A {
        (dry * (1.0 - DARKENING * porosity * self.wet) * (1.0 - 0.4 * self.puddle))
            .lerp(SNOW_ALBEDO * self.snow_shade, self.snow)
    }

    pub fn apply_to_pbr(&self, material: &mut PbrMaterial) {
        let Self { wet, snow, .. } = *self;
        material.diffuse_color = self.diffuse_color(material.diffuse_color, smoothstep(0.2, 0.6, material.roughness));
        material.roughness =
            material.roughness.lerp(material.roughness.min(self.roughness), wet).lerp(SNOW_ROUGHNESS, snow);
        material.f0 = material.f0.max(Vec3A::splat(WATER_F0 * wet)).lerp(Vec3A::splat(WATER_F0), snow);
        material.f90 = material.f90.max(wet);
        material.metallic *= 1.0 - snow;
        material.sheen_color *= 1.0 - wet.max(snow);
        material.clearcoat *= 1.0 - snow;
    }

    pub fn apply_to_blinn_phong(&self, brdf: &mut Brdf) {
        let alpha_squared = self.roughness.max(0.15).powi(4);
        brdf.albedo = self.diffuse_color(brdf.albedo, (1.0 - brdf.specular.max_element()).clamp(0.0, 1.0));
        brdf.specular = brdf.specular.max(Vec3A::splat(self.wet * WATER_F0 * 0.25 / alpha_squared)) * (1.0 - self.snow);
        brdf.shininess = brdf.shininess.lerp(brdf.shininess.max(2.0 / alpha_squared - 2.0), self.wet);
    }

    /// Returns the share of the sky that the water mirrors, for a BRDF that has no term for it.
    pub fn mirrored_share(&self, to_eye: Vec3A) -> f32 {
        let grazing = (1.0 - self.normal.dot(to_eye)).clamp(0.0, 1.0).powi(5);
        self.wet * WATER_F0.lerp(1.0 - 2.0 * self.roughness, grazing)
    }
}

fn hash(cell: UVec2) -> u32 {
    let sum = cell.x.wrapping_mul(0x9e37_79b1).wrapping_add(cell.y.wrapping_mul(0x7feb_352d));
    let mixed = (sum ^ sum >> 15).wrapping_mul(0x2c1b_3c6d);
    mixed ^ mixed >> 13
}

fn unit(bits: u32) -> f32 {
    (bits >> 16) as f32 / 65536.0
}

/// Returns the slopes of value noise, and in z its value from -0.5 to 0.5. It fades as `footprint` nears a cell.
fn noise(at: Vec2, footprint: f32) -> Vec3 {
    let low = at.floor().as_ivec2().as_uvec2();
    let corners = [[0, 0], [1, 0], [0, 1], [1, 1]];
    let [a, b, c, d] = corners.map(|corner| unit(hash(low.wrapping_add(corner.into()) & 255)) - 0.5);
    let within = at.fract_gl();
    let share = within * within * (3.0 - 2.0 * within);
    let slopes = (Vec2::new(b - a, c - a) + (a - b - c + d) * share.yx()) * 6.0 * within * (1.0 - within);
    slopes.extend(a.lerp(b, share.x).lerp(c.lerp(d, share.x), share.y)) * (1.5 - footprint).clamp(0.0, 1.0)
}
