//! The reader of Collada 1.4 and 1.5: a `.dae` file or a `.zae` archive in, a `SourceScene` out.
//!
//! `xml` indexes the file and resolves its links, `asset` gives its axes, unit and exporter, and `tree` expands its
//! nodes. The other modules each read one kind of thing that those nodes instance. All are private, which keeps
//! Collada's types out of the rest of the importer.

mod animation;
mod asset;
mod cameras;
mod instances;
mod lights;
mod material;
mod mesh;
mod skeleton;
mod transform;
mod tree;
mod xml;
mod zae;

use crate::{
    input::{Archive, FileFinder, InputFile},
    limits::NodeBudget,
    options::ImportOptions,
    source::SourceScene,
};
use animation::{Channels, ClipSampler};
use asset::Asset;
use cameras::CameraInstance;
use material::MaterialLibrary;
use mesh::MeshLibrary;
use tree::Tree;
use vizir_formats::{Result, WarningKind, Warnings, text};
use xml::{Element, XmlDocument};

/// Reads a file, and calls its one clip `name`. If `file` is an archive, `finder` is set to search that.
pub fn read(
    mut file: InputFile,
    name: &str,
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
    let document = XmlDocument::parse(&file.place, &text)?;
    if is_damaged {
        document.report_damage(warnings)?;
    }
    read_scene(document.root(), name, options, warnings)
}

fn read_scene(root: Element, name: &str, options: &ImportOptions, warnings: &mut Warnings) -> Result<SourceScene> {
    let asset = Asset::read(root, warnings)?;
    report_unused_libraries(root, warnings);
    let mut budget = NodeBudget::default();
    let tree = Tree::read(root, asset.axes, &mut budget, warnings)?;

    let cameras = if options.no_cameras { Vec::new() } else { CameraInstance::read_all(&tree, asset, warnings)? };
    let mut channels = Channels::read(root, warnings)?;
    let fps = options
        .fps
        .unwrap_or_else(|| channels.baked_rate(cameras.iter().flat_map(CameraInstance::animatable_elements)));
    channels.snap_to_frames(fps);
    let cameras = cameras::sample(&cameras, &tree, &channels, fps)?;

    let mut materials = MaterialLibrary::new(root, asset.exporter);
    let meshes = MeshLibrary::read(root, &tree, asset, warnings)?;
    let clip =
        ClipSampler { tree: &tree, channels: &channels, axes: asset.axes, fps }.sample(name, &meshes, warnings)?;
    report_hidden_nodes(&tree, warnings);
    let lights = if options.no_lights { Vec::new() } else { lights::read_all(&tree, asset, &mut budget, warnings)? };
    let mesh_instances = instances::read_all(&tree, &meshes, &mut materials, &mut budget)?;
    Ok(SourceScene {
        scene_from_file: asset.axes.node_from_eye().matrix3,
        nodes: tree.nodes,
        mesh_instances,
        cameras,
        lights,
        meshes: meshes.meshes.into_iter().map(|mesh| mesh.source).collect(),
        material_names: materials.all_names(),
        materials: materials.materials,
        images: materials.images.images,
        clips: clip.into_iter().collect(),
        fps,
    })
}

fn report_unused_libraries(root: Element, warnings: &mut Warnings) {
    for library in root.children() {
        let cause = match library.name() {
            "library_animation_clips" => "named clips are left out; all animation plays on one clock",
            "library_physics_models" | "library_force_fields" => "physics is left out",
            "library_kinematics_models" | "library_articulated_systems" => "kinematics is left out",
            _ => continue,
        };
        if library.children().next().is_some() {
            library.warn(warnings, WarningKind::Unsupported, cause);
        }
    }
}

fn report_hidden_nodes(tree: &Tree, warnings: &mut Warnings) {
    let flags = tree.elements.iter().skip(1).filter_map(|node| node.extra("visibility"));
    for flag in flags.filter(|flag| flag.number() == Ok(0.0)) {
        flag.warn(warnings, WarningKind::Unsupported, "a hidden node is shown; leave it out of the export");
    }
}
