//! What WGSL code is given of its material: bind group 1, and the names that say what is in it.

use super::{code::ShaderCode, reflect::MaterialSlot};
use crate::model::material::SamplerOptions;
use vizir_formats::{
    SourceLocation,
    material::UvMapping,
    shader::{Effect, SamplerDeclaration, SamplerKind, TextureUsage},
};

/// Returns the samplers that the code has, with their indices.
fn samplers<'a>(effect: &'a Effect, options: &SamplerOptions) -> impl Iterator<Item = (usize, &'a SamplerDeclaration)> {
    effect.samplers.iter().enumerate().filter(|(index, sampler)| !sampler.is_optional || options.given.contains(index))
}

/// Returns `WITH_` and the name of each uniform and sampler, by which an include can serve shaders that lack some.
pub fn defines(effect: &Effect, options: &SamplerOptions) -> Vec<String> {
    let uniforms = effect.uniforms.iter().map(|uniform| uniform.name.as_str());
    let names = uniforms.chain(samplers(effect, options).map(|(_, sampler)| sampler.name.as_str()));
    names.chain((!options.mapped.is_empty()).then_some("UV_MAPPINGS")).map(|name| format!("WITH_{name}")).collect()
}

/// Returns a mapping as it follows the uniforms: its matrix by columns, then its offset and its UV set.
pub fn uv_mapping_rows(mapping: UvMapping) -> [[f32; 4]; 2] {
    let UvMapping { set, transform } = mapping;
    [transform.matrix2.to_cols_array(), [transform.translation.x, transform.translation.y, set as f32, 0.0]]
}

/// Returns the function that gives a sampler's UVs, with v running down, of a mesh's two sets.
fn mapped_uv_function(name: &str, is_mapped: bool) -> String {
    let body = if is_mapped {
        format!(
            "let matrix = material.{name}_uv_matrix; let rest = material.{name}_uv_offset; \
             let uv = mat2x2f(matrix.xy, matrix.zw) * select(uv_sets.xy, uv_sets.zw, rest.z > 0.5) + rest.xy; \
             return vec2f(uv.x, 1.0 - uv.y);"
        )
    } else {
        "return otherwise;".into()
    };
    format!("fn {name}_mapped_uv(uv_sets: vec4f, otherwise: vec2f) -> vec2f {{ {body} }}")
}

/// Declares bind group 1 from the FX section.
pub fn declare(effect: &Effect, options: &SamplerOptions, source: &mut ShaderCode, place: &SourceLocation) {
    if !effect.uniforms.is_empty() || !options.mapped.is_empty() {
        source.push("struct Material {", place.clone());
        for uniform in &effect.uniforms {
            let kind = if uniform.is_vector { "vec4f" } else { "f32" };
            source.push(&format!("@size(16) {}: {kind},", uniform.name), uniform.place.clone());
        }
        for SamplerDeclaration { name, place, .. } in options.mapped.iter().map(|&index| &effect.samplers[index]) {
            source.push(&format!("{name}_uv_matrix: vec4f, {name}_uv_offset: vec4f,"), place.clone());
        }
        source.push("}\n@group(1) @binding(0) var<uniform> material: Material;", place.clone());
    }
    for (index, sampler) in samplers(effect, options) {
        let kind = match (sampler.usage, sampler.kind) {
            (TextureUsage::ComputeImageRO, _) => "texture_storage_2d<rgba8unorm, read>",
            (TextureUsage::ComputeImageWO, _) => "texture_storage_2d<rgba8unorm, write>",
            (TextureUsage::ComputeImageRW, _) => "texture_storage_2d<rgba8unorm, read_write>",
            (_, SamplerKind::Sampler2D) => "texture_2d<f32>",
            (_, SamplerKind::SamplerCube) => "texture_cube<f32>",
            (_, SamplerKind::Sampler3D) => "texture_3d<f32>",
        };
        let name = &sampler.name;
        let texture = MaterialSlot::Texture(index).binding();
        let reader = MaterialSlot::Sampler(index).binding();
        let text = format!(
            "@group(1) @binding({texture}) var {name}: {kind}; @group(1) @binding({reader}) var {name}_sampler: sampler;"
        );
        source.push(&text, sampler.place.clone());
        if sampler.kind == SamplerKind::Sampler2D {
            source.push(&mapped_uv_function(name, options.mapped.contains(&index)), sampler.place.clone());
        }
    }
    // Only the code knows what a buffer holds, so it declares the buffer itself, at this binding.
    for (index, name) in effect.buffers.iter().enumerate() {
        source.push(&format!("const {name}_binding = {};", MaterialSlot::Buffer(index).binding()), place.clone());
    }
}
