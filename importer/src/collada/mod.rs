//! The reader of Collada 1.4 and 1.5: a `.dae` file or a `.zae` archive in, a `SourceScene` out.
//!
//! `xml` indexes the file and resolves its links, `xrefs` adds the files that it names, `asset` gives each part's axes,
//! unit and exporter, and `tree` expands the nodes. The other modules each read one kind of thing that those nodes
//! instance. All are private, which keeps Collada's types out of the rest of the importer.

mod animatable;
mod animation;
mod asset;
mod cameras;
mod exporter;
mod instances;
mod lights;
mod material;
mod mesh;
mod properties;
mod scenes;
mod skeleton;
mod transform;
mod tree;
mod xml;
mod xrefs;
mod zae;

use crate::{
    input::{Archive, FileFinder, InputFile},
    limits::NodeBudget,
    options::ImportOptions,
    sampling,
    source::SourceScene,
};
use animation::{ChannelLibrary, SceneParts};
use asset::Assets;
use cameras::CameraInstance;
use lights::LightLibrary;
use material::MaterialLibrary;
use mesh::MeshLibrary;
use tree::Tree;
use typed_arena::Arena;
use vizir_formats::{Result, WarningKind, Warnings, text};
use xml::{Element, XmlDocument};

/// Reads a file. If `file` is an archive, `finder` is set to search that.
pub fn read(
    mut file: InputFile,
    options: &ImportOptions,
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<SourceScene> {
    if file.bytes.starts_with(Archive::SIGNATURE) {
        let mut archive = Archive::new(file)?;
        file = zae::root_file(&mut archive)?;
        finder.enter_archive(archive);
    }
    let (text, is_damaged) = text::decode(&file.place, &file.bytes)?;
    let xref_texts = Arena::new();
    let mut document = XmlDocument::default();
    let model = document.add_file(&file.place, &text, is_damaged, warnings)?;
    xrefs::load(&mut document, &xref_texts, finder, warnings)?;
    read_scene(document.root(model), options, warnings)
}

fn read_scene(root: Element, options: &ImportOptions, warnings: &mut Warnings) -> Result<SourceScene> {
    let assets = &Assets::read(root)?;
    report_unused_libraries(root, warnings);
    let mut budget = NodeBudget::default();
    let tree = Tree::read(root, assets, warnings)?;

    let mut channels = ChannelLibrary::read(root, assets, warnings)?;
    let changed = channels.changed_elements();
    let cameras = match options.no_cameras {
        true => Vec::new(),
        false => CameraInstance::read_all(&tree, assets, |element| changed.contains(&element), warnings)?,
    };
    let of_cameras = cameras.iter().flat_map(|camera| camera.animatable_elements(&tree));
    let fps = options.fps.unwrap_or_else(|| channels.frame_rate(of_cameras));
    channels.snap_to_frames(fps);

    let mut materials = MaterialLibrary::new(root);
    let meshes = MeshLibrary::read(root, &tree, assets, warnings)?;
    let lights = if options.no_lights {
        LightLibrary::default()
    } else {
        LightLibrary::read(&tree, assets, &mut budget, warnings)?
    };
    let mesh_instances = instances::read_all(&tree, &meshes, assets, &mut materials, &mut budget)?;
    let (meshes, morph_weights): (_, Vec<_>) =
        meshes.meshes.into_iter().map(|mesh| (mesh.source, mesh.morph_weights)).unzip();
    let mut scene = SourceScene {
        scene_from_file: assets.model.axes.node_from_eye().matrix3,
        cameras: cameras.iter().map(|camera| camera.source(&tree)).collect(),
        nodes: tree.nodes,
        mesh_instances,
        lights: lights.instances,
        meshes,
        material_names: materials.all_names(),
        materials: materials.source_materials(),
        images: materials.images.images,
        clips: Default::default(),
        fps,
    };
    let parts = SceneParts {
        root,
        assets,
        nodes: &tree.elements,
        node_axes: &tree.axes,
        cameras: &cameras,
        morph_weights: &morph_weights,
        materials: &materials.materials,
        lights: &lights.lights,
    };
    let animation = animation::read(&channels, parts, warnings)?;
    sampling::sample(&mut scene, animation, &ImportOptions { fps: Some(fps), ..options.clone() }, warnings)?;
    Ok(scene)
}

fn report_unused_libraries(root: Element, warnings: &mut Warnings) {
    for library in root.roots().flat_map(Element::children) {
        let cause = match library.name() {
            "library_physics_models" | "library_force_fields" => "physics is left out",
            "library_kinematics_models" | "library_articulated_systems" => "kinematics is left out",
            _ => continue,
        };
        if library.children().next().is_some() {
            library.warn(warnings, WarningKind::Unsupported, cause);
        }
    }
}
