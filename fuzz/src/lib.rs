//! What the targets of the model readers share.

use vizir_formats::{
    SourceLocation, Warnings, animation::Clip, geometry::Geometry, material::Material, scene::SceneFile, track::Tracks,
};
use vizir_importer::{Import, ImportOptions};

/// Checks that a model file is refused, or gives files that all read back with no warning.
pub fn check_import(bytes: &[u8]) {
    // At a slow rate, a changed digit in a key's time seldom asks for a million frames.
    let mut options = ImportOptions::default();
    options.fps = bytes.len().is_multiple_of(2).then_some(2.0);
    let Ok(import) = Import::from_bytes("x", bytes.into(), &options) else { return };
    let warnings = &mut Warnings::default();
    for (name, document) in &import.documents {
        let bytes = &document.write();
        let file = &SourceLocation::file(name);
        match name.as_str() {
            "x.scene.xml" => _ = SceneFile::read(file, bytes, warnings).unwrap(),
            "x.camera.xml" => _ = Tracks::read(file, bytes, warnings).unwrap(),
            name if name.ends_with(".anim") => _ = Clip::read(file, bytes).unwrap(),
            name if name.ends_with(".geo") => _ = Geometry::read(file, bytes).unwrap(),
            name if name.ends_with(".material.xml") => _ = Material::read(file, bytes, warnings).unwrap(),
            name => assert!(name.strip_prefix("textures/x/").is_some_and(|name| !name.contains(['/', '\\']))),
        }
    }
    assert_eq!(warnings.as_slice(), []);
}
