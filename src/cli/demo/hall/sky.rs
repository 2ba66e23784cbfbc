//! The environment map: a morning sky with some cloud, over level ground. It has the glow of a sun that stands over the
//! map's +Z, but no disc, since a directional light gives the sun's own light and shadows.

use crate::cli::demo::noise::{fractal, smoothstep};
use glam::{DVec2, DVec3, Vec3Swizzles};
use image::{ImageFormat, Rgb32FImage};
use std::{
    f64::consts::{PI, TAU},
    io::Cursor,
};

const SIZE: [u32; 2] = [768, 384];
/// In degrees, as the scene file has it.
const SUN_ELEVATION: f64 = 27.0;

const ZENITH: DVec3 = DVec3::new(0.42, 0.86, 1.55);
const HORIZON: DVec3 = DVec3::new(1.6, 1.9, 2.15);
const SUNLIGHT: DVec3 = DVec3::new(1.0, 0.85, 0.66);
const GROUND: DVec3 = DVec3::new(0.6, 0.56, 0.48);

/// Returns the radiance from a direction, with Y up.
fn radiance(direction: DVec3) -> DVec3 {
    let (sine, cosine) = SUN_ELEVATION.to_radians().sin_cos();
    let from_sun = direction.angle_between(DVec3::new(0.0, sine, cosine));
    let aureole = SUNLIGHT * (9.0 * (-from_sun / 0.16).exp() + 2.2 * (-from_sun / 0.7).exp());
    let height = direction.y.max(0.0);
    let clear = ZENITH.lerp(HORIZON, (-4.0 * height).exp());

    // The clouds lie in a level layer, so they crowd toward the horizon. The thick ones are darker below.
    let density = fractal(direction.xz() / (height + 0.15) / 16.0 + DVec2::splat(0.3), 14, 5);
    let cloud = DVec3::new(2.7, 2.6, 2.5) * (1.0 - 0.4 * smoothstep(0.08, 0.25, density));
    let sky = clear.lerp(cloud, smoothstep(0.0, 0.12, density) * smoothstep(0.0, 0.12, height)) + aureole;
    GROUND.lerp(sky, smoothstep(-0.02, 0.0, direction.y))
}

/// Returns the map as a Radiance file.
pub fn hdr_file() -> Vec<u8> {
    let [width, height] = SIZE;
    let image = Rgb32FImage::from_fn(width, height, |x, y| {
        let azimuth = TAU * ((f64::from(x) + 0.5) / f64::from(width) - 0.5);
        let (across, up) = (PI * (f64::from(y) + 0.5) / f64::from(height)).sin_cos();
        radiance(DVec3::new(across * azimuth.cos(), up, across * azimuth.sin())).as_vec3().to_array().into()
    });
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Hdr).expect("memory takes any image of floats");
    file.into_inner()
}
