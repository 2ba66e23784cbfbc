//! glTF's layered metallic-roughness material, and how its layers share the light, as in `shaders/include/brdf.wgsl`.

use super::dfg;
use glam::{Vec3, Vec3A};

/// The reflectance of a dielectric with an index of refraction of 1.5, as a clear coat is.
const GLASS_F0: f32 = 0.04;
/// The most reflectance that a Blinn-Phong highlight stands for: about a diamond's.
const MAX_BLINN_PHONG_F0: f32 = 0.16;

/// A point's material. The default is black.
#[derive(Clone, Copy, Default)]
pub struct PbrMaterial {
    pub diffuse_color: Vec3A,
    pub metal_color: Vec3A,
    pub metallic: f32,
    /// The dielectric's reflectance along the normal, and at 90 degrees.
    pub f0: Vec3A,
    pub f90: f32,
    pub roughness: f32,
    pub sheen_color: Vec3A,
    pub sheen_roughness: f32,
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    /// The share of the dielectric's diffuse light that passes through instead.
    pub transmission: f32,
    /// What one face leaves of the light that passes through it.
    pub transmitted_color: Vec3A,
    /// The index of refraction, which counts only for transmission.
    pub ior: f32,
    /// The absorption per metre of the volume behind its front faces. A thin wall has none.
    pub volume_absorption: Option<Vec3A>,
}

impl PbrMaterial {
    pub fn lambertian(albedo: Vec3A) -> Self {
        Self { diffuse_color: albedo, roughness: 1.0, ..Self::default() }
    }

    /// Returns the dielectric that a Blinn-Phong surface stands for, as `physical.wgsl` does. `mirrored` is a metal's share.
    pub fn of_blinn_phong(albedo: Vec3A, specular: Vec3A, shininess: f32, mirrored: Vec3A) -> Self {
        let alpha_squared = 2.0 / (shininess.max(0.0) + 2.0);
        let f90 = (4.0 * specular.max_element()).clamp(0.0, 1.0);
        let f0 = (4.0 * alpha_squared * specular).max(Vec3A::splat(GLASS_F0 * f90));
        let metallic = mirrored.max_element();
        Self {
            diffuse_color: albedo,
            metal_color: mirrored / metallic.max(1e-6),
            metallic,
            f0: f0.min(Vec3A::splat(MAX_BLINN_PHONG_F0)),
            f90,
            // A mirror with no highlight has no width to take.
            roughness: if metallic > 0.0 && f90 == 0.0 { 0.0 } else { alpha_squared.sqrt().sqrt() },
            ..Self::default()
        }
    }
}

/// Returns a dielectric's reflectance along the normal.
pub fn f0_of_ior(ior: f32) -> f32 {
    ((ior - 1.0) / (ior + 1.0)).powi(2)
}

/// A GGX lobe with Schlick's Fresnel term.
#[derive(Clone, Copy, Default)]
pub struct GgxLobe {
    pub f0: Vec3A,
    pub f90: Vec3A,
    /// What it reflects of light that is the same from all sides.
    pub albedo: Vec3A,
}

impl GgxLobe {
    /// Compensates for multiple scattering (Turquin 2019). `table` is the entry of the [DFG table](dfg).
    fn new(f0: Vec3A, f90: f32, table: Vec3) -> Self {
        let compensation = 1.0 + f0 * (1.0 / (table.x + table.y) - 1.0);
        let albedo = compensation * (f0 * table.x + f90 * table.y);
        Self { f0: compensation * f0, f90: compensation * f90, albedo }
    }

    fn weighted(self, weight: f32) -> Self {
        Self { f0: weight * self.f0, f90: weight * self.f90, albedo: weight * self.albedo }
    }

    fn lerp(self, other: Self, share: f32) -> Self {
        Self {
            f0: self.f0.lerp(other.f0, share),
            f90: self.f90.lerp(other.f90, share),
            albedo: self.albedo.lerp(other.albedo, share),
        }
    }
}

/// A material as one direction sees it. Each layer takes its directional albedo from those below, and the weights of the
/// layers are in each lobe.
#[derive(Clone, Copy, Default)]
pub struct Lobes {
    pub diffuse: Vec3A,
    pub specular: GgxLobe,
    pub sheen: Vec3A,
    pub sheen_albedo: Vec3A,
    pub clearcoat: GgxLobe,
    pub transmitted: Vec3A,
    /// The share of the light that gets through the clear coat, emitted light too.
    pub under_clearcoat: f32,
}

impl Lobes {
    /// The cosines are those of the view to the base's normal and to the clear coat's.
    pub fn new(material: &PbrMaterial, cos_view: f32, clearcoat_cos_view: f32) -> Self {
        Self::weighted(material, cos_view, clearcoat_cos_view, 1.0)
    }

    /// Returns the lobes of a material that gets only a share of the light.
    pub(super) fn weighted(material: &PbrMaterial, cos_view: f32, clearcoat_cos_view: f32, share: f32) -> Self {
        let mut lobes = Self { under_clearcoat: 1.0, ..Self::default() };
        if material.clearcoat > 0.0 {
            let table = dfg::look_up(clearcoat_cos_view, material.clearcoat_roughness);
            let clearcoat = GgxLobe::new(Vec3A::splat(GLASS_F0), 1.0, table).weighted(material.clearcoat);
            lobes.clearcoat = clearcoat.weighted(share);
            lobes.under_clearcoat = 1.0 - clearcoat.albedo.x;
        }
        let mut under_sheen = share * lobes.under_clearcoat;
        if material.sheen_color.max_element() > 0.0 {
            let albedo = dfg::look_up(cos_view, material.sheen_roughness).z;
            lobes.sheen = under_sheen * material.sheen_color / albedo.max(1.0);
            lobes.sheen_albedo = lobes.sheen * albedo;
            under_sheen -= lobes.sheen_albedo.max_element();
        }
        let table = dfg::look_up(cos_view, material.roughness);
        let dielectric = GgxLobe::new(material.f0, material.f90, table);
        let metal = GgxLobe::new(material.metal_color, 1.0, table);
        lobes.specular = dielectric.lerp(metal, material.metallic).weighted(under_sheen);
        let refracted = (under_sheen * (1.0 - dielectric.albedo.max_element()) * (1.0 - material.metallic)).max(0.0);
        lobes.diffuse = material.diffuse_color * (refracted * (1.0 - material.transmission));
        lobes.transmitted = material.transmitted_color * (refracted * material.transmission);
        lobes
    }

    /// Returns what it reflects of light that is the same from all sides.
    pub fn albedo(&self) -> Vec3A {
        self.diffuse + self.specular.albedo + self.sheen_albedo + self.clearcoat.albedo
    }
}
