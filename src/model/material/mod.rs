//! Materials, from their files to what shades a point.
//!
//! | Type | Holds |
//! |---|---|
//! | [`Material`] | A file with its shader and links read. The [`MaterialCache`] makes each once, for all readers. |
//! | [`MaterialState`] | Its flags, class and sidedness in a shading mode. |
//! | [`MaterialValues`] | Its uniforms, samplers and buffers by name, after links, overrides and defaults. Any shader takes these. |
//! | [`SurfaceMaterial`], [`ParticleMaterial`], [`SkyMaterial`] | Those values as the typed parameters of a built-in shader, with that shader's formulas, for all that shades on the CPU. |

mod builtin;
mod cache;
mod dependencies;
mod metallic_roughness;
mod particle;
mod sampler_options;
mod sky;
mod surface;
mod surface_maps;
mod values;

pub use builtin::{BuiltinShader, TextureMap};
pub use cache::MaterialCache;
pub use particle::{ParticleLighting, ParticleMaterial};
pub use sampler_options::SamplerOptions;
pub use sky::SkyMaterial;
pub use surface::{Blending, SurfaceMaterial};
pub use values::{
    AnimatedUniform, AnimatedUniforms, MaterialValues, MeshUniforms, MeshUniformsKey, Uniforms, UniformsByMaterial,
};

use std::sync::Arc;
use vizir_formats::{
    Warnings,
    material::{Material as MaterialDesc, TRANSLUCENT_CLASS, class_matches},
    shader::{Effect, Shader, Shading, flag_bit, flag_mask},
};

/// A material with its shader and its links.
pub struct Material {
    /// The resource name, which is empty if no file holds the material.
    pub resource: String,
    /// The material's own file, with the resource names in it counted from the content root.
    pub desc: MaterialDesc,
    pub shader: Option<Arc<Shader>>,
    /// The material whose values override this one's.
    pub link: Option<Arc<Material>>,
    /// The warnings of its file and its links. Each renderer reports them when it first uses the material.
    pub warnings: Warnings,
}

impl Material {
    /// Returns what the artist calls it, or else its file's name.
    pub fn name(&self) -> &str {
        let file_name = || self.resource.rsplit('/').next().unwrap_or_default().trim_end_matches(".material.xml");
        self.desc.name.as_deref().unwrap_or_else(file_name)
    }

    /// Returns what its shader declares.
    pub fn effect(&self) -> Option<&Effect> {
        self.shader.as_ref().map(|shader| &shader.effect)
    }

    /// Returns the resource name of its shader.
    pub fn shader_name(&self) -> Option<&str> {
        self.desc.shader.as_ref().map(|(name, _)| name.as_str())
    }

    /// Itself, its link, that one's link and so on. Later ones win.
    pub fn chain(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::successors(Some(self), |material| material.link.as_deref())
    }

    /// Returns the resource names of all images that it, its links and its shader name, whether they are read or not.
    pub fn images(&self) -> impl Iterator<Item = &String> {
        let defaults = self.effect().into_iter().flat_map(|effect| &effect.samplers);
        let given = self.chain().flat_map(|material| &material.desc.samplers);
        defaults.filter_map(|sampler| sampler.texture.as_ref()).chain(given.map(|sampler| &sampler.map))
    }

    /// Returns the state that the file gives, before a shading mode changes anything.
    pub fn declared_state(&self) -> MaterialState {
        let MaterialDesc { flags, class, double_sided, .. } = &self.desc;
        MaterialState { flags: flags.clone(), class: class.clone(), is_double_sided: *double_sided }
    }

    /// Returns the state in the view's shading mode, if the shader has that mode, and else in the mode of its own
    /// flags.
    pub fn state(&self, view_mode: Option<&str>) -> MaterialState {
        let mut state = self.declared_state();
        let modes = self.effect().map_or(&[][..], |effect| &effect.shadings);
        let bit = |mode: &Shading| mode.flag.as_deref().and_then(flag_bit);
        if let Some(chosen) = modes.iter().find(|mode| Some(mode.name.as_str()) == view_mode) {
            state.flags.retain(|flag| modes.iter().all(|mode| bit(mode) != flag_bit(flag)));
            state.flags.extend(chosen.flag.clone());
        }
        let mask = state.flag_mask();
        for mode in modes.iter().filter(|mode| bit(mode).is_some_and(|bit| bit & mask != 0)) {
            state.class = mode.class.clone().unwrap_or(state.class);
            state.is_double_sided |= mode.double_sided;
        }
        state
    }
}

/// What selects a material's stages, programs and culling. Links have no part in it.
#[derive(Clone, Default)]
pub struct MaterialState {
    /// Names such as `_F05_AlphaTest`.
    pub flags: Vec<String>,
    /// A dotted path, by which pipeline stages select it.
    pub class: String,
    pub is_double_sided: bool,
}

impl MaterialState {
    /// Returns the flags as a mask: flag n is bit n - 1.
    pub fn flag_mask(&self) -> u32 {
        flag_mask(&self.flags)
    }

    /// Returns whether the class matches a stage's filter; see [`class_matches`].
    pub fn is_of_class(&self, filter: &str) -> bool {
        class_matches(&self.class, filter)
    }

    /// Returns whether the built-in pipelines blend it.
    pub fn is_translucent(&self) -> bool {
        self.is_of_class(TRANSLUCENT_CLASS)
    }
}
