//! The maps of a mesh's material, and where each lies on the mesh.

use super::{TextureMap, builtin::BuiltinInputs};
use crate::model::mesh::MeshPoint;
use glam::{Affine2, FloatExt, Vec2, Vec3A, Vec4, Vec4Swizzles};
use vizir_formats::{
    material::{
        UvMapping,
        model_shader::{Channel, MapSlot, flag, uniform},
    },
    texture::luminance,
};

/// A map that the material's flags read.
#[derive(Clone)]
pub struct PlacedMap {
    pub slot: MapSlot,
    pub image: TextureMap,
    pub mapping: UvMapping,
}

impl PlacedMap {
    /// Returns the UVs of a triangle's vertices on it.
    #[inline]
    pub fn vertex_uvs(&self, point: &MeshPoint) -> [Vec2; 3] {
        point.vertex_uvs(self.mapping.set).map(|uv| self.mapping.transform.transform_point2(uv))
    }

    #[inline]
    fn texel(&self, point: &MeshPoint) -> Vec4 {
        self.image.sample(point.texture_footprint(self.vertex_uvs(point)))
    }
}

/// Most materials have one map or none, so a list is both smaller and quicker than a table of all slots.
#[derive(Clone)]
pub struct SurfaceMaps(pub Vec<PlacedMap>);

impl SurfaceMaps {
    /// The images are not loaded.
    pub(super) fn new(inputs: &BuiltinInputs) -> Self {
        let is_metallic_roughness = inputs.has(flag::METALLIC_ROUGHNESS);
        let is_read = |slot: &MapSlot| match slot {
            MapSlot::Albedo => !inputs.has(flag::NO_ALBEDO_MAP),
            MapSlot::Opacity => inputs.has(flag::OPACITY_MAP),
            MapSlot::Normal => inputs.has(flag::NORMAL_MAP) || inputs.has(flag::BUMP_MAP),
            MapSlot::Emissive => inputs.has(flag::EMISSIVE_MAP),
            MapSlot::Specular => inputs.has(flag::SPECULAR_MAP),
            MapSlot::Detail | MapSlot::SpecularLevel | MapSlot::Occlusion | MapSlot::Light => true,
            MapSlot::OpacityColor => inputs.has(flag::TINTED),
            MapSlot::Metallic | MapSlot::Roughness => is_metallic_roughness,
            MapSlot::Transmission => is_metallic_roughness && inputs.has(flag::TINTED),
            // Rays measure a volume themselves.
            MapSlot::Thickness => false,
            MapSlot::Clearcoat
            | MapSlot::ClearcoatRoughness
            | MapSlot::ClearcoatNormal
            | MapSlot::SheenColor
            | MapSlot::SheenRoughness => is_metallic_roughness,
        };
        let placed = |slot: MapSlot| {
            let image = inputs.map(slot.sampler()).filter(|_| is_read(&slot))?;
            Some(PlacedMap { slot, image, mapping: mapping(inputs, slot) })
        };
        Self(MapSlot::ALL.into_iter().filter_map(placed).collect())
    }

    #[inline]
    pub fn get(&self, slot: MapSlot) -> Option<&PlacedMap> {
        self.0.iter().find(|map| map.slot == slot)
    }

    /// Samples a map. Returns white if the material has no such map.
    #[inline]
    pub fn texel(&self, slot: MapSlot, point: &MeshPoint) -> Vec4 {
        self.get(slot).map_or(Vec4::ONE, |map| map.texel(point))
    }

    #[inline]
    pub fn color(&self, slot: MapSlot, point: &MeshPoint) -> Vec3A {
        Vec3A::from_vec4(self.texel(slot, point))
    }

    /// Returns the value of a [ramp](uniform) under a map.
    #[inline]
    pub fn ramp(&self, ramp: Vec4, slot: MapSlot, point: &MeshPoint) -> f32 {
        let Some(map) = self.get(slot) else { return ramp.x };
        let texel = map.texel(point);
        let channel = ramp.z as usize;
        let is_stored = channel < Channel::Luminance as usize;
        ramp.y.lerp(ramp.x, if is_stored { texel[channel] } else { luminance(texel.xyz().as_dvec3().into()) as f32 })
    }
}

fn mapping(inputs: &BuiltinInputs, slot: MapSlot) -> UvMapping {
    let own = inputs.values.sampler(slot.sampler()).and_then(|sampler| sampler.uv_mapping);
    own.unwrap_or_else(|| {
        let Some(index) = slot.uv_set_index() else { return mapping(inputs, MapSlot::Albedo) };
        let shared = inputs.uniform(uniform::UV_TRANSFORM);
        UvMapping {
            set: usize::from(inputs.uniform(uniform::UV_SETS)[index] > 0.5),
            transform: Affine2::from_scale_angle_translation(shared.xy(), 0.0, shared.zw()),
        }
    })
}
