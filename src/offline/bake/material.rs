//! What a material does to diffuse light: its albedo, emission and transmittance.

use crate::model::{
    content::Content,
    material::{Material, MaterialValues, SurfaceMaterial, TextureMap},
    mesh::MeshPoint,
    pbr::Lobes,
    texture::{SharedByContent, Texture, TextureDesc, TextureLimits},
};
use glam::{Vec3A, Vec4};
use rustc_hash::FxHashMap;
use std::{collections::hash_map::Entry, sync::Arc};
use vizir_formats::{
    Result,
    material::{
        Filtering,
        model_shader::{MapSlot, uniform},
    },
};

/// The diffuse colour of an author's shader that declares none.
pub const DEFAULT_DIFFUSE: Vec4 = Vec4::new(0.5, 0.5, 0.5, 1.0);
/// Colours are read from a mip level of at most this side, which stands for their mean over a light map's texel.
const MAX_COLOR_SIDE: u32 = 32;
/// No paint reflects more, and the bounces of one that reflected all would never end.
const MAX_ALBEDO: f32 = 0.95;
/// The physical BRDF's albedo is the mean over these cosines, each of which stands for a quarter of the light from all sides.
const MEAN_COSINES: [f32; 4] = [0.333, 0.609, 0.789, 0.935];
const MAX_RADIANCE: f32 = 1e6;
/// A blended surface that is so opaque counts as solid, as in `model.shader`.
const SOLID_OPACITY: f32 = 0.995;

/// A material as a bake reads it, with no image decoded. That is enough to check a bake against its scene.
pub struct BakeMaterial {
    pub source: Arc<Material>,
    pub surface: SurfaceMaterial,
    /// Whether its shader can draw it with a light map.
    pub takes_light_map: bool,
    /// Whether it reflects by the physical BRDF.
    pub is_physical: bool,
}

impl BakeMaterial {
    pub fn new(source: Arc<Material>, is_physical: bool) -> Self {
        // A bake holds at every hour, so it has no light that waits for dusk.
        let values = MaterialValues::by_day(&source);
        let mut surface = SurfaceMaterial::new(values, &source.state(None));
        if values.uniform(uniform::DIFFUSE).is_none() {
            surface.diffuse = DEFAULT_DIFFUSE;
        }
        let takes_light_map = source.effect().is_some_and(|effect| effect.light_map.is_some()) && !surface.is_unlit;
        Self { source, surface, takes_light_map, is_physical }
    }

    pub fn load_maps(&self, textures: &mut BakeTextures) -> Result<TexturedMaterial> {
        let color_slots = if self.is_physical { self.surface.pbr_slots() } else { self.surface.diffuse_light_slots() };
        Ok(TexturedMaterial {
            is_physical: self.is_physical,
            colors: self.with_maps(color_slots, MAX_COLOR_SIDE, textures)?,
            coverage: self.with_maps(self.surface.opacity_slots(), u32::MAX, textures)?,
        })
    }

    fn with_maps(
        &self,
        slots: &'static [MapSlot],
        max_side: u32,
        textures: &mut BakeTextures,
    ) -> Result<SurfaceMaterial> {
        let mut surface = self.surface.clone();
        let content = textures.content;
        for map in surface.maps_mut(slots).filter(|map| map.is_file(content)) {
            map.desc.preparation.has_mipmaps = false;
            map.sampler.filter = Filtering::Nearest;
            map.texture = Some(textures.get(map, max_side)?);
        }
        Ok(surface)
    }
}

/// The images of a bake's materials, each read once and held once for each size that is needed.
pub struct BakeTextures<'a> {
    content: &'a Content,
    by_desc_and_side: FxHashMap<(TextureDesc, u32), Arc<Texture>>,
    by_digest: SharedByContent<u128, Texture>,
}

impl<'a> BakeTextures<'a> {
    pub fn new(content: &'a Content) -> Self {
        Self { content, by_desc_and_side: FxHashMap::default(), by_digest: SharedByContent::default() }
    }

    fn get(&mut self, map: &TextureMap, max_side: u32) -> Result<Arc<Texture>> {
        Ok(match self.by_desc_and_side.entry((map.desc.clone(), max_side)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                let limits = TextureLimits { max_side, ..TextureLimits::NONE };
                let texture = map.desc.load(self.content, &map.referenced_at, limits)?;
                new.insert(self.by_digest.share(texture.image.digest(), texture)).clone()
            }
        })
    }
}

/// A material with the images that rays look up.
pub struct TexturedMaterial {
    /// The material with small copies of the maps that decide its albedo and its emission.
    colors: SurfaceMaterial,
    /// The material with the maps that decide opacity, at their full size.
    coverage: SurfaceMaterial,
    is_physical: bool,
}

impl TexturedMaterial {
    pub fn is_opaque(&self) -> bool {
        self.coverage.is_opaque()
    }

    pub fn may_emit(&self) -> bool {
        self.colors.is_unlit || self.colors.emission.max_element() > 0.0
    }

    fn diffuse_color(&self, point: &MeshPoint) -> Vec3A {
        self.colors.brdf(point, self.colors.base_color(point)).albedo
    }

    fn physical_albedo(&self, point: &MeshPoint) -> Vec3A {
        let material = self.colors.pbr(point, self.colors.base_color(point));
        let albedos = MEAN_COSINES.map(|cosine| Lobes::new(&material, cosine, cosine).albedo());
        albedos.iter().sum::<Vec3A>() / albedos.len() as f32
    }

    /// Returns the share of its irradiance that it reflects. Radiosity takes all of it as diffuse, a metal's too.
    pub fn albedo(&self, point: &MeshPoint) -> Vec3A {
        if self.colors.is_unlit {
            return Vec3A::ZERO;
        }
        let albedo = if self.is_physical { self.physical_albedo(point) } else { self.diffuse_color(point) };
        albedo.min(Vec3A::splat(MAX_ALBEDO))
    }

    /// An unlit surface emits its colour, and glass emits nothing.
    pub fn emitted_radiance(&self, point: &MeshPoint) -> Vec3A {
        if self.transmittance(point).is_some() {
            return Vec3A::ZERO;
        }
        let unlit = if self.colors.is_unlit { self.diffuse_color(point) } else { Vec3A::ZERO };
        (self.colors.emitted_radiance(point) + unlit).clamp(Vec3A::ZERO, Vec3A::splat(MAX_RADIANCE))
    }

    /// Returns the transmittance, or `None` where it is solid. In the forward look, glass that has no tint of its own
    /// tints that by its colour, as far as it is opaque.
    pub fn transmittance(&self, point: &MeshPoint) -> Option<Vec3A> {
        if self.coverage.is_tinted() || self.is_physical && !self.is_opaque() {
            let transmittance = self.coverage.blending(point, self.coverage.base_color(point)).transmittance;
            return (1.0 - transmittance.max_element() < SOLID_OPACITY).then_some(transmittance);
        }
        let opacity = self.coverage.opacity(point);
        if opacity <= 0.0 {
            return Some(Vec3A::ONE);
        }
        let tint = || Vec3A::from_vec4(self.colors.base_color(point)).min(Vec3A::ONE);
        (opacity < SOLID_OPACITY).then(|| Vec3A::ONE.lerp(tint(), opacity) * (1.0 - opacity))
    }
}
