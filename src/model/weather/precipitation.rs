//! Falling rain and snow, and the splashes of rain, as sprites.
//!
//! The drops of a [`Shell`] stand still in a lattice that falls and drifts as a whole, and each cell seeds its own. So they
//! are anchored in the world, and only the cells in view cost anything. Farther shells have fewer and larger drops, each of
//! which stands for many.

use super::shelter::{RAIN_SPEED, Shelter};
use crate::model::{bounds::Aabb, camera::Camera, sky::Sky};
use glam::{DVec2, DVec3, I64Vec3, Vec3A, Vec3Swizzles, Vec4};
use std::f64::consts::TAU;

/// The most sprites of a view. One that saw half of all directions, in the heaviest sleet, would have fewer.
pub const MAX_SPRITES: usize = 1 << 17;

/// A snowflake's terminal velocity, in metres a second.
const SNOW_SPEED: f64 = 1.1;
/// How far a flake of the nearest shell strays from its path along each axis, in metres.
const FLUTTER: f64 = 0.09;
/// A drop is smeared over the way that it makes in so many seconds, as the eye sees it.
const EXPOSURE: f32 = 1.0 / 45.0;
const CELLS_IN_REACH: f64 = 3.0;
/// The least radius of a sprite, in pixels. A thinner one would fall between them.
const MIN_RADIUS: f32 = 0.9;

/// Splashes lie within so many metres of the eye's line of fall, one to a square of the next side.
const SPLASH_REACH: f64 = 12.0;
const SPLASH_SPACING: f64 = 0.5;
const SPLASH_SECONDS: f64 = 0.14;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum SpriteKind {
    #[default]
    Raindrop,
    Snowflake,
    /// It lies where the line of fall through its centre first meets a surface, and has its axes for a pixel of no size.
    Splash,
}

/// A soft ellipse that faces the eye. The default one is clear.
#[derive(Default)]
pub struct Sprite {
    pub kind: SpriteKind,
    /// From the eye.
    pub centre: Vec3A,
    /// Its half axes, the longer first.
    pub axes: [Vec3A; 2],
    /// That of its middle.
    pub opacity: f32,
}

/// The drops that are drawn between two distances from the eye.
struct Shell {
    /// In metres. Drops fade in up to twice the first.
    distances: [f32; 2],
    /// The drops of a cell in the heaviest rain. Snow is denser, since it falls more slowly.
    count: f64,
    /// What multiplies a drop's size, and its speed.
    scale: f32,
    pace: f64,
}

const SHELLS: [Shell; 4] = [
    Shell { distances: [0.3, 3.0], count: 36.0, scale: 1.0, pace: 1.0 },
    Shell { distances: [1.0, 8.0], count: 80.0, scale: 1.6, pace: 0.9 },
    Shell { distances: [3.0, 21.0], count: 170.0, scale: 3.0, pace: 1.1 },
    Shell { distances: [8.0, 56.0], count: 220.0, scale: 6.0, pace: 0.95 },
];

/// Returns the drops and flakes that a camera may see, whether or not they are sheltered. `height` is the picture's in
/// pixels. An orthographic view has no eye for them to fall around.
pub fn falling(sky: &Sky, camera: &Camera, height: u32) -> Vec<Sprite> {
    let mut sprites = Vec::new();
    let kinds = [(SpriteKind::Raindrop, sky.conditions.rain), (SpriteKind::Snowflake, sky.conditions.snow)];
    let pixel = (2.0 * camera.half.y / f64::from(height)) as f32;
    for (index, shell) in SHELLS.iter().enumerate().rev().filter(|_| !camera.orthographic) {
        for (kind, intensity) in kinds.into_iter().filter(|&(_, intensity)| intensity > 0.0) {
            let seed = (2 * index + kind as usize) as u64;
            Lattice { sky, camera, shell, kind, intensity, pixel, seed }.add_sprites(&mut sprites);
        }
    }
    sprites
}

/// Returns the splashes around an eye.
pub fn splashes(sky: &Sky, camera: &Camera) -> Vec<Sprite> {
    let mut sprites = Vec::new();
    let rain = sky.conditions.rain as f32;
    if rain <= 0.0 || camera.orthographic {
        return sprites;
    }
    let rotation = Shelter::new(sky, camera.position).rotation;
    let eye = (rotation.inverse() * camera.position).xy() / SPLASH_SPACING;
    let reach = DVec2::splat(SPLASH_REACH / SPLASH_SPACING);
    for cell in cells_between((eye - reach).extend(0.0), (eye + reach).extend(0.0)) {
        let cycle = sky.time / SPLASH_SECONDS + random_of(cell, u64::MAX).f64();
        let random = four_numbers(&mut random_of(cell, cycle.floor() as i64 as u64));
        let aside = ((cell.xy().as_dvec2() - eye) + DVec2::new(random.x.into(), random.y.into())) * SPLASH_SPACING;
        if random.z >= rain || aside.length() >= SPLASH_REACH {
            continue;
        }
        let age = (cycle - cycle.floor()) as f32;
        let radius = (0.02 + 0.03 * random.w) * (0.4 + age.sqrt());
        sprites.push(Sprite {
            kind: SpriteKind::Splash,
            centre: (rotation * aside.extend(0.0)).as_vec3a(),
            axes: [Vec3A::X * radius, Vec3A::Y * 0.6 * radius],
            opacity: 0.4 * (1.0 - age) * ramp(aside.length() as f32, SPLASH_REACH as f32, 0.6 * SPLASH_REACH as f32),
        });
    }
    sprites
}

/// The raindrops or the snowflakes of one shell.
struct Lattice<'a> {
    sky: &'a Sky,
    camera: &'a Camera,
    shell: &'a Shell,
    kind: SpriteKind,
    intensity: f64,
    /// A pixel's side, one metre ahead.
    pixel: f32,
    seed: u64,
}

impl Lattice<'_> {
    fn add_sprites(&self, sprites: &mut Vec<Sprite>) {
        let Self { sky, camera, shell, .. } = *self;
        let is_snow = self.kind == SpriteKind::Snowflake;
        let [near, far] = shell.distances;
        let side = f64::from(far) / CELLS_IN_REACH;
        let fall = DVec3::NEG_Y * shell.pace * if is_snow { SNOW_SPEED } else { RAIN_SPEED };
        let velocity = (fall + sky.conditions.wind).as_vec3a();
        let smear = velocity * (0.5 * EXPOSURE * if is_snow { 0.25 } else { shell.scale.sqrt() });
        let flutter = if is_snow { FLUTTER * f64::from(shell.scale).sqrt() } else { 0.0 };
        let margin = 1.5 * smear.length() + 0.02 * shell.scale + 4.0 * self.pixel * far + 1.8 * flutter as f32;

        let planes = Camera { position: DVec3::ZERO, ..*camera }.frustum().planes_from(DVec3::ZERO);
        let sides = [0, 1, 2, 3].map(|index| Vec3A::from_slice(&planes[index]).normalize_or_zero());
        let is_in_view = |centre: Vec3A, radius: f32| sides.iter().all(|side| side.dot(centre) > -radius);

        let eye = (camera.position - sky.drift - fall * sky.time) / side;
        let reach = CELLS_IN_REACH + flutter / side;
        let count = shell.count * self.intensity * if is_snow { 1.8 } else { 1.0 };
        for cell in cells_between(eye - reach, eye + reach) {
            let corner = (cell.as_dvec3() - eye) * side;
            let bounds = Aabb { min: corner - flutter, max: corner + side + flutter };
            if bounds.distance_squared(DVec3::ZERO) > f64::from(far * far)
                || !is_in_view(bounds.centre().as_vec3a(), 0.87 * side as f32 + margin)
            {
                continue;
            }
            let mut random = random_of(cell, self.seed);
            for index in 0..count.ceil() as u32 {
                let [place, motion] = [(); 2].map(|()| four_numbers(&mut random));
                let mut centre = corner.as_vec3a() + Vec3A::from_vec4(place) * side as f32;
                if !is_in_view(centre, margin) {
                    continue;
                }
                if is_snow {
                    centre += flutter as f32 * self.fluttering(motion);
                }
                let distance = centre.length();
                // The last drop of a cell fades in as the fall grows.
                let presence = (count - f64::from(index)).min(1.0) as f32
                    * ramp(distance, near, 2.0 * near)
                    * ramp(distance, far, 0.7 * far);
                if presence > 0.0 {
                    sprites.push(self.sprite(centre, smear, place.w, presence));
                }
            }
        }
    }

    /// Returns how far a flake is off its path, from -1 to 1 along each axis.
    fn fluttering(&self, random: Vec4) -> Vec3A {
        let sway = |phase: f32, rate: f32| {
            let turns = f64::from(phase) + self.sky.time * (0.15 + 0.5 * f64::from(rate));
            ((turns.fract() * TAU) as f32).sin()
        };
        Vec3A::new(sway(random.x, random.y), 0.5 * sway(random.y, random.z), sway(random.z, random.w))
    }

    /// `smear` is half of the way that it is seen to make, and `size` is from 0 to 1.
    fn sprite(&self, centre: Vec3A, smear: Vec3A, size: f32, presence: f32) -> Sprite {
        let size = size * size;
        let heaviness = 0.6 + 0.4 * self.intensity as f32;
        let (radius, smear, opacity) = match self.kind {
            SpriteKind::Snowflake => (0.004 + 0.006 * size, smear, 1.0),
            _ => (0.0009 + 0.0012 * size, smear * (0.7 + 0.6 * size) * heaviness, 0.45),
        };
        let radius = radius * self.shell.scale * heaviness;
        let (sight, distance) = centre.normalize_and_length();
        let (along, length) = smear.reject_from_normalized(sight).normalize_and_length();
        let along = if length > 1e-6 { along } else { sight.any_orthonormal_vector() };
        // A pixel is narrower away from the middle of the picture, which is ignored so that all screens agree.
        let least = MIN_RADIUS * self.pixel * distance;
        let drawn = [(radius + length).max(least), radius.max(least)];
        // Only a part of the light is conserved, since the eye sees finer streaks than a screen can show.
        let dilution = ((radius + length) * radius / (drawn[0] * drawn[1])).powf(0.6);
        Sprite {
            kind: self.kind,
            centre,
            axes: [along * drawn[0], along.cross(sight) * drawn[1]],
            opacity: opacity * presence * dilution,
        }
    }
}

/// Rises from 0 at `from` to 1 at `to`.
fn ramp(value: f32, from: f32, to: f32) -> f32 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// Returns the unit cells that a box touches.
fn cells_between(min: DVec3, max: DVec3) -> impl Iterator<Item = I64Vec3> {
    let [min, max] = [min, max].map(|corner| corner.floor().as_i64vec3());
    (min.x..=max.x)
        .flat_map(move |x| (min.y..=max.y).flat_map(move |y| (min.z..=max.z).map(move |z| I64Vec3::new(x, y, z))))
}

fn random_of(cell: I64Vec3, seed: u64) -> fastrand::Rng {
    let mix = |seed: u64, coordinate: i64| fastrand::Rng::with_seed(seed ^ coordinate as u64).u64(..);
    fastrand::Rng::with_seed(cell.to_array().into_iter().fold(mix(seed, 0), mix))
}

/// Each is from 0 to 1.
fn four_numbers(random: &mut fastrand::Rng) -> Vec4 {
    let bits = random.u64(..);
    Vec4::from([0, 16, 32, 48].map(|shift| f32::from((bits >> shift) as u16))) / 65536.0
}
