//! The one rule for which value a material's uniform, sampler or buffer has.
//!
//! From the weakest: the shader's default, the material's file, the outer materials of a stage or a light, and the
//! material's own links. A value that a command has set takes the place of the one from the material's file or links.
//! So do the components that a track drives, unless a command has set the value.

use super::Material;
use std::{collections::BTreeMap, sync::Arc};
use vizir_formats::{
    SourceLocation,
    material::{Sampler, model_shader::uniform::EMISSION},
};

/// Uniform values by name.
pub type Uniforms = BTreeMap<String, [f32; 4]>;

/// Uniform values by the resource name of their material.
pub type UniformsByMaterial = BTreeMap<String, Uniforms>;

/// The components of a uniform that tracks drive.
pub type AnimatedUniform = [Option<f32>; 4];

/// By name.
pub type AnimatedUniforms = BTreeMap<String, AnimatedUniform>;

/// The values that one mesh has of its own.
#[derive(Clone, Default)]
pub struct MeshUniforms {
    /// By commands.
    pub set: Uniforms,
    pub animated: AnimatedUniforms,
}

impl MeshUniforms {
    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.animated.is_empty()
    }

    /// Returns a key that is equal for equal values.
    pub fn key(&self) -> MeshUniformsKey {
        let set = self.set.iter().map(|(name, value)| (name.clone(), value.map(f32::to_bits)));
        let animated = self.animated.iter().map(|(name, value)| (name.clone(), value.map(|it| it.map(f32::to_bits))));
        MeshUniformsKey { set: set.collect(), animated: animated.collect() }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MeshUniformsKey {
    set: Vec<(String, [u32; 4])>,
    animated: Vec<(String, [Option<u32>; 4])>,
}

/// A material with all that overrides its values in one use of it.
#[derive(Clone, Copy)]
pub struct MaterialValues<'a> {
    pub material: &'a Material,
    /// A stage's link and a light's material. Later ones win.
    pub outer: &'a [Arc<Material>],
    /// What a pipeline's `SetUniform` has changed. It replaces only a value that the material's file gives.
    pub pipeline_overrides: Option<&'a UniformsByMaterial>,
    /// What commands have set wherever a material is used.
    pub material_overrides: Option<&'a UniformsByMaterial>,
    /// What commands and tracks give one mesh.
    pub mesh_overrides: Option<&'a MeshUniforms>,
    /// A material that waits for dusk then has no emission, but for what a command has set for one mesh.
    pub is_daylight: bool,
}

impl<'a> MaterialValues<'a> {
    /// Returns the values of the files alone.
    pub fn of(material: &'a Material) -> Self {
        Self {
            material,
            outer: &[],
            pipeline_overrides: None,
            material_overrides: None,
            mesh_overrides: None,
            is_daylight: false,
        }
    }

    /// Returns those of the files by day.
    pub fn by_day(material: &'a Material) -> Self {
        Self { is_daylight: true, ..Self::of(material) }
    }

    /// Returns a uniform's value, or `None` if no material gives it and the shader does not declare it.
    pub fn uniform(&self, name: &str) -> Option<[f32; 4]> {
        let is_linked = self.material.link.as_ref().is_some_and(|link| self.chain_uniform(link, name).is_some());
        let outer = self.outer.iter().rev().filter(|_| !is_linked).find_map(|outer| self.chain_uniform(outer, name));
        let default = || self.material.effect()?.uniforms.iter().find(|uniform| uniform.name == name);
        outer.or_else(|| self.mesh_overrides?.set.get(name).copied()).or_else(|| {
            let still = self.chain_uniform(self.material, name).or_else(|| Some(default()?.default))?;
            if self.is_daylight && self.material.desc.dusk && name == EMISSION {
                return Some([0.0; 4]);
            }
            let driven = self.animated(name).unwrap_or_default();
            Some(std::array::from_fn(|component| driven[component].unwrap_or(still[component])))
        })
    }

    /// Returns what tracks give a uniform, unless a command has set it for the whole material.
    fn animated(&self, name: &str) -> Option<AnimatedUniform> {
        let driven = *self.mesh_overrides?.animated.get(name)?;
        let is_set = |material: &Material| Some(self.material_overrides?.get(&material.resource)?.contains_key(name));
        (!self.material.chain().any(|material| is_set(material) == Some(true))).then_some(driven)
    }

    /// Returns the value that a material and its links give.
    fn chain_uniform(&self, material: &Material, name: &str) -> Option<[f32; 4]> {
        let set_in = |overrides: Option<&UniformsByMaterial>| overrides?.get(&material.resource)?.get(name).copied();
        let own = || {
            let declared = material.desc.uniforms.iter().rfind(|uniform| uniform.name == name)?;
            set_in(self.pipeline_overrides).or(Some(declared.value))
        };
        set_in(self.material_overrides).or_else(|| self.chain_uniform(material.link.as_ref()?, name)).or_else(own)
    }

    /// Returns the names for which [`MaterialValues::uniform`] has a value from a file. Some may come twice.
    pub fn uniform_names(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        let declared = self.material.effect().into_iter().flat_map(|effect| &effect.uniforms);
        let given = self.layers().flat_map(|material| &material.desc.uniforms);
        declared.map(|uniform| &uniform.name).chain(given.map(|uniform| &uniform.name))
    }

    /// Returns the materials whose values apply, from the weakest. The first is the material itself.
    pub fn layers(&self) -> impl Iterator<Item = &'a Material> + use<'a> {
        let outer = self.outer.iter().flat_map(|outer| outer.chain());
        std::iter::once(self.material).chain(outer).chain(self.material.chain().skip(1))
    }

    pub fn sampler(&self, name: &str) -> Option<&'a Sampler> {
        self.layers().flat_map(|material| &material.desc.samplers).filter(|sampler| sampler.name == name).last()
    }

    /// Returns the resource name of a buffer's `.compute.xml`, and the material that names it.
    pub fn buffer(&self, name: &str) -> Option<(&'a str, &'a SourceLocation)> {
        let given = |material: &'a Material| {
            let (_, resource) = material.desc.buffers.iter().rfind(|(known, _)| known == name)?;
            Some((resource.as_str(), &material.desc.place))
        };
        self.layers().filter_map(given).last()
    }
}
