//! Turns a processed scene into the documents of an import, and saves them. `docs/importing.md` lists the files.

mod animated;
mod cameras;
mod clips;
mod compressed_textures;
mod material;
mod material_files;
mod save;
mod scene;
mod skeleton;
mod textures;

pub use compressed_textures::compress_textures;
pub use save::{Saved, save};

use crate::{
    names::UniqueNames,
    process::{Processed, ProcessedMesh},
    source::SourceScene,
    summary::Summary,
};
use material_files::MaterialFiles;
use scene::SceneInputs;
use vizir_formats::{
    Result, Warnings,
    document::{Document, Documents},
    scene::{SUFFIX, SceneFile, Topology, tracks_name},
};

/// What [`documents`] builds.
pub struct Output {
    pub documents: Documents,
    /// For those of the documents that are copies of files on disk.
    pub links: Documents,
    pub summary: Summary,
}

/// Builds the documents, whose names start with `stem`.
pub fn documents(mut source: SourceScene, processed: Processed, stem: &str, warnings: &mut Warnings) -> Result<Output> {
    let Processed { meshes, rigid_geometry, markers, textures } = processed;
    let mut documents = Documents::new();
    let tracks = cameras::tracks(&mut source.cameras, source.fps);
    let opacities = animated::opacities(&source);
    let clip_names = |plays| source.clips.named.iter().filter(move |it| it.plays == plays).map(|it| it.name.clone());
    let (playing_clips, idle_clips) = (clip_names(true).collect(), clip_names(false).collect());
    let clips = clips::add(std::mem::take(&mut source.clips), &source, &meshes, stem, &mut documents)?;

    let rigid_name = format!("{stem}.geo");
    let geometry_names = geometry_names(&meshes, &rigid_name, stem);
    let mut materials = MaterialFiles::new(&source, stem);
    let inputs = SceneInputs {
        source: &source,
        meshes: &meshes,
        markers: &markers,
        geometry_names: &geometry_names,
        track_names: &clips.track_names,
    };
    let root = scene::build(inputs, stem, &mut materials, warnings)?;

    let summary = Summary {
        nodes: source.nodes.0.len() - 1,
        meshes: meshes.iter().filter(|mesh| !mesh.is_only_a_marker()).count(),
        triangles: meshes.iter().map(drawn_triangles).sum(),
        materials: materials.count(),
        textures: (0..textures.files.len()).filter(|&file| textures.is_readable(file)).count(),
        lights: source.lights.len(),
        cameras: source.cameras.len(),
        camera_frames: tracks.frames.len(),
        tracks: clips.track_names.count(),
        playing_clips,
        idle_clips,
        fps: source.fps,
    };

    let texture_names = textures::TextureNames::new(&textures, &source.images, stem);
    materials.add(&textures, &texture_names, &opacities, &mut documents);
    let links = texture_names.links(&textures);
    texture_names.add(textures, &mut documents);
    for (mesh, name) in meshes.into_iter().zip(geometry_names).filter(|(mesh, _)| mesh.is_deformable()) {
        documents.insert(name, Document::Geometry(mesh.geometry.into()));
    }
    if !rigid_geometry.indices.is_empty() {
        documents.insert(rigid_name, Document::Geometry(rigid_geometry.into()));
    }
    documents.insert(tracks_name(stem), Document::Tracks(tracks.into()));
    let scene = SceneFile { root, clip: clips.scene_clip, named_clips: clips.named_clips };
    documents.insert(format!("{stem}{SUFFIX}"), Document::Scene(scene.into()));
    Ok(Output { documents, links, summary })
}

/// Returns the resource name of each mesh's geometry.
fn geometry_names(meshes: &[ProcessedMesh], rigid_name: &str, stem: &str) -> Vec<String> {
    let mut names = UniqueNames::default();
    let name = |mesh: &ProcessedMesh| match mesh.is_deformable() {
        true => format!("geometry/{stem}/{}.geo", names.file_stem(mesh.name.as_deref().unwrap_or("mesh"))),
        false => rigid_name.into(),
    };
    meshes.iter().map(name).collect()
}

fn drawn_triangles(mesh: &ProcessedMesh) -> u64 {
    let ranges = mesh.submeshes.iter().map(|submesh| &submesh.range);
    let triangle_lists = ranges.filter(|range| range.topology == Topology::TriangleList);
    triangle_lists.map(|range| u64::from(range.batch_count / 3)).sum::<u64>() * mesh.drawn_instances as u64
}
