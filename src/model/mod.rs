//! The typed model of a scene's content, between the files of `vizir_formats` and all that draws, traces or queries it.
//!
//! It uses no other module of this crate, and no GPU. It holds the one Rust copy of the built-in shaders' formulas; the
//! other copy is the WGSL in `shaders/`, and the ray tracer's tests hold the two together.
//!
//! Light is linear, and counted as the shaders count it: an irradiance of 1 gives a white Lambertian surface a radiance
//! of 1, so the factor π is left out of both.

pub mod beams;
pub mod bounds;
pub mod brdf;
pub mod bsdf;
pub mod camera;
pub mod content;
pub mod dfg;
pub mod environment;
pub mod environment_map;
pub mod exposure;
pub mod fog;
pub mod light;
pub mod light_points;
pub mod material;
pub mod mesh;
pub mod microfacet;
pub mod mirror;
pub mod panel;
pub mod pbr;
pub mod preprocess;
pub mod procedural;
pub mod ramps;
pub mod sky;
mod strands;
pub mod text;
pub mod texture;
pub mod tone_mapping;
pub mod warp;
pub mod water_shading;
pub mod waves;
pub mod weather;
