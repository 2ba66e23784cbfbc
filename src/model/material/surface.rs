//! The material of a mesh, with the formulas of `model_surface.wgsl`.
//!
//! Readers ask it for opacity, emission and reflection at a point, and need not know the model of its file. Reflection is a
//! [`Brdf`] in the forward look, and a [`PbrMaterial`] in the physical one.

use super::{
    BuiltinShader, MaterialState, MaterialValues, TextureMap,
    builtin::BuiltinInputs,
    metallic_roughness::MetallicRoughness,
    surface_maps::{PlacedMap, SurfaceMaps},
};
use crate::model::{
    brdf::Brdf,
    light::Look,
    mesh::MeshPoint,
    pbr::{PbrMaterial, f0_of_ior},
    texture::Footprint,
};
use glam::{Vec2, Vec3A, Vec4, Vec4Swizzles};
use std::sync::LazyLock;
use vizir_formats::{
    material::{
        CUTOUT_CLASS,
        model_shader::{MapSlot, flag, uniform},
    },
    texture::luminance,
};

/// The maps that bear on emission and on the physical BRDF. A bake's checksum takes them in this order.
const PBR_SLOTS: &[MapSlot] = {
    use MapSlot::*;
    &[
        Albedo,
        Opacity,
        Emissive,
        Specular,
        Detail,
        SpecularLevel,
        OpacityColor,
        Metallic,
        Roughness,
        Transmission,
        Clearcoat,
        ClearcoatRoughness,
        SheenColor,
        SheenRoughness,
    ]
};

/// The maps of the physical look. Occlusion and light maps stand for what rays find themselves.
static PHYSICAL_SLOTS: LazyLock<Vec<MapSlot>> =
    LazyLock::new(|| [&[MapSlot::Normal, MapSlot::ClearcoatNormal], PBR_SLOTS].concat());

/// The typed parameters of `model.shader`.
#[derive(Clone)]
pub struct SurfaceMaterial {
    /// Colour and alpha, before any map.
    pub diffuse: Vec4,
    /// The alpha where a map's is 0.
    opacity_floor: f32,
    model: ShadingModel,
    /// A [ramp](uniform), as `occlusion` is.
    specular_level: Vec4,
    occlusion: Vec4,
    pub emission: Vec3A,
    /// The share of each colour that is mirrored.
    pub reflectance: Vec3A,
    /// The index of refraction, if it bends rays.
    pub ior: Option<f32>,
    bump_scale: f32,
    maps: SurfaceMaps,
    /// The least alpha that passes its alpha test, if it has one.
    pub alpha_cutoff: Option<f32>,
    /// Present if it is blended, and each colour passes through by its own share.
    tint: Option<Tint>,
    pub is_blended: bool,
    /// The material is blended, and some of its texels are solid.
    pub is_cutout: bool,
    pub is_double_sided: bool,
    pub is_unlit: bool,
    pub is_flat: bool,
    pub has_vertex_colors: bool,
    /// The normal map lies along the mesh's tangents, where it has any.
    pub uses_tangents: bool,
    /// The normal map holds heights, as a bump map does.
    has_height_map: bool,
}

#[derive(Clone)]
enum ShadingModel {
    BlinnPhong { specular: Vec3A, shininess: f32 },
    MetallicRoughness(MetallicRoughness),
}

#[derive(Clone)]
struct Tint {
    /// See [`uniform::OPACITY_COLOR`].
    opacity_color: Vec4,
    /// Multiplies the light that the opacity lets through.
    color: Vec3A,
}

/// How a point of a surface combines with what lies behind it, for each of red, green and blue.
#[derive(Clone, Copy)]
pub struct Blending {
    /// The weight of the surface's own light.
    pub coverage: Vec3A,
    /// The weight of the light from behind.
    pub transmittance: Vec3A,
}

impl Blending {
    #[inline]
    pub fn of_opacity(opacity: f32) -> Self {
        Self { coverage: Vec3A::splat(opacity), transmittance: Vec3A::splat(1.0 - opacity) }
    }
}

impl SurfaceMaterial {
    /// Reads the parameters. The maps are not loaded.
    pub fn new(values: MaterialValues, state: &MaterialState) -> Self {
        let inputs = BuiltinInputs { shader: BuiltinShader::Model, values, state };
        let maps = SurfaceMaps::new(&inputs);
        let is_blended = state.is_translucent();
        let is_unlit = inputs.has(flag::UNLIT);
        let is_metallic_roughness = inputs.has(flag::METALLIC_ROUGHNESS) && !is_unlit;
        let model = if is_metallic_roughness {
            ShadingModel::MetallicRoughness(MetallicRoughness::new(&inputs))
        } else {
            let specular = inputs.uniform(uniform::SPECULAR);
            ShadingModel::BlinnPhong { specular: Vec3A::from_vec4(specular).max(Vec3A::ZERO), shininess: specular.w }
        };
        let ramp_if = |is_read: bool, name| if is_read { inputs.uniform(name) } else { Vec4::X };
        let has_level = is_metallic_roughness || maps.get(MapSlot::SpecularLevel).is_some();
        let tint =
            || Tint { opacity_color: inputs.uniform(uniform::OPACITY_COLOR), color: inputs.color(uniform::TINT) };
        Self {
            diffuse: inputs.uniform(uniform::DIFFUSE),
            opacity_floor: inputs.uniform(uniform::OPACITY_FLOOR).x,
            model,
            specular_level: ramp_if(has_level, uniform::SPECULAR_LEVEL),
            occlusion: ramp_if(maps.get(MapSlot::Occlusion).is_some(), uniform::OCCLUSION),
            emission: inputs.color(uniform::EMISSION).max(Vec3A::ZERO),
            reflectance: inputs.color(uniform::REFLECTANCE).clamp(Vec3A::ZERO, Vec3A::ONE),
            ior: Some(inputs.uniform(uniform::REFRACTION).x).filter(|&ior| is_blended && ior > 0.0 && ior != 1.0),
            bump_scale: inputs.uniform(uniform::BUMP_SCALE).x,
            maps,
            alpha_cutoff: inputs.has(flag::ALPHA_TEST).then(|| inputs.uniform(uniform::ALPHA_CUTOFF).x),
            tint: (is_blended && inputs.has(flag::TINTED)).then(tint),
            is_blended,
            is_cutout: state.is_of_class(CUTOUT_CLASS),
            is_double_sided: state.is_double_sided,
            is_unlit,
            is_flat: inputs.has(flag::FLAT),
            has_vertex_colors: inputs.has(flag::VERTEX_COLORS),
            uses_tangents: inputs.has(flag::TANGENTS),
            has_height_map: inputs.has(flag::BUMP_MAP),
        }
    }

    pub fn map(&self, slot: MapSlot) -> Option<&PlacedMap> {
        self.maps.get(slot)
    }

    /// Returns the maps that it has among `slots`, for a reader to load.
    pub fn maps_mut(&mut self, slots: &'static [MapSlot]) -> impl Iterator<Item = &mut TextureMap> {
        self.maps.0.iter_mut().filter(|map| slots.contains(&map.slot)).map(|map| &mut map.image)
    }

    /// Returns the maps that [`SurfaceMaterial::opacity`] and [`SurfaceMaterial::blending`] read.
    pub fn opacity_slots(&self) -> &'static [MapSlot] {
        use MapSlot::{Albedo, Detail, Metallic, Opacity, OpacityColor, Transmission};
        match self.tint {
            _ if self.is_opaque() => &[],
            None => &[Albedo, Opacity],
            Some(_) => &[Albedo, Detail, Opacity, OpacityColor, Metallic, Transmission],
        }
    }

    /// Returns the maps that bear on its albedo and its emission.
    pub fn diffuse_light_slots(&self) -> &'static [MapSlot] {
        use MapSlot::{Albedo, Detail, Emissive, Metallic, Specular, SpecularLevel, Transmission};
        match self.model {
            ShadingModel::BlinnPhong { .. } => &[Albedo, Detail, Emissive],
            ShadingModel::MetallicRoughness(_) => {
                &[Albedo, Detail, Emissive, Metallic, Specular, SpecularLevel, Transmission]
            }
        }
    }

    /// Returns the maps that bear on its emission and on [`SurfaceMaterial::pbr`].
    pub fn pbr_slots(&self) -> &'static [MapSlot] {
        PBR_SLOTS
    }

    /// Returns the maps that the ray tracer reads in a look.
    pub fn traced_slots(look: Look) -> &'static [MapSlot] {
        use MapSlot::*;
        match look {
            Look::Forward => &[
                Albedo,
                Opacity,
                Normal,
                Emissive,
                Specular,
                Detail,
                SpecularLevel,
                OpacityColor,
                Occlusion,
                Light,
                Metallic,
                Roughness,
                Transmission,
            ],
            Look::Physical => &PHYSICAL_SLOTS,
        }
    }

    /// Returns whether it hides all that is behind it, whatever its alpha.
    pub fn is_opaque(&self) -> bool {
        !self.is_blended && self.alpha_cutoff.is_none()
    }

    pub fn is_tinted(&self) -> bool {
        self.tint.is_some()
    }

    pub fn is_metallic_roughness(&self) -> bool {
        matches!(self.model, ShadingModel::MetallicRoughness(_))
    }

    /// Returns its model if light may pass through it by transmission.
    fn transmitting_model(&self) -> Option<&MetallicRoughness> {
        match &self.model {
            ShadingModel::MetallicRoughness(model) if self.is_tinted() => Some(model),
            _ => None,
        }
    }

    /// Returns its alpha less its transmission, before any map.
    pub fn nominal_opacity(&self) -> f32 {
        self.diffuse.w * (1.0 - self.transmitting_model().map_or(0.0, MetallicRoughness::nominal_transmission))
    }

    /// Colour and straight alpha.
    pub fn base_color(&self, point: &MeshPoint) -> Vec4 {
        let premultiplied = self.maps.texel(MapSlot::Albedo, point);
        let map_alpha = premultiplied.w * self.maps.texel(MapSlot::Opacity, point).w;
        let alpha = self.opacity_floor + (self.diffuse.w - self.opacity_floor) * map_alpha;
        let detail = self.maps.texel(MapSlot::Detail, point);
        let mut color = (self.diffuse * detail * premultiplied / premultiplied.w.max(1e-4)).with_w(alpha);
        if self.has_vertex_colors {
            color *= point.color();
        }
        color.max(Vec4::ZERO).with_w(color.w.clamp(0.0, 1.0))
    }

    /// Returns how a point of a [base colour](SurfaceMaterial::base_color) combines with what lies behind it.
    #[inline]
    pub fn blending(&self, point: &MeshPoint, base_color: Vec4) -> Blending {
        let blending @ Blending { coverage, transmittance } = self.alpha_blending(point, base_color);
        let Some(model) = self.transmitting_model() else { return blending };
        let transmitted = model.transmission(&self.maps, point) * model.transmitted_color(Vec3A::from_vec4(base_color));
        Blending { coverage, transmittance: (transmittance + coverage * transmitted).saturate() }
    }

    /// Returns the blending that goes with [`SurfaceMaterial::pbr`], which has the transmission and the refraction.
    pub fn pbr_blending(&self, point: &MeshPoint, base_color: Vec4) -> Blending {
        let is_hole = self.alpha_cutoff.is_some_and(|cutoff| base_color.w < cutoff);
        match self.blinn_phong_ior() {
            Some(_) if !is_hole => Blending::of_opacity(1.0),
            _ => self.alpha_blending(point, base_color),
        }
    }

    /// Returns [`SurfaceMaterial::blending`] without the transmission.
    #[inline]
    fn alpha_blending(&self, point: &MeshPoint, base_color: Vec4) -> Blending {
        if self.alpha_cutoff.is_some_and(|cutoff| base_color.w < cutoff) {
            return Blending::of_opacity(0.0);
        }
        let Some(tint) = &self.tint else {
            return Blending::of_opacity(if self.is_blended { base_color.w } else { 1.0 });
        };
        let alpha = if self.alpha_cutoff.is_some() { 1.0 } else { base_color.w };
        let at_black = Vec3A::splat(tint.opacity_color.w);
        let map = self.maps.color(MapSlot::OpacityColor, point);
        let opacity_color = at_black + (Vec3A::from_vec4(tint.opacity_color) - at_black) * map;
        let coverage = (alpha * opacity_color).clamp(Vec3A::ZERO, Vec3A::ONE);
        Blending { coverage, transmittance: ((1.0 - coverage) * tint.color).saturate() }
    }

    /// The share of the luminance behind it that a point hides.
    #[inline]
    pub fn opacity(&self, point: &MeshPoint) -> f32 {
        if self.is_opaque() {
            return 1.0;
        }
        let Blending { coverage, transmittance } = self.blending(point, self.base_color(point));
        if self.is_tinted() { luminance((1.0 - transmittance).as_dvec3().into()) as f32 } else { coverage.x }
    }

    /// Returns how a point of a [base colour](SurfaceMaterial::base_color) reflects light, besides what it mirrors.
    pub fn brdf(&self, point: &MeshPoint, base_color: Vec4) -> Brdf {
        let base_color = Vec3A::from_vec4(base_color);
        let level = self.maps.ramp(self.specular_level, MapSlot::SpecularLevel, point);
        let mut brdf = match &self.model {
            ShadingModel::BlinnPhong { specular, shininess } => {
                Brdf::blinn_phong(base_color, specular * self.maps.color(MapSlot::Specular, point) * level, *shininess)
            }
            ShadingModel::MetallicRoughness(model) => model.brdf(&self.maps, point, base_color, level),
        };
        let transmission = self.transmitting_model().map_or(0.0, |model| model.transmission(&self.maps, point));
        brdf.albedo *= (1.0 - self.reflectance) * (1.0 - transmission);
        brdf
    }

    /// Returns how a point of a [base colour](SurfaceMaterial::base_color) scatters light in the physical look. `is_front` is
    /// the side from which it is seen.
    pub fn pbr_of_side(&self, point: &MeshPoint, base_color: Vec4, is_front: bool) -> PbrMaterial {
        let color = Vec3A::from_vec4(base_color);
        let level = self.maps.ramp(self.specular_level, MapSlot::SpecularLevel, point);
        match &self.model {
            ShadingModel::MetallicRoughness(model) => {
                let opaque = model.opaque_pbr(&self.maps, point, color, level);
                if self.is_tinted() { model.with_transmission(opaque, &self.maps, point) } else { opaque }
            }
            ShadingModel::BlinnPhong { specular, shininess } => {
                let specular = specular * self.maps.color(MapSlot::Specular, point) * level;
                let opaque = PbrMaterial::of_blinn_phong(color, specular, *shininess, self.reflectance);
                let Some(ior) = self.ior else { return opaque };
                let transmittance = self.alpha_blending(point, base_color).transmittance;
                let transmission = transmittance.max_element();
                PbrMaterial {
                    f0: Vec3A::splat(f0_of_ior(ior)),
                    f90: 1.0,
                    roughness: 0.0,
                    // The far side of a solid piece of glass bends rays, and has no opacity of its own.
                    transmission: if is_front || self.is_double_sided { transmission } else { 1.0 },
                    transmitted_color: if transmission > 0.0 {
                        (transmittance / transmission).map(f32::sqrt)
                    } else {
                        Vec3A::ONE
                    },
                    ior,
                    volume_absorption: Some(Vec3A::ZERO),
                    ..opaque
                }
            }
        }
    }

    /// Returns [`SurfaceMaterial::pbr_of_side`] for the front.
    pub fn pbr(&self, point: &MeshPoint, base_color: Vec4) -> PbrMaterial {
        self.pbr_of_side(point, base_color, true)
    }

    /// A metallic-roughness material has an index of its own.
    fn blinn_phong_ior(&self) -> Option<f32> {
        self.ior.filter(|_| !self.is_metallic_roughness())
    }

    /// Returns whether its [physical material](SurfaceMaterial::pbr) may transmit light.
    pub fn pbr_transmits(&self) -> bool {
        self.transmitting_model().is_some() || self.blinn_phong_ior().is_some()
    }

    /// Returns whether, in the physical look, it bounds a volume that rays enter and leave.
    pub fn bounds_volume(&self) -> bool {
        self.transmitting_model().is_some_and(MetallicRoughness::has_volume) || self.blinn_phong_ior().is_some()
    }

    /// Returns what its occlusion map and its authored light map leave of the ambient or baked light.
    pub fn ambient_share(&self, point: &MeshPoint) -> Vec3A {
        self.maps.color(MapSlot::Light, point) * self.maps.ramp(self.occlusion, MapSlot::Occlusion, point)
    }

    pub fn emitted_radiance(&self, point: &MeshPoint) -> Vec3A {
        self.emission * self.maps.color(MapSlot::Emissive, point)
    }

    /// Returns how far its normal or bump map tilts the normal along u and along v. `None` if it has no such map.
    pub fn normal_slopes(&self, point: &MeshPoint) -> Option<Vec2> {
        let map = self.map(MapSlot::Normal)?;
        let size = map.image.texture.as_ref()?.size();
        let footprint = point.texture_footprint(map.vertex_uvs(point));
        let texel = |offset: Vec2| map.image.sample(Footprint { uv: footprint.uv + offset / size, ..footprint });
        let slopes = if self.has_height_map {
            2.0 * (texel(Vec2::ZERO).y - Vec2::new(texel(Vec2::X).y, texel(Vec2::NEG_Y).y))
        } else {
            slopes_of_normal(texel(Vec2::ZERO))
        };
        Some(self.bump_scale * slopes)
    }

    /// As [`SurfaceMaterial::normal_slopes`], for its clear coat.
    pub fn clearcoat_slopes(&self, point: &MeshPoint) -> Option<Vec2> {
        let ShadingModel::MetallicRoughness(model) = &self.model else { return None };
        self.map(MapSlot::ClearcoatNormal)?.image.texture.as_ref()?;
        Some(model.clearcoat_bump_scale * slopes_of_normal(self.maps.texel(MapSlot::ClearcoatNormal, point)))
    }
}

fn slopes_of_normal(texel: Vec4) -> Vec2 {
    let normal = 2.0 * texel - 1.0;
    // A map with no blue, such as a BC5 one, holds the x and y of unit normals.
    let z = if normal.z == -1.0 { (1.0 - normal.xy().length_squared()).max(0.0).sqrt() } else { normal.z };
    normal.xy() / z.max(0.05)
}
