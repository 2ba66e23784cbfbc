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
    sampling,
    source::SourceScene,
};
use animation::{ChannelLibrary, SceneParts};
use asset::Asset;
use cameras::CameraInstance;
use material::MaterialLibrary;
use mesh::MeshLibrary;
use tree::Tree;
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
    let document = XmlDocument::parse(&file.place, &text)?;
    if is_damaged {
        document.report_damage(warnings)?;
    }
    read_scene(document.root(), options, warnings)
}

fn read_scene(root: Element, options: &ImportOptions, warnings: &mut Warnings) -> Result<SourceScene> {
    let asset = Asset::read(root, warnings)?;
    report_unused_libraries(root, warnings);
    let mut budget = NodeBudget::default();
    let tree = Tree::read(root, asset.axes, warnings)?;

    let mut channels = ChannelLibrary::read(root, asset.exporter, warnings)?;
    let changed = channels.changed_elements();
    let cameras = match options.no_cameras {
        true => Vec::new(),
        false => CameraInstance::read_all(&tree, asset, |element| changed.contains(&element), warnings)?,
    };
    let of_cameras = cameras.iter().flat_map(|camera| camera.animatable_elements(&tree));
    let fps = options.fps.unwrap_or_else(|| channels.frame_rate(of_cameras));
    channels.snap_to_frames(fps);

    let mut materials = MaterialLibrary::new(root, asset.exporter);
    let meshes = MeshLibrary::read(root, &tree, asset, warnings)?;
    report_hidden_nodes(&tree, warnings);
    let lights = if options.no_lights { Vec::new() } else { lights::read_all(&tree, asset, &mut budget, warnings)? };
    let mesh_instances = instances::read_all(&tree, &meshes, &mut materials, &mut budget)?;
    let morph_weights: Vec<_> = meshes.meshes.iter().map(|mesh| mesh.morph_weights).collect();
    let mut scene = SourceScene {
        scene_from_file: asset.axes.node_from_eye().matrix3,
        cameras: cameras.iter().map(|camera| camera.source(&tree)).collect(),
        nodes: tree.nodes,
        mesh_instances,
        lights,
        meshes: meshes.meshes.into_iter().map(|mesh| mesh.source).collect(),
        material_names: materials.all_names(),
        materials: materials.materials,
        images: materials.images.images,
        clips: Default::default(),
        fps,
    };
    let parts = SceneParts {
        root,
        asset,
        scene: &scene,
        nodes: &tree.elements,
        cameras: &cameras,
        morph_weights: &morph_weights,
    };
    let animation = animation::read(&channels, parts, warnings)?;
    sampling::sample(&mut scene, animation, &ImportOptions { fps: Some(fps), ..options.clone() }, warnings)?;
    Ok(scene)
}

fn report_unused_libraries(root: Element, warnings: &mut Warnings) {
    for library in root.children() {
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

fn report_hidden_nodes(tree: &Tree, warnings: &mut Warnings) {
    let flags = tree.elements.iter().skip(1).filter_map(|node| node.extra("visibility"));
    for flag in flags.filter(|flag| flag.number() == Ok(0.0)) {
        flag.warn(warnings, WarningKind::Unsupported, "a hidden node is shown; leave it out of the export");
    }
}
