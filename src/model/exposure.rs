//! The unit in which a physical scene's light is counted, and the exposure that follows from it.
//!
//! Shading counts light in units of the scene's white, so that half floats hold a sunlit yard and a dim cab alike.
//! Values with no unit of their own, such as an emission or the colour of a plain light, are in that unit too.

use glam::DVec3;
use std::{f64::consts::PI, ops::RangeInclusive};
use vizir_formats::scene::{Light, LightKind};

/// The luminance of white in cd/m², where nothing in a scene says what it is. It is about a monitor's.
const PLAIN_WHITE: f64 = 100.0;

/// At these exposures half floats hold all that can be seen, with highlights of over 400 times white.
const PLAIN_EXPOSURES: RangeInclusive<f32> = 1.0 / 64.0..=64.0;

/// What a scene's lights say of its brightness when it is opened. Nothing that happens later changes it, so a scene whose
/// lamps are switched off goes dark, and all screens and replicas agree.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Metering {
    /// The illuminance in lux that is shown as white, if any light is photometric.
    white_lux: Option<f64>,
    /// The brightest sun that has no unit.
    plain_sun: f64,
}

/// How a scene's light is counted and shown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LightUnit {
    metering: Metering,
    /// It is that of a sky, whose white level changes with the hour.
    adapts: bool,
}

/// The illuminance in lux that is shown as white at night, where the scene has opened with no photometric lamp.
const NIGHT_WHITE_LUX: f64 = 30.0;

impl Metering {
    /// Each import has metered its own lights. A sun decides among them, and else the median lamp, so that one vehicle's
    /// headlamps do not darken a hall.
    pub fn new<'a>(lights: impl Iterator<Item = &'a Light>) -> Self {
        let mut scales = Vec::new();
        let mut sun_scale = 0.0f64;
        let mut plain_sun = 0.0f64;
        for light in lights {
            scales.extend(light.photometric_scale);
            match (light.kind, light.photometric_scale) {
                (LightKind::Directional, Some(scale)) => sun_scale = sun_scale.max(scale),
                (LightKind::Directional, None) => plain_sun = plain_sun.max(DVec3::from(light.color).max_element()),
                _ => {}
            }
        }
        scales.sort_by(f64::total_cmp);
        Self { white_lux: scales.get(scales.len() / 2).map(|median| median.max(sun_scale)), plain_sun }
    }

    /// An environment map's texels are in cd/m², and are shown as they are.
    pub fn unit(self, has_map: bool) -> LightUnit {
        LightUnit { metering: if has_map { Self { white_lux: Some(PI), plain_sun: 0.0 } } else { self }, adapts: false }
    }

    /// Returns the unit of the lamps under a black sky, in which they reach farthest.
    pub fn night_unit(self) -> LightUnit {
        let white_lux = self.white_lux.or(Some(NIGHT_WHITE_LUX));
        LightUnit { metering: Self { white_lux, plain_sun: 0.0 }, adapts: true }
    }
}

impl LightUnit {
    /// Returns the unit in which so many lux are white.
    pub fn with_white(lux: f64) -> Self {
        Self { metering: Metering { white_lux: Some(lux), plain_sun: 0.0 }, adapts: false }
    }

    /// Returns whether it is that of a scene with a sky.
    pub fn adapts(self) -> bool {
        self.adapts
    }

    /// Returns an illuminance in this unit.
    pub fn of_lux(self, lux: f64) -> f64 {
        self.metering.white_lux.map_or(1.0, |white| lux / white)
    }

    /// Returns a [night unit](Metering::night_unit) under a sky that has this white level in lux.
    pub fn adapted_to(mut self, sky_white_lux: f64) -> Self {
        self.metering.white_lux = self.metering.white_lux.map(|white| white + sky_white_lux);
        self
    }

    /// Returns what a light's colour is multiplied by to have its true strength.
    pub fn scale_of(self, light: &Light) -> f64 {
        light.photometric_scale.zip(self.metering.white_lux).map_or(1.0, |(scale, white)| scale / white)
    }

    /// Returns an intensity of one candela, in this unit times square metres.
    pub fn candela(self) -> f64 {
        self.metering.white_lux.map_or(1.0 / PLAIN_WHITE, |white| PI / white)
    }

    /// Returns what shaded light is multiplied by before tone mapping. `stated` is the user's exposure, which multiplies
    /// luminance in cd/m², or under a sky the light as the hour has exposed it.
    pub fn exposure(self, stated: Option<f64>) -> f32 {
        let luminance_of_one = self.metering.white_lux.filter(|_| !self.adapts).map_or(1.0, |white| white / PI);
        stated.map_or(1.0 / self.metering.plain_sun.max(1.0), |stated| stated * luminance_of_one) as f32
    }

    /// Returns the part of the exposure that the rasteriser applies before it stores light in half floats (Lagarde and de
    /// Rousiers, "Moving Frostbite to PBR", 2014). It is 1 where that is not needed, since an author's shader may not apply
    /// it. A sky's unit follows its light, and so never needs it.
    pub fn pre_exposure(self, stated: Option<f64>) -> f32 {
        let exposure = self.exposure(stated);
        if self.adapts || PLAIN_EXPOSURES.contains(&exposure) { 1.0 } else { exposure }
    }
}
