//! The extensions that are read, and what to say of the others.

use super::json::Root;
use crate::names;
use vizir_formats::{Error, ErrorKind, Result, SourceLocation, WarningKind, Warnings};

pub const DRACO: &str = "KHR_draco_mesh_compression";

const SUPPORTED: [&str; 18] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// These only describe a file to editors and catalogues, so nothing is lost with them.
const METADATA: [&str; 5] =
    ["FB_geometry_metadata", "FB_ngon_encoding", "GODOT_single_root", "KHR_xmp", "KHR_xmp_json_ld"];

/// Refuses a file that requires an extension that is not read, and warns of each such that is optional.
pub fn check(root: &Root, warnings: &mut Warnings) -> Result<()> {
    let is_lacking = |name: &str| !SUPPORTED.contains(&name) && !METADATA.contains(&name);
    if let Some((index, name)) = root.extensions_required.iter().find(|(_, name)| is_lacking(name)) {
        return Err(refusal(name, &root.extensions_required.place(index)));
    }
    for (index, name) in root.extensions_used.iter().filter(|(_, name)| is_lacking(name)) {
        let cause = format!("the extension {} is left out", names::abridged(name));
        warnings.add(WarningKind::Unsupported, &root.extensions_used.place(index), cause);
    }
    Ok(())
}

pub fn refusal(name: &str, place: &SourceLocation) -> Error {
    let advice = match name {
        DRACO => "export it with no Draco compression, or with meshopt compression",
        "KHR_texture_basisu" | "EXT_texture_avif" | "EXT_texture_astc" | "MSFT_texture_dds" => {
            "export it with PNG, JPEG or WebP images"
        }
        _ if name.starts_with("KHR_materials_") => "export it without that material feature",
        _ => "export it without that extension",
    };
    let cause = format!("the file requires the extension {}, which Vizir lacks; {advice}", names::abridged(name));
    place.error(cause).with_kind(ErrorKind::Unsupported)
}
