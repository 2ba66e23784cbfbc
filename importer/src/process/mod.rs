//! Prepares a `SourceScene` for drawing, whichever reader made it.
//!
//! In order: `space` applies the user's up axis and scale; `validate` refuses or repairs bad numbers and indices; `mesh`
//! welds each mesh and quantises its skin and morph targets; `exposure` scales photometric lights; `rooms` finds the
//! meshes that stand for rooms and portals, and `light_points` those that stand for light points; `textures` finds and decodes the images; `tangents` serves the meshes that
//! have a normal map; `pack` joins the rigid meshes and `figures` groups the skinned ones; and `simplify` makes their
//! LODs. `compress` runs only on request, once the materials say how each image is used.

pub mod compress;
mod exposure;
mod figures;
mod gather;
mod light_points;
mod mesh;
mod morph;
mod morph_tangents;
mod normals;
mod pack;
mod rooms;
mod simplify;
mod skin;
mod space;
mod tangents;
mod texel_statistics;
mod textures;
mod validate;
mod weld;

pub use mesh::ProcessedMesh;
pub use rooms::Marker;
pub use texel_statistics::TexelStatistics;
pub use textures::{TextureFile, Textures};

use crate::{
    input::FileFinder,
    options::ImportOptions,
    source::{MeshInstance, SourceScene},
};
use rayon::prelude::*;
use vizir_formats::{Result, Warnings, geometry::Geometry};

pub struct Processed {
    /// One for each of the scene's meshes.
    pub meshes: Vec<ProcessedMesh>,
    /// The vertices and LODs of all rigid meshes that are drawn.
    pub rigid_geometry: Geometry,
    /// For each mesh instance, the room or portal that takes its place.
    pub markers: Vec<Option<Box<Marker>>>,
    pub textures: Textures,
}

/// Processes `scene`. Its cameras are repaired, and its meshes are taken out, so that each is freed once it is welded.
pub fn run(
    scene: &mut SourceScene,
    options: &ImportOptions,
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<Processed> {
    space::apply_options(scene, options);
    validate::nodes(&scene.nodes)?;
    for camera in &mut scene.cameras {
        validate::repair_camera(camera, warnings);
    }
    let meshes: Vec<_> = std::mem::take(&mut scene.meshes).into_par_iter().map(ProcessedMesh::new).collect();
    let mut meshes = meshes.into_iter().collect::<Result<Vec<_>>>()?;
    exposure::expose(scene, &meshes);
    let find_marker = |instance: &MeshInstance| {
        let name = scene.nodes.object_name(instance.node)?;
        let mesh = &meshes[instance.mesh];
        let marker = rooms::marker(name, instance, mesh, warnings);
        marker.or_else(|| light_points::marker(name, instance, mesh, scene, warnings)).map(Box::new)
    };
    let markers: Vec<_> = scene.mesh_instances.iter().map(find_marker).collect();

    let mut drawn = Vec::new();
    for (instance, marker) in scene.mesh_instances.iter().zip(&markers) {
        if marker.is_none() {
            meshes[instance.mesh].drawn_instances += 1;
            drawn.push(instance);
        }
    }
    for mesh in meshes.iter_mut().filter(|mesh| !mesh.is_only_a_marker()) {
        warnings.append(std::mem::take(&mut mesh.warnings));
    }
    for instance in &drawn {
        warnings.append(instance.warnings.clone());
    }

    let textures = textures::load(scene, &drawn, finder, warnings)?;
    tangents::add(scene, &drawn, &textures, &mut meshes);
    let (mut rigid_geometry, batches) = pack::rigid_meshes(&mut meshes, &drawn);
    simplify::add_lods(&mut rigid_geometry, &batches);
    figures::find(&mut meshes, &drawn, &scene.nodes).par_iter_mut().for_each(|it| simplify::add_skinned_lods(it));
    Ok(Processed { meshes, rigid_geometry, markers, textures })
}
