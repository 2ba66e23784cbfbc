//! Reads a material with the resource names in it settled.

use crate::model::content::Content;
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings, listing, material::Material, shader::Effect};

pub fn read(
    content: &Content,
    name: &str,
    referenced_at: &SourceLocation,
    warnings: &mut Warnings,
) -> Result<Material> {
    let mut material = std::sync::Arc::unwrap_or_clone(content.material(name, referenced_at, warnings)?);
    let Material { link, shader, samplers, buffers, .. } = &mut material;
    let (maps, buffers) = (samplers.iter_mut().map(|it| &mut it.map), buffers.iter_mut().map(|(_, it)| it));
    for mentioned in maps.chain(buffers).chain(link).chain(shader.as_mut().map(|(it, _)| it)) {
        *mentioned = content.locate(mentioned, name);
    }
    Ok(material)
}

/// Warns of the uniforms and samplers that a material gives and its shader lacks.
pub fn check_names(material: &Material, effect: &Effect, warnings: &mut Warnings) {
    let mut check = |what, (name, place): (&String, &SourceLocation), known: Vec<&String>| {
        if !known.contains(&name) {
            let cause = format!("the shader has no {what} \"{name}\"; it has: {}", listing(known));
            warnings.add(WarningKind::Unknown, place, cause);
        }
    };
    let (uniforms, samplers) = (effect.uniforms.iter().map(|it| &it.name), effect.samplers.iter().map(|it| &it.name));
    material.uniforms.iter().for_each(|it| check("uniform", (&it.name, &it.place), uniforms.clone().collect()));
    material.samplers.iter().for_each(|it| check("sampler", (&it.name, &it.place), samplers.clone().collect()));
}
