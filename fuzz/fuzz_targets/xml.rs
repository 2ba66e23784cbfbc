//! Each XML format reads a file or refuses it with its line, and can write what it has read.

#![no_main]

use vizir_formats::{
    SourceLocation, Warnings, compute::ComputeBuffer, entities::Entities, manifest::Manifest, material::Material,
    particle::ParticleEffect, pipeline::Pipeline, scene::SceneFile, screens, track::Tracks,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = &SourceLocation::file("f");
    let warnings = &mut Warnings::default();
    let errors = [
        SceneFile::read(file, bytes, warnings).map(|scene| scene.write()).err(),
        Tracks::read(file, bytes, warnings).map(|tracks| tracks.write()).err(),
        Material::read(file, bytes, warnings).map(|it| Material::read(file, &it.write(), warnings).unwrap()).err(),
        Manifest::read(file, bytes, warnings)
            .map(|it| assert_eq!(Manifest::read(file, &it.write(), warnings), Ok(it)))
            .err(),
        Pipeline::read(file, bytes, warnings).err(),
        ParticleEffect::read(file, bytes, warnings).err(),
        ComputeBuffer::read(file, bytes, warnings).err(),
        Entities::read(file, bytes, warnings).err(),
        screens::read(file, bytes, warnings, None).err(),
    ];
    assert!(errors.iter().flatten().all(|error| error.line().is_some()), "{errors:?}");
});
