//! The hall's materials and their images.

use super::collada::{Document, Paint};
use glam::{DVec2, DVec3, DVec4};
use std::f64::consts::TAU;
use vizir_formats::texture::encode_png;

const PLAIN: [(&str, [f64; 3], f64); 11] = [
    ("Yellow", [0.96, 0.72, 0.08], 0.45),
    ("Frame", [0.24, 0.36, 0.5], 0.3),
    ("Dark", [0.15, 0.16, 0.18], 0.3),
    ("Steel", [0.62, 0.65, 0.69], 0.9),
    ("White", [0.86, 0.87, 0.86], 0.4),
    ("Green", [0.16, 0.47, 0.4], 0.45),
    ("Red", [0.74, 0.16, 0.12], 0.45),
    ("Blue", [0.12, 0.33, 0.68], 0.5),
    ("Wood", [0.66, 0.5, 0.32], 0.0),
    ("Line", [0.88, 0.72, 0.16], 0.1),
    ("Walkway", [0.27, 0.46, 0.38], 0.25),
];

/// From a place in the image, 0 to 1 each way, to sRGB and alpha.
type Texel = fn(DVec2) -> DVec4;

/// A material's name and kind, and the side and texels of its image.
pub type Image = (&'static str, Paint, u32, Texel);

const IMAGES: [Image; 5] = [
    ("Concrete", Paint::Mapped(0.3), 512, concrete),
    ("Cladding", Paint::Mapped(0.15), 128, cladding),
    ("Hazard", Paint::Mapped(0.3), 128, hazard),
    ("Glass", Paint::SeeThrough(1.0), 128, glass),
    ("Wire", Paint::SeeThrough(0.5), 64, wire),
];

/// Adds these, and a demo's `own`. Gives each image's name and its PNG file.
pub fn add(document: &mut Document, own: &[Image]) -> Vec<(&'static str, Vec<u8>)> {
    PLAIN.into_iter().for_each(|(name, color, shine)| document.material(name, Paint::Plain(color, shine)));
    document.material("Lamp", Paint::Glowing([4.0, 3.9, 3.5]));
    document.material("Signal", Paint::Glowing([0.2, 2.0, 0.6]));
    document.material("Screen", Paint::Glowing([0.1, 0.2, 0.25]));
    let image = |(name, paint, side, texel): Image| {
        document.material(name, paint);
        let places = (0..side * side)
            .map(|index| (DVec2::new((index % side).into(), (index / side).into()) + 0.5) / f64::from(side));
        let texels: Vec<u8> =
            places.flat_map(|at| texel(at).to_array().map(|value| (value * 255.0).round() as u8)).collect();
        (name, encode_png(side, side, &texels))
    };
    IMAGES.iter().chain(own).copied().map(image).collect()
}

/// Smooth noise from -0.5 to 0.5 that repeats with the image, with `cells` bumps along each side.
pub fn noise(at: DVec2, cells: u64) -> f64 {
    let (cell, within) = ((at * cells as f64).floor(), (at * cells as f64).fract());
    let value = |x: u64, y: u64| {
        let index = (cell.x as u64 + x) % cells + (cell.y as u64 + y) % cells * 4096 + (cells << 32);
        fastrand::Rng::with_seed(index.wrapping_mul(0x9E37_79B9_7F4A_7C15)).f64() - 0.5
    };
    let eased = within * within * (3.0 - 2.0 * within);
    let row = |y| value(0, y) + (value(1, y) - value(0, y)) * eased.x;
    row(0) + (row(1) - row(0)) * eased.y
}

fn concrete(at: DVec2) -> DVec4 {
    let stains = 0.07 * noise(at, 3) + 0.05 * noise(at, 9) + 0.035 * noise(at, 31) + 0.04 * noise(at, 200);
    let joint = if at.min_element() < 0.005 { 0.72 } else { 1.0 };
    ((DVec3::new(0.66, 0.65, 0.62) + stains) * joint).extend(1.0)
}

fn cladding(at: DVec2) -> DVec4 {
    let ribs = (3.0 * (4.0 * TAU * at.x).sin()).tanh();
    (DVec3::new(0.78, 0.8, 0.8) + 0.035 * ribs + 0.015 * noise(at, 4)).extend(1.0)
}

fn hazard(at: DVec2) -> DVec4 {
    let is_yellow = (2.0 * (at.x + at.y)).fract() < 0.5;
    (if is_yellow { DVec3::new(0.96, 0.74, 0.08) } else { DVec3::splat(0.12) } + 0.06 * noise(at, 16)).extend(1.0)
}

/// Tinted, with two streaks of glare, and dust towards its edges.
fn glass(at: DVec2) -> DVec4 {
    let streak = |middle: f64, width: f64| (-((at.x + 0.6 * at.y - middle) / width).powi(2)).exp();
    let glare = streak(0.55, 0.09) + 0.7 * streak(0.76, 0.025);
    let dust = (2.0 * (at - 0.5).abs().max_element()).powi(8);
    DVec3::new(0.5, 0.78, 0.88).lerp(DVec3::ONE, 0.7 * glare).extend(0.15 + 0.07 * glare + 0.18 * dust)
}

/// One cell of a diamond mesh.
fn wire(at: DVec2) -> DVec4 {
    let distance =
        [at.x + at.y, at.x - at.y].map(|along| (along - along.round()).abs()).into_iter().fold(1.0, f64::min);
    DVec3::splat(0.3 - distance.min(0.1)).extend(((0.1 - distance) * 40.0).clamp(0.0, 1.0))
}
