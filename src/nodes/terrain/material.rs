//! The material that a terrain is drawn with: the built-in one or the node's own, with the node's maps and flags.

use crate::{
    render::assets::{Assets, materials::MaterialId},
    scene,
};
use vizir_formats::{
    Result, SourceLocation, WarningKind,
    material::{AlphaSource, Material, Sampler},
    scene::terrain::{Mode, Terrain},
    shader::{Address, Shader},
};

const SHADER: &str = "builtin:shaders/terrain.shader";

/// The sampler of the hierarchy. A shader that lacks it draws meshes.
const LEVELS: &str = "heightLevels";
const DETAIL: &str = "detailMap";

/// `levels` is the name of the hierarchy's texture.
pub fn material((stated, place): (&Terrain, &SourceLocation), levels: &str, assets: &mut Assets) -> Result<MaterialId> {
    let own = stated.material.as_ref();
    let own = own.map(|name| scene::material::read(&assets.content, name, place, &mut assets.warnings)).transpose()?;
    let mut material = own.unwrap_or_else(|| Material { place: place.clone(), ..Material::default() });
    let mut foreign = None;
    if let Some((name, line)) = &material.shader {
        let file = assets.content.read(name, line)?;
        if Shader::read(&file.place, &file.bytes)?.effect.samplers.iter().all(|sampler| sampler.name != LEVELS) {
            let cause = format!("\"{name}\" draws meshes; the built-in terrain shader stands in, with its {DETAIL}");
            assets.warnings.add(WarningKind::Material, line, cause);
            material.samplers.retain(|sampler| sampler.name == DETAIL);
            foreign = material.shader.take();
            material = Material { place: material.place, samplers: material.samplers, ..Material::default() };
        }
    }
    material.shader.get_or_insert_with(|| (SHADER.into(), place.clone()));
    let flags = [
        ("_F01_Columns", stated.mode == Mode::Columns),
        ("_F02_Periodic", stated.periodic),
        ("_F03_DetailMap", material.samplers.iter().any(|sampler| sampler.name == DETAIL)),
    ];
    material.flags.extend(flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into()));
    let sampler = |name: &str, map: &str| Sampler {
        place: place.clone(),
        name: name.into(),
        map: map.into(),
        mipmaps: true,
        address: [Some(if stated.periodic { Address::Wrap } else { Address::Clamp }); 2],
        alpha: AlphaSource::None,
        ..Sampler::default()
    };
    material.samplers.push(sampler(LEVELS, levels));
    material.samplers.extend(stated.colormap.iter().map(|map| sampler("colorMap", map)));
    let id = assets.materials.add(material, (&assets.content, &mut assets.programs, &mut assets.warnings))?;
    // The default pipeline goes by the names of the shaders, and Horde3D's content must keep its own.
    if foreign.is_some() {
        assets.materials.list[id.0 as usize].material.shader = foreign;
    }
    Ok(id)
}
