//! The `site` demo: a tower crane unloads a barge at a building site on a quay.
//!
//! X runs east along the quay, and Y north, from the foot of the crane. The water lies to the south and the west.

mod barge;
mod building;
mod cab;
mod crane;
mod horizon;
mod lattice;
mod layout;
mod lighting;
mod materials;
mod people;
mod quay;
mod stacks;
mod surfaces;
mod welfare;

use super::{File, gltf::GltfWriter, mesh::aimed};
use glam::DVec3;
use std::path::{Path, PathBuf};
use vizir::Result;

const SCENE: &str = "site.scene.xml";
const IMPORTED_SCENE: &str = "quay/quay.scene.xml";

/// The name and text of the files that add what glTF cannot express.
const ADDITIONS: [(&str, &str); 9] = [
    (SCENE, include_str!("files/site.scene.xml")),
    ("fittings/lights.scene.xml", include_str!("files/site-lights.scene.xml")),
    ("fittings/jib.scene.xml", include_str!("files/jib.scene.xml")),
    ("fittings/trolley.scene.xml", include_str!("files/trolley.scene.xml")),
    ("fittings/gauge.scene.xml", include_str!("files/gauge.scene.xml")),
    ("fittings/mirror.scene.xml", include_str!("files/mirror.scene.xml")),
    ("fittings/glare.scene.xml", include_str!("files/glare.scene.xml")),
    ("steam.particle.xml", include_str!("files/steam.particle.xml")),
    ("quay/materials/quay/Screen.material.xml", include_str!("files/screen.material.xml")),
];

/// What a user would edit in the imported scene: the lamps cast shadows, and empty nodes bring in the fittings.
const EDITS: [[&str; 2]; 6] = [
    ["<Light ", r#"<Light shadowMapCount="1" "#],
    [r#"<Group name="GlareFittings""#, r#"<Reference sceneGraph="fittings/glare.scene.xml""#],
    [r#"<Group name="JibFittings""#, r#"<Reference sceneGraph="fittings/jib.scene.xml""#],
    [r#"<Group name="TrolleyFittings""#, r#"<Reference sceneGraph="fittings/trolley.scene.xml""#],
    [r#"<Group name="GaugeFittings""#, r#"<Reference sceneGraph="fittings/gauge.scene.xml""#],
    [r#"<Group name="MirrorFittings""#, r#"<Reference sceneGraph="fittings/mirror.scene.xml""#],
];

/// Writes the demo into `folder`, and returns its scene file. An earlier export is kept, since it may have been edited.
pub fn build(folder: &Path) -> Result<PathBuf> {
    let scene = folder.join(SCENE);
    if !scene.exists() {
        super::import(folder, "quay.gltf", export())?;
        for person in [people::WALKER, people::SLINGER] {
            super::import(folder, &format!("{}.gltf", person.name), person.export())?;
        }
        let additions = ADDITIONS.map(|(name, text)| (name.into(), text.into()));
        super::write(folder, additions.into_iter().chain([super::edited(folder, IMPORTED_SCENE, &EDITS)?]))?;
    }
    Ok(scene)
}

/// Returns the glTF file of all but the people, its buffer and its images.
fn export() -> Vec<File> {
    let mut gltf = GltfWriter::default();
    materials::PALETTE.add_to(&mut gltf);
    // The first camera plays by default.
    let overview = gltf.node("Overview", None, aimed(DVec3::new(50.0, -14.6, 2.6), DVec3::new(0.0, -10.5, 9.6)));
    gltf.camera(overview, 1.0, |_| 52.0);
    crane::add(&mut gltf);
    lighting::add(&mut gltf);
    let parts = [quay::parts(), building::parts(), welfare::parts(), stacks::parts(), barge::parts(), horizon::parts()];
    parts.iter().flatten().for_each(|part| gltf.part(part));
    gltf.finish("quay", "Site")
}
