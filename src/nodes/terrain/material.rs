//! The material that a terrain is drawn with: the built-in one or the node's own, with the node's maps and flags.

use crate::{
    model::content::BUILTIN,
    render::resources::{Resources, materials::MaterialId},
};
use vizir_formats::{
    Result, SourceLocation, WarningKind,
    material::{AlphaSource, Material as MaterialDesc, Sampler},
    scene::terrain::{Terrain, TerrainMode},
    shader::Address,
};

const SHADER: &str = "builtin:shaders/terrain.shader";

/// The sampler of the maximum mipmap. A shader that lacks it draws meshes.
const LEVELS_SAMPLER: &str = "heightLevels";
const DETAIL_SAMPLER: &str = "detailMap";

/// `place` is the node's line, and `levels_texture` the name of its maximum mipmap's texture.
pub fn material(
    terrain: &Terrain,
    place: &SourceLocation,
    levels_texture: &str,
    Resources { materials, loader, .. }: &mut Resources,
) -> Result<MaterialId> {
    let mut desc = MaterialDesc { place: place.clone(), ..MaterialDesc::default() };
    let mut has_substitute_shader = false;
    if let Some(name) = &terrain.material {
        let own = loader.material_cache.material(&loader.content, name, place)?;
        desc = own.desc.clone();
        let draws_meshes =
            own.effect().is_some_and(|effect| effect.samplers.iter().all(|sampler| sampler.name != LEVELS_SAMPLER));
        if let Some((shader, line)) = own.desc.shader.as_ref().filter(|_| draws_meshes) {
            let cause =
                format!("\"{shader}\" draws meshes; the built-in terrain shader stands in, with its {DETAIL_SAMPLER}");
            loader.warnings.add(WarningKind::Material, line, cause);
            desc.samplers.retain(|sampler| sampler.name == DETAIL_SAMPLER);
            desc = MaterialDesc { place: desc.place, samplers: desc.samplers, ..MaterialDesc::default() };
            has_substitute_shader = !shader.starts_with(BUILTIN);
        } else {
            loader.warnings.append(own.warnings.clone());
        }
    }
    desc.shader.get_or_insert_with(|| (SHADER.into(), place.clone()));
    let flags = [
        ("_F01_Columns", terrain.mode == TerrainMode::Columns),
        ("_F02_Periodic", terrain.periodic),
        ("_F03_DetailMap", desc.samplers.iter().any(|sampler| sampler.name == DETAIL_SAMPLER)),
    ];
    desc.flags.extend(flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.into()));
    let sampler = |name: &str, map: &str| Sampler {
        place: place.clone(),
        name: name.into(),
        map: map.into(),
        mipmaps: true,
        address: [Some(if terrain.periodic { Address::Wrap } else { Address::Clamp }); 2],
        alpha: AlphaSource::None,
        ..Sampler::default()
    };
    desc.samplers.push(sampler(LEVELS_SAMPLER, levels_texture));
    desc.samplers.extend(terrain.colormap.iter().map(|map| sampler("colorMap", map)));
    let id = materials.add(loader, desc)?;
    materials.edit(id).has_substitute_shader = has_substitute_shader;
    Ok(id)
}
