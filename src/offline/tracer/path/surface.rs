//! What a surface does to a ray of a path: whether the ray meets it, and what it then emits, passes and scatters.

use crate::{
    model::{
        bsdf::{Bsdf, Glass, Orientation},
        material::SurfaceMaterial,
        pbr::PbrMaterial,
        weather::cover::Cover,
    },
    offline::tracer::{
        geometry::{Coverage, Occluder, coverage_of},
        instances::Instance,
        interaction::{GroundHit, SurfaceInteraction, TriangleInteraction},
        materials::Shading,
        ray_cone::RayCone,
        reflectors::ReflectorPoint,
    },
    raycast::TriangleHit,
};
use glam::Vec3A;

/// What a ray stands for. That decides which of a mesh's flags count for it.
#[derive(Clone, Copy, PartialEq)]
pub enum RayKind {
    /// It comes from the eye, at most through glass. It sees the background, and no culled back faces.
    Camera,
    /// It has been reflected, but only sharply.
    Mirror,
    /// It gathers the light on a surface, from the meshes that cast shadows and those that emit.
    Light,
}

#[derive(Clone, Copy)]
pub struct RayMode {
    pub kind: RayKind,
    pub glass: Glass,
    /// Smoother surfaces are taken to be this rough.
    pub min_roughness: f32,
}

impl RayMode {
    /// Returns the mode that changes no material.
    pub fn exact(kind: RayKind) -> Self {
        Self { kind, glass: Glass::Scatters, min_roughness: 0.0 }
    }

    /// Returns whether a triangle is in the way of such a ray.
    fn is_blocked_by(self, instance: &Instance, material: &SurfaceMaterial, is_front: bool) -> bool {
        match self.kind {
            RayKind::Camera => {
                instance.flags.seen_by_cameras && (is_front || material.is_double_sided || material.bounds_volume())
            }
            RayKind::Mirror => instance.flags.seen_by_cameras,
            RayKind::Light => instance.flags.casts_shadows,
        }
    }

    #[inline]
    pub fn coverage(self, instance: &Instance, hit: TriangleHit, ray: &RayCone) -> Coverage {
        let is_light = self.kind == RayKind::Light;
        match &instance.material.shading {
            Shading::Surface(material) if self.is_blocked_by(instance, material, hit.is_front) => {
                coverage_of(instance, material, hit, ray, material.is_blended)
            }
            Shading::Surface(material) if is_light && (material.is_unlit || material.emission != Vec3A::ZERO) => {
                Coverage::Partial
            }
            Shading::Particle(_) if !is_light => Coverage::Partial,
            _ => Coverage::Clear,
        }
    }

    /// Returns what a triangle does to a shadow ray.
    #[inline]
    pub fn occluder(
        self,
        instance: &Instance,
        material: &SurfaceMaterial,
        hit: TriangleHit,
        ray: &RayCone,
    ) -> Option<Occluder> {
        self.is_blocked_by(instance, material, hit.is_front).then(|| match material.pbr_transmits() {
            true => PathSurface::on_triangle(self, instance, material, hit, ray).occluder,
            false => Occluder::by_opacity(instance, material, hit, ray),
        })
    }
}

/// A point that a ray has hit.
pub struct PathSurface {
    pub interaction: SurfaceInteraction<PbrMaterial>,
    pub bsdf: Bsdf,
    /// The weight of what the BSDF scatters.
    pub coverage: Vec3A,
    /// The radiance that it emits along the ray, times its coverage.
    pub emitted: Vec3A,
    /// What it does to the light that goes straight through it.
    pub occluder: Occluder,
    pub is_front: bool,
}

impl PathSurface {
    pub fn on_triangle(
        mode: RayMode,
        instance: &Instance,
        material: &SurfaceMaterial,
        hit: TriangleHit,
        ray: &RayCone,
    ) -> Self {
        Self::on_covered_triangle(mode, instance, material, hit, ray, |_| None)
    }

    /// `cover_on` finds the water or snow on the point.
    pub fn on_covered_triangle(
        mode: RayMode,
        instance: &Instance,
        material: &SurfaceMaterial,
        hit: TriangleHit,
        ray: &RayCone,
        cover_on: impl FnOnce(&SurfaceInteraction<PbrMaterial>) -> Option<Cover>,
    ) -> Self {
        let triangle = TriangleInteraction::new(instance, hit, ray);
        let mut interaction = triangle.physical_surface(material);
        if !material.pbr_transmits() {
            put_cover(&mut interaction, cover_on);
        }
        if interaction.normal == Vec3A::ZERO {
            interaction.normal = interaction.geometric_normal;
            interaction.emitted_radiance += std::mem::take(&mut interaction.brdf).diffuse_color;
        }
        let is_in_the_way = mode.is_blocked_by(instance, material, hit.is_front);
        if !hit.is_front && !material.is_double_sided || !is_in_the_way && mode.kind != RayKind::Light {
            interaction.emitted_radiance = Vec3A::ZERO;
        }
        let has_coat = interaction.brdf.clearcoat > 0.0;
        let clearcoat_normal = has_coat.then(|| triangle.clearcoat_normal(material)).flatten();
        let mut surface = Self::new(mode, interaction, clearcoat_normal, -ray.direction, hit.is_front);
        let fade = instance.tint.w;
        let presence = if is_in_the_way { fade } else { 0.0 };
        surface.emitted *= fade;
        surface.coverage *= presence;
        surface.occluder.transmittance = Vec3A::ONE.lerp(surface.occluder.transmittance, presence);
        surface.occluder.absorption_behind = surface.occluder.absorption_behind.map(|absorption| presence * absorption);
        surface
    }

    pub fn on_ground(
        mode: RayMode,
        hit: GroundHit,
        ray: &RayCone,
        t: f32,
        cover_on: impl FnOnce(&SurfaceInteraction<PbrMaterial>) -> Option<Cover>,
    ) -> Self {
        let mut interaction =
            SurfaceInteraction::on_ground(ray.origin + t * ray.direction, hit, PbrMaterial::lambertian);
        put_cover(&mut interaction, cover_on);
        Self::new(mode, interaction, None, -ray.direction, true)
    }

    pub fn on_reflector(mode: RayMode, point: ReflectorPoint, opacity: f32, ray: &RayCone, t: f32) -> Self {
        let interaction = match point {
            ReflectorPoint::MirrorBack(hit) => return Self::on_ground(mode, hit, ray, t, |_| None),
            ReflectorPoint::Mirror(mirror) => {
                let metal = PbrMaterial { metal_color: mirror.reflectance, metallic: 1.0, ..PbrMaterial::default() };
                SurfaceInteraction::without_triangle(ray.at(t), mirror.normal, metal, opacity)
            }
            ReflectorPoint::Water(water) => SurfaceInteraction::on_water(ray.at(t), &water, water.pbr(), opacity),
        };
        Self::new(mode, interaction, None, -ray.direction, true)
    }

    #[inline]
    fn new(
        mode: RayMode,
        mut interaction: SurfaceInteraction<PbrMaterial>,
        clearcoat_normal: Option<Vec3A>,
        to_eye: Vec3A,
        is_front: bool,
    ) -> Self {
        let SurfaceInteraction { normal, geometric_normal, blending, .. } = interaction;
        let material = &mut interaction.brdf;
        material.roughness = material.roughness.max(mode.min_roughness);
        material.clearcoat_roughness = material.clearcoat_roughness.max(mode.min_roughness);
        if mode.kind == RayKind::Light {
            // Bounces among surfaces that reflect more than they get would grow without end.
            material.diffuse_color = material.diffuse_color.min(Vec3A::ONE);
        }
        let clearcoat_normal = clearcoat_normal.unwrap_or(normal);
        let orientation = Orientation { to_eye, normal, clearcoat_normal, geometric_normal, is_front };
        let bsdf = Bsdf::new(material, &orientation, mode.glass);
        let occluder = Occluder {
            transmittance: blending.transmittance + blending.coverage * bsdf.straight,
            absorption_behind: material.volume_absorption.map(|within| if is_front { within } else { Vec3A::ZERO }),
        };
        let emitted = interaction.emitted_radiance * blending.coverage * bsdf.emitted_share();
        Self { interaction, bsdf, coverage: blending.coverage, emitted, occluder, is_front }
    }
}

fn put_cover(
    interaction: &mut SurfaceInteraction<PbrMaterial>,
    cover_on: impl FnOnce(&SurfaceInteraction<PbrMaterial>) -> Option<Cover>,
) {
    if let Some(cover) = cover_on(interaction) {
        interaction.normal = cover.normal;
        cover.apply_to_pbr(&mut interaction.brdf);
    }
}

/// Returns what a volume leaves of the light over a distance, by the Beer-Lambert law.
#[inline]
pub fn volume_transmittance(absorption: Vec3A, distance: f32) -> Vec3A {
    if absorption == Vec3A::ZERO { Vec3A::ONE } else { (-absorption * distance).exp() }
}
