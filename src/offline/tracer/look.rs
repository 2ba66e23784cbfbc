//! A material's values, by the names that the built-in shaders give them.

use super::image::Map;
use crate::scene::material_overrides::{MaterialOverrides, Values};
use glam::{Vec3A, Vec4};
use vizir_formats::{
    material::{DIFFUSE_UNIFORM, MODEL_SHADER, Material, TRANSLUCENT_CLASS},
    shader::{Effect, flag_bit},
};

/// What wears a material.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Model,
    Particle,
    Sky,
}

/// Indices into a material's maps. A particle's and a sky's cube map are albedos, and a panorama glows.
pub const ALBEDO: usize = 0;
pub const OPACITY: usize = 1;
pub const NORMAL: usize = 2;
pub const EMISSIVE: usize = 3;
pub const SPECULAR: usize = 4;

/// The flags of model.shader that are followed. Skins follow their geometry, and mirrors show the scene itself.
const MODEL_FLAGS: [&str; 13] = [
    "_F01_Skinning",
    "_F02_NormalMapping",
    "_F04_EnvMapping",
    "_F05_AlphaTest",
    "_F06_Unlit",
    "_F07_OpacityMap",
    "_F08_EmissiveMap",
    "_F09_VertexColors",
    "_F10_BumpMap",
    "_F11_SpecularMap",
    "_F12_NoAlbedoMap",
    FLAT,
    "_F19_SphereMap",
];
const FLAT: &str = "_F13_Flat";

impl Role {
    /// The shader whose work is done for it.
    pub fn shader(self) -> &'static str {
        [MODEL_SHADER, "builtin:shaders/particle.shader", "builtin:shaders/sky.shader"][self as usize]
    }

    fn flags(self) -> &'static [&'static str] {
        [&MODEL_FLAGS[..], &["_F01_Texture", "_F02_Glow"], &["_F01_CubeMap", "_F02_Panorama"]][self as usize]
    }
}

/// A material as its files state it.
pub struct Recipe {
    role: Role,
    /// Itself and its links, each with its resource name. Later ones win.
    pub layers: Vec<(String, Material)>,
    defaults: Values,
    flags: Vec<&'static str>,
    pub maps: [Option<Map>; 5],
}

/// A material with the values that commands have set.
pub struct Look {
    pub role: Role,
    pub maps: [Option<Map>; 5],
    pub diffuse: Vec4,
    /// The opacity where a map's alpha is 0.
    pub opacity_floor: f32,
    pub specular: Vec3A,
    pub shininess: f32,
    pub emission: Vec3A,
    pub mirrored: Vec3A,
    /// The index, if rays are bent.
    pub refraction: Option<f32>,
    pub bump_scale: f32,
    pub uv_sets: [usize; 5],
    pub uv_transform: Vec4,
    pub is_translucent: bool,
    /// Whether a ray must look at its texels to know if it goes on.
    pub has_holes: bool,
    pub is_alpha_tested: bool,
    pub is_double_sided: bool,
    pub is_unlit: bool,
    pub is_flat: bool,
    pub has_vertex_colors: bool,
    /// Its normal map holds heights.
    pub has_bumps: bool,
    /// A particle adds its light and hides nothing.
    pub glows: bool,
}

impl Recipe {
    /// `effects` are those of the built-in shader and of its own.
    pub fn new(role: Role, layers: Vec<(String, Material)>, effects: [&Effect; 2]) -> Self {
        let defaults =
            effects.into_iter().flat_map(|it| &it.uniforms).map(|it| (it.name.clone(), it.default)).collect();
        Self { role, layers, defaults, flags: Vec::new(), maps: [None; 5] }
    }

    /// Takes the flags that it can follow, and gives the others. A flag is its number, but means the same in
    /// another shader only by its whole name.
    pub fn choose_flags(&mut self, is_builtin: bool, shading: Option<&str>) -> Vec<String> {
        let mut others = Vec::new();
        for flag in &self.layers[0].1.flags {
            match self
                .role
                .flags()
                .iter()
                .find(|&known| known == flag || is_builtin && flag_bit(known) == flag_bit(flag))
            {
                Some(known) => self.flags.push(known),
                None => others.extend(is_builtin.then(|| flag.clone())),
            }
        }
        if let Some(mode) = shading {
            self.flags.retain(|&flag| flag != FLAT);
            self.flags.extend((mode == "flat").then_some(FLAT));
        }
        others
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.contains(&flag)
    }

    /// The samplers that its flags read, each with its place among the maps.
    pub fn wanted_maps(&self) -> Vec<(usize, &'static str)> {
        let has_albedo = self.role == Role::Model && !self.has("_F12_NoAlbedoMap") || self.has("_F01_Texture");
        let all = [
            (ALBEDO, "albedoMap", has_albedo),
            (OPACITY, "opacityMap", self.has("_F07_OpacityMap")),
            (NORMAL, "normalMap", self.has("_F02_NormalMapping") || self.has("_F10_BumpMap")),
            (EMISSIVE, "emissiveMap", self.has("_F08_EmissiveMap")),
            (SPECULAR, "specularMap", self.has("_F11_SpecularMap")),
            (ALBEDO, "cubeMap", self.has("_F01_CubeMap")),
            (EMISSIVE, "panoramaMap", self.has("_F02_Panorama")),
        ];
        all.into_iter().filter_map(|(slot, name, is_read)| is_read.then_some((slot, name))).collect()
    }

    pub fn uses(&self, image: usize) -> bool {
        self.maps.iter().flatten().any(|map| map.image == image)
    }

    /// A uniform's value. `own` are those that commands have set for one mesh.
    pub fn value(&self, name: &str, overrides: &MaterialOverrides, own: &Values) -> Vec4 {
        let stated = self.layers.iter().enumerate().rev().find_map(|(layer, (resource, material))| {
            let set = own.get(name).filter(|_| layer == 0).or_else(|| overrides.materials.get(resource)?.get(name));
            set.or_else(|| material.uniforms.iter().rfind(|it| it.name == name).map(|it| &it.value))
        });
        stated.or_else(|| self.defaults.get(name)).map_or(Vec4::ZERO, |&value| value.into())
    }

    pub fn look(&self, overrides: &MaterialOverrides, own: &Values) -> Look {
        let (value, material) = (|name| self.value(name, overrides, own), &self.layers[0].1);
        let color = |name| Vec3A::from_vec4(value(name)).max(Vec3A::ZERO);
        let is_translucent = material.is_of_class(TRANSLUCENT_CLASS) || self.role == Role::Particle;
        let is_alpha_tested = self.has("_F05_AlphaTest");
        Look {
            role: self.role,
            maps: self.maps,
            diffuse: value(DIFFUSE_UNIFORM),
            opacity_floor: value("matOpacityFloor").x,
            specular: color("matSpecParams"),
            shininess: value("matSpecParams").w,
            emission: color("matEmissiveCol"),
            mirrored: color("matReflectCol").min(Vec3A::ONE),
            refraction: Some(value("matRefraction").x).filter(|&index| is_translucent && index > 0.0 && index != 1.0),
            bump_scale: value("matBumpScale").x,
            uv_sets: [0, 1, 2, 3, 0].map(|part| usize::from(value("matUvSets")[part] > 0.5)),
            uv_transform: if self.role == Role::Model {
                value("matUvTransform")
            } else {
                Vec4::new(1.0, 1.0, 0.0, 0.0)
            },
            is_translucent,
            has_holes: is_alpha_tested || material.is_of_class("Translucent.Cutout"),
            is_alpha_tested,
            is_double_sided: material.double_sided || self.role == Role::Particle,
            is_unlit: self.has("_F06_Unlit"),
            is_flat: self.has(FLAT),
            has_vertex_colors: self.has("_F09_VertexColors"),
            has_bumps: self.has("_F10_BumpMap"),
            glows: self.has("_F02_Glow"),
        }
    }
}
