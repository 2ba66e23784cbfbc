//! Reads a material with the resource names in it settled.

use super::content::Content;
use vizir_formats::{Place, Result, Warnings, material::Material};

pub fn read(content: &Content, name: &str, asker: &Place, warnings: &mut Warnings) -> Result<Material> {
    let resource = content.read(name, asker)?;
    let mut material = Material::read(&resource.place, &resource.bytes, warnings)?;
    let Material { link, shader, samplers, buffers, .. } = &mut material;
    let (maps, buffers) = (samplers.iter_mut().map(|it| &mut it.map), buffers.iter_mut().map(|(_, it)| it));
    for mentioned in maps.chain(buffers).chain(link).chain(shader.as_mut().map(|(it, _)| it)) {
        *mentioned = content.locate(mentioned, name);
    }
    Ok(material)
}
