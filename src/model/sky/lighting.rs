//! The light of one hour and one weather: what the sun, the moon, the sky, the clouds and the haze each give.
//!
//! It is worked out in lux, with radiances times π, and then divided by the [white level](white_lux).

use super::{
    atmosphere::{self, ATMOSPHERE, EYE_HEIGHT, henyey_greenstein},
    ephemeris::Ephemeris,
    prefilter,
    table::{SKY_VIEW_SIZE, Table, grid, sky_view_direction, sky_view_uv},
    weather::Conditions,
};
use glam::{FloatExt, Vec2, Vec3A, Vec3Swizzles};

/// Illuminances above the atmosphere.
const SUN_LUX: f32 = 128_000.0;
const FULL_MOON_LUX: f32 = 0.3;
/// Airglow and starlight on the ground.
const NIGHT_LUX: f32 = 0.002;
/// Moonlight is really reddish. It looks blue to an eye that sees by its rods, and is shown so.
const NIGHT_TINT: Vec3A = Vec3A::new(0.8, 1.0, 1.4);
/// The sine of the sun's elevation below which the moon casts the shadows.
const SUN_GONE: f32 = -0.05;

/// The metres from the ground to the clouds' base.
pub const CLOUD_BASE: f32 = 1400.0;
/// Where the cloud map is this far above its threshold, no sunlight comes through. `sky.wgsl` has the same number.
pub const CLOUD_EDGE: f32 = 0.14;
const HAZE_ASYMMETRY: f32 = 0.7;
/// The sky fades to the horizon's colour through this many metres of clear air, so that far ground meets it with no seam.
const HORIZON_BLEND: f32 = 120.0;
/// The metres from an eye to the ground that is drawn below the horizon. It is far, so that the horizon is soft.
pub const GROUND_DEPTH: f32 = 60.0;
const GROUND_ALBEDO: Vec3A = Vec3A::new(0.16, 0.155, 0.13);
const SNOW_ALBEDO: Vec3A = Vec3A::splat(0.7);

fn luminance(color: Vec3A) -> f32 {
    color.dot(Vec3A::new(0.2126, 0.7152, 0.0722))
}

/// Returns light as it comes out of thick cloud or fog, which has gathered it from all the sky.
fn greyed(color: Vec3A) -> Vec3A {
    color.lerp(luminance(color) * Vec3A::new(0.93, 1.0, 1.12), 0.7)
}

/// Indoors, the eye adapts to no less than this. Else the dusk would look brighter from a lit hall than from the yard.
const LIT_HALL_LUX: f32 = 300.0;

/// Returns the illuminance that is shown as white. An eye adapts only in part, so dusk and night stay darker than day.
fn white_lux(illuminance: f32) -> f32 {
    /// The decimal logarithm of an illuminance, and the share of white that it is shown as.
    const BRIGHTNESS: [(f32, f32); 6] = [(-2.3, 0.045), (-0.5, 0.27), (1.3, 0.34), (3.3, 0.75), (4.3, 1.3), (5.1, 2.0)];
    let level = illuminance.log10();
    let index = BRIGHTNESS.partition_point(|&(from, _)| from < level).clamp(1, BRIGHTNESS.len() - 1);
    let [(low, dim), (high, bright)] = [BRIGHTNESS[index - 1], BRIGHTNESS[index]];
    illuminance / dim.lerp(bright, ((level - low) / (high - low)).clamp(0.0, 1.0))
}

/// The air near the ground, outside the ground fog.
#[derive(Clone, Copy)]
pub struct Air {
    /// The extinction per metre of clear air, and what haze adds to it.
    pub clear: Vec3A,
    pub haze: f32,
    /// The metres of haze above the eye.
    pub haze_depth: f32,
}

impl Air {
    fn new(extinction: f32) -> Self {
        let fine_day = atmosphere::ground_extinction();
        let clear = fine_day * (extinction / fine_day.y).min(1.0);
        let haze = (extinction - clear.y).max(0.0);
        // Haze fills the boundary layer. The denser a fog, the shallower it is, and its optical depth stays under 5.
        Self { clear, haze, haze_depth: 1.0 / (1e-3 + haze / 5.0) }
    }

    /// Returns the haze's optical depth along a direction whose upward component is `up`.
    fn haze_along(&self, up: f32) -> f32 {
        self.haze * self.haze_depth / up.max(0.02)
    }
}

/// All colours are in units of the white level. `sky.wgsl` has the shading that is in this and in [`super::shading`].
pub struct SkyLighting {
    /// The illuminance that is shown as white.
    pub white_lux: f32,
    /// The share of the light in the open that the eye has adapted to. It is 1 but in a hall by day.
    pub adapted_share: f32,
    /// What takes light back to the exposure of the open.
    pub outdoor_gain: f32,
    /// The unit vector to the light that casts the shadows: the sun, or at night the moon.
    pub key_direction: Vec3A,
    /// Its irradiance in a gap between the clouds. It is black under a closed cover.
    pub key_color: Vec3A,
    /// The irradiance of level ground without the key light, and with it. Both are means over the clouds' shadows.
    pub ambient: Vec3A,
    pub total: Vec3A,

    pub air: Air,
    /// The radiance of thick haze is the first, and the second times a phase function around the key light.
    pub haze_ambient: Vec3A,
    pub haze_glow: Vec3A,
    /// Clouds are where the [cloud map](super::cloud_map) is above this.
    pub cloud_threshold: f32,
    /// The radiance of a cloud in its own shadow, and what the key light adds to that.
    pub cloud_shade: Vec3A,
    pub cloud_lit: Vec3A,
    /// The radiance of the ground below the horizon.
    pub ground: Vec3A,

    /// The irradiance from the sun's disc, and the radiance of the moon's lit side, behind haze and clouds.
    pub sun_disc: Vec3A,
    pub moon_disc: Vec3A,
    /// The irradiance from the faintest star.
    pub star: f32,

    /// The level unit vector towards the sun, around which the tables lie.
    pub sun_bearing: Vec2,
    /// The radiance of the sky without clouds and haze.
    pub clear_sky: Table,
    /// The radiance that things fade to through clear air.
    pub clear_airlight: Table,
    /// The whole sky and the ground, [prefiltered](prefilter).
    pub levels: [Table; 3],
}

/// Returns the moon's illuminance above the atmosphere, by Allen's phase law.
fn moon_lux(ephemeris: &Ephemeris) -> f32 {
    let phase = ephemeris.moon_phase_angle() as f32;
    FULL_MOON_LUX * 10f32.powf(-0.4 * (0.026 * phase + 4e-9 * phase.powi(4)))
}

/// Returns the sky-view LUT in lux. The table turns with the sun, so the moon's part is the same at every bearing.
fn clear_sky(sun_up: f32, moon_up: f32, moonlight: Vec3A) -> Table {
    let [width, height] = SKY_VIEW_SIZE;
    let mut upper = Vec::new();
    let mut night = Vec3A::ZERO;
    for uv in grid(SKY_VIEW_SIZE).skip(height / 2 * width) {
        if uv.x == 0.0 {
            // Airglow is brightest near the horizon.
            let airglow = NIGHT_LUX * NIGHT_TINT * (3.0 - 2.3 * uv.y);
            night = airglow + moonlight * ATMOSPHERE.radiance(uv.with_x(0.7), moon_up);
        }
        upper.push(night + SUN_LUX * ATMOSPHERE.radiance(uv, sun_up));
    }
    Table::new(SKY_VIEW_SIZE, upper[..width].repeat(height / 2).into_iter().chain(upper))
}

impl SkyLighting {
    /// The ephemeris has the world's axes.
    /// `daylight_factor` is the share of the light that the eye adapts to.
    pub fn new(ephemeris: &Ephemeris, conditions: &Conditions, daylight_factor: f32) -> Self {
        let (sun, moon) = (ephemeris.sun.as_vec3a(), ephemeris.moon.as_vec3a());
        let moonlight = moon_lux(ephemeris) * NIGHT_TINT;
        let (key_direction, in_space) = match sun.y > SUN_GONE {
            true => (sun, Vec3A::splat(SUN_LUX)),
            false => (moon, moonlight * (20.0 * (SUN_GONE - sun.y)).min(1.0)),
        };
        let key_up = key_direction.y.max(0.0);
        let direct = in_space * ATMOSPHERE.transmittance(EYE_HEIGHT, key_direction.y);
        let clear_sky = clear_sky(ephemeris.true_sun_up as f32, moon.y, moonlight);
        let skylight = prefilter::ground_irradiance(&Table::from_fn(prefilter::SIZE, |uv| clear_sky.at(uv)));

        // Clouds pass a share of all that falls on them, as grey light. Those that rain are thicker.
        let cover = conditions.clouds as f32;
        let closed = cover.powi(4);
        let above_clouds = skylight + direct * key_up;
        let passed = 0.3f32.lerp(0.14, conditions.rain.max(0.5 * conditions.snow) as f32);
        let cloud_shade = (0.75 * skylight + 0.11 * direct * key_up).lerp(passed * greyed(above_clouds), closed);
        let cloud_lit =
            0.3 * (1.0 - closed) * in_space * ATMOSPHERE.transmittance(CLOUD_BASE / 1e3 + 1.0, key_direction.y);
        let cloud_threshold = 1.0 - cover + 0.2 * (1.0 - cover).powi(8) - 0.4 * closed * closed;
        let below_clouds = above_clouds.lerp(cloud_shade + 0.3 * cloud_lit, cover);

        // What haze takes from the key light comes back as a glow around it and as even light. Its total transmittance is that of
        // Eddington's two-stream approximation.
        let air = Air::new(conditions.extinction as f32);
        let (depth, slant_depth) = (air.haze_along(1.0), air.haze_along(key_up));
        let is_open = cloud_threshold > -CLOUD_EDGE;
        let key_color = if is_open { direct * (-slant_depth).exp() } else { Vec3A::ZERO };
        let thinness = (-depth - 40.0 * conditions.fog_extinction as f32).exp();
        let haze_ambient = greyed(below_clouds) * 0.75f32.lerp(0.35, thinness) / (1.0 + 0.15 * depth);

        // Rays that run up or down get the light of the horizon's side, and not that of their own bearing.
        let clear_airlight = Table::from_fn(SKY_VIEW_SIZE, |uv| {
            let horizon = clear_sky.at(Vec2::new(uv.x.lerp(0.7, (2.0 * uv.y - 1.0).powi(2)), 0.5));
            horizon.lerp(0.75 * cloud_shade, cover * cover)
        });
        let mut lighting = Self {
            white_lux: 1.0,
            adapted_share: 1.0,
            outdoor_gain: 1.0,
            key_direction,
            key_color,
            ambient: Vec3A::ZERO,
            total: Vec3A::ZERO,
            air,
            haze_ambient,
            haze_glow: 0.1 * (1.0 - cover) * direct * (-0.5 * slant_depth).exp(),
            cloud_threshold,
            cloud_shade,
            cloud_lit,
            ground: Vec3A::ZERO,
            sun_disc: SUN_LUX * ATMOSPHERE.transmittance(EYE_HEIGHT, sun.y),
            moon_disc: FULL_MOON_LUX / atmosphere::DISC_RADIUS.powi(2) * ATMOSPHERE.transmittance(EYE_HEIGHT, moon.y),
            star: 2e-9,
            sun_bearing: sun.xz().normalize_or(Vec2::X),
            clear_sky,
            clear_airlight,
            levels: [(); 3].map(|()| Table::new([0; 2], [])),
        };
        lighting.gather(cover, conditions.snow_cover as f32);
        // The sky is in view, and so counts for more than its light. So does a low sun, which lights the walls.
        let seen = 2.5 * lighting.ambient + (1.0 - cover) * key_color * key_up.lerp(1.0, 0.2);
        let outdoors = luminance(seen);
        lighting.adapted_share = daylight_factor.max((LIT_HALL_LUX / outdoors).min(1.0));
        lighting.expose(white_lux(lighting.adapted_share * outdoors));
        lighting.outdoor_gain = lighting.white_lux / white_lux(outdoors);
        lighting
    }

    /// Finds the light on the ground, and then prefilters sky and ground together.
    fn gather(&mut self, cover: f32, snow_cover: f32) {
        let whole_sky = |lighting: &Self| {
            let radiance = |uv| lighting.mean_radiance(sky_view_direction(uv, lighting.sun_bearing), cover);
            Table::from_fn(prefilter::SIZE, radiance)
        };
        self.ambient = prefilter::ground_irradiance(&whole_sky(self));
        self.total = self.ambient + (1.0 - cover) * self.key_color * self.key_direction.y.max(0.0);
        self.ground = self.total * GROUND_ALBEDO.lerp(SNOW_ALBEDO, snow_cover);
        self.levels = prefilter::levels(&whole_sky(self));
    }

    fn expose(&mut self, white_lux: f32) {
        self.white_lux = white_lux;
        self.star /= white_lux;
        let Self {
            key_color, ambient, total, haze_ambient, haze_glow, cloud_shade, cloud_lit, ground, sun_disc, ..
        } = self;
        for color in [key_color, ambient, total, haze_ambient, haze_glow, cloud_shade, cloud_lit, ground, sun_disc] {
            *color /= white_lux;
        }
        // At its true radiance the moon would be a glare with no phase.
        self.moon_disc /= white_lux + self.moon_disc.max_element() / 2.0;
        for table in self.levels.iter_mut().chain([&mut self.clear_sky, &mut self.clear_airlight]) {
            table.scale(white_lux.recip());
        }
    }

    pub fn lookup(&self, table: &Table, direction: Vec3A) -> Vec3A {
        table.at(sky_view_uv(direction, self.sun_bearing))
    }

    /// Returns the radiance that things fade to along a direction, where haze and fog have an extinction.
    pub fn airlight(&self, direction: Vec3A, haze: f32) -> Vec3A {
        let of_haze =
            self.haze_ambient + self.haze_glow * henyey_greenstein(direction.dot(self.key_direction), HAZE_ASYMMETRY);
        let of_clear_air = self.lookup(&self.clear_airlight, direction);
        of_clear_air + (of_haze - of_clear_air) * (haze / (haze + self.air.clear))
    }

    /// Returns the metres to the clouds' base from so many below it.
    pub fn cloud_distance(up: f32, height: f32) -> f32 {
        2.0 * height / (up + (up * up + height / 30_000.0).sqrt())
    }

    /// Returns a cloud's radiance as it is seen from a distance.
    pub fn distant_cloud(&self, radiance: Vec3A, direction: Vec3A, distance: f32) -> Vec3A {
        self.lookup(&self.clear_airlight, direction).lerp(radiance, (-distance / 16_000.0).exp())
    }

    /// Returns the radiance of the sky with clouds of an opacity and of their mean colour, before haze.
    pub fn plain_sky(&self, direction: Vec3A, opacity: f32) -> Vec3A {
        let distance = Self::cloud_distance(direction.y, CLOUD_BASE);
        let cloud = self.distant_cloud(self.cloud_shade + 0.3 * self.cloud_lit, direction, distance);
        self.lookup(&self.clear_sky, direction).lerp(cloud, opacity)
    }

    /// Returns the share of the sky that is seen through the air. `fog_depth` is the optical depth of ground fog overhead.
    pub fn sky_transmittance(&self, up: f32, fog_depth: f32) -> Vec3A {
        let overhead = self.air.clear * HORIZON_BLEND + self.air.haze * self.air.haze_depth + fog_depth;
        (-overhead / up.max(1e-4)).exp()
    }

    /// Returns the radiance of the sky or the ground, with the clouds spread evenly and no ground fog.
    fn mean_radiance(&self, direction: Vec3A, cover: f32) -> Vec3A {
        let (behind, transmittance) = match direction.y > 0.0 {
            true => (self.plain_sky(direction, cover), self.sky_transmittance(direction.y, 0.0)),
            // Surfaces are lit by the ground next to them, and not by what lies behind the haze.
            false => (self.ground, (-(self.air.clear + self.air.haze) * 2.0 / (-direction.y).max(1e-4)).exp()),
        };
        let airlight = self.airlight(direction, self.air.haze);
        airlight + (behind - airlight) * transmittance
    }
}
