//! The material of a mesh, with the formulas of `model_surface.wgsl`.
//!
//! Readers ask it for opacity, emission and a [`Brdf`] at a point, and know no shading model. Another model needs its
//! parameters here and its lobes in [`Brdf`].

use super::{BuiltinShader, MaterialState, MaterialValues, TextureMap, builtin::BuiltinInputs};
use crate::model::{brdf::Brdf, mesh::MeshPoint, texture::Footprint};
use glam::{Vec2, Vec3A, Vec4, Vec4Swizzles};
use vizir_formats::material::{
    CUTOUT_CLASS,
    model_shader::{MapSlot, flag, uniform},
};

/// The alpha test drops what is less opaque.
const ALPHA_CUTOFF: f32 = 0.5;

/// The typed parameters of `model.shader`.
#[derive(Clone)]
pub struct SurfaceMaterial {
    /// Colour and alpha, before any map.
    pub diffuse: Vec4,
    /// The alpha where a map's is 0.
    opacity_floor: f32,
    specular: Vec3A,
    shininess: f32,
    pub emission: Vec3A,
    /// The share of each colour that is mirrored.
    pub reflectance: Vec3A,
    /// The index of refraction, if it bends rays.
    pub ior: Option<f32>,
    bump_scale: f32,
    /// The maps that its flags read, and the UV set of each, by [`MapSlot`].
    maps: [Option<TextureMap>; 5],
    uv_sets: [usize; 5],
    uv_transform: Vec4,
    pub is_blended: bool,
    pub is_alpha_tested: bool,
    /// The material is blended, and some of its texels are solid.
    pub is_cutout: bool,
    pub is_double_sided: bool,
    pub is_unlit: bool,
    pub is_flat: bool,
    pub has_vertex_colors: bool,
    /// The normal map holds heights, as a bump map does.
    has_height_map: bool,
}

impl SurfaceMaterial {
    /// Reads the parameters. The maps are not loaded.
    pub fn new(values: MaterialValues, state: &MaterialState) -> Self {
        let inputs = BuiltinInputs { shader: BuiltinShader::Model, values, state };
        let is_read = |slot: MapSlot| match slot {
            MapSlot::Albedo => !inputs.has(flag::NO_ALBEDO_MAP),
            MapSlot::Opacity => inputs.has(flag::OPACITY_MAP),
            MapSlot::Normal => inputs.has(flag::NORMAL_MAP) || inputs.has(flag::BUMP_MAP),
            MapSlot::Emissive => inputs.has(flag::EMISSIVE_MAP),
            MapSlot::Specular => inputs.has(flag::SPECULAR_MAP),
        };
        let specular = inputs.uniform(uniform::SPECULAR);
        let uv_sets = inputs.uniform(uniform::UV_SETS);
        let is_blended = state.is_translucent();
        Self {
            diffuse: inputs.uniform(uniform::DIFFUSE),
            opacity_floor: inputs.uniform(uniform::OPACITY_FLOOR).x,
            specular: Vec3A::from_vec4(specular).max(Vec3A::ZERO),
            shininess: specular.w,
            emission: inputs.color(uniform::EMISSION).max(Vec3A::ZERO),
            reflectance: inputs.color(uniform::REFLECTANCE).clamp(Vec3A::ZERO, Vec3A::ONE),
            ior: Some(inputs.uniform(uniform::REFRACTION).x).filter(|&ior| is_blended && ior > 0.0 && ior != 1.0),
            bump_scale: inputs.uniform(uniform::BUMP_SCALE).x,
            maps: MapSlot::ALL.map(|slot| if is_read(slot) { inputs.map(slot.sampler()) } else { None }),
            uv_sets: MapSlot::ALL.map(|slot| usize::from(uv_sets[slot.uv_set_index()] > 0.5)),
            uv_transform: inputs.uniform(uniform::UV_TRANSFORM),
            is_blended,
            is_alpha_tested: inputs.has(flag::ALPHA_TEST),
            is_cutout: state.is_of_class(CUTOUT_CLASS),
            is_double_sided: state.is_double_sided,
            is_unlit: inputs.has(flag::UNLIT),
            is_flat: inputs.has(flag::FLAT),
            has_vertex_colors: inputs.has(flag::VERTEX_COLORS),
            has_height_map: inputs.has(flag::BUMP_MAP),
        }
    }

    pub fn map(&self, slot: MapSlot) -> Option<&TextureMap> {
        self.maps[slot as usize].as_ref()
    }

    /// Returns the maps that it has among `slots`, for a reader to load.
    pub fn maps_mut(&mut self, slots: &'static [MapSlot]) -> impl Iterator<Item = &mut TextureMap> {
        let maps = MapSlot::ALL.into_iter().zip(&mut self.maps);
        maps.filter(|(slot, _)| slots.contains(slot)).filter_map(|(_, map)| map.as_mut())
    }

    /// Returns the maps that [`SurfaceMaterial::opacity`] reads.
    pub fn opacity_slots(&self) -> &'static [MapSlot] {
        if self.is_opaque() { &[] } else { &[MapSlot::Albedo, MapSlot::Opacity] }
    }

    /// Returns whether it hides all that is behind it, whatever its alpha.
    pub fn is_opaque(&self) -> bool {
        !self.is_blended && !self.is_alpha_tested
    }

    /// Returns the UVs of a triangle's vertices on a map.
    #[inline]
    pub fn vertex_uvs(&self, slot: MapSlot, point: &MeshPoint) -> [Vec2; 3] {
        point.vertex_uvs(self.uv_sets[slot as usize]).map(|uv| uv * self.uv_transform.xy() + self.uv_transform.zw())
    }

    #[inline]
    fn footprint(&self, slot: MapSlot, point: &MeshPoint) -> Footprint {
        point.texture_footprint(self.vertex_uvs(slot, point))
    }

    /// Samples a map. Returns white if the material has no such map.
    #[inline]
    fn texel(&self, slot: MapSlot, point: &MeshPoint) -> Vec4 {
        self.map(slot).map_or(Vec4::ONE, |map| map.sample(self.footprint(slot, point)))
    }

    /// Colour and straight alpha.
    pub fn base_color(&self, point: &MeshPoint) -> Vec4 {
        let premultiplied = self.texel(MapSlot::Albedo, point);
        let map_alpha = premultiplied.w * self.texel(MapSlot::Opacity, point).w;
        let alpha = self.opacity_floor + (self.diffuse.w - self.opacity_floor) * map_alpha;
        let mut color = (self.diffuse * premultiplied / premultiplied.w.max(1e-4)).with_w(alpha);
        if self.has_vertex_colors {
            color *= point.color();
        }
        color.max(Vec4::ZERO).with_w(color.w.clamp(0.0, 1.0))
    }

    /// The share of what is behind it that a point of an alpha hides: 0 if it fails the alpha test, else 1 unless it is
    /// blended.
    #[inline]
    pub fn opacity_of_alpha(&self, alpha: f32) -> f32 {
        match (self.is_alpha_tested && alpha < ALPHA_CUTOFF, self.is_blended) {
            (true, _) => 0.0,
            (false, true) => alpha,
            (false, false) => 1.0,
        }
    }

    /// The share of what is behind it that a point hides.
    #[inline]
    pub fn opacity(&self, point: &MeshPoint) -> f32 {
        if self.is_opaque() { 1.0 } else { self.opacity_of_alpha(self.base_color(point).w) }
    }

    /// Returns how a point of a [base colour](SurfaceMaterial::base_color) reflects light, besides what it mirrors.
    pub fn brdf(&self, point: &MeshPoint, base_color: Vec4) -> Brdf {
        let albedo = Vec3A::from_vec4(base_color) * (1.0 - self.reflectance);
        let specular = self.specular * Vec3A::from_vec4(self.texel(MapSlot::Specular, point));
        Brdf::blinn_phong(albedo, specular, self.shininess)
    }

    pub fn emitted_radiance(&self, point: &MeshPoint) -> Vec3A {
        self.emission * Vec3A::from_vec4(self.texel(MapSlot::Emissive, point))
    }

    /// Returns how far its normal or bump map tilts the normal along u and along v. `None` if it has no such map.
    pub fn normal_slopes(&self, point: &MeshPoint) -> Option<Vec2> {
        let map = self.map(MapSlot::Normal)?;
        let size = map.texture.as_ref()?.size();
        let footprint = self.footprint(MapSlot::Normal, point);
        let texel = |offset: Vec2| map.sample(Footprint { uv: footprint.uv + offset / size, ..footprint });
        let slopes = if self.has_height_map {
            2.0 * (texel(Vec2::ZERO).y - Vec2::new(texel(Vec2::X).y, texel(Vec2::NEG_Y).y))
        } else {
            let normal = 2.0 * texel(Vec2::ZERO) - 1.0;
            // A map with no blue, such as a BC5 one, holds the x and y of unit normals.
            let z = if normal.z == -1.0 { (1.0 - normal.xy().length_squared()).max(0.0).sqrt() } else { normal.z };
            normal.xy() / z.max(0.05)
        };
        Some(self.bump_scale * slopes)
    }
}
