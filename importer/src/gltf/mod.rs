//! The reader of glTF 2.0: a `.gltf` or `.glb` file in, a `SourceScene` out.
//!
//! `container` splits a GLB, `json` parses the text into plain data, and `binary` reads buffers through accessors.
//! `tree` walks the scene's nodes, and the other modules each read one kind of thing that those nodes hold. Only what
//! the scene uses is read. All are private, which keeps glTF's types out of the rest of the importer.

mod animation;
mod binary;
mod cameras;
mod container;
mod extensions;
mod instances;
mod json;
mod lights;
mod material;
mod mesh;
mod tree;

use crate::{
    input::{FileFinder, InputFile},
    options::ImportOptions,
    sampling,
    source::SourceScene,
};
use animation::{Animations, SceneIndices};
use binary::BinaryData;
use container::Container;
use glam::DMat3;
use material::MaterialLibrary;
use mesh::MeshLibrary;
use tree::Tree;
use vizir_formats::{Result, Warnings};

pub fn read(
    file: InputFile,
    options: &ImportOptions,
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<SourceScene> {
    let container = Container::split(&file)?;
    let mut root = json::parse(&file.place, &container)?;
    extensions::check(&root, warnings)?;
    let buffers = binary::load_buffers(&mut root, &container, finder)?;
    let data = BinaryData::new(&root, buffers, file.bytes.len());

    let tree = Tree::read(&root, &data, warnings)?;
    let mut materials = MaterialLibrary::new(&root, &data);
    let mut meshes = MeshLibrary::new(&root, &data);
    let mesh_instances = instances::read_all(&root, &tree, &mut meshes, &mut materials, warnings)?;
    let cameras = if options.no_cameras { Default::default() } else { cameras::read_all(&root, &tree)? };
    let lights = if options.no_lights { Default::default() } else { lights::read_all(&root, &tree, warnings)? };
    let animations = Animations::read(&root, &data, warnings)?;

    let mut scene = SourceScene {
        scene_from_file: DMat3::IDENTITY,
        nodes: tree.nodes,
        mesh_instances,
        cameras: cameras.items,
        lights: lights.items,
        meshes: meshes.meshes,
        material_names: material::all_names(&root),
        materials: materials.materials,
        images: materials.textures.images,
        clips: Default::default(),
        fps: 0.0,
    };
    let indices = SceneIndices {
        nodes: tree.placed,
        cameras: cameras.occurrences,
        lights: lights.occurrences,
        materials: materials.indices,
    };
    let animation = animations.bind(&scene, &indices, &data, warnings)?;
    sampling::sample(&mut scene, animation, options, warnings)?;
    Ok(scene)
}
