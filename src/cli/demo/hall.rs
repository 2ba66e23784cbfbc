//! The `crane-hall` demo: a bridge crane carries a steel coil through a press shop.
//!
//! X runs east across the hall, and Y north along it, from the middle of its floor.

mod cameras;
mod crane;
mod floor;
mod frame;
mod hoist;
mod layout;
mod materials;
mod mezzanine;
mod motion;
mod occlusion;
mod presses;
mod services;
mod signs;
mod sky;
mod stores;
mod surfaces;
mod tanks;
mod walls;
mod yard;

use super::{
    File,
    gltf::GltfWriter,
    kit::forklift::forklift,
    mesh::{Part, pose},
};
use std::path::{Path, PathBuf};
use vizir::Result;

const SCENE: &str = "crane-hall.scene.xml";
const IMPORTED_SCENE: &str = "hall/hall.scene.xml";

/// The name and text of the files that add what glTF cannot express. They do it as a user would: by a scene that
/// references the imported one, and by an edit of an imported material.
const ADDITIONS: [(&str, &str); 5] = [
    (SCENE, include_str!("files/crane-hall.scene.xml")),
    ("lights/high-bay.scene.xml", include_str!("files/high-bay.scene.xml")),
    ("steam.particle.xml", include_str!("files/steam.particle.xml")),
    ("sparks.particle.xml", include_str!("files/sparks.particle.xml")),
    ("hall/materials/hall/Screen.material.xml", include_str!("files/screen.material.xml")),
];

/// Writes the demo into `folder`, and returns its scene file. An earlier export is kept, since it may have been edited.
pub fn build(folder: &Path) -> Result<PathBuf> {
    let scene = folder.join(SCENE);
    if !scene.exists() {
        super::import(folder, "hall.gltf", export())?;
        // glTF cannot say that the crane's floodlight casts shadows.
        let lights = [
            super::edited(folder, IMPORTED_SCENE, &[["<Light ", r#"<Light shadowMapCount="1" "#]])?,
            ("lights/sky.hdr".into(), sky::hdr_file()),
            ("lights/lamps.scene.xml".into(), services::lamps_scene().into()),
        ];
        super::write(folder, ADDITIONS.map(|(name, text)| (name.into(), text.into())).into_iter().chain(lights))?;
    }
    Ok(scene)
}

/// Returns the glTF file, its buffer and its images.
fn export() -> Vec<File> {
    let mut gltf = GltfWriter::default();
    materials::PALETTE.add_to(&mut gltf);
    // The first camera plays by default.
    cameras::add(&mut gltf);
    crane::add(&mut gltf);
    let indoors = [
        frame::parts(),
        walls::parts(),
        services::parts(),
        mezzanine::parts(),
        presses::parts(),
        tanks::parts(),
        stores::parts(),
        vec![Part::single("Forklift", forklift(), pose([-5.6, -1.6, 0.0], -62.0))],
    ];
    let indoors = Vec::from_iter(indoors.into_iter().flatten());
    gltf.occlusion_plan(&floor::MATERIALS, occlusion::floor_map(&indoors), occlusion::EXTENT);
    indoors.iter().chain(&floor::parts()).chain(&yard::parts()).for_each(|part| gltf.part(part));
    gltf.finish("hall", "Lift")
}
