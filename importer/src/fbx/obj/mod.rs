//! Loads an OBJ file with its material libraries, through ufbx.

mod geometry;
mod libraries;
mod statements;

use super::{context::Exporter, load, text::line_at};
use crate::input::{FileFinder, InputFile};
use libraries::Libraries;
use rustc_hash::FxHashMap;
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings};

pub struct ObjFile {
    pub scene: ufbx::SceneRoot,
    pub exporter: Exporter,
    /// For each mesh, the smoothing group of each face. It is empty if the file has none.
    pub smoothing_groups: Vec<Vec<u32>>,
    /// Where each material is defined, by its name in the scene.
    pub material_places: FxHashMap<String, SourceLocation>,
}

pub fn load(file: InputFile, finder: &mut FileFinder, warnings: &mut Warnings) -> Result<ObjFile> {
    let obj = geometry::rewrite(&file.place, &statements::decode(&file)?, warnings)?;
    report_encoding(&file, warnings);
    let InputFile { place, bytes } = file;
    let obj_bytes = bytes.len() as u64;
    drop(bytes);
    let libraries = Libraries::read(&obj, &place, finder, warnings)?;
    let input = load::Input { file: &place, file_bytes: obj_bytes + libraries.bytes, bytes: obj.text.as_bytes() };
    Ok(ObjFile {
        scene: input.load_obj(libraries.text.as_bytes(), |offset| line_at(&place, obj.text.as_bytes(), offset))?,
        exporter: Exporter::named_in(&obj.comments),
        smoothing_groups: obj.smoothing_groups,
        material_places: libraries.places,
    })
}

/// Warns of the first name that is in a code page.
fn report_encoding(file: &InputFile, warnings: &mut Warnings) {
    if encoding_rs::Encoding::for_bom(&file.bytes).is_some() || str::from_utf8(&file.bytes).is_ok() {
        return;
    }
    let is_name =
        |line: &[u8]| [&b"o "[..], b"g ", b"usemtl "].iter().any(|it| line.trim_ascii_start().starts_with(it));
    if let Some(index) =
        file.bytes.split(|&byte| byte == b'\n').position(|it| is_name(it) && str::from_utf8(it).is_err())
    {
        let cause = "a name is not UTF-8, so its letters are written as escapes such as %E9; save the file as UTF-8";
        warnings.add(WarningKind::Encoding, &file.place.at(index as u32 + 1), cause);
    }
}
