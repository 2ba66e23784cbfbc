//! Reads a material with the resource names in it settled.

use super::material_overrides::Values;
use crate::model::content::Content;
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings, listing,
    material::{DIFFUSE_UNIFORM, Material},
    shader::Effect,
    shader::Shader,
};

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

/// What the artist calls a material, or else its file's name.
pub fn name(material: &Material, resource: &str) -> String {
    let file = || resource.rsplit('/').next().unwrap_or_default().trim_end_matches(".material.xml").into();
    material.name.clone().unwrap_or_else(file)
}

/// What can be known of a material without a device.
pub struct Surface {
    pub name: String,
    /// All that its shader has, with the material's values.
    pub uniforms: Values,
}

impl Surface {
    pub fn read(content: &Content, resource: &str) -> Result<Self> {
        let material = read(content, resource, &SourceLocation::default(), &mut Warnings::default())?;
        let file = material.shader.as_ref().map(|(name, place)| content.read(name, place)).transpose()?;
        let shader = file.map(|file| Shader::read(&file.place, &file.bytes)).transpose()?;
        let declared = shader.into_iter().flat_map(|it| it.effect.uniforms).map(|it| (it.name, it.default));
        let uniforms = declared.chain(material.uniforms.iter().map(|it| (it.name.clone(), it.value))).collect();
        Ok(Self { name: name(&material, resource), uniforms })
    }

    /// Its colour and opacity, before any map.
    pub fn diffuse(&self) -> [f32; 4] {
        self.uniforms.get(DIFFUSE_UNIFORM).copied().unwrap_or([1.0; 4])
    }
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
