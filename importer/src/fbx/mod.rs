//! The reader of FBX, binary and text, and of OBJ with its MTL: a file in, a `SourceScene` out.
//!
//! ufbx parses all of them into one kind of scene. `binary`, `text` and `obj` each prepare their files for it, `load` runs it
//! within the limits, and `translate` converts the result with the other modules' help. All are private, which keeps ufbx's
//! types out of the rest of the importer.

mod animation;
mod binary;
mod cameras;
mod context;
mod lights;
mod load;
mod material;
mod mesh;
mod names;
mod obj;
mod properties;
mod smoothing_layers;
mod text;
mod transforms;
mod translate;
mod tree;

use crate::{
    input::{FileFinder, InputFile, OpenFile},
    options::ImportOptions,
    source::{AxisConversion, SourceScene},
};
use binary::BinaryFile;
use context::Context;
use mesh::MeshSource;
use obj::ObjFile;
use text::WholeFile;
use translate::Loaded;
use tree::{Model, Part};
use vizir_formats::{Result, Warnings};

pub fn read(
    file: OpenFile,
    options: &ImportOptions,
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<SourceScene> {
    let place = file.place.clone();
    let Some(mut binary) = BinaryFile::open(&file)? else {
        let WholeFile { scene, active_take } = text::load(file.read_all()?)?;
        let context = Context::of_fbx(&scene, place)?;
        let loaded = Loaded { active_take: active_take.as_deref(), ..Loaded::whole(&scene, &context) };
        return loaded.translate(options, finder, warnings);
    };
    let scene = binary.load_scene()?;
    let context = Context::of_fbx(&scene, place)?;
    let parts = binary.load_parts(|node, links| Part { model: Model::read(node, &context), links })?;
    let meshes = if binary.is_split() { MeshSource::File(&binary) } else { MeshSource::Scene };
    let active_take = binary.active_take.as_deref();
    Loaded { parts, meshes, active_take, ..Loaded::whole(&scene, &context) }.translate(options, finder, warnings)
}

/// OBJ states no axes and no unit, and is taken as Y-up metres.
pub fn read_obj(
    file: InputFile,
    options: &ImportOptions,
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<SourceScene> {
    let place = file.place.clone();
    let ObjFile { scene, exporter, smoothing_groups, material_places } = obj::load(file, finder, warnings)?;
    let context = Context { file: place, axes: AxisConversion::IDENTITY, exporter };
    let meshes = MeshSource::SceneWithGroups(&smoothing_groups);
    Loaded { meshes, material_places, ..Loaded::whole(&scene, &context) }.translate(options, finder, warnings)
}
