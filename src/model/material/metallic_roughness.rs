//! The metallic-roughness model as its Blinn-Phong equivalent, with the formulas of `model_metallic_roughness.wgsl`.

use super::{builtin::BuiltinInputs, surface_maps::SurfaceMaps};
use crate::model::{brdf::Brdf, mesh::MeshPoint};
use glam::{Vec3A, Vec4};
use vizir_formats::material::model_shader::{MapSlot, uniform};

/// The share of a metal's colour that is reflected diffusely. It stands for the surroundings that the metal mirrors.
const METAL_DIFFUSE: f32 = 0.5;
/// Likewise for glass.
const GLASS_DIFFUSE: f32 = 0.1;
/// The specular-glossiness model has a metal as a base colour darker than the first, with a reflectance above the second.
const DARK_BASE: f32 = 0.1;
const MAX_DIELECTRIC: f32 = 0.2;
/// A smoother surface's highlight would fall between the pixels.
const MIN_ROUGHNESS: f32 = 0.15;

/// The `Vec4`s are [ramps](uniform).
#[derive(Clone)]
pub struct MetallicRoughness {
    metallic: Vec4,
    roughness: Vec4,
    transmission: Vec4,
    ior: f32,
    specular_tint: Vec3A,
    /// What the volume leaves of white light.
    attenuation: Vec3A,
}

impl MetallicRoughness {
    pub(super) fn new(inputs: &BuiltinInputs) -> Self {
        let attenuation = inputs.uniform(uniform::ATTENUATION);
        let depth = if attenuation.w > 0.0 { inputs.uniform(uniform::THICKNESS).x / attenuation.w } else { 0.0 };
        Self {
            metallic: inputs.uniform(uniform::METALLIC),
            roughness: inputs.uniform(uniform::ROUGHNESS),
            transmission: inputs.uniform(uniform::TRANSMISSION),
            ior: inputs.uniform(uniform::IOR).x,
            specular_tint: inputs.color(uniform::SPECULAR_TINT),
            attenuation: Vec3A::from_vec4(attenuation).max(Vec3A::splat(1e-6)).powf(depth.clamp(0.0, 1.0)),
        }
    }

    /// Returns the share of the light that passes through, before any map.
    pub fn nominal_transmission(&self) -> f32 {
        saturate(self.transmission.x) * (1.0 - saturate(self.metallic.x))
    }

    /// Returns the share of a point's diffuse light that passes through instead.
    pub fn transmission(&self, maps: &SurfaceMaps, point: &MeshPoint) -> f32 {
        let metallic = saturate(maps.ramp(self.metallic, MapSlot::Metallic, point));
        saturate(maps.ramp(self.transmission, MapSlot::Transmission, point)) * (1.0 - metallic) * (1.0 - GLASS_DIFFUSE)
    }

    /// Returns what is left of white light that passes through a point of this base colour.
    pub fn transmitted_color(&self, base_color: Vec3A) -> Vec3A {
        base_color * self.attenuation
    }

    /// The lobe has GGX's width (Walter et al. 2007, section 5.2) and its peak.
    pub fn brdf(&self, maps: &SurfaceMaps, point: &MeshPoint, base_color: Vec3A, specular_level: f32) -> Brdf {
        let metallic = saturate(maps.ramp(self.metallic, MapSlot::Metallic, point));
        let alpha_squared = maps.ramp(self.roughness, MapSlot::Roughness, point).clamp(MIN_ROUGHNESS, 1.0).powi(4);
        let tint = self.specular_tint * maps.color(MapSlot::Specular, point);
        let dielectric = (tint * ((self.ior - 1.0) / (self.ior + 1.0)).powi(2)).min(Vec3A::ONE) * specular_level;
        let darkness = saturate(1.0 - base_color.max_element() / DARK_BASE);
        let mirrored = METAL_DIFFUSE * darkness * ((dielectric - MAX_DIELECTRIC) / (1.0 - MAX_DIELECTRIC)).saturate();
        let reflectance = (dielectric - mirrored).lerp(base_color * (1.0 - METAL_DIFFUSE), metallic);
        let albedo = (base_color + mirrored).lerp(base_color * METAL_DIFFUSE, metallic);
        Brdf::blinn_phong(albedo, reflectance / (4.0 * alpha_squared), 2.0 / alpha_squared - 2.0)
    }
}

fn saturate(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}
