//! The inputs of the metallic-roughness model, as `model_physical.wgsl` reads them, and its Blinn-Phong equivalent, with the
//! formulas of `model_metallic_roughness.wgsl`.

use super::{builtin::BuiltinInputs, surface_maps::SurfaceMaps};
use crate::model::{
    brdf::Brdf,
    mesh::MeshPoint,
    pbr::{PbrMaterial, f0_of_ior},
    ramps::saturate,
};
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
    /// See [`PbrMaterial::volume_absorption`].
    volume_absorption: Option<Vec3A>,
    clearcoat: Vec4,
    clearcoat_roughness: Vec4,
    pub clearcoat_bump_scale: f32,
    sheen_color: Vec3A,
    sheen_roughness: Vec4,
}

impl MetallicRoughness {
    pub(super) fn new(inputs: &BuiltinInputs) -> Self {
        let attenuation = inputs.uniform(uniform::ATTENUATION);
        let attenuation_color = Vec3A::from_vec4(attenuation).max(Vec3A::splat(1e-6));
        let thickness = inputs.uniform(uniform::THICKNESS).x;
        let depth = if attenuation.w > 0.0 { thickness / attenuation.w } else { 0.0 };
        let per_metre = if attenuation.w > 0.0 { attenuation.w.max(1e-12).recip() } else { 0.0 };
        Self {
            metallic: inputs.uniform(uniform::METALLIC),
            roughness: inputs.uniform(uniform::ROUGHNESS),
            transmission: inputs.uniform(uniform::TRANSMISSION),
            ior: inputs.uniform(uniform::IOR).x,
            specular_tint: inputs.color(uniform::SPECULAR_TINT),
            attenuation: attenuation_color.powf(depth.clamp(0.0, 1.0)),
            volume_absorption: (thickness > 0.0).then(|| -attenuation_color.min(Vec3A::ONE).map(f32::ln) * per_metre),
            clearcoat: inputs.uniform(uniform::CLEARCOAT),
            clearcoat_roughness: inputs.uniform(uniform::CLEARCOAT_ROUGHNESS),
            clearcoat_bump_scale: inputs.uniform(uniform::CLEARCOAT_BUMP_SCALE).x,
            sheen_color: inputs.color(uniform::SHEEN_COLOR),
            sheen_roughness: inputs.uniform(uniform::SHEEN_ROUGHNESS),
        }
    }

    pub fn has_volume(&self) -> bool {
        self.volume_absorption.is_some()
    }

    /// Returns a dielectric's reflectance along the normal.
    fn dielectric_f0(&self, maps: &SurfaceMaps, point: &MeshPoint, specular_level: f32) -> Vec3A {
        let tint = self.specular_tint * maps.color(MapSlot::Specular, point);
        (tint * f0_of_ior(self.ior)).min(Vec3A::ONE) * specular_level
    }

    /// Returns the material at a point, as if it transmitted nothing.
    pub fn opaque_pbr(
        &self,
        maps: &SurfaceMaps,
        point: &MeshPoint,
        base_color: Vec3A,
        specular_level: f32,
    ) -> PbrMaterial {
        let ramp = |ramp, slot| saturate(maps.ramp(ramp, slot, point));
        PbrMaterial {
            diffuse_color: base_color,
            metal_color: base_color.saturate(),
            metallic: ramp(self.metallic, MapSlot::Metallic),
            f0: self.dielectric_f0(maps, point, specular_level).saturate(),
            f90: saturate(specular_level),
            roughness: ramp(self.roughness, MapSlot::Roughness),
            sheen_color: (self.sheen_color * maps.color(MapSlot::SheenColor, point)).saturate(),
            sheen_roughness: ramp(self.sheen_roughness, MapSlot::SheenRoughness),
            clearcoat: ramp(self.clearcoat, MapSlot::Clearcoat),
            clearcoat_roughness: ramp(self.clearcoat_roughness, MapSlot::ClearcoatRoughness),
            ..PbrMaterial::default()
        }
    }

    /// Adds the transmission to [`MetallicRoughness::opaque_pbr`].
    pub fn with_transmission(&self, opaque: PbrMaterial, maps: &SurfaceMaps, point: &MeshPoint) -> PbrMaterial {
        let color = opaque.diffuse_color.saturate();
        PbrMaterial {
            transmission: saturate(maps.ramp(self.transmission, MapSlot::Transmission, point)),
            // Light crosses two faces of a volume, and takes the colour once.
            transmitted_color: if self.has_volume() { color.map(f32::sqrt) } else { color },
            ior: self.ior,
            volume_absorption: self.volume_absorption,
            ..opaque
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
        let dielectric = self.dielectric_f0(maps, point, specular_level);
        let darkness = saturate(1.0 - base_color.max_element() / DARK_BASE);
        let mirrored = METAL_DIFFUSE * darkness * ((dielectric - MAX_DIELECTRIC) / (1.0 - MAX_DIELECTRIC)).saturate();
        let reflectance = (dielectric - mirrored).lerp(base_color * (1.0 - METAL_DIFFUSE), metallic);
        let albedo = (base_color + mirrored).lerp(base_color * METAL_DIFFUSE, metallic);
        Brdf::blinn_phong(albedo, reflectance / (4.0 * alpha_squared), 2.0 / alpha_squared - 2.0)
    }
}
